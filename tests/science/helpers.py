"""Spectra with known answers. Lines are drawn here, independently of the simulator."""

import numpy as np

from spectt.measure.grid import WAVELENGTH
from spectt.spectrum import Spectrum
from spectt.training.simulate import typical_light

LITHIUM, HALPHA = 6709.66, 6564.61


def dip(wavelength, centre, width, fwhm=4.47):
    """Return the factor for a Gaussian line of equivalent width ``width`` Å."""
    sigma = fwhm / 2.3548
    bell = np.exp(-0.5 * ((wavelength - centre) / sigma) ** 2)
    return 1 - width * bell / (sigma * np.sqrt(2 * np.pi))


def star(teff=4200, lines=(), snr=200, velocity=0.0, seed=None, giant=0.0, edit=None):
    """Return a quiet star with rest-frame ``lines`` of (centre, width[, fwhm]).

    Noise is added only with a ``seed``. ``edit(wavelength, flux, ivar)`` changes it in place.
    """
    from scipy.interpolate import CubicSpline

    wavelength = WAVELENGTH[100:3850]
    rest = wavelength / (1 + velocity / 299792.458)
    flux = CubicSpline(WAVELENGTH, typical_light(teff, giant).flux)(rest)
    level = np.median(flux[np.abs(rest - LITHIUM) < 75])
    error = np.sqrt(level * (np.abs(flux) + level) / 2) / snr
    for line in lines:
        flux *= dip(rest, *line)
    if seed is not None:
        flux += error * np.random.default_rng(seed).standard_normal(len(flux))
    ivar = error**-2
    if edit:
        edit(wavelength, flux, ivar)
    return Spectrum(wavelength, flux, ivar, resolving_power=1500)


def nearest(wavelength, to):
    return int(np.abs(wavelength - to).argmin())


def wtts(teff=3600, **given):
    return star(teff, [(LITHIUM, 0.55), (HALPHA, -4.0)], giant=0.25, **given)
