"""Small widgets that the window's parts share."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QSizePolicy, QWidget

from spectt.gui.theme import colours


class Text(QLabel):
    """A label that never takes its text for markup, in an ink of the theme."""

    def __init__(
        self,
        text: str = "",
        *,
        ink: str = "text",
        bold: bool = False,
        scale: float = 1.0,
        wrap: bool = False,
        selectable: bool = False,
    ) -> None:
        super().__init__()
        self._ink = ink
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setWordWrap(wrap)
        if selectable:
            self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        font = self.font()
        font.setBold(bold)
        font.setPointSizeF(font.pointSizeF() * scale)
        self.setFont(font)
        self.say(text)

    def say(self, text: str, ink: str | None = None) -> None:
        """Change the text, and perhaps the ink."""
        self.setText(text)
        self._ink = ink or self._ink
        colour, palette = QColor(colours()[self._ink]), self.palette()
        if palette.windowText().color() != colour:
            palette.setColor(QPalette.ColorRole.WindowText, colour)
            self.setPalette(palette)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.say(self.text())
        super().changeEvent(event)


class Line(Text):
    """One line that takes the room that there is, and shortens its text to fit.

    Its size never depends on its text, so a new text does not lay the window out again.
    """

    def __init__(self, ink: str = "text", bold: bool = False) -> None:
        super().__init__(ink=ink, bold=bold)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height() + 2)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def paintEvent(self, _: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(
            self.text(), Qt.TextElideMode.ElideMiddle, self.width()
        )
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment() | Qt.TextFlag.TextSingleLine, text)


def button(
    text: str, clicked: Callable[[], object], tip: str = "", kind: type[QPushButton] = QPushButton
) -> QPushButton:
    """Return a button that leaves the keyboard where it is."""
    made = kind(text)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.setToolTip(tip)
    made.clicked.connect(lambda: clicked())
    return made


class Banner(QWidget):
    """A message across the top of the window, with at most one offer. It interrupts nothing."""

    def __init__(self) -> None:
        super().__init__()
        self._ink = "accent"
        self._take: Callable[[], object] | None = None
        self.text = Text(wrap=True, selectable=True)
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.offer = button("", self._accept)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(16, 6, 8, 6)
        layout.addWidget(self.text, 1)
        layout.addWidget(self.offer)
        layout.addWidget(button("Dismiss", self.hide, "Esc"))
        self.hide()

    def tell(self, text: str, offer: str = "", take: Callable[[], object] | None = None) -> None:
        """Show news, with a button called ``offer`` that calls ``take``."""
        self._ink, self._take = "accent", take
        self.text.say(text)
        self.offer.setText(offer)
        self.offer.setVisible(bool(offer))
        self.show()
        self.update()

    def warn(self, text: str) -> None:
        """Show a problem."""
        self.tell(text)
        self._ink = "reject"

    def _accept(self) -> None:
        self.hide()
        if self._take:
            self._take()

    def paintEvent(self, _: QPaintEvent) -> None:
        colour = QColor(colours()[self._ink])
        with QPainter(self) as painter:
            painter.fillRect(0, 0, 4, self.height(), colour)
            colour.setAlphaF(0.12)
            painter.fillRect(self.rect(), colour)
