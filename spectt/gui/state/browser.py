"""The table's state: the query, the rows that answer it, and the current one."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache, partial
from itertools import chain
from typing import Any

from spectt.errors import ProjectError
from spectt.gui.state.events import Event, Lane, Scheduler
from spectt.gui.state.listing import Lister, Listing, Standings
from spectt.gui.state.query import Query
from spectt.project import Project, Verdict
from spectt.project.verdicts import Standing

_TEXT = ("file", "designation", "message")


class Browser:
    """Filters, sorts and steps through a project's rows.

    Attributes
    ----------
    asked, listed, moved
        Events: a new query; a new listing (it gives the one before); a new current row.
    """

    def __init__(self, scheduler: Scheduler, problem: Event) -> None:
        self._scheduler, self._problem = scheduler, problem
        self.asked, self.listed, self.moved = Event(), Event(), Event()
        self.listing = Listing()
        self.attach(None)

    def attach(
        self, project: Project | None, query: Query | None = None, row: int | None = None
    ) -> None:
        """Browse another project, starting at ``row`` or at the next unvetted one after it."""
        self._project, self._lister = project, Lister(project) if project else None
        self._text = lru_cache(4096)(self._read_text)
        self.standings: Standings = {}
        self._when_asked: Standings | None = None
        self._stale: list[int] = []
        self.busy = self._again = False
        self.query = query or Query()
        self.current: int | None = None
        self._start_at, self._place = row, 0
        before, self.listing = self.listing, Listing()
        self.asked()
        self.listed(before)
        self.moved()
        self.refresh()

    def ask(self, start_at: int | None = None, **changes: Any) -> None:
        """Change fields of the query. A new sort starts at the top; a filter stays if it can."""
        self.query = replace(self.query, **changes)
        self._when_asked = None
        if start_at is not None or "sort" in changes:
            self._start_at = -1 if start_at is None else start_at
        self.asked()
        self.refresh()

    def refresh(self) -> None:
        """Catch up with the project's rows and verdicts, in the background."""
        project, lister = self._project, self._lister
        if project is None or lister is None:
            return
        if self.busy:
            self._again = True
            return
        self.busy, self._again = True, False
        query, when_asked, stale, self._stale = self.query, self._when_asked, self._stale, []
        known = self.standings

        def work() -> tuple[Listing, Standings]:
            now = project.log.standings()
            return lister.answer(query, now if when_asked is None else when_asked, now, stale), now

        done, failed = partial(self._arrived, lister, known), partial(self._failed, lister)
        self._scheduler.submit(Lane.TABLE, work, done, failed)

    def verdicts_changed(self, stale: Iterable[int] = ()) -> None:
        """Take in new verdicts at once, and count them soon. ``stale`` rows are read again."""
        if self._project:
            self.standings = self._project.log.standings()
            self._stale += stale
            self._scheduler.later(0.1, self.refresh)

    def _failed(self, lister: Lister, message: str) -> None:
        if lister is self._lister:
            self.busy = False
            self._problem(message)

    def _arrived(self, lister: Lister, known: Standings, answer: tuple[Listing, Standings]) -> None:
        if lister is not self._lister:
            return
        self.busy, (listing, standings) = False, answer
        if self.standings is known:  # Otherwise a verdict was given meanwhile, and ours are newer.
            self.standings = standings
        if listing.query is self.query:
            if self._when_asked is None:
                self._when_asked = standings
            if listing is not self.listing:
                self._adopt(listing)
        if self._again:
            self.refresh()

    def _adopt(self, listing: Listing) -> None:
        before, self.listing = self.listing, listing
        self.listed(before)
        # New rows alone never change the spectrum on screen: a verdict may be on its way.
        if listing.query is not before.query or self.current is None:
            row, self._start_at = self.current if self._start_at is None else self._start_at, None
            if row is None or row < 0 or listing.position(row) < 0:
                row = int(listing.order[0]) if len(listing.order) else None
            self.select(row)
            if before.query is None and row is not None and self.verdict(row).verdict:
                self.select(next(self.unvetted(), row))

    def select(self, row: int | None) -> None:
        """Make a row the current one."""
        self._place = max(self.listing.position(row), 0)
        if row != self.current:
            self.current = row
            self.moved()

    def reveal(self, row: int) -> None:
        """Go to a row, dropping the filters that hide it."""
        listing = self.listing
        if listing.position(row) >= 0:
            self.select(row)
            return
        passes = row < len(listing.passes) and listing.passes[row]
        limits: dict[str, Any] = {} if passes else {"search": "", "ranges": {}, "warning": 0}
        self.ask(row, group="all", picked=None, unvetted=False, **limits)

    def neighbour(self, step: int) -> int | None:
        """Return the row some steps away in the table, stopping at its ends."""
        order, here = self.listing.order, self.listing.position(self.current)
        if here < 0:  # The current row has left the table: go on from the gap that it left.
            here = self._place - (step > 0)
        return int(order[min(max(here + step, 0), len(order) - 1)]) if len(order) else self.current

    def step(self, step: int) -> None:
        """Move up or down the table."""
        self.select(self.neighbour(step))

    def unvetted(self) -> Iterator[int]:
        """Yield the spectra with no verdict: those after the current one, then those before."""
        order, here = self.listing.order, self.listing.position(self.current)
        for row in map(int, chain(order[here + 1 :], order[: max(here, 0)])):
            if not self.verdict(row).verdict and self.listing.columns["id_high"][row]:
                yield row

    def standing(self, row: int) -> Standing | None:
        """Return all that reviewers have said about a row."""
        return self.standings.get(self.listing.spectrum_id(row))

    def verdict(self, row: int) -> Verdict:
        """Return a row's verdict, which is empty if it has none."""
        standing = self.standing(row)
        return standing.verdict if standing else Verdict()

    def text(self, row: int) -> dict[str, str]:
        """Return a row's ``file``, ``designation`` and ``message``."""
        columns = self.listing.columns
        return self._text(row, columns["id_high"].item(row), columns["status"].item(row))

    def forget_text(self) -> None:
        """Read all text again. During a batch, only a row that visibly changed is read again."""
        self._text.cache_clear()

    def _read_text(self, row: int, *state: int) -> dict[str, str]:
        assert self._project
        try:
            return {name: text[0] for name, text in self._project.columns(_TEXT, [row]).items()}
        except ProjectError as error:
            return {"file": "", "designation": "?", "message": str(error)}
