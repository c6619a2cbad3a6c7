"""Keeping a project's columns in memory and answering queries on them, in a worker thread."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from spectt.columns import Rows
from spectt.figures.population import POPULATION_COLUMNS
from spectt.gui.state.query import GROUPS, MARKS, Query, in_group, sorted_rows, within_limits
from spectt.gui.state.tally import Tally
from spectt.project import Project
from spectt.project.chunks import pack_ids
from spectt.project.verdicts import Standing

Standings = Mapping[bytes, Standing]

_OWN = (
    *("live", "id_high", "id_low", "status", "warnings", "obsid", "gaia_source_id", "RA", "DEC"),
    *("snr", "Teff", "p", "flag_TTS", "flag_CTTS", "flag_cuts", "EW_Li", "EW_Ha"),
)
_LOADED = tuple(dict.fromkeys((*_OWN, *POPULATION_COLUMNS)))


def _nothing() -> np.ndarray:
    return np.empty(0, np.intp)


@dataclass(frozen=True, eq=False)
class Listing:
    """The answer to a query.

    Attributes
    ----------
    columns
        Numeric columns, by row number.
    order, positions
        The row numbers in the table's order, and each row's place in it, or -1.
    passes, plotted
        The rows that pass the search and the ranges, as a mask and as numbers (None for all).
    counts
        How many of those are in each of `GROUPS`.
    total, accepted
        How many spectra the project has, and how many of them are accepted.
    candidates, picked
        The verdicts on all candidates, and on the query's picked rows.
    """

    query: Query | None = None
    revision: int = 0
    columns: Rows = field(default_factory=dict)
    order: np.ndarray = field(default_factory=_nothing)
    positions: np.ndarray = field(default_factory=_nothing)
    passes: np.ndarray = field(default_factory=_nothing)
    plotted: np.ndarray | None = None
    counts: Mapping[str, int] = field(default_factory=dict)
    total: int = 0
    accepted: int = 0
    candidates: Tally = field(default_factory=Tally)
    picked: Tally = field(default_factory=Tally)

    def position(self, row: int | None) -> int:
        """Return a row's place in the table, or -1."""
        return int(self.positions[row]) if row is not None and row < len(self.positions) else -1

    def spectrum_id(self, row: int) -> bytes:
        """Return the id of a row's spectrum."""
        return b"".join(self.columns[half].item(row).to_bytes(8) for half in ("id_high", "id_low"))


class Lister:
    """Follows one project. Only one thread may use it at a time."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._revision = 0
        self._buffers: Rows = {}
        self._size = 0
        self._name_ranks: tuple[int, np.ndarray] | None = None
        self._found: tuple[int, str, np.ndarray] | None = None
        self._last = Listing()
        self._counted: Standings = {}

    def answer(
        self, query: Query, when_asked: Standings, now: Standings, stale: Sequence[int] = ()
    ) -> Listing:
        """Catch up with the project and list the rows.

        The table follows the verdicts as they were ``when_asked``, so that no row leaves it or
        jumps as it is judged. The counts follow those of ``now``. ``stale`` rows are read again.
        """
        columns, listing = self._catch_up(stale), self._last
        if stale or query is not listing.query or self._revision != listing.revision:
            listing = self._list(query, columns, when_asked)
        elif now == self._counted:
            return listing
        self._counted = now
        rows, live = columns | _verdict_columns(columns, now), columns["live"] == 1
        self._last = replace(
            listing,
            counts={
                name: int(np.count_nonzero(group.test(rows) & listing.passes))
                for name, group in GROUPS.items()
            },
            total=int(np.count_nonzero(live)),
            accepted=int(np.count_nonzero(live & GROUPS["accepted"].test(rows))),
            candidates=Tally.of(rows["mark"][live & (rows["flag_TTS"] == 1)]),
            picked=Tally.of(rows["mark"][query.picked.rows]) if query.picked else Tally(),
        )
        return self._last

    def _catch_up(self, stale: Sequence[int]) -> Rows:
        revision, rows = self._project.changed(self._revision)
        if not self._size:
            self._size = int(rows.max(initial=-1)) + 1
            self._buffers = self._project.columns(_LOADED, np.arange(self._size))
        elif len(rows) or stale:
            rows = np.append(rows, np.array(stale, rows.dtype))
            values = self._project.columns(_LOADED, rows)
            self._size = max(self._size, int(rows.max()) + 1)
            for name, column in self._buffers.items():
                if len(column) < self._size:  # With room to spare: a batch adds rows all the time.
                    column = self._buffers[name] = np.pad(
                        column, (0, self._size * 5 // 4 - len(column))
                    )
                column[rows] = values[name]
        self._revision = revision
        return {name: column[: self._size] for name, column in self._buffers.items()}

    def _list(self, query: Query, columns: Rows, standings: Standings) -> Listing:
        rows = columns | _verdict_columns(columns, standings)
        passes = within_limits(rows, query)
        if query.search:
            passes &= self._search(query.search, rows, standings)
        numbers = np.flatnonzero(passes & in_group(rows, query))
        order = sorted_rows(numbers, self._sort_key(query.sort, rows), query.descending)
        positions = np.full(self._size, -1, "i4")
        positions[order] = np.arange(len(order), dtype="i4")
        plotted = None if passes.all() else np.flatnonzero(passes)
        return Listing(query, self._revision, columns, order, positions, passes, plotted)

    def _search(self, text: str, rows: Rows, standings: Standings) -> np.ndarray:
        if self._found is None or self._found[:2] != (self._revision, text):
            self._found = self._revision, text, self._project.search(text)[: self._size]
        found = self._found[2].copy()
        if text.isdecimal() and len(text) < 20:
            found |= (rows["obsid"] == int(text)) | (rows["gaia_source_id"] == int(text))
        noted = [
            spectrum
            for spectrum, standing in standings.items()
            if text.casefold() in f"{standing.verdict.reason}\n{standing.verdict.note}".casefold()
        ]
        found[_rows_of(rows, noted)[0]] = True
        return found

    def _sort_key(self, name: str, rows: Rows) -> np.ndarray:
        if name == "class":
            return np.where(rows["flag_TTS"] == 1, rows["flag_CTTS"], -1)
        if name == "message":
            return self._project.ranks(name)
        if name != "name":
            return rows[name]
        if self._name_ranks is None or self._name_ranks[0] != self._revision:
            ranks = self._project.ranks("designation")[: self._size]
            if (unnamed := (ranks < 0) & (rows["id_high"] != 0)).any():
                by_file = self._project.ranks("file")[: self._size]
                ranks = np.where(unnamed, self._size + by_file, ranks)
            self._name_ranks = self._revision, ranks
        return self._name_ranks[1]


def _rows_of(columns: Rows, spectra: Sequence[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows that hold any of these spectra, and which one each holds."""
    if not spectra:
        return _nothing(), _nothing()
    wanted, held = pack_ids(spectra)["id_high"], columns["id_high"]
    near = np.flatnonzero(np.isin(held >> 44, wanted >> 44, kind="table"))
    order = np.argsort(wanted)
    which = order[np.searchsorted(wanted, held[near], sorter=order) % len(wanted)]
    hit = wanted[which] == held[near]
    return near[hit], which[hit]


def _verdict_columns(columns: Rows, standings: Standings) -> Rows:
    rows, which = _rows_of(columns, list(standings))
    mark, disputed = np.zeros(len(columns["live"]), "i1"), np.zeros(len(columns["live"]), bool)
    mark[rows] = np.array([MARKS[one.verdict.verdict] for one in standings.values()], "i1")[which]
    disputed[rows] = np.array([one.disputed for one in standings.values()], bool)[which]
    return {"mark": mark, "disputed": disputed}
