"""One tile of the contact sheet."""

from PySide6.QtCore import QRect, QRectF, QSize
from PySide6.QtGui import QPainter, QPixmap

from spectt.figures.palette import VERDICT_MARKS, Palette
from spectt.figures.panels import View
from spectt.figures.summary import judgement, probability
from spectt.gui.plots.painting import (
    LEFT,
    RIGHT,
    Frame,
    colour,
    font,
    line_height,
    paint_layers,
    paint_message,
    small_font,
)
from spectt.result import Result


class Thumbnail:
    """A result's Li and H-alpha under a caption, painted once for each size and theme."""

    def __init__(self, result: Result) -> None:
        self._panels = View(result).thumbnails()
        call, self._ink = judgement(result.values)
        kind = call.split()[0] if result.flag_TTS else "p"
        self._call = call if result.p is None else f"{kind} {probability(result.p)}"
        self._star = "" if result.Teff is None else f"{result.Teff:.0f} K"
        self._warned = bool(result.warnings)
        self._painted: tuple[object, QPixmap] | None = None

    def pixmap(self, size: QSize, ratio: float, theme: Palette) -> QPixmap:
        """Return the picture."""
        key = (size, ratio, theme)
        if self._painted is None or self._painted[0] != key:
            pixmap = QPixmap(size * ratio)
            pixmap.setDevicePixelRatio(ratio)
            pixmap.fill(colour(theme.surface))
            with QPainter(pixmap) as painter:
                self._paint(painter, size, theme)
            self._painted = key, pixmap
        return self._painted[1]

    def _paint(self, painter: QPainter, size: QSize, theme: Palette) -> None:
        line = line_height()
        caption = QRectF(5, 1, size.width() - 10, line)
        painter.setFont(small_font())
        painter.setPen(colour(theme[self._ink]))
        painter.drawText(caption, LEFT, self._call)
        painter.setPen(colour(theme.warning if self._warned else theme.muted))
        painter.drawText(caption, RIGHT, "⚠ " * self._warned + self._star)
        width = (size.width() - 14) / 2
        for number, panel in enumerate(self._panels):
            rect = QRectF(4 + number * (width + 6), line + 2, width, size.height() - line - 5)
            paint_layers(painter, Frame(rect, panel.x_range, panel.y_range), panel.layers, theme)
            painter.setPen(colour(theme.muted))
            painter.drawText(QRectF(rect.left() + 1, rect.top(), width, line), LEFT, panel.title)


def paint_tile(
    painter: QPainter, rect: QRect, thumbnail: Thumbnail | str, verdict: str, theme: Palette
) -> None:
    """Paint a thumbnail, or words in its place, and the verdict over it."""
    if isinstance(thumbnail, str):
        painter.fillRect(rect, colour(theme.surface))
        paint_message(painter, QRectF(rect), thumbnail, theme)
    else:
        ratio = painter.device().devicePixelRatioF()
        painter.drawPixmap(rect.topLeft(), thumbnail.pixmap(rect.size(), ratio, theme))
    if verdict in VERDICT_MARKS:
        # Judged tiles step back, so that the eye falls on those still to do.
        painter.fillRect(rect, colour(theme.window, 0.5))
        painter.fillRect(rect.adjusted(0, rect.height() - 3, 0, 0), colour(theme[verdict]))
        painter.setFont(font(1.4, bold=True))
        painter.setPen(colour(theme[verdict]))
        painter.drawText(rect.adjusted(0, 0, -6, 0), RIGHT, VERDICT_MARKS[verdict])
