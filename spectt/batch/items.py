"""The units of work: files, and members of archives that are never unpacked."""

# Paths stay strings here: making a Path costs more than listing a file.
# ruff: noqa: PTH116

import io
import os
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

from spectt.batch.listing import Found, is_archive
from spectt.io import MAX_FILE_BYTES, looks_like_spectrum
from spectt.project.database import checksum
from spectt.project.files import RETRY
from spectt.project.locations import ARCHIVE_ERRORS, Location

#: Passing over a larger member of a compressed archive would take minutes.
_MAX_SKIPPED_BYTES = 2 << 30


class Item(NamedTuple):
    """A file to read.

    Attributes
    ----------
    stamp
        Changes whenever the file does.
    size
        In bytes.
    named
        The user gave it, so it gets a row even if it is no spectrum.
    content
        Its bytes, if it lies in a compressed tar archive, which can only be read from the start.
    problem
        If not None, there is nothing to read: the cause for an error row, or "" for no row.
    options
        Which of the job's read options apply.
    """

    location: Location
    stamp: int = RETRY
    size: int = 0
    named: bool = False
    content: bytes | None = None
    problem: str | None = None
    options: int = 0


class _CheckedHeader(tarfile.TarInfo):
    """Makes a cut or damaged header an error: tarfile takes it for the end of the archive."""

    @classmethod
    def frombuf(cls, buf: bytes | bytearray, encoding: str, errors: str) -> Self:
        try:
            return super().frombuf(buf, encoding, errors)
        except tarfile.HeaderError as error:
            if buf == bytes(tarfile.BLOCKSIZE):
                raise
            raise tarfile.ReadError(str(error)) from None


def items_of(found: Found, finished: Callable[[str, int, int], bool]) -> Iterator[Item]:
    """Yield the work in a file. An archive is left shut if ``finished(path, stamp, size)``."""
    path, named, problem = found
    location = Location(path)
    if problem:
        yield Item(location, problem=problem)
        return
    try:
        status = os.stat(path)
    except OSError as error:
        yield Item(location, problem=f"{error.strerror}; check the path and its permissions")
        return
    # Unlike the time of modification, the time of change cannot be set back.
    stamp = checksum(b"%d %d %d" % (status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    if not stat.S_ISREG(status.st_mode):
        if named:
            yield Item(location, problem="this is neither a file nor a folder")
    elif not is_archive(path):
        yield Item(location, stamp, status.st_size, named)
    elif not finished(path, stamp, status.st_size):
        try:
            yield from (_in_zip if path.lower().endswith(".zip") else _in_tar)(path, stamp)
        except ARCHIVE_ERRORS as error:
            cause = str(error).partition("\n")[0].rstrip(":")
            problem = f"the archive is cut off or damaged ({cause}); download it again"
            yield Item(location, problem=problem)
        else:  # Saved after the members, this says that none of them is missing.
            yield Item(location, stamp, problem="")


def _member(path: str, stamp: int, name: str, offset: int, size: int) -> Item:
    location = Location(f"{path}/{name}", len(path), offset, size)
    problem = "an archive inside an archive; unpack the outer one" if is_archive(name) else None
    return Item(location, stamp, size, problem=problem)


def _in_zip(path: str, stamp: int) -> Iterator[Item]:
    with zipfile.ZipFile(path) as archive:
        members = {info.filename: info.file_size for info in archive.infolist()}
    for name in sorted(members):
        if not name.endswith("/") and looks_like_spectrum(name):
            yield _member(path, stamp, name, -1, members[name])


def _in_tar(path: str, stamp: int) -> Iterator[Item]:
    with tarfile.open(path, tarinfo=_CheckedHeader) as archive:
        stream = archive.fileobj
        assert stream is not None
        compressed = not isinstance(stream, io.BufferedReader)
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # It would keep every header.
            if compressed and member.size > _MAX_SKIPPED_BYTES:
                raise tarfile.ReadError(f"{member.name} is over {_MAX_SKIPPED_BYTES >> 30} GiB")
            if member.isfile() and looks_like_spectrum(member.name):
                name = member.name.removeprefix("./")
                item = _member(path, stamp, name, member.offset_data, member.size)
                if member.issparse():
                    item = item._replace(problem="stored as a sparse file; unpack the archive")
                elif compressed and member.size <= MAX_FILE_BYTES:
                    item = item._replace(content=stream.read(member.size))
                yield item
        if compressed:
            stream.read(1 << 20)  # The checksum is tested only at the end of the stream.
