"""A thermometer moved onto the scale of a user's own reference temperatures."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from spectt.columns import Rows
from spectt.inference.bundle import restore_part
from spectt.inference.contract import Estimate, Thermometer

if TYPE_CHECKING:
    from spectt.measure import Measurements

INPUTS = ("Teff", "logg")
MAX_CENTRES = 200
_ARRAYS = ("centres", "widths", "heights")


@dataclass(frozen=True, eq=False)
class Offset:
    """A sum of Gaussian bumps, which is zero far from the stars that it was fitted to.

    Attributes
    ----------
    centres, widths
        (bump, input) and (input,), in the units of ``inputs``.
    heights
        (bump,), in K.
    """

    inputs: tuple[str, ...]
    centres: np.ndarray
    widths: np.ndarray
    heights: np.ndarray

    def __post_init__(self) -> None:
        if self.inputs not in (INPUTS, INPUTS[:1]):
            raise ValueError("the offset's inputs must be Teff, or Teff and logg")
        shape = (self.heights.size, len(self.inputs))
        shapes = [getattr(self, name).shape for name in _ARRAYS]
        if shapes != [shape, shape[1:], shape[:1]] or shape[0] > MAX_CENTRES:
            raise ValueError("the offset's arrays do not fit together")
        finite = all(np.isfinite(getattr(self, name)).all() for name in _ARRAYS)
        if not finite or (self.widths <= 0).any():
            raise ValueError("the offset holds impossible values")

    def bumps(self, rows: Rows) -> np.ndarray:
        """Return (row, bump) values of unit height."""
        places = np.stack([rows[name] for name in self.inputs], axis=1)[:, None]
        return np.asarray(
            np.exp(-0.5 * np.square((places - self.centres) / self.widths).sum(axis=2))
        )

    def __call__(self, rows: Rows) -> np.ndarray:
        """Return each row's offset in K."""
        return np.asarray((self.bumps(rows) * self.heights).sum(axis=1))


@dataclass(frozen=True, eq=False)
class RecalibratedThermometer:
    """Another thermometer plus an offset. The errors and the range are that thermometer's."""

    kind: ClassVar[str] = "recalibrated"

    base: Thermometer
    offset: Offset

    @property
    def limits(self) -> tuple[float, float]:
        """The range in K within which a temperature is reported."""
        return self.base.limits

    @property
    def coolest_validated(self) -> float:
        """The temperature in K below which no label has checked it."""
        return self.base.coolest_validated

    def estimate(self, measured: "Measurements") -> Estimate:
        """Estimate each spectrum's temperature."""
        first = self.base.estimate(measured)
        shift = self.offset(first.rows).astype(np.float32)
        rows = first.rows | {"Teff": first.rows["Teff"] + shift}
        return Estimate(rows, first.draws + shift[:, None])

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Return the settings and arrays to store."""
        settings, arrays = self.base.stored()
        own = {f"offset_{name}": getattr(self.offset, name) for name in _ARRAYS}
        base = {"kind": self.base.kind, "settings": settings}
        return {"inputs": list(self.offset.inputs), "base": base}, arrays | own

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """Rebuild the thermometer from what `stored` gave."""
        rest, base = dict(arrays), settings["base"]
        own = (rest.pop(f"offset_{name}").astype(float) for name in _ARRAYS)
        offset = Offset(tuple(settings["inputs"]), *own)
        if base["kind"] != "network" and "logg" in offset.inputs:
            raise ValueError("its offset needs a gravity that its thermometer does not give")
        return cls(restore_part("thermometer", base["kind"], base["settings"], rest), offset)
