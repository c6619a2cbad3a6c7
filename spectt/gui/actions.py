"""Every action, declared once. Menus, keys, the key list and the manual's table come from here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

from spectt.columns import ALL_INDICES, PAPER_INDICES
from spectt.figures.scene import SMOOTHING
from spectt.gui import commands
from spectt.gui.state.query import GROUPS
from spectt.gui.theme import THEMES
from spectt.project import REASONS

if TYPE_CHECKING:
    from spectt.gui.window import Window

Needs = Literal["nothing", "project", "row", "undo", "redo", "batch", "job", "question"]
_FAR = 1 << 40


@dataclass(frozen=True)
class Action:
    """Something that the user can do.

    Attributes
    ----------
    keys
        Qt's portable names, apart by spaces. Ctrl is Command on macOS.
    needs
        What there has to be for it to be enabled.
    checked
        For a switch or a choice, whether it is on.
    repeats
        Whether holding the key repeats it. No verdict does.
    """

    name: str
    text: str
    run: Callable[["Window"], object]
    keys: str = ""
    needs: Needs = "project"
    checked: Callable[["Window"], bool] | None = None
    repeats: bool = False


@dataclass(frozen=True)
class Menu:
    """A menu; None stands for a separator."""

    text: str
    items: tuple["Action | Menu | None", ...]

    def actions(self) -> Iterator[Action]:
        """Yield its actions, and those of its submenus."""
        for item in filter(None, self.items):
            yield from item.actions() if isinstance(item, Menu) else (item,)


def _verdict(name: str, text: str, key: str, verdict: str, reason: str = "") -> Action:
    return Action(name, text, lambda w: w.bench.judge(verdict, reason), key, "row")


def _class(name: str) -> Action:
    def run(w: "Window") -> None:
        w.session.vetting.override(w.bench.targets(), name)

    return Action(name, f"Call it {name}, or take that back", run, name[0], "row")


def _step(name: str, text: str, keys: str, step: int) -> Action:
    return Action(name, text, lambda w: w.session.browser.step(step), keys, repeats=True)


def _group(name: str, key: str) -> Action:
    def run(w: "Window") -> None:
        w.session.browser.ask(group=name, picked=None)

    text = GROUPS[name].label
    return Action(
        f"show_{name}", text, run, key, checked=lambda w: w.session.browser.query.group == name
    )


def _choice(name: str, text: str, option: str, value: object, key: str = "") -> Action:
    def checked(w: "Window") -> bool:
        return bool(getattr(w.bench.view.options, option) == value)

    return Action(name, text, lambda w: w.bench.set_view(**{option: value}), key, checked=checked)


def _switch(option: str, text: str, key: str = "") -> Action:
    def checked(w: "Window") -> bool:
        return bool(getattr(w.bench.view.options, option))

    def run(w: "Window") -> None:
        w.bench.set_view(**{option: not checked(w)})

    return Action(option, text, run, key, checked=checked)


def _cycle(option: str, values: tuple[object, ...], w: "Window") -> None:
    now = getattr(w.bench.view.options, option)
    following = values[(values.index(now) + 1) % len(values)] if now in values else values[0]
    w.bench.set_view(**{option: following})


def _theme(name: str) -> Action:
    return Action(
        name,
        name.capitalize(),
        lambda w: w.set_theme(name),
        "",
        "nothing",
        lambda w: w.theme == name,
    )


def _model(name: str, text: str) -> Action:
    def run(w: "Window") -> None:
        w.analysing.set_model(name)

    return Action(name, text, run, "", "nothing", lambda w: w.session.model == name)


_BANDS = {"No bands": (), "The paper's nine": PAPER_INDICES, "All 75": ALL_INDICES}
_GROUP_KEYS = {"candidates": "Ctrl+1", "all": "Ctrl+2", "unsure": "Ctrl+3", "disputed": "Ctrl+4"}

#: Filled as the user opens projects.
RECENT = Menu("Recent projects", ())

MENUS = (
    Menu(
        "&File",
        (
            Action("open_folder", "Open folder…", commands.open_folder, "Ctrl+Shift+O", "nothing"),
            Action("open", "Open files or a project…", commands.open_files, "Ctrl+O", "nothing"),
            RECENT,
            Action("demo", "Open the demo", lambda w: w.analysing.open_demo(), "", "nothing"),
            Action("catalogue", "Add a catalogue…", commands.add_catalogue),
            None,
            Action("save_as", "Save project as…", commands.save_as, "Ctrl+S Ctrl+Shift+S"),
            Action("merge", "Merge projects…", commands.merge),
            None,
            Action("export", "Export…", commands.export, "Ctrl+E"),
            Action("figure", "Save figure of the spectrum…", commands.save_figure, "Ctrl+P", "row"),
            Action("diagram", "Save figure of the population…", commands.save_diagram),
            None,
            Action("close", "Close project", lambda w: w.session.use(None), "Ctrl+W"),
            Action("quit", "Quit", lambda w: w.close(), "Ctrl+Q", "nothing"),
        ),
    ),
    Menu(
        "V&et",
        (
            _verdict("accept", "Accept", "A", "accept"),
            _verdict("reject", "Reject", "R", "reject"),
            _verdict("unsure", "Unsure", "U", "unsure"),
            None,
            *(
                _verdict(why, f"Reject: {why}", str(key), "reject", why)
                for key, why in enumerate(REASONS, 1)
            ),
            None,
            _class("CTTS"),
            _class("WTTS"),
            Action("note", "Write a note", lambda w: w.bench.panel.begin_note(), "N", "row"),
            Action(
                "clear",
                "Clear the verdict",
                lambda w: w.session.vetting.clear(w.bench.targets()),
                "Del Backspace",
                "row",
            ),
            None,
            Action("undo", "Undo", lambda w: w.session.vetting.undo(), "Z Ctrl+Z", "undo"),
            Action(
                "redo",
                "Redo",
                lambda w: w.session.vetting.redo(),
                "Shift+Z Ctrl+Shift+Z Ctrl+Y",
                "redo",
            ),
            None,
            Action("audit", "Audit under the threshold", lambda w: w.session.start_audit()),
            Action("agreement", "Reviewers' agreement…", commands.show_agreement),
            Action("reviewer", "Reviewer's name…", commands.set_reviewer, "", "nothing"),
        ),
    ),
    Menu(
        "&Go",
        (
            _step("next", "Next spectrum", "Right Down Space", 1),
            _step("previous", "Previous spectrum", "Left Up", -1),
            Action("unvetted", "Next unvetted", commands.next_unvetted, "J", repeats=True),
            _step("page_down", "Twenty on", "PgDown", 20),
            _step("page_up", "Twenty back", "PgUp", -20),
            _step("first", "First", "Home", -_FAR),
            _step("last", "Last", "End", _FAR),
            None,
            Action("search", "Search", lambda w: w.bench.filters.begin_search(), "/ Ctrl+F"),
            Menu("Show", tuple(_group(name, _GROUP_KEYS.get(name, "")) for name in GROUPS)),
            Action(
                "only_unvetted",
                "Unvetted only",
                commands.toggle_unvetted,
                "V",
                checked=lambda w: w.session.browser.query.unvetted,
            ),
            Action("limits", "Limit Teff, S/N and probability…", commands.set_limits, "Ctrl+L"),
            Action(
                "escape",
                "Leave the text box, lasso or audit",
                lambda w: w.escape(),
                "Esc",
                "nothing",
            ),
            None,
            Action("simbad", "Open in SIMBAD", partial(commands.look_up, "simbad"), "I", "row"),
            Action(
                "aladin", "Open in Aladin", partial(commands.look_up, "aladin"), "Shift+I", "row"
            ),
            Action("samp", "Send the table to TOPCAT", commands.send_table, "Ctrl+T"),
        ),
    ),
    Menu(
        "&View",
        (
            Menu(
                "Bands",
                (
                    *(_choice(text, text, "bands", bands) for text, bands in _BANDS.items()),
                    Action("choose_bands", "Choose…", commands.choose_bands),
                    None,
                    Action(
                        "bands",
                        "Next set of bands",
                        partial(_cycle, "bands", (*_BANDS.values(),)),
                        "B",
                    ),
                ),
            ),
            Menu(
                "Smoothing",
                (
                    *(
                        _choice(f"smooth_{n}", f"{n} px" if n else "None", "smoothing", n)
                        for n in SMOOTHING
                    ),
                    None,
                    Action(
                        "smoothing", "Next smoothing", partial(_cycle, "smoothing", SMOOTHING), "S"
                    ),
                ),
            ),
            _switch("template", "Best template", "T"),
            _switch("errors", "Errors"),
            _switch("line_names", "Line names", "L"),
            _switch("rest_frame", "Rest frame", "F"),
            Action(
                "epochs",
                "Other epochs",
                commands.toggle_epochs,
                "E",
                checked=lambda w: w.session.spectra.overlay_epochs,
            ),
            None,
            Action("zoom_in", "Zoom in", lambda w: w.bench.view.zoom(1.5), "+ =", repeats=True),
            Action("zoom_out", "Zoom out", lambda w: w.bench.view.zoom(1 / 1.5), "-", repeats=True),
            Action("reset_zoom", "Reset zoom", lambda w: w.bench.view.reset_zoom(), "0"),
            None,
            Action("tab", "Next diagram", lambda w: w.bench.next_tab(), "D"),
            Action(
                "sheet",
                "Large contact sheet",
                lambda w: w.bench.toggle_sheet(),
                "G",
                checked=lambda w: w.bench.view.isHidden(),
            ),
            Menu("Theme", tuple(map(_theme, THEMES))),
            Action("layout", "Reset layout", lambda w: w.bench.reset_layout()),
        ),
    ),
    Menu(
        "&Analysis",
        (
            _model("refined", "Refined model"),
            _model("paper", "The paper's model"),
            Action(
                "own_model",
                "Your own model…",
                commands.load_model,
                "",
                "nothing",
                lambda w: w.session.model not in ("refined", "paper"),
            ),
            Action("prior", "Prior…", commands.set_prior, "", "nothing"),
            Action("retrain", "Retrain from my verdicts…", lambda w: w.analysing.retrain()),
            None,
            Action("pause", "Pause or resume the batch", commands.pause, "P", "batch"),
            Action("cancel", "Cancel", commands.cancel, "", "job"),
            Action(
                "go_on", "Analyse what is new or missing", lambda w: w.analysing.analyse(), "F5"
            ),
            Action("answer", "Say how to read files…", commands.ask_question, "", "question"),
        ),
    ),
    Menu(
        "&Help",
        (
            Action("keys", "Keys", commands.show_keys, "? F1", "nothing"),
            Action("about", "About SpecTT", commands.show_about, "", "nothing"),
        ),
    ),
)

ACTIONS = {action.name: action for menu in MENUS for action in menu.actions()}


def key_list() -> dict[str, list[tuple[list[str], str]]]:
    """Return the keys and the text of each action that has a key, by menu."""
    return {
        menu.text.replace("&", ""): [
            (action.keys.split(), action.text.rstrip("…"))
            for action in menu.actions()
            if action.keys
        ]
        for menu in MENUS
    }
