"""The file format: a stored sample opens whole, and docs/storage.md is enough to read it."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import minigds
from minigds.values.text import literal
from minigds.values.vectors import Lists

ROOT = Path(__file__).parents[2]


@pytest.fixture(params=[1, 2])
def sample(tmp_path, request):
    return shutil.copy(ROOT / "fixtures" / f"format-{request.param}.db", tmp_path)


def contents(db):
    queries = [
        "MATCH (n) RETURN id(n), n",
        "MATCH (a)-[r]->(b) RETURN id(r), id(a), id(b), r",
        "SHOW INDEXES YIELD name, properties",
        "SHOW CONSTRAINTS YIELD name, type, properties",
        "CREATE (n)-[r:NEW]->(n) RETURN id(n), id(r)",
    ]
    return [list(map(literal, db.run(query).values())) for query in queries]


def test_the_sample_of_each_format_holds_what_its_script_makes(sample, db):
    db.run_script((ROOT / "fixtures" / "format-1.cypher").read_text("utf-8"), bytes=b"\x00\xff")
    with minigds.connect(sample) as stored:
        assert stored.check() == (4999, 31)
        assert contents(stored) == contents(db)


def test_the_documented_reader_reads_the_sample(sample):
    with minigds.connect(sample) as db:
        db.run("MATCH (n) WHERE id(n) = 31 SET n.i = 1")
        db.run("MATCH (n) WHERE id(n) = 32 SET n.i = null")
    names = {}
    exec(
        re.search(r"```python\n(.*?)```", (ROOT / "docs" / "storage.md").read_text(), re.S)[1],
        names,
    )
    values = names["read_column"](sample, "node_property", "value")
    assert [values[i] for i in (0, 2, 8, 9, 19, 21)] == [
        True,
        7,
        "Zürich 東京",
        b"\x00\xff",
        [],
        [1, 300],
    ]
    text = "20023 9000000000000 3600 Europe/Oslo"
    assert values[13] in (text, {"DateTime": text})  # from a segment, or from a record
    numbers = names["read_column"](sample, "node_property", "i")
    assert numbers == {30 + i: i for i in range(1, 5001) if i != 2 and (i % 3 or i >= 100)}


def test_embeddings_stay_float32_in_small_segments(tmp_path):
    matrix = np.random.default_rng(1).random((1000, 128), np.float32)
    with minigds.connect(tmp_path / "graph.db") as db, db.transaction() as tx:
        tx.graph.set_property(
            "node_property", "e", tx.graph.create_nodes(1000), Lists.of_matrix(matrix)
        )
    with minigds.connect(tmp_path / "graph.db") as db:
        assert (np.stack(db.run("MATCH (n) RETURN n.e AS e").to_df()["e"]) == matrix).all()
    assert (tmp_path / "graph.db").stat().st_size < 1.2 * matrix.nbytes
