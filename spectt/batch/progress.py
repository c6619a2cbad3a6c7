"""How far a batch has got."""

# Paths stay strings here: making a Path costs more than listing a file.
# ruff: noqa: PTH202

import os
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from spectt.batch.listing import can_be_listed_again, find, is_archive
from spectt.errors import SpecTTError

#: A gzipped LAMOST file in bytes, to guess what an unopened archive holds.
_USUAL_SIZE = 60_000
_RATE_SECONDS = 10


@dataclass(frozen=True)
class Progress:
    """A batch at one moment, counted in files.

    Attributes
    ----------
    total
        An estimate, as long as ``listing`` is true.
    rate
        Files analysed per second, lately.
    waiting
        The cluster has no worker at present.
    """

    done: int = 0
    total: int = 0
    listing: bool = True
    rate: float = 0.0
    paused: bool = False
    waiting: bool = False

    @property
    def seconds_left(self) -> float | None:
        """The time to the end, or None if there is no rate yet."""
        return (self.total - self.done) / self.rate if self.rate else None


class Tally:
    """Counts that the batch keeps up, and an estimate of the files that it has yet to meet.

    The batch lists only a little ahead of its workers, to keep memory flat, so a second walk
    that keeps nothing finds the total.
    """

    def __init__(self) -> None:
        self.listed = self.analysed = self.reused = 0
        self.members = self.member_bytes = self.opened_bytes = self.last_archive = 0
        self.listing = True
        self._files = self._archive_bytes = 0
        self._counted = False
        self._samples: deque[tuple[float, int]] = deque()
        self._stop = threading.Event()
        self._counter: threading.Thread | None = None

    def count_ahead(self, sources: list[str]) -> None:
        """Start the second walk."""
        self._counter = threading.Thread(target=self._count, args=(sources,), daemon=True)
        self._counter.start()

    def _count(self, sources: list[str]) -> None:
        again = list(filter(can_be_listed_again, sources))
        with suppress(SpecTTError):  # The batch's own walk reports it.
            for found in find(again):
                if self._stop.is_set():
                    return
                if is_archive(found.path):
                    with suppress(OSError):
                        self._archive_bytes += os.path.getsize(found.path)
                else:
                    self._files += 1
            self._counted = again == sources and not self._archive_bytes

    def stop(self) -> None:
        """End the second walk."""
        self._stop.set()
        if self._counter:
            self._counter.join()

    def progress(self, paused: bool = False, waiting: bool = False) -> Progress:
        """Return the present state."""
        now, samples = time.monotonic(), self._samples
        if paused or not self.analysed:
            samples.clear()
        samples.append((now, self.analysed))
        while len(samples) > 2 and now - samples[1][0] > _RATE_SECONDS:
            samples.popleft()
        elapsed = now - samples[0][0]
        rate = (self.analysed - samples[0][1]) / elapsed if elapsed > 0.2 else 0.0
        total = self.listed
        if self.listing:
            unread = self._archive_bytes - self.opened_bytes + self.last_archive
            size = self.member_bytes / self.members if self.member_bytes else _USUAL_SIZE
            total = max(total, self._files + self.members + int(max(unread, 0) / size))
        done = self.analysed + self.reused
        return Progress(done, total, self.listing and not self._counted, rate, paused, waiting)
