"""The bundled recipe, run on the real stars. Its samples are halved here, for speed."""

import re
from functools import partial

import numpy as np
import pytest

from spectt.cli import run
from spectt.inference import load_model
from spectt.inference.bundle import training_rows
from spectt.measure.basis import bundled_basis
from spectt.training.paper import bundled, report, samples
from spectt.training.paper.classifier import resampled_f1


@pytest.fixture(scope="module")
def made(data, tmp_path_factory):
    """The new bundle's folder, the stars and the training behind it."""
    folder, kept, train = tmp_path_factory.mktemp("paper"), [], bundled.train

    def watched(stars, models):
        kept.extend([stars, train(stars, models)])
        return kept[1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bundled, "train", watched)
        patch.setattr(
            bundled, "temperature_sample", partial(samples.temperature_sample, count=8000)
        )
        patch.setattr(bundled, "classifier_sample", partial(samples.classifier_sample, count=2500))
        # Five bases would take a minute to fit, and they hold no label.
        patch.setattr(bundled, "fold_bases", lambda stars: [bundled_basis()] * 5)
        assert run(["train", "paper", "--data", str(data), "-o", str(folder)]) == 0
    return folder, *kept


def figure(card, measure):
    return float(re.search(rf"\| {measure}[^|]*\| [a-z ]*([\d.]+)", card)[1])


def test_the_targets_hold_on_stars_that_training_never_saw(made):
    card = (made[0] / "README.md").read_text("utf-8")
    assert figure(card, "Teff of all dwarfs with independent labels") <= 150
    assert figure(card, "Recall at S/N 50") >= 85
    assert figure(card, "Candidates among real LAMOST field stars") <= 2  # of over 200
    assert figure(card, "Among simulated active M dwarfs") < 90  # of over 1,800
    assert figure(card, "Stars above 5500 K given 5100 K or less") < 3


def test_the_shipped_model_is_what_the_recipe_gives(made):
    rows = training_rows(made[0])
    new, shipped = (load_model(m).classifier.judge(rows, 0.002).rows for m in (made[0], "paper"))
    assert np.mean(new["flag_TTS"] == shipped["flag_TTS"]) > 0.98


def test_the_report_has_each_of_the_papers_figures(made, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "resampled_f1", partial(resampled_f1, rounds=5))
    text = report.write_report(*made[1:], tmp_path).read_text("utf-8")
    images = re.findall(r"\]\((images/.*)\)", text)
    assert [(tmp_path / image).stat().st_size > 20_000 for image in images] == [True] * 3
    assert figure(text, "training") < figure(text, "test") < 400
    assert figure(text, "Brier score") < 0.05
    for heading in ("Missing", "R²", "SHAP", "Hosmer-Lemeshow", "Ebrahim-Farrington", "cosine"):
        assert heading in text
