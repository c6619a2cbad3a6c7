"""Reading spectra: one `read` finds the format from the content, whatever the file's name."""

from spectt.io.options import CHOICES, AmbiguousInput, NotASpectrum, ReadOptions
from spectt.io.raw import MAX_FILE_BYTES
from spectt.io.reading import decode, looks_like_spectrum, read, read_all

__all__ = [
    "CHOICES",
    "MAX_FILE_BYTES",
    "AmbiguousInput",
    "NotASpectrum",
    "ReadOptions",
    "decode",
    "looks_like_spectrum",
    "read",
    "read_all",
]
