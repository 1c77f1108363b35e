"""Changes to the catalog commit and roll back with their transaction."""

import pytest

import minigds

CHANGES = [
    "CALL gds.graph.project('h', '*', '*')",
    "MATCH (a)-->(b) RETURN gds.graph.project('h', a, b)",
    "CALL gds.graph.generate('h', 4, 1)",
    "CALL gds.graph.filter('h', 'g', '*', '*')",
    "CALL gds.graph.sample.rwr('h', 'g')",
    "CALL gds.graph.drop('g')",
    "CALL gds.graph.nodeProperties.drop('g', 'x')",
    "CALL gds.graph.nodeLabel.mutate('g', 'L', {nodeFilter: 'n.x > 1'})",
    "CALL gds.graph.relationships.drop('g', 'R')",
    "CALL gds.wcc.mutate('g', {mutateProperty: 'component'})",
]


@pytest.fixture
def db(db):
    db.run("CREATE (:N {x: 1})-[:R]->(:N {x: 2})")
    db.run("CALL gds.graph.project('g', {N: {properties: 'x'}}, 'R')")
    return db


def listing(runner):
    return runner.run("CALL gds.graph.list() YIELD graphName, schemaWithOrientation").values()


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_private_until_commit(db, change):
    before = listing(db)
    for finish in ("rollback", "commit"):
        transaction = db.transaction()
        transaction.run(change)
        after = listing(transaction)
        assert listing(db) == before != after
        getattr(transaction, finish)()
    assert listing(db) == after


def test_a_failed_statement_leaves_no_graph(db):
    with db.transaction() as transaction:
        with pytest.raises(minigds.Error, match="zero"):
            transaction.run(
                "CALL gds.graph.project('h', '*', '*') YIELD nodeCount AS n RETURN n / 0"
            )
        transaction.run("CALL gds.graph.project('i', '*', '*')")
    assert [name for name, _ in listing(db)] == ["g", "i"]


def test_a_projection_sees_its_own_transaction_and_is_a_snapshot(db):
    with db.transaction() as transaction:
        transaction.run("CREATE (:N)")
        transaction.run("CALL gds.graph.project('h', 'N', 'R')")
    db.run("MATCH (n {x: 1}) DETACH DELETE n")
    assert db.run("CALL gds.graph.list('h') YIELD nodeCount, relationshipCount").values() == [
        [3, 1]
    ]
    written = db.run("CALL gds.graph.relationship.write('h', 'R') YIELD relationshipsWritten")
    assert written.values() == [[0]]


def test_a_projection_past_the_memory_limit_is_refused():
    with minigds.connect(memory_limit=10**6) as db:
        with pytest.raises(minigds.Error, match="memory limit"):
            db.run("CALL gds.graph.generate('g', 100000, 10)")
        db.run("CALL gds.graph.generate('g', 2000, 40, {sudo: true})")
        with pytest.raises(minigds.Error, match="memory limit"):
            db.run(
                "CALL gds.collapsePath.mutate('g', "
                "{pathTemplates: [['REL', 'REL']], mutateRelationshipType: 'TWO'})"
            )
