"""What the paper makes of a parallax: sample cuts, the age flag and the threshold by distance."""

import numpy as np

from spectt.columns import Rows

#: A parallax whose relative error is this or more gives no distance.
MAX_PARALLAX_ERROR = 0.2
#: The least gLiI of a T Tauri star, in Å.
LEAST_LITHIUM = 0.2

_BIN_PC = 100


def isochrone(bp_rp: float | np.ndarray) -> np.ndarray:
    """Return the absolute RP magnitude of a star of 50 Myr. It holds for BP - RP > 1."""
    return 2.1 * np.asarray(bp_rp) + 3.0


def distance(rows: Rows) -> np.ndarray:
    """Return distances in pc; NaN where the parallax is missing, negative or too uncertain."""
    parallax = rows["parallax"].astype(float)
    usable = (parallax > 0) & ~(rows["e_parallax"] >= MAX_PARALLAX_ERROR * parallax)
    return 1000 / np.where(usable, parallax, np.nan)


def colour_magnitude(rows: Rows) -> Rows:
    """Return ``M_RP`` and ``flag_GaiaCMD``."""
    absolute = rows["RPmag"] - 5 * np.log10(distance(rows)) + 5
    judged = np.isfinite(absolute) & (rows["BP_RP"] > 1)
    flag = np.where(judged, absolute < isochrone(rows["BP_RP"]), -1)
    return {"M_RP": absolute.astype("f4"), "flag_GaiaCMD": flag.astype("i1")}


def sample_cuts(rows: Rows) -> np.ndarray:
    """Return 1 where every cut is passed, 0 where one is failed, and else -1."""
    snr = np.array([rows["snrg"], rows["snrr"], rows["snri"]])
    parallax, error = rows["parallax"], rows["e_parallax"]
    ruwe, fidelity = rows["ruwe"], rows["fidelity"]
    # NaN neither passes nor fails, so the two are not each other's opposites.
    passed = (snr > 3).all(0) & (snr > 30).any(0) & ((ruwe <= 1.4) | (fidelity >= 0.5))
    passed &= (parallax >= 1) & (error < MAX_PARALLAX_ERROR * parallax)
    failed = (snr <= 3).any(0) | (snr <= 30).all(0) | ((ruwe > 1.4) & (fidelity < 0.5))
    failed |= (parallax < 1) | (error >= MAX_PARALLAX_ERROR * parallax)
    return np.select([passed, failed], [1, 0], -1).astype("i1")


def distance_thresholds(rows: Rows) -> np.ndarray:
    """Return the paper's threshold on ``p`` for each row's 0.1 kpc bin.

    It is the lowest, from the model's own ``p_thr`` up, at which at least half of the spectra
    selected have lithium. A model with a ``log_bf`` has weighed lithium already, and gets none.
    """
    bins = np.floor(distance(rows) / _BIN_PC)
    ruled = np.isfinite(bins + rows["p"]) & np.isnan(rows["log_bf"])
    thresholds = np.where(ruled, rows["p_thr"], np.nan).astype("f4")
    selected = np.flatnonzero(rows["p"] >= thresholds)
    for number in np.unique(bins[selected]):
        members = selected[bins[selected] == number]
        levels, level = np.unique(rows["p"][members], return_inverse=True)
        votes = np.where(rows["gLiI"][members] >= np.float32(LEAST_LITHIUM), 1, -1)
        enough = np.bincount(level, votes)[::-1].cumsum()[::-1] >= 0
        if enough.any() and not enough[0]:
            thresholds[ruled & (bins == number)] = levels[enough.argmax()]
    return thresholds


def overlay(rows: Rows, joined: Rows) -> Rows:
    """Return the columns that a join changes: the Gaia id, the threshold and the flags.

    The threshold can only rise, so a catalogue never adds a candidate.
    """
    ids = joined["gaia_source_id"]
    raised = (joined["p_thr_d"] > rows["p_thr"]) & np.isnan(rows["log_bf"])
    dropped = raised & (rows["p"] < joined["p_thr_d"])
    return {
        "gaia_source_id": np.where(ids > 0, ids, rows["gaia_source_id"]),
        "p_thr": np.where(raised, joined["p_thr_d"], rows["p_thr"]),
        **{
            flag: np.where(dropped, 0, rows[flag]).astype("i1")
            for flag in ("flag_TTS", "flag_CTTS", "flag_gCTTS")
        },
    }
