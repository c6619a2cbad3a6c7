"""The paper's statistics: robust logistic regression, tests of fit and the adjusted boxplot."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

#: Croux & Haesbroeck's (2003) tuning constant: deviances above it are down-weighted.
_TUNING = 0.5

#: The largest standard deviation allowed to the fitted log-odds. Where a line separates the
#: classes the best slope is infinite, and every probability would be exactly 0 or 1.
MAX_SPREAD = 10.0


@dataclass(frozen=True, eq=False)
class Logistic:
    """A fitted logistic regression.

    Attributes
    ----------
    coefficients
        The intercept, then one slope for each feature.
    objective
        The Bianco-Yohai objective at these coefficients.
    held_back
        Whether the guard against separation limited the slope.
    """

    coefficients: np.ndarray
    objective: float
    held_back: bool

    def probability(self, features: np.ndarray) -> np.ndarray:
        """Return the probability of the positive class for each row."""
        return special.expit(self.coefficients[0] + features @ self.coefficients[1:])


@dataclass(frozen=True)
class FitTest:
    """A test of calibration. A small ``p`` is evidence against the fit."""

    statistic: float
    p: float


def _loss(log_odds: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's Bianco-Yohai loss, and its derivative by the log-odds."""
    surprise = np.logaddexp(0, np.stack([-log_odds, log_odds]))  # -ln q and -ln (1 - q)
    chance = np.exp(-surprise)
    root = np.sqrt(np.maximum(surprise, _TUNING))
    weight = np.exp(-root)
    correction = chance * weight - np.exp(0.25) * np.sqrt(np.pi) / 2 * special.erfc(0.5 + root)
    knee = np.sqrt(_TUNING)
    rho = np.where(
        surprise <= _TUNING,
        surprise * weight,
        np.exp(-knee) * (2 + 2 * knee + _TUNING) - 2 * weight * (1 + root),
    )
    loss = np.where(labels, *rho) + correction.sum(axis=0)
    slope = np.where(labels, *weight) * (chance[0] - labels)
    return loss, slope + chance.prod(axis=0) * (weight[0] - weight[1])


def bianco_yohai(
    features: np.ndarray, labels: np.ndarray, max_spread: float = MAX_SPREAD
) -> Logistic:
    """Fit Bianco & Yohai's (1996) robust logistic regression, as R's robustbase defines it.

    Parameters
    ----------
    features
        (row, feature), with no column of ones.
    labels
        True for the positive class.
    max_spread
        The largest standard deviation of the fitted log-odds over the rows.
    """
    labels = np.asarray(labels, bool)
    centre = features.mean(axis=0)
    # In whitened coordinates the spread of the log-odds is the length of the slope vector.
    scores, sizes, axes = np.linalg.svd(features - centre, full_matrices=False)
    kept = sizes > 1e-9 * sizes[0]
    root_count = np.sqrt(len(labels))
    design = np.column_stack([np.ones(len(labels)), scores[:, kept] * root_count])

    def likelihood(beta: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = design @ beta
        loss = np.logaddexp(0, np.where(labels, -log_odds, log_odds))
        return loss.sum(), design.T @ (special.expit(log_odds) - labels)

    def robust(beta: np.ndarray) -> tuple[float, np.ndarray]:
        loss, slope = _loss(design @ beta, labels)
        return loss.sum(), design.T @ slope

    guard = {
        "type": "ineq",
        "fun": lambda beta: max_spread**2 - beta[1:] @ beta[1:],
        "jac": lambda beta: np.append(0, -2 * beta[1:]),
    }
    # The robust objective is not convex, so it starts from the maximum-likelihood fit.
    beta = np.zeros(design.shape[1])
    for objective in (likelihood, robust):
        beta = optimize.minimize(
            objective, beta, jac=True, method="SLSQP", constraints=guard, tol=1e-10
        ).x
    slopes = axes[kept].T @ (beta[1:] * root_count / sizes[kept])
    return Logistic(
        np.append(beta[0] - centre @ slopes, slopes),
        float(robust(beta)[0] / len(labels)),
        bool(np.linalg.norm(beta[1:]) > 0.999 * max_spread),
    )


def _groups(
    probability: np.ndarray, labels: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the excess of successes, its variance and the mean probability, in ranked groups."""
    if len(labels) < count:
        raise ValueError(f"A test of fit needs at least {count} rows.")
    order = np.argsort(probability, kind="stable")
    group = np.minimum(np.arange(len(order)) // (len(order) // count), count - 1)
    size = np.bincount(group)
    mean = np.clip(np.bincount(group, probability[order]) / size, 1e-12, 1 - 1e-12)
    return np.bincount(group, labels[order]) - size * mean, size * mean * (1 - mean), mean


def hosmer_lemeshow(probability: np.ndarray, labels: np.ndarray, groups: int = 10) -> FitTest:
    """Return Hosmer & Lemeshow's (1980) chi-square, with ``groups - 2`` degrees of freedom."""
    excess, variance, _ = _groups(probability, labels, groups)
    statistic = float(np.sum(excess**2 / variance))
    return FitTest(statistic, float(special.chdtrc(groups - 2, statistic)))


def ebrahim_farrington(probability: np.ndarray, labels: np.ndarray, groups: int = 10) -> FitTest:
    """Return the Ebrahim-Farrington Z, with its one-sided p."""
    excess, variance, mean = _groups(probability, labels, groups)
    total = np.sum((excess**2 - (1 - 2 * mean) * excess) / variance)
    z = float((total - (groups - 2)) / np.sqrt(2 * (groups - 2)))
    return FitTest(z, float(special.ndtr(-z)))


def lower_whisker(values: np.ndarray) -> float:
    """Return the lowest value that Hubert & Vandervieren's (2008) adjusted boxplot keeps."""
    from statsmodels.stats.stattools import medcouple

    # The medcouple compares all pairs, so a large sample is thinned to its quantiles.
    skew = float(medcouple(np.quantile(values, np.linspace(0, 1, min(len(values), 2001)))))
    low, high = np.percentile(values, [25, 75])
    fence = low - 1.5 * np.exp((-4 if skew >= 0 else -3) * skew) * (high - low)
    return float(values[values >= fence].min())


def robust_scatter(residuals: np.ndarray) -> float:
    """Return 1.48 times the median absolute deviation."""
    return float(1.4826 * np.median(np.abs(residuals - np.median(residuals))))
