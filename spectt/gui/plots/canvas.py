"""One panel on screen: pyqtgraph's mouse handling around layers painted in one pass."""

from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from spectt.figures.scene import Panel, Range
from spectt.gui.plots.axes import paint_axes
from spectt.gui.plots.painting import (
    CENTRED,
    Frame,
    colour,
    line_height,
    paint_key,
    paint_layers,
    paint_message,
    paint_names,
    small_width,
)
from spectt.gui.theme import colours


class _Box(pg.ViewBox):
    """A view box whose mouse moves one axis only, or with None both."""

    def __init__(self, axis: int | None) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self._axis = axis
        self.disableAutoRange()

    def wheelEvent(self, ev: Any, axis: int | None = None) -> None:
        super().wheelEvent(ev, self._axis)

    def mouseDragEvent(self, ev: Any, axis: int | None = None) -> None:
        super().mouseDragEvent(ev, self._axis)


class Canvas(pg.GraphicsView):
    """Draws a `Panel`. The wheel zooms, a drag pans, and a double click undoes both.

    Hundreds of scene items would cost a hundred milliseconds a step, so the layers are no items:
    they are painted as the view's background.

    Parameters
    ----------
    key_rows
        Lines above the plot for its title and key.
    free
        Whether the mouse moves both axes, and beyond the panel's range.
    """

    moved = Signal()

    def __init__(self, *, key_rows: int = 1, free: bool = False) -> None:
        super().__init__(background=None)
        self.panel = Panel()
        self.zoomed = False
        self.cursor_at: QPointF | None = None
        self._key_rows, self._free = key_rows, free
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        # Left to itself, the scene has each step painted a second time once the axes have moved.
        self.setViewportUpdateMode(self.ViewportUpdateMode.NoViewportUpdate)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.viewport().setAutoFillBackground(False)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.box = _Box(None if free else 0)
        self.box.sigRangeChangedManually.connect(self._moved_by_hand)
        self.addItem(self.box)
        self.show_panel(self.panel)

    @property
    def frame(self) -> Frame:
        """Where the data lie on screen now."""
        x_range, y_range = (tuple(limits) for limits in self.box.viewRange())
        return Frame(
            self.box.geometry(),
            x_range[::-1] if self.box.xInverted() else x_range,
            y_range[::-1] if self.box.yInverted() else y_range,
        )

    def show_panel(self, panel: Panel) -> None:
        """Draw a panel. A zoom is kept while the panel has data there."""
        before, self.panel = self.panel, panel
        self.box.setVisible(bool(panel.layers))
        if bool(panel.layers) != bool(before.layers):
            self._arrange()
        if panel.layers:
            low, high = self.box.viewRange()[0]
            if not (self.zoomed and low < max(panel.x_range) and high > min(panel.x_range)):
                self.reset_zoom()
            elif panel.y_range_within:
                self._set_ranges((low, high), panel.y_range_within((low, high)))
        self.viewport().update()

    def reset_zoom(self) -> None:
        """Show the panel's whole range."""
        self.zoomed = False
        self._set_ranges(self.panel.x_range, self.panel.y_range)

    def zoom(self, factor: float) -> None:
        """Magnify along x about the middle."""
        self.box.scaleBy(x=1 / factor)
        self._moved_by_hand([True, False])

    def _set_ranges(self, x_range: Range, y_range: Range) -> None:
        self.box.invertX(x_range[0] > x_range[1])
        self.box.invertY(y_range[0] > y_range[1])
        self.box.setRange(xRange=x_range, yRange=y_range, padding=0)
        self.viewport().update()

    def _moved_by_hand(self, axes: Sequence[bool]) -> None:
        self.zoomed = True
        if axes[0] and not self._free:
            (first, last), (low, high) = self.panel.x_range, self.box.viewRange()[0]
            width = max(high - low, 5.0)
            low = min(max((low + high - width) / 2, first), last - width)
            if width >= last - first:
                self.reset_zoom()
            elif self.panel.y_range_within:
                x_range = (low, low + width)
                self._set_ranges(x_range, self.panel.y_range_within(x_range))
        self.viewport().update()
        self.moved.emit()

    def _arrange(self) -> None:
        line = line_height()
        left = round(small_width("−0.00")) + 7 + (line + 4) * bool(self.panel.y_label)
        top = self._key_rows * line + 6
        bottom = line + 7 + line * bool(self.panel.x_label)
        width, height = max(self.width() - left - 14, 1), max(self.height() - top - bottom, 1)
        self.box.setGeometry(left, top, width, height)

    def drawBackground(self, painter: QPainter, _: QRectF | QRect) -> None:
        theme, panel, frame, line = colours(), self.panel, self.frame, line_height()
        painter.fillRect(self.rect(), colour(theme.surface))
        plot = frame.rect
        paint_key(painter, self.key_rect(), panel, theme)
        if not panel.layers:
            paint_message(painter, QRectF(self.rect()), panel.message, theme)
            return
        paint_layers(painter, frame, panel.layers, theme)
        paint_names(painter, frame, panel, theme)
        paint_axes(painter, frame, panel, theme)
        painter.save()
        painter.setPen(colour(theme.muted))
        below = QRectF(plot.left(), self.height() - line - 2, plot.width(), line)
        painter.drawText(below, CENTRED, panel.x_label)
        painter.rotate(-90)
        painter.drawText(QRectF(-self.height(), 4, self.height(), line), CENTRED, panel.y_label)
        painter.restore()

    def key_rect(self) -> QRectF:
        """Return the room for the title and the key."""
        left = self.box.geometry().left() if self._key_rows == 1 else 10
        return QRectF(left, 4, self.width() - left - 2, self._key_rows * line_height())

    def close(self) -> bool:
        # pyqtgraph's own deletes the viewport while events for it are still arriving.
        return QWidget.close(self)

    def resizeEvent(self, ev: QResizeEvent | None) -> None:
        super().resizeEvent(ev)
        if hasattr(self, "box"):
            self._arrange()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.viewport().update()
        super().changeEvent(event)

    def wheelEvent(self, ev: QWheelEvent) -> None:
        if self.panel.layers and ev.position().x() < self.box.geometry().left():
            self.box.scaleBy(y=0.9975 ** ev.angleDelta().y())
            self._moved_by_hand([False, True])
        else:
            super().wheelEvent(ev)

    def mouseDoubleClickEvent(self, _: QMouseEvent) -> None:
        self.reset_zoom()
        self.moved.emit()

    def mouseMoveEvent(self, ev: QMouseEvent) -> None:
        super().mouseMoveEvent(ev)
        inside = self.panel.layers and self.box.geometry().contains(ev.position())
        self.cursor_at = ev.position() if inside else None
        self.viewport().update()

    def leaveEvent(self, ev: QEvent) -> None:
        super().leaveEvent(ev)
        self.cursor_at = None
        self.viewport().update()
