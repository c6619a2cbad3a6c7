"""What every bundled model must do, whatever is inside it."""

import subprocess
import sys

import numpy as np
import pytest

from spectt.columns import COLUMNS, DEFAULT_PRIOR, PREDICTED
from spectt.inference import bundled_models, load_model
from spectt.inference.bundle import save_model
from spectt.measure import measure
from spectt.spectrum import Spectrum
from spectt.training.simulate import simulate_star

STARS = [("dwarf", 3500), ("active", 3300), ("wtts", 3600), ("ctts", 3700), ("dwarf", 4300)]
FLAGS = ("flag_TTS", "flag_CTTS", "flag_gCTTS")


@pytest.fixture(scope="module", params=bundled_models())
def model(request):
    return load_model(request.param)


@pytest.fixture(scope="module")
def spectra():
    """The stars, and then a hot one, one too short, pure noise and a dead fibre."""
    stars = [simulate_star(kind, teff, 100, seed) for seed, (kind, teff) in enumerate(STARS)]
    wavelength, flux, ivar = stars[0].wavelength, stars[0].flux, stars[0].ivar
    short = (wavelength > 6400) & (wavelength < 6800)
    noise = np.random.default_rng(0).normal(size=len(flux))
    return [
        *stars,
        simulate_star("dwarf", 6400, 100, 0),
        Spectrum(wavelength[short], flux[short], ivar[short]),
        Spectrum(wavelength, noise, np.ones_like(noise)),
        Spectrum(wavelength, flux, np.where(wavelength < 3900, ivar, 0)),
    ]


def run(model, spectra):
    measured = measure(spectra)
    teff = model.thermometer.estimate(measured)
    judged = model.classifier.judge(measured.rows | teff.rows, DEFAULT_PRIOR, measured)
    return measured, teff, judged


@pytest.fixture(scope="module")
def outcome(model, spectra):
    return run(model, spectra)


def test_both_models_are_bundled():
    assert bundled_models() == ["paper", "refined"]


def test_the_parts_describe_themselves(model):
    assert (model.folder / "README.md").read_text("utf-8").startswith("# ")
    for part in (model.thermometer, model.classifier):
        assert part.stored()[0]["inputs"]
        assert 2000 < part.limits[0] < part.limits[1]
    low, high = model.thermometer.limits
    assert low <= model.thermometer.coolest_validated < high


def test_the_parts_give_declared_columns_and_one_row_for_each_spectrum(outcome, spectra):
    _, teff, judged = outcome
    assert {"Teff", "e_Teff", "e_Teff_phot"} <= set(teff.rows)
    assert {"lo_p", "p", "up_p", "p_thr", *FLAGS} <= set(judged.rows)
    for estimate in (teff, judged):
        assert estimate.draws.ndim == 2
        assert len(estimate.draws) == len(spectra)
        for name, column in estimate.rows.items():
            assert COLUMNS[name] in PREDICTED
            assert column.shape == (len(spectra),)
            assert not np.isinf(column).any()


def test_temperatures_are_those_of_the_stars_and_of_their_draws(outcome):
    _, teff, _ = outcome
    value, error, photon = (teff.rows[n][: len(STARS)] for n in ("Teff", "e_Teff", "e_Teff_phot"))
    np.testing.assert_allclose(value, [star[1] for star in STARS], rtol=0.15)
    assert ((photon >= 0) & (photon <= error)).all()
    assert (abs(teff.draws[: len(STARS)].mean(axis=1) - value) <= 0.3 * error + 0.1).all()


def test_young_stars_are_told_from_old(outcome):
    rows = outcome[2].rows
    assert rows["flag_TTS"][: len(STARS)].tolist() == [0, 0, 1, 1, 0]
    assert rows["flag_CTTS"][: len(STARS)].tolist() == [0, 0, 0, 1, 0]
    assert (rows["flag_TTS"][len(STARS) :] != 1).all()


def test_probabilities_are_ordered_and_flags_follow_them(outcome):
    rows = outcome[2].rows
    judged = np.isfinite(rows["p"])
    chain = np.stack([0 * rows["p"], rows["lo_p"], rows["p"], rows["up_p"], 1 + 0 * rows["p"]])
    assert (np.diff(chain[:, judged], axis=0) >= 0).all()
    assert (rows["p"] >= rows["p_thr"])[rows["flag_TTS"] == 1].all()
    assert not judged[-2:].any()
    assert all((rows[flag][~judged] == -1).all() for flag in FLAGS)


@pytest.mark.parametrize("teff", [np.nan, 1500, 9000])
def test_nothing_is_judged_outside_the_limits(model, outcome, spectra, teff):
    rows = outcome[0].rows | outcome[1].rows | {"Teff": np.full(len(spectra), teff, "f4")}
    judged = model.classifier.judge(rows, DEFAULT_PRIOR).rows
    assert np.isnan(judged["p"]).all()
    assert all((judged[flag] == -1).all() for flag in FLAGS)


def test_stored_rows_are_enough_and_a_higher_prior_lowers_no_probability(model, outcome):
    measured, teff, judged = outcome
    rows = {name: column.copy() for name, column in (measured.rows | teff.rows).items()}
    again, higher = (model.classifier.judge(rows, prior).rows for prior in (DEFAULT_PRIOR, 0.3))
    np.testing.assert_allclose(again["p"], judged.rows["p"], atol=0.02)
    assert not (higher["p"] < again["p"]).any()
    np.testing.assert_equal(rows, measured.rows | teff.rows)


def test_a_row_does_not_depend_on_its_batch(model, outcome, spectra):
    for rows in ([2], [7], [8, 3, 3, 0, 6]):
        others = run(model, [spectra[row] for row in rows])
        for other, estimate in zip(others[1:], outcome[1:], strict=True):
            np.testing.assert_equal(other.rows, {n: c[rows] for n, c in estimate.rows.items()})


def test_a_saved_copy_is_the_same_model(model, outcome, spectra, tmp_path):
    copy = save_model(tmp_path, model.name, model.thermometer, model.classifier, "")
    assert copy.hash == model.hash
    np.testing.assert_equal(run(copy, spectra)[2].rows, outcome[2].rows)


def test_loading_needs_no_fitting_library():
    code = (
        "import sys, spectt.inference as inference\n"
        "for name in inference.bundled_models(): inference.load_model(name)\n"
        "print(*sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not {"lightgbm", "sklearn", "scipy.stats", "statsmodels"} & set(done.stdout.split())
