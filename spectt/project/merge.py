"""Merging reviewers' projects with nothing lost, and how far the reviewers agree."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import combinations
from sqlite3 import Connection

import numpy as np

from spectt.columns import Rows, Status
from spectt.errors import ModelError
from spectt.project import chunks, files, pixels, predictions
from spectt.project.chunks import JOINED, LOCATIONS, MEASUREMENTS
from spectt.project.database import get_setting, set_setting
from spectt.project.store import Project, new_file
from spectt.project.verdicts import VERDICTS

ProjectPaths = Sequence[str | os.PathLike[str]]


@dataclass(frozen=True)
class Pair:
    """Two reviewers, on the spectra that both judged.

    ``kappa`` is Cohen's: 1 for full agreement, 0 for that of chance, and NaN if both always gave
    the same one verdict.
    """

    first: str
    second: str
    shared: int
    agreed: int
    kappa: float


@dataclass(frozen=True, eq=False)
class Agreement:
    """How far reviewers agree. ``str`` gives it in words.

    Attributes
    ----------
    reviewers
        How many spectra each has judged.
    shared, agreed
        How many spectra have several verdicts, and on how many of them all are the same.
    disputed
        The rows on which verdicts or classes differ. A new verdict settles a row.
    """

    reviewers: dict[str, int]
    shared: int
    agreed: int
    pairs: tuple[Pair, ...]
    disputed: np.ndarray

    def __str__(self) -> str:
        lines = [f"{name}: {count:,} verdicts" for name, count in self.reviewers.items()]
        if not self.shared:
            return "\n".join([*lines, "No spectrum has more than one verdict."])
        for pair in self.pairs:
            kappa = "" if np.isnan(pair.kappa) else f", Cohen's kappa {pair.kappa:.2f}"
            counts = f"{pair.agreed:,} of {pair.shared:,}"
            lines.append(f"{pair.first} and {pair.second} agree on {counts}{kappa}")
        lines.append(
            f"Of {self.shared:,} spectra with several verdicts, {self.agreed:,} agree "
            f"({self.agreed / self.shared:.0%}). Disagreements to settle: {len(self.disputed):,}."
        )
        return "\n".join(lines)


def agreement(project: Project) -> Agreement:
    """Compare the verdicts that each reviewer gave, before any dispute was settled."""
    reviewers: Counter[str] = Counter()
    tables: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros((3, 3)))
    shared = agreed = 0
    for standing in project.log.standings().values():
        said = {name: one.verdict for name, one in standing.by_reviewer.items() if one.verdict}
        reviewers.update(said.keys())
        for first, second in combinations(sorted(said), 2):
            tables[first, second][VERDICTS.index(said[first]), VERDICTS.index(said[second])] += 1
        # Two projects may have been vetted under one name.
        opinions = [one.verdict for one in standing.opinions if one.verdict]
        if len(verdicts := max(list(said.values()), opinions, key=len)) > 1:
            shared += 1
            agreed += len(set(verdicts)) == 1
    pairs = tuple(_pair(*names, counts) for names, counts in sorted(tables.items()))
    disputed = [row for row, standing in project.standings().items() if standing.disputed]
    return Agreement(
        dict(sorted(reviewers.items())), shared, agreed, pairs, np.array(disputed, int)
    )


def _pair(first: str, second: str, counts: np.ndarray) -> Pair:
    total, same = counts.sum(), counts.trace()
    chance = counts.sum(0) @ counts.sum(1) / total
    kappa = (same - chance) / (total - chance) if chance < total else np.nan
    return Pair(first, second, int(total), int(same), float(kappa))


def merge(paths: ProjectPaths, output: str | os.PathLike[str]) -> Agreement:
    """Merge projects into a new file, which shows the first one's model. They are not changed."""
    with Project(paths[0]) as first, new_file(output) as temporary:
        first.database.copy_to(temporary)
        with Project(temporary) as merged:
            return merge_into(merged, paths[1:])


def merge_into(project: Project, paths: ProjectPaths) -> Agreement:
    """Add other projects' verdicts, spectra, pixels, predictions and joined columns.

    A spectrum that the project already has gets no second row, wherever its other copy lay.
    Merging the same project twice changes nothing.
    """
    with ExitStack() as stack:
        others = [stack.enter_context(Project(path)) for path in paths]
        stack.enter_context(project.database.analysing())
        for other in others:
            if not other.path.samefile(project.path):
                with other.database.reading() as source:
                    _add_results(project, source)
                project.log.append(other.log.entries())
    if not project.columns(["predicted"])["predicted"].all():
        from spectt.inference import load_model

        # This machine may lack the project's model, or have another version of it.
        with suppress(ModelError):
            if load_model(project.model).hash == project.provenance()["model_hash"]:
                project.rejudge()
    return agreement(project)


def _add_results(project: Project, source: Connection) -> None:
    layers = {MEASUREMENTS: MEASUREMENTS, JOINED: JOINED}
    with project.database.writing() as connection:
        for judge in predictions.judges(source):
            layers[judge.layer] = predictions.register(connection, judge).layer
        for name in ("sources", "options"):
            ours, theirs = (get_setting(one, name, []) for one in (connection, source))
            if theirs:
                set_setting(connection, name, ours + [one for one in theirs if one not in ours])
        if get_setting(source, "joined"):
            set_setting(connection, "joined", True)
        if get_setting(connection, "layer") is None and layers.get(get_setting(source, "layer")):
            set_setting(connection, "layer", layers[get_setting(source, "layer")])
    _add_files(project, source)
    _fill_layers(project, source, layers)
    kept = source.execute("SELECT * FROM pixels")
    while lines := kept.fetchmany(64):
        with project.database.writing() as connection:
            pixels.save(connection, lines)


def _ids(connection: Connection, rows: np.ndarray) -> np.ndarray:
    return chunks.read(connection, LOCATIONS, ["id_high"], rows)["id_high"]


def _add_files(project: Project, source: Connection) -> None:
    """Add the files that hold a new spectrum, and unreadable files at new paths."""
    with project.database.reading() as connection:
        ours = np.sort(_ids(connection, files.in_order(connection)))
        known_options, layer = get_setting(connection, "options"), get_setting(connection, "layer")
    options = np.array([known_options.index(one) for one in get_setting(source, "options", [])])
    listed = source.execute("SELECT * FROM files WHERE count ORDER BY first")
    while lines := listed.fetchmany(500):
        paths = [os.fsdecode(line[0]) for line in lines]
        spans = [np.arange(first, first + count) for _, _, first, count in lines]
        ids = np.split(_ids(source, np.concatenate(spans)), np.cumsum(list(map(len, spans)))[:-1])
        with project.database.writing() as connection:
            known = files.lookup(connection, paths)
            added, rows = [], []
            for path, line, span, held in zip(paths, lines, spans, ids, strict=True):
                read = held.any()
                if files.among(held, ours).all() if read else path in known:
                    continue
                old = known.get(path)
                if old and old.length and _ids(connection, np.array([old.first])).any():
                    path += f"\0{held[0]}"  # One path held different spectra on two machines.
                added.append((path, line[1], len(span)))
                rows.append(span)
            if added:
                values = _own_columns(source, np.concatenate(rows))
                values["options"] = options[values["options"]]
                files.save(connection, layer, files.Findings(added, values, []))


def _own_columns(source: Connection, rows: np.ndarray) -> Rows:
    """Return rows with no prediction, apart from the causes of errors."""
    values = chunks.read(source, LOCATIONS, files.LOCATION_NAMES, rows)
    values |= chunks.read(source, MEASUREMENTS, chunks.stored_names(source, MEASUREMENTS), rows)
    judged = chunks.read(source, get_setting(source, "layer"), predictions.NAMES, rows)
    readable = judged["status"] != Status.error
    for name, column in judged.items():
        column[readable] = chunks.DECLARED[name].missing
    return values | judged


def _fill_layers(project: Project, source: Connection, layers: dict[int, int]) -> None:
    """Give each row what only the other project has worked out about its spectrum."""
    their_rows = files.in_order(source)
    their_ids = _ids(source, their_rows)
    order = np.argsort(their_ids)
    their_rows, their_ids = their_rows[order], their_ids[order]
    names = {theirs: chunks.stored_names(source, theirs) for theirs in layers}
    for chunk in range(-(-project.size // chunks.CHUNK)):
        with project.database.writing() as connection:
            ids = _ids(connection, rows := chunks.span(chunk))
            shared = files.among(ids, their_ids) & (ids != 0)
            rows, donors = rows[shared], their_rows[np.searchsorted(their_ids, ids[shared])]
            for theirs, ours in layers.items():
                _fill(connection, ours, rows, source, theirs, donors, names[theirs])
            chunks.touch(connection, rows)


def _fill(
    connection: Connection,
    ours: int,
    rows: np.ndarray,
    source: Connection,
    theirs: int,
    donors: np.ndarray,
    names: set[str],
) -> None:
    if ours == JOINED:
        lacking = _is_blank(chunks.read(connection, ours, names, rows), len(rows))
    else:
        mark = "all_indices" if ours == MEASUREMENTS else "predicted"
        given = chunks.read(source, theirs, [mark], donors)[mark]
        lacking = given > chunks.read(connection, ours, [mark], rows)[mark]
    chunks.write(
        connection, ours, rows[lacking], chunks.read(source, theirs, names, donors[lacking])
    )


def _is_blank(values: Rows, count: int) -> np.ndarray:
    blank = np.ones(count, bool)
    for name, column in values.items():
        blank &= (column != column) | (column == chunks.DECLARED[name].missing)
    return blank
