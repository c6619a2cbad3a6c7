"""The low-rank basis of old stars behind the velocity, the line continua and the simulator."""

from dataclasses import dataclass, fields
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import xxhash

from spectt.lines import LINES
from spectt.measure.continuum import BLOCK, BLOCKS, JUNCTION
from spectt.measure.grid import WAVELENGTH
from spectt.paths import bundled

#: Rest Å that the line fits own. Emission can be a hundred times the photosphere here.
HALPHA_ZONE = (6528.0, 6602.0)
#: Oxygen bands, which some surveys leave in and others mask.
TELLURIC_BANDS = ((6866.0, 6925.0), (7588.0, 7690.0))
#: Lines that activity, youth or a nebula fill in, with the half width in Å that is left out.
VARIABLE_LINES = {
    **dict.fromkeys(("Ca II K", "Ca II H", "Hδ", "Hγ", "Hβ", "Li I 6708"), 6.0),
    **dict.fromkeys(("Ca II 8498", "Ca II 8542", "Ca II 8662", "He I 6678"), 5.0),
    **dict.fromkeys(("[O I] 5577", "[O I] 6300", "[S II] 6716", "[S II] 6731"), 5.0),
}


def within(*ranges: tuple[float, float]) -> np.ndarray:
    """Return which pixels of the grid lie in any of the ranges, in Å."""
    return np.any([(low <= WAVELENGTH) & (high >= WAVELENGTH) for low, high in ranges], axis=0)


def around(name: str, half_width: float) -> tuple[float, float]:
    """Return the range in Å about a named line."""
    return LINES[name].wavelength - half_width, LINES[name].wavelength + half_width


#: 1 for the rest-frame pixels that the photosphere fit uses.
FITTED = np.float32(1) - within(
    (0.0, 3900.0),
    (8950.0, np.inf),
    JUNCTION,
    HALPHA_ZONE,
    *TELLURIC_BANDS,
    *(around(name, width) for name, width in VARIABLE_LINES.items()),
)


@dataclass(frozen=True, eq=False)
class Basis:
    """A rest-frame star is its smooth continuum times 1 + coefficients @ components.

    Attributes
    ----------
    components
        (component, pixel), with neither Li nor H-alpha, scaled so that coefficients are near 1.
    misfit
        (block,): the variance that the components leave in real stars, beyond noise.
    teff, logg
        (node,): a sequence of dwarfs, then one of giants, each rising in temperature.
    coefficients, log_continuum
        The typical star at each node: (node, component) and (node, block).
    junction
        Predicts a well-calibrated star's jump between the arms, from 1, the continuum's shape in
        each arm, and the coefficients.
    """

    components: np.ndarray
    misfit: np.ndarray
    teff: np.ndarray
    logg: np.ndarray
    coefficients: np.ndarray
    log_continuum: np.ndarray
    junction: np.ndarray

    def save(self, path: Path) -> None:
        """Write the arrays as one ``.npz`` file."""
        np.savez(path, **{field.name: getattr(self, field.name) for field in fields(self)})

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the components, on which a model that reads coefficients depends."""
        return xxhash.xxh3_64_hexdigest(self.components.tobytes())

    @cached_property
    def block_products(self) -> np.ndarray:
        """(block, component²): each block's share of the normal matrix at unit weight."""
        blocks = (self.components * FITTED).reshape(-1, BLOCKS, BLOCK).transpose(1, 0, 2)
        return (blocks @ blocks.transpose(0, 2, 1)).reshape(BLOCKS, -1)

    @cached_property
    def strengths(self) -> np.ndarray:
        """The length of each component: coefficients times these measure real differences."""
        return np.asarray(np.linalg.norm(self.components * FITTED, axis=1))

    @cached_property
    def probes(self) -> np.ndarray:
        """A few dwarfs from late M to A, as departures from 1, that start the velocity search."""
        dwarfs = np.flatnonzero(self.logg > 3.5)
        wanted = np.log([2800, 3300, 3800, 4600, 5800, 8000])
        nearest = np.abs(np.log(self.teff[dwarfs]) - wanted[:, None]).argmin(axis=1)
        return self.coefficients[dwarfs[nearest]] @ self.components

    @cached_property
    def sharp_probes(self) -> np.ndarray:
        """The probes' narrow features alone, which neither ripple nor a galaxy can imitate."""
        window = np.hanning(33) / np.hanning(33).sum()
        smooth = np.array([np.convolve(probe, window, "same") for probe in self.probes])
        return ((self.probes - smooth) * FITTED).astype(np.float32)

    @cached_property
    def probe_power(self) -> np.ndarray:
        """(block, probe): the sum of squares of the sharp probes."""
        return np.square(self.sharp_probes.T).reshape(BLOCKS, BLOCK, -1).sum(axis=1)


@cache
def bundled_basis() -> Basis:
    """Return the basis that ships with SpecTT."""
    with np.load(bundled("models", "basis", "basis.npz")) as arrays:
        return Basis(**arrays)
