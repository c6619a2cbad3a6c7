"""Searching and sorting a text column without making a Python string of each value."""

from collections.abc import Iterable
from sqlite3 import Connection

import numpy as np

from spectt.project.chunks import CHUNK, blobs

_IN_CACHE = 1 << 15

#: Masks that keep the first 0 to 8 letters of a word.
_LEADING = np.array([2**64 - 2 ** (64 - 8 * count) for count in range(9)], "u8")


def _chunk_text(connection: Connection, layer: int, chunk: int, name: str) -> bytes:
    return blobs(connection, layer, chunk, [name]).get(name, ("text", bytes(CHUNK)))[1]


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
    data, ends = bytearray(), [np.array([-1])]
    for chunk in range(-(-size // CHUNK)):
        piece = _chunk_text(connection, layer, chunk, name)
        ends.append(_ends(piece) + len(data))
        data += piece
    data += bytes(8)
    words = np.ndarray(len(data) - 7, ">u8", data, strides=1)
    edges = np.concatenate(ends)[: size + 1]
    start, stop = edges[:-1] + 1, edges[1:]
    rank = np.where(stop > start, np.int32(0), np.int32(-1))
    # Each round sorts the rows that still tie by their rank so far and their next few letters.
    tied = np.flatnonzero(stop > start)
    while len(tied):
        so_far = rank[tied]
        letters = 8 - -(-int(so_far.max()).bit_length() // 8)
        keys = np.empty(len(tied), "u8")
        going_on = np.empty(len(tied), bool)
        for part in (slice(at, at + _IN_CACHE) for at in range(0, len(tied), _IN_CACHE)):
            at = start[tied[part]]
            left = stop[tied[part]] - at
            next_letters = (words[at] & _LEADING[np.minimum(left, letters)]) >> 64 - 8 * letters
            keys[part] = so_far[part].astype("u8") << 8 * letters | next_letters
            going_on[part] = left >= letters
            start[tied[part]] = at + letters
        if (keys[1:] < keys[:-1]).any():
            order = np.argsort(keys)
            tied, keys, so_far, going_on = tied[order], keys[order], so_far[order], going_on[order]
        rank[tied] = so_far + (_run_starts(keys) - _run_starts(so_far))
        same = np.concatenate([[False], keys[1:] == keys[:-1], [False]])
        tied = tied[(same[1:] | same[:-1]) & going_on]
    return rank


def _run_starts(values: np.ndarray) -> np.ndarray:
    """Return for each value the place of the first in its run of equal values."""
    places = np.arange(len(values), dtype="i4")
    places[1:] *= values[1:] != values[:-1]
    return np.maximum.accumulate(places, out=places)
