"""The experiments behind the accuracy table. Each star meets only models that never saw it."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from joblib import Parallel, delayed

from spectt.analysis import predict
from spectt.columns import DEFAULT_PRIOR, Rows
from spectt.inference import Model
from spectt.measure.basis import Basis
from spectt.measure.grid import RESOLVING_POWER, WAVELENGTH
from spectt.measure.resample import onto_grid
from spectt.spectrum import Spectrum
from spectt.training.kinds import draw_conditions
from spectt.training.labels import FOLDS
from spectt.training.library import Star
from spectt.training.rows import joined
from spectt.training.simulator import (
    Activity,
    Contamination,
    contaminate,
    extinction_curve,
    observe,
)
from spectt.training.survey import (
    Pool,
    Sample,
    as_observed,
    draw_snr,
    measured_chunks,
    observe_young,
    survey,
    truth,
)

NOISE_DRAWS = 40
RECALL_SNR = (50, 30, 20)
Trial = Callable[[Sequence[Star], np.random.Generator], Iterable[Sample]]

#: What is added to real LAMOST spectra to tempt the classifier.
TEMPTATIONS = {
    "1 Å of [S II]": Contamination(sulphur=1.0),
    "5 Å of nebular H-alpha": Contamination(halpha=5.0),
    "a whole nebula": Contamination(2.0, 3.0, 9.0),
    "a dark pixel at Li": Contamination(spike=-0.35),
    "a cosmic ray beside Li": Contamination(spike=1.0, spike_offset=3),
}
#: Factors on real LAMOST spectra that must not move a temperature; 0 masks a pixel.
DISTORTIONS: dict[str, Callable[[], np.ndarray]] = {
    "A_V = 3": lambda: 10 ** (-1.2 * extinction_curve()),
    "A_V = 5": lambda: 10 ** (-2.0 * extinction_curve()),
    "a 10% ripple, 600 Å long": lambda: 1 + 0.1 * np.sin(2 * np.pi * WAVELENGTH / 600),
    "a 20% step at 5800 Å": lambda: 1 + 0.2 * (WAVELENGTH > 5800),
    "7000-7300 Å masked": lambda: np.abs(WAVELENGTH - 7150) > 150,
    "no blue arm": lambda: WAVELENGTH > 5900,
}


def _lamost(stars: Sequence[Star], rng: np.random.Generator) -> Iterator[Sample]:
    return (as_observed(star) for star in stars if star.label.source == "lamost")


def _altered(
    factor: np.ndarray | float,
    contamination: Contamination,
    stars: Sequence[Star],
    rng: np.random.Generator,
) -> Iterator[Sample]:
    for sample in _lamost(stars, rng):
        stack = onto_grid([sample.spectrum])
        flux = stack.flux[0]
        contaminate(flux, contamination, sample.star.velocity)
        ivar = stack.ivar[0] / np.where(factor, factor, np.inf) ** 2
        yield replace(
            sample,
            spectrum=Spectrum(WAVELENGTH, flux * factor, ivar, resolving_power=RESOLVING_POWER),
        )


def _library(stars: Sequence[Star], rng: np.random.Generator) -> Iterator[Sample]:
    for star in stars:
        if star.label.source != "lamost" and np.isfinite(star.label.teff):
            yield replace(
                as_observed(star), spectrum=observe(star.light, draw_conditions(50, rng), rng)
            )


def _veiled(veiling: float, stars: Sequence[Star], rng: np.random.Generator) -> Iterator[Sample]:
    """Yield clean cool dwarfs with the same noise whatever the veiling."""
    rng = np.random.default_rng(5)
    for star in stars:
        if not star.giant and star.teff < 5100 and star.snr > 50 and star.label.source == "lamost":
            activity = Activity(0.5, -30.0, 250.0, veiling)
            spectrum = observe(star.light, draw_conditions(50, rng), rng, activity)
            yield replace(as_observed(star), spectrum=spectrum)


def _young(
    snr: float, sulphur: float, stars: Sequence[Star], rng: np.random.Generator
) -> Iterator[Sample]:
    young = {star.label.star: star for star in stars if star.label.source == "young"}
    young |= {star.label.star: star for star in stars if star.label.quality == "good"}
    for star in list(young.values()) * NOISE_DRAWS:
        yield observe_young(star, snr, rng, Contamination(sulphur=sulphur))


def _active(stars: Sequence[Star], rng: np.random.Generator) -> Iterator[Sample]:
    pool = Pool(stars, (2500, 3900))
    return (pool.sample("active", draw_snr(rng), rng) for _ in range(400))


def _survey(
    count: int, prior: float, stars: Sequence[Star], rng: np.random.Generator
) -> Iterator[Sample]:
    return survey(Pool(stars), count // FOLDS, rng, prior)


def trials(survey_size: int) -> dict[str, Trial]:
    """Return every experiment by name."""
    return {
        "lamost": _lamost,
        "library": _library,
        "active": _active,
        "field": partial(_survey, survey_size, 0.0),
        "made young": partial(_survey, survey_size // 20, 1.0),
        **{f"veiling {r}": partial(_veiled, r) for r in (0.0, 0.5)},
        **{name: partial(_altered, 1.0, added) for name, added in TEMPTATIONS.items()},
        **{name: partial(_altered, of(), Contamination()) for name, of in DISTORTIONS.items()},
        **{
            f"young {snr} {sulphur}": partial(_young, snr, sulphur)
            for snr in RECALL_SNR
            for sulphur in (0, 1)
        },
    }


def _labels(samples: Sequence[Sample]) -> Rows:
    labels = [sample.star.label for sample in samples]
    names = ("source", "method", "counts_for_recall", "lithium", "lithium_model", "young_class")
    rows = {name: np.array([getattr(label, name) for label in labels]) for name in names}
    rows["label_logg"] = np.array([label.logg for label in labels])
    rows["name"] = np.array([label.path.name for label in labels], object)
    return truth(samples) | rows


def _run_fold(
    stars: Sequence[Star],
    fold: int,
    basis: Basis,
    models: Sequence[Model],
    chosen: dict[str, Trial],
) -> dict[tuple[str, str], list[Rows]]:
    stars = [star for star in stars if star.label.fold == fold]
    found: dict[tuple[str, str], list[Rows]] = {}
    for name, trial in chosen.items():
        # Seeded by name, so that a trial gives the same figures whichever others are run.
        samples = trial(stars, np.random.default_rng([fold, zlib.crc32(name.encode())]))
        for chunk, measured in measured_chunks(samples, basis):
            labels = _labels(chunk)
            for model in models:
                rows = predict(measured, model, DEFAULT_PRIOR)[0] | labels
                found.setdefault((model.name, name), []).append(rows)
    return {key: [joined(parts)] for key, parts in found.items()}


def run_trials(
    stars: Sequence[Star],
    bases: Sequence[Basis],
    models: Sequence[Sequence[Model]],
    chosen: dict[str, Trial],
) -> dict[str, dict[str, Rows]]:
    """Return each model's results in each experiment, beside the truth.

    ``bases[k]`` and ``models[...][k]`` never saw the stars of fold k.
    """
    folds = Parallel(-1)(
        delayed(_run_fold)(stars, k, basis, [twins[k] for twins in models], chosen)
        for k, basis in enumerate(bases)
    )
    return {
        model: {
            name: joined(part for fold in folds for part in fold.get((model, name), []))
            for name in chosen
        }
        for model in (twins[0].name for twins in models)
    }
