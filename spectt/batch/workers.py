"""Worker processes on this machine.

They are started afresh, not forked, since forking is unsafe after Qt or OpenMP. Nor are they
multiprocessing's, which runs the user's script again in each unless it has a main guard, and
loses every task when one worker dies.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Protocol

from spectt.batch.items import Item
from spectt.batch.work import Job, load, process
from spectt.errors import SpecTTError
from spectt.project.files import Findings

#: The argument that makes a frozen application a worker.
SERVE = "--serve-batch"

_ONE_THREAD = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
#: glibc would hand each chunk's arrays back to the system, and spend a tenth of the time on that.
_KEEP_MEMORY = {"MALLOC_TOP_PAD_": str(64 << 20), "MALLOC_MMAP_THRESHOLD_": str(32 << 20)}
_START_ATTEMPTS = 3
# Workers yield to the process that started them, so that a window stays quick during a batch.
_NICENESS, _WINDOWS_FLAGS = 10, ("BELOW_NORMAL_PRIORITY_CLASS", "CREATE_NO_WINDOW")

# A worker takes this many descriptors while it starts, and the project and the listing the rest.
_FILES_PER_WORKER, _SPARE_FILES = 6, 24


class WorkerDied(Exception):
    """A worker ended in the middle of a task."""


class Workers(Protocol):
    """Somewhere to have files analysed."""

    #: The exceptions with which a task ends when its worker dies.
    deaths: tuple[type[BaseException], ...]

    @property
    def count(self) -> int:
        """How many tasks can run at once."""

    def submit(self, items: list[Item]) -> Future[Findings]:
        """Start a task."""

    def close(self) -> None:
        """Abandon all tasks."""


def available_cores() -> int:
    """Return the number of cores that this process may use: under SLURM, those of the job."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class InProcess:
    """No workers at all: for a handful of files, starting one takes longer than the work."""

    deaths: tuple[type[BaseException], ...] = ()
    count = 1

    def __init__(self, job: Job) -> None:
        self._job = job

    def submit(self, items: list[Item]) -> Future[Findings]:
        future: Future[Findings] = Future()
        future.set_result(process(self._job, items))
        return future

    def close(self) -> None:
        pass


class Processes:
    """Workers that start when there is work for them, each attended by a thread."""

    deaths: tuple[type[BaseException], ...] = (WorkerDied,)

    def __init__(self, job: Job, count: int) -> None:
        if hasattr(os, "sysconf") and (files := os.sysconf("SC_OPEN_MAX")) > 0:
            count = min(count, max((files - _SPARE_FILES) // _FILES_PER_WORKER, 1))
        self.count = count
        self._job = job
        self._threads = ThreadPoolExecutor(count, "spectt-worker")
        self._workers: dict[int, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self._closed = False

    def submit(self, items: list[Item]) -> Future[Findings]:
        return self._threads.submit(self._run, items)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for worker in self._workers.values():
                worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for thread in list(self._workers):
            self._bury(thread)

    def _run(self, items: list[Item]) -> Findings:
        thread = threading.get_ident()
        if thread in self._workers and self._workers[thread].poll() is not None:
            self._bury(thread)  # It died while idle, which is no fault of these files.
        if thread not in self._workers:
            self._start()
        return self._ask(items)

    def _start(self) -> None:
        for _ in range(_START_ATTEMPTS):
            with self._lock:
                if self._closed:
                    raise WorkerDied
                self._workers[threading.get_ident()] = _spawn()
            with suppress(WorkerDied):
                return self._ask(self._job)
        raise SpecTTError("The worker processes end as they start. Check that memory is not short.")

    def _ask(self, request: object) -> Any:
        worker = self._workers[threading.get_ident()]
        assert worker.stdin
        assert worker.stdout
        try:
            worker.stdin.write(pickle.dumps(request, pickle.HIGHEST_PROTOCOL))
            worker.stdin.flush()
            answer = pickle.load(worker.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._bury(threading.get_ident())
            raise WorkerDied from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _bury(self, thread: int) -> None:
        with self._lock:
            worker = self._workers.pop(thread)
        with suppress(OSError), worker:
            worker.kill()
        worker.wait()


def _spawn() -> subprocess.Popen[bytes]:
    environment = _KEEP_MEMORY | os.environ | dict.fromkeys(_ONE_THREAD, "1")
    if getattr(sys, "frozen", False):
        command = [sys.executable, SERVE]
    else:
        command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"]
        environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    try:
        return subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            # Ctrl-C is for the main process, which saves its results and then stops the workers.
            process_group=0 if os.name == "posix" else None,
            creationflags=sum(getattr(subprocess, flag, 0) for flag in _WINDOWS_FLAGS),
        )
    except OSError as error:
        raise SpecTTError(f"Cannot start a worker ({error.strerror}). Ask for fewer.") from error


def serve() -> None:
    """Be a worker: take a job and then tasks from standard input, until the main process ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    gc.set_threshold(50_000)  # Importing numba sets off hundreds of fruitless collections.
    requests, answers = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # A library's print must not reach the pipe.
    try:
        job = None
        while True:
            request = pickle.load(requests)
            answer: object = None
            try:
                if job is None:
                    load(job := request)
                else:
                    answer = process(job, request)
            except Exception as error:
                error.add_note(traceback.format_exc())
                answer = error
            answers.write(pickle.dumps(answer, pickle.HIGHEST_PROTOCOL))
            answers.flush()
    except (OSError, EOFError, pickle.UnpicklingError):
        os._exit(0)
