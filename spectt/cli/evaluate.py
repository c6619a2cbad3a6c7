"""``spectt evaluate``."""

from pathlib import Path

from spectt.cli.options import Output, say


def evaluate(*, data: Path, output: Output) -> None:
    """Measure both models on stars that their training never saw. This takes some minutes.

    Parameters
    ----------
    data
        The folder of reference data.
    output
        The folder for paper-evaluation.md, accuracy.md and their images.
    """
    from spectt.training.accuracy.report import write_accuracy
    from spectt.training.library import load_stars
    from spectt.training.paper.bundled import train
    from spectt.training.paper.report import write_report
    from spectt.training.phoenix import reference_models

    stars = load_stars(data)
    output.mkdir(parents=True, exist_ok=True)
    paper = train(stars, reference_models(data))
    say(f"Wrote {write_report(stars, paper, output)}.")
    say(f"Wrote {write_accuracy(stars, paper.folds, output)}.")
