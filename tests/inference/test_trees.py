from dataclasses import replace

import lightgbm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectt.inference.trees import Trees


@pytest.fixture(scope="module")
def booster():
    """Trained with gaps in two inputs and none in the others, which LightGBM treats apart."""
    random = np.random.default_rng(0)
    inputs = random.normal(0, 3, (1500, 5))
    target = 4000 + 100 * inputs.sum(axis=1) + 30 * inputs[:, 0] * inputs[:, 3]
    inputs[:, :2][random.random((1500, 2)) < 0.2] = np.nan
    settings = {"max_depth": 5, "verbose": -1, "num_threads": 1}
    return lightgbm.train(settings, lightgbm.Dataset(inputs, target), 100)


@pytest.fixture(scope="module")
def trees(booster):
    return Trees.from_lightgbm(booster.dump_model())


def test_rows_with_gaps_and_infinities_match_lightgbm(booster, trees):
    random = np.random.default_rng(1)
    inputs = random.normal(0, 4, (2000, 5)).astype("f4")
    for odd in (np.nan, np.inf, -np.inf, 0):
        inputs[random.random(inputs.shape) < 0.05] = odd
    np.testing.assert_allclose(trees.predict(inputs), booster.predict(inputs), rtol=1e-12)


def test_inputs_at_a_threshold_go_where_lightgbm_sends_them(booster, trees):
    near = trees.threshold[(trees.feature >= 0) & (abs(trees.threshold) < 1e9)].astype("f4")
    inputs = np.concatenate([np.nextafter(near, near + step) for step in (-1, 0, 1)])
    inputs = inputs[:, None].repeat(5, axis=1)
    np.testing.assert_allclose(trees.predict(inputs), booster.predict(inputs), rtol=1e-12)


@given(st.integers(0, 1000), st.floats(0, 5), st.integers(1, 70))
def test_draws_match_lightgbm_whatever_the_batch(booster, trees, seed, spread, count):
    random = np.random.default_rng(seed)
    centres = np.where(random.random((4, 5, 1)) < 0.2, np.nan, random.normal(0, 3, (4, 5, 1)))
    draws = random.normal(centres, spread, (4, 5, count)).astype("f4")
    expected = booster.predict(draws.transpose(0, 2, 1).reshape(-1, 5), num_threads=1)
    together = trees.predict_draws(draws)
    np.testing.assert_allclose(together.ravel(), expected, atol=0.01, rtol=0)
    np.testing.assert_array_equal(trees.predict_draws(draws[2:3])[0], together[2])


def test_too_few_inputs_are_refused(trees):
    with pytest.raises(ValueError, match="need 5 inputs"):
        trees.predict(np.zeros((1, 4)))


SMALL = Trees(
    roots=np.array([0]),
    feature=np.array([0, 1, -1, -1, -1]),
    threshold=np.array([0.0, 1, 0, 0, 0]),
    left=np.array([1, 3, -1, -1, -1]),
    right=np.array([2, 4, -1, -1, -1]),
    missing_left=np.array([True, False, False, False, False]),
    value=np.array([0.0, 0, 10, 20, 30]),
)


def test_a_tree_written_out_by_hand():
    inputs = np.array([[1, 0], [0, 1], [0, 2], [np.nan, 0], [np.nan, np.nan]])
    assert SMALL.predict(inputs).tolist() == [10, 20, 30, 20, 30]


@pytest.mark.parametrize(
    "damage",
    [
        {"left": [1, 0, -1, -1, -1]},
        {"left": [3, 1, -1, -1, -1]},
        {"left": [1, 99, -1, -1, -1]},
        {"left": [1, -2, -1, -1, -1]},
        {"right": [1, 4, -1, -1, -1]},
        {"left": [1.0, 3, -1, -1, -1]},
        {"roots": [5]},
        {"roots": [0, 0]},
        {"roots": [[0]]},
        {"feature": [0, 1, 0, -1, -1]},
        {"value": [0.0, 0, 10, 20]},
        {"value": [0.0, 0, 10, 20, np.nan]},
        {"threshold": [np.nan, 1, 0, 0, 0]},
    ],
    ids=str,
)
def test_loops_and_stray_indices_are_refused(damage):
    with pytest.raises(ValueError, match="trees"):
        replace(SMALL, **{name: np.array(values) for name, values in damage.items()})
