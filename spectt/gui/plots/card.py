"""The result card: temperature, probability, draws, evidence and warnings."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import (
    QFont,
    QFontMetricsF,
    QGuiApplication,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextOption,
)
from PySide6.QtWidgets import QAbstractScrollArea, QWidget

from spectt.figures.palette import Palette
from spectt.figures.scene import Panel
from spectt.figures.summary import Evidence, Summary, summarise
from spectt.gui.plots.painting import (
    CENTRED,
    LEFT,
    RIGHT,
    Frame,
    colour,
    font,
    line_height,
    paint_layers,
    paint_message,
    small_font,
    small_width,
)
from spectt.gui.theme import colours
from spectt.result import Result

_MARGIN = 12
_GAP = 9
_WRAPPED = Qt.AlignmentFlag.AlignTop | Qt.TextFlag.TextWordWrap

#: Paints one block of the card into its rectangle.
Paint = Callable[[QPainter, QRectF, Palette], None]


class ResultCard(QAbstractScrollArea):
    """Shows one `Result` in words. It is painted as plain text, so no name can act as markup."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.summary: Summary | None = None
        self._blocks: list[tuple[QRectF, Paint]] = []
        self.setFrameShape(self.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().setSingleStep(line_height())
        self.setMinimumSize(240, 120)
        self.setAccessibleName("Result")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.addAction("Copy as text", self._copy)

    def sizeHint(self) -> QSize:
        return QSize(280, 360)

    def show_result(self, result: Result | None) -> None:
        """Show a result, or nothing."""
        self.summary = summarise(result) if result else None
        self.setAccessibleDescription(self.summary.text() if self.summary else "")
        self.verticalScrollBar().setValue(0)
        self._lay_out()

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.accessibleDescription())

    def _lay_out(self) -> None:
        # Room for the scroll bar is always kept, so that text never moves when it appears.
        width = self.width() - _MARGIN - self.verticalScrollBar().sizeHint().width() - 2
        top = 8.0
        self._blocks = []
        for group in filter(None, _groups(self.summary, width) if self.summary else ()):
            for height, paint in group:
                self._blocks.append((QRectF(_MARGIN, top, width, height), paint))
                top += height
            top += _GAP
        self.verticalScrollBar().setRange(0, max(round(top - _GAP / 2) - self.height(), 0))
        self.verticalScrollBar().setPageStep(self.height())
        self.viewport().update()

    def resizeEvent(self, _: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, _: QPaintEvent) -> None:
        theme = colours()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(self.viewport().rect(), colour(theme.surface))
            if self.summary is None:
                paint_message(painter, QRectF(self.viewport().rect()), "No result to show", theme)
            painter.translate(0, -self.verticalScrollBar().value())
            for rect, paint in self._blocks:
                paint(painter, rect, theme)


def _groups(summary: Summary, width: float) -> list[list[tuple[float, Paint]]]:
    """Return the card's blocks with their heights; warnings come before anything can scroll."""
    line = line_height()

    def pair(left: str, right: str, face: QFont, ink: str) -> tuple[float, Paint]:
        return QFontMetricsF(face).height() + 1, partial(_pair, left, right, face, ink)

    def words(text: str, ink: str, bullet: str = "") -> list[tuple[float, Paint]]:
        room = QRectF(0, 0, width - line * bool(bullet), 1e4)
        height = QFontMetricsF(small_font()).boundingRect(room, _WRAPPED, text).height()
        return [(height + 2, partial(_words, text, ink, bullet))] if text else []

    known = summary.temperature[0].isdigit()
    return [
        [
            pair(summary.name, "", small_font(), "muted"),
            pair(summary.temperature, summary.spectral_type, font(1.5, bold=True), "text")
            if known
            else pair(summary.temperature, "", font(1.5), "muted"),
            pair(summary.call, summary.probability, font(1.05, bold=True), summary.call_ink),
            *words(summary.interval, "muted"),
            *words(summary.message, "text"),
        ],
        [block for text in summary.warnings for block in words(text, "warning", "⚠")],
        [(line + 2, partial(_evidence, item)) for item in summary.evidence],
        [(2 * line + 32, partial(_histograms, summary.histograms))] * bool(summary.histograms),
        [block for text in summary.facts for block in words(text, "muted")],
    ]


def _pair(
    left: str, right: str, face: QFont, ink: str, painter: QPainter, rect: QRectF, theme: Palette
) -> None:
    painter.setFont(face)
    painter.setPen(colour(theme[ink]))
    metrics = QFontMetricsF(face)
    room = rect.width() - metrics.horizontalAdvance(right) - 4
    painter.drawText(rect, LEFT, metrics.elidedText(left, Qt.TextElideMode.ElideMiddle, room))
    painter.drawText(rect, RIGHT, right)


def _words(
    text: str, ink: str, bullet: str, painter: QPainter, rect: QRectF, theme: Palette
) -> None:
    painter.setFont(small_font())
    painter.setPen(colour(theme[ink]))
    if bullet:
        painter.drawText(rect, bullet, QTextOption())
        rect = rect.adjusted(line_height(), 0, 0, 0)
    painter.drawText(rect, _WRAPPED, text)


def _evidence(item: Evidence, painter: QPainter, rect: QRectF, theme: Palette) -> None:
    painter.setFont(small_font())
    painter.setPen(colour(theme.text))
    painter.drawText(rect, LEFT, item.label)
    painter.setPen(colour(theme[item.ink]))
    painter.drawText(rect, RIGHT, item.text)
    left = rect.left() + small_width("Earlier verdicts") - 12
    right = rect.right() - small_width("1000× against") - 4
    middle, y = round((left + right) / 2), round(rect.center().y())
    bar = QRectF(middle, y - 4, round(item.share * (right - left) / 2), 8)
    painter.fillRect(bar.normalized(), colour(theme[item.ink], 0.75))
    painter.fillRect(QRectF(middle, rect.top(), 1, rect.height()), colour(theme.border))


def _histograms(panels: tuple[Panel, ...], painter: QPainter, rect: QRectF, theme: Palette) -> None:
    line, width = line_height(), (rect.width() - 16) / 2
    painter.setFont(small_font())
    for number, panel in enumerate(panels):
        top = QRectF(
            QPointF(rect.left() + number * (width + 16), rect.top()), QSize(round(width), line)
        )
        plot = QRectF(top.left(), top.bottom(), width, rect.height() - 2 * line)
        paint_layers(painter, Frame(plot, panel.x_range, panel.y_range), panel.layers, theme)
        painter.fillRect(QRectF(plot.left(), plot.bottom(), width, 1), colour(theme.border))
        painter.setPen(colour(theme.muted))
        painter.drawText(top, CENTRED, panel.title)
        ends = top.translated(0, rect.height() - line + 1)
        painter.drawText(ends, LEFT, f"{panel.x_range[0]:g}")
        painter.drawText(ends, RIGHT, f"{panel.x_range[1]:g}")
