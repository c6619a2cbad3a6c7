"""The table of spectra: a view on the browser's numpy columns."""

import html
import math
from pathlib import PurePath
from typing import Any, NamedTuple

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    Qt,
)
from PySide6.QtGui import QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from spectt.columns import Status, caution_names
from spectt.figures.palette import VERDICT_MARKS
from spectt.figures.summary import probability, star_name
from spectt.gui.plots.painting import colour, paint_message
from spectt.gui.state.browser import Browser
from spectt.gui.state.listing import Listing
from spectt.gui.theme import colours

_Index = QModelIndex | QPersistentModelIndex
_Role, _Align = Qt.ItemDataRole, Qt.AlignmentFlag
_LEFT, _RIGHT = (side | _Align.AlignVCenter for side in (_Align.AlignLeft, _Align.AlignRight))
_ROOT = QModelIndex()
_PADDING = 3
_ITEM = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable


class _Field(NamedTuple):
    """A column of the table: what it sorts by, and a text as wide as its widest ("" to stretch)."""

    name: str
    title: str
    widest: str
    tip: str
    side: Qt.AlignmentFlag = _RIGHT
    digits: int = 0


FIELDS = (
    _Field("mark", "✓", "✓", "Verdict", _Align.AlignCenter),
    _Field("name", "Name", "", "Designation, or else the file's name", _LEFT),
    _Field("class", "Class", "WTTS ⚠", "The candidate's class; ⚠ marks a warning", _LEFT),
    _Field("p", "p", ">0.999", "Probability of being a T Tauri star"),
    _Field("Teff", "Teff", "8888", "Effective temperature in K"),
    _Field("EW_Li", "Li", "−0.88", "Li I 6708 equivalent width in Å", digits=2),
    _Field("EW_Ha", "Hα", "−88.8", "H-alpha equivalent width in Å; emission is negative", digits=1),
    _Field("snr", "S/N", "888", "S/N per pixel beside Li"),
    _Field("message", "Cause", "", "Why there is no result", _LEFT),
)
_NAMES = [field.name for field in FIELDS]
_FLAGS = [field.side.value | Qt.TextFlag.TextSingleLine.value for field in FIELDS]


class TableModel(QAbstractTableModel):
    """Turns a place in the browser's listing into text."""

    def __init__(self, browser: Browser, parent: QTableView) -> None:
        super().__init__(parent)
        self._browser = browser
        self._count = 0
        self.sorted_by = "", False

    def follow(self) -> None:
        """Take the listing's number of rows. Unlike a reset, this leaves the scroll bar alone."""
        count = len(self._browser.listing.order)
        if count > self._count:
            self.beginInsertRows(_ROOT, self._count, count - 1)
            self._count = count
            self.endInsertRows()
        elif count < self._count:
            self.beginResetModel()
            self._count = count
            self.endResetModel()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else self._count

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(FIELDS)

    def flags(self, index: _Index) -> Qt.ItemFlag:
        return _ITEM

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation == Qt.Orientation.Horizontal:
            field = FIELDS[section]
            arrow = "▴▾"[self.sorted_by[1]] if field.name == self.sorted_by[0] else ""
            roles: dict[int, object] = {
                _Role.DisplayRole: arrow if field.name == "mark" and arrow else field.title + arrow,
                _Role.ToolTipRole: field.tip,
                _Role.TextAlignmentRole: field.side,
            }
            return roles.get(role)
        return None

    def data(self, index: _Index, role: int = 0) -> Any:
        if role == _Role.DisplayRole:
            return self.cell(index.row(), index.column())[0]
        return self._tip(index.row()) if role == _Role.ToolTipRole else None

    def cell(self, position: int, column: int) -> tuple[str, str]:
        """Return a cell's text and ink."""
        browser, field = self._browser, FIELDS[column]
        if position >= len(browser.listing.order):
            return "", "text"
        columns, row = browser.listing.columns, browser.listing.order.item(position)
        status = columns["status"].item(row)
        if field.name == "mark":
            verdict = browser.verdict(row).verdict
            return VERDICT_MARKS.get(verdict, ""), verdict or "text"
        if field.name == "name":
            text = browser.text(row)
            name = PurePath(text["file"]).name if status == Status.error else star_name(text)
            return name.removeprefix("LAMOST "), "text" if status == Status.ok else "muted"
        if field.name == "message":
            return browser.text(row)["message"], "text"
        if field.name == "class":
            return self._class(row, status)
        value = columns[field.name].item(row)
        if math.isnan(value):
            return "", "text"
        if field.name == "p":
            return probability(value).replace(" ", ""), "text"
        digits = field.digits if abs(value) < 99.9 else 0
        return f"{value:z.{digits}f}".replace("-", "−"), "text"

    def _class(self, row: int, status: int) -> tuple[str, str]:
        columns = self._browser.listing.columns
        name = self._browser.verdict(row).tts_class
        if not name and columns["flag_TTS"].item(row) == 1:
            name = {1: "CTTS", 0: "WTTS"}.get(columns["flag_CTTS"].item(row), "TTS")
        if status == Status.error:
            return "failed", "warning"
        ink = "ctts" if name == "CTTS" else "candidate" if name else "muted"
        return f"{name} ⚠".strip() if columns["warnings"].item(row) else name, ink

    def _tip(self, position: int) -> str:
        browser = self._browser
        row = browser.listing.order.item(position)
        text, verdict = browser.text(row), browser.verdict(row)
        warnings = ", ".join(caution_names(browser.listing.columns["warnings"].item(row)))
        lines = (text["designation"], text["file"], text["message"], warnings, verdict.note)
        return f"<qt>{'<br>'.join(html.escape(line) for line in lines if line)}</qt>"


class Table(QTableView):
    """Shows the browser's listing, and tells it of clicks. The keys are all the window's."""

    def __init__(self, browser: Browser) -> None:
        super().__init__()
        self._browser = browser
        self.position = -1
        self.empty_text = ""
        self.cells = TableModel(browser, self)
        self.setModel(self.cells)
        self.setAccessibleName("Spectra")
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setFrameShape(self.Shape.NoFrame)
        self.setShowGrid(False)
        self.setAutoScroll(False)
        self.setTabKeyNavigation(False)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerItem)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header = self.horizontalHeader()
        header.setMinimumSectionSize(16)
        header.setHighlightSections(False)
        for column, field in enumerate(FIELDS):
            mode = QHeaderView.ResizeMode.Fixed if field.widest else QHeaderView.ResizeMode.Stretch
            header.setSectionResizeMode(column, mode)
            width = self.fontMetrics().horizontalAdvance(field.widest)
            header.resizeSection(column, width + 2 * _PADDING + 2)
        header.sectionClicked.connect(self._sort_by)
        self.pressed.connect(lambda index: browser.select(browser.listing.order.item(index.row())))
        browser.asked.connect(self._show_query)
        browser.listed.connect(self._show_listing)
        browser.moved.connect(self._show_current)
        self._show_query()

    def _sort_by(self, column: int) -> None:
        query, name = self._browser.query, FIELDS[column].name
        first = name not in ("name", "message", "EW_Ha")
        self._browser.ask(
            sort=name, descending=not query.descending if name == query.sort else first
        )

    def _show_query(self) -> None:
        query = self._browser.query
        causes = query.group in ("failed", "unusable") and not query.picked
        for column, name in enumerate(_NAMES):
            self.setColumnHidden(column, name != "name" and (name == "message") != causes)
        self.cells.sorted_by = query.sort, query.descending
        self.cells.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(FIELDS) - 1)

    def _show_listing(self, before: Listing) -> None:
        listing, bar = self._browser.listing, self.verticalScrollBar()
        if listing.order is not before.order:
            top, was = bar.value(), self.position
            self.cells.follow()
            self.updateGeometries()
            now = listing.position(self._browser.current)
            if listing.query is not before.query:
                bar.setValue(0)
                self._show_current()
            else:
                # Rows arrive above the current one: it stays in sight, and moves only if it must.
                bar.setValue(top)
                self._show_current(scroll=top <= was < top + bar.pageStep() and now >= 0)
        self.viewport().update()

    def _show_current(self, scroll: bool = True) -> None:
        old, self.position = self.position, self._browser.listing.position(self._browser.current)
        index, bar = self.cells.index(self.position, 1), self.verticalScrollBar()
        self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.NoUpdate)
        if scroll and self.position >= 0:
            margin = min(2, bar.pageStep() // 3)
            lowest = self.position + margin + 1 - bar.pageStep()
            bar.setValue(min(max(bar.value(), lowest), self.position - margin))
        for position in (old, self.position):
            top = self.rowViewportPosition(position)
            self.viewport().update(0, top, self.width(), self.rowHeight(position))

    def update_marks(self) -> None:
        """Repaint the current row now. The others follow with the next count of the verdicts."""
        self._show_current(scroll=False)

    def paintEvent(self, event: QPaintEvent) -> None:
        # Qt would call into Python several times for each cell, which takes longer than a spectrum.
        dirty, count = event.rect(), self.cells.rowCount()
        shown = [
            (column, self.columnViewportPosition(column), self.columnWidth(column))
            for column in range(len(FIELDS))
            if not self.isColumnHidden(column)
        ]
        first, last = self.rowAt(dirty.top()), self.rowAt(dirty.bottom())  # -1 past the end
        with QPainter(self.viewport()) as painter:
            if not count:
                paint_message(painter, QRectF(self.viewport().rect()), self.empty_text, colours())
            elif first >= 0:
                for position in range(first, count if last < 0 else last + 1):
                    self._paint_row(painter, position, shown)

    def _paint_row(
        self, painter: QPainter, position: int, shown: list[tuple[int, int, int]]
    ) -> None:
        """Paint the cells of ``shown``, which holds each column with its left edge and width."""
        theme, top, height = colours(), self.rowViewportPosition(position), self.rowHeight(position)
        if position == self.position:
            painter.fillRect(0, top, self.width(), height, colour(theme.accent, 0.22))
        for column, left, width in shown:
            text, ink = self.cells.cell(position, column)
            if not text:
                continue
            rect = QRect(left + _PADDING, top, width - 2 * _PADDING, height)
            if not FIELDS[column].widest:
                text = self.fontMetrics().elidedText(
                    text, Qt.TextElideMode.ElideRight, rect.width()
                )
            painter.setPen(colour(theme[ink]))
            painter.drawText(rect, _FLAGS[column], text)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        event.ignore()  # Qt would search the table for the letter, one slow cell at a time.
