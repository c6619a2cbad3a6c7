"""The table, its filters and its links to the plots."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from scipy.stats import binomtest

from spectt.gui.state.query import sorted_rows
from spectt.gui.state.tally import Tally, draw_audit
from tests.gui.conftest import STARS
from tests.gui.driver import LEFT, PLAIN
from tests.plots.screen import inked, pixels, point

YOUNG = {name for name in STARS if "tts" in name}


@given(
    arrays("f4", st.integers(0, 40)) | arrays("i4", 20, elements=st.integers(-1, 5)), st.booleans()
)
def test_sorting_equals_pythons_with_missing_values_last(key, descending):
    rows = np.arange(len(key))[::2]
    missing = np.isnan(key) if key.dtype.kind == "f" else key < 0
    known = sorted(rows[~missing[rows]], key=key.__getitem__, reverse=descending)
    assert sorted_rows(rows, key, descending).tolist() == [*known, *rows[missing[rows]]]


@pytest.mark.parametrize(("accepted", "rejected"), [(0, 3), (8, 2), (1, 0), (570, 430)])
def test_purity_has_wilsons_interval_and_leaves_out_the_unsure(accepted, rejected):
    expected = binomtest(accepted, accepted + rejected)
    assert Tally(2000, accepted, rejected, 7).share == pytest.approx(
        (expected.statistic, *expected.proportion_ci(method="wilson")), abs=1e-6
    )


def test_the_audit_draws_evenly_from_just_under_the_threshold():
    p = np.linspace(0, 0.52, 1000, dtype="f4")
    rows = {"p": p, "flag_TTS": (p > 0.5).astype("i1"), "live": np.ones(1000, "u1")}
    draws = [draw_audit(rows, np.random.default_rng(seed))[0] for seed in range(60)]
    assert all(len(set(drawn)) == 30 for drawn in draws)
    assert set(np.concatenate(draws)) == set(np.flatnonzero(p <= 0.5)[-100:])


def test_the_table_sorts_by_its_headers_and_starts_at_the_top(app):
    assert set(app.cells("name")) == YOUNG
    app.press("Ctrl+2")
    app.click_header("snr")
    ratios = [int(text) for text in app.cells("snr")[:-1]]
    assert ratios == sorted(ratios, reverse=True)
    assert app.on_screen == app.cells("name")[0]
    app.click_header("snr")
    assert [int(text) for text in app.cells("snr")[:-1]] == sorted(ratios)
    app.click_header("name")
    assert app.cells("name") == [*sorted(STARS), "cut.fits"]
    for name in ("mark", "class", "p", "Teff", "EW_Li", "EW_Ha"):
        app.click_header(name)
        assert (app.browser.query.sort, len(app.cells("name"))) == (name, 12)


def test_groups_search_and_limits(app):
    app.menu("show_ctts")
    assert set(app.cells("name")) == {"ctts-1", "ctts-2"}
    app.click(app.window.status.failed)
    assert app.cells("name") == ["cut.fits"]
    assert "cut off" in app.cells("message")[0]

    app.press("Ctrl+2", "Home", "N")
    app.type("Look Again")
    app.press("Return")
    noted = app.on_screen
    for text, found in (("DWARF-2", "dwarf-2"), ("03.fits", "wtts-again"), ("k again", noted)):
        app.press("/")
        app.type(text)
        app.until(lambda found=found: app.cells("name") == [found])
        app.press("Return")
    app.press("/", "Backspace", "Esc")
    app.until(lambda: len(app.cells("name")) == 12)

    app.click(app.bench.filters.limits)
    app.type("4150")
    app.confirm()
    assert set(app.cells("name")) == {"dwarf-2", "dwarf-3", "giant-1"}
    app.press("Ctrl+L")
    app.choose("No limits")
    assert len(app.cells("name")) == 12


def test_judged_rows_stay_in_the_unvetted_list_until_it_is_chosen_again(app):
    app.click(app.bench.filters.unvetted)
    app.press("A")
    app.until(lambda: app.browser.listing.candidates.vetted == 1)
    assert len(app.cells("name")) == 6
    app.press("V", "V")
    assert len(app.cells("name")) == 5


def test_the_sky_is_linked_to_the_table_by_click_and_lasso(app):
    app.press("D", "D")
    sky = app.bench.plots["sky"]
    app.until(lambda: sky.isVisible() and not sky.busy)
    app.click(sky.viewport(), point(sky, 87, 5))
    assert app.on_screen == "dwarf-2"
    app.until(lambda: not sky.busy)

    a, b = point(sky, 85.5, 5) - QPoint(0, 20), point(sky, 83.5, 5) + QPoint(0, 20)
    QTest.mousePress(sky.viewport(), LEFT, PLAIN, a)
    for corner in (QPoint(b.x(), a.y()), b, QPoint(a.x(), b.y())):
        QTest.mouseMove(sky.viewport(), corner)
    QTest.mouseRelease(sky.viewport(), LEFT, PLAIN, a)
    app.until(lambda: set(app.cells("name")) == {"wtts-2", "wtts-3"})
    app.click(app.bench.filters.picked)
    assert len(app.cells("name")) == 12


def test_the_curve_reaches_the_screen_at_each_step_with_all_bands_on(app):
    app.press("B")
    assert len(app.bench.view.options.bands) == 75
    pictures = set()
    for _ in range(3):
        image = pixels(app.bench.view.overview)
        assert inked(image, "data").any(axis=0).mean() > 0.5
        pictures.add(image.tobytes())
        app.press("Space")
    assert len(pictures) == 3
