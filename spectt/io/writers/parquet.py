"""Parquet, with the metadata and ``.mask`` columns from which astropy restores a masked table."""

import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
from pyarrow import parquet

from spectt.columns import Rows
from spectt.io.writers.values import (
    NOT_UTF8,
    blank_table,
    escaped,
    is_text,
    missing,
    to_arrow,
)


def write(
    file: BinaryIO, names: list[str], chunks: Iterable[Rows], meta: Mapping[str, str]
) -> None:
    """Write one row group for each chunk."""
    # astropy declares a mask only for a column that has a masked entry.
    with tempfile.TemporaryDirectory(dir=Path(file.name).parent) as folder:
        sample = Path(folder, "sample.parquet")
        blank_table(names, 1, meta).write(sample)
        schema = parquet.read_schema(sample)
    widths = dict.fromkeys(filter(is_text, names), 1)
    # The widths are known only at the end, when a stored schema could no longer take them.
    with parquet.ParquetWriter(file, schema, compression="zstd", store_schema=False) as writer:
        for rows in chunks:
            columns = {}
            for name in names:
                values, absent = rows[name], missing(rows[name])
                if is_text(name):
                    texts = escaped(values, NOT_UTF8)
                    widths[name] = max(widths[name], max(map(len, texts), default=0))
                    columns[name] = to_arrow(texts)
                else:
                    # astropy and pandas turn integers with nulls into floats, rounding Gaia ids.
                    columns[name] = to_arrow(values, None if values.dtype == "i8" else absent)
                columns[f"{name}.mask"] = pa.array(absent)
            writer.write_table(pa.table(columns, schema))
        lengths = {f"table::len::{name}": str(width) for name, width in widths.items()}
        writer.add_key_value_metadata(
            {"table_meta_yaml": schema.metadata[b"table_meta_yaml"], **lengths}
        )
