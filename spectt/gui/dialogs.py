"""The dialogs. All text in them is plain text, since much of it comes from users' files."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon, QKeySequence
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from spectt.columns import DEFAULT_PRIOR, Caution
from spectt.gui.state.analysing import Question
from spectt.gui.state.browser import Browser
from spectt.gui.state.listing import Listing
from spectt.gui.widgets import Text
from spectt.version import __version__

if TYPE_CHECKING:
    from spectt.project.export import Selection
    from spectt.project.merge import Agreement
    from spectt.training.retrain import Retrained

_Button = QDialogButtonBox.StandardButton
_CHOICES = {
    "angstrom": "Ångström",
    "nm": "Nanometres",
    "um": "Micrometres",
    "flambda": "Flux per unit wavelength (F_λ)",
    "fnu": "Flux per unit frequency (F_ν)",
    "vacuum": "Vacuum wavelengths",
    "air": "Air wavelengths",
}


def show(dialog: QDialog) -> None:
    """Open a dialog over its window without waiting for it, and free it when it closes."""
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


class Dialog(QDialog):
    """A text, a ``body`` to fill, and a button called ``accept`` beside one that cancels."""

    def __init__(self, parent: QWidget, title: str, text: str, accept: str = "") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.body = QVBoxLayout()
        self.buttons = QDialogButtonBox(_Button.Ok | _Button.Cancel if accept else _Button.Close)
        self.ok = self.buttons.button(_Button.Ok)
        if accept:
            self.ok.setText(accept)
        for made in self.buttons.buttons():
            made.setIcon(QIcon())
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(18, 16, 18, 14)
        layout.setSpacing(12)
        self.text = Text(text, wrap=True, selectable=True)
        self.text.setMinimumWidth(440)
        layout.addWidget(self.text)
        layout.addLayout(self.body, 1)
        layout.addWidget(self.buttons)

    def options(self, labels: list[str]) -> QButtonGroup:
        """Add radio buttons, numbered from 0."""
        group = QButtonGroup(self)
        for number, label in enumerate(labels):
            group.addButton(button := QRadioButton(label), number)
            self.body.addWidget(button)
        return group


def _number(low: float, high: float, decimals: int, step: float, value: float) -> QDoubleSpinBox:
    box = QDoubleSpinBox()
    box.setDecimals(decimals)
    box.setRange(low, high)
    box.setSingleStep(step)
    box.setValue(value)
    return box


class ExportDialog(Dialog):
    """Which rows to export, and as what. ``chosen`` gets a suffix or "copies", and the rows."""

    def __init__(
        self,
        parent: QWidget,
        listing: Listing,
        joined: bool,
        chosen: Callable[[str, "Selection"], object],
    ) -> None:
        from spectt.io.writers import FORMATS

        super().__init__(parent, "Export", "Which spectra, and as what?", accept="Export…")
        self._listing = listing
        self.rows = self.options(
            [
                f"Candidates, whatever their verdict ({listing.candidates.total:,})",
                f"Accepted ({listing.accepted:,})",
                f"The table as it is shown ({len(listing.order):,})",
                f"All spectra ({listing.total:,})",
            ]
        )
        self.rows.button(0).setChecked(True)
        self.per_star = QCheckBox("One row for each star, with a combined Teff")
        self.cuts = QCheckBox("Only those that pass the paper's sample cuts (needs Gaia)")
        self.cuts.setEnabled(joined)
        self.kind = QComboBox()
        for suffix, name in FORMATS.items():
            self.kind.addItem(f"{name} ({suffix})", suffix)
        self.kind.addItem("PDF with a page for each spectrum", ".pdf")
        self.kind.addItem("Copies of the spectra, in a folder", "copies")
        self.body.addSpacing(6)
        for widget in (self.per_star, self.cuts, self.kind):
            self.body.addWidget(widget)
        self.accepted.connect(lambda: chosen(self.kind.currentData(), self._selection()))

    def _selection(self) -> "Selection":
        from spectt.project.export import Selection

        choice = self.rows.checkedId()
        return Selection(
            "candidates" if choice == 0 else "accepted" if choice == 1 else "all",
            cuts=self.cuts.isChecked(),
            per_star=self.per_star.isChecked(),
            rows=self._listing.order if choice == 2 else None,
        )


class LimitsDialog(Dialog):
    """Ranges of Teff, S/N and probability, one warning, and the paper's sample cuts."""

    #: Label, widest range, decimals and step. An end left at its widest is no limit.
    _RANGES = (
        ("Teff", "Teff (K)", 2000, 10000, 0, 100),
        ("snr", "S/N", 0, 1000, 0, 5),
        ("p", "Probability", 0, 1, 3, 0.05),
    )

    def __init__(self, parent: QWidget, browser: Browser) -> None:
        super().__init__(
            parent, "Limits", "Only spectra within these are listed and plotted.", "Apply"
        )
        query, form = browser.query, QFormLayout()
        self.body.addLayout(form)
        self.boxes = {}
        for name, label, low, high, decimals, step in self._RANGES:
            ends = query.ranges.get(name, (low, high))
            first, second = self.boxes[name] = [
                _number(low, high, decimals, step, end) for end in ends
            ]
            line = QHBoxLayout()
            for widget, stretch in ((first, 1), (Text("to"), 0), (second, 1)):
                line.addWidget(widget, stretch)
            form.addRow(label, line)
        self.warning = QComboBox()
        self.warning.addItem("With or without", 0)
        for caution in Caution:
            self.warning.addItem(str(caution.name), int(caution))
        self.warning.setCurrentIndex(self.warning.findData(query.warning))
        form.addRow("Warning", self.warning)
        self.cuts = QCheckBox("Passes the paper's sample cuts (needs Gaia)")
        self.cuts.setChecked("flag_cuts" in query.ranges)
        form.addRow("", self.cuts)
        clear = self.buttons.addButton("No limits", QDialogButtonBox.ButtonRole.ResetRole)
        clear.setAutoDefault(False)
        self.boxes["Teff"][0].setFocus()
        self.boxes["Teff"][0].selectAll()
        clear.clicked.connect(lambda: browser.ask(ranges={}, warning=0))
        clear.clicked.connect(self.reject)
        self.accepted.connect(
            lambda: browser.ask(ranges=self._ranges(), warning=self.warning.currentData())
        )

    def _ranges(self) -> dict[str, tuple[float, float]]:
        ranges = {"flag_cuts": (1.0, 1.0)} if self.cuts.isChecked() else {}
        for name, boxes in self.boxes.items():
            low, high = sorted(box.value() for box in boxes)
            if (low, high) != (boxes[0].minimum(), boxes[0].maximum()):
                ranges[name] = low, high if high < boxes[0].maximum() else float("inf")
        return ranges


class PriorDialog(Dialog):
    """The share of T Tauri stars to expect."""

    def __init__(self, parent: QWidget, prior: float, chosen: Callable[[float], object]) -> None:
        text = (
            "What share of these cool stars do you expect to be T Tauri stars? In the field it is "
            f"about {DEFAULT_PRIOR}; towards Taurus or Orion, try 0.1. Probabilities and "
            "candidates change, and verdicts stay. The paper's model has no prior."
        )
        super().__init__(parent, "Prior", text, "Apply")
        self.prior = _number(0.00001, 0.99, 5, 0.01, prior)
        self.body.addWidget(self.prior)
        self.prior.setFocus()
        self.prior.selectAll()
        self.accepted.connect(lambda: chosen(self.prior.value()))


def reviewer(parent: QWidget, name: str, chosen: Callable[[str], object]) -> Dialog:
    """Ask for the name that signs verdicts."""
    dialog = Dialog(
        parent, "Reviewer", "Your verdicts from now on are signed with this name.", "OK"
    )
    dialog.body.addWidget(box := QLineEdit(name))
    box.setFocus()
    box.selectAll()
    dialog.accepted.connect(lambda: chosen(box.text().strip() or name))
    return dialog


def question(parent: QWidget, asked: Question, chosen: Callable[[str], object]) -> Dialog:
    """Ask what files do not say. Nothing is chosen beforehand, since that would be a guess."""
    others = f", and {len(asked.files) - 1:,} more like it" * (len(asked.files) > 1)
    text = f"{asked.files[0]}{others}\n\n{asked.message}"
    dialog = Dialog(parent, "How should this be read?", text, "Read")
    group = dialog.options([_CHOICES.get(choice, choice) for choice in asked.choices])
    dialog.ok.setEnabled(False)
    group.idToggled.connect(lambda: dialog.ok.setEnabled(True))
    dialog.accepted.connect(lambda: chosen(asked.choices[group.checkedId()]))
    return dialog


def agreement(parent: QWidget, found: "Agreement", queue: Callable[[], object]) -> Dialog:
    """Show how far reviewers agree."""
    accept = "Go through the disagreements" * bool(len(found.disputed))
    dialog = Dialog(parent, "Agreement", str(found), accept)
    dialog.accepted.connect(queue)
    return dialog


def retraining(parent: QWidget, retrained: "Retrained", adopt: Callable[[], object]) -> Dialog:
    """Show the present model against the retrained one."""
    dialog = Dialog(parent, "Retrain from my verdicts", retrained.summary, "Adopt and re-rank")
    dialog.body.addLayout(grid := QGridLayout())
    grid.setHorizontalSpacing(24)
    grid.setColumnStretch(0, 1)
    lines = [(one.label, one.old, one.new) for one in retrained.figures]
    for line, cells in enumerate([("Cross-validated by star", "Present", "Retrained"), *lines]):
        for column, cell in enumerate(cells):
            side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
            grid.addWidget(Text(cell, bold=not line), line, column, side)
    keep = dialog.buttons.button(_Button.Cancel)
    keep.setText("Keep the present model")
    (default := dialog.ok if retrained.better else keep).setDefault(True)
    default.setFocus()
    dialog.accepted.connect(adopt)
    return dialog


def keys(parent: QWidget, listed: dict[str, list[tuple[list[str], str]]]) -> Dialog:
    """List the keys by menu, in three columns."""
    dialog = Dialog(parent, "Keys", "These work wherever the focus is, except while you type text.")
    dialog.body.addLayout(grid := QGridLayout())
    grid.setHorizontalSpacing(12)
    grid.setVerticalSpacing(3)
    native = QKeySequence.SequenceFormat.NativeText
    for column, menus in enumerate((("Vet", "Analysis", "Help"), ("Go",), ("View", "File"))):
        line = 0
        for menu in menus:
            grid.addWidget(Text(menu, ink="accent", bold=True), line, 3 * column + 1)
            for line, (names, text) in enumerate(listed[menu], line + 1):  # noqa: B020
                key = Text(QKeySequence(names[0]).toString(native), bold=True)
                grid.addWidget(key, line, 3 * column, Qt.AlignmentFlag.AlignRight)
                grid.addWidget(Text(text), line, 3 * column + 1)
            line += 2
        grid.setColumnMinimumWidth(3 * column + 2, 16)
    return dialog


def about(parent: QWidget) -> Dialog:
    """Name the program and credit the method."""
    text = (
        f"SpecTT {__version__}\n\nTemperatures and T Tauri candidates from LAMOST and other "
        "optical spectra, after Millan-Valderrama, Hernandez, Sabogal & Muñoz (2026).\n\n"
        "BSD 3-Clause licence. Each model's card credits the data that it was fitted to."
    )
    return Dialog(parent, "About SpecTT", text)
