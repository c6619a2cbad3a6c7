"""A population diagram that is linked to the table by click and by lasso."""

from collections.abc import Mapping
from time import perf_counter

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRect, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QImage,
    QMouseEvent,
    QPainter,
    QPixmap,
    QPolygonF,
    QResizeEvent,
    QShowEvent,
)

from spectt.figures.population import Cloud, Diagram, Steps, project
from spectt.figures.scene import Dots, Panel
from spectt.gui.plots.canvas import Canvas
from spectt.gui.plots.painting import RIGHT, Frame, colour, line_height, paint_layers, small_font
from spectt.gui.theme import colours

#: Seconds of work before events get their turn.
_TURN = 0.006
#: Screen pixels: a density cell's side, and how far a click may miss or wander.
_CELL = 2
_REACH = 7


class PopulationPlot(Canvas):
    """Click a star to pick it and drag to lasso many; the wheel zooms and the right button pans.

    Nothing is computed while it is hidden, and the rest is done a few milliseconds at a time.
    """

    picked = Signal(int)
    lassoed = Signal(object)

    def __init__(self, diagram: Diagram) -> None:
        super().__init__(free=True)
        self.diagram = diagram
        self._rows: Mapping[str, np.ndarray] = {}
        self._shown: np.ndarray | None = None
        self._selected: np.ndarray | None = None
        self._current: int | None = None
        self._cloud: Cloud | None = None
        self._lasso: list[QPointF] = []
        self._drawn_lasso: tuple[Frame, np.ndarray] | None = None
        self._panned_from: QPointF | None = None
        self._new_rows = self._new_view = False
        self._painted: tuple[object, QPixmap] = (None, QPixmap())
        self._work: Steps[None] | None = None
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._take_turn)
        self.moved.connect(self._refresh)
        self.setAccessibleName(diagram.title)
        self.setMinimumSize(240, 120)
        self.show_panel(Panel(message=diagram.absent))

    @property
    def busy(self) -> bool:
        """Whether the picture has yet to catch up."""
        return self._timer.isActive()

    def set_rows(self, rows: Mapping[str, np.ndarray], shown: np.ndarray | None = None) -> None:
        """Plot whole columns; ``shown`` are the row numbers that pass the filter, None for all."""
        self._rows, self._shown, self._new_rows = rows, shown, True
        self._refresh()

    def set_current(self, row: int | None) -> None:
        """Ring one row."""
        self._current = row
        self.viewport().update()

    def set_selected(self, rows: np.ndarray | None) -> None:
        """Fade all but these rows; None fades none."""
        self._selected = rows
        self._refresh()

    def _refresh(self) -> None:
        self._new_view = True
        if self.isVisible():
            self._timer.start()

    def _take_turn(self) -> None:
        # Work in hand is finished first, or a stream of new rows would never let it end.
        work, self._work = self._work or self._catch_up(), None
        self._timer.stop()
        end = perf_counter() + _TURN
        for _ in work:
            if perf_counter() > end:
                self._work = work
                break
        if self._work or self._new_view:
            self._timer.start()

    def _catch_up(self) -> Steps[None]:
        self._new_view = False
        if self._drawn_lasso and self._cloud:
            (frame, mask), self._drawn_lasso = self._drawn_lasso, None
            rows = yield from self._cloud.inside(frame.x_range, frame.y_range, mask)
            self._selected = rows if len(rows) else None
            self.lassoed.emit(self._selected)
        if self._new_rows:
            self._new_rows = False
            self._cloud = yield from project(self.diagram, self._rows, self._shown)
        if self._cloud:
            frame = self.frame
            view = frame if self.zoomed else self._cloud.axes
            shape = (round(frame.rect.height() / _CELL) + 1, round(frame.rect.width() / _CELL) + 1)
            panel = yield from self._cloud.panel(view.x_range, view.y_range, shape, self._selected)
            self.show_panel(panel)

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        # The ring moves at every key press, and thousands of dots need not be drawn again for it.
        ratio = self.devicePixelRatioF()
        key = (self.panel, self.frame, self.size(), ratio, colours())
        if key != self._painted[0]:
            picture = QPixmap(self.size() * ratio)
            picture.setDevicePixelRatio(ratio)
            with QPainter(picture) as own:
                super().drawBackground(own, rect)
            self._painted = key, picture
        painter.drawPixmap(0, 0, self._painted[1])

    def drawForeground(self, painter: QPainter, _: QRectF | QRect) -> None:
        theme, cloud, row = colours(), self._cloud, self._current
        if not self.panel.layers or cloud is None:
            return
        if row is not None and 0 <= row < len(cloud.x):
            ring = Dots(cloud.x[row : row + 1], cloud.y[row : row + 1], "ring", 14, ink="text")
            paint_layers(painter, self.frame, [ring], theme)
        if self.cursor_at is not None:
            painter.setFont(small_font())
            painter.setPen(colour(theme.muted))
            corner = QRectF(0, self.height() - line_height() - 2, self.width() - 14, line_height())
            painter.drawText(corner, RIGHT, "click to pick, drag to lasso")
        if len(self._lasso) > 1:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(colour(theme.accent))
            painter.setBrush(colour(theme.accent, 0.15))
            painter.drawPolygon(QPolygonF(self._lasso))

    def mousePressEvent(self, ev: QMouseEvent) -> None:
        if ev.button() == Qt.MouseButton.LeftButton:
            self._lasso = [ev.position()]
        else:
            self._panned_from = ev.position()

    def mouseMoveEvent(self, ev: QMouseEvent) -> None:
        if self._lasso:
            self._lasso.append(ev.position())
        elif self._panned_from is not None:
            start, end = self.frame.value_at(self._panned_from), self.frame.value_at(ev.position())
            self._panned_from = ev.position()
            self.box.translateBy(x=start[0] - end[0], y=start[1] - end[1])
            self._moved_by_hand([True, True])
        super().mouseMoveEvent(ev)

    def mouseReleaseEvent(self, ev: QMouseEvent) -> None:
        outline, self._lasso, self._panned_from = QPolygonF(self._lasso), [], None
        self.viewport().update()
        if outline.isEmpty() or self._cloud is None or not self.panel.layers:
            return
        frame, bounds = self.frame, outline.boundingRect()
        if max(bounds.width(), bounds.height()) > _REACH:
            self._drawn_lasso = frame, _mask(frame, outline)
            self._refresh()
            return
        x, y = frame.value_at(ev.position())
        far = frame.value_at(ev.position() + QPointF(_REACH, _REACH))
        row = self._cloud.nearest(x, y, (abs(far[0] - x), abs(far[1] - y)))
        if row is not None:
            self.set_current(row)
            self.picked.emit(row)
        else:
            self.set_selected(None)
            self.lassoed.emit(None)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if self._new_view:
            self._refresh()

    def resizeEvent(self, ev: QResizeEvent | None) -> None:
        super().resizeEvent(ev)
        self.moved.emit()


def _mask(frame: Frame, outline: QPolygonF) -> np.ndarray:
    """Return which screen pixels of the frame lie inside an outline, bottom row first."""
    image = QImage(frame.rect.size().toSize(), QImage.Format.Format_Grayscale8)
    image.fill(0)
    with QPainter(image) as painter:
        painter.translate(-frame.rect.topLeft())
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(Qt.GlobalColor.white)
        painter.drawPolygon(outline, Qt.FillRule.WindingFill)
    return np.asarray(pg.functions.ndarray_from_qimage(image)[::-1] > 0)
