"""FITS: one binary table. Text is ASCII, in columns as wide as their longest entry."""

import io
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import BinaryIO

import numpy as np
from astropy.io import fits

from spectt.columns import COLUMNS, Rows
from spectt.io.writers.values import NOT_ASCII, described, escape, escaped, is_text, shown_type

_BLOCK = 2880
# One long note widens every row, so rows are held in slices of about this many bytes.
_SLICE_BYTES = 1 << 24


def write(
    file: BinaryIO, names: list[str], chunks: Iterable[Rows], meta: Mapping[str, str]
) -> None:
    """Write the table, after a first pass through a scratch file to find the widths."""
    types = {name: np.dtype("S1" if is_text(name) else shown_type(name)) for name in names}
    lengths = []
    with tempfile.TemporaryFile(dir=Path(file.name).parent) as spool:
        for rows in chunks:
            lengths.append(len(rows[names[0]]))
            for name in names:
                values = rows[name]
                if is_text(name):
                    values = np.array(escaped(values, NOT_ASCII), "S")
                    types[name] = np.promote_types(types[name], values.dtype)
                np.save(spool, values)
        file.write(_headers(types, sum(lengths), meta))
        record = np.dtype([(name, types[name].newbyteorder(">")) for name in names])
        step = max(1, _SLICE_BYTES // record.itemsize)
        spool.seek(0)
        for length in lengths:
            columns = [np.load(spool) for _ in names]
            for start in range(0, length, step):
                part = [values[start : start + step] for values in columns]
                file.write(np.rec.fromarrays(part, dtype=record).tobytes())
    file.write(bytes(-file.tell() % _BLOCK))


def _headers(types: dict[str, np.dtype], length: int, meta: Mapping[str, str]) -> bytes:
    written = io.BytesIO()
    empty = {name: np.zeros(0, kind) for name, kind in types.items()}
    described(empty, {"EXTNAME": "SPECTT"}).write(written, format="fits")
    written.seek(0)
    primary, header = fits.Header.fromfile(written), fits.Header.fromfile(written)
    header["NAXIS2"] = length
    for number, name in enumerate(types, 1):
        header[f"TCOMM{number}"] = COLUMNS[name].description
    for key, value in meta.items():
        header[f"HIERARCH {key}"] = escape(value, NOT_ASCII)
    return (primary.tostring() + header.tostring()).encode()
