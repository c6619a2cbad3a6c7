"""CPU time to draw: a step to the next spectrum, the population diagrams and the saved figures.

Run ``python benchmarks/plots.py [FOLDER]``. Without a folder it simulates spectra.
"""

import gc
import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtWidgets import QApplication, QHBoxLayout, QWidget

import spectt
from spectt.columns import ALL_INDICES
from spectt.figures import save_pages
from spectt.figures.population import DIAGRAMS
from spectt.gui.plots.card import ResultCard
from spectt.gui.plots.population import PopulationPlot
from spectt.gui.plots.spectrum import SpectrumView
from spectt.result import Result
from spectt.training.simulate import simulate

SPECTRA, ROWS = 100, 2_000_000


def milliseconds(show: Callable[[Any], object], results: Sequence[Any]) -> np.ndarray:
    """Return the time to show and paint each result, after one to warm up."""
    times = []
    for result in (results[-1], *results):
        start = time.process_time()
        show(result)
        QApplication.processEvents()
        times.append(time.process_time() - start)
    return 1e3 * np.array(times[1:])


def steps(results: Sequence[Result], width: int, height: int) -> None:
    window, view, card = QWidget(), SpectrumView(), ResultCard()
    layout = QHBoxLayout(window)
    layout.addWidget(view, 1)
    layout.addWidget(card)
    view.set_options(bands=ALL_INDICES)
    plain = pg.PlotWidget()
    for widget in (window, plain):
        widget.resize(width, height)
        widget.show()

    def with_items(result: Result) -> None:
        plain.clear()
        plain.plot(result.detail.wavelength, result.detail.flux, connect="finite")
        for band in result.detail.bands.edges.reshape(-1, 2):
            plain.addItem(pg.LinearRegionItem(band, movable=False))

    ours = milliseconds(lambda one: (view.show_result(one), card.show_result(one)), results)
    baseline = np.median(milliseconds(with_items, results[:5]))
    print(
        f"step at {width} x {height}, 75 indices: median {np.median(ours):.1f} ms, 95th percentile "
        f"{np.percentile(ours, 95):.1f} ms; one plot of pyqtgraph items {baseline:.0f} ms"
    )


def populations() -> None:
    rng = np.random.default_rng(0)
    centres = {"Teff": 4500, "EW_Ha": -2, "EW_Li": 0.2, "RA": 180, "DEC": 30, "BP_RP": 2, "M_RP": 6}
    rows = {name: (at * rng.normal(1, 0.2, ROWS)).astype("f4") for name, at in centres.items()}
    chance = rng.random(ROWS)
    rows |= {"flag_TTS": (chance < 0.003).astype("i1"), "flag_CTTS": (chance < 0.001).astype("i1")}
    for diagram in DIAGRAMS.values():
        gc.collect()  # Or the baseline's thousand items would be charged to a turn.
        plot, turns = PopulationPlot(diagram), []
        plot.resize(1920, 400)
        plot.show()
        plot.set_rows(rows, rng.permutation(ROWS))
        while plot.busy or not turns or turns[-1] > 1:
            start = time.process_time()
            QApplication.processEvents()
            turns.append(1e3 * (time.process_time() - start))
        ring = np.median(milliseconds(plot.set_current, range(20)))
        print(
            f"{diagram.title}, {ROWS:,} rows: {sum(turns):.0f} ms, longest turn "
            f"{max(turns):.0f} ms, next row {ring:.1f} ms"
        )


def pages(results: Sequence[Result]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pages.pdf")
        save_pages(results[:1], path)
        start = time.process_time()
        count = save_pages(results[:20], path)
        seconds, size = time.process_time() - start, path.stat().st_size
    print(f"PDF: {seconds / count:.2f} s and {size / count / 1e3:.0f} kB a page")


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app = QApplication([])
    if sys.argv[1:]:
        paths = sorted(Path(sys.argv[1]).rglob("*.fits*"))
        spectra = [spectt.read(path) for path in paths[:: max(len(paths) // SPECTRA, 1)][:SPECTRA]]
    else:
        spectra = [star.spectrum for star in simulate(SPECTRA)]
    results = [spectt.analyse(spectrum, all_indices=True) for spectrum in spectra]
    for size in ((1366, 768), (1920, 1080)):
        steps(results, *size)
    populations()
    pages(results)
    app.quit()


if __name__ == "__main__":
    main()
