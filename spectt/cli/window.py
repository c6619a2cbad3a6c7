"""`spectt [PATH...]` and `spectt demo`."""

from pathlib import Path


def window(paths: list[Path] | None = None, /) -> int:
    """Open the window.

    Parameters
    ----------
    paths
        Spectra, folders, archives, catalogues or a project file. A new project file, given
        along with spectra, is made to hold their results.
    """
    from spectt.gui import run

    return run(paths or ())


def demo() -> int:
    """Open the window on simulated spectra, labelled as simulated."""
    from spectt.gui import run

    return run(demo=True)
