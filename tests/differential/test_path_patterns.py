"""Quantified path patterns, selectors and match modes, beside the reference server."""

import random

import pytest

from tests.differential.graphs import Graph, Node, Relationship
from tests.differential.harness import cases
from tests.engine.path_patterns import SELECTORS, Pattern, lengths, random_edges

REFUSED = [
    "((a)-->(b)){0,2}",
    "(x)(y)",
    "(x)((a)-->(b))(y)",
    "(x)((a))+(y)",
    "(x)((a)-->+(b))+(y)",
    "(x)((a)-[*]->(b))+(y)",
    "(x)(p = (a)-->(b))+(y)",
    "(p = (a)-->(b))",
    "ALL SHORTEST (p = (a)-->{2}(b))",
    "p = SHORTEST 1 ((a)-->+(b) WHERE length(p) > 2)",
    "p = (x)((a)-->(b) WHERE a.k > length(p))+(y)",
    "(a)((a)-->(b))+(y)",
    "(x)((a)-->(b))+(y)((a)-->(c))+",
    "(x)((a)-[r]->(b))+(y) MATCH ()-[r]->+()",
    "SHORTEST 0 (a)-->+(b)",
    "ANY 0 (a)-->+(b)",
    "SHORTEST (a)-->+(b)",
    "ALL 2 (a)-->+(b)",
    "ANY GROUPS (a)-->+(b)",
    "ANY (a)-->+(b), (c)",
    "ANY shortestPath((a)-[*]->(b))",
    "shortestPath((a)-->+(b))",
    "(a)-->{3,2}(b)",
    "(a)-->{0}(b)",
    "(a) WHERE (a)-->+()",
    "(a) WHERE size([(a)-->+(b) | 1]) > 0",
    "(x) CREATE ANY (a)-[:R]->(b)",
    "(x) MERGE (a)-[:R]->+(b)",
    "REPEATABLE ELEMENTS (a)--+(b)",
    "REPEATABLE ELEMENTS (a)-[*]-(b)",
    "REPEATABLE ELEMENTS ANY (a)--{1,3}(b)--(d), (b)-->(c)",
    "DIFFERENT RELATIONSHIPS shortestPath((a)-[*..3]-(b))",
]
COUNTED = [
    "((a)-->(b))((c)-->(d))+",
    "((a)-->(b))*((c)-->(d))+",
    "(x)((a)--(b) WHERE a.k >= x.k)+(y)",
    "(x)((a)--(b) WHERE a.k >= y.k)+(y)",
    "(x)((a)--(b))+(y)((c)-->(d) WHERE size(a) > 1)+",
    "(x)((a)--(b)--(a))+(y)",
    "(x)((a)-[r]->(b)-[r]->(c))+(y)",
    "(x)((a)-[:!S]-(b:!A)){1,2}(y), (y)-->(z)",
    "SHORTEST GROUP (a)--+(b)",
    "SHORTEST 2 PATHS GROUPS (a)--+(b) WHERE a.k < b.k",
    "ANY SHORTEST PATH (a)--+(a)",
    "ALL PATHS (a)-->+(b), (c)",
    "ALL SHORTEST (a)-[*2..]-(b)",
    "ALL SHORTEST (a)-[r]-+(b) WHERE size(r) > 1",
    "ALL SHORTEST ((a)-[r]-+(b) WHERE size(r) > 1)",
    "ALL SHORTEST (p = (a)--+(b) WHERE all(n IN nodes(p) WHERE n.k < 2))",
    "ALL SHORTEST (a)--+(m WHERE m.k > a.k)--*(b WHERE b.k = m.k)",
    "ALL SHORTEST (a)--+(m)--+(m)--(b)",
    "ALL SHORTEST (a)--+(b)--+(b)",
    "ANY (a)",
    "ANY (p = (a)-->{2}(b))",
    "ANY 2 (a)--(b)",
    "()-[r {id: 1}]->() MATCH ALL SHORTEST (a)--+()-[r]->()--*(b)",
    "(m {id: 1}) MATCH ALL SHORTEST (a)--+(m)--+(b)",
    "(a) OPTIONAL MATCH ANY (a)-->{2,}(b:A)",
    "(a) WHERE COUNT { ANY (a)-->+() } > 1",
    "any = (shortest)-->(all)",
    "DIFFERENT RELATIONSHIP (a)-[*]-(b)",
    "REPEATABLE ELEMENT BINDINGS (a)-[*1..3]-(b)",
    "REPEATABLE ELEMENTS (a)-[r]-(b)-[r]-(c)",
    "REPEATABLE ELEMENTS (a)-[r]->(b), (c)-[s]->(d)",
    "REPEATABLE ELEMENTS (a)--{1,2}(b) WITH DISTINCT a, b",
    "REPEATABLE ELEMENTS ANY (a)--{1,3}(b), ANY (b)-->{1,2}(c)",
]


def small_graph(rng, count):
    nodes = [Node(i, ["A"] * (1 - i % 2), {"id": i, "k": i % 3}) for i in range(count)]
    edges = enumerate(random_edges(rng, count))
    return Graph(nodes, [Relationship(*edge[:3], {"id": i, "w": edge.w}) for i, edge in edges])


def counting(pattern):
    has_mode = pattern.startswith(("REPEATABLE", "DIFFERENT"))
    return f"{'CYPHER 25 ' * has_mode}MATCH {pattern} RETURN count(*)"


@pytest.mark.parametrize("seed", cases(recorded=3, live=10))
def test_random_patterns(twins, seed):
    rng = random.Random(seed)
    twins.load(small_graph(rng, rng.randint(3, 5)))
    for pattern in (Pattern(rng) for _ in range(10)):
        query = pattern.query()
        if pattern.selector and not SELECTORS[pattern.selector][1]:
            # Neo4j may choose any of equally short paths, and for ANY need not choose short ones.
            theirs, ours = (lengths(side["rows"]) for side in twins.ask(query))
            shown = 3 if "SHORTEST" in pattern.selector else 2
            assert [row[:shown] for row in ours] == [row[:shown] for row in theirs], query
        else:
            twins.check(query)


@pytest.mark.parametrize("seed", cases(recorded=1, live=3))
def test_spellings_and_scopes(twins, seed):
    twins.load(small_graph(random.Random(seed), 5))
    assert list(filter(None, map(twins.difference, map(counting, COUNTED)))) == []


def test_what_neo4j_refuses(twins):
    for pattern in REFUSED:
        theirs, ours = twins.ask(counting(pattern))
        assert ours.get("error") == theirs.get("error", "none"), pattern
