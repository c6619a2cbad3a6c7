"""Folders, lists and archives as people have them."""

import gzip
import io
import os
import tarfile
import zipfile

import pytest

import spectt
from spectt.batch import Batch, items, listing
from spectt.errors import SpecTTError
from spectt.result import row_values
from tests.batch.helpers import assert_same, content, errors, names, run, survey, table_of

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")


def test_rows_equal_the_analysis_of_each_file(tmp_path):
    table = table_of(survey(tmp_path, range(4)))
    assert len(table["file"]) == 4
    for row, file in enumerate(table["file"]):
        alone = spectt.analyse(spectt.read(file), "paper").values
        assert alone.items() <= row_values(table, row).items()


def test_strays_are_skipped_and_broken_spectra_are_rows(tmp_path):
    survey(tmp_path / "night 1" / "光谱", [0])
    survey(tmp_path / ".Trash", [1])
    (tmp_path / "README").write_text("Spectra of the second night.\n")
    (tmp_path / "plot.png").write_bytes(b"\x89PNG\r\n")
    (tmp_path / "cut.fits.gz").write_bytes(content(2)[:5000])
    (tmp_path / "empty.fits").touch()
    (tmp_path / "page.fits").write_text("<html>404</html>")
    table = table_of(tmp_path)
    assert names(table) == ["cut.fits.gz", "empty.fits", "star000.fits.gz", "page.fits"]
    causes = errors(table)
    assert "cut off" in causes["cut.fits.gz"]
    assert "empty" in causes["empty.fits"]
    assert "web page" in causes["page.fits"]


def test_every_named_file_gets_a_row_in_any_order(tmp_path):
    survey(tmp_path, [0])
    (tmp_path / "README").write_text("Spectra of the second night.\n")
    given = [tmp_path, tmp_path / "README", tmp_path / "missing.fits"]
    table = table_of(given)
    assert set(errors(table)) == {"README", "missing.fits"}
    assert_same(table_of(given[::-1]), table)


def test_a_path_given_twice_is_one_row_and_a_copy_is_another(tmp_path, monkeypatch):
    survey(tmp_path, [0])
    (tmp_path / "copy.fits.gz").write_bytes(content(0))
    monkeypatch.chdir(tmp_path)
    table = table_of([".", "star000.fits.gz", f"../{tmp_path.name}/star000.fits.gz", "*.gz"])
    assert names(table) == ["copy.fits.gz", "star000.fits.gz"]
    assert table["Teff"][0] == table["Teff"][1]


@posix
def test_links_and_pipes_do_no_harm(tmp_path):
    folder = survey(tmp_path / "survey", [0])
    survey(tmp_path / "neighbour", [1])
    linked = survey(tmp_path / "linked", [2])
    for name, target in {"self": ".", "up": "..", "one": linked, "two": linked}.items():
        (folder / name).symlink_to(target)
    (linked / "back").symlink_to(folder)
    (folder / "loop.fits").symlink_to("loop.fits")
    (folder / "alias.fits.gz").symlink_to("star000.fits.gz")
    os.mkfifo(folder / "pipe.fits")
    table = table_of(folder)
    assert names(table) == ["star002.fits.gz", "alias.fits.gz", "loop.fits", "star000.fits.gz"]
    assert list(errors(table)) == ["loop.fits"]


@pytest.mark.parametrize("mark", ["@", ""])
def test_a_list_as_windows_saves_it(tmp_path, monkeypatch, mark):
    survey(tmp_path / "lists" / "near by", [0])
    survey(tmp_path / "far", [1, 2])
    lines = ["# chosen", "near by/star000.fits.gz", "", f'"{tmp_path}/far" ', "far/star001.fits.gz"]
    text = "\r\n".join([*lines, "gone.fits"])
    (tmp_path / "lists" / "paths.txt").write_bytes(text.encode("utf-8-sig"))
    monkeypatch.chdir(tmp_path)
    table = table_of(f"{mark}lists/paths.txt")
    assert sorted(names(table)) == ["gone.fits", *(f"star00{i}.fits.gz" for i in range(3))]
    assert list(errors(table)) == ["gone.fits"]


def test_what_is_no_list_or_input_is_refused(tmp_path, project):
    (tmp_path / "wide.txt").write_text("a.fits\n", encoding="utf-16")
    with pytest.raises(SpecTTError, match="UTF-8"):
        run(project, f"@{tmp_path}/wide.txt")
    with pytest.raises(SpecTTError, match="cannot read this list"):
        run(project, f"@{tmp_path}/none.txt")
    with pytest.raises(SpecTTError, match="is a project file"):
        run(project, project.path)


def test_work_starts_before_the_listing_ends(tmp_path):
    survey(tmp_path / "a", [0])
    later = survey(tmp_path / "b", [])
    found = listing.find([str(tmp_path)])
    next(found)
    survey(later, [1])
    assert [one.path for one in found] == [str(later / "star001.fits.gz")]


def archive(path, members):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
            for name, data in members.items():
                packed.writestr(name, data)
        return path
    with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as packed:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            packed.addfile(info, io.BytesIO(data))
    return path


def night(numbers):
    return {f"plate/star{number:03d}.fits.gz": content(number) for number in numbers}


@pytest.mark.parametrize("name", ["night.tar", "night.tar.gz", "night.zip"])
def test_an_archive_gives_the_results_of_its_files(tmp_path, project, name, monkeypatch):
    members = night([3, 0, 2]) | {"README": b"A night.\n", "__MACOSX/._star000.fits.gz": b"\0"}
    path = archive(tmp_path / name, members)
    rows = run(project, path).rows
    table = project.columns(rows=rows)
    assert_same(table, table_of(survey(tmp_path / "plain", [0, 2, 3])), but={"file"})
    assert table["file"][1] == f"{path}/plate/star002.fits.gz"
    assert project.spectrum(rows[1]).id == spectt.read(tmp_path / "plain" / names(table)[1]).id

    with monkeypatch.context() as patch:
        for opener in ("_in_tar", "_in_zip"):
            patch.setattr(items, opener, lambda *_: pytest.fail("a finished archive was opened"))
        assert run(project, path).rows.tolist() == rows.tolist()

    archive(path, night([0, 4]))
    assert names(project.columns(rows=run(project, path).rows)) == [
        "star000.fits.gz",
        "star004.fits.gz",
    ]


@pytest.mark.parametrize("damage", ["in a member", "between members", "header", "gzip", "zip"])
def test_a_damaged_archive_keeps_its_sound_members_and_says_so(tmp_path, damage):
    whole = archive(tmp_path / "whole.tar", night([2, 3])).read_bytes()
    second = 512 + -(-len(content(2)) // 512) * 512
    name, data = {
        "in a member": ("cut.tar", whole[: second + 2000]),
        "between members": ("cut.tar", whole[:second]),
        "header": ("cut.tar", whole[:second] + b"x" * 512 + whole[second + 512 :]),
        "gzip": ("cut.tar.gz", gzip.compress(whole, 1)[: second + 20000]),
        "zip": ("cut.zip", archive(tmp_path / "whole.zip", night([2])).read_bytes()[:9000]),
    }[damage]
    (tmp_path / name).write_bytes(data)
    table = table_of(tmp_path / name)
    assert "cut off or damaged" in errors(table)[name]
    assert ("star002.fits.gz" in set(names(table)) - set(errors(table))) == (damage != "zip")


def test_a_member_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr("spectt.project.locations.MAX_FILE_BYTES", 1 << 20)
    path = archive(tmp_path / "night.zip", night([2]) | {"huge.fits": bytes(2 << 20), "a.zip": b""})
    causes = errors(table_of(path))
    assert set(causes) == {"huge.fits", "a.zip"}
    assert "limit" in causes["huge.fits"]


def test_no_workers_is_refused(project):
    with pytest.raises(SpecTTError, match="at least 1"):
        Batch(project, [], workers=0)
