import subprocess
import sys

import pytest

import spectt
from spectt.cli import COMMANDS, run


def test_help_lists_every_command_without_loading_numpy():
    script = "import sys, spectt.cli; spectt.cli.run(['--help']); sys.exit('numpy' in sys.modules)"
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert all(command.encode() in shown.stdout for command in COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command, capsys):
    assert run([command, "--help"]) == 0
    assert f"spectt {command}" in capsys.readouterr().out


def test_version(capsys):
    assert run(["--version"]) == 0
    assert capsys.readouterr().out.strip() == spectt.__version__


def test_bad_usage_exits_with_2(capsys):
    assert run(["classify", "spectra", "--workers", "many"]) == 2
    assert "--workers" in capsys.readouterr().err


def test_a_misspelt_command_does_not_open_the_window(capsys):
    assert run(["clasify", "spectra"]) == 1
    assert "spectt classify" in capsys.readouterr().err
