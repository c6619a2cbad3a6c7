"""How the bundled model fares on real stars that it never saw."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
from scipy import stats

from spectt.analysis import analyse_many
from spectt.columns import Rows
from spectt.inference import Model
from spectt.spectrum import Spectrum
from spectt.training.library import Star
from spectt.training.paper.text import markdown_table
from spectt.training.rows import joined, taken
from spectt.training.statistics import robust_scatter
from spectt.training.survey import Pool, draw_snr, observe_young

_DRAWS = 20


def unseen(stars: Sequence[Star], spectra: Sequence[Spectrum], folds: Sequence[Model]) -> Rows:
    """Analyse a spectrum of each star, with the model that never saw that star."""
    fold = np.array([star.label.fold for star in stars])
    parts = [
        analyse_many(list(compress(spectra, fold == held)), model)
        for held, model in enumerate(folds)
    ]
    return taken(joined(parts), np.argsort(np.argsort(fold, kind="stable")))


def _temperatures(name: str, stars: Sequence[Star], rows: Rows, which: np.ndarray) -> list[str]:
    """Describe the residuals, with a star's repeat spectra averaged."""
    names, star = np.unique([star.label.star for star in stars], return_inverse=True)
    residual = rows["Teff"] - [star.label.teff for star in stars]
    given = which & np.isfinite(residual)
    counts = np.bincount(star[given], minlength=len(names))
    mean = np.bincount(star[given], residual[given], len(names))[counts > 0] / counts[counts > 0]
    return [
        f"Teff of {name}",
        f"scatter {robust_scatter(mean):.0f} K, median offset {np.median(mean):+.0f} K",
        f"{len(mean)} of {len(set(star[which]))} stars in range",
    ]


def _share(name: str, chosen: np.ndarray) -> list[str]:
    return [name, f"{chosen.mean():.1%}", f"{chosen.sum():,} of {len(chosen):,} spectra"]


def _recall(stars: Sequence[Star], folds: Sequence[Model], snr: float) -> list[str]:
    rng = np.random.default_rng(3)
    young = list({s.label.star: s for s in stars if s.label.counts_for_recall}.values())
    rows = unseen(
        young * _DRAWS, [observe_young(s, snr, rng).spectrum for s in young * _DRAWS], folds
    )
    recall = float(np.mean(rows["flag_TTS"] == 1))
    found = recall * len(young)
    low, high = stats.beta.interval(0.95, found + 0.5, len(young) - found + 0.5)
    return [
        f"Recall of real T Tauri stars, degraded to S/N {snr:.0f}",
        f"{recall:.1%} (95% by star: {low:.0%} to {high:.0%})",
        f"{len(young)} stars, {_DRAWS} noise draws each",
    ]


def real_star_table(stars: Sequence[Star], folds: Sequence[Model]) -> str:
    """Return the temperatures, the recall and the false candidates as a Markdown table."""
    lamost = [star for star in stars if star.label.source == "lamost"]
    rows = unseen(lamost, [star.spectrum for star in lamost], folds)
    teff = np.array([star.label.teff for star in lamost])
    giant = np.array([star.giant for star in lamost])
    independent = np.array([star.label.method == "independent" for star in lamost])
    cool = np.array([star.label.spectral_type.lstrip("dg")[:1] in ("K", "M") for star in lamost])
    groups = {
        "LAMOST dwarfs with independent labels": independent,
        "LAMOST dwarfs at 4000-5100 K": ~giant & (teff >= 4000) & (teff <= 5100),
        "LAMOST giants up to 5100 K": giant & (teff <= 5100),
    }
    rng = np.random.default_rng(4)
    pool = Pool(stars, (2500, 3900))
    dwarfs = [pool.sample("active", draw_snr(rng), rng) for _ in range(2000)]
    active = unseen([one.star for one in dwarfs], [one.spectrum for one in dwarfs], folds)
    lines = [
        *(_temperatures(name, lamost, rows, which) for name, which in groups.items()),
        _share("LAMOST stars above 5500 K given a Teff", np.isfinite(rows["Teff"][teff > 5500])),
        *(_recall(stars, folds, snr) for snr in (50, 30, 20)),
        _share("LAMOST K and M stars flagged", rows["flag_TTS"][cool | (teff <= 5100)] == 1),
        _share(
            "Real M dwarfs with simulated activity flagged, S/N 20-100", active["flag_TTS"] == 1
        ),
    ]
    return markdown_table(("Measure", "Result", "Sample"), lines)
