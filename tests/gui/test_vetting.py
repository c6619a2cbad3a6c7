"""Verdicts, by key and by click."""

import sqlite3
import threading
from contextlib import closing
from datetime import UTC, datetime

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from spectt.gui.state import spectra
from spectt.project import REASONS


def verdicts(app):
    return {name: said.verdict for name, said in app.on_disk().items()}


def test_each_verdict_is_on_disk_before_the_next_spectrum_shows(app):
    names, when_shown = app.cells("name"), []
    app.menu("reviewer")
    app.type("first")
    app.choose("OK")
    app.spectra.changed.connect(lambda: when_shown.append(len(app.on_disk())))
    app.press("A", "R", "Right", "U")
    assert when_shown == [1, 2, 2, 3]
    assert verdicts(app) == {names[0]: "accept", names[1]: "reject", names[3]: "unsure"}
    assert app.cells("mark") == ["✓", "✗", "", "?", "", ""]
    assert app.on_screen == names[4]
    said = app.on_disk()[names[0]]
    assert said.reviewer == "first"
    assert abs(datetime.now(UTC) - datetime.fromisoformat(said.time)).total_seconds() < 600
    summary = "6 candidates, 3 vetted, purity 50% (9–91%)"
    app.until(lambda: app.window.status.summary.text() == summary)

    app.press("A", "A")  # The end of the list leads back to the one that was skipped.
    assert app.on_screen == names[2]
    app.press("A")
    assert "No unvetted spectra are left" in app.window.status.news.text()


def test_reasons_notes_overrides_and_clearing(app):
    names = app.cells("name")
    app.press(*"123456")
    assert [app.on_disk()[name].reason for name in names] == list(REASONS)
    app.click_row(names.index("wtts-2"))
    app.press("N")
    app.type("=a rus 123 <b>")  # Every one of these letters is also a vetting key.
    app.press("Return", "C")
    assert app.on_screen == "wtts-2"
    assert app.cells("class")[names.index("wtts-2")].startswith("CTTS")
    app.until(lambda: app.browser.listing.counts["ctts"] == 3)
    app.click(app.bench.panel.buttons["accept"])
    said = app.on_disk()["wtts-2"]
    assert (said.verdict, said.reason, said.tts_class) == ("accept", "", "CTTS")
    app.click_row(names.index("wtts-2"))
    assert app.bench.panel.note.text() == "=a rus 123 <b>"
    assert app.bench.panel.buttons["accept"].isChecked()
    app.press("Del")
    said = app.on_disk()["wtts-2"]
    assert (said.verdict, said.tts_class, said.note) == ("", "", "=a rus 123 <b>")
    app.until(lambda: app.browser.listing.counts["ctts"] == 2)


def test_undo_and_redo_go_to_their_spectrum_even_if_a_filter_hides_it(app):
    names = app.cells("name")
    app.press("A", "2", "Z")
    assert (verdicts(app), app.on_screen) == ({names[0]: "accept"}, names[1])
    app.press("V")
    assert names[0] not in app.cells("name")
    app.press("Ctrl+Z")
    assert (verdicts(app), app.on_screen) == ({}, names[0])
    app.press("Shift+Z", "Ctrl+Y")
    assert verdicts(app) == {names[0]: "accept", names[1]: "reject"}


@pytest.mark.parametrize("leave", ["Down", "click", "plot", "close"])
def test_an_unfinished_note_stays_with_its_own_spectrum(app, project_file, leave):
    first = app.on_screen
    app.press("N")
    app.type("half a thought")
    if leave == "click":
        app.click_row(3)
    elif leave == "plot":
        app.browser.reveal(8)
        app.settle()
    elif leave == "close":
        app.window.close()
    else:
        app.press(leave)
    assert {name: said.note for name, said in app.on_disk(project_file).items()} == {
        first: "half a thought"
    }
    assert leave == "close" or app.bench.panel.note.text() == ""


def test_a_verdict_never_lands_on_a_spectrum_that_was_not_drawn(app, monkeypatch):
    first = app.on_screen
    app.tap("A")
    app.tap("R")  # Typed ahead: the next spectrum is loaded, but no repaint has come between.
    app.settle()
    assert verdicts(app) == {first: "accept"}

    slow_disk, load = threading.Event(), spectra.load_result
    app.press("Ctrl+2")
    monkeypatch.setattr(spectra, "load_result", lambda *row: slow_disk.wait(20) and load(*row))
    app.spectra.forget()
    app.tap("Right")
    QApplication.processEvents()
    app.tap("A")
    assert "not on screen" in app.window.status.news.text()
    slow_disk.set()
    app.settle()
    assert verdicts(app) == {first: "accept"}

    app.press("End", "A")
    assert "cut.fits" in app.bench.view.overview.panel.message
    assert verdicts(app) == {first: "accept"}


def test_holding_a_key_repeats_steps_but_not_verdicts(app):
    for key in (Qt.Key.Key_A, Qt.Key.Key_Right):
        for kind in (QEvent.Type.KeyPress, QEvent.Type.KeyRelease):
            event = QKeyEvent(kind, key, Qt.KeyboardModifier.NoModifier, "", autorep=True)
            QApplication.sendEvent(app.bench.table, event)
        app.settle()
    assert (verdicts(app), app.on_screen) == ({}, app.cells("name")[1])


def test_keys_work_wherever_the_focus_is(app):
    bench = app.bench
    bench.tabs.setCurrentWidget(bench.sheet)
    for count, widget in enumerate((bench.sheet, bench.card, bench.filters.groups, bench.tabs), 1):
        widget.setFocus()
        app.press("A")
        assert len(verdicts(app)) == count
    app.press("/")
    app.type("a")
    assert len(verdicts(app)) == 4
    app.press("Backspace", "Esc", "R")
    assert len(verdicts(app)) == 5


def test_a_verdict_that_cannot_be_saved_says_so_and_does_not_move_on(app, project_file):
    first = app.on_screen
    with closing(sqlite3.connect(project_file)) as connection:
        connection.execute(
            "CREATE TRIGGER full BEFORE INSERT ON verdicts BEGIN SELECT RAISE(FAIL, 'full'); END"
        )
    app.click(app.bench.panel.buttons["accept"])
    assert "not saved" in app.banner
    assert (app.on_screen, verdicts(app)) == (first, {})
    assert not app.bench.panel.buttons["accept"].isChecked()


def test_the_contact_sheet_judges_many_and_one_undo_takes_them_back(app):
    names, sheet = app.cells("name"), app.bench.sheet
    app.press("G")
    app.until(lambda: len(app.spectra.ids) == 6)
    app.click(sheet.viewport(), sheet.tile_rect(2).center(), Qt.KeyboardModifier.ShiftModifier)
    app.press("R")
    assert verdicts(app) == dict.fromkeys(names[:3], "reject")
    app.press("A")
    assert verdicts(app)[names[3]] == "accept"
    app.press("Z", "Z", "Esc")
    assert (verdicts(app), app.on_screen) == ({}, names[0])
    assert app.bench.view.isVisible()


def test_other_epochs_are_announced_and_overlaid(app):
    app.click_row(app.cells("name").index("wtts-1"))
    app.until(lambda: "1 other epoch" in app.bench.panel.detail.text())
    before = app.bench.view.overview.grab().toImage()
    app.press("E")
    assert [result.designation for result in app.spectra.epoch_results()] == ["wtts-again"]
    assert app.bench.view.overview.grab().toImage() != before
    app.click_row(app.cells("name").index("ctts-1"))
    assert not app.spectra.epoch_results()


def test_the_audit_samples_non_candidates_and_keeps_its_sample(app):
    app.menu("audit")
    drawn = app.cells("name")
    assert drawn
    assert not any("tts" in name for name in drawn)
    app.press("A", "R")
    app.until(lambda: f"Audit: 2 of {len(drawn)} vetted" in app.window.status.summary.text())
    assert "50% (9–91%)" in app.window.status.summary.text()
    app.press("Esc")
    assert app.window.status.summary.text() == "6 candidates, 0 vetted"
    with closing(sqlite3.connect(app.session.project.path)) as connection:
        assert connection.execute("SELECT count(*) FROM pixels").fetchone() == (8,)


def test_view_keys_change_the_picture(app):
    canvas = app.bench.view.overview
    seen = [canvas.grab().toImage()]
    for key in "BSTL+":
        app.press(key)
        assert canvas.grab().toImage() not in seen, key
        seen.append(canvas.grab().toImage())
    QTest.keyClick(app.bench.table, Qt.Key.Key_F)
    assert not app.bench.view.options.rest_frame
