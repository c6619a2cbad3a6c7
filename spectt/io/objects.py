"""Spectra that specutils has loaded. Only their attributes are used, so it is never imported."""

from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from spectt import units
from spectt.errors import ReadError
from spectt.io import roles
from spectt.io.conventions import Pixels, check_size, join, to_spectra
from spectt.io.options import ReadOptions
from spectt.spectrum import Spectrum

_ROLES = {"std": "error", "var": "variance", "ivar": "ivar"}


def convert(source: Any, options: ReadOptions) -> list[Spectrum]:
    """Return the spectra in a specutils ``Spectrum``, ``SpectrumCollection`` or list of them."""
    members = list(source) if isinstance(source, list | tuple) else [source]
    if not members or not all(hasattr(member, "spectral_axis") for member in members):
        raise ReadError(
            f"a {type(source).__name__} is neither a path nor a specutils spectrum; "
            "use spectt.Spectrum(wavelength, flux) for arrays, and spectt.classify for many files"
        )
    meta = members[0].meta if isinstance(members[0].meta, dict) else {}
    header = meta.get("header", {})
    each = list(map(_pieces, members))
    # DESI comes as one member for each arm, with a row for each target.
    targets = list(map(join, zip(*each, strict=True))) if len(set(map(len, each))) == 1 else [None]
    pieces = list(filter(None, targets) if all(targets) else chain(*each))
    frame = units.AXIS_FRAMES.get(str(header.get("CTYPE1"))[:4])
    if not header or "fibermap" in meta:  # Arrays alone are vacuum, as in spectt.Spectrum.
        frame = "vacuum"
    pieces = [replace(piece, frame=frame) for piece in pieces]
    return to_spectra(pieces, lambda key: str(header.get(key, "")).strip(), "", options)


def _pieces(source: Any) -> list[Pixels]:
    axis = source.spectral_axis
    wavelength = units.to_angstrom(np.array(axis.value, float), axis.unit)

    def rows(values: Any) -> np.ndarray:
        array = np.broadcast_to(np.array(values, float), source.flux.shape)
        along = getattr(source, "spectral_axis_index", -1)
        return np.moveaxis(array, along, -1).reshape(-1, wavelength.shape[-1])

    arrays = {} if source.mask is None else {"bad": rows(source.mask)}
    if role := _ROLES.get(getattr(source.uncertainty, "uncertainty_type", "")):
        power = {"error": 1, "variance": 2, "ivar": -2}[role]
        arrays[role] = rows(source.uncertainty.quantity.to_value(source.flux.unit**power))
    flux, ivar = roles.with_errors(rows(source.flux.value), arrays)
    check_size(*flux.shape)
    axes = np.broadcast_to(wavelength.reshape(-1, flux.shape[1]), flux.shape)
    kind = units.flux_unit(str(source.flux.unit))
    return [
        Pixels(axes[at], flux[at], None if ivar is None else ivar[at], "angstrom", kind)
        for at in range(len(flux))
    ]
