"""How far vetting has got, how pure the candidates are, and what the threshold misses."""

import math
from dataclasses import dataclass

import numpy as np

from spectt.columns import Rows
from spectt.gui.state.query import MARKS, sorted_rows

_Z95 = 1.959964
AUDIT_SIZE = 30
_SMALLEST_POOL = 100


@dataclass(frozen=True)
class Tally:
    """The verdicts on a set of rows."""

    total: int = 0
    accepted: int = 0
    rejected: int = 0
    unsure: int = 0

    @classmethod
    def of(cls, marks: np.ndarray) -> "Tally":
        """Count values of the ``mark`` column."""
        counts = (int((marks == MARKS[name]).sum()) for name in ("accept", "reject", "unsure"))
        return cls(len(marks), *counts)

    @property
    def vetted(self) -> int:
        """Rows with any verdict."""
        return self.accepted + self.rejected + self.unsure

    @property
    def share(self) -> tuple[float, float, float] | None:
        """Accepted over accepted and rejected, and the ends of Wilson's 95% interval."""
        count, z2 = self.accepted + self.rejected, _Z95**2
        if not count:
            return None
        centre = (self.accepted + z2 / 2) / (count + z2)
        half = _Z95 * math.sqrt(self.accepted * self.rejected / count + z2 / 4) / (count + z2)
        return self.accepted / count, max(centre - half, 0.0), min(centre + half, 1.0)

    @property
    def share_text(self) -> str:
        """`share` as "80% (49–94%)", or "" before the first accept or reject."""
        if self.share is None:
            return ""
        share, low, high = self.share
        return f"{share:.0%} ({100 * low:.0f}–{high:.0%})"


def draw_audit(rows: Rows, generator: np.random.Generator) -> tuple[np.ndarray, int]:
    """Draw spectra from just under the threshold, and return them and the size of their pool.

    The pool is the most probable non-candidates: as many as there are candidates, and at least
    100. Vetted ones are drawn too, since leaving them out would bias the share accepted.
    """
    live = rows["live"] == 1
    size = max(int((live & (rows["flag_TTS"] == 1)).sum()), _SMALLEST_POOL)
    pool = sorted_rows(np.flatnonzero(live & (rows["flag_TTS"] == 0)), rows["p"], True)[:size]
    return generator.choice(pool, min(AUDIT_SIZE, len(pool)), replace=False), len(pool)
