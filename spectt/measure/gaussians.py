"""Bounded Gaussian fits of one line in normalised spectra, repeated on Monte Carlo draws.

At a given centre and width the best depth is linear in the pixels. So the data are fitted by a
search over those two alone, and all the draws at once, by one product with a bank of profiles
that spans the centres and widths which the noise can reach.
"""

import math
from dataclasses import dataclass

import numpy as np

from spectt.jit import kernel
from spectt.lines import HALPHA, LITHIUM
from spectt.measure.draws import ERROR_DRAWS, normal_draws
from spectt.measure.grid import PIXEL_WIDTH

#: The bank's size, and how many standard errors it reaches to either side of the best fit.
CENTRES, WIDTHS = 5, 8
REACH = 3.2

#: The search ends at steps of this share of the bounds.
TOLERANCE = 2e-4

#: The share of an unresolved line that must fall on good pixels.
MIN_COVERAGE = 0.5


@dataclass(frozen=True)
class Bounds:
    """What counts as the line.

    Attributes
    ----------
    wavelength
        At rest, in vacuum Å.
    shift
        The furthest that the centre may move, in pixels.
    narrowest, widest
        The limits of the Gaussian's sigma, as multiples of the instrument's.
    emission
        Whether the line can be in emission.
    """

    wavelength: float
    shift: float
    narrowest: float
    widest: float
    emission: bool


LITHIUM_BOUNDS = Bounds(LITHIUM, shift=0.75, narrowest=0.75, widest=1.3, emission=False)
HALPHA_BOUNDS = Bounds(HALPHA, shift=2.0, narrowest=0.75, widest=10.0, emission=True)


@dataclass(frozen=True, eq=False)
class GaussianFit:
    """One line's fit in each spectrum: NaN, and ``recovered`` -1, where it cannot be fitted.

    Attributes
    ----------
    ew, error
        The equivalent width in rest Å, absorption positive, and its scatter over the draws.
    recovered
        The number of draws whose equivalent width exceeds ``error``, with the line's sign.
    depth, centre, sigma
        The Gaussian: in units of the continuum, and in pixels of the window.
    """

    ew: np.ndarray
    error: np.ndarray
    recovered: np.ndarray
    depth: np.ndarray
    centre: np.ndarray
    sigma: np.ndarray
    pixels: int

    def profile(self, row: int) -> np.ndarray:
        """Return one spectrum's normalised model over the window."""
        return 1 - self.depth[row] * _gaussians(self.pixels, self.centre[row], self.sigma[row])


def fit_gaussian(
    normalised: np.ndarray, ivar: np.ndarray, centre: np.ndarray, sigma: np.ndarray, bounds: Bounds
) -> GaussianFit:
    """Fit ``1 - depth * Gaussian`` to each window by weighted least squares.

    Parameters
    ----------
    normalised, ivar
        (spectrum, pixel): flux over its continuum, and its inverse variance, 0 where masked.
    centre, sigma
        (spectrum,): where in the window the line is expected, and the Gaussian sigma of an
        unresolved line, in pixels.
    """
    count, pixels = normalised.shape
    centre, sigma = np.asarray(centre, np.float64), np.asarray(sigma, np.float64)
    good = (ivar > 0) & np.isfinite(ivar) & np.isfinite(normalised)
    core = _gaussians(pixels, centre, sigma)
    fitted = np.flatnonzero((core * good).sum(axis=1) > MIN_COVERAGE * core.sum(axis=1))
    root, noise = _weights(np.where(good, ivar, 0)[fitted], (core * good)[fitted], bounds)
    signal = root * (1 - np.where(good, normalised, 1)[fitted])
    # (spectrum, centre or log sigma, lower or upper)
    box = np.empty((len(fitted), 2, 2))
    box[:, 0] = centre[fitted, None] + (-bounds.shift, bounds.shift)
    box[:, 1] = np.log(sigma[fitted, None] * (bounds.narrowest, bounds.widest))

    best = np.empty((len(fitted), 2))
    _search(signal, root, box, np.empty(pixels), best)
    middle, width = best[:, 0], np.exp(best[:, 1])
    shape = _gaussians(pixels, middle, width) * root
    depth = (shape * signal).sum(axis=1) / (shape * shape).sum(axis=1)
    near = _within_reach(box, best, depth[:, None] * shape, signal)
    draws = _fit_draws(signal, root, noise, _nodes(near, box))

    per_area = math.sqrt(2 * math.pi) * PIXEL_WIDTH * bounds.wavelength
    scatter = draws.std(axis=1)
    if bounds.emission:
        draws *= np.sign(depth)[:, None]
    recovered = np.full(count, -1, np.int16)
    recovered[fitted] = (draws > scatter[:, None]).sum(axis=1)
    found = np.full((5, count), np.nan, np.float32)
    found[:, fitted] = per_area * depth * width, per_area * scatter, depth, middle, width
    return GaussianFit(found[0], found[1], recovered, found[2], found[3], found[4], pixels)


def _gaussians(pixels: int, centre: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    squares = ((np.arange(pixels) - centre[..., None]) / sigma[..., None]) ** 2
    return np.exp(-0.5 * np.minimum(squares, 100))  # Underflow is slow.


def _weights(ivar: np.ndarray, core: np.ndarray, bounds: Bounds) -> tuple[np.ndarray, np.ndarray]:
    """Return the root of each pixel's weight, and its error times that."""
    root = np.sqrt(ivar, dtype=np.float64, order="C")
    if not bounds.emission:
        return root, np.ones(root.shape, np.float32)
    # Strong emission is noisiest at its peak and is no Gaussian. Weighted by their errors alone,
    # its faint wings would set the fit, so no pixel counts for more than the core does.
    tiny = 1e-30
    typical = np.exp(np.vecdot(np.log(root + tiny), core) / core.sum(axis=1))[:, None]
    return np.minimum(root, typical), np.minimum(typical / (root + tiny), 1).astype(np.float32)


def _within_reach(
    box: np.ndarray, best: np.ndarray, model: np.ndarray, signal: np.ndarray
) -> np.ndarray:
    """Narrow the bounds to where draws can land, given model and data in units of the noise."""
    sigma = np.exp(best[:, 1:])
    offset = (np.arange(model.shape[1]) - best[:, :1]) / sigma
    weight = model**2 + 1e-30
    slopes = np.stack([offset / sigma, offset**2], axis=1)
    # What a change of depth can mimic tells nothing about the centre or the width.
    slopes -= (np.vecdot(slopes, weight[:, None]) / weight.sum(axis=1)[:, None])[:, :, None]
    information = np.vecdot(slopes**2, weight[:, None])
    # A line that is no Gaussian, such as a core on wings, lies in a flatter valley of chi-square.
    squares = offset**2
    bends = np.stack([(squares - 1) / sigma**2, squares * (squares - 2)], axis=1)
    curvature = information - np.vecdot(bends, (model * (signal - model))[:, None])
    reach = REACH * np.sqrt(information) / np.clip(curvature, 0.1 * information, information)
    return np.clip(best[:, :, None] + reach[:, :, None] * (-1, 1), box[:, :, :1], box[:, :, 1:])


def _nodes(near: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Return the (spectrum, profile, 2) centres and log sigmas of the bank.

    A last row spans all widths, for draws in which a rival wins: a narrow core over broad wings.
    """
    across, up = np.arange(CENTRES) / (CENTRES - 1), np.arange(WIDTHS) / (WIDTHS - 1)
    nodes = np.empty((len(box), CENTRES + 1, WIDTHS, 2))
    nodes[:, :-1, :, 0] = (near[:, 0, :1] + np.diff(near[:, 0]) * across)[:, :, None]
    nodes[:, :-1, :, 1] = (near[:, 1, :1] + np.diff(near[:, 1]) * up)[:, None]
    nodes[:, -1, :, 0] = (box[:, 0, :1] + box[:, 0, 1:]) / 2
    nodes[:, -1, :, 1] = box[:, 1, :1] + np.diff(box[:, 1]) * up
    return nodes.reshape(len(box), (CENTRES + 1) * WIDTHS, 2)


def _fit_draws(
    signal: np.ndarray, root: np.ndarray, noise: np.ndarray, nodes: np.ndarray
) -> np.ndarray:
    """Return (spectrum, draw) depth x sigma of the profile that fits each draw best."""
    count, pixels = signal.shape
    bank = np.zeros((count, nodes.shape[1], pixels), np.float32)
    significance, scale = np.empty((2, count, nodes.shape[1]))
    _fill_bank(signal, root, noise, nodes, np.empty(pixels), bank, significance, scale)
    strongest, areas = np.zeros((2, count, ERROR_DRAWS))
    _pick(significance, scale, bank @ normal_draws(pixels, ERROR_DRAWS), strongest, areas)
    return areas


@kernel
def _project(
    signal: np.ndarray, root: np.ndarray, row: int, centre: float, log_sigma: float, out: np.ndarray
) -> tuple[float, float, int, int]:
    """Write a profile over its noise into ``out[start:stop]``.

    Return its product with the signal, its squared length, start and stop.
    """
    sigma = math.exp(log_sigma)
    start = max(int(centre - 5 * sigma), 0)
    stop = min(int(centre + 5 * sigma) + 2, signal.shape[1])
    # The ratio of neighbouring samples of a Gaussian falls by a constant factor.
    rate = -0.5 / (sigma * sigma)
    value = math.exp(rate * (start - centre) * (start - centre))
    ratio, factor = math.exp(rate * (2 * (start - centre) + 1)), math.exp(2 * rate)
    product, length = 0.0, 1e-300
    for pixel in range(start, stop):
        weighted = value * root[row, pixel]
        out[pixel] = weighted
        product += weighted * signal[row, pixel]
        length += weighted * weighted
        value *= ratio
        ratio *= factor
    return product, length, start, stop


@kernel
def _search(
    signal: np.ndarray, root: np.ndarray, box: np.ndarray, scratch: np.ndarray, best: np.ndarray
) -> None:
    """Find the best centre and log sigma: on a grid, then by ever shorter steps along each."""
    for row in range(signal.shape[0]):
        left, low = box[row, 0, 0], box[row, 1, 0]
        across, up = box[row, 0, 1] - left, box[row, 1, 1] - low
        # x and y run from 0 to 1 between the bounds.
        x = y = gain = -1.0
        step, trial, failures = 0.1, 0, 0
        while step > TOLERANCE:
            if trial < CENTRES * WIDTHS:
                new_x, new_y = trial // WIDTHS / (CENTRES - 1), trial % WIDTHS / (WIDTHS - 1)
            else:
                move = step if trial & 2 else -step
                new_x = min(max(x + move * (trial & 1), 0.0), 1.0)
                new_y = min(max(y + move * (1 - (trial & 1)), 0.0), 1.0)
                failures += 1
            product, length, _, _ = _project(
                signal, root, row, left + across * new_x, low + up * new_y, scratch
            )
            if product * product / length > gain:
                x, y, gain, failures = new_x, new_y, product * product / length, 0
            elif failures == 4:
                step, failures = step / 3, 0
            trial += 1
        best[row, 0], best[row, 1] = left + across * x, low + up * y


@kernel
def _fill_bank(
    signal: np.ndarray,
    root: np.ndarray,
    noise: np.ndarray,
    nodes: np.ndarray,
    scratch: np.ndarray,
    bank: np.ndarray,
    significance: np.ndarray,
    scale: np.ndarray,
) -> None:
    """Write each unit profile's response to noise; ``significance * scale`` is depth x sigma."""
    for row in range(signal.shape[0]):
        for node in range(nodes.shape[1]):
            centre, log_sigma = nodes[row, node, 0], nodes[row, node, 1]
            product, length, start, stop = _project(signal, root, row, centre, log_sigma, scratch)
            unit = 1 / math.sqrt(length)
            for pixel in range(start, stop):
                bank[row, node, pixel] = scratch[pixel] * unit * noise[row, pixel]
            significance[row, node] = product * unit
            scale[row, node] = math.exp(log_sigma) * unit


@kernel
def _pick(
    significance: np.ndarray,
    scale: np.ndarray,
    noise: np.ndarray,
    strongest: np.ndarray,
    areas: np.ndarray,
) -> None:
    """Keep, for each draw, the profile that lowers chi-square most."""
    for row in range(noise.shape[0]):
        for node in range(noise.shape[1]):
            level, factor = significance[row, node], scale[row, node]
            for draw in range(noise.shape[2]):
                drawn = level + noise[row, node, draw]
                so_far, area = strongest[row, draw], areas[row, draw]
                better = drawn * drawn > so_far
                strongest[row, draw] = drawn * drawn if better else so_far
                areas[row, draw] = drawn * factor if better else area
