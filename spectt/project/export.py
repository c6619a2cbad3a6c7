"""Exporting a project: choosing the rows, and passing them to a table."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from spectt.columns import CATALOGUE, Rows
from spectt.errors import SpecTTError
from spectt.io.writers import check_output, to_table, write_table
from spectt.project import copies
from spectt.project.catalogue import stars
from spectt.project.store import Project

if TYPE_CHECKING:
    from astropy.table import Table

Progress = Callable[[int, int], object]


@dataclass(frozen=True, eq=False)
class Selection:
    """Which rows to export.

    Attributes
    ----------
    which
        "candidates" have ``flag_TTS`` 1, whatever their verdict; "accepted" have that verdict.
    cuts
        Only those that pass the paper's sample cuts.
    stars
        Add the columns that combine the spectra of each star.
    per_star
        Add those, and keep only the best of each star's selected spectra.
    rows
        Only among these rows of the project, and in their order.
    """

    which: Literal["all", "candidates", "accepted"] = "all"
    cuts: bool = False
    stars: bool = False
    per_star: bool = False
    rows: Sequence[int] | np.ndarray | None = None


ALL = Selection()


def export(
    project: Project,
    path: str | os.PathLike[str],
    selection: Selection = ALL,
    inputs: Iterable[str | Path] = (),
    progress: Progress | None = None,
) -> int:
    """Write a table in the format that the suffix names, and return its number of rows.

    It overwrites none of ``inputs``, nor the project, its spectra or its catalogues.
    ``progress(done, total)`` may raise to cancel, which leaves any earlier file as it was.
    """
    sources = (source.removeprefix("@") for source in project.sources)
    inputs = [*inputs, project.path, *sources, *project.setting("catalogues", [])]
    check_output(Path(path), inputs)
    numbers, extra = select(project, selection)
    check_output(Path(path), rows=len(numbers))
    chunks = _chunks(project, numbers, extra, progress)
    return write_table(Path(path), chunks, _provenance(project, selection))


def table(project: Project, selection: Selection = ALL) -> "Table":
    """Return what `export` would write, as an astropy table."""
    numbers, extra = select(project, selection)
    rows = project.columns(_names(project), numbers)
    return to_table(rows | extra, _provenance(project, selection))


def copy_spectra(
    project: Project,
    folder: str | os.PathLike[str],
    selection: Selection = Selection("candidates"),
    progress: Progress | None = None,
) -> int:
    """Copy the selected spectra into a folder, overwriting nothing, and return their number."""
    return copies.copy_spectra(project, Path(folder), select(project, selection)[0], progress)


def cuts_report(project: Project) -> str:
    """Return a line that says how many spectra the sample cuts leave out, and why."""
    unknown, failed, passed = np.bincount(
        project.columns(["flag_cuts"])["flag_cuts"] + 1, minlength=3
    )
    return (
        f"Sample cuts: {passed:,} spectra pass, {failed:,} fail, and {unknown:,} lack the S/N, "
        "parallax, RUWE or fidelity to tell."
    )


def select(project: Project, selection: Selection) -> tuple[np.ndarray, Rows]:
    """Return the numbers of the selected rows, and their per-star columns if those are wanted."""
    if selection.cuts and not project.setting("joined"):
        raise SpecTTError(
            "The sample cuts need Gaia's parallax, its error and RUWE. Join them with --catalog."
        )
    given = selection.rows
    numbers = project.rows(ordered=True) if given is None else np.asarray(given, "i8")
    conditions = {
        "flag_TTS": 1 if selection.which == "candidates" else None,
        "verdict": "accept" if selection.which == "accepted" else None,
        "flag_cuts": 1 if selection.cuts else None,
    }
    for name, wanted in conditions.items():
        if wanted is not None:
            numbers = numbers[project.columns([name], numbers)[name] == wanted]
    if not (selection.stars or selection.per_star):
        return numbers, {}
    # A star's temperature draws on all its spectra, also those that are not selected.
    everything = project.rows(ordered=True)
    combined = stars.star_columns(project.columns(stars.NEEDED, everything))
    place = np.full(project.size, -1)
    place[everything] = np.arange(len(everything))
    numbers = numbers[place[numbers] >= 0]
    if selection.per_star:
        numbers = numbers[_best_of_each(project, numbers, combined["star"][place[numbers]])]
    return numbers, {name: values[place[numbers]] for name, values in combined.items()}


def _best_of_each(project: Project, numbers: np.ndarray, star: np.ndarray) -> np.ndarray:
    """Return the place of each star's best spectrum, in order. Files never read are no stars."""
    rows = project.columns(("verdict", "flag_TTS", "Teff", "snr", "id_high"), numbers)
    worse = (
        rows["verdict"] != "accept",
        rows["verdict"] == "reject",
        rows["flag_TTS"] < 0,
        np.isnan(rows["Teff"]),
        -rows["snr"],
    )
    order = np.lexsort((*reversed(worse), star))
    best = np.sort(order[np.diff(star[order], prepend=-1) != 0])
    return best[rows["id_high"][best] != 0]


def _names(project: Project) -> list[str]:
    if project.setting("joined"):
        return list(project.names())
    empty = {column.name for column in CATALOGUE} - {"flag_GaiaCMD"}
    return [name for name in project.names() if name not in empty]


def _chunks(
    project: Project, numbers: np.ndarray, extra: Rows, progress: Progress | None
) -> Iterator[Rows]:
    done = 0
    for rows in project.chunks(_names(project), numbers):
        start, done = done, done + len(rows["file"])
        yield rows | {name: values[start:done] for name, values in extra.items()}
        if progress:
            progress(done, len(numbers))


def _provenance(project: Project, selection: Selection) -> dict[str, str]:
    steps = {"sample cuts": selection.cuts, "one row for each star": selection.per_star}
    said = {
        "catalogues": ", ".join(Path(path).name for path in project.setting("catalogues", [])),
        "selection": ", ".join([selection.which, *(step for step in steps if steps[step])]),
    }
    return project.provenance() | {key: text for key, text in said.items() if text}
