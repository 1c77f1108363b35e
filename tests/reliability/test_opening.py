"""Opening and closing: at bad moments, with bad arguments, and with the file changed meanwhile."""

import contextlib
import math
import random
import sqlite3
import subprocess
import sys
import threading
import time

import pytest

import minigds
from minigds.errors import ArgumentError, StorageError, TransactionError

LOAD = "UNWIND range(1, 50000) AS i CREATE ({s: 'text ' + i})"
COUNT = "MATCH (n) RETURN count(n)"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("path", value) for value in (3, b"g.db", "", "a\0b", "bolt://localhost:7687")),
        *(("memory_limit", value) for value in ("2GB", 0, -1, True)),
        *(("timeout", value) for value in ("3", 0, math.nan)),
        *(("lock_timeout", value) for value in (None, -1)),
        ("import_dir", 4),
        ("read_only", "no"),
    ],
)
def test_a_bad_argument_is_named(name, value, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ArgumentError, match=f"`{name}`"):
        minigds.connect(**{name: value})
    assert not list(tmp_path.iterdir())


def test_a_bad_script_or_parameters_are_named(db):
    with pytest.raises(ArgumentError, match="must be a string"):
        db.run_script(None)
    with db.transaction() as tx:
        for run in (db.run, db.run_script, tx.run):
            with pytest.raises(ArgumentError, match="must be a dict"):
                run("RETURN $a", [1])


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_opening_and_writing_wait_for_another_sqlite_program(tmp_path, journal):
    minigds.connect(tmp_path / "g.db").close()
    other = sqlite3.connect(tmp_path / "g.db", check_same_thread=False)
    other.execute(f"PRAGMA journal_mode = {journal}")
    other.execute("BEGIN IMMEDIATE")
    started = time.monotonic()
    (timer := threading.Timer(0.2, other.close)).start()
    with minigds.connect(tmp_path / "g.db", lock_timeout=math.inf) as db:
        assert db.run("CREATE (n) RETURN id(n)").value() == [0]
    assert time.monotonic() - started >= 0.2
    timer.join()


@pytest.mark.parametrize("replaced", [False, True])
def test_no_commit_is_acknowledged_into_a_file_that_is_gone(tmp_path, replaced):
    with minigds.connect(tmp_path / "g.db") as db:
        db.backup(tmp_path / "copy.db")
        db.path.unlink()
        if replaced:
            (tmp_path / "copy.db").rename(db.path)
        with pytest.raises(StorageError, match="deleted, moved or replaced"):
            db.run("CREATE ()")


def test_a_block_whose_database_was_closed_does_not_pass_for_committed():
    db = minigds.connect()
    with pytest.raises(TransactionError, match="rolled back"), db.transaction() as tx:
        tx.run("CREATE ()")
        db.close()
    with pytest.raises(TransactionError, match="closed"):
        db.check()


def test_a_transaction_abandoned_in_a_cycle_lets_the_next_writer_in():
    with minigds.connect(lock_timeout=0.01) as db:
        cycle = [db.transaction()]
        cycle[0].run("CREATE ()")
        cycle.append(cycle)
        del cycle
        db.run("CREATE ()")
        assert db.run(COUNT).value() == [1]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
def test_a_write_that_the_disk_refuses_changes_nothing(tmp_path):
    script = f"""
import minigds, resource, sys
db = minigds.connect(sys.argv[1])
db.run("CREATE ()")
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
try:
    db.run({LOAD!r})
except minigds.Error as error:
    print(error)
db.run("CREATE ()")
print(db.run({COUNT!r}).value())
"""
    output = subprocess.check_output([sys.executable, "-c", script, tmp_path / "g.db"], text=True)
    assert "Nothing since the last commit was saved" in output
    assert "space" in output
    assert output.endswith("[2]\n")
    with minigds.connect(tmp_path / "g.db") as db:
        assert db.check() == (2, 0)


def test_a_write_to_a_damaged_file_never_makes_the_damage_a_value(tmp_path):
    def write_and_read(path):
        with minigds.connect(path) as db:
            db.run("MATCH (n {k: 5}) SET n.s = 'new' CREATE (n)-[:R]->({k: 0})")
            db.run("MATCH (n {k: 7}) DETACH DELETE n")
        with minigds.connect(path) as db:
            return db.run("MATCH (a)-->(b) RETURN a.k, a.s, b.k").values()

    with minigds.connect(path := tmp_path / "g.db") as db:
        db.run("UNWIND range(1, 20) AS i CREATE ({k: i, s: 'text ' + i})-[:R]->()")
    rng, intact, expected = random.Random(1), path.read_bytes(), write_and_read(path)
    for place in rng.sample([place for place, byte in enumerate(intact) if byte], 100):
        damaged = bytearray(intact)
        damaged[place] ^= 1 << rng.randrange(8)
        (path := tmp_path / f"{place}.db").write_bytes(damaged)
        with contextlib.suppress(StorageError):
            assert write_and_read(path) == expected
