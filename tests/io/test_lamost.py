import gzip
import subprocess
import sys

import numpy as np
import pytest
from astropy.io import fits

from spectt.io import decode, lamost, read
from spectt.spectrum import Identity, Spectrum
from tests.io import files
from tests.io.files import FLUX, IVAR, WAVELENGTH

LAYOUTS = ("table", "image_wave", "image_subcont")


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_only_the_andmask_zero_ivar_and_padding_make_a_pixel_bad(layout, dtype):
    flux, ivar, mask = FLUX.copy(), IVAR.copy(), 0 * FLUX
    mask[3], ivar[5], flux[-2:] = 4, 0, 0
    (spectrum,) = decode(files.lamost(layout, flux, ivar, mask, dtype), "a")
    assert np.flatnonzero(spectrum.ivar == 0).tolist() == [3, 5, 598, 599]
    np.testing.assert_array_equal(spectrum.flux, flux.astype(dtype))


def test_sentinels_become_missing_values():
    cards = {"OBSID": 101, "DATA_V": "LAMOST DR13 Q1", "LMJD": 57278, "SUBCLASS": "Non"}
    (spectrum,) = decode(files.lamost(SNRG=-9999, SNRR=12.5, RA=-9999, **cards), "a")
    assert spectrum.identity == Identity("a", 101, mjd=57277, data_release="DR13 Q1", snr_r=12.5)


def test_a_mixed_folder_reads_under_any_name(tmp_path):
    folder = tmp_path / "光谱 数据"
    folder.mkdir()
    for layout in LAYOUTS:
        data = files.lamost(layout)
        halves = gzip.compress(data[: len(data) // 2]) + gzip.compress(data[len(data) // 2 :])
        saved = {"星 1.fits": gzip.compress(data), "b.FITS.gz": data, "101": halves}
        for name, content in saved.items():
            (folder / name).write_bytes(content)
            np.testing.assert_array_equal(read(folder / name).flux, FLUX.astype("f4"))


def test_a_file_saved_again_with_other_columns_reads_the_same():
    columns = {"ANDMASK": np.zeros(600, "i2"), "WAVELENGTH": WAVELENGTH, "IVAR": IVAR, "FLUX": FLUX}
    data = files.packed(files.primary(TELESCOP="LAMOST", OBSID=7), files.table(columns, "COADD"))
    (spectrum,) = decode(data, "a")
    assert (spectrum.identity.obsid, spectrum.resolving_power) == (7, 1500)
    assert spectrum.id == Spectrum(WAVELENGTH, FLUX, IVAR).id


@pytest.mark.parametrize(("name", "scale"), [("a.fits", 1), ("a.fits.gz", 1e-30)])
def test_written_files_read_back_here_and_in_astropy(tmp_path, name, scale):
    path = tmp_path / name
    who = Identity(str(path), 5, "O'Dell 1", None, 1.5, -2e-05, 57000, "P", "DR9", "M3", 1, 2, 3)
    lamost.write(path, Spectrum(WAVELENGTH, FLUX * scale, IVAR / scale**2, who))
    assert read(path).identity == who
    np.testing.assert_allclose(read(path).ivar, IVAR / scale**2, rtol=1e-6)
    with fits.open(path) as hdus:
        hdus.verify("exception")
        np.testing.assert_allclose(hdus["COADD"].data["FLUX"][0], FLUX * scale, rtol=1e-6)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on open files")
def test_2000_files_read_with_64_descriptors_and_no_heavy_library(tmp_path):
    (tmp_path / "a.fits.gz").write_bytes(gzip.compress(files.lamost()))
    script = """
import resource, sys, spectt
resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
kept = [spectt.read(sys.argv[1]) for _ in range(2000)]
print(len(kept), *{"astropy", "scipy", "pyarrow", "numba"} & sys.modules.keys())
"""
    command = [sys.executable, "-c", script, tmp_path / "a.fits.gz"]
    assert subprocess.check_output(command, text=True).strip() == "2000"


def test_every_real_file_equals_astropys_arrays(data):
    paths = sorted((data / "lamost/spectra").glob("*/*"))
    assert len(paths) >= 1544
    for path in paths:
        spectrum = read(path)
        with fits.open(path, memmap=False) as hdus:
            header = hdus[0].header
            rows = hdus[0].data if header["NAXIS"] else hdus[1].data.view(np.ndarray)[0]
            flux, ivar, wavelength, mask = (rows[at] for at in range(4))
        if path.parent.name == "DR1":
            wavelength = 10 ** (header["COEFF0"] + header["COEFF1"] * np.arange(len(flux)))
        assert np.array_equal(spectrum.flux, flux), path
        assert np.array_equal(spectrum.wavelength, wavelength), path
        assert np.array_equal(spectrum.ivar, ivar * (flux != 0) * (mask == 0)), path
        who = spectrum.identity
        assert (who.ra, who.designation) == (header["RA"], header["DESIG"])
        assert (who.obsid or 0) == max(header.get("OBSID", 0), 0)
        assert who.data_release.startswith(path.parent.name) or who.data_release == "DR13 Q1", path
