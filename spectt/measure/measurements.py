"""Everything that is measured on a batch of spectra, before any model sees it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from spectt.columns import ALL_INDICES, COLUMNS, PAPER_INDICES, Rows
from spectt.lines import HALPHA, LITHIUM
from spectt.measure.basis import Basis, bundled_basis
from spectt.measure.gaussians import (
    HALPHA_BOUNDS,
    LITHIUM_BOUNDS,
    Bounds,
    GaussianFit,
    fit_gaussian,
)
from spectt.measure.grid import PIXEL_VELOCITY, Stack
from spectt.measure.halpha import measure_halpha
from spectt.measure.indices import Indices, measure_indices
from spectt.measure.line import Line
from spectt.measure.lithium import measure_lithium
from spectt.measure.nebula import Nebula, find_nebula
from spectt.measure.photosphere import Photosphere, fit_photosphere
from spectt.measure.quality import problems, quality_cautions, shows_star
from spectt.measure.resample import onto_grid
from spectt.measure.resolution import with_resolution
from spectt.measure.velocity import velocity_of
from spectt.measure.window import HALF_WIDTH
from spectt.spectrum import Spectrum

#: The parts of the lines' windows over which the Gaussians are fitted.
LITHIUM_CUT = slice(HALF_WIDTH - 20, HALF_WIDTH + 21)
HALPHA_CUT = slice(None)

#: km/s by which LAMOST's wavelength scale varies between fibres and nights.
_VELOCITY_FLOOR = 3.5
_ANY_SPECTRUM = ("snr", "chi2", "match", "warnings")
_EMISSION = ("EW_Ha", "e_EW_Ha", "FWHM_Ha", "Halpha", "e_Halpha")


@dataclass(frozen=True, eq=False)
class Measurements:
    """The measured columns with ``warnings``, and the fits behind them.

    ``problems`` says why a spectrum can have no temperature, and is "" if it can.
    """

    rows: Rows
    problems: np.ndarray
    stack: Stack
    photosphere: Photosphere
    indices: Indices
    nebula: Nebula
    lithium: Line
    halpha: Line
    gaussian_lithium: GaussianFit
    gaussian_halpha: GaussianFit


def _gaussian(
    line: Line, wavelength: float, cut: slice, sigma: np.ndarray, bounds: Bounds
) -> GaussianFit:
    centre = line.window.position(wavelength) - (cut.start or 0)
    return fit_gaussian(*line.normalised(cut), centre, sigma, bounds)


def _blank_without_star(rows: Rows, star: np.ndarray) -> Rows:
    """Keep of a spectrum with no stellar lines only its clear H-alpha emission, if it has any."""
    rows = {name: values.astype(COLUMNS[name].dtype) for name, values in rows.items()}
    if not star.all():
        emitter = star | (rows["EW_Ha"] < -5 * rows["e_EW_Ha"])
        for name, values in rows.items():
            if name not in _ANY_SPECTRUM:
                values[~(emitter if name in _EMISSION else star)] = COLUMNS[name].missing
    return rows


def measure(
    spectra: Sequence[Spectrum], all_indices: bool = False, basis: Basis | None = None
) -> Measurements:
    """Measure a batch of spectra; about 32 at a time is fastest."""
    basis = basis or bundled_basis()
    stack = onto_grid(with_resolution(spectra, basis))
    fit = fit_photosphere(stack, basis)
    star = shows_star(fit)
    # Without stellar lines the velocity is noise, and would move the fit off an emitter's H-alpha.
    fit = replace(fit, shift=fit.shift * star)
    velocity = velocity_of(fit.shift)
    indices = measure_indices(stack, velocity, ALL_INDICES if all_indices else PAPER_INDICES)
    nebula = find_nebula(fit)
    lithium = measure_lithium(fit, nebula, stack.sigma)
    halpha = measure_halpha(fit, nebula, stack.sigma)
    gaussians = {
        "gLiI": _gaussian(lithium, LITHIUM, LITHIUM_CUT, stack.sigma, LITHIUM_BOUNDS),
        "gHa": _gaussian(halpha, HALPHA, HALPHA_CUT, stack.sigma, HALPHA_BOUNDS),
    }

    rows = indices.rows | lithium.rows | halpha.rows
    for name, gaussian in gaussians.items():
        rows |= {name: gaussian.ew, f"e_{name}": gaussian.error, f"n_{name}": gaussian.recovered}
    fitted = fit.block_pixels.any(axis=1)
    noise = fit.shift_error * PIXEL_VELOCITY * np.sqrt(np.maximum(fit.chi2, 1))
    rows |= {
        "RV": velocity,
        "e_RV": np.hypot(noise, _VELOCITY_FLOOR),
        "chi2": np.where(fitted, fit.chi2, np.nan),
        "match": np.where(fitted, fit.match, np.nan),
        "warnings": (lithium.rows["warnings"] | halpha.rows["warnings"]) * star
        | quality_cautions(fit, rows["snr"]),
    }
    rows = _blank_without_star(rows, star)
    return Measurements(
        rows,
        problems(stack, fit, rows["snr"]),
        stack,
        fit,
        indices,
        nebula,
        lithium,
        halpha,
        *gaussians.values(),
    )
