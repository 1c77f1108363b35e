"""Cypher's clauses: random statements, and the corners that the manual leaves open."""

import pytest

from tests.differential.harness import cases, listed
from tests.differential.random_cypher import small_graph, statement

GRAPH = ["MATCH (n) RETURN n", "MATCH (a)-[r]->(b) RETURN a, r, b"]
STATEMENTS_PER_SEED = 50


def differs(twins, text, ordered=False):
    writes = any(word in text for word in ("CREATE", "MERGE", "SET", "REMOVE", "DELETE"))
    found = twins.difference(text, then=GRAPH if writes else (), roll_back=writes, ordered=ordered)
    if found and "the start and end nodes are the same" in found:
        listed("Shortest path to itself")
        return None
    return found


@pytest.mark.parametrize("seed", cases(recorded=3, live=8))
def test_random_statements(twins, seed):
    twins.load(small_graph(seed))
    first = seed * STATEMENTS_PER_SEED
    found = [differs(twins, *statement(n)) for n in range(first, first + STATEMENTS_PER_SEED)]
    assert not any(found), "\n\n".join(filter(None, found))
