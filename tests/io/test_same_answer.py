"""One star gives one answer however it is saved, and what is no star gives none."""

import csv
from dataclasses import replace

import numpy as np
import pytest

import spectt
from spectt.io import decode
from spectt.lines import HALPHA, LITHIUM
from spectt.measure.resample import smooth
from spectt.measure.resolution import with_resolution
from spectt.spectrum import ESTIMATED_ERRORS, Spectrum
from spectt.training.simulate import simulate_star
from tests.io.files import table_file, text, to_air

MODELS = ("refined", "paper")


@pytest.fixture(scope="module")
def young():
    return simulate_star("wtts", 3700, 100, seed=1)


@pytest.fixture(scope="module")
def old():
    return simulate_star("dwarf", 3700, 100, seed=1)


def changed(star, flux=None, keep=True):
    return replace(star, flux=star.flux if flux is None else flux, ivar=star.ivar * keep)


def as_text(header, *columns):
    return text(header, ",", columns).encode()


def as_table(units, *columns, **cards):
    return table_file(dict(zip(("wave", "flux", "err"), columns, strict=True)), units, **cards)


FORMS = {
    "vacuum": lambda w, f, e: as_text("wave,flux,err", w, f, e),
    "air": lambda w, f, e: as_text("wave,flux,err", to_air(w), f, e),
    "vacuum taken for air": lambda w, f, e: as_text("wave_air,flux,err", w, f, e),
    "nm, descending": lambda w, f, e: as_text("", w[::-1] / 10, f[::-1], e[::-1]),
    "µm and Jy": lambda w, f, e: as_table(["um", "Jy"], w / 1e4, f * w**2, e * w**2),
    "times 1e-17": lambda w, f, e: as_table([], w, *np.float32([f * 1e-17, e * 1e-17])),
    "times 1e6": lambda w, f, e: as_table([], w, f * 1e6, e * 1e6),
    "no errors": lambda w, f, e: as_text("wave,flux", w, f),
    "errors on another scale": lambda w, f, e: as_table([], w, f, e * 1e-17),
}


def saved(star, form):
    flux = np.where(star.ivar > 0, star.flux, np.nan)
    return decode(FORMS[form](star.wavelength, flux, star.error), "a")[0]


def assert_same_answer(one, other, model="refined"):
    first, second = spectt.analyse(one, model), spectt.analyse(other, model)
    assert first.status == second.status == "ok"
    assert second.Teff == pytest.approx(first.Teff, abs=40)
    assert second.EW_Li == pytest.approx(first.EW_Li, abs=0.05)
    assert second.flag_TTS == first.flag_TTS


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("form", FORMS)
def test_any_form_gives_the_same_answer(young, form, model):
    assert_same_answer(young, saved(young, form), model)


def test_a_wrong_frame_only_shifts_the_velocity_and_the_row_shows_what_was_assumed(young):
    right, wrong = (spectt.analyse(saved(young, f)) for f in ("air", "vacuum taken for air"))
    assert pytest.approx(83, abs=5) == wrong.RV - right.RV
    assert "air frame (assumed)" in right.assumptions
    assert "R = 1500 (from the lines" in right.assumptions
    assert ESTIMATED_ERRORS in spectt.analyse(saved(young, "no errors")).assumptions


@pytest.mark.parametrize("power", [700, 1000])
def test_the_lines_show_the_resolution_however_finely_they_are_sampled(old, power):
    extra = np.sqrt(power**-2.0 - 1500**-2.0) / 2.3548 / 2.3026e-4
    fine = np.arange(4000, 8800, 0.5)
    flux = np.interp(fine, old.wavelength, smooth(old.flux, extra))
    (found,) = with_resolution([Spectrum(fine, flux, error=np.median(flux) / 60)])
    assert found.resolving_power == pytest.approx(power, rel=0.2)


def test_without_lines_the_sampling_gives_the_resolution():
    wavelength = np.arange(4000, 9000, 3.0)
    noise = Spectrum(wavelength, np.random.default_rng(0).normal(9, 1, len(wavelength)))
    assert with_resolution([noise])[0].assumptions[-1] == "R = 890 (from the sampling)"


def with_line(star, centre, width=0.5):
    profile = np.exp(-0.5 * ((star.wavelength - centre) / 1.9) ** 2) / (1.9 * np.sqrt(2 * np.pi))
    return changed(star, star.flux * (1 - width * profile))


def rest_to_observed(star, wavelength):
    return wavelength * (1 + spectt.analyse(star).RV / 299792.458)


def test_a_line_moved_across_the_li_band_changes_its_width_smoothly(old):
    centres = rest_to_observed(old, LITHIUM) + 0.154 * np.arange(-30, 31)
    widths = np.array([spectt.analyse(with_line(old, centre)).Lith for centre in centres])
    assert np.ptp(widths) > 0.25
    assert np.abs(np.diff(widths, 2)).max() < 0.005


@pytest.mark.parametrize("slope", [-4, 4])
def test_a_steep_continuum_leaves_the_widths_alone(young, slope):
    tilt = (young.wavelength / 6700) ** slope
    steep = spectt.analyse(replace(young, flux=young.flux * tilt, ivar=young.ivar / tilt**2))
    flat = spectt.analyse(young)
    for name in ("Lith", "gLiI", "EW_Li"):
        assert steep[name] == pytest.approx(flat[name], abs=0.03)


@pytest.mark.parametrize("masked", [False, True])
def test_a_spike_at_li_is_marked_and_not_counted(old, masked):
    at = np.abs(old.wavelength - rest_to_observed(old, LITHIUM)).argmin()
    hit = np.arange(len(old.flux)) == at
    result = spectt.analyse(changed(old, old.flux * (1 - 0.6 * hit), ~(hit & masked)))
    shown = np.abs(result.detail.wavelength - old.wavelength[at]).argmin()
    assert np.isnan(result.detail.flux[shown]) if masked else result.detail.spikes[shown]
    assert ("masked_at_li" if masked else "spike_at_li") in result.warnings
    assert (result.flag_TTS, result.l_EW_Li) == (0, 1)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("teff", [3400, 4400])
@pytest.mark.parametrize("fault", ["up", "down", "blue masked", "red masked", "blue", "red"])
def test_a_step_or_a_dead_arm_is_warned_of_or_refused(fault, teff, model):
    star = simulate_star("dwarf", teff, 60, seed=2)
    arm = (star.wavelength > 5800) != fault.startswith("blue")
    noise = np.random.default_rng(0).normal(size=len(arm)) * np.where(star.ivar > 0, star.error, 0)
    if fault in ("up", "down"):
        broken = changed(star, star.flux * np.where(arm, 1.2 if fault == "up" else 0.8, 1))
    else:
        broken = changed(star, np.where(arm, noise, star.flux), ~(arm & ("masked" in fault)))
    result, whole = spectt.analyse(broken, model), spectt.analyse(star, model)
    assert whole.status == "ok"
    if fault in ("up", "down"):
        assert result.Teff == pytest.approx(whole.Teff, abs=40)
        # The star's own step may cancel this one, in which case it was warned of before.
        assert "arm_step" in result.warnings + whole.warnings
    elif result.status != "unusable":
        assert "partial_coverage" in result.warnings
        assert model == "paper" or abs(result.Teff - whole.Teff) < 3 * result.e_Teff


def test_gaps_stay_gaps_in_what_is_drawn(young):
    flux = young.flux.copy()
    flux[0] = flux[1500:1700] = np.nan
    gapped = changed(young, flux)
    detail = spectt.analyse(gapped).detail
    lost = np.interp(detail.wavelength, young.wavelength, gapped.ivar == 0, 1, 1) > 0.5
    np.testing.assert_array_equal(np.isnan(detail.flux), lost)
    assert_same_answer(young, gapped)


def test_a_short_spectrum_gets_its_lines_but_no_temperature(young):
    result = spectt.analyse(changed(young, keep=np.abs(young.wavelength - 6550) < 250))
    whole = spectt.analyse(young)
    assert (result.status, result.Teff) == ("unusable", None)
    assert "too short" in result.message
    assert result.EW_Li == pytest.approx(whole.EW_Li, abs=0.05)
    assert result.EW_Ha == pytest.approx(whole.EW_Ha, rel=0.15)


def galaxy(star, redshift, emission):
    lines = sum(np.exp(-0.5 * ((star.wavelength - at) / 3) ** 2) for at in (4863, HALPHA, 6585))
    flux = smooth(star.flux, 2.5) * (1 + emission * lines)
    return np.interp(star.wavelength, star.wavelength * (1 + redshift), flux)


NO_STARS = {
    "zero": lambda star, noise: 0 * noise,
    "NaN": lambda star, noise: np.nan * noise,
    "infinite": lambda star, noise: np.inf * noise,
    "negative": lambda star, noise: -star.flux,
    "constant": lambda star, noise: 1 + 0 * noise,
    "noise": lambda star, noise: noise,
    "noisy continuum": lambda star, noise: np.median(star.flux) + noise,
    "reversed": lambda star, noise: star.flux[::-1],
    "passive galaxy": lambda star, noise: galaxy(star, 0.05, 0) + noise,
    "starburst": lambda star, noise: galaxy(star, 0.01, 3) + noise,
}


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("with_errors", [True, False])
@pytest.mark.parametrize("kind", NO_STARS)
def test_what_is_no_star_gets_no_number(kind, with_errors, model):
    star = simulate_star("giant", 4500, 60, seed=3)
    error = np.median(star.error)
    flux = NO_STARS[kind](star, np.random.default_rng(1).normal(0, error, len(star.flux)))
    spectrum = Spectrum(star.wavelength, flux, error=error if with_errors else None)
    result = spectt.analyse(spectrum, model)
    assert (result.status, result.Teff, result.p, result.EW_Li) == ("unusable", None, None, None)
    assert result.message


def test_real_young_stars_are_recognised_as_they_come(data):
    with (data / "young/manifest.csv").open(encoding="utf-8") as manifest:
        paths = [
            data / "young" / row["file"]
            for row in csv.DictReader(manifest)
            if row["class"] in ("WTTS", "CTTS")
            and row["quality_model"] != "poor"
            and 2500 <= float(row["teff_ref"] or 4000) <= 5100
        ]
    paths += [data / "other_formats/eso_phase3/ADP.2014-05-15T15_38_26.563.fits"]
    paths += [data / "other_formats/ascii/manara_VIS_TWA9A.txt"]
    assert len(paths) > 25
    assert [path.name for path in paths if spectt.analyse(spectt.read(path)).flag_TTS != 1] == []


@pytest.mark.parametrize("name", ["xs_TWA9A", "xs_TWA2A", "xs_Sz94"])
@pytest.mark.parametrize(("power", "step"), [(3000, 2), (1500, 4)])
def test_a_real_star_at_a_lower_resolution_gives_the_same_answer(data, name, power, step):
    sharp = spectt.read(data / f"young/spectra/{name}.fits")
    sigma = np.sqrt(power**-2.0 - 8000**-2.0) / 2.3548 * 6700 / 0.386
    arrays = sharp.wavelength, smooth(sharp.flux, sigma), sharp.ivar * step
    assert_same_answer(sharp, Spectrum(*(array[::step] for array in arrays)))


@pytest.mark.parametrize(
    ("library", "low", "high"), [("hst_stis", 550, 850), ("miles", 1900, 2900), ("xsl", 3000, 6001)]
)
def test_real_libraries_show_their_resolution(data, library, low, high):
    spectra = map(spectt.read, sorted((data / "field/spectra" / library).iterdir())[:9])
    assert low < np.median([one.resolving_power for one in with_resolution(list(spectra))]) < high
