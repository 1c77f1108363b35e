"""Paths, trees, flows and centralities, in every mode, against the reference server."""

import random

import pytest

from tests.differential.graphs import Graph, random_graph
from tests.differential.harness import cases, listed, live_only
from tests.differential.outcomes import difference
from tests.differential.path_calls import CONFIGS, call, load, statement
from tests.differential.path_checks import CHECKS, network

ONLY_STREAMED = {"allShortestPaths", "dag.topologicalSort", "dag.longestPath", "bridges"}
PATHS = {name for name in CONFIGS if "hortestPath" in name or name == "bellmanFord"}
WITH_VALUES = {"spanningTree", "steinerTree", "prizeSteinerTree", "maxFlow", "maxFlow.minCost"}
NO_STATS = {"dfs", "kSpanningTree", *PATHS - {"allShortestPaths.delta", "bellmanFord"}}
QUADRATIC = {"allShortestPaths", "betweenness", "influenceMaximization.celf"}
# What depends on which of several good answers was found.
CHOSEN = {
    "maxFlow": ["relationshipsWritten"],
    "maxFlow.minCost": ["relationshipsWritten"],
    "prizeSteinerTree": [
        "relationshipsWritten",
        "effectiveNodeCount",
        "totalWeight",
        "sumOfPrizes",
    ],
    "influenceMaximization.celf": ["totalSpread"],
}


def crashed(outcome):
    return listed("Crashes in path algorithms") and "OutOfBounds" in outcome.get("message", "")


def result_of(twins, name, projection, config, columns=""):
    """The two outcomes that hold the whole result."""
    if name == "kSpanningTree":
        text, parameters = statement(name, "write", projection, config | {"writeProperty": "k"})
        read = "MATCH (n) WITH n, n.k AS k REMOVE n.k RETURN id(n), k ORDER BY id(n)"
        return [side[1] for side in twins.ask_all([text, read], parameters)]
    text, parameters = statement(name, "stream", projection, config)
    return twins.ask(text + columns, parameters)


def check_result(twins, name, projection, config, columns=""):
    theirs, ours = result_of(twins, name, projection, config, columns)
    assert "error" not in ours, (name, config, ours)
    if (found := difference(theirs, ours, ordered=True)) and not crashed(theirs):
        assert name in CHECKS and "error" not in theirs, f"{name} {projection} {config}\n{found}"
        net = network(twins.graph, projection, config)
        CHECKS[name](theirs["rows"], ours["rows"], net, config)


def brief(name):
    """Paths of whole nodes would fill the recordings."""
    has_paths = name in PATHS - {"allShortestPaths"} or name == "dag.longestPath"
    kept = "index, sourceNode, targetNode, totalCost, nodeIds, costs"
    return f" YIELD {kept} RETURN {kept}" if has_paths else ""


@pytest.mark.parametrize("seed", cases(recorded=5, live=6))
def test_streams(twins, seed):
    graph, rng = random_graph(seed, 12 + seed % 5 * 8), random.Random(seed)
    load(twins, graph)
    for name in CONFIGS:
        check_result(twins, name, *call(name, graph, rng), brief(name) if seed % 5 else "")


@live_only
@pytest.mark.parametrize("seed", cases(recorded=1, live=1))
def test_streams_on_a_large_graph(twins, seed):
    shape = ["grid", "uniform"][seed % 2]
    graph, rng = random_graph(seed, 10_500, shape=shape), random.Random(seed)
    load(twins, graph)
    for name in CONFIGS:
        if name not in QUADRATIC and not name.startswith("closeness"):
            columns = brief(name)
            if columns and name not in CHECKS:
                columns = columns.partition("RETURN")[0] + "RETURN totalCost, nodeIds[-3..]"
            check_result(twins, name, *call(name, graph, rng), columns)


@pytest.mark.parametrize("seed", cases(recorded=2, live=4))
def test_many_tied_paths(twins, seed):
    graph, rng = random_graph(seed, 60, shape=["grid", "uniform"][seed % 2]), random.Random(seed)
    load(twins, graph)
    for key in None, "cost", "w":
        config = {"sourceNode": rng.choice(graph.ids), "concurrency": 1}
        config |= {"relationshipWeightProperty": key} if key else {}
        check_result(twins, "bellmanFord", "undirected", config, " YIELD nodeIds")
        for k in 4, 30:
            ends = config | {"targetNode": rng.choice(graph.ids), "k": k}
            check_result(twins, "shortestPath.yens", "undirected", ends, " YIELD nodeIds")


def storing(name, mode, rng):
    """The keys that say where a result goes, and a query that reads it back."""
    out = "out" + "".join(filter(str.isalpha, name))
    keys, nodes = {f"{mode}Property": out}, False
    if name in PATHS or name in ("bfs", "dfs"):
        keys = {f"{mode}RelationshipType": out}
        if mode == "write":
            keys |= {"writeNodeIds": rng.random() < 0.5, "writeCosts": rng.random() < 0.5}
    elif name in WITH_VALUES:
        keys[f"{mode}RelationshipType"] = out
    else:
        nodes = True
    if mode == "write" and nodes:
        read = (
            f"MATCH (n) UNWIND keys(n) AS k WITH * WHERE k ENDS WITH '{out}' RETURN id(n), k, n[k]"
        )
    elif mode == "write":
        read = f"MATCH ()-[r:{out}]->() RETURN r"
    elif nodes:
        key = f"coalesce($config.hubProperty, 'hub') + '{out}'" if name == "hits" else f"'{out}'"
        read = f"CALL gds.graph.nodeProperty.stream($graph, {key})"
    elif name in ("bfs", "dfs"):
        read = f"CALL gds.graph.relationships.stream($graph, ['{out}'])"
    else:
        key = out if name in WITH_VALUES else "totalCost"
        read = f"CALL gds.graph.relationshipProperty.stream($graph, '{key}', ['{out}'])"
    return keys, read


@pytest.mark.parametrize("seed", cases(recorded=1, live=1))
@pytest.mark.parametrize("mode", ["stats", "mutate", "write"])
def test_other_modes(twins, mode, seed):
    graph, rng, found = random_graph(seed, 18), random.Random(seed), []
    load(twins, graph)
    lacking = {"stats": NO_STATS, "mutate": {"kSpanningTree"}, "write": {"bfs", "dfs"}}[mode]
    for name in [name for name in CONFIGS if name not in lacking | ONLY_STREAMED]:
        projection, config = call(name, graph, rng)
        config = {"relationshipTypes": ["R", "S"]} | config
        keys, read = ({}, None) if mode == "stats" else storing(name, mode, rng)
        if "mutateRelationshipType" in keys and listed("Paths mutated under a label filter"):
            config.pop("nodeLabels", None)
        text, parameters = statement(name, mode, projection, config | keys)
        statements = [text] if mode == "stats" or name in CHOSEN else [text, read]
        ignore = ["configuration", "Error", *CHOSEN.get(name, [])]
        both = twins.ask_all(statements, parameters, ignore=ignore)
        if not crashed(both[0][0]):
            for theirs, ours in zip(*both, strict=True):
                if how := difference(theirs, ours, counters=name not in CHOSEN) or ours.get(
                    "message"
                ):
                    found.append(f"{name} {parameters}\n{how}")
    assert not found, "\n".join(found)


@pytest.mark.parametrize("seed", cases(recorded=4, live=8))
def test_negative_weights(twins, seed):
    rng, graph = random.Random(seed), random_graph(seed, 14)
    lowest = rng.choice([-1, -1, -4])
    signed = [
        r._replace(properties=r.properties | {"w": float(rng.randint(lowest, 5))})
        for r in graph.relationships
    ]
    load(twins, Graph(graph.nodes, signed))
    weighted = {"relationshipWeightProperty": "w", "concurrency": 1}
    for source in graph.ids[:3]:
        config = weighted | {"sourceNode": source}
        theirs, ours = result_of(twins, "bellmanFord", "directed", config, brief("bellmanFord"))
        if theirs["rows"]:
            assert difference(theirs, ours, ordered=True) is None, config
        else:
            assert listed("Negative cycles") and all(row[3] < 0 for row in ours["rows"])
        text, parameters = statement("bellmanFord", "stats", "directed", config)
        twins.check(text, parameters, ignore=["configuration"])
        check_result(twins, "spanningTree", "undirected", config)
    check_result(twins, "degree", "directed", weighted)


@pytest.mark.parametrize("seed", cases(recorded=2, live=4))
def test_a_star_with_weights_far_below_the_distances(twins, seed):
    graph = random_graph(seed, 30, shape="grid")
    load(twins, graph)
    places = {"latitudeProperty": "seed", "longitudeProperty": "score", "concurrency": 1}
    for target in graph.ids[::5]:
        config = places | {"sourceNode": graph.ids[1], "targetNode": target}
        name = "shortestPath.astar"
        theirs, ours = result_of(twins, name, "undirected", config, brief(name))
        if difference(theirs, ours):
            assert listed("A-star in other units") and ours["rows"][0][3] < theirs["rows"][0][3]


ENDS = {"sourceNode": 0, "targetNode": 3}
FLOW = {"sourceNodes": [0], "targetNodes": [3], "capacityProperty": "capacity"}
PLACES = {"latitudeProperty": "latitude", "longitudeProperty": "longitude"}
ABSENT = "do not exist in the in-memory graph"
REFUSED = [
    ("shortestPath.dijkstra", ENDS | {"sourceNode": 999}, ABSENT),
    ("shortestPath.dijkstra", ENDS | {"targetNode": 999}, ABSENT),
    ("shortestPath.dijkstra", ENDS | {"targetNodes": [1]}, "targetNodes"),
    ("shortestPath.dijkstra", {"sourceNode": 0}, "targetNodes"),
    ("shortestPath.dijkstra", ENDS | {"sourceNode": -1}, "sourceNode"),
    ("shortestPath.dijkstra", ENDS | {"sourceNode": 1, "nodeLabels": ["A"]}, ABSENT),
    ("shortestPath.dijkstra", ENDS | {"relationshipWeightProperty": "no"}, "not found"),
    ("shortestPath.astar", ENDS | PLACES | {"latitudeProperty": "no"}, "no"),
    ("shortestPath.yens", ENDS | {"k": 0}, "range"),
    ("allShortestPaths.delta", {"sourceNode": 0, "delta": 0}, "range"),
    ("bellmanFord", {"sourceNode": 999}, ABSENT),
    ("bfs", {"sourceNode": 0, "targetNodes": [999]}, ABSENT),
    ("dfs", {"sourceNode": 999}, ABSENT),
    ("spanningTree", {"sourceNode": 0}, "(?i)undirected"),
    ("spanningTree", {"sourceNode": 0, "objective": "best"}, "not supported"),
    ("steinerTree", {"sourceNode": 0, "targetNodes": [999]}, ABSENT),
    ("prizeSteinerTree", {"prizeProperty": "score"}, "(?i)undirected"),
    ("maxFlow", FLOW | {"targetNodes": [0]}, "(?i)source"),
    ("maxFlow", FLOW | {"targetNodes": []}, "(?i)target"),
    ("maxFlow", FLOW | {"sourceNodes": [999]}, ABSENT),
    ("maxFlow", FLOW | {"sourceNodes": [[0, -1.0]]}, "(?i)source"),
    ("maxFlow", FLOW | {"capacityProperty": "no"}, "not found"),
    ("maxFlow.minCost", FLOW | {"costProperty": "no"}, "no"),
    ("pageRank", {"sourceNodes": [999]}, ABSENT),
    ("pageRank", {"dampingFactor": 1}, "range"),
    ("pageRank", {"scaler": "no"}, "no"),
    ("eigenvector", {"dampingFactor": 0.5}, "Unexpected configuration key"),
    ("degree", {"orientation": "up"}, "not supported"),
    ("betweenness", {"samplingSize": -1}, "samplingSize"),
    ("influenceMaximization.celf", {"seedSetSize": 0}, "range"),
    ("bridges", {}, "(?i)undirected"),
    ("articulationPoints", {}, "(?i)undirected"),
]
UNUSUAL = [
    ("shortestPath.dijkstra", {"sourceNode": 0, "targetNode": 0}),
    ("shortestPath.dijkstra", {"sourceNode": 0, "targetNodes": [3, 3, 0]}),
    ("shortestPath.astar", PLACES | {"sourceNode": 0, "targetNode": 0}),
    ("shortestPath.yens", {"sourceNode": 0, "targetNode": 0, "k": 3}),
    ("bfs", {"sourceNode": 0, "targetNodes": [0]}),
    ("dfs", {"sourceNode": 0, "targetNodes": [0]}),
    ("bfs", {"sourceNode": 0, "maxDepth": -5}),
    ("dfs", {"sourceNode": 0, "maxDepth": -5}),
    ("steinerTree", {"sourceNode": 0, "targetNodes": [0, 3]}),
    ("steinerTree", {"sourceNode": 0, "targetNodes": [3, 3]}),
    ("maxFlow", FLOW | {"nodeCapacityProperty": "score"}),
    ("pageRank", {"sourceNodes": [[0, 2.0], [3, 0.5]]}),
    ("articleRank", {"sourceNodes": [[0, 2.0], [3, 0.5]]}),
    ("pageRank", {"sourceNodes": [0, 0, 3], "dampingFactor": 0}),
    ("pageRank", {"scaler": "Log"}),
    ("pageRank", {"scaler": "Center", "tolerance": 0}),
    ("hits", {"partitioning": "DEGREE", "relationshipWeightProperty": "w"}),
    ("betweenness", {"samplingSize": 0, "samplingSeed": 1}),
    ("betweenness", {"samplingSize": 999}),
]


def test_refusals_and_unusual_configs(twins):
    load(twins, random_graph(3, 12, shape="uniform", gaps=False))
    found = [
        twins.difference(*statement(name, "stream", "directed", config), words=words)
        for name, config, words in REFUSED
    ]
    found.append(twins.difference(*statement("hits", "stream", "undirected", {}), words="irected"))
    assert not any(found), "\n".join(filter(None, found))
    for name, config in UNUSUAL:
        check_result(twins, name, "directed", config | {"concurrency": 1}, brief(name))
