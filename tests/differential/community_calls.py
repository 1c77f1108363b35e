"""Random calls of the community algorithms, and the projections that they run on."""

import random
from typing import NamedTuple

from tests.differential.graphs import Graph

NODE_PROPERTIES = ["seed", "sparse", "score", "vector", "place"]
ALL_MODES = ("stream", "stats", "mutate", "write")


class Call(NamedTuple):
    name: str
    graph: str
    config: dict
    shown: dict  # further keys, for the modes that can leave out small communities
    modes: tuple


def load(twins, graph):
    """Store a graph, and project it as `directed` and `undirected`.

    Relationships gain `tenths`, whose sums round, and nodes a `place` in one of three clouds.
    """
    nodes = [
        node._replace(properties=node.properties | {"place": _place(node.properties)})
        for node in graph.nodes
    ]
    relationships = [
        r._replace(properties=r.properties | {"tenths": (r.properties["cost"] + 1) / 10})
        for r in graph.relationships
    ]
    twins.load(Graph(nodes, relationships))
    for name, orientation in ("directed", "NATURAL"), ("undirected", "UNDIRECTED"):
        twins.run(
            "CALL gds.graph.project($name, ['N', 'A', 'B'], $types, $config) YIELD nodeCount",
            {
                "name": name,
                "types": {kind: {"orientation": orientation} for kind in "RS"},
                "config": {
                    "nodeProperties": NODE_PROPERTIES,
                    "relationshipProperties": ["w", "cost", "tenths"],
                    "readConcurrency": 1,
                },
            },
        )


def _place(properties):
    x, y, _ = properties["vector"]
    return [x + 12 * (properties["seed"] % 9 // 3), y]


_WEIGHTED = {"relationshipWeightProperty": ["w", "w", "cost", "tenths"]}
_SEEDED = {"seedProperty": ["seed", "sparse"], "consecutiveIds": [True]}
_MODULARITY = _WEIGHTED | _SEEDED | {"tolerance": [1e-7, 0.01, 0.2]}
_LEVELS = _MODULARITY | {"maxLevels": [1, 2, 3], "includeIntermediateCommunities": [True]}
_SEEDS = [0, 7, 42, -3, 2**40 + 1]

# The values to draw for each key. Each key is left out of about half of the calls.
OPTIONAL = {
    "louvain": _LEVELS | {"maxIterations": [1, 2, 30]},
    "modularityOptimization": _MODULARITY | {"maxIterations": [1, 2, 30], "batchSize": [7, 100]},
    "k1coloring": {"maxIterations": [1, 2, 3, 30], "batchSize": [7, 100]},
    "leiden": _LEVELS | {"gamma": [0.5, 2.0], "theta": [0.1, 1.0], "randomSeed": _SEEDS},
    "labelPropagation": _WEIGHTED
    | _SEEDED
    | {"maxIterations": [1, 2, 30], "nodeWeightProperty": ["score", "seed"]},
    "wcc": _WEIGHTED | _SEEDED | {"threshold": [0.5, 1.0, 2.0]},
    "scc": {"consecutiveIds": [True]},
    "maxkcut": _WEIGHTED
    | {"k": [3, 5], "iterations": [1, 3], "vnsMaxNeighborhoodOrder": [1, 2, 5]},
    "kmeans": {
        "maxIterations": [1, 2, 30],
        "deltaThreshold": [0.0, 0.3],
        "initialSampler": ["kmeans++"],
        "computeSilhouette": [True],
    },
    "triangleCount": {"maxDegree": [3, 6]},
    "triangles": {},
    "localClusteringCoefficient": {},
    "kcore": {},
    "cliqueCounting": {},
    "modularity": _WEIGHTED,
    "conductance": _WEIGHTED,
}
_ALWAYS = {
    "maxkcut": {"randomSeed": _SEEDS},
    "kmeans": {"nodeProperty": ["vector", "place"], "randomSeed": _SEEDS, "k": [2, 3, 5, 14]},
    "modularity": {"communityProperty": ["seed"]},
    "conductance": {"communityProperty": ["seed", "sparse"]},
}
_FILTERS = {"nodeLabels": [["A"], ["A", "B"]], "relationshipTypes": [["R"], ["S", "R"]]}
_UNDIRECTED = {"leiden", "kcore", "cliqueCounting", "localClusteringCoefficient"}
_UNDIRECTED |= {"triangleCount", "triangles"}
_MIN_SIZE = dict.fromkeys(
    ["louvain", "modularityOptimization", "k1coloring", "leiden", "labelPropagation"],
    "minCommunitySize",
) | {"wcc": "minComponentSize", "maxkcut": "minCommunitySize"}
_MODES = {
    "maxkcut": ("stream", "mutate"),
    "triangles": ("",),
    "modularity": ("stream", "stats"),
    "conductance": ("stream",),
}


def random_call(name, seed):
    rng = random.Random(f"{name} {seed}")

    def draw(choices, share):
        return {key: rng.choice(values) for key, values in choices.items() if rng.random() < share}

    config = draw(OPTIONAL[name], 0.45) | draw(_ALWAYS.get(name, {}), 1) | draw(_FILTERS, 0.15)
    if config.keys() & {"seedProperty", "includeIntermediateCommunities"}:
        config.pop("consecutiveIds", None)
    if "threshold" in config:
        config.setdefault("relationshipWeightProperty", "w")
    graph = "undirected" if name in _UNDIRECTED else rng.choice(["directed", "undirected"])
    shown = draw({_MIN_SIZE[name]: [2, 4]}, 0.3) if name in _MIN_SIZE else {}
    return Call(name, graph, config | {"concurrency": 1}, shown, _MODES.get(name, ALL_MODES))


def statements(call, mode, key):
    """The call in one mode with what reads its result from the property `key`, and parameters."""
    config = call.config | (call.shown if mode in ("stream", "write") else {})
    asked = [f"CALL gds.{call.name}.{mode}".rstrip(".") + "($graph, $config)"]
    if mode == "mutate":
        asked.append(f"CALL gds.graph.nodeProperty.stream($graph, '{key}', $labels)")
    elif mode == "write":
        asked.append(f"MATCH (n) WHERE n.{key} IS NOT NULL RETURN id(n), n.{key}")
    if len(asked) > 1:
        config |= {f"{mode}Property": key}
    labels = config.get("nodeLabels", ["*"])
    return asked, {"graph": call.graph, "config": config, "labels": labels}
