"""Errors for a spectrum that comes without them."""

import numpy as np


def estimate_ivar(flux: np.ndarray) -> np.ndarray:
    """Return the inverse variance that the flux's own scatter implies; 0 where the flux is 0."""
    good = np.flatnonzero(flux)
    if len(good) < 10:
        return np.zeros(len(flux))
    rough = np.abs(np.diff(flux[good], 4)) / np.sqrt(70)
    blocks = np.array_split(np.arange(len(rough)), max(len(rough) // 150, 1))
    sigma = [1.4826 * np.median(rough[block]) for block in blocks]
    centres = [good[block[len(block) // 2] + 2] for block in blocks]
    floor = 1e-3 * np.median(np.abs(flux[good]))
    return np.maximum(np.interp(np.arange(len(flux)), centres, sigma), floor) ** -2.0
