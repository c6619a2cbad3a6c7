"""Paints a panel's axes. pyqtgraph's own would take a fifth of each step to the next spectrum."""

import math

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtGui import QPainter

from spectt.figures.palette import Palette
from spectt.figures.scene import Panel, Range
from spectt.gui.plots.painting import Frame, colour, line_height, small_font, small_width

_TICK = 3


def round_ticks(span: Range, most: float) -> list[tuple[float, str]]:
    """Return up to about ``most`` values within a range, 1, 2 or 5 units apart, and their text."""
    low, high = sorted(span)
    least = (high - low) / max(most, 2.5)
    if not 0 < least < math.inf:
        return []
    unit = 10.0 ** math.floor(math.log10(least))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least)
    digits = max(-math.floor(math.log10(step) + 1e-9), 0)
    values = (step * n for n in range(math.ceil(low / step), math.floor(high / step) + 1))
    return [(value, f"{value:z.{digits}f}".replace("-", "−")) for value in values]


def paint_axes(painter: QPainter, frame: Frame, panel: Panel, theme: Palette) -> None:
    """Paint the bottom and left edges of a frame, with their ticks and numbers."""
    rect, line, ink = frame.rect.toRect(), line_height(), colour(theme.border)
    left, bottom = rect.left() - 1, rect.bottom() + 1
    painter.fillRect(left, bottom, rect.width() + 1, 1, ink)
    painter.fillRect(left, rect.top(), 1, rect.height(), ink)
    painter.setFont(small_font())
    painter.setPen(colour(theme.muted))
    ticks = round_ticks(frame.x_range, rect.width() / (1.5 * small_width("8888")))
    for x, (_, text) in zip(frame.x(np.array([at for at, _ in ticks])), ticks, strict=True):
        painter.fillRect(round(x), bottom, 1, _TICK + 1, ink)
        painter.drawText(QPointF(x - small_width(text) / 2, bottom + _TICK + line), text)
    ticks = list(panel.y_ticks) or round_ticks(frame.y_range, rect.height() / (2.2 * line))
    last = math.inf
    for y, (_, text) in zip(frame.y(np.array([at for at, _ in ticks])), ticks, strict=True):
        if rect.top() - 1 <= y <= bottom and abs(y - last) >= 0.8 * line:
            painter.fillRect(left - _TICK, round(last := y), _TICK, 1, ink)
            painter.drawText(QPointF(left - _TICK - 2 - small_width(text), y + 0.3 * line), text)
