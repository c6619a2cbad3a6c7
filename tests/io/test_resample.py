import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectt.measure.grid import EDGES, WAVELENGTH, line_sigma
from spectt.measure.resample import onto_grid, resample
from spectt.spectrum import Spectrum

SAMPLINGS = [(0.05, 40000), (0.4, 5000), (0.9, 2500), (1.3, 1500), (2.9, 900)]


def line(wavelength, centre, power):
    """A continuum of 1 with a line of 0.5 Å."""
    sigma = centre / power / 2.35482
    return (
        1 - 0.5 * np.exp(-0.5 * ((wavelength - centre) / sigma) ** 2) / sigma / (2 * np.pi) ** 0.5
    )


def test_lamost_pixels_are_placed_untouched():
    flux = np.random.default_rng(0).uniform(50, 150, 3000)
    flux[77] = 1e6
    stack = onto_grid([Spectrum(WAVELENGTH[160:3160].astype("f4"), flux, 4 + 0 * flux)])
    level = flux[0] / stack.flux[0, 160]
    assert level == pytest.approx(100, rel=0.05)
    np.testing.assert_allclose(stack.flux[0, 160:3160] * level, flux, rtol=1e-6)
    np.testing.assert_allclose(stack.ivar[0, 160:3160], 4 * level**2, rtol=1e-6)
    assert np.count_nonzero(stack.ivar) == 3000


@pytest.mark.parametrize(("step", "power"), SAMPLINGS)
@given(centre=st.floats(6650, 6750))
def test_a_line_keeps_its_strength_and_place_and_gets_the_stated_width(step, power, centre):
    wavelength = np.arange(6500, 6900, step)
    flux, _, sigma = resample(
        wavelength, line(wavelength, centre, power), 1e4 + 0 * wavelength, power
    )
    near = np.abs(WAVELENGTH - centre) < 20
    depth = ((1 - flux) * np.diff(EDGES))[near]
    middle = np.average(WAVELENGTH[near], weights=depth)
    width = np.average((WAVELENGTH[near] - middle) ** 2, weights=depth) ** 0.5
    assert depth.sum() == pytest.approx(0.5, abs=0.002)
    assert middle == pytest.approx(centre, abs=0.02 if power < 1e4 else 0.12)
    assert width / np.diff(EDGES)[near].mean() == pytest.approx(sigma, rel=0.02)
    assert sigma == pytest.approx(line_sigma(min(power, 1500)), rel=0.05)


@pytest.mark.parametrize(("step", "power"), SAMPLINGS)
def test_sums_scatter_as_their_ivar_says(step, power):
    wavelength, rng, pulls = np.arange(4000, 9000, step), np.random.default_rng(1), []
    for _ in range(10):
        flux, ivar, _ = resample(
            wavelength, rng.normal(9, 1, len(wavelength)), wavelength**0, power
        )
        sums, variances = (x.reshape(-1, 40).sum(1) for x in (flux[400:3800], 1 / ivar[400:3800]))
        pulls.append((sums - 360) / np.sqrt(variances))
    assert np.std(pulls) == pytest.approx(1, abs=0.08)


@pytest.mark.parametrize("rows_missing", [True, False])
def test_gaps_are_not_bridged_and_their_edges_not_dimmed(rows_missing):
    wavelength = np.arange(6000, 7000, 0.3)
    outside = np.abs(wavelength - 6500) > 5
    wavelength, ivar = (wavelength[outside], 1) if rows_missing else (wavelength, outside)
    flux, ivar, _ = resample(wavelength, wavelength**0, ivar * wavelength**0, 9000)
    assert not ivar[np.abs(WAVELENGTH - 6500) < 4.5].any()
    assert ivar[(np.abs(WAVELENGTH - 6500) > 6) & (np.abs(WAVELENGTH - 6500) < 499)].all()
    np.testing.assert_allclose(flux[ivar > 0], 1)


def test_interleaved_orders_add_their_weight():
    one = np.arange(6000, 7000, 0.3)
    both = np.sort(np.r_[one, one + 0.1])
    single, double = (resample(w, w**0, w**0, 9000)[1][2200:2700] for w in (one, both))
    np.testing.assert_allclose(double, 2 * single, rtol=0.02)


@pytest.mark.parametrize("scale", [1e-30, 1e-17, 1e6, 1e30])
@pytest.mark.parametrize("wavelength", [WAVELENGTH, np.arange(6000, 7000, 0.7)])
def test_the_flux_scale_does_not_matter(wavelength, scale):
    flux = line(wavelength, 6700, 1500)
    stack = onto_grid(
        [Spectrum(wavelength, (flux * s).astype("f4"), error=0.02 * s) for s in (1.0, scale)]
    )
    np.testing.assert_allclose(stack.flux[1], stack.flux[0], rtol=1e-5)
    np.testing.assert_allclose(stack.ivar[1], stack.ivar[0], rtol=1e-5)


def test_one_wild_pixel_spoils_no_other():
    wavelength = np.arange(6000, 7000, 0.3)
    flux, ivar = wavelength**0, wavelength**0
    flux[50], ivar[90] = 1e30, 1e-40
    flux, ivar, _ = resample(wavelength, flux, ivar, 9000)
    np.testing.assert_allclose(flux[2200:2700], 1)
    np.testing.assert_allclose(ivar[2200:2700], np.diff(EDGES)[2200:2700] / 0.3, rtol=1e-3)


def test_a_spectrum_off_the_grid_is_a_row_of_zeros():
    stack = onto_grid([Spectrum(np.arange(start, start + 99.0), np.ones(99)) for start in (1, 2e4)])
    assert not stack.flux.any()
    assert not stack.ivar.any()


@pytest.mark.parametrize(("step", "power"), [(0.05, 40000), (0.4, 7000), (1.545, 2000)])
def test_a_dark_pixel_is_dropped_before_smoothing_makes_a_line_of_it(step, power):
    wavelength = np.arange(6500, 6900, step)
    flux = np.random.default_rng(0).normal(1, 0.01, len(wavelength))
    spiked = np.where(np.arange(len(flux)) == np.searchsorted(wavelength, 6709), 0.5, flux)
    (clean, _, _), (mended, ivar, _) = (
        resample(wavelength, values, 1e4 * flux**0, power) for values in (flux, spiked)
    )
    np.testing.assert_allclose(mended[ivar > 0], clean[ivar > 0], atol=0.006)
