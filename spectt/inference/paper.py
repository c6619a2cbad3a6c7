"""The paper's models: boosted trees for Teff, and a logistic regression for T Tauri stars."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from spectt.columns import PAPER_INDICES, TEFF_INDICES, Caution, Rows, error_name
from spectt.inference.contract import Estimate
from spectt.inference.flags import candidate_flags
from spectt.inference.trees import Trees
from spectt.measure.draws import correlated_draws
from spectt.measure.indices import flat_correlation

if TYPE_CHECKING:
    from spectt.measure import Measurements

TTS_INPUTS = ("L_TiO9b", "L_TiO10b", "L_VO2b", "L_VO3b", "Halpha", "Lith", "gLiI", "Teff")
LIMITS = (2500.0, 5100.0)
TEFF_DRAWS = 500
P_DRAWS = 1000

#: ``p`` is this quantile of its draws.
QUANTILE = 0.1

#: A candidate's Li must be recovered in this many of the 300 draws.
MIN_RECOVERED = 270

# The number of resampled draws below a quantile is binomial, so the 95% bootstrap interval of
# the quantile lies at fixed ranks.
_RANKS = QUANTILE * (P_DRAWS - 1) + np.array([-1.96, 0, 1.96]) * np.sqrt(
    P_DRAWS * QUANTILE * (1 - QUANTILE)
)
_ROWS_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class TreeThermometer:
    """Teff as the mean and standard deviation of boosted trees over 500 draws of the indices.

    Attributes
    ----------
    trees
        Give K from ``inputs``, in that order.
    max_missing
        With more of the inputs missing than this, there is no temperature.
    """

    kind: ClassVar[str] = "trees"

    trees: Trees
    inputs: tuple[str, ...] = TEFF_INDICES
    limits: tuple[float, float] = LIMITS
    coolest_validated: float = LIMITS[0]
    max_missing: int = 3

    def __post_init__(self) -> None:
        _check(self.inputs, PAPER_INDICES, self.limits)
        if self.trees.input_count > len(self.inputs):
            raise ValueError("the trees split on an input that is not named")

    def estimate(self, measured: "Measurements") -> Estimate:
        """Estimate each spectrum's temperature."""
        inputs = measured.indices.draws(self.inputs, TEFF_DRAWS)
        missing = np.isnan(inputs[:, :, 0]).sum(axis=1)
        draws = self.trees.predict_draws(inputs)
        known = missing <= self.max_missing
        draws[~known] = np.nan
        error = draws.std(axis=1).astype(np.float32)
        rows = {
            "Teff": draws.mean(axis=1).astype(np.float32),
            "e_Teff": error,
            "e_Teff_phot": error.copy(),
            "warnings": np.where(missing > 0, Caution.missing_index.value, 0).astype(np.uint32),
        }
        return Estimate(rows, draws.astype(np.float32))

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Return the settings and arrays to store."""
        settings = {
            "inputs": list(self.inputs),
            "limits": [float(limit) for limit in self.limits],
            "coolest_validated": float(self.coolest_validated),
            "max_missing": int(self.max_missing),
        }
        return settings, self.trees.arrays()

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """Rebuild the thermometer from what `stored` gave."""
        low, high = map(float, settings["limits"])
        return cls(
            Trees(**arrays),
            tuple(settings["inputs"]),
            (low, high),
            float(settings["coolest_validated"]),
            int(settings["max_missing"]),
        )


@dataclass(frozen=True, eq=False)
class LogisticClassifier:
    """Robust scaling, cosine kernel PCA and logistic regression, over 1000 draws.

    Cosine kernel PCA is linear PCA of rows scaled to unit length, and is stored as that.

    Attributes
    ----------
    centre, scale
        (input,): the robust scaler's median and interquartile range.
    mean, components
        (input,) and (component, input): the PCA of the scaled rows at unit length.
    coefficients
        (1 + component,): the regression's, intercept first.
    """

    kind: ClassVar[str] = "logistic"

    centre: np.ndarray
    scale: np.ndarray
    mean: np.ndarray
    components: np.ndarray
    coefficients: np.ndarray
    inputs: tuple[str, ...] = TTS_INPUTS
    limits: tuple[float, float] = LIMITS
    threshold: float = 0.1

    def __post_init__(self) -> None:
        _check(self.inputs, (*PAPER_INDICES, "gLiI", "gHa", "Teff"), self.limits)
        size, kept = len(self.inputs), self.coefficients.size - 1
        shapes = {"components": (kept, size), "coefficients": (kept + 1,)}
        for name, array in self.stored()[1].items():
            if array.shape != shapes.get(name, (size,)) or not np.isfinite(array).all():
                raise ValueError(f"the classifier's {name} does not fit its inputs")
        if (self.scale <= 0).any() or not 0 < self.threshold < 1:
            raise ValueError("the classifier's scale or threshold is impossible")

    def project(self, inputs: np.ndarray) -> np.ndarray:
        """Return the (row, component) principal components of (row, input)."""
        scaled = (inputs - self.centre) / self.scale
        length = np.linalg.norm(scaled, axis=1, keepdims=True)
        return (scaled / np.maximum(length, 1e-30) - self.mean) @ self.components.T

    def probability(self, inputs: np.ndarray) -> np.ndarray:
        """Return the probability for each row of (row, input), with no draws."""
        return self._of_scaled(((inputs - self.centre) / self.scale)[:, :, None])[:, 0]

    def judge(self, rows: Rows, prior: float, measured: "Measurements | None" = None) -> Estimate:
        """Judge rows. The paper's probability takes no ``prior``.

        Without ``measured``, the indices are correlated as in a flat spectrum, and the draws are
        not returned, as a whole survey's would not fit in memory.
        """
        values = np.stack([rows[name] for name in self.inputs], axis=1)
        errors = np.stack([rows[error_name(name)] for name in self.inputs], axis=1)
        if "gLiI" in self.inputs:
            unfitted, column = np.isnan(rows["gLiI"]), self.inputs.index("gLiI")
            values[unfitted, column] = errors[unfitted, column] = 0
        in_range = (rows["Teff"] >= self.limits[0]) & (rows["Teff"] <= self.limits[1])
        judged = np.flatnonzero(in_range & np.isfinite(values + errors).all(axis=1))
        values, errors = (values - self.centre) / self.scale, errors / self.scale
        correlation = self._correlation(len(values), measured)

        interval = np.full((3, len(values)), np.nan, np.float32)
        kept = np.full((len(values), 0 if measured is None else P_DRAWS), np.nan, np.float32)
        below, beyond = _RANKS.astype(int), _RANKS % 1
        for start in range(0, len(judged), _ROWS_AT_ONCE):
            some = judged[start : start + _ROWS_AT_ONCE]
            inputs = correlated_draws(values[some], errors[some], correlation[some], P_DRAWS)
            draws = self._of_scaled(inputs)
            kept[some] = draws[:, : kept.shape[1]]
            draws.sort(axis=1)
            lower, upper = draws[:, below], draws[:, below + 1]
            interval[:, some] = (lower + beyond * (upper - lower)).T
        low, p, high = interval
        flags = candidate_flags(rows, p, self.threshold, "Halpha", rows["n_gLiI"] >= MIN_RECOVERED)
        return Estimate({"lo_p": low, "p": p, "up_p": high, **flags}, kept)

    def _correlation(self, count: int, measured: "Measurements | None") -> np.ndarray:
        size = len(self.inputs)
        names = tuple(name for name in self.inputs if name in PAPER_INDICES)
        correlation = np.tile(np.eye(size), (1 if measured is None else count, 1, 1))
        if names:
            at = np.array([self.inputs.index(name) for name in names])
            source = flat_correlation if measured is None else measured.indices.correlation
            correlation[:, at[:, None], at] = source(names)
        return np.broadcast_to(correlation, (count, size, size))

    def _of_scaled(self, scaled: np.ndarray) -> np.ndarray:
        """Return (row, draw) probabilities for robustly scaled (row, input, draw)."""
        slopes = self.coefficients[1:] @ self.components
        length = np.sqrt(np.einsum("rid,rid->rd", scaled, scaled))
        logit = slopes.astype(scaled.dtype) @ scaled / np.maximum(length, 1e-30)
        logit += float(self.coefficients[0] - slopes @ self.mean)
        return 1 / (1 + np.exp(-logit.clip(-80, 80)))

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Return the settings and arrays to store."""
        settings = {
            "inputs": list(self.inputs),
            "limits": [float(limit) for limit in self.limits],
            "threshold": float(self.threshold),
        }
        names = ("centre", "scale", "mean", "components", "coefficients")
        return settings, {name: getattr(self, name) for name in names}

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """Rebuild the classifier from what `stored` gave."""
        low, high = map(float, settings["limits"])
        return cls(
            **arrays,
            inputs=tuple(settings["inputs"]),
            limits=(low, high),
            threshold=float(settings["threshold"]),
        )


def _check(inputs: tuple[str, ...], allowed: tuple[str, ...], limits: tuple[float, float]) -> None:
    if not inputs or len(set(inputs) & set(allowed)) != len(inputs):
        raise ValueError(f"the inputs must be distinct and among {', '.join(allowed)}")
    if not 0 < limits[0] < limits[1]:
        raise ValueError("the temperature limits are out of order")
