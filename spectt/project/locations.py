"""Where a spectrum lies: in a file, or in a member of a tar or zip archive."""

import lzma
import os
import tarfile
import zipfile
import zlib
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from spectt.errors import ReadError
from spectt.io import MAX_FILE_BYTES, ReadOptions, decode, read_all
from spectt.spectrum import Spectrum

#: What the standard library raises for an archive that is damaged, encrypted or of a rare kind.
ARCHIVE_ERRORS = (
    OSError,
    EOFError,
    RuntimeError,
    ValueError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)


class Location(NamedTuple):
    """A file, or a member of an archive, which is named ``archive/member``.

    Attributes
    ----------
    archive_length
        How many characters of ``file`` name the archive; 0 for a plain file.
    offset
        Where the member starts in the uncompressed tar archive; -1 in a zip archive.
    size
        The member's size in bytes.
    """

    file: str
    archive_length: int = 0
    offset: int = -1
    size: int = -1

    @property
    def path(self) -> str:
        """The file on disk that holds the spectrum."""
        return self.file[: self.archive_length or None]


@lru_cache(maxsize=1)
def _open_zip(path: str, changed: int) -> zipfile.ZipFile:
    # Opening one parses its whole table of contents, far too slow to do for each member.
    return zipfile.ZipFile(path)


def release_archives() -> None:
    """Let go of the archive that was last read."""
    _open_zip.cache_clear()


def member_bytes(location: Location) -> bytes:
    """Return the content of an archive's member. May raise KeyError or `ARCHIVE_ERRORS`."""
    path = location.path
    if location.offset < 0:
        archive = _open_zip(path, Path(path).stat().st_ctime_ns)
        with archive.open(location.file[len(path) + 1 :]) as member:
            return member.read(location.size)
    with tarfile.open(path) as tar:
        assert tar.fileobj is not None
        tar.fileobj.seek(location.offset)
        return tar.fileobj.read(location.size)


def read_location(
    location: Location, options: ReadOptions, content: bytes | None = None
) -> list[Spectrum]:
    """Read the spectra at a location, or decode its ``content`` if that is at hand."""
    if not location.archive_length:
        return read_all(location.file, options)
    if location.size > MAX_FILE_BYTES:
        raise ReadError(f"{location.file}: larger than the limit of {MAX_FILE_BYTES >> 20} MiB.")
    if content is None:
        try:
            content = member_bytes(location)
        except (*ARCHIVE_ERRORS, KeyError) as error:
            raise ReadError(f"{location.file}: cannot be taken from its archive: {error}") from None
    return decode(content, location.file, options)


def relocated(path: str, old_home: str, new_home: Path) -> str:
    """Return where a missing path went if it moved along with the project file, else the path."""
    if os.path.exists(path):  # noqa: PTH110
        return path
    try:
        moved = os.path.normpath(new_home / os.path.relpath(path, old_home))
    except ValueError:  # On another drive.
        return path
    return moved if os.path.exists(moved) else path  # noqa: PTH110
