"""The main window: menus from the list of actions, dropping, and what is remembered."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QSettings, QSize
from PySide6.QtGui import QAction, QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QKeySequence
from PySide6.QtWidgets import QLineEdit, QMainWindow, QMenu, QStackedWidget, QVBoxLayout, QWidget

from spectt.errors import SpecTTError
from spectt.gui import commands
from spectt.gui.actions import ACTIONS, MENUS, RECENT, Menu
from spectt.gui.state import autosave
from spectt.gui.state.analysing import Analysing, Question
from spectt.gui.state.session import Session
from spectt.gui.status_bar import StatusBar
from spectt.gui.tasks import Tasks
from spectt.gui.theme import apply_theme
from spectt.gui.welcome import Welcome
from spectt.gui.widgets import Banner
from spectt.gui.workbench import Workbench
from spectt.paths import bundled

_RECENT = 8


class Window(QMainWindow):
    """One session on screen. Nothing ever needs saving, so it closes without a question."""

    session: Session
    analysing: Analysing
    bench: Workbench
    theme: str

    def __init__(self) -> None:
        super().__init__()
        self.settings = QSettings(
            str(autosave.data_folder() / "window.ini"), QSettings.Format.IniFormat, self
        )
        self.set_theme(str(self.settings.value("theme", "system")))
        self.setWindowIcon(QIcon(str(bundled("resources", "icons", "spectt.png"))))
        self.setAcceptDrops(True)
        self.tasks = Tasks(self)
        self.session = session = Session(self.tasks)
        self.analysing = Analysing(session)
        session.vetting.reviewer = str(self.settings.value("reviewer", session.vetting.reviewer))
        self._shown: Path | None = None

        self.banner = Banner()
        self.welcome = Welcome(
            self.windowIcon(), self.trigger, lambda: self.open(self.recent()[:1])
        )
        self.bench = Workbench(session, self.trigger)
        self.status = StatusBar(session, self.trigger)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.bench)
        self.setCentralWidget(centre := QWidget())
        layout = QVBoxLayout(centre)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.banner)
        layout.addWidget(self._pages, 1)
        self.setStatusBar(self.status)
        self.commands: dict[str, QAction] = {}
        for menu in MENUS:
            self._fill(self.menuBar().addMenu(menu.text), menu)

        session.problem.connect(self.banner.warn)
        session.changed.connect(self._show_project)
        for event in (session.browser.asked, session.browser.moved, session.vetting.changed):
            event.connect(self._enable)
        self.bench.view_changed.connect(self._enable)
        self.analysing.noted.connect(self.banner.tell)
        self.analysing.asked.connect(self._ask)
        self.analysing.merged.connect(partial(commands.report_agreement, self))
        self.analysing.retrained.connect(partial(commands.report_retraining, self))
        self._restore_layout()
        self._show_project()
        self.welcome.offer(next(iter(self.recent()), None))

    def start(self, paths: Sequence[str] = (), demo: bool = False) -> None:
        """Open what the command line gave. If the last run was killed, offer its project."""
        lost = str(self.settings.value("running", ""))
        if demo:
            self.trigger("demo")
        elif paths:
            self.open(paths)
        if lost and lost != str(self._shown) and Path(lost).is_file() and self.banner.isHidden():
            text = f"SpecTT was not closed while {Path(lost).stem} was open. Its verdicts are safe."
            self.banner.tell(text, "Go on where you were", lambda: self.open([lost]))

    def open(self, paths: Sequence[str]) -> None:
        """Open spectra, folders, archives, catalogues or a project."""
        self.bench.panel.save_note()
        self.attempt(self.analysing.open, paths)

    def trigger(self, name: str) -> None:
        """Run an action of the list, as its key or its menu entry does."""
        self.bench.panel.save_note()
        if self.commands[name].isEnabled():
            self.attempt(ACTIONS[name].run, self)
        self._enable()

    def attempt(self, call: Callable[..., object], *arguments: Any) -> None:
        """Do something for the user, and show them what went wrong."""
        try:
            call(*arguments)
        except (SpecTTError, OSError) as error:
            self.banner.warn(str(error))

    def escape(self) -> None:
        """Back out of one thing: typing, a message, a lasso or audit, the large contact sheet."""
        if isinstance(self.focusWidget(), QLineEdit):
            self.bench.take_keys()
        elif self.banner.isVisible():
            self.banner.hide()
        elif self.session.browser.query.picked:
            self.session.pick("", None)
        elif self.bench.view.isHidden():
            self.bench.toggle_sheet()

    def set_theme(self, name: str) -> None:
        """Switch to a theme, and remember it."""
        self.theme = name
        self.settings.setValue("theme", name)
        apply_theme(name)

    def recent(self) -> list[str]:
        """Return the projects that were last open and still exist, the latest first."""
        listed: Any = self.settings.value("recent", [], list)
        return [path for path in listed if Path(path).is_file()]

    def _fill(self, menu: QMenu, declared: Menu) -> None:
        for item in declared.items:
            if item is None:
                menu.addSeparator()
            elif isinstance(item, Menu):
                self._fill(menu.addMenu(item.text), item)
            else:
                action = self.commands[item.name] = menu.addAction(item.text)
                action.setShortcuts([QKeySequence(key) for key in item.keys.split()])
                action.setAutoRepeat(item.repeats)
                action.setCheckable(item.checked is not None)
                action.triggered.connect(lambda _=False, name=item.name: self.trigger(name))
                self.addAction(action)
        if declared is RECENT:
            self.recent_menu = menu
            menu.aboutToShow.connect(self._list_recent)

    def _list_recent(self) -> None:
        self.recent_menu.clear()
        for path in self.recent():
            text = Path(path).stem if autosave.data_folder() in Path(path).parents else path
            self.recent_menu.addAction(text.replace("&", "&&"), partial(self.open, [path]))
        if self.recent_menu.isEmpty():
            self.recent_menu.addAction("None yet").setEnabled(False)

    def _enable(self) -> None:
        session = self.session
        present = {
            "nothing": True,
            "project": session.project is not None,
            "row": session.browser.current is not None,
            "undo": bool(session.vetting.done),
            "redo": bool(session.vetting.undone),
            "batch": bool(session.jobs.analysing),
            "job": bool(session.jobs.queue),
            "question": bool(session.project and self.analysing.question),
        }
        for name, action in self.commands.items():
            declared = ACTIONS[name]
            action.setEnabled(present[declared.needs])
            if declared.checked:
                action.setChecked(declared.checked(self))

    def _show_project(self) -> None:
        session = self.session
        path = session.project.path if session.project else None
        notes = ["simulated spectra"] * session.simulated + [
            "saved automatically"
        ] * session.automatic
        self.setWindowTitle(" — ".join([path.stem, *notes, "SpecTT"]) if path else "SpecTT")
        self._enable()
        if path == self._shown:
            return
        self._shown = path
        self.banner.hide()
        self.bench.close_samp()
        self._pages.setCurrentWidget(self.bench if path else self.welcome)
        self.settings.setValue("running", str(path or ""))
        if path:
            others = [other for other in self.recent() if other != str(path)]
            self.settings.setValue("recent", [str(path), *others][:_RECENT])
            self.bench.take_keys()
        else:
            self.welcome.offer(next(iter(self.recent()), None))
        self.settings.sync()

    def _ask(self, question: Question) -> None:
        self._enable()
        if self.session.vetting.done:  # A dialog would take keys that were meant for a spectrum.
            text = f"{len(question.files):,} files cannot be read until you say how."
            self.banner.tell(text, "Say how…", partial(self.trigger, "answer"))
        else:
            self.trigger("answer")

    def _layout_parts(self) -> dict[str, Any]:
        return {"columns": self.bench, "middle": self.bench.middle}

    def _restore_layout(self) -> None:
        def stored(name: str) -> QByteArray:
            value = self.settings.value(name)
            return value if isinstance(value, QByteArray) else QByteArray()

        if not self.restoreGeometry(stored("geometry")):
            self.resize(QSize(1600, 950).boundedTo(self.screen().availableSize() - QSize(0, 30)))
        self.bench.reset_layout()
        for name, splitter in self._layout_parts().items():
            splitter.restoreState(stored(name))
        tab: Any = self.settings.value("tab", 0, int)
        self.bench.tabs.setCurrentIndex(tab)
        with suppress(ValueError, TypeError, KeyError):
            view = json.loads(str(self.settings.value("view")))
            self.bench.view.set_options(**view | {"bands": tuple(view["bands"])})

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open([url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        self.bench.panel.save_note()
        if self.bench.view.isHidden():
            self.bench.toggle_sheet()
        self.settings.setValue("geometry", self.saveGeometry())
        for name, splitter in self._layout_parts().items():
            self.settings.setValue(name, splitter.saveState())
        self.settings.setValue("tab", self.bench.tabs.currentIndex())
        self.settings.setValue("view", json.dumps(asdict(self.bench.view.options)))
        self.settings.remove("running")
        self.settings.sync()
        self.hide()
        self.session.close()
        self.tasks.close()
        self.session.release()
        self.bench.close_samp()
        self.status.stop()
        super().closeEvent(event)
