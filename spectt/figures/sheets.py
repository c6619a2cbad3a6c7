"""The layout of whole figures: a spectrum with its card, and the population diagrams."""

import textwrap
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from spectt.figures.drawing import SMALL, draw_panel, size_in_points
from spectt.figures.palette import LIGHT, VERDICT_MARKS
from spectt.figures.panels import View
from spectt.figures.scene import Panel
from spectt.figures.summary import star_name, summarise
from spectt.result import Result

#: Inches. The plots fill the two columns of a journal's page.
_WIDTH, _HEIGHT, _CARD = 7.2, 4.7, 2.3
_CHARACTERS = 42


class SpectrumSheet:
    """A figure that shows one spectrum after another."""

    def __init__(self, *, card: bool) -> None:
        self.figure = Figure((_WIDTH + _CARD * card, _HEIGHT))
        self._plots = [self._axes(0.52, 2.45, 6.53, 1.8)]
        self._plots += [self._axes(0.52 + 2.3 * column, 0.42, 1.93, 1.3) for column in range(3)]
        for axes in self._plots[1:]:
            axes.locator_params(nbins=5)
        self._card = self._axes(_WIDTH + 0.1, 0.1, _CARD - 0.25, _HEIGHT - 0.2) if card else None
        self._histograms = [self._axes(0, 0, 1, 1) for _ in range(2 * card)]

    def _axes(self, left: float, bottom: float, width: float, height: float) -> Axes:
        across, up = self.figure.get_size_inches()
        return self.figure.add_axes((left / across, bottom / up, width / across, height / up))

    def show(self, view: View) -> Figure:
        """Draw a view in place of the last, and return the figure."""
        overview, *close_ups = view.panels()
        draw_panel(self._plots[0], overview, key_columns=8)
        name = star_name(view.result.values)[:80]
        title = "   ".join(filter(None, (name, overview.title)))
        self._plots[0].set_title(title, loc="left", size=8.5, weight="bold", y=1.09)
        for axes, panel in zip(self._plots[1:], close_ups, strict=True):
            draw_panel(axes, panel)
            axes.set_xlabel(overview.x_label, size=SMALL)
            axes.set_title(panel.title, loc="left", size=7.5, weight="bold", y=1.0, pad=3.5)
            axes.set_visible(bool(overview.layers))
        if self._card is not None:
            _Card(self._card).write(view.result, self._histograms)
        return self.figure


class _Card:
    """Writes down a pair of hidden axes whose unit is the point."""

    def __init__(self, axes: Axes) -> None:
        self.axes, self.top = axes, 0.0
        self.width, self.height = size_in_points(axes)
        draw_panel(axes, Panel(x_range=(0, self.width), y_range=(self.height, 0)))

    def line(self, left: str, right: str, ink: str, size: float = SMALL, **style: Any) -> None:
        self.top += 1.45 * size
        for x, text, side in ((0, left, "left"), (self.width, right, "right")):
            if text and self.top < self.height:
                self.axes.text(x, self.top, text, color=LIGHT[ink], size=size, ha=side, **style)

    def words(self, text: str, ink: str) -> None:
        indent = "    " if text.startswith("⚠") else ""
        for line in textwrap.wrap(text, _CHARACTERS, subsequent_indent=indent, max_lines=8):
            self.line(line, "", ink)

    def write(self, result: Result, histograms: Sequence[Axes]) -> None:
        summary = summarise(result)
        self.line(summary.temperature, summary.spectral_type, "text", 12, weight="bold")
        self.line(summary.call, summary.probability, summary.call_ink, 8.5, weight="bold")
        self.words(summary.interval, "muted")
        self.words(summary.message, "text")
        if result.verdict in VERDICT_MARKS:
            self.top += 5
            said = ", ".join(filter(None, (result.verdict, result.reason)))
            who = f" ({result.reviewer})" if result.reviewer else ""
            self.words(f"{VERDICT_MARKS[result.verdict]} {said}{who}", result.verdict)
        self.top += 5 * bool(summary.warnings)
        for warning in summary.warnings:
            self.words(f"⚠ {warning}", "warning")
        self.top += 5 * bool(summary.evidence)
        for item in summary.evidence:
            self.line(item.label, "", "text")
            self.axes.text(
                self.width, self.top, item.text, color=LIGHT[item.ink], size=SMALL, ha="right"
            )
            middle = 0.48 * self.width
            bar = Rectangle(
                (middle, self.top - 4.5), 22 * item.share, 4.5, fc=LIGHT[item.ink], alpha=0.75
            )
            self.axes.add_patch(bar)
            self.axes.plot((middle, middle), (self.top - 7, self.top + 2.5), c=LIGHT.muted, lw=0.4)
        self._histograms(summary.histograms, histograms)
        self.top += 5
        for fact in (*summary.facts, PurePath(result.file or "").name):
            self.words(fact, "muted")
        if result.note:
            self.top += 5
            self.words(f"Note: {result.note}", "text")

    def _histograms(self, panels: Sequence[Panel], places: Sequence[Axes]) -> None:
        width, to_figure = self.width / 2 - 12, self.axes.transData - self.axes.figure.transFigure
        for number, axes in enumerate(places):
            axes.set_visible(number < len(panels) and self.top + 62 < self.height)
            if axes.get_visible():
                left = 6 + number * (width + 12 + 3)
                corners = ((left, self.top + 50), (left + width, self.top + 22))
                (x, y), (right, top) = to_figure.transform(corners)
                axes.set_position((x, y, right - x, top - y))
                draw_panel(axes, panels[number])
                axes.set(xticks=panels[number].x_range, yticks=())
                axes.spines[["left", "top", "right"]].set_visible(False)
                axes.set_title(panels[number].title, size=SMALL, color=LIGHT.muted, y=1, pad=3)
        self.top += 62 * bool(panels)


def population_sheet(panels: Sequence[Panel]) -> Figure:
    """Return the diagrams two abreast, each as wide as a journal's column."""
    columns, rows = min(len(panels), 2), (len(panels) + 1) // 2
    figure = Figure((_WIDTH / 2 * columns, 2.9 * rows), layout="constrained")
    for number, panel in enumerate(panels, 1):
        draw_panel(figure.add_subplot(rows, columns, number), panel, key_columns=2)
    return figure
