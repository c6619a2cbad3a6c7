"""The file formats that catalogues come in, each as its column names and a stream of rows."""

import gzip
import io
import re
import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from spectt.columns import Rows
from spectt.errors import ReadError
from spectt.io import text_table

#: VOTables and journals' tables are parsed in one piece, so their size is limited.
MAX_WHOLE_BYTES = 2**30

_CHUNK_BYTES = 2**25
_CHUNK_ROWS = 2**17
_WORD = re.compile(r"[^-+\d.,eE|]")


@dataclass(frozen=True)
class Source:
    """An opened table.

    Attributes
    ----------
    units
        Every column's name, with its unit or "".
    read
        Yields columns in chunks, given their names and the type that text should be read as.
        A column that is stored as another type comes as it is, perhaps masked.
    """

    units: dict[str, str]
    read: Callable[[Mapping[str, type]], Iterator[Rows]]


def open_table(path: Path) -> Source:
    """Read a table's header. Its first bytes tell the format, whatever its name."""
    with _open(path) as file:
        head = file.read(2**14)
    if head.startswith(b"SIMPLE  ="):
        return _fits(path)
    if head.startswith(b"PAR1"):
        return _parquet(path)
    if head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<"):
        return _votable(path)
    if head.startswith(b"PK\3\4"):
        raise ReadError("this is a zip archive or a workbook; unpack it, or save it as CSV")
    if b"Byte-by-byte Description" in head:
        return _whole(path, "ascii.mrt")
    return _text(path)


def _open(path: Path) -> io.BufferedIOBase:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else path.open("rb")


def _text(path: Path) -> Source:
    layout = text_table.sniff(path)
    numeric = dict(zip(layout.names, layout.numeric, strict=True))
    units = dict(zip(layout.names, layout.units, strict=True))
    if layout.preamble and layout.preamble[0].startswith("# %ECSV"):
        from astropy.table.meta import get_header_from_yaml

        header = get_header_from_yaml([line[2:] for line in layout.preamble[1:-1]])
        declared = {column["name"]: column.get("unit", "") for column in header["datatype"]}
        units = {name: declared.get(name, "") for name in units}

    def read(wanted: Mapping[str, type]) -> Iterator[Rows]:
        # Words are sexagesimal angles or "Gaia DR3 ...". A column that starts empty holds numbers.
        unsure = {name: str for name in wanted if not numeric[name]}
        first = next(text_table.read_chunks(path, unsure, layout)) if unsure else {}
        words = {name: str for name, cells in first.items() if _WORD.search("|".join(cells))}
        return text_table.read_chunks(path, {**wanted, **words}, layout)

    return Source(units, read)


def _parquet(path: Path) -> Source:
    import pyarrow as pa
    from pyarrow import parquet

    names = parquet.read_schema(path).names

    def column(batch: pa.RecordBatch, name: str) -> np.ndarray:
        values = batch[name]
        if pa.types.is_integer(values.type):  # With nulls it would come as rounded floats.
            values = values.cast(pa.int64()).fill_null(0)
        absent = batch[name].is_null().to_numpy(zero_copy_only=False)
        if f"{name}.mask" in names:  # As astropy writes it.
            absent = absent | batch[f"{name}.mask"].to_numpy(zero_copy_only=False)
        return np.ma.array(values.to_numpy(zero_copy_only=False), mask=absent)

    def read(wanted: Mapping[str, type]) -> Iterator[Rows]:
        stored = [name for name in names if name.removesuffix(".mask") in wanted]
        with parquet.ParquetFile(path, pre_buffer=False) as file:
            for batch in file.iter_batches(_CHUNK_ROWS, columns=stored, use_threads=False):
                yield {name: column(batch, name) for name in wanted}

    return Source({name: "" for name in names if not name.endswith(".mask")}, read)


def _fits(path: Path) -> Source:
    """Read records straight from the file, since astropy would inflate a gzipped one whole."""
    from astropy.io import fits

    with _open(path) as file, warnings.catch_warnings(action="ignore"):
        header = fits.Header.fromfile(file)
        while header.get("XTENSION") not in ("BINTABLE", "TABLE"):
            file.seek(header.data_size_padded, io.SEEK_CUR)
            try:
                header = fits.Header.fromfile(file)
            except EOFError:
                raise ReadError("this FITS file holds no table; check the path") from None
        if header["XTENSION"] == "TABLE":
            return _whole(path, "fits")
        start = file.tell()
        columns = fits.BinTableHDU.fromstring(header.tostring().encode()).columns
        record = columns.dtype.newbyteorder(">")

    def column(records: np.ndarray, name: str) -> np.ndarray:
        values, card = records[name], columns[name]
        if values.dtype.kind == "S":
            return np.ascontiguousarray(values)
        if card.format.endswith("L"):
            return np.ma.array(values == ord("T"), mask=values == 0)
        values = values.astype(values.dtype.newbyteorder("="))
        absent = values == card.null if values.dtype.kind in "iu" else False
        if card.bzero == 2**63:  # An unsigned integer.
            values = values ^ np.int64(-(2**63))
        elif card.bzero or card.bscale not in (None, 1):
            values = values * float(card.bscale or 1) + float(card.bzero or 0)
        return np.ma.array(values, mask=absent)

    def read(wanted: Mapping[str, type]) -> Iterator[Rows]:
        step = max(1, _CHUNK_BYTES // record.itemsize)
        with _open(path) as file:
            file.seek(start)
            for done in range(0, header["NAXIS2"], step):
                size = min(step, header["NAXIS2"] - done) * record.itemsize
                if len(data := file.read(size)) < size:
                    raise ReadError("the file is cut off; download or copy it again")
                yield {name: column(np.frombuffer(data, record), name) for name in wanted}

    scalars = [card for card in columns if not record[card.name].shape]
    return Source({card.name: card.unit or "" for card in scalars}, read)


def _votable(path: Path) -> Source:
    units = {}
    with _open(path) as file:
        for _, element in ElementTree.iterparse(file, events=["start"]):
            tag = element.tag.rpartition("}")[2]
            if tag == "FIELD":
                units[element.get("name", "")] = element.get("unit", "")
            elif tag == "STREAM" and element.get("href"):
                raise ReadError("its rows lie at another address; save it with the rows inside")
            elif tag in ("STREAM", "TABLEDATA") or (tag == "TABLE" and units):
                break

    def read(wanted: Mapping[str, type]) -> Iterator[Rows]:
        from astropy.io import votable

        with warnings.catch_warnings(action="ignore"):
            table = votable.parse_single_table(
                _whole_file(path),
                columns=[at for at, name in enumerate(units) if name in wanted],
                verify="ignore",
                datatype_mapping={"date": "char"},  # LAMOST's cone search invents this type.
            ).to_table(use_names_over_ids=True)
        yield _arrays(table, wanted)

    return Source(units, read)


def _whole(path: Path, form: str) -> Source:
    from astropy.table import Table

    with warnings.catch_warnings(action="ignore"):
        table = Table.read(_whole_file(path), format=form)
    units = {name: str(table[name].unit or "") for name in table.colnames}
    return Source(units, lambda wanted: iter([_arrays(table, wanted)]))


def _whole_file(path: Path) -> io.BytesIO:
    with _open(path) as file:
        file.seek(MAX_WHOLE_BYTES)
        if file.read(1):
            raise ReadError(
                f"this format is limited to {MAX_WHOLE_BYTES >> 20:,} MiB; use FITS, CSV or Parquet"
            )
        file.seek(0)
        return io.BytesIO(file.read())


def _arrays(table: Any, wanted: Mapping[str, type]) -> Rows:
    return {
        name: np.ma.array(np.asarray(table[name]), mask=np.ma.getmaskarray(table[name]))
        for name in wanted
    }
