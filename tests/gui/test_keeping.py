"""Nothing is lost: automatic projects, saving, merging, and what is remembered."""

import shutil
import signal
import subprocess
import sys
import tempfile

from spectt.gui.state import autosave
from spectt.gui.theme import apply_theme, colours
from spectt.project import Project, Verdict

_KILLED = """
import os, signal, sys
from pathlib import Path
from PySide6.QtTest import QTest
from spectt.gui.app import open_window
from spectt.gui.state import autosave

autosave.data_folder = lambda: Path(sys.argv[1])
window = open_window([sys.argv[2]])
window.activateWindow()
spectra = window.session.spectra
for key in "ar":
    while window.tasks.pending or not (spectra.result and spectra.painted):
        QTest.qWait(5)
    print(spectra.result.designation, flush=True)
    QTest.keyClick(window, key)
os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
"""


def test_after_kill_9_it_offers_to_go_on_where_it_was(launch, home, folder):
    command = [sys.executable, "-c", _KILLED, home, folder]
    killed = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert killed.returncode in (-9, signal.SIGTERM), killed.stderr
    first, second = killed.stdout.split()
    app = launch()
    assert "verdicts are safe" in app.banner
    app.click(app.window.banner.offer)
    said = {name: one.verdict for name, one in app.on_disk().items()}
    assert said == {first: "accept", second: "reject"}
    assert app.on_screen == app.cells("name")[2]


def test_a_clean_exit_remembers_the_project_the_place_the_layout_and_the_theme(app, launch):
    app.press("Ctrl+2", "Right", "Right", "D", "B", "T")
    app.menu("dark")
    app.bench.middle.setSizes([1, 1])
    place, sizes, options = app.on_screen, app.bench.middle.sizes(), app.bench.view.options
    app.window.close()
    apply_theme("light")
    again = launch()
    assert not again.banner
    again.press("Return")
    assert (again.on_screen, len(again.cells("name"))) == (place, 12)
    assert (again.bench.middle.sizes(), again.bench.diagram) == (sizes, "lithium")
    assert again.bench.view.options == options
    assert colours().window == "#22262d"
    again.press("Ctrl+W")
    again.window.recent_menu.aboutToShow.emit()
    again.window.recent_menu.actions()[0].trigger()
    again.settle()
    assert again.on_screen == place


def test_save_as_moves_the_work_and_never_replaces_a_project(launch, folder, project_file, home):
    app = launch(folder)
    names = app.cells("name")
    app.press("A", "Ctrl+S")
    before = project_file.read_bytes()
    app.give_path(project_file)
    assert "exists" in app.banner
    assert project_file.read_bytes() == before
    app.press("Ctrl+S")
    app.give_path(project_file.with_name("mine"))
    assert app.on_screen == names[1]
    app.press("R")
    assert set(app.on_disk(project_file.with_name("mine.spectt"))) == set(names[:2])
    app.press("Z", "Z")
    assert not app.on_disk(project_file.with_name("mine.spectt"))
    assert not list((home / "projects").iterdir())
    assert app.window.windowTitle() == "mine — SpecTT"


def test_old_automatic_projects_go_only_if_they_hold_no_verdict(home):
    paths = []
    for number in range(9):
        with autosave.create("folder") as project:
            paths.append(project.path)
            if number < 2:
                project.log.record([bytes(range(16))], Verdict(note="keep me"))
    autosave.prune()
    assert [path.exists() for path in paths].count(True) == 7
    assert all(path.exists() for path in paths[:2])


def test_it_works_and_warns_without_a_writable_home(launch, folder, home, tmp_path, monkeypatch):
    home.write_text("a file, so that nothing can be made beneath it")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    app = launch(folder / "00.fits")
    assert "Save project as" in app.banner
    app.press("A")
    assert list(app.on_disk()) == ["ctts-1"]


def test_merging_shows_the_agreement_and_a_queue_of_disagreements(app, project_file, tmp_path):
    theirs = shutil.copyfile(project_file, tmp_path / "second.spectt")
    rows, names = app.browser.listing.order, app.cells("name")
    note = '锂线, weak\nand "noisy" <b>'
    with Project(theirs) as project:
        project.record(rows[0], Verdict("accept", reviewer="second"))
        project.record(rows[1:3], Verdict("reject", "noise", note, reviewer="second"))
    app.session.vetting.reviewer = "first"
    app.press("A", "A", "A")
    app.menu("merge")
    app.give_path(theirs)
    assert "first and second agree on 1 of 3" in app.dialog().text.text()
    app.choose("Go through")
    assert (app.cells("name"), app.on_screen) == (names[1:3], names[1])
    assert "second: ✗ Rejected, noise" in app.bench.panel.opinions.text()
    app.press("C", "N")
    assert app.browser.standing(app.browser.current).disputed
    app.press("R")
    assert app.on_screen == names[2]
    app.press("A")
    app.until(lambda: app.browser.listing.counts["disputed"] == 0)
    said = app.on_disk()
    assert [(said[name].verdict, said[name].note) for name in names[1:3]] == [
        ("reject", note),
        ("accept", note),
    ]
