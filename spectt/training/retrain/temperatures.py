"""Moving a thermometer onto the scale of the user's reference temperatures."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np
from sklearn.linear_model import RidgeCV

from spectt.analysis import ModelChoice
from spectt.batch import Batch
from spectt.columns import Rows, Status, blank_rows
from spectt.errors import SpecTTError
from spectt.inference import Model, load_model
from spectt.inference.bundle import save_model, training_rows
from spectt.inference.contract import Thermometer
from spectt.inference.recalibrated import INPUTS, MAX_CENTRES, Offset, RecalibratedThermometer
from spectt.io import ReadOptions
from spectt.project import Project
from spectt.project.catalogue import star_numbers
from spectt.project.catalogue.joining import look_up
from spectt.project.catalogue.reader import open_catalogue
from spectt.training.columns import column_names, read_columns, spelled
from spectt.training.labels import FOLDS
from spectt.training.retrain.retrained import Figure, Retrained
from spectt.training.rows import matrix, taken
from spectt.training.statistics import robust_scatter

LEAST_STARS = 10
#: A bump's width in each input. Dwarfs then say little about giants, or M stars about K stars.
_WIDTHS = {"Teff": 200.0, "logg": 0.9}
_STIFFNESS = np.geomspace(0.3, 1e4, 10)
#: A reference further than this many K from the model's value is of another star, or mistyped.
_MISMATCH = 1000.0
_NEEDED = ("file", "designation", "id_high", "obsid", "gaia_source_id", "RA", "DEC", "snr", *INPUTS)


def plain_thermometer(model: Model) -> Thermometer:
    """Return a model's thermometer without any earlier recalibration."""
    thermometer = model.thermometer
    return thermometer.base if isinstance(thermometer, RecalibratedThermometer) else thermometer


def _parts(file: str) -> tuple[str, ...]:
    name = file.replace("\\", "/").lower().removesuffix(".gz").removesuffix(".fits")
    return tuple(part for part in PurePosixPath(name).parts if part != "..")


def _by_file(files: np.ndarray, table: Path, column: str) -> np.ndarray:
    """Give each spectrum the entry whose path is the longest end of its own."""
    entries = read_columns(table, {"file": str, column: float})
    known: dict[tuple[str, ...], float] = {}
    for file, teff in zip(entries["file"], entries[column], strict=True):
        if file and teff > 0 and known.setdefault(_parts(file), teff) != teff:
            raise SpecTTError(f"{table}: gives {file} two temperatures. Keep one of them.")
    # A table may spell out folders that have moved since, so a name that is unique is enough.
    names = [parts[-1:] for parts in known]
    for parts, teff in list(known.items()) if len(set(names)) == len(names) else ():
        known[parts[-1:]] = teff
    ends = ([parts[at:] for at in range(len(parts))] for parts in map(_parts, files))
    return np.array([next((known[end] for end in each if end in known), np.nan) for each in ends])


def reference_temperatures(rows: Rows, table: Path, column: str | None = None) -> np.ndarray:
    """Return each spectrum's temperature in K from a table; NaN where it has none.

    Entries are matched by their ``file``, or else as a catalogue's are. The column is by default
    ``teff_ref``, or else ``Teff``.
    """
    names = column_names(table)
    tried = [column] if column else ["teff_ref", "Teff", "Teff (K)"]
    own = next((found for name in tried if (found := spelled(name, names))), None)
    if own is None:
        raise SpecTTError(
            f"{table}: has no column {column or 'Teff'}. Name the column of temperatures with "
            f"--label, from {', '.join(names[:60])}."
        )
    if spelled("file", names):
        return _by_file(rows["file"], table, own)
    catalogue = open_catalogue(table)
    catalogue = replace(catalogue, fields=catalogue.fields | {"Teff_cat": [own]})
    matched = look_up(rows, catalogue, ["Teff_cat"])[0]
    return matched.get("Teff_cat", np.full(len(rows["Teff"]), np.nan)).astype(float)


def _fit(rows: Rows, residual: np.ndarray) -> Offset:
    """Fit bumps by ridge regression, as stiff as leaving out one star at a time favours."""
    inputs = tuple(name for name in INPUTS if np.isfinite(rows[name]).all())
    ranks = np.linspace(0, len(residual) - 1, min(len(residual), MAX_CENTRES)).astype(int)
    centres = matrix(rows, inputs)[np.argsort(rows["Teff"])[ranks]]
    offset = Offset(inputs, centres, np.array([_WIDTHS[name] for name in inputs]), 0.0 * ranks)
    bumps, weight = offset.bumps(rows), np.ones(len(residual))
    for _ in range(4):  # Cauchy weights keep a few wrong references from bending the scale.
        ridge = RidgeCV(_STIFFNESS, fit_intercept=False).fit(bumps, residual, weight)
        miss = ridge.predict(bumps) - residual
        weight = 1 / (1 + (miss / (2.4 * max(robust_scatter(miss), 20))) ** 2)
    return replace(offset, heights=ridge.coef_)


def recalibrate(rows: Rows, reference: np.ndarray, model: Model) -> Retrained:
    """Fit an offset from a model's temperatures to reference ones, and cross-validate it by star.

    Parameters
    ----------
    rows
        Spectra as `plain_thermometer` of the model analysed them.
    reference
        In K; NaN where there is none.
    """
    residual = reference - rows["Teff"]
    usable = np.flatnonzero(np.abs(residual) < _MISMATCH)
    usable = usable[np.argsort(-rows["snr"][usable], kind="stable")]
    # Each star counts once, by its best spectrum. Without a position, its name and Teff tell it.
    names = np.where(rows["designation"] == "", rows["file"], rows["designation"])
    for keys in (rows["id_high"], names + reference.astype(str).astype(object)):
        usable = usable[np.sort(np.unique(keys[usable], return_index=True)[1])]
    usable = usable[np.unique(star_numbers(taken(rows, usable)), return_index=True)[1]]
    counts = (
        f"Of {len(reference):,} spectra, {np.isfinite(reference).sum():,} have a reference, and "
        f"{np.isfinite(residual).sum():,} of those a Teff from the model; "
        f"{(np.abs(residual) >= _MISMATCH).sum():,} differ by over {_MISMATCH:.0f} K, and are "
        "left out."
    )
    if len(usable) < LEAST_STARS:
        raise SpecTTError(
            f"{counts} That leaves {len(usable)} stars, and training needs {LEAST_STARS}. Check "
            "that the table is in K and names these spectra, or add stars."
        )
    rows, residual = taken(rows, usable), residual[usable]
    fold = np.random.default_rng(0).permutation(len(usable)) % FOLDS
    left = residual.copy()
    for held in (fold == number for number in range(FOLDS)):
        left[held] -= _fit(taken(rows, ~held), residual[~held])(taken(rows, held))
    measures = {
        "Median of Teff minus the reference": lambda miss: f"{-np.median(miss):+.0f} K",
        "Scatter (1.48 MAD)": lambda miss: f"{robust_scatter(miss):.0f} K",
        "Mean absolute error": lambda miss: f"{np.abs(miss).mean():.0f} K",
    }
    gain = np.abs(residual) - np.abs(left)
    better = bool(gain.mean() > max(gain.std() / np.sqrt(len(gain)), 1))
    thermometer = RecalibratedThermometer(plain_thermometer(model), _fit(rows, residual))
    return Retrained(
        tuple(Figure(label, show(residual), show(left)) for label, show in measures.items()),
        f"{counts} Fitted to {len(usable):,} stars of {rows['Teff'].min():.0f}-"
        f"{rows['Teff'].max():.0f} K; the change fades out within {3 * _WIDTHS['Teff']:.0f} K "
        f"of them. The new model is {'better' if better else 'no better than the old one'}.",
        better,
        Model(model.name, "", thermometer, model.classifier),
        training_rows(model),
    )


def recalibrate_files(
    paths: Sequence[Path],
    table: Path,
    column: str | None = None,
    model: ModelChoice = "refined",
    options: ReadOptions | None = None,
) -> Retrained:
    """Analyse spectra, and `recalibrate` a model to their `reference_temperatures`."""
    model = load_model(model)
    reference_temperatures(blank_rows(0), table, column)  # A bad table is refused at once.
    with Project() as project:
        plain = project.path.with_name("model")
        save_model(plain, model.name, plain_thermometer(model), model.classifier, "")
        Batch(project, paths, model=plain, options=options).run()
        rows = project.columns((*_NEEDED, "status", "message"))
    if (rows["status"] == Status.error).all():
        cause = next(iter(rows["message"]), "none were found")
        raise SpecTTError(f"No spectrum in {', '.join(map(str, paths))} could be read: {cause}")
    return recalibrate(rows, reference_temperatures(rows, table, column), model)
