import gc
import shutil
import threading
from dataclasses import replace

import pytest
from PySide6.QtCore import QEvent, Qt, QThreadPool, QTimer
from PySide6.QtWidgets import QApplication

from spectt.batch import Batch
from spectt.gui.state import autosave
from spectt.gui.window import Window
from spectt.io import lamost
from spectt.project import Project
from spectt.spectrum import Identity
from spectt.training.simulate import simulate_star
from tests.gui.driver import Driver

#: Six T Tauri stars and five others. "wtts-again" is a second epoch of "wtts-1".
STARS = {
    "ctts-1": ("ctts", 3500),
    "ctts-2": ("ctts", 3900),
    "wtts-1": ("wtts", 3300),
    "wtts-again": ("wtts", 3300),
    "wtts-2": ("wtts", 3600),
    "wtts-3": ("wtts", 3800),
    "dwarf-1": ("dwarf", 3400),
    "dwarf-2": ("dwarf", 4300),
    "dwarf-3": ("dwarf", 4800),
    "active-1": ("active", 3200),
    "giant-1": ("giant", 4400),
}


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """The stars as LAMOST files, and a file that is cut off."""
    folder = tmp_path_factory.mktemp("光谱 of stars")
    for number, (name, (kind, teff)) in enumerate(STARS.items()):
        place = number - (name == "wtts-again")
        identity = Identity(obsid=100 + number, designation=name, ra=80.0 + place, dec=5.0)
        spectrum = replace(simulate_star(kind, teff, 90 + 4 * number, number), identity=identity)
        lamost.write(folder / f"{number:02d}.fits", spectrum)
    (folder / "cut.fits").write_bytes((folder / "00.fits").read_bytes()[:9000])
    return folder


@pytest.fixture(scope="session")
def analysed(folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("analysed") / "survey.spectt"
    with Project(path, create=True) as project:
        Batch(project, [folder]).run()
    return path


@pytest.fixture
def project_file(analysed, tmp_path):
    return shutil.copyfile(analysed, tmp_path / analysed.name)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Keeps settings and automatic projects away from those of whoever runs the tests."""
    monkeypatch.setattr(autosave, "data_folder", lambda: tmp_path / "home")
    return tmp_path / "home"


@pytest.fixture
def launch(qtbot, home):
    """Opens windows. After the test it closes them, and fails if a thread or a timer lives on."""
    QApplication.setAttribute(Qt.ApplicationAttribute.AA_DontUseNativeDialogs)
    threads, windows = set(threading.enumerate()), []

    def start(*paths, demo=False):
        windows.append(window := Window())
        window.resize(1366, 700)
        if not window.settings.contains("columns"):
            window.bench.reset_layout()
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        window.start([str(path) for path in paths], demo)
        driver = Driver(qtbot, window)
        driver.settle()
        return driver

    yield start
    for window in windows:
        window.close()
        assert not any(pool.activeThreadCount() for pool in window.findChildren(QThreadPool))
        timers = window.findChildren(QTimer)
        assert not [one.parent() for one in timers if one.isActive() and not one.isSingleShot()]
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect(1)
    # Python lists Qt's own threads as dummies for ever.
    started = set(threading.enumerate()) - threads
    assert not [thread for thread in started if not isinstance(thread, threading._DummyThread)]


@pytest.fixture
def app(launch, project_file):
    """A window on the analysed stars, with the six candidates listed."""
    return launch(project_file)
