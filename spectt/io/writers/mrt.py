"""The AAS journals' machine-readable table: a byte-by-byte description over fixed-width ASCII.

astropy's writer holds no provenance, rounds values and refuses an empty table.
"""

import textwrap
from collections.abc import Iterable, Mapping
from typing import BinaryIO

import numpy as np

from spectt.columns import COLUMNS, Rows
from spectt.io.writers.values import NOT_ASCII, escape, escaped, missing

_RULE = "-" * 80
# Beyond this many characters a number is written with an exponent.
_PLAIN_WIDTH = 21


def write(
    file: BinaryIO, names: list[str], chunks: Iterable[Rows], meta: Mapping[str, str]
) -> None:
    """Write the table, with the provenance under its title."""
    parts = list(chunks)
    head = ["Title:", "Authors:", "Table: Temperatures and T Tauri candidates from SpecTT"]
    head += [f"    {key}: {escape(value, NOT_ASCII)}" for key, value in meta.items()]
    head += ["=" * 80, "Byte-by-byte Description of file: table.txt", _RULE]
    head += ["    Bytes Format Units  Label           Explanations", _RULE]
    columns, start = [], 1
    for name in names:
        values = np.concatenate([rows[name] for rows in parts])
        form, width, cells = _formatted(values)
        column = COLUMNS[name]
        unit = column.unit.replace(" ", "").replace("Angstrom", "0.1nm") or "---"
        span = f"{start:4d}-{start + width - 1:4d}"
        label = f"{span} {form:6} {unit:6} {name:15} "
        head += textwrap.wrap(
            f"{'? ' * bool(missing(values).any())}{column.description}",
            width=132,
            initial_indent=label,
            subsequent_indent=" " * len(label),
        )
        columns.append(np.array(cells, f"S{width}"))
        start += width + 1
    file.write("\n".join([*head, _RULE, ""]).encode())
    file.writelines(b" ".join(cells).rstrip() + b"\n" for cells in zip(*columns, strict=True))


def _formatted(values: np.ndarray) -> tuple[str, int, list[str]]:
    """Return a column's Fortran format, its width, and cells that keep every value exactly."""
    present = ~missing(values)
    letter, decimals = "I", ""
    if values.dtype == object:
        letter, texts = "A", escaped(values[present], NOT_ASCII)
    elif values.dtype.kind == "i":
        texts = values[present].astype(str).tolist()
    else:
        split = [np.format_float_positional(value).split(".") for value in values[present]]
        places = max([1, *(len(fraction) for _, fraction in split)])
        letter, texts = "F", [f"{whole}.{fraction:0<{places}}" for whole, fraction in split]
        if max(map(len, texts), default=0) > _PLAIN_WIDTH:
            places = 8 if values.dtype == "f4" else 16
            letter, texts = "E", [f"{value:.{places}E}" for value in values[present].tolist()]
        decimals = f".{places}"
    width = max([3 if decimals else 1, *map(len, texts)])
    cells = np.full(len(values), " " * width, object)
    cells[present] = [text.ljust(width) if letter == "A" else text.rjust(width) for text in texts]
    return f"{letter}{width}{decimals}", width, cells.tolist()
