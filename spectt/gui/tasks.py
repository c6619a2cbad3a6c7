"""Thread pools and timers behind the models' `Scheduler`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Qt, QThreadPool, QTimer, Signal

from spectt.errors import SpecTTError
from spectt.gui.state.events import Lane

#: A second thread for spectra, so that the selected one never waits for a slow neighbour.
_THREADS = {Lane.SPECTRA: 2, Lane.TABLE: 1, Lane.ANALYSIS: 1, Lane.OUTPUT: 1}


class Tasks(QObject):
    """Runs work off the interface thread, and hands the outcome back on it."""

    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pools = {lane: QThreadPool(self, maxThreadCount=n) for lane, n in _THREADS.items()}
        self._timers: dict[Callable[[], object], QTimer] = {}
        self._closed = False
        self.pending = 0
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    def submit(
        self,
        lane: Lane,
        work: Callable[[], Any],
        done: Callable[[Any], object],
        failed: Callable[[str], object],
    ) -> None:
        """See `Scheduler.submit`."""

        def run() -> None:
            outcome: Callable[[], object]
            try:
                outcome = partial(done, work())
            except (SpecTTError, OSError) as error:
                outcome = partial(failed, str(error))
            except Exception as error:
                outcome = partial(_fail_and_raise, failed, error)
            self._finished.emit(outcome)

        if not self._closed:
            self.pending += 1
            self._pools[lane].start(run)

    def later(self, seconds: float, call: Callable[[], object]) -> None:
        """See `Scheduler.later`."""
        if call not in self._timers:
            self._timers[call] = QTimer(self, singleShot=True)
            self._timers[call].timeout.connect(lambda: call())
        if not (self._closed or self._timers[call].isActive()):
            self._timers[call].start(round(1000 * seconds))

    def close(self) -> None:
        """Wait for the work that was submitted, and deliver nothing more."""
        self._closed = True
        for timer in self._timers.values():
            timer.stop()
        for pool in self._pools.values():
            pool.waitForDone()

    def _deliver(self, outcome: Callable[[], object]) -> None:
        self.pending -= 1
        if not self._closed:
            outcome()


def _fail_and_raise(failed: Callable[[str], object], error: Exception) -> None:
    failed(f"Unexpected {type(error).__name__}: {error}")
    raise error
