import numpy as np
import pytest

from spectt.training.boosting import Boosting, as_trees, boost, shap_importance, staged
from spectt.training.paper.regressor import Score, Trial, fit_regressor, search_grid, simplest


@pytest.fixture(scope="module")
def sample():
    rng = np.random.default_rng(0)
    features = rng.uniform(-1, 1, (600, 3)).astype(np.float32)
    return features, 4000 + 800 * features[:, 0] + 200 * features[:, 1]


def test_plain_trees_and_stages_equal_lightgbm(sample):
    features, target = sample
    features = np.where(features > 0.9, np.nan, features)
    booster = boost(features, target, Boosting(20))
    assert as_trees(booster).predict(features) == pytest.approx(booster.predict(features))
    assert staged(booster, features)[6] == pytest.approx(booster.predict(features, num_iteration=7))


def test_shap_recovers_each_features_share(sample):
    # The mean absolute value of a uniform variable on (-1, 1) is a half.
    importance = shap_importance(boost(*sample, Boosting()), sample[0])
    assert importance == pytest.approx([400, 100, 0], abs=20)


def test_a_missing_input_is_made_up_for_by_its_twin(sample):
    features, target = sample
    features = features[:, [0, 0, 1]]
    booster = fit_regressor(features, target, Boosting())
    assert Score.of(booster.predict(features * [np.nan, 1, 1]), target).rmse < 60


def test_the_grid_search_scores_rows_that_were_left_out(sample):
    noise = np.random.default_rng(1).normal(0, 100, 600)
    fold = np.arange(600) % 6 - 1
    short, long = search_grid(sample[0], noise, fold, ((1, 60), (5,), (0.5,)))
    assert (short.boosting.trees, long.boosting.trees) == (1, 60)
    assert short.crossed.rmse == pytest.approx(100, rel=0.15)
    assert long.crossed.r2 < short.crossed.r2 < 0.02
    assert long.validation.r2 < 0


def test_the_simplest_forest_within_the_error_is_chosen():
    trials = [
        Trial(Boosting(trees, depth), Score(rmse, 0), 2, Score(rmse, 0))
        for trees, depth, rmse in ((300, 5, 60), (100, 5, 61), (100, 3, 65))
    ]
    assert simplest(trials).boosting == Boosting(100, 5)
