import numpy as np
import pytest
from sklearn.neural_network import MLPRegressor

from spectt.inference.populations import features
from spectt.training.kinds import KINDS
from spectt.training.refined.classifier import fit_classifier
from spectt.training.refined.thermometer import as_network


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_the_network_predicts_as_scikit_learns_does():
    inputs = np.random.default_rng(0).normal(size=(200, 6)).astype("f4")
    model = MLPRegressor(hidden_layer_sizes=(9, 5), max_iter=20, random_state=0)
    model.fit(inputs, np.sin(inputs[:, :3]))
    ours = as_network(model)(inputs.T[None])[0].T
    np.testing.assert_allclose(ours, model.predict(inputs), atol=1e-5)


def test_populations_recover_the_lithium_that_each_kind_was_given():
    rng, count = np.random.default_rng(0), 14_000
    kind = rng.integers(len(KINDS), size=count)
    given = np.array([0.0, 0.0, 0.0, 0.4, 0.2, 0.55, 0.45])
    rows = {
        "kind": kind,
        "Teff": rng.uniform(2600, 5900, count),
        "EW_Li": rng.normal(given[kind], np.hypot(0.07, 0.1)),
        "EW_Ha": rng.normal(-2, 1, count),
        "logg": rng.normal(4, 0.3, count),
        **{f"e_{name}": np.full(count, 0.1) for name in ("EW_Li", "EW_Ha", "logg")},
    }
    populations = fit_classifier(rows).populations
    assert np.median(populations.centre[:, :, 0], axis=0) == pytest.approx(given, abs=0.015)
    # The measurement errors are not part of a kind's own width.
    assert np.median(populations.width[:, :, 0]) == pytest.approx(0.07, abs=0.01)
    evidence = populations.evidence(rows["Teff"], *features(rows))[:, -1]
    assert np.median(evidence[kind == 5]) > 1 > -1 > np.median(evidence[kind == 0])
