"""What leaves the window."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from astropy.table import Table
from PySide6.QtGui import QDesktopServices, QImage

from spectt.io.writers import FORMATS
from tests.plots.test_links import lockfile, topcat  # noqa: F401

_READERS = {".mrt": "ascii.mrt", ".vot": "votable"}


def export(app, rows, kind, path):
    app.press("Ctrl+E")
    app.choose(rows)
    box = app.dialog().kind
    box.setCurrentIndex(box.findData(kind))
    app.choose("Export")
    app.give_path(path)


def test_every_format_holds_the_accepted_rows(app, tmp_path):
    names = app.cells("name")
    app.press("A", "R", "A")
    app.until(lambda: app.browser.listing.accepted == 2)
    for suffix in FORMATS:
        export(app, "Accepted (2)", suffix, tmp_path / "accepted")
        table = Table.read(tmp_path / f"accepted{suffix}", format=_READERS.get(suffix))
        assert set(table["designation"].astype(str)) == {names[0], names[2]}, suffix


def test_the_table_as_shown_pages_copies_and_figures(app, tmp_path):
    app.menu("show_ctts")
    app.click_header("Teff")
    export(app, "The table", ".csv", tmp_path / "shown.csv")
    assert list(Table.read(tmp_path / "shown.csv")["designation"]) == app.cells("name")
    (tmp_path / "copies").mkdir()
    export(app, "The table", "copies", tmp_path / "copies")
    assert sorted(path.name for path in (tmp_path / "copies").iterdir()) == ["00.fits", "01.fits"]
    export(app, "The table", ".pdf", tmp_path / "pages")
    assert len(re.findall(rb"/Type /Page\b", (tmp_path / "pages.pdf").read_bytes())) == 2
    app.press("Ctrl+P")
    app.give_path(tmp_path / "star.png")
    assert QImage(str(tmp_path / "star.png")).width() > 1000
    app.menu("diagram")
    app.give_path(tmp_path / "population.svg")
    assert "<svg" in (tmp_path / "population.svg").read_text(encoding="utf-8")


def test_simbad_and_aladin_get_the_position_on_screen(app, monkeypatch):
    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: not opened.append(url.toString()))
    app.click_row(app.cells("name").index("wtts-2"))
    app.press("I", "Shift+I")
    simbad, aladin = (parse_qs(urlsplit(url).query) for url in opened)
    for position in (simbad["Coord"], aladin["target"]):
        assert [float(part) for part in position[0].split()] == pytest.approx([84, 5])


def test_topcat_gets_the_table_and_follows_the_current_row(app, lockfile):  # noqa: F811
    with topcat(lockfile) as client:
        app.press("Ctrl+T")
        app.until(lambda: "table.load.votable" in client.heard)
        table = Table.read(urlsplit(client.heard["table.load.votable"]["url"]).path)
        assert list(table["designation"]) == app.cells("name")
        app.press("Right")
        app.until(lambda: client.heard.get("table.highlight.row", {}).get("row") == "1")
        app.bench.close_samp()
