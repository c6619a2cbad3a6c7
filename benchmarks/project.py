"""Browsing a large project: opening, sorting, searching, single rows and verdicts.

    python benchmarks/project.py [--rows 2000000] [--keep FILE.spectt]

The rows are those of 256 simulated spectra, repeated with new names, ids and jittered values.
"""

import argparse
import sqlite3
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np

from spectt.batch import Batch
from spectt.project import Project, Verdict, files
from spectt.training.simulate import write_simulated

BROWSED = "live status Teff e_Teff snr p flag_TTS flag_CTTS EW_Li EW_Ha warnings RA DEC obsid"


def build(path: Path, count: int, model: str = "refined") -> None:
    """Write a project of ``count`` rows. Each row opens as one of the simulated spectra."""
    rng = np.random.default_rng(0)
    with Project(path, create=True) as project, tempfile.TemporaryDirectory() as folder:
        Batch(project, write_simulated(Path(folder), 256), model=model, workers=1).run()
        seed = project.columns({*files.LOCATION_NAMES, *project.names(), "predicted"})
        layer = project.setting("layer")
        for start in range(len(project), count, 8192):
            numbers = np.arange(start, min(start + 8192, count))
            rows = {name: column[numbers % 256] for name, column in seed.items()}
            for name in ("Teff", "p", "EW_Li", "EW_Ha", "snr"):
                rows[name] *= rng.uniform(0.98, 1, len(numbers)).astype("f4")
            rows["id_high"] = rng.integers(1, 2**64, len(numbers), "u8")
            rows["obsid"] = numbers
            rows["RA"] = rng.uniform(0, 360, len(numbers))
            rows["DEC"] = rng.uniform(-10, 80, len(numbers))
            rows["designation"][:] = [
                f"LAMOST J{ra * 660:09.2f}{dec * 1e4:+09.1f}"
                for ra, dec in zip(rows["RA"], rows["DEC"], strict=True)
            ]
            rows["file"][:] = [
                f"/data/lamost/dr10/{55000 + n // 4000}/spec-{55000 + n // 4000}-GAC{n // 4000:04d}"
                f"N32B1_sp{n // 250 % 16 + 1:02d}-{n % 250 + 1:03d}.fits.gz"
                for n in numbers.tolist()
            ]
            findings = files.Findings([(file, 1, 1) for file in rows["file"]], rows, [])
            with project.database.writing() as connection:
                files.save(connection, layer, findings)


def timed(label: str, action: Callable[[], object], repeats: int = 1) -> None:
    """Print the median wall and CPU time of an action."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter(), time.process_time()
        action()
        times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
    wall, cpu = np.median(times, axis=0) * 1e3
    print(f"{label:52}{wall:10.1f} ms{cpu:10.1f} ms CPU")


def plain_sql(path: Path) -> None:
    """The baseline: fetch three integers of each row from an ordinary SQL table."""
    with closing(sqlite3.connect(path)) as connection:
        np.fromiter(connection.execute("SELECT stamp, first, count FROM files"), ("i8", 3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--model", default="refined")
    parser.add_argument("--keep", type=Path, help="build the project here, or use it if it exists")
    options = parser.parse_args()
    rng = np.random.default_rng(1)
    with tempfile.TemporaryDirectory() as folder:
        path = options.keep or Path(folder, "large.spectt")
        if not path.exists():
            build(path, options.rows, options.model)
        with Project(path) as project:
            size, names = project.size, BROWSED.split()
            print(f"{size:,} rows, {path.stat().st_size / size:.0f} bytes a row")
            timed("Baseline: 3 columns as plain SQL rows", lambda: plain_sql(path))
            timed(
                f"Load {len(names)} columns", lambda: project.columns(names, project.changed()[1])
            )
            teff = project.columns(["Teff"])["Teff"]
            timed("Sort by Teff", lambda: np.argsort(teff))
            for name in ("file", "designation", "SpT"):
                timed(f"Rank by {name}", lambda name=name: project.ranks(name), 3)
            timed("Search file and designation", lambda: project.search("j0535"), 3)
            timed("All columns of one row", lambda: project.columns(None, rng.choice(size, 1)), 20)
            timed(
                "Text of 40 scattered rows",
                lambda: project.columns(["file", "designation"], rng.choice(size, 40)),
                20,
            )
            verdict = Verdict("accept", reviewer="first")
            timed("Record a verdict", lambda: project.record(rng.choice(size, 1), verdict), 50)
            timed("Find the rows that have verdicts", project.verdicts)
            project.rejudge(prior=project.prior * 1.1)  # Jittered rows need their draws again.
            timed("Change the prior", lambda: project.rejudge(prior=project.prior * 1.1))


if __name__ == "__main__":
    main()
