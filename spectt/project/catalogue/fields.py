"""Which of a catalogue's columns mean what, and their values in our units."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from spectt.columns import Rows
from spectt.errors import ReadError

#: Names in LAMOST's and Gaia's archives, in VizieR and in our own tables, the best first.
SPELLINGS = {
    "obsid": "obsid",
    "gaia_source_id": "gaiasourceid gaiadr3sourceid dr3sourceid gaiadr3 gaiaedr3 gaiaid sourceid "
    "dr3name gaia source",
    "RA": "ra raicrs radeg raj2000 ra2000 rightascension raobs",
    "DEC": "dec de deicrs decicrs dedeg decdeg dej2000 decj2000 dec2000 declination decobs",
    "parallax": "parallax plx",
    "e_parallax": "parallaxerror parallaxerr eparallax eplx plxerr",
    "parallax_over_error": "parallaxovererror rplx",
    "flag_zpt": "flagzpt",
    "pmRA": "pmra",
    "pmDE": "pmdec pmde",
    "ruwe": "ruwe",
    "fidelity": "fidelityv2 fidelity fidelityv1",
    "Gmag": "photgmeanmag gaiagmeanmag gmag",
    "BPmag": "photbpmeanmag bpmag",
    "RPmag": "photrpmeanmag rpmag",
    "BP_RP": "bprp",
    "nu_eff": "nueffusedinastrometry nueff",
    "pseudocolour": "pseudocolour pscol",
    "ecl_lat": "ecllat elat",
    "solved": "astrometricparamssolved solved",
    "Teff_cat": "teff teffref",
    "e_Teff_cat": "tefferr tefferror eteff eteffref",
    "Teff_gspphot": "teffgspphot",
}
IDS = ("obsid", "gaia_source_id")
#: The journals' tables spread a position over seven columns.
_PARTS = {"RA": ["RAh", "RAm", "RAs"], "DEC": ["DE-", "DEd", "DEm", "DEs"]}

# LAMOST's web search puts the table's name in front, and TOPCAT a number behind.
_DECORATION = re.compile(
    r"^(catalogue|catalog|combined|[am]?stellar)_|^\w+\.|_[12]$|\s*[\[(][^\[(]*[\])]$"
)
_SCALES = {
    "RA": {"rad": 180 / np.pi, "h": 15.0, "hourangle": 15.0},
    "DEC": {"rad": 180 / np.pi},
    "parallax": {"arcsec": 1e3, "uas": 1e-3},
    "e_parallax": {"arcsec": 1e3, "uas": 1e-3},
}
_SEXAGESIMAL = re.compile(r"([-+−]?)(\d+)[ :hd°]+(\d+)[ :m'′]+(\d+(?:[.,]\d*)?)[s\"″]?")
# Anything lower is a row number or a stand-in for "none".
_LOWEST_GAIA_ID = 2**32


def recognise(names: Sequence[str]) -> dict[str, list[str]]:
    """Return, for each field that a table has, the columns to take it from."""
    plain = {name: re.sub(r"[\W_]", "", _DECORATION.sub("", name.lower())) for name in names}
    # In VizieR "gmag" is Sloan's or Pan-STARRS's band, and only "Gmag" Gaia's.
    plain.pop("gmag", None)
    plain.pop("DE-", None)
    found = {}
    for field, spellings in SPELLINGS.items():
        for spelling in spellings.split():
            if columns := [name for name in plain if plain[name] == spelling]:
                # A star is in LAMOST's table of FGK stars or in that of M stars.
                found[field] = columns if field.endswith("Teff_cat") else columns[:1]
                break
    if not {"RA", "DEC"} <= found.keys():
        found = {field: columns for field, columns in found.items() if field not in _PARTS}
        if {*_PARTS["RA"], *_PARTS["DEC"]} <= set(names):
            found |= _PARTS
    return found


def kind(field: str, name: str) -> type:
    """Return the type to read a column as."""
    return int if field in IDS else str if name == "DE-" else float


def values_of(field: str, names: list[str], units: Mapping[str, str], chunk: Rows) -> np.ndarray:
    """Return a field as ids with -1, or floats with NaN, wherever it has no real value."""
    if names == _PARTS.get(field):
        parts = [_converted("", name, "", chunk[name]) for name in names[-3:]]
        angle = parts[0] + parts[1] / 60 + parts[2] / 3600
        if field == "RA":
            return 15 * angle
        return np.where(np.ma.filled(chunk["DE-"], "").astype(str) == "-", -angle, angle)
    first, *others = (_converted(field, name, units[name], chunk[name]) for name in names)
    for other in others:
        first = np.where(np.isnan(first), other, first)
    return first


def _converted(field: str, name: str, unit: str, values: np.ndarray) -> np.ndarray:
    if field in IDS:
        ids = _ids(name, values)
        if _look_rounded(ids):
            raise _rounded(name)
        return np.where(ids >= (1 if field == "obsid" else _LOWEST_GAIA_ID), ids, -1)
    if values.dtype.kind in "OSU":
        texts = np.ma.filled(values, "").astype(str).tolist()
        values = np.array([_number(field, name, unit, text.strip()) for text in texts], float)
    else:
        values = np.ma.filled(values.astype(float), np.nan) * _scale(field, name, unit)
    absent = ~(np.abs(values) < 1e19) | np.isin(values, (-9999, -999))
    if "Teff" in field or field in ("e_parallax", "ruwe"):
        absent |= values <= 0
    elif "mag" in field:
        absent |= np.abs(values) > 90
    values[absent] = np.nan
    if field in ("RA", "DEC") and (wrong := np.abs(values) > (360 if field == "RA" else 90)).any():
        raise ReadError(f"{values[wrong][0]:g} in column {name!r} is no {field}; give degrees")
    return values


def _scale(field: str, name: str, unit: str) -> float:
    in_name = re.search(r"[\[(](\w+)[\])]$", name)
    return _SCALES.get(field, {}).get((in_name[1] if in_name else unit).strip("[]()").lower(), 1.0)


def _number(field: str, name: str, unit: str, text: str) -> float:
    if not re.search(r"\d", text):
        return np.nan
    if field in ("RA", "DEC") and (parts := _SEXAGESIMAL.fullmatch(text)):
        value = int(parts[2]) + int(parts[3]) / 60 + float(parts[4].replace(",", ".")) / 3600
        hours = field == "RA" and not re.search("[d°]", text)
        return value * (15 if hours else 1) * (-1 if parts[1] in ("-", "−") else 1)
    try:
        return float(text) * _scale(field, name, unit)
    except ValueError:
        raise ReadError(f"{text[:40]!r} in column {name!r} is not a number; correct it") from None


def _ids(name: str, values: np.ndarray) -> np.ndarray:
    if values.dtype.kind == "f":
        whole = np.nan_to_num(np.ma.filled(values, -1), nan=-1)
        if (whole >= 2.0 ** (np.finfo(values.dtype).nmant + 1)).any():
            raise _rounded(name)
        return whole.astype("i8")
    if values.dtype.kind not in "OSU":
        return np.ma.filled(values.astype("i8"), -1)
    import pyarrow as pa
    import pyarrow.compute as pc

    texts = pa.chunked_array([pa.array(np.ma.filled(values, ""))]).cast(pa.string())
    if pc.any(pc.match_substring_regex(texts, r"^\s*\d[.,]\d+[eE]\+?\d+\s*$")).as_py():
        raise _rounded(name)
    digits = pc.extract_regex(texts, r"(?i)^\s*(?:gaia\s*e?dr3\s+)?(?P<id>[0-8]?\d{1,18})\s*$")
    return pc.struct_field(digits, 0).cast(pa.int64()).fill_null(-1).to_numpy()


def _look_rounded(ids: np.ndarray) -> bool:
    """Tell whether long ids have been through a spreadsheet's 15 digits, or through floats.

    True Gaia ids are mostly multiples of 128, so 1 in 125 ends in 000, and half fit a float.
    """
    long = np.unique(ids[ids >= 2**60][:1000])
    in_floats = len(long) >= 30 and (long.astype("f8").astype("u8") == long.astype("u8")).all()
    return bool(in_floats or (len(long) >= 3 and not (long % 1000).any()))


def _rounded(name: str) -> ReadError:
    return ReadError(
        f"the identifiers in column {name!r} have been rounded; fetch the table again, and keep "
        "that column as integers or as text"
    )
