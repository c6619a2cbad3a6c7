"""Where a FITS file's headers and data lie, checked against its real length.

Every FITS file passes through here first, so that no library allocates what a header only claims.
LAMOST's files need nothing more, and a look-up here costs a fraction of a parsed header.
"""

import math
import re
from collections.abc import Iterator

import numpy as np

from spectt.errors import ReadError
from spectt.io.raw import Buffer

BLOCK = 2880
CARD = 80
MAX_HDUS = 1000
MAX_HEADER_BYTES = 1000 * BLOCK

_VALUE = re.compile(rb" *= *(?:'((?:[^']|'')*)'|([^/ ]*))")


class Hdu:
    """A header at ``offset``, and its ``size`` bytes of data from ``start``."""

    def __init__(self, cards: bytes | bytearray, offset: int) -> None:
        self.cards, self.offset, self.start = cards, offset, _padded(offset + len(cards) + CARD)
        # The keywords side by side are ten times quicker to search than the cards.
        self._keys = np.frombuffer(cards, np.uint64)[:: CARD // 8].tobytes()
        axes = self.count("NAXIS")
        bits = self.number("BITPIX")
        if axes > 9 or bits not in (8, 16, 32, 64, -32, -64):
            raise ReadError("a FITS header is damaged (BITPIX or NAXIS); get the file again")
        self.bits = int(bits)
        self.shape = tuple(self.count(f"NAXIS{axis}") for axis in range(axes, 0, -1))
        self.size = 0
        if axes:
            values = math.prod(self.shape) + self.count("PCOUNT", 0)
            self.size = abs(self.bits) // 8 * values * max(self.count("GCOUNT", 1), 1)

    def text(self, key: str) -> str:
        """Return a card's value as text; empty if there is no such card."""
        opening = key.encode().ljust(8)
        if len(opening) == 8:
            at = _find_aligned(self._keys, opening, 8, 0, len(self._keys)) * (CARD // 8)
        else:
            at = _find_aligned(self.cards, opening, CARD, 0, len(self.cards))
        match = _VALUE.match(self.cards, at + len(opening), at + CARD) if at >= 0 else None
        if match is None:
            return ""
        return (match[1] or match[2] or b"").decode("latin-1").strip().replace("''", "'")

    def number(self, key: str) -> float | None:
        """Return a card's finite value, or None."""
        try:
            value = float(self.text(key).replace("D", "E"))
        except ValueError:
            return None
        return value if math.isfinite(value) else None

    def count(self, key: str, default: int | None = None) -> int:
        """Return a size or a count, which is required unless it has a default."""
        text = self.text(key).removeprefix("+")
        if text.isdecimal():
            return int(text)
        if text or default is None:
            raise ReadError(f"a FITS header is damaged ({key}); get the file again")
        return default


def is_fits(data: Buffer) -> bool:
    """Return whether the data start as a FITS file does."""
    return data[:9] == b"SIMPLE  ="


def walk(data: Buffer) -> Iterator[Hdu]:
    """Yield the HDUs in order, each only if all its data are there."""
    at = 0
    for _ in range(MAX_HDUS):
        end = _find_aligned(data, b"END", CARD, at, at + MAX_HEADER_BYTES)
        while end >= 0 and data[end + 3 : end + 4] != b" ":  # A keyword such as ENDTIME.
            end = _find_aligned(data, b"END", CARD, end + CARD, at + MAX_HEADER_BYTES)
        if end < 0:
            raise ReadError("the file is cut off or damaged inside a header; get it again")
        hdu = Hdu(data[at:end], at)
        if hdu.size and hdu.start + hdu.size > len(data):
            raise ReadError(
                f"the file is cut off: its headers promise {hdu.start + hdu.size:,} bytes "
                f"and it holds {len(data):,}; download or copy it again"
            )
        yield hdu
        at = _padded(hdu.start + hdu.size)
        if data[at : at + 9] != b"XTENSION=":
            return
    raise ReadError(f"the file has over {MAX_HDUS:,} extensions, which is the limit; split it")


def _padded(size: int) -> int:
    return -(-size // BLOCK) * BLOCK


def _find_aligned(data: Buffer, opening: bytes, step: int, start: int, stop: int) -> int:
    at = data.find(opening, start, stop)
    while at > 0 and at % step:
        at = data.find(opening, at - at % step + step, stop)
    return at
