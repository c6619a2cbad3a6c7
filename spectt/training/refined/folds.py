"""Training the `refined` model, with a twin for each fold that never saw that fold's stars."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from spectt.columns import Rows
from spectt.inference import Model
from spectt.inference.network import Network, NetworkThermometer, raw_estimates
from spectt.measure.basis import Basis, bundled_basis
from spectt.training.basis import fit_basis
from spectt.training.kinds import KINDS
from spectt.training.labels import FOLDS
from spectt.training.library import Star
from spectt.training.refined.classifier import classifier_samples, fit_classifier
from spectt.training.refined.hardships import hardships
from spectt.training.refined.thermometer import calibrated, fit_network, lessons
from spectt.training.rows import joined, taken
from spectt.training.survey import Sample, measured_chunks

#: Spectra simulated to teach each network, and in each fold for its errors and the classifier.
_LESSONS, _EXAMS, _POPULATIONS = 100_000, 4_000, 14_000


@dataclass(frozen=True, eq=False)
class Twin:
    """A model, and the basis with which its spectra must be measured."""

    model: Model
    basis: Basis


@dataclass(frozen=True, eq=False)
class Training:
    """The model that saw every star, its twins, and the classifier's training rows."""

    model: Model
    twins: Sequence[Twin]
    rows: Rows


def truth(samples: Sequence[Sample]) -> Rows:
    """Return what is known about each sample, under lower-case names that no result has."""
    return {
        "teff": np.array([sample.teff for sample in samples]),
        "teff_error": np.array([sample.star.label.teff_error for sample in samples]),
        "kind": np.array([KINDS.index(sample.kind) for sample in samples], np.int8),
        "star": np.array([sample.star.label.star for sample in samples], object),
        "fold": np.array([sample.star.label.fold for sample in samples], np.int8),
    }


def as_observed(star: Star) -> Sample:
    """Return a real spectrum as a sample, untouched."""
    return Sample(
        star.spectrum, star, "giant" if star.giant else "dwarf", star.label.teff, star.logg
    )


def _exam(samples: Iterable[Sample], network: Network, basis: Basis) -> Rows:
    return joined(
        taken(raw_estimates(network, measured)[0] | truth(chunk), measured.problems == "")
        for chunk, measured in measured_chunks(samples, basis)
    )


def _taught(stars: Sequence[Star], held: int | None) -> tuple[Basis, Network]:
    seen = [star for star in stars if star.label.fold != held]
    basis = bundled_basis() if held is None else fit_basis(seen)
    return basis, fit_network(lessons(hardships(seen, _LESSONS, np.random.default_rng(1)), basis))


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


def teach(stars: Sequence[Star]) -> list[tuple[Basis, Network]]:
    """Return a basis and a network for each fold, and last those that saw every star."""
    return list(Parallel(-1)(delayed(_taught)(stars, held) for held in (*range(FOLDS), None)))


def train(stars: Sequence[Star], taught: Sequence[tuple[Basis, Network]]) -> Training:
    """Fit the errors and the classifier, on what each network makes of stars that it never saw."""
    held = [[star for star in stars if star.label.fold == fold] for fold in range(FOLDS)]
    simulated, real = [], []
    for fold, (basis, network) in enumerate(taught[:FOLDS]):
        samples = hardships(held[fold], _EXAMS, np.random.default_rng([2, fold]))
        simulated.append(_exam(samples, network, basis))
        lamost = (as_observed(star) for star in held[fold] if star.label.source == "lamost")
        real.append(_exam(lamost, network, basis))
    coolest = min(star.label.teff for star in stars if star.label.method == "independent")

    def without(fold: int, parts: list[Rows]) -> Rows:
        return joined(part for number, part in enumerate(parts) if number != fold)

    thermometers = [
        calibrated(network, without(fold, simulated), without(fold, real), coolest)
        for fold, (_, network) in enumerate(taught)
    ]
    rows = Parallel(-1)(
        delayed(_population_rows)(held[fold], thermometers[fold], taught[fold][0], fold)
        for fold in range(FOLDS)
    )
    twins = [
        Twin(
            Model("refined", "", thermometer, fit_classifier(without(fold, rows))), taught[fold][0]
        )
        for fold, thermometer in enumerate(thermometers)
    ]
    return Training(twins[FOLDS].model, twins[:FOLDS], joined(rows))
