"""The report of what the paper reports, for the bundled model's recipe."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import stats

from spectt.analysis import analyse_many
from spectt.columns import ALL_INDICES, TEFF_INDICES
from spectt.training.boosting import Boosting
from spectt.training.library import Star
from spectt.training.markdown import markdown_table
from spectt.training.paper import plots
from spectt.training.paper.bundled import Training
from spectt.training.paper.classifier import assess, resampled_f1, search_kernels
from spectt.training.paper.regressor import diagnose
from spectt.training.paper.text import classifier_section, regressor_section
from spectt.training.rows import matrix

FEATURES = (*(name for name in ALL_INDICES if name.startswith("L_")), "Halpha", "Lith")

_REPORT = """\
# The `paper` model, evaluated as in the paper

Written by `spectt evaluate`. No star is ever in both a training and a test set. The figures
on real stars are in [accuracy.md](accuracy.md).

## Features

On {cool:,} real LAMOST spectra to which the model gives 2500-5100 K. The Spearman correlations
are those of the {complete:,} that have all 18 features.

![Correlations and missing fractions](images/paper-features.png)

{missing}

## Temperature regressor

On {observations:,} simulated observations of real stars and PHOENIX models, 2300-6000 K, with a
fifth of the stars as the test set. The errors include those of the labels. The paper's 66 K is on
noisy copies of the very models that it trained on, and does not compare.

![Learning curve and SHAP importances](images/paper-regressor.png)

{regressor}

## T Tauri classifier

On simulated observations of real stars.

![Confusion matrix, stability, probabilities and Li](images/paper-classifier.png)

{classifier}

Over {rounds} random splits by star, F1 is {f1:.3f} with a standard deviation of {spread:.3f}.

The two tests of fit ask whether the probabilities are calibrated. A robust regression ignores the
few stars that contradict it, such as CTTS whose Li is veiled away, and gives them almost no chance;
a handful of those among thousands is enough to fail both tests.
"""


def write_report(stars: Sequence[Star], training: Training, folder: Path) -> Path:
    """Write ``paper-evaluation.md`` and its images into ``folder``, and return its path."""
    spectra = [star.spectrum for star in stars if star.label.source == "lamost"]
    rows = analyse_many(spectra, training.model, all_indices=True)
    features = matrix(rows, FEATURES)[np.isfinite(rows["Teff"])]
    missing, complete = np.isnan(features).mean(axis=0), np.isfinite(features).all(axis=1)
    correlation = stats.spearmanr(features[complete]).statistic

    temperatures, sample = training.temperatures, training.sample
    diagnosis = diagnose(
        matrix(temperatures, TEFF_INDICES),
        temperatures["teff"],
        temperatures["fold"] == 0,
        Boosting(),
    )
    assessment, f1 = assess(sample), resampled_f1(sample)
    figures = {
        "features": plots.features(FEATURES, correlation, missing),
        "regressor": plots.regressor(diagnosis, TEFF_INDICES),
        "classifier": plots.classifier(assessment, f1, sample),
    }
    (folder / "images").mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        figure.savefig(folder / "images" / f"paper-{name}.png", dpi=110)
    page = folder / "paper-evaluation.md"
    text = _REPORT.format(
        cool=len(features),
        complete=complete.sum(),
        missing=markdown_table(
            ("Feature", "Missing"), zip(FEATURES, map("{:.1%}".format, missing), strict=True)
        ),
        observations=len(temperatures["teff"]),
        regressor=regressor_section(diagnosis, TEFF_INDICES),
        classifier=classifier_section(assessment, search_kernels(sample)),
        rounds=len(f1),
        f1=f1.mean(),
        spread=f1.std(),
    )
    page.write_text(text, encoding="utf-8")
    return page
