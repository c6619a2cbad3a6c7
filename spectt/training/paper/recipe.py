"""The paper's own recipe for Teff (its sections 2.1 and 4.1), on PHOENIX models alone."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np

from spectt.columns import TEFF_INDICES, Rows
from spectt.errors import SpecTTError
from spectt.inference import load_model
from spectt.inference.bundle import check_destination, save_model, training_rows
from spectt.inference.paper import LIMITS, TreeThermometer
from spectt.measure.grid import WAVELENGTH, Stack
from spectt.measure.indices import measure_indices
from spectt.training.boosting import as_trees
from spectt.training.labels import FOLDS
from spectt.training.paper.regressor import (
    COARSE_GRID,
    FINE_GRID,
    Score,
    diagnose,
    fit_regressor,
    search_grid,
    simplest,
)
from spectt.training.paper.text import grid_section, regressor_section
from spectt.training.phoenix import Atmosphere, read_grid
from spectt.training.rows import joined, matrix
from spectt.training.simulator import extinction_curve

EXTINCTIONS = (0.0, 0.2, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0)
SIGNAL_TO_NOISE = (30, 50, 150, 200, 300, 500)
_RECORDED = (WAVELENGTH >= 3900) & (WAVELENGTH <= 9000)

#: Trees give a star beyond the grid the temperature of the grid's edge, so the range that is
#: reported stops this many K short of each edge.
_MARGIN = 200.0
_LEAST_TEMPERATURES = 6

_CARD = """\
# {name}

The temperature regressor of Millan-Valderrama, Hernández, Sabogal & Muñoz (2026), trained by
their recipe on {models} PHOENIX models (Husser et al. 2013) of {coolest:.0f}-{hottest:.0f} K from
`{source}`. Ten extinctions and six S/N make {spectra:,} spectra, split 60/20/20. The T Tauri
classifier is that of the bundled `paper` model.

Chosen: {chosen.trees} trees of depth {chosen.depth}, at a rate of {chosen.rate}.
Temperatures are reported within {low:.0f}-{high:.0f} K.

{scores}

The test rows are other noisy copies of the models that were trained on, as in the paper. "Unseen
models" holds whole models out. Both are synthetic: real stars scatter more, and may be offset.

## The grid search

{grid}
"""


def adapted_library(models: Sequence[Atmosphere], seed: int = 0) -> Rows:
    """Return the indices, ``teff`` and ``model`` number of each model at each A_V and S/N."""
    rng = np.random.default_rng(seed)
    extinction, snr = np.array(list(product(EXTINCTIONS, SIGNAL_TO_NOISE))).T[:, :, None]
    dust = 10 ** (-0.4 * extinction * extinction_curve())
    parts = []
    for number, model in enumerate(models):
        good = _RECORDED & (model.light.flux > 0)
        flux = np.where(good, model.light.flux, 1) * dust
        error = flux / snr
        noisy = flux + error * rng.standard_normal(flux.shape)
        sigma = np.full(len(flux), model.light.sigma)
        stack = Stack((good * noisy).astype("f4"), (good / error**2).astype("f4"), sigma)
        truth = {"teff": np.full(len(flux), model.teff), "model": np.full(len(flux), number)}
        parts.append(measure_indices(stack, np.zeros(len(flux)), TEFF_INDICES).rows | truth)
    return joined(parts)


def train_on_phoenix(path: Path, folder: Path, coarse: bool = False) -> str:
    """Train a thermometer on the PHOENIX grid at ``path``, save its bundle and return its card.

    ``coarse`` also runs the paper's first grid, which takes minutes and only informs the reader.
    """
    check_destination(folder)
    models = read_grid(path)
    library = adapted_library(models)
    inputs = tuple(name for name in TEFF_INDICES if np.isfinite(library[name]).mean() > 0.5)
    teff, steps = library["teff"], np.unique(library["teff"])
    limits = (max(LIMITS[0], steps[0] + _MARGIN), min(LIMITS[1], steps[-1] - _MARGIN))
    if len(steps) < _LEAST_TEMPERATURES or limits[0] >= limits[1] or len(inputs) < 4:
        raise SpecTTError(
            f"{path}: its models have {len(steps)} temperatures ({steps[0]:.0f}-{steps[-1]:.0f} K) "
            f"and give {len(inputs)} of the 7 indices. Training needs {_LEAST_TEMPERATURES} "
            "temperatures of K and M stars and 4 indices: download the whole solar grid."
        )
    features = matrix(library, inputs)
    place = np.random.default_rng(1).permutation(len(teff))
    testing, validating = place >= 0.8 * len(teff), place >= 0.6 * len(teff)
    fold = np.where(validating, -1, place % FOLDS)
    searched = (features[~testing], teff[~testing], fold[~testing])
    explored = search_grid(*searched, COARSE_GRID) if coarse else []
    trials = search_grid(*searched, FINE_GRID)
    chosen = simplest(trials)

    unseen = np.empty(len(teff))
    groups = np.random.default_rng(2).permutation(len(models))[library["model"]] % FOLDS
    for held in (groups == group for group in range(FOLDS)):
        booster = fit_regressor(features[~held], teff[~held], chosen.boosting)
        unseen[held] = booster.predict(features[held])
    others = {"5-fold": chosen.crossed, "unseen models": Score.of(unseen, teff)}
    card = _CARD.format(
        name=folder.name,
        models=len(models),
        coolest=steps[0],
        hottest=steps[-1],
        source=path.name,
        spectra=len(teff),
        chosen=chosen.boosting,
        low=limits[0],
        high=limits[1],
        scores=regressor_section(
            diagnose(features, teff, testing, chosen.boosting), inputs, **others
        ),
        grid=grid_section([*explored, *trials]),
    )
    paper = load_model("paper")
    thermometer = TreeThermometer(
        as_trees(fit_regressor(features[~testing], teff[~testing], chosen.boosting)),
        inputs,
        limits,
        paper.thermometer.coolest_validated,
        max_missing=(len(inputs) - 1) // 2,
    )
    save_model(folder, folder.name, thermometer, paper.classifier, card, training_rows(paper))
    return card
