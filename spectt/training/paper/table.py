"""Training the paper's classifier on a table with the columns of its Table 1."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from spectt.columns import Rows, error_name
from spectt.errors import SpecTTError
from spectt.inference import load_model
from spectt.inference.bundle import check_destination, save_model
from spectt.inference.paper import TTS_INPUTS
from spectt.measure.draws import ERROR_DRAWS
from spectt.project.catalogue import star_numbers
from spectt.training.columns import read_columns
from spectt.training.paper.classifier import (
    STORED,
    assess,
    fewest_components,
    fit_classifier,
    folds_by_star,
    judgeable,
    search_kernels,
)
from spectt.training.paper.text import classifier_section
from spectt.training.rows import taken

_YES = ("1", "1.0", "1,0", "true", "t", "yes", "y", "tts", "ctts", "wtts", "accept")
_NO = ("0", "0.0", "0,0", "false", "f", "no", "n", "non-tts", "nontts", "non_tts", "reject")
_UNLABELLED = ("", "nan", "--", "n/a", "na", "null", "unsure", "-9999", "-999")

#: Each class needs this many stars, and gives no more than this many rows: the method's scaling
#: and components need classes of like size, and a whole catalogue has a thousand to one.
LEAST_STARS, MOST_ROWS = 10, 5000
_POOR_F1 = 0.8

_CARD = """\
# {name}

The T Tauri classifier of Millan-Valderrama, Hernández, Sabogal & Muñoz (2026), trained on the
column `{label}` of `{source}`. The thermometer is that of `{base}`.

Of {rows:,} rows, {labelled:,} have a label, and {whole:,} of those have all eight inputs and a Teff
of 2500-5100 K. {notes}

{figures}
"""


def _labels(cells: np.ndarray, positive: Sequence[str], where: str) -> np.ndarray:
    """Return 1 for a T Tauri star, 0 for any other, and -1 for a row with no label."""
    words = np.strings.lower(cells.astype(str))
    young = np.isin(words, [word.lower() for word in positive] or _YES)
    unlabelled = np.isin(words, _UNLABELLED) & ~young
    if not positive and len(
        unknown := np.unique(cells[~(young | unlabelled | np.isin(words, _NO))])
    ):
        raise SpecTTError(
            f"{where} holds {', '.join(map(repr, unknown[:5]))}. Label rows 1 or 0, or name each "
            "value that means a T Tauri star with --positive."
        )
    return np.where(unlabelled, -1, young).astype(np.int8)


def _read(path: Path, label: str, only: str | None) -> tuple[Rows, np.ndarray]:
    """Return the rows that ``only`` picks, with defaults for absent columns, and their labels."""
    column, equals, value = (only or "").partition("=")
    if only and not equals:
        raise SpecTTError(f"--only takes COLUMN=VALUE, such as Sample=labeled, not {only!r}.")
    if label.lower() in map(str.lower, TTS_INPUTS):
        raise SpecTTError(f"{label} is an input of the classifier. Name the column of labels.")
    defaults = dict.fromkeys(map(error_name, TTS_INPUTS), 0.0) | {"n_gLiI": ERROR_DRAWS}
    defaults |= {"gHa": np.nan, "RA": np.nan, "DEC": np.nan, "gaia_source_id": -1}
    required = dict.fromkeys(TTS_INPUTS, float) | {name: str for name in (label, column) if name}
    optional = dict.fromkeys(defaults, float) | {"gaia_source_id": int}
    rows = read_columns(path, required, optional)
    if only:
        rows = taken(rows, np.strings.lower(rows[column].astype(str)) == value.strip().lower())
    cells = rows[label]
    return {name: np.full(len(cells), fill) for name, fill in defaults.items()} | rows, cells


def train_on_table(
    path: Path, label: str, folder: Path, positive: Sequence[str] = (), only: str | None = None
) -> str:
    """Train a classifier on a table, save it with the paper's thermometer, and return its card.

    Parameters
    ----------
    label
        The column that says which rows are T Tauri stars. An empty cell leaves its row out.
    positive
        The labels that mean a T Tauri star; all others then mean none.
    only
        "COLUMN=VALUE", to use those rows alone.
    """
    check_destination(folder)
    rows, cells = _read(path, label, only)
    rows["tts"] = _labels(cells, positive, f"{path}: the column {label}")
    whole = (rows["tts"] >= 0) & judgeable(rows)
    rng = np.random.default_rng(0)
    chosen = [
        rng.permutation(np.flatnonzero(whole & (rows["tts"] == k)))[:MOST_ROWS] for k in (0, 1)
    ]
    sample = taken(rows, np.sort(np.concatenate(chosen)))
    sample["star"] = star_numbers(sample)
    others, young = (len(np.unique(sample["star"][sample["tts"] == k])) for k in (0, 1))
    labelled = int((rows["tts"] >= 0).sum())
    if min(young, others) < LEAST_STARS:
        raise SpecTTError(
            f"{path}: {labelled:,} rows have a label. With all eight inputs and a Teff of "
            f"2500-5100 K, that leaves {young} T Tauri stars and {others} others. Training "
            f"needs {LEAST_STARS} of each: check --label and the units, or add rows."
        )
    sample["fold"] = folds_by_star(sample)
    sample = {name: sample[name] for name in STORED}

    search = search_kernels(sample)
    found = assess(sample, fewest_components(search))
    notes = {
        f"A random {MOST_ROWS:,} of each class at most were used.": whole.sum() > len(found.p),
        "The table has no errors, so its figures have no draws.": not sample["e_Lith"].any(),
        "**The classifier fits these labels poorly: check them before you use it.**": (
            found.confusion.f1 < _POOR_F1
        ),
    }
    base = load_model("paper")
    card = _CARD.format(
        name=folder.name,
        label=label,
        source=path.name,
        base=base.name,
        rows=len(cells),
        labelled=labelled,
        whole=whole.sum(),
        notes=" ".join(note for note, holds in notes.items() if holds),
        figures=classifier_section(found, search),
    )
    classifier = fit_classifier(sample, found.components)
    save_model(folder, folder.name, base.thermometer, classifier, card, sample)
    return card
