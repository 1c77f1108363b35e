"""Embeddings, similarity, walks, samples, splits and generated graphs, to the last digit."""

import random
from collections import defaultdict

import numpy as np
import pytest

from tests.differential.graphs import Graph, Node, Relationship, random_graph
from tests.differential.harness import cases, listed, live_only

WEIGHTED = {"relationshipWeightProperty": "w"}
EXACTLY = {"ordered": True, "tolerance": 0, "ignore": ["configuration"]}
ROUNDED = {"ignore": ["configuration"]}
DROP = "CALL gds.graph.drop('made', false) YIELD graphName"
PROJECT = """
CALL gds.graph.project('g', ['N', 'A', 'B'], $types, {
    nodeProperties: ['seed', 'score', 'vector', 'tags', 'sparse'], readConcurrency: 1
}) YIELD nodeCount"""


def project(twins, orientation):
    types = {name: {"orientation": orientation, "properties": "w"} for name in "RS"}
    twins.run(PROJECT, {"types": types})


class Trial:
    """Draws a config for each algorithm, and holds minigds to the server on a loaded graph."""

    def __init__(self, twins, seed):
        self.twins, self.rng = twins, random.Random(f"similarity {seed}")
        self.ids = twins.graph.ids
        self.is_large = len(self.ids) > 1000

    def some(self, **choices):
        """Each key is left out, or has one of its values."""
        drawn = {key: self.rng.choice(values) for key, values in choices.items()}
        return {key: value for key, value in drawn.items() if self.rng.random() < 0.5}

    def common(self, weights=True, labels=True):
        config = self.some(relationshipTypes=[["R"]], relationshipWeightProperty=["w"])
        if not weights:
            config.pop("relationshipWeightProperty", None)
        if labels and self.rng.random() < 0.25:
            config["nodeLabels"] = ["A", "B"]
        return config | {"concurrency": 1}

    def seeded(self, **options):
        return self.common(**options) | {"randomSeed": self.rng.randrange(-(2**63), 2**63)}

    def nodes(self):
        return self.rng.choices(self.ids, k=4)

    def stream(self, name, config, columns="", **how):
        call = f"CALL gds.{name}.stream('g', $c) {columns}"
        self.twins.check(call, {"c": config}, **EXACTLY | how)
        if name.startswith("nodeSimilarity"):
            self.rows = self.twins.minigds.session.run(call, c=config).values()

    def stored(self, name, config, modes, pairs=False, varying=()):
        """The summary of one of the other modes, and what it stored.

        If no streamed pair scores above 0, the server's histogram has a `max` of 5e235.
        """
        mode, key = self.rng.choice(modes), f"p{self.rng.randrange(10**6)}"
        config, then = config | {f"{mode}Property": key} if mode != "stats" else config, []
        if pairs and mode != "stats":
            config[f"{mode}RelationshipType"] = key
        if mode == "write" and pairs:
            then = [f"MATCH (a)-[r:{key}]->(b) RETURN id(a), id(b), r.{key}"]
        elif mode == "write":
            then = [f"MATCH (n) RETURN id(n), n.{key}"]
        elif mode == "mutate" and pairs:
            then = [
                f"CALL gds.graph.relationshipProperty.stream('g', '{key}', ['{key}'])",
                f"CALL gds.graph.relationships.drop('g', '{key}')",
            ]
        elif mode == "mutate":
            labels = config.get("nodeLabels", ["*"])
            then = [f"CALL gds.graph.nodeProperty.stream('g', '{key}', {labels})"]
        call = f"CALL gds.{name}.{mode}('g', $c)"
        ignore = ["configuration", *["max"] * (pairs and not any(row[2] for row in self.rows))]
        self.twins.check(call, {"c": config}, then=then, ignore=[*ignore, *varying])

    def fast_rp(self):
        config = self.seeded() | {"embeddingDimension": self.rng.choice([3, 8, 17])}
        config |= self.some(
            iterationWeights=[[0.3], [1, 0, 0.7, 2.1], [0.5, -1.0]],
            nodeSelfInfluence=[0.7, 1],
            normalizationStrength=[-0.3, 1.0],
        )
        if self.rng.random() < 0.4:
            config["featureProperties"] = ["vector", "score", "tags"]
            config |= self.some(propertyRatio=[0.4, 1.0])
        self.stream("fastRP", config)
        self.stored("fastRP", config, ["stats", "mutate", "write"])

    def random_walk(self):
        config = self.seeded() | {"walkLength": 6, "walksPerNode": 2}
        listed("Walks over several types")
        config["relationshipTypes"] = ["R"]
        config |= self.some(
            returnFactor=[0.3, 4, 0], inOutFactor=[0.01, 2.5], walkBufferSize=[1000, 5000]
        )
        if "nodeLabels" not in config:
            config |= self.some(sourceNodes=[self.nodes()])
        self.stream("randomWalk", config, "YIELD nodeIds")
        config.pop("relationshipWeightProperty", None)  # the server's mutate mode fails on weights
        self.stored("randomWalk", config, ["stats", "mutate"])

    def _similarity_config(self, **options):
        count, limit = self.rng.choice(["topK", "bottomK"]), self.rng.choice(["topN", "bottomN"])
        config = self.common(**options) | self.some(
            similarityMetric=["JACCARD", "OVERLAP", "COSINE"],
            similarityCutoff=[0, 0.25],
            degreeCutoff=[1, 2],
            upperDegreeCutoff=[5, 50],
            useComponents=[False, True, "seed"],
            **{count: [1, 3, 40], limit: [1, 7, 100]},
        )
        return config | ({count: 3} if self.is_large else {})

    def node_similarity(self):
        config = self._similarity_config()
        self.stream("nodeSimilarity", config)
        self.stored("nodeSimilarity", config, ["stats", "mutate", "write"], pairs=True)

    def filtered_node_similarity(self):
        config = self._similarity_config(labels=False)
        listed("Node similarity with only a target filter")
        config["sourceNodeFilter"] = self.rng.choice(["A", self.nodes(), self.ids[0]])
        config |= self.some(targetNodeFilter=["B", self.nodes(), []])
        self.stream("nodeSimilarity.filtered", config)
        self.stored("nodeSimilarity.filtered", config, ["stats", "mutate", "write"], pairs=True)

    def scale_properties(self):
        names = ["MinMax", "Max", "Mean", "StdScore", "Center", "Log", {"type": "Log", "offset": 2}]
        keys = self.rng.sample(["score", "sparse", "vector", "tags"], 2)
        config = {"scaler": self.rng.choice(names), "nodeProperties": keys, "concurrency": 1}
        self.stream("scaleProperties", config, tolerance=1e-9)
        self.stored("scaleProperties", config, ["stats", "mutate", "write"])

    def hash_gnn(self):
        config = self.seeded(weights=False) | {
            "iterations": self.rng.choice([1, 3]),
            "embeddingDensity": self.rng.choice([1, 4, 9]),
        }
        config |= self.some(
            heterogeneous=[True], neighborInfluence=[0, 0.3, 5.0], outputDimension=[5]
        )
        if "heterogeneous" in config:
            config.pop("nodeLabels", None)  # the server fails on the two together
        size = {"dimension": self.rng.choice([8, 21])}
        if self.rng.random() < 0.5:
            config["generateFeatures"] = size | {"densityLevel": 3}
        else:
            config["binarizeFeatures"] = size | self.some(threshold=[0.5])
            config["featureProperties"] = ["vector", "score"]
        self.stream("hashgnn", config)
        self.stored("hashgnn", config, ["mutate", "write"])

    def _sample(self, name, config):
        config |= self.some(samplingRatio=[0.3, 0.6, 1.0], restartProbability=[0.03, 0.5])
        if "nodeLabels" not in config:
            config |= self.some(startNodes=[self.nodes()])
        if len(self.ids) > 60 and config.get("samplingRatio", 0) > 0.5:
            config |= self.some(nodeLabelStratification=[True])
        self.twins.run(DROP)
        call = f"CALL gds.graph.sample.{name}('made', 'g', $c)"
        self.twins.check(call, {"c": config}, then=["CALL gds.degree.stream('made')"])

    def _sample_config(self):
        config = self.seeded()
        listed("Walks over several types")
        return config | ({"relationshipTypes": ["R"]} if WEIGHTED.keys() & config else {})

    def rwr(self):
        self._sample("rwr", self._sample_config())

    def cnarw(self):
        config = self._sample_config()
        if not self._traps_cnarw(config):
            self._sample("cnarw", config)

    def _traps_cnarw(self, config):
        """Whether a node may turn down every step, which the server would try for ever."""
        labels, types = config.get("nodeLabels", "N"), config.get("relationshipTypes", "RS")
        kept = {node.id for node in self.twins.graph.nodes if set(node.labels) & set(labels)}
        links = [r for r in self.twins.graph.relationships if r.type in types and kept >= {*r[:2]}]
        call = "CALL gds.graph.relationships.stream('g', $types)"
        rows = self.twins.minigds.session.run(call, types=list(types)).values() if links else []
        near = defaultdict(set)
        for source, target, _ in rows:
            if kept >= {source, target}:
                near[source].add(target)
        return any(
            all(v in near and (own <= near[v] or near[v] <= own) for v in own)
            for own in near.values()
        )

    def split_relationships(self):
        held, rest = (f"{name}{self.rng.randrange(10**6)}" for name in ("HELD", "REST"))
        config = (
            self.seeded(labels=False)
            | WEIGHTED
            | {
                "holdoutFraction": self.rng.choice([0.33, 0.5, 0.9]),
                "negativeSamplingRatio": self.rng.choice([0.0, 1.0, 2.5]),
                "holdoutRelationshipType": held,
                "remainingRelationshipType": rest,
            }
        )
        config |= self.some(
            sourceNodeLabels=[["A"]], targetNodeLabels=[["B"]], nonNegativeRelationshipTypes=[["S"]]
        )
        then = [
            f"CALL gds.graph.relationshipProperty.stream('g', 'label', ['{held}'])",
            f"CALL gds.graph.relationshipProperty.stream('g', 'w', ['{rest}'])",
            *(f"CALL gds.graph.relationships.drop('g', '{name}')" for name in (held, rest)),
        ]
        call = "CALL gds.splitRelationships.mutate('g', $c)"
        self.twins.check(call, {"c": config}, then=then, **ROUNDED)

    def generate(self):
        values = [{"type": "RANDOM", "min": 2.0, "max": 7.3}, {"type": "FIXED", "value": 1.5}]
        config = {
            "relationshipSeed": self.rng.randrange(-(2**63), 2**63),
            "relationshipProperty": {"name": "w", **self.rng.choice(values)},
            "readConcurrency": 1,
        }
        listed("Generated graphs")
        size = {"nodes": len(self.ids), "degree": self.rng.randrange(1, min(len(self.ids), 6))}
        config |= self.some(
            relationshipDistribution=["RANDOM", "POWER_LAW"],
            orientation=["UNDIRECTED"],
            allowSelfLoops=[True],
            aggregation=["SUM", "MAX"],
        )
        self.twins.run(DROP)
        call = "CALL gds.graph.generate('made', $nodes, $degree, $c)"
        then = ["CALL gds.graph.relationshipProperty.stream('made', 'w')"]
        self.twins.check(call, size | {"c": config}, then=then)

    def knn(self):
        """Each node's k-th neighbour is as good as the server's, and a pair scores the same."""
        metrics = [{"vector": name} for name in ("COSINE", "EUCLIDEAN", "PEARSON")]
        keys = [*metrics, "tags", {"tags": "OVERLAP"}, "seed", "score", ["score", "vector", "tags"]]
        config = self.seeded(weights=False, labels=False)
        config["nodeProperties"] = self.rng.choice(keys)
        config |= self.some(
            topK=[1, 4],
            similarityCutoff=[0.55],
            sampleRate=[0.2, 1.0],
            deltaThreshold=[0.1],
            maxIterations=[1],
            randomJoins=[0],
            perturbationRate=[0.3],
        )
        filters = self.some(sourceNodeFilter=["A", self.nodes()], targetNodeFilter=["B"])
        call = f"CALL gds.knn{'.filtered' * bool(filters)}.stream('g', $c)"
        found = [defaultdict(dict), defaultdict(dict)]
        for side, outcome in zip(found, self.twins.ask(call, {"c": config | filters}), strict=True):
            for source, target, score in outcome["rows"]:
                side[source][target] = score
        listed("KNN is exact")
        for source, theirs in found[0].items():
            ours = found[1][source]
            for target in theirs.keys() & ours.keys():
                assert ours[target] == pytest.approx(theirs[target], abs=1e-9), config
            ranked = [sorted(side.values(), reverse=True) for side in (theirs, ours)]
            assert len(ours) >= len(theirs), config
            assert all(a <= b + 1e-9 for a, b in zip(*ranked, strict=False)), config


ALGORITHMS = [
    Trial.fast_rp,
    Trial.random_walk,
    Trial.node_similarity,
    Trial.filtered_node_similarity,
    Trial.scale_properties,
    Trial.hash_gnn,
    Trial.rwr,
    Trial.cnarw,
    Trial.split_relationships,
    Trial.generate,
    Trial.knn,
]


def prepare(twins, seed, node_count=None):
    twins.load(random_graph(seed, node_count))
    project(twins, ["NATURAL", "UNDIRECTED", "REVERSE"][seed % 3])
    return Trial(twins, seed)


@pytest.mark.parametrize("seed", cases(recorded=6, live=12))
def test_results_equal_the_servers(twins, seed):
    trial = prepare(twins, seed, 14 + 3 * seed if seed < 6 else None)
    for compare in ALGORITHMS:
        compare(trial)


@live_only
@pytest.mark.parametrize("seed", cases(recorded=0, live=1))
def test_results_equal_the_servers_on_a_large_graph(twins, seed):
    trial = prepare(twins, seed, 10_500)
    for compare in ALGORITHMS:
        if compare is not Trial.knn:  # it is exact only up to 5,000 nodes
            compare(trial)


@pytest.mark.parametrize("seed", cases(recorded=1, live=2))
def test_node2vec_finds_planted_groups_as_well_as_the_server(twins, seed):
    rng, groups = random.Random(seed), np.arange(120) % 6
    pairs = [(a, b) for a in range(120) for b in range(a)]
    links = [pair for pair in pairs if rng.random() < (0.02 if np.ptp(groups[[*pair]]) else 0.3)]
    nodes = [Node(node, ["N"], {}) for node in range(120)]
    twins.load(Graph(nodes, [Relationship(*pair, "R", {}) for pair in links]))
    twins.run("CALL gds.graph.project('g', 'N', {R: {orientation: 'UNDIRECTED'}}) YIELD nodeCount")

    def separation(outcome):
        """The chance that a pair within a group is nearer than a pair between groups."""
        points = np.array([row[1] for row in sorted(outcome["rows"])])
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        first, second = np.transpose(pairs)
        cosines, within = (points @ points.T)[first, second], groups[first] == groups[second]
        return np.sort(cosines[~within]).searchsorted(cosines[within]).mean() / (~within).sum()

    scores = []
    for training in cases(recorded=1, live=4):
        config = {"embeddingDimension": 16, "randomSeed": training, "concurrency": 1}
        both = twins.ask("CALL gds.node2vec.stream('g', $c)", {"c": config})
        scores.append([separation(outcome) for outcome in both])
    theirs, ours = np.mean(scores, axis=0)
    listed("node2vec")
    assert ours >= theirs


@pytest.mark.parametrize("seed", cases(recorded=2, live=3))
def test_knn_in_the_other_modes(twins, seed):
    """With room for every pair, the server's search is exact too."""
    trial = prepare(twins, seed, 9)
    config = {"nodeProperties": "vector", "topK": 8, "randomSeed": seed, "concurrency": 1}
    config |= trial.some(similarityCutoff=[0.55], initialSampler=["uniform"])
    filters = {"sourceNodeFilter": "A", "targetNodeFilter": "B"}
    searching = listed("KNN is exact") and ["ranIterations", "nodePairsConsidered", "didConverge"]
    for name, own in ("knn", config), ("knn.filtered", config | filters):
        trial.rows = twins.ask(f"CALL gds.{name}.stream('g', $c)", {"c": own})[1]["rows"]
        for mode in "stats", "mutate", "write":
            trial.stored(name, own, [mode], pairs=True, varying=searching)
    twins.check(
        "CALL gds.knn.stats('g', {nodeProperties: 'score', initialSampler: 'randomWalk'}) "
        "YIELD configuration RETURN configuration.initialSampler"
    )


@pytest.mark.parametrize("seed", cases(recorded=2, live=3))
def test_node2vec_stores_a_vector_for_the_same_nodes(twins, seed):
    trial = prepare(twins, seed, 14)
    config = trial.seeded() | {"embeddingDimension": 4, "walkLength": 5, "walksPerNode": 2}
    config |= trial.some(iterations=[3], windowSize=[2], embeddingInitializer=["UNIFORM"])
    labels = config.get("nodeLabels", ["*"])
    reads = {
        "mutate": f"CALL gds.graph.nodeProperty.stream('g', 'e', {labels}) "
        "YIELD nodeId, propertyValue RETURN nodeId, size(propertyValue)",
        "write": "MATCH (n) RETURN id(n), size(n.e)",
    }
    for mode, read in reads.items():
        twins.check(
            f"CALL gds.node2vec.{mode}('g', $c) YIELD nodeCount, nodePropertiesWritten, "
            "lossPerIteration RETURN nodeCount, nodePropertiesWritten, size(lossPerIteration)",
            {"c": config | {f"{mode}Property": "e"}},
            then=[read],
        )


def test_a_scaler_without_a_divisor_gives_zero_for_missing_values_too(twins):
    twins.load(Graph([Node(0, ["N"], {"p": 2.0}), Node(1, ["N"], {}), Node(2, ["N"], {"p": 2.0})]))
    twins.run("CALL gds.graph.project('g', 'N', '*', {nodeProperties: 'p'}) YIELD nodeCount")
    for scaler in ("MinMax", "Max", "Mean", "StdScore", "Center"):
        Trial(twins, 0).stream("scaleProperties", {"nodeProperties": ["p"], "scaler": scaler})


HASHING = {"iterations": 1, "embeddingDensity": 1}
REFUSALS = [
    ("fastRP", {"embeddingDimension": 4, "iterationWeights": []}, "iterationWeights"),
    ("fastRP", {"embeddingDimension": 4, "propertyRatio": 0.5}, "featureProperties"),
    ("fastRP", {"embeddingDimension": 4, "featureProperties": ["absent"]}, "absent"),
    ("hashgnn", HASHING, "featureProperties"),
    ("hashgnn", HASHING | {"featureProperties": ["score"]}, "only contain values 0 and 1"),
    (
        "hashgnn",
        HASHING | {"generateFeatures": {"dimension": 2, "densityLevel": 3}},
        "densityLevel",
    ),
    ("nodeSimilarity", {"topK": 1, "bottomK": 1}, "topK combined with bottomK"),
    ("nodeSimilarity", {"topN": 1, "bottomN": 1}, "topN combined with bottomN"),
    ("nodeSimilarity", {"degreeCutoff": 3, "upperDegreeCutoff": 2}, "cannot be smaller"),
    ("nodeSimilarity", {"similarityMetric": "DICE"}, "DICE"),
    ("nodeSimilarity", {"useComponents": "absent"}, "absent"),
    ("nodeSimilarity.filtered", {"sourceNodeFilter": "Absent"}, "Absent"),
    ("nodeSimilarity.filtered", {"targetNodeFilter": [999]}, "999"),
    ("knn", {"nodeProperties": ["absent"]}, "absent"),
    ("knn", {"nodeProperties": {"tags": "COSINE"}}, "COSINE"),
    ("knn", {"nodeProperties": []}, "must not be empty"),
    ("randomWalk", {"sourceNodes": [999]}, "do not exist in the in-memory graph"),
    ("scaleProperties", {"nodeProperties": ["score"], "scaler": "L1Norm"}, "(?i)L1Norm"),
    ("scaleProperties", {"nodeProperties": ["absent"], "scaler": "Max"}, "absent"),
]


def test_refusals(twins):
    prepare(twins, 0, 8)
    calls = [(f"CALL gds.{name}.stream('g', $c)", *rest) for name, *rest in REFUSALS] + [
        ("CALL gds.graph.generate('made', 5, 0, $c)", {}, "positive"),
        ("CALL gds.graph.sample.rwr('made', 'g', $c)", {"startNodes": [999]}, "Failed to invoke"),
    ]
    found = [twins.difference(call, {"c": config}, words=words) for call, config, words in calls]
    assert not any(found), "\n\n".join(filter(None, found))
