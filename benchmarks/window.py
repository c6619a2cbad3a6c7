"""The window's speed: start-up, key press to painted spectrum, a large project, and stalls.

    python benchmarks/window.py [--rows 2000000] [--keep FILE.spectt] [--spectra FOLDER]

It needs a display; `xvfb-run -s "-screen 0 1366x768x24"` will do. A stall is the longest time
that a 1 ms timer of the interface had to wait. On a busy machine, trust the CPU times in
brackets. Each part runs in a process of its own.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the `spectt` command does.

SECONDS = 8
#: Seconds between keys: a held key repeats this fast. Verdict keys do not repeat, and are tapped.
HELD, TAPPED = 0.033, 0.2
BATCH_FILES = 40_000

_BARE = """
from PySide6.QtWidgets import QApplication, QMainWindow
app = QApplication([]); window = QMainWindow(); window.show()
app.processEvents(); print(flush=True)
"""


def clocks() -> tuple[float, float]:
    return time.perf_counter(), time.process_time()


class Bench:
    """A window, with a watch on its stalls."""

    def __init__(self, home: str) -> None:
        from PySide6.QtCore import Qt, QTimer
        from PySide6.QtWidgets import QApplication

        from spectt.gui.app import open_window
        from spectt.gui.state import autosave

        autosave.data_folder = lambda: Path(home)
        self.window = open_window([])
        self.window.resize(1366, 730)
        self.window.activateWindow()
        self.app = QApplication.instance()
        self.session, self.spectra = self.window.session, self.window.session.spectra
        self.restart()
        self._pulse = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer, timeout=self._tick)
        self._pulse.start()
        self.until(self.window.isActiveWindow)

    def _tick(self) -> None:
        before, self._beat = self._beat, clocks()
        self._stall = [
            max(old, b - a) for old, a, b in zip(self._stall, before, self._beat, strict=True)
        ]

    def restart(self) -> None:
        self._stall, self._beat = [0.0, 0.0], clocks()

    def until(self, condition: Callable[[], object]) -> None:
        from PySide6.QtCore import QEventLoop

        while not condition():
            self.app.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def rest(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        self.until(lambda: time.perf_counter() > end)

    def drawn(self) -> bool:
        """Whether the current spectrum is painted; all that was due is painted in the same pass."""
        return self.spectra.row == self.session.browser.current and self.spectra.painted

    def listed(self) -> bool:
        return self.session.browser.listing.query is self.session.browser.query

    def report(self, label: str, text: str) -> None:
        wall, cpu = (1e3 * seconds for seconds in self._stall)
        print(f"{label:38}{text:36}stall {wall:4.0f} ms (CPU {cpu:.0f})", flush=True)
        self.restart()

    def timed(self, label: str, action: Callable[[], object], done: Callable[[], object]) -> None:
        start = clocks()
        action()
        self.until(done)
        self.app.processEvents()
        wall, cpu = (1e3 * (b - a) for a, b in zip(start, clocks(), strict=True))
        self.rest(0.6)  # The plots and the spectrum follow, and their stalls count too.
        self.report(label, f"{wall:6.0f} ms (CPU {cpu:.0f})")

    def keys(self, label: str, key: str, pace: float = HELD) -> None:
        import numpy as np
        from PySide6.QtGui import QKeySequence
        from PySide6.QtTest import QTest

        times, used = [], []
        for _ in range(round(SECONDS / pace)):
            row, start, cpu = self.spectra.row, time.perf_counter(), time.thread_time()
            QTest.keySequence(self.window, QKeySequence(key))
            self.until(lambda row=row: self.drawn() and self.spectra.row != row)
            times.append(time.perf_counter() - start)
            used.append(time.thread_time() - cpu)
            self.rest(max(pace - times[-1], 0.002))
        median, slow = np.percentile(times, [50, 95]) * 1e3
        self.report(label, f"{median:6.1f} ms (95%: {slow:.0f}; CPU {np.median(used) * 1e3:.1f})")


def start(home: str) -> None:
    bench = Bench(home)
    bench.app.processEvents()
    print(flush=True)
    bench.window.close()


def vetting(home: str, folder: str, many: str) -> None:
    bench = Bench(home)
    window, session = bench.window, bench.session
    bench.restart()
    bench.timed(
        "Drop a folder, to the first spectrum",
        lambda: (window.open([folder]), window.trigger("show_all")),
        lambda: bench.spectra.result and bench.drawn(),
    )
    bench.until(lambda: not session.jobs.queue)
    window.trigger("first")
    bench.rest(1)
    bench.report("The rest of that batch", "")
    bench.keys("Next, held down", "Right")
    window.trigger("bands")
    bench.keys("Next, held down, all 75 bands", "Right")
    window.trigger("bands")
    window.trigger("bands")
    bench.keys("Accept, written to disk", "A", TAPPED)

    window.open([many])
    total = session.browser.listing.total
    bench.restart()
    bench.until(lambda: session.browser.listing.total > total + 500)
    bench.keys("Next, held down, during a batch", "Right")
    bench.keys("Accept, during a batch", "A", TAPPED)
    if not session.jobs.queue:
        print("The batch ended before the keys did: give --batch more spectra.")
    window.close()


def large(home: str, path: str) -> None:
    import psutil

    from spectt.project import Project

    with Project(path) as project:  # A kept project would go on at a row that has no pixels.
        project.remember("window", ("", None))
    bench = Bench(home)
    window, browser = bench.window, bench.session.browser
    bench.restart()
    bench.timed("Open the large project", lambda: window.open([path]), bench.listed)
    bench.until(lambda: bench.spectra.result and bench.drawn())
    bench.report("Its first spectrum", "")
    peak = 0
    for label, changes in {
        "Filter: all spectra": {"group": "all"},
        "Sort by Teff": {"sort": "Teff"},
        "Sort by Li": {"sort": "EW_Li", "descending": False},
        "Filter: ranges of Teff and S/N": {"ranges": {"Teff": (3000, 4000), "snr": (30, 500)}},
        "Filter: unvetted candidates": {"group": "candidates", "unvetted": True, "ranges": {}},
        "Search": {"group": "all", "search": "J0512"},
        "Search, one more letter": {"search": "J05123"},
        "Sort by name": {"search": "", "sort": "name"},
        "Sort by name, reversed": {"sort": "name", "descending": True},
        "Filter: candidates by p": {"group": "candidates", "sort": "p"},
    }.items():
        bench.timed(label, lambda changes=changes: browser.ask(**changes), bench.listed)
        peak = max(peak, psutil.Process().memory_info().rss)
    window.trigger("first")
    bench.rest(0.5)
    bench.keys("Next, held down", "Right")
    if sys.platform == "linux":
        import resource

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(f"{browser.listing.total:,} rows; peak memory {peak / 1e6:.0f} MB")
    window.close()


def seconds_to_first_line(command: list[str]) -> float:
    times = []
    for _ in range(5):
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            times.append(time.perf_counter() - began)
    return sorted(times)[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--keep", type=Path, help="build the project here, or use it if it exists")
    parser.add_argument("--spectra", type=Path, help="at least 800; by default simulated ones")
    parser.add_argument("--batch", type=Path, help="distinct spectra to analyse meanwhile")
    parser.add_argument("--only", choices=("start", "vetting", "large"))
    options = parser.parse_args()
    from project import build

    from spectt.training.simulate import write_simulated

    with tempfile.TemporaryDirectory() as scratch:

        def part(name: str, *paths: Path) -> list[str]:
            return [sys.executable, __file__, "--part", name, f"{scratch}/{name}", *map(str, paths)]

        if options.only in (None, "start"):
            bare = seconds_to_first_line([sys.executable, "-c", _BARE])
            ours = seconds_to_first_line(part("start"))
            print(f"Start to a usable window: {ours:.2f} s; an empty Qt window: {bare:.2f} s")
        if options.only in (None, "vetting"):
            folders = []
            for given, count in ((options.spectra, 1000), (options.batch, BATCH_FILES)):
                folders.append(given or Path(scratch, str(count)))
                if not given:
                    write_simulated(folders[-1], count, seed=count)
            subprocess.run(part("vetting", *folders), check=True)
        if options.only in (None, "large"):
            path = options.keep or Path(scratch, "large.spectt")
            if not path.exists():
                build(path, options.rows)
            subprocess.run(part("large", path), check=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--part"]:
        {"start": start, "vetting": vetting, "large": large}[sys.argv[2]](*sys.argv[3:])
    else:
        main()
