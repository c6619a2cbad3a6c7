"""Units of wavelength and flux, as files and users spell them."""

import re
from typing import Any

import numpy as np

from spectt.errors import ReadError

ANGSTROMS = {"angstrom": 1.0, "nm": 10.0, "um": 1e4, "mm": 1e7, "cm": 1e8, "m": 1e10}

#: The power of wavelength that turns each kind of flux into F_lambda.
FLUX_POWERS = {"flambda": 0, "fnu": -2, "lambda_flambda": -1}


def to_angstrom(values: np.ndarray, unit: Any) -> np.ndarray:
    """Return Å for wavelengths, frequencies or wavenumbers in an astropy unit."""
    from astropy import units

    try:
        return np.asarray(unit.to(units.AA, values, units.spectral()))
    except ValueError:
        raise ReadError(f"'{unit}' is not a unit of wavelength; use Å, nm or µm") from None


def flux_power(unit: Any) -> int:
    """Return the power of wavelength that turns flux in an astropy unit into F_lambda."""
    return FLUX_POWERS["fnu" if re.search("Hz|Jy", str(unit)) else "flambda"]
