"""Real worker processes, and what can happen to them."""

import os
import subprocess
import sys
import threading
import time
import weakref

import numpy as np
import psutil
import pytest

import spectt.analysis
from spectt.batch import Batch, work
from spectt.batch.items import Item
from spectt.errors import ProjectError
from spectt.io import ReadOptions
from spectt.project import Project, Verdict
from spectt.project.locations import Location
from spectt.training.simulate import write_simulated
from tests.batch.helpers import assert_same, errors, run, survey, table_of

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")

#: Ends a worker when it opens a file named killer, and once when it opens star050.
SABOTAGE = """
import os, sys

def hook(event, arguments):
    name = str(arguments[0]) if event == "open" else ""
    if "star050" in name and not os.path.exists(mark := os.environ["SABOTAGE_MARK"]):
        os.mkdir(mark)
        os.kill(os.getpid(), 9)
    if name.endswith("killer.fits"):
        os.kill(os.getpid(), 9)

sys.addaudithook(hook)
"""


@pytest.fixture(autouse=True)
def sabotage_mark(tmp_path, monkeypatch):
    monkeypatch.setenv("SABOTAGE_MARK", str(tmp_path / "once"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return survey(tmp_path_factory.mktemp("spectra"), range(70))


@pytest.fixture(scope="module")
def expected(folder):
    """The table that comes of analysing a few files at a time, backwards, with no workers."""
    paths = sorted(folder.iterdir(), reverse=True)
    with Project() as project:
        for start in range(0, len(paths), 7):
            run(project, paths[start : start + 7])
        return project.columns(rows=project.rows(ordered=True))


def test_only_a_file_that_kills_its_worker_becomes_an_error(
    tmp_path, monkeypatch, project, folder, expected
):
    (tmp_path / "sitecustomize.py").write_text(SABOTAGE)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "killer.fits").touch()
    others = set(psutil.Process().children())
    table = project.columns(rows=run(project, [folder, tmp_path / "killer.fits"]).rows)
    assert (tmp_path / "once").exists()
    assert list(errors(table)) == ["killer.fits"]
    assert "worker died" in errors(table)["killer.fits"]
    sound = np.isin(table["file"], expected["file"])
    assert_same({name: column[sound] for name, column in table.items()}, expected)
    assert set(psutil.Process().children()) <= others


def test_pause_cancel_and_go_on_while_others_use_the_project(
    project, folder, expected, monkeypatch
):
    monkeypatch.setattr("spectt.batch.runner._TASKS_PER_WORKER", 1)
    arrived, held = [], threading.Event()

    def saved(rows):
        arrived.extend(rows)
        batch.pause()

    def shown(progress):
        if progress.paused:
            held.set()

    batch = Batch(project, folder, model="paper", workers=1, on_saved=saved, on_progress=shown)
    outcomes = []
    thread = threading.Thread(target=lambda: outcomes.append(batch.run()))
    thread.start()
    try:
        assert held.wait(120)
        with Project(project.path) as second:
            second.record(arrived[0], Verdict("accept"))
            assert len(second) == 16
            with pytest.raises(ProjectError, match="another run"):
                run(second, folder)
        assert thread.is_alive()
        assert (batch.progress.done, batch.progress.total) == (16, 70)
    finally:
        batch.cancel()
        thread.join()
    assert outcomes[0].cancelled
    assert project.unfinished
    outcome = run(project, workers=1)
    assert outcome.reused == len(arrived)
    assert not project.unfinished
    assert project.verdicts()[arrived[0]].verdict == "accept"
    assert_same(project.columns(rows=outcome.rows), expected, but={"verdict", "reviewer"})


def test_a_fault_in_the_analysis_costs_one_row(tmp_path, monkeypatch):
    analyse_many = spectt.analysis.analyse_many

    def faulty(spectra, *settings):
        if any("star001" in spectrum.identity.file for spectrum in spectra):
            raise FloatingPointError("unforeseen")
        return analyse_many(spectra, *settings)

    monkeypatch.setattr(spectt.analysis, "analyse_many", faulty)
    table = table_of(survey(tmp_path, range(3)))
    assert list(errors(table)) == ["star001.fits.gz"]
    assert "unforeseen" in table["message"][1]
    assert np.isfinite(table["Teff"]).tolist() == [True, False, True]


#: Meets a full disk, and then a kill just after a save. It has no main guard, and few descriptors.
UNLUCKY = """
import os, resource, sys
from spectt.batch import Batch
from spectt.errors import ProjectError
from spectt.project import Project, Verdict

def fill_disk(rows):
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, resource.RLIM_INFINITY))

def die(rows):
    project.record(rows[0], Verdict("accept"))
    os.kill(os.getpid(), 9)

resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))
project = Project(sys.argv[1], create=True)
try:
    Batch(project, sys.argv[2], model="paper", workers=1, on_saved=fill_disk).run()
except ProjectError as error:
    print(error, flush=True)
resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
Batch(project, workers=1, on_saved=die).run()
"""


def test_a_full_disk_and_a_kill_lose_nothing(tmp_path, folder, expected):
    (tmp_path / "script.py").write_text(UNLUCKY)
    command = [sys.executable, tmp_path / "script.py", tmp_path / "survey.spectt", folder]
    # The workers hold standard error open, so this returns only if they end too.
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (-9, "")
    assert "disk is full" in ended.stdout
    with Project(tmp_path / "survey.spectt") as project:
        assert project.unfinished
        outcome = run(project, workers=1)
        assert outcome.reused >= 32
        assert outcome.analysed > 0
        assert len(project.verdicts()) == 1
        assert_same(project.columns(rows=outcome.rows), expected, but={"verdict", "reviewer"})


def test_a_cluster_survives_the_loss_of_a_worker(tmp_path, project, folder, expected):
    pytest.importorskip("distributed")
    (tmp_path / "sabotage.py").write_text(SABOTAGE)
    contact = tmp_path / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--scheduler-file", contact, "--no-dashboard"]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    worker = ["--nthreads", "1", "--no-nanny", "--local-directory", tmp_path]
    worker += ["--preload", tmp_path / "sabotage.py"]

    def start(role, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *shared, *arguments]
        return subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=tmp_path)

    cluster = [
        start("scheduler", "--port", "0"),
        start("worker", *worker),
        start("worker", *worker),
    ]
    deadline = time.monotonic() + 120

    def watch(progress):
        assert time.monotonic() < deadline

    try:
        outcome = run(project, folder, scheduler=str(contact), on_progress=watch)
        assert {process.poll() for process in cluster[1:]} == {None, -9}
    finally:
        for process in cluster:
            process.kill()
            process.wait()
    assert_same(project.columns(rows=outcome.rows), expected)


def test_a_worker_holds_nothing_of_a_finished_chunk(tmp_path):
    items = [Item(Location(str(path))) for path in write_simulated(tmp_path, 3)]
    items.append(Item(Location(str(tmp_path / "missing.fits"))))
    job = work.Job(
        "refined", spectt.load_model("refined").hash, 0.002, False, (ReadOptions(),), False
    )
    assert np.isfinite(work.process(job, items).rows["Teff"]).any()
    held = weakref.ref(job)
    del job
    assert held() is None
