"""Searching and sorting a text column without making a Python string of each value."""

from collections.abc import Iterable
from sqlite3 import Connection

import numpy as np

from spectt.project.chunks import CHUNK, blobs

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
    data, lengths = bytearray(), [np.zeros(0, "i8")]
    for chunk in range(-(-size // CHUNK)):
        data += (piece := _chunk_text(connection, layer, chunk, name))
        lengths.append(np.diff(_ends(piece), prepend=-1) - 1)
    data += bytes(8)
    length = np.concatenate(lengths)[:size]
    start = np.cumsum(length + 1) - length - 1
    words = np.ndarray(len(data) - 7, ">u8", data, strides=1)
    rank = np.where(length > 0, 0, -1)
    # Each round sorts the rows that still tie by their rank so far and their next few letters.
    tied, depth = np.flatnonzero(length), 0
    while len(tied):
        so_far = rank[tied].astype("u8")
        letters = 8 - -(-int(so_far.max()).bit_length() // 8)
        left = np.clip(length[tied] - depth, 0, letters)
        keys = words[start[tied] + depth] & _LEADING[left]
        keys >>= 64 - 8 * letters
        keys |= so_far << 8 * letters
        depth += letters
        if (keys != keys[0]).any():
            order = np.argsort(keys)
            tied, keys, so_far = tied[order], keys[order], so_far[order]
        first = _run_starts(keys)
        rank[tied] += first - _run_starts(so_far)
        shared = np.bincount(first, minlength=len(first))[first] > 1
        tied = tied[shared & (length[tied] >= depth)]
    return rank


def _run_starts(values: np.ndarray) -> np.ndarray:
    """Return for each value the place of the first in its run of equal values."""
    places = np.arange(len(values))
    places[1:] *= values[1:] != values[:-1]
    return np.maximum.accumulate(places)
