"""Long transactions beside other writers: what they see, when they may write, and what it costs."""

import random

import neo4j
import pytest

import minigds
from minigds.errors import OutdatedError
from minigds.store.graph import Graph
from tests.seeds import seeds

READ = "MATCH (u:User {id: 1}) RETURN u"


def folder_size(folder):
    return sum(file.stat().st_size for file in folder.iterdir())


@pytest.fixture
def users(db):
    db.run("UNWIND [1, 2] AS i CREATE (:User {id: i, n: 0})")
    return db


@pytest.mark.parametrize(
    "other",
    [
        "CREATE (:Log {id: 7})",
        "CREATE (:User {id: 3, n: 0, new: true})",
        "MATCH (u:User {id: 2}) SET u.n = 5 CREATE (u)-[:NEW]->()",
        "MATCH (u:User {id: 2}) DELETE u",
    ],
)
def test_unrelated_writes_do_not_outdate_a_transaction(users, other):
    with users.transaction(deferred=True) as tx:
        tx.run("RETURN datetime()")
        user = tx.run(READ).single()[0]
        users.run(other)
        tx.run("WITH $u AS u SET u.n = $n", u=user, n=user["n"] + 1)
    assert users.run(READ).single()[0]["n"] == 1


@pytest.mark.parametrize(
    ("read", "other"),
    [
        (READ, "MATCH (u:User {id: 1}) SET u.n = 5"),
        (READ, "MATCH (u:User {id: 1}) SET u.n = 0.0"),
        (READ, "MATCH (u:User {id: 1}) SET u:Admin"),
        (READ, "CREATE (:User {id: 1})"),
        ("MATCH ()-[r:NEW]->() RETURN count(r)", "CREATE ()-[:NEW]->()"),
        ("MATCH (u:User) RETURN sum(1 / (u.n - 1))", "MATCH (u:User) SET u.n = 1"),
        (
            "CALL gds.graph.project('g', 'User', '*', {nodeProperties: 'n'}) YIELD nodeCount",
            "MATCH (u:User) SET u.n = 1",
        ),
    ],
)
def test_a_changed_answer_outdates_a_transaction(users, read, other):
    with users.transaction(deferred=True) as tx:
        tx.run(read)
        users.run(other)
        with pytest.raises(OutdatedError):
            tx.run("CREATE ()")


def test_the_second_try_over_bolt_cannot_be_outdated(tmp_path):
    tries = []

    def work(tx):
        tries.append(tx.run("MATCH (n) RETURN count(n)").single()[0])
        try:
            db.run("CREATE ()")
        except minigds.Error:
            assert len(tries) == 2
        tx.run("CREATE (:Total {n: $n})", n=tries[-1]).consume()

    with (
        minigds.connect(lock_timeout=0.01) as db,
        minigds.serve(db) as server,
        neo4j.GraphDatabase.driver(server.uri, auth=server.auth) as driver,
        driver.session(initial_retry_delay=0.01) as session,
    ):
        session.execute_write(work)
        assert (tries, db.run("MATCH (t:Total) RETURN t.n").value()) == ([0, 1], [1])


@pytest.mark.parametrize("seed", seeds(3))
def test_each_snapshot_loads_its_own_version_however_late(tmp_path, seed):
    rng, path, model, readers = random.Random(seed), tmp_path / "g.db", minigds.connect(), []
    writes = [
        "UNWIND range(1, $n * $n * 3) AS i CREATE ({a: i, b: $n})",
        "CREATE ({a: $n, c: 'text'})",
        "MATCH (n) WITH n SKIP $n LIMIT 1 SET n.b = -$n, n.a = null",
        "MATCH (n) WITH n SKIP $n LIMIT 2 DELETE n",
        "MATCH (n) WHERE id(n) % 41 = $n SET n.c = $n",
    ]
    reads = [f"MATCH (n) RETURN sum(id(n) * size(toString(n.{key}))), count(n)" for key in "abc"]
    openings = [minigds.connect(path) for _ in range(3)]
    for _ in range(120):
        query, n = rng.choices(writes, [1, 8, 8, 8, 1])[0], rng.randrange(40)
        for db in (model, rng.choice(openings[:2])):
            db.run(query, n=n)
        if rng.random() < 0.2:
            db = rng.choice([*openings, minigds.connect(path)])
            readers.append([each.transaction(read_only=True) for each in (model, db)])
        if readers and rng.random() < 0.3:
            expected, actual = pair = rng.choice(readers)
            read = rng.choice(reads)
            assert actual.run(read).values() == expected.run(read).values()
            if rng.random() < 0.4:
                readers.remove(pair)
                actual.rollback()
    assert [db.check() for db in openings] == [model.check()] * 3


@pytest.mark.parametrize(("commit_at", "expected"), [("a", [2, 2]), ("b", [1, 1])])
def test_a_statement_sees_one_commit_of_two(tmp_path, monkeypatch, commit_at, expected):
    column, waiting = Graph.column, [("node_property", commit_at)]

    def commit_first(graph, key):
        if key in waiting:
            waiting.clear()
            writer.run("MATCH (n) SET n.a = 2, n.b = 2, n.bytes = $bytes", bytes=b"x")
        return column(graph, key)

    with minigds.connect(tmp_path / "g.db") as writer, minigds.connect(writer.path) as db:
        writer.run("CREATE ({a: 1, b: 1})")
        db.run("MATCH (n) RETURN id(n)")
        monkeypatch.setattr(Graph, "column", commit_first)
        assert db.run("MATCH (n) RETURN n.a, n.b").values() == [expected]


def test_an_open_reader_costs_at_most_one_copy_of_what_it_sees(tmp_path):
    with minigds.connect(tmp_path / "g.db") as db:
        db.run("UNWIND range(1, 5000) AS i CREATE ({k: i * 0.1})")
        size = folder_size(tmp_path)
        with minigds.connect(db.path) as other, other.transaction(read_only=True) as reader:
            for _ in range(100):
                db.run("MATCH (n) SET n.k = n.k + 1")
            assert folder_size(tmp_path) < 4 * size
            assert reader.run("MATCH (n) RETURN max(n.k)").value() == [500.0]


def test_single_deletes_do_not_grow_the_file(tmp_path):
    path = tmp_path / "g.db"
    with minigds.connect(path) as db:
        db.run("UNWIND range(1, 50000) AS i CREATE (:A {k: i})-[:R {w: i}]->(:A)")
    size = path.stat().st_size
    with minigds.connect(path) as db:
        for node in range(7, 100_000, 2000):
            db.run("MATCH (n) WHERE id(n) = $id DETACH DELETE n", id=node)
    with minigds.connect(path) as db:
        assert db.check() == (100_000 - 50, 50_000 - 50)
    assert path.stat().st_size < 1.25 * size
