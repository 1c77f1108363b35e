"""Projections and what is derived from them, against a model that loops over plain lists."""

import math
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import minigds
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import sort_relationships

LABELS, TYPES = ["A", "B"], ["R", "S"]
NEUTRAL = {"SUM": 0.0, "COUNT": 0.0, "MIN": math.inf, "MAX": -math.inf}
MERGE = {"SUM": sum, "COUNT": sum, "MIN": np.min, "MAX": np.max, "SINGLE": lambda own: own[0]}
weights = st.sampled_from([None, 1, 2, 0.5, -3.25])


def some(names):
    return st.lists(st.sampled_from(names), min_size=1, unique=True)


@st.composite
def databases(draw):
    """Nodes as (labels, x) and relationships as (source, target, type, w); some fill arrays."""
    node = st.tuples(st.lists(st.sampled_from(LABELS), unique=True), st.none() | st.integers(0, 5))
    count, size = draw(st.sampled_from([1, 4, 30])), draw(st.sampled_from([0, 5, 60]))
    nodes = draw(st.lists(node, min_size=count, max_size=count))
    nodes[0] = nodes[0][0], nodes[0][1] or 0  # a property with no value at all is refused
    end = st.integers(0, count - 1)
    edge = st.tuples(end, end, st.sampled_from(TYPES), weights)
    return nodes, draw(st.lists(edge, min_size=size, max_size=size))


def stored(nodes, edges):
    db = minigds.connect()
    db.run("UNWIND $xs AS x CREATE ({x: x})", xs=[x for _, x in nodes])
    for label in LABELS:
        ids = [i for i, (labels, _) in enumerate(nodes) if label in labels]
        db.run(f"MATCH (n) WHERE id(n) IN $ids SET n:{label}", ids=ids)
    for name in TYPES:
        db.run(
            "UNWIND $edges AS e MATCH (a), (b) WHERE id(a) = e[0] AND id(b) = e[1] "
            f"CREATE (a)-[:{name} {{w: e[3]}}]->(b)",
            edges=[list(edge) for edge in edges if edge[2] == name],
        )
    db.run("CREATE (n:A:B {x: 0})-[:R {w: 0}]->(n)-[:S]->(n)")  # so that every name is known
    db.run("MATCH (n) WHERE id(n) = $extra DETACH DELETE n", extra=len(nodes))
    return db


def relationships(db, name="g", types=("*",)):
    query = "CALL gds.graph.relationshipProperty.stream($name, 'w', $types)"
    return ordered(db.run(query, name=name, types=list(types)).values())


def ordered(rows):
    return sorted((s, t, name, repr(float("nan" if w is None else w))) for s, t, name, w in rows)


def modelled(edges, orientation="NATURAL", aggregation="NONE", default=None):
    parallel = defaultdict(list)
    for source, target, name, w in edges:
        missing = NEUTRAL.get(aggregation) if default is None or aggregation == "COUNT" else default
        value = missing if w is None else 1 if aggregation == "COUNT" else w
        if orientation != "REVERSE":
            parallel[source, target, name].append(value)
        if orientation != "NATURAL":
            parallel[target, source, name].append(value)
    merge = MERGE.get(aggregation)
    return ordered(
        (*key, w)
        for key, values in parallel.items()
        for w in ([merge(values)] if merge else values)
    )


def among(edges, kept, types=TYPES):
    return [e for e in edges if e[0] in kept and e[1] in kept and e[2] in types]


@given(
    databases(),
    some(LABELS),
    some(TYPES),
    st.sampled_from(["NATURAL", "REVERSE", "UNDIRECTED"]),
    st.sampled_from(["NONE", *MERGE]),
    st.sampled_from([None, 7]),
)
def test_native_projection(database, labels, types, orientation, aggregation, default):
    nodes, edges = database
    details = {
        "orientation": orientation,
        "aggregation": aggregation,
        "properties": {"w": {"defaultValue": default}, "copy": "w"},
    }
    kept = [i for i, (own, _) in enumerate(nodes) if set(own) & set(labels)]
    assume(default or not kept or any(nodes[i][1] is not None for i in kept))
    with stored(nodes, edges) as db:
        db.run(
            "CALL gds.graph.project('g', $labels, $types, {nodeProperties: $keys})",
            labels=labels,
            types=dict.fromkeys(types, details),
            keys={"x": {"defaultValue": default}},
        )
        assert relationships(db) == modelled(
            among(edges, kept, types), orientation, aggregation, default
        )
        rows = db.run("CALL gds.graph.nodeProperty.stream('g', 'x', '*', {listNodeLabels: true})")
        assert [[i, x, set(own)] for i, x, own in rows.values()] == [
            [i, default if nodes[i][1] is None else nodes[i][1], set(nodes[i][0]) & set(labels)]
            for i in kept
        ]


PROJECT = """
MATCH (a) OPTIONAL MATCH (a)-[r]->(b)
RETURN gds.graph.project('g', a, b, {
  sourceNodeLabels: labels(a), targetNodeLabels: labels(b),
  sourceNodeProperties: {x: coalesce(a.x, -1)}, targetNodeProperties: b {x: coalesce(b.x, -1)},
  relationshipType: type(r), relationshipProperties: r {.w}
}, {undirectedRelationshipTypes: $undirected})
"""
TWO_QUERIES = """
CALL gds.graph.project.cypher('g',
  'MATCH (n) RETURN id(n) AS id, labels(n) AS labels, coalesce(n.x, -1) AS x',
  'MATCH (a)-[r]->(b) RETURN id(a) AS source, id(b) AS target, type(r) AS type, r.w AS w')
"""


@given(databases().filter(lambda database: database[1]), st.sampled_from(["", "*", "two"]))
def test_cypher_projections(database, form):
    nodes, edges = database
    with stored(nodes, edges) as db:
        db.run(TWO_QUERIES if form == "two" else PROJECT, undirected=["*"] * (form == "*"))
        assert relationships(db) == modelled(edges, "UNDIRECTED" if form == "*" else "NATURAL")
        pairs = db.run("MATCH (a) OPTIONAL MATCH (a)-->(b) RETURN id(a), id(b)").values()
        appearing = dict.fromkeys(i for pair in pairs for i in pair if i is not None)
        rows = db.run("CALL gds.graph.nodeProperty.stream('g', 'x', '*', {listNodeLabels: true})")
        assert [[i, x, set(own)] for i, x, own in rows.values()] == [
            [i, -1 if nodes[i][1] is None else nodes[i][1], set(nodes[i][0] or ["__ALL__"])]
            for i in (sorted(appearing) if form == "two" else appearing)
        ]


def everything(db):
    db.run(
        "CALL gds.graph.project('g', ['*', 'A', 'B'], ['R', 'S'], "
        "{nodeProperties: 'x', relationshipProperties: 'w'})"
    )


@given(database=databases())
def test_filter_and_label_views(database, both_ways):
    nodes, edges = database
    with stored(nodes, edges) as db:
        everything(db)
        db.run(
            "CALL gds.graph.filter('part', 'g', 'n:A OR NOT n.x < $least', 'r:S OR r.w >= 1', "
            "{parameters: {least: 2}})"
        )
        kept = [i for i, (own, x) in enumerate(nodes) if "A" in own or (x or 0) >= 2]
        wanted = [e for e in among(edges, kept) if e[2] == "S" or (e[3] or 0) >= 1]
        counts = db.run("CALL gds.graph.list('part') YIELD nodeCount, relationshipCount").values()
        assert counts == [[len(kept), len(wanted)]]
        assert not wanted or relationships(db, "part") == modelled(wanted)

        db.run("MATCH ()-[r]->() DELETE r")
        db.run("CALL gds.graph.relationship.write('g', 'R', 'w', {nodeLabels: ['B']})")
        written = db.run("MATCH (a)-[r]->(b) RETURN id(a), id(b), type(r), r.w").values()
        kept = [i for i, (own, _) in enumerate(nodes) if "B" in own]
        assert ordered(written) == modelled(among(edges, kept, "R"))


@given(databases(), st.sampled_from(["NONE", "SUM", "MIN", "MAX", "COUNT"]))
def test_to_undirected(database, aggregation):
    with stored(*database) as db:
        everything(db)
        db.run(
            "CALL gds.graph.relationships.toUndirected('g', "
            "{relationshipType: 'R', mutateRelationshipType: 'U', aggregation: $aggregation})",
            aggregation=aggregation,
        )
        edges = [(s, t, "U", w) for s, t, name, w in database[1] if name == "R"]
        expected = modelled(edges, "UNDIRECTED", aggregation, default=math.nan)
        assert relationships(db, types=["U"]) == expected


@given(databases(), st.lists(st.sampled_from(TYPES), min_size=1, max_size=3), st.booleans())
def test_collapse_path(database, template, loops):
    nodes, edges = database
    with stored(nodes, edges) as db:
        everything(db)
        db.run(
            "CALL gds.collapsePath.mutate('g', "
            "{pathTemplates: [$template], allowSelfLoops: $loops, mutateRelationshipType: 'P'})",
            template=template,
            loops=loops,
        )
        pairs = {(i, i) for i in range(len(nodes))}
        seen = set() if loops else set(pairs)
        for step in template:
            pairs = {(a, e[1]) for a, b in pairs for e in edges if e[0] == b and e[2] == step}
            pairs -= seen
            seen |= pairs
        assert db.run("CALL gds.graph.relationships.stream('g', 'P')").values() == sorted(
            [a, b, "P"] for a, b in pairs
        )


@pytest.mark.parametrize(("count", "size"), [(0, 0), (1, 3), (512, 900), (70_000, 20_000)])
@pytest.mark.parametrize("undirected", [False, True])
def test_adjacency_is_a_stable_sort(count, size, undirected, both_ways):
    random = np.random.default_rng(count)
    sources, targets = (random.random((2, size)) ** 4 * count).astype(np.int64)
    rows = list(zip(sources.tolist(), targets.tolist(), range(size), strict=True))
    reverses = [(t, s, row) for s, t, row in rows if undirected]
    expected = sorted(rows + reverses, key=lambda row: row[:2])
    offsets, ends, values = sort_relationships(
        count, sources, targets, np.arange(size, dtype=float), Workers(2), undirected
    )
    starts = np.repeat(np.arange(count), np.diff(offsets))
    assert list(zip(starts.tolist(), ends.tolist(), values.tolist(), strict=True)) == expected
