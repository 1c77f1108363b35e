import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minigds
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.similarity.gds_top_k import contenders, top_indexes
from tests.graphs import Graph, graphs


def score(metric, a, b):
    low = sum(min(a.get(item, 0), b.get(item, 0)) for item in a | b)
    if metric == "jaccard":
        return low / sum(max(a.get(item, 0), b.get(item, 0)) for item in a | b)
    if metric == "overlap":
        return low / min(sum(a.values()), sum(b.values()))
    squares = [sum(weight**2 for weight in side.values()) for side in (a, b)]
    return sum(a[item] * b.get(item, 0) for item in a) / math.prod(map(math.sqrt, squares))


def best(pairs, size, sign):
    """GDS's list: a newcomer goes in front of the first equal score that a binary search meets."""
    kept = []
    for pair in pairs:
        if len(kept) == size and sign * pair[2] <= sign * kept[-1][2]:
            continue
        low, high = 0, len(kept) - 1
        while low <= high and (other := kept[middle := (low + high) // 2][2]) != pair[2]:
            low, high = (middle + 1, high) if sign * other > sign * pair[2] else (low, middle - 1)
        kept.insert(middle if low <= high else low, pair)
        del kept[size:]
    return kept


@given(st.lists(st.integers(0, 6), max_size=80), st.integers(1, 30), st.integers(0, 80))
def test_the_best_of_all_pairs_are_those_of_one_list(scores, size, cut):
    expected = best([(index, 0, score) for index, score in enumerate(scores)], size, 1)
    scores, kept = np.array(scores, float), np.ones(len(scores), bool)
    kept[:cut] = contenders(scores[:cut], size)
    found = np.flatnonzero(kept)[top_indexes(scores[kept], size, Workers())]
    assert found.tolist() == [index for index, _, _ in expected]


def brute_force(graph, config):
    sets = {}
    for source, target, weight in graph.edges:
        if source != target:
            weighted = "relationshipWeightProperty" in config
            sets.setdefault(source, {}).setdefault(target, weight if weighted else 1)
    nodes = sorted(node for node in sets if len(sets[node]) >= config.get("degreeCutoff", 1))
    rows = []
    for a in (node for node in nodes if node in config.get("sourceNodeFilter", nodes)):
        others = [b for b in nodes if b != a and b in config.get("targetNodeFilter", nodes)]
        pairs = [[a, b, score(config["similarityMetric"], sets[a], sets[b])] for b in others]
        pairs = [pair for pair in pairs if pair[2] >= config.get("similarityCutoff", 1e-42)]
        rows += best(
            pairs, config.get("bottomK", config.get("topK")), 1 if "topK" in config else -1
        )
    if limit := config.get("topN", config.get("bottomN")):
        rows = best(rows, limit, 1 if "topN" in config else -1)
    return rows


@given(graphs(min_nodes=1), st.data())
def test_it_matches_brute_force(both_ways, graph, data):
    nodes = st.lists(st.integers(0, graph.node_count - 1), min_size=graph.node_count)
    optional = {
        "relationshipWeightProperty": st.just("w"),
        "similarityCutoff": st.sampled_from([0, 0.3]),
        "degreeCutoff": st.integers(1, 2),
        data.draw(st.sampled_from(["topN", "bottomN"])): st.integers(1, 9),
        "sourceNodeFilter": nodes,
        "targetNodeFilter": nodes,
    }
    required = {
        "similarityMetric": st.sampled_from(["jaccard", "overlap", "cosine"]),
        data.draw(st.sampled_from(["topK", "bottomK"])): st.sampled_from([1, 3, 2**62]),
    }
    config = data.draw(st.fixed_dictionaries(required, optional=optional))
    undirected = "relationshipWeightProperty" not in config and data.draw(st.booleans())
    with minigds.connect() as db:
        graph.project(db, undirected=undirected)
        rows = db.run("CALL gds.nodeSimilarity.filtered.stream('g', $c)", c=config).values()
    back = [(target, source, weight) for source, target, weight in graph.edges] * undirected
    assert rows == brute_force(Graph(graph.node_count, graph.edges + back), config)


def test_components_keep_zeros_apart(db):
    Graph(7, [(0, 1, 1.0), (1, 2, 1.0), (3, 4, 1.0), (5, 4, 1.0)]).project(db)
    db.run("CALL gds.wcc.mutate('g', {mutateProperty: 'part'})")
    for components in (True, "part"):
        config = {"similarityCutoff": 0, "useComponents": components}
        rows = db.run("CALL gds.nodeSimilarity.stream('g', $c)", c=config).values()
        assert rows == [[0, 1, 0.0], [1, 0, 0.0], [3, 5, 1.0], [5, 3, 1.0]]


@pytest.mark.parametrize("meant", [{}, {"topK": 1}, {"bottomK": 1}])
def test_a_default_that_is_spelt_out_clashes_with_nothing(db, meant):
    Graph(5, [(0, 3, 1.0), (0, 4, 1.0), (1, 3, 1.0), (1, 4, 1.0), (2, 3, 1.0)]).project(db)
    query = "CALL gds.nodeSimilarity.stream('g', $c)"
    defaults = {"topK": 10, "bottomK": 10, "topN": 0, "bottomN": 0}
    assert db.run(query, c=defaults | meant).values() == db.run(query, c=meant).values() != []


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"topK": 1, "bottomK": 1}, "topK combined with bottomK"),
        ({"topN": 1, "bottomN": 1}, "topN combined with bottomN"),
        ({"degreeCutoff": 3, "upperDegreeCutoff": 2}, "cannot be smaller"),
        ({"sourceNodeFilter": "M"}, "Could not find the specified `sourceNodeFilter`"),
        ({"targetNodeFilter": [9]}, "do not exist in the in-memory graph"),
        ({"targetNodeFilter": ["N"]}, "take a label, a node"),
        ({"relationshipWeightProperty": "w"}, "no negative weight"),
    ],
)
def test_refusals(db, config, message):
    Graph(2, [(0, 1, -1.0)]).project(db)
    with pytest.raises(minigds.Error, match=message):
        db.run("CALL gds.nodeSimilarity.filtered.stream('g', $c)", c=config)
