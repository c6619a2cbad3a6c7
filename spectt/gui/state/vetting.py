"""Giving verdicts, with undo and redo. Each is on disk before the next spectrum shows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from spectt.errors import ProjectError
from spectt.figures.palette import VERDICT_MARKS
from spectt.figures.summary import star_name
from spectt.gui.state.browser import Browser
from spectt.gui.state.events import Event
from spectt.gui.state.spectra import Spectra
from spectt.project import Project, Verdict
from spectt.project.verdicts import default_reviewer

NOT_ON_SCREEN = "Nothing recorded: that spectrum was not on screen."


class _Step(NamedTuple):
    """What one key did: edits of the log, to be cancelled together."""

    edits: list[str]
    rows: list[int]


class Vetting:
    """Records what the reviewer says about the spectra on screen.

    Attributes
    ----------
    changed, recorded
        Events: verdicts changed; some rows were given one.
    """

    def __init__(self, browser: Browser, spectra: Spectra, said: Event, problem: Event) -> None:
        self._browser, self._spectra = browser, spectra
        self._said, self._problem = said, problem
        self.changed, self.recorded = Event(), Event()
        self.reviewer = default_reviewer()
        self.attach(None)

    def attach(self, project: Project | None, keep_history: bool = False) -> None:
        """Vet another project; a copy of the same one can ``keep_history``."""
        self._project = project
        if not keep_history:
            self.done: list[_Step] = []
            self.undone: list[_Step] = []
        self.changed()

    def on_screen(self) -> list[int]:
        """Return the current row if its spectrum has been drawn, and otherwise say why not."""
        spectra, row = self._spectra, self._browser.current
        if row is not None and row == spectra.row and spectra.result and spectra.painted:
            return [row]
        self._said(NOT_ON_SCREEN)
        return []

    def judge(self, rows: Sequence[int], verdict: str, reason: str = "") -> None:
        """Give rows a verdict and go to the next unvetted row, or on a second look the next."""
        browser = self._browser
        first_look = any(not browser.verdict(row).verdict for row in rows)
        if not (rows := self._amend(rows, verdict=verdict, reason=reason)):
            return
        because = f" ({reason})" if reason else ""
        text = f"{VERDICT_MARKS[verdict]} {self._name(rows)}: {verdict}{because}"
        browser.select(rows[-1])
        following = next(browser.unvetted(), None) if first_look else browser.neighbour(1)
        if following not in (None, browser.current):
            browser.select(following)
        else:
            text += (
                ". No unvetted spectra are left in this list." if first_look else ". End of list."
            )
        self._said(text)

    def clear(self, rows: Sequence[int]) -> None:
        """Take the verdict off rows. Their notes stay."""
        self._amend(rows, verdict="", reason="", tts_class="")

    def override(self, rows: Sequence[int], tts_class: str) -> None:
        """Call rows CTTS or WTTS whatever the model says; a second time gives the call back."""
        already = all(self._browser.verdict(row).tts_class == tts_class for row in rows)
        if self.undisputed(rows):
            self._amend(rows, tts_class="" if already else tts_class)

    def undisputed(self, rows: Sequence[int]) -> bool:
        """Tell whether rows may be amended. Any entry settles a dispute, so only a verdict may."""
        if any(standing.disputed for standing in filter(None, map(self._browser.standing, rows))):
            self._said("Reviewers disagree here. Give your verdict first.")
            return False
        return True

    def annotate(self, row: int, spectrum: bytes, note: str) -> None:
        """Set the note of the spectrum that was on screen when the note was begun."""
        standing = self._browser.standings.get(spectrum)
        before = standing.verdict if standing else Verdict()
        if note != before.note:
            self._record({replace(before, note=note): [spectrum]}, [row])

    def undo(self) -> None:
        """Cancel the last step, and go to its spectrum."""
        self._cancel(self.done, self.undone, "Undone")

    def redo(self) -> None:
        """Cancel the last undo."""
        self._cancel(self.undone, self.done, "Redone")

    def _amend(self, rows: Sequence[int], **changes: str) -> list[int]:
        """Change fields of the verdicts of those rows that were loaded, and return the rows."""
        ids, groups = self._spectra.ids, dict[Verdict, list[bytes]]()
        rows = [row for row in rows if row in ids]
        for row in rows:
            said = replace(self._browser.verdict(row), reviewer="", time="", **changes)
            if ids[row] not in groups.setdefault(said, []):
                groups[said].append(ids[row])
        return rows if rows and self._record(groups, rows) else []

    def _record(self, groups: dict[Verdict, list[bytes]], rows: list[int]) -> bool:
        assert self._project
        step = _Step([], rows)
        try:
            for said, spectra in groups.items():
                signed = replace(said, reviewer=self.reviewer)
                step.edits.append(self._project.log.record(spectra, signed))
        except ProjectError as error:
            self._problem(f"The verdict was not saved. {error}")
        if step.edits:
            self.done.append(step)
            self.undone.clear()
            self._announce(rows)
            self.recorded(rows)
        return len(step.edits) == len(groups)

    def _cancel(self, source: list[_Step], target: list[_Step], word: str) -> None:
        if not (source and self._project):
            return
        step = source[-1]
        try:
            edits = [self._project.undo(edit, self.reviewer) for edit in step.edits]
        except ProjectError as error:
            self._problem(str(error))
            return
        target.append(source.pop()._replace(edits=edits))
        self._announce(step.rows)
        self._browser.reveal(step.rows[0])
        self._said(f"{word}: {self._name(step.rows)}")

    def _announce(self, rows: list[int]) -> None:
        browser = self._browser
        before = [browser.verdict(row).tts_class for row in rows]
        browser.verdicts_changed()
        # The override is part of the stored flag_CTTS, which filters and plots read.
        if before != [browser.verdict(row).tts_class for row in rows]:
            browser.verdicts_changed(stale=rows)
        self.changed()

    def _name(self, rows: Sequence[int]) -> str:
        return star_name(self._browser.text(rows[0])) if len(rows) == 1 else f"{len(rows)} spectra"
