"""Results keep every digit, and count against the memory limit however they are read."""

import tracemalloc

import pandas as pd
import pytest

import minigds
from minigds.values.vectors import FEW_ROWS

LARGE = 2**53 + 1


@pytest.mark.parametrize("repeats", [1, FEW_ROWS])
@pytest.mark.parametrize("large", [LARGE, -LARGE, 2**63 - 1, -(2**63)])
@pytest.mark.parametrize("others", [[None], [0.5], [0.5, None], ["a"], [True]], ids=str)
def test_large_integers_keep_their_digits(db, large, others, repeats):
    cells = [large, *others] * repeats
    result = db.run("UNWIND $cells AS v RETURN v, [v] AS list, {v: v} AS map", cells=cells)
    frame = result.to_df()
    assert int(frame.v[0]) == frame.list[0][0] == frame["map"][0]["v"] == large
    assert frame.v.isna().tolist() == [cell is None for cell in cells]
    assert all(str(large) in str(cell) for cell in result.to_arrow().to_pylist()[0].values())
    mixed = db.run("RETURN $cells AS v", cells=cells)
    assert str(large) in str(mixed.to_arrow().to_pylist())


def test_small_integers_beside_a_null_are_floats_as_in_pandas(db):
    frame = db.run("UNWIND [1, null] AS v RETURN v").to_df()
    pd.testing.assert_series_equal(frame.v, pd.Series([1, None], name="v"))


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("results") / "g.db"
    with minigds.connect(path) as db:
        db.run("UNWIND range(1, 3000) AS i CREATE (:A {i: i, v: range(i, i + 9)})-[:R {w: i}]->()")
    return path


@pytest.mark.parametrize(
    "returned", ["r", "a", "p", "collect(r)", "{r: r}", "[a, r]", "collect(p)", "nodes(p)"]
)
def test_entities_are_weighed_before_they_are_made(file, returned):
    query = f"MATCH p = (a)-[r]->() RETURN {returned}"
    with minigds.connect(file) as db:
        db.run(query)  # loads the columns
        tracemalloc.start()
        db.run(query)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    too_little = minigds.connect(file, memory_limit=peak // 2)
    with too_little as db, pytest.raises(minigds.Error, match="memory limit"):
        db.run(query)
    with minigds.connect(file, memory_limit=peak * 2) as db:
        assert len(db.run(query))


def test_a_node_that_many_rows_share_is_counted_once(file):
    with minigds.connect(file, memory_limit=8 << 20) as db:
        assert len(db.run("MATCH (a:A {i: 1}) UNWIND range(1, 30000) AS i RETURN a")) == 30000


@pytest.mark.parametrize("read", ["values", "data", "value", "to_df"])
def test_copies_as_python_objects_count_and_iteration_does_not(read):
    with minigds.connect(memory_limit=4 << 20) as db:
        result = db.run("UNWIND range(1, 30000) AS i RETURN [i, i] AS pair")
    with pytest.raises(minigds.Error, match=rf"{read}\(\) needs .* Iterate"):
        getattr(result, read)()
    assert sum(record[0][1] for record in result) == 30000 * 30001 // 2
    assert result.to_arrow().num_rows == 30000


def test_arrow_keeps_a_boolean_among_floats(db):
    table = db.run("UNWIND [0.5, true] AS x RETURN x").to_arrow()
    assert table["x"].to_pylist() == ["0.5", "true"]
