"""Checks for the algorithms of which GDS promises only one of several good answers.

Each takes the rows of the server and of minigds, and the call's graph as a networkx multigraph.
"""

import collections

import networkx as nx
import pytest

from tests.differential.harness import listed


def network(graph, projection, config):
    labels, types = config.get("nodeLabels", ["N"]), config.get("relationshipTypes", "RS")
    net = nx.MultiDiGraph()
    net.add_nodes_from((n.id, n.properties) for n in graph.nodes if set(labels) & set(n.labels))
    for source, target, kind, properties in graph.relationships:
        if kind in types and source in net and target in net:
            weight = properties.get(config.get("relationshipWeightProperty"), 1.0)
            net.add_edge(source, target, weight=weight, **properties)
            if projection == "undirected":
                net.add_edge(target, source, weight=weight, **properties)
    return net


def _values(net, source, target, key="weight"):
    return [edge[key] for edge in net[source][target].values()]


def topological_order(theirs, ours, net, config):
    """The server pads its rows to the node count with the first node, and its order varies."""
    listed("Topological order")
    assert dict(theirs[: len(ours)]) == dict(ours)
    assert {node for node, _ in theirs[len(ours) :]} <= {min(net)}
    places = {node: place for place, (node, _) in enumerate(ours)}
    assert all(places[a] < places[b] for a, b in net.edges() if b in places)


def longest_paths(theirs, ours, net, config):
    listed("Ties in longest paths")
    assert [row[2] for row in theirs] == [row[2] for row in ours]
    assert [row[3] for row in theirs] == pytest.approx([row[3] for row in ours])
    for _, source, target, total, nodes, costs, *_ in ours:
        assert (source, target, total) == (nodes[0], nodes[-1], costs[-1])
        assert not net.in_degree(source)
        steps = [max(_values(net, *step)) for step in nx.utils.pairwise(nodes)]
        assert sum(steps) == pytest.approx(total)


def flow(theirs, ours, net, config):
    """Ours is a flow, and as large and as cheap as the server's."""
    listed("Which flow")
    ends = [config["sourceNodes"], config["targetNodes"]]
    sources, targets = ({n[0] if isinstance(n, list) else n for n in nodes} for nodes in ends)

    def totals(rows):
        inflows, carried, cost = collections.Counter(), collections.Counter(), 0.0
        for source, target, amount in rows:
            inflows.update({target: amount})
            inflows.subtract({source: amount})
            carried[source, target] += amount
        for (source, target), amount in carried.items():
            for edge in sorted(net[source][target].values(), key=lambda edge: edge["cost"]):
                share = min(amount, edge[config["capacityProperty"]])
                amount, cost = amount - share, cost + share * edge["cost"]
            assert amount < 1e-6
        assert all(abs(inflows[node]) < 1e-6 for node in inflows.keys() - sources - targets)
        return sum(inflows[node] for node in targets), cost * ("costProperty" in config)

    assert totals(ours) == pytest.approx(totals(theirs), abs=1e-6)


def prize_tree(theirs, ours, net, config):
    """Both are within twice the best, so ours is within twice the server's."""
    listed("Prize-collecting trees")
    prizes = dict(net.nodes(data=config["prizeProperty"]))

    def loss(rows):
        won = sum(prizes[node] for node in {node for row in rows for node in row[:2]})
        return sum(prizes.values()) - (won or max(prizes.values())) + sum(row[2] for row in rows)

    assert not ours or nx.is_arborescence(nx.DiGraph((row[1], row[0]) for row in ours))
    assert all(weight in _values(net, parent, node) for node, parent, weight in ours)
    assert loss(ours) <= 2 * loss(theirs) + 1e-9


def influence(theirs, ours, net, config):
    """Where every relationship passes influence on, nothing is left to chance."""
    listed("CELF")
    assert len(theirs) == len(ours)
    if config.get("propagationProbability") == 1:
        assert dict(theirs) == dict(ours)


CHECKS = {
    "dag.topologicalSort": topological_order,
    "dag.longestPath": longest_paths,
    "maxFlow": flow,
    "maxFlow.minCost": flow,
    "prizeSteinerTree": prize_tree,
    "influenceMaximization.celf": influence,
}
