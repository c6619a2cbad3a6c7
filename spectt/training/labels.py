"""The real spectra of the reference data and their labels, on one temperature scale.

Measured temperatures (interferometry, fits calibrated on it, LASP, the libraries' compilations)
are taken as they are. Any star known only by its type, young stars included, gets the
temperature of a dwarf of that type.
"""

import csv
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spectt.errors import SpecTTError
from spectt.inference.spectral_type import teff_of_type

FOLDS = 5
#: Hotter stars are only taught to be this hot: all that matters is that they are out of range.
HOTTEST = 8000.0

CREDIT = """\
LAMOST (National Astronomical Observatories, Chinese Academy of Sciences), with labels
from its LASP pipeline, Mann et al. 2015, Passegger et al. 2018, Schweitzer et al. 2019, Maldonado
et al. 2020 and Curtis et al. 2020; MILES (Sánchez-Blázquez et al. 2006; Falcón-Barroso et al.
2011); STELIB (Le Borgne et al. 2003); Indo-US (Valdes et al. 2004; Bolton et al. 2012); Mann et al.
2013 and 2015; Kesseli et al. 2017 and 2019; Bochanski et al. 2007; SDSS (York et al. 2000); MaStar
(Yan et al. 2019); XSL (Verro et al. 2022); NGSL (Heap & Lindler); and young stars from Manara et
al. 2013 and 2017, ULLYSES, PENELLOPE and the ESO archive."""

#: Has H-alpha and Li but no confirmation, so it serves as neither a young nor a field star.
_UNCONFIRMED = "spec-58492-GAC084N07M1_sp09-165"
#: Typical error in K of each kind of label.
_LABEL_ERROR = {
    "interferometry": 50.0,
    "model_fit_calibrated_on_interferometry": 60.0,
    "literature_compilation": 80.0,
    "spectral_fit": 100.0,
    "independent": 55.0,
    "lasp": 50.0,
}


@dataclass(frozen=True)
class Label:
    """What is known of one real spectrum. Unknown numbers are NaN.

    Attributes
    ----------
    star
        The same for every spectrum of a star.
    source
        "lamost", "young" or the name of a field library.
    method
        How ``teff`` was found; for LAMOST, "lasp" or "independent".
    giant
        None if the gravity is unknown.
    young_class, quality, lithium, lithium_model
        For young stars: WTTS, CTTS or young-other; the model-labelled quality; the published and
        the model-labelled high-resolution equivalent widths of Li in Å.
    reference_teff
        The temperature in the manifest, on its own scale.
    """

    path: Path
    star: str
    source: str
    teff: float = np.nan
    teff_error: float = np.nan
    method: str = ""
    logg: float = np.nan
    giant: bool | None = None
    spectral_type: str = ""
    resolving_power: float | None = None
    telluric_free: bool = True
    young_class: str = ""
    quality: str = ""
    lithium: float = np.nan
    lithium_model: float = np.nan
    reference_teff: float = np.nan

    @property
    def fold(self) -> int:
        """The cross-validation fold, shared by all spectra of the star."""
        return zlib.crc32(self.star.encode()) % FOLDS

    @property
    def counts_for_recall(self) -> bool:
        """Whether this is a good T Tauri spectrum with a reference Teff of 2500-5100 K."""
        is_tts = self.young_class in ("WTTS", "CTTS")
        return is_tts and self.quality == "good" and 2500 <= self.reference_teff <= 5100


def dwarf_gravity(teff: float | np.ndarray) -> np.ndarray:
    """Return the log g of an old dwarf."""
    return np.asarray(np.interp(teff, [2400, 3200, 3900, 5000, 7000], [5.3, 5.0, 4.7, 4.55, 4.15]))


def _number(text: str) -> float:
    return float(text) if text else np.nan


def _manifest(folder: Path) -> list[dict[str, str]]:
    path = folder / "manifest.csv"
    if not path.is_file():
        raise SpecTTError(f"{path} is missing. Give the folder that holds the reference data.")
    with path.open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table))


def _lamost(folder: Path) -> Iterator[Label]:
    for row in _manifest(folder):
        if _UNCONFIRMED in row["file"] or row["class"] != "STAR":
            continue
        teff = np.nan if "LABEL SUSPECT" in row["note"] else _number(row["teff_ref"])
        method = "lasp" if "LASP" in row["teff_ref_source"] else "independent"
        logg = _number(row["logg_ref"])
        if method == "independent" and np.isfinite(teff):
            logg = float(dwarf_gravity(teff))
        yield Label(
            folder / row["file"],
            f"lamost {row['star_id']}",
            "lamost",
            teff,
            _LABEL_ERROR[method],
            method if np.isfinite(teff) else "",
            logg,
            None if np.isnan(logg) else logg <= 3.5,
            row["subclass"],
            reference_teff=teff,
        )


def _field(folder: Path) -> Iterator[Label]:
    for row in _manifest(folder):
        teff, method, logg = _number(row["teff_ref"]), row["teff_method"], _number(row["logg"])
        # A type fixes an M dwarf's temperature far better than a G or K star's.
        error = _LABEL_ERROR.get(method, 80.0 if teff < 3900 else 200.0)
        if row["spt"][:1] in ("O", "B", "A") and np.isnan(teff):
            teff, method = HOTTEST, "spectral_type_scale"
        group = row["gravity_group"]
        if group == "dwarf" and np.isnan(logg):
            logg = float(dwarf_gravity(teff))
        # Templates of one type share their stars, so they must share a fold.
        star = row["spt"] if row["kind"] == "template" else row["star_id"]
        yield Label(
            folder / row["file"],
            f"field {star}",
            row["library"],
            teff,
            error,
            method,
            logg,
            {"dwarf": False, "giant": True}.get(group, None if np.isnan(logg) else logg <= 3.5),
            row["spt"],
            _number(row["resolving_power"] or "1800"),
            row["telluric_corrected"] != "no",
            reference_teff=teff,
        )


def _young(folder: Path) -> Iterator[Label]:
    for row in _manifest(folder):
        kind = Path(row["file"]).name.partition("_")[0]
        teff = teff_of_type(row["spectral_type"])
        yield Label(
            folder / row["file"],
            f"young {row['star']}",
            "young",
            teff,
            100.0 if teff < 3900 else 200.0,
            "spectral_type_scale" if np.isfinite(teff) else "",
            4.0,
            False,
            row["spectral_type"],
            {"lowres": 1000.0, "xslow": 2000.0, "muse": 2500.0}.get(kind, 10_000.0),
            row["telluric_corrected"].startswith("yes"),
            row["class"],
            row["quality_model"],
            _number(row["ew_li_ref"]),
            _number(row["ew_li_model"]),
            _number(row["teff_ref"]),
        )


def read_labels(data: Path) -> list[Label]:
    """Return the label of every star under ``lamost``, ``field`` and ``young``."""
    return [*_lamost(data / "lamost"), *_field(data / "field"), *_young(data / "young")]
