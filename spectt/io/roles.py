"""Which of a table's columns are the wavelength, the flux and the errors."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from spectt import units
from spectt.errors import ReadError
from spectt.io.conventions import Pixels, check_size, is_counter, likely_unit
from spectt.io.options import NotASpectrum
from spectt.noise import estimate_ivar

#: Gives a column's values by its position.
Column = Callable[[int], np.ndarray]

_FLUX = "(flux(es|density)?|f?lux|flx|f(lam(bda)?|nu|λ|ν)?|spec(trum)?|intensity|counts?|sci|流量)"
_ERROR = "(e|d|err(or)?s?|sig(ma)?|unc(ert(ainty)?)?|noise|std(dev|ev)?|staterr(or)?|误差)"
# Names in lower case, without their unit or any punctuation.
_ROLES = {
    "wavelength": "(log(10)?|ln)?(obs|opt|rest)?"
    "(wave(len(gth)?)?s?|wa?v|wv?l|w|l|lam(b?da)?|λ|awav|spectralaxis|波长)(obs|rest)?",
    "flux": f"(opt|obs|rel(ative)?|norm(ali[sz]ed)?)?{_FLUX}(obs|cal|norm)?",
    "ivar": f"(opt)?{_FLUX}?(ivar|inv(erse)?var(iance)?)",
    "error": f"(opt)?{_FLUX}?{_ERROR}|{_ERROR}{_FLUX}",
    "variance": f"{_FLUX}?(var(iance)?|stat)",
    "bad": "qual(ity)?|dq|andmask|pixmask|bad",
    "mask": "(opt)?mask",
}
_MOST_UNNAMED = 6


def _parts(label: str) -> tuple[str, str]:
    """Return a column's bare name, and the unit that its label holds."""
    name, *bracketed = re.split(r"[\[(/]", label.lower(), maxsplit=1)
    words = re.findall(r"[^\W_]+", name)
    while len(words) > 1 and (
        words[-1] in ("in", "air", "vac", "vacuum")
        or units.wavelength_unit(words[-1])
        or re.fullmatch(r".?jy|erg|s|cm2|hz|cgs", words[-1])
    ):
        bracketed.append(words.pop())
    if len(words) > 1 and units.frame_in(words[0]):
        words.pop(0)
    return "".join(words), " ".join(bracketed)


def find_roles(labels: Sequence[str]) -> dict[str, int]:
    """Return the position of the first column of each role that the labels name."""
    roles: dict[str, int] = {}
    for at, label in enumerate(labels):
        name = _parts(label)[0]
        role = next((role for role, way in _ROLES.items() if re.fullmatch(way, name)), None)
        if role is None and name not in ("a", "m") and units.wavelength_unit(name):
            role = "wavelength"
        if role:
            roles.setdefault(role, at)
    return roles


def is_named(roles: dict[str, int]) -> bool:
    """Return whether the names alone show a spectrum."""
    return roles.keys() >= {"wavelength", "flux"}


def named_pixels(
    roles: dict[str, int], column: Column, labels: Sequence[str], unit_of: Callable[[int], str]
) -> list[Pixels]:
    """Return a piece for a table with a pixel to a row, or one for each row that holds arrays."""
    arrays = {role: np.atleast_2d(column(at).squeeze()) for role, at in roles.items()}
    flux = arrays.pop("flux")
    if flux.ndim > 2 or arrays["wavelength"].shape not in (flux.shape, (1, flux.shape[1])):
        raise ReadError(
            "its wavelength and flux differ in shape; save one wavelength for each flux"
        )
    check_size(*flux.shape)
    wavelength = np.broadcast_to(arrays.pop("wavelength"), flux.shape)
    flux, ivar = with_errors(flux, {r: a for r, a in arrays.items() if a.shape == flux.shape})

    label, unit = labels[roles["wavelength"]], unit_of(roles["wavelength"])
    name, bracketed = _parts(label)
    words = (unit, *re.findall(r"[\w\ufffd]+", f"{unit} {bracketed} {name}"))
    stated = next(filter(None, map(units.wavelength_unit, words)), None)
    if name.startswith(("log", "ln")):
        stated = "log10" if name.startswith("loglam") else None
    kind = units.flux_unit(unit_of(roles["flux"])) or units.flux_unit(labels[roles["flux"]])
    frame = units.frame_in(f"{label} {unit}")
    return [
        Pixels(wavelength[row], flux[row], None if ivar is None else ivar[row], stated, kind, frame)
        for row in range(len(flux))
    ]


def with_errors(
    flux: np.ndarray, arrays: dict[str, np.ndarray]
) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the flux with NaN where it is flagged, and ivar, from arrays named by role."""
    if "bad" in arrays:
        flux = np.where(arrays["bad"] != 0, np.nan, flux)
    if "mask" in arrays:  # Some pipelines mark the good pixels, and others the bad ones.
        marked = arrays["mask"] != 0
        flux = np.where(marked == (2 * marked.sum() < marked.size), np.nan, flux)
    for role, power in (("ivar", 1.0), ("error", -2.0), ("variance", -1.0)):
        if role in arrays:
            return flux, np.where(arrays[role] > 0, arrays[role] ** power, 0)
    return flux, None


def unnamed_pixels(
    positions: Sequence[int], column: Column, labels: Sequence[str], unit_of: Callable[[int], str]
) -> Pixels:
    """Return columns in the usual order, where names do not show both wavelength and flux.

    Raises
    ------
    NotASpectrum
        Unless there are few columns and the first runs through optical wavelengths.
    """
    roles = find_roles(labels)
    if "wavelength" not in roles:  # The words are another language's, or a title's.
        roles, labels = {}, [""] * len(labels)
    free = [at for at in positions if at not in roles.values()]
    if len(positions) <= _MOST_UNNAMED:
        if len(positions) > 2 and free and is_counter(column(free[0])):
            free.pop(0)
        for role in ("wavelength", "flux"):
            if role not in roles and free:
                roles[role] = free.pop(0)
    if not is_named(roles) or not _sweeps_optical(column(roles["wavelength"])):
        raise NotASpectrum(
            "no columns of optical wavelength and flux were found; name them wavelength and flux"
        )
    pixels = named_pixels(roles, column, labels, unit_of)[0]
    note = f"columns {roles['wavelength'] + 1} and {roles['flux'] + 1} taken as wavelength and flux"
    if pixels.ivar is None and free and (found := _as_errors(pixels, column(free[0]))):
        note += f", {free[0] + 1} as {found}"
        pixels = replace(pixels, ivar=with_errors(pixels.flux, {found: column(free[0])})[1])
    return replace(pixels, notes=(note,))


def _sweeps_optical(values: np.ndarray) -> bool:
    steps = np.diff(values[np.isfinite(values)])
    if len(steps) < 100 or max((steps > 0).mean(), (steps < 0).mean()) < 0.9:
        return False
    return not is_counter(values) and likely_unit(values) is not None


def _as_errors(pixels: Pixels, values: np.ndarray) -> str | None:
    """Return "error" or "ivar" if the values, read so, agree with the scatter of the flux."""
    flux = np.nan_to_num(pixels.flux, posinf=0, neginf=0)
    ivar = estimate_ivar(pixels.wavelength, flux)
    both = (ivar > 0) & (values > 0) & np.isfinite(values) & (flux != 0)
    if both.sum() < 0.25 * np.count_nonzero(flux) or not both.any():
        return None
    values, ivar = values[both], ivar[both]
    as_error, as_ivar = np.median(values * np.sqrt(ivar)), np.median(np.sqrt(ivar / values))
    # Errors near 1 have the size of their own ivar, but they rise where it falls.
    trend = np.corrcoef(np.log([values, ivar]))[0, 1] if np.ptp(values) and np.ptp(ivar) else 0
    nearer = abs(np.log(as_ivar)) < abs(np.log(as_error))
    like_ivar = trend > 0 if abs(trend) > 0.2 else nearer
    if like_ivar:
        return "ivar" if 0.3 < as_ivar < 3 else None
    # The scatter includes the star's own fine lines, so true errors may lie far below it.
    return "error" if 0.03 < as_error < 4 else None
