"""Results and populations built from formulae, so that every drawn position is known."""

from dataclasses import replace

import numpy as np

from spectt.columns import blank_rows
from spectt.lines import HALPHA, LITHIUM, SPEED_OF_LIGHT
from spectt.measure.grid import WAVELENGTH
from spectt.result import Bands, Detail, LineFit, Result, row_values

RV = 150.0
SHIFT = 1 + RV / SPEED_OF_LIGHT


def slope(wavelength):
    return 0.5 + (wavelength - 3700) / 5400


def _line(centre, height):
    return 1 + height * np.exp(-0.5 * ((WAVELENGTH - centre * SHIFT) / 2) ** 2)


def star(**values) -> Result:
    """A sloping continuum at 150 km/s, with Li 30% deep and H-alpha at three times its height."""
    continuum = slope(WAVELENGTH)
    flux = continuum * _line(LITHIUM, -0.3) * _line(HALPHA, 2.0)

    def fit(centre, height):
        near = np.abs(WAVELENGTH - centre) < 60
        model = continuum * _line(centre, height)
        return LineFit(WAVELENGTH[near], continuum[near], model[near])

    edges = SHIFT * np.array(
        [
            [[6700, 6706], [6707, 6713], [6714, 6720]],
            [[7042, 7052], [7077, 7127], [7380, 7394]],
            [[4900, 4950], [5000, 5200], [5300, 5350]],
        ]
    )
    detail = Detail(
        wavelength=WAVELENGTH,
        flux=flux,
        error=np.full(len(flux), 0.01),
        spikes=np.zeros(len(flux), bool),
        template=0.85 * continuum,
        bands=Bands(("Lith", "L_TiO9b", "L_TiO3b"), edges, slope(edges.mean(2))),
        lithium=fit(LITHIUM, -0.4),
        halpha=fit(HALPHA, 2.0),
        gaussian_lithium=fit(LITHIUM, -0.15),
        gaussian_halpha=None,
        nebular_velocity=-100.0,
        teff_draws=np.linspace(3300, 3540, 500),
        p_draws=np.linspace(0.9, 1, 1000),
    )
    known = {
        **{"file": "/private/folder/star.fits", "designation": "J0540+0817", "snr": 50.0},
        **{"RV": RV, "e_RV": 4.0, "Teff": 3421.7, "e_Teff": 61.0, "SpT": "M3"},
        **{"lo_p": 0.91, "p": 0.97, "up_p": 0.9999, "p_thr": 0.5, "flag_TTS": 1, "flag_CTTS": 0},
        **{"EW_Li": 0.523, "e_EW_Li": 0.041, "gLiI": 0.48, "e_gLiI": 0.05},
        **{"L_TiO9b": 12.34, "eL_TiO9b": 0.2, "L_TiO3b": -3.0, "eL_TiO3b": 1.5},
        **{"log_bf": 3.0, "log_bf_Li": 4.0, "log_bf_logg": -1.0},
    }
    return Result(row_values(blank_rows(1), 0) | known | values, detail)


def with_pixels(result: Result, rest_range, value, *, spike=False) -> Result:
    """Return a result whose flux is ``value`` between two rest wavelengths."""
    inside = (rest_range[0] * SHIFT < WAVELENGTH) & (rest_range[1] * SHIFT > WAVELENGTH)
    flux = np.where(inside, value, result.detail.flux)
    error = np.where(np.isnan(flux), np.nan, result.detail.error)
    detail = replace(result.detail, flux=flux, error=error, spikes=inside & spike)
    return replace(result, detail=detail)


def population(count: int) -> dict[str, np.ndarray]:
    """Field stars near no Li; the first twenty rows are candidates, the first five classical."""
    rng = np.random.default_rng(1)
    number = np.arange(count)
    teff = rng.uniform(3000, 6000, count)
    teff[:20] = np.linspace(3100, 5000, 20)
    return {
        "Teff": teff.astype("f4"),
        "EW_Li": np.where(number < 20, 0.6, rng.uniform(-0.1, 0.1, count)).astype("f4"),
        "EW_Ha": np.where(number < 5, -50, 1).astype("f4"),
        "RA": rng.uniform(80, 90, count),
        "DEC": rng.uniform(-5, 5, count),
        "flag_TTS": (number < 20).astype("i1"),
        "flag_CTTS": (number < 5).astype("i1"),
    }
