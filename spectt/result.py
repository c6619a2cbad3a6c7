"""The outcome for one spectrum: its table row, and the arrays behind it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from spectt.columns import COLUMNS, EVIDENCE, Rows, Status, caution_names


@dataclass(frozen=True, eq=False)
class LineFit:
    """The fit around one line, in the units of `Detail.flux` and at observed vacuum Å."""

    wavelength: np.ndarray
    continuum: np.ndarray
    model: np.ndarray


@dataclass(frozen=True, eq=False)
class Bands:
    """The band indices as they were measured. The band axis runs blue, feature, red.

    Attributes
    ----------
    edges
        (index, band, 2): observed vacuum Å.
    flux
        (index, band): mean flux. The continuum is the line through the blue and red bands.
    """

    names: tuple[str, ...]
    edges: np.ndarray
    flux: np.ndarray


@dataclass(frozen=True, eq=False)
class Detail:
    """The very arrays that the measurement used, for drawing.

    Attributes
    ----------
    wavelength, flux, error
        On the model's grid, at observed vacuum Å, on a scale near 1. Masked pixels are NaN.
    spikes
        True for pixels that the Li and H-alpha fits left out.
    template
        The best photosphere; NaN where there is none.
    lithium, halpha
        The fits behind ``EW_Li`` and ``EW_Ha``.
    gaussian_lithium, gaussian_halpha
        The fits behind ``gLiI`` and ``gHa``.
    nebular_velocity
        km/s of the nebular lines in those fits.
    teff_draws, p_draws
        The Monte Carlo draws; empty where the value is missing.
    """

    wavelength: np.ndarray
    flux: np.ndarray
    error: np.ndarray
    spikes: np.ndarray
    template: np.ndarray
    bands: Bands
    lithium: LineFit | None
    halpha: LineFit | None
    gaussian_lithium: LineFit | None
    gaussian_halpha: LineFit | None
    nebular_velocity: float
    teff_draws: np.ndarray
    p_draws: np.ndarray


@dataclass(frozen=True, eq=False)
class Result:
    """One row of the result table, read as ``result.Teff`` or ``result["Teff"]``.

    A missing number is None, ``status`` is its name and ``warnings`` a tuple of names.
    """

    values: Mapping[str, Any]
    detail: Detail

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def __getattr__(self, name: str) -> Any:
        if name not in COLUMNS:
            raise AttributeError(f"a Result has no column {name!r}")
        return self.values.get(name)

    def __repr__(self) -> str:
        shown = ("status", "Teff", "e_Teff", "SpT", "p", "flag_TTS", "warnings")
        return f"Result({', '.join(f'{name}={self[name]!r}' for name in shown)})"

    @property
    def evidence(self) -> dict[str, float]:
        """What raised (positive) or lowered the probability, as log10 Bayes factors."""
        return {label: self[name] for name, label in EVIDENCE.items() if self[name]}


def row_values(rows: Rows, row: int) -> dict[str, Any]:
    """Return one row as Python values, in the form of `Result.values`."""
    values: dict[str, Any] = {}
    for name, column in rows.items():
        value, kind = column.item(row), column.dtype.kind
        values[name] = None if value != value or (kind == "i" and value == -1) else value
    values["status"] = Status(values["status"]).name
    values["warnings"] = caution_names(values["warnings"])
    return values
