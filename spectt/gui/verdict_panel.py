"""The verdict on the current spectrum, and the buttons and the note box that change it."""

from collections.abc import Callable
from datetime import datetime

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QLineEdit, QPushButton, QVBoxLayout, QWidget

from spectt.figures.palette import VERDICT_MARKS
from spectt.gui.actions import ACTIONS
from spectt.gui.plots.painting import colour
from spectt.gui.state.session import Session
from spectt.gui.theme import colours
from spectt.gui.widgets import Line, Text, button
from spectt.project import REASONS, VERDICTS, Verdict

_PAST = {"accept": "Accepted", "reject": "Rejected", "unsure": "Unsure"}


def _words(said: Verdict) -> str:
    mark = f"{VERDICT_MARKS[said.verdict]} {_PAST[said.verdict]}" if said.verdict else "No verdict"
    return ", ".join(filter(None, (mark, said.reason, said.tts_class)))


class _Choice(QPushButton):
    """A button that is tinted while it is checked, which the style alone hardly shows."""

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if self.isChecked():
            accent = colours().accent
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                painter.setPen(colour(accent))
                painter.setBrush(colour(accent, 0.22))
                painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 2, 2)


class VerdictPanel(QWidget):
    """Each button is an action of the list, and names its key. ``finished`` ends a note."""

    finished = Signal()

    def __init__(self, session: Session, trigger: Callable[[str], None]) -> None:
        super().__init__()
        self._session, self._trigger = session, trigger
        #: The row and the spectrum that the note in the box belongs to.
        self._noted: tuple[int, bytes] | None = None
        self.buttons: dict[str, QPushButton] = {}
        self.standing, self.detail = Line(bold=True), Line("muted")
        self.opinions = Text(wrap=True, ink="warning")
        self.note = QLineEdit(placeholderText="Note (N)")
        self.note.setAccessibleName("Note")
        self.note.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.note.editingFinished.connect(self.save_note)
        self.note.returnPressed.connect(self.finished)

        verdicts, reasons, extras = QHBoxLayout(), QGridLayout(), QHBoxLayout()
        for name in VERDICTS:
            verdicts.addWidget(self._button(name, ACTIONS[name].text, height=32))
        for place, reason in enumerate(REASONS):
            reasons.addWidget(self._button(reason, reason), *divmod(place, 2))
        extras.addWidget(self.note, 1)
        for name in ("CTTS", "WTTS"):
            extras.addWidget(self._button(name, name))
            self.buttons[name].setText(name)
            self.buttons[name].setFixedWidth(self.fontMetrics().horizontalAdvance("WTTS") + 16)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(10, 8, 10, 8)
        layout.setSpacing(4)
        for widget in (self.opinions, self.standing, self.detail):
            layout.addWidget(widget)
        for part in (verdicts, reasons, extras):
            part.setSpacing(4)
            layout.addLayout(part)
        layout.insertWidget(layout.indexOf(reasons), Text("Or reject with a reason", ink="muted"))
        layout.insertSpacing(layout.indexOf(extras), 6)
        for event in (
            session.spectra.changed,
            session.spectra.epochs_changed,
            session.vetting.changed,
        ):
            event.connect(self._show)
        session.browser.listed.connect(lambda before: self._show())
        self._show()

    def _button(self, name: str, text: str, height: int = 0) -> QPushButton:
        action = ACTIONS[name]
        tip = f"{action.text} ({action.keys})"
        label = f"{text} ({action.keys})"
        made = self.buttons[name] = button(label, lambda: self._press(name), tip, _Choice)
        made.setCheckable(True)
        made.setMinimumSize(40, height)
        return made

    def _press(self, name: str) -> None:
        self._trigger(name)
        self._show()  # A click checks a button, but only the verdict on disk may.

    def begin_note(self) -> None:
        """Put the keyboard in the note box."""
        if self._noted and self._session.vetting.undisputed([self._noted[0]]):
            self.note.setFocus()
            self.note.end(False)

    def save_note(self) -> None:
        """Record what has been typed, for the spectrum that it was typed for."""
        if self._noted and self.note.isModified():
            self.note.setModified(False)
            self._session.vetting.annotate(*self._noted, self.note.text().strip())

    def _show(self) -> None:
        spectra, browser = self._session.spectra, self._session.browser
        row = spectra.row if spectra.result else None
        noted = None if row is None else (row, spectra.ids[row])
        if noted != self._noted:
            self.save_note()
            self._noted = noted
            if self.note.hasFocus():
                self.finished.emit()
        standing = browser.standings.get(noted[1]) if noted else None
        said = standing.verdict if standing else Verdict()
        if not self.note.isModified() and self.note.text() != said.note:
            self.note.setText(said.note)
        disputed = standing is not None and standing.disputed
        self.note.setReadOnly(noted is None or disputed)
        self.opinions.setVisible(disputed)
        if standing and disputed:
            opinions = (
                standing.opinions if len(standing.opinions) > 1 else standing.by_reviewer.values()
            )
            self.opinions.say("\n".join(f"{one.reviewer}: {_words(one)}" for one in opinions))
        words = "Disputed: your verdict settles it" if disputed else _words(said)
        self.standing.say(words, said.verdict or "muted")
        self.detail.say(self._detail(said))
        pressed = {said.verdict, said.reason, said.tts_class}
        for name, made in self.buttons.items():
            made.setChecked(name in pressed and not disputed)
            made.setEnabled(browser.current is not None)

    def _detail(self, said: Verdict) -> str:
        listing = self._session.browser.listing
        place = listing.position(self._session.spectra.row)
        parts = [f"{place + 1:,} of {len(listing.order):,}"] if place >= 0 else []
        if said:
            when = datetime.fromisoformat(said.time).astimezone()
            parts.append(f"{said.reviewer}, {when:%d %b %H:%M}")
        if count := len(self._session.spectra.epochs):
            parts.append(f"{count} other epoch{'s' * (count > 1)} (E)")
        return " · ".join(parts)
