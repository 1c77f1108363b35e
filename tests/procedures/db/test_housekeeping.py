import threading

import pytest

import minigds
from minigds import errors

END_OTHERS = """
SHOW TRANSACTIONS YIELD transactionId AS id, currentQuery WHERE NOT currentQuery CONTAINS 'SHOW'
TERMINATE TRANSACTIONS id YIELD message RETURN message
"""


def test_an_idle_transaction_is_rolled_back_and_frees_the_lock(tmp_path):
    with minigds.connect(tmp_path / "g.db", lock_timeout=0) as db:
        with pytest.raises(errors.TerminatedError), db.transaction() as transaction:
            transaction.run("CREATE (:Lost)")
            assert db.run(END_OTHERS).value() == ["Transaction terminated."]
            db.run("CREATE (:Kept)")
        assert db.run("MATCH (n) RETURN labels(n)").value() == [["Kept"]]
        assert len(db.run("SHOW TRANSACTIONS")) == 1


def test_a_running_statement_is_stopped(db):
    started, failures = threading.Event(), []
    db.function("my.start")(lambda: started.set())

    def work():
        try:
            db.run(
                "CREATE () WITH my.start() AS x UNWIND range(1, 99999) AS i "
                "UNWIND range(1, 99999) AS j RETURN sum(i % j)"
            )
        except errors.TerminatedError as error:
            failures.append(error)

    (thread := threading.Thread(target=work)).start()
    assert started.wait(30)
    assert db.run(END_OTHERS).value() == ["Transaction terminated."]
    thread.join()
    assert failures
    assert db.run("MATCH (n) RETURN count(n)").value() == [0]


def test_settings_show_what_connect_was_given(tmp_path):
    with minigds.connect(export_dir=tmp_path, timeout=2.5, memory_limit=3 << 29) as db:
        found = dict(map(tuple, db.run("SHOW SETTINGS YIELD name, value")))
        assert found["db.transaction.timeout"] == "2500ms"
        assert found["db.memory.transaction.max"] == "1.50GiB"
        assert found["minigds.directories.export"] == str(tmp_path.resolve())
        assert db.run("CALL dbms.listConfig()").value() == db.run("SHOW SETTINGS").value()
        assert db.run("CALL dbms.showCurrentUser()").value() == ["neo4j"]


def test_the_plan_cache_can_be_cleared(db):
    db.run("CALL db.clearQueryCaches()")
    db.run("RETURN 1")
    assert "cleared of 1 queries" in db.run("CALL db.clearQueryCaches()").single()[0]
    assert "already empty" in db.run("CALL db.clearQueryCaches()").single()[0]
