"""One call of every algorithm, for the suites that time them all in the same way."""

from typing import NamedTuple

WEIGHTED = "relationshipWeightProperty: 'w'"
SOURCE = f"sourceNode: 0, {WEIGHTED}"
VECTORS = "nodeProperty: 'vector'"


class Workload(NamedTuple):
    """`share` scales the graph down for an algorithm whose cost grows faster than its input."""

    name: str
    config: str = ""
    share: float = 1.0
    undirected: bool = True

    def query(self, concurrency=4):
        config = ", ".join(filter(None, (self.config, f"concurrency: {concurrency}")))
        return f"CALL {self.name}('{'g' if self.undirected else 'directed'}', {{{config}}})"


WORKLOADS = [
    Workload("gds.wcc.stats"),
    Workload("gds.scc.stats", undirected=False),
    Workload("gds.labelPropagation.stats"),
    Workload("gds.louvain.stats"),
    Workload("gds.leiden.stats"),
    Workload("gds.modularityOptimization.stats"),
    Workload("gds.k1coloring.stats"),
    Workload("gds.kcore.stats"),
    Workload("gds.triangleCount.stats"),
    Workload("gds.localClusteringCoefficient.stats"),
    Workload("gds.modularity.stats", "communityProperty: 'group'"),
    Workload("gds.conductance.stream", "communityProperty: 'group'"),
    Workload("gds.sllpa.stats", "maxIterations: 10", 0.1),
    Workload("gds.maxkcut.stream", "", 0.1),
    Workload("gds.cliqueCounting.stats", "", 0.1),
    Workload("gds.kmeans.stats", f"{VECTORS}, k: 10"),
    Workload("gds.hdbscan.stats", VECTORS, 0.01),
    Workload("minigds.communityQuality.stats", "communityProperty: 'group'"),
    Workload("minigds.bigClam.stats", "communityCount: 10", 0.01),
    Workload("minigds.edgeBetweenness.stream", "", 0.01),
    Workload("minigds.girvanNewman.stats", "communityCount: 2", 0.001),
    Workload("minigds.hierarchicalClustering.stream", "communityCount: 4", 0.01),
    Workload("gds.pageRank.stats"),
    Workload("gds.articleRank.stats"),
    Workload("gds.eigenvector.stats"),
    Workload("gds.hits.stats", undirected=False),
    Workload("gds.degree.stats"),
    Workload("gds.betweenness.stats", "", 0.01),
    Workload("gds.closeness.stats", "", 0.1),
    Workload("gds.closeness.harmonic.stats", "", 0.1),
    Workload("gds.articulationPoints.stats"),
    Workload("gds.bridges.stream"),
    Workload("gds.influenceMaximization.celf.stats", "seedSetSize: 3", 0.01, undirected=False),
    Workload("gds.bfs.stats", "sourceNode: 0"),
    Workload("gds.dfs.stream", "sourceNode: 0", 0.1),
    Workload("gds.shortestPath.dijkstra.stream", f"{SOURCE}, targetNode: 7"),
    Workload("gds.shortestPath.yens.stream", f"{SOURCE}, targetNode: 7, k: 3", 0.1),
    Workload("gds.allShortestPaths.delta.stats", SOURCE),
    Workload("gds.bellmanFord.stats", SOURCE),
    Workload("gds.allShortestPaths.stream", WEIGHTED, 0.001),
    Workload("gds.dag.topologicalSort.stream", undirected=False),
    Workload("gds.spanningTree.stats", SOURCE),
    Workload("gds.steinerTree.stats", f"{SOURCE}, targetNodes: [3, 7, 11]", 0.1),
    Workload("gds.prizeSteinerTree.stats", f"prizeProperty: 'group', {WEIGHTED}", 0.1),
    Workload("gds.maxFlow.stats", "sourceNodes: [0], targetNodes: [7], capacityProperty: 'w'", 0.1),
    Workload("gds.randomWalk.stats", "walkLength: 10, walksPerNode: 2, randomSeed: 1"),
    Workload("gds.nodeSimilarity.stats", "", 0.1),
    Workload("gds.knn.stats", "nodeProperties: 'vector'", 0.1),
    Workload("gds.fastRP.stats", "embeddingDimension: 64"),
    Workload("gds.node2vec.stream", "embeddingDimension: 16, walksPerNode: 2", 0.01),
    Workload(
        "gds.hashgnn.stream",
        "iterations: 2, embeddingDensity: 4, generateFeatures: {dimension: 32, densityLevel: 2}",
        0.1,
    ),
    Workload("gds.scaleProperties.stats", "nodeProperties: ['vector'], scaler: 'MinMax'"),
]

PROJECTIONS = """
CALL gds.graph.drop(['g', 'directed'], false) YIELD graphName;
CALL gds.graph.project('directed', 'N', {R: {properties: 'w'}});
CALL gds.graph.project('g', 'N', {R: {properties: 'w', orientation: 'UNDIRECTED'}});
CALL gds.louvain.mutate('g', {mutateProperty: 'group', consecutiveIds: true});
CALL gds.fastRP.mutate('g', {mutateProperty: 'vector', embeddingDimension: 16});
"""
