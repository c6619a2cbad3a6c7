"""Errors for a spectrum that comes without them.

Differences between pixels measure the noise only if the pixels are independent. Interpolation
and smoothing make neighbours alike, so pixels are binned until the scatter, per pixel, stops
growing. A star's lines make it grow too, but they point one way and noise both, so binning also
stops once the scatter turns lopsided.
"""

import numpy as np

_BINS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
#: Bins stay under this fraction of the wavelength: about two of LAMOST's pixels.
_WIDEST_BIN = 5e-4
#: The scatter is taken over this many bins at a time.
_STRETCH = 120
#: Growth of the scatter, for a bin twice as wide, below which pixels count as independent.
_PLATEAU = 1.35
_LOPSIDED = 0.2
#: No bin is credited with a higher S/N; a model has no noise at all.
_BEST_SNR = 1000


def estimate_ivar(wavelength: np.ndarray, flux: np.ndarray) -> np.ndarray:
    """Return the inverse variance of independent pixels whose sums scatter as this flux does.

    ``wavelength`` is in order, in any unit; ``flux`` is finite, and 0 where it is missing.
    """
    good = np.flatnonzero(flux)
    if len(good) < 10:
        return np.zeros(len(flux))
    level = np.median(np.abs(flux[good]))
    values = np.clip(flux[good] / level, -1e6, 1e6)
    step = np.nanmedian(np.abs(np.diff(wavelength) / wavelength[1:]))
    bins = [1, *(b for b in _BINS[1:] if b * step <= _WIDEST_BIN and 50 * b <= len(good))]
    for size in bins:
        centres, sigma = _scatter(values, size)
        floor = np.sqrt(size) / _BEST_SNR
        if 100 * size > len(good) or _lines_show(values, size):
            break
        wider = np.interp(centres, *_scatter(values, 2 * size))
        if np.median(sigma) > floor / 10 and np.median(wider - _PLATEAU * sigma) < 0:
            sigma = wider  # It takes in what little the neighbours still share.
            break
    local = np.interp(centres, *_stretches(np.abs(values), _STRETCH * size))
    sigma = np.maximum(sigma, floor * local) * level
    return np.interp(np.arange(len(flux)), good[centres], sigma) ** -2.0


def _differences(values: np.ndarray, size: int, order: int) -> np.ndarray:
    """Return differences of that order between sums of ``size`` pixels, at every offset."""
    sums = np.convolve(values, np.ones(size), "valid")
    for _ in range(order):
        sums = sums[size:] - sums[:-size]
    return sums


def _stretches(values: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the middle and the median of each stretch of about ``length`` values."""
    count = max(len(values) // length, 1)
    length = len(values) // count
    medians = np.median(values[: count * length].reshape(count, length), axis=1)
    return np.arange(count) * length + length // 2, medians


def _scatter(values: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return positions, and the sigma per pixel there that bins of ``size`` pixels imply."""
    # A fourth difference has 70 times the variance, and passes little of a resolved line.
    centres, medians = _stretches(np.abs(_differences(values, size, 4)), _STRETCH * size)
    return centres + 2 * size, 1.4826 * medians / np.sqrt(70 * size)


def _lines_show(values: np.ndarray, size: int) -> bool:
    """Return whether dips between bins are significantly sharper than peaks."""
    bend = _differences(values, size, 2)
    scale = np.interp(np.arange(len(bend)), *_stretches(np.abs(bend), _STRETCH * size))
    bend = np.clip(bend / np.maximum(scale, 1e-12), -6, 6)
    needed = max(_LOPSIDED, 2.5 * np.sqrt(6 * size / len(bend)))
    return bool(np.mean(bend**3) > needed * np.mean(bend**2) ** 1.5)
