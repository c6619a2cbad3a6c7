"""ECSV: astropy's header of types, units and provenance, over the rows of the CSV."""

import io
import re
from collections.abc import Iterable, Mapping
from typing import BinaryIO

from spectt.columns import Rows
from spectt.io.writers.csv import write_rows
from spectt.io.writers.values import NOT_TEXT, blank_table

# Readers drop a line that starts with "#" as a comment, even inside quotes.
_UNSAFE = re.compile(rf"{NOT_TEXT.pattern}|(?<=[\r\n])[^\S\r\n]*#")


def write(
    file: BinaryIO, names: list[str], chunks: Iterable[Rows], meta: Mapping[str, str]
) -> None:
    """Write the header and the rows."""
    header = io.StringIO()
    blank_table(names, 0, meta).write(header, format="ascii.ecsv", delimiter=",")
    file.write(header.getvalue().encode())
    write_rows(file, names, chunks, _UNSAFE)
