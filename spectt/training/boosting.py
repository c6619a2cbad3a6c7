"""Fitting boosted trees with LightGBM, reproducibly, and turning them into plain arrays."""

from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np

from spectt.inference.trees import Trees


@dataclass(frozen=True)
class Boosting:
    """How many trees, how deep, and the learning rate. The defaults are the paper's."""

    trees: int = 100
    depth: int = 5
    rate: float = 0.1


def boost(
    features: np.ndarray,
    target: np.ndarray,
    boosting: Boosting,
    weight: np.ndarray | None = None,
    start: np.ndarray | None = None,
    **options: Any,
) -> lightgbm.Booster:
    """Fit trees to (row, feature), where NaN is missing.

    Parameters
    ----------
    start
        A score for each row that the trees correct; it is no part of their prediction.
    options
        Further LightGBM parameters. The default objective is least squares.
    """
    parameters = {
        "objective": "l2",
        "learning_rate": boosting.rate,
        "max_depth": boosting.depth,
        "num_leaves": min(2**boosting.depth, 1024),
        "min_data_in_leaf": 10,
        # One thread and a fixed layout give the same trees on every machine.
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }
    data = lightgbm.Dataset(features.astype(np.float32), target, weight=weight, init_score=start)
    return lightgbm.train(parameters | options, data, boosting.trees)


def as_trees(booster: lightgbm.Booster) -> Trees:
    """Return trees that give the booster's raw score without LightGBM."""
    return Trees.from_lightgbm(booster.dump_model())


def staged(booster: lightgbm.Booster, features: np.ndarray) -> np.ndarray:
    """Return (tree, row): the prediction after each further tree."""
    leaves = np.asarray(booster.predict(features.astype(np.float32), pred_leaf=True))
    steps = [
        np.array([booster.get_leaf_output(tree, leaf) for leaf in range(reached.max() + 1)])[
            reached
        ]
        for tree, reached in enumerate(leaves.reshape(len(features), -1).T)
    ]
    return np.cumsum(steps, axis=0)


def shap_importance(booster: lightgbm.Booster, features: np.ndarray) -> np.ndarray:
    """Return each feature's mean absolute SHAP value, in the target's unit."""
    shares = np.asarray(booster.predict(features.astype(np.float32), pred_contrib=True))
    return np.asarray(np.abs(shares[:, :-1]).mean(axis=0))
