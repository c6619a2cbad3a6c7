import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spectt
from spectt.measure import measure
from tests.science.helpers import HALPHA, LITHIUM, nearest, star

SULPHUR = [(6718.29, -1.0), (6732.67, -0.75)]
NITROGEN = [(6585.27, -2.0), (6549.86, -0.67)]


@given(teff=st.floats(3500, 5800), width=st.floats(0, 0.7), velocity=st.floats(-150, 150))
def test_lithium_of_known_width_is_recovered(teff, width, velocity):
    result = spectt.analyse(star(teff, [(LITHIUM, width)], velocity=velocity))
    assert result.EW_Li == pytest.approx(width, abs=0.02 + 0.06 * width)


@pytest.mark.parametrize("teff", [2900, 3400, 4400])
@pytest.mark.parametrize("others", [SULPHUR, [(c, -w) for c, w in SULPHUR], [(6679.99, -1.5)]])
@pytest.mark.parametrize("width", [0.0, 0.5])
def test_neighbouring_lines_leave_lithium_alone(teff, others, width):
    clean, mixed = (spectt.analyse(star(teff, [(LITHIUM, width), *more])) for more in ([], others))
    assert mixed.EW_Li == pytest.approx(clean.EW_Li, abs=0.04)


def test_lithium_errors_are_the_scatter_of_repeated_measurements():
    rows = measure([star(3600, [(LITHIUM, 0.5)], snr=30, seed=seed) for seed in range(200)]).rows
    assert rows["EW_Li"].std() == pytest.approx(np.median(rows["e_EW_Li"]), rel=0.15)
    assert rows["snr"].mean() == pytest.approx(30, rel=0.05)


@pytest.mark.parametrize("factors", [[0.5], [0.7], [0.75, 0.8], [4.0]])
@pytest.mark.parametrize("offset", [-1, 0, 1])
def test_a_spike_is_marked_and_is_not_lithium(factors, offset):
    def spike(wavelength, flux, ivar):
        at = nearest(wavelength, LITHIUM) + offset
        flux[at : at + len(factors)] *= factors

    result = spectt.analyse(star(3800, snr=80, seed=2, edit=spike))
    assert "spike_at_li" in result.warnings
    assert result.l_EW_Li != 0
    assert np.abs(result.detail.wavelength[result.detail.spikes] - LITHIUM).min() < 4


def test_masked_lithium_has_no_value_and_no_verdict():
    def mask(wavelength, flux, ivar):
        ivar[np.abs(wavelength - LITHIUM) < 5] = 0

    result = spectt.analyse(star(3600, [(LITHIUM, 0.5), (HALPHA, -4)], edit=mask))
    assert (result.EW_Li, result.p, result.flag_TTS) == (None, None, None)
    assert "masked_at_li" in result.warnings
    assert result.Teff == pytest.approx(3600, abs=100)


@given(teff=st.floats(3000, 5500), width=st.floats(-120, -1), fwhm=st.floats(4.4, 11))
def test_halpha_emission_of_known_width_is_recovered(teff, width, fwhm):
    def emit(wavelength, flux, ivar):
        bell = np.exp(-0.5 * ((wavelength - HALPHA) / (fwhm / 2.3548)) ** 2)
        flux -= width * level * bell / (fwhm * 1.0645)

    quiet = spectt.analyse(star(teff))
    fit, plain = quiet.detail.halpha, star(teff)
    scale = np.nanmedian(plain.flux) / np.nanmedian(quiet.detail.flux)
    level = np.interp(HALPHA, fit.wavelength, fit.continuum) * scale
    result = spectt.analyse(star(teff, edit=emit))
    assert result.EW_Ha - quiet.EW_Ha == pytest.approx(width, rel=0.07, abs=0.3)
    assert "spike_at_halpha" not in result.warnings


def test_nebular_halpha_is_taken_out():
    result = spectt.analyse(star(4200, [(HALPHA, -6.5), *NITROGEN, *SULPHUR]))
    assert "nebular_lines" in result.warnings
    assert abs(result.EW_Ha - 0.8) < max(1.0, result.e_EW_Ha)
    assert result.gHa < -3


def test_a_cosmic_ray_is_not_halpha_emission():
    def spike(wavelength, flux, ivar):
        flux[nearest(wavelength, HALPHA)] *= 6

    result = spectt.analyse(star(4200, snr=50, seed=1, edit=spike))
    assert "spike_at_halpha" in result.warnings
    assert result.EW_Ha > 0


def test_halpha_below_zero_is_a_subtraction_fault():
    assert "sky_residuals" in spectt.analyse(star(4400, [(HALPHA, 8.0)], snr=60, seed=1)).warnings
    assert not spectt.analyse(star(4400, [(HALPHA, 1.0)], snr=60, seed=1)).warnings
