"""Columns stored as chunked arrays, because rows of SQL are too slow to browse by the million.

A row keeps its number for ever. A layer is a set of columns: where the spectra lie, what was
measured, what was joined, or what one model predicted. Whatever was never written reads as
missing, so columns can be added without touching older files.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from sqlite3 import Connection

import numpy as np

from spectt.columns import COLUMNS, Column, Rows
from spectt.project.database import sealed, unsealed

CHUNK = 2048

#: Rows to handle at once, so that memory stays flat and no transaction keeps a verdict waiting.
STEP = 4 * CHUNK

#: The fixed layers. Each model's layer has a positive number.
LOCATIONS, MEASUREMENTS, JOINED = -1, -2, -3

#: Lists the columns of a chunk, to tell one that was lost from one that was never written.
_CONTENTS = "*"

#: Bookkeeping, stored beside the table's own columns.
PRIVATE = {
    column.name: column
    for column in (
        Column("live", "u1", "", "0 once the row has given way to another"),
        Column("id_high", "u8", "", "First half of the spectrum's id; 0 if it was not read"),
        Column("id_low", "u8", "", "Second half of the spectrum's id"),
        Column("archive_length", "u4", "", "Characters of `file` that name an archive, or 0"),
        Column("offset", "i8", "", "Start of a tar member in bytes"),
        Column("size", "i8", "", "Size of an archive's member in bytes"),
        Column("options", "u2", "", "Position of the read options in the project's list"),
        Column("needs_option", "O", "", "The read option that a file cannot be read without"),
        Column("choices", "O", "", "The values to choose from for needs_option, split by |"),
        Column("all_indices", "u1", "", "1 if all the indices were measured"),
        Column("predicted", "u1", "", "1 if this layer's model has analysed the row"),
    )
}
DECLARED = COLUMNS | PRIVATE


def by_chunk(rows: np.ndarray) -> Iterator[tuple[int, np.ndarray | slice, np.ndarray | slice]]:
    """Yield each chunk that holds any of ``rows``, their places in ``rows``, and those in it."""
    if not len(rows):
        return
    chunks = rows // CHUNK
    order = None if (rows[1:] > rows[:-1]).all() else np.argsort(chunks, kind="stable")
    if order is not None:
        chunks = chunks[order]
    edges = [0, *(np.flatnonzero(chunks[1:] != chunks[:-1]) + 1).tolist(), len(rows)]
    for start, stop in pairwise(edges):
        where = slice(start, stop) if order is None else order[start:stop]
        within = rows[where] % CHUNK
        unbroken = order is None and within[-1] - within[0] == stop - start - 1
        yield int(chunks[start]), where, slice(within[0], within[-1] + 1) if unbroken else within


def blobs(
    connection: Connection, layer: int, chunk: int, names: Sequence[str]
) -> dict[str, tuple[str, bytes]]:
    """Return the dtype and bytes of those of ``names`` that a chunk holds."""
    lines = connection.execute(
        "SELECT * FROM chunks WHERE layer = ? AND chunk = ? "
        f"AND name IN ({'?,' * len(names)} '{_CONTENTS}')",
        (layer, chunk, *names),
    )
    found = {name: (dtype, data) for _, _, name, dtype, data in map(unsealed, lines)}
    held = {*found.get(_CONTENTS, ("", b""))[1].decode().split()}
    if found.keys() != held & {*names, _CONTENTS}:
        raise sqlite3.DatabaseError("a column has been lost")
    return {name: found[name] for name in names if name in found}


def _decode(dtype: str, data: bytes, within: np.ndarray | slice) -> np.ndarray:
    if dtype != "text":
        return np.frombuffer(data, dtype)[within]
    if isinstance(within, np.ndarray) and len(within) < CHUNK // 8:
        ends = np.flatnonzero(np.frombuffer(b"\0" + data, "u1") == 0)
        spans = zip(ends[within].tolist(), ends[within + 1].tolist(), strict=True)
        return np.array([data[a : b - 1].decode(errors="surrogateescape") for a, b in spans], "O")
    return np.array(data.decode(errors="surrogateescape").split("\0"), "O")[within]


def _encode(values: np.ndarray) -> tuple[str, bytes]:
    if values.dtype != "O":
        return values.dtype.str, values.tobytes()
    text = "\0".join(values.tolist())
    if text.count("\0") != CHUNK - 1:
        text = "\0".join(value.replace("\0", " ") for value in values)
    return "text", (text + "\0").encode(errors="surrogateescape")


def read(connection: Connection, layer: int, names: Iterable[str], rows: np.ndarray) -> Rows:
    """Return some rows of a layer's columns."""
    values = {name: DECLARED[name].blank(len(rows)) for name in names}
    if values:
        for chunk, where, within in by_chunk(rows):
            for name, (dtype, data) in blobs(connection, layer, chunk, list(values)).items():
                values[name][where] = _decode(dtype, data, within)
    return values


def write(connection: Connection, layer: int, rows: np.ndarray, values: Rows) -> None:
    """Store some rows of a layer's columns."""
    for chunk, where, within in by_chunk(rows):
        whole = read(connection, layer, values, span(chunk))
        listed = blobs(connection, layer, chunk, [_CONTENTS]).get(_CONTENTS, ("", b""))[1]
        contents = " ".join(sorted({_CONTENTS, *listed.decode().split(), *values}))
        lines = [sealed((layer, chunk, _CONTENTS, "", contents.encode()))]
        for name, column in whole.items():
            column[within] = values[name][where]
            lines.append(sealed((layer, chunk, name, *_encode(column))))
        connection.executemany("REPLACE INTO chunks VALUES (?, ?, ?, ?, ?, ?)", lines)


def span(chunk: int) -> np.ndarray:
    """Return the numbers of the rows that a chunk has room for."""
    return np.arange(chunk * CHUNK, (chunk + 1) * CHUNK)


def steps(size: int) -> Iterator[np.ndarray]:
    """Yield all row numbers, `STEP` at a time."""
    return (np.arange(start, min(start + STEP, size)) for start in range(0, size, STEP))


def stored_names(connection: Connection, layer: int) -> set[str]:
    """Return the names of the columns that a layer holds."""
    found = connection.execute("SELECT DISTINCT name FROM chunks WHERE layer = ?", (layer,))
    return {name for (name,) in found if name in DECLARED}


def revision(connection: Connection) -> int:
    """Return a number that grows whenever rows are added or changed."""
    return connection.execute("SELECT coalesce(max(revision), 0) FROM revisions").fetchone()[0]


def touch(connection: Connection, rows: np.ndarray | None = None) -> None:
    """Tell readers that these rows, or else all, have changed."""
    latest = revision(connection) + 1
    if rows is None:
        connection.execute("UPDATE revisions SET revision = ?", (latest,))
    else:
        touched = [(chunk, latest) for chunk in set((rows // CHUNK).tolist())]
        connection.executemany("REPLACE INTO revisions VALUES (?, ?)", touched)


def pack_ids(ids: Iterable[bytes]) -> Rows:
    """Return spectrum ids as columns."""
    halves = np.frombuffer(b"".join(ids), ">u8").astype("u8")
    return {"id_high": halves[0::2], "id_low": halves[1::2]}


def unpack_ids(values: Rows) -> list[bytes]:
    """Return the spectrum ids in columns."""
    halves = np.column_stack([values["id_high"], values["id_low"]]).astype(">u8")
    return halves.view("V16").ravel().tolist()
