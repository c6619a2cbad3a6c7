"""H-alpha over the fitted photosphere, free of TiO, the nebula and spikes."""

import numpy as np

from spectt.columns import Caution
from spectt.lines import HALPHA
from spectt.measure.grid import FWHM_PER_SIGMA, PIXEL_VELOCITY, PIXEL_WIDTH
from spectt.measure.line import Line, cautions
from spectt.measure.nebula import NITROGEN, NITROGEN_WEAK, Nebula
from spectt.measure.photosphere import Photosphere
from spectt.measure.window import HALF_WIDTH, Window, coverage, fit_window

#: The profile is a sum of Gaussians of these widths, in units of the instrument's. Each may
#: hold a constant number of Å plus a share of the core, so that a weak line stays narrow.
_WIDTHS = (0.8, 1.5, 3.0, 6.0)
_ALLOWED = ((100.0, 0.0), (0.5, 1.0), (0.05, 0.6), (0.01, 0.25))
#: H-alpha over [N II] 6583 in H II regions and diffuse gas, good to about 40%.
_BALMER_RATIO, _BALMER_RATIO_ERROR = 2.8, 0.4


def _median_of_three(values: np.ndarray) -> np.ndarray:
    low, high = np.minimum(values[:, :-2], values[:, 2:]), np.maximum(values[:, :-2], values[:, 2:])
    median = np.zeros_like(values)
    median[:, 1:-1] = np.clip(values[:, 1:-1], low, high)
    return median


def _without_nebula(
    width: np.ndarray, error: np.ndarray, nitrogen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Take out the H-alpha that [N II] implies: at this resolution the two lines look alike.

    The correction stops at a quiet star's value, so it never makes emission or deep absorption.
    """
    gas = _BALMER_RATIO * nitrogen
    corrected = np.clip(width - gas, np.minimum(width, 0.5), np.maximum(width, 0.5))
    return corrected, np.hypot(error, _BALMER_RATIO_ERROR * gas)


def measure_halpha(photosphere: Photosphere, nebula: Nebula, sigma: np.ndarray) -> Line:
    """Measure ``EW_Ha`` and its width; ``sigma`` is the instrument's width in pixels."""
    window = Window.about(photosphere, HALPHA)
    excess = _median_of_three((window.flux - window.template) * (window.ivar > 0))
    core = np.abs(excess[:, HALF_WIDTH - 4 : HALF_WIDTH + 5].sum(axis=1)) * HALPHA * PIXEL_WIDTH
    distance = window.distance(HALPHA)
    even = [window.profile(HALPHA, sigma * width) for width in _WIDTHS]
    odd = [
        profile * distance / (sigma * width)[:, None]
        for profile, width in zip(even[:3], _WIDTHS, strict=False)
    ]
    nitrogen = window.profile(NITROGEN, sigma, nebula.shift)
    doublet = nitrogen + window.profile(NITROGEN_WEAK, sigma, nebula.shift) / 3
    priors: list[float | np.ndarray] = [floor + share * core for floor, share in _ALLOWED]
    priors += [0.05 + 0.3 * core, 0.02 + 0.2 * core, 0.01 + 0.1 * core]
    priors.append(np.where(nebula.nitrogen, 100.0, 0.05))
    # Real profiles are only roughly such sums; their misfit must not pass for a spike.
    fit = fit_window(window, [*even, *odd, doublet], priors, 0.01 + 0.12 * np.abs(excess))

    parts = len(even)
    level = fit.level(even[1])
    covered = coverage((window.ivar > 0) & ~fit.spikes, even[1])
    area = fit.strengths[:, :parts].sum(axis=1)
    variance = fit.covariance[:, :parts, :parts].sum(axis=(1, 2)) * np.maximum(fit.chi2, 1)
    observed = np.where(covered > 0.4, area / level, np.nan)
    gas = fit.strengths[:, -1] / level
    # [N II] in the wing of a broad line is its asymmetry, or the star's own jet.
    real = nebula.nitrogen & (gas**2 > 9 * fit.covariance[:, -1, -1] / level**2)
    real &= np.abs(gas) > np.maximum(0.15, 0.03 * np.abs(observed))
    width, error = _without_nebula(observed, np.hypot(np.sqrt(variance) / level, 0.1), gas * real)
    error[np.isnan(width)] = np.nan

    peak = (fit.strengths[:, None, :parts] @ np.stack(even, axis=1))[:, 0].max(axis=1)
    spread = -area / np.maximum(peak, 1e-6) / (np.sqrt(2 * np.pi) * HALPHA * PIXEL_WIDTH)
    rows = {
        "EW_Ha": width,
        "e_EW_Ha": error,
        "FWHM_Ha": np.where(width < -3 * error, spread * FWHM_PER_SIGMA * PIXEL_VELOCITY, np.nan),
        "EW_NII": np.where(np.isnan(width), np.nan, gas),
        "warnings": cautions(
            {
                Caution.spike_at_halpha: (fit.spikes & (np.abs(distance) < 10)).any(axis=1),
                Caution.masked_at_halpha: coverage(window.ivar > 0, even[1]) < 0.95,
                Caution.nebular_lines: real & (gas < 0),
                # No star absorbs more light than it has.
                Caution.sky_residuals: real & (gas > 0) | (fit.model.min(axis=1) < -0.1 * level),
            }
        ),
    }
    return Line(rows, window, fit)
