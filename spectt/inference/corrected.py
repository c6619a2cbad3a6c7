"""The paper's classifier, with what verdicts taught added to its log-odds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from spectt.columns import MEASURED, Rows
from spectt.inference.contract import Estimate
from spectt.inference.flags import candidate_flags
from spectt.inference.paper import MIN_RECOVERED, LogisticClassifier
from spectt.inference.trees import Trees

if TYPE_CHECKING:
    from spectt.measure import Measurements

#: In float32 a probability any nearer to 1 is exactly 1, and no correction could lower it.
SUREST = 1 - 1e-6


@dataclass(frozen=True, eq=False)
class CorrectedClassifier:
    """``correction`` reads the columns ``correction_inputs``, and gives log10 odds."""

    kind: ClassVar[str] = "corrected"

    base: LogisticClassifier
    correction: Trees
    correction_inputs: tuple[str, ...]

    def __post_init__(self) -> None:
        known = set(self.correction_inputs) <= {"Teff", *(column.name for column in MEASURED)}
        if not known or self.correction.input_count > len(self.correction_inputs):
            raise ValueError("its correction needs unknown inputs")

    @property
    def limits(self) -> tuple[float, float]:
        """The range of Teff in K within which it judges."""
        return self.base.limits

    def judge(self, rows: Rows, prior: float, measured: "Measurements | None" = None) -> Estimate:
        """Judge rows as the paper's classifier does, and then move each row's odds."""
        first = self.base.judge(rows, prior, measured)
        inputs = np.stack([rows[name] for name in self.correction_inputs], axis=1)
        factor = 10 ** self.correction.predict(inputs).clip(-20, 20)

        def moved(p: np.ndarray) -> np.ndarray:
            p = np.minimum(p.T.astype(float), SUREST)
            return np.asarray((factor * p / (factor * p + 1 - p)).T, np.float32)

        new = {name: moved(first.rows[name]) for name in ("lo_p", "p", "up_p")}
        recovered = rows["n_gLiI"] >= MIN_RECOVERED
        new |= candidate_flags(rows, new["p"], self.base.threshold, "Halpha", recovered)
        return Estimate(new, moved(first.draws))

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Return the settings and arrays to store."""
        settings, arrays = self.base.stored()
        settings["correction_inputs"] = list(self.correction_inputs)
        return settings, arrays | self.correction.arrays()

    @classmethod
    def restore(cls, settings: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """Rebuild the classifier from what `stored` gave."""
        rest = dict(arrays)
        trees = Trees(*(rest.pop(name) for name in Trees.__match_args__))
        base = LogisticClassifier.restore(settings, rest)
        return cls(base, trees, tuple(settings["correction_inputs"]))
