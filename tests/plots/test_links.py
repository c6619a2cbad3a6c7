import socket
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from urllib.request import url2pathname

import numpy as np
import pytest
from astropy.table import Table

from spectt.errors import SpecTTError
from spectt.gui.links.samp import MOST_ROWS, SampLink, offline_samp
from spectt.gui.links.web import aladin_url, simbad_url

GAIA = 2584290278794471937
ROWS = np.array([70, 10, 40])


@pytest.mark.parametrize(
    ("address", "host", "key"),
    [
        (simbad_url, "simbad.cds.unistra.fr", "Coord"),
        (aladin_url, "aladin.cds.unistra.fr", "target"),
    ],
)
def test_an_address_holds_the_position_and_nothing_else_of_the_star(address, host, key):
    url = urlsplit(address({"RA": 85.128375, "DEC": 0.25, "designation": "secret"}))
    assert (url.scheme, url.netloc) == ("https", host)
    assert parse_qs(url.query)[key] == ["85.128375 +0.250000"]
    assert "secret" not in url.query
    for missing in (None, np.nan):
        with pytest.raises(SpecTTError, match="no position"):
            address({"RA": missing, "DEC": 1.0})


@pytest.fixture
def lockfile(tmp_path, monkeypatch):
    """A private place for the hub. Any look-up but loopback's is stopped, and fails the test."""
    others, look_up = [], socket.getaddrinfo

    def loopback_only(host, *rest, **more):
        if host != "127.0.0.1":
            others.append(host)
            raise OSError("not loopback")
        return look_up(host, *rest, **more)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("SAMP_HUB", raising=False)
    yield tmp_path / ".samp"
    assert not others


@contextmanager
def topcat(lockfile):
    """A hub, and a client on it that notes the table messages in ``heard``."""
    samp = offline_samp()
    hub = samp.SAMPHubServer(
        addr="127.0.0.1", web_profile=False, lockfile=str(lockfile), pool_size=2
    )
    hub.start()
    client = samp.SAMPIntegratedClient(name="topcat", addr="127.0.0.1")
    client.connect(hub, pool_size=2)
    client.heard = {}
    for mtype in ("table.load.votable", "table.select.rowList", "table.highlight.row"):
        client.bind_receive_notification(
            mtype, lambda key, sender, mtype, params, extra: client.heard.update({mtype: params})
        )
    try:
        yield client
    finally:
        client.disconnect()
        hub.stop()


@pytest.fixture
def link(qapp, lockfile):
    link = SampLink()
    yield link
    link.close()


def send(qtbot, link, signal):
    with qtbot.waitSignal(signal, timeout=20_000) as said:
        link.send_table([{"gaia_source_id": np.array([GAIA, 2, 3])}], ROWS)
    return said.args[0]


def test_table_selection_and_highlight_go_both_ways(qtbot, link, lockfile):
    with topcat(lockfile) as other:
        assert send(qtbot, link, link.sent) == "Sent 3 rows to topcat."
        link.send_selection(np.array([40, 70, 999]))
        link.highlight(10)
        qtbot.waitUntil(lambda: len(other.heard) == 3)
        url = other.heard["table.load.votable"]["url"]
        path = Path(url2pathname(urlsplit(url).path))
        assert Table.read(path)["gaia_source_id"][0] == GAIA
        assert other.heard["table.select.rowList"]["row-list"] == ["0", "2"]
        assert other.heard["table.highlight.row"]["row"] == "1"

        with qtbot.waitSignal(link.selected) as said:
            other.enotify_all("table.select.rowList", url=url, **{"row-list": ["1", "2", "3"]})
        assert said.args[0].tolist() == [10, 40]
        with qtbot.assertNotEmitted(link.picked, wait=150):
            other.enotify_all("table.highlight.row", url="another table", row="1")
        with qtbot.waitSignal(link.picked) as said:
            other.enotify_all("table.highlight.row", url=url, row="0")
        assert said.args == [70]

        assert not other.get_subscribed_clients("client.env.get")
        link.close()
        assert not path.exists()
        assert not other.get_subscribed_clients("table.highlight.row")


def test_it_says_when_there_is_no_hub_and_finds_one_that_was_restarted(qtbot, link, lockfile):
    offline_samp().conf.use_internet = True  # astropy's default, which the link must turn off.
    assert "Start TOPCAT" in send(qtbot, link, link.failed)
    for _ in range(2):
        with topcat(lockfile):
            assert "topcat" in send(qtbot, link, link.sent)


def test_a_table_past_the_limit_is_refused(qtbot, link):
    with qtbot.waitSignal(link.failed) as said:
        link.send_table([], np.arange(MOST_ROWS + 1))
    assert "Filter the table" in said.args[0]
