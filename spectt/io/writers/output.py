"""Putting a file in place without harming what is there."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from spectt.columns import Rows
from spectt.errors import SpecTTError

# Every format names its columns within this many bytes of one end of the file.
_HEADER_BYTES = 1 << 18


def check_place(path: Path, inputs: Iterable[str | Path] = ()) -> None:
    """Refuse a path that cannot be written, or that is an input or a file in an input folder."""
    target = Path(os.path.realpath(path))
    try:
        if not target.parent.is_dir():
            raise SpecTTError(f"{path}: the folder {path.parent} does not exist. Create it first.")
        tempfile.TemporaryFile(dir=target.parent).close()
        if not target.exists():
            return
        if not target.is_file() or not os.access(target, os.W_OK):
            raise SpecTTError(f"{path}: is not a file that can be replaced. Choose another name.")
        for source in map(Path, inputs):
            # An earlier table that was left among the spectra may be written again.
            inside = source.is_dir() and target.is_relative_to(source.resolve())
            if (inside and not _is_result(target)) or (
                source.is_file() and target.samefile(source)
            ):
                raise _overwrites_input(path)
    except OSError as error:
        raise _cannot_write(path, error) from error


def guard_spectra(path: Path, chunks: Iterable[Rows]) -> Iterator[Rows]:
    """Pass the chunks on, refusing if ``path`` is the file of one of their spectra."""
    at_risk = path.exists() and not _is_result(path)
    for rows in chunks:
        for file in rows.get("file", ()) if at_risk else ():
            with suppress(OSError):
                if path.samefile(file):
                    raise _overwrites_input(path)
        yield rows


@contextmanager
def replacing(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which replaces ``path`` only on success."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".spectt-{uuid.uuid4().hex[:12]}{Path(path).suffix}")
    try:
        yield temporary
        with temporary.open("r+b") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise _cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _is_result(path: Path) -> bool:
    with path.open("rb") as file:
        ends = file.read(_HEADER_BYTES)
        file.seek(max(0, path.stat().st_size - _HEADER_BYTES))
        return b"flag_gCTTS" in ends + file.read()


def _overwrites_input(path: Path) -> SpecTTError:
    return SpecTTError(f"{path}: is one of the inputs, and would be lost. Choose another name.")


def _cannot_write(path: str | Path, error: OSError) -> SpecTTError:
    return SpecTTError(
        f"{path}: could not be written ({error.strerror or error}). Any earlier file is untouched. "
        "Check the folder's permissions and free space."
    )
