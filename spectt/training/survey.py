"""Simulated surveys made of real stars: each is given a kind, and observed again."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from spectt.columns import Rows
from spectt.measure import Measurements, measure
from spectt.measure.basis import Basis, bundled_basis
from spectt.measure.grid import RESOLVING_POWER, line_sigma
from spectt.spectrum import Spectrum
from spectt.training.kinds import (
    KINDS,
    YOUNG,
    draw_activity,
    draw_conditions,
    draw_nebula,
    draw_spike,
    quiet_halpha,
)
from spectt.training.library import Star
from spectt.training.rows import chunks
from spectt.training.simulator import Contamination, Light, observe

#: The field's kinds and their shares, and the shares that are contaminated.
FIELD = {"dwarf": 0.697, "giant": 0.2, "active": 0.1, "li_giant": 0.002, "pleiades": 0.001}
NEBULAR_SHARE, SPIKE_SHARE = 0.02, 0.01
#: The range of Teff in K from which each kind is drawn, within the survey's own.
_RANGES = {"pleiades": (3900, 6500), "li_giant": (3800, 5200), "giant": (3200, 5400)}
#: A real star's own noise returns in each of its copies, so only clean stars are copied.
_CLEAN_SNR = 70.0


@dataclass(frozen=True, eq=False)
class Sample:
    """A simulated spectrum and the truth about it."""

    spectrum: Spectrum
    star: Star
    kind: str
    teff: float
    logg: float
    veiling: float = 0.0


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


def blend(first: Light, second: Light, share: float) -> Light:
    """Return the first star with ``share`` of its lines replaced by the second's."""
    scale = np.float32(share) * first.continuum / second.continuum.clip(1e-4)
    keep = np.float32(1 - share)
    return Light(
        keep * first.flux + scale * second.flux,
        first.continuum,
        np.hypot(keep * first.noise, scale * second.noise),
        (1 - share) * first.sigma + share * second.sigma,
        (1 - share) * first.halpha + share * second.halpha,
    )


def even_weights(teff: np.ndarray, power: float = 1.0) -> np.ndarray:
    """Return chances of being drawn that even out the temperatures, fully at power 1."""
    density = np.exp(-0.5 * (np.log(teff[:, None] / teff) / 0.04) ** 2).sum(axis=1) + 2
    return np.asarray(density**-power / np.sum(density**-power))


@dataclass(frozen=True, eq=False)
class Pool:
    """Old stars that are clean and sharp enough to be observed again, within a range of Teff."""

    stars: Sequence[Star]
    limits: tuple[float, float] = (2500.0, 5100.0)

    @cached_property
    def _clean(self) -> list[Star]:
        return [
            star
            for star in self.stars
            if star.label.source != "young"
            and star.snr > _CLEAN_SNR
            and star.light.sigma < 1.05 * line_sigma(RESOLVING_POWER)
            and np.isfinite(star.lithium)
            # The libraries hold a few young and Li-rich stars, which are no plain "dwarf".
            and not (star.teff < 5300 and star.lithium > 0.07 + star.lithium_error)
        ]

    @cached_property
    def _by_kind(self) -> dict[str, tuple[list[Star], np.ndarray]]:
        chosen = {}
        for kind in (*FIELD, *YOUNG):
            low, high = np.clip(_RANGES.get(kind, self.limits), *self.limits)
            stars = [
                star
                for star in self._clean
                if star.giant == ("giant" in kind)
                and low <= star.teff <= high
                and (kind != "li_giant" or star.logg <= 3.2)
                and (kind not in (*YOUNG, "pleiades") or star.logg > 4.1)
                and (kind != "dwarf" or star.light.halpha > quiet_halpha(star.teff) - 2)
            ]
            teff = np.array([star.teff for star in stars])
            # Activity lasts longest in the coolest stars.
            weights = even_weights(teff, 0.6) * (teff / 4000) ** (-3 if kind == "active" else 0)
            chosen[kind] = stars, weights / weights.sum()
        return chosen

    @cached_property
    def _giants(self) -> tuple[list[Star], np.ndarray]:
        giants = [star for star in self._clean if star.logg < 3]
        return giants, np.array([star.coefficients[:4] for star in giants])

    def pick(self, kind: str, rng: np.random.Generator) -> Star:
        """Return a random star from which this kind can be made."""
        stars, weights = self._by_kind[kind]
        return stars[rng.choice(len(stars), p=weights)]

    def rejuvenated(self, dwarf: Star, rng: np.random.Generator) -> tuple[Light, float]:
        """Return a dwarf with a young star's gravity, and its log g.

        Young stars look like an average of the dwarf and the giant of their type.
        """
        giants, points = self._giants
        distance = np.square((points - dwarf.coefficients[:4]) * bundled_basis().strengths[:4])
        giant = giants[rng.choice(np.argsort(distance.sum(axis=1))[:5])]
        # K stars contract onto the main sequence far sooner than M stars.
        drop = np.interp(dwarf.teff, [3300, 4400], [1.6, 0.8])
        share = rng.uniform(0, min(0.5, drop / (dwarf.logg - giant.logg)))
        return blend(dwarf.light, giant.light, share), dwarf.logg + share * (
            giant.logg - dwarf.logg
        )

    def sample(
        self,
        kind: str,
        snr: float,
        rng: np.random.Generator,
        contamination: Contamination | None = None,
    ) -> Sample:
        """Observe a random star of this kind."""
        star = self.pick(kind, rng)
        young = kind in YOUNG
        light, logg = self.rejuvenated(star, rng) if young else (star.light, star.logg)
        activity = draw_activity(kind, star.teff, rng)
        if activity.lithium and star.teff > 5000:
            activity = replace(activity, lithium=max(activity.lithium - max(star.lithium, 0), 0))
        spectrum = observe(light, draw_conditions(snr, rng, young), rng, activity, contamination)
        return Sample(spectrum, star, kind, star.teff, logg, activity.veiling)


def draw_snr(rng: np.random.Generator) -> float:
    """Return a survey's S/N: a tenth at 20, a fifth at 30, the rest at 50-100."""
    return float(rng.choice([20, 30, rng.uniform(50, 100)], p=[0.1, 0.2, 0.7]))


def draw_contamination(rng: np.random.Generator) -> Contamination | None:
    """Return a nebula or a spike as often as the field has them, and mostly nothing."""
    chance = rng.random()
    if chance < NEBULAR_SHARE:
        return draw_nebula(rng)
    return draw_spike(rng) if chance < NEBULAR_SHARE + SPIKE_SHARE else None


def survey(pool: Pool, count: int, rng: np.random.Generator, prior: float = 0) -> Iterator[Sample]:
    """Yield field stars, among which a share ``prior`` are T Tauri stars, a third of them CTTS."""
    shares = np.r_[np.array(list(FIELD.values())) * (1 - prior), 2 * prior / 3, prior / 3]
    for kind in rng.choice([*FIELD, *YOUNG], count, p=shares):
        yield pool.sample(str(kind), draw_snr(rng), rng, draw_contamination(rng))


def observe_young(
    star: Star, snr: float, rng: np.random.Generator, contamination: Contamination | None = None
) -> Sample:
    """Degrade a real young star to LAMOST. It keeps the extinction that it has."""
    conditions = replace(draw_conditions(snr, rng, young=True), extinction=0.0)
    spectrum = observe(star.light, conditions, rng, contamination=contamination)
    kind = "ctts" if star.label.young_class == "CTTS" else "wtts"
    return Sample(spectrum, star, kind, star.teff, star.logg)


def measured_chunks(
    samples: Iterable[Sample], basis: Basis | None = None
) -> Iterator[tuple[list[Sample], Measurements]]:
    """Measure samples a few at a time, so that memory does not grow with their number."""
    for chunk in chunks(samples):
        yield chunk, measure([sample.spectrum for sample in chunk], basis=basis)
