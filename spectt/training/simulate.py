"""Simulated LAMOST spectra from the shipped basis alone, for the demo and for tests."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from spectt.errors import SpecTTError
from spectt.io import lamost
from spectt.lines import HALPHA
from spectt.measure.basis import bundled_basis
from spectt.measure.continuum import to_pixels
from spectt.measure.grid import PIXELS, RESOLVING_POWER, line_sigma
from spectt.spectrum import Identity, Spectrum
from spectt.training.kinds import (
    YOUNG,
    draw_activity,
    draw_conditions,
    draw_nebula,
    draw_spike,
    quiet_halpha,
)
from spectt.training.simulator import Light, add_line, observe

#: Each kind's share of the demo, and its range of temperature in K.
_DEMO = {
    "dwarf": (0.47, 3000, 6400),
    "active": (0.17, 2800, 4200),
    "giant": (0.14, 3700, 5100),
    "li_giant": (0.03, 4200, 4900),
    "pleiades": (0.04, 4000, 5200),
    "wtts": (0.10, 3000, 4800),
    "ctts": (0.05, 3100, 4600),
}


@dataclass(frozen=True, eq=False)
class Simulated:
    """A simulated spectrum and the truth about it."""

    spectrum: Spectrum
    kind: str
    teff: float


def typical_light(teff: float, giant_share: float = 0.0) -> Light:
    """Return a quiet star: a dwarf, a giant, or a blend that has a young star's gravity."""
    basis = bundled_basis()
    weights = np.zeros(len(basis.teff), np.float32)
    # Among M stars, the giant of the same type is the warmer one.
    giant_teff = (
        teff if giant_share == 1 else np.interp(teff, [2600, 4000, 9000], [3200, 4000, 9000])
    )
    for nodes, share, at in (
        (basis.logg > 3.5, 1 - giant_share, teff),
        (basis.logg <= 3.5, giant_share, giant_teff),
    ):
        place = np.interp(at, basis.teff[nodes], np.flatnonzero(nodes))
        weights += share * np.clip(1 - np.abs(np.arange(len(weights)) - place), 0, 1)
    continuum = to_pixels(np.exp(weights @ basis.log_continuum)[None])[0]
    flux = continuum * np.maximum(1 + weights @ basis.coefficients @ basis.components, 0.02)
    sigma, halpha = line_sigma(RESOLVING_POWER), quiet_halpha(teff)
    core, level = min(halpha, 1 + 0.2 * halpha), flux.copy()
    add_line(flux, level, HALPHA, core, 1.1 * sigma)
    add_line(flux, level, HALPHA, halpha - core, 4 * sigma)
    return Light(flux, continuum, np.zeros(PIXELS, np.float32), sigma, halpha)


def _light(kind: str, teff: float) -> Light:
    return typical_light(teff, 1.0 if "giant" in kind else 0.25 * (kind in YOUNG))


def simulate_star(kind: str, teff: float, snr: float = 50.0, seed: int = 0) -> Spectrum:
    """Return one uncontaminated star of a kind in `spectt.training.kinds.KINDS`."""
    rng = np.random.default_rng(seed)
    activity = draw_activity(kind, teff, rng)
    identity = Identity(designation=f"simulated {kind} {teff:.0f} K", data_release="simulated")
    conditions = draw_conditions(snr, rng, kind in YOUNG)
    return observe(_light(kind, teff), conditions, rng, activity, identity=identity)


def simulate(count: int, seed: int = 0) -> Iterator[Simulated]:
    """Yield a field rich in T Tauri stars and their impostors, towards Orion."""
    shares = [share for share, _, _ in _DEMO.values()]
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        kind = str(rng.choice(list(_DEMO), p=shares))
        teff = rng.uniform(*_DEMO[kind][1:])
        young = kind in YOUNG
        conditions = draw_conditions(
            float(np.exp(rng.uniform(np.log(18), np.log(140)))), rng, young
        )
        if rng.random() < 0.05:
            start = rng.uniform(4000, 8600)
            conditions = replace(conditions, masked=((start, start + rng.uniform(10, 150)),))
        trouble = rng.random()
        contamination = draw_nebula(rng) if trouble < 0.08 else None
        contamination = draw_spike(rng) if trouble > 0.97 else contamination
        ra, dec = rng.normal((84.0, 0.0), 0.5 if young else 1.5)
        identity = Identity(
            obsid=seed * 10_000_000 + number + 1,
            designation=f"simulated {kind} {teff:.0f} K",
            ra=round(float(ra), 6),
            dec=round(float(dec), 6),
            planid="SIMULATED",
            data_release="simulated",
        )
        activity = draw_activity(kind, teff, rng)
        spectrum = observe(_light(kind, teff), conditions, rng, activity, contamination, identity)
        yield Simulated(spectrum, kind, teff)


def write_simulated(folder: Path, count: int, seed: int = 0) -> list[Path]:
    """Write simulated spectra as LAMOST files; each names its true kind and temperature."""
    paths = [Path(folder, f"simulated-{seed}-{number:06d}.fits.gz") for number in range(count)]
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        for path, star in zip(paths, simulate(count, seed), strict=True):
            lamost.write(path, star.spectrum)
    except OSError as error:
        raise SpecTTError(f"Cannot write spectra to {folder}: {error.strerror}.") from error
    return paths
