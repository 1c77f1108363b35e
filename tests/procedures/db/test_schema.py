"""Constraints against a model that checks every entity, and the schema in the file."""

import random

import pytest

import minigds

RULES = {
    "(n.a) IS UNIQUE": lambda rows: distinct([(a,) for a, _ in rows]),
    "(n.a, n.b) IS UNIQUE": lambda rows: distinct(rows),
    "(n.a, n.b) IS KEY": lambda rows: distinct(rows) and all(None not in row for row in rows),
    "n.a IS NOT NULL": lambda rows: all(a is not None for a, _ in rows),
    "n.a IS :: INTEGER": lambda rows: all(a is None or type(a) is int for a, _ in rows),
}
KINDS = {
    "(n:A)": ["CREATE (n:A)", "CREATE (n:B)", "MATCH (n) WHERE id(n) = row.id"],
    "()-[n:A]->()": [
        "CREATE ()-[n:A]->()",
        "CREATE ()-[n:B]->()",
        "MATCH ()-[n]->() WHERE id(n) = row.id",
    ],
}


def distinct(rows):
    complete = [tuple(row) for row in rows if None not in row]
    return len(set(complete)) == len(complete)


def draw_rows(rng):
    span, odd = rng.choice([300, 10**6]), rng.choice([0, 0, 0.05])

    def value(span):
        number = rng.randrange(span)
        return rng.choice([None, float(number), str(number)]) if rng.random() < odd else number

    ids = rng.sample(range(100), rng.choice([1, 3, 30]))
    return [{"id": i, "a": value(span), "b": value(2)} for i in ids]


@pytest.mark.parametrize("pattern", KINDS)
@pytest.mark.parametrize("rule", RULES)
def test_a_statement_fails_exactly_if_it_breaks_the_rule(pattern, rule):
    rng, outcomes = random.Random(pattern + rule), set()
    read = f"MATCH {pattern} RETURN n.a, n.b"
    changes = [f"{start} SET n.a = row.a, n.b = row.b" for start in KINDS[pattern]]
    if pattern == "(n:A)":
        changes += [f"{KINDS[pattern][2]} {end}" for end in ("SET n:A", "REMOVE n:A", "DELETE n")]
    with minigds.connect() as free, minigds.connect() as bound:
        bound.run(f"CREATE CONSTRAINT FOR {pattern} REQUIRE {rule}")
        for _ in range(120):
            query, rows = f"UNWIND $rows AS row {rng.choice(changes)}", draw_rows(rng)
            with free.transaction() as trial:
                trial.run(query, rows=rows)
                outcomes.add(allowed := RULES[rule](trial.run(read).values()))
                if allowed:
                    bound.run(query, rows=rows)
                else:
                    trial.rollback()
                    with pytest.raises(minigds.Error, match="forbids this"):
                        bound.run(query, rows=rows)
        assert bound.run(read).values() == free.run(read).values()
    assert outcomes == {True, False}


def test_the_schema_survives_the_file_and_its_own_statements(tmp_path, db):
    commands = [
        "CREATE INDEX FOR (n:`A b`) ON (n.`x``y`, n.z)",
        "CREATE LOOKUP INDEX FOR ()-[r]-() ON EACH type(r)",
        "CREATE CONSTRAINT FOR ()-[r:R]-() REQUIRE r.id IS RELATIONSHIP KEY",
        "CREATE CONSTRAINT FOR (n:A) REQUIRE n.p IS :: LIST<STRING NOT NULL> | STRING",
    ]
    shows = ["SHOW INDEXES YIELD * WHERE owningConstraint IS NULL", "SHOW CONSTRAINTS YIELD *"]

    def statements(database):
        return [r["createStatement"] for show in shows for r in database.run(show).data()]

    with minigds.connect(tmp_path / "g.db") as first:
        counters = [first.run(command).consume().counters.changes() for command in commands]
    assert counters == [{"indexes_added": 1}] * 2 + [{"constraints_added": 1}] * 2
    with minigds.connect(tmp_path / "g.db") as again:
        with pytest.raises(minigds.Error) as raised:
            again.run("CREATE ()-[:R]->()")
        assert raised.value.code == "Neo.ClientError.Schema.ConstraintValidationFailed"
        with pytest.raises(minigds.Error) as raised:
            again.run(commands[0])
        assert raised.value.code == "Neo.ClientError.Schema.EquivalentSchemaRuleAlreadyExists"
        saved = statements(again)
    for statement in saved:
        db.run(statement)
    assert statements(db) == saved
    assert len(saved) == len(commands)


def test_a_rolled_back_constraint_binds_nothing(db):
    with db.transaction() as transaction:
        transaction.run("CREATE CONSTRAINT FOR (n:A) REQUIRE n.p IS NOT NULL")
        transaction.rollback()
    assert db.run("CREATE (n:A) RETURN count(n)").values() == [[1]]
