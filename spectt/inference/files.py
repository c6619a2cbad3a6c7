"""A bundle's files: plain arrays named by their checksums, read within limits."""

import io
import os
import re
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError

import numpy as np
import xxhash

#: For all the arrays of one part.
MAX_ARRAY_BYTES = 128 << 20

ARRAY_FILE = re.compile(r"(thermometer|classifier|training)-[\w.-]+-[0-9a-f]{16}\.npy", re.ASCII)


def encode_arrays(
    group: str, arrays: Mapping[str, np.ndarray]
) -> tuple[dict[str, str], dict[str, bytes]]:
    """Return each array's checksum, and each file's content."""
    checksums, files = {}, {}
    for key, array in arrays.items():
        buffer = io.BytesIO()
        plain = np.asarray(array, str if array.dtype == object else None, order="C")
        np.save(buffer, plain, allow_pickle=False)
        checksums[key] = xxhash.xxh3_64_hexdigest(buffer.getvalue())
        files[_file_name(group, key, checksums[key])] = buffer.getvalue()
    return checksums, files


def read_arrays(folder: Path, group: str, checksums: Mapping[str, str]) -> dict[str, np.ndarray]:
    """Read what `encode_arrays` gave, raising ValueError if it is damaged or too large."""
    arrays, room = {}, MAX_ARRAY_BYTES
    for key, checksum in checksums.items():
        file = _file_name(group, key, checksum)
        content = read_file(folder / file, room)
        room -= len(content)
        if xxhash.xxh3_64_hexdigest(content) != checksum:
            raise ValueError(f"{file} does not match its checksum")
        arrays[key] = _decode(content)
    return arrays


def read_file(path: Path, limit: int) -> bytes:
    """Return a file's bytes, raising ValueError if it is missing or longer than ``limit``."""
    if not path.is_file():
        raise ValueError(f"{path.name} is missing")
    if path.stat().st_size > limit:
        raise ValueError(f"{path.name} is larger than the {limit / 2**20:.0f} MB allowed")
    return path.read_bytes()


def write_file(path: Path, content: bytes) -> None:
    """Put a whole file in place in one step."""
    partial = path.with_name(f"{path.name}.part")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _file_name(group: str, key: str, checksum: str) -> str:
    file = f"{group}-{key}-{checksum}.npy"
    if not ARRAY_FILE.fullmatch(file):
        raise ValueError(f"{file!r} cannot be the name of an array")
    return file


def _decode(content: bytes) -> np.ndarray:
    """Decode ``.npy`` bytes. Unlike `numpy.load`, allocate nothing on the header's word."""
    stream = io.BytesIO(content)
    np.lib.format.read_magic(stream)
    try:
        shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    except TokenError as error:
        raise ValueError("an array's header is unreadable") from error
    if fortran or dtype.kind not in "biufU":
        raise ValueError("an array is not plain")
    array = np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape)
    return array.astype(dtype.newbyteorder("="))
