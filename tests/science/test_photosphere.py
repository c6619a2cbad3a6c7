import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline

from spectt.measure import measure
from spectt.measure.basis import FITTED
from spectt.measure.grid import PIXELS
from spectt.measure.velocity import shifted
from tests.science.helpers import star


@given(teff=st.floats(2700, 6400), velocity=st.floats(-600, 600), seed=st.integers(0, 999))
def test_the_velocity_is_found_without_a_header(teff, velocity, seed):
    rows = measure([star(teff, snr=40, velocity=velocity, seed=seed)]).rows
    assert rows["RV"][0] == pytest.approx(velocity, abs=8)


@given(shift=st.floats(-12, 12))
def test_shifting_agrees_with_a_spline(shift):
    x = np.arange(PIXELS)
    values = np.sin(x / 3.0)
    moved = shifted(values[None].astype(np.float32), np.array([shift]))[0]
    assert moved[20:-20] == pytest.approx(CubicSpline(x, values)(x - shift)[20:-20], abs=0.012)


def test_a_whole_shift_copies_values_exactly():
    values = np.random.default_rng(0).random((1, PIXELS), np.float32)
    assert np.array_equal(shifted(values, np.array([3]))[0, 10:-10], values[0, 7:-13])


def test_block_weights_give_the_template_of_a_plain_weighted_fit():
    fit = measure([star(3500, snr=30, seed=1)]).photosphere
    design, root = fit.basis.components.T, np.sqrt(fit.ivar[0] * FITTED)
    plain = np.linalg.lstsq(design * root[:, None], (fit.flux[0] - 1) * root, rcond=None)[0]
    difference = (1 + design @ plain - fit.template[0]) * root
    assert np.sqrt(np.mean(difference**2)) < 0.1  # in sigmas of one pixel


def test_coefficient_noise_is_the_scatter_of_repeated_fits():
    fit = measure([star(4600, snr=25, seed=seed) for seed in range(200)]).photosphere
    predicted = np.linalg.norm(fit.coefficient_noise()[0], axis=1)
    assert np.median(fit.coefficients.std(axis=0) / predicted) == pytest.approx(1, abs=0.15)


def test_real_velocities_agree_with_lasp(data):
    import csv

    import spectt

    with (data / "lamost" / "manifest.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if row["zflag"] == "LASP"][::5]
    found = measure([spectt.read(data / "lamost" / row["file"]) for row in rows]).rows["RV"]
    miss = found - [float(row["z"]) * 299792.458 for row in rows]
    assert np.nanmedian(np.abs(miss)) < 5
    assert np.mean(np.abs(miss) < 30) > 0.95
