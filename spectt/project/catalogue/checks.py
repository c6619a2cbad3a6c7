"""The paper's checks of a finished run, against the user's own lists."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from spectt.columns import Rows
from spectt.errors import ReadError
from spectt.project.catalogue import sky, stars
from spectt.project.catalogue.joining import look_up
from spectt.project.catalogue.matching import KEYS
from spectt.project.catalogue.reader import open_catalogue

if TYPE_CHECKING:
    from spectt.project.store import Project

_TEMPERATURES = ("Teff_cat", "Teff_gspphot")


@dataclass(frozen=True)
class Count:
    """A number of spectra, and of the stars that they belong to."""

    spectra: int
    stars: int


@dataclass(frozen=True)
class Share:
    """Of the spectra ``found``, those that could be ``judged``, and of them the ``flagged``."""

    found: Count
    judged: Count
    flagged: Count

    @property
    def fraction(self) -> float:
        """The share of the judged stars that are flagged; NaN if there are none."""
        return self.flagged.stars / self.judged.stars if self.judged.stars else np.nan

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval of `fraction`."""
        from scipy.stats import binomtest

        if not self.judged.stars:
            return np.nan, np.nan
        return tuple(binomtest(self.flagged.stars, self.judged.stars).proportion_ci(0.95, "wilson"))


@dataclass(frozen=True)
class Agreement:
    """Our temperatures minus a list's, in K, over the stars that have both.

    ``scatter`` is 1.48 times the median absolute deviation. The mean and the RMS about it are
    weighted by both errors, as in the paper.
    """

    stars: int
    median: float = np.nan
    scatter: float = np.nan
    mean: float = np.nan
    rms: float = np.nan
    spearman: float = np.nan


def sample(project: "Project", numbers: np.ndarray | None = None) -> Rows:
    """Return what the checks need of some rows of a project, by default all."""
    rows = project.columns({*KEYS, *stars.NEEDED, "flag_GaiaCMD"}, numbers)
    return rows | stars.star_columns(rows)


def flagged_share(rows: Rows, path: str | os.PathLike[str], radius: float = sky.RADIUS) -> Share:
    """Return how many of a list's stars are candidates: recovery if young, contamination if old."""
    found = np.isfinite(look_up(rows, open_catalogue(path), (), radius)[1])
    return _share(rows, found, rows["flag_TTS"] >= 0, rows["flag_TTS"] == 1)


def older_share(rows: Rows) -> Share:
    """Return how many of the candidates lie below the 50 Myr isochrone."""
    flag = rows["flag_GaiaCMD"]
    return _share(rows, rows["flag_TTS"] == 1, flag >= 0, flag == 0)


def agreement(rows: Rows, path: str | os.PathLike[str], radius: float = sky.RADIUS) -> Agreement:
    """Compare each star's combined temperature with the mean of what a list gives its spectra."""
    from scipy.stats import spearmanr

    catalogue = open_catalogue(path)
    name = next((name for name in _TEMPERATURES if name in catalogue.fields), None)
    if name is None:
        raise ReadError(f"{Path(path)}: it has no temperatures. Name their column Teff.")
    found = look_up(rows, catalogue, (name, f"e_{name}"), radius)[0]
    both = np.isfinite(found.get(name, np.nan) + rows["Teff_star"])
    if not both.any():
        return Agreement(0)
    _, first, star = np.unique(rows["star"][both], return_index=True, return_inverse=True)
    errors = np.nan_to_num(found.get(f"e_{name}", np.zeros(len(both))))
    theirs, error = (np.bincount(star, v[both]) / np.bincount(star) for v in (found[name], errors))
    ours = rows["Teff_star"][both][first]
    offset = ours - theirs
    weight = 1 / np.maximum(rows["e_Teff_star"][both][first] ** 2 + error**2, stars.LEAST_ERROR**2)
    median, mean = np.median(offset), np.average(offset, weights=weight)
    ranked = len(ours) > 2 and np.ptp(ours) > 0 and np.ptp(theirs) > 0
    return Agreement(
        stars=len(ours),
        median=float(median),
        scatter=float(1.4826 * np.median(np.abs(offset - median))),
        mean=float(mean),
        rms=float(np.sqrt(np.average((offset - mean) ** 2, weights=weight))),
        spearman=float(spearmanr(ours, theirs).statistic) if ranked else np.nan,
    )


def _share(rows: Rows, found: np.ndarray, judged: np.ndarray, flagged: np.ndarray) -> Share:
    steps = (found, found & judged, found & flagged)
    return Share(*(Count(int(step.sum()), len(np.unique(rows["star"][step]))) for step in steps))
