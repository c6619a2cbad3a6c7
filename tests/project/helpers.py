"""Projects of made-up rows, for tests that need no spectra."""

import numpy as np
import xxhash

from spectt.columns import blank_rows
from spectt.project import chunks, files, predictions
from spectt.project.database import set_setting


def made_up(numbers, folder="/data"):
    """Return rows whose values follow from these numbers."""
    numbers = [int(number) for number in numbers]
    rows = blank_rows(len(numbers))
    rows["file"][:] = [f"{folder}/star{number:06d}.fits" for number in numbers]
    rows["designation"][:] = [f"LAMOST J{number:09.2f}" for number in numbers]
    rows["obsid"][:] = numbers
    rows["Teff"][:] = rows["obsid"] / 3 + 3000
    rows["flag_CTTS"][:] = 0
    rows["live"] = rows["predicted"] = np.ones(len(numbers), "u1")
    rows["options"] = np.zeros(len(numbers), "u2")
    return rows | chunks.pack_ids(xxhash.xxh3_128_digest(b"%d" % number) for number in numbers)


def add(project, rows):
    """Save rows as a batch would."""
    judge = predictions.Judge(0, "paper", "paper", "0", "0", 0.002, "0")
    with project.database.writing() as connection:
        layer = predictions.register(connection, judge).layer
        set_setting(connection, "layer", layer)
        set_setting(connection, "options", [{}])
        files.save(connection, layer, files.Findings([(f, 1, 1) for f in rows["file"]], rows, []))
