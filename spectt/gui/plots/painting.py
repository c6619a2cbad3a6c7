"""Paints the layers of a panel with QPainter, in screen pixels."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QImage, QPainter, QPen, QPixmap, QPolygonF

from spectt.figures.palette import Palette
from spectt.figures.scene import (
    Boxes,
    Curve,
    Density,
    Dots,
    Layer,
    Panel,
    Range,
    place_names,
    vertices,
)
from spectt.figures.traces import runs

CENTRED = Qt.AlignmentFlag.AlignCenter
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter

#: Qt loses lines whose ends lie much further off the screen than this.
_FAR = 1e5
_SWATCH = 14


@dataclass(frozen=True)
class Frame:
    """A rectangle on screen and the ranges of data that fill it."""

    rect: QRectF
    x_range: Range
    y_range: Range

    def x(self, values: np.ndarray | float) -> np.ndarray:
        """Return screen positions for x values."""
        return _stretch(values, self.x_range, self.rect.left(), self.rect.width())

    def y(self, values: np.ndarray | float) -> np.ndarray:
        """Return screen positions for y values."""
        return _stretch(values, self.y_range, self.rect.bottom(), -self.rect.height())

    def value_at(self, point: QPointF) -> tuple[float, float]:
        """Return the data values under a screen position."""
        (left, right), (bottom, top), rect = self.x_range, self.y_range, self.rect
        return (
            left + (point.x() - rect.left()) / rect.width() * (right - left),
            bottom + (rect.bottom() - point.y()) / rect.height() * (top - bottom),
        )


def _stretch(values: np.ndarray | float, span: Range, start: float, length: float) -> np.ndarray:
    screen = (np.asarray(values, float) - span[0]) * (length / (span[1] - span[0])) + start
    return np.minimum(np.maximum(screen, -_FAR), _FAR)


@cache
def colour(code: str, alpha: float = 1.0) -> QColor:
    """Return a shared colour; do not change it."""
    made = QColor(code)
    made.setAlphaF(alpha)
    return made


@cache
def font(scale: float = 1.0, *, bold: bool = False) -> QFont:
    """Return the application's font at a relative size; do not change it."""
    made = QFont()
    made.setPointSizeF(made.pointSizeF() * scale)
    made.setBold(bold)
    return made


def small_font() -> QFont:
    """Return the font of ticks, keys and line names."""
    return font(0.88)


@lru_cache(512)
def small_width(text: str) -> float:
    """Return a text's width in the small font."""
    return QFontMetricsF(small_font()).horizontalAdvance(text)


@cache
def line_height() -> int:
    """Return the height of a line in the small font."""
    return round(QFontMetricsF(small_font()).height()) + 1


def paint_layers(painter: QPainter, frame: Frame, layers: Iterable[Layer], theme: Palette) -> None:
    """Paint layers in order, clipped to the frame."""
    painter.save()
    painter.setClipRect(frame.rect.toRect(), Qt.ClipOperation.IntersectClip)
    for layer in layers:
        ink = colour(theme[layer.ink], layer.alpha)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, isinstance(layer, Curve))
        match layer:
            case Curve():
                _curve(painter, frame, layer, ink)
            case Boxes():
                _boxes(painter, frame, layer, ink)
            case Dots():
                _dots(painter, frame.x(layer.x), frame.y(layer.y), layer, theme)
            case Density():
                _density(painter, frame, layer, ink)
    painter.restore()


def _pen(curve: Curve, ink: QColor, width: float) -> QPen:
    pen = QPen(ink, width)
    if curve.dashed:
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        pen.setDashPattern([4, 3])
    return pen


def _curve(painter: QPainter, frame: Frame, curve: Curve, ink: QColor) -> None:
    x, y = vertices(curve, frame.x_range, frame.rect.width())
    x, y = frame.x(x), frame.y(y)
    # Qt strokes a long line a hundred times faster if it is one device pixel wide (width 0).
    hair = len(x) > 400 or curve.width * painter.device().devicePixelRatioF() <= 1
    painter.setPen(_pen(curve, ink, 0 if hair else curve.width))
    for first, last in runs(np.isfinite(x + y)).tolist():
        run_x, run_y = x[first : last + 1], y[first : last + 1]
        if hair or curve.dashed:
            painter.drawPolyline(pg.functions.arrayToQPolygonF(run_x, run_y))
        else:
            # Separate segments spare Qt the outline of the whole stroke.
            ends = pg.functions.arrayToQPolygonF(run_x.repeat(2)[1:-1], run_y.repeat(2)[1:-1])
            painter.drawLines(ends.toList())


def _boxes(painter: QPainter, frame: Frame, boxes: Boxes, ink: QColor) -> None:
    x = np.rint(frame.x(boxes.x)).astype(int).tolist()
    if boxes.y is None:
        whole = frame.rect.toRect()
        for left, right in x:
            # One masked pixel must show, however far the view is zoomed out.
            painter.fillRect(left, whole.top(), right - left or 1, whole.height(), ink)
    else:
        y = np.rint(frame.y(boxes.y)).astype(int).tolist()
        for (left, right), (bottom, top) in zip(x, y, strict=True):
            painter.fillRect(left, min(top, bottom - 1), right - left, bottom - top or 1, ink)


def _dots(painter: QPainter, x: np.ndarray, y: np.ndarray, dots: Dots, theme: Palette) -> None:
    ratio = painter.device().devicePixelRatioF()
    stamp = _stamp(dots.marker, dots.size, theme[dots.ink], dots.alpha, ratio)
    corners = np.column_stack((x, y)) - stamp.width() / ratio / 2
    for left, top in np.rint(corners[np.isfinite(x + y)]).astype(int).tolist():
        painter.drawPixmap(left, top, stamp)


@lru_cache(64)
def _stamp(marker: str, size: float, code: str, alpha: float, ratio: float) -> QPixmap:
    side, half = round(size) + 4, size / 2
    stamp = QPixmap(round(side * ratio), round(side * ratio))
    stamp.setDevicePixelRatio(ratio)
    stamp.fill(Qt.GlobalColor.transparent)
    with QPainter(stamp) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(side / 2, side / 2)
        if marker in ("cross", "ring"):
            painter.setPen(QPen(colour(code, alpha), 1.7))
        else:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(colour(code, alpha))
        if marker == "cross":
            painter.drawLines([QLineF(-half, -half, half, half), QLineF(-half, half, half, -half)])
        elif marker == "diamond":
            corners = ((-half, 0), (0, half), (half, 0), (0, -half))
            painter.drawPolygon(QPolygonF([QPointF(*corner) for corner in corners]))
        else:
            painter.drawEllipse(QPointF(), half, half)
    return stamp


def _density(painter: QPainter, frame: Frame, density: Density, ink: QColor) -> None:
    pixels = (density.opacity[::-1].astype(np.uint32) << 24) | np.uint32(ink.rgb() & 0xFFFFFF)
    image = pg.functions.ndarray_to_qimage(pixels, QImage.Format.Format_ARGB32)
    left, right = frame.x(np.array(density.x_range))
    bottom, top = frame.y(np.array(density.y_range))
    painter.drawImage(QRectF(left, top, right - left, bottom - top), image)


def paint_names(painter: QPainter, frame: Frame, panel: Panel, theme: Palette) -> None:
    """Paint the line names that fit along the top, each over a tick or a guide."""
    rect, height = frame.rect, line_height()
    rows = 2 if rect.height() > 5 * height else 1
    placed = place_names(panel, frame.x_range, rect.width(), small_width, rows)
    painter.setFont(small_font())
    rows_used = {name: row + 1 for name, _, row in placed}
    positions = np.rint(frame.x(np.array([name.x for name in panel.names]))).astype(int)
    for name, x in zip(panel.names, positions.tolist(), strict=True):
        if name.guide and rect.left() < x < rect.right():
            top = round(rect.top() + rows_used.get(name, rows) * height)
            painter.fillRect(x, top, 1, round(rect.bottom()) - top, colour(theme[name.ink], 0.3))
        elif name in rows_used:
            top = round(rect.top() + rows_used[name] * height) - 1
            painter.fillRect(x, top, 1, 5, colour(theme[name.ink], 0.8))
    for name, centre, row in placed:
        width = small_width(name.text)
        left = rect.left() + centre - width / 2
        backing = QRectF(left - 1, rect.top() + row * height + 1, width + 2, height - 2)
        painter.fillRect(backing, colour(theme.surface, 0.7))
        painter.setPen(colour(theme[name.ink]))
        painter.drawText(QPointF(left, rect.top() + (row + 0.8) * height), name.text)


def paint_key(painter: QPainter, rect: QRectF, panel: Panel, theme: Palette) -> None:
    """Paint a panel's title and then its labelled layers, on as many lines as ``rect`` holds."""
    height, x, y = line_height(), rect.left(), rect.top()
    if panel.title:
        painter.setFont(font(0.88, bold=True))
        painter.setPen(colour(theme.text))
        painter.drawText(QPointF(x, y + 0.8 * height), panel.title)
        x += painter.fontMetrics().horizontalAdvance(panel.title) + 10
    painter.setFont(small_font())
    for layer in panel.layers:
        if not layer.label:
            continue
        width = _SWATCH + 4 + small_width(layer.label)
        if x + width > rect.right() and y + 2 * height <= rect.bottom():
            x, y = rect.left(), y + height
        if x + width > rect.right():
            continue
        _swatch(painter, QRectF(x, y + height / 2 - 4, _SWATCH, 9), layer, theme)
        painter.setPen(colour(theme.muted))
        painter.drawText(QPointF(x + _SWATCH + 4, y + 0.8 * height), layer.label)
        x += width + 10


def _swatch(painter: QPainter, rect: QRectF, layer: Layer, theme: Palette) -> None:
    centre = rect.center()
    if isinstance(layer, Curve):
        painter.setPen(_pen(layer, colour(theme[layer.ink]), round(layer.width)))
        painter.drawLine(QLineF(rect.left(), centre.y(), rect.right(), centre.y()))
    elif isinstance(layer, Dots):
        _dots(painter, np.array([centre.x()]), np.array([centre.y()]), layer, theme)
    else:
        painter.fillRect(rect, colour(theme[layer.ink], min(2.2 * layer.alpha, 0.6)))


def paint_message(painter: QPainter, rect: QRectF, text: str, theme: Palette) -> None:
    """Paint quiet words in the middle of an empty area."""
    painter.setFont(font())
    painter.setPen(colour(theme.muted))
    painter.drawText(rect.adjusted(16, 0, -16, 0), CENTRED | Qt.TextFlag.TextWordWrap, text)


def paint_tip(painter: QPainter, bounds: QRectF, at: QPointF, text: str, theme: Palette) -> None:
    """Paint a few lines of text in a box beside ``at``, kept inside ``bounds``."""
    painter.setFont(small_font())
    box = painter.boundingRect(QRectF(), LEFT, text).adjusted(-6, -3, 6, 3)
    room = at.x() + 14 + box.width() < bounds.right()
    left = at.x() + 14 if room else max(at.x() - 14 - box.width(), bounds.left())
    box.moveTo(round(left), round(min(at.y() + 12, bounds.bottom() - box.height() - 1)))
    painter.fillRect(box, colour(theme.window, 0.94))
    painter.setPen(colour(theme.border))
    painter.drawRect(box)
    painter.setPen(colour(theme.text))
    painter.drawText(box.adjusted(6, 3, 0, -3), LEFT, text)
