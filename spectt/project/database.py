"""The SQLite file under a project: its format, its connections and its locks."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import Any

import xxhash

from spectt.errors import ProjectError

FORMAT_VERSION = 1
SUFFIX = ".spectt"
_APPLICATION_ID = b"SpTT"
_BUSY_SECONDS = 30

_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
PRAGMA application_id = {int.from_bytes(_APPLICATION_ID)};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE IF NOT EXISTS settings (
    name TEXT PRIMARY KEY, value TEXT NOT NULL, checksum INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS files (
    path BLOB PRIMARY KEY, stamp INTEGER NOT NULL, first INTEGER NOT NULL, count INTEGER NOT NULL
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS models (
    layer INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT NOT NULL, name TEXT NOT NULL,
    hash TEXT NOT NULL, thermometer TEXT NOT NULL, prior REAL NOT NULL, version TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS chunks (
    layer INTEGER, chunk INTEGER, name TEXT, dtype TEXT NOT NULL, data BLOB NOT NULL,
    checksum INTEGER NOT NULL, PRIMARY KEY (layer, chunk, name)
);
CREATE TABLE IF NOT EXISTS revisions (chunk INTEGER PRIMARY KEY, revision INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS pixels (
    spectrum BLOB PRIMARY KEY, details TEXT NOT NULL,
    wavelength BLOB NOT NULL, flux BLOB NOT NULL, ivar BLOB NOT NULL, checksum INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS verdicts (
    position INTEGER PRIMARY KEY, edit TEXT NOT NULL, spectrum BLOB NOT NULL,
    undoes TEXT NOT NULL, replaces TEXT NOT NULL, settles INTEGER NOT NULL,
    verdict TEXT NOT NULL, reason TEXT NOT NULL, note TEXT NOT NULL, tts_class TEXT NOT NULL,
    reviewer TEXT NOT NULL, time TEXT NOT NULL, checksum INTEGER NOT NULL,
    UNIQUE (edit, spectrum)
);
COMMIT;
"""


def is_project(path: str | os.PathLike[str]) -> bool:
    """Tell by its name whether a path is meant as a project file."""
    return Path(path).suffix.lower() == SUFFIX and not Path(path).is_dir()


def checksum(data: bytes, seed: int = 0) -> int:
    """Return a hash that fits an SQL integer and is never 0."""
    return xxhash.xxh3_64_intdigest(data, seed) >> 1 | 1


def sealed(line: Sequence[Any]) -> tuple[Any, ...]:
    """Return a line of a table with a checksum at its end. SQLite itself keeps none."""
    total = 0
    for value in line:
        total = checksum(value if isinstance(value, bytes) else str(value).encode(), total)
    return (*line, total)


def unsealed(line: Sequence[Any]) -> Sequence[Any]:
    """Return a line without its checksum, if that is right."""
    if sealed(line[:-1])[-1] != line[-1]:
        raise sqlite3.DatabaseError("a checksum is wrong")
    return line[:-1]


def get_setting(connection: Connection, name: str, default: Any = None) -> Any:
    """Return a stored JSON value."""
    found = connection.execute("SELECT * FROM settings WHERE name = ?", (name,)).fetchone()
    return default if found is None else json.loads(unsealed(found)[1])


def set_setting(connection: Connection, name: str, value: Any) -> None:
    """Store a JSON value."""
    connection.execute("REPLACE INTO settings VALUES (?, ?, ?)", sealed((name, json.dumps(value))))


class Database:
    """A project file that any thread may use: each transaction borrows its own connection.

    With a write-ahead log, reading never waits, and a write waits only for the write before it.
    """

    def __init__(self, path: Path, create: bool) -> None:
        self.path = path
        self._idle: list[Connection] = []
        self._closed = False
        # SQLite's own waiting is by sleeps of up to 100 ms, which a key press would feel.
        self._writing = threading.Lock()
        if not path.is_file() and (path.exists() or not create):
            raise ProjectError(f"{path}: there is no such project file.")
        with self._explained():
            new = create and not (path.exists() and path.stat().st_size)
            writable = new or (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))
            self._uri = path.as_uri()
            if not writable:  # The log's index cannot be made here, but one in use can be read.
                self._uri += "?mode=ro" if Path(f"{path}-wal").exists() else "?immutable=1"
            try:
                self._check_format(create)
            except BaseException:
                self.close()
                raise

    def _check_format(self, create: bool) -> None:
        with self._borrowed() as connection:
            pragmas = "pragma_application_id, pragma_user_version, pragma_schema_version"
            owner, version, schema = connection.execute(f"SELECT * FROM {pragmas}").fetchone()
            if create and not (owner or schema):
                connection.executescript(_SCHEMA)
            elif owner != int.from_bytes(_APPLICATION_ID):
                raise ProjectError(f"{self.path} is not a SpecTT project file.")
            elif version != FORMAT_VERSION:
                raise ProjectError(
                    f"{self.path} has format version {version}, and this SpecTT reads version "
                    f"{FORMAT_VERSION}. Install a newer SpecTT."
                )
            for line in connection.execute("SELECT * FROM settings").fetchall():
                unsealed(line)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.ProgrammingError:
            raise
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            raise ProjectError(f"{self.path} {_cause(error)}") from error

    @contextmanager
    def _borrowed(self) -> Iterator[Connection]:
        if self._closed:
            raise ProjectError(f"{self.path} has been closed.")
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = sqlite3.connect(
                self._uri, _BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
        try:
            yield connection
        finally:
            try:
                connection.rollback()
            finally:
                self._idle.append(connection)
                if self._closed:
                    self.close()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Give a connection that sees one state of the file, whatever is written meanwhile."""
        with self._explained(), self._borrowed() as connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def writing(self, durable: bool = False) -> Iterator[Connection]:
        """Give a connection whose changes are saved all together, or not at all.

        They outlive the process; ``durable`` ones outlive a power cut too.
        """
        with self._writing, self._explained(), self._borrowed() as connection:
            connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            # `checkpoint` does this outside the lock, so that no verdict waits for it.
            connection.execute("PRAGMA wal_autocheckpoint = 0")
            connection.execute("BEGIN IMMEDIATE")
            yield connection
            connection.commit()
        if not durable:
            self.checkpoint()

    def checkpoint(self) -> None:
        """Move the log into the file itself, so that a copy of the file alone is complete."""
        with self._explained(), self._borrowed() as connection:
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()

    @contextmanager
    def analysing(self) -> Iterator[None]:
        """Hold the right to change results, which one thread of one process has at a time."""
        # An empty database serves as a lock that works everywhere and ends with its process.
        name = Path(f"{self.path}-lock")
        with self._explained(), closing(sqlite3.connect(name, 0, isolation_level=None)) as lock:
            try:
                lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname != "SQLITE_BUSY":
                    raise
                raise ProjectError(
                    f"{self.path} is in use: another run is analysing into it. Wait for that run "
                    "or stop it. The project can be read, vetted and exported meanwhile."
                ) from error
            try:
                yield
            finally:
                with suppress(OSError):
                    name.unlink()

    def copy_to(self, path: Path) -> None:
        """Write a consistent copy into a new or empty file."""
        with self.reading() as connection:
            try:
                with closing(sqlite3.connect(path)) as copy:
                    connection.backup(copy)
            except sqlite3.OperationalError as error:
                raise ProjectError(f"The copy of {self.path} {_cause(error)}") from error

    def close(self) -> None:
        """Close the file. A transaction that is under way in another thread ends first."""
        self._closed = True
        with suppress(IndexError):
            while True:
                self._idle.pop().close()


def _cause(error: Exception) -> str:
    code = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_").partition("_")[0]
    if code in ("FULL", "IOERR"):
        return (
            f"could not be written or read ({error}). If the disk is full, free some space and "
            "run again: what was saved is kept."
        )
    if code in ("BUSY", "LOCKED"):
        return "is in use by another program. Close that program and try again."
    if code in ("READONLY", "CANTOPEN", "PERM"):
        return "cannot be opened for writing. Check that its folder exists and is writable."
    if code == "NOTADB":
        return "is not a SpecTT project file."
    return f"is damaged ({error}). Restore a copy, or analyse into a new project."
