"""A first velocity by cross-correlation, and shifting spectra along the grid."""

from dataclasses import dataclass

import numpy as np

from spectt.jit import kernel
from spectt.lines import SPEED_OF_LIGHT
from spectt.measure.basis import Basis
from spectt.measure.continuum import BLOCK, BLOCKS, FIRST_RED, by_block
from spectt.measure.grid import PIXEL_WIDTH, PIXELS

#: Pixels searched either way: 760 km/s, beyond the Galaxy's escape speed.
REACH = 11
#: A correlation peak lower than this many sigmas is not taken for a star. Of 12,000 featureless
#: spectra, 19 passed 5.5 by chance, and the highest reached 6.6.
LEAST_SIGNIFICANCE = 7.0


def velocity_of(shift: np.ndarray) -> np.ndarray:
    """Return km/s for a shift in pixels."""
    return SPEED_OF_LIGHT * np.expm1(shift * PIXEL_WIDTH)


def shift_of(velocity: float | np.ndarray) -> np.ndarray:
    """Return the shift in pixels for km/s."""
    return np.asarray(np.log1p(velocity / SPEED_OF_LIGHT) / PIXEL_WIDTH)


@kernel
def _shift(values: np.ndarray, shifts: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(values)):
        whole = int(np.floor(-shifts[row]))
        t = -shifts[row] - whole
        a = np.float32(-0.65 * t * (1 - t) ** 2)
        d = np.float32(-0.65 * t * t * (1 - t))
        c = np.float32(t * t * (3 - 2 * t)) - a
        b = np.float32(1) - a - c - d
        start, stop = max(0, 1 - whole), min(PIXELS, PIXELS - 2 - whole)
        source, target = values[row, start + whole - 1 :], out[row, start:stop]
        for i in range(len(target)):
            target[i] = a * source[i] + b * source[i + 1] + c * source[i + 2] + d * source[i + 3]


def shifted(values: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Move each float32 row to the red by so many pixels, with zeros coming in at the ends.

    A whole shift copies the values exactly; any other is a cubic interpolation.
    """
    out = np.zeros(values.shape, np.float32)
    _shift(values, shifts.astype(np.float64), out)
    return out


@kernel
def _correlate(signal: np.ndarray, probes: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(signal)):
        for probe in range(len(probes)):
            pattern = probes[probe, REACH : PIXELS - REACH]
            for lag in range(2 * REACH + 1):
                window = signal[row, lag:]
                total = np.float32(0)
                for i in range(len(pattern)):
                    total += window[i] * pattern[i]
                out[row, probe, lag] = total


@dataclass(frozen=True, eq=False)
class Peak:
    """The best probe, its shift in pixels, and the height of its correlation."""

    probe: np.ndarray
    shift: np.ndarray
    height: np.ndarray


def correlation_noise(weighted: np.ndarray, basis: Basis) -> np.ndarray:
    """Return the (spectrum, probe) scatter of the correlation, if ``weighted`` were all noise.

    It comes from the data themselves, so wrong errors cannot make a peak significant.
    """
    blocks = weighted.reshape(len(weighted), BLOCKS, BLOCK)
    power = np.einsum("nbi,nbi->nb", blocks, blocks)[:, None] / BLOCK
    return np.asarray(np.sqrt(power @ basis.probe_power + 1e-30)[:, 0])


def dead_arms(weighted: np.ndarray, weights: np.ndarray, peak: Peak, basis: Basis) -> np.ndarray:
    """Return (spectrum, arm): True where an arm clearly lacks the lines that the other shows.

    Such an arm holds only sky or scattered light, and would pass for a hotter star's.
    """
    probe = shifted(basis.sharp_probes[peak.probe], peak.shift)
    power = basis.probe_power.T[peak.probe]
    scatter = by_block(weighted * weighted) / BLOCK
    sums = np.array([by_block(weighted * probe), weights * power, scatter * power])
    height, unit, variance = np.add.reduceat(sums, [0, FIRST_RED], axis=2)
    depth, error = height / (unit + 1e-12), np.sqrt(variance) / (unit + 1e-12)
    other = np.minimum(depth - 2 * error, 1)[:, ::-1]
    dead = depth + 2 * error < 0.25 * other
    # A dead red arm would also deny Li, so there it is enough that the lines are not seen.
    unseen = (depth < np.minimum(3 * error, 0.25 * other)) & (depth + 3 * error < 0.75 * other)
    dead[:, 1] |= unseen[:, 1]
    return np.asarray((unit > 0) & dead)


def correlation_peak(weighted: np.ndarray, basis: Basis) -> Peak:
    """Correlate weighted departures from the continuum with the basis' probes."""
    count = len(weighted)
    correlation = np.empty((count, len(basis.probes), 2 * REACH + 1), np.float32)
    _correlate(weighted, basis.sharp_probes, correlation)
    sigmas = correlation[:, :, 1:-1] / correlation_noise(weighted, basis)[:, :, None]
    # A weak peak may be noise. Staying near rest keeps a lineless emitter's H-alpha in view.
    far = np.abs(np.arange(1 - REACH, REACH)) > 2
    sigmas[far & (sigmas < LEAST_SIGNIFICANCE)] = -np.inf
    probe, lag = np.divmod(sigmas.reshape(count, -1).argmax(axis=1), len(far))
    before, peak, after = (correlation[np.arange(count), probe, lag + step] for step in range(3))
    vertex = 0.5 * (after - before) / np.maximum(2 * peak - before - after, 1e-6)
    return Peak(probe, lag + 1 - REACH + np.clip(vertex, -0.5, 0.5), peak)
