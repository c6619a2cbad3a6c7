"""The paper's T Tauri classifier: fitting it, searching its kernels, and scoring it.

A sample is `Rows` with the paper's Table 1 columns, the label ``tts`` (0 or 1) and a ``fold``.
"""

from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA, KernelPCA
from sklearn.preprocessing import RobustScaler, normalize

from spectt.columns import DEFAULT_PRIOR, Rows, error_name
from spectt.inference.paper import LIMITS, TTS_INPUTS, LogisticClassifier
from spectt.training.labels import FOLDS
from spectt.training.rows import matrix, taken
from spectt.training.statistics import (
    FitTest,
    bianco_yohai,
    ebrahim_farrington,
    hosmer_lemeshow,
    lower_whisker,
)

KERNELS = ("cosine", "linear", "rbf", "poly", "sigmoid")
COMPONENTS = (1, 2, 3, 4, 5, 6)
#: Kernel PCA compares every pair of rows, so the search takes no more rows than these.
_SEARCH_ROWS = 1000

#: The columns that the classifier reads.
COLUMNS = (*TTS_INPUTS, *map(error_name, TTS_INPUTS), "n_gLiI", "gHa")
#: The columns of a sample, as a bundle stores it.
STORED = (*COLUMNS, "tts", "star", "fold")


@dataclass(frozen=True)
class Confusion:
    """The counts of a confusion matrix, with T Tauri stars as the positive class."""

    found: int
    missed: int
    false: int
    cleared: int

    @classmethod
    def of(cls, chosen: np.ndarray, tts: np.ndarray) -> "Confusion":
        """Count the rows."""
        tts = tts == 1
        cells = (chosen & tts, ~chosen & tts, chosen & ~tts, ~chosen & ~tts)
        return cls(*(int(cell.sum()) for cell in cells))

    @property
    def f1(self) -> float:
        """The harmonic mean of recall and precision."""
        return 2 * self.found / max(2 * self.found + self.missed + self.false, 1)


@dataclass(frozen=True, eq=False)
class Assessment:
    """What the paper reports of a classifier, on rows that it was not fitted to.

    Attributes
    ----------
    p
        Each row's probability: the 10th percentile of its draws.
    confusion, candidates
        At ``p >= 0.1`` alone, as in the paper's matrix, and with the rule on ``n_gLiI`` too.
    hosmer_lemeshow, ebrahim_farrington
        Of the regression's own probability, since a 10th percentile is low by design.
    whisker
        The least gLiI in Å of a T Tauri star that is no outlier.
    """

    components: int
    p: np.ndarray
    confusion: Confusion
    candidates: Confusion
    brier: float
    hosmer_lemeshow: FitTest
    ebrahim_farrington: FitTest
    whisker: float


def features_of(sample: Rows) -> np.ndarray:
    """Return the eight inputs as (row, feature), with 0 for a Li line that was not fitted."""
    return matrix(sample | {"gLiI": np.nan_to_num(sample["gLiI"])}, TTS_INPUTS)


def judgeable(sample: Rows) -> np.ndarray:
    """Return which rows are K or M stars that have every input and its error."""
    errors = matrix(sample, [error_name(name) for name in TTS_INPUTS if name != "gLiI"])
    whole = np.isfinite(features_of(sample)).all(axis=1) & np.isfinite(errors).all(axis=1)
    whole &= np.isnan(sample["gLiI"]) | np.isfinite(sample["e_gLiI"])
    return np.asarray(whole & (sample["Teff"] >= LIMITS[0]) & (sample["Teff"] <= LIMITS[1]))


def folds_by_star(sample: Rows) -> np.ndarray:
    """Deal the stars out to the folds, so that each fold gets its share of both classes."""
    _, first, star = np.unique(sample["star"], return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(0).permutation(len(first))
    order = np.lexsort((shuffled, sample["tts"][first]))
    return (np.argsort(order) % FOLDS).astype(np.int8)[star]


def fit_classifier(sample: Rows, components: int = 2) -> LogisticClassifier:
    """Fit robust scaling, cosine kernel PCA and a Bianco-Yohai regression."""
    features = features_of(sample)
    scaler = RobustScaler().fit(features)
    unit = normalize(scaler.transform(features))
    pca = PCA(components, svd_solver="full").fit(unit)
    fit = bianco_yohai(pca.transform(unit), sample["tts"])
    return LogisticClassifier(
        scaler.center_, scaler.scale_, pca.mean_, pca.components_, fit.coefficients
    )


def search_kernels(sample: Rows) -> dict[tuple[str, int], float]:
    """Return the cross-validated F1 of each kernel and number of components, without draws."""
    sample = taken(sample, np.random.default_rng(0).permutation(len(sample["tts"]))[:_SEARCH_ROWS])
    features, tts = features_of(sample), sample["tts"]
    chosen = {(kernel, size): tts == 2 for kernel in KERNELS for size in COMPONENTS}
    for held in np.unique(sample["fold"]):
        used = sample["fold"] != held
        scaled = RobustScaler().fit(features[used]).transform(features)
        for kernel in KERNELS:
            pca = KernelPCA(max(COMPONENTS), kernel=kernel, eigen_solver="arpack", random_state=0)
            scores = pca.fit(scaled[used]).transform(scaled)
            for size in COMPONENTS:
                fit = bianco_yohai(scores[used, :size], tts[used])
                p = fit.probability(scores[~used, :size])
                chosen[kernel, size][~used] = p >= LogisticClassifier.threshold
    return {key: Confusion.of(picked, tts).f1 for key, picked in chosen.items()}


def fewest_components(search: dict[tuple[str, int], float]) -> int:
    """Return the fewest cosine components, from the paper's two up, within 0.01 of the best F1."""
    scores = {size: search["cosine", size] for size in COMPONENTS[1:]}
    return min(size for size, f1 in scores.items() if f1 >= max(scores.values()) - 0.01)


def held_out(sample: Rows, testing: np.ndarray, components: int) -> Rows:
    """Return what a classifier fitted to the other rows makes of the ``testing`` ones.

    The column ``fitted`` is the regression's own probability, without draws.
    """
    classifier, tested = fit_classifier(taken(sample, ~testing), components), taken(sample, testing)
    fitted = classifier.probability(features_of(tested))
    return classifier.judge(tested, DEFAULT_PRIOR).rows | {"fitted": fitted}


def assess(sample: Rows, components: int = 2) -> Assessment:
    """Judge each fold by a classifier fitted to the others."""
    tts = sample["tts"]
    p, fitted, flagged = np.empty(len(tts)), np.empty(len(tts)), np.empty(len(tts), bool)
    for held in np.unique(sample["fold"]):
        testing = sample["fold"] == held
        rows = held_out(sample, testing, components)
        p[testing], fitted[testing] = rows["p"], rows["fitted"]
        flagged[testing] = rows["flag_TTS"] == 1
    return Assessment(
        components,
        p,
        Confusion.of(p >= LogisticClassifier.threshold, tts),
        Confusion.of(flagged, tts),
        float(np.mean((p - tts) ** 2)),
        hosmer_lemeshow(fitted, tts),
        ebrahim_farrington(fitted, tts),
        lower_whisker(np.nan_to_num(sample["gLiI"][tts == 1]).astype(float)),
    )


def resampled_f1(sample: Rows, components: int = 2, rounds: int = 300) -> np.ndarray:
    """Return the F1 of ``rounds`` classifiers, each on a random fifth of the stars left out."""
    rng = np.random.default_rng(0)
    stars = np.unique(sample["star"])
    scores = []
    for _ in range(rounds):
        testing = np.isin(sample["star"], rng.choice(stars, len(stars) // 5, replace=False))
        rows = held_out(sample, testing, components)
        scores.append(Confusion.of(rows["p"] >= rows["p_thr"], sample["tts"][testing]).f1)
    return np.array(scores)
