import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats
from sklearn.linear_model import LogisticRegression

from spectt.training.statistics import (
    MAX_SPREAD,
    bianco_yohai,
    ebrahim_farrington,
    hosmer_lemeshow,
    lower_whisker,
    robust_scatter,
)

# From R's robustbase 0.95: coefficients, objective; Ebrahim-Farrington Z and p of the plain fit.
R_VALUES = {
    "vaso": ([-6.85151, 10.73432, 9.36432], 0.507307536, 0.665659, 0.252814),
    "foodstamp": ([0.88113, -1.76769, 0.84535, -0.32190], 0.506732120, 0.747193, 0.227474),
}


def r_data(data, name):
    table = np.loadtxt(data / "statistics" / f"{name}.csv", delimiter=",", skiprows=1)
    if name == "vaso":
        return np.log(table[:, :2]), table[:, 2] == 1
    return np.column_stack([table[:, 1:3], np.log1p(table[:, 3])]), table[:, 0] == 1


def plain_fit(features, labels):
    return LogisticRegression(C=1e15, solver="newton-cholesky", tol=1e-12).fit(features, labels)


def logistic_sample(count, seed):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(count, 2))
    chance = special.expit(0.5 + features @ [2.0, -1.0])
    return features, rng.random(count) < chance, chance


@pytest.mark.parametrize("name", R_VALUES)
def test_bianco_yohai_matches_r(data, name):
    coefficients, objective, *_ = R_VALUES[name]
    fit = bianco_yohai(*r_data(data, name))
    assert objective - 1e-5 < fit.objective <= objective + 1e-9
    assert fit.coefficients == pytest.approx(coefficients, abs=0.1)
    assert not fit.held_back


@pytest.mark.parametrize("name", R_VALUES)
def test_ebrahim_farrington_matches_r(data, name):
    features, labels = r_data(data, name)
    test = ebrahim_farrington(plain_fit(features, labels).predict_proba(features)[:, 1], labels)
    assert (test.statistic, test.p) == pytest.approx(R_VALUES[name][2:], abs=1e-4)


def test_the_objective_is_the_integral_that_defines_it():
    features, labels, _ = logistic_sample(30, 0)
    fit = bianco_yohai(features, labels)

    def psi(deviance):
        return np.exp(-np.sqrt(max(deviance, 0.5)))

    def loss(q, label):
        rho = integrate.quad(psi, 0, -np.log(q if label else 1 - q))[0]
        return rho + sum(integrate.quad(lambda u: psi(-np.log(u)), 0, x)[0] for x in (q, 1 - q))

    expected = np.mean([loss(*row) for row in zip(fit.probability(features), labels, strict=True)])
    assert fit.objective == pytest.approx(expected, abs=1e-5)


def test_gross_mislabels_move_the_robust_fit_less_than_the_plain_one():
    features, labels, _ = logistic_sample(4000, 1)
    assert bianco_yohai(features, labels).coefficients == pytest.approx([0.5, 2, -1], abs=0.15)
    features[:60], labels[:60] = [8, -4], False
    assert bianco_yohai(features, labels).coefficients[1] == pytest.approx(2, abs=0.25)
    assert plain_fit(features, labels).coef_[0, 0] < 1.2


@given(st.integers(0, 1000), st.floats(-6, 6))
def test_separable_classes_give_a_finite_slope_in_any_units(seed, power):
    features = np.random.default_rng(seed).normal(size=(80, 2))
    labels = features[:, 0] > 0
    features[:, 0] += np.where(labels, 0.5, -0.5)
    features *= 10**power
    fit = bianco_yohai(features, labels)
    assert fit.held_back
    assert np.std(features @ fit.coefficients[1:]) == pytest.approx(MAX_SPREAD, rel=1e-3)
    assert np.array_equal(fit.probability(features) > 0.5, labels)


def test_a_repeated_feature_changes_no_probability():
    features, labels, _ = logistic_sample(200, 2)
    repeated = features[:, [0, 1, 1]]
    assert bianco_yohai(repeated, labels).probability(repeated) == pytest.approx(
        bianco_yohai(features, labels).probability(features), abs=1e-4
    )


def test_hosmer_lemeshow_is_pearsons_test_on_deciles():
    _, labels, chance = logistic_sample(500, 3)
    order = np.argsort(chance).reshape(10, 50)
    seen, expected = labels[order].sum(axis=1), chance[order].sum(axis=1)
    pearson = stats.chisquare([*seen, *(50 - seen)], [*expected, *(50 - expected)], ddof=11)
    test = hosmer_lemeshow(chance, labels)
    assert (test.statistic, test.p) == pytest.approx((pearson.statistic, pearson.pvalue))


@pytest.mark.parametrize("test", [hosmer_lemeshow, ebrahim_farrington])
def test_tests_of_fit_reject_only_bad_probabilities(test):
    _, labels, chance = logistic_sample(2000, 4)
    assert test(chance, labels).p > 0.01
    assert test(chance**2, labels).p < 1e-6
    assert np.isfinite(test(labels.astype(float), labels).statistic)


def test_the_whisker_follows_the_skew():
    symmetric = np.array([-30, -9, -2, -1.5, -1, 0, 1, 1.5, 2, 9, 30])
    assert lower_whisker(symmetric) == -2  # Tukey's fence, at -7
    skewed = np.append(stats.lognorm.ppf(np.linspace(0.01, 0.99, 99), 1), -0.5)
    low, high = np.percentile(skewed, [25, 75])
    assert low - 1.5 * (high - low) < -0.5
    assert lower_whisker(skewed) == skewed[0]


def test_robust_scatter_is_sigma_despite_outliers():
    values = np.append(stats.norm.ppf(np.linspace(0.001, 0.999, 999), 7, 3), 1e9)
    assert robust_scatter(values) == pytest.approx(3, rel=0.01)
