"""Try an installed or built SpecTT in a scratch folder: ``python packaging/check.py PROGRAM``.

A build can lack a module or a data file that only one command needs, so each is used once.
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COUNT = 300
COMMANDS = [
    f"simulate spectra --count {COUNT}",
    "classify spectra --workers 2 --project run.spectt -o refined.csv",
    "classify spectra --workers 1 --model paper -o paper.csv",
    *(
        f"export run.spectt --candidates -o candidates.{suffix}"
        for suffix in ("ecsv", "fits", "vot", "parquet", "mrt")
    ),
    "classify spectra --catalog candidates.vot -o joined.csv",
    "merge run.spectt -o merged.spectt",
    "plot run.spectt --population -o population.svg",
    "plot run.spectt --find 00 -o pages.pdf",
]
WINDOW_SECONDS = 30


def check_tables(folder: Path) -> None:
    """Require a row for each spectrum, and candidates among them, from each model."""
    for model in ("refined", "paper"):
        with (folder / f"{model}.csv").open(encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(line for line in file if not line.startswith("#")))
        errors = sum(row["status"] == "error" for row in rows)
        candidates = sum(row["flag_TTS"] == "1" for row in rows)
        print(f"{model}: {len(rows)} rows, {errors} errors, {candidates} candidates")
        if len(rows) != COUNT or errors or not candidates:
            sys.exit(f"The {model} model's table is wrong.")


def check_window(program: Path, folder: Path) -> None:
    """Require that the demo stays open and raises nothing."""
    environment = {"QT_QPA_PLATFORM": "offscreen", **os.environ}
    with tempfile.TemporaryFile() as log:
        window = subprocess.Popen([program, "demo"], cwd=folder, env=environment, stderr=log)
        time.sleep(WINDOW_SECONDS)
        ended = window.poll() is not None
        window.kill()
        window.wait()
        log.seek(0)
        messages = log.read().decode(errors="replace")
    if ended or "Traceback" in messages:
        sys.exit(f"The window failed:\n{messages}")


def main(program: Path) -> None:
    """Run every command, and stop at the first that fails."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for command in COMMANDS:
            print(f"$ spectt {command}", flush=True)
            subprocess.run([program, *command.split()], cwd=folder, check=True, timeout=300)
        check_tables(Path(folder))
        check_window(program, Path(folder))
    print("The program works.")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
