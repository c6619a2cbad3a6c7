"""Bringing spectra to the grid's sampling, resolution and scale.

Smoothing and rebinning correlate neighbouring pixels. The inverse variance that comes out is
that of independent pixels with the same sums, so the errors of bands and lines stay right.
"""

from collections.abc import Sequence

import numpy as np

from spectt.jit import kernel
from spectt.measure import grid
from spectt.measure.grid import PIXELS, RESOLVING_POWER, WAVELENGTH, Stack, line_sigma
from spectt.spectrum import Spectrum

#: Parts of a grid pixel on which the smoothing is done.
_PARTS = 4
#: LAMOST's stored wavelengths stray from their formula by up to 0.04 Å.
_ON_GRID = 0.06
#: A line with a sigma of this many pixels or more also shows in the pixels beside its centre.
_RESOLVED = 0.75
#: A flux or an error this many times the spectrum's level is no measurement.
_WILD = 1e5
#: Inverse variances stop here, at a S/N of 10,000, so that float32 sums of them stay finite.
_MOST_WEIGHT = 1e8


def onto_grid(spectra: Sequence[Spectrum]) -> Stack:
    """Return the spectra on the grid, each scaled to a flux near 1.

    A spectrum sharper than the grid's resolving power is smoothed down to it, and one whose
    resolving power is unknown is taken to have the grid's. One off the grid is a row of zeros.
    """
    flux = np.zeros((len(spectra), PIXELS), np.float32)
    ivar = np.zeros_like(flux)
    sigma = np.empty(len(spectra))
    for row, spectrum in enumerate(spectra):
        power = spectrum.resolving_power or RESOLVING_POWER
        values, weights, sigma[row] = spectrum.flux, spectrum.ivar, line_sigma(power)
        start = _offset(spectrum.wavelength, WAVELENGTH) if power <= RESOLVING_POWER else -1
        if start < 0:
            values, weights, sigma[row] = resample(spectrum.wavelength, values, weights, power)
            start = 0
        _scale(values, weights, flux[row, start:], ivar[row, start:])
    return Stack(flux, ivar, sigma)


def resample(
    wavelength: np.ndarray,
    flux: np.ndarray,
    ivar: np.ndarray,
    resolving_power: float,
    target: float = RESOLVING_POWER,
) -> tuple[np.ndarray, np.ndarray, float]:
    """Smooth a spectrum to a resolving power and rebin it onto the grid, conserving flux.

    Parameters
    ----------
    wavelength
        Vacuum Å, strictly rising. A jump is a gap, and is not bridged.
    flux, ivar
        On any scale; a pixel with an ivar of 0 or a flux of NaN is left out.
    resolving_power, target
        Of the input (infinite for a model) and of the output. A blurrier input is not smoothed.

    Returns
    -------
    flux, ivar
        On the grid, in the input's scale; both 0 where less than half of a pixel is covered.
    sigma
        The Gaussian sigma of an unresolved line in the output, in pixels.
    """
    with np.errstate(all="ignore"):
        centre = grid.pixel(wavelength)
        near = slice(*np.searchsorted(centre, [-20, PIXELS + 20]))
        centre, flux, ivar = centre[near], flux[near], ivar[near]
        good = (ivar > 0) & np.isfinite(flux)
        if good.sum() < 2:
            return np.zeros(PIXELS), np.zeros(PIXELS), line_sigma(target)
        level = float(np.median(np.abs(flux[good]))) or 1.0
        flux, variance = flux / level, 1 / (ivar * level * level)
        # Running sums would carry the rounding of one wild pixel into all that follow it.
        good &= (np.abs(flux) < _WILD) & (variance < 1e6 * np.median(variance[good]))
        low, high = _pixel_edges(centre)
        width = high - low
        # The input's line width includes its own pixel, which rebinning swaps for the grid's.
        own = float(np.interp(0.5 * PIXELS + 600, centre, width))
        native = max(line_sigma(resolving_power) ** 2 - own**2 / 12, own**2 / 24) + 1 / 12
        extra = max(line_sigma(target) ** 2 - native, 0.0)
        if line_sigma(resolving_power) > _RESOLVED * own:
            good &= ~_spikes(np.where(good, flux, np.nan), variance)

        edges = np.arange(PIXELS * _PARTS + 1) / _PARTS - 0.5
        cover = _integrate(low, high, good, np.ones(len(good)), edges)
        covered = _whole_pixels(cover) >= 0.5
        cover, total, noise = (
            _whole_pixels(smooth(parts, np.sqrt(extra) * _PARTS))
            for parts in (
                cover,
                _integrate(low, high, good, flux, edges, curved=True),
                _integrate(low, high, good, variance * width, edges),
            )
        )
        covered &= noise > 0
        return (
            np.where(covered, total / cover * level, 0),
            np.where(covered, cover**2 / noise / level / level, 0),
            float(np.sqrt(native + extra)),
        )


def smooth(values: np.ndarray, sigma: float) -> np.ndarray:
    """Return ``values`` convolved with a Gaussian of ``sigma`` samples, zero past the ends."""
    if sigma < 0.2:
        return values
    reach = int(4 * sigma) + 1
    profile = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.convolve(values, profile / profile.sum())[reach:-reach]


def _spikes(flux: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """Find single pixels that stand out more sharply than any line can.

    Smoothing or rebinning would give them a line's shape, and no later fit could tell them from Li.
    """
    steps = np.pad(np.diff(flux), 2, constant_values=np.nan)
    outer_left, into, out_of, outer_right = (steps[at : at + len(flux)] for at in range(4))
    height = np.where(into * out_of < 0, np.minimum(np.abs(into), np.abs(out_of)), 0)
    flanks = np.maximum(np.abs(outer_left), np.abs(outer_right))
    return np.asarray((height > 3 * flanks) & (height**2 > 25 * variance) & (height > 0.1 * flux))


def _whole_pixels(parts: np.ndarray) -> np.ndarray:
    return np.asarray(parts.reshape(PIXELS, _PARTS) @ np.ones(_PARTS))


def _pixel_edges(centre: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each pixel's two ends. Pixels touch, except across a jump in wavelength."""
    step = np.diff(centre)
    # A high percentile, since overlapping echelle orders alternate short and long steps.
    blocks = np.pad(step, (0, -len(step) % 16), "reflect").reshape(-1, 16)
    usual = np.sort(blocks)[:, 12].repeat(16)[: len(step)]
    middle = centre[:-1] + step / 2
    gap = step > 1.6 * usual
    low = np.r_[centre[0] - usual[0] / 2, np.where(gap, centre[1:] - usual / 2, middle)]
    high = np.r_[np.where(gap, centre[:-1] + usual / 2, middle), centre[-1] + usual[-1] / 2]
    return low, high


def _integrate(
    low: np.ndarray,
    high: np.ndarray,
    good: np.ndarray,
    values: np.ndarray,
    edges: np.ndarray,
    curved: bool = False,
) -> np.ndarray:
    """Return the integral of the good pixels' values between each pair of ``edges``.

    With ``curved`` each pixel is a parabola with the same mean that meets its neighbours,
    so that coarse pixels leave no steps and fine ones add no blur.
    """
    values, width = np.where(good, values, 0), high - low
    at = np.maximum(np.searchsorted(low, edges, "right") - 1, 0)
    part = np.clip(np.nan_to_num((edges - low[at]) / width[at]), 0, 1)
    inside = values[at] * part
    if curved:
        rise = np.where(good[1:] & good[:-1] & (high[:-1] == low[1:]), np.diff(values) / 2, 0)
        before, after = np.r_[0, rise][at], np.r_[rise, 0][at]
        inside -= part * (1 - part) * (before * (1 - part) + after * part)
    return np.diff(np.r_[0, np.cumsum(values * width)][at] + inside * width[at])


@kernel
def _offset(wavelength: np.ndarray, on: np.ndarray) -> int:
    """Return the grid pixel at which these wavelengths start, or -1 if they are not the grid's."""
    start = 0
    while start < len(on) and on[start] < wavelength[0] - _ON_GRID:
        start += 1
    own, theirs = wavelength[: len(on) - start], on[start:]
    strays = 0
    for index in range(len(own)):
        strays += abs(own[index] - theirs[index]) > _ON_GRID
    return -1 if strays or start == len(on) else start


@kernel
def _scale(flux: np.ndarray, ivar: np.ndarray, to_flux: np.ndarray, to_ivar: np.ndarray) -> None:
    """Copy the good pixels, divided by their mean absolute flux with emission clipped."""
    count = min(len(flux), len(to_flux))
    sizes, found = np.empty(count), 0
    for step in (7, 1):  # A sample will do, unless few pixels are good.
        if found < 100:
            found = 0
            for index in range(0, count, step):
                sizes[found] = abs(flux[index])
                found += ivar[index] > 0
    level = np.inf
    for _ in range(4):
        total, used = 0.0, 0.0
        for index in range(found):
            counts = sizes[index] < 5 * level
            total += sizes[index] * counts
            used += counts
        level = total / used
    if not 1e-150 < level < 1e150:
        return
    for index in range(count):
        value, weight = flux[index] / level, ivar[index] * (level * level)
        good = (weight > 1 / _WILD**2) & (abs(value) < _WILD)
        to_flux[index] = value if good else 0.0
        to_ivar[index] = min(weight, _MOST_WEIGHT) if good else 0.0
