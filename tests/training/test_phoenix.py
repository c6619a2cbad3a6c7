import re
import shutil
import zipfile

import numpy as np
import pytest
from astropy.io import fits

from spectt.analysis import analyse
from spectt.cli import run
from spectt.columns import Status
from spectt.errors import SpecTTError
from spectt.inference import load_model
from spectt.measure.grid import PIXEL_WIDTH, WAVELENGTH
from spectt.spectrum import Spectrum
from spectt.training.paper import recipe
from spectt.training.phoenix import WAVELENGTH_FILE, read_grid
from spectt.training.simulate import simulate_star, typical_light

STEP = 1e-5
FINE = np.exp(np.log(3500) + STEP * np.arange(100_000))


def name(teff, logg=4.5, abundance="-0.0"):
    return f"lte{teff:05.0f}-{logg:.2f}{abundance}.PHOENIX-ACES-AGSS-COND-2011-HiRes.fits"


def write(path, flux, start=None, step=STEP):
    hdu = fits.PrimaryHDU(flux.astype(np.float32))
    if start is not None:
        hdu.header.update(CRVAL1=start, CDELT1=step, CTYPE1="AWAV-LOG")
    hdu.writeto(path)


def one_line(wavelength):
    """A line of 1 Å at 6000 Å in vacuum, in PHOENIX's units."""
    return 1e14 * (1 - np.exp(-0.5 * (wavelength - 6000) ** 2) / np.sqrt(2 * np.pi))


def zipped(folder):
    return shutil.make_archive(str(folder), "zip", folder.parent, folder.name)


@pytest.mark.parametrize("form", ["folder", "zip", "folder of zips", "A1", "HiRes", "HiRes above"])
def test_every_form_gives_the_line_where_it_is(tmp_path, form):
    path = folder = tmp_path / "PHOENIX 模型" / "Z-0.0"
    folder.mkdir(parents=True)
    if form.startswith("HiRes"):
        uneven = np.r_[np.arange(3000, 5000, 0.05), np.arange(5000, 10_000, 0.1)]
        place = folder.parent if form.endswith("above") else folder
        fits.PrimaryHDU(uneven).writeto(place / WAVELENGTH_FILE)
        write(folder / name(3500), one_line(uneven))
    elif form == "A1":
        write(folder / name(3500), one_line(3000 + 0.1 * np.arange(70_000)), 3000, 0.1)
    else:
        write(folder / name(3500), one_line(FINE), np.log(FINE[0]))
    for other in (
        name(6100),
        name(3500, 2.5),
        name(3500, 4, "-0.5"),
        name(3500, 4, "-0.0.Alpha=+0.20"),
    ):
        (folder / other).write_text("never read")
    if "zip" in form:
        path = type(folder)(zipped(folder))
        shutil.rmtree(folder)
        path = path if form == "zip" else path.parent

    (model,) = read_grid(path)
    near = np.abs(WAVELENGTH - 6000) < 15
    depth = 1 - model.light.flux[near] / np.nanmedian(model.light.flux)
    assert (model.teff, model.logg) == (3500, 4.5)
    assert depth.sum() * 6000 * PIXEL_WIDTH == pytest.approx(1, abs=0.01)
    assert np.average(WAVELENGTH[near], weights=depth) == pytest.approx(6000, abs=0.05)


def test_bad_grids_are_refused_with_the_cause(tmp_path):
    with pytest.raises(SpecTTError, match="holds no solar-abundance"):
        read_grid(tmp_path)
    with pytest.raises(SpecTTError, match=r"absent\.zip: not readable"):
        read_grid(tmp_path / "absent.zip")
    model = tmp_path / name(3500)
    write(model, one_line(FINE))
    with pytest.raises(SpecTTError, match=WAVELENGTH_FILE):
        read_grid(tmp_path)
    whole = model.read_bytes()
    for damaged in (whole[:9000], b"<html>Not found</html>", b""):
        model.write_bytes(damaged)
        with pytest.raises(SpecTTError, match=r"lte03500.*not readable"):
            read_grid(tmp_path)
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as big:
        big.writestr(name(3500), bytes(65 << 20))
    with pytest.raises(SpecTTError, match="larger than 64 MB"):
        read_grid(tmp_path / "big.zip")


def write_dwarfs(folder, temperatures):
    folder.mkdir()
    for teff in temperatures:
        flux = np.interp(FINE[::5], WAVELENGTH, typical_light(teff).flux)
        write(folder / name(teff), flux, np.log(FINE[0]), 5 * STEP)


def test_the_adapted_library_has_the_papers_noise_and_reddening(tmp_path):
    write_dwarfs(tmp_path / "grid", [3300])
    library = recipe.adapted_library(read_grid(tmp_path / "grid"))
    errors, wide = (library[column].reshape(10, 6) for column in ("eL_TiO9b", "L_TiO1b"))
    assert errors[0] * recipe.SIGNAL_TO_NOISE == pytest.approx(errors[0, 0] * 30, rel=0.05)
    assert abs(wide[-1, -1] - wide[0, -1]) > 3 * library["eL_TiO1b"][5]


def test_too_few_models_are_refused(tmp_path, capsys):
    write_dwarfs(tmp_path / "grid", [3300, 3400])
    assert run(["train", "teff", "--phoenix", f"{tmp_path}/grid", "-o", f"{tmp_path}/new"]) == 1
    assert "have 2 temperatures" in capsys.readouterr().err
    assert not (tmp_path / "new").exists()


def test_a_partial_grid_reports_only_inside_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "FINE_GRID", ((50,), (3,), (0.1, 0.5)))
    monkeypatch.setattr(recipe, "COARSE_GRID", ((7,), (10,), (0.5,)))
    write_dwarfs(tmp_path / "grid", range(3000, 4300, 100))
    card = recipe.train_on_phoenix(tmp_path / "grid", tmp_path / "new", coarse=True)
    assert "| 7 | 10 | 0.5 |" in card
    model = load_model(tmp_path / "new")
    assert model.thermometer.limits == (3200, 4000)
    inside, hot = (analyse(simulate_star("dwarf", t, 150, 1), model).values for t in (3500, 5800))
    assert inside["Teff"] == pytest.approx(3500, abs=120)
    assert (hot["Teff"], hot["status"]) == (None, Status.out_of_range.name)


def test_the_recipe_on_real_models_in_goettingens_format(data, tmp_path, capsys):
    folder = tmp_path / "PHOENIX-ACES-AGSS-COND-2011_R10000FITS_Z-0.0"
    folder.mkdir()
    with np.load(data / "phoenix" / "husser_R10000_5140-9300.npz") as stored:
        grid = dict(stored)
    fine = FINE[(grid["wavelength"][0] < FINE) & (grid["wavelength"][-1] > FINE)]
    solar = np.flatnonzero(grid["feh"] == 0)
    for at in solar:
        flux = np.interp(fine, grid["wavelength"], grid["flux"][at])
        write(folder / name(grid["teff"][at], grid["logg"][at]), flux, np.log(fine[0]))
    assert run(["train", "teff", "--phoenix", zipped(folder), "-o", f"{tmp_path}/new"]) == 0
    card = capsys.readouterr().out
    assert f"{len(solar) * 60:,} spectra" in card
    assert int(re.search(r"\| test \| (\d+)", card)[1]) < 66

    model = load_model(tmp_path / "new")
    assert "L_TiO1b" not in model.thermometer.inputs
    flux = grid["flux"][solar[grid["teff"][solar] == 3500][0]]
    star = Spectrum(grid["wavelength"], flux, (200 / flux) ** 2, resolving_power=10_000)
    assert analyse(star, model).values["Teff"] == pytest.approx(3500, abs=50)
