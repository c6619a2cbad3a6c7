"""Spectral types on the dwarf scale, which is also the scale of every training label."""

import csv
import re

import numpy as np

from spectt.paths import bundled

_LETTERS = "FGKML"


def type_number(spectral_type: str) -> float:
    """Return 0 for F0, 10 for G0 and so on; NaN for anything else."""
    found = re.match(rf"([{_LETTERS}])(\d(?:\.\d+)?)", spectral_type)
    return 10 * _LETTERS.index(found[1]) + float(found[2]) if found else np.nan


with bundled("resources", "dwarf_scale.csv").open(encoding="utf-8") as _table:
    _SCALE = {row["SpT"]: float(row["Teff"]) for row in csv.DictReader(_table)}
_NAMES = np.array([*_SCALE, ""], object)
_TEFF = np.array(list(_SCALE.values()))


def teff_of_type(spectral_type: str) -> float:
    """Return the temperature in K of a dwarf of this type."""
    return float(np.interp(type_number(spectral_type), [*map(type_number, _SCALE)], _TEFF))


def types_of_teff(teff: np.ndarray) -> np.ndarray:
    """Return the nearest dwarf type for each temperature, and "" for NaN."""
    nearest = np.searchsorted(-(_TEFF[1:] + _TEFF[:-1]) / 2, -teff)
    return _NAMES[np.where(np.isnan(teff), -1, nearest)]
