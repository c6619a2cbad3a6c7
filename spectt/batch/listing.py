"""Finding files in folders and lists of paths, as a stream."""

# Paths stay strings here: making a Path costs more than listing a file.
# ruff: noqa: PTH100, PTH109, PTH110, PTH111, PTH112, PTH113, PTH118, PTH120, PTH207

import glob
import os
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

from spectt.errors import SpecTTError
from spectt.io import looks_like_spectrum
from spectt.project import is_project

Value = TypeVar("Value")
Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_ARCHIVES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".zip")
_LISTS = (".txt", ".lst", ".list", ".lis")
_MAX_LINE = 5000

#: Names are sorted this many at a time, so that rows are stored nearly in the table's order.
_SORTED_TOGETHER = 16384


class Found(NamedTuple):
    """A path to read.

    Attributes
    ----------
    named
        The user gave it, so it gets a row even if it is no spectrum.
    problem
        Why this folder cannot be listed.
    """

    path: str
    named: bool = False
    problem: str | None = None


def is_archive(path: str | os.PathLike[str]) -> bool:
    """Tell by its name whether a file is a tar or zip archive."""
    return os.fspath(path).lower().endswith(_ARCHIVES)


def in_blocks(values: Iterable[Value], size: int) -> Iterator[list[Value]]:
    """Yield lists of up to ``size`` values."""
    stream = iter(values)
    while block := list(islice(stream, size)):
        yield block


def sources_of(paths: Paths) -> list[str]:
    """Return what the user gave as absolute paths, a list of paths with ``@`` in front."""
    _real_folder.cache_clear()
    sources, projects = [], []
    for one in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if not (given := os.fspath(one)):
            raise SpecTTError("An empty path was given. For the current folder, give a full stop.")
        path = os.path.expanduser(given)
        if is_project(path):  # It may only have matched the shell's wildcard.
            projects.append(path)
        elif os.path.lexists(path):
            sources.append(f"@{os.path.abspath(path)}" if _is_list(path) else _absolute(path))
        elif given.startswith("@"):
            path = os.path.abspath(os.path.expanduser(given[1:]))
            if os.path.isfile(path) or not os.path.exists(path):
                next(_listed(path), None)  # Refuses a bad list before a project remembers it.
            sources.append(f"@{path}")
        else:  # Neither Python nor Windows' shell expands wildcards for us.
            sources += map(_absolute, sorted(glob.glob(path, recursive=True)) or [path])
    if projects and not sources:
        raise SpecTTError(f"{projects[0]} is a project file. Give it with --project.")
    return list(dict.fromkeys(sources))


def can_be_listed_again(source: str) -> bool:
    """Tell whether a source is still there. A list that came through a pipe is not."""
    return os.path.isfile(source[1:]) if source[0] == "@" else os.path.exists(source)


@lru_cache(maxsize=256)
def _real_folder(folder: str) -> str:
    return os.path.realpath(folder)


def _absolute(path: str) -> str:
    """Return one name for a path however it was reached. A link to a file keeps its own name."""
    folder, name = os.path.split(os.path.join(os.getcwd(), path))
    if name in ("", ".", ".."):
        return os.path.realpath(path)
    return os.path.join(_real_folder(folder), name)


def _is_list(path: str) -> bool:
    if not (path.lower().endswith(_LISTS) and os.path.isfile(path)):
        return False
    try:
        return any(map(os.path.exists, islice(_listed(path), 3)))
    except SpecTTError:
        return False


def _listed(path: str) -> Iterator[str]:
    folder = os.path.dirname(path)
    try:
        with Path(path).open(encoding="utf-8-sig", errors="surrogateescape") as file:
            while line := file.readline(_MAX_LINE):
                if "\0" in line or len(line) == _MAX_LINE:
                    raise SpecTTError(f"{path}: not a list. Save one path a line, as UTF-8 text.")
                if (entry := line.strip().strip('"')) and not entry.startswith("#"):
                    entry = os.path.expanduser(entry)
                    beside = os.path.join(folder, entry)
                    yield _absolute(beside if os.path.lexists(beside) else entry)
    except OSError as error:
        raise SpecTTError(f"{path}: cannot read this list of paths ({error.strerror}).") from None


def find(sources: Iterable[str]) -> Iterator[Found]:
    """Yield the files among or under the sources, walking each folder once."""
    folders = []
    walked: set[str] = set()
    for source in sources:
        for block in in_blocks(_listed(source[1:]) if source[0] == "@" else [source], 4096):
            for path in sorted(block):
                if os.path.isdir(path):
                    folders.append(os.path.realpath(path))
                else:
                    yield Found(path, named=True)
    folders.sort(reverse=True)
    while folders:
        if (folder := folders.pop()) not in walked:
            walked.add(folder)
            below: list[str] = []
            try:
                yield from _files_in(folder, below)
            except OSError as error:
                yield Found(folder, problem=f"this folder cannot be listed: {error.strerror}")
            folders += sorted(below, reverse=True)


def _files_in(folder: str, below: list[str]) -> Iterator[Found]:
    def paths(entries: Iterable[os.DirEntry[str]]) -> Iterator[str]:
        for entry in entries:
            linked = entry.is_symlink()
            if not (os.path.isdir(entry) if linked else entry.is_dir()):
                if looks_like_spectrum(entry.name):
                    yield entry.path
            elif not entry.name.startswith("."):
                target = os.path.realpath(entry) if linked else entry.path
                # A link that leads upwards would bring in the folder's neighbours too.
                if not (linked and Path(folder).is_relative_to(target)):
                    below.append(target)

    with os.scandir(folder) as entries:
        for block in in_blocks(paths(entries), _SORTED_TOGETHER):
            yield from map(Found, sorted(block))
