"""The headline figures of a model's card: the same trials as on the accuracy page."""

from collections.abc import Sequence
from itertools import chain, islice

from spectt.inference import Model
from spectt.measure.basis import Basis
from spectt.training.accuracy import figures
from spectt.training.accuracy.trials import run_trials, trials
from spectt.training.library import Star
from spectt.training.markdown import markdown_table

_TRIALS = ("lamost", "active", "young 50 0", "young 30 0", "young 20 0")


def card_figures(stars: Sequence[Star], bases: Sequence[Basis], folds: Sequence[Model]) -> str:
    """Return a table in Markdown; ``bases[k]`` and ``folds[k]`` never saw fold k."""
    (results,) = run_trials(stars, bases, [folds], {n: trials(0)[n] for n in _TRIALS}).values()
    shown = chain(
        islice(figures.temperatures(results), 6),
        islice(figures.young_stars(results), 3),
        islice(figures.false_candidates(results), 2),
    )
    return markdown_table(("Measure", "Result"), ((name, result) for name, _, result in shown))
