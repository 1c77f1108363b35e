"""Pictures: every node of a graph at the limit, and the communities of one far past it."""

import io
import tempfile
from pathlib import Path

from benchmarks import graphs
from minigds.values.vectors import Primitives


def coloured(graph):
    db = graph.database
    with db.transaction() as transaction:
        nodes = list(range(graph.node_count))
        transaction.graph.set_property("node_property", "group", nodes, Primitives(graph.groups))
    return db


def with_networkx(graph):
    import networkx
    from matplotlib.figure import Figure

    network = networkx.empty_graph(graph.node_count)
    network.add_edges_from(zip(graph.sources.tolist(), graph.targets.tolist(), strict=True))
    figure = Figure(figsize=(19, 16))
    places = networkx.spring_layout(network, seed=0)
    networkx.draw(network, places, figure.add_subplot(), node_color=graph.groups, node_size=20)
    figure.savefig(io.BytesIO(), format="png", dpi=108)


def run(bench):
    with tempfile.TemporaryDirectory() as folder:
        for edges in (5_000, 30_000, 10_000_000):
            graph = graphs.planted(max(int(edges * bench.scale), 1000))
            db, few = coloured(graph), graph.node_count <= 3000
            for suffix in ("html", "png"):
                file = Path(folder, f"out.{suffix}")

                def check(picture, _, graph=graph, few=few, file=file):
                    groups = len(set(graph.groups.tolist()))
                    assert len(picture.scene.dots) == (graph.node_count if few else groups)
                    return f"{file.stat().st_size / 1e6:.1f} MB"

                peers = {"networkx": lambda graph=graph: with_networkx(graph)}
                bench.compare(
                    f"draw {'nodes' if few else 'communities'} as {suffix.upper()}",
                    graph.name,
                    lambda db=db, file=file: db.draw(file, color="group"),
                    peers if few and suffix == "png" else {},
                    check,
                )
