"""Finding each spectrum's entry in a catalogue that streams past."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product

import numpy as np

from spectt.columns import Rows
from spectt.project.catalogue import sky

#: The columns of the result table that spectra are matched by.
KEYS = ("obsid", "gaia_source_id", "RA", "DEC")

# A match scores its separation in arcsec, or one of these; the lowest score wins.
BY_OBSID, BY_GAIA = -2.0, -1.0

# Further apart than this, in arcsec, an equal obsid is another survey's or a row number.
_SAME_OBSERVATION = 60.0
# LAMOST's targets have positions from between J2000 and the epoch of Gaia DR3.
_YEARS_BEFORE_GAIA = (8.0, 16.0)
# Space is cut into cubes of this many matching radii a side, and a cube's numbers into one key.
_CUBE_RADII = 12
_PACKING = np.array([2**42, 2**21, 1])

Pairs = tuple[np.ndarray, np.ndarray, np.ndarray]


class _Index:
    """Spectra by an integer key, which many may share."""

    def __init__(self, keys: np.ndarray, spectra: np.ndarray) -> None:
        order = np.argsort(keys)
        self._keys, self._spectra = keys[order], spectra[order]

    def pairs(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return every pair of a spectrum and a place in ``keys`` that has its key."""
        order = np.argsort(keys)  # Searching in order stays within the processor's cache.
        starts = np.searchsorted(self._keys, keys[order])
        counts = np.searchsorted(self._keys, keys[order], "right") - starts
        places = np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())
        return self._spectra[places], np.repeat(order, counts)


class Matcher:
    """Remembers each spectrum's best match so far, in ``score``: infinite for none."""

    def __init__(self, spectra: Rows, radius: float = sky.RADIUS) -> None:
        self._spectra = spectra
        self._radius = radius
        self._by_id: dict[str, _Index] = {}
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
        if name not in self._by_id:
            known = np.flatnonzero(self._spectra[name] > 0)
            self._by_id[name] = _Index(self._spectra[name][known], known)
        ids, first = np.unique(chunk[name], return_index=True)
        spectra, places = self._by_id[name].pairs(ids)
        return spectra, first[places]

    def _cubes(self, points: np.ndarray, shift: float = 0.0) -> np.ndarray:
        """Return the (point, 3) numbers, each under 2**21, of the cubes that hold unit vectors."""
        side = _CUBE_RADII * max(self._radius, 1) * sky.ARCSEC
        return ((points + (2 + shift * self._radius * sky.ARCSEC)) / side).astype("i4")

    @cached_property
    def _by_cube(self) -> _Index:
        """Each spectrum, under every cube that its circle can reach. A k-d tree is far slower."""
        placed = np.flatnonzero(np.isfinite(self._spectra["RA"] + self._spectra["DEC"]))
        points = _points(self._spectra, placed)
        low = self._cubes(points, -1)
        straddles = self._cubes(points, 1) > low
        keys, spectra = [], []
        for step in map(np.array, product((False, True), repeat=3)):
            reached = straddles[:, step].all(axis=1)
            keys.append((low[reached] + step) @ _PACKING)
            spectra.append(placed[reached])
        return _Index(np.concatenate(keys), np.concatenate(spectra))

    def _near(self, chunk: Rows) -> Pairs:
        entries = np.flatnonzero(np.isfinite(chunk["RA"] + chunk["DEC"]))
        points = _points(chunk, entries)
        if "pmRA" in chunk and "pmDE" in chunk:
            speed = np.hypot(chunk["pmRA"][entries], chunk["pmDE"][entries])
            fast = entries[speed > 20]  # A slower star moves by a third of an arcsec at most.
            points = np.concatenate(
                [points, *(_moved(chunk, fast, -t) for t in _YEARS_BEFORE_GAIA)]
            )
            entries = np.concatenate([entries, *[fast] * len(_YEARS_BEFORE_GAIA)])
        spectra, places = self._by_cube.pairs(self._cubes(points) @ _PACKING)
        apart = sky.separation(_points(self._spectra, spectra), points[places])
        near = apart <= self._radius
        return spectra[near], entries[places[near]], apart[near]


def _points(rows: Rows, which: np.ndarray) -> np.ndarray:
    return sky.vectors(rows["RA"][which], rows["DEC"][which])


def _moved(chunk: Rows, which: np.ndarray, years: float) -> np.ndarray:
    ra, dec, degrees = chunk["RA"][which], chunk["DEC"][which], years / 3.6e6
    east = chunk["pmRA"][which] * degrees / np.cos(np.radians(dec))
    return sky.vectors(ra + east, dec + chunk["pmDE"][which] * degrees)
