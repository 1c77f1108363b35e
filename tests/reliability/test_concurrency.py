import gc
import threading
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import minigds
from minigds.errors import LockTimeoutError, TerminatedError
from minigds.jobs import Job
from tests.reliability import workers

TICKS = "MATCH (t:Tick) RETURN t.n"


@pytest.mark.parametrize("name", [None, "graph.db"])
def test_threads_see_whole_commits_and_lose_no_update(tmp_path, name):
    with (
        minigds.connect(name and tmp_path / name, lock_timeout=120) as db,
        ThreadPoolExecutor(8) as pool,
    ):
        assert sum(pool.map(workers.increment, [db] * 8, [40] * 8)) == 0
        assert db.run(TICKS).value() == list(range(1, 321))


def test_processes_create_one_file_together_and_lose_no_update(tmp_path):
    path = tmp_path / "graph.db"
    with ProcessPoolExecutor(4, workers.processes()) as pool:
        assert sum(pool.map(workers.increment_file, [path] * 4, [40] * 4)) == 0
    with minigds.connect(path) as db:
        assert db.run(TICKS).value() == list(range(1, 161))


def test_a_snapshot_holds_for_columns_that_it_has_yet_to_load(tmp_path):
    with minigds.connect(tmp_path / "graph.db") as writer:
        writer.run("CREATE ({a: 1, b: 1})")
        with minigds.connect(tmp_path / "graph.db") as db, db.transaction(read_only=True) as tx:
            assert tx.run("MATCH (n) RETURN n.a").value() == [1]
            writer.run("MATCH (n) SET n.a = 2, n.b = 2")
            assert db.run("MATCH (n) RETURN n.b").value() == [2]
            assert tx.run("MATCH (n) RETURN n.b").value() == [1]


def test_a_stale_projection_writes_to_no_other_node(db):
    db.run("CREATE (:A {k: 0})-[:R]->(:A {k: 1})-[:R]->(:A {k: 2})")
    db.run("CALL gds.graph.project('g', 'A', 'R')")
    db.run("MATCH (n {k: 2}) DETACH DELETE n CREATE (:A {k: 3})")
    written = db.run("CALL gds.wcc.write('g', {writeProperty: 'c'}) YIELD nodePropertiesWritten")
    assert written.value() == [2]
    db.run("CALL gds.graph.relationship.write('g', 'R')")
    assert db.run("MATCH (n) RETURN n.k, n.c, COUNT { (n)-->() }").values() == [
        [0, 0, 2],
        [1, 0, 0],
        [3, None, 0],
    ]
    assert db.check() == (3, 2)


def test_loading_and_deleting_grows_neither_memory_nor_the_file(tmp_path):
    path, sizes = tmp_path / "graph.db", []
    with minigds.connect(path) as db:
        db.run("CREATE (:A {k: -1})-[:R]->(:A {k: -2})")
        tracemalloc.start()
        for _ in range(12):
            db.run("UNWIND range(1, 20000) AS i MERGE (n:A {k: i}) CREATE (n)-[:R {w: i}]->(:A)")
            db.run("MATCH (n:A) WHERE id(n) > 1 DETACH DELETE n")
            gc.collect()
            sizes.append((tracemalloc.get_traced_memory()[0], path.stat().st_size))
        tracemalloc.stop()
    assert sizes[-1][0] < sizes[3][0] + 200_000
    assert sizes[-1][1] < sizes[3][1] * 1.05


def test_a_wait_for_another_process_can_be_cancelled_and_times_out(tmp_path):
    path = tmp_path / "graph.db"
    with minigds.connect(path) as other, minigds.connect(path, lock_timeout=60) as db:
        with other.transaction(), minigds.connect(path, lock_timeout=0.05) as impatient:
            job = Job()
            threading.Timer(0.05, job.cancel).start()
            with pytest.raises(TerminatedError):
                db.execute("CREATE ()", {}, job=job)
            with pytest.raises(LockTimeoutError):
                impatient.run("CREATE ()")
        assert db.run("CREATE (n) RETURN id(n)").value() == [0]
