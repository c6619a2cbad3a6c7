"""VOTable, as TABLEDATA. astropy's writer needs the whole table in memory; this one does not."""

from collections.abc import Iterable, Mapping
from typing import BinaryIO
from xml.sax import saxutils

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spectt.columns import COLUMNS, Rows
from spectt.io.writers.values import (
    NOT_TEXT,
    escape,
    escaped,
    is_text,
    missing,
    shown_type,
    to_arrow,
)

_NUMBERS = {"i2": "short", "i4": "int", "i8": "long", "f4": "float", "f8": "double"}
_TEXT = 'datatype="unicodeChar" arraysize="*"'
_ENTITIES = (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\r", "&#13;"))


def write(
    file: BinaryIO, names: list[str], chunks: Iterable[Rows], meta: Mapping[str, str]
) -> None:
    """Write the table, with the provenance as parameters and as its description."""
    meta = {key: escape(value, NOT_TEXT) for key, value in meta.items()}
    summary = saxutils.escape("; ".join(f"{key}: {value}" for key, value in meta.items()))
    head = [
        '<?xml version="1.0" encoding="utf-8"?>',
        '<VOTABLE version="1.3" xmlns="http://www.ivoa.net/xml/VOTable/v1.3">',
        '<RESOURCE type="results"><TABLE name="SpecTT">',
        f"<DESCRIPTION>{summary}</DESCRIPTION>",
        *(
            f"<PARAM name={saxutils.quoteattr(key)} {_TEXT} value={saxutils.quoteattr(value)}/>"
            for key, value in meta.items()
        ),
        *map(_field, names),
        "<DATA><TABLEDATA>\n",
    ]
    file.write("\n".join(head).encode())
    for rows in chunks:
        cells = [_cells(rows[name]) for name in names]
        lines = pc.binary_join_element_wise(*cells, "</TD><TD>", null_handling="replace")
        file.writelines(f"<TR><TD>{line}</TD></TR>\n".encode() for line in lines.to_pylist())
    file.write(b"</TABLEDATA></DATA></TABLE></RESOURCE></VOTABLE>\n")


def _field(name: str) -> str:
    column = COLUMNS[name]
    attributes = _TEXT if is_text(name) else f'datatype="{_NUMBERS[shown_type(name)]}"'
    if column.unit:
        attributes += f' unit="{column.unit.replace(" ", "")}"'
    if name in ("RA", "DEC"):  # Aladin and TOPCAT find the position by these
        attributes += f' ucd="pos.eq.{name.lower()};meta.main"'
    description = f"<DESCRIPTION>{saxutils.escape(column.description)}</DESCRIPTION>"
    return f'<FIELD name="{name}" {attributes}>{description}</FIELD>'


def _cells(values: np.ndarray) -> pa.Array:
    if values.dtype != object:
        return to_arrow(values, missing(values)).cast(pa.string())
    texts = to_arrow(escaped(values, NOT_TEXT))
    for character, entity in _ENTITIES:
        texts = pc.replace_substring(texts, character, entity)
    return texts
