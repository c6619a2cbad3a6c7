"""Positions as unit vectors, between which small distances are angles."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from scipy.spatial import KDTree

ARCSEC = np.pi / 648_000

#: Positions this many arcsec apart are one star. LAMOST's fibres are 3.3 arcsec across.
RADIUS = 2.0


def vectors(ra: np.ndarray, dec: np.ndarray) -> np.ndarray:
    """Return (position, 3) unit vectors for positions in degrees."""
    ra, dec = np.radians(ra), np.radians(dec)
    across = np.cos(dec)
    return np.stack([across * np.cos(ra), across * np.sin(ra), np.sin(dec)], axis=-1)


def separation(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the chord between unit vectors, in arcsec."""
    return np.asarray(np.linalg.norm(first - second, axis=-1) / ARCSEC)


def tree(points: np.ndarray) -> "KDTree":
    """Return a search tree, of the kind that is quickest to build."""
    from scipy.spatial import KDTree

    return KDTree(points, leafsize=32, balanced_tree=False, compact_nodes=False)
