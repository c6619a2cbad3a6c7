"""Training the `refined` model, with a twin for each fold that never saw that fold's stars."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from spectt.columns import Rows
from spectt.inference import Model
from spectt.inference.network import Network, NetworkThermometer, raw_estimates
from spectt.measure.basis import Basis, bundled_basis
from spectt.training.basis import fold_bases
from spectt.training.labels import FOLDS
from spectt.training.library import Star
from spectt.training.refined.classifier import classifier_samples, fit_classifier
from spectt.training.refined.hardships import hardships
from spectt.training.refined.thermometer import calibrated, fit_network, lessons
from spectt.training.rows import joined, taken
from spectt.training.survey import Sample, as_observed, measured_chunks, truth

#: Spectra simulated to teach each network, and in each fold for its errors and the classifier.
_LESSONS, _EXAMS, _POPULATIONS = 100_000, 4_000, 14_000


@dataclass(frozen=True, eq=False)
class Training:
    """The model that saw every star, its twins and their bases, and the classifier's rows."""

    model: Model
    folds: Sequence[Model]
    bases: Sequence[Basis]
    rows: Rows


def _exam(samples: Iterable[Sample], network: Network, basis: Basis) -> Rows:
    return joined(
        taken(raw_estimates(network, measured)[0] | truth(chunk), measured.problems == "")
        for chunk, measured in measured_chunks(samples, basis)
    )


def _taught(stars: Sequence[Star], held: int, basis: Basis) -> Network:
    seen = [star for star in stars if star.label.fold != held]
    return fit_network(lessons(hardships(seen, _LESSONS, np.random.default_rng(1)), basis))


def _population_rows(
    stars: Sequence[Star], thermometer: NetworkThermometer, basis: Basis, seed: int
) -> Rows:
    samples = classifier_samples(stars, _POPULATIONS, np.random.default_rng([3, seed]))
    return joined(
        taken(
            thermometer.estimate(measured).rows | measured.rows | truth(chunk),
            measured.problems == "",
        )
        for chunk, measured in measured_chunks(samples, basis)
    )


def train(stars: Sequence[Star]) -> Training:
    """Fit the networks, and then the errors and the classifier on stars that those never saw."""
    bases = [*fold_bases(stars), bundled_basis()]  # The last of each leaves out no fold.
    networks = Parallel(-1)(delayed(_taught)(stars, *fold) for fold in enumerate(bases))
    held = [[star for star in stars if star.label.fold == fold] for fold in range(FOLDS)]
    simulated, real = [], []
    for fold, (basis, network) in enumerate(zip(bases[:FOLDS], networks, strict=False)):
        samples = hardships(held[fold], _EXAMS, np.random.default_rng([2, fold]))
        simulated.append(_exam(samples, network, basis))
        lamost = (as_observed(star) for star in held[fold] if star.label.source == "lamost")
        real.append(_exam(lamost, network, basis))
    coolest = min(star.label.teff for star in stars if star.label.method == "independent")

    def without(fold: int, parts: list[Rows]) -> Rows:
        return joined(part for number, part in enumerate(parts) if number != fold)

    thermometers = [
        calibrated(network, without(fold, simulated), without(fold, real), coolest)
        for fold, network in enumerate(networks)
    ]
    rows = Parallel(-1)(
        delayed(_population_rows)(held[fold], thermometers[fold], bases[fold], fold)
        for fold in range(FOLDS)
    )
    *folds, model = (
        Model("refined", "", thermometer, fit_classifier(without(fold, rows)))
        for fold, thermometer in enumerate(thermometers)
    )
    return Training(model, folds, bases[:FOLDS], joined(rows))
