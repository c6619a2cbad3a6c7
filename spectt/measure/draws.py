"""Fixed Monte Carlo draws, which make a result a pure function of its spectrum."""

from functools import cache
from statistics import NormalDist

import numpy as np

#: Draws behind the error of a measurement.
ERROR_DRAWS = 300


@cache
def normal_draws(dimensions: int, count: int) -> np.ndarray:
    """Return a read-only float32 (dimensions, count) set of standard normal deviates.

    The set is a Latin hypercube, balanced so that each row has mean 0 and variance 1 and no two
    rows are correlated. A linear function of the draws therefore has no sampling error in its
    mean or variance. Asking for more dimensions leaves the earlier rows as they were.
    """
    if dimensions >= count:
        raise ValueError(f"{count} draws cannot be balanced in {dimensions} dimensions")
    quantiles = np.array([NormalDist().inv_cdf((rank + 0.5) / count) for rank in range(count)])
    # numpy keeps a bit generator's raw stream the same in every release, but not its shuffles.
    draws = quantiles[np.random.PCG64(count).random_raw((dimensions, count)).argsort(axis=1)]
    for index, row in enumerate(draws):
        row -= draws[:index] @ row @ draws[:index] / count
        row /= row.std()
    draws = draws.astype(np.float32)
    draws.flags.writeable = False
    return draws


def correlated_draws(
    values: np.ndarray, errors: np.ndarray, correlation: np.ndarray, count: int
) -> np.ndarray:
    """Return float32 (spectrum, quantity, count) Gaussian draws; all NaN for a missing value.

    Parameters
    ----------
    values, errors
        (spectrum, quantity).
    correlation
        (spectrum, quantity, quantity), or one matrix for all spectra.
    """
    size = values.shape[1]
    # The ridge lets through quantities that are perfectly correlated.
    root = np.linalg.cholesky(correlation + 1e-9 * np.eye(size))
    mixing = np.ascontiguousarray(errors[:, :, None] * root, np.float32)
    draws = mixing @ normal_draws(size, count)
    draws += values[:, :, None].astype(np.float32)
    return draws
