"""The small contract that every model keeps: a thermometer and a classifier."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import numpy as np

from spectt.columns import Rows

if TYPE_CHECKING:
    from spectt.measure import Measurements


@dataclass(frozen=True, eq=False)
class Estimate:
    """Columns of the result table, and the (spectrum, draw) Monte Carlo draws behind them.

    A ``warnings`` column holds only the bits that this step adds.
    """

    rows: Rows
    draws: np.ndarray


class Part(Protocol):
    """Half of a bundle, stored as JSON settings and plain arrays."""

    kind: ClassVar[str]

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Return the settings and arrays to store. The settings name the ``inputs``."""

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """Rebuild the part from what `stored` gave, raising ValueError if it is inconsistent."""


class Thermometer(Part, Protocol):
    """Gives ``Teff``, ``e_Teff`` and ``e_Teff_phot``: NaN where it cannot know."""

    @property
    def limits(self) -> tuple[float, float]:
        """The range in K within which a temperature is reported."""

    @property
    def coolest_validated(self) -> float:
        """The temperature in K below which no label has checked it."""

    def estimate(self, measured: "Measurements") -> Estimate:
        """Estimate each spectrum's temperature."""


class Classifier(Part, Protocol):
    """Gives ``lo_p``, ``p``, ``up_p``, ``p_thr`` and the flags: missing where it cannot judge."""

    @property
    def limits(self) -> tuple[float, float]:
        """The range of Teff in K within which it judges."""

    def judge(self, rows: Rows, prior: float, measured: "Measurements | None" = None) -> Estimate:
        """Judge rows that hold the measurements and the thermometer's columns.

        Stored rows are enough; ``measured`` adds the correlations between their errors.
        """


@dataclass(frozen=True, eq=False)
class Model:
    """A loaded bundle. ``hash`` covers everything that can change a result."""

    name: str
    hash: str
    thermometer: Thermometer
    classifier: Classifier
