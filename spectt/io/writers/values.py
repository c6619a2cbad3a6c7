"""From plain rows to what a table shows: names, masks, units, and text that a format can hold."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from spectt.columns import COLUMNS, Rows, Status, caution_names

if TYPE_CHECKING:
    import pyarrow as pa
    from astropy.table import Table

#: NUL, and bytes of a file name that are not UTF-8, which Python keeps as lone surrogates.
NOT_UTF8 = re.compile("[\0\ud800-\udfff]")
#: Those, and control characters, which XML forbids and astropy takes for the end of a row.
NOT_TEXT = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x85\u2028\u2029\ud800-\udfff\ufffe\uffff]")
#: All but printable ASCII, and a per cent sign that would read as an escape.
NOT_ASCII = re.compile("[^ -~]|%(?=[0-9A-Fa-f]{2})")


def named(rows: Rows) -> Rows:
    """Return the declared columns, with ``status`` and ``warnings`` as names."""
    rows = {name: values for name, values in rows.items() if name in COLUMNS}
    spellings = {
        "status": lambda code: Status(code).name,
        "warnings": lambda bits: ",".join(caution_names(bits)),
    }
    for name, spell in spellings.items():
        if name in rows:
            codes, where = np.unique(rows[name], return_inverse=True)
            rows[name] = np.array([spell(code) for code in codes.tolist()], object)[where]
    return {name: np.ascontiguousarray(values, shown_type(name)) for name, values in rows.items()}


def shown_type(name: str) -> str:
    """Return a column's dtype in a table. Flags are widened: FITS and VOTable have no int8."""
    return "O" if is_text(name) else COLUMNS[name].dtype.replace("i1", "i2")


def is_text(name: str) -> bool:
    """Tell whether a table shows this column as text."""
    return COLUMNS[name].dtype == "O" or name in ("status", "warnings")


def missing(values: np.ndarray) -> np.ndarray:
    """Return where a plain column has no value."""
    if values.dtype.kind == "f":
        return ~np.isfinite(values)
    return np.asarray(values == (-1 if values.dtype.kind == "i" else ""))


def escape(text: str, unsafe: re.Pattern[str]) -> str:
    """Percent-encode what ``unsafe`` matches; `urllib.parse.unquote` reverses it."""

    def encoded(match: re.Match[str]) -> str:
        errors = "surrogateescape" if "\udc80" <= match[0] <= "\udcff" else "surrogatepass"
        return "".join(f"%{byte:02X}" for byte in match[0].encode(errors=errors))

    return unsafe.sub(encoded, text)


def escaped(values: np.ndarray, unsafe: re.Pattern[str]) -> list[str]:
    """Return a text column with `escape` applied."""
    texts = values.tolist()
    return [escape(text, unsafe) for text in texts] if unsafe.search("".join(texts)) else texts


def to_arrow(values: np.ndarray | list[str], absent: np.ndarray | None = None) -> "pa.Array":
    """Return numbers, or a list of texts, as an Arrow array that is null where ``absent``."""
    import pyarrow as pa

    # Built from buffers, because pyarrow.array() imports pandas.
    valid = None if absent is None else pa.py_buffer(np.packbits(~absent, bitorder="little"))
    if isinstance(values, np.ndarray):
        kind = pa.from_numpy_dtype(values.dtype)
        return pa.Array.from_buffers(kind, len(values), [valid, pa.py_buffer(values)])
    texts = list(map(str.encode, values))
    offsets = np.zeros(len(texts) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, texts), np.int32, len(texts)), out=offsets[1:])
    buffers = [valid, pa.py_buffer(offsets), pa.py_buffer(b"".join(texts))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)


def to_table(rows: Rows, meta: Mapping[str, object] | None = None) -> "Table":
    """Return rows as an astropy table with masks, units, descriptions and provenance."""
    return described(named(rows), meta or {})


def described(rows: Rows, meta: Mapping[str, object]) -> "Table":
    """Return `named` rows as an astropy table."""
    from astropy.table import MaskedColumn, Table

    columns = [
        MaskedColumn(
            values.astype(str) if values.dtype == object else values,
            name=name,
            mask=missing(values),
            unit=COLUMNS[name].unit or None,
            description=COLUMNS[name].description,
            fill_value=-1 if values.dtype.kind == "i" else None,
        )
        for name, values in rows.items()
    ]
    return Table(columns, meta=dict(meta), copy=False)


def blank_table(names: list[str], length: int, meta: Mapping[str, object]) -> "Table":
    """Return a table with every value masked, from which astropy writes a header."""
    blanks = {name: "" if is_text(name) else COLUMNS[name].missing for name in names}
    return described(
        {name: np.full(length, blanks[name], shown_type(name)) for name in names}, meta
    )
