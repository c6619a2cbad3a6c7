"""The window. Importing this package loads no Qt; `run` does."""

import os
from collections.abc import Iterable


def run(paths: Iterable[str | os.PathLike[str]] = (), demo: bool = False) -> int:
    """Open the window, and return the exit status once it is closed.

    Parameters
    ----------
    paths
        Spectra, folders, archives, catalogues or a project file.
    demo
        Open simulated spectra instead.
    """
    from spectt.gui.display import check_display

    check_display()
    from spectt.gui.app import main

    return main([os.fspath(path) for path in paths], demo)
