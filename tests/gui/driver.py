"""Using the window as a person does: with keys, clicks and drops."""

import time

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QLineEdit

from spectt.gui.table import FIELDS
from spectt.project import Project

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
COLUMNS = [field.name for field in FIELDS]


class Driver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window
        self.session, self.bench = window.session, window.bench
        self.browser, self.spectra = self.session.browser, self.session.spectra

    def until(self, condition, seconds=20):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            QApplication.processEvents()
            if condition():
                return
            time.sleep(0.002)
        raise AssertionError(f"timed out; the banner says: {self.window.banner.text.text()}")

    def settle(self):
        """Wait until no work is left and the current spectrum has been drawn."""

        def calm():
            seen = self.spectra.painted or not self.bench.view.isVisible()
            shown = self.spectra.row == self.browser.current and seen
            return shown and not self.window.tasks.pending

        self.until(calm)

    def tap(self, key):
        """Press a key, and do not wait."""
        QTest.keySequence(QApplication.focusWidget() or self.window, QKeySequence(key))

    def press(self, *keys):
        for key in keys:
            self.tap(key)
            self.settle()

    def type(self, text):
        QTest.keyClicks(QApplication.focusWidget(), text)

    def click(self, widget, at=None, modifier=PLAIN):
        assert widget.isVisible()
        QTest.mouseClick(widget, LEFT, modifier, at or QPoint(8, widget.height() // 2))
        self.settle()

    def menu(self, name):
        """Click an action's entry in its menu."""
        action = self.window.commands[name]
        menu = next(one for one in action.associatedObjects() if one is not self.window)
        menu.popup(QPoint())
        self.click(menu, menu.actionGeometry(action).center())
        menu.close()
        self._activate()

    def drop(self, *paths, wait=True):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPointF(300, 300), Qt.DropAction.CopyAction, data, LEFT, PLAIN)
            QApplication.sendEvent(self.window, event)
        if wait:
            self.settle()

    def dialog(self):
        self.until(QApplication.activeModalWidget)
        return QApplication.activeModalWidget()

    def choose(self, text):
        """Click the button of the open dialog whose text starts so."""
        buttons = self.dialog().findChildren(QAbstractButton)
        self.click(next(one for one in buttons if one.text().replace("&", "").startswith(text)))
        self._activate()

    def confirm(self):
        """Press Return in the open dialog."""
        self.dialog()
        self.press("Return")
        self._activate()

    def give_path(self, path):
        dialog = self.dialog()
        assert isinstance(dialog, QFileDialog)
        box = dialog.findChild(QLineEdit, "fileNameEdit")
        box.setText(str(path))
        QTest.keyClick(box, Qt.Key.Key_Return)
        self.settle()
        self._activate()

    def _activate(self):
        if self.window.isVisible() and not QApplication.activeModalWidget():
            self.window.activateWindow()
            self.until(self.window.isActiveWindow)

    def cells(self, name):
        """Return a column of the table, as its text."""
        model, column = self.bench.table.model(), COLUMNS.index(name)
        return [model.index(line, column).data() for line in range(model.rowCount())]

    def click_row(self, line):
        table = self.bench.table
        self.click(table.viewport(), table.visualRect(table.model().index(line, 1)).center())

    def click_header(self, name):
        header = self.bench.table.horizontalHeader()
        x = header.sectionViewportPosition(COLUMNS.index(name)) + 10
        self.click(header.viewport(), QPoint(x, 8))

    @property
    def on_screen(self):
        """The name on the spectrum that is drawn."""
        return self.spectra.result.designation

    @property
    def banner(self):
        return self.window.banner.text.text() if self.window.banner.isVisible() else ""

    def on_disk(self, path=None):
        """Return the verdicts in the project's file by name, as another program would read them."""
        with Project(path or self.session.project.path) as project:
            said = project.verdicts()
            names = project.columns(["designation"], list(said))["designation"]
        return dict(zip(names, said.values(), strict=True))
