"""PHOENIX models (Husser et al. 2013), as Göttingen serves them, at LAMOST's resolution."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spectt.errors import SpecTTError
from spectt.spectrum import Spectrum
from spectt.training.simulator import Light

#: The part of the grid that the paper uses, at solar abundances.
TEFF_RANGE = (2300, 6000)
LOGG_RANGE = (3.0, 5.0)

WAVELENGTH_FILE = "WAVE_PHOENIX-ACES-AGSS-COND-2011.fits"
#: The largest published file, that of the wavelengths, has 13 MB.
MAX_FILE_BYTES = 64 << 20

_SOLAR = re.compile(r"lte(\d{5})-(\d\.\d\d)[-+]0\.0\.PHOENIX-ACES-AGSS-COND-2011-HiRes\.fits", re.I)

_Member = Path | zipfile.Path


@dataclass(frozen=True, eq=False)
class Atmosphere:
    """One model: its temperature in K, its gravity and its spectrum."""

    teff: float
    logg: float
    light: Light


def read_grid(path: Path) -> list[Atmosphere]:
    """Return the paper's part of the grid from a zip file, or a folder of models or zip files.

    Models may be the medium-resolution ones (R10000FITS or A1FITS) or the high-resolution ones,
    whose wavelength file must lie among them or in the folder above.
    """
    models = {}
    where: _Member = path
    try:
        with ExitStack() as archives:
            members = {member.name: member for member in _members(path, archives)}
            beside = [members.get(WAVELENGTH_FILE), path.absolute().parent / WAVELENGTH_FILE]
            where = next((member for member in beside if member and member.exists()), path)
            wavelength = None if where is path else _image(where)[0]
            for name, where in sorted(members.items()):
                if not (parts := _SOLAR.fullmatch(name)):
                    continue
                teff, logg = map(float, parts.groups())
                if (
                    TEFF_RANGE[0] <= teff <= TEFF_RANGE[1]
                    and LOGG_RANGE[0] <= logg <= LOGG_RANGE[1]
                ):
                    models[teff, logg] = _atmosphere(teff, logg, *_spectrum(where, wavelength))
    except (OSError, ValueError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise SpecTTError(
            f"{where}: not readable as PHOENIX models ({error}). "
            "Give a complete download from Göttingen, as a zip file or a folder."
        ) from error
    if not models:
        raise SpecTTError(
            f"{path}: holds no solar-abundance PHOENIX model of 2300-6000 K and log g 3-5. Their "
            "names are like lte03500-4.50-0.0.PHOENIX-ACES-AGSS-COND-2011-HiRes.fits."
        )
    return list(models.values())


def reference_models(data: Path) -> list[Atmosphere]:
    """Return the models of the reference data in ``data`` that are sharp enough for indices."""
    models = []
    for path in sorted((data / "phoenix").glob("husser_*.npz")):
        with np.load(path) as grid:
            wavelength = grid["wavelength"]
            for teff, logg, flux in zip(grid["teff"], grid["logg"], grid["flux"], strict=True):
                models.append(_atmosphere(float(teff), float(logg), wavelength, flux, 10_000.0))
    return models


def _members(path: Path, archives: ExitStack) -> Iterator[_Member]:
    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
        if file is path or file.suffix.lower() == ".zip":
            archive = archives.enter_context(zipfile.ZipFile(file))
            yield from (zipfile.Path(archive, name) for name in archive.namelist())
        else:
            yield file


def _image(member: _Member) -> tuple[np.ndarray, float | None, float | None]:
    """Return a file's primary image, and the start and step of its wavelengths if it has them."""
    from astropy.io import fits

    with member.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than {MAX_FILE_BYTES >> 20} MB")
    stream = io.BytesIO(content)
    header = fits.Header.fromfile(stream)
    if header.get("NAXIS") != 1 or header.get("BITPIX") not in (-32, -64):
        raise ValueError("it holds no spectrum")
    image = np.frombuffer(content, f">f{-header['BITPIX'] // 8}", header["NAXIS1"], stream.tell())
    return image.astype(float), header.get("CRVAL1"), header.get("CDELT1")


def _spectrum(
    member: _Member, wavelength: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return a model's vacuum wavelengths in Å, its flux and its resolving power."""
    flux, start, step = _image(member)
    if start is not None and step is not None:
        # The headers say AWAV, for air, but the wavelengths are in vacuum. The R10000 files give
        # their natural logarithm; the A1 files give Å, and are 1 Å sharp.
        along = start + step * np.arange(len(flux))
        return (np.exp(along), flux, 10_000.0) if start < 20 else (along, flux, 6_700.0)
    if wavelength is None or len(wavelength) != len(flux):
        raise SpecTTError(
            f"{member}: a high-resolution model needs its {WAVELENGTH_FILE}. "
            "Put that file beside the models."
        )
    return wavelength, flux, 500_000.0


def _atmosphere(
    teff: float, logg: float, wavelength: np.ndarray, flux: np.ndarray, resolving_power: float
) -> Atmosphere:
    optical = (wavelength > 3600) & (wavelength < 9300)
    if optical.sum() < 1000 or not np.median(flux[optical]) > 0:
        raise ValueError("it has no optical flux")
    flux = flux[optical] / np.median(flux[optical])
    ivar = np.full(len(flux), 1e6)
    spectrum = Spectrum(wavelength[optical], flux, ivar, resolving_power=resolving_power)
    return Atmosphere(teff, logg, Light.of(spectrum))
