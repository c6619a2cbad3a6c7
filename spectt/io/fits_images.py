"""Spectra stored as FITS images: IRAF's layouts, and plain arrays of columns."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.polynomial import chebyshev, legendre

from spectt import units
from spectt.errors import ReadError
from spectt.io import roles
from spectt.io.conventions import Pixels, check_size
from spectt.io.fits_data import image
from spectt.io.hdus import Hdu
from spectt.io.options import NotASpectrum
from spectt.io.raw import Buffer

#: An image with more rows than this, and no apertures, is a picture of the slit.
_MOST_ROWS = 6


def pieces(data: Buffer, images: Sequence[Hdu]) -> list[Pixels]:
    """Return the spectra, arms or orders in a file's images."""
    labels = [hdu.text("EXTNAME") for hdu in images]
    found = roles.find_roles(labels)
    if "wavelength" in found and found["wavelength"] > 0:
        found.setdefault("flux", 0)
    if roles.is_named(found):
        return roles.named_pixels(
            found, lambda at: image(data, images[at]), labels, lambda at: images[at].text("BUNIT")
        )
    main = images[found.pop("flux", 0)]
    if len(main.shape) > 3 or re.match(r"RA|DEC|GLON|GLAT", main.text("CTYPE1")):
        raise NotASpectrum("this is an image of the sky; extract a one-dimensional spectrum")
    if main.text("CTYPE1").startswith("MULTISP") or _has_axis(main):
        beside = {role: images[at] for role, at in found.items() if images[at].shape == main.shape}
        return _along_axis(data, main, beside)
    return [_columns(data, main)]


def _has_axis(hdu: Hdu) -> bool:
    start, step = hdu.number("CRVAL1"), _step(hdu)
    return bool(start and step and (start, step) != (1, 1))


def _step(hdu: Hdu) -> float:
    return hdu.number("CD1_1") or (hdu.number("CDELT1") or 0) * (hdu.number("PC1_1") or 1)


def _row_labels(hdu: Hdu, count: int) -> list[str]:
    keys = ("BANDID", "ARRAY", "COLUMN", "ROW")
    return ["".join(hdu.text(f"{key}{at + 1}") for key in keys) for at in range(count)]


def _along_axis(data: Buffer, hdu: Hdu, beside: dict[str, Hdu]) -> list[Pixels]:
    """Read an image of (band, aperture, pixel), whose header gives the wavelengths."""
    *outer, count = hdu.shape
    multispec = hdu.text("CTYPE1").startswith("MULTISP")
    if len(outer) < 2:
        rows = outer[0] if outer else 1
        outer = [1, rows] if multispec or hdu.text("APNUM2") else [rows, 1]
    if outer[0] > _MOST_ROWS:
        raise NotASpectrum("this is a two-dimensional frame; extract a one-dimensional spectrum")
    check_size(outer[1], count)
    bands = image(data, hdu).reshape(*outer, count)
    arrays = {role: image(data, other).reshape(bands.shape)[0] for role, other in beside.items()}
    # IRAF's labels read "sigma - background fit, weights variance".
    labels = [re.split(r" - |:", label)[0] for label in _row_labels(hdu, len(bands))]
    arrays |= {role: bands[at] for role, at in roles.find_roles(labels).items() if at}
    flux, ivar = roles.with_errors(bands[0], arrays)

    spelled = re.search(r"units=(\w+)", _attributes(hdu, 1))
    unit = units.wavelength_unit(hdu.text("CUNIT1") or (spelled[1] if spelled else ""))
    frame = units.AXIS_FRAMES.get(hdu.text("CTYPE1").upper().split("-")[0])
    axes = _multispec(hdu, len(flux), count) if multispec else [_axis(hdu, count)] * len(flux)
    notes = ("first row taken as flux",) if len(bands) > 1 and not labels[0] else ()
    return [
        Pixels(axis, flux[at], None if ivar is None else ivar[at], unit, None, frame, notes)
        for at, axis in enumerate(axes)
    ]


def _axis(hdu: Hdu, count: int) -> np.ndarray:
    start, first, kind = hdu.number("CRVAL1") or 0, hdu.number("CRPIX1"), hdu.text("CTYPE1").upper()
    offset = (np.arange(1, count + 1) - (1 if first is None else first)) * _step(hdu)
    if re.match(r"FREQ|VELO|VRAD|VOPT|WAVN|ENER|....-(TAB|GR[AI]|.2.)", kind):
        raise ReadError(f"an axis of type {kind} is not read; save it as a table of wavelengths")
    if "LOG" in kind and not 3 < start < 10:  # The standard's logarithmic axis.
        return start * np.exp(offset / start)
    if "LOG" in kind and start > 7:
        return np.exp(start + offset)
    if "LOG" in kind or hdu.number("DC-FLAG") == 1:
        # Some files flag a logarithmic axis but give its start in Å.
        return 10 ** (start + offset) if start < 10 else start * 10**offset
    return start + offset


def _attributes(hdu: Hdu, axis: int) -> str:
    """Return IRAF's description of an axis, which runs on from card to card."""
    cards = re.findall(rb"WAT%d_\d{3}= '([^']{0,68})'" % axis, hdu.cards)
    return b"".join(card.ljust(68) for card in cards).decode("latin-1")


def _multispec(hdu: Hdu, apertures: int, count: int) -> list[np.ndarray]:
    """Return each aperture's wavelengths. specutils' reader allocates what the cards claim."""
    described = re.findall(r'spec\d+ *= *"([^"]*)"', _attributes(hdu, 2))[:apertures]
    pixel = np.arange(1.0, count + 1)
    physical = (pixel - (hdu.number("LTV1") or 0)) / (hdu.number("LTM1_1") or 1)
    axes = []
    for text in described:
        try:
            _, _, kind, start, step, _, shift, _, _, *function = map(float, text.split())
            if kind == 2:
                weight, zero, family, order, low, high, *terms = function
                series = {1.0: chebyshev.chebval, 2.0: legendre.legval}[family]
                if order != len(terms) or order > 50:
                    break
                axis = weight * (zero + series((2 * physical - low - high) / (high - low), terms))
            else:
                linear = start + step * (physical - 1)
                axis = {0.0: linear, 1.0: 10**linear}[kind]
        except (ValueError, KeyError, IndexError):
            break
        axes.append(axis / (1 + shift))
    if len(axes) < apertures:
        raise ReadError(
            "its multispec wavelengths are not linear, log-linear, Chebyshev or Legendre; "
            "linearise them with IRAF's dispcor"
        )
    return axes


def _columns(data: Buffer, hdu: Hdu) -> Pixels:
    """Read an array whose rows or columns are wavelength, flux and perhaps errors."""
    shape = [size for size in hdu.shape if size > 1]
    if len(shape) == 1:
        raise ReadError("it has no wavelengths (CRVAL1 and CDELT1); calibrate them first")
    if len(shape) != 2 or min(shape) > _MOST_ROWS:
        raise NotASpectrum("this is an image without wavelengths; extract a spectrum from it")
    array = image(data, hdu).squeeze()
    rows = array if shape[0] < shape[1] else array.T
    labels = _row_labels(hdu, len(rows))
    if roles.is_named(found := roles.find_roles(labels)):
        return roles.named_pixels(found, rows.__getitem__, labels, lambda _: "")[0]
    pixels = roles.unnamed_pixels(range(len(rows)), rows.__getitem__, labels, lambda _: "")
    return replace(pixels, wavelength_unit=units.wavelength_unit(hdu.text("XUNITS")))
