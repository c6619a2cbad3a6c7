"""LAMOST's low-resolution FITS files, in their three layouts. This is a survey's hot path."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import deflate
import numpy as np

from spectt.errors import ReadError
from spectt.io.hdus import BLOCK, CARD, Hdu
from spectt.io.raw import Buffer
from spectt.spectrum import MAX_PIXELS, Identity, Spectrum

#: As emission lines show it near Li, below the nominal 1800.
RESOLVING_POWER = 1500.0

_FORM = re.compile(r"(\d{1,9})([ED])")
_TYPES: dict[str, np.dtype] = {"E": np.dtype(">f4"), "D": np.dtype(">f8")}


def decode(data: Buffer, hdus: Sequence[Hdu], name: str) -> Spectrum | None:
    """Return the spectrum, or None if the file is in none of the three layouts.

    The structure decides, since one release comes in two layouts.
    """
    primary = hdus[0]
    if primary.text("TELESCOP").upper() != "LAMOST":
        return None
    if primary.bits < 0 and len(primary.shape) == 2 and primary.shape[0] == 5 and primary.size:
        rows = np.ndarray(primary.shape, f">f{-primary.bits // 8}", data, primary.start)
        arrays = {"FLUX": rows[0], "IVAR": rows[1], "ANDMASK": rows[3]}
        if rows[2, 0] > 3000 and rows[2, -1] > rows[2, 0]:  # In DR1 it is the normalised flux.
            arrays["WAVELENGTH"] = rows[2]
    elif len(hdus) > 1 and hdus[1].text("EXTNAME") == "COADD":
        arrays = _columns(data, hdus[1])
    else:
        return None
    if not arrays.keys() >= {"FLUX", "IVAR", "ANDMASK"}:
        return None
    flux, ivar, mask = arrays["FLUX"], arrays["IVAR"], arrays["ANDMASK"]
    if not len(flux) == len(ivar) == len(mask) <= MAX_PIXELS:
        raise ReadError("its flux, ivar and mask differ in length; get the file again")
    wavelength = arrays.get("WAVELENGTH")
    if wavelength is None:
        wavelength = _formula(primary.number("COEFF0"), primary.number("COEFF1"), len(flux))
    if mask.view(np.uint8).any():
        ivar = np.where(mask.view(f"u{mask.itemsize}"), 0, ivar)
    return Spectrum(wavelength, flux, ivar, identity(primary, name), RESOLVING_POWER)


def _columns(data: Buffer, table: Hdu) -> dict[str, np.ndarray]:
    """Return the leading columns of floats in a table of one row, as far as they are needed."""
    arrays: dict[str, np.ndarray] = {}
    at = table.start
    for column in range(1, 7):
        form = _FORM.fullmatch(table.text(f"TFORM{column}"))
        if form is None or table.shape[:1] != (1,):
            break
        count, dtype = int(form[1]), _TYPES[form[2]]
        if at + count * dtype.itemsize > table.start + table.size:
            raise ReadError("its columns are longer than its table; get the file again")
        arrays[table.text(f"TTYPE{column}")] = np.ndarray(count, dtype, data, at)
        at += count * dtype.itemsize
        if "ANDMASK" in arrays and "WAVELENGTH" in arrays:
            break
    return arrays


@lru_cache(maxsize=16)
def _formula(start: float | None, step: float | None, count: int) -> np.ndarray:
    if start is None or step is None or not (3 < start < 4 and 0 < step * count < 1):
        raise ReadError("COEFF0 and COEFF1 give no wavelengths; get the file again")
    return 10 ** (start + step * np.arange(count))


def identity(header: Hdu, name: str) -> Identity:
    """Return what a primary header says, with its sentinels taken out."""

    def within(key: str, low: float, high: float) -> float | None:
        value = header.number(key)
        return value if value is not None and low <= value <= high else None

    obsid, local_mjd = within("OBSID", 1, 2**53), within("LMJD", 1, 1e6)
    release = header.text("DATA_V").removeprefix("LAMOST").strip()
    snr = "SNR" if header.text("SNRR") or not header.text("SN_R") else "SN_"
    subclass = header.text("SUBCLASS")
    return Identity(
        file=name,
        obsid=None if obsid is None else int(obsid),
        designation=header.text("DESIG"),
        ra=within("RA", 0, 360),
        dec=within("DEC", -90, 90),
        # DR1 and DR2 have an MJD card two days later than all other releases give the same night.
        mjd=within("MJD", 1, 1e6) if local_mjd is None else local_mjd - 1,
        planid=header.text("PLANID"),
        data_release=release or _EARLY_RELEASES.get(header.text("VERSPIPE"), ""),
        subclass="" if subclass == "Non" else subclass,
        snr_g=within(f"{snr}G", 0, 1e4),
        snr_r=within(f"{snr}R", 0, 1e4),
        snr_i=within(f"{snr}I", 0, 1e4),
    )


#: Their headers name only the pipeline.
_EARLY_RELEASES = {"v2.6.4": "DR1", "2.7.5": "DR2"}


def write(path: str | os.PathLike[str], spectrum: Spectrum) -> None:
    """Write a spectrum at LAMOST's resolution in the table layout, gzipped if named ``.gz``."""
    path, who, count = Path(path), spectrum.identity, len(spectrum.flux)
    primary = {
        **{"SIMPLE": True, "BITPIX": 16, "NAXIS": 0, "EXTEND": True, "TELESCOP": "LAMOST"},
        "FILENAME": path.name.removesuffix(".gz"),
        "OBSID": who.obsid,
        "DATA_V": who.data_release and f"LAMOST {who.data_release}",
        "LMJD": None if who.mjd is None else int(who.mjd) + 1,
        "MJD": None if who.mjd is None else int(who.mjd),
        "PLANID": who.planid,
        **{"RA": who.ra, "DEC": who.dec, "DESIG": who.designation, "HELIO": True, "VACUUM": True},
        "COEFF0": round(float(np.log10(spectrum.wavelength[0])), 6),
        "COEFF1": round(float(np.log10(spectrum.wavelength[1] / spectrum.wavelength[0])), 6),
        **{"SUBCLASS": who.subclass, "SNRG": who.snr_g, "SNRR": who.snr_r, "SNRI": who.snr_i},
    }
    names = ("FLUX", "IVAR", "WAVELENGTH", "ANDMASK", "ORMASK")
    rows = np.zeros((len(names), count))
    rows[:3] = spectrum.flux, spectrum.ivar, spectrum.wavelength
    sizes = np.abs(rows[rows != 0])
    form = "E" if sizes.min() > 1e-37 and sizes.max() < 1e38 else "D"
    body = rows.astype(_TYPES[form]).tobytes()
    table: dict[str, object] = {
        **{"XTENSION": "BINTABLE", "BITPIX": 8, "NAXIS": 2, "NAXIS1": len(body), "NAXIS2": 1},
        **{"PCOUNT": 0, "GCOUNT": 1, "TFIELDS": len(names), "EXTNAME": "COADD"},
    }
    for column, title in enumerate(names, 1):
        table |= {f"TTYPE{column}": title, f"TFORM{column}": f"{count}{form}"}
    data = _header(primary) + _header(table) + body + bytes(-len(body) % BLOCK)
    path.write_bytes(deflate.gzip_compress(data, 6) if path.suffix == ".gz" else data)


def _header(values: dict[str, object]) -> bytes:
    cards = []
    for key, value in values.items():
        if isinstance(value, bool):
            cards.append(f"{key:8}= {'FT'[value]:>20}")
        elif isinstance(value, str):
            quoted = re.sub("[^ -~]", "?", value).replace("'", "''")[: CARD - 12]
            cards.append(f"{key:8}= '{quoted.rstrip(chr(39)):8}'")
        elif value is not None and value == value:
            cards.append(f"{key:8}= {str(value).upper():>20}")
    text = "".join(card.ljust(CARD) for card in [*cards, "END"])
    return text.encode("ascii") + b" " * (-len(text) % BLOCK)
