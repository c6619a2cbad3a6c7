"""Workers on a Dask cluster. They read the files themselves, so they must see the same paths."""

import logging
import time
import warnings
from concurrent.futures import CancelledError, Future
from pathlib import Path

from spectt.batch.items import Item
from spectt.batch.work import Job, process
from spectt.errors import SpecTTError
from spectt.project.files import Findings

_CONNECT_SECONDS = 30


class Cluster:
    """The workers of a running scheduler, given its address or its scheduler file."""

    def __init__(self, job: Job, scheduler: str) -> None:
        try:
            from distributed import Client, KilledWorker
        except ImportError:
            raise SpecTTError(
                'A cluster needs Dask. Install it with: pip install "dask[distributed]"'
            ) from None
        self.deaths: tuple[type[BaseException], ...] = (KilledWorker,)
        self._job = job
        self._scheduler = scheduler
        self._threads = 0
        self._counted = -1.0
        where = {"scheduler_file" if scheduler.endswith(".json") else "address": scheduler}
        deadline = time.monotonic() + _CONNECT_SECONDS
        while "scheduler_file" in where and not Path(scheduler).exists():
            if time.monotonic() > deadline:  # Dask would wait for ever.
                raise SpecTTError(f"{scheduler}: no Dask scheduler has written this file.")
            time.sleep(0.05)
        try:
            self._client = Client(**where, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SpecTTError(
                f"No Dask scheduler answers at {scheduler} ({error}). "
                "Give the address that `dask scheduler` prints."
            ) from error
        self._executor = self._client.get_executor(pure=False)

    @property
    def count(self) -> int:
        """The threads of the workers that have joined, which under SLURM come and go."""
        if time.monotonic() - self._counted > 1:
            try:
                self._threads = sum(self._client.nthreads().values())
            except (OSError, AttributeError, RuntimeError, CancelledError) as error:
                raise self._lost() from error
            self._counted = time.monotonic()
        return self._threads

    def _lost(self) -> SpecTTError:
        return SpecTTError(f"The scheduler at {self._scheduler} has gone. Start it and run again.")

    def submit(self, items: list[Item]) -> Future[Findings]:
        if self._client.status != "running":
            raise self._lost()
        with warnings.catch_warnings():  # Members of a compressed archive travel with their task.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._executor.submit(_Task(self._job, items))

    def close(self) -> None:
        # If the scheduler has gone, Dask would bury our message under tracebacks of its own.
        logger = logging.getLogger("distributed.client")
        was, logger.disabled = logger.disabled, True
        try:
            self._client.close()
        finally:
            logger.disabled = was


class _Task:
    """Hides its arguments from Dask, which would search each of them for further tasks."""

    __name__ = "spectt"

    def __init__(self, job: Job, items: list[Item]) -> None:
        self.job, self.items = job, items

    def __call__(self) -> Findings:
        return process(self.job, self.items)
