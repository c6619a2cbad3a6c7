import csv
import subprocess
import sys
import tracemalloc
from urllib.parse import unquote

import numpy as np
import pytest
from astropy import units
from astropy.io import fits, votable
from astropy.table import Table
from hypothesis import given, settings
from hypothesis import strategies as st

from spectt.columns import COLUMNS, Caution, Status
from spectt.errors import SpecTTError
from spectt.io import writers
from spectt.io.writers import SUFFIXES, check_output, to_table, write_table

GAIA = 2584290278794471937
NOTES = ['锂线清楚, "good"\nsecond line', "=1+1", "", "-2 <b>&</b> 50%25 C:\\new", "@x"]
META = {"spectt_version": "9.9", "model_hash": "ab12" * 8, "catalogues": "星表/" + "x" * 90}


def sample():
    rows = {name: column.blank(5) for name, column in COLUMNS.items() if name[:2] != "L_"}
    rows["file"][:] = ["数据/a b.fits", "#b.fits", "c,d.fits", "e.fits", "f.fits"]
    rows["gaia_source_id"][[0, 3]] = GAIA, GAIA + 2
    rows["RA"][:2] = 83.12345678901234, 0.0
    rows["Teff"][:2] = 3420.25, 4000
    rows["p"][:3] = 0.99999994, 1.2345678e-30, 0
    rows["EW_Ha"][:2] = -1, -23.456789
    rows["flag_TTS"][:2] = 1, 0
    rows["status"][2] = Status.error
    rows["warnings"][0] = Caution.nebular_lines | Caution.low_snr
    rows["note"][:] = NOTES
    return rows


def in_chunks(rows, *edges):
    spans = zip((0, *edges), (*edges, None), strict=True)
    return [{name: values[a:b] for name, values in rows.items()} for a, b in spans]


def read(path):
    return Table.read(path, format="ascii.mrt" if path.suffix == ".mrt" else None)


def texts(table, name, suffix):
    decode = unquote if suffix in (".fits", ".mrt") else str
    return [decode(text or "") for text in table[name].tolist()]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_format_gives_astropy_the_same_values(tmp_path, suffix):
    rows, path = sample(), tmp_path / f"结果 1{suffix}"
    assert write_table(path, in_chunks(rows, 1, 1, 3), META) == 5
    table = read(path)
    assert table.colnames == list(rows)
    assert table["gaia_source_id"].tolist() == [GAIA, None, None, GAIA + 2, None]
    assert table["flag_TTS"].tolist() == [1, 0, None, None, None]
    for name in ("RA", "Teff", "p", "EW_Ha", "e_Teff"):
        assert np.array_equal(table[name].mask, np.isnan(rows[name]))
        values = table[name].astype(rows[name].dtype).filled(np.nan)
        assert np.array_equal(np.asarray(values), rows[name], equal_nan=True)
    assert texts(table, "note", suffix) == NOTES
    assert texts(table, "file", suffix) == list(rows["file"])
    assert texts(table, "status", suffix) == ["ok", "ok", "error", "ok", "ok"]
    assert texts(table, "warnings", suffix)[:2] == ["nebular_lines,low_snr", ""]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_units_descriptions_and_provenance(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    write_table(path, [sample()], META)
    table = read(path)
    for name in table.colnames:
        assert table[name].unit == (units.Unit(COLUMNS[name].unit) if COLUMNS[name].unit else None)
        assert table[name].description == COLUMNS[name].description
    if suffix == ".vot":
        found = {
            p.name: p.value for p in votable.parse_single_table(path, verify="exception").params
        }
    elif suffix == ".mrt":
        found = dict(line.strip().split(": ") for line in path.read_text().splitlines()[3:6])
    else:
        found = table.meta
    assert {key: unquote(found[key]) for key in META} == META
    if suffix == ".fits":
        with fits.open(path) as hdus:
            hdus.verify("exception")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_table_without_rows_keeps_its_columns(tmp_path, suffix):
    path = tmp_path / f"out{suffix.upper()}"
    assert write_table(path, []) == 0
    table = read(path.rename(tmp_path / f"moved{suffix}"))
    assert len(table) == 0
    assert "Teff" in table.colnames


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_awkward_text_never_shifts_a_row(tmp_path, suffix):
    notes = ["a\n# b", "c\u2028d\x0ce\0", "caf\udce9", "x\r\n\n  #", "-" * 90]
    rows = {"note": np.array(notes, object), "obsid": np.arange(5)}
    write_table(tmp_path / f"out{suffix}", [rows])
    table = read(tmp_path / f"out{suffix}")
    assert table["obsid"].tolist() == [0, 1, 2, 3, 4]
    restored = [unquote(text, errors="surrogateescape") for text in table["note"].tolist()]
    assert restored[:3] == notes[:3]


@settings(max_examples=10)
@given(st.lists(st.text().map(lambda text: f"a{text}%4z"), min_size=1, max_size=4))
def test_ascii_formats_escape_reversibly(tmp_path_factory, notes):
    for suffix in (".fits", ".mrt"):
        path = tmp_path_factory.mktemp("text") / f"out{suffix}"
        write_table(path, [{"note": np.array(notes, object)}])
        assert texts(read(path), "note", suffix) == notes


def test_no_cell_of_a_csv_is_a_formula(tmp_path):
    notes = ["=A1", "+1", "-1", "@SUM(1)", "\t=1", "a=1"]
    write_table(tmp_path / "out.csv", [{"note": np.array(notes, object), "RV": -np.ones(6)}])
    with (tmp_path / "out.csv").open(newline="") as file:
        cells = list(csv.reader(file))[1:]
    assert [note for note, _ in cells] == [*(f" {note}" for note in notes[:-1]), "a=1"]
    assert {velocity for _, velocity in cells} == {"-1"}


def test_csv_imports_nothing_heavy(tmp_path):
    code = (
        "import sys; from spectt.columns import blank_rows; from spectt.io import writers;"
        "writers.write_table('out.csv', [blank_rows(3)]);"
        "print(*{'astropy', 'pandas', 'scipy'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stdout.strip()) == (0, b"")


def test_table_in_memory():
    table = to_table(sample(), META)
    assert table["Teff"].unit == units.K
    assert table["EW_Ha"].tolist()[0] == -1
    assert table["gaia_source_id"].tolist()[:2] == [GAIA, None]
    assert table["note"].tolist()[:3] == [*NOTES[:2], None]
    assert table.meta == META


@pytest.mark.parametrize("form", ["fits", "votable"])
def test_astropy_can_write_the_flags_of_a_table_in_memory(tmp_path, form):
    to_table(sample())[["flag_TTS"]].write(tmp_path / "flags", format=form)
    assert Table.read(tmp_path / "flags")["flag_TTS"].tolist() == [1, 0, None, None, None]


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_export_leaves_the_old_file(tmp_path, suffix, failure):
    def chunks():
        yield sample()
        raise failure

    path = tmp_path / f"out{suffix}"
    path.write_text("old")
    with pytest.raises(SpecTTError if isinstance(failure, OSError) else KeyboardInterrupt):
        write_table(path, chunks())
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_refusals_come_before_the_work(tmp_path):
    (tmp_path / "folder.csv").mkdir()
    for name, cause in [
        ("out.xlsx", "unknown table format"),
        ("none/out.csv", "does not exist"),
        ("folder.csv", "not a file"),
    ]:
        with pytest.raises(SpecTTError, match=cause):
            check_output(tmp_path / name)
    with pytest.raises(SpecTTError, match="at most 100,000 rows"):
        check_output(tmp_path / "out.mrt", rows=100_001)


def test_the_length_of_an_mrt_is_checked_as_rows_come(tmp_path, monkeypatch):
    monkeypatch.setattr(writers, "MRT_ROWS", 9)
    with pytest.raises(SpecTTError, match="at most 9 rows"):
        write_table(tmp_path / "out.mrt", [sample(), sample()])


def test_no_output_overwrites_an_input(tmp_path):
    spectrum, link = tmp_path / "star.fits", tmp_path / "link.fits"
    spectrum.write_text("pixels")
    link.symlink_to(spectrum)
    rows = sample()
    for path, inputs in [(spectrum, [spectrum]), (link, [spectrum]), (spectrum, [tmp_path])]:
        with pytest.raises(SpecTTError, match="one of the inputs"):
            write_table(path, [rows], inputs=inputs)
    rows["file"][4] = str(spectrum)
    with pytest.raises(SpecTTError, match="one of the inputs"):
        write_table(spectrum, [rows])
    assert spectrum.read_text() == "pixels"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_earlier_table_among_the_spectra_is_written_again(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    write_table(path, [sample()], inputs=[tmp_path])
    path.chmod(0o600)
    assert write_table(path, [sample(), sample()], inputs=[tmp_path]) == 10
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("suffix", SUFFIXES[:-1])
def test_memory_does_not_grow_with_the_table(tmp_path, suffix):
    def peak(count):
        chunks = (
            {"RA": np.arange(2000.0), "note": np.full(2000, "a", object)} for _ in range(count)
        )
        tracemalloc.start()
        write_table(tmp_path / f"out{suffix}", chunks)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        (tmp_path / f"out{suffix}").unlink()
        return size

    write_table(tmp_path / f"warm{suffix}", [sample()])
    assert peak(30) < 1.5 * peak(3)
