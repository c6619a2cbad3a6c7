"""``spectt plot``: the vetting view as a figure, with no display."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter, validators

from spectt.cli.options import Output, Reading, say
from spectt.errors import ReadError, SpecTTError

if TYPE_CHECKING:
    import numpy as np

    from spectt.project import Project
    from spectt.result import Result

Which = Literal["candidates", "accepted", "all"]


def plot(
    path: Path,
    /,
    *,
    output: Output,
    which: Which | None = None,
    find: str = "",
    population: bool = False,
    bands: str = "paper",
    smooth: Annotated[int, Parameter(validator=validators.Number(gte=0, lte=50))] = 0,
    observed: bool = False,
    no_card: bool = False,
    model: str | None = None,
    prior: float | None = None,
    reading: Reading = Reading(),  # noqa: B008
) -> None:
    """Draw the vetting view of a spectrum, or a PDF with a page for each candidate.

    Parameters
    ----------
    path
        A spectrum, a folder, an archive or a project.
    output
        The figure: .png, .svg or .pdf. Only a PDF holds more than one spectrum.
    which
        The spectra to draw. By default the candidates, or all that --find finds.
    find
        Only spectra with this text in their file name or designation.
    population
        Draw the population diagrams instead.
    bands
        The indices to shade: paper, all, none, or names with commas between them.
    smooth
        Gaussian sigma in pixels.
    observed
        Draw observed wavelengths, not the star's rest frame.
    no_card
        Leave out the result card, for a figure as wide as a journal's page.
    model
        refined (the default), paper, or a bundle's folder. A project keeps its own.
    prior
        Share of T Tauri stars expected among cool stars (default 0.002). A project keeps its own.
    """
    from spectt.batch import Batch
    from spectt.figures import check_figure, save_pages, save_population, save_spectrum
    from spectt.figures.population import POPULATION_COLUMNS
    from spectt.figures.scene import ViewOptions
    from spectt.project import Project, is_project

    check_figure(output)
    options = ViewOptions(_band_names(bands), smooth, rest_frame=not observed)
    stored, pages = is_project(path), 1
    if stored and (model is not None or prior is not None):
        raise SpecTTError(
            f"{path}: a project is drawn with its own model and prior. To change them, run "
            "spectt classify with --project."
        )
    with Project(path if stored else None) as project:
        if not stored:
            Batch(project, [path], model=model, prior=prior, options=reading.options()).run()
        rows = _chosen(project, path, which or ("all" if population or find else None), find)
        if population:
            save_population(project.columns(POPULATION_COLUMNS, rows), output)
        elif len(rows) == 1:
            save_spectrum(project.result(rows[0]), output, options, card=not no_card)
        elif output.suffix.lower() == ".pdf":
            pages = save_pages(_results(project, rows), output, options, card=not no_card)
        else:
            raise SpecTTError(
                f"{output}: one image cannot hold {len(rows):,} spectra. End the name in .pdf for "
                "a page each, choose one with --find, or use --population."
            )
    say(f"Wrote {output}" + f" ({pages:,} pages)" * (pages > 1))


def _band_names(bands: str) -> tuple[str, ...]:
    from spectt.columns import ALL_INDICES, PAPER_INDICES

    known = {"paper": PAPER_INDICES, "all": ALL_INDICES, "none": ()}
    known |= {name.lower(): (name,) for name in ALL_INDICES}
    try:
        return tuple(name for word in bands.split(",") for name in known[word.strip().lower()])
    except KeyError as error:
        raise SpecTTError(
            f"There is no index {error}. --bands takes paper, all, none, "
            f"or any of {', '.join(ALL_INDICES)}."
        ) from None


def _chosen(project: "Project", path: Path, which: Which | None, find: str) -> "np.ndarray":
    """Return the rows to draw. A lone spectrum is drawn whether or not it is a candidate."""
    from spectt.columns import Status

    rows = project.rows(ordered=True)
    values = project.columns(("status", "flag_TTS", "verdict"), rows)
    wanted = values["status"] != Status.error
    if not wanted.any():
        causes = project.columns(["message"], rows[:1])["message"]
        raise SpecTTError(f"{path}: {causes[0] if len(rows) else 'holds no spectra.'}")
    which = which or ("all" if wanted.sum() == 1 else "candidates")
    if which != "all":
        wanted &= (
            values["flag_TTS"] == 1 if which == "candidates" else values["verdict"] == "accept"
        )
    wanted &= project.search(find)[rows]
    if not wanted.any():
        what = {"all": "spectra", "accepted": "accepted spectra"}.get(which, which)
        raise SpecTTError(
            f"{path}: has no {what} whose file name or designation holds {find!r}."
            if find
            else f"{path}: has no {what}. Use --which all to draw every spectrum."
        )
    return rows[wanted]


def _results(project: "Project", rows: "np.ndarray") -> Iterator["Result"]:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True)
    for row in track(rows, "Drawing", console=console, disable=not console.is_terminal):
        try:
            yield project.result(row)
        except ReadError as error:
            say(f"Left out: {error}")
