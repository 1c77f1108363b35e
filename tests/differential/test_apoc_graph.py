"""`apoc.graph.*` and `apoc.paths.toJsonTree`, and virtual entities with empty names."""

import pytest

from tests.differential.edge_values import GRAPH

PATHS = "MATCH p = (n:A {k: 1})-[r:R]->(m) WITH *, COLLECT { MATCH q = ()-->() RETURN q } AS all_"


@pytest.mark.parametrize(
    "call",
    [
        "apoc.graph.fromDB('g', {a: 1})",
        "apoc.graph.fromData([n, m, n], [r, r], null, null)",
        "apoc.graph.fromData([], [r], 'g', {})",
        "apoc.graph.fromPath(p, 'g', {})",
        "apoc.graph.fromPaths(all_, 'g', {})",
        "apoc.graph.fromPaths([], 'g', {})",
        "apoc.graph.from([[r], {a: n}, 1], 'g', {})",
        "apoc.graph.from(p, 'g', {})",
        "apoc.graph.from(null, 'g', {})",
        "apoc.graph.fromCypher('MATCH (a {k: k})-[r]->() RETURN r, [a] AS l', {k: 1}, 'g', {})",
        "apoc.graph.fromCypher('MATCH p = ()-->() RETURN p', null, 'g', {})",
    ],
)
def test_graphs(twins, call):
    twins.load(GRAPH)
    twins.check(
        f"{PATHS} CALL {call} YIELD graph "
        "UNWIND graph.nodes + graph.relationships + graph.name + [graph.properties] AS x RETURN x"
    )


@pytest.mark.parametrize(
    "call",
    [
        "apoc.graph.fromData(null, [], 'g', {})",
        "apoc.graph.fromPath(null, 'g', {})",
        "apoc.graph.fromCypher('CREATE (n) RETURN n', {}, 'g', {})",
    ],
)
def test_refusals(twins, call):
    assert all("error" in outcome for outcome in twins.ask(f"CALL {call}"))


def test_a_graph_is_exported(twins):
    twins.load(GRAPH)
    twins.check(
        "CALL apoc.graph.fromDB('g', {}) YIELD graph "
        "CALL apoc.export.csv.graph(graph, null, {stream: true}) YIELD nodes, relationships "
        "RETURN nodes, relationships"
    )


def test_a_json_tree(twins):
    twins.load(GRAPH)
    twins.check(
        f"{PATHS} CALL apoc.paths.toJsonTree([p]) YIELD value RETURN value",
        ignore=["_elementId", "r._id", "r._elementId"],
    )


def test_a_virtual_name_may_be_empty(twins):
    twins.check(
        "WITH apoc.create.vNode(['', 'A']) AS n "
        "RETURN n, apoc.rel.type(apoc.create.vRelationship(n, '', {}, n)) AS type"
    )
