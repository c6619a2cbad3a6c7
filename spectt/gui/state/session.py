"""The open project, and the models that work on it."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from spectt.columns import DEFAULT_PRIOR
from spectt.errors import SpecTTError
from spectt.gui.state import autosave
from spectt.gui.state.browser import Browser
from spectt.gui.state.events import Event, Lane, Scheduler
from spectt.gui.state.jobs import Job, Jobs
from spectt.gui.state.query import GROUPS, Picked, Query
from spectt.gui.state.spectra import Spectra
from spectt.gui.state.tally import draw_audit
from spectt.gui.state.vetting import Vetting
from spectt.project import Project

_AUDIT = "Audit"


class Session:
    """All that one window knows.

    Attributes
    ----------
    model, prior
        Those of the project, or those that the next one will get.
    changed, said, problem
        Events: the project or its settings changed; a passing text; a text that must be read.
    """

    def __init__(self, scheduler: Scheduler) -> None:
        self.scheduler = scheduler
        self.changed, self.said, self.problem = Event(), Event(), Event()
        self.project: Project | None = None
        self.model, self.prior = "refined", DEFAULT_PRIOR
        self.automatic = self.simulated = self.unfinished = False
        self.jobs = Jobs(scheduler, self.problem)
        self.browser = Browser(scheduler, self.problem)
        self.spectra = Spectra(scheduler, self.browser)
        self.vetting = Vetting(self.browser, self.spectra, self.said, self.problem)
        self._audit_pool = 0
        self._judge: list[str | None] = []
        self._retired: list[Project] = []
        self.jobs.changed.connect(self._poll)
        self.browser.moved.connect(lambda: scheduler.later(1, self._remember_place))
        self.vetting.recorded.connect(self._keep_pixels)

    def use(self, project: Project | None, same: bool = False) -> None:
        """Work on another project, or on none. ``same`` says that it is a copy of this one."""
        self._remember_place()
        if same:
            self.interrupt(Job("Saving", lambda job: None, _ignore))
        else:
            self.jobs.cancel(self.jobs.analysing)
        old, self.project = self.project, project
        query, row = self.browser.query, self.browser.current
        if not same:
            group, row = project.setting("window", ("", None)) if project else ("", None)
            query = Query(group) if group in GROUPS else Query()
            if old:  # One project's settings must not slip into the next.
                self.model, self.prior = "refined", DEFAULT_PRIOR
        self.spectra.attach(None)
        self.browser.attach(project, query, row)
        self.spectra.attach(project)
        self.vetting.attach(project, keep_history=same)
        self._poll()
        if old:
            self._retire(old, delete=same and autosave.is_automatic(old))

    def close(self) -> None:
        """Stop all work. Once the scheduler has no more, `release` closes the files."""
        self._remember_place()
        self.jobs.cancel(self.jobs.queue)

    def release(self) -> None:
        """Close the project files."""
        for project in filter(None, (self.project, *self._retired)):
            project.close()

    def save_as(self, path: Path) -> None:
        """Copy the project to a file of the user's choice, and go on in that one."""
        old = self.project
        assert old

        def switch(_: object) -> None:
            new = Project(path)
            new.log.append(old.log.entries())  # Verdicts given while the copy was made.
            self.said(f"Saved as {path}. From now on, every verdict goes there.")
            self.use(new, same=True)

        if path.exists() and path.samefile(old.path):
            self.said("Every verdict is saved as it is given.")
        else:
            self.interrupt(Job("Saving", lambda job: old.save_as(path), switch))

    def interrupt(self, job: Job) -> None:
        """Run a job that needs the project to itself. A batch gives way, and goes on after it."""
        stopped = [other for other in self.jobs.analysing if not other.cancelled and other.again]
        for other in stopped:
            other.cancel()
        job.then = [other.again for other in stopped if other.again]
        self.jobs.start(job)

    def start_audit(self) -> None:
        """List a random sample from just under the threshold. A project keeps its sample."""
        project, listing = self.project, self.browser.listing
        if not (project and listing.total):
            return
        drawn_for = [project.provenance(), listing.total]

        def draw() -> tuple[list[int], int]:
            kept = project.setting("audit", {})
            if kept.get("for") != drawn_for:
                rows, pool = draw_audit(listing.columns, np.random.default_rng())
                kept = {"for": drawn_for, "rows": rows.tolist(), "pool": pool}
                project.remember("audit", kept)
            return kept["rows"], kept["pool"]

        def show(drawn: tuple[list[int], int]) -> None:
            rows, self._audit_pool = drawn
            if not rows:
                self.problem("There is nothing to audit: no spectrum is under the threshold.")
            elif project is self.project:
                self.pick(_AUDIT, np.array(rows))

        self.scheduler.submit(Lane.TABLE, draw, show, self.problem)

    def pick(self, label: str, rows: np.ndarray | None) -> None:
        """Limit the table to some rows, or with None stop doing so."""
        if rows is not None:
            unlimited = {"search": "", "ranges": {}, "warning": 0} if label == _AUDIT else {}
            self.browser.ask(None, picked=Picked(label, rows), **unlimited)
        elif self.browser.query.picked:
            self.browser.ask(picked=None)

    def summary(self) -> str:
        """Return how far vetting has got and what it shows, in a line."""
        listing = self.browser.listing
        if listing.query and listing.query.picked and listing.query.picked.label == _AUDIT:
            tally = listing.picked
            text = f"Audit: {tally.vetted} of {tally.total} vetted"
            share = f"T Tauri stars among the {self._audit_pool:,} just under the threshold:"
        else:
            tally, share = listing.candidates, "purity"
            text = f"{tally.total:,} candidate{'s' * (tally.total != 1)}, {tally.vetted:,} vetted"
        return f"{text}, {share} {tally.share_text}" if tally.share else text

    def read_settings(self) -> None:
        """Take the model, the prior and the like from the project."""
        project = self.project
        self.automatic = bool(project and autosave.is_automatic(project))
        self.simulated = bool(project and project.setting("simulated"))
        self.unfinished = bool(project and project.unfinished)
        judge = (
            [project.provenance().get(key) for key in ("model_hash", "prior")] if project else []
        )
        if project and any(judge):
            self.model, self.prior = project.model, project.prior
        if judge != self._judge:
            self._judge = judge
            self.spectra.forget()
        self.changed()

    def _poll(self) -> None:
        """Follow a batch, whether ours or that of another process."""
        try:
            self.read_settings()
        except SpecTTError as error:
            self.problem(str(error))
            return
        self.browser.refresh()
        if self.jobs.analysing or self.unfinished:
            self.scheduler.later(0.3, self._poll)
        else:
            self.browser.forget_text()

    def _remember_place(self) -> None:
        if self.project and self.browser.current is not None:
            place = self.browser.query.group, self.browser.current
            remember = partial(self.project.remember, "window", place)
            self.scheduler.submit(Lane.TABLE, remember, _ignore, _ignore)

    def _keep_pixels(self, rows: Sequence[int]) -> None:
        """Keep judged non-candidates too, so that a colleague can see what was judged."""
        project, flags = self.project, self.browser.listing.columns["flag_TTS"]
        if project and (rows := [row for row in rows if flags[row] != 1]):

            def keep() -> None:
                for row in rows:
                    project.keep(project.spectrum(row))

            self.scheduler.submit(Lane.TABLE, keep, _ignore, _ignore)

    def _retire(self, project: Project, delete: bool) -> None:
        """Close a project once every lane has finished with it."""
        waiting = {Lane.TABLE, Lane.ANALYSIS, Lane.OUTPUT}
        self._retired.append(project)

        def passed(lane: Lane, _: object) -> None:
            waiting.remove(lane)
            if not waiting:
                self._retired.remove(project)
                project.close()
                if delete:
                    autosave.delete(project.path)

        for lane in tuple(waiting):
            self.scheduler.submit(lane, lambda: None, partial(passed, lane), _ignore)


def _ignore(outcome: object) -> None:
    """For conveniences that a read-only project can do without."""
