"""Long work that shows its progress and can be cancelled: batches, joins and exports."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from spectt.errors import SpecTTError
from spectt.gui.state.events import Event, Lane, Scheduler

if TYPE_CHECKING:
    from spectt.batch import Batch, Progress


class Cancelled(SpecTTError):
    """The user stopped a job."""


@dataclass(eq=False)
class Job:
    """``work(job)`` runs in a worker thread, and ``done`` gets its value unless it was cancelled.

    A job that runs a batch says so with `drive`, and can then be paused. If it may be
    interrupted, ``again`` starts it anew. ``then`` is called at its end, however it ends.
    """

    title: str
    work: Callable[["Job"], Any]
    done: Callable[[Any], object]
    lane: Lane = Lane.ANALYSIS
    again: Callable[[], object] | None = None
    then: list[Callable[[], object]] = field(default_factory=list)
    counts: tuple[int, int] = (0, 0)
    cancelled: bool = False
    paused: bool = False
    batch: "Batch | None" = field(default=None, init=False)

    def step(self, done: int = 0, total: int = 0) -> None:
        """Report progress, from the worker. This is where a cancelled job ends."""
        self.counts = done, total
        if self.cancelled:
            raise Cancelled

    def drive(self, batch: "Batch") -> np.ndarray:
        """Run a batch to its end, from the worker, and return its rows."""
        self.batch = batch
        try:
            self.step()
            rows = batch.run().rows
        finally:
            self.batch, self.paused = None, False
        self.step()
        return rows

    def cancel(self) -> None:
        """Ask the work to stop."""
        self.cancelled = True
        if batch := self.batch:
            batch.cancel()

    def toggle_pause(self) -> None:
        """Pause the batch, or let it go on."""
        if batch := self.batch:
            self.paused = not self.paused
            (batch.pause if self.paused else batch.resume)()

    def status(self) -> tuple[str, int, int]:
        """Return the progress in words, and as done out of a total, which is 0 if unknown."""
        if self.cancelled:
            return "Stopping…", 0, 0
        if (batch := self.batch) and batch.progress.total:
            return _words(batch.progress, self.paused), batch.progress.done, batch.progress.total
        return f"{self.title}…", *self.counts


def _words(progress: "Progress", paused: bool) -> str:
    parts = [f"{progress.done:,} of {'about ' * progress.listing}{progress.total:,}"]
    if paused:
        parts.append("paused")
    elif (left := progress.seconds_left) is not None:
        size, unit = (1, "s") if left < 100 else (60, "min") if left < 6000 else (3600, "h")
        parts += [f"{progress.rate:,.0f} a second", f"{left / size:.0f} {unit} left"]
    return ", ".join(parts)


class Jobs:
    """The jobs that are running or waiting, oldest first."""

    def __init__(self, scheduler: Scheduler, problem: Event) -> None:
        self._scheduler, self._problem = scheduler, problem
        self.queue: list[Job] = []
        self.changed = Event()

    @property
    def shown(self) -> Job | None:
        """The job whose progress is shown: an export while there is one, as it ends sooner."""
        return min(self.queue, key=lambda job: job.lane != Lane.OUTPUT, default=None)

    @property
    def analysing(self) -> list[Job]:
        """The jobs that change the project's results."""
        return [job for job in self.queue if job.lane == Lane.ANALYSIS]

    def start(self, job: Job) -> None:
        """Run a job once those before it in its lane have ended."""

        def work() -> Any:
            job.step()
            return job.work(job)

        self.queue.append(job)
        ended = partial(self._ended, job)
        self._scheduler.submit(
            job.lane, work, partial(ended, job.done), partial(ended, self._problem)
        )
        self.changed()

    def cancel(self, jobs: list[Job]) -> None:
        """Stop jobs, and whatever was to follow them."""
        for job in jobs:
            job.then.clear()
            job.cancel()
        self.changed()

    def _ended(self, job: Job, report: Callable[[Any], object], outcome: object) -> None:
        self.queue.remove(job)
        self.changed()
        if not job.cancelled:
            report(outcome)
        for call in job.then:
            call()
