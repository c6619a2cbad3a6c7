"""A second run does what is missing, and only that."""

import os
import shutil

import numpy as np
import pytest

import spectt
from spectt.errors import ReadError
from spectt.io import ReadOptions
from spectt.project import Project, Verdict
from tests.batch.helpers import assert_same, content, errors, names, run, survey, table_of


def test_only_new_and_changed_files_are_read(tmp_path, project):
    folder = survey(tmp_path / "spectra", range(4))
    (folder / "empty.fits").touch()
    run(project, folder)
    assert run(project, folder).analysed == 0

    changed = folder / "star002.fits.gz"
    before = changed.stat()
    changed.write_bytes(content(8))
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    survey(folder, [5])
    outcome = run(project, folder)
    assert (outcome.analysed, outcome.reused) == (2, 4)
    assert_same(project.columns(rows=outcome.rows), table_of(folder))


def test_a_verdict_follows_the_pixels_not_the_name(tmp_path, project):
    folder = survey(tmp_path / "spectra", [0, 1])
    project.record(run(project, folder).rows, Verdict("accept"))
    survey(folder, [0])
    (folder / "star001.fits.gz").write_bytes(content(2))
    assert project.columns(rows=run(project, folder).rows)["verdict"].tolist() == ["accept", ""]
    survey(folder, [1])
    assert project.columns(rows=run(project, folder).rows)["verdict"].tolist() == ["accept"] * 2


def test_a_moved_folder_keeps_its_verdicts_and_leaves_no_stale_rows(tmp_path, project):
    folder = survey(tmp_path / "old", range(3))
    (folder / "z.fits").touch()
    project.record(run(project, folder).rows[1], Verdict("reject", "noise"))
    revision, _ = project.changed()
    moved = folder.rename(tmp_path / "new")
    rows = run(project, moved).rows
    assert project.rows(ordered=True).tolist() == rows.tolist()
    assert project.columns(rows=rows)["reason"].tolist() == ["", "noise", "", ""]
    live = project.columns(["live"], project.changed(revision)[1])["live"]
    assert live.tolist() == [0] * 4 + [1] * 4


def test_a_survey_can_be_analysed_and_deleted_piece_by_piece(tmp_path, project):
    (survey(tmp_path / "first", [0, 2]) / "z.fits").touch()
    run(project, tmp_path / "first")
    original = spectt.read(tmp_path / "first" / "star000.fits.gz")
    shutil.rmtree(tmp_path / "first")
    outcome = run(project, survey(tmp_path / "second", [3]))
    assert names(project.columns(rows=outcome.rows)) == ["star003.fits.gz"]
    assert len(run(project).rows) == 1
    assert len(project) == 4
    kept = project.spectrum(0)
    assert spectt.analyse(kept, "paper").values == spectt.analyse(original, "paper").values
    with pytest.raises(ReadError, match="star002"):
        project.spectrum(1)
    run(project, model="refined")
    assert set(errors(project.columns())) == {"star002.fits.gz", "z.fits"}


def test_spectra_are_found_when_the_project_moves_with_them(tmp_path):
    folder = survey(tmp_path / "old" / "spectra", [2])
    with Project(tmp_path / "old" / "survey.spectt", create=True) as project:
        run(project, folder)
    moved = (tmp_path / "old").rename(tmp_path / "new")
    with Project(moved / "survey.spectt") as project:
        assert project.spectrum(0).identity.file == str(moved / "spectra" / "star002.fits.gz")
        run(project)
        assert project.columns()["file"].tolist() == [str(moved / "spectra" / "star002.fits.gz")]


def test_another_spectrum_is_never_shown_for_a_row(tmp_path, project):
    folder = survey(tmp_path / "spectra", [2])
    run(project, folder)
    (folder / "star002.fits.gz").write_bytes(content(3))
    with pytest.raises(ReadError, match="has changed"):
        project.spectrum(0)


def test_each_model_keeps_its_own_predictions(tmp_path, project):
    folder = survey(tmp_path / "spectra", range(4))
    project.record(run(project, folder).rows[0], Verdict("accept"))
    assert project.rejudge("refined") == 2  # The candidates' pixels are at hand.
    assert set(errors(project.columns())) == {"star002.fits.gz", "star003.fits.gz"}
    for model, analysed in (("refined", 2), ("paper", 0)):
        outcome = run(project, folder, model=model)
        table = project.columns(rows=outcome.rows)
        assert (outcome.analysed, table["verdict"][0]) == (analysed, "accept")
        assert_same(table, table_of(folder, model=model), but={"verdict", "reviewer"})

    (folder / "star002.fits.gz").write_bytes(content(9))
    run(project, folder, model="paper")
    outcome = run(project, folder, model="refined")
    expected = table_of(folder, model="refined")
    assert_same(project.columns(rows=outcome.rows), expected, but={"verdict", "reviewer"})


@pytest.mark.parametrize("model", ["refined", "paper"])
def test_another_prior_reads_no_file_and_equals_a_fresh_run(tmp_path, project, model):
    folder = survey(tmp_path / "spectra", range(6))
    (folder / "empty.fits").touch()
    before = project.columns(rows=run(project, folder, model=model).rows)["p"]
    outcome = run(project, folder, model=model, prior=0.01)
    table = project.columns(rows=outcome.rows)
    assert outcome.analysed == 0
    assert_same(table, table_of(folder, model=model, prior=0.01))
    assert (table["p"] > before).any() == (model == "refined")


def test_a_cancelled_change_of_prior_changes_nothing(tmp_path, project):
    before = project.columns(
        rows=run(project, survey(tmp_path / "in", [0, 2]), model="refined").rows
    )

    def cancel(done, total):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        project.rejudge(prior=0.3, progress=cancel)
    assert project.prior == 0.002
    assert_same(project.columns(), before)


def test_all_indices_are_measured_once(tmp_path, project):
    folder = survey(tmp_path / "spectra", [0, 2])
    run(project, folder)
    assert run(project, folder, all_indices=True).analysed == 2
    assert_same(project.columns(), table_of(folder, all_indices=True))
    assert run(project, folder, all_indices=False).analysed == 0


def test_read_options_are_remembered_for_each_file(tmp_path, project):
    star = spectt.read(survey(tmp_path / "plain", [2]) / "star002.fits.gz")
    text = tmp_path / "star.txt"
    np.savetxt(text, np.column_stack([star.wavelength, star.flux]))
    run(project, text)
    velocity = project.columns()["RV"][0]
    assert run(project, text, options=ReadOptions(frame="air")).analysed == 1
    assert project.columns()["RV"][0] == pytest.approx(velocity + 83, abs=10)
    assert run(project).analysed == 0
    assert project.spectrum(0).id == spectt.read(text, frame="air").id
    assert project.provenance()["read_options"] == "frame=air"
    assert run(project, text, options=ReadOptions()).analysed == 1
    assert project.columns()["RV"][0] == velocity


def test_kept_pixels_are_analysed_as_their_file_was(tmp_path, project):
    star = spectt.read(survey(tmp_path / "plain", [0]) / "star000.fits.gz")
    np.savetxt(text := tmp_path / "star.txt", np.column_stack([star.wavelength, star.flux]))
    run(project, text)
    expected = spectt.analyse(spectt.read(text), "paper").values
    text.unlink()
    assert expected["assumptions"]
    assert spectt.analyse(project.spectrum(0), "paper").values == expected


def test_a_file_of_many_spectra_has_a_row_for_each(data, project):
    path = next((data / "other_formats").rglob("coadd*"))
    spectra = spectt.read_all(path)
    rows = run(project, path).rows
    assert len(rows) == len(spectra) > 1
    assert project.spectrum(rows[-1]).id == spectra[-1].id
