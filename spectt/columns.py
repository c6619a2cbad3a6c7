"""The result table's columns, declared once for the store, the exports, the window and the docs.

Inside SpecTT a set of results is `Rows`: one plain array for each column. A missing value is NaN
in a float column, -1 in an integer or flag column, and "" in a text column. Masks, units and the
names of statuses and warnings are put on at the boundary.
"""

import csv
from dataclasses import dataclass
from enum import IntEnum, IntFlag, auto

import numpy as np

from spectt.paths import bundled

Rows = dict[str, np.ndarray]

#: Share of T Tauri stars expected among cool stars, away from star-forming regions.
DEFAULT_PRIOR = 0.002


class Status(IntEnum):
    """How far a spectrum got. The numbers are stored in project files."""

    ok = 0
    out_of_range = 1
    unusable = 2
    error = 3


class Caution(IntFlag):
    """The named reasons to look twice, in the ``warnings`` column. Stored: add at the end only."""

    nebular_lines = auto()
    sky_residuals = auto()
    spike_at_li = auto()
    masked_at_li = auto()
    spike_at_halpha = auto()
    masked_at_halpha = auto()
    arm_step = auto()
    low_snr = auto()
    doubtful_velocity = auto()
    likely_veiling = auto()
    likely_giant = auto()
    emission_line_star = auto()
    missing_index = auto()
    teff_unvalidated = auto()
    partial_coverage = auto()
    poor_fit = auto()


CAUTION_TEXT = {
    Caution.nebular_lines: "Nebular [N II] or [S II] lines: part of H-alpha may not be the star's.",
    Caution.sky_residuals: "Sky or nebular lines were badly subtracted.",
    Caution.spike_at_li: "A spike near Li was left out of the fit.",
    Caution.masked_at_li: "Pixels are masked at Li.",
    Caution.spike_at_halpha: "A spike near H-alpha was left out of the fit.",
    Caution.masked_at_halpha: "Pixels are masked at H-alpha.",
    Caution.arm_step: "The flux steps between the blue and red arms.",
    Caution.low_snr: "The spectrum is noisy, so Li is hard to see.",
    Caution.doubtful_velocity: "The velocity is uncertain or extreme, so Li may be misplaced.",
    Caution.likely_veiling: "Accretion probably veils the lines: Li reads low and Teff high.",
    Caution.likely_giant: "The gravity is that of a giant.",
    Caution.emission_line_star: "Strong H-alpha in a star too hot, veiled or noisy to show Li.",
    Caution.missing_index: "One of the temperature indices could not be measured.",
    Caution.teff_unvalidated: "Cooler than any star on which the temperatures were checked.",
    Caution.partial_coverage: "Much of the spectrum is missing or dead.",
    Caution.poor_fit: "No normal star fits this spectrum well.",
}


_MISSING: dict[str, float | int | str] = {"f": np.nan, "i": -1, "O": "", "u": 0}


@dataclass(frozen=True)
class Column:
    """A column of the result table; ``dtype`` is numpy's, and "O" is text."""

    name: str
    dtype: str
    unit: str
    description: str

    @property
    def missing(self) -> float | int | str:
        """The value that stands for "missing" in a plain array."""
        return _MISSING[self.dtype[0]]

    def blank(self, count: int) -> np.ndarray:
        """Return ``count`` missing values."""
        return np.full(count, self.missing, self.dtype)


def error_name(name: str) -> str:
    """Return the name of a column's error, spelled as in the paper's Table 1."""
    return f"e{name}" if name.startswith("L_") else f"e_{name}"


def _with_error(name: str, unit: str, description: str) -> tuple[Column, Column]:
    return (
        Column(name, "f4", unit, description),
        Column(error_name(name), "f4", unit, f"Error of {name}"),
    )


def _index_columns(names: tuple[str, ...]) -> tuple[Column, ...]:
    return tuple(
        column
        for name in names
        for column in _with_error(name, "Angstrom", f"Band equivalent width of {name}")
    )


with bundled("resources", "bands.csv").open(encoding="utf-8") as _bands:
    ALL_INDICES = tuple(row["name"] for row in csv.DictReader(_bands))
TEFF_INDICES = ("L_TiO1b", "L_TiO7b", "L_TiO8b", "L_TiO9b", "L_TiO10b", "L_VO2b", "L_VO3b")
PAPER_INDICES = (*TEFF_INDICES, "Lith", "Halpha")

#: What the file says about the spectrum.
IDENTITY = (
    Column("file", "O", "", "Path of the spectrum"),
    Column("obsid", "i8", "", "Survey's identifier of the observation"),
    Column("designation", "O", "", "Name of the target"),
    Column("gaia_source_id", "i8", "", "Gaia DR3 source identifier"),
    Column("RA", "f8", "deg", "Right ascension (J2000)"),
    Column("DEC", "f8", "deg", "Declination (J2000)"),
    Column("mjd", "f8", "d", "Modified Julian date of the observation"),
    Column("planid", "O", "", "Survey's plan or plate"),
    Column("data_release", "O", "", "Survey's data release"),
    Column("Subclass", "O", "", "Spectral class from the survey's pipeline"),
    Column("snrg", "f4", "", "Survey's S/N in g"),
    Column("snrr", "f4", "", "Survey's S/N in r"),
    Column("snri", "f4", "", "Survey's S/N in i"),
    Column("assumptions", "O", "", "What was assumed about units, frame, resolution or errors"),
)

#: What the pixels give, whatever the model.
MEASURED = (
    Column("snr", "f4", "", "S/N per LAMOST pixel beside Li"),
    *_with_error("RV", "km / s", "Radial velocity; the frame of every measurement"),
    *_index_columns(PAPER_INDICES),
    *_with_error("gLiI", "Angstrom", "Li I 6708 equivalent width from a Gaussian fit"),
    Column("n_gLiI", "i2", "", "Draws out of 300 in which gLiI was recovered"),
    *_with_error("gHa", "Angstrom", "H-alpha equivalent width from a Gaussian fit"),
    Column("n_gHa", "i2", "", "Draws out of 300 in which gHa was recovered"),
    *_with_error("EW_Li", "Angstrom", "Li I 6708 equivalent width over the fitted photosphere"),
    Column("l_EW_Li", "i1", "", "1 if Li is not detected at 3 sigma"),
    *_with_error("EW_Ha", "Angstrom", "H-alpha equivalent width, free of TiO and nebular lines"),
    Column("FWHM_Ha", "f4", "km / s", "Width of H-alpha emission, instrument included"),
    Column("EW_SII", "f4", "Angstrom", "Equivalent width of [S II] 6716"),
    Column("EW_NII", "f4", "Angstrom", "Equivalent width of [N II] 6583"),
    Column("EW_HeI", "f4", "Angstrom", "Equivalent width of He I 6678"),
    Column("chi2", "f4", "", "Reduced chi-square of the photosphere fit"),
    Column("chi2_Li", "f4", "", "Reduced chi-square of the fit around Li"),
    Column("match", "f4", "", "Share of the structure above noise that a stellar template fits"),
)

#: Measured only with ``--all-indices``.
EXTRA_INDICES = _index_columns(tuple(name for name in ALL_INDICES if name not in PAPER_INDICES))

#: What a model makes of the measurements.
PREDICTED = (
    Column("status", "u1", "", "ok, out_of_range, unusable or error"),
    Column("message", "O", "", "The cause, where the status is not ok"),
    *_with_error("Teff", "K", "Effective temperature"),
    Column("e_Teff_phot", "f4", "K", "The part of e_Teff that changes between observations"),
    Column("SpT", "O", "", "Spectral type of a dwarf of this temperature"),
    Column("logg", "f4", "", "Rough log10 surface gravity in cgs, to tell giants and young stars"),
    Column("e_logg", "f4", "", "Error of logg from noise alone; the model's own is larger"),
    Column("lo_p", "f4", "", "Lower end of the interval of p"),
    Column("p", "f4", "", "Probability of being a T Tauri star"),
    Column("up_p", "f4", "", "Upper end of the interval of p"),
    Column("p_thr", "f4", "", "Threshold on p for a candidate"),
    Column("flag_TTS", "i1", "", "1 for a T Tauri candidate"),
    Column("flag_CTTS", "i1", "", "1 for a candidate with the H-alpha of a classical T Tauri star"),
    Column("flag_gCTTS", "i1", "", "As flag_CTTS, judged on gHa"),
    Column("log_bf", "f4", "", "Evidence for a T Tauri star: log10 Bayes factor"),
    Column("lo_log_bf", "f4", "", "Lower end of the interval of log_bf"),
    Column("up_log_bf", "f4", "", "Upper end of the interval of log_bf"),
    Column("log_bf_Li", "f4", "", "Part of log_bf from Li at this temperature"),
    Column("log_bf_Ha", "f4", "", "Part of log_bf that H-alpha adds"),
    Column("log_bf_logg", "f4", "", "Part of log_bf that gravity adds"),
    Column("log_bf_verdicts", "f4", "", "Part of log_bf learnt from verdicts"),
    Column("warnings", "u4", "", "Named reasons to look twice"),
)

#: The parts of ``log_bf``, as the window names them.
EVIDENCE = {
    "log_bf_Li": "Lithium",
    "log_bf_Ha": "H-alpha",
    "log_bf_logg": "Gravity",
    "log_bf_verdicts": "Earlier verdicts",
}

#: Joined from catalogues, or worked out from what was joined.
CATALOGUE = (
    *_with_error("parallax", "mas", "Parallax, corrected for Gaia's zero point if flag_zpt is 1"),
    Column("flag_zpt", "i1", "", "1 if the zero point was taken off the parallax, 0 if it is raw"),
    Column("pmRA", "f4", "mas / yr", "Proper motion in right ascension, times cos DEC"),
    Column("pmDE", "f4", "mas / yr", "Proper motion in declination"),
    Column("ruwe", "f4", "", "Gaia's renormalised unit weight error"),
    Column("fidelity", "f4", "", "Astrometric fidelity of Rybizki et al. (2022)"),
    Column("Gmag", "f4", "mag", "Gaia G magnitude"),
    Column("RPmag", "f4", "mag", "Gaia RP magnitude"),
    Column("BP_RP", "f4", "mag", "Gaia BP - RP colour, not dereddened"),
    Column("M_RP", "f4", "mag", "Absolute RP magnitude, not corrected for extinction"),
    *_with_error("Teff_cat", "K", "The catalogue's own effective temperature, such as LASP's"),
    Column("Teff_gspphot", "f4", "K", "Gaia's effective temperature from GSP-Phot"),
    Column("flag_cuts", "i1", "", "1 if the spectrum passes the paper's sample cuts"),
    Column("p_thr_d", "f4", "", "The paper model's threshold on p at this distance"),
    Column("flag_GaiaCMD", "i1", "", "1 if Gaia's colour and magnitude say under 50 Myr"),
)

#: From all the spectra of one star.
STAR = (
    Column("star", "i4", "", "Number that the spectra of one star share within this project"),
    Column("n_spectra", "i4", "", "Spectra of this star"),
    Column("n_TTS", "i4", "", "Spectra of this star that are candidates"),
    *_with_error("Teff_star", "K", "Effective temperature from all the star's spectra"),
)

#: From vetting.
VETTING = (
    Column("verdict", "O", "", "accept, reject or unsure"),
    Column("reason", "O", "", "Reason for the verdict"),
    Column("note", "O", "", "Reviewer's note"),
    Column("reviewer", "O", "", "Who gave the verdict"),
    Column("tts_class", "O", "", "CTTS or WTTS, where the reviewer has overridden flag_CTTS"),
)

COLUMNS = {
    column.name: column
    for column in (*IDENTITY, *MEASURED, *EXTRA_INDICES, *PREDICTED, *CATALOGUE, *STAR, *VETTING)
}


def analysis_columns(all_indices: bool = False) -> tuple[Column, ...]:
    """Return the columns that the pipeline fills."""
    return (*IDENTITY, *MEASURED, *(EXTRA_INDICES if all_indices else ()), *PREDICTED)


def blank_rows(count: int, all_indices: bool = False) -> Rows:
    """Return ``count`` rows of the pipeline's columns, with every value missing."""
    return {column.name: column.blank(count) for column in analysis_columns(all_indices)}


def caution_names(bits: int) -> tuple[str, ...]:
    """Return the names of the warnings set in ``bits``."""
    return tuple(str(caution.name) for caution in Caution(int(bits)))
