import numpy as np
import pytest
from scipy import stats

from spectt.measure.draws import correlated_draws, normal_draws


@pytest.mark.parametrize(("dimensions", "count"), [(2, 300), (101, 300), (7, 500), (48, 1000)])
def test_draws_are_balanced_and_normal(dimensions, count):
    draws = normal_draws(dimensions, count)
    assert draws.shape == (dimensions, count)
    assert draws.dtype == np.float32
    np.testing.assert_allclose(draws.mean(axis=1), 0, atol=1e-6)
    np.testing.assert_allclose(draws @ draws.T / count, np.eye(dimensions), atol=1e-5)
    assert stats.kstest(draws, "norm", axis=1).pvalue.min() > 0.05


def test_more_dimensions_leave_the_first_alone():
    np.testing.assert_array_equal(normal_draws(48, 1000)[:8], normal_draws(8, 1000))


def test_the_shared_set_cannot_be_altered():
    with pytest.raises(ValueError, match="read-only"):
        normal_draws(2, 300)[0, 0] = 0


def test_too_few_draws_are_refused():
    with pytest.raises(ValueError, match="cannot be balanced"):
        normal_draws(10, 10)


def test_a_percentile_scatters_less_than_with_random_draws():
    directions = np.random.default_rng(0).normal(size=(500, 8))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    misses = np.percentile(directions @ normal_draws(8, 1000), 10, axis=1) - stats.norm.ppf(0.1)
    of_random_draws = np.sqrt(0.1 * 0.9 / 1000) / stats.norm.pdf(stats.norm.ppf(0.1))
    assert np.sqrt(np.mean(misses**2)) < 0.7 * of_random_draws


def test_correlated_draws_have_the_stated_moments_and_keep_gaps_apart():
    correlation = np.array([[1, 0, 0.8], [0, 1, 0], [0.8, 0, 1]])
    values, errors = np.array([[5, np.nan, -2.0]]), np.array([[0.5, np.nan, 3.0]])
    first, missing, last = correlated_draws(values, errors, correlation, 500)[0]
    assert np.isnan(missing).all()
    np.testing.assert_allclose([first.mean(), last.mean()], [5, -2], rtol=1e-5)
    np.testing.assert_allclose(np.cov(first, last, ddof=0), [[0.25, 1.2], [1.2, 9]], rtol=1e-5)
