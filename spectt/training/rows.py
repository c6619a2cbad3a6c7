"""Small helpers for sets of rows."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

import numpy as np

from spectt.analysis import CHUNK
from spectt.columns import Rows

Item = TypeVar("Item")


def chunks(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Yield the items in lists of the size that is measured fastest."""
    remaining = iter(items)
    while chunk := list(islice(remaining, CHUNK)):
        yield chunk


def joined(parts: Iterable[Rows]) -> Rows:
    """Return sets of rows one after another."""
    listed = list(parts)
    return {name: np.concatenate([part[name] for part in listed]) for name in listed[0]}


def taken(rows: Rows, which: np.ndarray) -> Rows:
    """Return the rows that a mask or an index picks."""
    return {name: values[which] for name, values in rows.items()}


def matrix(rows: Rows, names: Sequence[str]) -> np.ndarray:
    """Return the named columns as (row, feature)."""
    return np.stack([rows[name] for name in names], axis=1).astype(float)
