"""From a file's own units and frame to a Spectrum, with a note of everything that was assumed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from spectt import units
from spectt.errors import ReadError
from spectt.io.options import CHOICES, AmbiguousInput, ReadOptions
from spectt.lines import SPEED_OF_LIGHT, air_to_vacuum
from spectt.noise import estimate_ivar
from spectt.spectrum import ESTIMATED_ERRORS, Identity, Spectrum

#: Gives the text of a header's keyword, or "".
Header = Callable[[str], str]

MAX_SPECTRA = 10_000
MAX_FILE_PIXELS = 50_000_000

#: A star's own lines can raise the estimated noise to 14 times its true errors, but not to this.
_MOST_EXCESS = 25.0
_OPTICAL = (3700.0, 9100.0)
_NAMES = {
    **{"angstrom": "Å", "um": "µm", "flambda": "F_lambda", "fnu": "F_nu"},
    **{"log10": "log10 Å", "ln": "ln Å"},
}


@dataclass(frozen=True, eq=False)
class Pixels:
    """A spectrum, an arm or an echelle order, as its file has it. Bad pixels have NaN flux.

    The units and the frame are values of `ReadOptions`, or None where the file does not say.
    """

    wavelength: np.ndarray
    flux: np.ndarray
    ivar: np.ndarray | None = None
    wavelength_unit: str | None = None
    flux_unit: str | None = None
    frame: str | None = None
    notes: tuple[str, ...] = ()


def check_size(spectra: int, pixels: int) -> None:
    """Refuse a file whose spectra would not fit in memory together."""
    if spectra > MAX_SPECTRA or spectra * pixels > MAX_FILE_PIXELS:
        raise ReadError(
            f"{spectra:,} spectra of {pixels:,} pixels are over the limit of {MAX_SPECTRA:,} "
            f"spectra and {MAX_FILE_PIXELS:,} pixels in a file; split it"
        )


def to_spectra(
    pieces: Sequence[Pixels], header: Header, name: str, options: ReadOptions
) -> list[Spectrum]:
    """Return one spectrum if the pieces are arms or orders, else one for each piece."""
    who = identity(header, name)
    if whole := (pieces[0] if len(pieces) == 1 else join(pieces)):
        return [to_spectrum(whole, header, who, options)]
    # The header's position belongs to one of them at most.
    names = (f"{who.designation} #{at + 1}".strip() for at in range(len(pieces)))
    return [
        to_spectrum(piece, header, Identity(name, designation=own, mjd=who.mjd), options)
        for piece, own in zip(pieces, names, strict=True)
    ]


def join(pieces: Sequence[Pixels]) -> Pixels | None:
    """Return arms or orders end to end, cut midway through overlaps; None if any two coincide."""
    placed = [(p.wavelength[np.isfinite(p.wavelength) & (p.wavelength > 0)], p) for p in pieces]
    spans = sorted(((w.min(), w.max(), p) for w, p in placed if len(w)), key=lambda span: span[0])
    low, high = (np.array([span[end] for span in spans]) for end in (0, 1))
    if not spans or (np.diff(high) <= 0.1 * (high - low)[1:]).any():
        return None
    cuts = np.r_[0, (high[:-1] + low[1:]) / 2, np.inf]
    parts = [span[2] for span in spans]
    keep = np.concatenate(
        [(p.wavelength >= cuts[at]) & (p.wavelength < cuts[at + 1]) for at, p in enumerate(parts)]
    )
    weights = [part.ivar for part in parts if part.ivar is not None]
    return replace(
        parts[0],
        wavelength=np.concatenate([part.wavelength for part in parts])[keep],
        flux=np.concatenate([part.flux for part in parts])[keep],
        ivar=np.concatenate(weights)[keep] if len(weights) == len(parts) else None,
        notes=parts[0].notes + (f"{len(parts)} arms or orders joined",) * (len(parts) > 1),
    )


def to_spectrum(pixels: Pixels, header: Header, who: Identity, options: ReadOptions) -> Spectrum:
    """Return the pixels in vacuum Å and F_lambda. An option overrides the file."""
    notes = list(pixels.notes)

    def settle(form: str, option: str | None, stated: str | None, guess: Callable[[], str]) -> str:
        value = option or stated or guess()
        basis = "option" if option else "file" if stated else "assumed"
        notes.append(f"{form.format(_NAMES.get(value, value))} ({basis})")
        return value

    values = pixels.wavelength
    unit = settle(
        "wavelengths in {}",
        options.wavelength_unit,
        pixels.wavelength_unit,
        lambda: likely_unit(values) or "angstrom",
    )
    wavelength = _in_angstrom(values, unit)
    frame = settle(
        "{} frame", options.frame, pixels.frame or _frame(header), lambda: _likely_frame(wavelength)
    )
    if frame == "air":  # By convention the far ultraviolet is always given in vacuum.
        wavelength = np.where(wavelength > 2000, air_to_vacuum(wavelength), wavelength)
    if header("SPECSYS").upper().startswith("TOPO"):
        correction = number(header("HIERARCH ESO QC VRAD BARYCOR"), -50, 50)
        wavelength = wavelength * (1 + (correction or 0) / SPEED_OF_LIGHT)
        notes.append("moved to the barycentre" if correction else "RV is topocentric")

    flux, ivar = pixels.flux, pixels.ivar
    stated = pixels.flux_unit or units.flux_unit(header("FLUXUNIT") or header("BUNIT"))
    if settle("flux as {}", options.flux_unit, stated, lambda: "flambda") == "fnu":
        flux, ivar = units.per_wavelength(wavelength, flux, ivar)
    if ivar is not None and not ((ivar > 0) & (ivar < np.inf)).any():
        ivar = None  # A column of zeros stands in for errors that were never computed.

    keys = ("SPEC_RES", "SPEC_RP", "RESPOWER", "RESOLVIN", "RESOLUTI", "RESOL", "R")
    power = options.resolving_power or _first(header, keys, 100, 1e7)
    if power:
        notes.append(f"R = {power:.0f} ({'option' if options.resolving_power else 'file'})")
    spectrum = Spectrum(wavelength, flux, ivar, who, power, tuple(notes))
    return spectrum if ivar is None else _with_credible_errors(spectrum)


def _with_credible_errors(spectrum: Spectrum) -> Spectrum:
    """Replace errors that are on another scale than the flux, which would feign certainty."""
    good = spectrum.ivar > 0
    scatter = estimate_ivar(spectrum.wavelength, spectrum.flux * good) * good
    if not scatter.any() or np.median((scatter / spectrum.ivar)[good]) > _MOST_EXCESS**-2:
        return spectrum
    note = f"{ESTIMATED_ERRORS}, since the file's are far below its scatter"
    return replace(spectrum, ivar=scatter, assumptions=(*spectrum.assumptions, note))


def likely_unit(values: np.ndarray) -> str | None:
    """Return the one unit that puts these wavelengths in the optical, or None if none does."""
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return None
    if is_counter(values):
        raise ReadError("it has pixel numbers, not wavelengths; calibrate the wavelengths first")
    values = values[values > 0] if (values > 0).any() else values
    ends = np.array([values.min(), values.max()])
    covered = {
        unit: np.ptp(np.clip(_in_angstrom(ends, unit), *_OPTICAL))
        for unit in (*CHOICES["wavelength_unit"], "m", *(("log10", "ln") if ends[0] > 3 else ()))
        if unit not in ("log10", "ln") or ends[1] < (4.6 if unit == "log10" else 10.6)
    }
    best = max(covered.values())
    likely = tuple(unit for unit, span in covered.items() if span > 0.5 * best)
    if len(likely) > 1:
        raise AmbiguousInput(
            f"wavelengths from {ends[0]:g} to {ends[1]:g} could be in {' or '.join(likely)}; "
            "say which with --wavelength-unit (wavelength_unit in Python)",
            "wavelength_unit",
            tuple(unit for unit in likely if unit in CHOICES["wavelength_unit"]),
        )
    return likely[0] if likely else None


def is_counter(values: np.ndarray) -> bool:
    """Return whether the values only count rows or pixels."""
    return len(values) > 1 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _in_angstrom(values: np.ndarray, unit: str) -> np.ndarray:
    if unit in units.ANGSTROMS:
        return values * units.ANGSTROMS[unit]
    return np.asarray(10**values if unit == "log10" else np.exp(values))


def _frame(header: Header) -> str | None:
    if flag := header("VACUUM").upper()[:1]:
        return "vacuum" if flag in "TY1" else "air"
    keys = ("AIRORVAC", "VACORAIR", "MEDIUM", "WAVEFRAM", "WAVETYPE", "FRAME")
    return units.frame_in(" ".join(map(header, keys))) or ("vacuum" if header("PYP_SPEC") else None)


def _likely_frame(wavelength: np.ndarray) -> str:
    """LAMOST and SDSS keep vacuum wavelengths at whole steps of 0.0001 dex; most others, air."""
    steps = np.log10(wavelength) * 1e4
    return "vacuum" if (np.abs(steps - np.round(steps)) < 0.1).sum() > 0.9 * len(steps) else "air"


def number(text: str, low: float, high: float) -> float | None:
    """Return the number that the text spells, if it is in the range."""
    try:
        value = float(text.replace("D", "E"))
    except ValueError:
        return None
    return value if low <= value <= high else None


def _first(header: Header, keys: Sequence[str], low: float, high: float) -> float | None:
    values = (number(header(key), low, high) for key in keys)
    return next((value for value in values if value is not None), None)


def _angle(header: Header, keys: Sequence[str], low: float, high: float, unit: int) -> float | None:
    """Return degrees, from decimal degrees or from a sexagesimal count of ``unit`` degrees."""
    for text in map(header, keys):
        if parts := re.fullmatch(r"([-+]?)(\d+)[: ]+(\d+)[: ]+(\d+\.?\d*)", text):
            size = unit * (int(parts[2]) + int(parts[3]) / 60 + float(parts[4]) / 3600)
            text = f"{parts[1]}{size}"
        if (value := number(text, low, high)) is not None:
            return value
    return None


def identity(header: Header, name: str) -> Identity:
    """Return the target, position and date that the usual keywords give."""
    names = map(header, ("OBJECT", "OBJNAME", "TARGET", "TARGNAME", "NAME"))
    return Identity(
        file=name,
        designation=next(filter(None, names), ""),
        ra=_angle(header, ("PLUG_RA", "RAOBJ", "RA_TARG", "OBJRA", "RA"), 0, 360, 15),
        dec=_angle(header, ("PLUG_DEC", "DECOBJ", "DEC_TARG", "OBJDEC", "DEC"), -90, 90, 1),
        mjd=_first(header, ("MJD-OBS", "MJD"), 1e4, 1e5),
    )
