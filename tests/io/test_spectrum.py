import pickle
from dataclasses import replace

import numpy as np
import pytest
from astropy import units as u
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from spectt.errors import ReadError
from spectt.measure.resample import onto_grid
from spectt.spectrum import ESTIMATED_ERRORS, Spectrum
from tests.io.files import ERROR, FLUX, IVAR, WAVELENGTH

CLEAN = Spectrum(WAVELENGTH, FLUX, IVAR)


def test_lists_and_any_order_give_the_same_spectrum():
    order = np.random.default_rng(1).permutation(len(FLUX))
    assert Spectrum(list(WAVELENGTH), list(FLUX), list(IVAR)).id == CLEAN.id
    assert Spectrum(WAVELENGTH[::-1], FLUX[::-1], IVAR[::-1]).id == CLEAN.id
    assert Spectrum(WAVELENGTH[order], FLUX[order], IVAR[order]).id == CLEAN.id
    assert pickle.loads(pickle.dumps(replace(CLEAN, resolving_power=900))).id == CLEAN.id


def test_quantities_are_converted():
    density = u.spectral_density(WAVELENGTH * u.AA)
    flux, error = ((x * u.Unit("erg/(s cm2 AA)")).to(u.Jy, density) for x in (FLUX, ERROR))
    spectrum = Spectrum((WAVELENGTH * u.AA).to(u.THz, u.spectral()), flux, error=error.to(u.mJy))
    scale = spectrum.flux[0] / FLUX[0]
    np.testing.assert_allclose(spectrum.wavelength, WAVELENGTH)
    np.testing.assert_allclose(spectrum.flux, FLUX * scale)
    np.testing.assert_allclose(spectrum.error, ERROR * scale)


def test_bad_pixels_lose_their_weight_and_the_callers_arrays_are_untouched():
    flux, error = np.ma.masked_array(FLUX.copy()), ERROR.copy()
    flux[:3], flux[3], error[4:8] = (np.nan, np.inf, 0), np.ma.masked, (0, -1, np.nan, np.inf)
    spectrum = Spectrum(WAVELENGTH, flux, error=error)
    assert np.flatnonzero(spectrum.ivar == 0).tolist() == list(range(8))
    assert np.isfinite(spectrum.flux).all()
    assert np.isnan(flux[0])


def test_pixels_at_one_wavelength_are_averaged_by_weight():
    twice = Spectrum(np.tile(WAVELENGTH, 2), np.r_[FLUX, FLUX + 4], np.r_[3 * IVAR, IVAR])
    np.testing.assert_allclose(twice.flux, FLUX + 1)
    np.testing.assert_allclose(twice.ivar, 4 * IVAR)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"flux": FLUX[1:]}, "equally long"),
        ({"flux": [FLUX, FLUX]}, "one-dimensional"),
        ({"flux": ["bright"] * len(FLUX)}, "numbers"),
        ({"wavelength": np.nan * FLUX}, "at least 10"),
        ({"wavelength": WAVELENGTH * u.kg}, "not a unit of wavelength"),
        ({"ivar": IVAR, "error": ERROR}, "not both"),
        ({"resolving_power": 2.5}, "such as 1800"),
    ],
)
def test_impossible_arrays_are_refused(arguments, cause):
    with pytest.raises(ReadError, match=cause):
        Spectrum(**{"wavelength": WAVELENGTH, "flux": FLUX} | arguments)


def test_estimated_errors_follow_the_noise_and_are_noted():
    wavelength, error = np.arange(5000, 9000.0), np.repeat([1.0, 5.0], 2000)
    spectrum = Spectrum(wavelength, 50 + error * np.random.default_rng(2).normal(size=4000))
    assert spectrum.assumptions == (ESTIMATED_ERRORS,)
    assert np.median(spectrum.error[:1800]) == pytest.approx(1, rel=0.1)
    assert np.median(spectrum.error[2200:]) == pytest.approx(5, rel=0.1)


@pytest.mark.parametrize("step", [0.1, 0.3, 1.0])
def test_estimated_errors_see_through_interpolation(step):
    coarse, fine = np.arange(5000, 8000, 1.0), np.arange(5000.5, 7999, step)
    noisy = 20 + np.random.default_rng(3).normal(size=len(coarse))
    spectrum = Spectrum(fine, np.interp(fine, coarse, noisy))
    # A sum over 1 Å has a sigma of 1 however finely it is sampled.
    assert 0.65 < np.median(spectrum.error) * np.sqrt(step) < 1.15


@given(
    arrays(float, (3, 40), elements=st.floats() | st.floats(3000, 9500), fill=st.nothing()),
    st.booleans(),
    st.none() | st.floats(10, 1e7),
)
def test_any_numbers_give_finite_arrays_or_a_refusal(values, with_ivar, power):
    try:
        spectrum = Spectrum(*values[:2], values[2] if with_ivar else None, resolving_power=power)
    except ReadError:
        assert len(np.unique(values[0][(values[0] > 0) & np.isfinite(values[0])])) < 10
        return
    stack = onto_grid([spectrum])
    assert (np.diff(spectrum.wavelength) > 0).all()
    assert np.isfinite([spectrum.flux, spectrum.ivar]).all()
    assert np.isfinite([stack.flux, stack.ivar]).all()
    assert 0 < stack.sigma[0] < np.inf
    assert not stack.flux[stack.ivar <= 0].any()
