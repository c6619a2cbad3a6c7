"""The pixels that a project keeps, so that candidates can be vetted without their files."""

import json
from collections.abc import Iterable
from sqlite3 import Connection
from typing import Any

import numpy as np

from spectt.project.database import sealed, unsealed
from spectt.spectrum import Identity, Spectrum

#: A line of the ``pixels`` table.
Pixels = tuple[Any, ...]


def pack(spectrum: Spectrum) -> Pixels:
    """Return a spectrum's pixels exactly, in single precision wherever that loses nothing."""
    arrays = []
    for values in (spectrum.wavelength, spectrum.flux, spectrum.ivar):
        with np.errstate(over="ignore"):
            narrow = values.astype("f4")
        arrays.append(narrow if np.array_equal(narrow, values) else values)
    details = {
        "dtypes": [values.dtype.str for values in arrays],
        "resolving_power": spectrum.resolving_power and float(spectrum.resolving_power),
        "assumptions": spectrum.assumptions,
    }
    return sealed((spectrum.id, json.dumps(details), *(values.tobytes() for values in arrays)))


def save(connection: Connection, pixels: Iterable[Pixels]) -> None:
    """Keep pixels."""
    connection.executemany("REPLACE INTO pixels VALUES (?, ?, ?, ?, ?, ?)", pixels)


def drop(connection: Connection, spectra: Iterable[bytes]) -> None:
    """Let go of some spectra's pixels."""
    connection.executemany("DELETE FROM pixels WHERE spectrum = ?", zip(spectra))


def kept(connection: Connection) -> list[bytes]:
    """Return the ids of the spectra whose pixels are kept."""
    return [spectrum for (spectrum,) in connection.execute("SELECT spectrum FROM pixels")]


def load(connection: Connection, spectrum: bytes, identity: Identity) -> Spectrum | None:
    """Return the spectrum that `pack` was given, if its pixels are kept."""
    line = connection.execute("SELECT * FROM pixels WHERE spectrum = ?", (spectrum,)).fetchone()
    if line is None:
        return None
    _, text, *arrays = unsealed(line)
    details = json.loads(text)
    wavelength, flux, ivar = map(np.frombuffer, arrays, details["dtypes"])
    return Spectrum(
        wavelength, flux, ivar, identity, details["resolving_power"], tuple(details["assumptions"])
    )
