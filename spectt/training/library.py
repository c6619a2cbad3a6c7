"""Real stars, made ready for the simulator: at rest, on the grid, with their gaps filled."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spectt.io import read
from spectt.measure.basis import Basis, bundled_basis, within
from spectt.measure.continuum import BLOCK, BLOCKS, to_pixels
from spectt.measure.grid import Stack
from spectt.measure.halpha import measure_halpha
from spectt.measure.lithium import measure_lithium
from spectt.measure.nebula import find_nebula
from spectt.measure.photosphere import Photosphere, fit_photosphere
from spectt.measure.resample import onto_grid
from spectt.measure.velocity import shifted, velocity_of
from spectt.spectrum import ESTIMATED_ERRORS, Spectrum
from spectt.training.labels import Label, read_labels
from spectt.training.simulator import Light

#: Oxygen and water bands, masked in the libraries that did not remove them.
_TELLURIC = within(
    (6866, 6945), (7165, 7330), (7590, 7700), (8140, 8178), (8205, 8340), (8930, 9200)
)


@dataclass(frozen=True, eq=False)
class Observed:
    """A real spectrum as it was read, and its label."""

    label: Label
    spectrum: Spectrum


@dataclass(frozen=True, eq=False)
class Star(Observed):
    """A real star that the simulator can observe again.

    Attributes
    ----------
    light
        Its spectrum at rest, with gaps filled from the basis.
    measured
        The pixels of ``light`` that are data and not filling.
    teff, logg
        The label's, or else those of the labelled stars that look most like it.
    velocity
        In km/s, as it was observed.
    snr, lithium, lithium_error
        As measured beside and at Li.
    coefficients
        Its coordinates in the basis.
    """

    light: Light
    measured: np.ndarray
    teff: float
    logg: float
    velocity: float
    snr: float
    lithium: float
    lithium_error: float
    coefficients: np.ndarray

    @property
    def giant(self) -> bool:
        """Whether its gravity is a giant's."""
        return self.logg <= 3.5


def read_observed(data: Path) -> list[Observed]:
    """Read every star of the reference data."""
    return [
        Observed(
            label,
            read(label.path)
            if label.source == "lamost"
            else read(label.path, frame="vacuum", resolving_power=label.resolving_power),
        )
        for label in read_labels(data)
    ]


def stack_of(observed: Sequence[Observed]) -> Stack:
    """Put real spectra on the grid, with telluric bands masked where they were left in."""
    stack = onto_grid([one.spectrum for one in observed])
    where = np.ix_(np.array([not one.label.telluric_free for one in observed]), _TELLURIC)
    stack.flux[where] = stack.ivar[where] = 0
    return stack


def _guessed(known: np.ndarray, fit: Photosphere) -> np.ndarray:
    """Fill unknown labels with the median of the five labelled stars that look most alike."""
    points = fit.coefficients * fit.basis.strengths
    labelled = np.flatnonzero(np.isfinite(known))
    filled = known.copy()
    for row in np.flatnonzero(np.isnan(known)):
        distance = np.square(points[labelled] - points[row]).sum(axis=1)
        filled[row] = np.median(known[labelled[np.argsort(distance)[:5]]])
    return filled


def _whole_continuum(fit: Photosphere, teff: np.ndarray, logg: np.ndarray) -> np.ndarray:
    """Carry each continuum on past the ends of its data, with the shape of a typical star's."""
    basis = fit.basis
    distance = np.abs(np.log(teff[:, None] / basis.teff))
    distance += 0.3 * ((logg[:, None] <= 3.5) != (basis.logg <= 3.5))
    typical = np.exp(basis.log_continuum[distance.argmin(axis=1)])
    own = fit.continuum[:, BLOCK // 2 :: BLOCK]
    seen = (fit.ivar.reshape(-1, BLOCKS, BLOCK) > 0).all(axis=2) & (own > 0)
    blocks = np.arange(BLOCKS)
    ratio = [
        np.interp(blocks, blocks[known], (mine / usual)[known]) if known.any() else np.ones(BLOCKS)
        for mine, usual, known in zip(own, typical, seen, strict=True)
    ]
    return to_pixels((typical * ratio).astype(np.float32))


def prepare_stars(observed: Sequence[Observed], basis: Basis) -> list[Star]:
    """Bring real spectra to rest and fill their gaps. Those that show no star are left out."""
    stack = stack_of(observed)
    fit = fit_photosphere(stack, basis)
    nebula = find_nebula(fit)
    lithium = measure_lithium(fit, nebula, stack.sigma).rows
    halpha = measure_halpha(fit, nebula, stack.sigma).rows["EW_Ha"]
    labels = [one.label for one in observed]
    teff = _guessed(np.array([label.teff for label in labels]), fit)
    logg = _guessed(np.array([label.logg for label in labels]), fit)

    continuum = _whole_continuum(fit, teff, logg)
    good = fit.ivar > 0
    flux = np.where(good, fit.flux * fit.continuum, fit.template.clip(0) * continuum)
    flux = shifted(flux, fit.offset - fit.shift)
    noise = np.where(good, fit.continuum / np.sqrt(fit.ivar.clip(1e-12)), 0)
    # Estimated errors take lines for noise. Crediting them would make simulated spectra too clean.
    noise[[ESTIMATED_ERRORS in one.spectrum.assumptions for one in observed]] = 0
    return [
        Star(
            one.label,
            one.spectrum,
            Light(
                flux[row], continuum[row], noise[row], stack.sigma[row], np.nan_to_num(halpha[row])
            ),
            good[row],
            float(teff[row]),
            float(logg[row]),
            float(velocity_of(fit.shift[row])),
            float(lithium["snr"][row]),
            float(lithium["EW_Li"][row]),
            float(lithium["e_EW_Li"][row]),
            fit.coefficients[row],
        )
        for row, one in enumerate(observed)
        if fit.significance[row] > 6
    ]


def load_stars(data: Path, basis: Basis | None = None) -> list[Star]:
    """Return the real stars of the reference data in ``data``."""
    return prepare_stars(read_observed(data), basis or bundled_basis())
