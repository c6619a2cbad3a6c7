"""The training samples of the bundled model: real stars and models, observed by the simulator."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

import numpy as np

from spectt.analysis import CHUNK
from spectt.columns import TEFF_INDICES, Rows
from spectt.inference.contract import Thermometer
from spectt.measure import measure
from spectt.measure.indices import measure_indices
from spectt.measure.resample import onto_grid
from spectt.spectrum import Spectrum
from spectt.training.kinds import YOUNG, draw_activity, draw_conditions
from spectt.training.labels import FOLDS
from spectt.training.library import Star
from spectt.training.phoenix import TEFF_RANGE, Atmosphere
from spectt.training.simulator import observe

Item = TypeVar("Item")

#: The share of the temperature sample that PHOENIX gives. Its TiO is too strong for real stars.
_MODEL_SHARE = 0.04
#: Each kind's share of the classifier's sample; "young" is a real T Tauri star.
_KINDS = {"young": 0.12, "wtts": 0.18, "ctts": 0.10, "dwarf": 0.28, "active": 0.22, "giant": 0.10}


def chunks(items: Iterable[Item]) -> Iterator[list[Item]]:
    """Yield the items in lists of the size that is measured fastest."""
    remaining = iter(items)
    while chunk := list(islice(remaining, CHUNK)):
        yield chunk


def joined(parts: Iterable[Rows]) -> Rows:
    """Return sets of rows one after another."""
    listed = list(parts)
    return {name: np.concatenate([part[name] for part in listed]) for name in listed[0]}


def taken(rows: Rows, which: np.ndarray) -> Rows:
    """Return the rows that a mask or an index picks."""
    return {name: values[which] for name, values in rows.items()}


def matrix(rows: Rows, names: Sequence[str]) -> np.ndarray:
    """Return the named columns as (row, feature)."""
    return np.stack([rows[name] for name in names], axis=1).astype(float)


def _snr(rng: np.random.Generator, low: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(200))))


def _evenly(stars: Sequence[Star], count: int, rng: np.random.Generator) -> list[Star]:
    """Draw stars about evenly in temperature, as the paper's grid is.

    Stars that LAMOST itself saw count most, and giants and coarse labels least.
    """
    trust = np.array(
        [
            (2.0 if star.label.source == "lamost" else 1.0)
            * (0.15 if star.giant else 1.0)
            * (0.5 if star.label.method == "spectral_type_scale" else 1.0)
            * star.measured.mean() ** 2
            for star in stars
        ]
    )
    step = np.digitize([star.teff for star in stars], np.arange(2600, TEFF_RANGE[1] + 1, 200))
    weight = trust / (np.bincount(step, trust)[step] + 1)
    return [stars[at] for at in rng.choice(len(stars), count, p=weight / weight.sum())]


def temperature_sample(
    stars: Sequence[Star], models: Sequence[Atmosphere], count: int = 16_000, seed: int = 1
) -> Rows:
    """Return the seven indices, the true ``teff`` and the ``fold`` of many observations."""
    rng = np.random.default_rng(seed)
    from_models = round(_MODEL_SHARE * count) if models else 0
    labelled = [star for star in stars if np.isfinite(star.label.teff)]
    sources = [
        (star.light, star.teff, star.label.fold)
        for star in _evenly(labelled, count - from_models, rng)
    ]
    for at in np.arange(from_models) % max(len(models), 1):
        sources.append((models[at].light, models[at].teff, at % FOLDS))

    parts = []
    for chunk in chunks(sources):
        seen = [draw_conditions(_snr(rng, 12), rng, young=rng.random() < 0.3) for _ in chunk]
        spectra = [observe(one[0], how, rng) for one, how in zip(chunk, seen, strict=True)]
        velocity = np.array([how.velocity for how in seen])
        parts.append(measure_indices(onto_grid(spectra), velocity, TEFF_INDICES).rows)
    _, teff, fold = zip(*sources, strict=True)
    # The indices cannot tell hotter stars apart, and all that matters is that they are too hot.
    return joined(parts) | {"teff": np.minimum(teff, TEFF_RANGE[1]), "fold": np.array(fold)}


def hosts(stars: Sequence[Star], kind: str) -> list[Star]:
    """Return the real stars out of which the simulator can make a K or M star of this kind."""
    cool = [star for star in stars if 2500 <= star.teff <= 5300 and star.snr > 25]
    if kind == "young":
        return [
            star
            for star in cool
            if star.label.young_class in ("WTTS", "CTTS") and star.label.quality != "poor"
        ]
    return [
        star
        for star in cool
        if star.label.source != "young"
        and star.giant == (kind == "giant")
        and star.lithium < 0.1 + 2 * star.lithium_error
    ]


def observed_as(star: Star, kind: str, snr: float, rng: np.random.Generator) -> Spectrum:
    """Return a LAMOST spectrum of a star made into this kind; a "young" one stays as it is."""
    activity = None if kind == "young" else draw_activity(kind, star.teff, rng)
    conditions = draw_conditions(snr, rng, kind in (*YOUNG, "young"))
    return observe(star.light, conditions, rng, activity)


def classifier_sample(
    stars: Sequence[Star], thermometers: Sequence[Thermometer], count: int = 5000, seed: int = 2
) -> Rows:
    """Return the measurements, ``Teff``, the label ``tts``, ``star`` and ``fold`` of K and M stars.

    Both classes pass through one simulator, so that the classifier cannot learn the instrument.
    Each star's Teff comes from ``thermometers[fold]``, which never saw it.
    """
    rng = np.random.default_rng(seed)
    numbers = {name: at for at, name in enumerate(sorted({star.label.star for star in stars}))}
    drawn = [
        (star, kind)
        for kind, share in _KINDS.items()
        for star in _evenly(hosts(stars, kind), round(share * count), rng)
    ]
    parts = []
    for fold, thermometer in enumerate(thermometers):
        for chunk in chunks(one for one in drawn if one[0].label.fold == fold):
            measured = measure([observed_as(*one, _snr(rng, 25), rng) for one in chunk])
            truth = {
                "tts": np.array([kind in (*YOUNG, "young") for _, kind in chunk], np.int8),
                "star": np.array([numbers[star.label.star] for star, _ in chunk], np.int32),
                "fold": np.full(len(chunk), fold, np.int8),
            }
            rows = measured.rows | thermometer.estimate(measured).rows | truth
            parts.append(taken(rows, measured.problems == ""))
    return joined(parts)
