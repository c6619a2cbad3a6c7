"""The status bar: progress on the left, news in the middle, the state of vetting on the right."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QStatusBar, QWidget

from spectt.gui.state.session import Session
from spectt.gui.widgets import Line, Text, button

_NEWS_MILLISECONDS = 8000


class StatusBar(QStatusBar):
    """Follows the session's jobs and tallies."""

    def __init__(self, session: Session, trigger: Callable[[str], None]) -> None:
        super().__init__()
        self._session = session
        self.simulated = Text("SIMULATED SPECTRA", ink="warning", bold=True)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedSize(110, 8)
        self.progress, self.summary = Text(), Text()
        self.summary.setToolTip(
            "Purity is accepted over accepted and rejected, with its 95% interval.\n"
            "It describes the candidates that you vetted, and the likeliest usually come first."
        )
        self.news = Line("muted")
        self.pause = button("Pause", lambda: trigger("pause"), "P")
        self.cancel = button("Cancel", lambda: trigger("cancel"), "What is done so far is kept")
        self.go_on = button("Finish the batch", lambda: trigger("go_on"), "F5")
        self.failed = button("", lambda: trigger("show_failed"), "List them, with their causes")
        self.model = button("", lambda: trigger("prior"), "Set the prior")
        self.model.setFlat(True)
        self.failed.setFlat(True)
        parts = QWidget()
        layout = QHBoxLayout(parts)
        layout.setContentsMargins(6, 0, 6, 0)
        layout.setSpacing(10)
        left = (self.simulated, self.bar, self.pause, self.cancel, self.progress, self.go_on)
        for widget in (*left, self.news, self.failed, self.model, self.summary):
            layout.addWidget(widget, widget is self.news)
        parts.setMinimumSize(1, self.pause.sizeHint().height())
        self.addPermanentWidget(parts, 1)
        self.setSizeGripEnabled(False)
        self._fade = QTimer(self, singleShot=True, interval=_NEWS_MILLISECONDS)
        self._fade.timeout.connect(self.news.clear)
        self._tick = QTimer(self, interval=200)
        self._tick.timeout.connect(self.show_jobs)
        session.said.connect(self._say)
        session.changed.connect(self.show_jobs)
        session.browser.listed.connect(lambda before: self._show_counts())
        self.show_jobs()
        self._show_counts()

    def stop(self) -> None:
        """Stop the timers."""
        self._fade.stop()
        self._tick.stop()

    def _say(self, text: str) -> None:
        self.news.say(text)
        self._fade.start()

    def show_jobs(self) -> None:
        """Show the progress of the job in hand, and the settings."""
        session, job = self._session, self._session.jobs.shown
        for widget in (self.bar, self.progress, self.cancel):
            widget.setVisible(job is not None)
        self.pause.setVisible(bool(job and job.batch))
        self.go_on.setVisible(session.unfinished and not session.jobs.analysing)
        self.simulated.setVisible(session.simulated)
        prior = f", prior {session.prior:g}" * (session.model != "paper")
        self.model.setText(f"{Path(session.model).name[-30:]}{prior}".replace("&", "&&"))
        if job is None:
            self._tick.stop()
            return
        text, done, total = job.status()
        self.progress.say(text)
        self.bar.setRange(0, 1000 * bool(total))
        self.bar.setValue(1000 * done // max(total, done, 1))
        self.pause.setText("Resume" if job.paused else "Pause")
        if not self._tick.isActive():
            self._tick.start()

    def _show_counts(self) -> None:
        listing = self._session.browser.listing
        self.summary.say(self._session.summary() if listing.total else "")
        failed = listing.counts.get("failed", 0)
        self.failed.setText(f"⚠ {failed:,} failed")
        self.failed.setVisible(bool(failed))
