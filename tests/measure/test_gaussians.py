import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import curve_fit
from scipy.stats import gmean

from spectt.measure.draws import normal_draws
from spectt.measure.gaussians import HALPHA_BOUNDS, LITHIUM_BOUNDS, fit_gaussian

SIGMA = 1.23
LITHIUM, HALPHA = (LITHIUM_BOUNDS, 41), (HALPHA_BOUNDS, 101)


def model(x, ew, centre, sigma, bounds):
    pixel = bounds.wavelength * np.log(10) * 1e-4
    return 1 - ew / (pixel * sigma * np.sqrt(2 * np.pi)) * np.exp(
        -0.5 * ((x - centre) / sigma) ** 2
    )


def clean(window, ew, shift=0.0, sigma=SIGMA):
    bounds, pixels = window
    return model(np.arange(pixels), ew, pixels // 2 + 0.2 + shift, sigma, bounds)


def fit(window, flux, ivar):
    bounds, pixels = window
    flux = np.atleast_2d(flux).astype("f4")
    ivar = np.broadcast_to(ivar, flux.shape).astype("f4")
    centre, sigma = np.full((2, len(flux)), [[pixels // 2 + 0.2], [SIGMA]])
    return fit_gaussian(flux, ivar, centre, sigma, bounds)


def with_scipy(window, flux, ivar, start):
    bounds, pixels = window
    good, centre = ivar > 0, pixels // 2 + 0.2
    lower = (-np.inf, centre - bounds.shift, SIGMA * bounds.narrowest)
    upper = (np.inf, centre + bounds.shift, SIGMA * bounds.widest)
    error = ivar[good] ** -0.5
    if bounds.emission:
        core = 1 - model(np.flatnonzero(good), 1, centre, SIGMA, bounds)
        error = np.maximum(error, gmean(error, weights=core))
    return curve_fit(
        lambda x, *values: model(x, *values, bounds),
        np.flatnonzero(good),
        flux[good],
        start,
        error,
        bounds=(lower, upper),
    )[0]


@pytest.mark.parametrize(
    ("window", "ew", "shift", "sigma"),
    [
        (LITHIUM, 0.5, 0.0, SIGMA),
        (LITHIUM, 0.05, -0.6, 1.5),
        (HALPHA, 1.2, 0.7, 2.0),
        (HALPHA, 8.0, 0.0, 6.0),
        (HALPHA, -3.0, -1.5, 1.0),
        (HALPHA, -100.0, 1.0, 4.5),
        (HALPHA, -300.0, 0.3, 11.0),
    ],
)
def test_an_analytic_line_comes_back(window, ew, shift, sigma):
    flux = clean(window, ew, shift, sigma)
    result = fit(window, flux, 1e6)
    assert result.ew[0] == pytest.approx(ew, rel=1e-3)
    assert result.recovered[0] == 300
    np.testing.assert_allclose(result.profile(0), flux, atol=2e-3 * np.ptp(flux))


CASES = {
    "clear Li": (LITHIUM, clean(LITHIUM, 0.55, 0.2), 60, []),
    "marginal Li": (LITHIUM, clean(LITHIUM, 0.4), 15, []),
    "Li with a masked pixel": (LITHIUM, clean(LITHIUM, 0.5), 40, [21]),
    "Li beyond its bounds": (LITHIUM, clean(LITHIUM, 0.8, 1.5, 2.5), 80, []),
    "H-alpha absorption": (HALPHA, clean(HALPHA, 1.0, 0.3, 1.8), 40, [10, 11, 48]),
    "H-alpha emission": (HALPHA, clean(HALPHA, -100, -0.8, 4.0), 100, []),
    "core and wings": (HALPHA, clean(HALPHA, -8) + clean(HALPHA, -15, 1.0, 6.0) - 1, 25, []),
}


@pytest.mark.parametrize("case", CASES)
def test_fit_and_error_agree_with_curve_fit_on_every_draw(case):
    window, flux, snr, masked = CASES[case]
    error = np.sqrt(flux) / snr
    flux = flux + error * np.random.default_rng(5).normal(size=len(flux))
    ivar = error**-2
    ivar[masked] = 0
    result = fit(window, flux, ivar)

    best = with_scipy(window, flux, ivar, (0.1, window[1] // 2, SIGMA))
    assert result.ew[0] == pytest.approx(best[0], rel=1e-3)
    noisy = flux - error * normal_draws(len(flux), 300).T
    draws = np.array([with_scipy(window, one, ivar, best)[0] for one in noisy])
    assert result.error[0] == pytest.approx(draws.std(), rel=0.05)
    assert result.recovered[0] == pytest.approx(
        (draws * np.sign(best[0]) > draws.std()).sum(), abs=6
    )


@pytest.mark.parametrize(
    ("window", "ew", "sigma", "snr"),
    [(LITHIUM, 0.5, SIGMA, 30), (HALPHA, -4.0, 1.6, 20), (HALPHA, -60.0, 5.0, 50)],
)
def test_the_error_is_the_scatter_between_observations(window, ew, sigma, snr):
    noise = np.random.default_rng(6).normal(0, 1 / snr, (1000, window[1]))
    result = fit(window, clean(window, ew, 0, sigma) + noise, snr**2)
    assert result.ew.std() == pytest.approx(np.median(result.error), rel=0.1)
    assert abs(result.ew.mean() - ew) < 0.2 * result.ew.std()


@pytest.mark.parametrize(("window", "limit"), [(LITHIUM, 0.04), (HALPHA, 0.05)])
def test_noise_is_seldom_a_line(window, limit):
    noise = np.random.default_rng(7).normal(1, 0.05, (2000, window[1]))
    assert np.mean(fit(window, noise, 400).recovered >= 270) < limit


def test_a_toss_up_between_core_and_wings_shows_in_the_error():
    core, wings = (fit(HALPHA, clean(HALPHA, *line), 1e4) for line in ((-0.3, 0, 1), (1, 0, 10)))
    both = fit(HALPHA, clean(HALPHA, -0.5, 0, 1) + clean(HALPHA, 1.7, 0, 11) - 1, 900)
    assert core.recovered[0] == wings.recovered[0] == 300
    assert both.error[0] > 0.4
    assert both.recovered[0] < 270


def test_faint_wings_with_tiny_errors_do_not_outvote_a_strong_line():
    flux = clean(HALPHA, -62, 0, 1.8) + clean(HALPHA, -8, 0, 9) - 1
    error = 0.002 + 0.03 * (flux - 1) ** 2
    assert fit(HALPHA, flux, error**-2).ew[0] == pytest.approx(-70, rel=0.1)


def test_a_neighbouring_line_is_not_lithium():
    calcium = clean(LITHIUM, 0.5, shift=(6719.5 - 6709.66) / 1.545)
    assert abs(fit(LITHIUM, calcium, 1e4).ew[0]) < 0.02


def test_lithium_in_emission_is_never_recovered():
    result = fit(LITHIUM, clean(LITHIUM, -0.5), 1e4)
    assert result.ew[0] == pytest.approx(-0.5, rel=1e-3)
    assert result.recovered[0] == 0


def test_a_masked_line_cannot_be_fitted_and_masked_values_do_not_count():
    flux, ivar = np.tile(clean(LITHIUM, 0.5), (4, 1)), np.full((4, 41), 1e4)
    ivar[0] = ivar[1, 19:22] = ivar[2:, 21] = 0
    flux[2:, 21] = np.nan, 1e6
    result = fit(LITHIUM, flux, ivar)
    np.testing.assert_allclose(result.ew, [np.nan, np.nan, 0.5, 0.5], rtol=1e-3)
    assert np.isnan(result.error[:2]).all()
    assert result.recovered.tolist() == [-1, -1, 300, 300]
    assert np.isnan(fit(LITHIUM, flux[0], ivar[0]).profile(0)).all()


def test_a_perfectly_flat_window_has_no_line():
    result = fit(HALPHA, np.ones(101), 1e4)
    assert result.ew[0] == 0
    assert 0 < result.error[0] < 0.2


@given(st.sampled_from([LITHIUM, HALPHA]), st.integers(0, 1000), st.integers(0, 8))
def test_a_row_does_not_depend_on_its_batch(window, seed, row):
    random = np.random.default_rng(seed)
    error = 10 ** random.uniform(-4, 2, (9, 1))
    flux = [clean(window, ew) for ew in random.normal(0, 2, 9)]
    flux += error * random.standard_cauchy((9, window[1]))
    ivar = np.where(random.random(flux.shape) < 0.2, 0, error**-2)
    together, alone = fit(window, flux, ivar), fit(window, flux[row], ivar[row])
    for name in ("ew", "error", "recovered"):
        np.testing.assert_array_equal(getattr(alone, name)[0], getattr(together, name)[row])
    assert ((together.error > 0) == np.isfinite(together.ew)).all()
