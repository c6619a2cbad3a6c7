"""The candidate and CTTS flags, for every model."""

import numpy as np

from spectt.columns import Rows

#: The CTTS boundary's parabola was drawn for stars up to this temperature in K.
HOTTEST_BOUNDARY = 5100.0


def ctts_boundary(teff: float | np.ndarray) -> np.ndarray:
    """Return the H-alpha equivalent width in Å (negative) beyond which a TTS is classical."""
    log_teff = np.log10(np.minimum(teff, HOTTEST_BOUNDARY), dtype=np.float64)
    return np.asarray(-436.95 * log_teff**2 + 3227.7 * log_teff - 5963.2)


def candidate_flags(
    rows: Rows,
    p: np.ndarray,
    threshold: float | np.ndarray,
    halpha: str,
    confirmed: bool | np.ndarray = True,
) -> Rows:
    """Return ``p_thr``, ``flag_TTS``, ``flag_CTTS`` and ``flag_gCTTS``; missing where ``p`` is.

    Parameters
    ----------
    rows
        With ``Teff``, ``gHa`` and the column ``halpha``, from which ``flag_CTTS`` is set.
    confirmed
        A further condition that a candidate must meet.
    """
    judged = np.isfinite(p)
    p_thr = np.where(judged, threshold, np.nan).astype(np.float32)
    candidate = (p >= p_thr) & confirmed
    boundary = ctts_boundary(np.where(candidate, rows["Teff"], np.nan))
    flags: Rows = {"p_thr": p_thr, "flag_TTS": np.where(judged, candidate, -1).astype(np.int8)}
    for flag, column in (("flag_CTTS", halpha), ("flag_gCTTS", "gHa")):
        known = judged & ~(candidate & np.isnan(rows[column] + boundary))
        flags[flag] = np.where(known, rows[column] < boundary, -1).astype(np.int8)
    return flags
