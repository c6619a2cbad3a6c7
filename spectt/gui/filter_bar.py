"""The controls above the table: search, group, unvetted only and limits."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QLineEdit, QWidget

from spectt.gui.state.query import GROUPS
from spectt.gui.state.session import Session
from spectt.gui.widgets import button


class FilterBar(QWidget):
    """Shows and changes the browser's query. ``finished`` says that typing has ended."""

    finished = Signal()

    def __init__(self, session: Session, trigger: Callable[[str], None]) -> None:
        super().__init__()
        self._browser = browser = session.browser
        self.search = QLineEdit(placeholderText="Search name, file, obsid, Gaia id or note")
        self.search.setClearButtonEnabled(True)
        self.search.setAccessibleName("Search")
        self.search.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.search.textChanged.connect(lambda: session.scheduler.later(0.15, self._ask_search))
        self.search.returnPressed.connect(self.finished)
        self.groups = QComboBox(maxVisibleItems=len(GROUPS))
        self.groups.setAccessibleName("Show")
        self.groups.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        for name, group in GROUPS.items():
            self.groups.addItem(group.label, name)
        self.groups.activated.connect(lambda: trigger(f"show_{self.groups.currentData()}"))
        self.unvetted = QCheckBox("Unvetted")
        self.unvetted.setToolTip("Hide spectra that have a verdict (V)")
        self.unvetted.clicked.connect(lambda: trigger("only_unvetted"))
        self.limits = button("", lambda: trigger("limits"), "Teff, S/N, probability and more")
        self.picked = button("", lambda: session.pick("", None), "Go back to the whole list (Esc)")
        for widget in (self.groups, self.unvetted):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        grid = QGridLayout(self)
        grid.setContentsMargins(8, 8, 8, 8)
        grid.addWidget(self.search, 0, 0, 1, 3)
        grid.addWidget(self.groups, 1, 0)
        grid.addWidget(self.picked, 1, 0)
        grid.addWidget(self.unvetted, 1, 1)
        grid.addWidget(self.limits, 1, 2)
        grid.setColumnStretch(0, 1)
        self._searched = ""
        browser.asked.connect(self._show_query)
        browser.listed.connect(lambda before: self._show_counts())
        self._show_query()

    def begin_search(self) -> None:
        """Put the keyboard in the search box."""
        self.search.setFocus()
        self.search.selectAll()

    def _ask_search(self) -> None:
        self._searched = self.search.text().strip()
        if self._searched != self._browser.query.search:
            self._browser.ask(search=self._searched)

    def _show_query(self) -> None:
        query = self._browser.query
        if query.search != self._searched:
            self._searched = query.search
            self.search.setText(query.search)
        self.groups.setCurrentIndex(self.groups.findData(query.group))
        self.groups.setVisible(not query.picked)
        self.picked.setVisible(bool(query.picked))
        if query.picked:
            self.picked.setText(f"{query.picked.label} ({len(query.picked.rows):,})   ✕")
        self.unvetted.setChecked(query.unvetted)
        count = len(query.ranges) + bool(query.warning)
        self.limits.setText(f"Limits ({count})" if count else "Limits…")
        font = self.limits.font()
        font.setBold(bool(count))
        self.limits.setFont(font)

    def _show_counts(self) -> None:
        counts = self._browser.listing.counts
        for index, (name, group) in enumerate(GROUPS.items()):
            self.groups.setItemText(index, f"{group.label} ({counts.get(name, 0):,})")
