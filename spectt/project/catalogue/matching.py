"""Finding each spectrum's entry in a catalogue that streams past."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from spectt.columns import Rows
from spectt.project.catalogue import sky

if TYPE_CHECKING:
    from scipy.spatial import KDTree

#: The columns of the result table that spectra are matched by.
KEYS = ("obsid", "gaia_source_id", "RA", "DEC")

# A match scores its separation in arcsec, or one of these; the lowest score wins.
BY_OBSID, BY_GAIA = -2.0, -1.0

# Further apart than this, in arcsec, an equal obsid is another survey's or a row number.
_SAME_OBSERVATION = 60.0
# LAMOST's targets have positions from between J2000 and the epoch of Gaia DR3.
_YEARS_BEFORE_GAIA = (8.0, 16.0)

Pairs = tuple[np.ndarray, np.ndarray, np.ndarray]


class Matcher:
    """Remembers each spectrum's best match so far, in ``score``: infinite for none."""

    def __init__(self, spectra: Rows, radius: float = sky.RADIUS) -> None:
        self._spectra = spectra
        self._radius = radius
        self._sorted: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        self.score = np.full(len(spectra["RA"]), np.inf, "f4")

    def improve(self, chunk: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Return the spectra whose best match so far is in this chunk, and their entries in it."""
        spectra, entries, scores = map(np.concatenate, zip(*self._pairs(chunk), strict=True))
        better = np.flatnonzero(scores.astype("f4") < self.score[spectra])
        order = better[np.lexsort((entries[better], scores[better], spectra[better]))]
        best = order[np.diff(spectra[order], prepend=-1) != 0]
        self.score[spectra[best]] = scores[best]
        return spectra[best], entries[best]

    def _pairs(self, chunk: Rows) -> Iterator[Pairs]:
        if "obsid" in chunk:
            spectra, entries = self._equal("obsid", chunk)
            if "RA" in chunk:
                ours, theirs = _points(self._spectra, spectra), _points(chunk, entries)
                near = ~(sky.separation(ours, theirs) > _SAME_OBSERVATION)
                spectra, entries = spectra[near], entries[near]
            yield spectra, entries, np.full(len(spectra), BY_OBSID)
        if "gaia_source_id" in chunk:
            spectra, entries = self._equal("gaia_source_id", chunk)
            yield spectra, entries, np.full(len(spectra), BY_GAIA)
        if "RA" in chunk:
            spectra, entries, scores = self._near(chunk)
            keep = np.ones(len(spectra), bool)
            if "gaia_source_id" in chunk:  # With two ids, the nearest entry is a neighbour.
                ours, theirs = self._spectra["gaia_source_id"], chunk["gaia_source_id"]
                keep = (ours[spectra] < 0) | (theirs[entries] < 0)
            yield spectra[keep], entries[keep], scores[keep]

    def _equal(self, name: str, chunk: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Return each pair of a spectrum and the first entry with its id."""
        if name not in self._sorted:
            order = np.argsort(self._spectra[name])
            self._sorted[name] = order, self._spectra[name][order]
        order, ours = self._sorted[name]
        ids, entries = np.unique(chunk[name], return_index=True)
        starts = np.searchsorted(ours, ids)
        counts = (np.searchsorted(ours, ids, "right") - starts) * (ids >= 0)
        places = np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
        return order[places], np.repeat(entries, counts)

    @cached_property
    def _tree(self) -> "tuple[np.ndarray, KDTree]":
        placed = np.flatnonzero(np.isfinite(self._spectra["RA"] + self._spectra["DEC"]))
        return placed, sky.tree(_points(self._spectra, placed))

    def _near(self, chunk: Rows) -> Pairs:
        placed, ours = self._tree
        entries = np.flatnonzero(np.isfinite(chunk["RA"] + chunk["DEC"]))
        points = _points(chunk, entries)
        if "pmRA" in chunk and "pmDE" in chunk:
            speed = np.hypot(chunk["pmRA"][entries], chunk["pmDE"][entries])
            fast = entries[speed > 20]  # A slower star moves by a third of an arcsec at most.
            points = np.concatenate(
                [points, *(_moved(chunk, fast, -t) for t in _YEARS_BEFORE_GAIA)]
            )
            entries = np.concatenate([entries, *[fast] * len(_YEARS_BEFORE_GAIA)])
        pairs = sky.tree(points).sparse_distance_matrix(
            ours, self._radius * sky.ARCSEC, output_type="ndarray"
        )
        return placed[pairs["j"]], entries[pairs["i"]], pairs["v"] / sky.ARCSEC


def _points(rows: Rows, which: np.ndarray) -> np.ndarray:
    return sky.vectors(rows["RA"][which], rows["DEC"][which])


def _moved(chunk: Rows, which: np.ndarray, years: float) -> np.ndarray:
    ra, dec, degrees = chunk["RA"][which], chunk["DEC"][which], years / 3.6e6
    east = chunk["pmRA"][which] * degrees / np.cos(np.radians(dec))
    return sky.vectors(ra + east, dec + chunk["pmDE"][which] * degrees)
