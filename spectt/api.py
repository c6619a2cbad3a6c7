"""`classify`: a whole batch in one call. The command of that name runs the same steps."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spectt.batch import Batch, Outcome, Progress
from spectt.batch.listing import Paths, sources_of
from spectt.columns import DEFAULT_PRIOR
from spectt.errors import SpecTTError
from spectt.io import ReadOptions
from spectt.io.writers import check_output
from spectt.project import SUFFIX, Project, is_project

if TYPE_CHECKING:
    import numpy as np
    from astropy.table import Table

    from spectt.analysis import ModelChoice

OnePath = str | os.PathLike[str]


def classify(
    paths: Paths,
    *,
    output: OnePath | None = None,
    project: OnePath | None = None,
    model: "ModelChoice" = "refined",
    prior: float = DEFAULT_PRIOR,
    workers: int | None = None,
    all_indices: bool = False,
    catalog: OnePath | Sequence[OnePath] = (),
    scheduler: str | None = None,
    progress: Callable[[Progress], object] = lambda progress: None,
    **read_options: Any,
) -> "Table":
    """Analyse spectra, and return a row for each and for each file that could not be read.

    Parameters
    ----------
    paths
        Files, folders, tar and zip archives, wildcards, and lists of paths (``"@list.txt"``).
    output
        Also write the table here, in the format that the suffix names.
    project
        A ``.spectt`` file that keeps results and verdicts. A second call does only what is missing.
    model
        "refined", "paper", or the folder of a bundle.
    prior
        The share of T Tauri stars expected among cool stars.
    workers
        How many processes; by default one for each core.
    all_indices
        Measure all 75 indices, not only the paper's nine.
    catalog
        LAMOST or Gaia tables to join.
    scheduler
        The address or scheduler file of a Dask cluster to run on.
    progress
        Called with a `spectt.batch.Progress` about ten times a second.
    **read_options
        The fields of `spectt.io.ReadOptions`, such as ``frame="air"``.

    Returns
    -------
    astropy.table.Table
        In order of path, with units, masks and provenance.
    """
    from spectt.project import catalogue, export

    options = ReadOptions(**read_options)
    catalogues = [catalog] if isinstance(catalog, str | os.PathLike) else list(catalog)
    sources = sources_of(paths)
    with prepare(sources, output, project, model, prior, catalogues) as opened:
        batch = Batch(
            opened,
            sources,
            model=model,
            prior=prior,
            options=options,
            all_indices=all_indices or None,
            workers=workers,
            scheduler=scheduler,
            on_progress=progress,
        )
        selection = export.Selection(rows=found(batch.run(), sources))
        catalogue.attach(opened, catalogues)
        if output is not None:
            export.export(opened, output, selection)
        return export.table(opened, selection)


def prepare(
    sources: list[str],
    output: OnePath | None,
    project: OnePath | None,
    model: "ModelChoice | None",
    prior: float | None,
    catalogues: Sequence[OnePath],
) -> Project:
    """Refuse what would fail only after the work, and then open or make the project."""
    from spectt.analysis import check_prior
    from spectt.inference import load_model
    from spectt.project.catalogue import check_catalogues

    inputs = [source.removeprefix("@") for source in sources]
    if inputs and not any(map(os.path.lexists, inputs)):
        raise SpecTTError(f"{inputs[0]}: there is no such file or folder.")
    if project is not None and not is_project(project):
        raise SpecTTError(f"{project}: the name of a project file ends in {SUFFIX}.")
    if output is not None:
        check_output(Path(output), [*inputs, *map(Path, catalogues)])
    if prior is not None:
        check_prior(prior)
    if model is not None:
        load_model(model)
    check_catalogues(catalogues)
    return Project(project, create=bool(sources))


def found(outcome: Outcome, sources: list[str]) -> "np.ndarray":
    """Return a batch's rows, refusing to take an empty table for a result."""
    if not len(outcome.rows):
        raise SpecTTError(
            f"No spectra were found in {', '.join(sources[:3]) or 'the paths given'}."
        )
    return outcome.rows
