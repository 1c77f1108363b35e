"""`apoc.export.*` and `apoc.import.*`: the same text, and the same graph from the same file."""

import csv
import io
import itertools
import json
import random
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.differential.graphs import Graph, Node, Relationship
from tests.differential.harness import cases, listed

VALUES = {
    "text": ["", "plain", 'a "q", <&> \\ é\n\'x;', " 1 "],
    "a b": [0, -7, 2**62],
    "real": [0.1, 1e21, 3.0, 1.5e-5],
    "flag": [True, False],
    "tags": [["a", 'b"c'], ["d"]],
    "counts": [[1, 2], [3]],
}
SPECIAL = """
MATCH (n) WHERE id(n) = 0 SET n.at = point({latitude: 13.1, longitude: 33.4}),
  n.on = date('2020-02-29'), n.when = datetime('2015-07-04T19:32:24+02:00'),
  n.long = duration('P5M1DT12H')
"""
SOURCES = {
    "all": "CALL apoc.export.{}.all(null, $config)",
    "data": "MATCH (a)-[r:R]->(b) WITH collect(DISTINCT a) + collect(DISTINCT b) AS ns, "
    "collect(r) AS rs "
    "UNWIND ns AS n WITH DISTINCT n, rs ORDER BY id(n) WITH collect(n) AS ns, rs "
    "CALL apoc.export.{}.data(ns, rs, null, $config)",
    "graph": "MATCH (n:A) WITH n ORDER BY id(n) WITH collect(n) AS ns "
    "CALL apoc.export.{}.graph({{nodes: ns, relationships: []}}, null, $config)",
    "query": "CALL apoc.export.{}.query('MATCH p = (a)-[r]->(b) RETURN a, r, p, b.text, "
    "[a.real, {{k: 1}}] AS l, a.at, a.when', null, $config)",
}
COUNTS = "source, format, nodes, relationships, properties, rows, batchSize, batches"
CONTENTS = """
MATCH (n) OPTIONAL MATCH (n)-[r]->(m)
RETURN apoc.coll.sort(labels(n)), properties(n), type(r), properties(r), m.key
"""


def graph_of(seed):
    rng = random.Random(f"export {seed}")

    def properties():
        return {key: rng.choice(pool) for key, pool in VALUES.items() if rng.random() < 0.5}

    nodes = [
        Node(
            n,
            rng.sample(["A", "B", "C d"], rng.randrange(3)) if n else ["A"],
            {"key": n} | properties(),
        )
        for n in range(6)
    ]
    pairs = rng.sample([(a, b) for a in range(6) for b in range(6)], 7)
    types = ["R", *rng.choices(["R", "S t"], k=6)]
    return Graph(
        nodes, [Relationship(*pair, t, properties()) for pair, t in zip(pairs, types, strict=True)]
    )


def load(twins, seed):
    twins.load(graph_of(seed))
    twins.run(SPECIAL)


def ordered(value):
    """JSON less what no two servers agree on: the order of keys, and the ids of relationships."""
    if isinstance(value, dict):
        is_relationship = "start" in value
        return sorted((k, ordered(v)) for k, v in value.items() if k != "id" or not is_relationship)
    return list(map(ordered, value)) if isinstance(value, list) else value


def parsed_json(text):
    return ordered(json.loads(text, parse_float=str))


def parsed_csv(text, config):
    def cell(field):
        return parsed_json(field) if field.startswith(("{", "[")) else field

    rows = csv.reader(io.StringIO(text), delimiter=config.get("delim", ","))
    return [list(map(cell, row)) for row in rows]


def parsed_graphml(text, config):
    def element(e):
        attributes = {k: v for k, v in e.attrib.items() if k != "id" or not e.tag.endswith("edge")}
        return [e.tag, sorted(attributes.items()), e.text, sorted(map(element, e), key=str)]

    return [element(ElementTree.fromstring(text))]


PARSERS = {
    "csv": parsed_csv,
    "json": lambda text, config: list(map(parsed_json, text.split("\n"))),
    "graphml": parsed_graphml,
    "cypher": lambda text, config: text.split("\n"),
}
ONE_BY_ONE = {"useOptimizations": {"type": "NONE"}}


def exported(twins, form, source, config):
    """The counts and the text, from the reference and from minigds."""
    column = "cypherStatements" if form == "cypher" else "data"
    statement = f"{SOURCES[source].format(form)} YIELD {COUNTS}, {column} RETURN {COUNTS}, {column}"
    both = twins.ask(statement, {"config": {"stream": True} | config})
    assert all("error" not in side for side in both), both
    return [
        ([row[:-1] for row in side["rows"]], "".join(row[-1] for row in side["rows"]))
        for side in both
    ]


@pytest.mark.parametrize("seed", cases(recorded=1, live=4))
def test_each_format_from_each_source(twins, seed):
    load(twins, seed)
    for form, config in [
        ("csv", {}),
        ("csv", {"quotes": "ifNeeded", "delim": ";"}),
        ("json", {}),
        ("json", {"writeNodeProperties": False}),
        ("graphml", {}),
        ("graphml", {"useTypes": True}),
        ("cypher", ONE_BY_ONE),
        ("cypher", ONE_BY_ONE | {"format": "neo4j-shell", "cypherFormat": "updateAll"}),
        ("cypher", ONE_BY_ONE | {"format": "plain", "cypherFormat": "addStructure"}),
    ]:
        for source in SOURCES:
            theirs, ours = exported(twins, form, source, config)
            assert ours[0] == theirs[0], (form, source, config, ours[0], theirs[0])
            mine, wanted = (
                sorted(PARSERS[form](side[1], config), key=str) for side in (ours, theirs)
            )
            for one, other in itertools.zip_longest(mine, wanted):
                assert one == other, (form, source, config, one, other)


@pytest.mark.parametrize(
    ("form", "config"),
    [
        ("csv", {}),
        ("csv", {"batchSize": 2}),
        ("csv", {"quotes": "none"}),
        ("csv", {"differentiateNulls": True}),
        ("csv", {"quotes": "ifNeeded", "differentiateNulls": True}),
        *(("json", {"jsonFormat": f}) for f in ("JSON", "ARRAY_JSON", "JSON_ID_AS_KEYS")),
        ("cypher", {}),
        ("cypher", {"cypherFormat": "updateAll", "format": "plain"}),
        ("cypher", {"cypherFormat": "updateStructure", "format": "plain"}),
        ("cypher", {"useOptimizations": {"type": "UNWIND_BATCH_PARAMS"}}),
    ],
)
def test_the_very_text(twins, form, config):
    nodes = [Node(n, ["A"], {"text": text}) for n, text in enumerate(VALUES["text"])]
    twins.load(Graph(nodes, [Relationship(0, 1, "R", {"real": 1e21})]))
    theirs, ours = exported(twins, form, "all", config)
    relationship_id = r'"\d+"(?=:\{"type":"rel|,"label")'
    assert re.sub(relationship_id, "", ours[1]) == re.sub(relationship_id, "", theirs[1]), (
        ours,
        theirs,
    )
    assert ours[0] == theirs[0], (ours[0], theirs[0])


def test_the_schema_and_its_keys(twins):
    load(twins, 0)
    twins.run("CREATE CONSTRAINT one FOR (n:A) REQUIRE n.key IS UNIQUE")
    twins.run("CREATE INDEX two FOR (n:`C d`) ON (n.text, n.`a b`)")
    for config in ({}, {"format": "neo4j-shell", "ifNotExists": True, "saveIndexNames": True}):
        twins.check("CALL apoc.export.cypher.schema(null, $c)", {"c": config}, ignore=["time"])
    theirs, ours = exported(twins, "cypher", "all", ONE_BY_ONE)
    assert ours == theirs, (ours, theirs)


@pytest.mark.parametrize("seed", cases(recorded=1, live=4))
def test_either_script_gives_the_graph_on_either_server(twins, seed):
    load(twins, seed)
    twins.run("CREATE CONSTRAINT one FOR (n:A) REQUIRE n.key IS UNIQUE")
    wanted = sorted(twins.ask(CONTENTS)[0]["rows"], key=lambda row: json.dumps(row, sort_keys=True))
    for _, script in exported(twins, "cypher", "all", {"format": "plain", "batchSize": 20}):
        twins.load(Graph())
        for statement in script.removesuffix(";\n").split(";\n"):
            twins.run(statement)
        for side in twins.ask(CONTENTS):
            assert sorted(side["rows"], key=lambda row: json.dumps(row, sort_keys=True)) == wanted


@pytest.fixture
def put(twins, tmp_path):
    """Empties both databases, and gives them the same files."""

    def write(files):
        twins.load(Graph(), import_dir=tmp_path)
        folders = [tmp_path]
        if twins.reference:
            setting = "SHOW SETTINGS 'server.directories.import' YIELD value"
            folders.append(Path(twins.reference.session.run(setting).single()[0]))
        for folder in folders:
            for name, text in files.items():
                (folder / name).write_text(text, "utf-8")

    return write


def check_import(twins, statement, parameters=None, **options):
    twins.check(statement, parameters, ignore=["time"], counters=False, **options)
    twins.check(CONTENTS)


@pytest.mark.parametrize("seed", cases(recorded=1, live=4))
def test_importing_what_the_reference_exported(twins, put, seed):
    load(twins, seed)
    files = {
        f"g.{form}": exported(twins, form, "all", {"useTypes": True})[0][1]
        for form in ("json", "graphml")
    }
    for config in ({}, {"readLabels": True, "storeNodeIds": True}):
        put(files)
        check_import(twins, "CALL apoc.import.graphml('g.graphml', $c)", {"c": config})
    mappings = {"A": {"at": "Point", "long": "Duration"}}
    for config in ({}, {"nodePropertyMappings": mappings, "relPropFilter": {"_all": ["text"]}}):
        put(files)
        twins.check("CALL apoc.import.json('g.json')", words="Missing constraint")
        for label in ("A", "B", "C d"):
            twins.run(f"CREATE CONSTRAINT FOR (n:`{label}`) REQUIRE n.neo4jImportId IS UNIQUE")
        check_import(twins, "CALL apoc.import.json('g.json', $c)", {"c": config})


@pytest.mark.parametrize(
    "config",
    [
        {},
        {"stringIds": False},
        {"ignoreBlankString": True},
        {"ignoreEmptyCellArray": True},
        {"arrayDelimiter": "b"},
    ],
)
def test_importing_csv(twins, put, config):
    put(
        {
            "n.csv": "key:ID(P),name,age:int,w:double,t:string[],:LABEL,x:IGNORE,b:boolean,d:date\n"
            '1,"A, ""n""",3,0.1,a;b;c,X;Y,q,true,2020-01-01\n2,,,,,Z,,,\n',
            "m.csv": ":ID,k:long[],p:point\n1,7,\"{x:1,y:2,crs:'cartesian'}\"\n"
            "2,,\"{latitude:1.5,longitude:2,crs:'WGS-84'}\"\n",
            "r.csv": ":START_ID(P),:END_ID,:TYPE,w:double\n1,2,T,1\n2,1,U,\n",
            "s.csv": ":START_ID(P),:END_ID(P)\n1,2\n",
        }
    )
    check_import(
        twins,
        "CALL apoc.import.csv([{fileName: 'n.csv', labels: ['P']}, "
        "{fileName: 'file:/m.csv', labels: []}],"
        "[{fileName: 'r.csv', type: 'R'}, {fileName: 's.csv', type: 'S'}], $c)",
        {"c": config},
    )


@pytest.mark.parametrize(
    "statement",
    [
        "CALL apoc.import.csv([{fileName: 'twice.csv', labels: []}], [], {})",
        "CALL apoc.import.csv([], [{fileName: 'r.csv', type: 'R'}], {})",
        "CALL apoc.import.csv([{fileName: 'none.csv', labels: []}], [], {})",
        "CALL apoc.import.json('r.csv')",
        "CALL apoc.import.graphml(null, {})",
        "CALL apoc.export.csv.data(null, null, null, {stream: true})",
        "CALL apoc.export.cypher.all(null, {format: 'plain', "
        "useOptimizations: {type: 'UNWIND_BATCH_PARAMS'}})",
    ],
)
def test_refusals(twins, put, statement):
    put({"twice.csv": ":ID\n1\n1\n", "r.csv": ":START_ID,:END_ID\n1,2\n"})
    twins.check(statement, words=".")


def test_a_key_of_two_types_is_declared(twins):
    twins.load(Graph([Node(0, [], {"k": 1}), Node(1, [], {"k": "a"})]))
    theirs, ours = exported(twins, "graphml", "all", {})
    assert listed("Exports and imports lose nothing") and '<key id="k"' in ours[1]
    assert re.findall("<node.*", ours[1]) == re.findall("<node.*", theirs[1])
