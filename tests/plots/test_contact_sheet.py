import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent, QShortcut
from PySide6.QtWidgets import QApplication, QMenu

from spectt.gui.plots.contact_sheet import ContactSheet
from tests.figures.samples import star
from tests.plots.screen import inked, pixels, shown

Key, Held = Qt.Key, Qt.KeyboardModifier
LAST = 1_999_999


@pytest.fixture
def verdicts():
    return {}


@pytest.fixture
def sheet(qtbot, verdicts):
    """Four tiles by two, over two million rows in descending order."""
    sheet = shown(qtbot, ContactSheet(lambda row: verdicts.get(row, "")), 720, 200)
    sheet.asked = []
    sheet.wanted.connect(sheet.asked.append)
    sheet.set_rows(np.arange(LAST, -1, -1))
    return sheet


def tile(sheet, position):
    rect = sheet.tile_rect(position)
    return pixels(sheet)[rect.top() : rect.bottom(), rect.left() : rect.right()]


def click(qtbot, sheet, position, held=Held.NoModifier):
    at = sheet.tile_rect(position).center()
    qtbot.mouseClick(sheet.viewport(), Qt.MouseButton.LeftButton, held, at)


def test_it_asks_once_for_what_is_on_screen_and_draws_answers_and_verdicts(qtbot, sheet, verdicts):
    qtbot.waitUntil(lambda: sheet.asked == [list(range(LAST, LAST - 8, -1))])
    with qtbot.assertNotEmitted(sheet.wanted, wait=100):
        sheet.set_result(LAST - 1, star())
        sheet.set_result(LAST - 2, None)
    assert [inked(tile(sheet, at), "fit").any() for at in range(3)] == [False, True, False]
    verdicts[LAST - 3] = "reject"
    assert [inked(tile(sheet, at), "reject").any() for at in (2, 3)] == [False, True]
    with qtbot.waitSignal(sheet.wanted):
        sheet.forget()
    assert not inked(tile(sheet, 1), "fit").any()


def test_keys_move_select_and_scroll_ahead_of_the_windows_shortcuts(qtbot, sheet):
    with qtbot.waitActive(sheet):
        sheet.activateWindow()
    shortcut, picked = QShortcut(Key.Key_Down, sheet), []
    sheet.picked.connect(picked.append)
    sheet.set_current(LAST)
    with qtbot.assertNotEmitted(shortcut.activated):
        qtbot.keyClick(sheet, Key.Key_Down)
    qtbot.keyClick(sheet, Key.Key_Left, Held.ShiftModifier)
    sheet.set_current(picked[-1])
    assert picked == [LAST - 4, LAST - 3]
    assert sheet.selected_rows() == [LAST - 3, LAST - 4]
    qtbot.keyClick(sheet, Key.Key_End)
    qtbot.keyClick(sheet, Key.Key_Right)
    assert sheet.selected_rows() == [0]
    qtbot.keyClick(sheet, Key.Key_A, Held.ControlModifier)
    assert sheet.selected_rows() == list(range(7, -1, -1))


def test_the_mouse_selects_and_judges_but_never_a_row_that_was_filtered_away(qtbot, sheet):
    click(qtbot, sheet, 1)
    click(qtbot, sheet, 3, Held.ShiftModifier)
    click(qtbot, sheet, 6, Held.ControlModifier)
    click(qtbot, sheet, 2, Held.ControlModifier)
    assert sheet.selected_rows() == [LAST - 1, LAST - 3, LAST - 6]
    sheet.set_rows(np.array([LAST - 6, 5, LAST - 1]))
    at = sheet.tile_rect(0).center()
    QApplication.sendEvent(
        sheet.viewport(), QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, at)
    )
    menu = sheet.findChild(QMenu)
    with qtbot.waitSignal(sheet.judged) as signal:
        menu.actions()[1].trigger()
    menu.close()
    assert signal.args == [[LAST - 6, LAST - 1], "reject"]


def test_an_empty_sheet_takes_keys_and_clicks(qtbot, sheet):
    sheet.set_current(LAST)
    sheet.set_rows(np.empty(0, int))
    with qtbot.assertNotEmitted(sheet.picked):
        qtbot.keyClick(sheet, Key.Key_Down)
        click(qtbot, sheet, 0)
    assert sheet.selected_rows() == []
    assert inked(pixels(sheet), "muted").any()
