import numpy as np
import pytest
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import KernelPCA
from sklearn.metrics import f1_score
from sklearn.preprocessing import RobustScaler

from spectt.analysis import analyse
from spectt.cli import run
from spectt.errors import SpecTTError
from spectt.inference import load_model
from spectt.inference.bundle import training_rows
from spectt.inference.paper import TTS_INPUTS
from spectt.training.paper import classifier, table
from spectt.training.rows import taken
from spectt.training.simulate import simulate_star
from spectt.training.statistics import bianco_yohai


@pytest.fixture(scope="module")
def sample():
    rows = training_rows("paper")
    return taken(rows, np.random.default_rng(0).permutation(len(rows["tts"]))[:240])


@pytest.fixture
def catalogue(sample, monkeypatch):
    """A table like the authors', with the search cut down to what picks the components."""
    monkeypatch.setattr(table, "search_kernels", quick_search)
    made = Table({name: sample[name].astype(float).round(4) for name in classifier.COLUMNS})
    made["young"] = sample["tts"] == 1
    return made


def quick_search(_):
    return dict.fromkeys(((k, n) for k in classifier.KERNELS for n in classifier.COMPONENTS), 1)


def trained(made, folder, name="table.csv", **options):
    made.write(folder / name, overwrite=True, format="votable" if name.endswith("vot") else None)
    table.train_on_table(folder / name, "young", folder / "new", **options)
    return load_model(folder / "new").classifier.coefficients


def test_the_fit_is_scikit_learns_cosine_kernel_pca(sample):
    features = classifier.features_of(sample)
    scores = KernelPCA(2, kernel="cosine").fit_transform(RobustScaler().fit_transform(features))
    expected = bianco_yohai(scores, sample["tts"]).probability(scores)
    fitted = classifier.fit_classifier(sample).probability(features)
    assert fitted == pytest.approx(expected, abs=1e-4)


def test_assessment_tells_true_labels_from_shuffled_ones(sample):
    found = classifier.assess(sample)
    assert found.confusion.f1 == pytest.approx(f1_score(sample["tts"], found.p >= 0.1))
    assert found.confusion.f1 > 0.9
    assert found.brier < 0.05
    assert classifier.resampled_f1(sample, rounds=5).mean() > 0.9
    shuffled = sample | {"tts": np.random.default_rng(1).permutation(sample["tts"])}
    assert classifier.assess(shuffled).brier > 0.2


def test_the_search_finds_that_one_component_is_too_few(sample):
    search = classifier.search_kernels(sample)
    assert search["cosine", 1] < 0.8 < search["cosine", classifier.fewest_components(search)]


@given(st.lists(st.integers(0, 60), min_size=1, max_size=200))
def test_folds_keep_a_star_whole_and_share_out_each_class(stars):
    star = np.array(stars)
    fold = classifier.folds_by_star({"star": star, "tts": star % 3 == 0})
    assert len(set(zip(star, fold, strict=True))) == len(set(stars))
    young = [len(set(star[(fold == k) & (star % 3 == 0)])) for k in range(5)]
    assert max(young) - min(young) <= 1


def test_the_command_learns_the_tables_labels(catalogue, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    catalogue["old"] = 1 - catalogue["young"].astype(int)
    catalogue.write("table.csv")
    assert run(["train", "tts", "table.csv", "--label", "young"]) == 0
    assert run(["train", "tts", "table.csv", "--label", "OLD"]) == 0
    assert "Hosmer-Lemeshow" in capsys.readouterr().out
    star = simulate_star("wtts", 3500, 100, 0)
    assert analyse(star, "tts-model").values["p"] > 0.9
    assert analyse(star, "tts-model-2").values["p"] < 0.1


def test_formats_spellings_and_stray_rows_give_the_same_model(catalogue, tmp_path):
    clean = pytest.approx(trained(catalogue, tmp_path), abs=1e-3)
    for name in ("table.fits", "table.vot", "table.parquet", "table.ecsv"):
        assert trained(catalogue, tmp_path, name) == clean

    count, young = len(catalogue), np.array(catalogue["young"] == 1)
    messy = catalogue[np.r_[:count, :40]]
    messy["gLiI"][np.isnan(messy["gLiI"])] = -9999
    messy.rename_columns(["Teff", "e_Teff", "Halpha"], ["T_eff", "e_T_eff", "HALPHA"])
    messy["young"] = [*np.where(young, "Yes", "no"), *[""] * 40]
    assert trained(messy, tmp_path) == clean
    messy["young"] = [*np.where(young, "YSO", "star"), *["YSO"] * 40]
    messy["Sample"] = ["labeled"] * count + ["prod"] * 40
    assert trained(messy, tmp_path, positive=["yso"], only="sample=labeled") == clean
    with pytest.raises(SpecTTError, match=r"holds 'YSO', 'star'.*--positive"):
        trained(messy, tmp_path)


def test_unfit_tables_are_refused_with_the_cause(catalogue, tmp_path):
    with pytest.raises(SpecTTError, match=r"table\.csv: it has no column Lith"):
        trained(catalogue[[*set(TTS_INPUTS) - {"Lith"}, "young"]], tmp_path)
    with pytest.raises(SpecTTError, match="leaves 0 T Tauri stars"):
        trained(catalogue[catalogue["young"] == 0], tmp_path)
    catalogue["gaia_source_id"] = 2584290278794471937 + catalogue["young"].astype(np.int64)
    with pytest.raises(SpecTTError, match="leaves 1 T Tauri stars and 1 others"):
        trained(catalogue, tmp_path)
    assert not (tmp_path / "new").exists()


def test_a_poor_fit_is_called_poor(catalogue, tmp_path):
    catalogue["young"] = np.arange(len(catalogue)) % 3 == 0
    trained(catalogue, tmp_path)
    assert "fits these labels poorly" in (tmp_path / "new" / "README.md").read_text("utf-8")


@pytest.mark.parametrize(
    "arguments", ["tts", "tts t.csv", "tts t.csv --project p", "teff", "teff s"]
)
def test_half_a_command_says_what_it_needs(arguments, capsys):
    assert run(["train", *arguments.split()]) == 1
    assert "Give either" in capsys.readouterr().err
