"""Boosted regression trees as plain arrays, fast over Monte Carlo draws."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import numpy as np

from spectt.jit import kernel

#: Node numbers are compared as float32, which holds whole numbers exactly well beyond this.
MAX_NODES = 1_000_000


@dataclass(frozen=True, eq=False)
class Trees:
    """A sum of binary trees. Each array but ``roots`` has one entry for each node.

    Attributes
    ----------
    roots
        The first node of each tree.
    feature
        The input that a node splits on; -1 at a leaf.
    threshold
        An input at or below it goes left.
    left, right
        The children, which come after their parent.
    missing_left
        Whether NaN goes left.
    value
        What a leaf adds to the prediction; 0 at a split.
    """

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    missing_left: np.ndarray
    value: np.ndarray

    def __post_init__(self) -> None:
        # The kernel checks no index, so nothing but a true forest may reach it.
        size = self.feature.size
        for name, array in self.arrays().items():
            kind = {"threshold": "f", "value": "f", "missing_left": "b"}.get(name, "i")
            if array.dtype.kind != kind or array.ndim != 1:
                raise ValueError(f"the trees' {name} has the wrong type")
            if name != "roots" and len(array) != size:
                raise ValueError(f"the trees' {name} has the wrong length")
        if not 0 < size <= MAX_NODES:
            raise ValueError(f"the trees must have between 1 and {MAX_NODES:,} nodes")
        splits = np.flatnonzero(self.feature >= 0)
        left, right = self.left[splits], self.right[splits]
        reached = np.sort(np.concatenate([self.roots, left, right]))
        if (
            not np.array_equal(reached, np.arange(size))
            or (np.minimum(left, right) <= splits).any()
        ):
            raise ValueError("the nodes do not form trees")
        finite = np.isfinite(self.value).all() and not np.isnan(self.threshold).any()
        if not finite or self.value[splits].any():
            raise ValueError("the trees hold impossible values")

    @classmethod
    def from_lightgbm(cls, dump: Mapping[str, Any]) -> Self:
        """Build the trees from a LightGBM regressor's ``Booster.dump_model()``."""
        queue = [tree["tree_structure"] for tree in dump["tree_info"]]
        roots, nodes = np.arange(len(queue)), []
        for node in queue:
            if "leaf_value" in node:
                nodes.append((-1, 0.0, -1, -1, False, float(node["leaf_value"])))
                continue
            if node["decision_type"] != "<=" or node["missing_type"] == "Zero":
                raise ValueError("only numerical splits with NaN as missing are supported")
            threshold, left = float(node["threshold"]), len(queue)
            # Where training saw no NaN, LightGBM reads one as 0.
            missing = node["default_left"] if node["missing_type"] == "NaN" else threshold >= 0
            nodes.append((node["split_feature"], threshold, left, left + 1, missing, 0.0))
            queue += [node["left_child"], node["right_child"]]
        return cls(roots, *(np.array(column) for column in zip(*nodes, strict=True)))

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the arrays to store; ``Trees(**arrays)`` rebuilds the trees."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def input_count(self) -> int:
        """The least number of inputs that the trees need."""
        return int(self.feature.max()) + 1

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """Return the prediction for each row of (row, input), read as float32."""
        return self.predict_draws(inputs[:, :, None])[:, 0]

    def predict_draws(self, draws: np.ndarray) -> np.ndarray:
        """Return (row, draw) predictions for (row, input, draw), read as float32.

        An input with NaN in any of a row's draws is missing in all of them.
        """
        draws = np.require(draws, np.float32, ["C", "W"])
        rows, inputs, count = draws.shape
        if inputs < self.input_count:
            raise ValueError(f"the trees need {self.input_count} inputs, not {inputs}")
        common, varying = np.zeros(rows), np.zeros((rows, count), np.float32)
        ranges = np.stack([draws.min(axis=2), draws.max(axis=2)], axis=2)
        pending, places = np.empty(len(self.feature), np.int64), np.empty(count, np.float32)
        _walk(*self._packed, draws, ranges, pending, places, common, varying)
        return common[:, None] + varying

    @cached_property
    def _packed(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        missing = np.where(self.missing_left, self.left, self.right)
        links = np.stack([self.feature, self.left, self.right, missing], axis=1)
        # Rounding a threshold down keeps every decision on a float32 input.
        limit = np.finfo(np.float32).max / 2
        exact = np.clip(self.threshold.astype(np.float64), -limit, limit)
        near = exact.astype(np.float32)
        threshold = np.where(near > exact, np.nextafter(near, np.float32(-np.inf)), near)
        value = self.value.astype(np.float64)
        return self.roots.astype(np.int64), links.astype(np.int64), threshold, value


@kernel
def _descend(
    links: np.ndarray, threshold: np.ndarray, ranges: np.ndarray, row: int, node: int
) -> int:
    """Go down from a node for as long as all of a row's draws go the same way."""
    while links[node, 0] >= 0:
        low, high = ranges[row, links[node, 0], 0], ranges[row, links[node, 0], 1]
        if high <= threshold[node]:
            node = links[node, 1]
        elif low > threshold[node]:
            node = links[node, 2]
        elif low != low:
            node = links[node, 3]
        else:
            break
    return node


@kernel
def _walk(
    roots: np.ndarray,
    links: np.ndarray,
    threshold: np.ndarray,
    value: np.ndarray,
    draws: np.ndarray,
    ranges: np.ndarray,
    pending: np.ndarray,
    places: np.ndarray,
    common: np.ndarray,
    varying: np.ndarray,
) -> None:
    """Add up the leaves, visiting single draws only at the splits that divide them."""
    for row in range(draws.shape[0]):
        for tree in range(roots.shape[0]):
            top = _descend(links, threshold, ranges, row, roots[tree])
            common[row] += value[top]
            pending[0] = top
            waiting = int(links[top, 0] >= 0)
            while waiting:
                waiting -= 1
                node = pending[waiting]
                feature, limit, first = links[node, 0], threshold[node], node == top
                left = _descend(links, threshold, ranges, row, links[node, 1])
                right = _descend(links, threshold, ranges, row, links[node, 2])
                this, to_left, to_right = np.float32(node), np.float32(left), np.float32(right)
                on_left, on_right = np.float32(value[left]), np.float32(value[right])
                for draw in range(draws.shape[2]):
                    place, total = places[draw], varying[row, draw]
                    here, below = first | (place == this), draws[row, feature, draw] <= limit
                    child, gain = to_left if below else to_right, on_left if below else on_right
                    places[draw] = child if here else place
                    varying[row, draw] = total + gain if here else total
                pending[waiting] = left
                waiting += links[left, 0] >= 0
                pending[waiting] = right
                waiting += links[right, 0] >= 0
