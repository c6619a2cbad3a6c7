"""The smooth continuum. Dividing by it removes reddening, calibration ripple and an arm step."""

import numpy as np

from spectt.jit import kernel
from spectt.measure.grid import PIXELS, WAVELENGTH, Stack

BLOCK = 16
BLOCKS = PIXELS // BLOCK
BLOCK_WAVELENGTH = WAVELENGTH.reshape(BLOCKS, BLOCK).mean(axis=1)

#: Where LAMOST's two arms overlap. Each arm gets its own continuum.
JUNCTION = (5700.0, 5905.0)
LAST_BLUE = int(np.searchsorted(BLOCK_WAVELENGTH, JUNCTION[0])) - 1
FIRST_RED = int(np.searchsorted(BLOCK_WAVELENGTH, JUNCTION[1]))

_SCALE = 5  # blocks: a Gaussian sigma of 120 Å at H-alpha
_USED = ((BLOCK_WAVELENGTH < 6528) | (BLOCK_WAVELENGTH > 6602)).astype(np.float32)
_USED[(BLOCK_WAVELENGTH > 7585) & (BLOCK_WAVELENGTH < 7690)] = 0
_OFFSET = np.arange(-13, 14, dtype=np.float32)
_BELL = np.exp(-0.5 * (_OFFSET / _SCALE) ** 2)


@kernel
def _block_means(flux: np.ndarray, ivar: np.ndarray, mean: np.ndarray, share: np.ndarray) -> None:
    for row in range(len(flux)):
        for block in range(BLOCKS):
            total = count = top = np.float32(0)
            for offset in range(BLOCK):
                value = flux[row, block * BLOCK + offset]
                total += value
                top = max(top, value)
                count += np.float32(ivar[row, block * BLOCK + offset] > 0)
            if count > 3:
                # A cosmic ray can outshine the rest of its block.
                cosmic = top > total - top
                mean[row, block] = (total - top) / (count - 1) if cosmic else total / count
                share[row, block] = count / BLOCK


@kernel
def _local_lines(
    values: np.ndarray, weights: np.ndarray, bell: np.ndarray, out: np.ndarray
) -> None:
    reach = len(bell) // 2
    for row in range(len(values)):
        for block in range(BLOCKS):
            first, last = (0, LAST_BLUE) if block < FIRST_RED else (FIRST_RED, BLOCKS - 1)
            start, stop = max(first, block - reach), min(last, block + reach) + 1
            value, weight = values[row, start:stop], weights[row, start:stop]
            taper = bell[start - block + reach :]
            s0 = s1 = s2 = t0 = t1 = np.float32(0)
            for i in range(len(value)):
                w, x = weight[i] * taper[i], np.float32(i + start - block)
                s0 += w
                s1 += w * x
                s2 += w * x * x
                t0 += w * value[i]
                t1 += w * x * value[i]
            s2 += np.float32(0.5)  # damps the slope where few blocks are left
            out[row, block] = (s2 * t0 - s1 * t1) / (s0 * s2 - s1 * s1) if s0 > 0.01 else 0
        step = (out[row, FIRST_RED] - out[row, LAST_BLUE]) / (FIRST_RED - LAST_BLUE)
        for block in range(LAST_BLUE + 1, FIRST_RED):
            out[row, block] = out[row, block - 1] + step


def smooth_blocks(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return a local straight-line fit to (spectrum, block) values; 0 far from any data."""
    smooth = np.empty_like(values)
    _local_lines(values, weights * _USED, _BELL, smooth)
    return smooth


_ONES = np.ones(BLOCK, np.float32)


def by_block(values: np.ndarray) -> np.ndarray:
    """Sum (spectrum, pixel) values over each block."""
    return values.reshape(len(values), BLOCKS, BLOCK) @ _ONES


_RAMP = (np.arange(BLOCK, dtype=np.float32) + 0.5) / BLOCK - 0.5
_SPREAD = np.array([np.maximum(-_RAMP, 0), 1 - np.abs(_RAMP), np.maximum(_RAMP, 0)])
_NEIGHBOURS = np.add.outer(np.arange(BLOCKS), [-1, 0, 1]).clip(0, BLOCKS - 1)


def to_pixels(blocks: np.ndarray) -> np.ndarray:
    """Interpolate (spectrum, block) values to every pixel."""
    return (blocks.take(_NEIGHBOURS, axis=1) @ _SPREAD).reshape(len(blocks), PIXELS)


def junction_terms(continuum: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the log jump of a (spectrum, block) continuum between the arms, and its shape in each.

    Both are NaN where an arm has no light.
    """
    log = np.log(np.where(continuum > 0, continuum, np.nan))
    reach = np.array([4, 8, 14, 22])
    blue, red = log[:, LAST_BLUE - 1, None], log[:, FIRST_RED + 1, None]
    shape = np.hstack([log[:, LAST_BLUE - 1 - reach] - blue, log[:, FIRST_RED + 1 + reach] - red])
    return (red - blue)[:, 0], shape


def smooth_continuum(stack: Stack) -> np.ndarray:
    """Return each spectrum's continuum by block: zero or less where there is no light."""
    mean, share = np.zeros((2, len(stack), BLOCKS), np.float32)
    _block_means(stack.flux, stack.ivar, mean, share)
    # Strong emission lines are no part of the continuum.
    return smooth_blocks(np.minimum(mean, 2 * np.abs(smooth_blocks(mean, share))), share)
