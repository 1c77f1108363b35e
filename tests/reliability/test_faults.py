"""Kills, interrupts, full disks and damaged files: an error or the right answer, never another."""

import contextlib
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

import minigds
from minigds.cli import main
from minigds.errors import ArgumentError, StorageError
from minigds.store.file import redo
from tests.reliability import workers
from tests.seeds import seeds

EVERYTHING = "MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN n, r"


def contents(db):
    return repr(
        [
            db.run(q).values()
            for q in (EVERYTHING, "SHOW CONSTRAINTS", "CALL gds.graph.list() YIELD graphName")
        ]
    )


@pytest.fixture
def path(tmp_path):
    with minigds.connect(tmp_path / "graph.db") as db:
        db.run("CREATE CONSTRAINT FOR (n:A) REQUIRE n.k IS UNIQUE")
        db.run("UNWIND range(1, 200) AS i CREATE (:A {k: i, s: 'text ' + i})-[:R {w: i / 2.0}]->()")
    return tmp_path / "graph.db"


def run_command(*arguments, prefix=(), script="CREATE (); RETURN 1"):
    command = [*prefix, sys.executable, "-m", "minigds", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, input=script)


def test_a_killed_writer_loses_no_acknowledged_commit(tmp_path):
    rng, context, path = random.Random(1), workers.processes(), tmp_path / "graph.db"
    oracle = minigds.connect()
    for _ in seeds(10):
        ours, theirs = context.Pipe()
        writer = context.Process(target=workers.write_until_killed, args=(path, theirs))
        writer.start()
        theirs.close()
        for _ in range(rng.randint(1, 4)):
            acknowledged = ours.recv()
        time.sleep(rng.random() * 0.02)
        writer.kill()
        writer.join()
        with contextlib.suppress(EOFError, ConnectionError):
            while True:
                acknowledged = ours.recv()
        with minigds.connect(path) as db:
            done = workers.steps_done(db)
            assert done in (acknowledged, acknowledged + 1)
            for step in range(workers.steps_done(oracle), done):
                workers.take_step(oracle, step)
            assert workers.digest(db) == workers.digest(oracle)
            db.check()


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("commit", ["in memory", "redo log", "journal"])
def test_ctrl_c_at_any_point_leaves_all_or_nothing(tmp_path, monkeypatch, commit):
    query = """CREATE (a:A {k: $k})-[:R]->(b:A {k: $k})
               RETURN gds.graph.project('g' + $k, a, b).nodeCount"""
    db = minigds.connect(tmp_path / "graph.db" if commit != "in memory" else None, lock_timeout=1)
    if commit == "journal":
        monkeypatch.setattr(redo, "record_of", lambda graph: None)
    db.run(query, k=0)
    outcomes = set()
    for point in range(1, 100_000):
        if db.shared.store.state.redo_bytes > 20_000:  # make room, so that it stays a redo record
            db.run("CREATE (:A {k: $bytes})", bytes=b"x")
            db.run("MATCH (n:A {k: $bytes}) DELETE n", bytes=b"x")
        calls = iter(range(point - 1))

        def interrupt(frame, event, argument, calls=calls):
            if event in ("call", "c_return") and next(calls, None) is None:
                raise KeyboardInterrupt

        interruption = None
        try:
            sys.setprofile(interrupt)
            db.run(query, k=point)
        except KeyboardInterrupt as raised:
            interruption = raised  # kept, as a shell keeps it, with all that its frames hold
        finally:
            sys.setprofile(None)
        outcome = db.run(
            "MATCH (n:A {k: $k}) DETACH DELETE n WITH count(n) AS nodes "
            "OPTIONAL CALL gds.graph.drop('g' + $k, false) YIELD nodeCount RETURN nodes, nodeCount",
            k=point,
        ).single()
        outcomes.add(tuple(outcome))
        if interruption is None and next(calls, None) is not None:
            break
    assert outcomes == {(0, None), (2, 2)}
    assert db.check() == (2, 1)


def test_a_full_disk_changes_nothing(path):
    with minigds.connect(path) as db:
        before, file = contents(db), db.shared.store.file
        # SQLite's own stand-in for a full disk
        file.access(lambda connection: connection.execute("PRAGMA max_page_count = 40").fetchall())
        with pytest.raises(StorageError, match="Free some disk space"):
            db.run("UNWIND range(1, 99999) AS i CREATE (n {i: i}) RETURN gds.graph.project('g', n)")
        assert contents(db) == before
        with minigds.connect(path) as reopened:
            assert contents(reopened) == before
        assert db.run("CREATE (n) RETURN id(n)").value() == [400]


@pytest.mark.parametrize("locked", ["file", "folder"])
def test_a_read_only_file_or_folder_is_named(path, locked):
    # Root may write anything, unless it gives that power up.
    without_root = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
    before = path.read_bytes()
    (path if locked == "file" else path.parent).chmod(0o555)
    result = run_command("run", "--db", path, prefix=without_root)
    path.parent.chmod(0o755)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert "or its folder cannot be written" in result.stderr
    assert path.read_bytes() == before


@pytest.mark.parametrize("sample", [None, "format-1.db", "format-1-crashed.db"])
def test_a_database_that_cannot_be_written_opens_read_only(path, sample):
    without_root = ["setpriv", "--bounding-set", "-dac_override"] if os.geteuid() == 0 else []
    for file in (Path(__file__).parents[2] / "fixtures").glob(f"{sample}*"):
        shutil.copy(file, str(path) + file.name.removeprefix(sample))
    for file in (*path.parent.iterdir(), path.parent):
        file.chmod(0o555)
    script = "MATCH (n) RETURN count(n) AS n"
    result = run_command("run", "--db", path, "--format=csv", prefix=without_root, script=script)
    path.parent.chmod(0o755)
    nodes = {None: "400", "format-1.db": "4999", "format-1-crashed.db": "5"}[sample]
    assert result.stdout.split() == ["n", nodes]


@pytest.mark.parametrize("command", [["run", "--db"], ["shell"]])
@pytest.mark.parametrize(
    ("script", "creates"),
    [
        ("MATCH (n) RETURN n; CALL gds.graph.project('g', '*', '*')", False),
        (":begin\nEXPLAIN CREATE ();\n:commit", False),
        ("CREAT (); CREATE ()", False),
        (":source reads.cypher", False),
        (":source writes.cypher", True),
        ("RETURN 1; CREATE INDEX FOR (n:A) ON n.k", True),
    ],
)
def test_only_a_script_that_writes_creates_a_file(tmp_path, monkeypatch, command, script, creates):
    monkeypatch.chdir(tmp_path)
    Path("reads.cypher").write_text("RETURN 1;\n:source reads.cypher")
    Path("writes.cypher").write_text("CREATE ()")
    done = CliRunner().invoke(main, [*command, "typo.db"], input=script)
    assert (done.exit_code == 0, Path("typo.db").exists()) == (creates, creates)


def test_a_damaged_file_gives_an_error_or_the_right_answer(path):
    with minigds.connect(path) as db:
        expected = contents(db)
    rng, intact, refused = random.Random(1), path.read_bytes(), 0
    in_use = [place for place, byte in enumerate(intact) if byte]
    # Half of the flips go to the first pages, which hold the small tables and the index.
    early = [place for place in in_use if place < 5 * 4096]
    for round_number in seeds(300):
        data = bytearray(intact)
        if round_number % 10 == 0:
            del data[rng.randrange(1, len(data)) :]
        else:
            data[rng.choice(rng.choice([in_use, early]))] ^= 1 << rng.randrange(8)
        damaged = path.with_name(f"damaged-{round_number}.db")
        damaged.write_bytes(data)
        try:
            with minigds.connect(damaged) as db:
                assert contents(db) == expected, round_number
        except StorageError:
            refused += 1
    assert refused > len(seeds(300)) / 2


@pytest.mark.parametrize(
    "harm",
    [
        "DELETE FROM segments WHERE column_id = 2",
        "DELETE FROM columns WHERE name = 's'",
        "UPDATE columns SET name = 'B' WHERE name = 'A'",
        "UPDATE segments SET data = substr(data, 2) WHERE column_id = 3",
        "UPDATE state SET next_node_id = 1",
    ],
)
def test_check_finds_damage_that_memory_would_hide(path, harm):
    with minigds.connect(path) as db, contextlib.closing(sqlite3.connect(path)) as connection:
        contents(db)
        connection.execute(harm)
        connection.commit()
        with pytest.raises(StorageError, match="damaged"):
            db.check()
        with pytest.raises(StorageError, match="damaged"):
            db.backup(path.with_name("copy.db"))
    assert [file.name for file in path.parent.iterdir()] == ["graph.db"]


def test_backup_copies_the_last_commit_of_a_live_database(path):
    copy = path.with_name("copy.db")
    with minigds.connect(path) as db:
        db.run("CREATE (:InTheLog)")
        expected = contents(db)
        with db.transaction() as tx:
            tx.run("CREATE (:Uncommitted)")
            assert "401 nodes and 200 relationships" in run_command("backup", path, copy).stdout
        with pytest.raises(ArgumentError, match="exists already"):
            db.backup(copy)
    assert "is sound: 401 nodes" in run_command("check", copy).stdout
    assert sorted(file.name for file in path.parent.iterdir()) == ["copy.db", "graph.db"]
    with minigds.connect(copy) as db:
        assert contents(db) == expected
