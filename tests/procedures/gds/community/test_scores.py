"""Modularity, conductance, communityQuality and communityCompare, against their definitions."""

import itertools
import math

import igraph
import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minigds.errors import ProcedureError
from tests.graphs import Graph, graphs
from tests.procedures.gds.community.helpers import average_f1, call, groups, karate, projected

LABEL = st.sampled_from([-3, 0, 1, 2, 2**40])
WEIGHT = st.sampled_from([None, "w"])


def each_node(graph, values):
    return st.lists(values, min_size=graph.node_count, max_size=graph.node_count)


def ratio(above, below):
    return above / below if below else None


@given(graphs(min_nodes=1), st.booleans(), WEIGHT, st.data())
def test_modularity_and_conductance(both_ways, graph, undirected, weight, data):
    labels = data.draw(each_node(graph, LABEL))
    db = projected(graph, undirected, c=labels)
    stored = graph.edges + [(v, u, w) for u, v, w in graph.edges if undirected]
    stored = [(labels[u], labels[v], w if weight else 1) for u, v, w in stored]
    total, scores, shares = sum(w for _, _, w in stored), {}, {}
    for label in sorted(set(labels)):
        volume = sum(w for a, _, w in stored if a == label)
        inner = sum(w for a, b, w in stored if a == b == label)
        scores[label] = inner / total - (volume / total) ** 2 if total else 0.0
        if volume and label >= 0:
            shares[label] = 1 - inner / volume
    config = {"communityProperty": "c", "relationshipWeightProperty": weight}
    for procedure, expected in ("modularity", scores), ("conductance", shares):
        found = dict(tuple(row.values()) for row in call(db, f"gds.{procedure}.stream", **config))
        assert list(found) == list(expected) and found == pytest.approx(expected)
    if undirected and total:
        expected = nx.community.modularity(
            graph.networkx(nx.MultiGraph), groups(labels).values(), weight and "weight"
        )
        assert call(db, "gds.modularity.stats", **config)[0]["modularity"] == pytest.approx(
            expected
        )


@given(graphs(min_nodes=1), st.booleans(), WEIGHT, st.booleans(), st.data())
def test_quality(both_ways, graph, undirected, weight, overlapping, data):
    labels = data.draw(each_node(graph, st.lists(LABEL, max_size=3) if overlapping else LABEL))
    db = projected(graph, undirected, c=labels)
    config = {"communityProperty": "c", "relationshipWeightProperty": weight}
    edges = [(u, v, w if weight else 1) for u, v, w in graph.edges]
    n, m, found = graph.node_count, sum(w for _, _, w in edges), groups(labels)
    rows = call(db, "minigds.communityQuality.stream", **config)
    for row, (label, members) in zip(rows, found.items(), strict=True):
        inner = [w for u, v, w in edges if u in members and v in members]
        cut = [w for u, v, w in edges if (u in members) != (v in members)]
        n_s, m_s, o_s = len(members), sum(inner), sum(cut)
        shares = ratio(o_s, 2 * m_s + o_s), ratio(o_s, 2 * (m - m_s) + o_s)
        assert row == pytest.approx(
            {
                "communityId": label,
                "nodeCount": n_s,
                "internalEdges": len(inner),
                "cutEdges": len(cut),
                "internalDensity": ratio(m_s, n_s * (n_s - 1) / 2),
                "averageInternalDegree": 2 * m_s / n_s,
                "expansion": o_s / n_s,
                "cutRatio": ratio(o_s, n_s * (n - n_s)),
                "conductance": shares[0],
                "normalizedCut": None if None in shares else sum(shares),
                "modularity": m_s / m - ((2 * m_s + o_s) / (2 * m)) ** 2 if m else None,
            }
        )
    [stats] = call(db, "minigds.communityQuality.stats", **config)
    covered = sum(w for u, v, w in edges if any({u, v} <= s for s in found.values()))
    assert stats["coverage"] == pytest.approx(ratio(covered, m))
    disjoint = m and not any(a & b for a, b in itertools.combinations(found.values(), 2))
    total = sum(row["modularity"] for row in rows) if disjoint else None
    assert stats["modularity"] == pytest.approx(total)


def test_one_big_community_covers_all_and_scores_nothing():
    db = projected(karate(), c=[7] * 34)
    [stats] = call(db, "minigds.communityQuality.stats", communityProperty="c")
    assert (stats["coverage"], stats["modularity"]) == (1.0, 0.0)


def test_each_relationship_is_one_edge_whatever_its_orientation(db):
    db.run("CREATE (a:N {c: 1})-[:A]->(b:N {c: 1})-[:B]->(:N {c: 2}), (a)-[:A]->(a), (a)-[:B]->(b)")
    db.run(
        "CALL gds.graph.project('g', {N: {properties: 'c'}}, "
        "{A: {orientation: 'UNDIRECTED', aggregation: 'SINGLE'}, B: {orientation: 'REVERSE'}})"
    )
    rows = call(db, "minigds.communityQuality.stream", communityProperty="c")
    assert [(row["internalEdges"], row["cutEdges"]) for row in rows] == [(3, 1), (0, 1)]


def test_missing_and_unfit_labels():
    path = Graph.of(nx.path_graph(3))
    db = projected(path, gap=[1, 1, None], half=[0.5, 1.0, 1.0], lists=[[1], [1], [2]])
    assert call(db, "gds.conductance.stream", communityProperty="gap") == [
        {"community": 1, "conductance": 1 / 3}
    ]
    for key, message in [
        ("gap", "Node 2 has no value for `gap`"),
        ("half", "must hold integers"),
        ("lists", "communityQuality"),
        ("other", "not found"),
    ]:
        with pytest.raises(ProcedureError, match=message):
            call(db, "gds.modularity.stream", communityProperty=key)


def compare(left, right, mode="stats"):
    db = projected(Graph(len(left), []), a=left, b=right)
    keys = {"communityProperty": "a", "referenceProperty": "b"}
    return call(db, f"minigds.communityCompare.{mode}", **keys)


@given(st.lists(st.tuples(LABEL, LABEL), min_size=1, max_size=20))
def test_comparing_partitions(pairs):
    left, right = map(list, zip(*pairs, strict=True))
    [stats] = compare(left, right)
    numbered = [[sorted(set(side)).index(label) for label in side] for side in (left, right)]
    for name, method in ("nmi", "nmi"), ("adjustedRand", "adjusted_rand"):
        expected = igraph.compare_communities(*numbered, method) if len(pairs) > 1 else 1.0
        assert stats[name] == pytest.approx(1.0 if math.isnan(expected) else expected, abs=1e-12)
    expected = average_f1(groups(left).values(), groups(right).values())
    assert stats["averageF1"] == pytest.approx(expected)


@given(st.lists(st.tuples(*[st.lists(LABEL, max_size=3)] * 2), max_size=12))
def test_comparing_overlapping_communities(pairs):
    left, right = map(list, zip(([0, 1], [1]), *pairs, strict=True))
    [stats], found, truth = compare(left, right), groups(left), groups(right)
    assert stats["nmi"] is stats["adjustedRand"] is None
    assert stats["averageF1"] == pytest.approx(average_f1(found.values(), truth.values()))
    for row, members in zip(compare(left, right, "stream"), found.values(), strict=True):
        scores = {k: 2 * len(members & s) / (len(members) + len(s)) for k, s in truth.items()}
        best = max(scores, key=scores.get)
        assert row["f1"] == scores[best] and row["sharedNodes"] == len(members & truth[best])
        assert row["referenceId"] == (best if scores[best] else None)


def test_comparing_leaves_out_nodes_without_a_value():
    [stats] = compare([1, 1, 2, None, 1], [5, 5, 6, 6, None])
    assert (stats["nodeCount"], stats["nmi"], stats["averageF1"]) == (3, 1.0, 1.0)
    with pytest.raises(ProcedureError, match="No node has both"):
        compare([1, None], [None, 1])
