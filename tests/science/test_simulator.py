import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import spectt
from spectt.cli import run
from spectt.training.simulator import Activity, Conditions, Light, observe
from tests.science.helpers import HALPHA, LITHIUM, dip

FINE = np.arange(3600, 9300, 0.1)
QUIET = 1e6


def light(flux):
    return Light.of(spectt.Spectrum(FINE, flux, 1e8, resolving_power=1e5))


FLAT = light(np.ones(len(FINE)))


def seen(source=FLAT, activity=None, **conditions):
    conditions = Conditions(**{"snr": QUIET} | conditions)
    return observe(source, conditions, np.random.default_rng(0), activity)


def moments(spectrum, centre):
    """Return a line's equivalent width, centre and FWHM by direct summation."""
    near = np.abs(spectrum.wavelength - centre) < 20
    x = spectrum.wavelength[near]
    area = (1 - spectrum.flux[near] / spectrum.flux[near][0]) * np.gradient(x)
    middle = np.average(x, weights=area)
    return area.sum(), middle, 2.3548 * np.sqrt(np.average((x - middle) ** 2, weights=area))


@given(velocity=st.floats(-300, 300))
def test_a_sharp_line_gets_lamosts_width_and_the_velocity(velocity):
    width, centre, fwhm = moments(seen(light(dip(FINE, 6700, 0.3, 0.5)), velocity=velocity), 6700)
    assert width == pytest.approx(0.3, rel=0.02)
    assert centre == pytest.approx(6700 * (1 + velocity / 299792.458), abs=0.08)
    assert fwhm == pytest.approx(6700 / 1500, rel=0.06)


def test_extinction_gives_the_colour_excess_of_the_standard_law():
    spectrum = seen(extinction=3.1)
    blue, visual = np.interp([4400, 5500], spectrum.wavelength, spectrum.flux)
    assert 2.5 * np.log10(visual / blue) == pytest.approx(1.0, abs=0.03)


def test_the_noise_is_what_the_errors_say():
    spectrum = seen(snr=30)
    assert np.std((spectrum.flux - 1) * np.sqrt(spectrum.ivar)) == pytest.approx(1, abs=0.04)
    assert np.interp(LITHIUM, spectrum.wavelength, spectrum.ivar) == pytest.approx(900, rel=0.03)


def test_veiling_weakens_lithium_but_not_the_halpha_asked_for():
    spectrum = seen(activity=Activity(lithium=0.6, halpha=-20, veiling=0.5))
    assert moments(spectrum, LITHIUM)[0] == pytest.approx(0.4, abs=0.01)
    assert moments(spectrum, HALPHA)[0] == pytest.approx(-20, rel=0.01)


def test_the_command_writes_the_same_labelled_files_for_a_seed(tmp_path):
    for folder, seed in (("a", "1"), ("b", "1"), ("c", "2")):
        assert run(["simulate", str(tmp_path / folder), "--count", "3", "--seed", seed]) == 0
    a, b, c = ([spectt.read(p) for p in sorted((tmp_path / name).iterdir())] for name in "abc")
    assert [one.id for one in a] == [one.id for one in b] != [one.id for one in c]
    assert len(a) == 3
    assert all(one.identity.designation.startswith("simulated") for one in a)
