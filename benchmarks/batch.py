"""The speed and memory of `spectt classify`, each figure beside its baseline.

    python benchmarks/batch.py [SECTION...] [--size 20000] [--spectra FOLDER] [--scratch FOLDER]

The sections are cpu, workers, start, analyse, memory and rerun. All but ``analyse`` run the real
command, from gzipped files to a CSV table. ``memory`` uses ten times ``--size`` distinct simulated
spectra (8 GB by default), ``rerun`` five times and ``workers`` once. The others use ``--size``
links to the ``.fits.gz`` files under ``--spectra``, if that is given.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import psutil
from astropy.io import fits

import spectt

MODELS = ("refined", "paper")
SPECTT = [sys.executable, "-m", "spectt"]


class Cost(NamedTuple):
    """Seconds on the clock and of CPU, and the most MB that all processes held together."""

    wall: float
    cpu: float
    memory: float


def _children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def cost(*command: object, watch: bool = False, **environment: str) -> Cost:
    """Run a command. Watching its memory costs a little time."""
    wall, cpu, peak = time.perf_counter(), _children_cpu(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with psutil.Popen(list(map(str, command)), env=os.environ | environment, **quiet) as process:
        while watch and process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.05)
    if process.returncode:
        sys.exit(f"failed: {command}")
    return Cost(time.perf_counter() - wall, _children_cpu() - cpu, peak / 1e6)


class Survey:
    """The files that the sections share, made when they are first needed."""

    def __init__(self, scratch: Path, size: int, real: Path | None) -> None:
        self.scratch, self.size, self.real = scratch, size, real

    def simulated(self, times: int) -> list[Path]:
        """Return folders that each hold ``size`` distinct spectra."""
        folders = [self.scratch / f"simulated-{self.size}-{seed}" for seed in range(times)]
        missing = [(seed, folder) for seed, folder in enumerate(folders) if not folder.exists()]
        for start in range(0, len(missing), 2):
            running = [
                subprocess.Popen(
                    [*SPECTT, "simulate", folder, "--count", str(self.size), "--seed", str(seed)],
                    stderr=subprocess.DEVNULL,
                )
                for seed, folder in missing[start : start + 2]
            ]
            if any([process.wait() for process in running]):  # noqa: C419
                sys.exit("failed to simulate")
        return folders

    def folder(self) -> Path:
        """Return a folder of ``size`` files, real ones if there are any."""
        if self.real is None:
            return self.simulated(1)[0]
        if not (folder := self.scratch / f"real-{self.size}").exists():
            folder.mkdir()
            paths = cycle(sorted(self.real.resolve().rglob("*.fits.gz")))
            for number, path in enumerate(islice(paths, self.size)):
                (folder / f"{number:07d}.fits.gz").symlink_to(path)
        return folder

    def some(self, count: int) -> list[Path]:
        """Return files from all over `folder`."""
        paths = sorted(self.folder().iterdir())
        return [paths[place] for place in np.random.default_rng(0).choice(len(paths), count)]

    def classify(self, *arguments: object, watch: bool = False, **environment: str) -> Cost:
        """Run the command, to a table."""
        command = [*SPECTT, "classify", *arguments, "-o", self.scratch / "table.csv"]
        return cost(*command, watch=watch, **environment)


def astropy_seconds(paths: list[Path]) -> float:
    """The baseline: CPU time for astropy to open one file and read its arrays."""
    start = time.process_time()
    for path in paths:
        with fits.open(path) as hdus:
            if hdus[0].data is None:
                for name in ("FLUX", "IVAR", "WAVELENGTH", "ANDMASK"):
                    np.array(hdus[1].data[name])
            else:
                np.array(hdus[0].data)
    return (time.process_time() - start) / len(paths)


def cpu(survey: Survey) -> None:
    paths = survey.some(300)
    for model in MODELS:
        survey.classify(paths[0], "--model", model)  # Compiles, if that is still to do.
        before = astropy_seconds(paths)
        whole = survey.classify(survey.folder(), "--model", model, "--workers", 1).cpu
        baseline = (before + astropy_seconds(paths)) / 2
        each = whole / survey.size
        print(
            f"CPU for a spectrum, {model}: {each * 1e3:.2f} ms against astropy's "
            f"{baseline * 1e3:.2f} ms = {each / baseline:.2f}, start-up and export included"
        )


def workers(survey: Survey) -> None:
    for model in MODELS:
        # Taken in turns, since a shared machine's speed drifts over minutes.
        arguments = (*survey.simulated(1), "--model", model, "--workers")
        turns = [[survey.classify(*arguments, count).wall for count in (1, 2)] for _ in range(3)]
        one, two = np.median(turns, axis=0)
        print(
            f"Workers, {model}: one {one:.1f} s, two {two:.1f} s = {one / two:.2f} times faster, "
            f"{survey.size / two:,.0f} spectra a second"
        )


def start(survey: Survey) -> None:
    (path,) = survey.some(1)
    runs = {
        "Python alone": lambda: cost(sys.executable, "-c", "pass"),
        "spectt --help": lambda: cost(*SPECTT, "--help"),
        "One file, refined": lambda: survey.classify(path),
        "One file, paper": lambda: survey.classify(path, "--model", "paper"),
    }
    for label, run in runs.items():
        wall, cpu, _ = np.median([run() for _ in range(3)], axis=0)
        print(f"{label}: {wall:.2f} s ({cpu:.2f} s of CPU)")
    with tempfile.TemporaryDirectory() as empty:
        first = survey.classify(path, NUMBA_CACHE_DIR=empty)
    print(f"One file, the very first run: {first.wall:.1f} s ({first.cpu:.1f} s of CPU)")


def analyse(survey: Survey) -> None:
    paths = survey.some(100)
    spectra = [spectt.read(path) for path in paths]
    for model in MODELS:
        times = []
        for spectrum in spectra:
            begun = time.process_time()
            spectt.analyse(spectrum, model)
            times.append(time.process_time() - begun)
        print(
            f"spectt.analyse, {model}: {median(times) * 1e3:.1f} ms "
            f"(astropy's reading: {astropy_seconds(paths) * 1e3:.1f} ms)"
        )


def memory(survey: Survey) -> None:
    for times in (1, 10):
        used = survey.classify(*survey.simulated(times), "--workers", 2, watch=True).memory
        print(f"Memory with two workers, {times * survey.size:,} spectra: {used:.0f} MB")


def rerun(survey: Survey) -> None:
    with tempfile.TemporaryDirectory(dir=survey.scratch) as folder:
        command = [*SPECTT, "classify", *survey.simulated(5), "--project", f"{folder}/p.spectt"]
        first, again = cost(*command), cost(*command)
    print(
        f"{5 * survey.size:,} files: {first.wall:.1f} s at first, and again {again.wall:.1f} s "
        f"({again.cpu:.1f} s of CPU)"
    )


def main() -> None:
    sections = {one.__name__: one for one in (cpu, workers, start, analyse, memory, rerun)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", default=list(sections))
    parser.add_argument("--size", type=int, default=20_000)
    parser.add_argument("--spectra", type=Path, help="a folder of real LAMOST files")
    parser.add_argument("--scratch", type=Path, help="keep the files here between runs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = options.scratch or Path(folder)
        scratch.mkdir(exist_ok=True)
        for name in options.sections:
            sections[name](Survey(scratch, options.size, options.spectra))


if __name__ == "__main__":
    main()
