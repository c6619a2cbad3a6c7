"""Getting back the spectrum of a row."""

import math
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np

from spectt.columns import IDENTITY
from spectt.errors import ReadError
from spectt.io import ReadOptions
from spectt.project import chunks, pixels, predictions, table
from spectt.project.database import Database, get_setting
from spectt.project.files import LOCATION_NAMES, among
from spectt.project.locations import Location, read_location, relocated
from spectt.spectrum import Identity, Spectrum

if TYPE_CHECKING:
    from spectt.inference import Model


def load_spectrum(database: Database, row: int) -> Spectrum:
    """Return a row's spectrum, from kept pixels or else from its file or archive."""
    with database.reading() as connection:
        if not 0 <= row < get_setting(connection, "size", 0):
            raise IndexError(f"{database.path} has no row {row}")
        columns = table.read(connection, (*LOCATION_NAMES, "message"), np.array([row]), {})
        values = {name: column.item() for name, column in columns.items()}
        (wanted,) = chunks.unpack_ids(columns)
        if not any(wanted):
            raise ReadError(f"{values['file']}: {values['message']}")
        if kept := pixels.load(connection, wanted, _identity(values)):
            return kept
        options = ReadOptions(**get_setting(connection, "options")[values["options"]])
        home = get_setting(connection, "home", "")
    location = Location(*(values[name] for name in Location._fields))
    path = relocated(location.path, home, database.path.parent)
    location = location._replace(
        file=path + location.file[len(location.path) :],
        archive_length=location.archive_length and len(path),
    )
    for spectrum in read_location(location, options):
        if spectrum.id == wanted:
            return spectrum
    raise ReadError(f"{location.file} has changed since it was analysed. Analyse it again.")


def analyse_kept(database: Database, model: "Model", judge: predictions.Judge) -> None:
    """Analyse the kept pixels of rows that a model has not seen, whose files may be far away."""
    from spectt.analysis import analyse_many

    with database.reading() as connection:
        kept = np.sort(chunks.pack_ids(pixels.kept(connection))["id_high"])
        waiting = []
        for rows in chunks.steps(get_setting(connection, "size", 0) if len(kept) else 0):
            rows = rows[chunks.read(connection, judge.layer, ["predicted"], rows)["predicted"] == 0]
            ids = chunks.read(connection, chunks.LOCATIONS, ["id_high"], rows)["id_high"]
            waiting += rows[among(ids, kept)].tolist()
    for start in range(0, len(waiting), 128):
        rows = np.array(waiting[start : start + 128])
        values = analyse_many([load_spectrum(database, row) for row in rows], model, judge.prior)
        values["predicted"] = np.ones(len(rows), "u1")
        with database.writing() as connection:
            chunks.write(connection, judge.layer, rows, {n: values[n] for n in predictions.NAMES})
            chunks.touch(connection, rows)


def _identity(values: dict[str, Any]) -> Identity:
    known = {}
    for field, column in zip(fields(Identity), IDENTITY, strict=False):
        value = values[column.name]
        missing = math.isnan(value) if column.dtype[0] == "f" else value == column.missing
        if not missing:
            known[field.name] = value
    return Identity(**known)
