"""The spectrum view: the whole spectrum over close-ups of Li, H-alpha and TiO."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QGridLayout, QWidget

from spectt.figures.panels import TITANIUM_INDICES, View
from spectt.figures.scene import Panel, ViewOptions
from spectt.gui.plots.canvas import Canvas
from spectt.gui.plots.painting import colour, paint_layers, paint_tip
from spectt.gui.theme import colours
from spectt.result import Result


class SpectrumCanvas(Canvas):
    """A panel of a spectrum, which reads out the pixel and the index under the cursor."""

    view: View | None = None
    indices: Sequence[str] = ()

    def hovered(self) -> tuple[str | None, str]:
        """Return the index under the cursor, and the read-out."""
        if self.view is None or self.cursor_at is None or not self.panel.layers:
            return None, ""
        x, _ = self.frame.value_at(self.cursor_at)
        index = self.view.index_at(x, self.indices)
        return index, self.view.read_out(x, index)

    def drawForeground(self, painter: QPainter, _: QRectF | QRect) -> None:
        index, text = self.hovered()
        if self.view is None or self.cursor_at is None or not text:
            return
        theme, frame = colours(), self.frame
        if index:
            paint_layers(painter, frame, self.view.highlight(index), theme)
        rule = QRectF(round(self.cursor_at.x()), frame.rect.top(), 1, frame.rect.height())
        painter.fillRect(rule, colour(theme.text, 0.35))
        paint_tip(painter, QRectF(self.rect()), self.cursor_at, text, theme)


class SpectrumView(QWidget):
    """Shows one `Result`. It takes no keyboard focus, so every key stays the window's."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.options = ViewOptions()
        self._result: Result | None = None
        self._epochs: Sequence[Result] = ()
        self._message = ""
        self.overview = SpectrumCanvas()
        self.close_ups = [SpectrumCanvas(key_rows=2) for _ in range(3)]
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setSpacing(1)
        self._grid.addWidget(self.overview, 0, 0, 1, 3)
        self._grid.setRowStretch(0, 10)
        for column, canvas in enumerate(self.close_ups):
            self._grid.addWidget(canvas, 1, column)
            self._grid.setColumnStretch(column, 1)
        self.setMinimumSize(480, 260)
        self.show_result(None)

    def show_result(self, result: Result | None, message: str = "") -> None:
        """Draw a result, or with None only the message."""
        self._result, self._epochs = result, ()
        self._message = message or "Select a spectrum to see it here."
        self._redraw()

    def show_epochs(self, epochs: Sequence[Result]) -> None:
        """Overlay other spectra of the star until the next result is shown."""
        self._epochs = tuple(epochs)
        self._redraw()

    def set_options(self, **changes: Any) -> None:
        """Change fields of `options`."""
        self.options = replace(self.options, **changes)
        self._redraw()

    def zoom(self, factor: float) -> None:
        """Magnify the whole spectrum's wavelength axis."""
        self.overview.zoom(factor)

    def reset_zoom(self) -> None:
        """Undo every zoom and pan."""
        for canvas in (self.overview, *self.close_ups):
            canvas.reset_zoom()
        self._redraw()

    def _redraw(self) -> None:
        view = View(self._result, self.options, self._epochs) if self._result else None
        panels = view.panels() if view else (Panel(message=self._message), *[Panel()] * 3)
        bands = self.options.bands
        indices = (bands, {"Lith"} & set(bands), (), TITANIUM_INDICES)
        for canvas, panel, names in zip(
            (self.overview, *self.close_ups), panels, indices, strict=True
        ):
            canvas.view, canvas.indices = view, tuple(names)
            canvas.show_panel(panel)
        drawn = bool(panels[0].layers)
        self._grid.setRowStretch(1, 9 * drawn)
        for canvas in self.close_ups:
            canvas.setVisible(drawn)
