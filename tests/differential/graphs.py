"""Seeded graphs that nobody chose, and a way to give one the same node ids on any server."""

import dataclasses
import random
import time
from typing import NamedTuple

SHAPES = ("uniform", "groups", "hubs", "grid", "acyclic", "sparse")


class Node(NamedTuple):
    id: int
    labels: list
    properties: dict


class Relationship(NamedTuple):
    source: int
    target: int
    type: str
    properties: dict


@dataclasses.dataclass(frozen=True)
class Graph:
    nodes: list = ()
    relationships: list = ()

    @property
    def ids(self):
        return [node.id for node in self.nodes]

    def without(self, nodes=(), relationships=()):
        """The graph less some nodes, with their relationships, and some other relationships."""
        gone, dropped = {node.id for node in nodes}, set(map(id, relationships))
        return Graph(
            [node for node in self.nodes if node.id not in gone],
            [r for r in self.relationships if id(r) not in dropped and gone.isdisjoint(r[:2])],
        )


def random_graph(seed, node_count=None, *, shape=None, loops=None, parallel=None, gaps=None):
    """A graph whose size, shape and oddities follow from the seed, unless they are given.

    Every node has the label `N`, some also `A` or `B`, and the properties `seed` (few integers),
    `score`, `vector`, `tags` (integers), `latitude` and `longitude`. Some have `sparse`.
    Relationships have the type `R` or `S`, and `w`, which often ties, `cost` and `capacity`.
    """
    rng = random.Random(f"graph {seed}")

    def settle(given, drawn):
        return drawn if given is None else given

    count = settle(node_count, rng.choice([4, 8, 15, 25, 40, 70, 120]) + rng.randrange(4))
    shape = settle(shape, rng.choice(SHAPES))
    loops = settle(loops, rng.random() < 0.4)
    parallel = settle(parallel, rng.random() < 0.4)
    gaps = settle(gaps, rng.random() < 0.5)
    ids = sorted(rng.sample(range(count + count // 2), count)) if gaps else range(count)

    pairs = [pair for pair in _pairs(rng, shape, count) if pair[0] != pair[1]] or [(0, 1)]
    if rng.random() < 0.5:
        isolated = set(rng.sample(range(count), count // 8))
        pairs = [pair for pair in pairs if isolated.isdisjoint(pair)] or [(0, 1)]
    if parallel:
        pairs += rng.choices(pairs, k=len(pairs) // 6 + 1)
    else:
        pairs = list({frozenset(pair): pair for pair in pairs}.values())
    if loops:
        pairs += [(node, node) for node in rng.sample(range(count), count // 8 + 1)]
    if len(pairs) == 1:
        pairs.append((count - 2, count - 1))
    rng.shuffle(pairs)

    weight = rng.choice(
        [
            lambda: float(rng.randint(1, 3)),
            lambda: rng.randint(1, 12) / 4,
            lambda: rng.random() + 0.1,
        ]
    )
    relationships = [
        Relationship(
            ids[source],
            ids[target],
            "RS"[index] if index < 2 else rng.choice("RRRS"),
            {"w": weight(), "cost": rng.randint(0, 9), "capacity": rng.randint(1, 20)},
        )
        for index, (source, target) in enumerate(pairs)
    ]
    return Graph([_node(rng, index, ids[index]) for index in range(count)], relationships)


def _pairs(rng, shape, count):
    def anyone():
        return rng.randrange(count)

    size = int(count * rng.choice([1.5, 2.5, 4]))
    if shape == "groups":
        groups = max(2, int(count**0.5))
        starts = [anyone() for _ in range(size)]
        return [
            (s, anyone() if rng.random() < 0.15 else rng.randrange(s % groups, count, groups))
            for s in starts
        ]
    if shape == "hubs":
        return [
            (anyone(), int(count * rng.random() ** 3))[:: rng.choice([1, -1])] for _ in range(size)
        ]
    if shape == "grid":
        width = max(2, int(count**0.5))
        across = [(node, node + 1) for node in range(count - 1) if (node + 1) % width]
        return across + [(node, node + width) for node in range(count - width)]
    if shape == "acyclic":
        order = rng.sample(range(count), count)
        ranks = [sorted((anyone(), anyone())) for _ in range(size)]
        return [(order[low], order[high]) for low, high in ranks]
    return [(anyone(), anyone()) for _ in range(size if shape == "uniform" else count * 3 // 4)]


def _node(rng, index, node_id):
    labels = ["N", "AB"[index]] if index < 2 else ["N", *rng.choice(["A", "A", "B", "AB", ""])]
    properties = {
        "seed": rng.randrange(6) * 3,
        "score": round(rng.uniform(0.1, 9), 3),
        "vector": [round(rng.gauss(0, 1), 3) for _ in range(3)],
        "tags": sorted(rng.sample(range(8), 3)),
        "latitude": round(rng.uniform(50, 50.001), 7),
        "longitude": round(rng.uniform(4, 4.001), 7),
    }
    if index == 0 or rng.random() < 0.6:
        properties["sparse"] = rng.randrange(5)
    return Node(node_id, labels, properties)


def store(session, graph):
    """Replace a database's graph. Nodes get their ids, and relationships ascending ones.

    Neo4j hands out the ids of deleted nodes again, in no fixed order and after a delay. So this
    creates blank nodes until it holds each id that it needs, and then deletes the others.
    """
    session.run("MATCH ()-[r]->() DELETE r").consume()
    session.run("MATCH (n) SET n = {} REMOVE n:$(labels(n))").consume()
    held = set(session.run("MATCH (n) RETURN collect(id(n))").single()[0])
    deadline = time.monotonic() + 120
    while missing := set(graph.ids) - held:
        assert time.monotonic() < deadline, f"The server keeps back the ids {missing}."
        made = session.run(
            "UNWIND range(1, $count) AS i CREATE (n) RETURN collect(id(n))",
            count=min(max(len(missing), len(held)), 5000),
        ).single()[0]
        held.update(made)
        if missing.isdisjoint(made):
            time.sleep(0.02)
    session.run(
        "UNWIND $ids AS i MATCH (n) WHERE id(n) = i DELETE n", ids=sorted(held - set(graph.ids))
    ).consume()
    session.run(
        "UNWIND $nodes AS row MATCH (n) WHERE id(n) = row[0] SET n:$(row[1]), n = row[2]",
        nodes=[list(node) for node in graph.nodes],
    ).consume()
    with session.begin_transaction() as transaction:
        while True:
            made = transaction.run(
                "UNWIND $rows AS row MATCH (a) WHERE id(a) = row[0] MATCH (b) WHERE id(b) = row[1] "
                "CREATE (a)-[r:$(row[2])]->(b) SET r = row[3] RETURN collect(id(r))",
                rows=[list(relationship) for relationship in graph.relationships],
            ).single()[0]
            if made == sorted(made):
                return
            transaction.run("MATCH ()-[r]->() DELETE r").consume()


def shrink(graph, differs):
    """A smaller graph for which `differs(graph)` still holds. Halves are tried first."""
    for part in ("nodes", "relationships"):
        size = len(getattr(graph, part))
        while size := size // 2:
            start = 0
            while chunk := getattr(graph, part)[start : start + size]:
                smaller = graph.without(**{part: chunk})
                graph, start = (smaller, start) if differs(smaller) else (graph, start + size)
    return graph
