"""Users' algorithms."""

from typing import Dict, Literal  # noqa: UP035

import numpy as np
import pandas as pd
import pytest
from numpy.typing import NDArray
from scipy.sparse import csgraph

import minigds
from minigds import errors


@pytest.fixture
def towns(db):
    db.run(
        "CREATE (:Farm), (a:Town {size: 1, at: [0.0, 1.0]})-[:R {km: 2}]->"
        "(b:Town {size: 5, at: [2.0, 3.0]}),"
        "(a)-[:R {km: 3}]->(b), (b)-[:R {km: 7}]->(:Farm)"
    )
    db.run(
        "CALL gds.graph.project('g', {Town: {properties: ['size', 'at']}, Farm: {}}, "
        "{R: {properties: 'km'}})"
    )
    return db


def streamed(db, config="{}"):
    return dict(map(tuple, db.run(f"CALL my.a.stream('g', {config})")))


def test_all_four_modes(towns):
    @towns.algorithm("my.a", column="score")
    def out(graph: minigds.Graph, scale_by: float = 1) -> NDArray[np.float64]:
        return graph.matrix.sum(axis=1) * scale_by

    assert streamed(towns) == {0: 0, 1: 2, 2: 1, 3: 0}
    assert streamed(
        towns, "{relationshipWeightProperty: 'km', scaleBy: 2, nodeLabels: ['Town']}"
    ) == {1: 10, 2: 0}
    stats = towns.run("CALL my.a.stats('g')").single()
    assert stats["distribution"] == {"min": 0, "max": 2, "mean": 0.75}
    assert stats["configuration"]["scaleBy"] == 1
    assert (
        towns.run("CALL my.a.mutate('g', {mutateProperty: 'd'})").single()["nodePropertiesWritten"]
        == 4
    )
    assert towns.run("CALL gds.graph.nodeProperty.stream('g', 'd')").value("propertyValue") == [
        0,
        2,
        1,
        0,
    ]
    towns.run("CALL my.a.write('g', {writeProperty: 'd'})")
    assert towns.run("MATCH (n) RETURN n.d").value() == [0, 2, 1, 0]
    for config, words in [("{scaleby2: 1}", "mean `scaleBy`"), ("{scaleBy: 'x'}", "must be Float")]:
        with pytest.raises(minigds.Error, match=words):
            streamed(towns, config)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (lambda g: g.node_property("size"), [1, 5]),
        (lambda g: g.node_property("at").astype(np.float32).T, [[0.0, 2.0], [1.0, 3.0]]),
        (lambda g: {g.node_ids[1]: "b"}, [None, "b"]),
        (lambda g: [0, 0.5], [0.0, 0.5]),
        (lambda g: pd.Series([7, 8]), [7, 8]),
        (lambda g: pd.Series([7, 8], g.node_ids), [7, 8]),
        (lambda g: g.node_ids > 1, [False, True]),
        (lambda g: csgraph.connected_components(g.matrix)[1], [0, 0]),
        (lambda g: csgraph.dijkstra(g.relationship_property("km"), indices=0), [0.0, 5.0]),
    ],
)
def test_what_it_may_read_and_return(towns, code, expected):
    towns.algorithm("my.a")(code)
    assert repr(list(streamed(towns, "{nodeLabels: ['Town']}").values())) == repr(expected)


@pytest.mark.parametrize(
    "result", [[1], np.ones(5, int), None, np.ones(4), [1, 2, 3, None], {9: 1}]
)
def test_the_result_is_checked(towns, result):
    @towns.algorithm("my.a")
    def wrong(graph) -> list[int]:
        return result

    with pytest.raises(errors.CypherTypeError, match=r"result of `my\.a`"):
        streamed(towns)


@pytest.mark.parametrize("result", [{7, 8}, pd.Series([7, 8], [2, 1])])
def test_values_in_another_order_are_refused(towns, result):
    towns.algorithm("my.a")(lambda graph: result)
    with pytest.raises(errors.CypherTypeError, match="order"):
        streamed(towns, "{nodeLabels: ['Town']}")


@pytest.mark.parametrize("hint", [dict[int, float], dict, Dict])  # noqa: UP006
def test_a_node_that_a_dict_leaves_out_gets_null(towns, hint):
    @towns.algorithm("my.a")
    def some(graph) -> hint:
        return {2: 0.5}

    assert streamed(towns, "{nodeLabels: ['Town']}") == {1: None, 2: 0.5}


def test_choices_and_defaults_are_checked(towns):
    @towns.algorithm("my.a")
    def side(graph, way: Literal["in", "out"] = "in", limit: int = None):  # noqa: RUF013
        return [way] * graph.node_count

    assert set(streamed(towns, "{way: 'out'}").values()) == {"out"}
    with pytest.raises(minigds.Error, match='one of "in", "out"'):
        streamed(towns, "{way: 'up'}")

    def wrong(graph, hops: int = "two"): ...

    with pytest.raises(errors.CypherTypeError, match="`hops`"):
        towns.algorithm("my.a")(wrong)


def test_nothing_reaches_the_projection(towns):
    kept = np.zeros(2)

    @towns.algorithm("my.a")
    def vandal(graph):
        matrix = graph.matrix
        for array in (
            graph.node_ids,
            matrix.data,
            matrix.indices,
            matrix.indptr,
            *map(graph.node_property, ("size", "at")),
        ):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 9
            array.flags.writeable = True
            array[:] = 0
        return kept

    config = "nodeLabels: ['Town'], relationshipWeightProperty: 'km'"
    towns.run(f"CALL my.a.mutate('g', {{{config}, mutateProperty: 'z'}})")
    kept += 1
    towns.algorithm("my.a")(lambda g: g.matrix @ g.node_property("size") + g.node_property("z"))
    assert streamed(towns, f"{{{config}}}") == {1: 25, 2: 0}


def test_an_exception_keeps_its_cause(towns):
    towns.algorithm("my.a")(lambda graph: 1 / 0)
    with pytest.raises(errors.ProcedureError, match="ZeroDivisionError") as caught:
        towns.run("CALL my.a.write('g', {writeProperty: 'x'})")
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


def test_a_numba_function_runs_on_a_large_graph(db):
    import numba

    @numba.njit
    def row_sums(offsets, weights):
        sums = np.zeros(len(offsets) - 1)
        for row in range(len(sums)):
            for index in range(offsets[row], offsets[row + 1]):
                sums[row] += weights[index]
        return sums

    db.algorithm("my.a")(lambda graph: row_sums(graph.matrix.indptr, graph.matrix.data))
    db.run(
        "UNWIND range(0, 199999) AS i "
        "RETURN gds.graph.project('g', i % 1000, i % 997).relationshipCount"
    )
    assert set(streamed(db).values()) == {200}
