import pickle
import sqlite3
import threading

import pytest

import minigds
from minigds import errors
from minigds.jobs import Job


def test_records_index_by_name_and_position(db):
    result = db.run("UNWIND $xs AS x RETURN x, x * $by AS y", {"xs": [1, 2]}, by=10)
    assert result.keys() == ["x", "y"]
    assert result.values() == [[1, 10], [2, 20]]
    assert result.data() == [{"x": 1, "y": 10}, {"x": 2, "y": 20}]
    first, _ = result
    assert (first["y"], first[0], dict(first)) == (10, 1, {"x": 1, "y": 10})
    assert pickle.loads(pickle.dumps(first))["y"] == 10
    assert db.run("UNWIND [] AS x RETURN x").single() is None
    with pytest.raises(errors.ResultError):
        result.single(strict=True)


def test_parameters_may_have_any_name(db):
    assert db.run("RETURN $query + $self", {"query": 1, "self": 2}).value() == [3]


def test_entities_are_shaped_like_the_drivers(db):
    result = db.run("CREATE p = (a:A {k: 1})-[r:R {w: 2}]->(b) RETURN a, r, p")
    node, relationship, path = result.single()
    assert (node.id, node.labels, node["k"], dict(node)) == (0, {"A"}, 1, {"k": 1})
    assert db.run("MATCH (n) WHERE elementId(n) = $e RETURN n", e=node.element_id).value() == [node]
    assert (relationship.type, relationship.start_node, relationship.end_node.id) == ("R", node, 1)
    assert (path.nodes[0], path.relationships) == (node, (relationship,))
    assert result.data() == [{"a": {"k": 1}, "r": ({"k": 1}, "R", {}), "p": [{"k": 1}, "R", {}]}]
    assert result.consume().counters.changes() == {
        "nodes_created": 2,
        "relationships_created": 1,
        "properties_set": 2,
        "labels_added": 1,
    }


@pytest.mark.parametrize("count", [2, 100])
def test_frames_and_tables_have_the_same_types_at_any_size(db, count):
    db.run(
        "UNWIND range(1, $n) AS i CREATE ({i: i, s: toString(i), l: [i], m: [1, 'a'][i % 2]})",
        n=count,
    )
    result = db.run("MATCH (n) RETURN n.i AS i, n.s AS s, n.l AS l, n.m AS m, n.none AS none, n")
    frame, table = result.to_df(), result.to_arrow()
    assert frame["i"].dtype == "int64"
    assert frame.iloc[0].tolist()[:5] == [1, "1", [1], "a", None]
    assert [str(kind) for kind in table.schema.types[:5]] == [
        "int64",
        "large_string",
        "large_list<item: int64>",
        "large_string",
        "null",
    ]


def test_the_caller_shares_no_list_with_the_database(db):
    given = [1, 2]
    db.run("CREATE ({l: $l})", l=given)
    given.append(3)
    db.run("MATCH (n) RETURN n.l").single()[0].append(4)
    db.run("MATCH (n) RETURN n").single()[0]["l"].append(5)
    assert db.run("MATCH (n) RETURN n.l").value() == [[1, 2]]


def test_a_transaction_commits_or_rolls_back(db):
    with db.transaction() as tx:
        tx.run("CREATE ({n: 1})")
        assert db.run("MATCH (n) RETURN n").values() == []
    with pytest.raises(ZeroDivisionError), db.transaction() as tx:
        tx.run("CREATE ({n: 2})")
        raise ZeroDivisionError
    assert db.run("MATCH (n) RETURN n.n").value() == [1]
    with pytest.raises(errors.TransactionError, match="has ended"):
        tx.run("RETURN 1")


def test_in_transactions_is_refused_inside_a_transaction(db):
    with db.transaction() as tx, pytest.raises(errors.TransactionError, match="implicit"):
        tx.run("CALL () { CREATE () } IN TRANSACTIONS")


def test_a_second_writer_waits_and_then_gets_a_transient_error():
    with minigds.connect(lock_timeout=0.05) as db, db.transaction():
        with pytest.raises(errors.LockTimeoutError) as raised:
            db.run("CREATE ()")
        assert raised.value.code.startswith("Neo.TransientError")


def test_explain_runs_nothing_and_profile_counts_rows(db):
    explained = db.run("EXPLAIN UNWIND [1, 2] AS i MERGE (n:A {k: i}) RETURN n.k AS k")
    assert (explained.keys(), explained.values()) == (["k"], [])
    assert "Merge (n:A" in explained.consume().plan
    assert db.run("MATCH (n) RETURN n").values() == []
    profiled = db.run("PROFILE UNWIND range(1, 50) AS i WITH i WHERE i > 8 RETURN count(*)")
    assert profiled.value() == [42]
    assert any(
        "42 rows" in line and "Filter i > 8" in line
        for line in profiled.consume().plan.splitlines()
    )


def test_another_thread_can_cancel_a_query(db):
    job = Job()
    threading.Timer(0.05, job.cancel).start()
    endless = "CREATE () WITH * UNWIND range(1, 999999) AS a UNWIND range(1, a) AS b RETURN sum(b)"
    with pytest.raises(errors.TerminatedError):
        db.execute(endless, {}, job=job)
    assert db.run("MATCH (n) RETURN n").values() == []


def test_a_closed_database_says_so(db):
    db.close()
    with pytest.raises(errors.TransactionError, match="closed"):
        db.run("RETURN 1")


def foreign(path):
    connection = sqlite3.connect(path)
    connection.execute("CREATE TABLE notes (text)")
    connection.close()


def newer(path):
    minigds.connect(path).close()
    connection = sqlite3.connect(path)
    connection.execute("PRAGMA user_version = 99")
    connection.close()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (foreign, "not a minigds database"),
        (lambda path: path.write_text("origin,destination\n" * 50), "not a minigds database"),
        (lambda path: path.write_text("x"), "not a minigds database"),
        (newer, "format version 99"),
    ],
)
def test_a_file_that_is_not_ours_or_is_newer_is_refused_untouched(tmp_path, make, message):
    path = tmp_path / "other.db"
    make(path)
    before = path.read_bytes()
    with pytest.raises(errors.StorageError, match=message):
        minigds.connect(path)
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]
