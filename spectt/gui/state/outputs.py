"""What leaves the window: tables, copies of spectra and figures, all made in the background."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from spectt import figures
from spectt.errors import ReadError, SpecTTError
from spectt.figures.scene import ViewOptions
from spectt.gui.state.events import Lane
from spectt.gui.state.jobs import Job
from spectt.gui.state.session import Session
from spectt.project import Project
from spectt.result import Result

if TYPE_CHECKING:
    from spectt.project.export import Selection


def _start(session: Session, title: str, work: Callable[[Project, Job], str]) -> None:
    project = session.project
    assert project
    session.jobs.start(Job(title, lambda job: work(project, job), session.said, Lane.OUTPUT))


def export_table(session: Session, path: Path, selection: "Selection") -> None:
    """Write a table in the format that the suffix names."""

    def work(project: Project, job: Job) -> str:
        from spectt.project.export import export

        return f"Wrote {export(project, path, selection, progress=job.step):,} rows to {path}"

    _start(session, "Exporting", work)


def copy_spectra(session: Session, folder: Path, selection: "Selection") -> None:
    """Copy the selected spectra into a folder."""

    def work(project: Project, job: Job) -> str:
        from spectt.project.export import copy_spectra

        return f"Copied {copy_spectra(project, folder, selection, job.step):,} spectra to {folder}"

    _start(session, "Copying", work)


def save_spectrum(session: Session, path: Path, options: ViewOptions) -> None:
    """Draw the spectrum on screen as a figure."""
    row, epochs = session.spectra.row, session.spectra.epoch_results()
    if session.spectra.result is None or row is None:
        raise SpecTTError("There is no spectrum on screen to draw.")

    def work(project: Project, job: Job) -> str:
        figures.save_spectrum(project.result(row), path, options, epochs)
        return f"Wrote {path}"

    _start(session, "Drawing", work)


def save_population(session: Session, path: Path, diagram: str | None) -> None:
    """Draw one population diagram, or all, with the rows that the window plots."""
    listing = session.browser.listing

    def work(project: Project, job: Job) -> str:
        rows = {name: column[listing.passes] for name, column in listing.columns.items()}
        figures.save_population(rows, path, diagram)
        return f"Wrote {path}"

    _start(session, "Drawing", work)


def save_pages(session: Session, path: Path, selection: "Selection") -> None:
    """Write a PDF with a page for each selected spectrum that can be read."""

    def work(project: Project, job: Job) -> str:
        from spectt.project.export import select

        rows = select(project, selection)[0]
        pages = figures.save_pages(_results(project, rows, job), path)
        unread = f"; {len(rows) - pages:,} spectra could not be read" * (pages < len(rows))
        return f"Wrote {pages:,} pages to {path}{unread}"

    _start(session, "Drawing", work)


def _results(project: Project, rows: np.ndarray, job: Job) -> Iterator[Result]:
    for done, row in enumerate(rows.tolist()):
        job.step(done, len(rows))
        try:
            yield project.result(row)
        except ReadError:
            continue
