"""Looking at rendered pixels, and moving the mouse over data."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QImage, QWheelEvent
from PySide6.QtWidgets import QApplication

from spectt.gui.theme import colours


def shown(qtbot, widget, width=1000, height=600):
    qtbot.addWidget(widget)
    widget.resize(width, height)
    with qtbot.waitExposed(widget):
        widget.show()
    return widget


def pixels(widget):
    """Return the widget as (y, x, rgb)."""
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    return pg.functions.ndarray_from_qimage(image)[..., :3].astype(int)


def inked(image, ink):
    """Mark the pixels that are the background with at least 35% of an ink over it."""
    surface, target = (np.array(QColor(colours()[x]).getRgb()[:3]) for x in ("surface", ink))
    change, direction = image - surface, target - surface
    share = change @ direction / (direction @ direction)
    return (share > 0.35) & (np.abs(change - share[..., None] * direction).max(-1) < 14)


def point(canvas, x, y):
    """Return where pyqtgraph, which draws the axes, puts data."""
    return canvas.mapFromScene(canvas.box.mapViewToScene(QPointF(x, y)))


def around(canvas, x, y, reach=3):
    at = point(canvas, x, y)
    return pixels(canvas)[at.y() - reach : at.y() + reach + 1, at.x() - reach : at.x() + reach + 1]


def wheel(canvas, at, notches):
    event = QWheelEvent(
        QPointF(at),
        QPointF(canvas.mapToGlobal(at)),
        QPoint(),
        QPoint(0, 120 * notches),
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(canvas.viewport(), event)


def drag(qtbot, canvas, points, button=Qt.MouseButton.LeftButton):
    qtbot.mousePress(canvas.viewport(), button, pos=points[0])
    for at in points[1:]:
        qtbot.wait(12)  # pyqtgraph drops moves that come faster than 100 a second.
        qtbot.mouseMove(canvas.viewport(), at)
    qtbot.mouseRelease(canvas.viewport(), button, pos=points[-1])
