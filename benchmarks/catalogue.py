"""Time a survey-sized join and every export format, each beside its baseline.

    python benchmarks/catalogue.py [--entries 11000000] [--spectra 1000000] [--rows 20000]

Each job runs in a process of its own, so that its peak memory is its own.
"""

import argparse
import gzip
import multiprocessing
import resource
import shutil
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from spectt.columns import Rows, blank_rows
from spectt.io.writers import SUFFIXES, to_table, write_table
from spectt.project.catalogue import join, star_numbers

STEP = 100_000
FILLERS = 20


def entries(count: int) -> Iterator[Rows]:
    """Yield a catalogue of LAMOST's and Gaia's columns, over LAMOST's half of the sky."""
    random = np.random.default_rng(0)
    for start in range(0, count, STEP):
        size = min(STEP, count - start)
        yield {
            "obsid": 1 + (start + np.arange(size)) * 7919 % 999_999_937,
            "source_id": random.integers(2**40, 2**62, size),
            "ra": random.uniform(0, 360, size).round(7),
            "dec": np.degrees(np.arcsin(random.uniform(-0.17, 0.87, size))).round(7),
            "parallax": random.uniform(0, 9, size).round(4),
            "parallax_error": random.uniform(0, 0.3, size).round(4),
            "phot_g_mean_mag": random.uniform(9, 18, size).round(4),
            "nu_eff_used_in_astrometry": random.uniform(1.2, 1.7, size).round(4),
            **{f"other{n}": random.random(size, "f4").round(3) for n in range(FILLERS)},
        }


def make_catalogues(folder: Path, count: int) -> None:
    """Write the same catalogue as CSV, Parquet, FITS and gzipped FITS."""
    import pyarrow as pa
    from astropy.io import fits
    from astropy.table import Table
    from pyarrow import csv, parquet

    first = next(entries(1))
    header = fits.table_to_hdu(Table(first)).header
    header["NAXIS2"] = count
    record = [(name, values.dtype.newbyteorder(">")) for name, values in first.items()]
    schema, options = pa.table(first).schema, csv.WriteOptions(delimiter="|")
    with (
        csv.CSVWriter(folder / "c.csv", schema, write_options=options) as text,
        parquet.ParquetWriter(folder / "c.parquet", schema) as columns,
        (folder / "c.fits").open("wb") as records,
    ):
        records.write((fits.PrimaryHDU().header.tostring() + header.tostring()).encode())
        for chunk in entries(count):
            text.write(pa.table(chunk))
            columns.write(pa.table(chunk))
            records.write(np.rec.fromarrays(list(chunk.values()), dtype=record).tobytes())
        records.write(bytes(-records.tell() % 2880))
    with (
        (folder / "c.fits").open("rb") as plain,
        gzip.open(folder / "c.fits.gz", "wb", 1) as zipped,
    ):
        shutil.copyfileobj(plain, zipped)


def spectra(total: int, count: int) -> Rows:
    """Return the keys of spectra of entries from all over the catalogue."""
    every, names = max(1, total // count), ("obsid", "ra", "dec")
    parts = [[chunk[name][::every].copy() for name in names] for chunk in entries(total)]
    obsid, ra, dec = map(np.concatenate, zip(*parts, strict=True))
    none = np.full(len(ra), -1)
    return {"obsid": obsid, "gaia_source_id": none, "RA": ra, "DEC": dec + 1e-4}


def joining(path: Path, rows: Rows) -> None:
    """Join a catalogue, which must match every spectrum."""
    (match,) = join(rows, [path])[1]
    assert match.matched == match.spectra, match


def astropy_reading(path: Path) -> None:
    """Only load the catalogue."""
    from astropy.table import Table

    Table.read(path, memmap=False)


def results(count: int) -> Iterator[Rows]:
    """Yield result rows with every number filled in."""
    random = np.random.default_rng(0)
    rows = blank_rows(8192)
    for values in rows.values():
        if values.dtype.kind == "f":
            values[:] = random.normal(size=len(values))
    rows["file"][:] = [f"spectra/spec-58492-GAC084N07M1_sp09-{n}.fits.gz" for n in range(8192)]
    for start in range(0, count, 8192):
        yield {name: values[: count - start] for name, values in rows.items()}


def exporting(path: Path, count: int) -> None:
    """Write a table as SpecTT does."""
    write_table(path, results(count))


def astropy_writing(path: Path, count: int) -> None:
    """Write the same table with astropy."""
    parts = list(results(count))
    table = to_table({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
    with warnings.catch_warnings(action="ignore"):
        table.write(path, format="votable" if path.suffix == ".vot" else None, overwrite=True)


def _measured(job: Callable[..., object], *arguments: object) -> str:
    start = time.process_time()
    job(*arguments)
    status = Path("/proc/self/status")  # On Linux, ru_maxrss is inherited from the parent.
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    if status.exists():
        peak = int(status.read_text().split("VmHWM:")[1].split()[0]) / 2**10
    return f"{time.process_time() - start:7.1f} s {peak:6.0f} MB"


def measured(job: Callable[..., object], *arguments: object) -> str:
    """Return a job's CPU time, imports included, and its peak memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, job, *arguments).result()


def main() -> None:
    """Print the figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("entries", 11_000_000), ("spectra", 1_000_000), ("rows", 20_000)):
        parser.add_argument(f"--{name}", type=int, default=default)
    sizes = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if sizes.entries:
            make_catalogues(folder, sizes.entries)
            rows = spectra(sizes.entries, sizes.spectra)
            print(
                f"{sizes.entries:,} entries of {FILLERS + 8} columns, {len(rows['RA']):,} spectra"
            )
            print(
                f"{'astropy, only reading c.fits':30}", measured(astropy_reading, folder / "c.fits")
            )
            for file in ("c.csv", "c.fits", "c.fits.gz", "c.parquet"):
                print(f"{'join ' + file:30}", measured(joining, folder / file, rows), flush=True)
            rows["obsid"] = rows["gaia_source_id"]
            print(f"{'join c.fits by position':30}", measured(joining, folder / "c.fits", rows))
            print(f"{'group by star':30}", measured(star_numbers, rows))
        print(f"{sizes.rows:,} rows of {len(blank_rows(0))} columns: SpecTT, then astropy")
        for suffix in SUFFIXES if sizes.rows else ():
            path = folder / f"out{suffix}"
            ours = measured(exporting, path, sizes.rows)
            # astropy's writer of the journals' format fails on masked columns of float32.
            theirs = "" if suffix == ".mrt" else measured(astropy_writing, path, sizes.rows)
            print(f"{suffix:10}{ours}", theirs, flush=True)


if __name__ == "__main__":
    main()
