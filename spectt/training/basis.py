"""Fitting the basis of old stars."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from spectt.lines import HALPHA, LITHIUM
from spectt.measure.basis import FITTED, VARIABLE_LINES, Basis, around, within
from spectt.measure.continuum import (
    BLOCK,
    BLOCK_WAVELENGTH,
    BLOCKS,
    junction_terms,
    smooth_continuum,
    to_pixels,
)
from spectt.measure.grid import RESOLVING_POWER, WAVELENGTH, Stack, pixel
from spectt.measure.halpha import measure_halpha
from spectt.measure.lithium import measure_lithium
from spectt.measure.nebula import find_nebula
from spectt.measure.photosphere import fit_photosphere
from spectt.measure.velocity import shifted
from spectt.training.labels import CREDIT, FOLDS, Label
from spectt.training.library import Observed, read_observed, stack_of
from spectt.training.simulator import extinction_curve

COMPONENTS = 32
_DWARF_NODES = np.geomspace(2400, 8000, 31)
_GIANT_NODES = np.geomspace(3200, 5200, 11)
#: Libraries published in the rest frame, which fix the zero point of every velocity.
_AT_REST = ("miles", "kesseli2017", "bochanski2007", "indous_boss")
_CARD = """\
# The basis of old stars

{size} components that describe a rest-frame spectrum once its smooth continuum is divided out, and
the typical dwarf (2400-8000 K) and giant (3200-5200 K) in those terms. Both models take their
velocities and line continua from it, and `spectt simulate` its stars. It holds no single star.

`spectt train basis --data DIR -o models/basis` makes this folder. The `refined` model reads the
coefficients, so it must be trained again after that.

It was fitted by weighted alternating least squares to field stars with S/N over 20, with Li,
H-alpha and nebular lines taken out. It knows no carbon stars or white dwarfs.

Credit: {credit}
"""


def _without_halpha(flux: np.ndarray, weight: np.ndarray, teff: np.ndarray) -> None:
    """Bridge H-alpha in absorption, keeping an M star's TiO beside it, and mask it in emission."""
    centre = round(float(pixel(HALPHA)))
    reaches = np.interp(np.nan_to_num(teff, nan=4200), [3600, 4700, 4800], [3, 6, 24])
    for row, reach in enumerate(np.rint(reaches).astype(int)):
        core = np.arange(centre - reach, centre + reach + 1)
        side = 1 + reach // 4
        sides = np.r_[core[0] - side : core[0], core[-1] + 1 : core[-1] + 1 + side]
        bridge = np.polyval(np.polyfit(sides, flux[row, sides], 1), core)
        emission = (flux[row, core] - bridge).sum() > 0.4
        flux[row, core] = bridge
        if emission or not weight[row, sides].all():
            weight[row, centre - max(reach, 8) : centre + max(reach, 8) + 1] = 0


def _weighted_solutions(data: np.ndarray, weight: np.ndarray, design: np.ndarray) -> np.ndarray:
    """Fit each row of ``data`` with the rows of ``design``, by ridge regression."""
    size = len(design)
    upper = np.triu_indices(size)
    normal = np.empty((len(data), size, size))
    normal[:, *upper] = normal[:, *upper[::-1]] = weight @ (design[upper[0]] * design[upper[1]]).T
    normal += np.eye(size) * 1e-4 * np.median(np.einsum("nii->ni", normal), axis=0)
    solution = np.linalg.solve(normal, ((weight * data) @ design.T)[:, :, None])
    return solution[:, :, 0].astype(np.float32)


def _factorise(
    data: np.ndarray, weight: np.ndarray, importance: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return coefficients and components by alternating least squares, which allows gaps."""
    scaled = np.sqrt(weight * importance[:, None]) * data * FITTED
    coefficients = np.linalg.eigh(scaled @ scaled.T)[1][:, : -size - 1 : -1]
    coefficients = (coefficients / np.sqrt(importance)[:, None]).astype(np.float32)
    for _ in range(5):
        components = _weighted_solutions(data.T, weight.T * importance, coefficients.T).T
        coefficients = _weighted_solutions(data, weight * FITTED, components)
        # Rotate to uncorrelated coefficients of unit size, the strongest component first.
        whiten = np.linalg.cholesky(coefficients.T.astype(float) @ coefficients / len(data))
        rotation = np.linalg.svd(whiten.T @ (components * FITTED), full_matrices=False)[0]
        components = (rotation.T @ whiten.T @ components).astype(np.float32)
        coefficients = (coefficients @ np.linalg.inv(whiten.T) @ rotation).astype(np.float32)
    return coefficients, np.ascontiguousarray(components)


def _at_nodes(
    nodes: np.ndarray, teff: np.ndarray, values: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """Return a local straight-line fit in log Teff to each column of ``values``, at each node."""
    fitted = []
    for node in nodes:
        x = np.log(teff / node)[:, None]
        reach = max(0.02, float(np.sort(np.abs(x[:, 0]))[min(7, len(x) - 1)]))
        w = weight * (np.exp(-0.5 * (x / reach) ** 2) + 1e-9)
        s0, s1, s2 = ((w * x**power).sum(axis=0) for power in range(3))
        s2 += 0.05 * reach**2 * s0
        t0, t1 = (w * values).sum(axis=0), (w * x * values).sum(axis=0)
        fitted.append((s2 * t0 - s1 * t1) / (s0 * s2 - s1**2 + 1e-300))
    return np.array(fitted, np.float32)


def _junction(continuum: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Fit the jump between the arms of stars that have no step, at several extinctions."""
    dust = np.exp(-extinction_curve()[BLOCK // 2 :: BLOCK])
    jump, shape = junction_terms(np.vstack([continuum, continuum * dust**2, continuum * dust**4]))
    terms = np.column_stack([np.ones(len(jump)), shape, np.tile(coefficients, (3, 1))])
    known = np.isfinite(terms.sum(axis=1) + jump)
    terms, jump, weight = terms[known], jump[known], np.ones(known.sum())
    for _ in range(5):
        weighted = terms.T * weight
        solution = np.linalg.solve(weighted @ terms + 0.3 * np.eye(len(weighted)), weighted @ jump)
        weight = 1 / (1 + ((jump - terms @ solution) / 0.04) ** 2)
    return solution


def _fit(
    labels: Sequence[Label], flux: np.ndarray, ivar: np.ndarray, continuum: np.ndarray, size: int
) -> Basis:
    """Fit a basis to rest-frame spectra that are already divided by their continuum."""
    teff = np.array([label.teff for label in labels])
    data = (flux - 1) * (ivar > 0)
    depth = np.sqrt((data**2 * ivar.clip(0, 1e3)).sum(axis=1) / ivar.clip(0, 1e3).sum(axis=1))
    weight = ivar / (1 + ivar * (0.008**2 + (0.15 * depth[:, None]) ** 2))
    _without_halpha(data, weight, teff)
    # Stars count by the rarity of their kind, or F stars and K giants would take every component.
    kinds = 2 * np.digitize(np.nan_to_num(teff, nan=4200), [3300, 3900, 4500, 5200, 6500])
    kinds += [bool(label.giant) for label in labels]
    importance = (np.bincount(kinds)[kinds] ** -0.7).astype(np.float32)
    importance *= np.where([label.source == "lamost" for label in labels], 2, 1)
    coefficients, components = _factorise(data, weight, importance, size)

    bright = ivar > 40**2
    excess = np.clip((data - coefficients @ components) ** 2 - 1 / np.maximum(ivar, 1), -1e-3, 4e-3)
    share = bright * importance[:, None] * (weight > 0)
    totals = [
        values.reshape(-1, BLOCKS, BLOCK).sum(axis=(0, 2)) for values in (share * excess, share)
    ]
    misfit = np.maximum((totals[0] + 1e-3) / (totals[1] + 0.1), 0.008**2)

    level = continuum[:, np.searchsorted(BLOCK_WAVELENGTH, LITHIUM), None]
    seen = (ivar > 0).reshape(-1, BLOCKS, BLOCK).any(axis=2) | (FITTED[::BLOCK] == 0)
    # LAMOST's own M dwarfs mostly have a large step between the arms.
    one_arm = np.array([label.source != "lamost" for label in labels])
    seen &= (continuum > 0) & (level > 0) & one_arm[:, None]
    shape = np.log(np.where(seen, continuum, 1) / np.where(seen, level, 1))
    logg = np.array([label.logg for label in labels])
    trust = np.array([1 / label.teff_error**2 for label in labels])[:, None]
    # Stars without a red end say little about the coefficients that live there.
    whole = np.where((ivar[:, WAVELENGTH > 7700] > 0).any(axis=1), 1, 0.2)[:, None]
    parts = []
    for nodes, rows in ((_DWARF_NODES, logg > 3.9), (_GIANT_NODES, logg < 3.1)):
        rows = rows & np.isfinite(teff)
        columns = ((logg[:, None], trust), (coefficients, trust * whole), (shape, trust * seen))
        parts.append([_at_nodes(nodes, teff[rows], y[rows], w[rows]) for y, w in columns])
    gravity, typical, log_continuum = (np.concatenate(part) for part in zip(*parts, strict=True))
    nodes = np.concatenate([_DWARF_NODES, _GIANT_NODES])
    junction = _junction(continuum[one_arm], coefficients[one_arm])
    misfit = misfit.astype(np.float32)
    return Basis(components, misfit, nodes, gravity[:, 0], typical, log_continuum, junction)


def _first_basis(observed: Sequence[Observed]) -> Basis:
    at_rest = [one for one in observed if one.label.source in _AT_REST]
    stack = stack_of(at_rest)
    continuum = smooth_continuum(stack)
    level = to_pixels(continuum).clip(1e-4)
    ivar = (stack.ivar * level**2).clip(0, 100**2) * (level > 1e-4)
    flux = np.minimum(stack.flux / level, 3)
    return _fit([one.label for one in at_rest], flux, ivar, continuum, 10)


def _refit(labels: Sequence[Label], stack: Stack, basis: Basis) -> Basis:
    """Move the stars to the rest frames that ``basis`` finds, clean them, and fit anew."""
    fit = fit_photosphere(stack, basis)
    nebula = find_nebula(fit)
    lithium = measure_lithium(fit, nebula, stack.sigma).rows
    halpha = measure_halpha(fit, nebula, stack.sigma).rows["EW_Ha"]
    ivar = fit.ivar * ((fit.flux - fit.template) ** 2 < 25 / fit.ivar.clip(1e-9) + 0.3**2)
    ivar[
        np.ix_(lithium["EW_Li"] > 0.06 + 2 * lithium["e_EW_Li"], within(around("Li I 6708", 6)))
    ] = 0
    filled = [around(name, width) for name, width in VARIABLE_LINES.items() if name[0] in "CH"]
    ivar[np.ix_(halpha < -1, within(*filled))] = 0
    ivar[np.ix_(nebula.nitrogen | nebula.sulphur, within((6540, 6595), (6712, 6740)))] = 0

    back = fit.offset - fit.shift
    flux = shifted(np.where(ivar > 0, fit.flux, fit.template), back)
    ivar = np.minimum(ivar, np.where(back[:, None] > 0, *(np.roll(ivar, s, 1) for s in (1, -1))))
    rows = np.flatnonzero((lithium["snr"] > 20) & (fit.significance > 8) & ~(halpha < -15))
    continuum = fit.continuum[rows, BLOCK // 2 :: BLOCK]
    kept = [labels[row] for row in rows.tolist()]
    return _fit(kept, flux[rows], ivar[rows], continuum, COMPONENTS)


def fit_basis(observed: Sequence[Observed]) -> Basis:
    """Fit the basis to the old stars that were seen at least as sharply as LAMOST sees."""
    old = [
        one
        for one in observed
        if one.label.source != "young"
        and (one.label.resolving_power or RESOLVING_POWER) >= RESOLVING_POWER
    ]
    labels, stack = [one.label for one in old], stack_of(old)
    return _refit(labels, stack, _refit(labels, stack, _first_basis(old)))


def fold_bases(observed: Sequence[Observed]) -> list[Basis]:
    """Return for each fold the basis that never saw its stars."""
    seen = ([one for one in observed if one.label.fold != held] for held in range(FOLDS))
    return list(Parallel(-1)(map(delayed(fit_basis), seen)))


def train_basis(data: Path, folder: Path) -> Basis:
    """Fit the basis to the reference data in ``data``, and save it with its card."""
    basis = fit_basis(read_observed(data))
    folder.mkdir(parents=True, exist_ok=True)
    basis.save(folder / "basis.npz")
    (folder / "README.md").write_text(
        _CARD.format(size=COMPONENTS, credit=CREDIT), encoding="utf-8"
    )
    return basis
