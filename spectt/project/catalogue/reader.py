"""A catalogue, read as the fields that SpecTT knows."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from spectt.columns import Rows
from spectt.errors import ReadError
from spectt.project.catalogue import formats
from spectt.project.catalogue.fields import IDS, kind, recognise, values_of

Paths = Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class Catalogue:
    """A catalogue whose header has been read; ``fields`` names the columns behind each field."""

    path: Path
    source: formats.Source
    fields: dict[str, list[str]]

    def chunks(self, fields: Iterable[str] | None = None) -> Iterator[Rows]:
        """Yield those of ``fields`` that the catalogue has (by default all), in pieces."""
        wanted = {f: self.fields[f] for f in fields or self.fields if f in self.fields}
        kinds = {name: kind(field, name) for field in wanted for name in wanted[field]}
        units = self.source.units
        with naming_file(self.path):
            for chunk in self.source.read(kinds):
                yield {field: values_of(field, wanted[field], units, chunk) for field in wanted}


def open_catalogue(path: str | os.PathLike[str]) -> Catalogue:
    """Read a catalogue's header, refusing one that has nothing to match spectra by."""
    path = Path(path)
    with naming_file(path):
        if not path.is_file():
            raise ReadError("there is no such file; check the path")
        source = formats.open_table(path)
        fields = recognise(list(source.units))
        if not fields.keys() & {*IDS, "RA"}:
            raise ReadError(
                "it has no column to match spectra by. Name one obsid or source_id, or two ra and "
                f"dec (its columns: {', '.join(list(source.units)[:12]) or 'none'})"
            )
    return Catalogue(path, source, fields)


def check_catalogues(paths: Paths) -> None:
    """Refuse a catalogue whose header is unusable, before a long run."""
    for path in paths:
        open_catalogue(path)


def is_catalogue(path: str | os.PathLike[str]) -> bool:
    """Tell whether a file is a table with identifiers or positions."""
    try:
        open_catalogue(path)
    except ReadError:
        return False
    return True


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Turn any failure to read a table into a `ReadError` that names its file."""
    try:
        yield
    except ReadError as error:
        raise ReadError(f"{path}: {error}.") from None
    except Exception as error:  # Four parsers, each with its own errors for a damaged file.
        raise ReadError(
            f"{path}: cannot be read as a table ({error or type(error).__name__}). "
            "Download or save it again."
        ) from error
