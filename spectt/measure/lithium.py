"""Li I 6708 over the fitted photosphere, free of TiO, [S II], He I and spikes."""

import numpy as np

from spectt.columns import Caution
from spectt.lines import LINES, LITHIUM
from spectt.measure.line import Line, cautions
from spectt.measure.nebula import SULPHUR, Nebula
from spectt.measure.photosphere import Photosphere
from spectt.measure.window import HALF_WIDTH, Window, coverage, fit_window

_HELIUM = LINES["He I 6678"].wavelength
#: Pixels that the doublet, thermal motion and typical rotation add to the instrument's sigma.
_OWN_WIDTH = 0.25
#: What the template misses under Li, in Å: a constant, and a part that grows with TiO.
_ERROR_FLOOR, _ERROR_PER_STRUCTURE = 0.015, 0.25
#: The fit reads more than high-resolution spectra give: 4% in K stars, and 12% among M5's TiO.
_CALIBRATION, _CALIBRATION_PER_STRUCTURE = 1.04, 0.7


def _signal_to_noise(window: Window) -> np.ndarray:
    """Return the median S/N of the good pixels; NaN if there are none."""
    good = window.ivar > 0
    ordered = np.sort(np.where(good, window.flux * np.sqrt(window.ivar), np.nan), axis=1)
    return ordered[np.arange(len(good)), good.sum(axis=1) // 2]


def measure_lithium(photosphere: Photosphere, nebula: Nebula, sigma: np.ndarray) -> Line:
    """Measure ``EW_Li`` and what lies beside it; ``sigma`` is the line width in pixels."""
    window = Window.about(photosphere, LITHIUM)
    profile = window.profile(LITHIUM, np.hypot(sigma, _OWN_WIDTH))
    helium = window.profile(_HELIUM, np.hypot(sigma, 0.5))
    sulphur = [window.profile(line, sigma, nebula.shift) for line in SULPHUR]
    # Unseen [S II] is held near zero: in a receding star it would otherwise swallow Li.
    allowed = np.where(nebula.sulphur, 100.0, 0.05)
    fit = fit_window(
        window, [profile, helium, *sulphur], [100.0, 3.0, allowed, allowed], 0.007, True
    )

    level = fit.level(profile)
    covered = coverage((window.ivar > 0) & ~fit.spikes, profile)
    structure = window.template[:, HALF_WIDTH - 12 : HALF_WIDTH + 13].std(axis=1) / level
    level = level * (_CALIBRATION + _CALIBRATION_PER_STRUCTURE * structure)
    width = np.where(covered > 0.3, fit.strengths[:, 0] / level, np.nan)
    noise = np.sqrt(fit.covariance[:, 0, 0] * np.maximum(fit.chi2, 1)) / level
    error = np.sqrt(noise**2 + _ERROR_FLOOR**2 + (_ERROR_PER_STRUCTURE * structure) ** 2)
    error[np.isnan(width)] = np.nan

    beside = np.abs(window.distance(LITHIUM)) < 7
    measured = (window.ivar > 0).mean(axis=1) > 0.3
    strengths = np.where(measured[:, None], fit.strengths, np.nan)
    rows = {
        "snr": _signal_to_noise(window),
        "EW_Li": width,
        "e_EW_Li": error,
        "l_EW_Li": np.where(np.isnan(width), -1, width < 3 * error),
        "EW_HeI": strengths[:, 1] / fit.level(helium),
        "EW_SII": strengths[:, 2] / fit.level(sulphur[0]),
        "chi2_Li": np.where(measured, fit.chi2, np.nan),
    }
    rows["warnings"] = cautions(
        {
            Caution.spike_at_li: (fit.spikes & beside).any(axis=1),
            Caution.masked_at_li: coverage(window.ivar > 0, profile) < 0.97,
            Caution.nebular_lines: nebula.sulphur & (rows["EW_SII"] < -0.15),
            Caution.sky_residuals: nebula.sulphur & (rows["EW_SII"] > 0.2),
        }
    )
    return Line(rows, window, fit)
