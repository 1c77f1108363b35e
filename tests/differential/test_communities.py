"""The community algorithms give the server's answers, in every mode."""

import random
from collections import Counter, defaultdict

import networkx as nx
import pytest

from tests.differential.community_calls import Call, load, random_call, statements
from tests.differential.graphs import Graph, random_graph
from tests.differential.harness import cases, listed, live_only
from tests.differential.path_checks import network

EXACT = ["louvain", "modularityOptimization", "k1coloring", "labelPropagation", "wcc", "scc"]
EXACT += ["kmeans", "triangleCount", "triangles", "kcore", "modularity", "conductance"]


def has_weight(graph, config):
    labels, types = set(config.get("nodeLabels", "N")), config.get("relationshipTypes", "RS")
    nodes = {node.id for node in graph.nodes if labels.intersection(node.labels)}
    kept = [r for r in graph.relationships if r.type in types and nodes.issuperset(r[:2])]
    return any(r.properties.get(config.get("relationshipWeightProperty"), 1) for r in kept)


def check(twins, call, modes=None):
    ignored = ["configuration"]
    if not has_weight(twins.graph, call.config):
        listed("Modularity without weight")
        ignored += ["modularity", "modularities"]
    for mode in call.modes if modes is None else [m for m in call.modes if m in modes]:
        (first, *then), parameters = statements(call, mode, f"{call.name}_{mode}")
        twins.check(first, parameters, then=then, ignore=ignored)


def without(call, *keys):
    return call._replace(config={k: v for k, v in call.config.items() if k not in keys})


def answerable(call):
    """The call, or one like it where the answers may differ."""
    if call.name == "wcc" and call.config.get("seedProperty") == "sparse":
        listed("Answers that vary in GDS")
        return call._replace(graph="directed")
    return call


def streamed(twins, call):
    """The stream's rows on each side, by node. The server's is None where it fails."""
    (statement,), parameters = statements(call._replace(shown={}), "stream", "")
    theirs, ours = twins.ask(statement, parameters)
    return [{row[0]: row[1:] for row in side.get("rows", [])} or None for side in (theirs, ours)]


def groups(rows):
    members = defaultdict(set)
    for node, row in rows.items():
        members[row[-1]].add(node)
    return {label: frozenset(nodes) for label, nodes in members.items()}


def check_max_cut(twins, call, modes=None):
    """After shaking, another answer than the server's must be one that no single move improves."""
    theirs, ours = streamed(twins, call)
    if theirs == ours or call.config.get("vnsMaxNeighborhoodOrder", 0) < 2:
        return check(twins, call, modes)
    assert listed("Max k-cut with shaking") and theirs.keys() == ours.keys()
    net = network(twins.graph, "undirected", call.config)
    for node, (side,) in ours.items():
        weight_to = [0.0] * call.config.get("k", 2)
        for _, other, weight in net.out_edges(node, data="weight"):
            weight_to[ours[other][0]] += weight * (other != node)
        assert weight_to[side] <= min(weight_to) + 1e-9
    return None


def check_leiden(twins, call, modes=None):
    """Gives whether the answer is the server's as it is."""
    theirs, ours = streamed(twins, call)
    if theirs == ours:
        check(twins, call, modes)
        return True
    seeded, types = "seedProperty" in call.config, call.config.get("relationshipTypes", "RS")
    net = nx.Graph(r[:2] for r in twins.graph.relationships if r.type in types)
    net.add_nodes_from(ours)
    found = groups(ours)
    assert all(nx.is_connected(net.subgraph(nodes)) for nodes in found.values())
    if theirs is None:
        unmoved = len(found) == len(ours)
        assert seeded or unmoved, listed("Community calls that GDS fails on")
        return False
    for label, nodes in groups(theirs).items():
        pieces = [own for own in found.values() if own <= nodes]
        assert frozenset().union(*pieces) == nodes
        if not call.config.get("consecutiveIds"):
            assert len(found[label] & nodes) == max(map(len, pieces))
        if label or not seeded:  # the server calls 0 each community that it finds no seed for
            expected = set(map(frozenset, nx.connected_components(net.subgraph(nodes))))
            assert set(pieces) == expected, listed("Leiden's communities are connected")
    for node, (levels, _) in theirs.items():
        pairs = zip((levels or [])[:-1], (ours[node][0] or [])[:-1], strict=True)
        assert all(their == our or (seeded and their == 0) for their, our in pairs)
    assert len(found) > len(groups(theirs)) or seeded
    return False


@pytest.mark.parametrize("seed", cases(recorded=5, live=6))
def test_random_calls_in_every_mode(twins, seed):
    load(twins, random_graph(seed))
    for name in EXACT:
        check(twins, answerable(random_call(name, seed)))
    check_max_cut(twins, random_call("maxkcut", seed))
    check_leiden(twins, random_call("leiden", seed))


@pytest.mark.parametrize("seed", cases(recorded=6, live=12))
def test_many_calls_of_the_modularity_methods(twins, seed):
    load(twins, random_graph(f"modularity {seed}"))
    for turn in range(3):
        for name in "louvain", "modularityOptimization", "k1coloring":
            check(twins, random_call(name, (seed, turn)), ["stream"])
        check_leiden(twins, random_call("leiden", (seed, turn)), ["stats"])


@pytest.mark.parametrize("seed", cases(recorded=1, live=1))
@pytest.mark.parametrize("name", ["wcc", "louvain", "labelPropagation"])
def test_writing_over_the_seeds_writes_only_changes(twins, name, seed):
    load(twins, random_graph(seed, 20))
    for key in "seed", "sparse":
        call = Call(name, "directed", {"seedProperty": key, "concurrency": 1}, {}, ())
        (write, read), parameters = statements(call, "write", key)
        listed("Writing over seeds")  # so the stored seeds are still the projected ones
        twins.check(write, parameters, then=[read], ignore=["configuration"])


@live_only
@pytest.mark.parametrize("seed", cases(recorded=0, live=1))
def test_over_ten_thousand_nodes(twins, seed):
    load(twins, random_graph(seed, 10_500, shape=random.Random(seed).choice(["groups", "hubs"])))
    for name in "louvain", "k1coloring", "labelPropagation", "wcc":
        check(twins, answerable(random_call(name, seed)), ["stream"])
    check_max_cut(twins, random_call("maxkcut", seed), ["stream"])
    check(twins, Call("labelPropagation", "undirected", {"concurrency": 1}, {}, ("stats",)))
    check_leiden(twins, without(random_call("leiden", seed), "seedProperty"), ["stats"])


@pytest.mark.parametrize("seed", cases(recorded=2, live=3))
def test_cliques_and_clustering(twins, seed):
    simple = random_graph(seed, 30, shape="groups", parallel=False, loops=False)
    nodes = [node._replace(labels=node.labels[:2]) for node in simple.nodes]  # A or B, not both
    load(twins, Graph(nodes, simple.relationships))
    listed("Community calls that GDS fails on")  # cliques beside self-loops
    check(twins, random_call("cliqueCounting", seed))
    net = nx.Graph(network(twins.graph, "undirected", {}))
    triangles = [clique for clique in nx.enumerate_all_cliques(net) if len(clique) == 3]
    label_of = {node.id: node.labels[-1] for node in nodes}
    for labels in ["A"], ["A", "B"], ["A", "A", "B"]:
        call = Call("triangleCount", "undirected", {"labelFilter": labels}, {}, ("stream",))
        theirs, ours = streamed(twins, call)
        fitting = [t for t in triangles if Counter(labels) <= Counter(map(label_of.get, t))]
        assert ours == {node: [sum(node in t for t in fitting)] for node in label_of}
        assert theirs.keys() == ours.keys(), listed("Triangle filters")  # its counts can be wrong
    load(twins, random_graph(seed, 30, shape="groups"))
    call = random_call("localClusteringCoefficient", seed)
    check(twins, call)
    twins.run("CALL gds.triangleCount.mutate('undirected', {mutateProperty: 't', maxDegree: 7})")
    check(twins, call._replace(config={"triangleCountProperty": "t"}), ["stream", "stats"])


@pytest.mark.parametrize("seed", cases(recorded=2, live=3))
def test_points(twins, seed):
    load(twins, random_graph(seed, 60))
    centroids = [[0.0, 1.0], [1.0, 0.0], [20.0, 0.0]]
    config = {"nodeProperty": "place", "k": 3, "seedCentroids": centroids, "concurrency": 1}
    check(twins, Call("kmeans", "directed", config, {}, ("stream", "stats")))
    for sampler in "uniform", "kmeans++":
        listed("K-means with restarts")
        config = {"nodeProperty": "vector", "k": 4, "numberOfRestarts": 4, "randomSeed": seed}
        twins.check(
            "CALL gds.kmeans.stats('directed', $config) YIELD averageDistanceToCentroid",
            {"config": config | {"initialSampler": sampler, "concurrency": 1}},
        )
    for key in "place", "vector":
        listed("HDBSCAN's labels and ties")  # with one sample, links hardly ever tie
        config = {"nodeProperty": key, "samples": 1, "minClusterSize": 4 + seed % 3, "leafSize": 2}
        call = Call("hdbscan", "directed", config | {"concurrency": 1}, {}, ("stats",))
        theirs, ours = map(groups, streamed(twins, call))
        assert set(theirs.values()) == set(ours.values()) and theirs.get(-1) == ours.get(-1)
        check(twins, call)


@pytest.mark.parametrize("seed", cases(recorded=1, live=2))
def test_sllpa_hears_positions_along_relationships(twins, seed):
    graph = random_graph(seed, 30, shape="acyclic", gaps=True)
    load(twins, graph)
    listed("Answers that vary in GDS")
    call = Call("sllpa", "directed", {"maxIterations": 12, "concurrency": 1}, {}, ("stats",))
    check(twins, call)
    net = nx.DiGraph(r[:2] for r in graph.relationships)
    net.add_nodes_from(graph.ids)
    for side in streamed(twins, call):
        for node, (values,) in side.items():
            heard = Counter(graph.ids[label] for label in values["communityIds"])
            assert heard <= Counter(nx.ancestors(net, node) | {node})


REFUSALS = [
    ("leiden.stream('directed')", "UNDIRECTED"),
    ("kcore.stream('directed')", "UNDIRECTED"),
    ("triangleCount.stream('directed')", "UNDIRECTED"),
    ("triangles('directed')", "UNDIRECTED"),
    ("localClusteringCoefficient.stream('directed')", "UNDIRECTED"),
    ("cliqueCounting.stream('directed')", "UNDIRECTED"),
    ("triangleCount.stream('undirected', {maxDegree: 1})", "greater than 1"),
    ("triangleCount.stream('undirected', {labelFilter: ['A', 'A', 'B', 'B']})", "."),
    ("triangleCount.stream('undirected', {labelFilter: ['Z']})", "Z"),
    ("wcc.stream('directed', {threshold: 1.0})", "relationshipWeightProperty"),
    ("wcc.stream('directed', {seedProperty: 'seed', consecutiveIds: true})", "at the same time"),
    ("wcc.stream('directed', {seedProperty: 'nothing'})", "not found"),
    ("wcc.stream('directed', {seedProperty: 'vector'})", "."),
    ("wcc.mutate('directed', {mutateProperty: 'seed'})", "already exists"),
    ("louvain.stream('directed', {relationshipWeightProperty: 'nothing'})", "not found"),
    (
        "louvain.stream('directed', {includeIntermediateCommunities: true, consecutiveIds: true})",
        "at the same time",
    ),
    ("louvain.stream('negative', {seedProperty: 'sparse'})", "non-negative"),
    ("modularityOptimization.stream('negative', {seedProperty: 'sparse'})", "non-negative"),
    ("leiden.stream('negative', {seedProperty: 'sparse'})", "non-negative"),
    ("modularityOptimization.stream('directed', {maxIterations: 0})", "at least one iteration"),
    ("labelPropagation.stream('directed', {nodeWeightProperty: 'nothing'})", "`nothing`"),
    ("modularity.stream('directed', {communityProperty: 'nothing'})", "`nothing`"),
    ("kmeans.stream('directed', {nodeProperty: 'nothing'})", "."),
    ("kmeans.stream('directed', {nodeProperty: 'place', seedCentroids: [[1.0, 2.0]]})", "number"),
    ("kmeans.stream('directed', {nodeProperty: 'place', k: 1, seedCentroids: [[1.0]]})", "."),
    (
        "kmeans.stream('directed', "
        "{nodeProperty: 'place', k: 1, seedCentroids: [[1.0, 2.0]], numberOfRestarts: 2})",
        "cannot be run multiple time",
    ),
]


def test_refusals(twins):
    load(twins, random_graph(1, 20))
    twins.run(
        "CALL gds.graph.project('negative', {N: {properties: {sparse: {defaultValue: -2}}}}, "
        "{R: {orientation: 'UNDIRECTED'}})"
    )
    found = [twins.difference(f"CALL gds.{call}", words=words) for call, words in REFUSALS]
    assert not any(found), "\n\n".join(filter(None, found))
