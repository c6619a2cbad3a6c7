"""CPU time to read a spectrum and put it on the grid, beside astropy reading the same files.

Run ``python benchmarks/reading.py [FOLDER]``. Without a folder it writes simulated spectra.
"""

import gzip
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits
from pyarrow import csv

from spectt.errors import ReadError
from spectt.io import MAX_FILE_BYTES, decode, raw, read, text_table
from spectt.measure.resample import onto_grid
from spectt.training.simulate import write_simulated

ROWS = 1_000_000


def cpu_seconds(job: Callable[[Any], object], items: Sequence[Any], rounds: int = 3) -> float:
    """Return the CPU time for one item, in the best of a few rounds."""
    times = []
    for _ in range(rounds):
        start = time.process_time()
        for item in items:
            job(item)
        times.append((time.process_time() - start) / len(items))
    return min(times)


def with_astropy(path: Path) -> None:
    with fits.open(path) as hdus:
        if len(hdus) == 1:
            hdus[0].data.astype(float)
        else:
            for name in ("FLUX", "IVAR", "WAVELENGTH", "ANDMASK"):
                hdus[1].data[name].astype(float)


def spectra(paths: list[Path]) -> None:
    baseline = cpu_seconds(with_astropy, paths)
    batches = [list(map(read, paths[at : at + 32])) for at in range(0, len(paths), 32)]
    print(f"{len(paths)} .fits.gz files, for each one")
    for name, seconds in {
        "astropy": baseline,
        "spectt.read": cpu_seconds(read, paths),
        "  of which inflating": cpu_seconds(raw.inflate, [path.read_bytes() for path in paths]),
        "onto_grid": cpu_seconds(onto_grid, batches) * len(batches) / len(paths),
    }.items():
        print(f"  {name:22}{seconds * 1e3:7.3f} ms {seconds / baseline:6.3f} of astropy")


def catalogue(path: Path) -> None:
    numbers = np.random.default_rng(0).uniform(0, 90, (1000, 17)).round(6)
    lines = [f"{2**60 + at}|{'|'.join(map(str, row))}\n" for at, row in enumerate(numbers)]
    header = "|".join(["source_id", "ra", "dec", *(f"c{at}" for at in range(15))])
    path.write_text(f"{header}\n{''.join(lines) * (ROWS // 1000)}")
    columns = {"source_id": int, "ra": float, "dec": float}
    ours = cpu_seconds(lambda one: text_table.read_table(one, columns), [path], 2)
    options = csv.ParseOptions(delimiter="|"), csv.ConvertOptions(include_columns=list(columns))
    plain = cpu_seconds(lambda one: csv.read_csv(one, None, *options), [path], 2)
    print(f"3 of 18 columns, {ROWS:,} rows: {ours:.2f} s; pyarrow, told the layout, {plain:.2f} s")


def endless_gzip() -> None:
    data = gzip.compress(bytes(MAX_FILE_BYTES // 8)) * 800
    start = time.process_time()
    try:
        decode(data, "endless.fits.gz")
    except ReadError:
        print(f"25 GiB of gzipped zeros refused in {time.process_time() - start:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        if len(sys.argv) > 1:
            found = sorted(Path(sys.argv[1]).rglob("*.fits.gz"))
        else:
            found = write_simulated(Path(scratch), 320, 0)
        spectra(found[:: max(len(found) // 320, 1)])
        catalogue(Path(scratch, "catalogue.csv"))
    endless_gzip()
