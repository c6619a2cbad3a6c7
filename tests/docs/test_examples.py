"""Each page's examples run, in order, in a scratch folder that holds simulated ``spectra/``.

In a ``console`` block the lines that start with ``$`` are run, and in a ``python`` block all of
them. An example that cannot run there is marked ``sh`` or ``text``.
"""

import os
import re
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path
from textwrap import dedent

import pytest

from spectt.cli import run

ROOT = Path(__file__).parents[2]
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("models/**/*.md")),
]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def examples(page):
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        if block[1] in ("python", "console"):
            yield block[1], dedent(block[2]), text.count("\n", 0, block.start(2))


def run_command(line):
    """Return the exit code. Plain commands stay in this process, to save a start-up each."""
    words = shlex.split(line, comments=True)
    if words[0] == "spectt" and not re.search(r"[|<>*$&;]", line):
        return run(words[1:])
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    shell = ["bash", "-eo", "pipefail", "-c", line]
    return subprocess.run(shell, env=os.environ | {"PATH": path}, timeout=120).returncode


def run_page(page):
    names = {"__name__": "__main__"}
    for language, code, line_number in examples(page):
        if language == "python":
            exec(compile("\n" * line_number + code, page, "exec"), names)
        else:
            for line in re.findall(r"^\$ (.+)", code.replace("\\\n", " "), re.MULTILINE):
                assert run_command(line) == 0, f"{page.name}: {line}"


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture(scope="module")
def spectra(tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs") / "spectra"
    assert run(["simulate", str(folder)]) == 0
    return folder


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    def refuse(*_, **__):
        pytest.fail("An example that opens the window would never end: mark it as sh.")

    monkeypatch.setattr("spectt.gui.run", refuse)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=name_of)
def test_the_examples_run(page, scratch, spectra):
    shutil.copytree(spectra, scratch / "spectra")
    run_page(page)


@pytest.mark.parametrize(
    ("block", "failure"),
    [
        ("```python\nx = 0\n```\n```text\nskipped\n```\n```python\n1 / x\n```", ZeroDivisionError),
        ("```console\n$ spectt classify \\\n  --no-such-option\n```", AssertionError),
        ("- In a list:\n  ```console\n  $ false | cat\n  ```", AssertionError),
    ],
    ids=["python", "command", "pipe"],
)
def test_a_broken_example_is_caught(block, failure, scratch):
    (scratch / "page.md").write_text(block)
    with pytest.raises(failure):
        run_page(scratch / "page.md")


def test_links_within_the_project_lead_somewhere():
    broken = [
        f"{name_of(page)}: {target}"
        for page in PAGES
        for target in re.findall(r"\]\(([^)#:\s]+)[)#]", BLOCK.sub("", page.read_text("utf-8")))
        if not (page.parent / target).exists()
    ]
    assert not broken
