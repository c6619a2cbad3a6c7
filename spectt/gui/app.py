"""Starting the application."""

import gc
import signal
import sys
from types import TracebackType

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication

from spectt.gui.state import autosave
from spectt.gui.state.events import Lane
from spectt.gui.window import Window
from spectt.version import __version__

#: Seconds that a worker thread may keep the interpreter from the interface; Python's default,
#: 5 ms, would be paid again after each of the many calls into Qt that one repaint makes.
_SWITCH_INTERVAL = 0.0002


def open_window(paths: list[str], demo: bool = False) -> Window:
    """Show a window, in the running application or a new one."""
    if QApplication.instance() is None:
        QApplication(sys.argv[:1])
    QApplication.setApplicationName("SpecTT")
    QApplication.setApplicationVersion(__version__)
    QApplication.setDesktopFileName("spectt")
    sys.setswitchinterval(_SWITCH_INTERVAL)
    gc.set_threshold(50_000)  # A full search of numba's objects for cycles is a visible stall.
    window = Window()
    window.show()
    window.start(paths, demo)
    window.tasks.submit(Lane.OUTPUT, autosave.prune, lambda _: None, lambda _: None)
    return window


def main(paths: list[str], demo: bool) -> int:
    """Run the application until its window is closed."""
    window = open_window(paths, demo)

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        sys.__excepthook__(kind, error, trace)
        window.banner.warn(f"Unexpected {kind.__name__}: {error}. Your verdicts so far are saved.")

    sys.excepthook = report
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: QTimer.singleShot(0, window.close))
    # Python runs a signal's handler only when it runs at all.
    pulse = QTimer(window, interval=250)
    pulse.timeout.connect(lambda: None)
    pulse.start()
    return QApplication.exec()
