"""The thermometer's training spectra: labelled stars, seen in every way that can go wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from spectt.measure.grid import WAVELENGTH
from spectt.training.kinds import YOUNG, draw_activity, draw_conditions, draw_nebula
from spectt.training.labels import HOTTEST, Label
from spectt.training.library import Star
from spectt.training.simulator import Activity, Conditions, Light, observe
from spectt.training.survey import Pool, Sample, even_weights


def _conditions(rng: np.random.Generator) -> Conditions:
    """Return ordinary conditions, each part of which has a chance of being bad."""
    usual = draw_conditions(float(np.exp(rng.uniform(np.log(7), np.log(250)))), rng)
    masked = [(start, start + rng.uniform(20, 400)) for start in rng.uniform(3900, 8900, 3)]
    cuts = {
        (0.0, rng.uniform(3900, 5000)): 0.10,
        (0.0, rng.uniform(5700, 6300)): 0.07,
        (rng.uniform(7300, 8600), np.inf): 0.10,
        (rng.uniform(5700, 7000), np.inf): 0.03,
    }
    masked = masked[: rng.choice(4, p=[0.75, 0.13, 0.07, 0.05])]
    masked += [cut for cut, chance in cuts.items() if rng.random() < chance]
    bad = {
        "extinction": (0.35, rng.uniform(0, 5.5)),
        "resolving_power": (0.6, np.exp(rng.uniform(np.log(900), np.log(2100)))),
        "ripple": (0.25, rng.uniform(0.05, 0.15)),
        "step": (0.15, np.expm1(rng.normal(0, 0.3))),
        "blue_efficiency": (0.12, np.exp(rng.uniform(-4, -1))),
        "velocity": (0.1, rng.normal(0, 150)),
    }
    changes = {name: value for name, (chance, value) in bad.items() if rng.random() < chance}
    return replace(usual, masked=tuple(masked), **changes)


def _badly_subtracted(light: Light, rng: np.random.Generator) -> Light:
    """Add or take away smooth light, as the Moon or a neighbour does, most of all in the blue."""
    level = np.median(light.continuum[WAVELENGTH < 5500])
    glow = rng.normal(0, 0.06) * level * (WAVELENGTH / 4800) ** rng.uniform(-3, 0)
    return replace(light, flux=light.flux + glow.astype(np.float32))


def _chances(stars: Sequence[Star]) -> np.ndarray:
    """Spread the draws over Teff and gravity, favouring good labels and LAMOST's own stars."""
    teff = np.array([min(star.teff, HOTTEST) for star in stars])
    giant = np.array([star.giant for star in stars])
    chances = np.empty(len(stars))
    for group, share in ((giant, 0.25), (~giant, 0.75)):
        trust = np.array([80**2 / (60**2 + star.label.teff_error**2) for star in stars])[group]
        trust *= np.where([star.label.source == "lamost" for star in stars], 3, 1)[group]
        weights = even_weights(teff[group], 0.7) * trust
        chances[group] = share * weights / weights.sum()
    return chances


def _trusted(label: Label) -> bool:
    """Return False for poor spectra, and for G and K templates, whose types run 180 K too cool."""
    typed = label.method == "spectral_type_scale" and label.source != "young"
    return label.quality in ("", "good") and not (typed and 4200 < label.teff < 6500)


def hardships(stars: Sequence[Star], count: int, rng: np.random.Generator) -> Iterator[Sample]:
    """Yield labelled stars with every nuisance that must not move a temperature."""
    pool = Pool(stars)
    usable = [star for star in stars if np.isfinite(star.label.teff) and star.snr > 12]
    usable = [star for star in usable if _trusted(star.label)]
    chances = _chances(usable)
    for index in rng.choice(len(usable), count, p=chances):
        star = usable[index]
        light, teff, logg, kind = star.light, min(star.teff, HOTTEST), star.logg, "dwarf"
        activity = Activity()
        if not star.giant and star.label.source != "young" and teff < 6000:
            kind = str(rng.choice(["dwarf", "active", *YOUNG], p=[0.62, 0.1, 0.14, 0.14]))
            activity = draw_activity(kind, teff, rng)
            if kind in YOUNG and logg > 4.1:
                light, logg = pool.rejuvenated(star, rng)
        if rng.random() < 0.15:
            light = _badly_subtracted(light, rng)
        nebula = draw_nebula(rng) if rng.random() < 0.03 else None
        spectrum = observe(light, _conditions(rng), rng, activity, nebula)
        yield Sample(spectrum, star, kind, teff, logg, activity.veiling)
