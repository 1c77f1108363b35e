"""Seeded graphs of many shapes, each in the form that minigds and every peer takes.

All are simple: no self-loops, and at most one edge between two nodes.
"""

import functools
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import minigds
from minigds.values.vectors import Primitives

DATA = Path(__file__).parent / "data"  # generated files, kept between runs


@dataclass(eq=False)
class Graph:
    shape: str
    node_count: int
    sources: np.ndarray
    targets: np.ndarray
    groups: np.ndarray | None = None  # the planted truth, if there is one

    @classmethod
    def simple(cls, shape, node_count, sources, targets, groups=None):
        sources, targets = np.asarray(sources, np.int64), np.asarray(targets, np.int64)
        pairs = np.minimum(sources, targets) * node_count + np.maximum(sources, targets)
        firsts = np.sort(np.unique(pairs, return_index=True)[1])
        kept = firsts[sources[firsts] != targets[firsts]]
        return cls(shape, node_count, sources[kept], targets[kept], groups)

    @property
    def name(self):
        return f"{self.shape}, {count_text(self.node_count)} / {count_text(len(self.sources))}"

    @functools.cached_property
    def weights(self):
        return np.random.default_rng(1).uniform(1, 10, len(self.sources))

    @functools.cached_property
    def database(self):
        """In memory, as `(:N {id})-[:R {w}]->(:N)`, where a node's `id` is also its id."""
        db = minigds.connect()
        with db.transaction() as transaction:
            store = transaction.graph
            nodes = store.create_nodes(self.node_count)
            store.set_label("N", nodes)
            store.set_property("node_property", "id", nodes, Primitives(np.asarray(nodes)))
            ids = store.reserve_relationships(len(self.sources))
            store.create_relationships(ids, "R", self.sources, self.targets)
            store.set_property("relationship_property", "w", ids, Primitives(self.weights))
        return db

    def project(self, name="g", undirected=True):
        self.database.run("CALL gds.graph.drop($name, false) YIELD graphName", name=name)
        self.database.run(
            "CALL gds.graph.project($name, 'N', {R: {properties: 'w', orientation: $way}})",
            name=name,
            way="UNDIRECTED" if undirected else "NATURAL",
        )

    def networkit(self, directed=False, weighted=False):
        import networkit

        ends = (self.sources.astype(np.uint64), self.targets.astype(np.uint64))
        graph = networkit.Graph(self.node_count, weighted=weighted, directed=directed)
        graph.addEdges((self.weights, ends) if weighted else ends)
        return graph

    def igraph(self, directed=False):
        import igraph

        edges = np.column_stack((self.sources, self.targets))
        return igraph.Graph(n=self.node_count, edges=edges, directed=directed)

    def rustworkx(self, directed=False):
        """Each edge's payload is its weight."""
        import rustworkx

        graph = rustworkx.PyDiGraph() if directed else rustworkx.PyGraph()
        graph.add_nodes_from(range(self.node_count))
        columns = (self.sources.tolist(), self.targets.tolist(), self.weights.tolist())
        graph.add_edges_from(list(zip(*columns, strict=True)))
        return graph

    def scipy(self, directed=False, weighted=False):
        """Unless `directed`, the matrix is symmetric."""
        from scipy import sparse

        values = self.weights if weighted else np.ones(len(self.sources))
        ends = (self.sources.astype(np.int32), self.targets.astype(np.int32))
        matrix = sparse.csr_array((values, ends), shape=(self.node_count,) * 2)
        return matrix if directed else (matrix + matrix.T).tocsr()


def count_text(count):
    size, unit = next((p for p in ((1e6, "M"), (1e3, "k")) if count >= p[0] * 0.9995), (1, ""))
    return f"{count / size:.3g}{unit}"


def _kept_on_disk(generate):
    @functools.wraps(generate)
    def cached(edges):
        file = DATA / f"{generate.__name__}-{int(edges)}.npz"
        if not file.exists():
            DATA.mkdir(exist_ok=True)
            fields = vars(generate(int(edges)))
            np.savez(file, **{key: value for key, value in fields.items() if value is not None})
        with np.load(file) as saved:
            return Graph(**{k: v if v.ndim else v.item() for k, v in saved.items()})

    return cached


@_kept_on_disk
def lfr(edges):
    """Lancichinetti, Fortunato and Radicchi's graph with communities; about this many edges."""
    import networkit

    networkit.setSeed(1, False)
    count = max(edges // 10, 300)
    generator = networkit.generators.LFRGenerator(count)
    generator.generatePowerlawDegreeSequence(20, min(200, count // 6), -2)
    generator.generatePowerlawCommunitySizeSequence(20, min(1000, count // 3), -1)
    generator.setMu(0.3)
    ends = np.array(list(generator.generate().iterEdges()))
    groups = np.array(generator.getPartition().getVector())
    return Graph.simple("LFR", count, ends[:, 0], ends[:, 1], groups)


@_kept_on_disk
def rmat(edges):
    """Graph500's recursive matrix: very skewed degrees, and no communities."""
    random, bits = np.random.default_rng(1), round(np.log2(edges / 16))
    draws = int(edges * 1.1)
    sources, targets = np.zeros((2, draws), np.int64)
    for _ in range(bits):
        quadrant = np.searchsorted([0.57, 0.76, 0.95], random.random(draws, np.float32))
        sources, targets = 2 * sources + quadrant // 2, 2 * targets + quadrant % 2
    shuffled = random.permutation(1 << bits)
    return Graph.simple("R-MAT", 1 << bits, shuffled[sources], shuffled[targets])


@_kept_on_disk
def planted(edges):
    """Groups of 1,000 nodes, a fifth of the edges between groups, skewed degrees, shuffled."""
    random, count = np.random.default_rng(1), edges // 10
    size, draws = min(1000, max(count // 4, 1)), int(edges * 1.06)
    groups = count // size

    def member(group):
        return group * size + (random.random(draws) ** 2 * size).astype(np.int64)

    home = random.integers(groups, size=draws)
    away = np.where(random.random(draws) < 0.2, random.integers(groups, size=draws), home)
    shuffled = random.permutation(count)
    truth = np.argsort(shuffled) // size
    graph = Graph.simple("planted", count, shuffled[member(home)], shuffled[member(away)], truth)
    graph.sources, graph.targets = graph.sources[:edges], graph.targets[:edges]
    return graph


def grid(edges):
    """Like roads: low degrees and a large diameter."""
    side = int((edges / 2) ** 0.5)
    cells = np.arange(side * side).reshape(side, side)
    sources = np.concatenate((cells[:, :-1].ravel(), cells[:-1].ravel()))
    return Graph(
        "grid", side * side, sources, np.concatenate((cells[:, 1:].ravel(), cells[1:].ravel()))
    )


def path(edges):
    nodes = np.arange(int(edges) + 1)
    return Graph("path", len(nodes), nodes[:-1], nodes[1:])


def star(edges):
    leaves = np.arange(1, int(edges) + 1)
    return Graph("star", len(leaves) + 1, np.zeros_like(leaves), leaves)


def bipartite(edges):
    """People who each pick ten items, some of which are far more popular than others."""
    people, items = int(edges) // 10, max(int(edges) // 50, 20)
    picks = (np.random.default_rng(1).random(people * 10) ** 2 * items).astype(np.int64)
    return Graph.simple("bipartite", people + items, np.arange(people).repeat(10), people + picks)


def tiny_components(edges):
    """Triangles with a tail, shuffled."""
    count = int(edges) // 4
    nodes = np.random.default_rng(1).permutation(4 * count).reshape(count, 4)
    ends = nodes[:, [0, 1, 2, 2]].ravel(), nodes[:, [1, 2, 0, 3]].ravel()
    return Graph("tiny components", 4 * count, *ends)


def debian():
    """Which Debian package depends on which, from apt's lists; None where there are none."""
    try:
        listing = subprocess.run(["apt-cache", "dumpavail"], capture_output=True, text=True).stdout
    except FileNotFoundError:
        return None
    numbers, pairs, package = {}, [], None
    for line in listing.splitlines():
        field, _, value = line.partition(": ")
        if field == "Package":
            package = numbers.setdefault(value, len(numbers))
        elif field in ("Depends", "Pre-Depends"):
            names = (
                part.split()[0].partition(":")[0] for part in value.replace("|", ",").split(",")
            )
            pairs += [(package, numbers.setdefault(name, len(numbers))) for name in names]
    return Graph.simple("Debian", len(numbers), *np.array(pairs).T) if len(pairs) > 10_000 else None
