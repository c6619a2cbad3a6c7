"""The Project: everything that front ends do with a project file."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from spectt.columns import DEFAULT_PRIOR, Rows
from spectt.errors import ProjectError
from spectt.project import chunks, files, pixels, predictions, table, text
from spectt.project.database import Database, get_setting, set_setting
from spectt.project.locations import release_archives, relocated
from spectt.project.spectra import analyse_kept, load_spectrum
from spectt.project.verdicts import Standing, Verdict, VerdictLog
from spectt.result import Result, row_values
from spectt.spectrum import Spectrum

if TYPE_CHECKING:
    from spectt.analysis import ModelChoice

RowNumbers = Sequence[int] | np.ndarray


class Project:
    """An open project file. Any thread may call any method, also while a batch runs.

    Rows are named by number, from 0 to ``size - 1``, and keep their numbers. A row whose file has
    moved stays behind with ``live`` 0; `rows` and `len` leave those out.

    Parameters
    ----------
    path
        The file, or None for a temporary project that is deleted when it is closed.
    create
        Make the file if it does not exist.
    """

    def __init__(self, path: str | os.PathLike[str] | None = None, create: bool = False) -> None:
        self.temporary = path is None
        folder = tempfile.mkdtemp(prefix="spectt-") if path is None else None
        self.path = Path(os.path.realpath(f"{folder}/results.spectt" if path is None else path))
        self.database = Database(self.path, create or self.temporary)
        self.log = VerdictLog(self.database)
        self._finalise = weakref.finalize(self, _close, self.database, folder)

    def close(self) -> None:
        """Close the file."""
        self._finalise()

    def preserve(self) -> None:
        """Leave a temporary project's file in place when it is closed."""
        self._finalise.detach()
        self._finalise = weakref.finalize(self, _close, self.database, None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __len__(self) -> int:
        return len(self.rows())

    def __bool__(self) -> bool:
        return True

    def setting(self, name: str, default: Any = None) -> Any:
        """Return a remembered value."""
        with self.database.reading() as connection:
            return get_setting(connection, name, default)

    def remember(self, name: str, value: Any) -> None:
        """Remember any value that JSON can hold."""
        with self.database.writing() as connection:
            set_setting(connection, name, value)

    @property
    def size(self) -> int:
        """One more than the highest row number."""
        return self.setting("size", 0)

    @property
    def sources(self) -> list[str]:
        """The files, folders, archives and ``@`` lists that batches were given."""
        homes = self.setting("home", ""), self.path.parent
        return [
            "@" * source.startswith("@") + relocated(source.removeprefix("@"), *homes)
            for source in self.setting("sources", [])
        ]

    @property
    def unfinished(self) -> bool:
        """Whether a batch is running, or was stopped before its end."""
        return bool(self.setting("unfinished"))

    @property
    def model(self) -> str:
        """The name or folder of the model whose predictions are shown."""
        judge = self._judge()
        return judge.source if judge else "refined"

    @property
    def prior(self) -> float:
        """The prior of the probabilities that are shown."""
        judge = self._judge()
        return judge.prior if judge else DEFAULT_PRIOR

    def _judge(self) -> predictions.Judge | None:
        with self.database.reading() as connection:
            return predictions.current(connection)

    def provenance(self) -> dict[str, str]:
        """Return the version, model and settings behind the results."""
        if (judge := self._judge()) is None:
            return {}
        known = self.setting("options", [])
        used = np.unique(self.columns(["options"])["options"]) if len(known) > 1 else ()
        options = {
            f"{name}={value}"
            for position in used
            for name, value in known[position].items()
            if value is not None
        }
        return {
            "spectt_version": judge.version,
            "model": judge.name,
            "model_hash": judge.hash,
            "prior": str(judge.prior),
            **({"read_options": ", ".join(sorted(options))} if options else {}),
        }

    def names(self) -> tuple[str, ...]:
        """Return the names of the table's columns, in order."""
        with self.database.reading() as connection:
            return table.names(connection)

    def rows(self, ordered: bool = False) -> np.ndarray:
        """Return the numbers of the live rows: rising, or else in the table's order, by path."""
        with self.database.reading() as connection:
            return files.in_order(connection) if ordered else files.live_rows(connection)

    def changed(self, since: int = 0) -> tuple[int, np.ndarray]:
        """Return the present revision, and the rows to read again since an earlier one.

        They include every row that was added, changed or retired. Verdicts are not tracked.
        """
        with self.database.reading() as connection:
            query = "SELECT chunk FROM revisions WHERE revision > ? ORDER BY chunk"
            touched = np.array(connection.execute(query, (since,)).fetchall(), "i8").reshape(-1, 1)
            rows = (touched * chunks.CHUNK + np.arange(chunks.CHUNK)).ravel()
            return chunks.revision(connection), rows[rows < get_setting(connection, "size", 0)]

    def columns(self, names: Iterable[str] | None = None, rows: RowNumbers | None = None) -> Rows:
        """Return columns (by default all) of some rows (by default ``rows()``).

        Joined catalogues and verdicts are applied. Ask for text only of the rows that you need.
        The names in `spectt.project.chunks.PRIVATE`, such as ``live``, may be asked for too.
        """
        rows = self.rows() if rows is None else np.asarray(rows, "i8")
        standings = self.log.standings()
        with self.database.reading() as connection:
            wanted = table.names(connection) if names is None else names
            return table.read(connection, wanted, rows, standings)

    def chunks(
        self, names: Iterable[str] | None = None, rows: RowNumbers | None = None
    ) -> Iterator[Rows]:
        """Yield `columns` in pieces, at least one, all from one state of the project.

        By default these are all live rows, in the table's order.
        """
        standings = self.log.standings()
        with self.database.reading() as connection:
            wanted = table.names(connection) if names is None else list(names)
            rows = files.in_order(connection) if rows is None else np.asarray(rows, "i8")
            for start in range(0, len(rows) or 1, chunks.STEP):
                yield table.read(connection, wanted, rows[start : start + chunks.STEP], standings)

    def search(self, wanted: str, names: Iterable[str] = ("file", "designation")) -> np.ndarray:
        """Mark, by row number, the rows whose stored text holds ``wanted``, in any letter case."""
        with self.database.reading() as connection:
            size = get_setting(connection, "size", 0)
            places = [(table.layer_of(connection, name), name) for name in names]
            return text.search(connection, places, wanted, size) if wanted else np.ones(size, bool)

    def ranks(self, name: str) -> np.ndarray:
        """Return, by row number, integers that sort as a stored text column does; -1 if empty."""
        with self.database.reading() as connection:
            size = get_setting(connection, "size", 0)
            if name == "file":  # The files are listed in this order already.
                ranks, ordered = np.full(size, -1), files.in_order(connection)
                ranks[ordered] = np.arange(len(ordered))
                return ranks
            return text.ranks(connection, table.layer_of(connection, name), name, size)

    def spectrum(self, row: int) -> Spectrum:
        """Return a row's spectrum, from kept pixels or else from its file or archive.

        Raises `ReadError` if it was never read, or if its file has gone or changed.
        """
        return load_spectrum(self.database, row)

    def result(self, row: int) -> Result:
        """Return a row's values, verdict included, with the arrays behind them for drawing."""
        from spectt.analysis import analyse

        result = analyse(self.spectrum(int(row)), self.model, self.prior, all_indices=True)
        return replace(result, values={**result.values, **row_values(self.columns(None, [row]), 0)})

    def keep(self, spectrum: Spectrum) -> None:
        """Keep a spectrum's pixels, as a batch does for every candidate."""
        with self.database.writing() as connection:
            pixels.save(connection, [pixels.pack(spectrum)])

    def record(self, rows: int | RowNumbers, verdict: Verdict) -> str:
        """Give rows a verdict, which is on disk when this returns, and return the edit's name.

        It belongs to the spectrum, so copies share it. Rows that were never read are left out.
        """
        ids = self.columns(files.IDS, np.atleast_1d(rows))
        return self.log.record({id_ for id_ in chunks.unpack_ids(ids) if any(id_)}, verdict)

    def undo(self, edit: str, reviewer: str = "") -> str:
        """Cancel an edit and return a new edit's name. To redo, undo that."""
        return self.log.undo(edit, reviewer)

    def standings(self, rows: RowNumbers | None = None) -> dict[int, Standing]:
        """Return the verdicts, opinions and disputes of some rows or of all, by row number."""
        rows = self.rows() if rows is None else np.asarray(rows, "i8")
        standings = self.log.standings()
        with self.database.reading() as connection:
            found = table.with_standing(connection, rows, standings)
        return {int(rows[place]): standing for place, standing in found.items()}

    def verdicts(self, rows: RowNumbers | None = None) -> dict[int, Verdict]:
        """Return the verdicts of some rows or of all, by row number. A note alone counts too."""
        return {row: said.verdict for row, said in self.standings(rows).items() if said.verdict}

    def store_joined(self, values: Rows, rows: RowNumbers | None = None) -> None:
        """Store catalogue columns and ``gaia_source_id`` of some rows (by default ``rows()``)."""
        rows = self.rows() if rows is None else np.asarray(rows, "i8")
        for start in range(0, len(rows), chunks.STEP):
            part = slice(start, start + chunks.STEP)
            with self.database.writing() as connection:
                piece = {name: column[part] for name, column in values.items()}
                chunks.write(connection, chunks.JOINED, rows[part], piece)
                chunks.touch(connection, rows[part])
                set_setting(connection, "joined", True)

    def rejudge(
        self,
        model: "ModelChoice | None" = None,
        prior: float | None = None,
        progress: Callable[[int, int], object] = lambda done, total: None,
    ) -> int:
        """Switch to another prior or model, reading no file, and return how many rows are left.

        Rows are judged from their stored columns if a model with the same thermometer has
        analysed them, or else from kept pixels. The rest show as not analysed until a batch has
        gone over `sources`.
        ``progress(done, total)`` may raise to cancel, which leaves the project as it was.
        """
        from spectt.project.catalogue import attach

        loaded, judge = predictions.describe(
            self.model if model is None else model, self.prior if prior is None else prior
        )
        with self.database.analysing():
            judge = predictions.adopt(self.database, loaded, judge, progress)
            analyse_kept(self.database, loaded, judge)
        attach(self)  # Thresholds that depend on distance follow the probabilities.
        return int((self.columns(["predicted"])["predicted"] == 0).sum())

    def save_as(self, path: str | os.PathLike[str]) -> None:
        """Write a copy of the project, refusing to replace a file that holds anything."""
        with new_file(path) as temporary:
            self.database.copy_to(temporary)


@contextmanager
def new_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary path that becomes ``path`` if all goes well."""
    from spectt.io.writers import replacing

    if Path(path).exists() and Path(path).stat().st_size:
        raise ProjectError(f"{path} exists, and may hold verdicts. Choose another name.")
    with replacing(Path(path)) as temporary:
        yield temporary


def _close(database: Database, temporary_folder: str | None) -> None:
    database.close()
    release_archives()
    if temporary_folder:
        shutil.rmtree(temporary_folder, ignore_errors=True)
