"""A dialog to choose which of the 75 indices have their bands shown."""

from collections.abc import Sequence

from PySide6.QtWidgets import QCheckBox, QDialog, QDialogButtonBox, QGridLayout, QWidget

from spectt.columns import ALL_INDICES, PAPER_INDICES

_ROWS = 15
_PRESETS = {"The paper's nine": PAPER_INDICES, "All": ALL_INDICES, "None": ()}


class BandPicker(QDialog):
    """A tick box for each index, in the order of the paper's table."""

    def __init__(self, parent: QWidget | None, current: Sequence[str]) -> None:
        super().__init__(parent)
        self.setWindowTitle("Bands to show")
        grid = QGridLayout(self)
        self.boxes = {name: QCheckBox(name) for name in ALL_INDICES}
        for number, box in enumerate(self.boxes.values()):
            grid.addWidget(box, number % _ROWS, number // _ROWS)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        for label, names in _PRESETS.items():
            button = buttons.addButton(label, QDialogButtonBox.ButtonRole.ResetRole)
            button.clicked.connect(lambda _=False, names=names: self._tick(names))
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        grid.addWidget(buttons, _ROWS, 0, 1, grid.columnCount())
        self._tick(current)

    def _tick(self, names: Sequence[str]) -> None:
        for name, box in self.boxes.items():
            box.setChecked(name in names)


def choose_bands(parent: QWidget | None, current: Sequence[str]) -> tuple[str, ...] | None:
    """Ask which indices to show; None if the user cancels."""
    picker = BandPicker(parent, current)
    accepted = picker.exec()
    picker.deleteLater()
    return (
        tuple(name for name, box in picker.boxes.items() if box.isChecked()) if accepted else None
    )
