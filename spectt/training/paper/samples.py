"""The training samples of the bundled model: real stars and models, observed by the simulator."""

from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np

from spectt.columns import TEFF_INDICES, Rows
from spectt.inference.contract import Thermometer
from spectt.measure.indices import measure_indices
from spectt.measure.resample import onto_grid
from spectt.training.kinds import YOUNG, draw_conditions
from spectt.training.labels import FOLDS
from spectt.training.library import Star
from spectt.training.phoenix import TEFF_RANGE, Atmosphere
from spectt.training.rows import chunks, joined, taken
from spectt.training.simulator import observe
from spectt.training.survey import Pool, measured_chunks, observe_young

#: The share of the temperature sample that PHOENIX gives. Its TiO is too strong for real stars.
_MODEL_SHARE = 0.04
#: Each kind's share of the classifier's sample; "real" is a real T Tauri star.
_KINDS = {"real": 0.12, "wtts": 0.18, "ctts": 0.10, "dwarf": 0.28, "active": 0.22, "giant": 0.10}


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
    for at in islice(cycle(range(len(models))), from_models):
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


def classifier_sample(
    stars: Sequence[Star], thermometers: Sequence[Thermometer], count: int = 5000, seed: int = 2
) -> Rows:
    """Return the measurements, ``Teff``, the label ``tts``, ``star`` and ``fold`` of K and M stars.

    Both classes pass through one simulator, so that the classifier cannot learn the instrument.
    Each star's Teff comes from ``thermometers[fold]``, which never saw it.
    """
    rng = np.random.default_rng(seed)
    numbers = {name: at for at, name in enumerate(sorted({star.label.star for star in stars}))}
    young = [
        star
        for star in stars
        if star.label.young_class.lower() in YOUNG
        and star.label.quality != "poor"
        and star.snr > 25
    ]
    pool = Pool(stars, (2500, 5300))
    samples = (
        observe_young(young[rng.integers(len(young))], _snr(rng, 25), rng)
        if kind == "real"
        else pool.sample(kind, _snr(rng, 25), rng)
        for kind, share in _KINDS.items()
        for _ in range(round(share * count))
    )
    parts = []
    for chunk, measured in measured_chunks(samples):
        fold = np.array([one.star.label.fold for one in chunk], np.int8)
        estimates = [thermometer.estimate(measured).rows for thermometer in thermometers]
        rows = measured.rows | {
            **{
                name: np.choose(fold, [one[name] for one in estimates])
                for name in ("Teff", "e_Teff")
            },
            "tts": np.array([one.kind in YOUNG for one in chunk], np.int8),
            "star": np.array([numbers[one.star.label.star] for one in chunk], np.int32),
            "fold": fold,
        }
        parts.append(taken(rows, measured.problems == ""))
    return joined(parts)
