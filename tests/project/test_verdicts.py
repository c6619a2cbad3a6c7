import shutil
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectt.project import VERDICTS, Project, Verdict
from tests.project.helpers import add, made_up


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "vetted.spectt", create=True) as opened:
        add(opened, made_up(range(3)))
        yield opened


def test_a_verdict_is_in_the_file_with_who_and_when(project, tmp_path):
    note = '=1+1, "光谱"\nsecond line'
    project.record(1, Verdict("accept", "", note, "CTTS", "first"))
    with Project(shutil.copy(project.path, tmp_path / "sent.spectt")) as sent:
        table, said = sent.columns(), sent.verdicts()[1]
    assert table["verdict"].tolist() == ["", "accept", ""]
    assert (table["note"][1], table["reviewer"][1]) == (note, "first")
    assert table["flag_CTTS"].tolist() == [0, 1, 0]
    assert abs(datetime.now(UTC) - datetime.fromisoformat(said.time)).days == 0


def test_copies_share_a_verdict_and_unread_files_take_none(project):
    unread = made_up([7, 8])
    unread["id_high"][:] = unread["id_low"][:] = 0
    add(project, made_up([1], "/copies"))
    add(project, unread)
    project.record([1, 4], Verdict("reject"))
    assert list(project.verdicts()) == [1, 3]


def test_another_process_sees_a_verdict(project):
    with Project(project.path) as other:
        assert not other.verdicts()
        project.record(2, Verdict("unsure"))
        assert other.verdicts()[2].verdict == "unsure"


def test_only_known_verdicts_exist():
    with pytest.raises(ValueError, match="maybe"):
        Verdict("maybe")


action = st.tuples(st.sets(st.integers(0, 2), min_size=1), st.sampled_from(("", *VERDICTS)))


@given(st.lists(action | st.sampled_from(["undo", "redo"]), max_size=12))
def test_undo_and_redo_behave_as_in_an_editor_and_only_append(actions):
    with Project() as project:
        add(project, made_up(range(3)))
        state, stacks, length = ["", "", ""], {"undo": [], "redo": []}, 0
        for action in actions:
            if isinstance(action, tuple):
                rows, verdict = action
                stacks["undo"].append((project.record(list(rows), Verdict(verdict)), state))
                stacks["redo"].clear()
                state = [verdict if row in rows else old for row, old in enumerate(state)]
            elif stacks[action]:
                edit, restored = stacks[action].pop()
                stacks["redo" if action == "undo" else "undo"].append((project.undo(edit), state))
                state = restored
            else:
                continue
            assert project.columns(["verdict"])["verdict"].tolist() == state
            assert length < (length := len(project.log.entries()))
