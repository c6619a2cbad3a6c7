"""Sends the table and the selection to TOPCAT, or any other SAMP client, and hears theirs."""

import queue
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from xmlrpc.client import Error as RemoteError

import numpy as np
from PySide6.QtCore import QObject, Signal

from spectt.columns import Rows
from spectt.errors import SpecTTError

_LOAD, _SELECT, _HIGHLIGHT = "table.load.votable", "table.select.rowList", "table.highlight.row"
_NO_HUB = "No SAMP hub answers. Start TOPCAT, then send the table again."

#: A selection travels as one XML element for each row.
MOST_ROWS = 500_000


def offline_samp() -> Any:
    """Return astropy's SAMP package, told not to probe the internet for this machine's name."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "astropy.samp was deprecated")
        import astropy.samp

    astropy.samp.conf.use_internet = False
    return astropy.samp


@dataclass(frozen=True, eq=False)
class _Sent:
    """A table that others hold: its address, and the window's row number of each of its rows."""

    url: str
    rows: np.ndarray

    @cached_property
    def names(self) -> dict[str, str]:
        return {"url": self.url, "table-id": self.url}


class SampLink(QObject):
    """A SAMP client on 127.0.0.1 that first connects when a table is sent.

    Every call returns at once. Row numbers are the caller's, in both directions.
    """

    sent = Signal(str)
    failed = Signal(str)
    picked = Signal(int)
    selected = Signal(object)

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._jobs: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread: threading.Thread | None = None
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._client: Any = None
        self._table: _Sent | None = None
        self._highlighted: int | None = None
        self._count = 0

    def send_table(self, chunks: Iterable[Rows], rows: np.ndarray, name: str = "SpecTT") -> None:
        """Have others load a table, whose row ``i`` is the caller's ``rows[i]``.

        The chunks are read on the link's thread, so pass a generator such as `Project.chunks`.
        """
        if len(rows) > MOST_ROWS:
            self.failed.emit(
                f"SAMP takes up to {MOST_ROWS:,} rows. Filter the table first, "
                "or export it as FITS and open that in TOPCAT."
            )
            return
        if self._thread is None:
            # A daemon, so that a hub that hangs cannot keep the program from ending.
            self._thread = threading.Thread(target=self._work, name="samp", daemon=True)
            self._thread.start()
        self._jobs.put(partial(self._load, chunks, np.array(rows), name))

    def send_selection(self, rows: np.ndarray) -> None:
        """Select rows in the table last sent."""
        if self._thread is not None:
            self._jobs.put(partial(self._select, np.array(rows)))

    def highlight(self, row: int) -> None:
        """Point at one row in the table last sent."""
        if self._thread is not None and row != self._highlighted:
            self._highlighted = row
            self._jobs.put(partial(self._highlight, row))

    def close(self) -> None:
        """Leave the hub and delete the tables that were sent."""
        if self._thread is not None:
            self._jobs.put(None)
            self._thread.join(2)
            self._thread = None
        if self._folder is not None:
            self._folder.cleanup()
            self._folder = None

    def _work(self) -> None:
        while job := self._jobs.get():
            try:
                job()
            except SpecTTError as error:
                self.failed.emit(str(error))
            except (OSError, RemoteError, offline_samp().SAMPHubError):
                self._leave()
                self.failed.emit(_NO_HUB)
            except Exception as error:
                self.failed.emit(f"The table could not be sent: {error}")
        self._leave()

    def _join(self) -> None:
        if self._client is not None:
            try:
                self._client.get_registered_clients()
            except (OSError, RemoteError):
                self._leave()  # TOPCAT was restarted, and its hub with it.
            else:
                return
        samp = offline_samp()
        client = samp.SAMPIntegratedClient()
        # As its `connect` does, but not offering other clients our environment variables.
        client.hub.connect(pool_size=2)
        client.client = samp.SAMPClient(client.hub, name="SpecTT", addr="127.0.0.1")
        client.unbind_receive_call("client.env.get", declare=False)
        client.client.start()
        self._client = client
        client.client.register()
        for mtype in (_SELECT, _HIGHLIGHT):
            self._client.bind_receive_message(mtype, self._receive)

    def _leave(self) -> None:
        client, self._client, self._table = self._client, None, None
        if client is not None:
            with suppress(OSError, RemoteError):
                client.disconnect()

    def _load(self, chunks: Iterable[Rows], rows: np.ndarray, name: str) -> None:
        from spectt.io.writers import write_table

        self._join()
        if not self._client.get_subscribed_clients(_LOAD):
            raise SpecTTError("No program on the SAMP hub takes tables. Start TOPCAT first.")
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="spectt-samp-")
        self._count += 1
        path = Path(self._folder.name, f"table-{self._count}.vot")
        write_table(path, chunks)
        self._table = _Sent(path.as_uri(), rows)
        names = [
            self._client.get_metadata(receiver).get("samp.name", receiver)
            for receiver in self._notify(_LOAD, {"name": name})
        ]
        self.sent.emit(f"Sent {len(rows):,} rows to {', '.join(names)}.")

    def _notify(self, mtype: str, params: Mapping[str, object]) -> list[str]:
        assert self._table is not None
        message = {"samp.mtype": mtype, "samp.params": {**self._table.names, **params}}
        return list(self._client.notify_all(message))

    def _select(self, rows: np.ndarray) -> None:
        if self._table is not None:
            theirs = np.flatnonzero(np.isin(self._table.rows, rows))
            self._notify(_SELECT, {"row-list": theirs.astype(str).tolist()})

    def _highlight(self, row: int) -> None:
        # While a key is held down only the newest row matters.
        if self._table is not None and row == self._highlighted:
            for theirs in np.flatnonzero(self._table.rows == row)[:1]:
                self._notify(_HIGHLIGHT, {"row": str(theirs)})

    def _receive(
        self, key: str, sender: str, call: str | None, mtype: str, params: Any, extra: Any
    ) -> None:
        table = self._table
        if table is not None and table.url in (params.get("table-id"), params.get("url")):
            texts = params.get("row-list", ()) if mtype == _SELECT else [params.get("row", "")]
            numbers = [int(text) for text in map(str, texts) if text.isdecimal()]
            rows = table.rows[[number for number in numbers if number < len(table.rows)]]
            if mtype == _SELECT:
                self.selected.emit(rows)
            elif len(rows):
                self._highlighted = int(rows[0])
                self.picked.emit(self._highlighted)
        if call is not None:
            self._client.reply(call, {"samp.status": "samp.ok", "samp.result": {}})
