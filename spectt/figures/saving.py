"""Writes figures to files: whole or not at all, and never over anything but a figure."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from spectt.errors import SpecTTError
from spectt.figures.panels import View
from spectt.figures.population import DIAGRAMS, finish, project
from spectt.figures.scene import ViewOptions
from spectt.result import Result

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")

_SIGNATURES = (b"\x89PNG", b"%PDF", b"<svg")
_DEFAULT = ViewOptions()


def check_figure(path: str | Path, suffixes: Sequence[str] = FIGURE_SUFFIXES) -> None:
    """Refuse a figure that could not be written, before the work that would fill it."""
    from spectt.io.writers.output import check_place

    path = Path(path)
    if path.suffix.lower() not in suffixes:
        raise SpecTTError(f"{path}: this figure's name must end in {' or '.join(suffixes)}.")
    check_place(path)
    if path.exists():
        # Spectra are read under any name, so only the content tells an input from an old figure.
        with path.open("rb") as file:
            start = file.read(1024)
        if start and not any(signature in start for signature in _SIGNATURES):
            raise SpecTTError(f"{path}: is not a figure, and would be lost. Choose another name.")


@contextmanager
def _writing(path: str | Path, suffixes: Sequence[str] = FIGURE_SUFFIXES) -> Iterator[Path]:
    check_figure(path, suffixes)

    from spectt.figures.drawing import house_style
    from spectt.io.writers import replacing

    with house_style(), replacing(path) as temporary:
        yield temporary


def save_spectrum(
    result: Result,
    path: str | Path,
    options: ViewOptions = _DEFAULT,
    epochs: Sequence[Result] = (),
    *,
    card: bool = True,
) -> None:
    """Save the vetting view of one spectrum.

    Without the ``card`` the figure is as wide as a journal's page, at the size of its type.
    """
    with _writing(path) as temporary:
        from spectt.figures.sheets import SpectrumSheet

        SpectrumSheet(card=card).show(View(result, options, epochs)).savefig(temporary)


def save_pages(
    results: Iterable[Result],
    path: str | Path,
    options: ViewOptions = _DEFAULT,
    *,
    card: bool = True,
) -> int:
    """Save a PDF with a page for each result, and return the number of pages."""
    with _writing(path, (".pdf",)) as temporary:
        from matplotlib.backends.backend_pdf import PdfPages

        from spectt.figures.sheets import SpectrumSheet

        sheet, count = SpectrumSheet(card=card), 0
        with PdfPages(temporary) as pages:
            for result in results:
                pages.savefig(sheet.show(View(result, options)))
                count += 1
        if not count:
            raise SpecTTError(f"{path}: not written, because there is no spectrum to put in it.")
    return count


def save_population(
    rows: Mapping[str, np.ndarray], path: str | Path, diagram: str | None = None
) -> None:
    """Save one of the population diagrams, or all for which the rows have values.

    ``rows`` holds the result table's columns as plain arrays.
    """
    with _writing(path) as temporary:
        from spectt.figures.sheets import population_sheet

        clouds = [
            finish(project(DIAGRAMS[key], rows)) for key in ([diagram] if diagram else DIAGRAMS)
        ]
        panels = [
            finish(cloud.panel(cloud.axes.x_range, cloud.axes.y_range, (160, 220)))
            for cloud in clouds
            if not cloud.axes.message
        ]
        if not panels:
            raise SpecTTError(f"{path}: nothing to plot. {clouds[0].axes.message}")
        population_sheet(panels).savefig(temporary)
