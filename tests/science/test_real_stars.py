import csv

import numpy as np
import pytest

import spectt
from spectt.analysis import analyse_many


@pytest.fixture(scope="module")
def lamost(data):
    with (data / "lamost" / "manifest.csv").open() as table:
        manifest = list(csv.DictReader(table))
    spectra = [spectt.read(data / "lamost" / row["file"]) for row in manifest]
    return manifest, analyse_many(spectra)


def test_only_the_lambda_orionis_star_can_be_a_candidate(lamost):
    manifest, rows = lamost
    flagged = {
        row["file"] for row, flag in zip(manifest, rows["flag_TTS"], strict=True) if flag == 1
    }
    assert flagged <= {"spectra/DR8/spec-58492-GAC084N07M1_sp09-165.fits.gz"}


def test_stars_get_an_answer_and_galaxies_none(lamost):
    manifest, rows = lamost
    kind = np.array([row["class"] for row in manifest])
    assert np.mean(rows["status"][kind == "STAR"] <= 1) > 0.95
    assert np.isnan(rows["Teff"][kind == "GALAXY"]).all()


def test_the_bundled_model_fits_the_labels_it_was_trained_on(lamost):
    """This guards the bundle against the measurements drifting; it is no measure of accuracy."""
    manifest, rows = lamost
    miss = rows["Teff"] - [float(row["teff_ref"] or "nan") for row in manifest]
    assert np.nanmedian(np.abs(miss)) < 65


def test_the_lithium_rich_giant_is_seen_for_what_it_is(data):
    (path,) = (data / "lamost" / "spectra").glob("*/spec-59551-HD054322N291200V02_sp09-160*")
    result = spectt.analyse(spectt.read(path))
    assert (result.l_EW_Li, result.flag_TTS) == (0, 0)
    assert "likely_giant" in result.warnings
    assert result.evidence["Gravity"] < 0
