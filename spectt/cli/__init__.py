"""The command line. Each command is a module here, imported only when it is used."""

import atexit
import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from spectt.errors import SpecTTError
from spectt.version import __version__

if TYPE_CHECKING:
    from cyclopts import App

#: Each command's module, which holds a function or an App of the command's name, and its summary.
COMMANDS = {
    "demo": ("window", "Open the window on simulated spectra."),
    "classify": ("classify", "Analyse files, folders and archives, with no display."),
    "export": ("export", "Write a project's results as a table."),
    "check": ("check", "Check a project against lists of young stars, old stars and temperatures."),
    "plot": ("plot", "Draw the vetting view as a figure, with no display."),
    "merge": ("merge", "Merge reviewers' projects, and show how far they agree."),
    "train": ("train", "Fit a model."),
    "evaluate": ("evaluate", "Measure the models' accuracy."),
    "simulate": ("simulate", "Write simulated spectra as LAMOST files."),
}

_HELP = """Temperatures and T Tauri candidates from LAMOST and other optical spectra.

With no command, open the window on the files, folders or project file given.
"""


def _app(arguments: Sequence[str]) -> "App":
    from cyclopts import App, Parameter

    command = bool(arguments) and arguments[0] in COMMANDS
    app = App(
        name="spectt",
        help=_HELP,
        usage="Usage: spectt [PATH...]\n       spectt COMMAND [OPTIONS]",
        version=__version__,
        help_format="markdown" if command else "plaintext",
        default_parameter=Parameter(negative=(), show_default=_default),
        result_action="return_value",
    )
    for place, (name, (module, summary)) in enumerate(COMMANDS.items()):
        app.command(f"{__name__}.{module}:{name}", name=name, help=summary, sort_key=place)
    if not arguments or arguments[0] not in (*COMMANDS, *app.help_flags, *app.version_flags):
        _refuse_misspelt_command(arguments)
        from spectt.cli.window import window

        app.default(window)
    return app


def _default(value: object) -> Any:
    """Show only a default that says something."""
    return str(value) if isinstance(value, str | int | float) and value is not False else None


def _refuse_misspelt_command(arguments: Sequence[str]) -> None:
    from difflib import get_close_matches

    if arguments and not os.path.exists(arguments[0]):  # noqa: PTH110
        for command in get_close_matches(arguments[0], COMMANDS, 1, 0.7):
            raise SpecTTError(f"There is no command or path {arguments[0]}. Try: spectt {command}")


def run(arguments: Sequence[str]) -> int:
    """Run a command and return its exit code: 1 for a failure, 2 for bad usage, 130 for Ctrl-C."""
    from cyclopts import CycloptsError

    try:
        code = _app(arguments)(list(arguments), exit_on_error=False)
        if sys.stdout:
            sys.stdout.flush()
    except CycloptsError:
        return 2
    except BrokenPipeError:  # As in `spectt classify ... | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (SpecTTError, OSError) as error:
        print(f"spectt: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return code if isinstance(code, int) else 0


def main() -> None:
    """Run the ``spectt`` program."""
    if getattr(sys, "frozen", False):
        from multiprocessing import freeze_support

        freeze_support()
    if sys.argv[1:] == ["--serve-batch"]:  # A frozen application is its own worker.
        from spectt.batch.workers import serve

        serve()
    # Workers are the parallelism. BLAS's threads would spin, and take the window's core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.argv[1:2] == ["classify"]:
        # SLURM's signal to stop should save as Ctrl-C does.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        # Searching numba's many objects for cycles, at import and at exit, takes a third of a run.
        gc.set_threshold(50_000)
        atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    sys.exit(run(sys.argv[1:]))
