"""One layer of predictions for each model, and new layers judged from stored columns."""

import json
from collections.abc import Callable
from sqlite3 import Connection
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import xxhash

from spectt.columns import IDENTITY, MEASURED, PREDICTED, Status
from spectt.paths import bundled
from spectt.project import chunks
from spectt.project.database import Database, get_setting, set_setting
from spectt.version import __version__

if TYPE_CHECKING:
    from spectt.analysis import ModelChoice
    from spectt.inference import Model

NAMES = (*(column.name for column in PREDICTED), "predicted")


class Judge(NamedTuple):
    """A model at one prior: a line of the ``models`` table.

    Attributes
    ----------
    source
        The name or folder to load the model from; empty if it was never saved.
    thermometer
        A hash that models share if they differ in their classifiers alone.
    """

    layer: int
    source: str
    name: str
    hash: str
    thermometer: str
    prior: float
    version: str


def describe(model: "ModelChoice", prior: float) -> "tuple[Model, Judge]":
    """Load a model, and return it with its line, which has no layer yet."""
    from spectt.analysis import check_prior
    from spectt.inference import load_model

    check_prior(prior)
    loaded = load_model(model)
    settings, arrays = loaded.thermometer.stored()
    digest = xxhash.xxh3_128(json.dumps(settings, sort_keys=True).encode())
    for name in sorted(arrays):
        digest.update(arrays[name].tobytes())
    folder = getattr(loaded, "folder", None)
    source = folder.name if folder and folder.parent == bundled("models") else str(folder or "")
    line = Judge(0, source, loaded.name, loaded.hash, digest.hexdigest(), prior, __version__)
    return loaded, line


def judges(connection: Connection) -> list[Judge]:
    """Return every model that has a layer, oldest first."""
    return [Judge(*line) for line in connection.execute("SELECT * FROM models ORDER BY layer")]


def current(connection: Connection) -> Judge | None:
    """Return the model whose predictions the project shows."""
    layer = get_setting(connection, "layer")
    return next((judge for judge in judges(connection) if judge.layer == layer), None)


def register(connection: Connection, judge: Judge) -> Judge:
    """Return a model's line with its layer, which is added if it is new."""
    for known in judges(connection):
        if known[3:] == judge[3:]:
            return judge._replace(layer=known.layer)
    added = connection.execute("INSERT INTO models VALUES (NULL, ?, ?, ?, ?, ?, ?)", judge[1:])
    return judge._replace(layer=added.lastrowid or 0)


def adopt(
    database: Database, model: "Model", judge: Judge, progress: Callable[[int, int], object]
) -> Judge:
    """Show a model's predictions, having judged every row that shares its temperatures.

    The work is saved in small steps, so verdicts need not wait, and shows only once it is whole.
    """
    with database.writing() as connection:
        judge = register(connection, judge)
        size = get_setting(connection, "size", 0)
        others = [other for other in judges(connection) if other.layer != judge.layer]
        donors = [
            other
            for other in others
            if (other.thermometer, other.version) == (judge.thermometer, judge.version)
        ]
    for rows in chunks.steps(size if donors else 0):
        for donor in donors:
            _rejudge(database, model, judge, donor, rows)
        progress(int(rows[-1]) + 1, size)
    with database.writing() as connection:
        if get_setting(connection, "layer") != judge.layer:
            set_setting(connection, "layer", judge.layer)
            chunks.touch(connection)
        query = "UPDATE models SET source = ? WHERE layer = ?"
        connection.execute(query, (judge.source, judge.layer))
    for other in donors:
        if other.hash == judge.hash:  # Only the prior differs.
            with database.writing() as connection:
                connection.execute("DELETE FROM models WHERE layer = ?", (other.layer,))
            _drop_layer(database, other.layer, size)
    return judge


def _drop_layer(database: Database, layer: int, size: int) -> None:
    """Delete a layer, in steps short enough that no verdict waits."""
    for stop in range(32, size // chunks.CHUNK + 33, 32):
        with database.writing() as connection:
            connection.execute("DELETE FROM chunks WHERE layer = ? AND chunk < ?", (layer, stop))


def _rejudge(
    database: Database, model: "Model", judge: Judge, donor: Judge, rows: np.ndarray
) -> None:
    with database.reading() as connection:
        given, done = (
            chunks.read(connection, layer, ["predicted"], rows)["predicted"]
            for layer in (donor.layer, judge.layer)
        )
        rows = rows[given > done]
        if not len(rows):
            return
        values = {
            **chunks.read(connection, chunks.LOCATIONS, (c.name for c in IDENTITY), rows),
            **chunks.read(connection, chunks.MEASUREMENTS, (c.name for c in MEASURED), rows),
            **chunks.read(connection, donor.layer, NAMES, rows),
        }
    from spectt.analysis import rejudge

    read = values["status"] != Status.error
    if donor.hash == judge.hash:  # A prior acts on the evidence, and the paper's model gives none.
        read &= ~np.isnan(values["log_bf"])
    judged = rejudge({name: column[read] for name, column in values.items()}, model, judge.prior)
    for column in PREDICTED:
        values[column.name][read] = judged[column.name]
    with database.writing() as connection:
        chunks.write(connection, judge.layer, rows, {name: values[name] for name in NAMES})
