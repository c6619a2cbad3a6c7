"""What fills and changes a project: opening things, batches, joins, merges and models."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from spectt.errors import ReadError, SpecTTError
from spectt.gui.state import autosave
from spectt.gui.state.events import Event, Lane
from spectt.gui.state.jobs import Job
from spectt.gui.state.session import Session
from spectt.io import ReadOptions, read_all
from spectt.project import Project, is_project

if TYPE_CHECKING:
    from spectt.training.retrain import Retrained

DEMO_SPECTRA = 300


class Question(NamedTuple):
    """Files that cannot be read until the user says what ``option`` is, beyond those ``given``."""

    option: str
    choices: tuple[str, ...]
    files: list[str]
    message: str
    given: dict[str, Any]


class _Ending(NamedTuple):
    """What a batch leaves to say and to show."""

    notes: list[str]
    question: Question | None
    candidates: int
    first: int | None


class Analysing:
    """Starts the jobs that change results.

    Attributes
    ----------
    asked, merged, retrained, noted
        Events with a `Question`, an ``Agreement``, a ``Retrained``, and a text worth reading.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self.asked, self.merged, self.retrained, self.noted = (Event() for _ in range(4))
        self.question: Question | None = None

    def open(self, paths: Sequence[str]) -> None:
        """Open a project file, and add spectra, folders, archives and catalogues to the project."""
        from spectt.batch.listing import sources_of

        session = self._session
        projects = [path for path in paths if is_project(path)]
        others = [path for path in paths if path not in projects]
        if len(projects) > 1:
            raise SpecTTError("Open one project, then add the others with File, Merge projects.")
        sources = sources_of(others)
        for source in sources:
            if not os.path.lexists(source.removeprefix("@")):
                raise SpecTTError(f"{source}: there is no such file or folder.")
        if projects:
            self._use(Project(projects[0], create=bool(sources)))
        elif sources and (session.project is None or session.simulated):
            self._use_automatic(sources, Path(sources[0]).name)
        if sources:
            self.analyse(sources)

    def open_demo(self) -> None:
        """Simulate a small survey and analyse it."""
        project = self._use_automatic([str(_demo_folder(None))], "Demo")
        project.remember("simulated", True)
        folder = _demo_folder(project.path.parent if autosave.is_at_risk(project) else None)

        def simulate(job: Job) -> None:
            from spectt.training.simulate import write_simulated

            if len(list(folder.glob("*.gz"))) != DEMO_SPECTRA:
                write_simulated(folder, DEMO_SPECTRA)

        self._session.jobs.start(Job("Simulating", simulate, lambda _: self.analyse([str(folder)])))

    def analyse(self, sources: list[str] | None = None, options: ReadOptions | None = None) -> None:
        """Run a batch on some sources, or else finish the project's own."""
        session, project = self._session, self._session.project
        assert project
        work = partial(_run_batch, project, sources, options, (session.model, session.prior))
        again = partial(self.analyse, sources, options)
        ended = partial(self._ended, len(session.vetting.done))
        session.jobs.start(Job("Analysing", work, ended, again=again))

    def answer(self, question: Question, choice: str) -> None:
        """Read the files of a question again, with the option that the user chose."""
        self.question = None
        options: dict[str, Any] = question.given | {question.option: choice}
        self.analyse(question.files, ReadOptions(**options))

    def set_model(self, model: str | None = None, prior: float | None = None, **query: Any) -> None:
        """Switch the model or the prior: from stored measurements, or else by a new batch.

        ``query`` holds changes to make to the table's query afterwards.
        """
        session, project = self._session, self._session.project
        chosen = session.model, session.prior

        def work(job: Job) -> int:
            from spectt.inference import load_model

            if project is None:
                load_model(model or chosen[0])
                return 0
            model_now, prior_now = _settings(project, chosen)
            return project.rejudge(model or model_now, prior or prior_now, job.step)

        def done(left: int) -> None:
            session.model, session.prior = model or session.model, prior or session.prior
            session.read_settings()
            session.browser.ask(**query)
            session.said(f"Model {Path(session.model).name}, prior {session.prior:g}")
            if left and session.project:
                self.analyse()

        session.interrupt(Job("Ranking again", work, done))

    def merge(self, paths: Sequence[str]) -> None:
        """Add other reviewers' projects to this one."""
        session, project = self._session, self._session.project
        assert project

        def work(job: Job) -> object:
            from spectt.project.merge import merge_into

            return merge_into(project, paths)

        def done(agreement: object) -> None:
            session.browser.verdicts_changed()
            session.browser.ask()
            session.vetting.changed()
            self.merged(agreement)

        session.interrupt(Job("Merging", work, done))

    def retrain(self) -> None:
        """Fit a model to the verdicts, to be shown by `retrained` before anything changes."""
        project = self._session.project
        assert project

        def work(job: Job) -> "Retrained":
            from spectt.training.retrain import retrain_project

            return retrain_project(project)

        def done(retrained: "Retrained") -> None:
            if self._session.project is project:
                self.retrained(retrained)

        self._session.jobs.start(Job("Retraining", work, done, Lane.OUTPUT))

    def adopt(self, retrained: "Retrained") -> None:
        """Save a retrained model, and rank the unvetted candidates by it."""
        session = self._session
        assert session.project
        folder = autosave.model_folder(session.project)
        self.noted(f"The retrained model is saved in {retrained.save(folder)}.")
        self.set_model(
            str(folder),
            group="candidates",
            picked=None,
            search="",
            unvetted=True,
            sort="p",
            descending=True,
        )

    def _use(self, project: Project) -> None:
        self.question = None
        self._session.use(project)

    def _use_automatic(self, sources: list[str], name: str) -> Project:
        earlier = autosave.find(sources)
        project = Project(earlier) if earlier else autosave.create(name)
        self._use(project)
        if earlier:
            self._session.said("These spectra were open before: going on where you were.")
        if autosave.is_at_risk(project):
            self.noted(
                "Your home folder cannot be written, so verdicts go to the temporary folder. "
                "Use File, Save project as to keep them."
            )
        return project

    def _ended(self, verdicts_before: int, ending: _Ending) -> None:
        session, browser = self._session, self._session.browser
        # Someone who has been vetting meanwhile must not lose the spectrum from under their keys.
        if ending.first is not None and len(session.vetting.done) == verdicts_before:
            browser.ask(ending.first, group="all", picked=None, search="", ranges={}, warning=0)
        elif not ending.candidates and browser.query.group == "candidates":
            browser.ask(group="all")
        if ending.notes:
            self.noted("\n".join(ending.notes))
        self.question = ending.question
        if ending.question:
            self.asked(ending.question)


def _demo_folder(parent: Path | None) -> Path:
    return ((parent or autosave.data_folder()) / "demo").resolve()


def _settings(project: Project, chosen: tuple[str, float]) -> tuple[str, float]:
    """Return the project's model and prior; if it has none yet, those chosen beforehand."""
    return (project.model, project.prior) if project.provenance() else chosen


def _is_catalogue(source: str) -> bool:
    """Tell a catalogue from a spectrum, whose file may have positions in it too."""
    from spectt.batch import is_archive
    from spectt.project.catalogue import is_catalogue

    if is_archive(source) or not Path(source).is_file():
        return False
    try:
        read_all(source)
    except ReadError:
        return is_catalogue(source)
    return False


def _run_batch(
    project: Project,
    sources: list[str] | None,
    options: ReadOptions | None,
    chosen: tuple[str, float],
    job: Job,
) -> _Ending:
    from spectt.batch import Batch, is_archive
    from spectt.project.catalogue import attach

    catalogues = []
    for source in sources or ():
        job.step()
        catalogues += [source] * _is_catalogue(source)
    spectra = sources and [source for source in sources if source not in catalogues]
    first = None
    if spectra != []:
        model, prior = _settings(project, chosen)
        rows = job.drive(Batch(project, spectra, model=model, prior=prior, options=options))
        if spectra and not len(rows):
            raise SpecTTError(f"No spectra were found in {', '.join(spectra[:3])}.")
        # Whoever opens single files wants to see them, candidates or not.
        if spectra and all(Path(one).is_file() and not is_archive(one) for one in spectra):
            first = int(rows[0])
    elif not project.size:
        raise SpecTTError(f"{catalogues[0]} is a catalogue. Open spectra first, then add it.")
    job.title = "Joining catalogues"
    matches = attach(project, catalogues, lambda rows: job.step())
    flags = project.columns(["flag_TTS"])["flag_TTS"]
    return _Ending([*map(str, matches)], _question(project), int((flags == 1).sum()), first)


def _question(project: Project) -> Question | None:
    """Return the first thing that unread files need to be told."""
    rows = project.rows()
    rows = rows[project.columns(["id_high"], rows)["id_high"] == 0]
    unread = project.columns(("needs_option", "choices", "file", "message", "options"), rows)
    waiting = np.flatnonzero(unread["needs_option"] != "")
    if not len(waiting):
        return None
    first = {name: column[waiting[0]] for name, column in unread.items()}
    alike = np.all([unread[n] == first[n] for n in ("needs_option", "choices", "options")], axis=0)
    lengths = project.columns(["archive_length"], rows[alike])["archive_length"].tolist()
    files = {
        file[: length or None] for file, length in zip(unread["file"][alike], lengths, strict=True)
    }
    return Question(
        first["needs_option"],
        tuple(first["choices"].split("|")),
        sorted(files),
        first["message"],
        project.setting("options")[first["options"]],
    )
