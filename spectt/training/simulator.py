"""Observing any spectrum as LAMOST would, with youth and its impostors added on request."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from spectt.lines import HALPHA, LINES, LITHIUM
from spectt.measure.basis import within
from spectt.measure.continuum import smooth_continuum, to_pixels
from spectt.measure.grid import (
    FWHM_PER_SIGMA,
    PIXEL_VELOCITY,
    PIXEL_WIDTH,
    PIXELS,
    RESOLVING_POWER,
    WAVELENGTH,
    line_sigma,
    pixel,
)
from spectt.measure.resample import onto_grid
from spectt.measure.velocity import shift_of, shifted
from spectt.spectrum import Identity, Spectrum

_AT_LITHIUM = slice(int(pixel(LITHIUM)) - 50, int(pixel(LITHIUM)) + 51)
_RECORDED = slice(int(pixel(3720.0)), int(pixel(9020.0)))
_RED_SHARE = np.clip((WAVELENGTH - 5750) / 100, 0, 1).astype(np.float32)
_ALONG = np.linspace(0, 1, PIXELS, dtype=np.float32)
_CYCLES = np.array([1, 2, 3, 4, 5, 6.5, 8, 10, 12.5, 16])
_RIPPLES = np.concatenate(
    [wave(2 * np.pi * np.outer(_CYCLES, _ALONG), dtype=np.float32) for wave in (np.sin, np.cos)]
)
_RIPPLE_SIZES = np.tile(0.62 * _CYCLES**-0.6, 2)
#: Photons counted for each unit of flux, relative to Li: the shape of flux x ivar in bright stars.
_THROUGHPUT = np.interp(
    WAVELENGTH,
    [3700, 4000, 4400, 5000, 5500, 5800, 6200, 6700, 7500, 8200, 8700, 9100],
    [0.01, 0.10, 0.30, 0.47, 0.50, 0.35, 0.80, 1.00, 1.25, 1.05, 0.65, 0.15],
).astype(np.float32)
#: Emission that comes with H-alpha, as a share of its equivalent width.
_CHROMOSPHERE = {"Hβ": 0.7, "Hγ": 0.6, "Hδ": 0.6, "Ca II K": 1.5, "Ca II H": 1.5}
_CHROMOSPHERE |= {"Ca II 8498": 0.06, "Ca II 8542": 0.08, "Ca II 8662": 0.06}
_ACCRETION = {"He I 5876": 0.04, "He I 6678": 0.012, "[O I] 6300": 0.02}


@dataclass(frozen=True, eq=False)
class Light:
    """A star's spectrum at rest, on the grid, before LAMOST sees it.

    Attributes
    ----------
    continuum
        The smooth continuum.
    noise
        The error that ``flux`` already carries.
    sigma
        The width in pixels of its unresolved lines.
    halpha
        The equivalent width in Å of the H-alpha that it already has.
    """

    flux: np.ndarray
    continuum: np.ndarray
    noise: np.ndarray
    sigma: float
    halpha: float = 0.0

    @classmethod
    def of(cls, spectrum: Spectrum) -> "Light":
        """Degrade any spectrum, such as a model, to LAMOST's resolution and sampling.

        It is taken to be at rest and free of noise. Pixels that it lacks are NaN.
        """
        stack = onto_grid([spectrum])
        flux = np.where(stack.ivar[0] > 0, stack.flux[0], np.nan)
        continuum = to_pixels(smooth_continuum(stack))[0]
        return cls(flux, continuum, np.zeros(PIXELS, np.float32), float(stack.sigma[0]))


@dataclass(frozen=True)
class Activity:
    """What youth or activity adds to a star.

    Attributes
    ----------
    lithium
        Equivalent width in Å that is added, before veiling.
    halpha, halpha_fwhm
        The equivalent width in Å that H-alpha ends up with, or None to leave it; km/s.
    veiling, veiling_slope
        Accretion light over starlight at Li, and its power of wavelength.
    """

    lithium: float = 0.0
    halpha: float | None = None
    halpha_fwhm: float = 60.0
    veiling: float = 0.0
    veiling_slope: float = 0.0


@dataclass(frozen=True)
class Contamination:
    """What is in the fibre but is not the star.

    Attributes
    ----------
    sulphur, nitrogen, halpha
        Nebular emission in Å of [S II] 6716, [N II] 6583 and H-alpha; negative if over-subtracted.
    velocity
        The gas' velocity in km/s.
    spike, spike_offset
        One pixel's excess over the continuum, and its distance in pixels from Li.
    """

    sulphur: float = 0.0
    nitrogen: float = 0.0
    halpha: float = 0.0
    velocity: float = 0.0
    spike: float = 0.0
    spike_offset: int = 0


@dataclass(frozen=True)
class Conditions:
    """How a star is seen.

    Attributes
    ----------
    snr
        Per pixel beside Li. Noise that the star already has counts towards it.
    velocity, extinction
        km/s, and A_V in magnitudes.
    resolving_power
        The fibre's true one; the spectrum still claims the nominal one.
    ripple, step
        The flux calibration's rms error, and the red arm's excess over the blue, as fractions.
    blue_efficiency
        The blue arm's throughput relative to the usual.
    sky
        The variance of sky and detector over that of the starlight, at Li.
    masked
        Ranges in Å that are lost.
    """

    snr: float = 50.0
    velocity: float = 0.0
    extinction: float = 0.0
    resolving_power: float = RESOLVING_POWER
    ripple: float = 0.0
    step: float = 0.0
    blue_efficiency: float = 1.0
    sky: float = 0.3
    masked: tuple[tuple[float, float], ...] = ()


@cache
def extinction_curve() -> np.ndarray:
    """Return A(wavelength) / A_V on the grid, after Cardelli, Clayton & Mathis 1989."""
    from astropy import units
    from dust_extinction.parameter_averages import CCM89

    return np.asarray(CCM89(Rv=3.1)(WAVELENGTH * units.AA), np.float32)


def add_line(
    flux: np.ndarray, level: np.ndarray, wavelength: float, width: float, sigma: float
) -> None:
    """Put a Gaussian line of equivalent width ``width`` Å over ``level`` into flux on the grid."""
    centre = float(pixel(wavelength))
    span = np.arange(int(centre - 5 * sigma), int(centre + 5 * sigma) + 2)
    area = np.sqrt(2 * np.pi) * sigma * wavelength * PIXEL_WIDTH
    flux[span] -= level[span] * width / area * np.exp(-0.5 * ((span - centre) / sigma) ** 2)


def _active(light: Light, activity: Activity) -> np.ndarray:
    flux = light.flux.copy()
    if activity.lithium:
        add_line(flux, light.flux, LITHIUM, activity.lithium, float(np.hypot(light.sigma, 0.25)))
    level = light.continuum
    if activity.veiling:
        glow = activity.veiling * np.median(light.flux[_AT_LITHIUM])
        excess = (glow * (WAVELENGTH / LITHIUM) ** activity.veiling_slope).astype(np.float32)
        flux, level = flux + excess, level + excess
    if activity.halpha is None:
        return flux
    added = activity.halpha - light.halpha / (1 + activity.veiling)
    sigma = float(np.hypot(light.sigma, activity.halpha_fwhm / FWHM_PER_SIGMA / PIXEL_VELOCITY))
    at = int(pixel(HALPHA))
    beside = np.median(np.r_[flux[at - 18 : at - 7], flux[at + 8 : at + 19]])
    add_line(flux, np.full(PIXELS, beside), HALPHA, added, sigma)
    companions = _CHROMOSPHERE | (_ACCRETION if activity.veiling else {})
    for name, share in companions.items():
        emission = -share * max(-added, 0) ** 0.8
        add_line(flux, level, LINES[name].wavelength, emission, min(sigma, 1.5 * light.sigma))
    return flux


def contaminate(flux: np.ndarray, contamination: Contamination, velocity: float = 0.0) -> None:
    """Add nebular lines and a spike to observed flux on the grid, for a star at ``velocity``."""
    level = np.full(PIXELS, np.nanmedian(flux[_AT_LITHIUM]))
    gas = {
        "[S II] 6716": contamination.sulphur,
        "[S II] 6731": 0.75 * contamination.sulphur,
        "[N II] 6583": contamination.nitrogen,
        "[N II] 6548": contamination.nitrogen / 3,
        "Hα": contamination.halpha,
    }
    doppler = np.exp(shift_of(contamination.velocity) * PIXEL_WIDTH)
    for name, emission in gas.items():
        if emission:
            wavelength = LINES[name].wavelength * doppler
            add_line(flux, level, wavelength, -emission, line_sigma(RESOLVING_POWER))
    at = round(float(pixel(LITHIUM) + shift_of(velocity))) + contamination.spike_offset
    flux[at] += contamination.spike * level[at]


def observe(
    light: Light,
    conditions: Conditions,
    rng: np.random.Generator,
    activity: Activity | None = None,
    contamination: Contamination | None = None,
    identity: Identity | None = None,
) -> Spectrum:
    """Return the spectrum that LAMOST would record."""
    flux = _active(light, activity) if activity else light.flux.copy()
    # A modest change of resolution is a few steps of diffusion, forwards or back.
    blur = line_sigma(conditions.resolving_power) ** 2 - line_sigma(RESOLVING_POWER) ** 2
    steps = int(np.ceil(abs(blur) / 0.35))
    for _ in range(steps):
        flux[1:-1] += np.float32(blur / steps / 2) * np.diff(flux, 2)
    shift = float(shift_of(conditions.velocity))
    dust = np.exp(np.float32(-0.4 * np.log(10) * conditions.extinction) * extinction_curve())
    flux, carried = shifted(np.array([flux, light.noise]), np.array([shift, round(shift)])) * dust
    if contamination:
        contaminate(flux, contamination, conditions.velocity)

    level = np.median(flux[_AT_LITHIUM])
    flux, carried = flux / level, carried / level
    counted = _THROUGHPUT * (_RED_SHARE + (1 - _RED_SHARE) * np.float32(conditions.blue_efficiency))
    variance = (np.abs(flux) * counted + conditions.sky * (0.3 + 0.7 * counted)) / counted**2
    variance /= np.median(variance[_AT_LITHIUM]) * conditions.snr**2
    missing = np.sqrt(np.maximum(variance - carried**2, 0))
    flux += missing * rng.standard_normal(PIXELS, np.float32)

    ripple = (conditions.ripple * _RIPPLE_SIZES * rng.standard_normal(len(_RIPPLES))).astype("f4")
    response = np.exp(ripple @ _RIPPLES) * (1 + np.float32(conditions.step) * _RED_SHARE)
    ivar = 1 / (np.maximum(variance, carried**2) * response**2)
    if conditions.masked:
        ivar[within(*conditions.masked)] = 0
    return Spectrum(
        WAVELENGTH[_RECORDED],
        (flux * response)[_RECORDED].astype(np.float32),
        ivar[_RECORDED].astype(np.float32),
        identity=identity or Identity(),
        resolving_power=RESOLVING_POWER,
    )
