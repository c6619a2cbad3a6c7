"""The spectrum on screen, with its neighbours and thumbnails analysed ahead of time."""

from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from spectt.columns import Rows
from spectt.gui.state.browser import Browser
from spectt.gui.state.events import Event, Lane, Scheduler
from spectt.gui.state.listing import Listing
from spectt.project import Project
from spectt.result import Result, row_values

_KEPT = 128
_AHEAD = (1, 2, -1, 3, 4, -2, 5, 6)
_MOST_EPOCHS = 6

#: What a joined catalogue can change, so that the card and the table never disagree.
_JOINED = ("gaia_source_id", "p_thr", "flag_TTS")


def load_result(project: Project, row: int) -> tuple[bytes, Result]:
    """Analyse a row's spectrum for drawing, and return its id and its result."""
    from spectt.analysis import analyse

    spectrum = project.spectrum(row)
    result = analyse(spectrum, project.model, project.prior, all_indices=True)
    stored = row_values(project.columns((*_JOINED, "status", "warnings"), [row]), 0)
    if stored["status"] == result.status:
        result = replace(result, values={**result.values, **{n: stored[n] for n in _JOINED}})
    return spectrum.id, result


def _other_epochs(project: Project, columns: Rows, row: int, name: str) -> list[int]:
    """Return the rows of a star's other spectra: by Gaia id or position, or else by name."""
    from spectt.project.catalogue import epochs

    rows, ids = epochs(columns, row), columns["id_high"]
    if name and np.isnan(columns["RA"][row]):
        alike = np.flatnonzero(project.search(name, ["designation"])[: len(ids)])
        rows = np.union1d(
            rows, alike[project.columns(["designation"], alike)["designation"] == name]
        )
    return list(rows[(columns["live"][rows] == 1) & (ids[rows] != ids[row])].tolist())


class Spectra:
    """Loads results in the background, the current row's first.

    Attributes
    ----------
    row, result, message
        What the view shows: a result, or else a message. It may lag behind the browser's row.
    painted
        Whether the view has drawn it yet.
    ids
        The id of each row's spectrum as it was loaded, which is what a verdict is given to.
    epochs
        The rows of the star's other spectra.
    changed, epochs_changed, loaded
        Events. ``loaded`` gives the row and the result (or None) that `want` asked for.
    """

    def __init__(self, scheduler: Scheduler, browser: Browser) -> None:
        self._scheduler, self._browser = scheduler, browser
        self.changed, self.epochs_changed, self.loaded, self.forgotten = (Event() for _ in range(4))
        self.overlay_epochs = self.painted = False
        self.row: int | None = None
        self.result: Result | None = None
        self.attach(None)
        browser.moved.connect(self._follow)
        browser.listed.connect(self._check)

    def attach(self, project: Project | None) -> None:
        """Follow another project."""
        self._project = project
        self.forget()

    def forget(self) -> None:
        """Drop every result, as after a change of model, and load the current one again."""
        self._cache: OrderedDict[int, Result | str] = OrderedDict()
        self.ids: dict[int, bytes] = {}
        self._loading: set[int] = set()
        self._ahead: list[int] = []
        self._wanted: list[int] = []
        self._show(None, "")
        self.forgotten()
        self._follow()

    def want(self, rows: Iterable[int]) -> None:
        """Ask for results, each of which comes by `loaded`; the latest asked come first."""
        self._wanted[:0] = rows
        self._next()

    def mark_painted(self) -> None:
        """Note that the view has drawn `result`. Only now may other work take the processor."""
        if not self.painted:
            self.painted = True
            self._scheduler.later(0, self._look_ahead)
            self._scheduler.later(0.15, self._find_epochs)

    def show_epochs(self, on: bool) -> None:
        """Overlay the star's other spectra, or stop."""
        self.overlay_epochs = on
        self._look_ahead()
        self.epochs_changed()

    def epoch_results(self) -> list[Result]:
        """Return the other epochs to overlay, as far as they are loaded."""
        found = (self._cache.get(row) for row in self._overlaid())
        return [result for result in found if isinstance(result, Result)]

    def _overlaid(self) -> list[int]:
        return self.epochs[:_MOST_EPOCHS] if self.overlay_epochs else []

    def _show(self, row: int | None, outcome: Result | str) -> None:
        self.row, self.painted = row, False
        self.result, self.message = (None, outcome) if isinstance(outcome, str) else (outcome, "")
        self.epochs: list[int] = []
        self.changed()

    def _follow(self) -> None:
        row = self._browser.current
        if row is None or self._project is None:
            self._show(None, "")
        elif row in self._cache:
            self._cache.move_to_end(row)
            self._show(row, self._cache[row])
        else:
            self._next()
            # Most spectra come within milliseconds, and a blank view between them would flicker.
            self._scheduler.later(0.15, self._say_loading)

    def _say_loading(self) -> None:
        if self._browser.current not in (None, self.row):
            self._show(None, "Loading…")

    def _check(self, before: Listing) -> None:
        """Forget results whose files a batch has read anew."""
        listing = self._browser.listing
        if listing.revision == before.revision or not listing.columns:
            return
        failed = [row for row in self._cache if row not in self.ids]
        for row in failed:
            del self._cache[row]
        if any(listing.spectrum_id(row) != self.ids[row] for row in self._cache):
            self.forget()
        elif self.row in failed:
            self._next()
        self._scheduler.later(0.15, self._find_epochs)

    def _look_ahead(self) -> None:
        browser = self._browser
        near = (*islice(browser.unvetted(), 2), *map(browser.neighbour, _AHEAD))
        self._ahead = [*self._overlaid(), *(row for row in near if row is not None)]
        self._next()

    def _next(self) -> None:
        current = self._browser.current
        if current is not None and current not in self._cache and len(self._loading) < 2:
            self._load(current)
        while not self._loading and (self._ahead or self._wanted):
            row = self._ahead.pop(0) if self._ahead else self._wanted[0]
            if row in self._cache:
                self._deliver(row)
            else:
                self._load(row)

    def _load(self, row: int) -> None:
        if self._project and row not in self._loading:
            self._loading.add(row)
            done = partial(self._arrived, self._cache, row)
            self._scheduler.submit(
                Lane.SPECTRA, partial(load_result, self._project, row), done, done
            )

    def _arrived(self, cache: object, row: int, outcome: tuple[bytes, Result] | str) -> None:
        if cache is not self._cache:
            return
        self._loading.discard(row)
        if isinstance(outcome, str):
            self._cache[row] = outcome
            self.ids.pop(row, None)
        else:
            self.ids[row], self._cache[row] = outcome
        if row == self._browser.current:
            self._show(row, self._cache[row])
        elif row in self._overlaid():
            self.epochs_changed()
        self._deliver(row)
        if len(self._cache) > _KEPT:
            del self._cache[next(old for old in self._cache if old != self._browser.current)]
        self._next()

    def _deliver(self, row: int) -> None:
        if row in self._wanted:
            self._wanted.remove(row)
            outcome = self._cache[row]
            self.loaded(row, outcome if isinstance(outcome, Result) else None)

    def _find_epochs(self) -> None:
        row, result, columns = self.row, self.result, self._browser.listing.columns
        if row is None or result is None or self._project is None or not columns:
            return
        work = partial(_other_epochs, self._project, columns, row, result.designation)

        def done(rows: list[int]) -> None:
            if self.result is result and rows != self.epochs:
                self.epochs = rows
                self.show_epochs(self.overlay_epochs)

        self._scheduler.submit(Lane.SPECTRA, work, done, lambda message: None)
