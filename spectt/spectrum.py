"""The Spectrum type: vacuum wavelengths, flux, inverse variance and identity."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import xxhash
from numpy.typing import ArrayLike

from spectt import units
from spectt.errors import ReadError
from spectt.noise import estimate_ivar

MIN_PIXELS = 10
MAX_PIXELS = 5_000_000
ESTIMATED_ERRORS = "errors estimated from the spectrum"


@dataclass(frozen=True)
class Identity:
    """What a file says about its spectrum. Unknown values are None or empty, never sentinels."""

    file: str = ""
    obsid: int | None = None
    designation: str = ""
    gaia_source_id: int | None = None
    ra: float | None = None
    dec: float | None = None
    mjd: float | None = None
    planid: str = ""
    data_release: str = ""
    subclass: str = ""
    snr_g: float | None = None
    snr_r: float | None = None
    snr_i: float | None = None


@dataclass(frozen=True, eq=False, init=False)
class Spectrum:
    """One spectrum, as finite float64 arrays in order of rising wavelength.

    The arguments may be arrays, lists, masked arrays or astropy quantities, in any order of
    wavelength. A pixel that is masked, not finite or has a flux of exactly 0 (padding) is bad.

    Parameters
    ----------
    wavelength
        Vacuum wavelengths as observed, in Å unless they carry a unit.
    flux
        Flux per unit wavelength, on any scale. A quantity per unit frequency is converted.
    ivar
        Inverse variance of the flux; 0 marks a bad pixel.
    resolving_power
        Wavelength over the instrumental FWHM near Li 6708, or None if unknown.
    assumptions
        What had to be assumed to get here, in words for the user.
    error
        One-sigma errors, instead of ``ivar``. With neither, they are estimated from the flux.

    Raises
    ------
    ReadError
        If the arrays cannot be a spectrum.
    """

    wavelength: np.ndarray
    flux: np.ndarray
    ivar: np.ndarray
    identity: Identity
    resolving_power: float | None
    assumptions: tuple[str, ...]

    def __init__(
        self,
        wavelength: ArrayLike,
        flux: ArrayLike,
        ivar: ArrayLike | None = None,
        identity: Identity = Identity(),
        resolving_power: float | None = None,
        assumptions: tuple[str, ...] = (),
        *,
        error: ArrayLike | None = None,
    ) -> None:
        if ivar is not None and error is not None:
            raise ReadError("give either ivar or error, not both")
        check_resolving_power(resolving_power)
        with np.errstate(all="ignore"):
            waves, values, weights = _in_order(*_plain(wavelength, flux, ivar, error))
            finite = np.isfinite(values)
            if not finite.all():
                values[~finite] = 0
            if weights is None:
                weights = estimate_ivar(waves, values)
                assumptions = (*assumptions, ESTIMATED_ERRORS)
            weights[~((weights > 0) & (weights < np.inf) & (values != 0))] = 0
        vars(self).update(
            wavelength=waves,
            flux=values,
            ivar=weights,
            identity=identity,
            resolving_power=resolving_power,
            assumptions=tuple(assumptions),
        )

    @cached_property
    def id(self) -> bytes:
        """A 16-byte hash of the pixels, the same wherever the file lies."""
        digest = xxhash.xxh3_128()
        for values in (self.wavelength, self.flux, self.ivar):
            digest.update(values.data)
        return digest.digest()

    @property
    def error(self) -> np.ndarray:
        """One-sigma errors of the flux; infinite at a bad pixel."""
        with np.errstate(divide="ignore"):
            return self.ivar**-0.5


def check_resolving_power(resolving_power: float | None) -> None:
    """Refuse a resolving power that no spectrograph has, such as a width in Å."""
    if resolving_power is not None and not 10 <= resolving_power <= 1e7:
        raise ReadError(
            f"a resolving power of {resolving_power} is not possible; "
            "give wavelength over line width, such as 1800"
        )


def _floats(values: Any, name: str, unit: Any = None) -> np.ndarray:
    """Return a float64 copy in ``unit``, with NaN for masked values."""
    if type(values) is np.ndarray and values.dtype.kind == "f":
        return values.astype(float)
    try:
        array = np.array(values, float)
        array[np.ma.getmaskarray(values)] = np.nan
        if unit is not None and getattr(values, "unit", None):
            array *= values.unit.to(unit)
    except (TypeError, ValueError, OverflowError) as problem:
        raise ReadError(f"{name} must be an array of numbers: {problem}") from None
    return array


def _plain(
    wavelength: Any, flux: Any, ivar: Any, error: Any
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Return wavelength in Å, flux per unit wavelength, and ivar if it is known."""
    waves, values = _floats(wavelength, "wavelength"), _floats(flux, "flux")
    unit = getattr(flux, "unit", None) or None
    weights = None
    if ivar is not None:
        weights = _floats(ivar, "ivar", unit and unit**-2)
    elif error is not None:
        sigma = _floats(error, "error", unit)
        weights = np.where(sigma > 0, sigma**-2, 0)
    if weights is not None and weights.ndim == 0:
        weights = np.full(values.shape, weights)
    shapes = [array.shape for array in (waves, values, weights) if array is not None]
    if waves.ndim != 1 or len(set(shapes)) > 1:
        raise ReadError(
            "wavelength, flux and errors must be one-dimensional and equally long, "
            f"but their shapes are {', '.join(map(str, shapes))}"
        )
    if getattr(wavelength, "unit", None):
        waves = units.to_angstrom(waves, wavelength.unit)
    if unit is not None and units.flux_unit(str(unit)) == "fnu":
        values, weights = units.per_wavelength(waves, values, weights)
    return waves, values, weights


def _in_order(
    wavelength: np.ndarray, flux: np.ndarray, ivar: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Sort by wavelength, drop pixels that have none, and average those that share one."""
    if len(wavelength) > MAX_PIXELS:
        raise ReadError(
            f"{len(wavelength):,} pixels are over the limit of {MAX_PIXELS:,}; bin them"
        )
    rising = len(wavelength) > 1 and (wavelength[1:] > wavelength[:-1]).all()
    if not (rising and wavelength[0] > 0 and wavelength[-1] < np.inf):
        placed = np.isfinite(wavelength) & (wavelength > 0)
        weight = np.ones(len(flux)) if ivar is None else ivar
        good = np.isfinite(flux * weight) & (weight > 0) & (flux != 0)
        wavelength, group = np.unique(wavelength[placed], return_inverse=True)
        total = np.bincount(group, np.where(good, weight, 0)[placed]).astype(float)
        share = weight[placed] / total[group]
        flux = np.bincount(group, np.where(good[placed], flux[placed] * share, 0)).astype(float)
        ivar = None if ivar is None else total
    if len(wavelength) < MIN_PIXELS:
        raise ReadError(
            f"only {len(wavelength)} pixels have a wavelength of their own; "
            f"a spectrum needs at least {MIN_PIXELS}"
        )
    return wavelength, flux, ivar
