import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from minigds.errors import LimitError, ProcedureError
from minigds.kernels.community.speaker_listener import frequent_labels
from minigds.kernels.runtime.workers import Workers
from tests.graphs import Graph, graphs
from tests.procedures.gds.community.helpers import call, column, groups, karate, projected


@given(graphs(max_nodes=40))
def test_core_values_agree_with_igraph(both_ways, graph):
    expected = igraph.Graph(graph.node_count, [edge[:2] for edge in graph.edges]).coreness()
    assert column(projected(graph), "gds.kcore.stream", "coreValue") == expected


def test_cores_need_an_undirected_graph():
    with pytest.raises(ProcedureError, match="UNDIRECTED"):
        call(projected(karate(), undirected=False), "gds.kcore.stream")


def labels(db, **config):
    return [v["communityIds"] for v in column(db, "gds.sllpa.stream", "values", **config)]


def test_sllpa_finds_cliques_and_the_node_they_share(both_ways):
    cliques = nx.compose(nx.complete_graph(range(9)), nx.complete_graph(range(8, 17)))
    found = labels(projected(Graph.of(cliques)), maxIterations=100)
    assert sorted(map(sorted, groups(found).values())) == [list(range(9)), list(range(8, 17))]


def test_sllpa_listens_to_incoming_relationships_by_weight(both_ways):
    db = projected(Graph(4, [(0, 2, 1.0), (0, 2, 1.0), (1, 2, 3.0)]), undirected=False)
    assert labels(db, maxIterations=10) == [[0], [1], [0], [3]]
    assert labels(db, maxIterations=10, relationshipWeightProperty="w") == [[0], [1], [1], [3]]
    assert labels(db, maxIterations=0) == [[]] * 4


def test_sllpa_is_repeatable(monkeypatch):
    db, results = projected(karate()), []
    for compiled, concurrency in (False, 1), (True, 1), (True, 4):
        monkeypatch.setattr(Workers, "force_compiled", compiled)
        results.append(labels(db, maxIterations=20, concurrency=concurrency))
    assert results[0] == results[1] == results[2]


def test_sllpa_stores_under_a_prefix():
    db = projected(karate())
    call(db, "gds.sllpa.write", maxIterations=20, writeProperty="slpa_")
    written = db.run("MATCH (n) RETURN n.slpa_communityIds ORDER BY id(n)").values()
    assert [row[0] for row in written] == labels(db, maxIterations=20)
    call(db, "gds.sllpa.mutate", maxIterations=20)
    assert call(db, "minigds.communityQuality.stream", communityProperty="communityIds")
    with pytest.raises(LimitError):
        labels(db, maxIterations=10**15)


@given(st.lists(st.integers(0, 4), max_size=10), st.sampled_from([-1, 0, 0.1, 0.2, 0.5, 1, 2]))
def test_frequent_labels(memory, share):
    expected = sorted({label for label in memory if memory.count(label) / len(memory) > share})
    counts, found = frequent_labels(np.array([memory], np.uint32), share)
    assert (counts.tolist(), found.tolist()) == ([len(expected)], expected)
