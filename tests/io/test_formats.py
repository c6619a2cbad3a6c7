import pickle

import numpy as np
import pytest
from astropy import units as u
from astropy.io import fits
from astropy.nddata import StdDevUncertainty
from astropy.table import Table

from spectt.errors import ReadError
from spectt.io import AmbiguousInput, ReadOptions, decode, looks_like_spectrum, read, read_all
from tests.io import files
from tests.io.files import ERROR, FLUX, IVAR, WAVELENGTH, packed, primary, table_file


def one(data, **options):
    (spectrum,) = decode(data, "a", ReadOptions(**options))
    return spectrum


def assert_is_the_sample(spectrum):
    np.testing.assert_allclose(spectrum.wavelength, WAVELENGTH, atol=0.005)
    np.testing.assert_allclose(spectrum.flux, FLUX, rtol=1e-6)
    np.testing.assert_allclose(spectrum.ivar, IVAR, rtol=1e-6)


@pytest.mark.parametrize("name", files.FORMATS)
def test_every_format_gives_the_same_pixels(name):
    assert_is_the_sample(one(files.FORMATS[name]()))


def test_identity_and_resolution_come_from_the_file():
    sdss, eso = one(files.sdss()), one(files.eso())
    who = sdss.identity
    assert (who.designation, who.ra, who.subclass) == ("SDSS 266-51602-3", 146.9, "M1")
    assert sdss.resolving_power == pytest.approx(1844, abs=1)
    assert (eso.identity.designation, eso.resolving_power) == ("TW Hya", 8900)
    assert {"air frame (file)", "wavelengths in nm (file)"} <= set(eso.assumptions)


def test_each_desi_target_is_its_own_spectrum(tmp_path):
    (tmp_path / "coadd.fits").write_bytes(files.desi())
    first, second = read_all(tmp_path / "coadd.fits")
    assert (first.identity.obsid, second.identity.obsid) == (39627866878511337, 39627866878514741)
    assert (first.identity.gaia_source_id, second.identity.ra) == (2584290278794471937, 11)
    np.testing.assert_allclose(first.flux, FLUX)
    np.testing.assert_allclose(first.ivar / IVAR, np.repeat([1, 2, 1], [300, 50, 250]))
    assert np.flatnonzero(second.ivar == 0).tolist() == [7]
    with pytest.raises(ReadError, match=r"2 spectra; use spectt\.read_all"):
        read(tmp_path / "coadd.fits")


@pytest.mark.parametrize(
    "cards",
    [
        {"CTYPE1": "WAVE", "CUNIT1": "nm", "CRVAL1": 650.0, "CRPIX1": 100.0, "CDELT1": 0.1},
        {"CTYPE1": "WAVE", "CUNIT1": "m", "CRVAL1": 7e-7, "CRPIX1": 0.0, "CD1_1": -1e-10},
        {"CTYPE1": "WAVE-LOG", "CUNIT1": "Angstrom", "CRVAL1": 6e3, "CRPIX1": 1.0, "CDELT1": 2.0},
    ],
)
def test_standard_axes_match_wcslib(cards):
    from astropy.wcs import WCS

    hdu = primary(FLUX, **cards)
    expected = WCS(hdu.header).pixel_to_world_values(np.arange(len(FLUX))) * 1e10
    np.testing.assert_allclose(one(packed(hdu)).wavelength, np.sort(expected))


def test_scaled_integers_and_a_bare_linear_axis_are_read_as_air():
    hdu = primary(FLUX.copy(), CRVAL1=6000.0, CDELT1=0.9)
    hdu.scale("int16", bscale=0.01, bzero=100)
    spectrum = one(packed(hdu))
    np.testing.assert_allclose(spectrum.flux, FLUX, atol=0.01)
    np.testing.assert_allclose(files.to_air(spectrum.wavelength), 6000 + 0.9 * np.arange(600))
    assert "air frame (assumed)" in spectrum.assumptions


def test_multispec_orders_are_joined_and_apertures_kept_apart():
    x, flux = np.linspace(-1, 1, 300), FLUX.reshape(2, 300)
    linear, curved = "1 1 0 6000 1 300 0 1 9", "2 2 2 6300 1 300 0 9 20 1 0 1 3 1 300 6460 150 2"
    joined = one(files.multispec(linear, curved, flux=flux))
    expected = np.r_[6000 + np.arange(300), 6460 + 150 * x + 2 * (2 * x**2 - 1)]
    np.testing.assert_allclose(joined.wavelength, expected)
    stars = decode(files.multispec(linear, linear, flux=flux), "a")
    np.testing.assert_array_equal([star.flux for star in stars], flux)


@pytest.mark.parametrize("good_is", [0, 1])
def test_a_mask_column_is_understood_either_way_round(good_is):
    mask = np.where(np.arange(600) < 5, 1 - good_is, good_is)
    spectrum = one(table_file({"wave": WAVELENGTH, "flux": FLUX, "ivar": IVAR, "mask": mask}))
    assert np.flatnonzero(spectrum.ivar == 0).tolist() == [0, 1, 2, 3, 4]


def test_options_override_a_file_but_not_a_survey():
    factor = (WAVELENGTH / 5500) ** 2
    columns = {"wave": files.to_air(WAVELENGTH) / 10, "flux": FLUX * factor, "err": ERROR * factor}
    options = {"wavelength_unit": "NM", "flux_unit": "F_nu", "frame": "Air", "resolving_power": 900}
    spectrum = one(table_file(columns, ["Angstrom"], VACUUM=True), **options)
    assert_is_the_sample(spectrum)
    assert all(note.endswith("(option)") for note in spectrum.assumptions)
    assert_is_the_sample(one(files.lamost(), **options))
    with pytest.raises(ReadError, match="give vacuum or air"):
        ReadOptions(frame="water")


def test_the_user_is_asked_only_if_two_units_fit():
    data = table_file({"wave": np.linspace(100, 10000, 600), "flux": FLUX})
    with pytest.raises(AmbiguousInput, match="--wavelength-unit") as caught:
        one(data)
    asked = pickle.loads(pickle.dumps(caught.value))
    assert (asked.option, asked.choices) == ("wavelength_unit", ("angstrom", "nm"))
    assert one(data, wavelength_unit="nm", frame="vacuum").wavelength[0] == 1000


@pytest.mark.parametrize(
    "kind", ["ascii.ecsv", "ascii.tab", "ascii.ipac", "ascii.commented_header"]
)
def test_tables_that_astropy_writes(tmp_path, kind):
    columns = {"wavelength": WAVELENGTH / 10 * u.nm, "flux": FLUX, "flux_error": ERROR}
    Table(columns).write(tmp_path / "a.txt", format=kind)
    assert_is_the_sample(read(tmp_path / "a.txt"))


def test_specutils_objects():
    specutils = pytest.importorskip("specutils")
    factor = (WAVELENGTH / 5500) ** 2
    given = {"spectral_axis": WAVELENGTH / 1e4 * u.um, "flux": FLUX * factor * u.Jy}
    given["uncertainty"] = StdDevUncertainty(ERROR * factor * u.Jy)
    assert_is_the_sample(read(specutils.Spectrum(**given)))
    assert read(specutils.Spectrum(**given, mask=FLUX > 100)).ivar[FLUX > 100].max() == 0
    pair = specutils.Spectrum(spectral_axis=WAVELENGTH * u.AA, flux=[FLUX, FLUX] * u.ct)
    assert len(read_all(pair)) == 2
    assert [len(target.flux) for target in read_all([pair[:, :300], pair[:, 300:]])] == [600, 600]
    with pytest.raises(ReadError, match="neither a path"):
        read(FLUX)


def test_only_hidden_files_and_other_kinds_are_passed_over():
    assert all(map(looks_like_spectrum, ["101", "a.FIT", "a/.b/c.txtA", "../a.fits.gz"]))
    assert not any(map(looks_like_spectrum, ["a/._b.fits", "a.PNG", "a.spectt-wal", "README.md"]))


def test_real_files_of_every_format(data):
    damaged = data / "other_formats/ascii/M60_Gl406_kesseli2019.txt"
    with pytest.raises(ReadError, match="line 5991 has 4 values"):
        read(damaged)
    paths = [*data.glob("other_formats/*/*"), *data.glob("lamost/[cm][se][vd]*/*")]
    assert len(paths) >= 24
    for path in set(paths) - {damaged}:
        spectra = read_all(path)
        assert len(spectra) == (5 if "desi" in path.parts else 1)
        spectrum = spectra[-1]
        assert (spectrum.ivar > 0).mean() > 0.6, path
        assert (spectrum.wavelength[0] < 5900 < spectrum.wavelength[-1] + 400) != (
            "multispec" in path.name
        )
    boss = data / "other_formats/sdss_boss/spec-5047-55833-0936.fits"
    np.testing.assert_array_equal(read(boss).flux, fits.getdata(boss, 1)["flux"])
