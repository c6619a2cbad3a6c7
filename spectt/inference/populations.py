"""The `refined` classifier: how Li, H-alpha and gravity are spread in each kind of star."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import log
from typing import Any, ClassVar, Self

import numpy as np

from spectt.columns import COLUMNS, Rows
from spectt.inference.contract import Estimate
from spectt.inference.flags import candidate_flags
from spectt.inference.trees import Trees
from spectt.measure import Measurements
from spectt.measure.draws import normal_draws

DRAWS = 1000
INPUTS = ("Teff", "EW_Li", "e_EW_Li", "EW_Ha", "e_EW_Ha", "logg", "e_logg")
PARTS = ("log_bf_Li", "log_bf_Ha", "log_bf_logg")

#: Any star can show a value that is not its kind's: an artefact at Li, a nebula without [N II],
#: a wrong gravity. These are the centres and widths of such values, in the order of `features`.
_STRAY_CENTRE = np.array([0.15, -2.0, 3.5], np.float32)[:, None]
_STRAY_WIDTH = np.array([0.3, 1.0, 1.2], np.float32)[:, None]
#: The draws at the 16th and 84th percentiles.
_INTERVAL = (159, 840)


def features(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Return Li, asinh of H-alpha and log g, and their errors, as (row, feature)."""
    halpha = rows["EW_Ha"]
    values = [rows["EW_Li"], np.arcsinh(halpha), rows["logg"]]
    errors = [rows["e_EW_Li"], rows["e_EW_Ha"] / np.hypot(halpha, 1), rows["e_logg"]]
    return np.stack(values, axis=1), np.stack(errors, axis=1)


def probability(log_bf: np.ndarray, prior: float) -> np.ndarray:
    """Return the probability of a T Tauri star from the evidence and the share expected."""
    return np.asarray(1 / (1 + np.exp(np.clip(log_bf, -20, 20) * -log(10)) * (1 / prior - 1)))


def _bell(values: np.ndarray, centre: np.ndarray, width: np.ndarray, height: Any) -> np.ndarray:
    bell = (values - centre) / width
    bell *= bell
    # The cap keeps a product of three from underflowing.
    bell = np.exp(np.minimum(bell, 40, out=bell) * np.float32(-0.5))
    bell *= height / width
    return np.asarray(bell)


@dataclass(frozen=True, eq=False)
class Populations:
    """Gaussian distributions of the `features` for each kind of star, at nodes in Teff.

    Attributes
    ----------
    young
        (kind,): True for T Tauri stars.
    share
        (node, kind): how common the kind is among T Tauri stars, or among the others.
    centre, width
        (node, kind, feature): the width leaves out measurement errors.
    stray
        (kind, feature): the chance of a value that is not the kind's.
    """

    teff: np.ndarray
    young: np.ndarray
    share: np.ndarray
    centre: np.ndarray
    width: np.ndarray
    stray: np.ndarray

    def __post_init__(self) -> None:
        shape = (len(self.teff), len(self.young), len(PARTS))
        sound = (
            (self.centre.shape, self.width.shape) == (shape, shape)
            and (self.share.shape, self.stray.shape) == (shape[:2], shape[1:])
            and all(np.isfinite(values).all() for values in vars(self).values())
            and len(self.teff) > 1
            and (np.diff(self.teff) > 0).all()
            and self.young.dtype == bool
            and 0 < self.young.sum() < len(self.young)
            and min(self.share.min(), self.width.min(), self.stray.min(), 1 - self.stray.max()) > 0
        )
        if not sound:
            raise ValueError("its populations do not fit together")

    def _likelihoods(
        self, teff: np.ndarray, values: np.ndarray, errors: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return (row, class, kind) shares and (row, kind, feature, draw) likelihoods."""
        place = np.interp(teff, self.teff, np.arange(len(self.teff)))
        node = np.minimum(place.astype(int), len(self.teff) - 2)
        part = (place - node).astype(np.float32)[:, None, None]
        share, centre, width = (
            table[node] * (1 - part) + table[node + 1] * part
            for table in (self.share[:, None], self.centre, self.width)
        )
        stray = self.stray[:, :, None]
        width = np.hypot(width, errors[:, None])[..., None]
        likelihood = _bell(values[:, None], centre[..., None], width, 1 - stray)
        broad = np.hypot(_STRAY_WIDTH, errors[:, :, None])
        likelihood += stray * _bell(values, _STRAY_CENTRE, broad, 1)[:, None]
        return share * np.array([self.young, ~self.young]), likelihood

    def evidence(self, teff: np.ndarray, values: np.ndarray, errors: np.ndarray) -> np.ndarray:
        """Return (row, feature): log10 of the Bayes factor from each feature and those before."""
        share, likelihood = self._likelihoods(teff, values[:, :, None], errors)
        total = np.log10(share @ likelihood[..., 0].astype(float).cumprod(axis=2))
        return np.asarray(total[:, 0] - total[:, 1])

    def drawn_evidence(
        self, teff: np.ndarray, values: np.ndarray, errors: np.ndarray
    ) -> np.ndarray:
        """Return (row, draw): the whole evidence, with the features moved within their errors."""
        drawn = values[:, :, None] + errors[:, :, None] * normal_draws(len(PARTS), DRAWS)
        share, each = self._likelihoods(teff, drawn, errors)
        total = share @ (each[:, :, 0] * each[:, :, 1] * each[:, :, 2]) + np.float32(1e-36)
        return np.asarray(np.log10(total[:, 0] / total[:, 1]))


@dataclass(frozen=True, eq=False)
class PopulationClassifier:
    """Weighs T Tauri stars against each of their impostors.

    Attributes
    ----------
    slope, offset
        Calibrate the populations' log10 Bayes factor on a simulated survey.
    threshold
        The least ``p`` of a candidate.
    correction, correction_inputs
        Trees, learnt from verdicts, that add to ``log_bf``; and the columns that they read.
    """

    kind: ClassVar[str] = "populations"

    populations: Populations
    slope: float = 1.0
    offset: float = 0.0
    threshold: float = 0.7
    limits: tuple[float, float] = (2500.0, 6000.0)
    correction: Trees | None = None
    correction_inputs: tuple[str, ...] = ()

    def judge(self, rows: Rows, prior: float, measured: Measurements | None = None) -> Estimate:
        """Return the evidence, the probability with its 68% interval, and the flags.

        Without ``measured`` there are no draws, and a stored interval is reused where it holds.
        """
        teff, (values, errors) = rows["Teff"], features(rows)
        judged = (teff >= self.limits[0]) & (teff <= self.limits[1])
        judged &= np.isfinite(values + errors).all(axis=1)
        running = np.full(values.shape, np.nan)
        for at in _pieces(judged, 4096):
            running[at] = self.populations.evidence(teff[at], values[at], errors[at])
        running = running * self.slope + self.offset
        parts = np.diff(running, axis=1, prepend=0).astype(np.float32)
        new = dict(zip(PARTS, parts.T, strict=True))

        interval = np.full((2, len(teff)), np.nan, np.float32)
        draws = np.full((len(teff), 0 if measured is None else DRAWS), np.nan, np.float32)
        stale = judged
        if measured is None and all(name in rows for name in (*PARTS, "lo_log_bf", "up_log_bf")):
            interval[:] = rows["lo_log_bf"], rows["up_log_bf"]
            interval -= np.nan_to_num(rows["log_bf_verdicts"])
            stale = judged & ~np.all([rows[name] == new[name] for name in PARTS], axis=0)
        for at in _pieces(stale, 8):
            drawn = self.populations.drawn_evidence(teff[at], values[at], errors[at])
            drawn = drawn * np.float32(self.slope) + np.float32(self.offset)
            interval[:, at] = np.sort(drawn, axis=1)[:, _INTERVAL].T
            if measured is not None:
                draws[at] = drawn

        learnt = np.zeros(len(teff), np.float32)
        if self.correction is not None:
            inputs = np.stack([(rows | new)[name][judged] for name in self.correction_inputs], 1)
            learnt[judged] = self.correction.predict(inputs)
            new["log_bf_verdicts"] = np.where(judged, learnt, np.nan)
        total = running[:, -1]
        bounds = np.minimum(interval[0], total), total, np.maximum(interval[1], total)
        for prefix, log_bf in zip(("lo_", "", "up_"), bounds, strict=True):
            new[f"{prefix}log_bf"] = (log_bf + learnt).astype(np.float32)
            new[f"{prefix}p"] = probability(new[f"{prefix}log_bf"], prior).astype(np.float32)
        new |= candidate_flags(rows, new["p"], self.threshold, "EW_Ha")
        return Estimate(new, probability(draws + learnt[:, None], prior))

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Return the settings and arrays to store."""
        settings = {
            "inputs": list(INPUTS),
            "correction_inputs": list(self.correction_inputs),
            "limits": list(self.limits),
            **{name: float(getattr(self, name)) for name in _NUMBERS},
        }
        return settings, vars(self.populations) | (
            self.correction.arrays() if self.correction else {}
        )

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """Rebuild the classifier, raising ValueError if it is inconsistent."""
        rest = dict(arrays)
        populations = Populations(*(rest.pop(name) for name in Populations.__match_args__))
        correction, inputs = Trees(**rest) if rest else None, tuple(settings["correction_inputs"])
        readable = all(COLUMNS[name].dtype != "O" for name in inputs)
        if not readable or (correction and correction.input_count > len(inputs)):
            raise ValueError("its correction needs unknown inputs")
        low, high = map(float, settings["limits"])
        slope, offset, threshold = (float(settings[name]) for name in _NUMBERS)
        return cls(populations, slope, offset, threshold, (low, high), correction, inputs)


_NUMBERS = ("slope", "offset", "threshold")


def _pieces(chosen: np.ndarray, size: int) -> list[np.ndarray]:
    """Return the chosen rows' numbers in pieces that stay in cache."""
    rows = np.flatnonzero(chosen)
    return [rows[start : start + size] for start in range(0, len(rows), size)]
