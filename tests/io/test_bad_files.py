import gzip
import os
import re
import tracemalloc

import numpy as np
import pytest

from spectt.errors import ReadError
from spectt.io import MAX_FILE_BYTES, NotASpectrum, decode, read
from spectt.measure.resample import onto_grid
from tests.io import files

SAMPLES = {name: make() for name, make in files.FORMATS.items()} | {
    "desi": files.desi(),
    "multispec": files.multispec("1 1 2 6300 1 600 0 9 20 1 0 1 3 1 600 6460 150 2"),
    "gzip": gzip.compress(files.lamost(), mtime=0),
}
ODD_VALUES = ("0", "-1", "1", "7", "2000000000", "9" * 19, "1E300", "-64", "T", "", "'x'", "'9PE'")
ODD_VALUES += ("'999999999E'", "'600A'", "'(9,9)'", "'IMAGE'", "'BINTABLE'", "'TABLE'", "NaN")
ODD_TEXT = (b'"', b",", b";", b"\n", b"#", b" ", b"\0", b"\xff", b"e999", b"-", b"(", b"\r", b"\t")


def with_card(data, key, value):
    at = data.rindex(f"{key:8}=".encode())
    return data[:at] + f"{key:8}= {value:>20}".ljust(80).encode() + data[at + 80 :]


def mutated(data, rng):
    """Change header values, bytes or the length, as faulty programs and transfers do."""
    for _ in range(rng.integers(1, 4)):
        at, way = rng.integers(len(data) + 1), rng.integers(6)
        keys = re.findall(rb"([A-Z][A-Z_\d -]{7})= ", data)
        if way < 4 and keys:
            data = with_card(data, rng.choice(keys).decode(), rng.choice(ODD_VALUES))
        elif way < 4:
            at = at % 60 if way < 2 else at
            data = data[:at] + ODD_TEXT[rng.integers(len(ODD_TEXT))] + data[at:]
        elif way == 4:
            data = data[:at] + rng.bytes(len(data[at : at + 40])) + data[at + 40 :]
        else:
            data = data[:at]
    return data


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused_by_name(name):
    rng, refused = np.random.default_rng(list(name.encode())), 0
    for _ in range(int(os.environ.get("SPECTT_FUZZ", 60))):
        try:
            stack = onto_grid(decode(mutated(SAMPLES[name], rng), "damaged.fits"))
        except ReadError as problem:
            assert str(problem).startswith("damaged.fits: ")
            refused += 1
        else:
            assert np.isfinite([stack.flux, stack.ivar]).all()
    assert refused


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html><title>404</title>", "web page"),
        (b'{"error": "no such obsid"}', "server's message"),
        (b"Not found", "not a FITS file"),
        (SAMPLES["lamost table"][:100], "cut off"),
        (SAMPLES["lamost table"][:2880], "cut off"),
        (SAMPLES["lamost table"][:9000], "cut off"),
        (SAMPLES["gzip"][:-100], "cut off"),
        (SAMPLES["gzip"][:500] + b"wrong" + SAMPLES["gzip"][505:], "damaged"),
        (files.packed(files.primary(files.FLUX)), "no wavelengths"),
    ],
    ids=range(10),
)
def test_a_broken_download_is_an_error_and_never_a_stray(content, cause):
    with pytest.raises(ReadError, match=cause) as caught:
        decode(content, "a.fits")
    assert not isinstance(caught.value, NotASpectrum)


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"These spectra were taken in 2020.\nSee the paper.\n", "README"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "plot"),
        (files.text("obsid,ra,dec", ",", (range(600), files.FLUX, files.ERROR)).encode(), "a.csv"),
        (files.table_file({"ra": files.FLUX, "flux": files.FLUX}), "catalogue.fits"),
        (files.packed(files.primary(np.ones((50, 50)))), "flat.fits"),
    ],
    ids=range(5),
)
def test_other_kinds_of_file_are_strays(content, name):
    with pytest.raises(NotASpectrum):
        decode(content, name)


ZEROS = gzip.compress(bytes(2**22))
PAST_LIMITS = {
    "endless gzip": (SAMPLES["gzip"] + ZEROS * 256, "limit of 256 MiB"),
    "gzip that claims 4 GB": (SAMPLES["gzip"][:-4] + b"\xff" * 4, "damaged"),
    "huge image": (with_card(SAMPLES["lamost image"], "NAXIS1", 10**12), "promise"),
    "huge table": (with_card(SAMPLES["sdss"], "NAXIS2", 10**12), "promise"),
    "huge LAMOST column": (with_card(SAMPLES["lamost table"], "TFORM1", "'999999999E'"), "longer"),
    "huge column": (with_card(SAMPLES["eso"], "TFORM1", "'99999999D'"), "damaged"),
    "many columns": (with_card(SAMPLES["eso"], "TFIELDS", 10**9), "TFIELDS"),
    "many axes": (with_card(SAMPLES["eso"], "NAXIS", 10**9), "NAXIS"),
    "endless header": (b"SIMPLE  =" + b" " * 2**23, "inside a header"),
    "endless line": (b"1," * 2**22, "one record to a line"),
    "endless lines": (b"wave,flux\n" + b"1,2\n" * 5_000_001, "5,000,000 lines"),
}


@pytest.mark.parametrize("case", PAST_LIMITS)
def test_sizes_past_the_limits_are_refused_in_little_memory(case):
    content, cause = PAST_LIMITS[case]
    tracemalloc.start()
    try:
        with pytest.raises(ReadError, match=cause):
            decode(content, "a")
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


def test_paths_that_are_no_files(tmp_path):
    with pytest.raises(ReadError, match=r"missing\.fits: .*check the path"):
        read(tmp_path / "missing.fits")
    with pytest.raises(ReadError, match="not a file"):
        read(tmp_path)


def test_a_large_file_is_mapped_and_let_go(tmp_path):
    path = tmp_path / "coadd.fits"
    path.write_bytes(SAMPLES["sdss"] + bytes(MAX_FILE_BYTES // 15))
    spectrum = read(path)
    path.write_bytes(b"")
    np.testing.assert_array_equal(spectrum.flux, files.FLUX)
