"""Columns in chunks, against plain Python lists."""

import os
import sqlite3
import threading
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectt.errors import ProjectError
from spectt.project import Project, Verdict
from spectt.project.chunks import CHUNK
from tests.project.helpers import add, made_up

texts = st.text("abAB /é光\n", max_size=22)


@pytest.fixture(scope="module")
def large():
    """Three chunks, written in uneven steps and not in the order of their paths."""
    numbers = np.random.default_rng(0).permutation(2 * CHUNK + 100)
    with Project() as project:
        for part in np.split(numbers, [5, CHUNK - 1, CHUNK + 7]):
            add(project, made_up(part))
        yield project, numbers


@given(st.lists(st.integers(0, 2 * CHUNK + 99), max_size=400), st.booleans())
def test_any_rows_read_back_as_written(large, rows, rising):
    project, numbers = large
    rows = sorted(set(rows)) if rising else rows
    expected = made_up(numbers[rows])
    for name, column in project.columns(["file", "obsid", "Teff", "status"], rows).items():
        assert column.tolist() == expected[name].tolist()


def test_streaming_gives_the_rows_in_order_of_path_from_one_state(tmp_path):
    with Project() as project:
        add(project, made_up(range(9000)[::-1]))
        pieces = project.chunks(["obsid", "Teff"])
        first = next(pieces)
        add(project, made_up([8999]) | {"Teff": np.array([1], "f4")})
        rest = list(pieces)
    assert np.concatenate([piece["obsid"] for piece in (first, *rest)]).tolist() == [*range(9000)]
    assert rest[-1]["Teff"][-1] == made_up([8999])["Teff"][0]


def test_a_reader_is_told_just_the_chunks_that_changed():
    with Project() as project:
        assert len(project.changed()[1]) == len(project) == len(next(project.chunks())["p"]) == 0
        add(project, made_up(range(CHUNK + 1)))
        revision, rows = project.changed()
        assert len(rows) == CHUNK + 1
        assert len(project.changed(revision)[1]) == 0
        add(project, made_up([CHUNK + 1]))
        assert project.changed(revision)[1].tolist() == [CHUNK, CHUNK + 1]


@given(
    st.lists(st.tuples(st.sampled_from(["", "LAMOST J", "LAMOST J0535"]), texts), min_size=1), texts
)
def test_search_and_sort_agree_with_python(parts, wanted):
    names = ["".join(part) for part in parts] * 2
    with Project() as project:
        add(project, made_up(range(len(names))) | {"designation": np.array(names, object)})
        for needle in (wanted[:2], wanted, "j05"):
            found = project.search(needle, ["designation"])
            assert found.tolist() == [needle.lower() in name.lower() for name in names]
        filled = sorted(name.encode() for name in names if name)
        expected = [filled.index(name.encode()) if name else -1 for name in names]
        assert project.ranks("designation").tolist() == expected


def test_search_and_sort_cross_chunks(large):
    project, numbers = large
    assert numbers[project.search("STAR00410")].tolist() == [n for n in numbers if n // 10 == 410]
    assert project.ranks("file").tolist() == numbers.tolist()
    assert project.ranks("designation").tolist() == numbers.tolist()


def test_odd_text_stays_in_its_row():
    rows = made_up(range(3))
    rows["file"][0] = os.fsdecode(b"/data/caf\xe9'; DROP TABLE files; --.fits")
    rows["designation"][1] = "a\0b"
    with Project() as project:
        add(project, rows)
        read = project.columns()
    assert read["file"].tolist() == rows["file"].tolist()
    assert read["designation"].tolist() == [rows["designation"][0], "a b", rows["designation"][2]]


def test_threads_read_and_vet_while_rows_arrive():
    with Project() as project:
        add(project, made_up([0]))
        writer = threading.Thread(target=lambda: [add(project, made_up([n])) for n in range(1, 30)])
        writer.start()
        for _ in range(10):
            read = project.columns(["obsid"])["obsid"]
            assert read.tolist() == list(range(len(read)))
            project.record(read[-1], Verdict("unsure"))
        writer.join()
        assert len(project.log.entries()) == 10


@pytest.fixture
def saved(tmp_path):
    with Project(tmp_path / "光谱 #1?.spectt", create=True) as project:
        add(project, made_up(range(10)))
    return project.path


def change(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(statement)


def test_a_closed_project_is_one_file(saved):
    assert list(saved.parent.iterdir()) == [saved]


def test_a_column_that_was_added_later_reads_as_missing():
    with Project() as project:
        add(
            project, {name: column for name, column in made_up(range(10)).items() if name != "Teff"}
        )
        assert np.isnan(project.columns()["Teff"]).all()
        add(project, made_up([10]))
        assert np.isfinite(project.columns()["Teff"]).tolist() == [False] * 10 + [True]


def test_a_newer_project_is_refused(saved):
    change(saved, "PRAGMA user_version = 2")
    with pytest.raises(ProjectError, match="version 2"):
        Project(saved, create=True)


def test_a_changed_byte_is_never_read_as_a_number(saved):
    data = saved.read_bytes()
    place = data.index(made_up(range(10))["Teff"].tobytes())
    saved.write_bytes(data[:place] + b"\1" + data[place + 1 :])
    with Project(saved) as project, pytest.raises(ProjectError, match="damaged"):
        project.columns()


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM chunks WHERE name = 'warnings'",
        "UPDATE verdicts SET verdict = 'reject'",
        "UPDATE settings SET value = '9' WHERE name = 'size'",
        "UPDATE files SET first = 2 WHERE first = 3",
    ],
)
def test_damage_is_never_taken_for_a_result(saved, damage):
    with Project(saved) as project:
        project.record(0, Verdict("accept"))
    change(saved, damage)
    with pytest.raises(ProjectError, match="damaged"), Project(saved) as project:
        next(project.chunks())


def test_a_cut_project_is_refused(saved):
    saved.write_bytes(saved.read_bytes()[:50_000])
    with pytest.raises(ProjectError, match="damaged"), Project(saved) as project:
        project.columns()


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "notes.spectt").write_text("Not a project, but precious.\n" * 50)
    change(tmp_path / "other.spectt", "CREATE TABLE precious (value)")
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(ProjectError, match="not a SpecTT project"):
            Project(path, create=True)
        assert path.read_bytes() == before
    with pytest.raises(ProjectError, match="no such project"):
        Project(tmp_path / "misspelt.spectt")
    with pytest.raises(ProjectError, match="folder exists"):
        Project(tmp_path / "nowhere" / "new.spectt", create=True)


def test_a_read_only_project_can_be_read(saved, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)
    with Project(saved) as project:
        assert len(project) == 10
        assert list(saved.parent.iterdir()) == [saved]
        with pytest.raises(ProjectError, match="writ"):
            project.record(0, Verdict("accept"))


def test_save_as_copies_and_never_replaces(saved, tmp_path):
    with Project(saved) as project:
        project.record(3, Verdict("accept"))
        project.save_as(tmp_path / "copy.spectt")
        with pytest.raises(ProjectError, match="exists"):
            project.save_as(tmp_path / "copy.spectt")
    with Project(tmp_path / "copy.spectt") as copy:
        assert (len(copy), list(copy.verdicts())) == (10, [3])
