"""The pixels that a project keeps, so that candidates can be vetted without their files."""

import sqlite3
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from spectt.spectrum import Identity, Spectrum


class Pixels(NamedTuple):
    """A line of the ``pixels`` table."""

    spectrum: bytes
    resolving_power: float | None
    dtypes: str
    wavelength: bytes
    flux: bytes
    ivar: bytes


def pack(spectrum: Spectrum) -> Pixels:
    """Return a spectrum's pixels exactly, in single precision wherever that loses nothing."""
    dtypes, blobs = [], []
    for values in (spectrum.wavelength, spectrum.flux, spectrum.ivar):
        with np.errstate(over="ignore"):
            narrow = values.astype("f4")
        stored = narrow if np.array_equal(narrow, values, equal_nan=True) else values
        dtypes.append(f"{stored.dtype.str}:{values.dtype.str}")
        blobs.append(stored.tobytes())
    return Pixels(spectrum.id, spectrum.resolving_power, " ".join(dtypes), *blobs)


def save(connection: Connection, pixels: list[Pixels]) -> None:
    """Keep pixels."""
    connection.executemany("REPLACE INTO pixels VALUES (?, ?, ?, ?, ?, ?)", pixels)


def kept(connection: Connection) -> list[bytes]:
    """Return the ids of the spectra whose pixels are kept."""
    return [spectrum for (spectrum,) in connection.execute("SELECT spectrum FROM pixels")]


def find(connection: Connection, spectrum: bytes) -> Pixels | None:
    """Return a spectrum's pixels, if they are kept."""
    found = connection.execute("SELECT * FROM pixels WHERE spectrum = ?", (spectrum,)).fetchone()
    return Pixels(*found) if found else None


def unpack(pixels: Pixels, identity: Identity, assumptions: tuple[str, ...]) -> Spectrum:
    """Return the spectrum that `pack` was given."""
    try:
        dtypes = [pair.split(":") for pair in pixels.dtypes.split()]
        wavelength, flux, ivar = (
            np.frombuffer(data, stored).astype(original)
            for data, (stored, original) in zip(pixels[3:], dtypes, strict=True)
        )
        spectrum = Spectrum(wavelength, flux, ivar, identity, pixels.resolving_power, assumptions)
    except (ValueError, TypeError, AttributeError) as error:
        raise sqlite3.DatabaseError(f"the pixels of {identity.file} are unreadable") from error
    if spectrum.id != pixels.spectrum:
        raise sqlite3.DatabaseError(f"the pixels of {identity.file} fail their checksum")
    return spectrum
