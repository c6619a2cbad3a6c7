"""The one reader of delimited text as people save it: spectra, catalogues and label tables.

`sniff` finds the layout from the head of the file. `read_table` then has pyarrow read the wanted
columns, a few megabytes at a time, so that memory holds only the result. Errors do not name the
file: the caller does.
"""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from spectt.errors import ReadError
from spectt.io.text_layout import (
    COMMENT_MARKS,
    MISSING,
    Layout,
    find_layout,
    is_comment,
    records,
    split,
)

__all__ = ["Layout", "read_chunks", "read_table", "sniff"]

#: A path, or a file's content.
Source = str | os.PathLike[str] | bytes

MAX_LINE = 2**20
_CHUNK = 2**22


def sniff(source: Source) -> Layout:
    """Return the layout of a text table, plain or gzipped, reading only its head."""
    with _opened(source) as stream:
        head = _next_lines(stream, 2**19)
    if "\0" in head:
        raise ReadError("this is not UTF-8 text (binary, or UTF-16); save it as CSV UTF-8")
    return find_layout(head)


def read_table(
    source: Source, columns: Mapping[str, type], layout: Layout | None = None
) -> dict[str, np.ndarray]:
    """Read columns of a text table, plain or gzipped.

    Parameters
    ----------
    columns
        Names, in any letter case, with their types.
    layout
        From `sniff`, if the caller has it already.

    Returns
    -------
    dict
        Under the names as given: ``float`` is float64 with NaN for a missing value, ``int`` is
        exact int64 with -1, and ``str`` is an object array with "". Empty rows are left out.

    Raises
    ------
    ReadError
        Naming a missing column, or the line and the value that cannot be read.
    """
    parts: dict[str, list[np.ndarray]] = {}
    for chunk in read_chunks(source, columns, layout):
        for name, values in chunk.items():
            parts.setdefault(name, []).append(values)
    return {name: np.concatenate(parts.pop(name)) for name in list(parts)}


def read_chunks(
    source: Source, columns: Mapping[str, type], layout: Layout | None = None
) -> Iterator[dict[str, np.ndarray]]:
    """Yield what `read_table` returns in one or more pieces, for callers that keep few rows."""
    layout = layout or sniff(source)
    wanted = {}
    for name, kind in columns.items():
        own = layout.find(name)
        if own is None:
            raise ReadError(f"it has no column {name!r}, only {', '.join(layout.names[:30])}")
        wanted[name] = (layout.names.index(own), kind)
    with _opened(source) as stream:
        for _ in layout.preamble:
            stream.readline()
        line, text = len(layout.preamble) + 1, _next_lines(stream, _CHUNK)
        while True:
            yield _regular(text, layout, wanted) or _cell_by_cell(text, line, layout, wanted)
            line += text.count("\n")
            if not (text := _next_lines(stream, _CHUNK)):
                return


@contextmanager
def _opened(source: Source) -> Iterator[TextIO]:
    try:
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            zipped = file.read(2) == b"\x1f\x8b"
            file.seek(0)
            binary: Any = gzip.GzipFile(fileobj=file) if zipped else file
            with io.TextIOWrapper(binary, "utf-8-sig", "replace") as stream:
                yield stream
    except (OSError, EOFError, zlib.error) as problem:
        raise ReadError(f"it cannot be read ({problem}); check the file") from None


def _next_lines(stream: TextIO, size: int) -> str:
    """Return about ``size`` characters, ending with a line and outside any quoted cell."""
    text = stream.read(size)
    rest = stream.readline(MAX_LINE)
    if len(rest) == MAX_LINE:
        raise ReadError(f"a line is over {MAX_LINE:,} characters long; write one record to a line")
    parts, quotes = [text, rest], text.count('"') + rest.count('"')
    while quotes % 2 and len(parts) < 100:
        parts.append(stream.readline(MAX_LINE))
        quotes += parts[-1].count('"')
    return "".join(parts)


def _regular(
    text: str, layout: Layout, wanted: dict[str, tuple[int, type]]
) -> dict[str, np.ndarray] | None:
    """Return the columns by pyarrow, or None unless every line is a plain, full row."""
    if layout.delimiter == " " or len(text) < _CHUNK // 8:  # Not worth the import.
        return None
    import pyarrow as pa
    from pyarrow import csv

    if any(
        mark[0] in text and re.search(f'(?m)^[ "]*{re.escape(mark)}', text)
        for mark in COMMENT_MARKS
    ):
        return None
    if re.search(f"\n{re.escape(layout.delimiter)}+(?:\n|$)", f"\n{text}"):
        return None
    types = {float: pa.float64(), int: pa.int64(), str: pa.string()}
    chosen = {str(at): types[kind] for at, kind in wanted.values()}
    if len(chosen) < len(wanted):
        return None
    try:
        table = csv.read_csv(
            pa.BufferReader(text.encode()),
            csv.ReadOptions(
                column_names=list(map(str, range(len(layout.names)))), use_threads=False
            ),
            csv.ParseOptions(delimiter=layout.delimiter, newlines_in_values='"' in text),
            csv.ConvertOptions(
                column_types=chosen,
                include_columns=list(chosen),
                decimal_point=layout.decimal,
                null_values=[
                    case(word) for word in MISSING for case in (str, str.upper, str.title)
                ],
            ),
        )
    except pa.ArrowInvalid:
        return None
    columns = {}
    for name, (at, kind) in wanted.items():
        column = table[str(at)]
        if kind is str:
            columns[name] = np.array([cell.strip() for cell in column.to_pylist()], object)
        else:
            columns[name] = (column.fill_null(-1) if kind is int else column).to_numpy()
    return columns


def _cell_by_cell(
    text: str, first_line: int, layout: Layout, wanted: dict[str, tuple[int, type]]
) -> dict[str, np.ndarray]:
    """Return the columns of lines that may be untidy, or name the line that is wrong."""
    values: dict[str, list[Any]] = {name: [] for name in wanted}
    convert = {float: _to_float, int: _to_int, str: lambda cell, _: cell}
    jobs = [(values[name].append, at, convert[kind]) for name, (at, kind) in wanted.items()]
    for number, cells in _rows(text, first_line, layout):
        try:
            for append, at, parse in jobs:
                append(parse(cells[at], layout.decimal))
        except ValueError as problem:
            raise ReadError(
                f"line {number}: {cells[at][:40]!r} in column {layout.names[at]!r} {problem}"
            ) from None
    types = {float: np.float64, int: np.int64, str: object}
    return {name: np.array(values[name], types[kind]) for name, (_, kind) in wanted.items()}


def _rows(text: str, first_line: int, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    """Yield each data row's line number and cells."""
    width, delimiter, above = len(layout.names), layout.delimiter, set(layout.preamble)
    following, last = first_line, first_line + text.count("\n")
    for line in records(text):
        number, following = following, following + 1 + line.count("\n")
        # The header comes again where files were joined.
        if is_comment(line) or line.lstrip("\ufeff") in above:
            continue
        cells = split(line.rstrip("\x1a"), delimiter)
        if not any(cells):
            continue
        if len(cells) != width:
            extra = "".join(cells[width:])
            # Spreadsheets leave out empty cells at the end of a row, but a cut-off file does too.
            short = 1 < len(cells) < width and delimiter != " " and number < last
            if not (short or (len(cells) > width and (not extra or is_comment(extra)))):
                raise ReadError(
                    f"line {number} has {len(cells)} values where the others have {width}: "
                    f"{line[:60]!r}; mend it, or start it with #"
                )
            cells += [""] * (width - len(cells))
        yield number, cells


def _plain_number(cell: str, decimal: str) -> str:
    """Return a number as Python spells it. Thousands may be grouped where that is beyond doubt."""
    cell, other = cell.lower().replace("−", "-"), "," if decimal == "." else "."
    grouped = re.fullmatch(
        rf"[-+]?\d{{1,3}}(?:([{other}'’ \xa0\u202f])\d{{3}})+([{decimal}]\d*)?", cell
    )
    if grouped and (grouped[1] != other or grouped[2] or cell.count(other) > 1):
        cell = cell.replace(grouped[1], "")
    if other in cell:
        raise ValueError(
            f"is unclear, since the decimal mark elsewhere is {decimal!r}; use one mark"
        )
    return cell.replace(",", ".").replace("d", "e")  # Fortran writes 1.0D-17.


def _to_float(cell: str, decimal: str) -> float:
    if decimal == ".":
        try:
            return float(cell)
        except ValueError:
            pass
    if cell.lower() in MISSING:
        return np.nan
    plain = _plain_number(cell, decimal)
    try:
        return float(plain)
    except ValueError:
        raise ValueError("is not a number; correct it or leave the cell empty") from None


def _to_int(cell: str, decimal: str) -> int:
    if cell.isdecimal() and len(cell) < 20 and int(cell) < 2**63:
        return int(cell)
    if cell.lower() in MISSING:
        return -1
    # Lists of Gaia ids often keep the release's name, or a spreadsheet's guard against rounding.
    plain = re.sub(r"^(gaia e?dr\d +|'|=\")|\"$", "", cell.lower())
    if re.fullmatch(r"\d{1,3}([,.]\d{3})+", plain) and decimal not in plain:
        plain = re.sub("[,.]", "", plain)
    if re.fullmatch(r"[-+]?\d{1,19}", plain) and abs(int(plain)) < 2**63:
        return int(plain)
    value = _to_float(plain, decimal)
    if abs(value) >= 2**53 or "e" in plain:
        raise ValueError("may have been rounded, as spreadsheets do; save the column as text")
    if not value.is_integer():
        raise ValueError("is not a whole number; correct it or leave the cell empty")
    return int(value)
