"""Filtering and sorting whole numpy columns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from spectt.columns import Caution, Rows, Status

#: The values of the ``mark`` column, which holds each row's verdict as a number.
MARKS = {"": 0, "reject": 1, "unsure": 2, "accept": 3}


class Group(NamedTuple):
    """A kind of row that the table can be limited to."""

    label: str
    test: Callable[[Rows], np.ndarray]


def _candidates(rows: Rows) -> np.ndarray:
    return rows["flag_TTS"] == 1


GROUPS = {
    "candidates": Group("Candidates", _candidates),
    "all": Group("All spectra", lambda rows: rows["live"] == 1),
    "ctts": Group("CTTS", lambda rows: _candidates(rows) & (rows["flag_CTTS"] == 1)),
    "wtts": Group("WTTS", lambda rows: _candidates(rows) & (rows["flag_CTTS"] == 0)),
    "emission": Group(
        "Emission-line stars", lambda rows: rows["warnings"] & int(Caution.emission_line_star) > 0
    ),
    "warnings": Group("With warnings", lambda rows: rows["warnings"] > 0),
    "accepted": Group("Accepted", lambda rows: rows["mark"] == MARKS["accept"]),
    "rejected": Group("Rejected", lambda rows: rows["mark"] == MARKS["reject"]),
    "unsure": Group("Unsure", lambda rows: rows["mark"] == MARKS["unsure"]),
    "disputed": Group("Disagreements", lambda rows: rows["disputed"]),
    "unusable": Group("Unusable", lambda rows: rows["status"] == int(Status.unusable)),
    "failed": Group("Failed files", lambda rows: rows["status"] == int(Status.error)),
}


class Picked(NamedTuple):
    """Rows chosen by lasso, audit or another program."""

    label: str
    rows: np.ndarray


@dataclass(frozen=True, eq=False)
class Query:
    """Which rows the table shows, and in what order.

    Attributes
    ----------
    group
        A key of `GROUPS`. While rows are ``picked``, they stand in for it.
    ranges
        The lowest and highest value to let through, by column.
    warning
        Only rows with one of these `Caution` bits; 0 for no limit.
    """

    group: str = "candidates"
    picked: Picked | None = None
    unvetted: bool = False
    search: str = ""
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    warning: int = 0
    sort: str = "p"
    descending: bool = True


def within_limits(rows: Rows, query: Query) -> np.ndarray:
    """Mark the live rows that are within the query's ranges and have its warning."""
    passes = rows["live"] == 1
    for name, (low, high) in query.ranges.items():
        passes &= (rows[name] >= low) & (rows[name] <= high)
    if query.warning:
        passes &= rows["warnings"] & query.warning > 0
    return passes


def in_group(rows: Rows, query: Query) -> np.ndarray:
    """Mark the rows that are picked, or else in the query's group."""
    if query.picked is None:
        member = GROUPS[query.group].test(rows)
    else:
        member = np.zeros(len(rows["live"]), bool)
        member[query.picked.rows] = True
    return member & (rows["mark"] == 0) if query.unvetted else member


def sorted_rows(numbers: np.ndarray, key: np.ndarray, descending: bool) -> np.ndarray:
    """Sort row numbers by a float32 or integer column. Ties keep their order.

    Missing values, which are NaN or a negative integer, come last in either direction.
    """
    values = key[numbers]
    if values.dtype.kind == "f":
        missing = np.isnan(values)
        bits = (values + np.float32(0)).view("i4")  # The sum turns -0 into 0.
        ranks = (bits ^ (bits >> 31 | np.int32(-(2**31)))).view("u4")
    else:
        missing, ranks = values < 0, values.astype("u4") + np.uint32(1)
    ranks = ~ranks if descending else ranks
    ranks[missing] = 2**32 - 1
    # Sorting the key and the row number as one integer is several times faster than an argsort.
    packed = ranks.astype("u8") << 32 | numbers.astype("u8")
    packed.sort()
    return packed.astype("u4").astype(np.intp)
