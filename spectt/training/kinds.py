"""Random stars of each kind: how much Li, H-alpha and veiling they have, and how they are seen.

Li follows NGC 2264 (Bouvier et al. 2016), the 5-10 Myr isochrones of Jeffries et al. 2023 and the
Pleiades (Soderblom et al. 1993). H-alpha follows Manara et al. 2013 for T Tauri stars and Fang et
al. 2016 for active dwarfs.
"""

import numpy as np

from spectt.inference.flags import ctts_boundary
from spectt.training.simulator import Activity, Conditions, Contamination

KINDS = ("dwarf", "active", "giant", "li_giant", "pleiades", "wtts", "ctts")
YOUNG = ("wtts", "ctts")

_TEFF = (3000, 3400, 3800, 4250, 4550, 4850, 5150, 5450, 5900, 6500, 8000)
_YOUNG_LITHIUM = (0.57, 0.57, 0.56, 0.52, 0.47, 0.41, 0.35, 0.29, 0.21, 0.12, 0.0)
_PLEIADES_LITHIUM = (0.0, 0.0, 0.03, 0.09, 0.15, 0.17, 0.19, 0.165, 0.14, 0.08, 0.0)
_QUIET_HALPHA = (0.0, 0.2, 0.5, 0.8, 0.95, 1.2, 1.6, 2.0, 2.6, 3.8, 7.0)
_WTTS_HALPHA = (-8.0, -5.5, -3.2, -1.5, -0.6, 0.0, 0.5, 0.9, 1.5, 3.0, 6.0)
_ACTIVE_HALPHA = (-5.5, -3.8, -2.0, -0.9, -0.4, 0.1, 0.6, 1.1, 1.8, 3.2, 6.0)
_PLEIADES_HALPHA = (-7.0, -4.2, -1.8, -0.2, -0.1, 0.5, 0.9, 1.4, 2.0, 3.4, 6.0)


def quiet_halpha(teff: float) -> float:
    """Return the H-alpha absorption in Å of an inactive star."""
    return float(np.interp(teff, _TEFF, _QUIET_HALPHA))


def _halpha(typical: tuple[float, ...], teff: float, rng: np.random.Generator) -> float:
    width = np.sinh(np.arcsinh(np.interp(teff, _TEFF, typical)) + 0.5 * rng.normal())
    return min(float(width), quiet_halpha(teff))


def draw_activity(kind: str, teff: float, rng: np.random.Generator) -> Activity:
    """Return what a random star of this kind adds to a quiet one."""
    if kind in ("dwarf", "giant"):
        return Activity()
    if kind == "active":
        flare = rng.uniform(1, 4) if rng.random() < 0.03 else 1.0
        width = _halpha(_ACTIVE_HALPHA, teff, rng)
        return Activity(halpha=min(width, width * flare))
    if kind == "li_giant":
        return Activity(lithium=rng.uniform(0.2, 0.6))
    if kind == "pleiades":
        left = np.interp(teff, _TEFF, _PLEIADES_LITHIUM) * (1 + 0.4 * rng.normal())
        return Activity(float(np.clip(left, 0, 0.3)), _halpha(_PLEIADES_HALPHA, teff, rng))
    lithium = float(np.interp(teff, _TEFF, _YOUNG_LITHIUM) * (1 + 0.12 * rng.normal()))
    boundary = float(ctts_boundary(np.array([teff]))[0])
    if kind == "wtts":
        halpha = max(_halpha(_WTTS_HALPHA, teff, rng), 0.9 * boundary)
        return Activity(lithium, halpha, rng.uniform(50, 150))
    if kind == "ctts":
        strength = abs(rng.normal(0, 1.1))
        veiling = 0.12 * np.exp(0.7 * strength + 0.7 * rng.normal())
        halpha = max(1.15 * boundary * np.exp(strength), -250.0)
        return Activity(lithium, halpha, rng.uniform(150, 400), veiling, rng.uniform(-1.5, 0.5))
    raise ValueError(f"unknown kind {kind!r}; the kinds are {', '.join(KINDS)}")


def draw_nebula(rng: np.random.Generator) -> Contamination:
    """Return random nebular emission; a quarter of it is over-subtracted."""
    sulphur = float(np.exp(rng.uniform(np.log(0.2), np.log(5))))
    nitrogen = sulphur * rng.uniform(0.8, 2.5)
    halpha = nitrogen * rng.uniform(1.8, 4.5)
    # Over-subtraction is kept from taking more light than there is.
    sign = -min(0.5, 3.5 / halpha) if rng.random() < 0.25 else 1.0
    return Contamination(sign * sulphur, sign * nitrogen, sign * halpha, rng.normal(0, 20))


def draw_spike(rng: np.random.Generator) -> Contamination:
    """Return one bad pixel within 8 Å of Li: a cosmic ray, or its dark twin from the sky."""
    spike = -rng.uniform(0.1, 0.9) if rng.random() < 0.5 else np.exp(rng.uniform(-2, 2))
    return Contamination(spike=float(spike), spike_offset=int(rng.integers(-5, 6)))


def draw_conditions(snr: float, rng: np.random.Generator, young: bool = False) -> Conditions:
    """Return ordinary observing conditions."""
    return Conditions(
        snr=snr,
        velocity=rng.normal(15, 12) if young else rng.normal(0, 35),
        extinction=min(rng.exponential(0.8 if young else 0.3), 5.0),
        resolving_power=float(np.clip(rng.normal(1520, 110), 1250, 1800)),
        ripple=rng.uniform(0, 0.05),
        step=rng.normal(0, 0.03),
        blue_efficiency=float(np.exp(rng.normal(0, 0.3))),
        sky=min(15 / snr, 3.0) * float(np.exp(rng.normal(0, 0.5))),
    )
