import numpy as np
import pytest
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QDialogButtonBox

import spectt
from spectt.columns import ALL_INDICES, Caution
from spectt.gui.plots.band_picker import choose_bands
from spectt.gui.plots.card import ResultCard
from spectt.gui.plots.spectrum import SpectrumView
from spectt.gui.theme import apply_theme
from spectt.lines import HALPHA, LITHIUM
from tests.figures.samples import SHIFT, slope, star, with_pixels
from tests.plots.screen import around, drag, inked, pixels, point, shown, wheel


@pytest.fixture
def view(qtbot):
    view = shown(qtbot, SpectrumView())
    view.show_result(star())
    QApplication.processEvents()
    return view


def level(rest):
    return slope(rest * SHIFT)


def tinted(view, x):
    return around(view.overview, x, 0.25, 0).min() < 250


@pytest.mark.parametrize(("theme", "background"), [("light", 255), ("dark", 25)])
def test_data_and_template_reach_the_pixels_where_the_axes_say(view, theme, background):
    apply_theme(theme)
    for x in (4000, 5600, 8800):
        assert inked(around(view.overview, x, level(x)), "data").any()
        assert inked(around(view.overview, x, 0.85 * level(x)), "fit").any()
        assert (around(view.overview, x, 0.6 * level(x))[..., 0] == background).all()


def test_tick_labels_survive_a_change_of_theme_while_there_is_nothing_to_draw(view):
    view.show_result(None)
    apply_theme("dark")
    QApplication.processEvents()
    view.show_result(star())
    QApplication.processEvents()
    for canvas in (view.overview, *view.close_ups):
        plot, text = canvas.frame.rect.toRect(), inked(pixels(canvas), "muted")
        assert text[plot.bottom() + 6 : plot.bottom() + 16, plot.left() :].sum() > 50
        assert text[plot.top() : plot.bottom(), plot.left() - 25 : plot.left() - 5].sum() > 20


def test_close_ups_show_the_data_and_both_fits_each_at_its_own_depth(view):
    lithium, halpha, titanium = view.close_ups
    for depth, ink in ((0.3, "data"), (0.4, "fit")):
        assert inked(around(lithium, LITHIUM, level(LITHIUM) * (1 - depth), 6), ink).any()
    assert inked(around(lithium, LITHIUM, level(LITHIUM) * 0.85, 6), "gaussian").any()
    assert inked(around(halpha, HALPHA, 3 * level(HALPHA), 8), "fit").any()
    assert inked(around(titanium, 7100, level(7102)), "gaussian").any()


@pytest.mark.parametrize("smoothing", [0, 8])
def test_a_gap_is_marked_and_never_bridged(view, smoothing):
    view.set_options(smoothing=smoothing, template=False)
    view.show_result(with_pixels(with_pixels(star(), (0, 3699), np.nan), (5500, 5760), np.nan))
    gap = around(view.overview, 5630, level(5630), 12)
    assert (gap == gap[0, 0]).all()
    assert gap[0, 0, 1] < min(gap[0, 0, 0], gap[0, 0, 2])
    for x in (3800, 5470, 5790):
        assert inked(around(view.overview, x, level(x)), "data").any()


def test_a_spike_is_crossed_out(view):
    view.set_options(line_names=False)
    assert not inked(pixels(view.close_ups[0]), "flawed").any()
    view.show_result(with_pixels(star(), (6690, 6691.5), 0.8, spike=True))
    assert inked(around(view.close_ups[0], 6690.75, 0.8, 6), "flawed").any()


def test_only_the_chosen_bands_are_shaded(view):
    assert (tinted(view, 7100), tinted(view, 5100)) == (True, False)
    view.set_options(bands=ALL_INDICES)
    assert [tinted(view, x) for x in (7100, 5100, 5250, 5325)] == [True, True, False, True]
    view.set_options(bands=())
    assert not tinted(view, 7100)


def test_hovering_gives_the_pixel_the_width_and_the_continuum_line(qtbot, view):
    canvas = view.overview
    view.set_options(bands=ALL_INDICES)
    assert not inked(around(canvas, 5100, level(5100)), "gaussian").any()
    qtbot.mouseMove(canvas.viewport(), point(canvas, 5050, 0.3))
    pixel, index = canvas.hovered()[1].splitlines()
    assert index == "L_TiO3b: EW −3.0 ± 1.5 Å"
    assert float(pixel.split()[0]) == pytest.approx(5050, abs=7)
    assert float(pixel.split()[2]) == pytest.approx(level(5050), abs=0.005)
    assert inked(around(canvas, 5150, level(5100)), "gaussian").any()


def test_zoom_follows_the_data_stays_for_the_next_spectrum_and_resets(qtbot, view):
    canvas, whole = view.overview, view.overview.frame
    wheel(canvas, point(canvas, HALPHA, 1), 20)
    low, high = canvas.frame.x_range
    assert low < HALPHA < high < low + 600
    assert canvas.frame.y_range[1] > 3 * level(HALPHA) > whole.y_range[1]
    drag(qtbot, canvas, [point(canvas, HALPHA - step, 1) for step in (0, 20, 40, 60)])
    assert canvas.frame.x_range[0] == pytest.approx(low + 60, abs=25)
    panned = canvas.frame.x_range
    view.show_result(star())
    assert canvas.frame.x_range == panned
    qtbot.mouseDClick(canvas.viewport(), Qt.MouseButton.LeftButton)
    assert canvas.frame == whole
    wheel(canvas, point(canvas, HALPHA, 1), -5)
    assert canvas.frame == whole


def test_epochs_are_drawn_until_the_next_result(view):
    view.show_epochs([with_pixels(star(), (4300, 4600), 1.2)])
    assert inked(around(view.overview, 4450, 1.2), "gaussian").any()
    view.show_result(star())
    assert not inked(around(view.overview, 4450, 1.2), "gaussian").any()


@pytest.mark.parametrize("result", [None, with_pixels(star(), (0, 1e5), np.nan)])
def test_with_nothing_to_draw_no_old_curve_stays_and_every_action_is_safe(qtbot, view, result):
    view.show_result(result, "<b>cut off</b>")
    view.set_options(smoothing=4, rest_frame=False)
    view.zoom(2)
    view.reset_zoom()
    qtbot.mouseMove(view.overview.viewport())
    assert not inked(pixels(view), "fit").any()
    assert inked(pixels(view), "muted").any()
    view.show_result(star())
    assert inked(pixels(view.close_ups[0]), "fit").any()


def test_a_short_spectrum_fills_the_view_and_its_missing_close_up_says_so(view):
    view.show_result(with_pixels(with_pixels(star(), (0, 6300), np.nan), (6800, 1e5), np.nan))
    assert view.overview.frame.x_range == pytest.approx((6300, 6800), abs=10)
    assert [canvas.panel.message for canvas in view.close_ups] == ["", "", "No good pixels here"]


def test_the_band_picker_returns_what_was_ticked(qtbot):
    def answer():
        picker = QApplication.activeModalWidget()
        picker.boxes["NaI"].click()
        picker.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok).click()

    QTimer.singleShot(0, answer)
    assert choose_bands(None, ("Lith",)) == ("NaI", "Lith")


def test_the_card_fits_a_small_screen_and_scrolls_only_when_it_must(qtbot):
    card = shown(qtbot, ResultCard(), 260, 330)
    card.show_result(star(warnings=("nebular_lines", "low_snr")))
    assert card.verticalScrollBar().maximum() == 0
    for ink in ("accept", "reject", "warning"):
        assert inked(pixels(card), ink).sum() > 40
    card.show_result(star(warnings=tuple(caution.name for caution in Caution)))
    card.verticalScrollBar().setValue(10_000)
    assert inked(pixels(card), "reject").any()
    card.actions()[0].trigger()
    assert "3422 ± 61 K" in QApplication.clipboard().text()
    card.show_result(None)
    assert not inked(pixels(card), "warning").any()


def test_real_spectra_are_drawn_with_their_data_in_view(qtbot, view, data):
    card = shown(qtbot, ResultCard(), 260, 330)
    for path in sorted((data / "lamost/spectra").glob("*/*"))[::80]:
        result = spectt.analyse(spectt.read(path), "paper", all_indices=True)
        view.show_result(result)
        card.show_result(result)
        low, high = view.overview.frame.y_range
        flux = result.detail.flux[np.isfinite(result.detail.flux)]
        assert np.mean((flux > low) & (flux < high)) > 0.85, path
        assert inked(pixels(view.overview), "data").sum() > 100, path
        assert inked(pixels(card), "muted").any()
