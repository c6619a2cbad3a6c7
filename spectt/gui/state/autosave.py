"""The project files that hold results and verdicts until the user chooses a name."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import platformdirs

from spectt.errors import ProjectError
from spectt.project import SUFFIX, Project

#: Automatic projects beyond this many are deleted, unless they hold a verdict or a note.
_KEPT = 5


def data_folder() -> Path:
    """Return the folder for settings, automatic projects and retrained models."""
    return platformdirs.user_data_path("spectt", appauthor=False)


def _folders() -> tuple[Path, Path]:
    return data_folder() / "projects", Path(tempfile.gettempdir())


def is_automatic(project: Project) -> bool:
    """Tell whether the user has yet to choose a name for a project."""
    return bool(project.setting("automatic") == str(project.path))


def is_at_risk(project: Project) -> bool:
    """Tell whether an automatic project lies in the temporary folder, for want of a home."""
    return is_automatic(project) and project.path.parent != _folders()[0].resolve()


def create(name: str) -> Project:
    """Make a new automatic project."""
    name = f"{name[:40]} {datetime.now():%Y-%m-%d %H.%M.%S}"
    folder, fallback = _folders()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        copies = (folder / f"{name}{f' ({n})' * (n > 1)}{SUFFIX}" for n in range(1, 1000))
        project = Project(next(path for path in copies if not path.exists()), create=True)
    except (OSError, ProjectError):
        private = tempfile.mkdtemp(prefix="spectt-", dir=fallback)
        project = Project(Path(private, name + SUFFIX), create=True)
    project.remember("automatic", str(project.path))
    return project


def model_folder(project: Project) -> Path:
    """Return a new folder for a retrained model: beside the project, if that has a name."""
    name = f"retrained {datetime.now():%Y-%m-%d %H.%M.%S}"
    if is_automatic(project) and not is_at_risk(project):
        return data_folder() / "models" / name
    return project.path.with_name(f"{project.path.stem} {name}")


def _earlier() -> Iterator[Project]:
    """Yield the automatic projects, open, the last used first."""
    with suppress(OSError):
        paths = _folders()[0].glob(f"*{SUFFIX}")
        for path in sorted(paths, key=lambda path: -path.stat().st_mtime):
            with suppress(ProjectError), Project(path) as project:
                if is_automatic(project):
                    yield project


def find(sources: Sequence[str]) -> Path | None:
    """Return the automatic project that has these sources, so that their verdicts come back."""
    return next((one.path for one in _earlier() if set(one.sources) >= set(sources)), None)


def delete(path: Path) -> None:
    """Delete a closed project, unless another window has it open."""
    if not Path(f"{path}-wal").exists():
        path.unlink(missing_ok=True)


def prune() -> None:
    """Delete old automatic projects that hold nothing that could not be computed again."""
    for path in [one.path for one in _earlier() if not one.log.entries()][_KEPT:]:
        delete(path)
