"""Temperatures and T Tauri candidates from LAMOST and other optical spectra."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spectt.version import __version__

if TYPE_CHECKING:
    from spectt.analysis import analyse
    from spectt.api import classify
    from spectt.errors import SpecTTError
    from spectt.inference import load_model
    from spectt.io import read, read_all
    from spectt.result import Result
    from spectt.spectrum import Spectrum

# Loaded on first use, so that `spectt --help` does not wait for numpy.
_HOMES = {
    "Result": "result",
    "SpecTTError": "errors",
    "Spectrum": "spectrum",
    "analyse": "analysis",
    "classify": "api",
    "load_model": "inference",
    "read": "io",
    "read_all": "io",
}

__all__ = [
    "Result",
    "SpecTTError",
    "Spectrum",
    "__version__",
    "analyse",
    "classify",
    "load_model",
    "read",
    "read_all",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'spectt' has no attribute {name!r}")
    return getattr(import_module(f"spectt.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
