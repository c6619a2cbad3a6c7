"""The append-only log of verdicts, keyed by spectrum id.

Each entry names the entries that it replaces, so the logs of any number of reviewers merge by
union, whatever their clocks say. Entries that nothing replaces are a spectrum's opinions. An undo
is an entry too: it cancels an earlier one, which may itself be an undo.
"""

import getpass
import threading
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from spectt.project.database import Database, sealed, unsealed

VERDICTS = ("accept", "reject", "unsure")

#: The usual reasons to reject a candidate. Any other text may be given.
REASONS = ("no lithium", "noise", "spike", "nebular lines", "giant", "bad spectrum")


@dataclass(frozen=True)
class Verdict:
    """What a reviewer says about a spectrum. ``Verdict()`` clears what was said before.

    Attributes
    ----------
    verdict
        One of `VERDICTS`, or "" for none.
    tts_class
        "CTTS" or "WTTS" to override ``flag_CTTS``, or "".
    reviewer
        By default, the login name.
    time
        UTC, in ISO 8601. It is set when the verdict is recorded.
    """

    verdict: str = ""
    reason: str = ""
    note: str = ""
    tts_class: str = ""
    reviewer: str = ""
    time: str = ""

    def __post_init__(self) -> None:
        if self.verdict not in ("", *VERDICTS) or self.tts_class not in ("", "CTTS", "WTTS"):
            raise ValueError(f"no such verdict: {self.verdict!r} {self.tts_class!r}")

    def __bool__(self) -> bool:
        return bool(self.verdict or self.reason or self.note or self.tts_class)


@dataclass(frozen=True)
class Entry:
    """A line of the log. The lines that one action wrote share their ``edit``."""

    edit: str
    spectrum: bytes
    undoes: str
    replaces: str
    settles: bool
    said: Verdict


@dataclass(frozen=True)
class Standing:
    """Where the log leaves one spectrum.

    Attributes
    ----------
    verdict
        What the table shows: "unsure" where opinions differ, with all their reasons and notes.
    opinions
        The verdicts that nothing has replaced; several only after a merge.
    by_reviewer
        Each reviewer's own last word, leaving out rulings on a dispute.
    disputed
        Reviewers differ, and nobody has given a verdict since their logs met.
    """

    verdict: Verdict
    opinions: tuple[Verdict, ...]
    by_reviewer: dict[str, Verdict]
    disputed: bool


def _active(entries: Sequence[Entry]) -> list[Entry]:
    undone: set[str] = set()
    active = []
    for entry in reversed(entries):
        if entry.edit not in undone:
            if entry.undoes:
                undone.add(entry.undoes)
            else:
                active.append(entry)
    return active[::-1]


def _distinct(texts: Iterable[str]) -> list[str]:
    return [text for text in dict.fromkeys(texts) if text]


def _differ(verdicts: Sequence[Verdict]) -> bool:
    return any(
        len(_distinct(getattr(verdict, name) for verdict in verdicts)) > 1
        for name in ("verdict", "tts_class")
    )


def _combined(opinions: Sequence[Verdict]) -> Verdict:
    if len(opinions) <= 1:
        return opinions[0] if opinions else Verdict()
    verdicts = _distinct(opinion.verdict for opinion in opinions)
    classes = _distinct(opinion.tts_class for opinion in opinions)
    notes = _distinct(opinion.note for opinion in opinions)
    if len(notes) > 1:
        notes = [f"{opinion.reviewer}: {opinion.note}" for opinion in opinions if opinion.note]
    return Verdict(
        verdict="unsure" if len(verdicts) > 1 else "".join(verdicts),
        reason="; ".join(_distinct(opinion.reason for opinion in opinions)),
        note=" | ".join(notes),
        tts_class=classes[0] if len(classes) == 1 else "",
        reviewer=", ".join(_distinct(opinion.reviewer for opinion in opinions)),
        time=max(opinion.time for opinion in opinions),
    )


def _standing(entries: Sequence[Entry]) -> Standing:
    active = _active(entries)
    replaced = {edit for entry in active for edit in entry.replaces.split()}
    heads = [entry.said for entry in active if entry.edit not in replaced and entry.said]
    opinions = sorted(heads, key=lambda said: (said.reviewer, said.time))
    own = [entry for entry in active if not entry.settles]
    # Within a merged log, an entry follows those it replaces; otherwise only the clock can tell.
    own.sort(key=lambda entry: (entry.edit not in replaced, entry.said.time))
    by_reviewer = {entry.said.reviewer: entry.said for entry in own}
    settled = len(own) < len(active)
    disputed = _differ(opinions) or (not settled and _differ(list(by_reviewer.values())))
    return Standing(_combined(opinions), tuple(opinions), by_reviewer, disputed)


def default_reviewer() -> str:
    """Return the login name, if the system knows one."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        return "unknown"


class VerdictLog:
    """The log of one project. It also sees what other processes append."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.RLock()
        self._position = 0
        self._entries: dict[bytes, list[Entry]] = {}
        self._standings: dict[bytes, Standing] = {}

    def _catch_up(self) -> None:
        with self._database.reading() as connection:
            query = "SELECT * FROM verdicts WHERE position > ? ORDER BY position"
            found = connection.execute(query, (self._position,))
            lines = [(line[0], *unsealed(line[1:])) for line in found]
        for position, edit, spectrum, undoes, replaces, settles, *said in lines:
            self._position = position
            entry = Entry(edit, spectrum, undoes, replaces, bool(settles), Verdict(*said))
            self._entries.setdefault(spectrum, []).append(entry)
        for spectrum in {line[2] for line in lines}:
            self._standings[spectrum] = _standing(self._entries[spectrum])

    def standings(self) -> dict[bytes, Standing]:
        """Return the standing of each spectrum that has an entry."""
        with self._lock:
            self._catch_up()
            return dict(self._standings)

    def entries(self) -> list[Entry]:
        """Return the whole log, each spectrum's entries in order."""
        with self._lock:
            self._catch_up()
            return [entry for entries in self._entries.values() for entry in entries]

    def append(self, entries: Iterable[Entry]) -> None:
        """Put on disk those of the entries that the log lacks."""
        lines = [
            sealed(
                (
                    one.edit,
                    one.spectrum,
                    one.undoes,
                    one.replaces,
                    int(one.settles),
                    *vars(one.said).values(),
                )
            )
            for one in entries
        ]
        with self._database.writing(durable=True) as connection:
            marks = ", ?" * 12
            connection.executemany(f"INSERT OR IGNORE INTO verdicts VALUES (NULL{marks})", lines)
        self._database.checkpoint()

    def record(self, spectra: Iterable[bytes], verdict: Verdict) -> str:
        """Give the spectra a verdict in place of all earlier ones, and return the edit's name."""
        edit, said = uuid.uuid4().hex, _signed(verdict)
        with self._lock:
            self._catch_up()
            entries = []
            for spectrum in spectra:
                earlier = _active(self._entries.get(spectrum, []))
                replaces = " ".join(entry.edit for entry in earlier)
                settles = bool(earlier) and (
                    self._standings[spectrum].disputed or any(entry.settles for entry in earlier)
                )
                entries.append(Entry(edit, spectrum, "", replaces, settles, said))
            self.append(entries)
        return edit

    def undo(self, earlier: str, reviewer: str = "") -> str:
        """Cancel an edit, and return the name of the edit that does so."""
        edit, said = uuid.uuid4().hex, _signed(Verdict(reviewer=reviewer))
        with self._database.reading() as connection:
            query = "SELECT spectrum FROM verdicts WHERE edit = ?"
            spectra = connection.execute(query, (earlier,)).fetchall()
        self.append(Entry(edit, spectrum, earlier, "", False, said) for (spectrum,) in spectra)
        return edit


def _signed(verdict: Verdict) -> Verdict:
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    return replace(verdict, reviewer=verdict.reviewer or default_reviewer(), time=now)
