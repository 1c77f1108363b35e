import gzip
import sqlite3

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

import minigds

LINKS = "MATCH (a)-[r]->(b) RETURN a.name, b.name, r.weight ORDER BY id(r)"
EXPECTED = [["Ann", "Bob", 1.5], ["Bob", "Cy", 2.0]]
PEOPLE = "id,name\n1,Ann\n2,Bob\n3,Cy\n"


@pytest.mark.parametrize(
    "text",
    [
        "source,target,weight\nAnn,Bob,1.5\nBob,Cy,2",
        "\ufeffSource;Target;weight\r\nAnn;Bob;1,5\r\n;;\r\n\r\nBob;Cy;2\r\n",
        "a\tb\tweight\t\nAnn\tBob\t1.5\t\nBob\tCy\t2\t\n",
        "sep=|\nweight|dst|src\n1.5|Bob|Ann\n2|Cy|Bob\n",
        'source, target, weight \nAnn, "Bob", 1.5\n Bob , Cy, 2\n',
        "Friends,,\n\nsource,target,weight\nAnn,Bob,1.5\nBob,Cy,2\n",
        ",a,b,weight\n0,Ann,Bob,1.5\n1,Bob,Cy,2\n",
        "# friends\na b weight\nAnn Bob 1.5\nBob Cy 2\n",
        '{"a": "Ann", "b": "Bob", "weight": 1.5}\n\n{"b": "Cy", "a": "Bob", "weight": 2.0}\n',
    ],
)
def test_one_table_saved_in_many_ways(cli, rows, text):
    assert "Imported 3 nodes and 2 relationships" in cli("import g.db e.csv", e_csv=text)
    assert rows(LINKS) == EXPECTED


@pytest.mark.parametrize("repeats", [1, 3000])
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("1|-2|", [1, -2, None]),
        ("1|2.5|1e3", [1.0, 2.5, 1000.0]),
        ("007|12", ["007", "12"]),
        ("0x10|0x11", ["0x10", "0x11"]),
        ("1|N/A|+3", [1, None, 3]),
        ("NA|Chad", ["NA", "Chad"]),
        ("1917|Alien|Up", ["1917", "Alien", "Up"]),
        ("1,234.5|2", [1234.5, 2.0]),
        ("1.234,5|0,5", [1234.5, 0.5]),
        ("TRUE|false", [True, False]),
        ("1|99999999999999999999", ["1", "99999999999999999999"]),
        ("0.5|9007199254740993", ["0.5", "9007199254740993"]),
        ("C:\\|x", ["C:\\", "x"]),
    ],
)
def test_types(cli, rows, cells, values, repeats):
    lines = [f'{n}\t"{cell}"' for n, cell in enumerate(cells.split("|") * repeats)]
    cli("import g.db --nodes n.tsv", n_tsv="\n".join(["id\tv", *lines]))
    assert repr(rows("MATCH (n) RETURN collect([n.v][0..])")) == repr(
        [[[[v] for v in values] * repeats]]
    )


def test_a_late_row_decides_the_type(cli, rows):
    lines = "".join(f"{n},{n + 1},{n}\n" for n in range(120_000))
    cli("import g.db e.csv", e_csv=f"a,b,weight\n{lines}007,7,0.5\n")
    found = rows(LINKS)
    assert repr([found[7], found[-1]]) == repr([["7", "8", 7.0], ["007", "7", 0.5]])
    assert rows("MATCH (n) RETURN count(n)") == [[120_002]]


def test_keys_stay_as_written(cli, rows):
    keys = ["007", "7", "1e5", "100000", "18446744073709551616", "1.0"]
    cli("import g.db e.csv", e_csv="a,b\n" + "".join(f"{key},7\n" for key in keys))
    assert rows("MATCH (n) RETURN collect(n.name)") == [[keys]]


@pytest.mark.parametrize(
    ("arguments", "text", "words"),
    [
        ("t.csv", "Ann,Bob\nBob,Cy\n", ["line 1", "--no-header"]),
        ("t.csv", "Ann,Bob,3\nCy,Di,4\n", ["line 1", "--no-header"]),
        ("t.csv", "a,b\nx,y\n\nz,\n", ["line 4", "`b`"]),
        ("t.csv", 'a,b\n"x\nx",y\nz,w,5\n', ["line 4", "more fields"]),
        ("t.csv", "a,b\nx,y\na,b\n", ["line 3", "repeats"]),
        ("t.csv", "id,a,b\n1,x,y\n", ["--source"]),
        ("t.csv", 'a,b,w\nx,y,"1,234"\n', ["line 2", "--decimal"]),
        ("t.csv", "a;b;w\nx;y;1.234\n", ["line 2", "--decimal"]),
        ("t.csv", "a,b,w\nx,y,1\nx,y,4o\nx,y,2\n", ["line 3", "--text w"]),
        ("t.csv --source nme", "name,b\nx,y\n", ["Did you mean `name`"]),
        ("--nodes t.csv", "id,v\n1,a\n,\n1,b\n", ["line 4", "line 2", "--key"]),
        ("--nodes t.csv", "id,v\na,1\nTotal,1\n", ["line 3", "total"]),
        ("--nodes t.csv", "id,v,v\n1,2,3\n", ["two columns"]),
        ("--nodes p.csv t.csv", "a,b\n1,2\n2,9\n", ["line 3", "9", "--create-missing"]),
        ("--nodes A=p.csv --nodes B=p.csv t.csv --create-missing", "x,y\n8,9\n", ["-label"]),
        ("--nodes A=p.csv --nodes B=p.csv t.csv", "x,y\n1,2\n", ["A.id or B.id"]),
    ],
)
def test_refusals_name_the_line_and_import_nothing(cli, rows, arguments, text, words):
    output = cli(f"import g.db {arguments}", fails=True, t_csv=text, p_csv=PEOPLE)
    assert [word for word in words if word not in output] == [], output
    assert rows("MATCH (n) RETURN count(n)") == [[0]]


def test_no_header(cli, rows):
    cli("import g.db e.txt", e_txt="# FromNodeId\tToNodeId\n0\t1\n1\t2\n")
    cli("import g.db e.csv --no-header --create-missing", e_csv="2,x\n")
    assert rows(LINKS) == [[0, 1, None], [1, 2, None], [2, "x", None]]


def test_several_labels_and_nodes_that_are_already_there(cli, rows):
    cli("import g.db --nodes Person=p.csv", p_csv=PEOPLE)
    files = {"c_csv": "name,no\nOslo,1\nRome,2\n", "e_csv": "weight,in,who\n5,1,2\n"}
    cli(
        "import g.db --nodes City=c.csv --key City=NO --relationships IN=e.csv --source who "
        "--target 2 --source-label Person --target-label City",
        **files,
    )
    cli("import g.db k.csv", k_csv="a,b\nAnn,Cy\nCy,Rome\n")
    assert rows(LINKS) == [["Bob", "Oslo", 5], ["Ann", "Cy", None], ["Cy", "Rome", None]]


def test_importing_twice(cli, rows):
    both = "import g.db --nodes p.csv e.csv"
    cli(both, p_csv=PEOPLE, e_csv="a,b,weight\n1,2,1\n1,2,2\n")
    assert "--update" in cli(both, fails=True)
    assert "--append" in cli("import g.db e.csv", fails=True)
    cli(f"{both} --update", p_csv="id,name\n1,Al\n2,\n", e_csv="a,b,weight\n1,2,5\n1,2,\n1,2,7\n")
    assert rows(LINKS) == [["Al", "Bob", weight] for weight in (5, 2, 7)]
    cli("import g.db e.csv --append")
    assert len(rows(LINKS)) == 6


def test_a_node_table_after_its_edge_list(cli, rows):
    cli("import g.db e.csv", e_csv="a,b\nAnn,Bob\n")
    assert "--update" in cli("import g.db --nodes p.csv", fails=True, p_csv="who,age\nBob,7\n")
    cli("import g.db --nodes p.csv --update")
    assert rows("MATCH (n) RETURN n.name, n.age") == [["Ann", None], ["Bob", 7]]


@pytest.mark.parametrize("pair", ["Ann,ANN", "Zo\u00eb,Zoe\u0308"])
def test_keys_that_look_alike_are_pointed_out(cli, pair):
    assert "look alike" in cli("import g.db e.csv", e_csv=f"a,b\n{pair}\n")


def test_constraints_hold(cli, rows):
    rows("CREATE CONSTRAINT one FOR (n:Node) REQUIRE n.name IS UNIQUE")
    assert "`one`" in cli("import g.db --nodes p.csv", fails=True, p_csv=PEOPLE + "4,Ann\n")
    assert rows("MATCH (n) RETURN count(n)") == [[0]]


def test_sqlite_and_parquet_tables(cli, rows):
    source = sqlite3.connect("shop.db")
    source.executescript(
        "CREATE TABLE people (name, code PRIMARY KEY); CREATE TABLE other (x);"
        "INSERT INTO people VALUES ('Ann', 1), ('Bob', 2), ('Cy', 3)"
    )
    source.close()
    parquet.write_table(pa.table({"a": [1, 2], "b": ["2", "3"], "weight": [1.5, 2]}), "e.parquet")
    assert "`people`, `other`" in cli("import g.db --nodes shop.db", fails=True)
    cli("import g.db --nodes shop.db:people e.parquet")
    assert rows(LINKS) == EXPECTED


@pytest.mark.parametrize("kind", ["gml", "graphml"])
def test_graph_files(cli, rows, kind):
    graph = nx.DiGraph([(a, b, {"weight": weight}) for a, b, weight in EXPECTED])
    getattr(nx, f"write_{kind}")(graph, f"g.{kind}")
    cli(f"import g.db g.{kind}")
    assert rows(LINKS) == EXPECTED
    assert "--append" in cli(f"import g.db g.{kind}", fails=True)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_frames(db, frame):
    people = {"id": [1, 2, 3], "name": ["Ann", "Bob", "Cy"], "tags": [["a"], [], None]}
    links = {"a": [1.0, 2.0], "b": [2, 3], "weight": [1.5, 2.0]}
    report = db.import_frames(nodes={"Person": frame(people)}, relationships=frame(links))
    assert (report.nodes_created, report.relationships_created) == (3, 2)
    assert db.run(LINKS).values() == EXPECTED
    assert db.run("MATCH (n:Person) RETURN n.tags").values() == [[["a"]], [[]], [None]]
    with pytest.raises(minigds.Error, match=r"row 1 .* has 9"):
        db.import_frames(relationships={"X": frame({"a": [1, 9], "b": [1, 1]})})


def test_pandas_types_and_later_changes(db):
    numbers = np.arange(50) / 2
    columns = {
        "x": numbers,
        "big": np.full(50, 2**63, np.uint64),
        "kind": pd.Categorical(["a"] * 50),
    }
    columns |= {"at": pd.Timestamp("2020-01-02"), "mixed": [1, "a"] * 25}
    db.import_frames(pd.DataFrame(columns, copy=False).rename_axis("id"))
    numbers[:] = -1
    found = db.run("MATCH (n {id: 2}) RETURN n.x, n.big, n.kind, n.at.day, n.mixed").values()
    assert found == [[1.0, str(2**63), "a", 2, 1]]


def test_networkx_and_scipy(db):
    karate = nx.karate_club_graph()
    db.import_networkx(karate, label="Member", type="KNOWS")
    back = db.to_networkx()
    assert back.nodes[33] == {"labels": ["Member"], "name": 33, "club": "Officer"}
    assert {(u, v, w) for u, v, w in back.edges(data="weight")} == set(karate.edges(data="weight"))
    db.run(
        """CALL gds.graph.project('g', '*',
            {KNOWS: {orientation: 'UNDIRECTED', properties: 'weight'}})"""
    )
    matrix, ids = db.to_scipy("g", weight="weight")
    assert (matrix.toarray() == nx.to_numpy_array(karate, ids.tolist())).all()


def test_football(cli, shared):
    output = cli(f"import g.db --relationships GAME={shared}/data/football_games.csv")
    assert "Imported 115 nodes and 613 relationships.\nNext:" in output


def test_a_first_row_that_may_be_data_is_never_dropped_in_silence(cli, rows):
    for text in ("u1,u2\nu3,u44\n", "a@x.org,b@y.org\nc@x.org,d.e@z.org\n"):
        assert "--no-header" in cli("import g.db e.csv", fails=True, e_csv=text)
    for text in ("Target,Aldi\nCy,Di\n", "ann,bob\ncy,di\n", "Ann,Bob\nCy,Di\n"):
        assert "--no-header" in cli("import g.db e.csv", fails=True, e_csv=text)
    cli("import g.db e.csv --no-header")
    assert rows(LINKS) == [["Ann", "Bob", None], ["Cy", "Di", None]]
    assert "header" not in cli("import i.db e.csv", e_csv="source,target\nCy,Di\n")


@pytest.mark.parametrize("name", ["bomb.csv.gz", "bomb.jsonl.gz"])
@pytest.mark.parametrize(
    ("limit", "words"), [("--memory-limit 20MB", "memory limit"), ("--timeout 0.1", "time-out")]
)
def test_an_import_stops_at_its_limits(cli, tmp_path, name, limit, words):
    (tmp_path / name).write_bytes(gzip.compress(b"a,b\n" * 250_000) * 1000)
    assert words in cli(f"import g.db {name} {limit}", fails=True)
    assert not (tmp_path / "g.db").exists()


def test_an_export_stops_at_its_limits(cli, tmp_path):
    cli("import g.db e.csv", e_csv="1,2\n")
    assert "time-out" in cli("export g.db --to csv --timeout 0.000001", fails=True)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["e.csv", "g.db"]
