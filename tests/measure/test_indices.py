import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import ndtr

from spectt.columns import ALL_INDICES, PAPER_INDICES, error_name
from spectt.lines import LITHIUM, SPEED_OF_LIGHT, air_to_vacuum
from spectt.measure.grid import EDGES, PIXELS, WAVELENGTH, Stack
from spectt.measure.indices import flat_correlation, measure_indices
from spectt.paths import bundled

with bundled("resources", "bands.csv").open() as file:
    TABLE = {row["name"]: row for row in csv.DictReader(file)}


def stack_of(flux, error=0.01):
    flux = np.atleast_2d(flux)
    ivar = np.where(np.isnan(flux), 0, np.broadcast_to(error, flux.shape) ** -2.0)
    return Stack(np.nan_to_num(flux).astype("f4"), ivar.astype("f4"), np.full(len(flux), 1.2))


def band(name, side, rv=0.0):
    centre, width = (float(TABLE[name][f"{side}_{key}"]) for key in ("center", "width"))
    return air_to_vacuum(centre + np.array([-width, width]) / 2) * (1 + rv / SPEED_OF_LIGHT)


def pixel_by_pixel(flux, good, name, rv):
    """The index of each row of flux, straight from its definition."""
    means, centres = {}, {}
    for side in ("blue", "feature", "red"):
        low, high = band(name, side, rv)
        overlap = np.diff(EDGES.clip(low, high)) * good
        used = overlap > 0
        means[side] = np.average(flux[:, used], axis=1, weights=overlap[used])
        centres[side] = (low + high) / 2
    slope = (means["red"] - means["blue"]) / (centres["red"] - centres["blue"])
    continuum = means["blue"] + slope * (centres["feature"] - centres["blue"])
    return np.ptp(band(name, "feature")) * (1 - means["feature"] / continuum)


def line(centre, ew, sigma):
    """The absorption of a Gaussian line, integrated over each pixel."""
    return ew * np.diff(ndtr((EDGES - centre) / sigma)) / np.diff(EDGES)


def rough_stars(seed, count, snr=30.0):
    """Spectra with structure on all scales, uneven noise and masked pixels."""
    random = np.random.default_rng(seed)
    flux = np.exp(np.cumsum(random.normal(0, 0.01, (count, PIXELS)), axis=1))
    error = flux / snr * random.uniform(0.5, 1.5, flux.shape)
    flux += error * random.normal(size=flux.shape)
    flux[random.random(flux.shape) < 0.03] = np.nan
    return stack_of(flux, error), random.uniform(-200, 200, count)


@pytest.mark.parametrize("rv", [-400.0, 0.0, 25.0, 400.0])
@pytest.mark.parametrize(
    ("name", "centre", "ew", "sigma"),
    [("Lith", LITHIUM, 0.5, 0.3), ("Halpha", 6564.61, -30.0, 4.0), ("L_VO2b", 7942.0, 8.0, 9.0)],
)
def test_a_line_inside_the_band_gives_its_rest_width(name, centre, ew, sigma, rv):
    doppler = 1 + rv / SPEED_OF_LIGHT
    flux = 1 - line(centre * doppler, ew * doppler, sigma * doppler)
    measured = measure_indices(stack_of(flux), np.array([rv]))
    assert measured.rows[name][0] == pytest.approx(ew, rel=1e-3)


def test_lithium_at_lamost_resolution_spills_a_little_into_the_side_bands():
    flux = 1 - line(LITHIUM, 0.5, LITHIUM / 1800 / 2.355)
    centred, displaced = measure_indices(stack_of([flux, flux]), np.array([0, 85.0])).rows["Lith"]
    assert centred == pytest.approx(0.46, abs=0.015)
    assert displaced < 0.4


def test_a_straight_continuum_has_no_features():
    rows = measure_indices(stack_of(WAVELENGTH / 5000), np.zeros(1), ALL_INDICES).rows
    assert max(abs(rows[name][0]) for name in ALL_INDICES) < 1e-3


@pytest.mark.parametrize("name", ["Halpha", "L_TiO9b", "L_VO2b", "CaII2", "L_TiO1b"])
def test_values_agree_with_specutils(name):
    from astropy import units
    from specutils import SpectralRegion, Spectrum
    from specutils.analysis import equivalent_width

    low, high = band(name, "feature")
    continuum = 0.3 + WAVELENGTH / 9000
    absorbed = line((low + high) / 2, 3.0, 2.0) + line(low + 0.3 * (high - low), -1.0, 1.2)
    spectrum = Spectrum((1 - absorbed) * units.Jy, WAVELENGTH * units.AA)
    region = SpectralRegion(low * units.AA, high * units.AA)
    expected = equivalent_width(spectrum, regions=region).to_value(units.AA)
    rows = measure_indices(stack_of(continuum * (1 - absorbed)), np.zeros(1), [name]).rows
    assert rows[name][0] == pytest.approx(expected, rel=3e-3)


@pytest.mark.parametrize("snr", [8.0, 100.0])
def test_all_indices_agree_with_a_monte_carlo_of_every_pixel(snr):
    stack, rv = rough_stars(1, 1, snr)
    good = stack.ivar[0] > 0
    noise = np.random.default_rng(2).standard_normal((3000, PIXELS), np.float32)
    noisy = stack.flux + noise / np.sqrt(np.where(good, stack.ivar[0], 1))
    draws = {name: pixel_by_pixel(noisy, good, name, rv[0]) for name in ALL_INDICES}
    measured = measure_indices(stack, rv, ALL_INDICES)
    for name in ALL_INDICES:
        value = pixel_by_pixel(stack.flux.astype(float), good, name, rv[0])[0]
        assert measured.rows[name][0] == pytest.approx(value, rel=1e-5, abs=1e-6), name
        assert measured.rows[error_name(name)][0] == pytest.approx(draws[name].std(), 0.06), name

    expected = np.corrcoef(list(draws.values()))
    assert expected[ALL_INDICES.index("L_TiO9b"), ALL_INDICES.index("L_TiO10b")] > 0.5
    ours = measured.draws(ALL_INDICES, 1000)[0]
    np.testing.assert_allclose(np.corrcoef(ours), expected, atol=0.08)
    values = [measured.rows[name][0] for name in ALL_INDICES]
    errors = [measured.rows[error_name(name)][0] for name in ALL_INDICES]
    np.testing.assert_allclose(ours.mean(axis=1), values, atol=1e-4)
    np.testing.assert_allclose(ours.std(axis=1), errors, rtol=1e-4)


def test_flat_correlation_is_the_side_bands_share_of_the_variance():
    # Both have 100 Å features and the same two 30 Å side bands, at 7562 and 8120 Å.
    red = (np.array([7940, 7840]) - 7562) / (8120 - 7562)
    covariance = np.outer(1 - red, 1 - red) * 7562 / 30 + np.outer(red, red) * 8120 / 30
    covariance += np.diag([7940, 7840]) / 100
    expected = covariance[0, 1] / np.sqrt(covariance.diagonal().prod())
    assert flat_correlation(("L_VO2b", "L_VO3b"))[0, 1] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("side", ["blue", "feature", "red"])
def test_a_band_needs_half_of_its_pixels(side):
    low, high = band("L_VO2b", side)
    flux = np.ones((2, PIXELS))
    for row, share in enumerate((0.44, 0.56)):
        flux[row, abs(WAVELENGTH - low - share * (high - low) / 2) < share * (high - low) / 2] = (
            np.nan
        )
    measured = measure_indices(stack_of(flux), np.zeros(2))
    assert np.isnan(measured.rows["L_VO2b"]).tolist() == [False, True]
    assert np.isnan(measured.rows["eL_VO2b"]).tolist() == [False, True]
    draws = measured.draws(["L_VO2b", "Lith"], 500)
    assert np.isnan(draws[1, 0]).all()
    assert np.isfinite(draws[1, 1]).all()


def test_a_band_needs_a_mean_above_three_times_its_error():
    low, high = band("L_TiO1b", "blue")
    weights = np.diff(EDGES.clip(low, high)) / (high - low)
    error = 0.1 * np.linalg.norm(weights)
    flux = np.ones((3, PIXELS))
    flux[:, weights > 0] = np.array([[3.02], [2.98], [-5]]) * error
    rows = measure_indices(stack_of(flux, 0.1), np.zeros(3)).rows
    assert np.isnan(rows["L_TiO1b"]).tolist() == [False, True, True]


@pytest.mark.parametrize(("level", "rv"), [(np.nan, 0), (0, 0), (-1, 0), (1, np.nan), (1, 1e6)])
def test_nothing_to_measure_gives_missing_values(level, rv):
    measured = measure_indices(stack_of(np.full(PIXELS, level)), np.array([rv]), ALL_INDICES)
    assert all(np.isnan(column).all() for column in measured.rows.values())
    assert np.isnan(measured.draws(PAPER_INDICES, 500)).all()


def test_an_empty_batch_gives_empty_columns():
    measured = measure_indices(stack_of(np.ones((0, PIXELS))), np.zeros(0))
    assert measured.rows["Lith"].shape == (0,)
    assert measured.draws(PAPER_INDICES, 500).shape == (0, 9, 500)


def test_the_bands_for_drawing_give_back_the_values():
    stack, rv = rough_stars(3, 2)
    measured = measure_indices(stack, rv)
    bands = measured.bands(1)
    for name, edges, flux in zip(bands.names, bands.edges, bands.flux, strict=True):
        np.testing.assert_allclose(edges[1], band(name, "feature", rv[1]))
        centres = edges.mean(axis=1)
        continuum = np.interp(centres[1], centres[::2], flux[::2])
        expected = np.ptp(band(name, "feature")) * (1 - flux[1] / continuum)
        assert measured.rows[name][1] == pytest.approx(expected, rel=1e-5)


@given(st.integers(0, 1000), st.integers(0, 6), st.floats(1, 200))
def test_a_row_depends_on_neither_its_batch_nor_the_other_indices(seed, row, snr):
    stack, rv = rough_stars(seed, 7, snr)
    together = measure_indices(stack, rv, ALL_INDICES)
    alone = measure_indices(Stack(stack.flux[[row]], stack.ivar[[row]], np.ones(1)), rv[[row]])
    for name, column in alone.rows.items():
        np.testing.assert_array_equal(column[0], together.rows[name][row])
    np.testing.assert_array_equal(
        alone.draws(PAPER_INDICES, 500)[0], together.draws(PAPER_INDICES, 500)[row]
    )
