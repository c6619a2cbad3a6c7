"""The accuracy page: `paper` beside `refined`."""

from collections.abc import Sequence
from pathlib import Path

from spectt.inference import Model
from spectt.training.accuracy import figures, plots
from spectt.training.accuracy.trials import NOISE_DRAWS, run_trials, trials
from spectt.training.library import Star
from spectt.training.markdown import markdown_table
from spectt.training.refined.folds import train

_PAGE = """\
# Accuracy

`spectt evaluate --data DIR -o docs` writes this page. Every star is judged by twins of the bundled
models that never saw it: the stars are split five ways, and the basis, the thermometers and the
classifiers are refitted without each fifth. The models' designs and the threshold were chosen while
looking at these figures, so expect new stars to fare slightly worse. Refitting after a trivial
change moves a recall by up to six points, and the false candidates by up to five.
Targets are upper limits, except for recall.

## Temperatures of real LAMOST spectra

Scatter is 1.48 times the median absolute deviation, and includes the labels' own errors of
50-100 K. LASP's labels come from the same spectra; those rows need S/N over 15. Brackets say how
many spectra got a temperature. `paper` gives none above 5100 K. The M dwarfs are so few that their
scatter is itself uncertain by a third or more. The errors have wider tails than a Gaussian's: the
worst misses are giants and metal-poor stars, and stars whose label contradicts their type.

{temperatures}

![Residuals against the labels](images/accuracy-temperatures.png)

The median size of the change in Teff when a nuisance is put on real spectra of cool stars:

{steadiness}

LAMOST has no label below 3196 K, so cooler results carry `teff_unvalidated`. These rows are other
instruments' spectra, simulated at S/N 50; most of the coolest are labelled only by their type.

{libraries}

## Real T Tauri stars

Recall is over the good WTTS and CTTS with a reference Teff of 2500-5100 K, each degraded to LAMOST
with {draws} noise draws, at the default prior and threshold. No answer counts as a miss. Brackets
give the 95% interval by star. The other T Tauri stars are hotter, cooler or have poor spectra.
Most misses at S/N 30 are early K stars, whose Li is then within the noise of a Pleiades star's.

{young_stars}

One coefficient of `EW_Li`, its correction among TiO bands, was set on these same stars.

## False candidates

The simulated survey observes clean real stars again: 10% active, 20% giants, 0.2% Li-rich giants
and 0.1% Pleiades-age K dwarfs; 2% with a nebula and 1% with a spike near Li; a tenth at S/N 20, a
fifth at 30 and the rest at 50-100. Stars that show Li of their own (over 0.07 Å plus one sigma)
are not used as hosts, and Li-rich giants have log g up to 3.2. The survey holds only the faults
that we thought of, so a real one will give more false candidates.

One LAMOST spectrum is left out of training and of these figures, because nobody has confirmed
whether it is young: J054030.81+081704.2, near λ Ori, which shows Li and H-alpha emission.
`refined` makes it a candidate.

{false_candidates}

![Recall against false candidates, and calibration](images/accuracy-candidates.png)
"""
_SECTIONS = (
    figures.temperatures,
    figures.steadiness,
    figures.libraries,
    figures.young_stars,
    figures.false_candidates,
)


def write_accuracy(
    stars: Sequence[Star], papers: Sequence[Model], folder: Path, survey_size: int = 100_000
) -> Path:
    """Write ``accuracy.md`` and its plots; ``papers[k]`` is a `paper` that never saw fold k."""
    refined = train(stars)
    results = run_trials(stars, refined.bases, [papers, refined.folds], trials(survey_size))
    tables = {
        section.__name__: markdown_table(
            ("Measure", "Target", "`paper`", "`refined`"),
            (
                (*first, second[-1])
                for first, second in zip(*map(section, results.values()), strict=True)
            ),
        )
        for section in _SECTIONS
    }
    (folder / "images").mkdir(parents=True, exist_ok=True)
    for plot in (plots.temperatures, plots.candidates):
        plot(results).savefig(folder / "images" / f"accuracy-{plot.__name__}.png", dpi=110)
    page = folder / "accuracy.md"
    page.write_text(_PAGE.format(draws=NOISE_DRAWS, **tables), encoding="utf-8")
    return page
