"""`apoc.path.*`, `apoc.neighbors.*` and `apoc.algo.*`, beside the reference server.

The server follows a node's relationships in an order of its own. So where the first way to a node
decides, only the ends and lengths are compared.
"""

import random

import pytest

from tests.differential.graphs import random_graph
from tests.differential.harness import cases

NODES = "MATCH (a), (b), (c) WHERE [id(a), id(b), id(c)] = $ids "
TYPES = ["", ">", "<", "R", "R>", "<R", "R>|S", "R>|<S", ":S|`R`>", "R|S|T", "T", "R> | S>"]
LABELS = ["A", "+A|B", "-B", "/B", ">B", "+A|>B", "-A:B|/A", "/A|>B", "*", "+*", ":N:A", "A|-B", ""]
LISTS = ["endNodes", "terminatorNodes", "allowlistNodes", "denylistNodes", "whitelistNodes"]
PATHS = "YIELD path RETURN [n IN nodes(path) | id(n)], [r IN relationships(path) | r.capacity]"
ENDS = "YIELD path RETURN id(last(nodes(path))), length(path)"


def filters(rng, sequences):
    def several(choices, least=1):
        count = rng.choice([least, least, 2, 3]) if sequences else 1
        return [rng.choice([own for own in choices if own or count == 1]) for _ in range(count)]

    at_start = not sequences or rng.random() < 0.8
    options = {
        "minLevel": rng.choice([-1, 0, 1, 2] if sequences else [0, 1]),
        "relationshipFilter": repr(",".join(several(TYPES, 2 - at_start))),
        "labelFilter": repr(",".join(several(LABELS))),
        "filterStartNode": "true",
        rng.choice(LISTS): rng.choice(["[b]", "[a, b, c]", "[id(b), id(c)]", "[]"]),
    }
    if rng.random() < 0.3:
        options[rng.choice(LISTS[:4])] = "[c, a]"
    chosen = {key: value for key, value in options.items() if rng.random() < 0.45}
    if sequences and rng.random() < 0.15:
        pair = [rng.choice(LABELS[:-1]), rng.choice(TYPES[1:])]
        chosen["sequence"] = repr(",".join(pair * 2 if at_start else [pair[1], *pair]))
    if not at_start:
        chosen["beginSequenceAtStart"] = "false"
    return "".join(f"{key}: {value}, " for key, value in chosen.items())


def random_call(rng):
    start, types = rng.choice(["a", "a", "[a, b]", "id(a)"]), repr(rng.choice(TYPES))
    level, hops = f"maxLevel: {rng.randint(0, 3)}", f"(a, {types}, {rng.randint(0, 3)})"
    uniqueness = rng.choice(["RELATIONSHIP_PATH"] * 3 + ["NODE_PATH"])
    order = f"uniqueness: '{uniqueness}', bfs: {rng.random() < 0.5}"
    once = f"({start}, {{{filters(rng, False)}maxLevel: {rng.choice([-1, 1, 2])}}})"
    return rng.choice(
        [
            *[f"apoc.path.expandConfig({start}, {{{filters(rng, True)}{order}, {level}}}) {PATHS}"]
            * 7,
            f"apoc.path.expandConfig({start}, {{{filters(rng, True)}{level}, "
            f"uniqueness: 'NODE_GLOBAL'}}) {ENDS}",
            f"apoc.path.expand(a, {types}, '{rng.choice(LABELS)}', 1, 2) {PATHS}",
            f"apoc.path.spanningTree{once} {ENDS}",
            f"apoc.path.subgraphNodes{once} YIELD node RETURN id(node)",
            f"apoc.path.subgraphAll{once} YIELD nodes, relationships "
            "UNWIND nodes + relationships + [0] AS part RETURN part",
            f"apoc.neighbors.tohop{hops} YIELD node RETURN id(node)",
            f"apoc.neighbors.athop{hops} YIELD node RETURN id(node)",
            f"apoc.neighbors.byhop{hops} YIELD nodes RETURN apoc.coll.sort([n IN nodes | id(n)])",
            f"apoc.neighbors.tohop.count{hops} YIELD value RETURN value",
            f"apoc.neighbors.athop.count{hops} YIELD value RETURN value",
            f"apoc.neighbors.byhop.count{hops} YIELD value RETURN value",
            f"apoc.algo.allSimplePaths(a, b, {types}, 3) {PATHS}",
            "apoc.algo.cover([a, b, c]) YIELD rel RETURN rel",
            f"apoc.algo.dijkstra(a, b, {types}, 'w', 1.0, {rng.randint(1, 4)}) YIELD weight "
            "RETURN weight",
            f"apoc.algo.dijkstra(a, b, {types}, 'none', 2.0) YIELD path, weight "
            "RETURN length(path), weight",
            # With no distance between the nodes, the server's estimates cannot mislead it.
            f"apoc.algo.aStar(a, b, {types}, 'w', 'zero', 'zero') YIELD weight RETURN weight",
            f"apoc.algo.aStarConfig(a, b, {types}, {{weight: 'w', x: 'zero', y: 'zero'}}) "
            "YIELD weight RETURN weight",
        ]
    )


@pytest.mark.parametrize("seed", cases(recorded=4, live=12))
def test_random_calls(twins, seed):
    rng, graph = random.Random(seed), random_graph(seed, 6 + seed % 3)
    twins.load(graph)
    twins.run("MATCH (n) SET n.zero = 0.0")
    found = [
        twins.difference(f"{NODES}CALL {random_call(rng)}", {"ids": rng.sample(graph.ids, 3)})
        for _ in range(25)
    ]
    assert not any(found), "\n\n".join(filter(None, found))


def test_limits_nulls_and_mistakes(twins):
    twins.load(graph := random_graph(1, 8, shape="grid", loops=False, parallel=False))
    lengths = "YIELD path RETURN length(path)"
    for call in [
        f"path.expandConfig(a, {{limit: 3}}) {lengths}",
        f"path.expandConfig(a, {{limit: 0}}) {lengths}",
        f"path.expandConfig(a, {{limit: -2}}) {lengths}",
        f"path.expandConfig(a, {{maxLevel: -2}}) {lengths}",
        f"path.expandConfig(a, {{uniqueness: 'NODE_LEVEL', maxLevel: 2}}) {lengths}",
        f"path.spanningTree(a, {{minLevel: -1}}) {lengths}",
        f"path.expandConfig(a, {{uniqueness: 'NONE', maxLevel: 5}}) {lengths}",
        "path.expandConfig(a, {uniqueness: 'RELATIONSHIP_GLOBAL'}) YIELD path RETURN count(*)",
        f"path.expandConfig(a, {{minLevel: 1, labelFilter: 'Z', optional: true}}) {lengths}",
        f"path.expandConfig(a, {{sequence: 'A'}}) {lengths}",
        f"path.expandConfig(null, {{}}) {lengths}",
        f"path.expandConfig(a, null) {lengths}",
        f"path.expandConfig('x', {{}}) {lengths}",
        f"path.expandConfig(99999, {{}}) {lengths}",
        f"path.expand(a, null, null, 0, 1) {lengths}",
        f"path.expand(a, '', '', null, 1) {lengths}",
        f"path.spanningTree(a, {{minLevel: 2}}) {lengths}",
        "path.subgraphNodes(null, {optional: true}) YIELD node RETURN node",
        "path.subgraphAll(null, {}) YIELD nodes, relationships RETURN nodes, relationships",
        "neighbors.tohop(null, 'R') YIELD node RETURN node",
        "neighbors.tohop(a) YIELD node RETURN node",
        "algo.dijkstra(a, a, '', 'w') YIELD path, weight RETURN path, weight",
        "algo.dijkstra(null, a, '', 'w') YIELD weight RETURN weight",
        "algo.dijkstra(a, b, '', 'none') YIELD weight RETURN weight",
        "algo.aStar(a, b, '', 'none', 'latitude', 'longitude') YIELD weight RETURN weight",
        "algo.aStar(a, b, '', 'w', 'none', 'longitude') YIELD weight RETURN weight",
        "algo.aStarConfig(a, b, '', {}) YIELD weight RETURN weight",
    ]:
        twins.check(f"{NODES}CALL apoc.{call}", {"ids": graph.ids[:3]}, may_fail=True)
