"""The arrays behind one spectrum's measurements, gathered for drawing."""

import numpy as np

from spectt.measure.gaussians import GaussianFit
from spectt.measure.grid import PIXELS, WAVELENGTH
from spectt.measure.line import Line
from spectt.measure.measurements import HALPHA_CUT, LITHIUM_CUT, Measurements
from spectt.measure.velocity import shifted, velocity_of
from spectt.result import Detail, LineFit


def _observed(line: Line) -> np.ndarray:
    """Return the grid pixels of the first spectrum's window."""
    window = line.window
    return np.asarray(window.start + window.photosphere.offset[0] + np.arange(window.flux.shape[1]))


def _line_fit(
    line: Line, scale: np.ndarray, gaussian: GaussianFit | None = None, cut: slice = slice(None)
) -> LineFit:
    pixels, continuum = _observed(line)[cut], line.fit.continuum[0, cut]
    model = line.fit.model[0, cut] if gaussian is None else continuum * gaussian.profile(0)
    return LineFit(WAVELENGTH[pixels], continuum * scale[pixels], model * scale[pixels])


def detail_of(measured: Measurements, teff_draws: np.ndarray, p_draws: np.ndarray) -> Detail:
    """Return the detail of the first spectrum that was measured."""
    fit, stack = measured.photosphere, measured.stack
    lithium, halpha = measured.lithium, measured.halpha
    known = {name: bool(np.isfinite(values[0])) for name, values in measured.rows.items()}
    scale, shape = shifted(np.array([fit.continuum[0], fit.template[0]]), fit.offset[[0, 0]])
    good = stack.ivar[0] > 0
    if known["EW_Ha"] and measured.rows["EW_Ha"][0] > 0:
        # The basis has no H-alpha; a star's own absorption belongs to its photosphere.
        shape[_observed(halpha)] = np.minimum(halpha.fit.model[0], halpha.fit.continuum[0])
    inside = np.maximum.accumulate(good) & np.maximum.accumulate(good[::-1])[::-1]
    spikes = np.zeros(PIXELS, bool)
    for line in (lithium, halpha):
        spikes[_observed(line)] |= line.fit.spikes[0]
    return Detail(
        wavelength=WAVELENGTH,
        flux=np.where(good, stack.flux[0], np.nan),
        error=np.where(good, stack.ivar[0], np.nan) ** -0.5,
        spikes=spikes,
        template=np.where(inside & (scale > 0) & known["RV"], scale * shape, np.nan),
        bands=measured.indices.bands(0),
        lithium=_line_fit(lithium, scale) if known["EW_Li"] else None,
        halpha=_line_fit(halpha, scale) if known["EW_Ha"] else None,
        gaussian_lithium=_line_fit(lithium, scale, measured.gaussian_lithium, LITHIUM_CUT)
        if known["gLiI"]
        else None,
        gaussian_halpha=_line_fit(halpha, scale, measured.gaussian_halpha, HALPHA_CUT)
        if known["gHa"]
        else None,
        nebular_velocity=float(velocity_of(measured.nebula.shift[0])),
        teff_draws=teff_draws,
        p_draws=p_draws,
    )
