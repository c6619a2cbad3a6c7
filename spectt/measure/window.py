"""Linear fits in a short window about a line, with single-pixel spikes left out."""

from dataclasses import dataclass

import numpy as np

from spectt.measure.grid import PIXEL_WIDTH, pixel
from spectt.measure.photosphere import Photosphere

HALF_WIDTH = 50
_X = np.arange(-HALF_WIDTH, HALF_WIDTH + 1, dtype=float)
_POLYNOMIALS = np.polynomial.legendre.legvander(_X / HALF_WIDTH, 3).T

#: Prior widths of the terms that adjust the photosphere: its depth, its slope, and a cubic.
_CONTINUUM_PRIOR = (0.15, 0.15, 0.5, 0.1, 0.03, 0.015)
CONTINUUM_TERMS = len(_CONTINUUM_PRIOR)

SPIKE_SIGMAS = 4.0
_MOST_SPIKES = 4


@dataclass(frozen=True, eq=False)
class Window:
    """The pixels about one line, as (spectrum, pixel) arrays divided by the smooth continuum.

    ``start`` is the first pixel's place in the `Photosphere` arrays.
    """

    photosphere: Photosphere
    start: int
    flux: np.ndarray
    ivar: np.ndarray
    template: np.ndarray

    @classmethod
    def about(cls, photosphere: Photosphere, wavelength: float) -> "Window":
        """Cut out the window about a rest wavelength in Å."""
        start = round(float(pixel(wavelength))) - HALF_WIDTH
        cut = slice(start, start + len(_X))
        arrays = (photosphere.flux, photosphere.ivar, photosphere.template)
        return cls(photosphere, start, *(values[:, cut].astype(float) for values in arrays))

    def position(self, wavelength: float, shift: np.ndarray | None = None) -> np.ndarray:
        """Return the fractional pixel of a line that moves with the star, or by ``shift``."""
        shift = self.photosphere.shift if shift is None else shift
        return pixel(wavelength) - self.start + shift - self.photosphere.offset

    def distance(self, wavelength: float, shift: np.ndarray | None = None) -> np.ndarray:
        """Return each pixel's distance from such a line."""
        return _X + HALF_WIDTH - self.position(wavelength, shift)[:, None]

    def profile(
        self, wavelength: float, sigma: np.ndarray, shift: np.ndarray | None = None
    ) -> np.ndarray:
        """Return a Gaussian dip of 1 Å equivalent width, ``sigma`` pixels wide."""
        width = sigma[:, None]
        height = -1 / (np.sqrt(2 * np.pi) * wavelength * PIXEL_WIDTH * width)
        # The floor keeps denormal numbers, which are slow, out of the products.
        exponent = np.maximum(-0.5 * (self.distance(wavelength, shift) / width) ** 2, -50)
        return height * np.exp(exponent)


@dataclass(frozen=True, eq=False)
class WindowFit:
    """Line strengths over the smooth continuum, in Å, and the curves that were fitted."""

    strengths: np.ndarray
    covariance: np.ndarray
    continuum: np.ndarray
    model: np.ndarray
    spikes: np.ndarray
    chi2: np.ndarray

    def level(self, profile: np.ndarray) -> np.ndarray:
        """Return the photosphere's height under a line: NaN if there is no light."""
        level = (self.continuum * profile).sum(axis=1) / profile.sum(axis=1)
        return np.where(level > 0.05, level, np.nan)


def _worst_spike(
    design: np.ndarray,
    covariance: np.ndarray,
    solution: np.ndarray,
    residual: np.ndarray,
    weight: np.ndarray,
    guard_first_line: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each spectrum's most spike-like pixel, and whether to leave it out."""
    rows = np.arange(len(design))
    gain = covariance @ design
    freedom = np.maximum(1 - weight * np.einsum("nki,nki->ni", gain, design), 0.05)
    score = residual**2 * weight / freedom
    scatter = np.maximum(np.partition(score, 68, axis=1)[:, 68], 1.0)[:, None]
    excess = score / scatter - SPIKE_SIGMAS**2
    if guard_first_line:
        # Too faint to stand out from the fitted line, a spike can still be all there is to it.
        # Resampling may have spread it over two pixels.
        line, variance = solution[:, CONTINUUM_TERMS, None], covariance[:, CONTINUUM_TERMS]
        variance = variance[:, CONTINUUM_TERMS, None]
        pull = gain[:, CONTINUUM_TERMS]
        without = (residual + line * pull / variance) ** 2 * weight
        as_spike = without / (freedom + weight * pull**2 / variance)
        as_spike *= pull**2 * weight > 0.05 * variance
        neighbour = np.maximum(np.roll(as_spike, 1, axis=1), np.roll(as_spike, -1, axis=1))
        as_pair = np.where(as_spike > neighbour, as_spike + neighbour - 8, 0)
        margin = np.maximum(as_spike - 3, as_pair) - np.maximum(line**2 / variance, 8 * scatter)
        excess = np.where((margin > 0).any(axis=1, keepdims=True), margin, excess)
    worst = excess.argmax(axis=1)
    return worst, excess[rows, worst] > 0


def fit_window(
    window: Window,
    profiles: list[np.ndarray],
    priors: list[float | np.ndarray],
    slack: float | np.ndarray,
    guard_first_line: bool = False,
) -> WindowFit:
    """Fit the photosphere, a cubic and line profiles, leaving out spikes.

    Parameters
    ----------
    profiles, priors
        Each line's shape, and the width in Å of a Gaussian prior on its strength.
    slack
        The error of the model, as a fraction of the continuum, added to each pixel's noise.
    guard_first_line
        Also leave out pixels that explain the first line better than its profile does.
    """
    count, terms = len(window.flux), CONTINUUM_TERMS + len(profiles)
    design = np.zeros((count, terms, len(_X)))
    design[:, 0] = window.template - 1
    design[:, 1, 1:-1] = 0.5 * (window.template[:, 2:] - window.template[:, :-2])
    design[:, 2:CONTINUUM_TERMS] = _POLYNOMIALS
    design[:, CONTINUUM_TERMS:] = np.stack(profiles, axis=1)
    widths = np.empty((count, terms))
    for term, width in enumerate((*_CONTINUUM_PRIOR, *priors)):
        widths[:, term] = width
    prior = np.eye(terms) / widths[:, None] ** 2
    target = window.flux - window.template
    weight = window.ivar / (1 + window.ivar * slack**2)

    solution, covariance = np.empty((count, terms)), np.empty((count, terms, terms))
    fitted = np.empty_like(target)
    rows = np.arange(count)
    for spikes_left in range(_MOST_SPIKES, -1, -1):
        x, w, y = design[rows], weight[rows], target[rows]
        weighted = x * w[:, None]
        covariance[rows] = inverse = np.linalg.inv(weighted @ x.transpose(0, 2, 1) + prior[rows])
        solution[rows] = best = (inverse @ (weighted @ y[:, :, None]))[:, :, 0]
        fitted[rows] = curve = (best[:, None] @ x)[:, 0]
        worst, spiked = _worst_spike(x, inverse, best, y - curve, w, guard_first_line)
        rows = rows[spiked]
        if not spikes_left or not len(rows):
            break
        weight[rows, worst[spiked]] = 0

    smooth = (solution[:, None, :CONTINUUM_TERMS] @ design[:, :CONTINUUM_TERMS])[:, 0]
    freedom = np.maximum(np.count_nonzero(weight, axis=1) - terms / 2, 1)
    return WindowFit(
        strengths=solution[:, CONTINUUM_TERMS:],
        covariance=covariance[:, CONTINUUM_TERMS:, CONTINUUM_TERMS:],
        continuum=window.template + smooth,
        model=window.template + fitted,
        spikes=(weight == 0) & (window.ivar > 0),
        chi2=((target - fitted) ** 2 * weight).sum(axis=1) / freedom,
    )


def coverage(usable: np.ndarray, profile: np.ndarray) -> np.ndarray:
    """Return the share of a line that falls on usable pixels."""
    return np.asarray((usable * profile).sum(axis=1) / profile.sum(axis=1))
