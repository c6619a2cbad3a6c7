"""Units and frames of wavelength, and units of flux, as files and users spell them."""

import re
from typing import Any

import numpy as np

from spectt.errors import ReadError

ANGSTROMS = {"angstrom": 1.0, "nm": 10.0, "um": 1e4, "cm": 1e8, "m": 1e10}

#: The frames of the FITS standard's axis types.
AXIS_FRAMES = {"AWAV": "air", "WAVE": "vacuum"}

_WAVELENGTH_UNITS = {
    "angstrom": r"a|aa|å|ang|[aå]ngstr\w*|0\.1 ?nm|1e-10 ?m|10\*\*\(?-10\)? ?m",
    "nm": r"nm|nanomet\w+",
    "um": r"[uµμ]m|mum|micro\w+",
    "cm": r"cm",
    "m": r"m|met(er|re)s?",
}


def wavelength_unit(text: str) -> str | None:
    """Return the key in `ANGSTROMS` of a unit's spelling, or None."""
    text = text.strip("[]() ").lower()
    return next((unit for unit, way in _WAVELENGTH_UNITS.items() if re.fullmatch(way, text)), None)


def flux_unit(text: str) -> str | None:
    """Return "fnu" or "flambda" for a unit or a column's name, or None if it says neither."""
    if re.search(r"jy|jansky|hz|(?<![a-z])f_?(nu|ν)", text, re.IGNORECASE):
        return "fnu"
    if re.search(r"f_?(lam|λ)|ang|å|micron|(?<![a-z])(aa?|[nuµμ]m)(?![a-z])", text, re.IGNORECASE):
        return "flambda"
    return None


def frame_in(text: str) -> str | None:
    """Return "air" or "vacuum" if the words name one and not the other."""
    air = re.search(r"(?<![a-z])(air(?![a-z]| ?_?(mass|temp|pres))|awav)|obs\.atmos", text.lower())
    vacuum = re.search(r"(?<![a-z])vac(uum|uo)?(?![a-z])", text.lower())
    return None if bool(air) == bool(vacuum) else "air" if air else "vacuum"


def to_angstrom(values: np.ndarray, unit: Any) -> np.ndarray:
    """Return Å for wavelengths, frequencies or wavenumbers in an astropy unit."""
    from astropy import units

    try:
        return np.asarray(unit.to(units.AA, values, units.spectral()))
    except ValueError:
        raise ReadError(f"'{unit}' is not a unit of wavelength; use Å, nm or µm") from None


def per_wavelength(
    wavelength: np.ndarray, flux: np.ndarray, ivar: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return flux and ivar per unit wavelength, from per unit frequency; unchanged at 5500 Å."""
    factor = (5500 / wavelength) ** 2
    return flux * factor, None if ivar is None else ivar / factor**2
