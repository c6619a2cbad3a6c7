"""Catalogues as archives and people write them."""

import csv
import gzip
import re

import numpy as np
import pyarrow as pa
import pytest
from astropy.io import fits, votable
from astropy.table import MaskedColumn, Table
from pyarrow import parquet

from spectt.errors import ReadError
from spectt.project.catalogue import formats, is_catalogue
from spectt.project.catalogue.reader import open_catalogue

GAIA = 2584290278794471937
EXPECTED = {
    "gaia_source_id": [GAIA, -1, GAIA + 2],
    "RA": [15.0, 30.375, 359.5],
    "DEC": [-0.5, 20.25, 89.0],
    "parallax": [7.25, np.nan, -0.5],
}
ROWS = f"{GAIA},15.0,-0.5,7.25\n,30.375,20.25,\n{GAIA + 2},359.5,89.0,-0.5\n"
CLEAN = f"source_id,ra,dec,parallax\n{ROWS}"


def read(path):
    chunks = list(open_catalogue(path).chunks())
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}


def assert_expected(path):
    found = read(path)
    assert found["gaia_source_id"].tolist() == EXPECTED["gaia_source_id"]
    for name in ("RA", "DEC", "parallax"):
        np.testing.assert_allclose(found[name], EXPECTED[name], rtol=1e-12)


def gaia_table():
    table = Table({"name": ["a", "b", "c"]})
    table["SOURCE_ID"] = MaskedColumn([GAIA, GAIA + 9, GAIA + 2], mask=[0, 1, 0])
    table["ra"], table["dec"] = EXPECTED["RA"], EXPECTED["DEC"]
    table["parallax"] = MaskedColumn([7.25, 3, -0.5], mask=[0, 1, 0], unit="mas")
    return table


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("form", ["csv", "ascii.ecsv", "fits", "votable", "binary2", "mrt"])
def test_formats_are_told_by_content(tmp_path, form, zipped):
    path = tmp_path / "星 表.dat"
    if form == "binary2":
        votable.from_table(gaia_table()).to_xml(str(path), tabledata_format="binary2")
    else:
        gaia_table().write(path, format=form)
    if zipped:
        path.write_bytes(gzip.compress(path.read_bytes()))
    assert_expected(path)


def test_parquet_with_nulls_and_with_masks(tmp_path):
    gaia_table().write(tmp_path / "masks.parquet")
    columns = {name: column.tolist() for name, column in gaia_table().columns.items()}
    parquet.write_table(pa.table(columns), tmp_path / "nulls.parquet")
    assert_expected(tmp_path / "masks.parquet")
    assert_expected(tmp_path / "nulls.parquet")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.upper().replace("\n", "\r\n"),
        "My stars\n\n" + CLEAN.replace(",", ";").replace(".", ",") + ";;;\n",
        "# from TOPCAT\n" + f"source_id_2,ra_1,dec_1,Plx\n{ROWS}".replace(",", "\t"),
        f"combined_gaia_source_id,combined_ra,combined_dec,parallax\n{ROWS}".replace(",", "|")
        .replace("\n|", "\n-9999|")
        .replace("|\n", "|-9999.00\n"),
        f"Gaia DR3,RA (deg),Dec (deg),parallax [mas]\n{ROWS}".replace("\n25", "\nGaia DR3 25"),
        f"Source,RAJ2000,DEJ2000,Plx\n{GAIA},01 00 00.0,-00 30 00,7.25\n"
        f",02:01:30,+20:15:00,\n{GAIA + 2},23h58m00s,89d00m00s,-0.5\n",
        f"Gaia,RAh,RAm,RAs,DE-,DEd,DEm,DEs,plx\n{GAIA},1,0,0,-,0,30,0,7.25\n"
        f",2,1,30,+,20,15,0,\n{GAIA + 2},23,58,0,+,89,0,0,-0.5\n",
    ],
)
def test_text_as_people_save_it(tmp_path, text):
    (tmp_path / "list.csv").write_text(text, encoding="utf-8", newline="")
    assert_expected(tmp_path / "list.csv")


def test_fits_as_topcat_and_lamost_write_it(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "_CHUNK_BYTES", 100)
    table = gaia_table()
    table["SOURCE_ID"] = [str(GAIA), "-9999", f" {GAIA + 2}"]
    table["ra"] = np.radians(table["ra"])
    table["ra"].unit = "rad"
    table["spectrum"] = np.ones((3, 4))
    described = fits.PrimaryHDU(np.zeros(3000, "u1"))  # TOPCAT keeps a VOTable here.
    fits.HDUList([described, fits.table_to_hdu(table)]).writeto(tmp_path / "plus.fits")
    assert_expected(tmp_path / "plus.fits")


def test_a_logical_fits_column_is_a_flag(tmp_path):
    Table({"obsid": [1, 2], "flag_zpt": [True, False]}).write(tmp_path / "t.fits")
    assert read(tmp_path / "t.fits")["flag_zpt"].tolist() == [1, 0]


def test_unsigned_ids_and_declared_units(tmp_path):
    table = gaia_table()
    table["SOURCE_ID"] = np.array([GAIA, 0, GAIA + 2], "u8")
    table["parallax"] = MaskedColumn([0.00725, 3, -0.0005], mask=[0, 1, 0], unit="arcsec")
    for name in ("t.fits", "t.ecsv"):
        table.write(tmp_path / name)
        assert_expected(tmp_path / name)


def test_a_column_that_starts_empty_keeps_its_decimal_commas(tmp_path):
    lines = ["obsid;ra;dec;teff", *(f"{n};1,5;2,5;" for n in range(1, 6000)), "6000;1,5;2,5;3400,5"]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    assert read(tmp_path / "t.csv")["Teff_cat"][-1] == 3400.5


def test_lamosts_two_temperature_tables_make_one_column(tmp_path):
    text = "catalogue_obsid|stellar_teff|mstellar_teff|gmag\n1|5000||9\n2|-9999|3400|9\n3|||9\n"
    (tmp_path / "t.csv").write_text(text)
    found = read(tmp_path / "t.csv")
    np.testing.assert_array_equal(found["Teff_cat"], [5000, 3400, np.nan])
    assert "Gmag" not in found


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no rows"),
        (b"name,vmag\na,1\nb,2\n", "no column to match.*name, vmag"),
        (b"source_id,parallax\n2.58429E+18,1\n", "rounded"),
        (b"ra,dec\n20,120\n", "120 in column 'dec' is no DEC"),
        (b"<html><body>Sign in</body></html>", "no column to match"),
        (b"PK\3\4....", "unpack it, or save it as CSV"),
        (b"PAR1 and no more", "cannot be read as a table"),
        (gzip.compress(CLEAN.encode())[:-20], "cannot be read"),
        (b"<VOTABLE><FIELD name='obsid'/><STREAM href='rows.bin'/></VOTABLE>", "another address"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, content, cause):
    (tmp_path / "bad.csv").write_bytes(content)
    with pytest.raises(ReadError, match=f"bad.csv: .*{cause}"):
        read(tmp_path / "bad.csv")


def test_damaged_or_oversized_binary_tables_are_refused(tmp_path, monkeypatch):
    Table({"source_id": [float(GAIA)]}).write(tmp_path / "floats.fits")
    Table({"obsid": np.arange(1000)}).write(tmp_path / "cut.fits")
    (tmp_path / "cut.fits").write_bytes((tmp_path / "cut.fits").read_bytes()[:7000])
    gaia_table().write(tmp_path / "big.vot", format="votable")
    monkeypatch.setattr(formats, "MAX_WHOLE_BYTES", 100)
    causes = {"floats.fits": "rounded", "cut.fits": "cut off", "big.vot": "limited", "x": "no such"}
    for name, cause in causes.items():
        with pytest.raises(ReadError, match=cause):
            read(tmp_path / name)


def test_ids_that_were_rounded_and_written_out_in_full_are_refused(tmp_path):
    path, ids = tmp_path / "ids.csv", 128 * np.random.default_rng(0).integers(2**53, 2**55, 40)
    Table({"source_id": ids}).write(path)
    assert read(path)["gaia_source_id"].tolist() == ids.tolist()
    for rounded in (ids[:3] // 10_000 * 10_000, ids.astype(float).astype("i8")):
        Table({"source_id": rounded}).write(path, overwrite=True)
        with pytest.raises(ReadError, match="rounded"):
            read(path)


def test_a_spectrum_is_no_catalogue(tmp_path):
    Table({"wavelength": [1.0, 2], "flux": [1.0, 2]}).write(tmp_path / "spectrum.fits")
    (tmp_path / "list.txt").write_text(CLEAN)
    assert is_catalogue(tmp_path / "list.txt")
    assert not is_catalogue(tmp_path / "spectrum.fits")
    assert not is_catalogue(tmp_path)


@pytest.mark.parametrize(
    ("name", "delimiter", "columns"),
    [
        ("496340.csv", "|", {"obsid": "catalogue_obsid", "RA": "catalogue_ra"}),
        ("sql_response_csv.csv", ",", {"obsid": "obsid", "gaia_source_id": "gaia_source_id"}),
        ("20220313_snrg_30_Grpeddata_CCF_test.csv", ",", {"DEC": "combined_dec_obs"}),
        ("test_lamost_dr3_catalog_part.csv", ",", {"Teff_cat": "teff"}),
    ],
)
def test_lamosts_own_tables(data, name, delimiter, columns):
    path = data / "lamost/catalogues" / name
    with path.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file, delimiter=delimiter))
    found = read(path)
    for field, column in columns.items():
        kind = int if found[field].dtype.kind == "i" else float
        assert found[field].tolist() == [kind(row[column]) for row in rows]


def test_lamosts_cone_search(data):
    path = data / "lamost/catalogues/conesearch_response.xml"
    rows = [re.findall("<TD>(.*?)</TD>", row) for row in path.read_text().split("<TR>")[1:]]
    found = read(path)
    assert found["obsid"].tolist() == [int(row[0]) for row in rows]
    assert found["gaia_source_id"][:2].tolist() == [-1, int(rows[1][27])]
