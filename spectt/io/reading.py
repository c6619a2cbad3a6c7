"""From a path or bytes to spectra: finding the format, and naming the cause of a failure."""

import os
import re
from dataclasses import replace
from typing import Any

import numpy as np

from spectt.errors import ReadError
from spectt.io import fits_file, hdus, lamost, objects, raw, text
from spectt.io.options import NotASpectrum, ReadOptions
from spectt.spectrum import Spectrum

_FITS_NAME = re.compile(r"\.(fits?|fts|fz)(\.gz)?$", re.IGNORECASE)
_OTHER_NAME = re.compile(
    r"(^|[/\\])\.[^/\\]*$|\.(png|jpe?g|gif|svg|tiff?|pdf|e?ps|md|rst|tex|bib|docx?|xlsx?|pptx?|html?"
    r"|xml|vot|json|ya?ml|toml|ini|cfg|log|py[co]?|ipynb|sh|pro|np[yz]|pkl|h5|parquet|mrt|db|md5"
    r"|sha\d*|spectt(-\w+)?|lock|tmp|part|crdownload)$",
    re.IGNORECASE,
)
_NO_OPTIONS = ReadOptions()


def looks_like_spectrum(name: str) -> bool:
    """Return whether a file met in a folder or an archive is worth opening.

    Users rename spectra freely, so only hidden files and the endings of other kinds are ruled out.
    """
    return not _OTHER_NAME.search(name)


def read(source: Any, options: ReadOptions = _NO_OPTIONS, **given: Any) -> Spectrum:
    """Read one spectrum.

    Parameters
    ----------
    source
        The path of a FITS or text file, plain or gzipped, or a specutils ``Spectrum``.
    options, **given
        `ReadOptions`, or its fields as keywords: ``read(path, frame="air")``.

    Raises
    ------
    ReadError
        With the path, the cause and the next step; also if the file holds several spectra.
    """
    spectra = read_all(source, options, **given)
    if len(spectra) > 1:
        raise ReadError(
            f"{spectra[0].identity.file}: it holds {len(spectra)} spectra; use spectt.read_all"
        )
    return spectra[0]


def read_all(source: Any, options: ReadOptions = _NO_OPTIONS, **given: Any) -> list[Spectrum]:
    """Read every spectrum in a file, such as the targets of a DESI coadd. See `read`."""
    if given:
        options = replace(options, **given)
    if not isinstance(source, str | os.PathLike):
        with np.errstate(all="ignore"):
            return objects.convert(source, options)
    name = os.fsdecode(source)
    try:
        data = raw.load(name)
    except ReadError as problem:
        raise _named(problem, name) from None
    return decode(data, name, options)


def decode(data: raw.Buffer, name: str, options: ReadOptions = _NO_OPTIONS) -> list[Spectrum]:
    """Return the spectra, at least one, in a file's bytes. ``name`` becomes ``identity.file``.

    Raises
    ------
    NotASpectrum
        For a stray file, which a batch skips if it was only met in a folder.
    ReadError
        For anything else, an empty file or a web page with a FITS name included.
    """
    try:
        with np.errstate(all="ignore"):  # Pixels that overflow or are NaN end up masked.
            return _decode(raw.inflate(data), name, options)
    except ReadError as problem:
        raise _named(problem, name) from None


def _named(problem: ReadError, name: str) -> ReadError:
    problem.args = (f"{name}: {problem}",)
    return problem


def _decode(data: raw.Buffer, name: str, options: ReadOptions) -> list[Spectrum]:
    if hdus.is_fits(data):
        found = list(hdus.walk(data))
        if spectrum := lamost.decode(data, found, name):
            return [spectrum]
        return fits_file.decode(data, found, name, options)
    kind = ReadError if _FITS_NAME.search(name) else NotASpectrum
    head = data[:4096].strip()
    if not head and len(data) <= 4096:
        raise kind("the file is empty; download or copy it again")
    if head[:1] in (b"<", b"{"):
        raise kind("this is a web page or a server's message, not a spectrum; download it again")
    try:
        return text.decode(data, name, options)
    except NotASpectrum:
        if kind is NotASpectrum:
            raise
        raise ReadError("this is not a FITS file, or its start is damaged; get it again") from None
