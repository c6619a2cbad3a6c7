"""The arrays and tables of an HDU whose size has been checked."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from spectt.errors import ReadError
from spectt.io.conventions import MAX_FILE_PIXELS, Header, check_size
from spectt.io.hdus import BLOCK, Hdu
from spectt.io.raw import MAX_FILE_BYTES, Buffer, too_large

_TYPES = {8: "u1", 16: ">i2", 32: ">i4", 64: ">i8", -32: ">f4", -64: ">f8"}


def header_of(*hdus: Hdu) -> Header:
    """Return a look-up that tries each header in turn."""
    return lambda key: next(filter(None, (hdu.text(key) for hdu in hdus)), "")


def is_table(hdu: Hdu) -> bool:
    """Return whether an HDU is a table with something in it."""
    return hdu.text("XTENSION") in ("BINTABLE", "TABLE") and hdu.size > 0 and len(hdu.shape) == 2


def is_image(hdu: Hdu) -> bool:
    """Return whether an HDU is an array with something in it."""
    return hdu.text("XTENSION") in ("", "IMAGE") and hdu.size > 0 and 0 not in hdu.shape


def image(data: Buffer, hdu: Hdu, index: Any = ...) -> np.ndarray:
    """Return an image, or a part of it, as float64."""
    stored = np.ndarray(hdu.shape, _TYPES[hdu.bits], data, hdu.start)[index]
    check_size(1, stored.size)
    values = stored.astype(float)
    if hdu.bits > 0 and (blank := hdu.number("BLANK")) is not None:
        values[stored == blank] = np.nan
    return np.asarray(values * (hdu.number("BSCALE") or 1) + (hdu.number("BZERO") or 0))


class Table:
    """A FITS table. Its names come from the header, and astropy is imported only for values."""

    def __init__(self, data: Buffer, hdu: Hdu) -> None:
        self._data, self.hdu = data, hdu
        count = hdu.count("TFIELDS")
        if count > 999:
            raise ReadError("a FITS header is damaged (TFIELDS); get the file again")
        self.names = [hdu.text(f"TTYPE{at + 1}").upper() for at in range(count)]

    def unit(self, at: int) -> str:
        """Return a column's unit, or ""."""
        return self.hdu.text(f"TUNIT{at + 1}")

    def column(self, at: int) -> np.ndarray:
        """Return a column as float64."""
        with _astropy():
            values = self._rows.field(at)
            if values.size > MAX_FILE_PIXELS:
                check_size(1, values.size)
            return np.array(values.tolist() if values.dtype == object else values, float)

    def get(self, name: str) -> np.ndarray | None:
        """Return a column as it is stored, or None if there is none of that name."""
        with _astropy():
            return self._rows.field(self.names.index(name)) if name in self.names else None

    @cached_property
    def _rows(self) -> Any:
        from astropy.io import fits

        hdu = self.hdu
        if hdu.size > MAX_FILE_BYTES:
            raise ReadError(too_large(MAX_FILE_BYTES))
        content = bytes(self._data[hdu.offset : hdu.start + hdu.size]) + bytes(-hdu.size % BLOCK)
        if hdu.text("XTENSION") == "TABLE":
            return fits.TableHDU.fromstring(content).data
        table = fits.BinTableHDU.fromstring(content)
        if table.columns.dtype.itemsize != hdu.shape[1] or not hdu.shape[1]:
            raise ValueError("its columns do not add up to its rows")
        stored = table.data.view(np.ndarray)
        for at, name in enumerate(stored.dtype.names):
            varies = re.match(r"\d*[PQ]", hdu.text(f"TFORM{at + 1}"))
            if varies and np.abs(stored[name][:, 0].astype(float)).sum() > hdu.size:
                raise ValueError("its arrays are longer than the file")
        return table.data


@contextmanager
def _astropy() -> Iterator[None]:
    """astropy meets a damaged table with nearly any exception, and a sloppy one with warnings."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (ReadError, ImportError):
        raise
    except Exception as problem:
        raise ReadError(f"a FITS table is damaged ({problem}); get the file again") from None
