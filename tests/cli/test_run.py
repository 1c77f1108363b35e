import csv
import io
import json
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import minigds
from minigds.cli import formats
from minigds.cli.directives import directives
from minigds.cli.options import byte_size
from minigds.values.text import literal


def rows(done):
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def test_a_table_aligns_wide_characters_and_keeps_text_as_text(run):
    done = run(
        "UNWIND [['日本', 1], ['[red]\\u001b\\u009b', null]] AS r RETURN r[0] AS s, r[1] AS n"
    )
    assert done.stdout.splitlines() == [
        "┌─────────────────────┬──────┐",
        "│ s                   │    n │",
        "├─────────────────────┼──────┤",
        '│ "日本"              │    1 │',
        '│ "[red]\\u001B\\u009B" │ null │',
        "└─────────────────────┴──────┘",
        "2 rows",
    ]


def test_one_huge_cell_does_not_pad_every_row(db):
    result = db.run("UNWIND [$big] + range(1, 1000) AS x RETURN x", big="x" * 100_000)
    assert len("".join(formats.table(result.batch))) < 600_000


@pytest.mark.parametrize("name", ["table", "vertical", "csv", "json"])
@pytest.mark.parametrize("count", [0, 8192, 20_000])
def test_every_row_is_printed_once(run, name, count):
    done = run(f"UNWIND range(1, {count}) AS i RETURN i AS `%d`, 'row_' + i AS s", "--format", name)
    assert done.stdout.count("row_") == count
    if name == "json":
        assert rows(done) == [{"%d": i, "s": f"row_{i}"} for i in range(1, count + 1)]
    if name == "table":
        assert len({len(line) for line in done.stdout.splitlines()[:-1]}) == 1
    if name == "vertical" and count:
        assert f"── row {count} ──" in done.stdout


def test_csv_text_never_becomes_a_formula(run):
    done = run(
        "RETURN '=1+1' AS `=h`, ' @x' AS b, '-2+3' AS c, '-2.5' AS d, -1 AS e, '' AS f, null AS g, "
        "'a;=1' AS h, [1, 'x'] AS i",
        *("--format", "csv"),
    )
    assert done.stdout.splitlines() == [
        "'=h,b,c,d,e,f,g,h,i",
        """'=1+1,' @x,'-2+3,-2.5,-1,"",,"a;=1","[1, ""x""]\"""",
    ]


LISTS = st.lists(st.none() | st.floats(-1e9, 1e9), max_size=3)
COLUMNS = st.one_of(
    st.lists(st.none() | kind, min_size=1)
    for kind in (st.text(), st.floats(), st.integers(-(2**63), 2**63 - 1), st.booleans(), LISTS)
)


@given(COLUMNS)
def test_other_readers_get_the_values_back(values):
    with minigds.connect() as db:
        batch = db.run("UNWIND $values AS v RETURN v, 0 AS n", values=values).batch
    read = json.loads("".join(formats.json(batch)), parse_constant=pytest.fail)
    cells = list(csv.reader(io.StringIO("".join(formats.csv(batch)), newline="")))[1:]
    lines = "".join(formats.vertical(batch)).splitlines()[1::3]
    for value, row, (cell, _), line in zip(values, read, cells, lines, strict=True):
        if isinstance(value, str):
            assert row["v"] == value
            assert cell in (value, "'" + value)
            assert not cell.startswith(("=", "@", "\t"))
        else:
            assert repr(float(row["v"]) if isinstance(value, float) else row["v"]) == repr(value)
            assert line == f"v │ {literal(value)}"
            assert cell == ("" if value is None else literal(value))


def test_json_is_one_document_whatever_the_script(run):
    assert rows(run("CREATE ()", "--format", "json")) == []
    script = "CREATE p = (:A {x: 1})-[:R]->() RETURN p; CREATE (); RETURN [0.0 / 0.0] AS x;"
    nodes = [
        {"id": 0, "labels": ["A"], "properties": {"x": 1}},
        {"id": 1, "labels": [], "properties": {}},
    ]
    link = {"id": 0, "type": "R", "start": 0, "end": 1, "properties": {}}
    both = [[{"p": {"nodes": nodes, "relationships": [link]}}], [{"x": ["NaN"]}]]
    assert rows(run(script, "--format", "json")) == both
    assert rows(run(script * 3, "--format", "json", "--last")) == both[1]
    failed = run(script + "RETURN 1 AS one; RETURN 1 / 0", "--format", "json")
    assert (failed.exit_code, json.loads(failed.stdout)) == (1, [*both, [{"one": 1}]])


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("Goa", "Goa"), ("007", "007"), ("5", 5), ("-1.5", -1.5), ("true", True), ("", "")],
        *[("null", None), ('"5"', "5"), ("['a', 1]", ["a", 1]), ('{"a": {b: 1}}', {"a": {"b": 1}})],
        *[("a=b", "a=b"), ("2024-01-02", "2024-01-02"), ("O'Hare", "O'Hare"), ("NaN", "NaN")],
    ],
)
def test_param_option(run, text, value):
    assert rows(run("RETURN $p AS p", "--format", "json", "--param", f"p={text}")) == [{"p": value}]


@pytest.mark.parametrize(
    "form",
    [
        ":param p => 1 + 1",
        ":param p=>2;",
        ":param p: 2 // it's two",
        ":param `p` 2",
        ":PARAM 'p' => 2",
        ":param {p: 2}",
        ':params {\n  "q": ";",\n  "p": 2\n}',
        ":param q => [1,\n2]\n:param p => size($q)",
    ],
)
def test_param_command(run, form):
    assert rows(run(f"{form}\nRETURN $p AS p", "--format", "json")) == [{"p": 2}]


def test_parameters_are_listed_and_cleared(run):
    done = run(":param a => 'x'\n:params\n:param clear\n:param")
    assert done.stdout == 'a => "x"\nNo parameters are set.\n'


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("bom", ["", "\ufeff"])
def test_a_script_as_people_save_it(minigds_cli, run, ending, bom):
    lines = [":format json", "// it's; a comment", "RETURN 'é", "x' AS s", "// the end"]
    Path("s.cypher").write_bytes(saved := (bom + ending.join(lines)).encode())
    assert rows(minigds_cli("run", "s.cypher")) == rows(run(saved)) == [{"s": "é\nx"}]


def test_transactions_and_sourced_scripts(run):
    Path("sub dir").mkdir()
    Path("sub dir/a.cypher").write_text(":begin\nCREATE (:A);\n:source b.cypher\n:commit")
    Path("sub dir/b.cypher").write_text("CREATE (:B)")
    script = (
        ":source 'sub dir/a.cypher';\n:begin\nCREATE (:Undone);\n:rollback\n"
        ":auto UNWIND [1] AS i\nCALL { CREATE (:C) } IN TRANSACTIONS;\n:begin\nCREATE (:Open);"
    )
    done = run(script, "--db", "g.db")
    assert done.exit_code == 1
    assert "ended inside a transaction" in done.stderr
    assert run(":exit\nCREATE (:Late)", "--db", "g.db").exit_code == 0
    with minigds.connect("g.db") as db:
        assert db.run("MATCH (n) RETURN labels(n)[0]").value() == ["A", "B", "C"]


def test_schema_and_graphs(run):
    done = run(
        "CREATE (:A {x: 1, y: 1})-[:`R S` {w: 1}]->(:A {x: 2}), ({z: 1});"
        "CREATE INDEX byX FOR (a:A) ON (a.x); CALL gds.graph.project('g', 'A', '*');"
        ":schema\n:graphs",
        "--last",
    )
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert lines[:7] == [
        *["(:A) 2 nodes", "x", "y on 1", "() 1 node", "z", "[:`R S`] 1 relationship", "w"]
    ], done.stderr
    assert "byX" in lines[7]
    assert '│ "g" │ 2 │ 1 │' in lines[11]
    assert run(":schema").stdout == "The database is empty.\n"


@pytest.mark.parametrize(
    ("script", "options", "message"),
    [
        ("RETURN 1;\nRETRN 2", [], "(line 2, column 1)\nRETRN 2\n^"),
        ("RETURN 1;\n\nRETURN 1 / 0", [], "line 3"),
        ("RETURN 'é'".encode("utf-16"), [], "Save the script as UTF-8"),
        (b"RETURN 1;\nRETURN '\xe9'", [], "Line 2 of the input is not UTF-8"),
        ("RETURN `\x1b[2J`", [], "\\u001B[2J"),
        (":comit", [], "Did you mean `:commit`?"),
        (":commit", [], "No transaction is open"),
        (":begin now", [], "takes nothing"),
        (":source", [], "`:source FILE`"),
        (":source nowhere", [], "Cannot use nowhere: No such file"),
        (":param p = 1", [], ":param name => value"),
        (":format xml", [], "Choose from"),
        (":help gds.wcx", [], "Did you mean `gds.wcc`?"),
        ("RETURN 1", ["--param", "p=[oops]"], "In --param p."),
        ("RETURN 1", ["--db", "no/g.db"], "does not exist"),
        ("CREATE ()", ["--read-only"], "read-only"),
        ("UNWIND range(1, 9999999) AS i RETURN i", ["--memory-limit", "1MB"], "memory limit"),
        ("UNWIND range(1, 9999999) AS i RETURN sum(i)", ["--timeout", "1e-6"], "time-out"),
    ],
)
def test_failures_are_short_messages(run, script, options, message):
    done = run(script, *options)
    assert done.exit_code == 1
    assert message in done.stderr


def test_a_script_cannot_source_itself(minigds_cli):
    Path("a.cypher").write_text("\n:source a.cypher")
    assert "line 2 of a.cypher" in minigds_cli("run", "a.cypher").stderr


@pytest.mark.parametrize(
    "arguments", [["dmeo"], ["s.cypher"], ["run", "missing", "--db", "g.db"], ["--param", "p"]]
)
def test_a_wrong_command_line_creates_no_database(minigds_cli, tmp_path, arguments):
    assert minigds_cli(*arguments).exit_code == 2
    assert not list(tmp_path.iterdir())


def test_sizes():
    assert list(map(byte_size, ["10", "2GB", "1.5 kib", "3m"])) == [10, 2 << 30, 1536, 3 << 20]
    for text in ("0", "-1GB", "GB", "2 parsecs"):
        with pytest.raises(ValueError, match="not a size"):
            byte_size(text)


def test_every_command_has_help_and_docs(run, minigds_cli):
    docs = Path(__file__).parents[2] / "docs"
    manual = "".join(page.read_text("utf-8") for page in docs.glob("*.md"))
    for name, found in directives().items():
        assert found.summary
        assert found.summary in run(f":help {name}").stdout
        assert f"`:{name}" in manual
    assert "demo" in minigds_cli("--help").stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and pipes")
@pytest.mark.parametrize("status", [130, 141], ids=["Ctrl-C", "closed pipe"])
def test_being_stopped_leaves_no_traceback(process, status):
    child = process()
    child.stdin.write("RETURN 1; UNWIND range(1, 500000) AS i RETURN i")
    child.stdin.close()
    child.stdout.readline()
    if status == 130:
        child.send_signal(signal.SIGINT)
        child.stdout.read()
    child.stdout.close()
    assert child.stderr.read().strip() == ("Interrupted." if status == 130 else "")
    assert child.wait() == status
