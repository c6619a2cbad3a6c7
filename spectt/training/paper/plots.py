"""The report's figures, after the paper's Figures 1, 2 and 5."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from spectt.columns import Rows
from spectt.figures.palette import LIGHT
from spectt.training.paper.classifier import Assessment
from spectt.training.paper.regressor import Diagnosis


def features(names: Sequence[str], correlation: np.ndarray, missing: np.ndarray) -> Figure:
    """Draw the features' correlation matrix, and beside it how often each is missing."""
    figure = Figure((10, 7), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True, width_ratios=(4, 1))
    image = left.imshow(correlation, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto")
    left.set_xticks(range(len(names)), names, rotation=90)
    left.set_yticks(range(len(names)), names)
    figure.colorbar(image, ax=left, label="Spearman correlation")
    right.barh(range(len(names)), 100 * missing, color=LIGHT.accent)
    right.set_xlabel("Missing (%)")
    return figure


def regressor(diagnosis: Diagnosis, inputs: Sequence[str]) -> Figure:
    """Draw the learning curve and the SHAP importances."""
    figure = Figure((10, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    trees = np.arange(diagnosis.curve.shape[1]) + 1
    left.plot(trees, diagnosis.curve[0], color=LIGHT.accent, label="training")
    left.plot(trees, diagnosis.curve[1], "--", color=LIGHT.fit, label="test")
    left.set(xlabel="Trees", ylabel="RMSE (K)", ylim=(0, None))
    left.legend()
    order = np.argsort(diagnosis.shap)
    right.barh(np.array(inputs)[order], diagnosis.shap[order], color=LIGHT.accent)
    right.set_xlabel("Mean absolute SHAP value (K)")
    return figure


def classifier(found: Assessment, f1: np.ndarray, sample: Rows) -> Figure:
    """Draw the confusion matrix, F1 under resampling, the probabilities and the Li widths."""
    figure = Figure((10, 7), layout="constrained")
    (stability, confusion), (chances, lithium) = figure.subplots(2, 2)
    rounds = np.arange(len(f1)) + 1
    mean = np.cumsum(f1) / rounds
    spread = np.sqrt(np.maximum(np.cumsum(f1**2) / rounds - mean**2, 0))
    stability.fill_between(rounds, mean - spread, mean + spread, color=LIGHT.accent, alpha=0.2)
    stability.plot(rounds, mean, color=LIGHT.accent)
    stability.set(xlabel="Random splits", ylabel="Running mean of F1, ± standard deviation")

    cells = found.confusion
    counts = np.array([[cells.cleared, cells.false], [cells.missed, cells.found]])
    confusion.imshow(counts, cmap="Blues", vmin=0, vmax=2 * counts.max())
    for (row, column), count in np.ndenumerate(counts):
        confusion.text(column, row, f"{count:,}", ha="center", va="center", size="x-large")
    confusion.set_xticks([0, 1], ["p < 0.1", "p ≥ 0.1"])
    confusion.set_yticks([0, 1], ["other", "T Tauri"])

    tts, widths = sample["tts"] == 1, np.nan_to_num(sample["gLiI"])
    for rows, label, colour, dash in (
        (tts, "T Tauri", LIGHT.accent, "-"),
        (~tts, "other", LIGHT.fit, "--"),
    ):
        style = {"histtype": "step", "label": label, "color": colour, "linestyle": dash}
        chances.hist(found.p[rows], 20, range=(0, 1), log=True, **style)
        lithium.hist(widths[rows], 40, range=(0, 1.2), log=True, **style)
    lithium.axvline(found.whisker, color=LIGHT.muted, label="lower whisker")
    chances.set(xlabel="p", ylabel="Spectra")
    lithium.set(xlabel="gLiI (Å)", ylabel="Spectra")
    lithium.legend()
    return figure
