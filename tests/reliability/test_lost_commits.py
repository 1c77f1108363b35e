"""Whatever is done to an open file, each commit is either in it or was refused."""

import contextlib
import gc
import os
import shutil
import signal
import sqlite3
import sys
import threading
import traceback
from pathlib import Path, PureWindowsPath

import pytest
from click.testing import CliRunner

import minigds
from minigds.cli import main
from minigds.errors import ArgumentError, LockTimeoutError, StorageError, TransactionError
from minigds.store.file import tables
from minigds.store.file.database_file import sqlite_uri

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="These fork, and move open files"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]
FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def count(path="g.db"):
    with minigds.connect(path, read_only=True) as db:
        return db.check().nodes


def create(db, times=1):
    for _ in range(times):
        db.run("CREATE (:N {k: 1})")


def create_elsewhere(path="g.db", times=1):
    with minigds.connect(path, lock_timeout=0.02) as db:
        create(db, times)


def in_child(work):
    """Run it in a forked process, which may end by `crash`."""
    if (pid := os.fork()) == 0:
        try:
            work()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) in (0, -signal.SIGKILL)


def crash():
    os.kill(os.getpid(), signal.SIGKILL)


def crash_in_a_commit():
    """With part of the commit in the file, so that only the journal can mend it."""
    write_changes = tables.write_changes

    def write_and_crash(connection, *arguments):
        connection.execute("PRAGMA cache_size = 1")
        write_changes(connection, *arguments)
        crash()

    db = minigds.connect("g.db")
    tables.write_changes = write_and_crash
    db.run("UNWIND range(1, 20000) AS i CREATE ({s: 'text ' + i})")


def query_file(db, query):
    for name in os.listdir():
        with contextlib.suppress(minigds.Error):
            db.run(query, url=f"file:///{name}")


def read_with_sqlite(db):
    with contextlib.closing(sqlite3.connect("g.db")) as connection:
        connection.execute("SELECT * FROM state").fetchall()


READS = {
    "open": lambda db: [Path(name).read_bytes() for name in os.listdir()],
    "LOAD CSV": lambda db: query_file(db, "LOAD CSV FROM $url AS row RETURN row"),
    "apoc": lambda db: query_file(db, "CALL apoc.load.json($url)"),
    "sqlite3": read_with_sqlite,
    "connect": lambda db: minigds.connect("hard.db").close(),
}


@pytest.mark.parametrize("how", READS)
def test_reading_the_open_file_drops_no_lock_and_no_commit(how):
    def must_wait():
        with pytest.raises(LockTimeoutError):
            create_elsewhere()

    with minigds.connect("g.db") as db:
        create(db)
        os.link("g.db", "hard.db")
        os.symlink("g.db", "soft.db")
        with db.transaction() as tx:
            create(tx)
            READS[how](db)
            in_child(must_wait)
        for name in ("g.db", "hard.db", "soft.db"):
            in_child(lambda name=name: create_elsewhere(name))
            create(db)
    assert count() == 8


def test_a_plain_copy_between_commits_is_whole():
    with minigds.connect("g.db") as db, db.transaction(read_only=True):
        for done in range(1, 80, 13):
            create(db, 13 if done > 1 else 1)
            assert count(shutil.copy("g.db", f"{done}.db")) == done


def test_a_child_cannot_use_or_disturb_what_it_inherits():
    db = minigds.connect("g.db")
    create(db)
    held = [db.transaction()]
    create(held[0])

    def child():
        for use in (lambda: create(db), held[0].commit, db.check, lambda: db.backup("copy.db")):
            with pytest.raises(TransactionError, match="forked"):
                use()
        held.clear()
        db.close()
        gc.collect()
        with pytest.raises(LockTimeoutError):
            create_elsewhere()

    in_child(child)
    held[0].commit()
    in_child(lambda: create_elsewhere(times=3))
    create(db)
    db.close()
    assert count() == 6


def test_a_child_does_not_keep_the_lock_of_a_killed_parent():
    reading, writing = os.pipe()

    def parent():
        transaction = minigds.connect("g.db").transaction()
        create(transaction)
        if os.fork() == 0:
            os.close(writing)
            os.read(reading, 1)  # lives until the test ends
            os._exit(0)
        crash()

    in_child(parent)
    try:
        with minigds.connect("g.db") as db:
            create(db)
    finally:
        os.close(writing)
        os.close(reading)
    assert count() == 1


@pytest.mark.parametrize("crashes", [False, True])
@pytest.mark.parametrize(
    ("old", "new", "found"),
    [("a/g.db", "a/h.db", "a/h.db"), ("a/g.db", "h.db", "h.db"), ("a", "b", "b/g.db")],
)
def test_a_moved_file_has_its_commits(old, new, found, crashes):
    def work():
        db = minigds.connect("a/g.db")
        create(db, 20)
        os.rename(old, new)
        with pytest.raises(StorageError, match="moved"):
            create(db)
        os.makedirs("a", exist_ok=True)
        create_elsewhere("a/g.db", 2)
        crash() if crashes else db.close()

    os.mkdir("a")
    in_child(work)
    assert (count(found), count("a/g.db")) == (20, 2)


@pytest.mark.parametrize("copy", [minigds.Database.backup, lambda db, to: shutil.copy(db.path, to)])
def test_no_commit_goes_into_a_file_that_was_overwritten(copy):
    with minigds.connect("g.db") as db:
        create(db)
        copy(db, "copy.db")
        create(db, 3)
        shutil.copy("copy.db", "g.db")
        with pytest.raises(StorageError, match="replaced"):
            create(db)
    assert count() == 1


def test_a_backup_copied_back_after_a_crash_is_what_opens():
    with minigds.connect("g.db") as db:
        create(db, 5)
        db.backup("copy.db")
    in_child(lambda: (create(db := minigds.connect("g.db"), 9), db.run("RETURN 1"), crash()))
    shutil.copy("copy.db", "g.db")
    assert count() == 5


@pytest.mark.parametrize("commits", [0, 1, 3])
def test_a_journal_mends_its_own_file_and_no_other(commits):
    with minigds.connect("g.db") as db:
        create(db, commits)
        db.backup("copy.db")
        size = os.path.getsize("g.db")
        in_child(crash_in_a_commit)
        assert os.path.getsize("g.db") > size
        shutil.copy("g.db-journal", "other.db-journal")
        assert db.check().nodes == commits
    for _ in ("with no file", "with another file"):
        with pytest.raises(StorageError, match=r"other\.db-journal.*minigds restore"):
            minigds.connect("other.db")
        shutil.copy("copy.db", "other.db")
    assert minigds.restore("copy.db", "other.db").nodes == count("other.db") == commits


def test_restore_keeps_what_it_replaces_and_refuses_what_would_lose_data():
    with minigds.connect("g.db") as db:
        create(db, 2)
        db.backup("copy.db")
        create(db)
        with pytest.raises(ArgumentError, match="is open"):
            minigds.restore("copy.db", "g.db")
    Path("bad.db").write_bytes(Path("copy.db").read_bytes()[:-5000])
    with pytest.raises(StorageError, match="minigds restore"):
        minigds.restore("bad.db", "g.db")
    with pytest.raises(ArgumentError, match="itself"):
        minigds.restore("g.db", "g.db")
    in_child(crash_in_a_commit)
    os.chmod("g.db", 0o600)
    assert "Restored 2 nodes" in CliRunner().invoke(main, ["restore", "copy.db", "g.db"]).output
    assert (count(), count("g.db.replaced-1"), os.stat("g.db").st_mode & 0o77) == (2, 3, 0)
    assert minigds.restore("copy.db", "bad.db").replaced.name == "bad.db.replaced-1"
    assert minigds.restore("copy.db", "new.db") == (2, 0, None)


def test_a_copy_taken_by_one_thread_loses_no_commit_of_another():
    with minigds.connect("g.db") as db, minigds.connect("g.db") as other:
        writers = [threading.Thread(target=create, args=(each, 40)) for each in (db, other)]
        for writer in writers:
            writer.start()
        while any(writer.is_alive() for writer in writers):
            Path("g.db").read_bytes()
    assert count() == 80


def test_commits_reach_the_drive_itself():
    with minigds.connect("g.db") as db:
        settings = db.shared.store.file.access(
            lambda c: [c.execute(f"PRAGMA {n}").fetchone()[0] for n in ("fullfsync", "synchronous")]
        )
    assert settings == [1, 2]


# Format 1 kept its last commits in a write-ahead log. The sample has 2 in the file and 3 there.


@pytest.fixture
def log():
    for ending in ("", "-wal"):
        shutil.copy(FIXTURES / f"format-1-crashed.db{ending}", f"g.db{ending}")
    return Path("g.db-wal")


def test_a_crashed_file_of_format_1_opens_whole(log):
    before = [path.read_bytes() for path in (Path("g.db"), log)]
    with minigds.connect("g.db", read_only=True) as db:
        assert db.check() == db.backup("copy.db") == (5, 0)
    assert [path.read_bytes() for path in (Path("g.db"), log)] == before
    create_elsewhere()
    assert sorted(os.listdir()) == ["copy.db", "g.db"]
    assert (count(), count("copy.db")) == (6, 5)


@pytest.mark.parametrize("place", [0, 17, 30, 40, 2000, 25000])
def test_a_damaged_log_of_format_1_is_refused(log, place):
    data = bytearray(log.read_bytes())
    data[place] ^= 4
    log.write_bytes(data)
    with pytest.raises(StorageError, match=r"-wal is damaged.*minigds restore"):
        minigds.connect("g.db")
    assert log.read_bytes() == data


def test_a_log_of_format_1_may_end_in_an_unfinished_commit(log):
    log.write_bytes(log.read_bytes()[:-100])
    assert count() == 4


@pytest.mark.parametrize("other", ["older", "present", None])
def test_a_log_of_format_1_is_not_replayed_over_another_file(log, other):
    os.remove("g.db")
    if other == "older":
        shutil.copy(FIXTURES / "format-1-older.db", "g.db")
    elif other == "present":
        create_elsewhere("h.db")
        os.rename("h.db", "g.db")
    with pytest.raises(StorageError, match="-wal was left by a crash of another file"):
        minigds.connect("g.db")
    assert log.exists()


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (r"\\server\share\a b.db", "file:////server/share/a%20b.db"),
        (r"C:\data\50%#.db", "file:///C:/data/50%25%23.db"),
    ],
)
def test_a_windows_path_has_no_host_in_its_uri(path, uri):
    assert sqlite_uri(PureWindowsPath(path)) == uri
