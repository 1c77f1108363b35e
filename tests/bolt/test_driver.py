"""The official Python driver against the server."""

import datetime
import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import neo4j
import pytest
import pytz
from neo4j import exceptions, spatial
from neo4j import time as times

import minigds

VALUES = [
    *(
        None,
        True,
        "",
        "é" * 70_000,
        b"\0\1",
        1.5,
        -math.inf,
        [[1], {"k": [None]}],
        list(range(300)),
    ),
    *(
        sign * (2**bits - step)
        for bits in (4, 7, 15, 31)
        for sign in (1, -1)
        for step in (-1, 0, 1)
    ),
    *(2**63 - 1, -(2**63), {str(n): n for n in range(20)}),
    times.Date(1969, 12, 31),
    times.Time(1, 2, 3, 456789123),
    times.Time(23, 0, 0, tzinfo=pytz.FixedOffset(-90)),
    times.DateTime(1950, 1, 2, 3, 4, 5, 6),
    times.DateTime(2024, 3, 1, 0, 30, tzinfo=pytz.FixedOffset(120)),
    pytz.timezone("Europe/Oslo").localize(datetime.datetime(2024, 10, 27, 2, 30), is_dst=False),
    times.Duration(months=14, days=-3, seconds=-5, nanoseconds=-7),
    spatial.CartesianPoint((1.0, 2.0)),
    spatial.WGS84Point((10.0, 59.0, 3.0)),
]


def one(driver, query, **parameters):
    return driver.execute_query(query, parameters).records[0][0]


def test_every_value_comes_back(driver):
    assert one(driver, "RETURN $values", values=VALUES) == VALUES
    assert (
        one(driver, "RETURN toString($v)", v=VALUES[-4]) == "2024-10-27T02:30:00+01:00[Europe/Oslo]"
    )


def test_entities_and_the_summary(driver):
    query = "CREATE p = (a:A {k: 1})-[:R {w: 2}]->(b)<-[r:S]-(a) RETURN a, r, p, elementId(r)"
    (record,), summary, _ = driver.execute_query(query)
    node, link, path, element_id = record
    assert (node.labels, dict(node)) == ({"A"}, {"k": 1})
    assert (link.type, link.start_node, link.element_id) == ("S", node, element_id)
    assert [step.type for step in path] == ["R", "S"]
    assert path.start_node == path.end_node == node
    assert (summary.counters.nodes_created, summary.counters.properties_set) == (2, 2)
    assert (summary.query_type, summary.database) == ("rw", "neo4j")
    assert summary.server.agent.startswith("Neo4j/")
    plan = driver.execute_query("EXPLAIN MATCH (n:A) RETURN n").summary.plan
    assert "NodeScan" in plan["args"]["string-representation"]


def test_routing_and_the_two_databases(server):
    with neo4j.GraphDatabase.driver(
        f"neo4j://{server.host}:{server.port}", auth=server.auth
    ) as driver:
        assert driver.verify_authentication()
        assert not driver.verify_authentication(("neo4j", "wrong"))
        assert one(driver, "RETURN 1") == 1
        shown = driver.execute_query("SHOW DATABASES", database_="system").records
        assert "neo4j" in [record["name"] for record in shown]
        with pytest.raises(exceptions.ClientError, match="holds no graph"):
            driver.execute_query("CREATE ()", database_="system")
        with pytest.raises(exceptions.ClientError) as raised:
            driver.execute_query("RETURN 1", database_="movies")
        assert raised.value.code == "Neo.ClientError.Database.DatabaseNotFound"


def test_several_results_are_paged_in_one_transaction(driver):
    with driver.session(fetch_size=7) as session, session.begin_transaction() as tx:
        first, second = (tx.run("UNWIND range(1, $n) AS i RETURN i", n=n) for n in (30, 9000))
        assert first.value() == list(range(1, 31))
        assert next(second)[0] == 1
        second.consume()


def test_errors_have_their_class_and_leave_the_session_usable(driver):
    with driver.session() as session:
        with pytest.raises(exceptions.CypherSyntaxError, match="line 1, column 1"):
            session.run("RETRUN 1").consume()
        with (
            pytest.raises(exceptions.ClientError, match="by zero"),
            session.begin_transaction() as tx,
        ):
            tx.run("CREATE ()")
            tx.run("RETURN 1 / 0")
        with pytest.raises(exceptions.ClientError, match="read access mode"):
            session.execute_read(lambda tx: tx.run("CREATE ()").consume())
        endless = "UNWIND range(1, 999999) AS a UNWIND range(1, a) AS b RETURN sum(b)"
        with pytest.raises(exceptions.ClientError, match="time-out"):
            session.run(neo4j.Query(endless, timeout=0.05)).consume()
        assert session.run("MATCH (n) RETURN count(n)").single()[0] == 0


def test_readers_are_answered_while_a_second_writer_waits():
    with (
        minigds.connect(lock_timeout=0.1) as db,
        minigds.serve(db) as server,
        neo4j.GraphDatabase.driver(server.uri, auth=server.auth) as driver,
        driver.session() as first,
        driver.session() as second,
    ):
        with first.begin_transaction() as tx:
            tx.run("CREATE ()")
            assert one(driver, "MATCH (n) RETURN count(n)") == 0
            with pytest.raises(exceptions.TransientError) as raised:
                second.run("CREATE ()").consume()
            assert raised.value.is_retryable()
        assert one(driver, "MATCH (n) RETURN count(n)") == 1


def test_a_write_that_rests_on_an_outdated_read_is_refused(driver, db):
    db.run("CREATE (:Counter {n: 0}), (:Other {k: 0})")
    with driver.session() as session:
        with session.begin_transaction() as tx:
            tx.run("MATCH (c:Counter) RETURN c.n").consume()
            db.run("MATCH (o:Other) SET o.k = 1")
            tx.run("MATCH (c:Counter) SET c.n = 1").consume()
        with pytest.raises(exceptions.TransientError), session.begin_transaction() as tx:
            tx.run("MATCH (c:Counter) RETURN c.n").consume()
            db.run("MATCH (c:Counter) SET c.n = 10")
            tx.run("MATCH (c:Counter) SET c.n = 2").consume()
    assert db.run("MATCH (c:Counter) RETURN c.n").value() == [10]


def test_32_clients_lose_no_update_and_see_no_half_write(driver, db):
    db.run("CREATE (:Counter {n: 0}), (:Mirror {n: 0})")
    read = "MATCH (c:Counter), (m:Mirror) RETURN c.n, m.n"

    def increment(tx):
        count = tx.run(read).single()[0]
        tx.run("MATCH (c:Counter) SET c.n = $n", n=count + 1)
        tx.run("MATCH (m:Mirror) SET m.n = $n", n=count + 1)

    def client(deadline):
        done = 0
        with driver.session() as session:
            while not done or time.monotonic() < deadline:
                session.execute_write(increment)
                done += 1
                counter, mirror = session.run(read).single()
                assert counter == mirror
        return done

    with ThreadPoolExecutor(32) as pool:
        total = sum(pool.map(client, [time.monotonic() + 2] * 32))
    assert db.run(read).values() == [[total, total]]


def test_progress_is_listed_while_a_call_runs(driver, db):
    db.run("CREATE (:A)-[:R]->(:A)")
    db.run("CALL gds.graph.project('g', 'A', 'R')")
    started, release = threading.Event(), threading.Event()
    job = minigds.engine.context.Job(on_progress=lambda _: (started.set(), release.wait(20)))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(db.execute, "CALL gds.wcc.stats('g', {jobId: 'mine'})", {}, job=job)
        started.wait(20)
        (row,) = driver.execute_query("CALL gds.listProgress('mine')").records
        release.set()
    assert (row["taskName"], row["status"], row["progress"][-1]) == ("gds.wcc", "RUNNING", "%")
    assert one(driver, "CALL gds.listProgress('mine', true) YIELD status") == "FINISHED"
    with pytest.raises(exceptions.ClientError, match="No task with job id `mine` was found"):
        driver.execute_query("CALL gds.listProgress('mine')")


def test_a_job_that_a_client_named_is_listed_once_it_ends(driver):
    driver.execute_query("CREATE (:A)-[:R]->(:A)")
    driver.execute_query("CALL gds.graph.project('g', 'A', 'R', {jobId: 'projecting'})")
    assert one(driver, "CALL gds.listProgress('projecting', true) YIELD status") == "FINISHED"
