import gzip
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spectt.errors import ReadError
from spectt.io import decode, text_table
from spectt.io.text_table import read_table, sniff
from tests.io.files import ERROR, FLUX, IVAR, WAVELENGTH, text
from tests.io.test_formats import assert_is_the_sample

CLEAN = text()
SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces and decimal commas": CLEAN.replace(",", "  ").replace(".", ","),
    "quoted decimal commas": re.sub(r"(\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs that align": text("wave\tflux\terr", "\t\t"),
    "pipes": CLEAN.replace(",", " | "),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "capitals": CLEAN.upper(),
    "title": "TW Hya, 3 May 2020\nObserver,Li\n,,\n" + CLEAN,
    "comments": "# a, b, c\n" + CLEAN.replace("\n62", "\n# cloud\n62") + "# end",
    "empty rows": CLEAN.replace("\n61", "\n\n,,\n61") + ",,\n\n",
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "units row": text("wave,flux,err\nAngstrom,erg/s/cm2/A,erg/s/cm2/A"),
    "units in names": text("# lambda (nm)  F_lambda  sigma", " ", (WAVELENGTH / 10, FLUX, ERROR)),
    "Chinese names": text("波长,流量,误差"),
    "other order": text("ivar,FLUX,Wave", ",", (IVAR, FLUX, WAVELENGTH)),
    "no header": text("", " "),
    "no header, with ivar": text("", " ", (WAVELENGTH, FLUX, IVAR)),
    "no header, row numbers": text("", ",", (range(600), WAVELENGTH, FLUX, ERROR)),
    "no header, descending µm": text("", " ", (WAVELENGTH[::-1] / 1e4, FLUX[::-1], ERROR[::-1])),
    "a title of three words": text("# TW Hya spectrum", " "),
    "another such title": text("# wavelength and flux", " "),
    "a title that starts like a unit": text("M dwarf 12b", " "),
    "Fortran": re.sub(r"(\.\d+)", r"\1D+00", text("", " ")),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_spectrum_as_people_save_it(form):
    assert_is_the_sample(decode(SAVED[form].encode(), "a.txt")[0])


@pytest.mark.parametrize("power", [1, -2], ids=["error", "ivar"])
@pytest.mark.parametrize("level", [0.6, 0.8, 1.0, 1.3, 1.6])
def test_an_unnamed_error_near_one_is_told_from_its_inverse_variance(level, power):
    error = level * np.geomspace(2, 0.5, len(WAVELENGTH))
    flux = 30 + 1.4 * error * np.random.default_rng(0).normal(size=len(error))
    (spectrum,) = decode(text("", " ", (WAVELENGTH, flux, error**power)).encode(), "a")
    np.testing.assert_allclose(spectrum.error, error, rtol=0.01)


def test_a_third_column_that_is_no_error_is_left_out():
    (spectrum,) = decode(text("", " ", (WAVELENGTH, FLUX, 100 + 0 * FLUX)).encode(), "a")
    assert np.median(spectrum.error) == pytest.approx(2, rel=0.2)


def test_comments_give_frame_resolution_and_target():
    notes = "# OBJECT = TW Hya\n# AIRMASS = 1.2\n# Wavelengths are in air, R ~ 2500\n"
    (spectrum,) = decode((notes + CLEAN).encode(), "a")
    assert (spectrum.identity.designation, spectrum.resolving_power) == ("TW Hya", 2500)
    assert spectrum.wavelength[0] - WAVELENGTH[0] == pytest.approx(1.67, abs=0.01)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.replace("\n61", "\nabout 61", 1).encode(), r"line 56: 'about 61.*not a number"),
        (CLEAN.replace("\n61", "\n1,61", 1).encode(), "line 56 has 4 values"),
        (CLEAN[: CLEAN.rindex(",")].encode(), "line 601 has 2 values"),
        (CLEAN.encode("utf-16"), "save it as CSV UTF-8"),
        (text("wave flux", " ", (range(600), FLUX)).encode(), "pixel numbers"),
    ],
    ids=range(5),
)
def test_what_cannot_be_read_is_named(content, cause):
    with pytest.raises(ReadError, match=cause):
        decode(content, "a.txt")


KINDS = {"source_id": int, "ra": float, "note": str}
CATALOGUE = 'Source_ID;RA;skipped;note\n2584290278794471937;1,5;x;"a;\n星"\n;;y;\n7;NULL;z; c\n'


@pytest.mark.parametrize("copies", [1, 400])
@pytest.mark.parametrize("extra", ["", ";;;\n", "# a;1;b;c\n"])
def test_catalogues_keep_exact_ids_across_chunks(tmp_path, monkeypatch, copies, extra):
    monkeypatch.setattr(text_table, "_CHUNK", 4000)
    header, rows = CATALOGUE.split("\n", 1)
    path = tmp_path / "目录 1.csv.gz"
    path.write_bytes(gzip.compress(f"{header}\n{(rows + extra) * copies}".encode()))
    table = read_table(path, KINDS)
    assert table["source_id"].tolist() == [2584290278794471937, -1, 7] * copies
    np.testing.assert_array_equal(table["ra"], [1.5, np.nan, np.nan] * copies)
    assert table["note"].tolist() == ["a;\n星", "", "c"] * copies


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"source_id,ra,note\n2.58429E+18,1.5,a\n", "line 2.*rounded"),
        (b"source_id\tra\tnote\n1\t1,234\ta\n2\t5,678\tb\n", "line 2: '1,234'.*unclear"),
        (b"source_id,dec,note\n1,2,a\n", "no column 'ra', only source_id, dec, note"),
    ],
)
def test_doubtful_catalogues_are_refused(content, cause):
    with pytest.raises(ReadError, match=cause):
        read_table(content, KINDS)


def test_padded_tabs_with_blank_cells_as_vizier_writes_them():
    content = b"#\n_RAJ2000\tPlx\tG\ndeg\tmas\tmag\n---\t---\t---\n" + b"  1.5\t    \t  9\n" * 9
    table = read_table(content, {"plx": float, "g": float})
    assert (np.isnan(table["plx"]).sum(), table["g"].sum()) == (9, 81)


@pytest.mark.parametrize("missing", ["", "NaN"])
def test_first_rows_that_lack_their_numbers_are_still_data(missing):
    content = f"Labels,,\nfile,Teff,note\na,{missing},x\nb,{missing},y\nc,3150,z\nd,3300,z\n"
    assert read_table(content.encode(), {"file": str})["file"].tolist() == list("abcd")


def test_a_table_of_words_or_of_one_column_has_a_header():
    assert sniff(b"My labels,\nfile,label\na b.fits,tts\nc.fits,field\n").names == ("file", "label")
    assert read_table(b"obsid\n5\n6\n", {"obsid": int})["obsid"].tolist() == [5, 6]


@given(
    st.lists(
        st.tuples(st.integers(0, 2**63 - 1), st.floats(allow_nan=False)), min_size=1, max_size=9
    ),
    st.sampled_from([",.", ";,", ";.", "\t.", "|.", " ."]),
    st.sampled_from(["", "\ufeff", "# note\n", "Stars near Orion\n\n"]),
)
def test_numbers_come_back_exactly(rows, marks, opening):
    lines = [f"{whole}{marks[0]}{str(real).replace('.', marks[1])}" for whole, real in rows]
    content = opening + "\n".join([f"id{marks[0]}x", *lines])
    table = read_table(content.encode(), {"id": int, "x": float})
    assert list(zip(table["id"].tolist(), table["x"].tolist(), strict=True)) == rows
