"""Where the shipped resources and models lie."""

from pathlib import Path


def bundled(folder: str, *parts: str) -> Path:
    """Return a path under ``resources`` or ``models``.

    A wheel or a frozen build holds these folders inside the package, a checkout at its root.
    """
    package = Path(__file__).parent
    root = package if (package / folder).is_dir() else package.parent
    return root.joinpath(folder, *parts)
