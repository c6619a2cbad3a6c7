"""Model bundles: a folder with ``model.json``, plain ``.npy`` arrays and a card, ``README.md``.

An array's file name holds its checksum. Saving therefore never touches a file that the bundle
in place still needs, and takes effect in one step, when ``model.json`` is replaced.
"""

import json
import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from spectt.columns import Rows
from spectt.errors import ModelError
from spectt.inference.contract import Classifier, Model, Thermometer
from spectt.inference.files import ARRAY_FILE, encode_arrays, read_arrays, read_file, write_file
from spectt.paths import bundled
from spectt.version import __version__

FORMAT = "spectt-model"
VERSION = 1
MANIFEST = "model.json"
CARD = "README.md"
MAX_TEXT_BYTES = 4 << 20

#: The only classes that a bundle can name: role, then kind, then module and class.
KINDS = {
    "thermometer": {
        "trees": ("spectt.inference.paper", "TreeThermometer"),
        "network": ("spectt.inference.network", "NetworkThermometer"),
        "recalibrated": ("spectt.inference.recalibrated", "RecalibratedThermometer"),
    },
    "classifier": {
        "logistic": ("spectt.inference.paper", "LogisticClassifier"),
        "corrected": ("spectt.inference.corrected", "CorrectedClassifier"),
        "populations": ("spectt.inference.populations", "PopulationClassifier"),
    },
}

_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


@dataclass(frozen=True, eq=False)
class Bundle(Model):
    """A model, and the folder from which it was loaded."""

    folder: Path


def bundled_models() -> list[str]:
    """Return the names of the models that ship with SpecTT."""
    return sorted(path.parent.name for path in bundled("models").glob(f"*/{MANIFEST}"))


def load_model(model: str | os.PathLike[str] | Model) -> Model:
    """Return a model, given a bundled model's name, a bundle's folder or the model itself.

    A bundle is read again only if it has changed.

    Raises
    ------
    ModelError
        If the bundle is missing, damaged, too large or from a newer SpecTT.
    """
    if isinstance(model, Model):
        return model
    folder = Path(model).absolute()
    if isinstance(model, str) and model.isalpha() and bundled("models", model, MANIFEST).is_file():
        folder = bundled("models", model)
    elif folder.name == MANIFEST:
        folder = folder.parent
    with _reading(folder):
        if not (folder / MANIFEST).is_file():
            raise ModelError(
                f"{model}: no such model. Give one of {', '.join(bundled_models())}, "
                f"or a folder with a {MANIFEST}, as `spectt train` writes."
            )
        return _load(folder, read_file(folder / MANIFEST, MAX_TEXT_BYTES))


def training_rows(model: str | os.PathLike[str] | Model) -> Rows:
    """Return the training features that were saved with a bundle; empty if there are none."""
    folder = _folder(model)
    with _reading(folder):
        return read_arrays(folder, "training", _manifest(folder)["training"])


def restore_part(
    role: str, kind: str, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]
) -> Any:
    """Rebuild a "thermometer" or a "classifier" of a known kind from what its ``stored`` gave."""
    if kind not in KINDS[role]:
        raise ValueError(f"this SpecTT knows no {role} of kind {kind!r}")
    module, name = KINDS[role][kind]
    return getattr(import_module(module), name).restore(settings, arrays)


def save_model(
    folder: str | os.PathLike[str],
    name: str,
    thermometer: Thermometer,
    classifier: Classifier,
    card: str,
    training: Rows | None = None,
) -> Model:
    """Write a bundle, or replace the one in ``folder``, and return it as loaded from there.

    ``training`` holds features to retrain from. They are read only by `training_rows`.

    Raises
    ------
    ModelError
        If the folder holds something other than a bundle, or cannot be written.
    """
    folder = Path(folder)
    manifest: dict[str, Any] = {"format": FORMAT, "version": VERSION, "name": name}
    manifest["training"], files = encode_arrays("training", training or {})
    for role, part in zip(KINDS, (thermometer, classifier), strict=True):
        settings, arrays = part.stored()
        checksums, encoded = encode_arrays(role, arrays)
        manifest[role] = {"kind": part.kind, "settings": settings, "arrays": checksums}
        files |= encoded
    files[MANIFEST] = (json.dumps(manifest, indent=2, allow_nan=False) + "\n").encode()
    files[CARD] = card.encode()
    try:
        check_destination(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for file, content in files.items():
            write_file(folder / file, content)
        for path in list(folder.iterdir()):
            if ARRAY_FILE.fullmatch(path.name) and path.name not in files:
                path.unlink()
    except OSError as error:
        raise ModelError(
            f"{folder}: cannot save the model ({error.strerror}). Choose another folder."
        ) from error
    return load_model(folder)


def check_destination(folder: Path) -> None:
    """Raise ModelError unless ``folder`` is new, empty, a bundle or a half-written bundle."""
    if not folder.exists():
        return
    try:
        if (folder / MANIFEST).exists():
            _manifest(folder)
            return
        names = (path.name.removesuffix(".part") for path in folder.iterdir())
        if all(name == MANIFEST or ARRAY_FILE.fullmatch(name) for name in names):
            return
    except (OSError, *_MALFORMED):
        pass
    raise ModelError(f"{folder}: exists and is not a SpecTT model. Choose a new or empty folder.")


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, *_MALFORMED) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ModelError(
            f"{folder}: the model is damaged ({cause}). Copy the whole folder again, or retrain it."
        ) from error


def _folder(model: str | os.PathLike[str] | Model) -> Path:
    loaded = load_model(model)
    if not isinstance(loaded, Bundle):
        raise ModelError(f"{loaded.name}: the model is in no folder yet. Save it first.")
    return loaded.folder


def _manifest(folder: Path) -> dict[str, Any]:
    return _parse(folder, read_file(folder / MANIFEST, MAX_TEXT_BYTES))


@lru_cache(maxsize=8)
def _load(folder: Path, text: bytes) -> Bundle:
    manifest = _parse(folder, text)
    parts = {}
    for role in KINDS:
        entry = manifest[role]
        arrays = read_arrays(folder, role, entry["arrays"])
        parts[role] = restore_part(role, entry["kind"], entry["settings"], arrays)
    described = json.dumps([_measuring_hash(), *(manifest[role] for role in KINDS)], sort_keys=True)
    digest = xxhash.xxh3_64_hexdigest(described.encode())
    return Bundle(str(manifest["name"]), digest, **parts, folder=folder)


@cache
def _measuring_hash() -> str:
    """Identify what the measurements depend on, whichever model reads them."""
    basis = bundled("models", "basis", "basis.npz").read_bytes()
    return f"{__version__} {xxhash.xxh3_64_hexdigest(basis)}"


def _parse(folder: Path, text: bytes) -> dict[str, Any]:
    manifest = json.loads(text, parse_float=_finite, parse_constant=_finite)
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise ValueError(f"{MANIFEST} does not describe a SpecTT model")
    if manifest["version"] > VERSION:
        raise ModelError(
            f"{folder}: the model has format version {manifest['version']}, "
            f"newer than this SpecTT reads ({VERSION}). Update SpecTT."
        )
    if manifest["version"] != VERSION:
        raise ValueError("its format version is unknown")
    return manifest


def _finite(text: str) -> float:
    if not math.isfinite(value := float(text)):
        raise ValueError(f"{MANIFEST} holds {text}")
    return value
