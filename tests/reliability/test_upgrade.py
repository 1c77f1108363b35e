"""A file of format 1 stays as it is until it is written to, and then loses nothing."""

import contextlib
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import minigds
from minigds.cli import main
from minigds.errors import LockTimeoutError

FIXTURES = Path(__file__).parents[2] / "fixtures"
COUNT = "MATCH (n) RETURN count(n)"


@pytest.fixture(params=["format-1.db", "format-1-crashed.db"])
def old(request, tmp_path):
    for file in FIXTURES.glob(f"{request.param}*"):
        shutil.copy(file, tmp_path)
    return tmp_path / request.param


def files(old):
    return {file.name: file.read_bytes() for file in old.parent.iterdir()}


@pytest.mark.parametrize("writable", [True, False])
def test_reading_changes_nothing(old, writable):
    before = files(old)
    for file in () if writable else old.parent.iterdir():
        file.chmod(0o444)
    with minigds.connect(old) as db:
        assert db.run(COUNT).value() == [db.check().nodes] != [0]
    for arguments, script in ((["check", str(old)], None), ([str(old)], f"{COUNT};")):
        assert CliRunner().invoke(main, arguments, script).exit_code == 0
    assert files(old) == before


def test_the_first_write_upgrades_beside_other_readers_and_writers(old):
    everything = "MATCH (n) RETURN id(n), toString(size(keys(n))), labels(n)"
    with minigds.connect(old) as db:
        before = db.run(everything).values()
    with minigds.connect(old) as db, minigds.connect(old) as other:
        node = db.run("MATCH (n) RETURN n LIMIT 1").single()[0]
        with minigds.connect(old, read_only=True) as reader, reader.transaction() as snapshot:
            db.run("WITH $node AS n SET n:Seen", node=node)
            other.run("MATCH (n) DETACH DELETE n")
            db.run("CREATE ()")
            assert snapshot.run(everything).values() == before
            assert reader.check() == other.check() == (1, 0)
    assert os.listdir(old.parent) == [old.name]


def test_a_file_that_is_open_in_wal_mode_is_not_upgraded(old):
    hold = "c = sqlite3.connect(sys.argv[1]); c.execute('SELECT 1 FROM state'); print(); input()"
    command = [sys.executable, "-uc", f"import sqlite3, sys; {hold}", old]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        db = minigds.connect(old, lock_timeout=0.01)
        (count,) = db.run(COUNT).value()
        with pytest.raises(LockTimeoutError, match="Close the file there"):
            db.run("CREATE ()")
        holder.communicate(b"\n")
    with db:
        db.run("CREATE ()")
        assert db.check().nodes == count + 1


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no limit on a file's size")
@pytest.mark.parametrize("journal", ["WAL", "DELETE"])
def test_an_upgrade_that_the_disk_refuses_can_be_tried_again(tmp_path, journal):
    path = shutil.copy(FIXTURES / "format-1.db", tmp_path)
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.execute(f"PRAGMA journal_mode = {journal}")
    script = """
import minigds, os, resource, sys
db = minigds.connect(sys.argv[1])
for limit in (1000, 20000, os.path.getsize(sys.argv[1]), -1):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, -1))
    try:
        db.run("CREATE ()")
    except minigds.errors.StorageError:
        assert limit > 0
    else:
        break
print(db.check().nodes)
"""
    assert subprocess.check_output([sys.executable, "-c", script, path], text=True) == "5000\n"
