"""A measured line: its columns and the fit behind them."""

from dataclasses import dataclass

import numpy as np

from spectt.columns import Caution, Rows
from spectt.measure.window import Window, WindowFit


def cautions(conditions: dict[Caution, np.ndarray]) -> np.ndarray:
    """Return the ``warnings`` column in which each warning is set where its condition holds."""
    return np.asarray(np.array(list(conditions), np.uint32) @ np.array(list(conditions.values())))


@dataclass(frozen=True, eq=False)
class Line:
    """The columns that one line gives, and the fit behind them."""

    rows: Rows
    window: Window
    fit: WindowFit

    def normalised(self, cut: slice) -> tuple[np.ndarray, np.ndarray]:
        """Return part of the window's flux and ivar, over the fitted photosphere, less spikes."""
        continuum = self.fit.continuum[:, cut]
        lit = continuum > 0.05
        flux = np.where(lit, self.window.flux[:, cut] / np.maximum(continuum, 0.05), 1)
        ivar = self.window.ivar[:, cut] * continuum**2 * (lit & ~self.fit.spikes[:, cut])
        return flux.astype(np.float32), ivar.astype(np.float32)
