"""A batch's dealings with its project: what is left to do, and saving what is done."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from spectt.batch.items import Item, items_of
from spectt.batch.listing import find
from spectt.batch.progress import Tally
from spectt.io import ReadOptions
from spectt.project import Project, chunks, files
from spectt.project.database import get_setting, set_setting
from spectt.project.files import RETRY, Findings, Known

_BLOCK_FILES = 256
_BLOCK_BYTES = 4 << 20


class Ledger:
    """Knows which rows are finished and which belong to this batch, in a few bytes a row.

    With ``options`` None, each known file keeps the read options that it had.
    """

    def __init__(
        self,
        project: Project,
        layer: int,
        all_indices: bool,
        options: ReadOptions | None,
        tally: Tally,
    ) -> None:
        self._project = project
        self._database = project.database
        self._layer = layer
        self._tally = tally
        self._pending: set[str] = set()
        self._unsaved: list[Findings] = []
        with self._database.writing() as connection:
            known = [ReadOptions(**one) for one in get_setting(connection, "options", [{}])]
            self.options = tuple(dict.fromkeys([*known, options or ReadOptions()]))
            set_setting(connection, "options", [asdict(one) for one in self.options])
        self._chosen = None if options is None else self.options.index(options)
        with self._database.reading() as connection:
            finished = files.finished_rows(connection, layer, all_indices, not project.temporary)
            self._read_with = np.zeros(len(finished), "u2")
            for rows in chunks.steps(len(finished) if len(self.options) > 1 else 0):
                stored = chunks.read(connection, chunks.LOCATIONS, ["options"], rows)
                self._read_with[rows] = stored["options"]
        if self._chosen is not None:
            finished &= self._read_with == self._chosen
        self._finished = finished.tobytes()
        self._seen = bytearray(len(finished))

    def begin(self, sources: list[str], all_indices: bool) -> None:
        """Remember what is needed to go on after a crash."""
        known = list(dict.fromkeys([*self._project.sources, *sources]))
        with self._database.writing() as connection:
            unfinished = get_setting(connection, "unfinished", [])
            set_setting(connection, "sources", known)
            set_setting(connection, "unfinished", sorted({*unfinished, *sources}))
            set_setting(connection, "home", str(self._database.path.parent))
            set_setting(connection, "all_indices", all_indices)

    def finish(self, sources: list[str] | None) -> None:
        """Remember that these sources, or else all, are done."""
        waiting = [] if sources is None else self._project.setting("unfinished")
        self._project.remember("unfinished", sorted(set(waiting).difference(sources or ())))

    def seen(self) -> np.ndarray:
        """Mark the rows that this batch has met."""
        return np.array(self._seen, bool)

    def outstanding(self, sources: list[str]) -> Iterator[list[Item]]:
        """Yield the files that need work, in small blocks that may be empty."""
        tally, block, held = self._tally, [], 0
        for found in find(sources):
            for item in items_of(found, self._archive_finished):
                block.append(item)
                if item.location.archive_length:
                    tally.members += 1
                    tally.member_bytes += item.size
                    tally.last_archive = max(tally.last_archive - item.size, 0)
                    held += len(item.content or b"")
                if len(block) == _BLOCK_FILES or held > _BLOCK_BYTES:
                    yield self._sift(block)
                    block, held = [], 0
        block = self._sift(block)
        tally.listing = False
        yield block

    def _sift(self, block: list[Item]) -> list[Item]:
        with self._database.reading() as connection:
            known = files.lookup(connection, [item.location.file for item in block])
        left = []
        for item in block:
            path = item.location.file
            line = known.get(path)
            if path in self._pending or (line and line.length and self._seen[line.first]):
                continue  # Given twice.
            self._tally.listed += 1
            if line and self._is_finished(line, item.stamp) and (line.length or not item.named):
                self._reuse(line)
                continue
            options = self._chosen
            if options is None and line and line.length:
                options = int(self._read_with[line.first])
            left.append(item._replace(options=options) if options else item)
            self._pending.add(path)
        return left

    def _is_finished(self, line: Known, stamp: int) -> bool:
        flags = self._finished[line.first : line.first + line.length]
        return line.stamp == stamp != RETRY and flags.count(1) == line.length

    def _reuse(self, line: Known) -> None:
        self._seen[line.first : line.first + line.length] = b"\1" * line.length
        self._tally.reused += 1

    def _archive_finished(self, path: str, stamp: int, size: int) -> bool:
        self._tally.opened_bytes += size
        self._tally.last_archive = size
        with self._database.reading() as connection:
            own = files.lookup(connection, [path]).get(path)
            if not (own and own.stamp == stamp) or not all(
                self._is_finished(line, stamp)
                for line in files.members(connection, path)
                if line.stamp in (stamp, RETRY)
            ):
                return False
            for line in files.members(connection, path):
                if line.stamp == stamp and not (line.length and self._seen[line.first]):
                    self._tally.listed += 1
                    self._tally.members += 1
                    self._reuse(line)
        self._tally.member_bytes += size
        self._tally.last_archive = 0
        return True

    def add(self, findings: Findings) -> None:
        """Take results, to be saved with the next `save`."""
        self._unsaved.append(findings)
        self._tally.analysed += len(findings.files)

    @property
    def unsaved(self) -> int:
        """How many files' results are waiting to be saved."""
        return sum(len(findings.files) for findings in self._unsaved)

    def save(self) -> np.ndarray | None:
        """Save the results taken since the last time, if any, and return their rows."""
        if not self._unsaved:
            return None
        findings = Findings.joined(self._unsaved)
        with self._database.writing() as connection:
            rows = files.save(connection, self._layer, findings)
            size = get_setting(connection, "size")
        self._unsaved = []
        self._pending.difference_update(path for path, _, _ in findings.files)
        self._seen += bytes(size - len(self._seen))
        np.frombuffer(self._seen, "u1")[rows] = 1
        return rows
