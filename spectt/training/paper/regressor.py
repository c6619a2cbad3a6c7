"""The paper's temperature regressor: fitting it, searching its grid, and scoring it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import lightgbm
import numpy as np
from joblib import Parallel, delayed

from spectt.training.boosting import Boosting, boost, shap_importance, staged

#: The paper's two grids: numbers of trees, depths and learning rates.
COARSE_GRID = ((300, 500, 700, 900), (5, 10, 15, 20), (0.01, 0.05, 0.1, 0.5))
FINE_GRID = ((100, 200, 300), (3, 5), (0.1, 0.5))
_CURVE_TREES = 130


@dataclass(frozen=True)
class Score:
    """How well temperatures are predicted: the root mean square error in K, and R²."""

    rmse: float
    r2: float

    @classmethod
    def of(cls, predicted: np.ndarray, true: np.ndarray) -> "Score":
        """Score predictions."""
        square = float(np.mean((predicted - true) ** 2))
        return cls(square**0.5, 1 - square / float(np.var(true)))


@dataclass(frozen=True)
class Trial:
    """One point of the grid: its cross-validated score with its error in K, and validation's."""

    boosting: Boosting
    crossed: Score
    error: float
    validation: Score


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """What the paper reports of a regressor.

    Attributes
    ----------
    curve
        (2, tree): the RMSE in K on the training and the test rows as trees are added.
    shap
        The mean absolute SHAP value in K of each input, on the test rows.
    """

    training: Score
    test: Score
    curve: np.ndarray
    shap: np.ndarray


def fit_regressor(features: np.ndarray, teff: np.ndarray, boosting: Boosting) -> lightgbm.Booster:
    """Fit the trees, also to copies of the rows that lack some indices.

    Trees that never met a missing index would read it as a weak band, and be confidently wrong.
    """
    rng = np.random.default_rng(0)
    count, size = features.shape
    # A faint star loses its blue end, a bright one saturates in the red, and a gap can be anywhere.
    lost = rng.random((count, size)) < rng.uniform(0, 0.4, (count, 1))
    lost |= np.arange(size) < rng.geometric(0.55, (count, 1)) - 1
    lost |= np.arange(size) >= rng.integers(2, 3 * size, (count, 1))
    gappy = np.where(lost, np.nan, features)
    return boost(np.vstack([features, gappy]), np.tile(teff, 2), boosting)


def search_grid(
    features: np.ndarray,
    teff: np.ndarray,
    fold: np.ndarray,
    grid: tuple[Sequence[int], Sequence[int], Sequence[float]],
) -> list[Trial]:
    """Cross-validate each point of a grid. Rows whose ``fold`` is -1 are the validation set."""
    counts, depths, rates = grid
    folds, validating = range(fold.max() + 1), fold < 0

    def trials(depth: int, rate: float) -> list[Trial]:
        # The shorter forests are the first trees of the longest.
        crossed = np.empty((len(counts), len(teff)))
        for held in (-1, *folds):
            used = (fold != held) & ~validating
            booster = fit_regressor(features[used], teff[used], Boosting(max(counts), depth, rate))
            for row, count in zip(crossed, counts, strict=True):
                row[fold == held] = booster.predict(features[fold == held], num_iteration=count)
        found = []
        for row, count in zip(crossed, counts, strict=True):
            each = [Score.of(row[fold == held], teff[fold == held]).rmse for held in folds]
            error = float(np.std(each, ddof=1) / np.sqrt(len(each)))
            inside, outside = (
                Score.of(row[rows], teff[rows]) for rows in (~validating, validating)
            )
            found.append(Trial(Boosting(count, depth, rate), inside, error, outside))
        return found

    jobs = (delayed(trials)(*point) for point in product(depths, rates))
    return [trial for some in Parallel(-1, prefer="threads")(jobs) for trial in some]


def simplest(trials: Sequence[Trial]) -> Trial:
    """Return the smallest forest whose RMSE is within one standard error of the best."""
    best = min(trials, key=lambda trial: trial.crossed.rmse)
    good = [trial for trial in trials if trial.crossed.rmse <= best.crossed.rmse + best.error]
    return min(good, key=lambda one: (one.boosting.trees << one.boosting.depth, one.crossed.rmse))


def diagnose(
    features: np.ndarray, teff: np.ndarray, testing: np.ndarray, boosting: Boosting
) -> Diagnosis:
    """Fit the rows that are not for ``testing``, and score the fit on both sets."""
    longer = Boosting(max(_CURVE_TREES, boosting.trees), boosting.depth, boosting.rate)
    booster = fit_regressor(features[~testing], teff[~testing], longer)
    steps = staged(booster, features)
    sets = (~testing, testing)
    training, test = (Score.of(steps[boosting.trees - 1, rows], teff[rows]) for rows in sets)
    curve = np.sqrt([np.mean((steps[:, rows] - teff[rows]) ** 2, axis=1) for rows in sets])
    booster.best_iteration = boosting.trees
    return Diagnosis(training, test, curve, shap_importance(booster, features[testing]))
