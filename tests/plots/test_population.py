import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt

from spectt.figures.population import DIAGRAMS
from spectt.gui.plots.population import PopulationPlot
from tests.figures.samples import population
from tests.plots.screen import around, drag, inked, point, shown, wheel

ROWS = population(200_000)
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def plot(qtbot):
    plot = shown(qtbot, PopulationPlot(DIAGRAMS["lithium"]), 1000, 300)
    plot.set_rows(ROWS)
    qtbot.waitUntil(lambda: not plot.busy)
    return plot


def test_field_candidates_and_the_current_row_reach_the_pixels(plot):
    assert inked(around(plot, 4500, 0), "muted").all()
    assert (around(plot, 4500, 0.3) == 255).all()
    assert (around(plot, 6300, 0) == 255).all()
    assert inked(around(plot, 3100, 0.6), "ctts").any()
    assert inked(around(plot, 5000, 0.6), "candidate").any()
    assert not inked(around(plot, 5000, 0.6, 9), "text").any()
    plot.set_current(19)
    assert inked(around(plot, 5000, 0.6, 9), "text").any()


def test_a_click_picks_the_star_under_it_and_one_on_nothing_clears_the_lasso(qtbot, plot):
    with qtbot.waitSignal(plot.picked) as signal:
        qtbot.mouseClick(plot.viewport(), LEFT, pos=point(plot, 4000, 0.6) + QPoint(3, -2))
    assert signal.args == [9]
    with qtbot.waitSignal(plot.lassoed) as signal, qtbot.assertNotEmitted(plot.picked):
        qtbot.mouseClick(plot.viewport(), LEFT, pos=point(plot, 4000, 0.9))
    assert signal.args == [None]


def test_a_lasso_takes_the_shown_rows_inside_it_and_fades_the_rest(qtbot, plot):
    plot.set_rows(ROWS, np.arange(0, 200_000, 2))
    qtbot.waitUntil(lambda: not plot.busy)
    corners = [(3450, -0.3), (4450, -0.3), (4450, 0.3), (3950, 0.3), (3950, 0.8), (3450, 0.8)]
    with qtbot.waitSignal(plot.lassoed) as signal:
        drag(qtbot, plot, [point(plot, *corner) for corner in corners])
    rows, teff = signal.args[0], ROWS["Teff"]
    assert rows[rows < 20].tolist() == [4, 6, 8]
    field = np.arange(20, 200_000, 2)
    off_centre = np.abs(teff[field] - 3950)
    assert set(field[off_centre < 490]) <= set(rows[3:]) <= set(field[off_centre < 510])
    qtbot.waitUntil(lambda: not plot.busy)
    assert around(plot, 5500, 0).mean() > around(plot, 4000, 0).mean() + 40


def test_zoom_and_pan_survive_new_rows(qtbot, plot):
    wheel(plot, point(plot, 5000, 0.6), 10)
    before = point(plot, 5000, 0.6)
    drag(qtbot, plot, [before, before + QPoint(40, 10)], Qt.MouseButton.RightButton)
    assert (point(plot, 5000, 0.6) - before - QPoint(40, 10)).manhattanLength() <= 2
    frame = plot.frame
    plot.set_rows(population(300))
    qtbot.waitUntil(lambda: not plot.busy)
    assert plot.frame == frame
    assert np.ptp(frame.x_range) < 2000
    assert inked(around(plot, 5000, 0.6), "candidate").any()


def test_a_hidden_plot_reads_nothing_until_it_is_shown(qtbot, plot):
    plot.hide()
    plot.set_rows({})
    assert not plot.busy
    assert plot.panel.layers
    plot.show()
    qtbot.waitUntil(lambda: not plot.busy)
    assert "once they have a temperature" in plot.panel.message
    with qtbot.assertNotEmitted(plot.picked):
        qtbot.mouseClick(plot.viewport(), LEFT)
