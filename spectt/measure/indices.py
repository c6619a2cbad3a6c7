"""Band indices: equivalent widths against a line through two side bands, with their errors."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from spectt.columns import PAPER_INDICES, Rows, error_name
from spectt.jit import kernel
from spectt.lines import SPEED_OF_LIGHT, air_to_vacuum
from spectt.measure.draws import ERROR_DRAWS, correlated_draws, normal_draws
from spectt.measure.grid import EDGES, PIXEL_WIDTH, PIXELS, Stack
from spectt.paths import bundled
from spectt.result import Bands

MIN_COVERAGE = 0.5
MIN_SIGNIFICANCE = 3.0


@dataclass(frozen=True, eq=False)
class _Layout:
    """The distinct bands of some indices. An index's bands run blue, feature, red."""

    edges: np.ndarray  # (band, 2): rest vacuum Å
    bands: np.ndarray  # (index, 3): rows of edges
    pairs: np.ndarray  # (pair, 2): each band with itself, then bands that may share a pixel
    pair_of: np.ndarray  # (band, band): row of pairs, or -1
    width: np.ndarray  # (index,): of the feature band
    red_share: np.ndarray  # (index,): the red band's weight in the continuum


@cache
def _layout(names: tuple[str, ...]) -> _Layout:
    with bundled("resources", "bands.csv").open(encoding="utf-8") as file:
        table = {row["name"]: row for row in csv.DictReader(file)}
    distinct: dict[tuple[float, float], int] = {}
    bands = np.empty((len(names), 3), int)
    for index, name in enumerate(names):
        for side, label in enumerate(("blue", "feature", "red")):
            centre, width = (float(table[name][f"{label}_{key}"]) for key in ("center", "width"))
            air = (centre - width / 2, centre + width / 2)
            bands[index, side] = distinct.setdefault(air, len(distinct))
    edges = air_to_vacuum(np.array(list(distinct)))
    reaches = edges[:, None, 1] * (1 + PIXEL_WIDTH) > edges[:, 0]
    near = np.argwhere(np.triu(reaches & reaches.T, 1))
    pairs = np.vstack([np.arange(len(edges)).repeat(2).reshape(-1, 2), near])
    pair_of = np.full(reaches.shape, -1)
    pair_of[pairs[:, 0], pairs[:, 1]] = pair_of[pairs[:, 1], pairs[:, 0]] = np.arange(len(pairs))
    blue, feature, red = edges.mean(axis=1)[bands].T
    width = np.diff(edges)[bands[:, 1], 0]
    return _Layout(edges, bands, pairs, pair_of, width, (feature - blue) / (red - blue))


@dataclass(frozen=True, eq=False)
class Indices:
    """The indices of a stack of spectra.

    Attributes
    ----------
    rows
        Each index and its error in rest Å, absorption positive; NaN where it is missing.
    edges
        (spectrum, band, 2): the distinct bands in observed vacuum Å.
    flux, covariance
        (spectrum, band): their means, and (spectrum, pair + 1) the means' covariances.
    """

    names: tuple[str, ...]
    rows: Rows
    edges: np.ndarray
    flux: np.ndarray
    covariance: np.ndarray

    def bands(self, row: int) -> Bands:
        """Return one spectrum's bands as they were measured."""
        bands = _layout(self.names).bands
        return Bands(self.names, self.edges[row][bands], self.flux[row][bands])

    def correlation(self, names: Sequence[str]) -> np.ndarray:
        """Return the (spectrum, index, index) correlation of errors, from shared pixels.

        A missing index is correlated with no other.
        """
        layout = _layout(self.names)
        chosen = [self.names.index(name) for name in names]
        bands, share = layout.bands[chosen], layout.red_share[chosen]
        count, size = len(self.flux), len(chosen)
        found = np.isfinite(np.stack([self.rows[name] for name in names], axis=1))
        blue, feature, red = (self.flux.take(side, axis=1) for side in bands.T)
        ratio = feature / np.where(found, blue + share * (red - blue), 1)
        # Each index's slope with respect to its band means, up to a factor that cancels.
        slopes = np.zeros((count, 3 * size, size))
        for side, slope in enumerate((ratio * (1 - share), -1.0, ratio * share)):
            slopes[:, range(side, 3 * size, 3), range(size)] = np.where(found, slope, 0)
        of_bands = self.covariance.take(layout.pair_of[bands.reshape(-1, 1), bands.ravel()], axis=1)
        covariance = slopes.transpose(0, 2, 1) @ of_bands @ slopes
        covariance[:, range(size), range(size)] += ~found
        spread = np.sqrt(covariance.diagonal(axis1=1, axis2=2))
        return covariance / (spread[:, :, None] * spread[:, None, :])

    def draws(self, names: Sequence[str], count: int) -> np.ndarray:
        """Return float32 (spectrum, index, count) correlated draws; NaN for a missing index."""
        values = np.stack([self.rows[name] for name in names], axis=1)
        errors = np.stack([self.rows[error_name(name)] for name in names], axis=1)
        return correlated_draws(values, errors, self.correlation(names), count)


def measure_indices(stack: Stack, rv: np.ndarray, names: Sequence[str] = PAPER_INDICES) -> Indices:
    """Measure the named indices of each spectrum, in the frame of its velocity ``rv`` in km/s.

    An index is missing unless each of its bands is at least half covered by good pixels and has
    a mean above three times the mean's error.
    """
    names = tuple(names)
    layout = _layout(names)
    doppler = 1 + np.asarray(rv, np.float64) / SPEED_OF_LIGHT
    edges = doppler[:, None, None] * layout.edges
    flux, covariance, coverage = _band_means(stack, edges, layout.pairs)
    error = np.sqrt(covariance[:, : len(layout.edges)])
    usable = (coverage >= MIN_COVERAGE) & (flux > MIN_SIGNIFICANCE * error)
    values, errors = _equivalent_widths(layout, np.where(usable, flux, np.nan), covariance)
    rows = {}
    for name, value, spread in zip(names, values.T, errors.T, strict=True):
        rows[name], rows[error_name(name)] = value.astype(np.float32), spread.astype(np.float32)
    return Indices(names, rows, edges, flux, covariance)


@cache
def flat_correlation(names: tuple[str, ...]) -> np.ndarray:
    """Return the (index, index) correlation in a flat spectrum with even noise."""
    flux = np.ones((1, PIXELS), np.float32)
    flat = Stack(flux, 1e4 * flux, np.ones(1))
    return measure_indices(flat, np.zeros(1), names).correlation(names)[0]


def _band_means(
    stack: Stack, edges: np.ndarray, pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the means, their covariances (with a last column of 0) and the share covered."""
    ends = np.clip(np.searchsorted(EDGES, edges) - 1, 0, PIXELS - 1)
    sums = np.empty((3, len(stack), len(pairs)))
    flux, ivar = (np.ascontiguousarray(array, np.float32) for array in (stack.flux, stack.ivar))
    _sum_bands(flux, ivar, EDGES, edges, ends, pairs, sums)
    covered, total = sums[:2, :, : edges.shape[1]]
    weight = np.where(covered > 0, covered, np.inf)
    covariance = np.zeros((len(stack), len(pairs) + 1))
    covariance[:, :-1] = sums[2] / (weight[:, pairs[:, 0]] * weight[:, pairs[:, 1]])
    means = np.where(covered > 0, total / weight, np.nan)
    return means, covariance, covered / (edges[:, :, 1] - edges[:, :, 0])


def _equivalent_widths(
    layout: _Layout, flux: np.ndarray, covariance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the (spectrum, index) values and errors.

    The feature's flux and the continuum are linear in the pixels, so drawing those two from
    their joint Gaussian is the same as drawing every pixel.
    """
    blue, feature, red = layout.bands.T
    of_red, of_blue = layout.red_share, 1 - layout.red_share

    def with_continuum(band: np.ndarray) -> np.ndarray:
        to_blue, to_red = (covariance[:, layout.pair_of[band, side]] for side in (blue, red))
        return of_blue * to_blue + of_red * to_red

    continuum = of_blue * flux[:, blue] + of_red * flux[:, red]
    ratio = flux[:, feature] / continuum
    variance = of_blue * with_continuum(blue) + of_red * with_continuum(red)
    spread = np.sqrt(np.where(np.isnan(ratio), np.nan, variance))
    shared = with_continuum(feature) / spread
    own = np.sqrt(np.maximum(covariance[:, feature] - shared**2, 0))
    # Each draw's departure from the ratio is formed directly, which float32 holds at any S/N.
    own, shared, spread = (
        np.ascontiguousarray((term / continuum)[:, :, None], np.float32)
        for term in (own, shared - ratio * spread, spread)
    )
    first, second = normal_draws(2, ERROR_DRAWS)
    draws = own * first
    draws += shared * second
    draws /= 1 + spread * second
    scatter = np.sqrt(np.vecdot(draws, draws) / ERROR_DRAWS - draws.mean(axis=2) ** 2)
    return layout.width * (1 - ratio), layout.width * scatter


@kernel
def _sum_bands(
    flux: np.ndarray,
    ivar: np.ndarray,
    grid: np.ndarray,
    edges: np.ndarray,
    ends: np.ndarray,
    pairs: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Sum overlap, overlap x flux, and both overlaps x variance over two bands' good pixels."""
    for row in range(flux.shape[0]):
        for pair in range(pairs.shape[0]):
            one, other = pairs[pair, 0], pairs[pair, 1]
            covered = total = variance = 0.0
            for pixel in range(ends[row, one, 0], ends[row, one, 1] + 1):
                low, high = grid[pixel], grid[pixel + 1]
                overlap = min(high, edges[row, one, 1]) - max(low, edges[row, one, 0])
                second = min(high, edges[row, other, 1]) - max(low, edges[row, other, 0])
                if ivar[row, pixel] > 0 and overlap > 0 and second > 0:
                    covered += overlap
                    total += overlap * flux[row, pixel]
                    variance += overlap * second / ivar[row, pixel]
            sums[0, row, pair] = covered
            sums[1, row, pair] = total
            sums[2, row, pair] = variance
