"""What a table settles is read with no options. What it does not is refused, with the option."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

import minigds
from minigds.values.vectors import FEW_ROWS

PAIRS = "MATCH (a)-[r]->(b) RETURN toString(a.name) + '>' + toString(b.name) ORDER BY id(r)"
COUNTS = "RETURN COUNT { () }, COUNT { ()-->() }"
SIZES = [1, FEW_ROWS - 1, FEW_ROWS, 1001]


def lines(text):
    return text.replace("|", "\n") + "\n"


@pytest.mark.parametrize("ends", [("1", "2", "3"), ("Ann", "Bob", "Cy")])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        *((pair, "S,T") for pair in ("source,target", "from,to", "src,dst", "u,v", "node1,node2")),
        *((pair, "S,T") for pair in ("FromNodeId,ToNodeId", "id_1,id_2", "winner,loser")),
        *((pair, "S,T") for pair in ("follower_id,followee_id", "userid1,userid2", "parent,child")),
        ("team1,team2,score", "S,T,3"),
        ("team1,team2,score1,score2,venue", "S,T,3,4,Oslo"),
        ("date,home_team,away_team,home_score,away_score", "2024-01-01,S,T,3,4"),
        ("date,sender,receiver", "2024-01-01,S,T"),
        ("subject,recipient,sender", "Hi,T,S"),
        ("id,from,to", "7,S,T"),
        ("timestamp,to_user,from_user", "1700000000,T,S"),
        ("Source,Target,Type,Id,Weight", "S,T,Directed,9,1.0"),
        ("year,airline,origin,dest", "2020,KL,S,T"),
        ("source,target,from,to", "S,T,2001,2004"),
    ],
)
def test_ordinary_edge_lists_need_no_options(cli, rows, header, row, ends):
    a, b, c = ends
    body = [row.replace("S", s).replace("T", t) for s, t in ((a, b), (b, c))]
    cli("import g.db e.csv", e_csv="\n".join([header, *body]))
    assert rows(PAIRS) == [[f"{a}>{b}"], [f"{b}>{c}"]]


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("1,2|2,3", [3, 2]),
        ("0,1|1,2|2,0", [3, 3]),
        ("0,1|Ann,Bob", [2, 1]),
        ("userId,friendId|1,2|2,3", [3, 2]),
        ("from,to|2401.00001,2401.00002", [2, 1]),
        ("1 2 0.5|2 3 1", [3, 2]),
        ("1\t2\t7|2\t3\t8", [3, 2]),
        ("person,friend,place|Ann,Bob,Oslo|Bob,Cy,Rome", [3, 2]),
        ("Actor,Film,Year|Ann,Up,2009|Bob,Up,2009", [3, 2]),
        ("hunter,prey|Fox,Hare|Owl,Vole", [4, 2]),
        ("buyer,thing|1,10|2,10", [3, 2]),
        ("userId,filmId,stars|1,1,4|1,2,5|2,1,3", [4, 3]),
        ("employee_id,manager_id|2,1|3,1", [3, 2]),
        ("home_team,visitor_team,score|1,2,3|2,3,1", [3, 2]),
        ("home,visitor,score|1,2,3|2,3,1", [3, 2]),
        ("created_at,u,v|1700000001,1,2|1700000002,2,3", [3, 2]),
        ("1,2,1700000001|2,3,1700000002", [3, 2]),
        ("1700000001,1700000002,5|1700000002,1700000003,6", [3, 2]),
        ("0,1,3|0,2,1|0,3,2", [4, 3]),
        ("1,2,knows|2,3,likes", [3, 2]),
        ("1 2 {}|2 3 {}", [3, 2]),
        ("  1   2  0.5| 10 200  1.5 |200   1  2.5", [4, 3]),
        ("# lined up|from  to|Ann   Bo|Bo    Cy", [3, 2]),
        ("group,person|0,1|1,0", [4, 2]),
        ("source,target|1,2.0|2,3.0|3,1.00", [3, 3]),
        ("source,target|1.0,2|2,1.0", [2, 2]),
    ],
)
def test_what_the_values_settle(cli, rows, text, counts):
    cli("import g.db e.csv", e_csv=lines(text))
    assert rows(COUNTS) == [counts]


@pytest.mark.parametrize(
    ("text", "option", "counts"),
    [
        ("day,who,whom|2024-01-01,a,b|2024-01-02,b,c", "--source who --target whom", [3, 2]),
        ("when,who,whom|1/2/2024,a,b|1/3/2024,b,c", "--source who --target whom", [3, 2]),
        ("when,who,whom|1700000001,a,b|1700000002,b,c", "--source who --target whom", [3, 2]),
        ("subject,verb,object|a,likes,b|b,likes,c", "--source 1 --target 3", [3, 2]),
        ("person,firm,from,to,city|a,x,2001,2002,Rome", "--source 1 --target 2", [2, 1]),
        ("orderId,userId,itemId|7,1,5|8,2,5", "--source 2 --target 3", [3, 2]),
        ("id,name|1,Ann|2,Bob", "--source 1 --target 2", [4, 2]),
        ("pupil,tutor|1,1|2,1", "--source-label Pupil --target-label Tutor", [3, 2]),
        ("userId,mentorId|1,2|2,3", "--source-label Node.name --target-label Node.name", [3, 2]),
        ("source,target|1,2|2,NA|3,NA", "--text target", [4, 3]),
        ("source,target|DE,FR|NULL,FR", "--text source", [3, 2]),
        ("source,target|a,#N/A", "--text target", [2, 1]),
        ("source,target|1.23457E+17,1|1.23457E+17,2", "--text source", [3, 2]),
        ("source;target|1,23457E+17;1", "--text source", [2, 1]),
        ("source,target|2,2.0|2,2.1", "--text target", [3, 2]),
        ("Staff report,|Exported,2024-01-01|source,target|a,b|b,c", "--skip 2", [3, 2]),
        ("Report,Spring|By,Ann|Page,One|from,to|a,b", "--skip 3", [2, 1]),
        ("Made by,Ann|team1,team2|Ajax,PSV|PSV,AZ", "--skip 1", [3, 2]),
        ("Name,Spring games|team1,team2|1,2|2,3", "--skip 1", [3, 2]),
        ("%%MatrixMarket matrix coordinate real general|%|3 3 2|1 2 .5|2 3 1", "--skip 3", [3, 2]),
        ("% a graph|3 3 2|1 2|2 3", "--skip 2", [3, 2]),
        ("1700000001,1,2|1700000002,2,3", "--source 2 --target 3", [3, 2]),
        ("1700000001000 1 9|1700000002000 1 8", "--source 2 --target 3", [3, 2]),
        ("1,20240101,2|2,20240102,3", "--source 1 --target 3", [3, 2]),
        ("2019,1,2|2020,2,3", "--source 2 --target 3", [3, 2]),
        ("20 115 123|140 123 118|9000 118 115", "--source 2 --target 3", [3, 3]),
        ("1,101,102|2,102,103|3,103,101", "--source 2 --target 3", [3, 3]),
        ("0,1,0|1,0,1|0,1,0", "--source 1 --target 2", [2, 3]),
        ("when,who|Jan 5 2024,Ann|6 March 2024,Bob", "--source 1 --target 2", [4, 2]),
        ("from,to,person,firm|2001,2004,Ann,X|2002,2005,Bob,X", "--source 3 --target 4", [3, 2]),
        ("from,to,source,target|a,b,web,x|b,c,web,y", "--source 1 --target 2", [3, 2]),
        ("3,3,2|1,2,1|2,3,1", "--skip 1", [3, 2]),
        ("source,target|a,none|b,none", "--text target", [3, 2]),
        ("a,b|c,d", "--no-header", [4, 2]),
        ("0,1,2|1,2,5", "--no-header", [3, 2]),
        ("source,target|1,2|2,TBD|3,TBD", "--text target", [4, 3]),
        ("% bip unweighted|1 1|2 1", "--source-label LABEL --target-label LABEL", [2, 2]),
        ("4 2|1 2|2 3", "--skip 1", [3, 2]),
        ("Ann,Bob,NA|Cy,Di,4|Ed,Flo,5", "--no-header", [6, 3]),
    ],
)
def test_a_doubt_names_the_option_that_settles_it(cli, rows, text, option, counts):
    output = cli("import g.db e.csv", fails=True, e_csv=lines(text))
    for flag, value in re.findall(r"(--\S+) ?([^-\s]*)", option):
        assert f"`{flag}{'' if flag in ('--source', '--target') else ' ' + value}".strip() in output
    assert rows(COUNTS) == [[0, 0]]
    cli(f"import g.db e.csv {option}")
    assert rows(COUNTS) == [counts]


@pytest.mark.parametrize("size", [*SIZES, 70_000])
def test_odd_keys_are_met_at_any_depth(cli, rows, size):
    body = "source,target\n" + "".join(f"{n},{n + 1}\n" for n in range(size))
    for odd in ("NA", "1.23457E+17"):
        assert f"line {size + 2} " in cli("import g.db e.csv", fails=True, e_csv=f"{body}0,{odd}\n")
    cli("import g.db e.csv", e_csv=f"{body}0,1.0\n")
    assert rows(COUNTS) == [[size + 1, size + 1]]


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    "odd", [["x", "NA"], ["x", " "], [1.0, float("nan")], [1.0, 2.0**60], ["1.0", "x"]]
)
def test_odd_keys_in_frames(db, frame, odd):
    with pytest.raises(minigds.Error, match="column `target`"):
        db.import_frames(relationships=frame({"source": [1, 2], "target": odd}))


def test_a_frame_with_numbered_columns_has_no_header(db):
    with pytest.raises(minigds.Error, match="source="):
        db.import_frames(relationships=pd.DataFrame([[2019, 1, 2], [2020, 2, 3]]))
    db.import_frames(relationships=pd.DataFrame([[1, 2, 5], [2, 3, 6]]), text=None)
    assert db.run(PAIRS).value() == ["1>2", "2>3"]


def test_text_in_frames_can_be_taken_as_it_is(db):
    db.import_frames(relationships=pd.DataFrame({"src": ["ZA"], "dst": ["NA"]}), text="dst")
    assert db.run(PAIRS).value() == ["ZA>NA"]


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("kind", ["jsonl", "parquet", "frame"])
def test_nested_objects_at_any_size(cli, rows, size, kind):
    records = [
        {"id": n, "home": {"city": f"c{n}", "at": {"x": n, "ys": [n, 1]}}, "tags": ["a"] * (n % 2)}
        for n in range(size)
    ]
    if kind == "frame":
        with minigds.connect("g.db") as db:
            db.import_frames(pd.DataFrame(records))
    else:
        Path("n.jsonl").write_text("\n".join(map(json.dumps, records)))
        parquet.write_table(pa.Table.from_pylist(records), "n.parquet")
        cli(f"import g.db --nodes n.{kind}")
    found = rows("MATCH (n) RETURN n.`home.city`, n.`home.at.x`, n.`home.at.ys`, n.tags")
    assert found == [[f"c{n}", n, [n, 1], ["a"] * (n % 2)] for n in range(size)]


@pytest.mark.parametrize(
    "value",
    [
        {},
        {"a": {}},
        {"a": None},
        {"a": 2**70},
        [],
        [[1]],
        [{"a": 1}],
        [1, None],
        [1, 0.5],
        [1, "a"],
    ],
    ids=json.dumps,
)
def test_few_rows_and_many_give_the_same(value):
    def outcome(size):
        with minigds.connect() as db:
            try:
                db.import_frames(pd.DataFrame([{"id": n, "v": value} for n in range(size)]))
            except minigds.Error as error:
                return str(error)
            return repr(db.run("MATCH (n {id: 0}) RETURN properties(n)").value())

    assert outcome(FEW_ROWS - 1) == outcome(FEW_ROWS)


@pytest.fixture
def films(db):
    db.run("UNWIND [1, 2, 3] AS i CREATE (:Film {filmId: i})")
    return db


SCORES = "MATCH (f:Film) RETURN id(f) AS nodeId, f.filmId * 10 AS score"
SCORED = "MATCH (f) RETURN f.filmId, f.score"


@pytest.mark.parametrize("options", [{"key": "nodeId"}, {}, {"key_property": "@id"}])
@pytest.mark.parametrize("label", ["Film", None])
def test_node_id_is_the_id_of_the_node(films, label, options):
    scores = films.run(SCORES).to_df()
    films.import_frames(nodes={label: scores} if label else scores, update=True, **options)
    assert films.run(SCORED).values() == [[1, 10], [2, 20], [3, 30]]
    assert films.run("MATCH (f) UNWIND keys(f) AS k RETURN DISTINCT k").value() == [
        "filmId",
        "score",
    ]


def test_node_ids_that_name_no_such_node(films):
    films.run("CREATE (:User)")
    for node_id in (3, 99):
        with pytest.raises(minigds.Error, match="no `Film` node has that id"):
            films.import_frames({"Film": pd.DataFrame({"nodeId": [node_id]})}, update=True)
    with pytest.raises(minigds.Error, match="update=True"):
        films.import_frames({"Film": films.run(SCORES).to_df()})


def test_node_id_as_a_property_too(db):
    db.import_frames({"Film": pd.DataFrame({"nodeId": [2, 1, 0], "filmId": [1, 2, 3]})})
    scores = {"Film": db.run(SCORES).to_df()}
    with pytest.raises(minigds.Error, match="key_property='@id'"):
        db.import_frames(scores, update=True)
    db.import_frames(scores, update=True, key_property="nodeId")
    assert db.run(SCORED).values() == [[1, 30], [2, 20], [3, 10]]


@pytest.mark.parametrize("column", ["id", "place", "node_id", "movieId"])
def test_a_key_is_not_taken_for_another_property(films, column):
    scores = {"Film": pd.DataFrame({column: [3, 2], "score": [30, 20]})}
    with pytest.raises(minigds.Error, match=r"key_property=.*`filmId`"):
        films.import_frames(scores, update=True)
    films.import_frames(scores, update=True, key_property="filmId")
    assert films.run(SCORED).values() == [[1, None], [2, 20], [3, 30]]


def test_pairs_from_a_stream(films):
    links = "MATCH (a)-->(b) RETURN a.filmId, b.filmId"
    with pytest.raises(minigds.Error, match=r"Film\.filmId or @id"):
        films.import_frames(relationships=pd.DataFrame({"node1": [1], "node2": [2]}))
    films.import_frames(relationships=pd.DataFrame({"sourceNodeId": [1], "targetNodeId": [2]}))
    assert films.run(links).values() == [[2, 3]]
    pairs = pd.DataFrame({"node1": [2], "node2": [1]})
    films.import_frames(relationships=pairs, source_label="@id", target_label="Film.nodeId")
    assert films.run(links).values() == [[2, 3], [3, 2]]


@pytest.mark.parametrize(
    ("users", "create"),
    [([1, 2], False), ([1, 2], True), ([1, 9], True), ([8, 9], False), (["u1", "u2"], False)],
)
@pytest.mark.parametrize("column", ["userId", "viewer"])
def test_users_are_not_taken_for_films(films, column, users, create):
    ratings = pd.DataFrame({column: users, "filmId": [3, 3], "stars": [4, 5]})
    with pytest.raises(minigds.Error, match="source_label="):
        films.import_frames(relationships=ratings, create_missing=create)
    films.import_frames(relationships=ratings, source_label="User.id", create_missing=True)
    assert films.run("MATCH (u:User)-->(:Film {filmId: 3}) RETURN u.id").value() == users


@pytest.mark.parametrize("columns", [("userId", "filmId"), ("source", "target")])
def test_one_wrong_key_does_not_change_the_label(films, columns):
    users = {"User": pd.DataFrame({"userId": [1, 2]})}
    ratings = pd.DataFrame([[1, 3], [3, 3]], columns=columns)
    with pytest.raises(minigds.Error, match="source_label="):
        films.import_frames(users, ratings)


def test_node_tables_settle_the_ends(cli, rows):
    files = {"u_csv": lines("id|1|2"), "f_csv": lines("title,movieId|Up,1|Big,2")}
    ratings = lines("user_id,movieId,rating,timestamp|1,2,4.5,1700000000")
    cli(
        "import g.db --nodes Users=u.csv --nodes Film=f.csv --key Film=movieId r.csv",
        r_csv=ratings,
        **files,
    )
    assert rows("MATCH (u:Users)-->(f:Film) RETURN u.id, f.title") == [[1, "Big"]]


@pytest.mark.parametrize(
    ("options", "text"),
    [("--nodes Film=n.csv", "user1,user2|1,2"), ("--source-label User", "userId,filmId|1,7")],
)
def test_a_label_does_not_spread_to_another_kind(cli, options, text):
    files = {"n_csv": lines("id|1|2"), "e_csv": lines(text)}
    assert "--target-label" in cli(f"import g.db e.csv {options}", fails=True, **files)


@pytest.mark.parametrize("film", [1, 10, "Up"])
def test_labels_do_not_depend_on_whether_numbers_collide(cli, rows, film):
    cli("import g.db e.csv", e_csv=lines(f"userId,filmId|1,{film}"))
    assert rows("MATCH (a)-->(b) RETURN labels(a), labels(b)") == [[["User"], ["Film"]]]


def test_ends_do_not_match_an_amount_by_chance(db):
    db.run("UNWIND [1, 2] AS i CREATE (:Person {id: 10 + i, age: i})")
    edges = pd.DataFrame({"source": [1], "target": [2]})
    with pytest.raises(minigds.Error, match=r"source_label='Person\.age'"):
        db.import_frames(relationships=edges)
    db.import_frames(relationships=edges, source_label="Person.age", target_label="Person.age")
    assert db.run("MATCH (a)-->(b) RETURN a.id, b.id").values() == [[11, 12]]


def test_a_numbered_key_is_not_taken_for_a_title(db):
    db.run("UNWIND ['Up', 'Big', '300'] AS name CREATE (:Film {name: name})")
    with pytest.raises(minigds.Error, match="key_property="):
        db.import_frames({"Film": pd.DataFrame({"id": [300], "score": [1]})}, update=True)


def test_a_number_is_not_the_key_for_standing_first(cli):
    assert "--key" in cli(
        "import g.db --nodes n.csv", fails=True, n_csv=lines("rank,userId|1,2|2,1")
    )


def test_a_node_table_with_names_does_not_double_a_numbered_edge_list(cli, rows):
    cli("import g.db e.csv", e_csv="1,2\n")
    output = cli("import g.db --nodes n.csv", fails=True, n_csv=lines("id,name|1,Ann|2,Bob"))
    assert "--key-property" in output


def test_every_shared_table_needs_no_options(cli, shared):
    for number, path in enumerate(sorted((shared / "data").glob("*.csv"))):
        table = pd.read_csv(path)
        are_apart = "circle" in table
        nodes = table.nunique().sum() if are_apart else len(set(table.to_numpy().ravel()))
        output = cli(f"import {number}.db {shlex.quote(str(path))}")
        assert f"Imported {nodes:,} nodes and {len(table):,} relationships" in output
