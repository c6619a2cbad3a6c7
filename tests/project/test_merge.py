import shutil

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from spectt.errors import ProjectError
from spectt.project import VERDICTS, Project, Verdict
from spectt.project.merge import agreement, merge, merge_into
from tests.batch.helpers import assert_same, run, survey, table_of
from tests.project.helpers import add, made_up


def vetted(folder, reviewer, verdicts, notes=(), name=None):
    """Return a project in which a reviewer gave star n the nth verdict, on their own machine."""
    with Project(folder / f"{name or reviewer}.spectt", create=True) as project:
        add(project, made_up(range(len(verdicts)), f"/home/{name or reviewer}"))
        for row, verdict in enumerate(verdicts):
            if verdict:
                note = notes[row] if notes else ""
                project.record(row, Verdict(verdict, note=note, reviewer=reviewer))
    return project.path


def test_every_verdict_and_note_is_kept(tmp_path):
    notes = [["a, b", "line\nbreak", ""], ["光谱", "", "", '"quoted"']]
    paths = [
        vetted(tmp_path, "first", ["accept", "accept", "reject"], notes[0]),
        vetted(tmp_path, "second", ["accept", "reject", "", "unsure"], notes[1]),
    ]
    before = [path.read_bytes() for path in paths]
    found = merge(paths, tmp_path / "merged.spectt")
    assert (found.shared, found.agreed, found.disputed.tolist()) == (2, 1, [1])
    assert found.reviewers == {"first": 3, "second": 3}
    assert [path.read_bytes() for path in paths] == before
    with Project(tmp_path / "merged.spectt") as merged:
        table = merged.columns()
        assert table["verdict"].tolist() == ["accept", "unsure", "reject", "unsure"]
        assert table["note"].tolist() == [
            "first: a, b | second: 光谱",
            "line\nbreak",
            "",
            '"quoted"',
        ]
        assert table["Teff"].tolist() == made_up(range(4))["Teff"].tolist()
        merge_into(merged, [*paths, merged.path])
        assert_same(merged.columns(), table)
        assert len(merged.log.entries()) == 6


def test_a_new_verdict_settles_a_dispute_and_leaves_the_figures(tmp_path):
    paths = [vetted(tmp_path, "first", ["accept"]), vetted(tmp_path, "second", ["reject"])]
    merge(paths, tmp_path / "merged.spectt")
    with Project(tmp_path / "merged.spectt") as merged:
        edit = merged.record(0, Verdict("reject", reviewer="first"))
        found = merge_into(merged, paths)
        assert (found.shared, found.agreed, len(found.disputed)) == (1, 0, 0)
        assert merged.verdicts()[0].verdict == "reject"
        merged.undo(edit)
        assert agreement(merged).disputed.tolist() == [0]


def test_two_projects_under_one_login_name_still_disagree(tmp_path):
    paths = [vetted(tmp_path, "first", [verdict], name=verdict) for verdict in VERDICTS[:2]]
    found = merge(paths, tmp_path / "merged.spectt")
    assert (found.shared, found.agreed, found.disputed.tolist()) == (1, 0, [0])


def test_a_change_of_mind_is_no_dispute_but_overruling_another_is(tmp_path):
    old = vetted(tmp_path, "first", ["accept", "accept"])
    with Project(shutil.copy(old, tmp_path / "new.spectt")) as new:
        new.record(0, Verdict("reject", reviewer="first"))
        new.record(1, Verdict("reject", reviewer="second"))
    assert merge([new.path, old], tmp_path / "merged.spectt").disputed.tolist() == [1]
    with Project(tmp_path / "merged.spectt") as merged:
        assert merged.verdicts()[0].verdict == "reject"


def test_kappa_is_cohens(tmp_path):
    rng = np.random.default_rng(0)
    truth = rng.choice(VERDICTS, 20)
    said = {
        name: np.where(rng.random(20) < 0.6, truth, rng.choice(VERDICTS, 20)).tolist()
        for name in ("first", "second", "third")
    }
    found = merge([vetted(tmp_path, *item) for item in said.items()], tmp_path / "merged.spectt")
    assert len(found.pairs) == 3
    for pair in found.pairs:
        assert pair.kappa == pytest.approx(cohen_kappa_score(said[pair.first], said[pair.second]))


def test_different_spectra_at_one_path_both_stay(tmp_path):
    for number in (0, 1):
        with Project(tmp_path / f"{number}.spectt", create=True) as project:
            add(project, made_up([number]) | {"file": np.array(["/data/star.fits"], object)})
            project.record(0, Verdict(VERDICTS[number]))
    merge([tmp_path / "0.spectt", tmp_path / "1.spectt"], tmp_path / "merged.spectt")
    with Project(tmp_path / "merged.spectt") as merged:
        assert next(merged.chunks())["verdict"].tolist() == ["accept", "reject"]


def test_a_colleagues_candidates_can_be_vetted_with_the_first_model_and_no_files(tmp_path):
    expected = table_of(survey(tmp_path / "all", [0, 1]))
    for number, model in enumerate(["paper", "refined"]):
        with Project(tmp_path / f"{model}.spectt", create=True) as project:
            run(project, folder := survey(tmp_path / model, [number]), model=model)
        shutil.rmtree(folder)
    merge([tmp_path / "paper.spectt", tmp_path / "refined.spectt"], tmp_path / "merged.spectt")
    with Project(tmp_path / "merged.spectt") as merged:
        assert_same(merged.columns(), expected, but={"file"})
        assert merged.spectrum(1).identity.designation == expected["designation"][1]


def test_a_failed_merge_leaves_nothing_and_none_replaces_a_project(tmp_path):
    first = vetted(tmp_path, "first", ["accept"])
    with pytest.raises(ProjectError, match="no such project"):
        merge([first, tmp_path / "missing.spectt"], tmp_path / "merged.spectt")
    with pytest.raises(ProjectError, match="exists"):
        merge([first], first)
    assert list(tmp_path.iterdir()) == [first]
