"""CSV: UTF-8, one header line, and nothing between the commas for a missing value."""

import re
from collections.abc import Iterable, Mapping
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from spectt.columns import Rows
from spectt.io.writers.values import NOT_TEXT, escaped, missing, to_arrow

_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def write(file: BinaryIO, names: list[str], chunks: Iterable[Rows], _: Mapping[str, str]) -> None:
    """Write the header line and the rows."""
    file.write(f"{','.join(names)}\n".encode())
    write_rows(file, names, chunks, NOT_TEXT)


def write_rows(
    file: BinaryIO, names: list[str], chunks: Iterable[Rows], unsafe: re.Pattern[str]
) -> None:
    """Write the rows alone, escaping the characters that ``unsafe`` matches."""
    options = csv.WriteOptions(include_header=False)
    for rows in chunks:
        cells = [_cells(rows[name], unsafe) for name in names]
        csv.write_csv(pa.RecordBatch.from_arrays(cells, names=names), file, options)


def _cells(values: np.ndarray, unsafe: re.Pattern[str]) -> pa.Array:
    if values.dtype != object:
        return to_arrow(values, missing(values))
    # A spreadsheet runs no formula that follows a space, and astropy trims that space off again.
    texts = [f" {text}" if text.startswith(_FORMULA) else text for text in escaped(values, unsafe)]
    return to_arrow(texts, missing(values))
