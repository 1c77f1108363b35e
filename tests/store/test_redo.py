"""Small commits: they keep every value, outlast a power cut, and show their damage."""

import itertools
import math
import random

import pytest

import minigds
from minigds.errors import StorageError
from minigds.values.text import literal

SECTOR = 512
VALUES = "MATCH (n) RETURN n.v"


@pytest.fixture
def path(tmp_path):
    with minigds.connect(tmp_path / "g.db") as db:
        db.run("CREATE ({v: 0})")
    return tmp_path / "g.db"


def stored(path):
    with minigds.connect(path, read_only=True) as db:
        db.check()
        return db.run(VALUES).value()


def commit_and_compare(path, value):
    """The file before and after a commit, and the sectors that differ."""
    before = path.read_bytes()
    with minigds.connect(path) as db:
        db.run("CREATE ({v: $v})", v=value)
    after = path.read_bytes()
    starts = range(0, len(after), SECTOR)
    return before, after, [a for a in starts if before[a : a + SECTOR] != after[a : a + SECTOR]]


def test_every_kind_of_value_comes_back_as_it_was(path, db):
    values = [
        True,
        1,
        1.0,
        -0.0,
        math.nan,
        -math.inf,
        2**63 - 1,
        0.1,
        '"\n東京😀 ',
        [],
        [1.5],
        ["a"],
    ]
    made = "date('2020-02-29'), [duration('P1M2.5D')], point({x: 1, y: 2.5}), localtime('10:00')"
    values += db.run(f"RETURN {made}, datetime('2020-01-01T10:00[Europe/Oslo]')").values()[0]
    with minigds.connect(path) as file:
        for extra in ([], [b"\xff"]):  # which moves the records to segments
            for value in extra or values:
                file.run("CREATE ({v: $v})", v=value)
            assert (file.shared.store.state.redo_bytes == 0) == bool(extra)
            assert literal(stored(path)) == literal([0, *values, *extra])


def test_each_record_lies_in_whole_sectors_until_the_table_is_full(path):
    for number in range(1, 85):
        assert len(commit_and_compare(path, number)[2]) == 2  # the header, and the record
    assert len(commit_and_compare(path, 85)[2]) > 2
    assert stored(path) == list(range(86))


def test_a_power_cut_may_write_any_of_the_sectors_of_a_record(path):
    before, after, sectors = commit_and_compare(path, "x" * 1200)
    for written in itertools.product([False, True], repeat=len(sectors)):
        data = bytearray(before)
        for at in itertools.compress(sectors, written):
            data[at : at + SECTOR] = after[at : at + SECTOR]
        path.write_bytes(data)
        commit_and_compare(path, 1)
        assert stored(path) == ([0, "x" * 1200, 1] if all(written[1:]) else [0, 1])


def test_a_flipped_bit_in_the_last_record_is_an_error(path):
    _, after, (_, sector) = commit_and_compare(path, 1)
    for place in [0, 11, 15, 19, *random.Random(1).sample(range(SECTOR), 10)]:
        data = bytearray(after)
        data[sector + place] ^= 1
        path.write_bytes(data)
        with pytest.raises(StorageError, match="damaged"):
            stored(path)
