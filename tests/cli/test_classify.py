import csv
import os
import signal
import subprocess
import sys

import pytest
from astropy.table import Table

import spectt
from spectt.cli import run
from spectt.project import Project
from tests.batch.helpers import content, survey


@pytest.fixture(autouse=True)
def spectra(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (survey(tmp_path / "spectra", range(4)) / "zero.fits").touch()
    return tmp_path / "spectra"


def classify(*arguments):
    return run(["classify", *arguments])


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_bad_file_is_a_row_and_messages_go_to_standard_error(tmp_path, capsys):
    assert classify("spectra", "-o", "out.csv") == 0
    assert [row["status"] for row in read(tmp_path / "out.csv")] == ["ok"] * 4 + ["error"]
    printed = capsys.readouterr()
    assert printed.out == ""
    assert "1 not read" in printed.err
    assert "2 T Tauri candidates" in printed.err


def test_without_a_table_the_candidates_are_printed(spectra, capsys, monkeypatch):
    monkeypatch.setattr("spectt.cli.summary._FEW", 2)
    (spectra / "star000.fits.gz").rename(spectra / "[bold]star.fits.gz")
    assert classify("spectra") == 0
    listed = capsys.readouterr().out.partition("remarks\n")[2].splitlines()
    assert sorted(line.split()[0] for line in listed) == ["[bold]star.fits.gz", "star001.fits.gz"]


def test_the_library_gives_the_commands_table(tmp_path):
    settings = ["--model", "paper", "--all-indices"]
    assert classify("spectra", "-o", "out.ecsv", *settings) == 0
    written = Table.read(tmp_path / "out.ecsv")
    table = spectt.classify("spectra", model="paper", all_indices=True)
    assert table.colnames == written.colnames
    assert table["Teff"].unit == "K"
    assert table["Teff"].tolist() == written["Teff"].tolist()
    assert table["Teff"].mask.tolist() == [False] * 4 + [True]
    assert table.meta["model_hash"] == spectt.load_model("paper").hash


def test_a_table_and_a_project_among_the_spectra_do_no_harm(spectra, capsys):
    arguments = ["spectra", "-o", "spectra/out.csv", "--project", "spectra/survey.spectt"]
    assert classify(*arguments, "--prior", "0.1") == 0
    first = read(spectra / "out.csv")
    assert classify(*arguments, "--prior", "0.1") == 0
    assert read(spectra / "out.csv") == first
    assert "already held 5 files" in capsys.readouterr().err
    assert classify(*arguments[1:]) == 0  # With no paths, the project's settings hold.
    assert read(spectra / "out.csv") == first


def test_a_catalogue_is_joined_and_rows_are_chosen(tmp_path):
    assert run(["simulate", "field", "--count", "6"]) == 0
    stars = spectt.classify("field")
    lines = [f"{star['obsid']},{2584290278794471937 + i}" for i, star in enumerate(stars)]
    (tmp_path / "gaia.csv").write_text("\n".join(["obsid,gaia_source_id", *lines]))
    assert classify("field", "--catalog", "gaia.csv", "-o", "out.csv") == 0
    assert read(tmp_path / "out.csv")[0]["gaia_source_id"] == "2584290278794471937"
    assert classify("spectra", "--candidates", "-o", "out.csv") == 0
    assert [row["flag_TTS"] for row in read(tmp_path / "out.csv")] == ["1", "1"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Give the files"),
        (["misspelt"], "no such file"),
        (["spectra", "-o", "out.xls"], "unknown table format"),
        (["spectra", "-o", "spectra/zero.fits"], "one of the inputs"),
        (["spectra", "-o", "nowhere/out.csv"], "does not exist"),
        (["spectra", "--model", "best"], "no such model"),
        (["spectra", "--prior", "5"], "between 0 and 1"),
        (["spectra", "--workers", "0"], "at least 1"),
        (["spectra", "--catalog", "missing.csv"], "missing.csv"),
        (["spectra", "--cuts"], "--catalog"),
        (["spectra", "--project", "spectra/zero.fits"], ".spectt"),
        (["--project", "missing.spectt"], "no such project"),
    ],
)
def test_mistakes_are_refused_before_any_work(tmp_path, capsys, monkeypatch, arguments, cause):
    monkeypatch.setattr("spectt.batch.Batch.run", lambda _: pytest.fail("the work began"))
    assert classify(*arguments) == 1
    assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["spectra"]


def test_it_fails_if_no_file_could_be_read(tmp_path, capsys):
    assert classify("spectra/zero.fits", "-o", "out.csv") == 1
    assert read(tmp_path / "out.csv")[0]["status"] == "error"
    (tmp_path / "bare").mkdir()
    assert classify("bare", "-o", "out.csv") == 1
    assert "No spectra were found" in capsys.readouterr().err


def test_results_outlive_a_table_that_fails(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr("spectt.io.writers.MRT_ROWS", 2)
    monkeypatch.setattr("spectt.cli.classify._WORTH_KEEPING", 2)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert classify("spectra", "-o", "out.mrt") == 1
    kept = capsys.readouterr().err.partition("spectt export ")[2].partition(" -o")[0]
    with Project(kept) as project:
        assert len(project) == 5


#: Runs the program, and then names the heavy libraries that it loaded.
WATCHED = """
import atexit, sys
heavy = {"astropy", "pandas", "sklearn", "lightgbm", "matplotlib", "PySide6"}
atexit.register(lambda: print(*sorted(heavy & set(sys.modules)), end=""))
from spectt.cli import main
main()
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals and pipes")
def test_ctrl_c_stops_at_once_and_the_next_run_completes_the_table(tmp_path, spectra):
    for number in range(300):
        (spectra / f"copy{number}.fits.gz").write_bytes(content(2))
    arguments = ["--project", "survey.spectt", "--workers", "1", "-o", "out.csv"]
    command = [sys.executable, "-c", WATCHED, "classify", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    # The list overflows its pipe and never ends, so the signal comes in the middle of the run.
    with subprocess.Popen([*command, "@/dev/stdin"], stdin=subprocess.PIPE, **pipes) as running:
        running.stdin.write("".join(f"{path}\n" for path in spectra.iterdir()) * 14)
        running.stdin.flush()
        running.send_signal(signal.SIGINT)
        assert running.wait(60) == 130
        said = running.stderr.read()
    assert "Run the same command" in said
    assert "Traceback" not in said
    assert not (tmp_path / "out.csv").exists()

    again = subprocess.run([*command, "spectra"], timeout=120, **pipes)
    assert (again.returncode, again.stdout) == (0, "")
    table = read(tmp_path / "out.csv")
    assert len(table) == 305
    assert len({row["Teff"] for row in table[:300]}) == 1
