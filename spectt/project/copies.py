"""Copies of spectra, to send along with a table."""

import io
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

import numpy as np

from spectt.errors import ReadError, SpecTTError
from spectt.io import MAX_FILE_BYTES, ReadOptions, decode
from spectt.io.writers import replacing
from spectt.io.writers.values import NOT_ASCII, escape
from spectt.project.locations import ARCHIVE_ERRORS, Location, member_bytes
from spectt.project.store import Project
from spectt.spectrum import Spectrum


def copy_spectra(
    project: Project,
    folder: Path,
    numbers: np.ndarray,
    progress: Callable[[int, int], object] | None = None,
) -> int:
    """Copy the spectra of some rows, and return their number. Rows never read are left out.

    A copy is the original file if that holds just this spectrum and reads with no options, and
    else a FITS table of the pixels. If some cannot be found, the rest are copied before the error.
    """
    rows = project.columns((*Location._fields, "id_high"), numbers)
    places, lost = np.flatnonzero(rows["id_high"]), []
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise SpecTTError(f"{folder}: {error.strerror}. Choose another folder.") from error
    for done, place in enumerate(places, 1):
        location = Location(*(rows[name].item(place) for name in Location._fields))
        try:
            spectrum = project.spectrum(int(numbers[place]))
        except ReadError as error:
            lost.append(error)
            continue
        name = Path(location.file).name
        if (content := _original(location, spectrum)) is None:
            stem = Path(name.removesuffix(".gz")).stem
            name, content = f"{stem}-{spectrum.id.hex()[:8]}.fits", _as_fits(spectrum)
        _save(folder, name, content)
        if progress:
            progress(done, len(places))
    if lost:
        raise SpecTTError(
            f"{folder}: {len(lost):,} of {len(places):,} spectra could not be copied. "
            f"The first: {lost[0]}"
        )
    return len(places)


def _original(location: Location, spectrum: Spectrum) -> bytes | None:
    with suppress(*ARCHIVE_ERRORS, KeyError):
        if location.archive_length:
            content = member_bytes(location)
        elif Path(location.file).stat().st_size <= MAX_FILE_BYTES // 8:
            content = Path(location.file).read_bytes()
        else:  # A survey's file of many targets.
            return None
        if [read.id for read in decode(content, location.file, ReadOptions())] == [spectrum.id]:
            return content
    return None


def _as_fits(spectrum: Spectrum) -> bytes:
    from astropy.io import fits
    from astropy.table import Table

    who = spectrum.identity
    cards = {
        "OBJECT": escape(who.designation, NOT_ASCII),
        **{"OBSID": who.obsid, "RA": who.ra, "DEC": who.dec, "MJD-OBS": who.mjd},
        **{"VACUUM": True, "SPEC_RES": spectrum.resolving_power},
    }
    header = fits.Header({key: value for key, value in cards.items() if value not in (None, "")})
    pixels = Table(
        {"wavelength": spectrum.wavelength, "flux": spectrum.flux, "ivar": spectrum.ivar},
        units={"wavelength": "Angstrom"},
    )
    content = io.BytesIO()
    fits.HDUList([fits.PrimaryHDU(header=header), fits.table_to_hdu(pixels)]).writeto(content)
    return content.getvalue()


def _save(folder: Path, name: str, content: bytes) -> None:
    """Write a file under its name or, if another file has that, with a number in front."""
    for number in count(1):
        path = folder / (name if number == 1 else f"{number}-{name}")
        if not path.exists() and not path.is_symlink():
            with replacing(path) as temporary:
                temporary.write_bytes(content)
            return
        if path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content:
            return
