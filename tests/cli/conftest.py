import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from minigds.cli import main
from tests.cli.terminal import Terminal

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)


@pytest.fixture
def minigds_cli():
    """Runs the command in this process."""
    return lambda *arguments, input=None: CliRunner().invoke(
        main, list(map(str, arguments)), input=input, catch_exceptions=False
    )


@pytest.fixture
def run(minigds_cli):
    """`minigds run` on a script given as text or bytes."""
    return lambda script, *options: minigds_cli("run", *options, input=script)


@pytest.fixture
def process():
    """Starts the command as a process of its own, with pipes."""
    started = []

    def start(*arguments, python=()):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, *python, "-m", "minigds", *arguments]
        started.append(subprocess.Popen(command, encoding="utf-8", **pipes))
        return started[-1]

    yield start
    for child in started:
        child.kill()
        child.wait()


@pytest.fixture
def terminal():
    """Starts the shell in a pseudo-terminal."""
    if sys.platform == "win32":
        pytest.skip("needs a pseudo-terminal")
    opened = []

    def start(*arguments, **options):
        opened.append(Terminal(list(map(str, arguments)), **options))
        return opened[-1]

    yield start
    for one in opened:
        one.child.close(force=True)
