"""Opening things, running batches, and changing the model."""

import shutil
import tarfile
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from astropy.table import Table

from spectt import analyse, read
from spectt.batch import runner
from spectt.batch.workers import InProcess
from spectt.gui.state import analysing
from spectt.paths import bundled
from spectt.project import Project
from spectt.training.simulate import simulate_star
from tests.gui.conftest import STARS


def test_from_a_folder_to_exported_candidates_by_mouse(launch, folder, tmp_path):
    app = launch()
    app.click(app.window.welcome.buttons["open_folder"])
    app.give_path(folder)
    names = app.cells("name")
    assert set(names) == {name for name in STARS if "tts" in name}
    assert [kind[:4] for kind in app.cells("class")] == [name[:4].upper() for name in names]
    app.click_row(names.index("ctts-1"))
    expected = analyse(read(folder / "00.fits"))
    assert f"{expected.Teff:.0f} ± " in app.bench.card.summary.temperature
    assert app.bench.card.summary.call == "CTTS candidate"
    app.click(app.bench.panel.buttons["accept"])
    app.menu("export")
    app.choose("Export")
    app.give_path(tmp_path / "out")
    table = Table.read(tmp_path / "out.csv")
    assert set(table["designation"]) == set(names)
    assert list(table["designation"][table["verdict"].filled("") == "accept"]) == ["ctts-1"]


def test_dropping_an_archive_a_catalogue_and_a_single_file(launch, folder, tmp_path):
    with tarfile.open(tmp_path / "night.tar.gz", "w:gz") as archive:
        for name in ("00.fits", "06.fits"):
            archive.add(folder / name, name)
    app = launch()
    app.drop(tmp_path / "night.tar.gz")
    assert (app.cells("name"), app.browser.listing.total) == (["ctts-1"], 2)
    (tmp_path / "gaia.csv").write_text(
        "ra,dec,parallax,parallax_error,ruwe,phot_rp_mean_mag,bp_rp\n80,5,10,0.1,1,12,2.5\n"
    )
    app.drop(tmp_path / "gaia.csv")
    assert "1 of 2 spectra matched" in app.banner
    assert app.browser.listing.columns["M_RP"][app.browser.current] == pytest.approx(7, abs=0.05)
    app.drop(folder / "07.fits")
    assert (app.on_screen, app.browser.listing.total) == ("dwarf-2", 3)


def test_what_cannot_be_opened_is_explained_and_leaves_the_project_open(app, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "text.spectt").write_text("no database " * 50)
    for name, cause in (
        ("gone", "no such file"),
        ("empty", "No spectra were found"),
        ("text.spectt", "not a SpecTT project"),
    ):
        app.drop(tmp_path / name)
        assert cause in app.banner
        assert name in app.banner
        app.press("Esc")
        assert (app.banner, len(app.cells("name"))) == ("", 6)


def test_an_ambiguous_file_is_read_as_the_dialog_is_told(launch, tmp_path):
    star = simulate_star("wtts", 3600, 90)
    # Padded so that these numbers would be optical both as Å and as nm.
    beyond = np.arange(9200.0, 95000, 50)
    wavelength = np.append(star.wavelength, beyond) / 10
    flux = np.append(star.flux, np.full(len(beyond), star.flux[-100]))
    np.savetxt(tmp_path / "star.txt", np.column_stack([wavelength, flux]), header="wave flux")
    app = launch(tmp_path / "star.txt")
    dialog = app.dialog()
    assert "star.txt" in dialog.text.text()
    assert not dialog.ok.isEnabled()
    app.choose("Nanometres")
    app.choose("Read")
    assert app.spectra.result, app.spectra.message
    assert app.spectra.result.Teff == pytest.approx(analyse(star).Teff, abs=100)
    assert app.browser.listing.total == 1


@pytest.fixture
def slow_batch(monkeypatch):
    """Makes batches read two files for each time that the semaphore is released."""
    turns = threading.Semaphore(0)

    class Gated(InProcess):
        def __init__(self, job, count):
            super().__init__(job)
            self.thread, self.closed = ThreadPoolExecutor(1), False

        def submit(self, items):
            return self.thread.submit(self.work, items)

        def work(self, items):
            while not (self.closed or turns.acquire(timeout=0.01)):
                pass
            return None if self.closed else super().submit(items).result()

        def close(self):
            self.closed = True
            self.thread.shutdown()

    for name, value in {"Processes": Gated, "_FIRST_TASK": 2, "_TASK_FILES": 2}.items():
        monkeypatch.setattr(runner, name, value)
    return turns


def test_vetting_pausing_cancelling_and_finishing_a_batch(launch, folder, slow_batch):
    app = launch()
    status = app.window.status
    app.drop(folder, wait=False)
    slow_batch.release()
    app.until(lambda: app.spectra.painted and app.spectra.result)
    first = app.on_screen
    app.until(lambda: " of 12" in status.progress.text() and status.pause.isVisible())
    assert app.browser.listing.total < 12

    listed = len(app.cells("name"))
    slow_batch.release(3)
    app.until(lambda: len(app.cells("name")) > listed)
    assert app.on_screen == first  # New rows never take the spectrum from under the keys.
    app.tap("A")
    assert list(app.on_disk()) == [first]

    app.click(status.cancel)
    assert app.browser.listing.total < 12
    slow_batch.release(100)
    app.click(status.go_on)
    assert app.browser.listing.total == 12
    assert list(app.on_disk()) == [first]
    assert not status.go_on.isVisible()


def test_a_paused_batch_says_so_and_goes_on(launch, folder, slow_batch):
    app = launch()
    app.drop(folder, wait=False)
    app.until(app.window.status.pause.isVisible)
    app.tap("P")
    slow_batch.release(100)
    app.until(lambda: "paused" in app.window.status.progress.text())
    app.qtbot.wait(300)
    assert len(app.session.project) < 12
    assert app.window.status.pause.text() == "Resume"
    assert app.session.unfinished
    app.click(app.window.status.pause)
    assert (app.browser.listing.total, app.session.unfinished) == (12, False)


def test_closing_during_a_batch_loses_nothing(launch, folder, slow_batch):
    app = launch()
    app.drop(folder, wait=False)
    slow_batch.release()
    app.until(lambda: app.spectra.painted and app.spectra.result)
    judged = app.on_screen
    app.tap("A")
    app.window.close()
    slow_batch.release(100)
    again = launch(folder)
    assert (again.browser.listing.total, list(again.on_disk())) == (12, [judged])


def test_a_new_prior_during_a_batch_applies_to_every_row(launch, folder, slow_batch):
    app = launch()
    app.drop(folder, wait=False)
    slow_batch.release()
    app.until(lambda: app.browser.listing.total)
    app.window.analysing.set_model(prior=0.3)
    slow_batch.release(100)
    app.settle()
    expected = [analyse(read(path), prior=0.3).p for path in sorted(folder.glob("[01]*"))]
    project = app.session.project
    stored = project.columns(["p"], project.rows(ordered=True))["p"]
    assert stored[:11] == pytest.approx(np.array(expected, float), rel=1e-3, nan_ok=True)


def test_switching_prior_and_model_changes_table_and_card_but_no_verdict(app, folder, tmp_path):
    app.press("A", "Ctrl+2")
    judged = app.on_disk()
    app.click_row(app.cells("name").index("dwarf-1"))
    star = read(folder / "06.fits")

    def agrees(*settings):
        expected = analyse(star, *settings)
        stored = app.browser.listing.columns["p"][app.browser.current]
        return [app.spectra.result.p, stored] == pytest.approx([expected.p] * 2, rel=1e-3, abs=0)

    app.click(app.window.status.model)
    app.type("0.25")
    app.choose("Apply")
    assert agrees("refined", 0.25)
    app.menu("paper")
    assert agrees("paper")
    assert app.window.commands["paper"].isChecked()

    app.menu("own_model")
    app.give_path(tmp_path)
    assert app.banner
    assert app.session.model == "paper"
    app.menu("own_model")
    app.give_path(shutil.copytree(bundled("models", "refined"), tmp_path / "mine"))
    assert agrees("refined", 0.25)
    assert app.on_disk() == judged


def test_a_changed_file_is_drawn_anew_and_does_not_inherit_the_verdict(launch, folder, tmp_path):
    (mine := tmp_path / "mine").mkdir()
    shutil.copy(folder / "00.fits", mine / "star.fits")
    app = launch(mine)
    app.press("A")
    shutil.copy(folder / "04.fits", mine / "star.fits")
    app.press("F5")
    assert (app.on_screen, app.cells("mark")) == ("wtts-2", [""])


def test_the_demo_is_labelled_and_real_spectra_never_join_it(launch, folder, monkeypatch):
    monkeypatch.setattr(analysing, "DEMO_SPECTRA", 8)
    app = launch(demo=True)
    assert app.browser.listing.total == 8
    assert app.window.status.simulated.isVisible()
    assert "simulated" in app.window.windowTitle()
    demo = app.session.project.path
    app.drop(folder / "00.fits")
    assert (app.browser.listing.total, app.window.status.simulated.isVisible()) == (1, False)
    with Project(demo) as project:
        assert len(project) == 8
