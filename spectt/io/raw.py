"""A file's bytes, under a cap on memory."""

import gzip
import io
import mmap
import os
import stat
import zlib

import deflate

from spectt.errors import ReadError

Buffer = bytes | bytearray | mmap.mmap

#: The most that is held in memory: a text or gzipped file, inflated, or a member of an archive.
MAX_FILE_BYTES = 256 * 2**20
#: A plain FITS file is mapped, so it may be larger. DESI's coadds reach about 1 GB.
MAX_MAPPED_BYTES = 4 * 2**30

_GZIP = b"\x1f\x8b"


def load(path: str) -> Buffer:
    """Return a file's content as it is on disk."""
    try:
        status = os.stat(path)  # noqa: PTH116 (a Path costs as much as the read)
        if not stat.S_ISREG(status.st_mode):  # Opening a pipe would wait for ever.
            raise ReadError("this is not a file; give spectt.classify a folder, and read one file")
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            if status.st_size <= MAX_FILE_BYTES // 16:
                return file.readall()
            if status.st_size > MAX_MAPPED_BYTES:
                raise ReadError(too_large(MAX_MAPPED_BYTES))
            return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError as problem:
        raise ReadError(f"{problem.strerror}; check the path and its permissions") from None


def inflate(data: Buffer) -> Buffer:
    """Return gzip data inflated, whatever the file's name, and other data as it is."""
    if data[:2] != _GZIP:
        return data
    # libdeflate is three times faster than zlib, but it reads one member and allocates what the
    # trailer claims. Its answer counts only if that trailer's checksum is the answer's own.
    if 0 < int.from_bytes(data[-4:], "little") <= MAX_FILE_BYTES // 16:
        try:
            plain: bytearray = deflate.gzip_decompress(data)
            if deflate.crc32(plain) == int.from_bytes(data[-8:-4], "little"):
                return plain
        except (deflate.DeflateError, ValueError):
            pass
    if len(data) > MAX_FILE_BYTES:
        raise ReadError(too_large(MAX_FILE_BYTES))
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            size = stream.seek(MAX_FILE_BYTES + 1)  # Inflates and counts, and keeps nothing.
            if size > MAX_FILE_BYTES:
                raise ReadError(too_large(MAX_FILE_BYTES))
            stream.seek(0)
            return stream.read(size)
    except EOFError:
        raise ReadError("the gzip data is cut off; download or copy the file again") from None
    except (OSError, zlib.error) as problem:
        raise ReadError(f"the gzip data is damaged ({problem}); download it again") from None


def too_large(limit: int) -> str:
    """Return the words for a file past a limit."""
    return (
        f"the content is over the limit of {limit // 2**20:,} MiB; "
        "split it, or save the spectra as uncompressed FITS"
    )
