"""A batch's progress on standard error: a bar on a terminal, and now and then a line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from spectt.batch import Progress

_LOG_SECONDS = 30


def _words(progress: Progress) -> str:
    words = f"{progress.done:,} of {'about ' * progress.listing}{progress.total:,} files"
    if progress.waiting:
        return f"{words}, waiting for the cluster's workers"
    if progress.seconds_left is None:
        return words
    left = timedelta(seconds=round(progress.seconds_left))
    return f"{words}, {progress.rate:,.0f} a second, {left} left"


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    """Give a function that shows progress."""
    if not sys.stderr.isatty():
        due = time.monotonic() + _LOG_SECONDS / 10

        def log(progress: Progress) -> None:
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + _LOG_SECONDS
                print(_words(progress), file=sys.stderr)

        yield log
        return

    from rich import progress as bars
    from rich.console import Console

    columns = (bars.BarColumn(24), "{task.description}")
    with bars.Progress(
        *columns, console=Console(stderr=True), transient=True, refresh_per_second=4
    ) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda now: bar.update(
            task, description=_words(now), completed=now.done, total=now.total
        )
