"""Community algorithms against NetworKit, igraph and SciPy, and on graphs of awkward shapes."""

import functools
import random

import numpy as np

from benchmarks import graphs
from benchmarks.harness import best_time
from minigds.kernels.runtime.workers import core_count

EDGES = 5_000_000
ITERATIONS = 10  # GDS's default for Louvain and label propagation, given to the peers that take it
NAMES = {
    "Louvain": "louvain",
    "Leiden": "leiden",
    "modularity optimisation": "modularityOptimization",
    "label propagation": "labelPropagation",
    "WCC": "wcc",
    "SCC": "scc",
    "triangles": "triangleCount",
    "clustering": "localClusteringCoefficient",
    "k-1 colouring": "k1coloring",
}


class Contest:
    """One graph, with each peer's copy of it built at first need, outside the timing."""

    def __init__(self, bench, graph):
        self.bench, self.graph, self._copies = bench, graph, {}

    def copy(self, peer, undirected=True):
        if (peer, undirected) not in self._copies:
            build = getattr(self.graph, peer.lower())
            self._copies[peer, undirected] = build(directed=not undirected)
        return self._copies[peer, undirected]

    def compare(self, work, check, target=2, undirected=True, **peers):
        """A peer is a function of its own copy of the graph."""

        def prepared():
            return {n: functools.partial(f, self.copy(n, undirected)) for n, f in peers.items()}

        query = f"CALL gds.{NAMES[work]}.stats('g')"
        self.bench.algorithm(
            work,
            self.graph,
            query,
            prepared,
            lambda result, theirs: check(result.single(), theirs),
            target,
            undirected,
        )

    def stream(self, work, column):
        result = self.graph.database.run(f"CALL gds.{NAMES[work]}.stream('g') YIELD {column}")
        return result.to_arrow()[column].to_numpy()

    def modularity(self, labels):
        if hasattr(labels, "getPartition"):
            labels = labels.getPartition().getVector()
        labels = np.asarray(getattr(labels, "membership", labels))
        ends = labels[self.graph.sources], labels[self.graph.targets]
        shares = np.bincount(np.concatenate(ends)) / (2 * len(ends[0]))
        return np.mean(ends[0] == ends[1]) - np.square(shares).sum()

    def quality(self, work, peer=None, share=0.0):
        """A check that notes each modularity, and wants ours to be this share of a peer's."""

        def check(row, theirs):
            ours = self.modularity(self.stream(work, "communityId"))
            assert abs(ours - row.get("modularity", ours)) < 1e-9
            scores = {name: self.modularity(result) for name, result in theirs.items()}
            assert peer is None or ours >= share * scores[peer], (ours, scores)
            return f"modularity {ours:.4f}; " + ", ".join(f"{n} {q:.4f}" for n, q in scores.items())

        return check


def _modularity_methods(contest):
    from networkit import community

    planted = contest.graph.groups is not None
    contest.compare(
        "Louvain",
        contest.quality("Louvain", "NetworKit", 0.99 * planted),
        NetworKit=lambda g: community.PLM(g, maxIter=ITERATIONS).run(),
        igraph=lambda g: g.community_multilevel(),
    )
    # An iteration of either peer is one run through all levels, which is what ours makes.
    contest.compare(
        "Leiden",
        contest.quality("Leiden", "igraph", 0.995 * planted),
        NetworKit=lambda g: community.ParallelLeiden(g, iterations=1).run(),
        igraph=lambda g: g.community_leiden("modularity", n_iterations=1),
    )
    contest.compare(
        "modularity optimisation",
        contest.quality("modularity optimisation"),
        NetworKit=lambda g: community.PLM(g, maxIter=ITERATIONS, recurse=False).run(),
    )
    contest.compare(
        "label propagation",
        contest.quality("label propagation"),
        NetworKit=lambda g: community.PLP(g, maxIterations=ITERATIONS).run(),
        igraph=lambda g: g.community_label_propagation(),
    )


def _exact_methods(contest):
    import rustworkx
    from networkit import centrality, components
    from scipy.sparse import csgraph

    def same_weak(row, theirs):
        assert row["componentCount"] == theirs["NetworKit"].numberOfComponents()
        assert row["componentDistribution"]["max"] == max(theirs["igraph"].sizes())

    def same_strong(row, theirs):
        count, labels = theirs["SciPy"]
        assert row["componentCount"] == count
        assert row["componentDistribution"]["max"] == np.bincount(labels).max()

    def same_triangles(row, theirs):
        degrees = np.array(contest.copy("igraph").degree())
        counts = np.rint(np.array(theirs["igraph"]) * degrees * (degrees - 1) / 2)
        assert np.array_equal(contest.stream("triangles", "triangleCount"), counts)
        assert row["globalTriangleCount"] == counts.sum() / 3

    def same_clustering(row, theirs):
        assert np.isclose(row["averageClusteringCoefficient"], np.mean(theirs["igraph"]))
        ours = contest.stream("clustering", "localClusteringCoefficient")
        assert np.allclose(ours, theirs["NetworKit"].scores())

    def proper(row, theirs):
        colours = contest.stream("k-1 colouring", "color")
        assert (colours[contest.graph.sources] != colours[contest.graph.targets]).all()
        return f"{row['colorCount']} colours; igraph {max(theirs['igraph']) + 1}"

    if contest.bench.with_peers and contest.bench.wants("WCC", contest.graph.name):
        # igraph remembers that a graph is connected, and then skips the search.
        disconnected = contest.copy("igraph").copy()
        disconnected.add_vertices(1)
    contest.compare(
        "WCC",
        same_weak,
        NetworKit=lambda g: components.ConnectedComponents(g).run(),
        igraph=lambda g: disconnected.connected_components(),
        rustworkx=rustworkx.number_connected_components,
        SciPy=lambda matrix: csgraph.connected_components(matrix, connection="strong"),
    )
    contest.compare(
        "SCC",
        same_strong,
        target=1,
        undirected=False,
        NetworKit=lambda g: components.StronglyConnectedComponents(g).run(),
        igraph=lambda g: g.connected_components("strong"),
        rustworkx=rustworkx.strongly_connected_components,
        SciPy=lambda matrix: csgraph.connected_components(matrix, connection="strong"),
    )
    # The peers' quickest way to each node's triangles is their clustering coefficient.
    clustering = {
        "NetworKit": lambda g: centrality.LocalClusteringCoefficient(g, turbo=True).run(),
        "igraph": lambda g: g.transitivity_local_undirected(mode="zero"),
    }
    contest.compare("triangles", same_triangles, **clustering)
    contest.compare("clustering", same_clustering, **clustering)
    contest.compare(
        "k-1 colouring",
        proper,
        igraph=lambda g: g.vertex_coloring_greedy(),
        rustworkx=rustworkx.graph_greedy_color,
    )


def _growth(bench, shape):
    """Time on a shape, and against a quarter of its size: 4 is linear, and 16 quadratic."""
    small, large = (shape(EDGES * bench.scale / part) for part in (40, 10))
    for work, name in NAMES.items():
        if bench.wants(work, large.name):
            seconds = []
            for graph in (small, large):
                graph.project(undirected=work != "SCC")
                call = functools.partial(graph.database.run, f"CALL gds.{name}.stats('g')")
                seconds.append(best_time(call, repeats=2)[0])
            note = f"{seconds[1] / seconds[0]:.1f} times as long as at a quarter of the size"
            bench.record(work, large.name, seconds[1], note=note)


def run(bench):
    import networkit

    networkit.setNumberOfThreads(min(4, core_count()))  # our default `concurrency`
    random.seed(1)  # igraph draws from this
    for generate in (graphs.lfr, graphs.rmat):
        contest = Contest(bench, generate(EDGES * bench.scale))
        _modularity_methods(contest)
        _exact_methods(contest)
    for shape in (graphs.path, graphs.star, graphs.grid, graphs.tiny_components):
        _growth(bench, shape)
