"""What holds for every declared algorithm: filters, modes, threads and extreme settings."""

import contextlib
import math
import random
import time

import pytest

import minigds
from minigds.jobs import Job
from minigds.procedures import library
from minigds.registry.config import REQUIRED

ALGORITHMS = {
    own.details.algorithm.name: own.details.algorithm
    for own in library().procedures.values()
    if own.details and own.details.algorithm and not own.deprecated_by
}
COLUMNS = {
    own.name: {name: kind.declared for name, kind in own.columns.items()}
    for own in library().procedures.values()
}
DIRECTED_ONLY = {"gds.hits", "gds.dag.longestPath", "gds.dag.topologicalSort"}
NEEDED = {
    "communityProperty": "group",
    "referenceProperty": "group",
    "embeddingDimension": 4,
    "iterations": 2,
    "embeddingDensity": 2,
    "seedSetSize": 2,
    "nodeProperties": ["x"],
    "nodeProperty": "point",
    "scaler": "MinMax",
    "sourceNode": 1,
    "targetNode": 10,
    "sourceNodes": [1],
    "targetNodes": [10],
    "prizeProperty": "x",
    "latitudeProperty": "x",
    "longitudeProperty": "x",
    "k": 2,
    "holdoutFraction": 0.3,
    "negativeSamplingRatio": 1.0,
    "holdoutRelationshipType": "HELD",
    "remainingRelationshipType": "REST",
    "maxIterations": 5,
    "mutateProperty": "out",
    "writeProperty": "out",
    "mutateRelationshipType": "OUT",
    "writeRelationshipType": "OUT",
}
CHOSEN = {"randomSeed": 7} | dict.fromkeys(
    ["relationshipWeightProperty", "capacityProperty", "costProperty"], "w"
)
OWN = {
    "gds.hashgnn": {"generateFeatures": {"dimension": 8, "densityLevel": 2}},
    "gds.node2vec": {"embeddingDimension": 4, "walkLength": 4, "walksPerNode": 2},
    "gds.randomWalk": {"walkLength": 4, "walksPerNode": 2},
    "gds.shortestPath.dijkstra": {"targetNode": 10},
    "gds.influenceMaximization.celf": {"monteCarloSimulations": 5},
    "gds.kmeans": {"k": 2},
    "gds.hdbscan": {"samples": 2, "minClusterSize": 2},
    "minigds.bigClam": {"communityCount": 2},
}
RESHAPED = {"gds.sllpa", "gds.articulationPoints"}  # these store another form than they stream
PAIRS = [
    ("node1", "node2"),
    ("sourceNode", "targetNode"),
    ("sourceNodeId", "targetNodeId"),
    ("nodeId", "parentId"),
]
EXTREMES = (0, -1, 2**62, 2**63 - 1, -(2**63), math.nan, math.inf, 1e308, 5e-324)


@pytest.fixture(params=sorted(ALGORITHMS))
def name(request, db):
    """An algorithm, with the projections `whole` and `part`: just `A` and `R`."""
    for node in range(15):
        db.run(
            f"CREATE (:{'A' if node % 3 else 'B'} "
            "{n: $n, group: $n % 2, x: $n / 7.0, point: [$n % 4 * 1.0, $n * 0.5]})",
            n=node,
        )
    draw = random.Random(1)
    for kind in "RS":
        db.run(
            "UNWIND $rows AS row MATCH (a {n: row[0]}), (b {n: row[1]}) "
            f"CREATE (a)-[:{kind} {{w: row[2]}}]->(b)",
            rows=[
                [a, b, draw.uniform(1, 3)]
                for b in range(15)
                for a in range(b)
                if draw.random() < 0.35
            ],
        )
    way = "NATURAL" if request.param in DIRECTED_ONLY else "UNDIRECTED"
    for graph, labels, kinds in ("whole", ["A", "B"], "RS"), ("part", ["A"], "R"):
        db.run(
            "CALL gds.graph.project($graph, $labels, $types, "
            "{nodeProperties: ['group', 'x', 'point'], relationshipProperties: 'w'})",
            graph=graph,
            labels=labels,
            types={kind: {"orientation": way} for kind in kinds},
        )
    return request.param


def filters(name):
    if name == "gds.splitRelationships":
        return {"sourceNodeLabels": ["A"], "targetNodeLabels": ["A"], "relationshipTypes": ["R"]}
    return {"nodeLabels": ["A"], "relationshipTypes": ["R"]}


def options(name, mode):
    return ALGORITHMS[name].config.options_of(mode or "stream").values()


def call(db, name, mode, graph, job=None, **extra):
    config = {o.key: NEEDED[o.key] for o in options(name, mode) if o.default is REQUIRED}
    config |= {o.key: CHOSEN[o.key] for o in options(name, mode) if o.key in CHOSEN}
    procedure = f"{name}.{mode}".rstrip(".")
    columns = [
        column
        for column, kind in COLUMNS[procedure].items()
        if kind != "Path" and column != "configuration" and not column.endswith("Millis")
    ]
    listed = ", ".join(f"`{column}`" for column in columns or ["computeMillis"])
    query = f"CALL {procedure}($graph, $config) YIELD {listed} RETURN *"
    parameters = {"graph": graph, "config": config | OWN.get(name, {}) | extra}
    rows = db.execute(query, parameters, job=job).data()
    return [{column: row[column] for column in columns} for row in rows]


@pytest.mark.parametrize("concurrency", [1, 3])
def test_filters_equal_a_projection_of_what_they_pick(db, name, concurrency):
    mode = ALGORITHMS[name].modes[0]
    expected = call(db, name, mode, "part", concurrency=1)
    assert call(db, name, mode, "whole", concurrency=concurrency, **filters(name)) == expected


def stored(db, mode):
    """By node, the values under `out`; and the ends of the `OUT` relationships."""
    if mode == "write":
        nodes = db.run("MATCH (n) WHERE n.out IS NOT NULL RETURN id(n), n.out").values()
        ends = db.run("MATCH (a)-[:OUT]->(b) RETURN id(a), id(b)").values()
    else:
        schema = db.run("CALL gds.graph.list('whole') YIELD schema").single()[0]
        nodes, ends = [], []
        if "out" in schema["nodes"]["A"]:
            query = "CALL gds.graph.nodeProperty.stream('whole', 'out', 'A')"
            nodes = db.run(f"{query} YIELD nodeId, propertyValue").values()
        if "OUT" in schema["relationships"]:
            query = "CALL gds.graph.relationships.stream('whole', ['OUT'])"
            ends = db.run(f"{query} YIELD sourceNodeId, targetNodeId").values()
    return dict(nodes), {tuple(pair) for pair in ends}


def test_modes_agree(db, name):
    first, *others = ALGORITHMS[name].modes
    streamed, summary = call(db, name, first, "part"), {}
    for mode in others:
        [row] = call(db, name, mode, "whole", **filters(name))
        for column, value in row.items():
            if not column.endswith("Written"):
                assert summary.setdefault(column, value) == value, column
        if mode == "stats":
            continue
        nodes, ends = stored(db, mode)
        if nodes and "nodeId" in streamed[0]:
            by_column = [{r["nodeId"]: r[column] for r in streamed} for column in streamed[0]]
            assert any(own.items() <= nodes.items() for own in by_column) or name in RESHAPED
        for pair in PAIRS:
            if ends and set(pair) <= streamed[0].keys():
                expected = {frozenset(r[end] for end in pair) for r in streamed}
                assert {frozenset(p) for p in ends if len(set(p)) > 1} == {
                    p for p in expected if len(p) > 1
                }
    if "communityCount" in summary and "communityId" in streamed[0]:
        assert summary["communityCount"] == len({row["communityId"] for row in streamed})


def test_extreme_settings_give_a_result_or_an_error(db, name):
    mode = ALGORITHMS[name].modes[0]
    for option in options(name, mode):
        if not any(kind in option.type for kind in ("Integer", "Float", "Number")):
            continue
        for value in EXTREMES:
            started = time.monotonic()
            print(option.key, value)  # shown if the call fails
            # Endless rounds are the user's to ask for, but a time-out must end them.
            with contextlib.suppress(minigds.Error):
                call(db, name, mode, "part", Job(deadline=started + 0.05), **{option.key: value})
            assert time.monotonic() - started < 30  # room to compile on a busy machine
