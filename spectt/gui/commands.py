"""The actions that ask the user something first. No dialog blocks: a batch goes on beneath it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QFileDialog

from spectt.errors import SpecTTError
from spectt.figures import FIGURE_SUFFIXES
from spectt.gui import dialogs
from spectt.gui.links import web
from spectt.gui.plots import band_picker
from spectt.gui.state import outputs
from spectt.gui.state.events import Lane
from spectt.gui.state.jobs import Job
from spectt.project import SUFFIX

if TYPE_CHECKING:
    from spectt.gui.window import Window
    from spectt.project.export import Selection
    from spectt.project.merge import Agreement
    from spectt.training.retrain import Retrained

_Mode = QFileDialog.FileMode
_PROJECTS = f"SpecTT projects (*{SUFFIX})"
_FIGURES = {suffix: suffix[1:].upper() for suffix in FIGURE_SUFFIXES}


def _file_dialog(w: "Window", title: str, chosen: Callable[[list[str]], object]) -> QFileDialog:
    dialog = QFileDialog(w, title, str(w.settings.value("folder", "")))

    def accepted() -> None:
        w.settings.setValue("folder", dialog.directory().absolutePath())
        chosen(dialog.selectedFiles())

    dialog.accepted.connect(lambda: w.attempt(accepted))
    return dialog


def _choose(
    w: "Window", title: str, mode: _Mode, chosen: Callable[[list[str]], object], kinds: str = ""
) -> None:
    dialog = _file_dialog(w, title, chosen)
    dialog.setFileMode(mode)
    if kinds:
        dialog.setNameFilter(kinds)
    dialogs.show(dialog)


def _choose_output(
    w: "Window", title: str, name: str, formats: dict[str, str], chosen: Callable[[Path], object]
) -> None:
    """Ask for a file to write, in one of the formats, which are given by suffix."""
    dialog = _file_dialog(w, title, lambda paths: chosen(Path(paths[0])))
    suffixes = {f"{text} (*{suffix})": suffix for suffix, text in formats.items()}
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite, SUFFIX in formats)  # Never replaced.
    dialog.setNameFilters(list(suffixes))
    dialog.setDefaultSuffix(next(iter(formats)))
    dialog.filterSelected.connect(lambda text: dialog.setDefaultSuffix(suffixes[text]))
    dialog.selectFile(name + next(iter(formats)))
    dialogs.show(dialog)


def open_folder(w: "Window") -> None:
    """Analyse a folder."""
    _choose(w, "Open a folder of spectra", _Mode.Directory, w.open)


def open_files(w: "Window") -> None:
    """Open whatever can be opened."""
    _choose(w, "Open spectra, archives, catalogues or a project", _Mode.ExistingFiles, w.open)


def add_catalogue(w: "Window") -> None:
    """Join tables to the project."""
    _choose(w, "Add Gaia or LAMOST tables", _Mode.ExistingFiles, w.open)


def merge(w: "Window") -> None:
    """Merge other reviewers' projects into this one."""
    _choose(w, "Merge projects into this one", _Mode.ExistingFiles, w.analysing.merge, _PROJECTS)


def load_model(w: "Window") -> None:
    """Switch to a bundle of the user's own."""
    _choose(w, "Choose a model's folder", _Mode.Directory, lambda p: w.analysing.set_model(p[0]))


def save_as(w: "Window") -> None:
    """Give the project a name."""

    def save(path: Path) -> None:
        w.session.save_as(path if path.suffix.lower() == SUFFIX else Path(f"{path}{SUFFIX}"))

    _choose_output(w, "Save project as", "survey", {SUFFIX: "SpecTT projects"}, save)


def export(w: "Window") -> None:
    """Ask which rows to export and as what, and then where."""
    from spectt.io.writers import FORMATS

    session = w.session

    def chosen(kind: str, selection: "Selection") -> None:
        name = "spectra" if selection.which == "all" else selection.which
        if kind == "copies":
            title = "Copy the spectra into a folder"
            _choose(
                w,
                title,
                _Mode.Directory,
                lambda p: outputs.copy_spectra(session, Path(p[0]), selection),
            )
        else:
            write = outputs.save_pages if kind == ".pdf" else outputs.export_table
            formats = {kind: FORMATS.get(kind, "PDF")}
            _choose_output(w, "Export", name, formats, lambda path: write(session, path, selection))

    joined = bool(session.project and session.project.setting("joined"))
    dialogs.show(dialogs.ExportDialog(w, session.browser.listing, joined, chosen))


def save_figure(w: "Window") -> None:
    """Save the spectrum as it is shown."""

    def save(path: Path) -> None:
        outputs.save_spectrum(w.session, path, w.bench.view.options)

    _choose_output(w, "Save figure", "spectrum", _FIGURES, save)


def save_diagram(w: "Window") -> None:
    """Save the population diagram that is shown; from the contact sheet, all of them."""

    def save(path: Path) -> None:
        outputs.save_population(w.session, path, w.bench.diagram)

    _choose_output(w, "Save figure", w.bench.diagram or "population", _FIGURES, save)


def set_prior(w: "Window") -> None:
    """Ask for the share of T Tauri stars to expect."""
    dialogs.show(dialogs.PriorDialog(w, w.session.prior, lambda p: w.analysing.set_model(prior=p)))


def set_limits(w: "Window") -> None:
    """Ask for the ranges that rows must be within."""
    dialogs.show(dialogs.LimitsDialog(w, w.session.browser))


def set_reviewer(w: "Window") -> None:
    """Ask for the name that signs verdicts."""

    def chosen(name: str) -> None:
        w.session.vetting.reviewer = name
        w.settings.setValue("reviewer", name)

    dialogs.show(dialogs.reviewer(w, w.session.vetting.reviewer, chosen))


def ask_question(w: "Window") -> None:
    """Ask what unread files do not say."""
    if question := w.analysing.question:
        dialogs.show(
            dialogs.question(w, question, lambda choice: w.analysing.answer(question, choice))
        )


def show_agreement(w: "Window") -> None:
    """Compare the reviewers of this project."""
    from spectt.project.merge import agreement

    if project := w.session.project:
        job = Job("Comparing", lambda job: agreement(project), w.analysing.merged, Lane.OUTPUT)
        w.session.jobs.start(job)


def report_agreement(w: "Window", agreement: "Agreement") -> None:
    """Show how far reviewers agree, and offer the queue of disagreements."""

    def queue() -> None:
        w.session.browser.ask(group="disputed", picked=None, unvetted=False)

    dialogs.show(dialogs.agreement(w, agreement, queue))


def report_retraining(w: "Window", retrained: "Retrained") -> None:
    """Show old against new, and let the user adopt the new."""
    dialogs.show(dialogs.retraining(w, retrained, lambda: w.attempt(w.analysing.adopt, retrained)))


def show_keys(w: "Window") -> None:
    """List the keys."""
    from spectt.gui.actions import key_list

    dialogs.show(dialogs.keys(w, key_list()))


def show_about(w: "Window") -> None:
    """Say what this is."""
    dialogs.show(dialogs.about(w))


def choose_bands(w: "Window") -> None:
    """Ask which of the 75 indices to shade."""
    bands = band_picker.choose_bands(w, w.bench.view.options.bands)
    if bands is not None:
        w.bench.set_view(bands=bands)


def next_unvetted(w: "Window") -> None:
    """Go to the next spectrum with no verdict."""
    if (row := next(w.session.browser.unvetted(), None)) is None:
        w.session.said("No other unvetted spectra are in this list.")
    else:
        w.session.browser.select(row)


def toggle_unvetted(w: "Window") -> None:
    """Hide or show the rows that have a verdict."""
    w.session.browser.ask(unvetted=not w.session.browser.query.unvetted)


def toggle_epochs(w: "Window") -> None:
    """Overlay the star's other spectra, or stop."""
    spectra = w.session.spectra
    spectra.show_epochs(not spectra.overlay_epochs)
    if spectra.overlay_epochs and not spectra.epochs:
        w.session.said("Other epochs will be overlaid. This star has none in the project.")


def pause(w: "Window") -> None:
    """Pause or resume the batch."""
    for job in w.session.jobs.analysing[:1]:
        job.toggle_pause()


def cancel(w: "Window") -> None:
    """Stop the job whose progress is shown, and those that wait for it."""
    jobs = w.session.jobs
    if shown := jobs.shown:
        jobs.cancel([job for job in jobs.queue if job.lane == shown.lane])


def look_up(service: str, w: "Window") -> None:
    """Open the star's position in the browser."""
    session = w.session
    if session.simulated:
        raise SpecTTError("This star is simulated, so there is nothing at its position.")
    columns, row = session.browser.listing.columns, session.browser.current
    assert row is not None
    position: dict[str, Any] = {name: columns[name].item(row) for name in ("RA", "DEC")}
    url = (web.simbad_url if service == "simbad" else web.aladin_url)(position)
    if not QDesktopServices.openUrl(QUrl(url)):
        raise SpecTTError(f"No browser could be started. The address is {url}")


def send_table(w: "Window") -> None:
    """Send the table's rows to TOPCAT, and from then on the selection."""
    project, rows = w.session.project, w.session.browser.listing.order
    assert project
    w.bench.samp().send_table(project.chunks(None, rows), rows, project.path.stem)
