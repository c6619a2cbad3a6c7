"""The three columns of the window, and the links between the table, the plots and the models."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import QSplitter, QTabWidget, QVBoxLayout, QWidget

from spectt.figures.population import DIAGRAMS
from spectt.gui.filter_bar import FilterBar
from spectt.gui.plots.card import ResultCard
from spectt.gui.plots.contact_sheet import ContactSheet
from spectt.gui.plots.population import PopulationPlot
from spectt.gui.plots.spectrum import SpectrumView
from spectt.gui.state.listing import Listing
from spectt.gui.state.query import GROUPS
from spectt.gui.state.session import Session
from spectt.gui.state.vetting import NOT_ON_SCREEN
from spectt.gui.table import Table
from spectt.gui.verdict_panel import VerdictPanel

if TYPE_CHECKING:
    from spectt.gui.links.samp import SampLink


def _column(*widgets: QWidget, stretch: int) -> QWidget:
    column = QWidget()
    layout = QVBoxLayout(column)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for place, widget in enumerate(widgets):
        layout.addWidget(widget, place == stretch)
    return column


class Workbench(QSplitter):
    """Table, spectrum over population, and result over verdict."""

    view_changed = Signal()
    filters: FilterBar
    view: SpectrumView
    panel: VerdictPanel

    def __init__(self, session: Session, trigger: Callable[[str], None]) -> None:
        super().__init__()
        self._session = session
        self._samp: SampLink | None = None
        browser, spectra = session.browser, session.spectra
        self.filters, self.table = FilterBar(session, trigger), Table(browser)
        self.view, self.card = SpectrumView(), ResultCard()
        self.panel = VerdictPanel(session, trigger)
        self.plots = {name: PopulationPlot(diagram) for name, diagram in DIAGRAMS.items()}
        self.sheet = ContactSheet(lambda row: browser.verdict(row).verdict)
        self.tabs = QTabWidget(documentMode=True)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.tabBar().setExpanding(False)
        for plot in self.plots.values():
            self.tabs.addTab(plot, plot.diagram.title)
            plot.picked.connect(browser.reveal)
            plot.lassoed.connect(partial(session.pick, "Lasso"))
        self.tabs.addTab(self.sheet, "Contact sheet")
        self._tab_before_sheet = 0
        self.middle = QSplitter(Qt.Orientation.Vertical)
        self.middle.addWidget(self.view)
        self.middle.addWidget(self.tabs)
        self.middle.setCollapsible(0, False)
        self.addWidget(_column(self.filters, self.table, stretch=1))
        self.addWidget(self.middle)
        self.addWidget(_column(self.card, self.panel, stretch=0))
        self.setChildrenCollapsible(False)
        self.setStretchFactor(1, 1)

        self.view.overview.viewport().installEventFilter(self)
        self.filters.finished.connect(self.take_keys)
        self.panel.finished.connect(self.take_keys)
        self.tabs.currentChanged.connect(self._tab_changed)
        self.sheet.wanted.connect(spectra.want)
        self.sheet.picked.connect(browser.select)
        self.sheet.judged.connect(session.vetting.judge)
        spectra.loaded.connect(self.sheet.set_result)
        spectra.forgotten.connect(self.sheet.forget)
        spectra.changed.connect(self._show_spectrum)
        spectra.epochs_changed.connect(self._show_epochs)
        browser.listed.connect(self._show_listing)
        browser.moved.connect(self._show_current)
        session.vetting.changed.connect(self._show_verdicts)
        session.changed.connect(self._explain_empty_table)

    @property
    def diagram(self) -> str | None:
        """The key of the population diagram in front; None for the contact sheet."""
        front = self.tabs.currentWidget()
        return next((name for name, plot in self.plots.items() if plot is front), None)

    def targets(self) -> list[int]:
        """Return the rows that a verdict is for: the contact sheet's selection, or the spectrum."""
        sheet, browser = self.sheet, self._session.browser
        if sheet.isVisible() and (self.view.isHidden() or len(sheet.selected_rows()) > 1):
            tile = sheet.tile_rect(browser.listing.position(browser.current))
            if sheet.viewport().rect().intersects(tile):
                return sheet.selected_rows()
            self._session.said(NOT_ON_SCREEN)
            return []
        return self._session.vetting.on_screen()

    def judge(self, verdict: str, reason: str = "") -> None:
        """Give a verdict to what is on screen."""
        self._session.vetting.judge(self.targets(), verdict, reason)

    def take_keys(self) -> None:
        """Take the keyboard out of any text box."""
        (self.sheet if self.view.isHidden() else self.table).setFocus()

    def set_view(self, **changes: Any) -> None:
        """Change how spectra are drawn."""
        self.view.set_options(**changes)
        self.view_changed.emit()

    def next_tab(self) -> None:
        """Bring the next diagram to the front."""
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + 1) % self.tabs.count())

    def toggle_sheet(self) -> None:
        """Give the contact sheet the room of the spectrum too, or give that back."""
        if self.view.isHidden():
            self.view.show()
            self.tabs.setCurrentIndex(self._tab_before_sheet)
        else:
            self._tab_before_sheet = self.tabs.currentIndex()
            self.tabs.setCurrentWidget(self.sheet)
            self.view.hide()
            if not self.middle.sizes()[1]:
                self.middle.setSizes([68, 32])
        self.take_keys()

    def reset_layout(self) -> None:
        """Give each part its usual room."""
        em = self.fontMetrics().horizontalAdvance("0")
        width = self.window().width()
        left, right = min(58 * em, width * 29 // 100), min(40 * em, width * 20 // 100)
        self.view.show()
        self.setSizes([left, width - left - right, right])
        self.middle.setSizes([6700, 3300])

    def samp(self) -> "SampLink":
        """Return the link to TOPCAT, which is made when it is first needed."""
        if self._samp is None:
            from spectt.gui.links.samp import SampLink

            session = self._session
            self._samp = link = SampLink(self)
            link.sent.connect(lambda text: session.said(text))
            link.failed.connect(lambda text: session.problem(text))
            link.picked.connect(session.browser.reveal)
            link.selected.connect(partial(session.pick, "TOPCAT"))
        return self._samp

    def close_samp(self) -> None:
        """End the link, whose row numbers hold for one project only."""
        if self._samp:
            self._samp.blockSignals(True)
            self._samp.close()
            self._samp = None

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            self._session.spectra.mark_painted()
        return False

    def _tab_changed(self) -> None:
        if self.diagram and self.view.isHidden():
            self.view.show()
            self.view_changed.emit()
        if self.isVisible():
            self.take_keys()

    def _show_spectrum(self) -> None:
        spectra = self._session.spectra
        self.view.show_result(spectra.result, spectra.message)
        self.card.show_result(spectra.result)

    def _show_epochs(self) -> None:
        self.view.show_epochs(self._session.spectra.epoch_results())

    def _show_current(self) -> None:
        row = self._session.browser.current
        self.sheet.set_current(row)
        for plot in self.plots.values():
            plot.set_current(row)
        if self._samp and row is not None:
            self._samp.highlight(row)

    def _show_verdicts(self) -> None:
        self.sheet.refresh()
        self.table.update_marks()

    def _show_listing(self, before: Listing) -> None:
        listing = self._session.browser.listing
        if listing.order is before.order:
            return
        self.sheet.set_rows(listing.order)
        picked = listing.query and listing.query.picked
        for plot in self.plots.values():
            plot.set_rows(listing.columns, listing.plotted)
            plot.set_selected(picked.rows if picked else None)
        ours = not picked or picked.label != "TOPCAT"
        if self._samp and ours and picked is not (before.query and before.query.picked):
            self._samp.send_selection(picked.rows if picked else np.empty(0, int))
        self._explain_empty_table()

    def _explain_empty_table(self) -> None:
        listing, query = self._session.browser.listing, self._session.browser.query
        if listing.query is None:
            text = "Opening…"
        elif self._session.jobs.analysing:
            text = f"{GROUPS[query.group].label} appear here as they are found."
        elif not listing.total:
            text = "Drop spectra or a folder here."
        elif query.unvetted and listing.counts[query.group]:
            text = "All of these have a verdict."
        else:
            text = "Nothing here. Choose All spectra, or clear the search and the limits."
        if text != self.table.empty_text:
            self.table.empty_text = text
            self.table.viewport().update()
