"""Every action in every state, small screens, the manual's keys, and starting up."""

import ctypes
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from PySide6.QtCore import QRect, QTimer
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel

from spectt.cli import run
from spectt.gui.actions import ACTIONS, MENUS, key_list
from spectt.gui.widgets import Line
from spectt.project import Project
from tests.plots.test_links import lockfile  # noqa: F401


def test_no_name_or_key_is_used_twice():
    names = [action.name for menu in MENUS for action in menu.actions()]
    keys = [key for action in ACTIONS.values() for key in action.keys.split()]
    assert [item for item, count in Counter(names + keys).items() if count > 1] == []


def test_the_manual_lists_exactly_the_keys():
    page = Path(__file__).parents[2].joinpath("docs", "vetting.md").read_text(encoding="utf-8")
    expected = [
        f"| {', '.join(f'`{key}`' for key in keys)} | {text} |"
        for actions in key_list().values()
        for keys, text in actions
    ]
    listed = re.findall(r"^\| `.*", page.partition("## Keys")[2].partition("\n## ")[0], re.M)
    assert listed == expected, "\n".join(expected)


@pytest.mark.parametrize("state", ["empty window", "empty project", "failed file", "candidate"])
def test_every_action_runs_without_a_traceback(launch, project_file, state, lockfile, monkeypatch):  # noqa: F811
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: True)
    if state == "empty project":
        project_file = project_file.with_name("nothing.spectt")
        Project(project_file, create=True).close()
    app = launch() if state == "empty window" else launch(project_file)
    dismiss = QTimer(interval=5)
    dismiss.timeout.connect(lambda: (open_ := QApplication.activeModalWidget()) and open_.reject())
    dismiss.start()
    ran = 0
    for name in [name for name in ACTIONS if name not in ("demo", "close", "quit", "paper")]:
        if state == "failed file" and app.browser.query.group != "failed":
            app.window.trigger("show_failed")
            app.settle()
        ran += app.window.commands[name].isEnabled()
        app.window.commands[name].trigger()
        app.settle()
        app.until(lambda: not QApplication.activeModalWidget())
    dismiss.stop()
    assert ran > (10 if state == "empty window" else 60)


def clipped(window):
    """Return the texts of labels and buttons that are too narrow, or outside the window."""
    found = []
    for widget in (*window.findChildren(QLabel), *window.findChildren(QAbstractButton)):
        if widget.isVisible() and widget.window() is window and not isinstance(widget, Line):
            place = QRect(widget.mapTo(window, widget.rect().topLeft()), widget.size())
            needs = max(map(widget.fontMetrics().horizontalAdvance, widget.text().split("\n")))
            wraps = isinstance(widget, QLabel) and widget.wordWrap()
            if not window.rect().contains(place) or (needs > widget.width() and not wraps):
                found.append(widget.text())
    return found


def test_nothing_is_clipped_on_a_small_laptop(app):
    app.press("4", "Left")
    app.window.banner.warn("A long message. " * 20)
    app.settle()
    assert app.window.size().toTuple() == (1366, 700)
    assert clipped(app.window) == []
    assert app.bench.view.width() >= 660
    for name in ("keys", "export", "limits", "prior", "about"):
        app.menu(name)
        dialog = app.dialog()
        assert QRect(0, 0, 1366, 700).contains(dialog.rect()), name
        assert clipped(dialog) == []
        dialog.reject()


def test_the_window_opens_without_the_heavy_libraries(tmp_path):
    code = (
        "import sys, pathlib; from spectt.gui import app; from spectt.gui.state import autosave;"
        "autosave.data_folder = lambda: pathlib.Path(sys.argv[1]);"
        "window = app.open_window([]); print(*sys.modules); window.close()"
    )
    done = subprocess.run([sys.executable, "-c", code, tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    loaded = set(done.stdout.split())
    assert "spectt.gui.window" in loaded
    assert not loaded & {"numba", "astropy", "scipy", "matplotlib", "pyarrow", "spectt.analysis"}


@pytest.mark.skipif(sys.platform != "linux", reason="the check is for Linux")
def test_a_missing_library_or_display_is_named_and_commands_still_work(
    monkeypatch, capsys, folder, tmp_path
):
    load = ctypes.CDLL

    def without_cursor(name, *rest, **more):
        return load("no such library" if "xcb-cursor" in str(name) else name, *rest, **more)

    monkeypatch.setattr(ctypes, "CDLL", without_cursor)
    kept = {k: v for k, v in os.environ.items() if "DISPLAY" not in k and k != "QT_QPA_PLATFORM"}
    monkeypatch.setattr(os, "environ", kept)
    assert run([]) == 1
    assert "no display" in capsys.readouterr().err
    kept["DISPLAY"] = "never opened"
    assert run(["demo"]) == 1
    assert re.search("apt install .*libxcb-cursor0", capsys.readouterr().err)
    assert run(["classify", str(folder / "00.fits"), "-o", str(tmp_path / "out.csv")]) == 0
