"""``spectt export``, and the options that choose rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from spectt.cli.options import Output, say
from spectt.errors import SpecTTError

if TYPE_CHECKING:
    import numpy as np

    from spectt.project.export import Selection


@Parameter(name="*", group="Rows of the table")
@dataclass(frozen=True)
class Choice:
    """Which rows go into the table.

    Parameters
    ----------
    candidates
        Only T Tauri candidates, whatever their verdict.
    accepted
        Only spectra that a reviewer accepted.
    cuts
        Only spectra that pass the paper's sample cuts, which need a Gaia catalogue.
    stars
        Add each star's number, count of spectra and combined temperature.
    per_star
        As --stars, with one row for each star: its best spectrum.
    """

    candidates: bool = False
    accepted: bool = False
    cuts: bool = False
    stars: bool = False
    per_star: bool = False

    def __post_init__(self) -> None:
        if self.candidates and self.accepted:
            raise SpecTTError("Give --candidates or --accepted, not both.")

    def selection(self, rows: "Sequence[int] | np.ndarray | None" = None) -> "Selection":
        """Return the selection, among ``rows`` if they are given."""
        from spectt.project.export import Selection

        return Selection(
            "accepted" if self.accepted else "candidates" if self.candidates else "all",
            self.cuts,
            self.stars,
            self.per_star,
            rows,
        )


def export(
    project: Path,
    /,
    *,
    output: Output,
    choice: Choice = Choice(),
    catalog: Annotated[Sequence[Path], Parameter(alias="--catalogue")] = (),
    spectra: Path | None = None,
) -> None:
    """Write a project's results as a table.

    Parameters
    ----------
    project
        The project file.
    output
        The table: .csv .ecsv .fits .vot .parquet or .mrt.
    catalog
        First join this LAMOST or Gaia table to the project. May be repeated.
    spectra
        Also copy the candidates' spectra into this folder; with --accepted, the accepted ones.
    """
    from dataclasses import replace

    from spectt.io.writers import check_output
    from spectt.project import Project, catalogue
    from spectt.project import export as exports

    check_output(output, [project, *catalog])
    selection = choice.selection()
    with Project(project) as opened:
        for match in catalogue.attach(opened, catalog) if catalog else ():
            say(match)
        if opened.unfinished:
            say(f"{project}: its last run has not finished, so spectra may be missing.")
        say(f"Wrote {exports.export(opened, output, selection):,} rows to {output}.")
        if choice.cuts:
            say(exports.cuts_report(opened))
        if spectra:
            copied = selection if choice.accepted else replace(selection, which="candidates")
            say(f"Copied {exports.copy_spectra(opened, spectra, copied):,} spectra to {spectra}.")
