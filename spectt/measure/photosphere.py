"""The photosphere fit: a velocity, a template and how well it fits."""

from dataclasses import dataclass

import numpy as np

from spectt.jit import kernel
from spectt.lines import HALPHA
from spectt.measure.basis import FITTED, Basis
from spectt.measure.continuum import (
    BLOCK,
    BLOCKS,
    FIRST_RED,
    by_block,
    smooth_blocks,
    smooth_continuum,
    to_pixels,
)
from spectt.measure.grid import PIXELS, Stack, pixel
from spectt.measure.velocity import correlation_noise, correlation_peak, dead_arms, shifted

_ARMS = (slice(FIRST_RED * BLOCK), slice(FIRST_RED * BLOCK, None))
_HALPHA = round(float(pixel(HALPHA))) + np.arange(-3, 4)
_LAG = 3  # pixels beyond which noise is uncorrelated but stellar lines are not


@dataclass(frozen=True, eq=False)
class Photosphere:
    """Fits to a stack of spectra.

    Pixel arrays are moved to the blue by ``offset`` whole pixels, which leaves a line within
    about half a pixel of its rest position without interpolating the data.

    Attributes
    ----------
    offset, shift, shift_error
        The star's velocity in pixels is ``shift``; ``offset`` is a whole number near it.
    continuum
        The smooth continuum, on the stack's flux scale.
    flux, ivar, template
        Divided by that continuum.
    coefficients, precision
        The template's coordinates in the basis, and their inverse covariance.
    noise_weights
        (spectrum, block): weights whose normal matrix is the covariance that noise alone gives
        the right-hand side of the fit.
    block_chi2, block_pixels
        (spectrum, block): chi-square and the number of pixels used.
    significance
        Sigmas with which stellar lines are seen.
    match
        The share of the structure, noise aside, that the template accounts for.
    """

    basis: Basis
    offset: np.ndarray
    shift: np.ndarray
    shift_error: np.ndarray
    continuum: np.ndarray
    flux: np.ndarray
    ivar: np.ndarray
    template: np.ndarray
    coefficients: np.ndarray
    precision: np.ndarray
    noise_weights: np.ndarray
    block_chi2: np.ndarray
    block_pixels: np.ndarray
    significance: np.ndarray
    match: np.ndarray

    @property
    def chi2(self) -> np.ndarray:
        """Reduced chi-square, with the basis' usual misfit counted as error."""
        return self.block_chi2.sum(axis=1) / np.maximum(self.block_pixels.sum(axis=1), 1)

    def coefficient_noise(self) -> np.ndarray:
        """Return matrices that turn unit normal deviates into the coefficients' photon noise."""
        normal = _normal_matrix(self.noise_weights, self.basis)
        jitter = 1e-5 * np.einsum("nii->ni", normal)[:, None] + 1e-9
        factor = np.linalg.cholesky(normal + jitter * np.eye(normal.shape[1]))
        return np.linalg.solve(self.precision, factor).astype(np.float32)


@kernel
def _divide(flux: np.ndarray, ivar: np.ndarray, by: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(flux)):
        for i in range(PIXELS):
            level = by[row, i]
            lit = (level > np.float32(1e-4)) & (ivar[row, i] > 0)
            out[0, row, i] = flux[row, i] / level if lit else np.float32(0)
            out[1, row, i] = ivar[row, i] * level * level if lit else np.float32(0)


def _divided(flux: np.ndarray, ivar: np.ndarray, by: np.ndarray) -> np.ndarray:
    out = np.empty((2, *flux.shape), np.float32)
    _divide(flux, ivar, by, out)
    return out


@kernel
def _clip_residuals(
    data: np.ndarray,
    model: np.ndarray,
    misfit: np.ndarray,
    used: np.ndarray,
    residual: np.ndarray,
    weight: np.ndarray,
) -> None:
    for row in range(len(model)):
        for i in range(PIXELS):
            ivar = data[1, row, i] * used[i]
            slack = misfit[i] + np.float32(0.005) * model[row, i] * model[row, i]
            weight[row, i] = ivar / (np.float32(1) + ivar * slack)
            miss = data[0, row, i] - np.float32(1) - model[row, i]
            # A soft limit at four sigma tames spikes and emission lines.
            pull = miss * miss * weight[row, i] * np.float32(1 / 16)
            miss /= np.sqrt(np.sqrt(np.float32(1) + pull * pull))
            residual[row, i] = miss if ivar > 0 else np.float32(0)


def _residuals(
    data: np.ndarray, model: np.ndarray, misfit: np.ndarray, used: np.ndarray = FITTED
) -> tuple[np.ndarray, np.ndarray]:
    residual, weight = np.empty((2, *model.shape), np.float32)
    _clip_residuals(data, model, misfit, used, residual, weight)
    return residual, weight


@kernel
def _weighted_sums(
    residual: np.ndarray, weight: np.ndarray, model: np.ndarray, out: np.ndarray
) -> None:
    for row in range(len(model)):
        r, w, m = residual[row], weight[row], model[row]
        pull = stiffness = left = whole = np.float32(0)
        for i in range(PIXELS - _LAG - 1):
            slope = np.float32(0.5) * (m[i + 2] - m[i])
            pull += w[i + 1] * r[i + 1] * slope
            stiffness += w[i + 1] * slope * slope
            both = min(w[i], w[i + _LAG])
            left += both * r[i] * r[i + _LAG]
            whole += both * (r[i] + m[i]) * (r[i + _LAG] + m[i + _LAG])
        out[0, row], out[1, row], out[2, row], out[3, row] = pull, stiffness, left, whole


def _judge(
    residual: np.ndarray, weight: np.ndarray, model: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a Gauss-Newton step of the shift, its error, and the share of structure matched."""
    sums = np.empty((4, len(model)))
    _weighted_sums(residual, weight, model, sums)
    pull, stiffness, left, whole = sums
    stiffness += 1e-3
    match = np.clip(1 - left / np.maximum(whole, 1e-9), 0, 1) * (whole > 0)
    return np.clip(-pull / stiffness, -0.7, 0.7), stiffness**-0.5, match


_FITTED_BY_BLOCK = FITTED.reshape(BLOCKS, BLOCK).sum(axis=1).clip(1)


def _times_blocks(values: np.ndarray, factors: np.ndarray) -> np.ndarray:
    return values * np.repeat(factors, BLOCK, axis=1)


def _normal_matrix(block_weights: np.ndarray, basis: Basis) -> np.ndarray:
    size = len(basis.components)
    return (block_weights[:, None] @ basis.block_products).reshape(-1, size, size).astype(float)


def _solve(
    target: np.ndarray, block_weights: np.ndarray, basis: Basis
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fit the basis with one weight a block, which makes the normal matrix 16 times cheaper.

    Products are stacked by spectrum, so that a result never depends on the rest of its batch.
    """
    precision = _normal_matrix(block_weights, basis) + np.eye(len(basis.components))
    weighted = _times_blocks(target * FITTED, block_weights)
    solution = np.linalg.solve(precision, basis.components @ weighted[:, :, None])
    coefficients = solution[:, :, 0].astype(np.float32)
    return coefficients, precision, (coefficients[:, None] @ basis.components)[:, 0]


def _emits_halpha(flux: np.ndarray, ivar: np.ndarray) -> bool:
    """Tell a live red arm by its emission: a hot or veiled star may show no other line in it."""
    return bool((flux - 1) @ ivar > 5 * np.sqrt(ivar.sum()))


def fit_photosphere(stack: Stack, basis: Basis) -> Photosphere:
    """Fit each spectrum with the basis of old stars, at a free velocity."""
    misfit = np.repeat(basis.misfit, BLOCK)
    continuum = to_pixels(smooth_continuum(stack))
    data = _divided(stack.flux, stack.ivar, continuum)
    # The search runs before any template exists, so it must allow for deep features.
    residual, weight = _residuals(data, np.zeros_like(continuum), misfit + np.float32(0.03**2))
    search_weights = by_block(weight) / _FITTED_BY_BLOCK
    weighted = _times_blocks(residual, search_weights)
    peak = correlation_peak(weighted, basis)
    for row, red in np.argwhere(dead_arms(weighted, search_weights, peak, basis)):
        if not (red and _emits_halpha(*data[:, row, _HALPHA])):
            data[:, row, _ARMS[red]] = 0

    offset = np.rint(peak.shift)
    fraction = peak.shift - offset
    data = np.array([shifted(values, -offset) for values in data])
    model = basis.probes[peak.probe]
    residual, _ = _residuals(data, shifted(model, fraction), misfit + np.float32(0.08**2))
    pixels = by_block((data[1] > 0) * FITTED)
    variance = pixels / (by_block(data[1] * FITTED) + np.float32(1e-12))
    block_weights = pixels / _FITTED_BY_BLOCK / (variance + basis.misfit)
    # Masked pixels carry the previous template, so two rounds settle them.
    _, _, model = _solve(model + shifted(residual, -fraction), block_weights, basis)

    moved = shifted(model, fraction)
    residual, weight = _residuals(data, moved, misfit)
    fraction = fraction + _judge(residual, weight, moved)[0]
    leftover = smooth_blocks(by_block(residual) / np.maximum(pixels, 1), pixels / BLOCK)
    correction = to_pixels(1 + np.clip(leftover, -0.5, 0.5))
    data = _divided(data[0], data[1], correction)
    residual, weight = _residuals(data, shifted(model, fraction), misfit)
    # Sky residuals are often far larger than the errors admit.
    block_weights /= np.maximum(by_block(residual * residual * weight) / (2 * BLOCK), 1)
    coefficients, precision, model = _solve(
        model + shifted(residual, -fraction), block_weights, basis
    )

    moved = shifted(model, fraction)
    residual, weight = _residuals(data, moved, misfit)
    step, shift_error, match = _judge(residual, weight, moved)
    fraction = fraction + step
    noise = correlation_noise(_times_blocks(residual, search_weights), basis)
    return Photosphere(
        basis=basis,
        offset=offset.astype(int),
        shift=offset + fraction,
        shift_error=shift_error,
        continuum=shifted(continuum, -offset) * correction,
        flux=data[0],
        ivar=data[1],
        template=shifted(model, fraction) + np.float32(1),
        coefficients=coefficients,
        precision=precision,
        noise_weights=block_weights * variance / (variance + basis.misfit),
        block_chi2=by_block(residual * residual * weight),
        block_pixels=pixels,
        significance=peak.height / noise[np.arange(len(stack)), peak.probe],
        match=match,
    )
