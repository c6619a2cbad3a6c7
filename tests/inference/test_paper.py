from dataclasses import replace
from types import SimpleNamespace

import lightgbm
import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA, KernelPCA
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import RobustScaler, normalize

from spectt.columns import TEFF_INDICES, Caution, error_name
from spectt.inference.paper import TTS_INPUTS, LogisticClassifier, TreeThermometer
from spectt.inference.trees import Trees
from spectt.measure.grid import PIXELS, WAVELENGTH, Stack
from spectt.measure.indices import measure_indices


def measure(flux, good=True, snr=25.0):
    ivar = np.broadcast_to(good * snr**2, flux.shape).astype("f4")
    stack = Stack((flux * good).astype("f4"), ivar, np.ones(len(flux)))
    indices = measure_indices(stack, np.zeros(len(flux)))
    return SimpleNamespace(indices=indices, rows=indices.rows)


def noisy(count, seed, snr=25.0):
    return np.random.default_rng(seed).normal(1, 1 / snr, (count, PIXELS))


def table(rows, names):
    return np.stack([rows[name] for name in names], axis=1)


@pytest.fixture(scope="module")
def booster():
    """Sensitive to differences between indices that share side bands."""
    inputs = np.random.default_rng(0).normal(0, 2, (3000, 7))
    target = 4000 + inputs @ [20, 0, 0, 150, -150, 100, -100]
    settings = {"max_depth": 5, "verbose": -1, "num_threads": 1}
    return lightgbm.train(settings, lightgbm.Dataset(inputs, target), 100)


@pytest.fixture(scope="module")
def thermometer(booster):
    return TreeThermometer(Trees.from_lightgbm(booster.dump_model()))


def test_teff_agrees_with_lightgbm_on_a_monte_carlo_of_every_pixel(booster, thermometer):
    flux = noisy(1, 1)
    expected = booster.predict(table(measure(flux + noisy(2000, 2) - 1).rows, TEFF_INDICES))
    estimate = thermometer.estimate(measure(flux))
    assert estimate.draws.shape == (1, 500)
    assert estimate.rows["Teff"][0] == pytest.approx(expected.mean(), abs=0.1 * expected.std())
    assert estimate.rows["e_Teff"][0] == pytest.approx(expected.std(), rel=0.07)


def test_a_gap_is_a_warning_and_many_gaps_give_no_temperature(thermometer):
    good = np.stack([WAVELENGTH > 0, WAVELENGTH > 5900, WAVELENGTH < 7000])
    rows = thermometer.estimate(measure(noisy(3, 3), good)).rows
    assert rows["warnings"].tolist() == [0, Caution.missing_index, Caution.missing_index]
    assert np.isfinite(rows["Teff"]).tolist() == [True, True, False]
    assert np.isfinite(rows["e_Teff"]).tolist() == [True, True, False]


@pytest.fixture(scope="module")
def fitted():
    """Scikit-learn's pipeline with a true kernel PCA, and the classifier that stands for it."""
    random = np.random.default_rng(4)
    young = random.random(400) < 0.4
    inputs = random.normal([0, 0, 0, 0, 0, 0, 0, 4000], [2, 2, 2, 2, 1, 0.2, 0.1, 400], (400, 8))
    inputs[young] += [1, 1, 0, 0, -2, 0.3, 0.3, -200]
    pipeline = make_pipeline(
        RobustScaler(), KernelPCA(2, kernel="cosine", random_state=0), LogisticRegression()
    ).fit(inputs, young)
    scaler, _, regression = pipeline
    unit = normalize(scaler.transform(inputs))
    linear = PCA(2).fit(unit)
    signs = np.sign(np.sum(linear.transform(unit) * pipeline[:2].transform(inputs), axis=0))
    classifier = LogisticClassifier(
        scaler.center_,
        scaler.scale_,
        linear.mean_,
        signs[:, None] * linear.components_,
        np.r_[regression.intercept_, regression.coef_[0]],
    )
    return SimpleNamespace(pipeline=pipeline, classifier=classifier, inputs=inputs)


def stored_rows(measured, **changes):
    count = len(measured.rows["Lith"])
    others = {"gLiI": 0.4, "e_gLiI": 0.08, "Teff": 3900, "e_Teff": 80, "gHa": -1.0} | changes
    rows = {name: np.full(count, value, "f4") for name, value in others.items()}
    return measured.rows | {"n_gLiI": np.full(count, 300, "i2")} | rows


def test_one_matrix_is_the_cosine_kernel_pca(fitted):
    inputs = fitted.inputs[::-1] * 1.01
    components = fitted.pipeline[:2].transform(inputs)
    np.testing.assert_allclose(fitted.classifier.project(inputs), components, atol=1e-9)
    expected = fitted.pipeline.predict_proba(inputs)[:, 1]
    np.testing.assert_allclose(fitted.classifier.probability(inputs), expected, atol=1e-9)


def test_p_agrees_with_scikit_learn_on_a_monte_carlo_of_every_pixel(fitted):
    flux = noisy(1, 5)
    measured = measure(flux)
    estimate = fitted.classifier.judge(stored_rows(measured), 0.002, measured)
    random = np.random.default_rng(6)
    drawn = measure(flux + noisy(3000, 7) - 1).rows
    drawn |= {"gLiI": random.normal(0.4, 0.08, 3000), "Teff": random.normal(3900, 80, 3000)}
    expected = fitted.pipeline.predict_proba(table(drawn, TTS_INPUTS))[:, 1]
    assert np.mean(expected < estimate.rows["p"][0]) == pytest.approx(0.1, abs=0.02)
    assert estimate.rows["p"][0] == pytest.approx(np.percentile(estimate.draws[0], 10), rel=1e-6)


def test_the_interval_is_the_bootstraps(fitted):
    measured = measure(noisy(1, 8))
    estimate = fitted.classifier.judge(stored_rows(measured), 0.002, measured)
    interval = stats.bootstrap(
        estimate.draws,
        lambda sample, axis: np.percentile(sample, 10, axis=axis),
        n_resamples=3000,
        method="percentile",
        rng=0,
    ).confidence_interval
    for name, expected in zip(("lo_p", "up_p"), interval, strict=True):
        ranks = np.sort(estimate.draws[0]).searchsorted([estimate.rows[name][0], expected])
        assert np.ptp(ranks) <= 2


def test_stored_rows_give_nearly_the_same_p_for_any_number_of_rows(fitted):
    measured = measure(noisy(100, 9))
    rows = stored_rows(measured)
    fresh, again = (fitted.classifier.judge(rows, 0.002, given) for given in (measured, None))
    np.testing.assert_allclose(again.rows["p"], fresh.rows["p"], atol=0.005)
    last = fitted.classifier.judge({name: column[-1:] for name, column in rows.items()}, 0.002)
    assert last.rows["p"][0] == again.rows["p"][-1]


@pytest.mark.parametrize(
    "change", [{"Teff": 2499}, {"Teff": 5101}, {"Teff": np.nan}, {error_name("Lith"): np.nan}]
)
def test_a_missing_input_or_a_star_out_of_range_is_not_judged(fitted, change):
    rows = fitted.classifier.judge(stored_rows(measure(noisy(1, 10)), **change), 0.002).rows
    assert all(np.isnan(rows[name][0]) for name in ("lo_p", "p", "up_p", "p_thr"))
    assert all(rows[name][0] == -1 for name in ("flag_TTS", "flag_CTTS", "flag_gCTTS"))


def test_a_missing_gaussian_counts_as_zero(fitted):
    measured = measure(noisy(1, 11))
    missing, zero = (
        fitted.classifier.judge(stored_rows(measured, gLiI=value, e_gLiI=value), 0.002).rows["p"]
        for value in (np.nan, 0)
    )
    assert missing[0] == zero[0]


def test_a_candidate_needs_lithium_in_nine_draws_of_ten(fitted):
    rows = stored_rows(measure(np.ones((2, PIXELS))), Halpha=-20, gLiI=0.6, Lith=0.5)
    rows["n_gLiI"][:] = 269, 270
    judged = fitted.classifier.judge(rows, 0.002).rows
    assert (judged["p"] > 0.1).all()
    assert judged["flag_TTS"].tolist() == judged["flag_CTTS"].tolist() == [0, 1]
    assert judged["flag_gCTTS"].tolist() == [0, 0]


@pytest.mark.parametrize(
    "damage",
    [
        {"scale": np.zeros(8)},
        {"mean": np.zeros(7)},
        {"centre": np.full(8, np.nan)},
        {"coefficients": np.ones(4)},
        {"inputs": ("file", *TTS_INPUTS[1:])},
        {"limits": (5100.0, 2500.0)},
        {"threshold": 0.0},
    ],
    ids=lambda damage: next(iter(damage)),
)
def test_an_inconsistent_classifier_is_refused(fitted, damage):
    with pytest.raises(ValueError, match=r"classifier|inputs|limits"):
        replace(fitted.classifier, **damage)
