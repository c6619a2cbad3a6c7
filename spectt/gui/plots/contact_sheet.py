"""The contact sheet: Li and H-alpha thumbnails, for judging dozens of spectra at a time."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QMenu, QWidget

from spectt.figures.palette import VERDICT_MARKS
from spectt.gui.plots.painting import colour, paint_message
from spectt.gui.plots.thumbnail import Thumbnail, paint_tile
from spectt.gui.theme import colours
from spectt.result import Result

_WIDTH, _HEIGHT = 152, 84
_REMEMBERED = 600
_Key = Qt.Key
_MOVES = (
    *(_Key.Key_Left, _Key.Key_Right, _Key.Key_Up, _Key.Key_Down),
    *(_Key.Key_PageUp, _Key.Key_PageDown, _Key.Key_Home, _Key.Key_End),
)


class ContactSheet(QAbstractScrollArea):
    """A grid of tiles over any number of rows. It asks for the results that are on screen.

    Parameters
    ----------
    verdict_of
        Gives a row's verdict, or "" if it has none.
    """

    wanted = Signal(list)
    picked = Signal(int)
    judged = Signal(list, str)

    def __init__(self, verdict_of: Callable[[int], str], parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._verdict_of = verdict_of
        self._rows = np.empty(0, np.intp)
        self._thumbnails: dict[int, Thumbnail | None] = {}
        self._asked: set[int] = set()
        self._selected: set[int] = set()
        self._current: int | None = None
        self._anchor: int | None = None
        self._ask_soon = QTimer(self, singleShot=True, interval=50)
        self._ask_soon.timeout.connect(self._ask)
        self.setFrameShape(self.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setMinimumSize(2 * _WIDTH, _HEIGHT)
        self.setAccessibleName("Contact sheet")

    def set_rows(self, rows: np.ndarray) -> None:
        """Show these row numbers, in this order."""
        self._rows = rows
        if self._selected:
            self._selected = set(rows[np.isin(rows, list(self._selected))].tolist())
        self._fit_scroll_bar()

    def set_result(self, row: int, result: Result | None) -> None:
        """Answer `wanted`; None says that the spectrum could not be had."""
        self._thumbnails[row] = Thumbnail(result) if result else None
        self._asked.discard(row)
        if len(self._thumbnails) > _REMEMBERED:
            visible = set(self._visible_rows())
            del self._thumbnails[next(old for old in self._thumbnails if old not in visible)]
        self.refresh()

    def set_current(self, row: int | None) -> None:
        """Move the cursor to a row and select it alone, unless the cursor is there already."""
        if row != self._current:
            self._current = self._anchor = row
            self._selected = set()
            if self.isVisible():
                self._reveal()

    def selected_rows(self) -> list[int]:
        """Return the selected rows in the sheet's order; without a selection, the current one."""
        chosen = list(self._selected) or ([] if self._current is None else [self._current])
        return list(self._rows[np.isin(self._rows, chosen)].tolist())

    def forget(self) -> None:
        """Drop every thumbnail, to have them asked for again."""
        self._thumbnails.clear()
        self._asked.clear()
        self.refresh()

    def refresh(self) -> None:
        """Repaint, as after new verdicts."""
        self.viewport().update()

    def tile_rect(self, position: int) -> QRect:
        """Return where the tile at a position of the sheet lies in the viewport."""
        columns, lines = self._shape
        width, height = self.viewport().width() // columns, self.viewport().height() // lines
        line, column = divmod(position, columns)
        line -= self.verticalScrollBar().value()
        return QRect(column * width, line * height, width, height)

    @property
    def _shape(self) -> tuple[int, int]:
        """Whole tiles across and down: they stretch, so that none is ever cut."""
        size = self.viewport().size()
        return max(size.width() // _WIDTH, 1), max(size.height() // _HEIGHT, 1)

    def _visible(self) -> range:
        columns, lines = self._shape
        first = self.verticalScrollBar().value() * columns
        return range(first, min(first + columns * lines, len(self._rows)))

    def _visible_rows(self) -> list[int]:
        return list(self._rows[self._visible()].tolist())

    def _position(self, row: int | None) -> int | None:
        found = np.flatnonzero(self._rows == row) if row is not None else np.empty(0)
        return int(found[0]) if len(found) else None

    def _position_at(self, point: QPoint) -> int | None:
        return next((at for at in self._visible() if self.tile_rect(at).contains(point)), None)

    def _fit_scroll_bar(self) -> None:
        columns, lines = self._shape
        self.verticalScrollBar().setRange(0, max(-(-len(self._rows) // columns) - lines, 0))
        self.verticalScrollBar().setPageStep(lines)
        self.refresh()

    def _reveal(self) -> None:
        position, (columns, lines) = self._position(self._current), self._shape
        if position is not None:
            line, bar = position // columns, self.verticalScrollBar()
            bar.setValue(min(max(bar.value(), line - lines + 1), line))
        self.refresh()

    def _ask(self) -> None:
        known = self._thumbnails.keys() | self._asked
        missing = [row for row in self._visible_rows() if row not in known]
        if missing:
            self._asked.update(missing)
            self.wanted.emit(missing)

    def _move_to(self, position: int, modifiers: Qt.KeyboardModifier) -> None:
        row, anchor = int(self._rows[position]), self._position(self._anchor)
        if modifiers & Qt.KeyboardModifier.ShiftModifier and anchor is not None:
            # No more than can have been looked at: Shift+End must not pick a whole survey.
            position = min(max(position, anchor - _REMEMBERED), anchor + _REMEMBERED)
            first, last = sorted((anchor, position))
            row, self._selected = (
                int(self._rows[position]),
                set(self._rows[first : last + 1].tolist()),
            )
        elif modifiers & Qt.KeyboardModifier.ControlModifier:
            self._anchor, self._selected = row, set(self.selected_rows()) ^ {row}
        else:
            self._anchor, self._selected = row, set()
        self._current = row
        self._reveal()
        self.picked.emit(row)

    def paintEvent(self, _: QPaintEvent) -> None:
        theme = colours()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), colour(theme.window))
            if not len(self._rows):
                text = "Li and Hα of the spectra in the table appear here."
                paint_message(painter, QRectF(self.viewport().rect()), text, theme)
            for position, row in zip(self._visible(), self._visible_rows(), strict=True):
                rect = self.tile_rect(position).adjusted(2, 2, -2, -2)
                thumbnail = self._thumbnails.get(row, "…") or "Not available"
                paint_tile(painter, rect, thumbnail, self._verdict_of(row), theme)
                if row in self._selected:
                    painter.fillRect(rect, colour(theme.accent, 0.2))
                if row == self._current:
                    painter.setPen(
                        QPen(colour(theme.accent if self.hasFocus() else theme.muted), 2)
                    )
                    painter.drawRect(rect)
        if not self._ask_soon.isActive():
            self._ask_soon.start()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show:
            self._reveal()
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and (event.key() in _MOVES or event.matches(QKeySequence.StandardKey.SelectAll))
        ):
            event.accept()
            return True
        return super().event(event)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        # Tiles that only fly past are never asked for.
        self._ask_soon.start()
        self.refresh()

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._fit_scroll_bar()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.SelectAll):
            self._selected = set(self._visible_rows())
            self.refresh()
        elif event.key() in _MOVES and len(self._rows):
            (columns, lines), count = self._shape, len(self._rows)
            steps = (-1, 1, -columns, columns, -columns * lines, columns * lines, -count, count)
            here = self._position(self._current)
            there = self._visible()[0] if here is None else here + steps[_MOVES.index(event.key())]
            shift = event.modifiers() & Qt.KeyboardModifier.ShiftModifier
            self._move_to(min(max(there, 0), count - 1), shift)
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position = self._position_at(event.position().toPoint())
        if position is None:
            return
        if (
            event.button() == Qt.MouseButton.LeftButton
            or self._rows[position] not in self._selected
        ):
            self._move_to(position, event.modifiers())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        rows = self.selected_rows()
        if rows:
            menu = QMenu(self)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            for verdict, mark in VERDICT_MARKS.items():
                label = f"{mark} {verdict.capitalize()} ({len(rows)})"
                menu.addAction(label, partial(self.judged.emit, rows, verdict))
            menu.popup(event.globalPos())
