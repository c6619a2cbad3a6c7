"""Saving what was found in files, and knowing which files need no more work."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from spectt.columns import EXTRA_INDICES, IDENTITY, MEASURED, Rows
from spectt.project import chunks, pixels, predictions
from spectt.project.chunks import JOINED, LOCATIONS, MEASUREMENTS
from spectt.project.database import Database, checksum, get_setting, set_setting
from spectt.project.locations import Location

LOCATION_NAMES = (
    *(column.name for column in IDENTITY),
    *Location._fields[1:],
    *("live", "id_high", "id_low", "options", "needs_option", "choices"),
)
MEASUREMENT_NAMES = (*(column.name for column in (*MEASURED, *EXTRA_INDICES)), "all_indices")
IDS = ("id_high", "id_low")

#: The stamp of a file that failed for a reason that may pass, so that the next run tries again.
RETRY = 0


class Known(NamedTuple):
    """A file's line: the stamp of the state in which it was read, and its rows."""

    stamp: int
    first: int
    length: int


@dataclass(frozen=True, eq=False)
class Findings:
    """The results of some files.

    Attributes
    ----------
    files
        The path, the stamp and the number of rows of each; a stray file has none.
    rows
        Their rows, file by file, with the private columns.
    kept
        Pixels to keep.
    """

    files: list[tuple[str, int, int]]
    rows: Rows
    kept: list[pixels.Pixels]

    @classmethod
    def joined(cls, parts: Sequence["Findings"]) -> "Findings":
        """Return several findings as one."""
        return cls(
            [file for part in parts for file in part.files],
            {name: np.concatenate([part.rows[name] for part in parts]) for name in parts[0].rows},
            [kept for part in parts for kept in part.kept],
        )


def lookup(connection: Connection, paths: Sequence[str]) -> dict[str, Known]:
    """Return the lines of those paths, a few hundred at most, that the project knows."""
    found = connection.execute(
        f"SELECT * FROM files WHERE path IN ({','.join('?' * len(paths))})",
        [os.fsencode(path) for path in paths],
    )
    return {os.fsdecode(path): Known(*line) for path, *line in found}


def members(connection: Connection, archive: str) -> Iterator[Known]:
    """Yield the lines of an archive's members."""
    key = os.fsencode(archive)
    query = "SELECT stamp, first, count FROM files WHERE path > ? AND path < ?"
    return map(Known._make, connection.execute(query, (key + b"/", key + b"0")))


def live_rows(connection: Connection) -> np.ndarray:
    """Return the numbers of the live rows, rising."""
    rows = np.arange(get_setting(connection, "size", 0))
    return rows[chunks.read(connection, LOCATIONS, ["live"], rows)["live"] == 1]


def in_order(connection: Connection) -> np.ndarray:
    """Return the numbers of the live rows, by path and then by place in the file."""
    # One long string crosses into Python several times faster than a tuple for each file.
    ordered = "SELECT first, count FROM files WHERE count ORDER BY path"
    (text,) = connection.execute(
        f"SELECT group_concat(first << 24 | count) FROM ({ordered})"
    ).fetchone()
    first, count = np.divmod(np.fromstring(text or "", "i8", sep=","), 1 << 24)
    live = live_rows(connection)
    if count.sum() == len(live):
        rows = np.repeat(first - (count.cumsum() - count), count) + np.arange(len(live))
        if np.array_equal(np.sort(rows), live):
            return rows
    raise sqlite3.DatabaseError("its files do not match its rows")


def save(connection: Connection, layer: int, findings: Findings) -> np.ndarray:
    """Store findings, with their predictions in ``layer``, and return the rows' numbers."""
    size = old_size = get_setting(connection, "size", 0)
    paths = [path for path, _, _ in findings.files]
    known: dict[str, Known] = {}
    for start in range(0, len(paths), 500):
        known |= lookup(connection, paths[start : start + 500])
    numbers: list[int] = []
    retired: list[int] = []
    lines = []
    for path, stamp, count in findings.files:
        old = known.get(path)
        if old and old.length == count:
            first = old.first
        else:
            retired += range(old.first, old.first + old.length) if old else ()
            first, size = size, size + count
        numbers += range(first, first + count)
        lines.append((os.fsencode(path), stamp, first, count))
    connection.executemany("REPLACE INTO files VALUES (?, ?, ?, ?)", lines)
    set_setting(connection, "size", size)
    rows, values = np.array(numbers, "i8"), dict(findings.rows)
    if (again := rows < old_size).any():
        _forget_changed(connection, rows[again], {name: values[name][again] for name in values})
    for target, names in (
        (LOCATIONS, LOCATION_NAMES),
        (MEASUREMENTS, MEASUREMENT_NAMES),
        (layer, predictions.NAMES),
    ):
        chunks.write(connection, target, rows, {n: values[n] for n in names if n in values})
    pixels.save(connection, findings.kept)
    chunks.touch(connection, rows)
    _retire(connection, np.array(retired, "i8"))
    return rows


def _forget_changed(connection: Connection, rows: np.ndarray, values: Rows) -> None:
    """Blank what other runs stored about rows that no longer hold the same spectrum."""
    # The same pixels, read with other options, may have another resolving power.
    reread = chunks.read(connection, LOCATIONS, ["options"], rows)["options"] != values["options"]
    pixels.drop(connection, chunks.unpack_ids({name: values[name][reread] for name in IDS}))
    same = np.ones(len(rows), bool)
    for layer, names in (
        (LOCATIONS, (*IDS, "obsid", "gaia_source_id", "RA", "DEC", "assumptions")),
        (MEASUREMENTS, ("snr", "RV", "EW_Li", "chi2")),
    ):
        for name, old in chunks.read(connection, layer, names, rows).items():
            same &= (old == values[name]) | ((old != old) & (values[name] != values[name]))
    if len(changed := rows[~same]):
        set_setting(connection, "joined_size", 0)  # So that the catalogues are joined again.
        judges = predictions.judges(connection)
        for layer in (MEASUREMENTS, JOINED, *(judge.layer for judge in judges)):
            names_held = chunks.stored_names(connection, layer)
            blank = {name: chunks.DECLARED[name].blank(len(changed)) for name in names_held}
            chunks.write(connection, layer, changed, blank)


def _retire(connection: Connection, rows: np.ndarray) -> None:
    chunks.write(connection, LOCATIONS, rows, {"live": np.zeros(len(rows), "u1")})
    chunks.touch(connection, rows)


def among(ids: np.ndarray, sorted_ids: np.ndarray) -> np.ndarray:
    """Mark the ids that a sorted array holds."""
    return np.searchsorted(sorted_ids, ids) < np.searchsorted(sorted_ids, ids, "right")


def finished_rows(
    connection: Connection, layer: int, all_indices: bool, keep_pixels: bool
) -> np.ndarray:
    """Mark the rows that have all that a run with these settings would give them."""
    finished = np.zeros(get_setting(connection, "size", 0), bool)
    kept = chunks.pack_ids(pixels.kept(connection))["id_high"]
    for rows in chunks.steps(len(finished)):
        judged = chunks.read(connection, layer, ["predicted", "flag_TTS"], rows)
        measured = chunks.read(connection, MEASUREMENTS, ["all_indices"], rows)
        done = (judged["predicted"] == 1) & (measured["all_indices"] >= all_indices)
        if keep_pixels:
            candidates = judged["flag_TTS"] == 1
            ids = chunks.read(connection, LOCATIONS, ["id_high"], rows[candidates])["id_high"]
            done[candidates] &= np.isin(ids, kept)
        finished[rows] = done
    return finished


def retire_moved(database: Database, seen: np.ndarray) -> None:
    """Drop vanished files that a run has seen elsewhere: the same pixels, or if unread, name.

    Other vanished files keep their rows: a survey may be analysed and deleted piece by piece.
    """
    if seen.all():
        return
    with database.reading() as connection:
        here = np.sort(_marks(connection, np.flatnonzero(seen)))
    for rows in chunks.steps(len(seen)):
        rows = rows[~seen[rows]]
        with database.reading() as connection:
            live = chunks.read(connection, LOCATIONS, ["live"], rows)["live"] == 1
            rows = rows[live & among(_marks(connection, rows), here)]
            values = chunks.read(connection, LOCATIONS, Location._fields[:2], rows)
        places = map(Location, *values.values())
        gone = {place.file for place in places if not os.path.lexists(place.path)}
        _forget_files(database, sorted(gone), set(rows.tolist()))


def _marks(connection: Connection, rows: np.ndarray) -> np.ndarray:
    marks = chunks.read(connection, LOCATIONS, ["id_high"], rows)["id_high"]
    unread = chunks.read(connection, LOCATIONS, ["file"], rows[marks == 0])["file"]
    marks[marks == 0] = [checksum(os.fsencode(Path(file).name)) for file in unread]
    return marks


def _forget_files(database: Database, paths: list[str], spare: set[int]) -> None:
    for start in range(0, len(paths), 500):
        with database.writing() as connection:
            retired: list[int] = []
            for path, line in lookup(connection, paths[start : start + 500]).items():
                if spare.issuperset(rows := range(line.first, line.first + line.length)):
                    connection.execute("DELETE FROM files WHERE path = ?", (os.fsencode(path),))
                    retired += rows
            _retire(connection, np.array(retired, "i8"))
