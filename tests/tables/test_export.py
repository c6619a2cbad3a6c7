"""From a project to tables, copies and checks."""

import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from astropy.table import Table

import spectt
from spectt.batch import Batch
from spectt.cli import run
from spectt.errors import SpecTTError
from spectt.io import lamost
from spectt.io.writers import SUFFIXES
from spectt.project import Project, Verdict, catalogue
from spectt.project.catalogue import checks
from spectt.project.export import Selection, copy_spectra, export, table
from spectt.spectrum import Identity
from spectt.training.simulate import simulate_star

GAIA = 2584290278794471937

#: Kind, star and S/N of obsid 1, 2, ...; star n lies at RA = 80 + n.
SPECTRA = [
    ("wtts", 0, 100),
    ("wtts", 0, 160),
    ("ctts", 1, 150),
    ("dwarf", 2, 100),
    ("dwarf", 3, 100),
]


def write(path, obsid, kind, star, snr):
    who = Identity(obsid=obsid, ra=80.0 + star, dec=-5.0, snr_g=9, snr_r=snr, snr_i=snr)
    lamost.write(path, replace(simulate_star(kind, 3700, snr, seed=obsid), identity=who))


def analyse(project, *paths):
    Batch(project, list(paths), model="paper", workers=1).run()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("survey")
    (folder / "spectra").mkdir()
    for obsid, given in enumerate(SPECTRA, 1):
        write(folder / f"spectra/{obsid}.fits.gz", obsid, *given)
    (folder / "spectra/9.fits").write_text("<html>")
    (folder / "lamost.csv").write_text(
        "combined_obsid|combined_gaia_source_id\n"
        + "".join(f"{n}|{GAIA + star}\n" for n, (_, star, _) in enumerate(SPECTRA[:4], 1))
    )
    (folder / "gaia.csv").write_text(
        "source_id,parallax,parallax_error,ruwe,bp_rp,phot_rp_mean_mag\n"
        f"{GAIA},10,0.1,1,2,11\n{GAIA + 1},4,0.1,1,2,15\n{GAIA + 2},0.5,0.01,1,2,15\n"
    )
    with Project(folder / "survey.spectt", create=True) as project:
        analyse(project, folder / "spectra")
    return folder


@pytest.fixture
def project(original, tmp_path):
    with Project(shutil.copy(original / "survey.spectt", tmp_path)) as opened:
        yield opened


@pytest.fixture
def joined(project, original):
    catalogue.attach(project, [original / "gaia.csv", original / "lamost.csv"])
    return project


def row(project, obsid):
    return int(project.rows()[project.columns(["obsid"])["obsid"] == obsid][0])


def obsids(project, **selection):
    return table(project, Selection(**selection))["obsid"].tolist()


def test_selections(joined):
    joined.record(row(joined, 1), Verdict("accept"))
    joined.record(row(joined, 3), Verdict("reject"))
    joined.record(row(joined, 4), Verdict("accept"))
    assert obsids(joined) == [1, 2, 3, 4, 5, None]
    assert obsids(joined, which="candidates") == [1, 2, 3]
    assert obsids(joined, which="accepted") == [1, 4]
    assert obsids(joined, cuts=True) == [1, 2, 3]
    assert obsids(joined, which="accepted", cuts=True) == [1]
    assert obsids(joined, rows=[row(joined, 5), row(joined, 2)]) == [5, 2]
    assert obsids(joined, rows=[], per_star=True) == []


def test_one_row_for_each_star(project):
    assert obsids(project, per_star=True) == [2, 3, 4, 5]
    project.record(row(project, 1), Verdict("accept"))
    assert obsids(project, per_star=True) == [1, 3, 4, 5]
    every = table(project, Selection(stars=True))
    (accepted,) = table(project, Selection("accepted", per_star=True))
    assert every["star"].tolist()[:5] == [1, 1, 2, 3, 4]
    assert (accepted["n_spectra"], accepted["n_TTS"]) == (2, 2)
    assert min(every["Teff"][:2]) < accepted["Teff_star"] < max(every["Teff"][:2])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_command_joins_and_carries_the_override(project, original, tmp_path, suffix):
    project.record(row(project, 3), Verdict("accept", note="=weak", tts_class="WTTS"))
    out = tmp_path / f"out{suffix}"
    catalogues = [f"--catalog={original / name}" for name in ("lamost.csv", "gaia.csv")]
    assert run(["export", str(project.path), "-o", str(out), "--candidates", *catalogues]) == 0
    found = Table.read(out, format="ascii.mrt" if suffix == ".mrt" else None)
    assert found["gaia_source_id"].tolist() == [GAIA, GAIA, GAIA + 1]
    assert found["flag_GaiaCMD"].tolist() == [1, 1, 0]
    last = found[2]
    assert (last["flag_CTTS"], last["flag_gCTTS"]) == (0, 1)
    assert (last["tts_class"], last["note"]) == ("WTTS", "=weak")
    if suffix == ".ecsv":
        assert found.meta["model_hash"] == spectt.load_model("paper").hash
        assert found.meta["catalogues"] == "lamost.csv, gaia.csv"


def test_nothing_that_a_project_came_from_is_overwritten(joined, original, tmp_path):
    for path in (original / "gaia.csv", original / "spectra/9.fits"):
        before = path.read_bytes()
        with pytest.raises(SpecTTError, match="one of the inputs"):
            export(joined, path, Selection("candidates"))
        assert path.read_bytes() == before


def test_without_a_catalogue(project):
    found = table(project)
    assert found["flag_GaiaCMD"].mask.all()
    assert "parallax" not in found.colnames
    with pytest.raises(SpecTTError, match="--catalog"):
        table(project, Selection(cuts=True))


def test_a_cancelled_join_changes_nothing(project, original):
    def cancel(_):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        catalogue.attach(project, [original / "lamost.csv"], cancel)
    assert table(project)["gaia_source_id"].mask.all()


def test_spectra_added_later_are_joined_too(joined, tmp_path):
    write(tmp_path / "again.fits", 4, "dwarf", 2, 60)
    analyse(joined, tmp_path / "again.fits")
    catalogue.attach(joined)
    assert sorted(table(joined)["parallax"].compressed()) == [0.5, 0.5, 4, 10, 10]


def test_a_raised_threshold_shows_everywhere_and_is_worked_out_afresh(joined):
    number = row(joined, 3)
    joined.store_joined({"p_thr_d": np.full(1, 1.5, "f4")}, [number])
    assert joined.columns(["flag_TTS"], [number])["flag_TTS"] == 0
    assert obsids(joined, which="candidates") == [1, 2]
    catalogue.attach(joined)
    assert obsids(joined, which="candidates") == [1, 2, 3]


def test_copies_are_the_original_files(project, original, tmp_path):
    folder = tmp_path / "copies"
    folder.mkdir()
    (folder / "1.fits.gz").write_text("another file")
    for _ in range(2):
        assert copy_spectra(project, folder) == 3
    copies = {path.name: path.read_bytes() for path in folder.iterdir()}
    one, two, three = ((original / f"spectra/{n}.fits.gz").read_bytes() for n in (1, 2, 3))
    expected = {"2-1.fits.gz": one, "2.fits.gz": two, "3.fits.gz": three}
    assert copies == {"1.fits.gz": b"another file", **expected}


def test_copies_from_an_archive_and_after_it_has_gone(original, tmp_path):
    with zipfile.ZipFile(tmp_path / "night.zip", "w") as archive:
        for name in ("3.fits.gz", "4.fits.gz"):
            archive.write(original / "spectra" / name, f"plate/{name}")
    source = original / "spectra/3.fits.gz"
    with Project(tmp_path / "night.spectt", create=True) as project:
        analyse(project, tmp_path / "night.zip")
        copy_spectra(project, tmp_path / "first")
        (tmp_path / "night.zip").rename(tmp_path / "elsewhere")
        with pytest.raises(SpecTTError, match=r"1 of 2 spectra could not be copied.*4\.fits"):
            copy_spectra(project, tmp_path / "second", Selection())
    assert (tmp_path / "first/3.fits.gz").read_bytes() == source.read_bytes()
    (kept,) = (tmp_path / "second").iterdir()
    copy, spectrum = spectt.read(kept), spectt.read(source)
    for name in ("wavelength", "flux", "ivar"):
        np.testing.assert_allclose(getattr(copy, name), getattr(spectrum, name), rtol=1e-6)
    assert copy.identity.ra == 81


def test_checks(joined, tmp_path, capsys):
    young, reference = tmp_path / "young.csv", tmp_path / "teff.csv"
    young.write_text("ra,dec\n80.0002,-5\n82,-5\n120,-5\n")
    rows = checks.sample(joined)
    share = checks.flagged_share(rows, young)
    assert (share.found, share.flagged) == (checks.Count(3, 2), checks.Count(2, 1))
    assert share.interval == pytest.approx((0.0945, 0.9055), abs=1e-4)
    assert checks.older_share(rows).flagged == checks.Count(1, 1)
    ours = table(joined, Selection(per_star=True))
    offsets = np.array([10, 30, 50, 400])
    Table({"ra": ours["RA"], "dec": ours["DEC"], "Teff": ours["Teff_star"] - offsets}).write(
        reference
    )
    found = checks.agreement(rows, reference)
    assert (found.stars, found.median, found.scatter) == pytest.approx((4, 40, 29.65), abs=0.01)
    weights = np.maximum(ours["e_Teff_star"], 10) ** -2.0
    assert found.mean == pytest.approx(np.average(offsets, weights=weights), abs=0.01)

    assert run(["check", str(joined.path), f"--young={young}", f"--teff={reference}"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "Recovery of young.csv in the list 3 spectra of 2 stars" in printed
    assert "median +40 K" in printed
    assert run(["check", str(joined.path), f"--teff={young}"]) == 1
    assert "no temperatures" in capsys.readouterr().err
