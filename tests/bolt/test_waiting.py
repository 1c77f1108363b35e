"""Nobody waits longer than they must, and a wait can be ended."""

import time
from concurrent.futures import ThreadPoolExecutor

import neo4j
import pytest

import minigds
from minigds.bolt import turns
from tests.bolt.raw import BEGIN, RESET, RUN, RawClient


@pytest.mark.parametrize("explicit", [False, True])
def test_reset_ends_a_wait_for_another_writer(server, db, explicit):
    client = RawClient(server).log_on()
    with db.transaction():
        if explicit:
            client.ask(BEGIN, {})
        client.send(RUN, "CREATE ()", {}, {})
        failure = client.ask(RESET)
    client.close()
    assert failure.fields[0]["code"] == "Neo.ClientError.Transaction.Terminated"
    assert db.run("MATCH (n) RETURN n").values() == []


def test_a_time_out_ends_a_wait_for_another_writer(driver, db):
    with (
        db.transaction(),
        driver.session() as session,
        pytest.raises(neo4j.exceptions.ClientError, match="TransactionTimedOut"),
    ):
        session.run(neo4j.Query("CREATE ()", timeout=0.05)).consume()


@pytest.mark.parametrize("step", [lambda tx: tx.commit(), lambda tx: tx.run("RETURN 1")])
def test_an_idle_transaction_past_its_time_out_lets_other_writers_in(driver, db, step):
    db.run("CREATE (:Early)")
    with driver.session() as session:
        idle = session.begin_transaction(timeout=1)
        idle.run("CREATE (:Early)").consume()
        db.run("CREATE (:Later)")
        with pytest.raises(neo4j.exceptions.ClientError, match="TransactionTimedOut"):
            step(idle)
    assert db.run("MATCH (n) RETURN labels(n)[0]").value() == ["Early", "Later"]


def test_a_time_out_may_be_as_long_as_an_integer(server):
    client = RawClient(server).log_on()
    client.ask(BEGIN, {"tx_timeout": 2**63 - 1})
    assert client.ask(RUN, "RETURN 1 AS one", {}, {}).fields[0]["fields"] == ["one"]
    client.close()


def test_a_queue_of_slow_transactions_holds_nobody_for_long(monkeypatch):
    monkeypatch.setattr(turns, "PATIENCE_SECONDS", 60)
    monkeypatch.setattr(turns, "LONGEST_WAIT_SECONDS", 0.05)
    queue, started = turns.Turns(), time.monotonic()
    with ThreadPoolExecutor(8) as pool:
        taken = list(pool.map(lambda _: queue.take(), range(8)))
    assert time.monotonic() - started < 60
    for turn in taken:
        queue.give_up(turn)
    assert not queue._queue


def test_a_query_that_meets_an_os_error_is_answered(driver, monkeypatch):
    def fail(*arguments, **named):
        raise OSError("no space left")

    monkeypatch.setattr(minigds.Database, "execute", fail)
    with (
        driver.session() as session,
        pytest.raises(neo4j.exceptions.Neo4jError, match="no space left"),
    ):
        session.run("RETURN 1").consume()
