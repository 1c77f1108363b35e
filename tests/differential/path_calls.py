"""Random calls of the path, tree, flow and centrality algorithms."""

from tests.differential.harness import listed

PROJECT = """
CALL gds.graph.project($name, ['N', 'A', 'B'],
  {R: $details, S: $details},
  {nodeProperties: ['latitude', 'longitude', 'score', 'seed'],
   relationshipProperties: ['w', 'cost', 'capacity'], readConcurrency: 1})
YIELD nodeCount
"""
PROJECTIONS = {"directed": "NATURAL", "indexed": "NATURAL", "undirected": "UNDIRECTED"}


def load(twins, graph):
    twins.load(graph)
    for name, orientation in PROJECTIONS.items():
        details = {"orientation": orientation, "indexInverse": name == "indexed"}
        twins.run(PROJECT, {"name": name, "details": details})


class Draw:
    """Parts of a config map. Most keys are left out now and then."""

    def __init__(self, rng, nodes):
        self.rng, self.nodes = rng, nodes

    def maybe(self, **choices):
        drawn = {key: self.rng.choice([None, *values]) for key, values in choices.items()}
        return {key: value for key, value in drawn.items() if value is not None}

    def some(self, most=4):
        return self.rng.sample(self.nodes, self.rng.randint(1, min(most, len(self.nodes))))

    def weight(self, zeros=True):
        return self.maybe(relationshipWeightProperty=["w", "w", "cost" if zeros else "capacity"])

    def source(self):
        return {"sourceNode": self.rng.choice(self.nodes[: len(self.nodes) // 3 + 1])}

    def tree(self):
        return self.source() | self.weight()

    def pair(self):
        return self.tree() | {"targetNode": self.rng.choice(self.nodes)}

    def traversal(self):
        listed("Depth limit with targets")
        either = self.rng.choice([{"targetNodes": [self.some()]}, {"maxDepth": [0, 1, 2, 4, -1]}])
        return self.source() | self.maybe(**either)

    def ranking(self, zeros=True, **more):
        sources = [self.some(), self.some(1)[0]]
        scalers = ["MinMax", "Max", "Mean", "L1Norm", "L2Norm", "StdScore", *[None] * 6]
        return self.weight(zeros) | self.maybe(
            maxIterations=[1, 3, 60],
            tolerance=[0.013, 1e-4],
            sourceNodes=sources,
            scaler=scalers,
            **more,
        )

    def flow(self):
        nodes = self.rng.sample(self.nodes, min(len(self.nodes), self.rng.randint(2, 6)))
        if self.rng.random() < 0.3:
            nodes = [[node, float(self.rng.randint(1, 20))] for node in nodes]
        ends = {"sourceNodes": nodes[::2], "targetNodes": nodes[1::2]}
        return ends | {"capacityProperty": self.rng.choice(["capacity", "w"])}


CONFIGS = {
    "allShortestPaths.dijkstra": Draw.tree,
    "shortestPath.dijkstra": lambda d: d.rng.choice(
        [d.pair(), d.tree() | {"targetNodes": d.some()}]
    ),
    "shortestPath.astar": lambda d: (
        d.pair() | {"latitudeProperty": "latitude", "longitudeProperty": "longitude"}
    ),
    "shortestPath.yens": lambda d: d.pair() | {"k": d.rng.choice([1, 3, 8, 25])},
    "allShortestPaths.delta": lambda d: d.tree() | d.maybe(delta=[0.3, 1.0, 5.0, 100.0]),
    "bellmanFord": Draw.tree,
    "allShortestPaths": Draw.weight,
    "bfs": Draw.traversal,
    "dfs": Draw.traversal,
    "dag.topologicalSort": lambda d: d.maybe(computeMaxDistanceFromSource=[True, True, False]),
    "dag.longestPath": Draw.weight,
    "spanningTree": lambda d: d.tree() | d.maybe(objective=["minimum", "maximum"]),
    "kSpanningTree": lambda d: (
        d.tree() | d.maybe(objective=["maximum"]) | {"k": d.rng.choice([2, 3, 5, 12, 30])}
    ),
    "steinerTree": lambda d: (
        d.tree()
        | {"targetNodes": d.some(8)}
        | d.maybe(delta=[0.5, 5.0], applyRerouting=[True, True, False])
    ),
    "prizeSteinerTree": lambda d: d.weight() | {"prizeProperty": "score"},
    "maxFlow": Draw.flow,
    "maxFlow.minCost": lambda d: d.flow() | {"costProperty": "cost"} | d.maybe(alpha=[2, 10]),
    "pageRank": lambda d: d.ranking(dampingFactor=[0.5, 0.99]),
    "articleRank": lambda d: d.ranking(dampingFactor=[0.5, 0.99]),
    "eigenvector": lambda d: d.ranking(zeros=not listed("Eigenvector with zero weights")),
    "hits": lambda d: d.maybe(hitsIterations=[1, 5], authProperty=["a"], hubProperty=["h"]),
    "degree": lambda d: d.weight() | d.maybe(orientation=["NATURAL", "REVERSE", "UNDIRECTED"]),
    "closeness": lambda d: d.maybe(useWassermanFaust=[True, False]),
    "closeness.harmonic": lambda d: {},
    "betweenness": Draw.weight,
    "betweenness sampled": lambda d: (
        d.weight()
        | {"samplingSize": d.rng.choice([1, 3, 10, 30]), "samplingSeed": d.rng.randint(-9, 999)}
    ),
    "influenceMaximization.celf": lambda d: (
        {"seedSetSize": d.rng.randint(1, min(6, len(d.nodes))), "randomSeed": d.rng.randrange(99)}
        | d.maybe(monteCarloSimulations=[1, 10, 70], propagationProbability=[0.3, 1.0])
    ),
    "bridges": lambda d: {},
    "articulationPoints": lambda d: {},
}
UNDIRECTED = {"spanningTree", "kSpanningTree", "prizeSteinerTree", "bridges", "articulationPoints"}
DIRECTED = {"hits", "dag.topologicalSort", "dag.longestPath"}


def call(name, graph, rng):
    """A projection's name, and a config."""
    config, nodes = {"concurrency": 1}, graph.ids
    labelled = [node.id for node in graph.nodes if "A" in node.labels]
    if rng.random() < 0.15 and len(labelled) > 1:
        config["nodeLabels"], nodes = ["A"], labelled
    if rng.random() < 0.3:
        config["relationshipTypes"] = ["R"]
    undirected = name in UNDIRECTED or (name not in DIRECTED and rng.random() < 0.55)
    return "undirected" if undirected else rng.choice(["directed", "indexed"]), config | CONFIGS[
        name
    ](Draw(rng, nodes))


def statement(name, mode, projection, config):
    text = f"CALL gds.{name.split()[0]}.{mode}($graph, $config)"
    return text, {"graph": projection, "config": config}
