import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from spectt.analysis import analyse_many, rejudge
from spectt.batch import Batch
from spectt.cli import run
from spectt.errors import ModelError, SpecTTError
from spectt.inference import load_model
from spectt.inference.bundle import training_rows
from spectt.io import lamost
from spectt.project import Project, Verdict
from spectt.spectrum import Identity
from spectt.training.kinds import draw_activity, draw_conditions
from spectt.training.retrain import recalibrate, retrain
from spectt.training.retrain.temperatures import reference_temperatures
from spectt.training.rows import taken
from spectt.training.simulate import simulate_star, typical_light
from spectt.training.simulator import observe

PRIOR = 0.02


def candidate(number):
    """A T Tauri star if the number is even, or else a fast star that looks just like one."""
    rng = np.random.default_rng(number)
    teff = rng.uniform(3100, 4300)
    seen = draw_conditions(70, rng, young=True)
    seen = replace(seen, velocity=rng.uniform(70, 150)) if number % 2 else seen
    place = Identity(obsid=number + 1, ra=80 + number / 100, dec=0.0)
    activity = draw_activity("wtts", teff, rng)
    return observe(typical_light(teff, 0.25), seen, rng, activity, identity=place)


@pytest.fixture(scope="module")
def spectra():
    return [candidate(number) for number in range(160)]


def vetted(spectra, model):
    number = np.arange(len(spectra))
    verdict = np.where(number % 2, "reject", "accept")
    return analyse_many(spectra, model, PRIOR) | {
        "verdict": verdict,
        "id_high": number.astype("u8") + 1,
    }


@pytest.fixture(scope="module")
def rows(spectra):
    return vetted(spectra, "refined")


@pytest.mark.parametrize("model", ["refined", "paper"])
def test_verdicts_remove_an_unknown_impostor_from_unvetted_spectra(spectra, model, tmp_path):
    rows = vetted(spectra, model)
    retrained = retrain(taken(rows, np.arange(100)), model, PRIOR)
    assert retrained.better
    folder, queue = retrained.save(tmp_path / "new"), taken(rows, np.arange(100, 160))
    judged = rejudge(queue, folder, PRIOR)
    assert queue["flag_TTS"][1::2].sum() >= 27
    assert judged["flag_TTS"][1::2].sum() <= 6
    assert judged["flag_TTS"][::2].sum() >= 0.9 * queue["flag_TTS"][::2].sum()
    assert (judged["p"][::2] > np.sort(judged["p"][1::2])[-7]).sum() >= 29
    assert (judged["lo_p"] <= judged["p"]).all() and (judged["p"] <= judged["up_p"]).all()
    afresh = analyse_many(spectra[100:], folder, PRIOR)
    assert afresh["p"] == pytest.approx(judged["p"], abs=0.03)
    # Kinds that nobody vetted keep their answers.
    others = [simulate_star(kind, 3600, 70, n) for kind in ("ctts", "active") for n in range(10)]
    old, new = (analyse_many(others, one, PRIOR)["flag_TTS"] for one in (model, folder))
    assert (old != new).sum() <= 1


def test_verdicts_that_follow_nothing_are_no_better_even_with_repeats(rows):
    # Each star comes four times, so folds by spectrum would let the trees learn the answers.
    chance = np.random.default_rng(0).choice(["accept", "reject"], 160)
    repeated = taken(rows | {"verdict": chance}, np.arange(160).repeat(4))
    retrained = retrain(repeated | {"id_high": np.arange(1, 641, dtype="u8")}, "refined", PRIOR)
    assert not retrained.better
    assert float(retrained.figures[3].new.rstrip("%")) < 62


def test_a_project_counts_once_and_other_projects_are_kept(rows, tmp_path):
    first, second = taken(rows, np.arange(40)), taken(rows, np.arange(40, 70))
    once = retrain(first, "refined", PRIOR).save(tmp_path / "once")
    again = retrain(first, once, PRIOR).save(tmp_path / "again")
    assert load_model(again).hash == load_model(once).hash
    both = retrain(second, once, PRIOR)
    assert "keeps 40 verdicts" in both.summary
    assert both.training["vetted"].sum() == 70


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"verdict": np.full(160, "")}, "0 accepted and 0 rejected"),
        ({"verdict": np.full(160, "accept")}, "160 accepted and 0 rejected.*nothing to unlearn"),
        ({"verdict": np.tile(["unsure", "reject"], 80)}, "0 accepted and 80 rejected"),
        ({"RA": np.arange(160.0) % 8}, "4 accepted and 4 rejected"),
        ({"p": np.full(160, np.nan)}, "160 more verdicts are on spectra with no p"),
    ],
)
def test_too_few_or_one_sided_verdicts_are_refused(rows, change, cause):
    with pytest.raises(SpecTTError, match=cause):
        retrain(rows | change, "refined", PRIOR)


def test_the_command_reranks_a_project_without_its_files(spectra, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "spectra").mkdir()
    for number, spectrum in enumerate(spectra[:100]):
        lamost.write(tmp_path / "spectra" / f"{number}.fits", spectrum)
    with Project("survey.spectt", create=True) as project:
        Batch(project, ["spectra"], prior=PRIOR, workers=1).run()
        number = project.columns(["obsid"])["obsid"] - 1
        for odd, verdict in enumerate(("accept", "reject")):
            project.record(np.flatnonzero((number < 80) & (number % 2 == odd)), Verdict(verdict))
    shutil.rmtree("spectra")

    assert run(["train", "tts", "--project", "survey.spectt"]) == 0
    assert "Rejected spectra that are candidates" in capsys.readouterr().out
    with Project("survey.spectt") as project:
        assert project.model == "refined"
    assert run(["train", "tts", "--project", "survey.spectt", "--adopt"]) == 0
    with Project("survey.spectt") as project:
        flagged = project.columns(["flag_TTS"])["flag_TTS"] == 1
        assert len(project.verdicts()) == 80
    assert flagged[(number >= 80) & (number % 2 == 0)].sum() >= 9
    assert flagged[(number >= 80) & (number % 2 == 1)].sum() <= 2


def test_a_new_scale_moves_its_own_range_alone_despite_wrong_references(spectra, rows, tmp_path):
    cool = np.flatnonzero(rows["Teff"][:100] < 3800)
    reference = rows["Teff"][cool] - 150 + np.random.default_rng(0).normal(0, 30, len(cool))
    reference[:4] += [700, 800, 900, 30_000]
    retrained = recalibrate(taken(rows, cool), reference, load_model("refined"))
    assert retrained.better
    folder = retrained.save(tmp_path / "new")
    assert training_rows(folder).keys() == training_rows("refined").keys()

    far = [
        simulate_star(*star, 100, 0) for star in (("dwarf", 4600), ("dwarf", 6000), ("giant", 4000))
    ]
    old, new = (analyse_many([*spectra[100:], *far], m)["Teff"] for m in ("refined", folder))
    assert np.median((new - old)[old < 3750]) == pytest.approx(-150, abs=20)
    assert new[-3:] == pytest.approx(old[-3:], abs=10)

    manifest = json.loads((folder / "model.json").read_text())
    manifest["thermometer"]["settings"]["inputs"].pop()
    (folder / "model.json").write_text(json.dumps(manifest))
    with pytest.raises(ModelError, match="do not fit together"):
        load_model(folder)


def test_references_that_only_add_noise_change_little(rows):
    reference = rows["Teff"] + np.random.default_rng(1).normal(0, 100, 160)
    retrained = recalibrate(rows, reference, load_model("refined"))
    assert not retrained.better
    assert np.abs(retrained.model.thermometer.offset(rows)).mean() < 20
    with pytest.raises(SpecTTError, match=r"leaves 0 stars.*in K"):
        recalibrate(rows, np.log10(reference), load_model("refined"))


@pytest.mark.parametrize(
    "text",
    [
        "file,Teff\nnight1/a.fits,3100\nnight2/a.fits,3200\nc.fits,-9999\n",
        "My stars\nFILE;T_eff\n..\\night1\\A.fits.gz;3100,0\n;\nnight2\\a;3200,0\n",
        "obsid,teff_ref,Teff\n11,3100,1\n12,3200,2\n",
        "ra,dec,Teff\n10.0001,5,3100\n20,5.0001,3200\n",
    ],
)
def test_references_are_matched_by_file_obsid_or_position(tmp_path, text):
    rows = {
        "file": np.array(["/d/night1/a.fits", "/d/night2/a.fits", "/d/night2/c.fits"], object),
        **{"obsid": np.array([11, 12, 13]), "gaia_source_id": np.full(3, -1)},
        **{"RA": np.array([10.0, 20, 30]), "DEC": np.full(3, 5.0), "Teff": np.zeros(3)},
    }
    (tmp_path / "t.csv").write_text(text)
    found = reference_temperatures(rows, tmp_path / "t.csv")
    assert found == pytest.approx([3100, 3200, np.nan], nan_ok=True)


def test_the_teff_command_takes_files_and_a_table(spectra, rows, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    for number, spectrum in enumerate(spectra[:30]):
        lamost.write(tmp_path / "mine" / f"{number}.fits", spectrum)
    lines = [f"{number}.fits,{teff + 200:.0f}" for number, teff in enumerate(rows["Teff"][:30])]
    (tmp_path / "t.csv").write_text("\n".join(["file,best", *lines]))
    command = ["train", "teff", "mine", "--labels", "t.csv"]
    assert run(command) == 1
    assert "--label, from file, best" in capsys.readouterr().err
    assert run([*command, "--label", "best"]) == 0
    assert run([*command, "--label", "best", "--model", "teff-model"]) == 0
    assert load_model("teff-model").hash == load_model("teff-model-2").hash
    shift = analyse_many(spectra[30:60], "teff-model")["Teff"] - rows["Teff"][30:60]
    assert np.median(shift) == pytest.approx(200, abs=25)
