"""A node, relationship or path never names anything but itself."""

import os
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import minigds
from minigds.cli import main
from minigds.errors import EntityNotFoundError

CREATE = "CREATE p = (n:A)-[r:R]->(:A) RETURN n, r, p"


def object_array(value):
    array = np.empty(1, object)
    array[0] = value
    return array


WRAPPERS = [
    lambda value: value,
    lambda value: [1, {"deep": (value,)}],
    lambda value: [value] * 40,
    object_array,
    lambda value: pd.DataFrame({"column": object_array(value)}),
]


def assert_refused(db, record, reason):
    for value in (*record, record["r"].end_node):
        for wrap in WRAPPERS:
            with pytest.raises(EntityNotFoundError, match=reason):
                db.run("RETURN $value", value=wrap(value))


def test_what_was_rolled_back_is_refused_and_its_ids_name_nothing(db):
    kept = db.run(CREATE).single()
    with db.transaction() as tx:
        draft = tx.run(CREATE).single()
        old = tx.run("RETURN $n", n=kept["n"]).single()[0]
        assert tx.run("RETURN id($n)", n=draft["n"]).value() == [2]
        tx.rollback()
    db.run(CREATE)
    assert_refused(db, draft, "did not commit")
    assert db.run("RETURN id($n)", n=old, unused=draft["n"]).value() == [0]
    for pattern, entity in (("(e)", draft["n"]), ("()-[e]->()", draft["r"])):
        query = f"MATCH {pattern} WHERE elementId(e) = $text OR id(e) = $id RETURN e"
        assert db.run(query, text=entity.element_id, id=entity.id).values() == []


def test_what_was_committed_is_known_to_every_opening_of_the_file(tmp_path):
    with minigds.connect(tmp_path / "g.db") as db, db.transaction() as tx:
        record = tx.run(CREATE).single()
    values = pickle.loads(pickle.dumps(dict(record.items())))
    with minigds.connect(tmp_path / "g.db") as db:
        assert db.run("RETURN id($n), type($r), length($p)", values).values() == [[0, "R", 1]]


@pytest.mark.parametrize("other", ["memory", "copy", "backup", "same name"])
def test_what_another_database_returned_is_refused(tmp_path, other):
    path, copy = tmp_path / "g.db", tmp_path / "copy.db"
    with minigds.connect(None if other == "memory" else path) as db:
        if other == "copy":
            shutil.copy(path, copy)
        elif other == "backup":
            db.backup(copy)
        record = db.run(CREATE).single()
    if other == "same name":
        os.remove(path)
    with minigds.connect({"memory": None, "same name": path}.get(other, copy)) as db:
        db.run(CREATE)
        assert_refused(db, record, "another database")


def test_a_virtual_node_stays_virtual(db):
    db.run(CREATE)
    nodes, links = db.run("CALL db.schema.visualization()").single()
    assert db.run("RETURN $n.name, type($r)", n=nodes[0], r=links[0]).values() == [["A", "R"]]
    with pytest.raises(minigds.Error, match="stored"):
        db.run("WITH $r AS r DELETE r", r=links[0])


def test_a_parameter_of_the_shell_does_not_outlive_a_rollback():
    script = """:begin
        CREATE (:Draft);
        :param n => COLLECT { MATCH (n:Draft) RETURN n }[0]
        :rollback
        CREATE (:Customer) RETURN 'went on';
        WITH $n AS n DELETE n;"""
    done = CliRunner().invoke(main, ["run"], input=script)
    assert "went on" in done.stdout
    assert "did not commit" in done.stderr
