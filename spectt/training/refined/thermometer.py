"""Fitting the network, and the errors that it makes on stars it never saw."""

import warnings
from collections.abc import Iterable, Sequence
from itertools import combinations

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from spectt.columns import Rows
from spectt.inference.network import (
    Network,
    NetworkThermometer,
    context_of,
    error_inputs,
    network_inputs,
    to_outputs,
)
from spectt.measure.basis import Basis
from spectt.measure.photosphere import fit_photosphere
from spectt.measure.quality import LEAST_PIXELS, shows_star
from spectt.measure.resample import onto_grid
from spectt.training.boosting import Boosting, as_trees, boost
from spectt.training.rows import chunks, joined, taken
from spectt.training.survey import Sample

_TEACHERS, _TEACHER, _STUDENT = 3, (128, 64), (64, 32)
#: Learning rates, and the passes over the sample at each.
_SCHEDULE = ((4e-3, 5), (1.5e-3, 6), (3e-4, 4))
#: No label's own scale is known better than this, in K.
_LEAST_ERROR = 40.0


def lessons(samples: Iterable[Sample], basis: Basis) -> Rows:
    """Return the network's ``inputs`` and wanted ``outputs`` for the samples that show a star."""
    parts = []
    for chunk in chunks(samples):
        fit = fit_photosphere(onto_grid([sample.spectrum for sample in chunk]), basis)
        truth = np.array([(one.teff, one.logg, one.veiling) for one in chunk], np.float32)
        rows = {
            "inputs": network_inputs(fit.coefficients[:, :, None], context_of(fit))[:, :, 0],
            "outputs": to_outputs(*truth.T),
        }
        parts.append(taken(rows, shows_star(fit) & (fit.block_pixels.sum(axis=1) >= LEAST_PIXELS)))
    return joined(parts)


def _learn(
    inputs: np.ndarray, outputs: np.ndarray, shape: tuple[int, ...], decay: float, seed: int
) -> MLPRegressor:
    model = MLPRegressor(
        hidden_layer_sizes=shape, alpha=decay, batch_size=256, random_state=seed, warm_start=True
    )
    weight = np.ones(len(inputs), np.float32)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for rate, passes in _SCHEDULE:
            model.set_params(learning_rate_init=rate, max_iter=passes, n_iter_no_change=100)
            model.fit(inputs, outputs, sample_weight=weight)
            # Wrong labels and hopeless spectra should not steer the fit.
            weight = 1 / np.hypot(1, (model.predict(inputs) - outputs)[:, 0] / 0.2)
    return model


def as_network(model: MLPRegressor) -> Network:
    """Return a network that predicts as scikit-learn's does."""
    pairs = zip(model.coefs_, model.intercepts_, strict=True)
    return Network(tuple(np.ascontiguousarray(np.c_[w.T, b], np.float32) for w, b in pairs))


def fit_network(taught: Rows) -> Network:
    """Fit a small network to the mean of several large ones: it is as steady, and far quicker."""
    inputs, outputs = taught["inputs"], taught["outputs"]
    teachers = [_learn(inputs, outputs, _TEACHER, 0.05, seed) for seed in range(_TEACHERS)]
    mean = np.mean([teacher.predict(inputs) for teacher in teachers], axis=0)
    return as_network(_learn(np.tile(inputs, (2, 1)), np.tile(mean, (2, 1)), _STUDENT, 0.002, 0))


def repeat_pairs(star: np.ndarray) -> np.ndarray:
    """Return (pair, 2) row numbers of spectra of one star, from at most its first four."""
    rows: Sequence[np.ndarray] = [np.flatnonzero(star == name)[:4] for name in np.unique(star)]
    return np.array([pair for group in rows for pair in combinations(group, 2)]).reshape(-1, 2)


def _repeatability(real: Rows) -> tuple[float, float]:
    """Return the scale and floor that make the draws' scatter that of repeat observations."""
    real = taken(real, real["Teff"] < 6500)
    pairs = repeat_pairs(real["star"])
    difference, photon = np.diff(real["Teff"][pairs])[:, 0], real["photon"][pairs]
    scale, floor = np.mgrid[0.8:3.5:0.02, 0:60:1.0].reshape(2, -1, 1)
    variance = scale**2 * (photon**2).sum(axis=1) + 2 * floor**2
    # Student's t with five degrees of freedom, whose 68% point is at 1.1.
    best = (3 * np.log1p(difference**2 / variance / 5) + np.log(variance) / 2).sum(axis=1).argmin()
    return 1.1 * float(scale[best, 0]), 1.1 * float(floor[best, 0])


def calibrated(network: Network, simulated: Rows, real: Rows, coolest: float) -> NetworkThermometer:
    """Give a network its errors, from raw estimates of stars that their own network never saw.

    Both sets of rows hold the label ``teff`` and its ``teff_error``; ``real`` are LAMOST's.
    """
    rows = joined([simulated, real])
    weight = np.r_[np.ones(len(simulated["teff"])), np.full(len(real["teff"]), 8.0)]
    labelled = np.isfinite(rows["teff"])
    own = np.sqrt(np.maximum((rows["Teff"] - rows["teff"]) ** 2 - rows["teff_error"] ** 2, 0))
    booster = boost(
        error_inputs(rows)[labelled],
        np.log(np.maximum(own, _LEAST_ERROR))[labelled],
        Boosting(60, 3, 0.12),
        weight[labelled],
        objective="quantile",
        alpha=0.68,
        min_data_in_leaf=150,
    )
    return NetworkThermometer(network, as_trees(booster), *_repeatability(real), coolest)
