"""The empty window, which says what to do first."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QHBoxLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from spectt.gui.theme import colours
from spectt.gui.widgets import Text, button

_CENTRE = Qt.AlignmentFlag.AlignCenter


class Welcome(QWidget):
    """A place to drop things on, three ways to start, and the way back to the last project."""

    def __init__(
        self, icon: QIcon, trigger: Callable[[str], None], go_on: Callable[[], object]
    ) -> None:
        super().__init__()
        picture = QLabel()
        picture.setPixmap(icon.pixmap(88, 88))
        hint = (
            "SpecTT measures temperatures and lists T Tauri candidates for you to vet.\n"
            "It also takes single files, archives, Gaia or LAMOST catalogues, and projects."
        )
        texts = Text("Drop a folder of spectra here", scale=1.9), Text(hint, ink="muted")
        self.buttons = {
            name: button(text, lambda name=name: trigger(name))  # type: ignore[misc]
            for name, text in (
                ("open_folder", "Open folder…"),
                ("open", "Open files…"),
                ("demo", "Try the demo"),
            )
        }
        self.go_on = QPushButton(autoDefault=True)
        self.go_on.clicked.connect(lambda: go_on())
        self.go_on.setMinimumSize(466, 40)
        self.go_on.hide()
        choices = QHBoxLayout()
        choices.setSpacing(8)
        choices.addStretch()
        for made in self.buttons.values():
            made.setMinimumSize(150, 34)
            choices.addWidget(made)
        choices.addStretch()
        layout = QVBoxLayout(self)
        layout.setSpacing(14)
        layout.addStretch(4)
        for label in (picture, *texts):
            label.setAlignment(_CENTRE)
            layout.addWidget(label)
        layout.addSpacing(8)
        layout.addLayout(choices)
        layout.addWidget(self.go_on, 0, _CENTRE)
        layout.addStretch(5)

    def offer(self, last: str | None) -> None:
        """Offer to go on with a project, or with none."""
        self.go_on.setVisible(last is not None)
        if last is not None:
            self.go_on.setText(f"Go on where you were: {Path(last).stem}".replace("&", "&&"))
            self.go_on.setFocus()

    def paintEvent(self, _: QPaintEvent) -> None:
        theme = colours()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(theme.border), 1.5, Qt.PenStyle.DashLine))
            painter.setBrush(QColor(theme.surface))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(24, 24, -24, -16), 12, 12)
