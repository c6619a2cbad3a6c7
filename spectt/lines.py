"""Wavelengths: air and vacuum, and the named spectral lines."""

import csv
from dataclasses import dataclass

import numpy as np

from spectt.paths import bundled

SPEED_OF_LIGHT = 299_792.458  # km/s


def air_to_vacuum(air: np.ndarray) -> np.ndarray:
    """Return vacuum Å for air Å, by Piskunov's inverse of the Morton (2000) formula."""
    s2 = (1e4 / air) ** 2
    return air * (
        1.00008336624212083
        + 0.02408926869968 / (130.1065924522 - s2)
        + 0.0001599740894897 / (38.92568793293 - s2)
    )


@dataclass(frozen=True)
class Line:
    """A line at rest, in vacuum Å. ``kind`` is stellar, molecular, nebular or sky."""

    name: str
    wavelength: float
    kind: str


with bundled("resources", "lines.csv").open(encoding="utf-8") as _table:
    LINES = {
        row["name"]: Line(row["name"], float(row["vacuum"]), row["kind"])
        for row in csv.DictReader(_table)
    }

LITHIUM = LINES["Li I 6708"].wavelength
HALPHA = LINES["Hα"].wavelength
