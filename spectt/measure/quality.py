"""Whether a spectrum shows a star at all, and what in it should make a person look twice."""

import numpy as np

from spectt.columns import Caution
from spectt.lines import LINES
from spectt.measure.basis import FITTED
from spectt.measure.continuum import BLOCK, BLOCK_WAVELENGTH, junction_terms
from spectt.measure.grid import PIXEL_VELOCITY, Stack, pixel
from spectt.measure.line import cautions
from spectt.measure.photosphere import Photosphere
from spectt.measure.velocity import LEAST_SIGNIFICANCE

LOW_SNR = 15.0
#: The fewest usable pixels from which a temperature is estimated: about 1500 Å near H-alpha.
LEAST_PIXELS = 900
_POOR_MATCH = 0.6
#: Lines seen at this many sigmas are a star's, even if the template fits poorly.
_SURE = 11.0
_LARGE_STEP = 0.13

_ALL_PIXELS = float(FITTED.sum())
_AIRGLOW = round(float(pixel(LINES["[O I] 5577"].wavelength))) + np.arange(-3, 4)
_OH_FOREST = BLOCK_WAVELENGTH > 7700


def shows_star(fit: Photosphere) -> np.ndarray:
    """Return whether stellar lines are seen, without which there is no velocity."""
    # Sky residuals spoil a real star's fit, and correlated noise can make a weak peak.
    fits_well = (fit.match >= _POOR_MATCH) & (fit.chi2 < 2)
    return np.asarray(fit.significance >= np.where(fits_well, LEAST_SIGNIFICANCE, _SURE))


def problems(stack: Stack, fit: Photosphere, snr: np.ndarray) -> np.ndarray:
    """Return why each spectrum can have no temperature, or "" if it can."""
    covered = np.count_nonzero(stack.ivar, axis=1)
    lit = fit.block_pixels.sum(axis=1)
    star = shows_star(fit)
    causes = {
        "no usable pixels between 3700 and 9100 Å": covered == 0,
        "no light: the flux is zero or negative": (lit < 0.2 * covered) & ~star,
        "too short: a temperature needs about 1500 Å of usable spectrum": lit < LEAST_PIXELS,
        "too noisy: no stellar lines stand out": ~star & ~(snr > 8),
        "not a normal star: no stellar template fits its lines": ~star,
    }
    failed = np.array([*causes.values(), np.ones(len(stack), bool)])
    return np.array([*causes, ""], object)[failed.argmax(axis=0)]


def _arm_step(fit: Photosphere) -> np.ndarray:
    """Return the log of the flux jump between the arms beyond the star's own; NaN if unknown."""
    jump, shape = junction_terms(fit.continuum[:, BLOCK // 2 :: BLOCK])
    terms = np.column_stack([np.ones(len(jump)), shape, fit.coefficients])
    return np.asarray(jump - (terms * fit.basis.junction).sum(axis=1))


def _sky_residuals(fit: Photosphere) -> np.ndarray:
    where = np.arange(len(fit.flux))[:, None], _AIRGLOW - fit.offset[:, None]
    miss = np.abs(fit.flux[where] - fit.template[where])
    airglow = ((miss > 0.5) & (miss**2 * fit.ivar[where] > 8**2)).any(axis=1)
    forest, rest = (
        (fit.block_chi2 * part).sum(axis=1) / (1 + (fit.block_pixels * part).sum(axis=1))
        for part in (_OH_FOREST, ~_OH_FOREST)
    )
    return np.asarray(airglow | (forest > 3 * np.maximum(rest, 0.8)))


def quality_cautions(fit: Photosphere, snr: np.ndarray) -> np.ndarray:
    """Return the warnings that concern the spectrum as a whole."""
    star = shows_star(fit)
    lit = fit.block_pixels * (fit.noise_weights > 1)
    speed, error = np.abs(fit.shift) * PIXEL_VELOCITY, fit.shift_error * PIXEL_VELOCITY
    return cautions(
        {
            Caution.low_snr: snr < LOW_SNR,
            Caution.doubtful_velocity: star & ((error > 20) | (speed > 400)),
            Caution.arm_step: star & (np.abs(_arm_step(fit)) > _LARGE_STEP),
            Caution.sky_residuals: star & _sky_residuals(fit),
            Caution.partial_coverage: star & (lit.sum(axis=1) < 0.7 * _ALL_PIXELS),
            Caution.poor_fit: star & (fit.match < _POOR_MATCH),
        }
    )
