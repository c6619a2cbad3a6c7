"""Gaia's columns in the form that the result table keeps."""

import warnings

import numpy as np

from spectt.columns import Rows
from spectt.project.catalogue import sky

# The north ecliptic pole, in degrees.
_POLE = (270.0, 66.56071)
# Values of astrometric_params_solved.
_FIVE_PARAMETERS, _SIX_PARAMETERS = 31, 95


def completed(entries: Rows) -> Rows:
    """Return catalogue entries with the corrected parallax, its error, RP and BP - RP."""
    entries = dict(entries)
    if "BPmag" in entries and "RPmag" in entries:
        entries.setdefault("BP_RP", entries["BPmag"] - entries["RPmag"])
    elif "BPmag" in entries and "BP_RP" in entries:
        entries["RPmag"] = entries["BPmag"] - entries["BP_RP"]
    if "parallax" in entries:
        raw = entries["parallax"]
        if "e_parallax" not in entries and "parallax_over_error" in entries:
            with np.errstate(all="ignore"):
                entries["e_parallax"] = np.abs(raw / entries["parallax_over_error"])
        # One of our own tables says itself which of its parallaxes are corrected.
        offset = np.where(entries["flag_zpt"] == 1, 0, np.nan) if "flag_zpt" in entries else None
        offset = zero_point(entries) if offset is None else offset
        entries["parallax"] = raw - np.nan_to_num(offset)
        entries["flag_zpt"] = np.where(np.isnan(raw), -1, np.isfinite(offset))
    return entries


def zero_point(entries: Rows) -> np.ndarray:
    """Return the parallax bias of Lindegren et al. (2021) in mas, or NaN where it is not known.

    It needs G, the colour used in the astrometry, and a position, all within the fitted ranges.
    """
    blank = np.full(len(entries["parallax"]), np.nan)
    magnitude, nu_eff, pseudocolour, latitude, ra, dec, solved = (
        entries.get(name, blank)
        for name in ("Gmag", "nu_eff", "pseudocolour", "ecl_lat", "RA", "DEC", "solved")
    )
    sine = sky.vectors(ra, dec) @ sky.vectors(*np.array(_POLE))
    latitude = np.where(np.isnan(latitude), np.degrees(np.arcsin(sine.clip(-1, 1))), latitude)
    # Gaia gives a pseudocolour for six-parameter solutions only.
    implied = np.where(np.isnan(pseudocolour), _FIVE_PARAMETERS, _SIX_PARAMETERS)
    solved = np.where(np.isnan(solved), implied, solved)
    colour = np.select(
        [solved == _FIVE_PARAMETERS, solved == _SIX_PARAMETERS], [nu_eff, pseudocolour], np.nan
    )
    known = np.isfinite(magnitude + colour + latitude)
    offset = blank.copy()
    if known.any():
        with warnings.catch_warnings(action="ignore"):
            from zero_point import zpt

            zpt.load_tables()
        inputs = (values[known] for values in (magnitude, colour, colour, latitude, solved))
        offset[known] = zpt.get_zpt(*inputs, _warnings=False)
    return offset
