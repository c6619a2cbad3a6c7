"""The Spectrum type: vacuum wavelengths, flux, inverse variance and identity."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import xxhash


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


@dataclass(frozen=True, eq=False)
class Spectrum:
    """One spectrum.

    Parameters
    ----------
    wavelength
        Vacuum wavelengths in Å, as observed.
    flux
        Flux per unit wavelength, on any scale.
    ivar
        Inverse variance of the flux; 0 marks a bad pixel.
    resolving_power
        Wavelength over the instrumental FWHM near Li 6708, or None if unknown.
    assumptions
        What had to be assumed to get here, in words for the user.
    """

    wavelength: np.ndarray
    flux: np.ndarray
    ivar: np.ndarray
    identity: Identity = field(default_factory=Identity)
    resolving_power: float | None = None
    assumptions: tuple[str, ...] = ()

    @cached_property
    def id(self) -> bytes:
        """A 16-byte hash of the pixels, the same wherever the file lies."""
        digest = xxhash.xxh3_128()
        for values in (self.wavelength, self.flux, self.ivar):
            digest.update(np.ascontiguousarray(values).data)
        return digest.digest()
