"""``spectt classify``."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from spectt.cli.export import Choice
from spectt.cli.options import Reading, say
from spectt.errors import SpecTTError

if TYPE_CHECKING:
    from spectt.project import Project

#: The results of this many files are not thrown away because their table failed.
_WORTH_KEEPING = 1000


def classify(
    paths: Sequence[str] = (),
    /,
    *,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    project: Path | None = None,
    model: str | None = None,
    workers: int | None = None,
    prior: float | None = None,
    all_indices: bool = False,
    catalog: Annotated[Sequence[Path], Parameter(alias="--catalogue")] = (),
    scheduler: str | None = None,
    choice: Choice = Choice(),  # noqa: B008
    reading: Reading = Reading(),  # noqa: B008
) -> int:
    """Analyse files, folders and archives, with no display.

    Parameters
    ----------
    paths
        Files, folders, tar or zip archives, or @FILE for a list of paths. With none, go on with
        the paths and settings of --project.
    output
        The table: .csv .ecsv .fits .vot .parquet or .mrt. Without it, print the candidates.
    project
        Keep results and verdicts in this .spectt file. A second run does only what is missing.
    model
        refined (the default), paper, or the folder of a model.
    workers
        How many processes; by default one for each core.
    prior
        The share of T Tauri stars expected among cool stars: 0.002 by default, and far higher in
        Taurus or Orion.
    all_indices
        Measure all 75 indices, not only the paper's nine.
    catalog
        Join this LAMOST or Gaia table. May be repeated.
    scheduler
        Run on the Dask cluster with this address or scheduler file.
    """
    from spectt.api import found, prepare
    from spectt.batch import Batch
    from spectt.batch.listing import sources_of
    from spectt.cli.progress import progress_display
    from spectt.cli.summary import print_candidates, print_summary
    from spectt.columns import DEFAULT_PRIOR
    from spectt.project import catalogue, export

    if not (paths or project):
        raise SpecTTError("Give the files, folders or archives to analyse: spectt classify PATH")
    if paths:  # The command alone decides the table, whatever the project was last used for.
        model, prior = model or "refined", DEFAULT_PRIOR if prior is None else prior
    sources = sources_of(paths)
    with prepare(sources, output, project, model, prior, catalog) as opened:
        if choice.cuts and not (catalog or opened.setting("joined")):
            raise SpecTTError("--cuts needs Gaia's parallaxes. Join them with --catalog.")
        try:
            with progress_display() as show:
                outcome = Batch(
                    opened,
                    sources or None,
                    model=model,
                    prior=prior,
                    options=reading.options() if paths or reading != Reading() else None,
                    all_indices=all_indices or None,
                    workers=workers,
                    scheduler=scheduler,
                    on_progress=show,
                ).run()
        except KeyboardInterrupt:
            kept = f"Run the same command to go on: {project} keeps what is done."
            say("Stopped.", kept if project else "With --project, a stopped run can go on later.")
            raise
        selection = choice.selection(found(outcome, sources or opened.sources))
        try:
            for match in catalogue.attach(opened, catalog):
                say(match)
            read = print_summary(opened, outcome, sys.stderr if output else sys.stdout)
            if choice.cuts:
                say(export.cuts_report(opened))
            if output:
                say(f"Wrote {export.export(opened, output, selection):,} rows to {output}.")
            else:
                print_candidates(opened, export.select(opened, selection)[0])
        except SpecTTError:
            _rescue(opened, outcome.analysed)
            raise
    return 0 if read else 1


def _rescue(project: "Project", analysed: int) -> None:
    """Keep a temporary project whose table failed, if it took long to fill."""
    if project.temporary and analysed >= _WORTH_KEEPING:
        project.preserve()
        say(f"The results are kept for now. Use: spectt export {project.path} -o TABLE")
