# The build that needs no Python, for the system on which it is run:
#     python -m pip install ".[package]"
#     python -m PyInstaller packaging/spectt.spec
import shutil
import sys
from pathlib import Path

from PyInstaller.utils.hooks import (
    collect_data_files,
    collect_dynamic_libs,
    collect_submodules,
    copy_metadata,
)

from spectt import __version__

HERE = Path(SPECPATH)
ROOT = HERE.parent
ICON = ROOT / "resources" / "icons" / "spectt.png"
LINUX, MACOS, WINDOWS = (sys.platform == name for name in ("linux", "darwin", "win32"))

analysis = Analysis(
    [str(HERE / "launch.py")],
    # Commands, model parts and file formats are imported by name, which no scan can follow.
    hiddenimports=[
        *collect_submodules("spectt", on_error="raise"),
        *(f"matplotlib.backends.backend_{name}" for name in ("agg", "pdf", "svg")),
    ],
    datas=[
        (str(ROOT / "resources"), "spectt/resources"),
        (str(ROOT / "models"), "spectt/models"),
        *copy_metadata("spectt", recursive=True),  # Holds each dependency's licence.
        *(
            file
            for package in ("dust_extinction", "lightgbm", "zero_point")
            for file in collect_data_files(package, excludes=["**/tests"])
        ),
    ],
    binaries=collect_dynamic_libs("lightgbm"),
    excludes=[
        # A cluster's workers need SpecTT in their own Python, so Dask stays with that install.
        *("dask", "distributed"),
        # Only the Python API meets these. astropy would import ASDF, which fails when frozen.
        *("specutils", "gwcs", "ndcube", "asdf", "asdf_astropy"),
        *("tkinter", "pytest", "hypothesis", "mypy", "IPython"),
    ],
    hooksconfig={"matplotlib": {"backends": "Agg"}},
    # numba keeps compiled code between runs only for modules whose source is on disk.
    module_collection_mode={"spectt": "pyz+py"},
)
analysis.datas = [entry for entry in analysis.datas if "tests" not in Path(entry[0]).parts]
archive = PYZ(analysis.pure)


def program(name, console):
    icon = None if LINUX else str(ICON)
    return EXE(
        archive, analysis.scripts, name=name, console=console, icon=icon, exclude_binaries=True
    )


# On Windows a program either prints to its terminal or opens without one, so there are two.
programs = [program("spectt", console=not MACOS)]
if WINDOWS:
    programs.append(program("spectt-window", console=False))
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="spectt")

extras = [ICON, *(HERE / "linux").iterdir()] if LINUX else []
for file in (ROOT / "LICENSE", ROOT / "CITATION.cff", *extras):
    shutil.copy(file, Path(DISTPATH) / "spectt")
if MACOS:
    BUNDLE(
        folder,
        name="SpecTT.app",
        icon=str(ICON),
        version=__version__,
        info_plist={"NSHighResolutionCapable": True},
    )
