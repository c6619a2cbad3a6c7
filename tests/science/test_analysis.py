import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spectt
from spectt.analysis import analyse_many, rejudge
from spectt.measure.grid import WAVELENGTH
from spectt.training.simulate import simulate
from tests.science.helpers import HALPHA, LITHIUM, dip, star, wtts


def assert_same(first, second):
    assert first.keys() == second.keys()
    for name in first:
        np.testing.assert_array_equal(first[name], second[name], err_msg=name)


@pytest.fixture(scope="module")
def field():
    return list(simulate(150, seed=7))


@given(teff=st.floats(2700, 6100), seed=st.integers(0, 999))
def test_temperatures_of_simulated_dwarfs(teff, seed):
    result = spectt.analyse(star(teff, snr=60, seed=seed))
    assert result.Teff == pytest.approx(teff, rel=0.04)
    assert result.e_Teff >= result.e_Teff_phot > 0
    assert ("teff_unvalidated" in result.warnings) == (result.Teff < 3196)
    assert result.flag_TTS != 1


NUISANCES = {
    "reddening": lambda wavelength: np.exp(-4.6 * 5500 / wavelength),
    "ripple": lambda wavelength: 1 + 0.08 * np.sin(wavelength / 150),
    "step": lambda wavelength: 1 + 0.2 * (wavelength > 5800),
    "scale": lambda wavelength: 1e-17,
}


@pytest.mark.parametrize("teff", [3300, 4400, 5600])
@pytest.mark.parametrize("name", NUISANCES)
def test_calibration_errors_do_not_move_the_temperature(teff, name):
    def distort(wavelength, flux, ivar):
        flux *= NUISANCES[name](wavelength)
        ivar /= NUISANCES[name](wavelength) ** 2

    clean, changed = (spectt.analyse(star(teff, snr=80, edit=edit)) for edit in (None, distort))
    assert changed.Teff == pytest.approx(clean.Teff, abs=50)
    assert ("arm_step" in changed.warnings) == (name == "step")


@pytest.mark.parametrize("teff", [3300, 4000, 4800, 5600])
@pytest.mark.parametrize("arm", ["blue", "red"])
@pytest.mark.parametrize("level", [0.0, 0.3])
def test_a_dead_arm_never_gives_a_confident_wrong_temperature(teff, arm, level):
    def kill(wavelength, flux, ivar):
        dead = (wavelength < 5800) == (arm == "blue")
        noise = np.random.default_rng(0).standard_normal(dead.sum()) * ivar[dead] ** -0.5
        flux[dead] = noise + level * np.median(flux)

    result = spectt.analyse(star(teff, snr=60, seed=1, edit=kill))
    assert result.status == "unusable" or "partial_coverage" in result.warnings
    assert result.Teff is None or abs(result.Teff - teff) < 3 * result.e_Teff
    assert arm == "blue" or result.flag_TTS is None


@pytest.mark.parametrize("model", ["refined", "paper"])
@pytest.mark.parametrize("level", [0, -5, 3, 100])
def test_noise_gets_no_numbers(model, level):
    noise = np.random.default_rng(1).standard_normal((30, len(WAVELENGTH)))
    rows = analyse_many([spectt.Spectrum(WAVELENGTH, level + row, 1.0) for row in noise], model)
    assert (rows["status"] == 2).all()
    assert all(rows["message"])
    assert np.isnan([rows[name] for name in ("Teff", "RV", "EW_Li", "p")]).all()
    assert (rows["flag_TTS"] == -1).all()


@pytest.mark.parametrize("redshift", [0.005, 0.02, 0.05, 0.1])
@pytest.mark.parametrize("teff", [3400, 4600])
def test_a_galaxy_is_not_a_star(teff, redshift):
    result = spectt.analyse(star(teff, snr=40, velocity=3e5 * redshift, seed=1, giant=1.0))
    assert (result.status, result.Teff) == ("unusable", None)


@pytest.mark.parametrize(
    ("spectrum", "candidate", "warning"),
    [
        (lambda: wtts(snr=50, seed=1), 1, None),
        (lambda: star(3400, [(HALPHA, -4.0)], snr=50, seed=1), 0, None),
        (lambda: star(4500, [(LITHIUM, 0.5)], snr=80, seed=1, giant=1.0), 0, "likely_giant"),
        (lambda: star(4600, [(LITHIUM, 0.18), (HALPHA, -1.0)], snr=150, seed=1), 0, None),
        (lambda: star(7500, [(HALPHA, -60, 8)], snr=80, seed=1), None, "emission_line_star"),
    ],
    ids=["wtts", "active", "li-rich giant", "pleiades", "herbig"],
)
def test_impostors_are_told_apart(spectrum, candidate, warning):
    result = spectt.analyse(spectrum())
    assert result.flag_TTS == candidate
    assert warning is None or warning in result.warnings


def test_a_t_tauri_star_in_a_nebula_is_found():
    def nebula(wavelength, flux, ivar):
        for centre, width in ((6718.3, -3), (6732.7, -2.2), (6585.3, -4), (HALPHA, -10)):
            flux *= dip(wavelength, centre, width)

    result = spectt.analyse(wtts(snr=50, seed=3, edit=nebula))
    assert result.flag_TTS == 1
    assert "nebular_lines" in result.warnings


@pytest.mark.parametrize("seed", [0, 1, 2, 4, 283])
def test_an_emitter_with_no_photosphere_is_not_lost(seed):
    flux = 100 * dip(WAVELENGTH, HALPHA, -80, 8) + np.random.default_rng(seed).normal(0, 2, 3920)
    result = spectt.analyse(spectt.Spectrum(WAVELENGTH, flux, 0.25))
    assert (result.status, result.Teff) == ("unusable", None)
    assert "emission_line_star" in result.warnings
    assert result.EW_Ha == pytest.approx(-80, rel=0.05)


def test_the_probability_is_the_evidence_times_the_prior():
    spectrum = wtts(snr=14, seed=4)
    rare, common = (spectt.analyse(spectrum, prior=prior) for prior in (0.002, 0.3))
    assert rare.log_bf == common.log_bf == pytest.approx(sum(rare.evidence.values()), abs=1e-4)
    odds = 10**common.log_bf * 0.3 / 0.7
    assert common.p == pytest.approx(odds / (1 + odds), rel=1e-4)
    assert rare.lo_p <= rare.p <= rare.up_p
    assert rare.lo_p == pytest.approx(np.percentile(rare.detail.p_draws, 16), rel=0.05)


@pytest.mark.parametrize("prior", [0, 1, -0.1, 500, float("nan")])
def test_an_impossible_prior_is_refused(prior):
    with pytest.raises(spectt.SpecTTError, match="between 0 and 1"):
        spectt.analyse(wtts(), prior=prior)


@pytest.mark.parametrize("model", ["refined", "paper"])
def test_a_result_does_not_depend_on_its_batch(field, model):
    spectra = [one.spectrum for one in field[:45]]
    together = analyse_many(spectra, model)
    alone = [analyse_many([spectrum], model) for spectrum in spectra]
    assert_same(together, {name: np.concatenate([r[name] for r in alone]) for name in together})


def test_rejudging_stored_rows_equals_analysing_again(field):
    spectra = [one.spectrum for one in field]
    assert_same(rejudge(analyse_many(spectra), prior=0.2), analyse_many(spectra, prior=0.2))


def test_the_demo_field_is_sorted_out(field):
    flagged = analyse_many([one.spectrum for one in field])["flag_TTS"] == 1
    young = np.array([one.kind in ("wtts", "ctts") for one in field])
    assert flagged[young].mean() > 0.75
    assert flagged[~young].sum() <= 1
