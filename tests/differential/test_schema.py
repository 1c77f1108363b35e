"""Indexes and constraints, and the procedures that describe a graph."""

import random
import re

import pytest

from tests.differential.edge_values import GRAPH
from tests.differential.graphs import random_graph
from tests.differential.harness import cases
from tests.differential.outcomes import difference

SHOWN = [
    "SHOW INDEXES YIELD name, state, populationPercent, type, entityType, labelsOrTypes, "
    "properties, indexProvider, owningConstraint, failureMessage WHERE type <> 'LOOKUP'",
    "SHOW CONSTRAINTS YIELD name, type, entityType, labelsOrTypes, properties, ownedIndex, "
    "propertyType, options, createStatement",
    "SHOW RANGE INDEXES YIELD name, options, createStatement",
    "SHOW NODE UNIQUENESS CONSTRAINTS YIELD name",
]
MATCHED_WORDS = (
    "An equivalent (index|constraint) already exists|There already exists an? (index|constraint)|"
    "Constraint already exists|already exists with|No such (constraint|index)|"
    "no such index|Unable to (create|drop)|belongs to constraint|There is a uniqueness constraint"
)


def command(rng):
    name = rng.choice(["one", "two", "`a b`"])
    pattern = rng.choice(["(x:A)", "(x:A)", "(x:B)", "()-[x:R]-()", "()-[x:S]->()"])
    keys = rng.choice(["(x.k)", "(x.k)", "(x.w)", "(x.k, x.w)", "(x.w, x.k)", "(x.k, x.k)"])
    head = f"{name} {rng.choice(['', 'IF NOT EXISTS'])} FOR {pattern}"
    kind = rng.choice(["", "", "RANGE", "TEXT", "POINT"])
    return rng.choice(
        [
            f"CREATE {kind} INDEX {head} ON {keys}",
            f"CREATE CONSTRAINT {head} REQUIRE {keys} IS UNIQUE",
            f"CREATE CONSTRAINT {head} REQUIRE {keys} IS UNIQUE",
            f"DROP {rng.choice(['INDEX', 'CONSTRAINT'])} {name} {rng.choice(['', 'IF EXISTS'])}",
            f"CREATE (x:A {{k: {rng.choice(['1', '1.0', '2'])}, w: 1}})-[:R {{k: 1, w: 2}}]->(x)",
        ]
    )


@pytest.mark.parametrize("seed", cases(recorded=4, live=6))
def test_random_commands(twins, seed):
    rng = random.Random(seed)
    twins.load(GRAPH)
    for _ in range(20):
        statement = command(rng)
        theirs, ours = twins.ask(statement)
        assert difference(theirs, ours) is None, statement
        if words := re.search(MATCHED_WORDS, theirs.get("message", "")):
            assert words[0] in ours["message"], statement
        twins.run("CALL db.awaitIndexes()")
        twins.check(rng.choice(SHOWN), ordered=True)


@pytest.mark.parametrize(
    "subject", ["INDEXES", "CONSTRAINTS", "PROCEDURES", "FUNCTIONS", "DATABASES"]
)
def test_the_columns_of_show(twins, subject):
    twins.check(f"SHOW {subject} WHERE name = 'absent'")
    twins.check(f"SHOW {subject} YIELD * WHERE name = 'absent'")


@pytest.mark.parametrize("seed", cases(recorded=1, live=3))
def test_descriptions_of_the_graph(twins, seed):
    twins.load(random_graph(seed, 12))
    for statement in [
        "CALL db.labels()",
        "CALL db.relationshipTypes()",
        "CALL db.schema.relTypeProperties()",
        "CALL db.schema.nodeTypeProperties()",
        "CALL db.schema.visualization() YIELD nodes UNWIND nodes AS node RETURN node",
        "CALL db.schema.visualization() YIELD relationships UNWIND relationships AS r "
        "RETURN labels(startNode(r)), type(r), labels(endNode(r))",
        "CALL apoc.meta.stats() YIELD nodeCount, relCount, labels, relTypes, relTypesCount",
        "CALL db.ping()",
    ]:
        twins.check(statement)


def test_asserted_schema(twins):
    twins.load(GRAPH)
    for arguments in [
        "{A: ['k', ['a', 'b']]}, {B: ['x']}",
        "{A: ['k']}, {B: ['x', 'y']}, false",
        "{A: ['k']}, {B: ['y']}",
        "null, null",
    ]:
        twins.check(f"CALL apoc.schema.assert({arguments})", counters=False)
        twins.check("SHOW INDEXES YIELD type, labelsOrTypes, properties WHERE type <> 'LOOKUP'")
