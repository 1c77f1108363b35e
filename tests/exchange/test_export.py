import csv
import math
import os
import random
import sqlite3
from pathlib import Path

import networkx as nx
import pytest
from pyarrow import parquet

import minigds
from minigds.store.schema_text import quoted
from minigds.values.vectors import FEW_ROWS

NAMES = ["id", "ID", "src", "dst", "type", "labels", "a b", "a_b", "x`y", 'q"[]', "é", "É", "rowid"]
NAMES += ["_Dumped", "_dumped_id", "match", "a;b"]
VALUES = [
    ["0", "-9223372036854775808", "9223372036854775807"],
    ["1.0", "0.0/0.0", "-0.0", "1.0/0.0", "-1.0/0.0", "1e-300", "0.1"],
    ["true", "false"],
    ["''", "'007'", "'NaN'", r"'a\\u0041\"\';\n\r\u0000é😀'", "'=1+1'"],
    ["date('2020-02-29')", "date('-0044-03-15')", "date('+12345-01-01')"],
    [
        "datetime('2020-10-25T02:30+01:00[Europe/Berlin]')",
        "datetime('2020-01-01T00:00:00.000000001Z')",
    ],
    ["localdatetime('2020-01-01T10:00')"],
    ["time('10:00-03:30')"],
    ["localtime('23:59:59.5')"],
    [
        "duration('P1Y2M3DT4.5S')",
        "duration({months: -1, days: 2, seconds: -0.25})",
        "duration('PT0S')",
    ],
    ["point({x: 1.5, y: -2})", "point({latitude: 1, longitude: 2, height: 3})"],
]
SCHEMA = """CREATE CONSTRAINT `one; two` FOR (n:Other) REQUIRE n.k IS UNIQUE;
    CREATE CONSTRAINT typed FOR ()-[r:Other]-() REQUIRE r.k IS :: LIST<INTEGER NOT NULL>;
    CREATE INDEX both FOR (n:id) ON (n.`a b`, n.src)"""


def random_graph(path, seed):
    rng = random.Random(seed)
    size, keys = [0, 1, 5, 40, FEW_ROWS - 1, FEW_ROWS][seed % 6], rng.sample(NAMES, 8)
    kinds = {key: rng.choices(VALUES, k=rng.choice([1, 1, 3])) for key in keys}
    listed = {key: rng.choice([0, 0, 0.3, 1]) for key in keys}

    def value(key):
        pool = rng.choice(kinds[key])
        if rng.random() < listed[key]:
            return f"[{', '.join(rng.choices(pool, k=rng.randrange(3)))}]"
        return rng.choice(pool)

    def properties():
        return ", ".join(f"{quoted(k)}: {value(k)}" for k in keys if rng.random() < 0.7)

    def names(count):
        return "".join(f":{quoted(name)}" for name in rng.sample(NAMES[:9], count))

    parts = [f"(n{n}{names(rng.randrange(3))} {{{properties()}}})" for n in range(size)]
    for _ in range(size):
        a, b = rng.randrange(size), rng.randrange(size)
        parts.append(f"(n{a})-[{names(1)} {{{properties()}}}]->(n{b})")
    with minigds.connect(path) as db:
        db.run_script(
            f"CREATE (:Gone {{gone: 1}})-[:GONE]->(); MATCH (n) DETACH DELETE n; {SCHEMA}"
        )
        if parts:
            db.run(f"CREATE {', '.join(parts)}")


def contents(path):
    with minigds.connect(path) as db:
        nodes = [n for (n,) in db.run("MATCH (n) RETURN n ORDER BY id(n)").values()]
        place = {node.id: row for row, node in enumerate(nodes)}
        links = db.run("MATCH (a)-[r]->(b) RETURN id(a), id(b), r").values()
        return (
            [repr((sorted(n.labels), sorted(n.items()))) for n in nodes],
            sorted(repr((place[a], place[b], r.type, sorted(r.items()))) for a, b, r in links),
            [
                db.run(f"SHOW {it} YIELD createStatement").values()
                for it in ("INDEXES", "CONSTRAINTS")
            ],
        )


@pytest.mark.parametrize("seed", range(18))
def test_exports_come_back_intact(cli, seed):
    random_graph("g.db", seed)
    expected = contents("g.db")
    for kind in ("sqlite", "parquet", "cypher"):
        cli(f"export g.db --to {kind} -o {kind}")
        cli("run cypher --db cypher.db" if kind == "cypher" else f"import {kind}.db {kind}")
        assert contents(f"{kind}.db") == expected, kind
    cli("export g.db --to csv")


def test_bytes_and_floats_that_sqlite_lacks(cli):
    with minigds.connect("g.db") as db:
        db.run("UNWIND $all AS v CREATE ({v: v})", all=[b"\0\xff", math.nan, -0.0, 0.0, [math.inf]])
    for kind in ("sqlite", "parquet"):
        cli(f"export g.db --to {kind} -o {kind}")
        cli(f"import {kind}.db {kind}")
        assert contents(f"{kind}.db") == contents("g.db")
    before = sorted(Path().iterdir())
    assert "byte array" in cli("export g.db --to cypher", fails=True)
    assert {file for file in Path().iterdir() if not file.name.startswith("g.db")} <= set(before)


def test_other_tools_read_the_exports(cli, rows):
    rows("CREATE (:A:B {name: '=cmd()', id: -1})-[:R {w: 0.5}]->({name: '<&>'})")
    for kind in ("sqlite", "parquet", "csv", "graphml"):
        cli(f"export g.db --to {kind} -o {kind}")
    link = {"src": 0, "dst": 1, "type": "R", "w": 0.5}
    assert parquet.read_table("parquet/relationships.parquet").to_pylist() == [link]
    plain = sqlite3.connect("sqlite")
    assert plain.execute("SELECT id, labels, id_2 FROM nodes").fetchone() == (0, '["A", "B"]', -1)
    plain.close()
    lines = Path("csv/nodes.csv").read_text().splitlines()
    assert next(csv.DictReader(lines)) == {
        "id": "0",
        "labels": "A:B",
        "name": "'=cmd()",
        "id_2": "-1",
    }
    assert nx.read_graphml("graphml").nodes["1"]["name"] == "<&>"
    Path("graphml").rename("g.graphml")
    cli("import back.db g.graphml")
    assert contents("back.db") == contents("g.db")


def test_nothing_is_overwritten_unasked(cli, rows):
    rows("CREATE ()")
    assert "--force" in cli("export g.db --to cypher", fails=True, g_cypher="mine")
    assert Path("g.cypher").read_text() == "mine"
    assert "itself" in cli("export g.db --to sqlite -o g.db --force", fails=True)
    assert "--force" in cli("export g.db --to csv -o .", fails=True)
    cli("export g.db --to csv -o . --force")
    assert Path("g.cypher").read_text() == "mine"
    assert Path("nodes.csv").read_text() == "id,labels\n0,\n"


@pytest.mark.parametrize("size", [FEW_ROWS - 1, FEW_ROWS, 65_537])
def test_lists_with_gaps_come_back_at_any_size(cli, rows, size):
    rows(f"UNWIND range(1, {size}) AS i CREATE ({{i: i, v: CASE WHEN i % 3 > 0 THEN [i, 1] END}})")
    wrong = "MATCH (n) RETURN count(n), count(n.v), sum(n.v[0] - n.i), sum(n.v[1])"
    filled = size - size // 3
    for kind in ("sqlite", "parquet"):
        cli(f"export g.db --to {kind} -o {kind}")
        cli(f"import {kind}.db {kind}")
        with minigds.connect(f"{kind}.db") as db:
            assert db.run(wrong).values() == [[size, filled, 0, filled]]


@pytest.mark.parametrize("kind", ["sqlite", "parquet", "csv", "graphml", "cypher"])
def test_a_large_integer_beside_a_float_and_a_gap_keeps_its_digits(cli, rows, kind):
    rows("UNWIND [9007199254740993, 0.5, null] AS v CREATE ({v: v})")
    cli(f"export g.db --to {kind} -o out")
    if kind in ("sqlite", "parquet"):
        cli("import back.db out")
        assert contents("back.db") == contents("g.db")
    else:
        assert "9007199254740993" in Path("out/nodes.csv" if kind == "csv" else "out").read_text()


@pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes")
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644])
def test_an_export_is_as_private_as_its_database(cli, rows, mode):
    rows("CREATE ()")
    Path("g.db").chmod(mode)
    Path("out").mkdir()
    Path("out/plain").touch()
    usual = Path("out/plain").stat().st_mode & 0o777
    for kind in ("sqlite", "parquet", "csv", "graphml", "cypher"):
        cli(f"export g.db --to {kind} -o out/{kind}")
    written = [path for path in Path("out").rglob("*") if path.name != "plain"]
    assert {path.stat().st_mode & 0o777 for path in written if path.is_file()} == {usual & mode}
    assert all(not path.stat().st_mode & 0o044 & ~mode for path in written)
    Path("out/cypher").chmod(0o600)
    cli("export g.db --to cypher -o out/cypher --force")
    assert Path("out/cypher").stat().st_mode & 0o777 == 0o600
