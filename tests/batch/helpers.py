"""Small surveys, and ways to compare what became of them."""

import gzip
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from spectt.batch import Batch
from spectt.columns import Status
from spectt.io import lamost
from spectt.project import Project
from spectt.training.simulate import simulate_star

#: The first two are T Tauri stars that either model finds.
KINDS = ("ctts", "wtts", "dwarf", "giant", "dwarf", "dwarf")


@cache
def content(number):
    """Return a gzipped LAMOST file of a star that differs for each number."""
    spectrum = simulate_star(KINDS[number % 6], 3600 + number % 40 * 10, snr=120, seed=number)
    with tempfile.TemporaryDirectory() as folder:
        lamost.write(path := Path(folder, "star.fits"), spectrum)
        return gzip.compress(path.read_bytes(), 1)


def survey(folder, numbers):
    """Write these stars into a folder, and return it."""
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        (folder / f"star{number:03d}.fits.gz").write_bytes(content(number))
    return folder


def run(project, paths=None, **settings):
    return Batch(project, paths, **{"model": "paper", "workers": 2} | settings).run()


def table_of(paths, **settings):
    """Return the columns of an unbroken run."""
    with Project() as project:
        return project.columns(rows=run(project, paths, **settings).rows)


def names(table):
    return [Path(file).name for file in table["file"]]


def errors(table):
    """Return the message of each file that was not read."""
    rows = zip(names(table), table["status"], table["message"], strict=True)
    return {name: message for name, status, message in rows if status == Status.error}


def assert_same(table, expected, but=()):
    assert list(table) == list(expected)
    for name in table.keys() - but:
        np.testing.assert_array_equal(table[name], expected[name], err_msg=name)
