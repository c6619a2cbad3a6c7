"""Result tables, in every format that SpecTT writes.

Rows arrive in chunks and leave in chunks, so a table of any length takes the same memory.
"""

from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from itertools import chain
from pathlib import Path

from spectt.columns import Rows, blank_rows
from spectt.errors import SpecTTError
from spectt.io.writers.output import check_place, guard_spectra, replacing
from spectt.io.writers.values import named, to_table

__all__ = [
    "FORMATS",
    "MRT_ROWS",
    "SUFFIXES",
    "check_output",
    "replacing",
    "to_table",
    "write_table",
]

FORMATS = {
    ".csv": "CSV",
    ".ecsv": "ECSV",
    ".fits": "FITS table",
    ".vot": "VOTable",
    ".parquet": "Parquet",
    ".mrt": "AAS machine-readable table",
}
SUFFIXES = tuple(FORMATS)

#: The journals' format is laid out in memory, and meant for candidates.
MRT_ROWS = 100_000


def check_output(path: str | Path, inputs: Iterable[str | Path] = (), rows: int = 0) -> None:
    """Refuse a table that could not be written, before the work that would fill it.

    Parameters
    ----------
    inputs
        Files and folders that the table must not overwrite anything of.
    rows
        The length of the table, if known.
    """
    path = Path(path)
    if path.suffix.lower() not in FORMATS:
        raise SpecTTError(f"{path}: unknown table format. End the name in {', '.join(FORMATS)}.")
    _check_length(path, rows)
    check_place(path, inputs)


def write_table(
    path: str | Path,
    chunks: Iterable[Rows],
    meta: Mapping[str, object] | None = None,
    inputs: Iterable[str | Path] = (),
) -> int:
    """Write chunks of rows in the format that the suffix names, and return the number of rows.

    The file appears whole or not at all. ``meta`` is the provenance, which CSV cannot hold.
    """
    path = Path(path)
    check_output(path, inputs)
    count = 0

    def counted() -> Iterator[Rows]:
        nonlocal count
        for rows in guard_spectra(path, chunks):
            count += len(next(iter(rows.values())))
            _check_length(path, count)
            yield named(rows)

    write = import_module(f"{__name__}{path.suffix.lower()}").write
    provenance = {key: str(value) for key, value in (meta or {}).items()}
    stream = counted()
    first = next(stream, None) or named(blank_rows(0))
    with replacing(path) as temporary, temporary.open("wb") as file:
        write(file, list(first), chain([first], stream), provenance)
    return count


def _check_length(path: Path, rows: int) -> None:
    if path.suffix.lower() == ".mrt" and rows > MRT_ROWS:
        raise SpecTTError(
            f"{path}: a machine-readable table holds at most {MRT_ROWS:,} rows. "
            "Export only the candidates, or use .fits or .parquet."
        )
