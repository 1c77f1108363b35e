"""Random graphs for tests, and ways to hand one to minigds or to networkx."""

from typing import NamedTuple

import networkx as nx
from hypothesis import strategies as st


class Graph(NamedTuple):
    node_count: int
    edges: list  # of (source, target, weight)

    def project(self, db, name="g", undirected=False):
        """Store the graph in an empty database, where node i gets id i, and project it.

        The nodes have the label `N`, and the relationships the type `R` and the property `w`.
        """
        # A label, type or key that the database never had cannot be projected.
        db.run("UNWIND range(0, $count + 1) AS i CREATE (:N)", count=self.node_count - 1)
        db.run(
            "UNWIND $edges AS e MATCH (a), (b) WHERE id(a) = e[0] AND id(b) = e[1] "
            "CREATE (a)-[:R {w: e[2]}]->(b)",
            edges=[*self.edges, (self.node_count, self.node_count, 1.0)],
        )
        db.run("MATCH (n) WHERE id(n) = $extra DETACH DELETE n", extra=self.node_count)
        db.run(
            "CALL gds.graph.project($name, 'N', {R: {properties: 'w', orientation: $orientation}})",
            name=name,
            orientation="UNDIRECTED" if undirected else "NATURAL",
        )

    def networkx(self, kind=nx.MultiDiGraph):
        graph = kind()
        graph.add_nodes_from(range(self.node_count))
        graph.add_weighted_edges_from(self.edges)
        return graph

    @classmethod
    def of(cls, graph):
        """From a networkx graph whose nodes are 0 to n - 1."""
        edges = [(u, v, float(w)) for u, v, w in graph.edges(data="weight", default=1.0)]
        return cls(len(graph), edges)


@st.composite
def graphs(draw, min_nodes=0, max_nodes=14, simple=False):
    """Graphs with isolated nodes and, unless `simple`, self-loops and parallel relationships."""
    count = draw(st.integers(min_nodes, max_nodes))
    if not count:
        return Graph(0, [])
    node, weight = st.integers(0, count - 1), st.integers(1, 12).map(lambda n: n / 4)
    size = draw(st.integers(0, 3 * count))
    edges = draw(st.lists(st.tuples(node, node, weight), min_size=size, max_size=size))
    if simple:
        edges = list({frozenset(edge[:2]): edge for edge in edges if edge[0] != edge[1]}.values())
    return Graph(count, edges)
