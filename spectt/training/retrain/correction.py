"""Trees that add to a classifier's log-odds, so that it follows verdicts and changes little else.

The verdicts pull towards their labels. The bundle's own training stars pull towards the
probabilities that they already have, which protects the kinds of star that nobody has vetted.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from spectt.columns import TEFF_INDICES, Rows
from spectt.inference.contract import Classifier
from spectt.inference.corrected import SUREST, CorrectedClassifier
from spectt.inference.paper import LogisticClassifier
from spectt.inference.populations import PARTS, PopulationClassifier
from spectt.training.boosting import Boosting, as_trees, boost
from spectt.training.rows import matrix

#: What the trees may read: whatever could give an impostor away, and nothing of where or when.
INPUTS = (
    *("Teff", "logg", "RV", "snr", "EW_Li", "Lith", "gLiI", "EW_Ha", "FWHM_Ha", "Halpha"),
    *("EW_SII", "EW_NII", "EW_HeI", "chi2", "chi2_Li", "match", *TEFF_INDICES, *PARTS),
)
#: The bundle's T Tauri stars together weigh as much as this many verdicts.
_ANCHOR_WEIGHT = 300.0
_LEAST_CURVATURE = 0.1
_BOOSTING = Boosting(300, 4, 0.2)
#: A leaf needs the weight of ten verdicts, and random cuts make the sum of the trees smooth.
_CAUTION = {
    "min_sum_hessian_in_leaf": 10 * _LEAST_CURVATURE,
    "lambda_l2": 2.0,
    "feature_fraction": 0.5,
    "extra_trees": True,
    "max_bin": 63,
}


def uncorrected(classifier: Classifier) -> Classifier:
    """Return a classifier without what verdicts taught it."""
    if isinstance(classifier, PopulationClassifier):
        return replace(classifier, correction=None, correction_inputs=())
    return classifier.base if isinstance(classifier, CorrectedClassifier) else classifier


def corrected(base: Classifier, rows: Rows, prior: float) -> Classifier:
    """Return an `uncorrected` classifier with a correction fitted to the rows.

    They hold the label ``tts``, the mask ``vetted``, and what ``base`` makes of them.
    """
    vetted, young = rows["vetted"], rows["tts"] == 1
    if not vetted.any():
        return base
    if "log_bf" in rows:
        start = np.log(10) * rows["log_bf"].astype(float) + special.logit(prior)
    else:  # The paper's probability has the prior of its training sample.
        start = special.logit(rows["p"].astype(float).clip(1e-12, SUREST))
        prior = young[~vetted].mean()
    weight = np.ones(len(start))
    for group, share in ((young & ~vetted, 1), (~young & ~vetted, 1 / prior - 1)):
        own = rows.get("weight", weight)[group]
        weight[group] = _ANCHOR_WEIGHT * share * own / own.sum()
    target = np.where(vetted, young, special.expit(start))

    def log_loss(score: np.ndarray, _: object) -> tuple[np.ndarray, np.ndarray]:
        chance = special.expit(score)
        # A confident mistake has no curvature of its own, and would take an endless step.
        curvature = np.maximum(chance * (1 - chance), _LEAST_CURVATURE * vetted)
        return weight * (chance - target), weight * curvature

    inputs = tuple(name for name in INPUTS if name in rows)
    options = {"start": start, "objective": log_loss, **_CAUTION}
    trees = as_trees(boost(matrix(rows, inputs), target, _BOOSTING, **options))
    trees = replace(trees, value=trees.value / np.log(10))
    if isinstance(base, LogisticClassifier):
        return CorrectedClassifier(base, trees, inputs)
    assert isinstance(base, PopulationClassifier)
    return replace(base, correction=trees, correction_inputs=inputs)
