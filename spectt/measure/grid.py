"""The one wavelength grid on which spectra are measured: LAMOST's own."""

from dataclasses import dataclass

import numpy as np

from spectt.lines import SPEED_OF_LIGHT

LOG_START = 3.5682
LOG_STEP = 1e-4
PIXELS = 3920
WAVELENGTH = 10 ** (LOG_START + LOG_STEP * np.arange(PIXELS))
EDGES = 10 ** (LOG_START + LOG_STEP * (np.arange(PIXELS + 1) - 0.5))

#: A pixel's width as a fraction of its wavelength, and in km/s.
PIXEL_WIDTH = LOG_STEP * float(np.log(10))
PIXEL_VELOCITY = PIXEL_WIDTH * SPEED_OF_LIGHT

#: As LAMOST's emission lines show it near Li, below the nominal 1800.
RESOLVING_POWER = 1500.0
FWHM_PER_SIGMA = float(np.sqrt(8 * np.log(2)))


def pixel(wavelength: float | np.ndarray) -> np.ndarray:
    """Return the fractional pixel of a vacuum wavelength in Å."""
    return np.asarray((np.log10(wavelength) - LOG_START) / LOG_STEP)


def line_sigma(resolving_power: float) -> float:
    """Return the Gaussian sigma in pixels of an unresolved line."""
    return 1 / (resolving_power * PIXEL_WIDTH * FWHM_PER_SIGMA)


@dataclass(frozen=True, eq=False)
class Stack:
    """Spectra on the grid, one to a row, in the observed frame.

    Attributes
    ----------
    flux, ivar
        (spectrum, pixel), float32, finite, scaled to a flux near 1. Both are 0 at a bad pixel.
    sigma
        (spectrum,): the Gaussian sigma in pixels of an unresolved line.
    """

    flux: np.ndarray
    ivar: np.ndarray
    sigma: np.ndarray

    def __len__(self) -> int:
        return len(self.flux)
