from pathlib import Path

import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from minigds.cli.completion import CypherCompleter
from minigds.cli.printer import Printer
from minigds.cli.session import Session

PLUGIN = """
import minigds

@db.function("my.shout")
def shout(text: str) -> str:
    "Makes it loud."
    return text.upper()

@db.algorithm("my.rank")
def rank(graph: minigds.Graph, max_hops: int = 2) -> list[int]: ...
"""


@pytest.fixture(autouse=True)
def plugin(own_folder, monkeypatch):
    monkeypatch.syspath_prepend("unused")  # so that the path is restored
    Path("mine.py").write_text(PLUGIN)


@pytest.mark.parametrize("command", [["run", "--db"], ["shell"]])
def test_a_plugin_serves_queries_and_help(minigds_cli, command):
    script = "CREATE (n {k: my.shout('hey')}) RETURN n.k;\n:help my.shout\n:help my.rank"
    shown = minigds_cli(*command, "new.db", "--plugin", "mine.py", input=script).stdout
    for words in ("HEY", "Makes it loud.", "my.rank.mutate(", "maxHops: Integer, default 2"):
        assert words in shown


@pytest.mark.parametrize(
    ("code", "words"),
    [("\n1 / 0", "division by zero (mine.py, line 2)"), ("def", "line 1"), ("db = 1", "assigns")],
)
def test_a_faulty_plugin_is_reported(run, code, words):
    Path("mine.py").write_text(code)
    result = run("RETURN 1", "--plugin", "mine.py")
    assert result.exit_code == 1
    assert words in result.stderr


def test_completion_knows_a_plugins_names(db):
    db.load_plugin("mine.py")
    completer = CypherCompleter(Session(db, Printer("table")))
    for typed, offered in [
        ("RETURN my.s", "my.shout"),
        ("CALL my.rank.w", "my.rank.write"),
        ("CALL my.rank.stream('g', {max", "maxHops"),
    ]:
        assert [c.text for c in completer.get_completions(Document(typed), CompleteEvent())] == [
            offered
        ]
