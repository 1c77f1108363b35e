import stat
import sys

import pytest

import minigds

ENDLESS = "UNWIND range(1, 100000) AS a UNWIND range(1, 100000) AS b WITH a WHERE b < 0 RETURN a"


def test_typing_completing_and_history(terminal, tmp_path):
    shell = terminal("g.db")
    shell.type("CREATE (:Airport {name: 'a;\nb'})\n")
    shell.wait_until(lambda text: text.count("...>") == 2)
    shell.type(";\n")
    shell.wait_for_prompt("1 node created, 1 property set, 1 label added (")
    shell.type("MATCH (n:Air\t")
    shell.wait_for("MATCH (n:Airport")
    line = shell.screen.buffer[shell.screen.cursor.y]
    assert line[len("minigds> ")].fg == "blue"
    shell.type(") RETURN n.name;\n")
    shell.wait_for_prompt('│ "a;\\nb" │')
    shell.type("RETRN 1;\n")
    assert "Traceback" not in shell.wait_for_prompt("Did you mean `RETURN`?")
    shell.type("exit\n")
    assert shell.status() == 0
    if sys.platform == "linux":
        assert stat.S_IMODE((tmp_path / "state/minigds/history").stat().st_mode) == 0o600

    shell = terminal("g.db")
    shell.type("\x12n.na")
    shell.wait_for("MATCH (n:Airport) RETURN n.name;")
    shell.type("\n\n")
    shell.wait_for_prompt('│ "a;\\nb" │')
    shell.type("\x04")
    assert shell.status() == 0


def test_ctrl_c_cancels_the_query_and_keeps_the_shell(terminal):
    shell = terminal("g.db")
    shell.type(":begin\n")
    shell.wait_for_prompt(prompt="minigds#")
    shell.type(f"CREATE (:Kept); CREATE (:Lost) WITH 1 AS one {ENDLESS}; CREATE (:Never);\n")
    shell.wait_for("━")  # the progress bar
    shell.type("\x03")
    screen = shell.wait_for_prompt("Not run: 1 later statement.", "minigds#")
    assert "Cancelled." in screen
    assert "━" not in screen
    shell.type("half typed\x03:commit\n")
    shell.wait_for_prompt("Committed")
    shell.type(":begin\nCREATE (:Uncommitted);\n:exit\n")
    assert shell.status() == 0
    with minigds.connect("g.db") as db:
        assert db.run("MATCH (n) RETURN labels(n)").value() == [["Kept"]]


@pytest.mark.parametrize("marked", [True, False], ids=["bracketed", "as keys"])
def test_a_pasted_tutorial_runs_whole_and_is_not_paged_midway(terminal, marked):
    shell = terminal(pager="sed s/^/paged/")
    text = (
        "// it's a start;\n:param n => 60\nUNWIND range(1, $n) AS i\n\n\tRETURN\ti;\n"
        "RETURN 'the' + 'end' AS last; // done"
    )
    shell.paste(text) if marked else shell.type(text)
    shell.type("\n")
    screen = shell.wait_for_prompt('"theend"')
    assert "60 rows" in screen
    assert "paged" not in screen


def test_tall_results_are_paged_and_wide_ones_turn_vertical(terminal):
    shell = terminal(columns=40, rows=20, pager="sed s/^/paged/")
    shell.type("UNWIND range(1, 30) AS i RETURN i;\n")
    assert "paged│ 30 │" in shell.wait_for_prompt("30 rows")
    shell.type(f"RETURN '{'x' * 25}' AS a, '{'y' * 25}' AS b\x1b\n")
    assert f'── row 1 ──\na │ "{"x" * 25}"' in shell.wait_for_prompt("1 row")
    shell.type(":format csv\nRETURN '\\u001b[2J' AS wipe;\n")
    shell.wait_for_prompt("wipe\n\\u001B[2J")
