"""Searching and sorting a text column without making a Python string of each value."""

from collections.abc import Iterable
from sqlite3 import Connection

import numpy as np

from spectt.project.chunks import CHUNK, blobs


def _chunk_text(connection: Connection, layer: int, chunk: int, name: str) -> bytes:
    return next((data for _, _, data in blobs(connection, layer, chunk, [name])), bytes(CHUNK))


def _ends(data: bytes) -> np.ndarray:
    return np.flatnonzero(np.frombuffer(data, "u1") == 0)


def search(
    connection: Connection, columns: Iterable[tuple[int, str]], text: str, size: int
) -> np.ndarray:
    """Mark the rows in which any (layer, name) column holds ``text``, whatever its ASCII case."""
    wanted = text.replace("\0", " ").encode(errors="surrogateescape").lower()
    found = np.zeros((-(-size // CHUNK), CHUNK), bool)
    for layer, name in columns:
        for chunk, hits in enumerate(found):
            data = _chunk_text(connection, layer, chunk, name).lower()
            if wanted in data:
                letters = np.frombuffer(data + bytes(len(wanted)), "u1")
                starts = np.flatnonzero(letters[: len(data)] == wanted[0])
                for step, letter in enumerate(wanted[1:], 1):
                    starts = starts[letters[starts + step] == letter]
                hits[np.searchsorted(_ends(data), starts)] = True
    return found.ravel()[:size]


def ranks(connection: Connection, layer: int, name: str, size: int) -> np.ndarray:
    """Return for each row a number that sorts as its text does; -1 where that is empty."""
    import pyarrow as pa
    import pyarrow.compute as pc

    pieces = []
    for chunk in range(-(-size // CHUNK)):
        data = _chunk_text(connection, layer, chunk, name)
        offsets = np.concatenate([[0], _ends(data) + 1])
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
        pieces.append(pa.Array.from_buffers(pa.large_binary(), CHUNK, buffers))
    if not pieces:
        return np.zeros(0, "i4")
    coded = pc.dictionary_encode(pa.chunked_array(pieces)).combine_chunks()
    order = np.from_dlpack(pc.sort_indices(coded.dictionary))
    rank = np.empty(len(order), "i4")
    rank[order] = np.arange(len(order)) - (coded.dictionary[order[0]].as_py() == b"\0")
    return rank[np.from_dlpack(coded.indices)[:size]]
