"""Running a batch: from paths to rows in a project."""

import threading
import time
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from spectt.batch.cluster import Cluster
from spectt.batch.items import Item
from spectt.batch.ledger import Ledger
from spectt.batch.listing import Paths, can_be_listed_again, sources_of
from spectt.batch.progress import Progress, Tally
from spectt.batch.work import Job, failed
from spectt.batch.workers import InProcess, Processes, Workers, available_cores
from spectt.errors import SpecTTError
from spectt.io import ReadOptions
from spectt.project import Project, files, predictions
from spectt.project.chunks import CHUNK
from spectt.project.files import Findings
from spectt.project.locations import release_archives
from spectt.project.spectra import analyse_kept

if TYPE_CHECKING:
    from spectt.analysis import ModelChoice
    from spectt.inference import Model

# Tasks and the time between saves start small, so that the first rows come soon. If the first task
# is also the last, no worker is started for it.
_FIRST_TASK, _TASK_FILES, _TASK_BYTES = 16, 256, 16 << 20
_SAVE_SECONDS = 1.0
_TICK_SECONDS = 0.1
_TASKS_PER_WORKER = 3

_KILLER = "the worker died each time it read this file, which may be damaged or too large"


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a batch did.

    Attributes
    ----------
    rows
        The project's rows for the paths given, in the table's order; empty if cancelled.
    analysed, reused
        How many files were read, and how many were already in the project.
    """

    rows: np.ndarray
    analysed: int
    reused: int
    cancelled: bool


class _Task(NamedTuple):
    items: list[Item]
    future: Future[Findings]
    deaths: int = 0


class _Cancelled(Exception):
    pass


class Batch:
    """The analysis of some paths into a project, doing only what the project lacks.

    `run` blocks. Other threads may read `progress` and call `pause`, `resume` and `cancel`.

    Parameters
    ----------
    paths
        Files, folders, archives and ``@`` lists; by default the project's `sources`.
    model, prior, options, all_indices
        By default, what the project has so far.
    workers
        Processes on this machine; by default one for each core.
    scheduler
        The address or scheduler file of a Dask cluster to use instead.
    on_progress, on_saved
        Called in the thread of `run`: about ten times a second, and with newly saved row numbers.
    """

    def __init__(
        self,
        project: Project,
        paths: Paths | None = None,
        *,
        model: "ModelChoice | None" = None,
        prior: float | None = None,
        options: ReadOptions | None = None,
        all_indices: bool | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        on_progress: Callable[[Progress], object] = lambda progress: None,
        on_saved: Callable[[np.ndarray], object] = lambda rows: None,
    ) -> None:
        if workers is not None and workers < 1:
            raise SpecTTError(f"The number of workers must be at least 1, not {workers}.")
        self.project = project
        self.progress = Progress()
        self._paths, self._options, self._all_indices = paths, options, all_indices
        self._model, self._prior = model, prior
        self._worker_count, self._scheduler = workers or available_cores(), scheduler
        self._on_progress, self._on_saved = on_progress, on_saved
        self._paused = False
        self._cancelled = threading.Event()
        self._tally = Tally()
        self._tasks: deque[_Task] = deque()
        self._workers: Workers | None = None
        self._ticked = self._saved = self._save_after = 0.0

    def pause(self) -> None:
        """Start no more work. What the workers hold is finished and saved."""
        self._paused = True

    def resume(self) -> None:
        """Go on after a pause."""
        self._paused = False

    def cancel(self) -> None:
        """Make `run` return soon, with the results so far saved."""
        self._cancelled.set()

    def run(self) -> Outcome:
        """Do the work. Whatever stops it, a later batch on the same project completes it."""
        project, tally = self.project, self._tally
        with project.database.analysing():
            try:
                model, judge = self._prepare()
                self._work()
                analyse_kept(project.database, model, judge)
            except _Cancelled:
                return Outcome(np.zeros(0, "i8"), tally.analysed, tally.reused, cancelled=True)
            seen = self._ledger.seen()
            files.retire_moved(project.database, seen)
            self._ledger.finish(None if self._paths is None else self._sources)
            rows = project.rows(ordered=True)
        self._report()
        return Outcome(rows[seen[rows]], tally.analysed, tally.reused, cancelled=False)

    def _prepare(self) -> "tuple[Model, predictions.Judge]":
        project = self.project
        if self._paths is None:  # What has gone since is no error: its rows stay.
            self._sources = list(filter(can_be_listed_again, project.sources))
        else:
            self._sources = sources_of(self._paths)
        model, judge = predictions.describe(
            project.model if self._model is None else self._model,
            project.prior if self._prior is None else self._prior,
        )
        judge = predictions.adopt(project.database, model, judge, self._check_cancelled)
        all_indices = self._all_indices
        if all_indices is None:
            all_indices = project.setting("all_indices", False)
        # If the last run was cut short, one of its files may have ended it.
        self._suspicious = project.unfinished or project.setting("deadly_files", False)
        self._ledger = Ledger(project, judge.layer, all_indices, self._options, self._tally)
        self._ledger.begin(self._sources, all_indices)
        settings = (judge.prior, all_indices, self._ledger.options, not project.temporary)
        self._job = Job(judge.source or model, judge.hash, *settings)
        return model, judge

    def _work(self) -> None:
        with ExitStack() as stack:
            stack.callback(release_archives)
            stack.callback(self._tally.stop)
            stack.callback(self._save)
            for items in stack.enter_context(closing(self._groups())):
                if self._workers is None:
                    self._workers = stack.enter_context(closing(self._hire(items)))
                while self._paused or len(self._tasks) >= self._room():
                    self._collect()
                self._tasks.append(_Task(items, self._workers.submit(items)))
            while self._tasks:
                self._collect()

    def _groups(self) -> Generator[list[Item], None, None]:
        group: list[Item] = []
        limit, held = float(_FIRST_TASK), 0
        for block in self._ledger.outstanding(self._sources):
            for item in block:
                group.append(item)
                held += item.size
                if len(group) >= limit or held >= _TASK_BYTES:
                    yield group
                    group, limit, held = [], min(limit * 1.5, _TASK_FILES), 0
            while (self._tasks and self._tasks[0].future.done()) or self._paused:
                self._collect()
            self._tick()
        if group:
            yield group

    def _hire(self, first: list[Item]) -> Workers:
        tally = self._tally
        if tally.listing:
            tally.count_ahead(self._sources)
        if self._scheduler:
            return Cluster(self._job, self._scheduler)
        everything = not tally.listing and tally.listed - tally.reused == len(first)
        if everything and sum(item.size for item in first) < _TASK_BYTES and not self._suspicious:
            return InProcess(self._job)
        return Processes(self._job, self._worker_count)

    def _room(self) -> int:
        assert self._workers
        return _TASKS_PER_WORKER * max(self._workers.count, 1)

    def _collect(self) -> None:
        """Wait a moment for the oldest task. Saving in order keeps row numbers reproducible."""
        if not self._tasks:
            self._cancelled.wait(_TICK_SECONDS)
        elif wait([self._tasks[0].future], _TICK_SECONDS).done or self._tasks[0].future.done():
            assert self._workers
            task = self._tasks.popleft()
            try:
                self._ledger.add(task.future.result())
            except self._workers.deaths:
                self._retry(task, self._workers)
            except CancelledError:
                raise SpecTTError("The cluster dropped the work. Start it and run again.") from None
        self._tick()

    def _retry(self, task: _Task, workers: Workers) -> None:
        """Find out whether a file killed the worker, or something else did."""
        if task.deaths == 2:
            self.project.remember("deadly_files", True)
            self._ledger.add(failed(self._job, task.items[0], _KILLER))
            return
        # The last attempt runs alone, so that no neighbour can be the cause.
        while task.deaths and not all(other.future.done() for other in self._tasks):
            self._cancelled.wait(_TICK_SECONDS)
            self._tick()
        singles = [_Task([item], workers.submit([item]), task.deaths + 1) for item in task.items]
        self._tasks.extendleft(reversed(singles))

    def _check_cancelled(self, *progress: int) -> None:
        if self._cancelled.is_set():
            raise _Cancelled

    def _tick(self) -> None:
        self._check_cancelled()
        now = time.monotonic()
        if now - self._saved >= self._save_after or self._ledger.unsaved >= CHUNK:
            self._save()
        if now - self._ticked >= _TICK_SECONDS * 0.9:
            self._ticked = now
            self._report(waiting=self._workers is not None and not self._workers.count)

    def _save(self) -> None:
        if (rows := self._ledger.save()) is not None:
            self._saved = time.monotonic()
            self._save_after = min(2 * self._save_after + _TICK_SECONDS, _SAVE_SECONDS)
            self._on_saved(rows)

    def _report(self, waiting: bool = False) -> None:
        self.progress = self._tally.progress(self._paused, waiting)
        self._on_progress(self.progress)
