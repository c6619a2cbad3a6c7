"""A result's pixels made ready for the eye: frame, smoothing, gaps and a robust y range."""

from dataclasses import dataclass

import numpy as np

from spectt.figures.scene import Range, ViewOptions, pixel_edges
from spectt.lines import SPEED_OF_LIGHT
from spectt.result import Result

#: Above this many pixels a view shows the continuum's shape and lets tall lines leave the top.
_WIDE = 600
_BLOCK = 16


def doppler(velocity: float | None) -> float:
    """Return observed over rest wavelength for km/s; 1 where the velocity is unknown."""
    return 1 + velocity / SPEED_OF_LIGHT if velocity and np.isfinite(velocity) else 1.0


def smooth(values: np.ndarray, sigma: float, *, errors: bool = False) -> np.ndarray:
    """Return values under a Gaussian of ``sigma`` pixels. Gaps stay gaps and do not spread.

    With ``errors`` the values are independent errors, and those of the smoothed data come back.
    """
    if not sigma or not len(values):
        return values
    reach = int(3 * sigma + 1)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    good = np.isfinite(values)
    filled = np.where(good, values, 0).astype(float)
    total = np.sqrt(np.convolve(filled**2, kernel**2)) if errors else np.convolve(filled, kernel)
    weight = np.convolve(good, kernel)[reach:-reach]
    return np.divide(total[reach:-reach], weight, out=np.full(len(good), np.nan), where=good)


def runs(flags: np.ndarray) -> np.ndarray:
    """Return the first and last position of each run of True, as (run, 2)."""
    padded = np.concatenate(([False], flags, [False]))
    return (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2) - (0, 1)


def merged(spans: np.ndarray) -> np.ndarray:
    """Return the union of (span, 2) intervals, so that overlapping tints do not pile up."""
    spans = spans[np.argsort(spans[:, 0])]
    reach = np.maximum.accumulate(spans[:, 1])
    starts = np.ones(len(spans), bool)
    starts[1:] = spans[1:, 0] > reach[:-1]
    return np.column_stack((spans[starts, 0], reach[np.roll(starts, -1)]))


def middle(values: np.ndarray) -> float:
    """Return the median of the finite values, or 0. A tenth of the cost of ``np.nanmedian``."""
    values = values[np.isfinite(values)]
    return float(np.partition(values, len(values) // 2)[len(values) // 2]) if len(values) else 0.0


@dataclass(frozen=True, eq=False)
class Trace:
    """A spectrum as it is drawn. Observed Å over ``frame`` give ``x``.

    ``steady`` is the flux without its lone outliers, from which y ranges are taken.
    """

    x: np.ndarray
    flux: np.ndarray
    steady: np.ndarray
    error: np.ndarray
    frame: float

    @classmethod
    def of(cls, result: Result, options: ViewOptions) -> "Trace":
        """Shift and smooth a result's pixels."""
        detail = result.detail
        frame = doppler(result.RV) if options.rest_frame else 1.0
        flux, error = detail.flux, detail.error
        good = np.flatnonzero(np.isfinite(flux) & ~detail.spikes)
        before, here, after = flux[good[:-2]], flux[good[1:-1]], flux[good[2:]]
        steady = np.full(len(flux), np.nan)
        steady[good[1:-1]] = np.clip(here, np.minimum(before, after), np.maximum(before, after))
        if options.smoothing:
            # A smoothed spike would pass for a line.
            flux = smooth(np.where(detail.spikes, np.nan, flux), options.smoothing)
            error = smooth(np.where(detail.spikes, np.nan, error), options.smoothing, errors=True)
        return cls(detail.wavelength / frame, flux, smooth(steady, options.smoothing), error, frame)

    def within(self, x_range: Range) -> slice:
        """Return the pixels that reach into a range."""
        first, last = np.searchsorted(self.x, x_range)
        return slice(max(int(first) - 1, 0), int(last) + 1)

    def spans(self, flags: np.ndarray) -> np.ndarray:
        """Return the (run, 2) edges of each run of flagged pixels."""
        first, last = runs(flags).T
        edges = pixel_edges(self.x)
        return np.column_stack((edges[first, 0], edges[last, 1]))

    def y_range(self, x_range: Range, *fits: np.ndarray) -> Range:
        """Return a range that shows the data and the fits, and that no single pixel can set."""
        part = self.within(x_range)
        flux = self.steady[part]
        flux = flux[np.isfinite(flux)]
        noise = middle(self.error[part])
        if len(flux) > _WIDE:
            blocks = flux[: len(flux) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
            levels = np.sort(np.sort(blocks)[:, _BLOCK // 2])
            # The ends of a LAMOST spectrum can be wild for a hundred pixels.
            skip = len(levels) // 40
            low, high = min(levels[skip] - noise, 0), levels[-1 - skip] + 2 * noise
            room = (0.0, 0.32)
        else:
            flux = np.concatenate([flux, *(fit[np.isfinite(fit)] for fit in fits)])
            if not len(flux):
                return 0.0, 1.0
            low, high = flux.min() - noise, flux.max() + noise
            room = (0.22, 0.36)
        span = float(high - low) or abs(float(high)) or 1.0
        return float(low) - room[0] * span, float(high) + room[1] * span
