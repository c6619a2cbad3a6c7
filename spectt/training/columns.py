"""Named columns of a user's table, in any format that a catalogue may have."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from spectt.columns import Rows
from spectt.errors import ReadError
from spectt.project.catalogue.formats import open_table
from spectt.project.catalogue.reader import naming_file
from spectt.training.rows import joined


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())


def column_names(path: Path) -> list[str]:
    """Return the names of a table's columns."""
    with naming_file(path):
        if not path.is_file():
            raise ReadError("there is no such file; check the path")
        return list(open_table(path).units)


def spelled(name: str, names: list[str]) -> str | None:
    """Return the table's spelling of a name, whatever its case, spaces and underscores."""
    alike = [own for own in names if _plain(own) == _plain(name)]
    return name if name in names else next(iter(alike), None)


def read_columns(
    path: Path, required: Mapping[str, type], optional: Mapping[str, type] | None = None
) -> Rows:
    """Return ``float``, ``int`` or ``str`` columns, with NaN, -1 or "" for a missing value.

    Optional columns that the table lacks are left out.
    """
    names = column_names(path)
    kinds = {**(optional or {}), **required}
    own = {name: found for name in kinds if (found := spelled(name, names))}
    with naming_file(path):
        if lacking := [name for name in required if name not in own]:
            raise ReadError(
                f"it has no column {', '.join(lacking)}; its columns are {', '.join(names[:60])}"
            )
        parts = [
            {name: _values(chunk[own[name]], kinds[name], name) for name in own}
            for chunk in open_table(path).read({own[name]: kinds[name] for name in own})
        ]
        if not parts:
            raise ReadError("it has no rows")
    return joined(parts)


def _values(column: np.ndarray, kind: type, name: str) -> np.ndarray:
    absent, values = np.ma.getmaskarray(column), np.ma.getdata(column)
    if kind is str:
        return np.where(absent, "", np.strings.strip(values.astype(str))).astype(object)
    if kind is int:
        # Ids only group the rows, and positions do so where an id is written as words.
        return (
            np.where(absent, -1, values) if values.dtype.kind in "iu" else np.full(len(values), -1)
        )
    try:
        numbers = np.where(absent, np.nan, values.astype(float))
    except ValueError:
        raise ReadError(f"its column {name} holds text where numbers belong; correct it") from None
    return np.where(np.isin(numbers, (-9999, -999)) | np.isinf(numbers), np.nan, numbers)
