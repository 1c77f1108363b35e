"""Each algorithm against networkx, or against its definition written the slow and obvious way."""

import itertools
from collections import Counter, defaultdict
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minigds
from tests.graphs import Graph, graphs

pytestmark = pytest.mark.usefixtures("both_ways")


class Run:
    def __init__(self, graph, undirected=True, weighted=False):
        self.db = minigds.connect()
        graph.project(self.db, undirected=undirected)
        self.config = {"relationshipWeightProperty": "w"} if weighted else {}
        self.arcs = [(u, v, Fraction(w) if weighted else 1) for u, v, w in graph.edges]
        self.arcs += [(v, u, w) for u, v, w in self.arcs if undirected]

    def call(self, name, **config):
        return self.db.run(f"CALL gds.{name}('g', $c)", c=self.config | config).values()

    def stream(self, name, **config):
        return [row[-1] for row in self.call(f"{name}.stream", **config)]

    def stats(self, name, **config):
        return self.db.run(f"CALL gds.{name}.stats('g', $c)", c=self.config | config).data()[0]


def groups(labels):
    return {frozenset(n for n, own in enumerate(labels) if own == label) for label in labels}


def modularity(arcs, labels, gamma=1):
    total, volumes = sum(w for *_, w in arcs), Counter()
    for u, _, w in arcs:
        volumes[labels[u]] += w
    inner = sum(w for u, v, w in arcs if labels[u] == labels[v])
    expected = sum(volume**2 for volume in volumes.values())
    return Fraction(inner * total - gamma * expected) / total**2 if total else 0


def colouring(count, arcs, max_rounds):
    colours, pending, rounds = {}, range(count), 0
    targets = [{v for u, v, _ in arcs if u == node != v} for node in range(count)]
    while pending and rounds < max_rounds:
        for node in pending:
            colours[node] = min(set(range(count)) - set(map(colours.get, targets[node])))
        again = []
        for node in pending:
            if any(colours[v] == colours[node] for v in targets[node].difference(again)):
                again.append(node)
        pending, rounds = again, rounds + 1
    return list(colours.values())


def one_level(count, arcs):
    labels, colours = list(range(count)), colouring(count, arcs, 5)
    total = float(sum(w for *_, w in arcs))
    volume = [sum(w for u, _, w in arcs if u == node) for node in range(count)]

    def choice(node):
        into, held, own, k = Counter(), Counter(), labels[node], volume[node]
        for u, v, w in arcs:
            held[labels[u]] += w
            if u == node != v:
                into[labels[v]] += w
        values = {  # in floats, whose rounding decides between equal moves
            b: (into[b] - into[own]) / (total / 2) + 2 * k * (held[own] - k - held[b]) / total**2
            for b in into
        }
        return min((b for b in values if values[b] > 0), key=lambda b: (-values[b], b), default=own)

    for sweep in range(10):
        before = modularity(arcs, labels)
        for colour in sorted(set(colours)):
            labels = [choice(n) if colours[n] == colour else labels[n] for n in range(count)]
        if sweep and modularity(arcs, labels) - before <= 0.0001:
            break
    return labels, sweep + 1


def louvain_levels(count, arcs):
    levels, scores, names, homes = [], [], list(range(count)), list(range(count))
    while True:
        labels, _ = one_level(len(names), arcs)
        score, order = modularity(arcs, labels), list(dict.fromkeys(labels))
        settled = len(order) in (1, len(names))
        if levels and (settled or score - scores[-1] <= 0.0001):
            return levels, scores
        levels.append([names[labels[home]] for home in homes])
        scores.append(score)
        if settled:
            return levels, scores
        new = [order.index(label) for label in labels]
        arcs = [(new[u], new[v], w) for u, v, w in arcs]
        names, homes = [names[label] for label in order], [new[home] for home in homes]


@given(graphs(), st.booleans(), st.sampled_from([0, 1.5]))
def test_weak_components(graph, undirected, threshold):
    heavy = Graph(graph.node_count, [edge for edge in graph.edges if edge[2] > threshold])
    lowest = {n: min(c) for c in nx.weakly_connected_components(heavy.networkx()) for n in c}
    labels = Run(graph, undirected, weighted=True).stream("wcc", threshold=threshold)
    assert dict(enumerate(labels)) == lowest


@given(graphs(), st.booleans())
def test_strong_components(graph, undirected):
    run = Run(graph, undirected)
    theirs = Graph(graph.node_count, sorted(run.arcs, reverse=True)).networkx()
    entered = list(nx.dfs_preorder_nodes(theirs))
    parts = nx.strongly_connected_components(theirs)
    first = {node: min(part, key=entered.index) for part in parts for node in part}
    assert dict(enumerate(run.stream("scc"))) == first


@given(graphs(min_nodes=1), st.booleans(), st.booleans())
def test_label_propagation(graph, undirected, weighted):
    run, labels, passes = Run(graph, undirected, weighted), list(range(graph.node_count)), 0
    before = None
    while labels != before and passes < 10:
        before, passes = list(labels), passes + 1
        for node in range(graph.node_count):
            votes = defaultdict(int)
            for u, v, w in run.arcs:
                if u == node:
                    votes[labels[v]] += w
            labels[node] = max(sorted(votes), key=votes.get, default=labels[node])
    assert run.stream("labelPropagation") == labels
    stats = run.stats("labelPropagation")
    assert (stats["ranIterations"], stats["didConverge"]) == (passes, labels == before)


@given(graphs(min_nodes=1, max_nodes=24), st.booleans(), st.booleans())
def test_louvain_and_its_first_level(graph, undirected, weighted):
    run = Run(graph, undirected, weighted)
    levels, scores = louvain_levels(graph.node_count, run.arcs)
    rows = run.call("louvain.stream", includeIntermediateCommunities=True)
    assert [row[1] for row in rows] == np.transpose(levels).tolist()
    assert run.stats("louvain")["modularities"] == pytest.approx([float(q) for q in scores])
    assert run.stream("modularityOptimization") == levels[0]
    sweeps = one_level(graph.node_count, run.arcs)[1]
    assert run.stats("modularityOptimization")["ranIterations"] == sweeps


@given(graphs(min_nodes=1, max_nodes=30), st.booleans(), st.sampled_from([0, 1, 2]))
def test_leiden_is_connected_and_truly_scored(graph, weighted, gamma):
    run, theirs = Run(graph, weighted=weighted), graph.networkx(nx.Graph)
    rows = run.call("leiden.stream", includeIntermediateCommunities=True, gamma=gamma)
    levels = np.transpose([row[1] for row in rows]).tolist()
    assert all(nx.is_connected(theirs.subgraph(c)) for c in groups(levels[-1]))
    scores = [float(modularity(run.arcs, labels, gamma)) for labels in levels]
    assert run.stats("leiden", gamma=gamma)["modularities"] == pytest.approx(scores)
    assert scores == sorted(scores)


@given(graphs(), st.sampled_from([3, 100]))
def test_triangles(graph, limit):
    run = Run(graph)
    degrees, linked = Counter(u for u, _, _ in run.arcs), {arc[:2] for arc in run.arcs}
    nodes = [node for node in range(graph.node_count) if degrees[node] <= limit]
    triples = itertools.combinations(nodes, 3)
    found = [list(t) for t in triples if linked.issuperset(itertools.combinations(t, 2))]
    assert sorted(map(list, run.call("triangles", maxDegree=limit))) == found
    counts = [sum(n in t for t in found) if n in nodes else -1 for n in range(graph.node_count)]
    assert run.stream("triangleCount", maxDegree=limit) == counts


@given(graphs())
def test_clustering(graph):
    theirs = graph.networkx(nx.Graph)
    counts = nx.triangles(theirs)
    expected = [t and 2 * t / (len(theirs[n]) * (len(theirs[n]) - 1)) for n, t in counts.items()]
    assert Run(graph).stream("localClusteringCoefficient") == pytest.approx(expected)


@given(graphs())
def test_undirected_colouring(graph):
    theirs = nx.greedy_color(graph.networkx(nx.Graph), strategy=lambda nodes, _: sorted(nodes))
    assert dict(enumerate(Run(graph).stream("k1coloring"))) == theirs


@given(graphs(), st.sampled_from([1, 2, 10]))
def test_directed_colouring(graph, rounds):
    run = Run(graph, undirected=False)
    expected = colouring(graph.node_count, run.arcs, rounds)
    assert run.stream("k1coloring", maxIterations=rounds) == expected


@pytest.mark.parametrize(
    "name", ["louvain", "leiden", "labelPropagation", "modularityOptimization"]
)
def test_no_nodes(name):
    run = Run(Graph(0, []))
    assert (run.stream(name), run.stats(name)["communityCount"]) == ([], 0)
