"""The plots of the accuracy report."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spectt.columns import DEFAULT_PRIOR
from spectt.figures.palette import LIGHT
from spectt.training.accuracy.figures import Results
from spectt.training.accuracy.trials import RECALL_SNR


def temperatures(results: dict[str, Results]) -> Figure:
    """Draw each model's residuals against the labels of real LAMOST spectra."""
    figure = Figure((10, 6), layout="constrained")
    panels = figure.subplots(len(results), sharex=True, sharey=True)
    for panel, (model, trials) in zip(panels, results.items(), strict=True):
        rows = trials["lamost"]
        miss, giant = np.clip(rows["Teff"] - rows["teff"], -980, 980), rows["label_logg"] <= 3.5
        for which, name, colour, marker in (
            (~giant, "dwarfs", LIGHT.accent, "o"),
            (giant, "giants", LIGHT.fit, "^"),
        ):
            panel.scatter(rows["teff"][which], miss[which], 10, colour, marker=marker, label=name)
        panel.axhline(0, color=LIGHT.muted, linewidth=0.8)
        panel.set(title=model, ylabel="Teff less label (K)", xlim=(3100, 6600), ylim=(-1000, 1000))
    panels[0].legend(loc="upper right")
    panels[-1].set_xlabel("Label (K)")
    return figure


def _calibration(panel: Axes, trials: Results) -> None:
    edges = np.array([0.003, 0.01, 0.03, 0.1, 0.3, 0.6, 0.9, 1.0001])
    counts, sums = [], []
    for name, share in (("made young", DEFAULT_PRIOR), ("field", 1 - DEFAULT_PRIOR)):
        p = np.nan_to_num(trials[name]["p"])
        counts.append(np.histogram(p, edges)[0] * share / len(p))
        sums.append(np.histogram(p, edges, weights=p)[0] * share / len(p))
    total = np.sum(counts, axis=0) + 1e-12
    panel.loglog([0.003, 1], [0.003, 1], color=LIGHT.muted, linewidth=0.8)
    panel.loglog(np.sum(sums, axis=0) / total, counts[0] / total, "o-", color=LIGHT.accent)
    panel.set(xlabel="p of refined", ylabel="Share that are T Tauri stars", title="Calibration")


def candidates(results: dict[str, Results]) -> Figure:
    """Draw recall against false candidates as the threshold moves, and the calibration of p."""
    figure = Figure((10, 4.2), layout="constrained")
    trade, calibration = figure.subplots(1, 2)
    for model, colour in (("paper", LIGHT.fit), ("refined", LIGHT.accent)):
        trials = results[model]
        field = trials["field"]
        for snr, dash in zip(RECALL_SNR, ("-", "--", ":"), strict=True):
            young = trials[f"young {snr} 0"]
            counted = young["counts_for_recall"]
            marked = (field["flag_TTS"] == 1).mean() * 1e5, (young["flag_TTS"][counted] == 1).mean()
            trade.plot(*marked, "o", color=colour)
            false_p, true_p = (
                np.nan_to_num(rows["p"]) * ((rows["n_gLiI"] >= 270) | (model != "paper"))
                for rows in (field, young)
            )
            thresholds = np.sort(false_p)[::-1][: len(false_p) // 20]
            recall = [(true_p[counted] > threshold).mean() for threshold in thresholds]
            false = (np.arange(len(thresholds)) + 1) * 1e5 / len(false_p)
            trade.semilogx(false, recall, dash, color=colour, label=f"{model}, S/N {snr}")
    trade.set(xlabel="False candidates in 100,000", ylabel="Recall of real T Tauri stars")
    trade.set(ylim=(0, 1.02), title="Dots mark the default thresholds")
    trade.legend(fontsize="small")
    _calibration(calibration, results["refined"])
    return figure
