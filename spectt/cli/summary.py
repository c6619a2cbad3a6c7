"""What ``spectt classify`` says about its results."""

import os
from collections.abc import Iterable
from typing import TextIO

import numpy as np

from spectt.batch import Outcome
from spectt.columns import Caution, Status
from spectt.project import Project
from spectt.result import row_values

_ERRORS_SHOWN = 5
#: Up to this many spectra are all listed, candidates or not.
_FEW = 20

_STATUSES = {
    Status.ok: "ok",
    Status.out_of_range: "out of the model's range",
    Status.unusable: "unusable",
    Status.error: "not read",
}
_FORMATS = {
    "Teff": ".0f",
    "e_Teff": ".0f",
    "SpT": "",
    "EW_Li": ".2f",
    "EW_Ha": ".1f",
    "snr": ".0f",
    "p": ".3f",
}


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _plain(text: str) -> str:
    """Keep a file's name or header from steering the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)


def print_summary(project: Project, outcome: Outcome, stream: TextIO) -> int:
    """Print the counts and the first errors, and return how many spectra were read."""
    values = project.columns(("status", "flag_TTS", "flag_CTTS", "warnings"), outcome.rows)
    counts = {status: int((values["status"] == status).sum()) for status in Status}
    parts = [f"{counts[status]:,} {words}" for status, words in _STATUSES.items() if counts[status]]
    lines = [f"{_counted(len(outcome.rows), 'row')}: {', '.join(parts)}."]
    if outcome.reused:
        lines[0] += f" The project already held {_counted(outcome.reused, 'file')}."
    candidates = values["flag_TTS"] == 1
    classical = (candidates & (values["flag_CTTS"] == 1)).sum()
    emitters = int(np.count_nonzero(values["warnings"] & np.uint32(Caution.emission_line_star)))
    lines.append(
        f"{_counted(int(candidates.sum()), 'T Tauri candidate')} ({classical:,} classical) and "
        f"{_counted(emitters, 'other emission-line star')}, "
        f"by the model {project.provenance()['model']}."
    )
    if waiting := int((project.columns(["predicted"])["predicted"] == 0).sum()):
        lines.append(f"This model has yet to see {_counted(waiting, 'other row')} of the project.")
    unread = outcome.rows[values["status"] == Status.error]
    failures = project.columns(("file", "message"), unread[:_ERRORS_SHOWN])
    lines += [f"  {file}: {message}" for file, message in zip(*failures.values(), strict=True)]
    if len(unread) > _ERRORS_SHOWN:
        lines.append(f"  and {len(unread) - _ERRORS_SHOWN:,} more; the table names each cause")
    print(*map(_plain, lines), sep="\n", file=stream)
    return len(outcome.rows) - len(unread)


def print_candidates(project: Project, rows: np.ndarray) -> None:
    """Print the candidates among the rows, the likeliest first, or all rows if they are few."""
    values = project.columns(("status", "flag_TTS", "p"), rows)
    shown = values["status"] != Status.error if len(rows) <= _FEW else values["flag_TTS"] == 1
    rows = rows[shown][np.argsort(-values["p"][shown], kind="stable")]
    if not len(rows):
        return
    names = ("file", "status", "message", "warnings", "flag_TTS", "flag_CTTS", "verdict", *_FORMATS)
    columns = project.columns(names, rows)
    start = _shared_folder(columns["file"].tolist())
    table = [["file", *_FORMATS, "class", "remarks"]]
    for row in (row_values(columns, place) for place in range(len(rows))):
        numbers = (
            format(row[n], form) if row[n] not in (None, "") else "-"
            for n, form in _FORMATS.items()
        )
        kind = {1: "CTTS", 0: "WTTS", None: "TTS"}[row["flag_CTTS"]] if row["flag_TTS"] else "-"
        remarks = ", ".join(filter(None, (row["verdict"], row["message"], *row["warnings"])))
        table.append([_plain(row["file"][start:]), *numbers, kind, _plain(remarks)])
    print("", *_aligned(table), sep="\n")


def _aligned(table: list[list[str]]) -> Iterable[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for file, *cells, remarks in table:
        yield "  ".join(
            [file.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), remarks]
        ).rstrip()


def _shared_folder(files: list[str]) -> int:
    """Return how many characters the folder that holds all the files takes up."""
    first, last = min(files), max(files)
    same = next(
        (i for i, (a, b) in enumerate(zip(first, last, strict=False)) if a != b), len(first)
    )
    return first.rfind(os.sep, 0, same) + 1
