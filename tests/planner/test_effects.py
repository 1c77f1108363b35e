"""Rules ask what a plan's parts do, and assume the worst of whatever has not said."""

import dataclasses
import itertools

import networkx as nx
import pytest

import minigds
from minigds.cypher import syntax as s
from minigds.cypher.signatures import UNDECLARED
from minigds.engine.library import function
from minigds.planner import plan as p
from minigds.planner.context import Planning
from minigds.planner.effects import Effects, is_repeatable
from minigds.planner.planning import bind_text, physical_plan
from minigds.procedures import library


@pytest.fixture
def hub():
    with minigds.connect() as db:
        db.run("CREATE (h:Hub) WITH h UNWIND range(1, 40) AS i CREATE (h)-[:R]->({k: i})")
        yield db


@pytest.fixture
def calls():
    """Declares `test.tick()`, which states no effects, and gives the list of its results."""
    made = []

    @function("test.tick", "ignored: Any = null", "Integer", takes_null=True)
    def tick(ignored=None):
        made.append(len(made))
        return made[-1]

    yield made
    del library().functions["test.tick"]


@pytest.mark.parametrize(
    "query",
    [
        "UNWIND range(1, 40) AS i RETURN test.tick(1)",
        "MATCH (:Hub)-->(b) WHERE test.tick(1) >= 0 RETURN count(*)",
        "MATCH (h:Hub)-->(b) WITH h WHERE test.tick(h) >= 0 RETURN count(*)",
        "MATCH (h:Hub)-->(b) RETURN test.tick(h) AS key, count(*)",
        "MATCH (:Hub)-->(b) WHERE b.k = test.tick(1) RETURN b",
        "MATCH (h:Hub)-[*]->(b) RETURN DISTINCT test.tick(h)",
        "MATCH p = (:Hub)-[*]->() WHERE all(r IN relationships(p) WHERE test.tick(1) >= 0) FINISH",
    ],
)
def test_an_undeclared_function_runs_once_for_each_row(hub, calls, query):
    hub.run(query)
    assert len(calls) == 40


def test_cypher_run_by_a_function_sees_the_writes_of_earlier_rows(hub):
    seen = "apoc.cypher.runFirstColumnSingle('MATCH (n:New) RETURN count(n)', {})"
    made = hub.run(f"UNWIND range(1, 30) AS i CREATE (n:New {{seen: {seen}}}) RETURN n.seen")
    assert len(set(made.value())) == 30


def test_an_unknown_step_may_do_anything():
    @s.tree
    class Novel(p.Step):
        pass

    effects = Effects(Novel(), library())
    assert effects.reads_written_by(effects) and Novel.flow == "table"
    assert not is_repeatable(p.Nested((Novel(),), "row"), library())


def test_the_definition_tests_a_match_only_once_it_is_whole():
    query = """MATCH p = (a:A {k: 1})-[*..3]->(b)-->(c) WHERE all(n IN nodes(p) WHERE n.v > 0)
               WITH a, c WHERE c.k = 2 RETURN DISTINCT a ORDER BY a LIMIT 1"""
    steps = physical_plan(bind_text(query, library()), Planning(library(), optimise=False)).steps
    assert [type(step).__name__ for step in steps] == [
        *["NodeScan", "PathSearch", "Expand", "Project"],
        *["Filter"] * 5,
        *["Distinct", "Sort", "Limit"],
    ]
    assert not (steps[0].label or steps[1].stages[0].legs[0].conditions or steps[-2].counts)


@pytest.mark.parametrize("optimise", [True, False])
@pytest.mark.parametrize("passing", ["p", "*", "p AS q, p", "p WITH p"])
def test_a_filter_after_with_does_not_lengthen_a_shortest_path(passing, optimise):
    graph = nx.karate_club_graph()
    pairs = itertools.combinations(graph, 2)
    far = sum(nx.shortest_path_length(graph, a, b) > 3 for a, b in pairs)
    with minigds.connect() as db:
        db.import_networkx(graph)
        settings = dataclasses.replace(db.shared.settings, optimise=optimise)
        with db.transaction(settings=settings) as transaction:
            found = transaction.run(
                "MATCH (a), (b) WHERE id(a) < id(b) MATCH p = shortestPath((a)-[*]-(b)) "
                f"WITH {passing} WHERE length(p) > 3 RETURN count(*)"
            )
    assert found.value() == [far]


def test_only_functions_that_may_do_anything_are_left_undeclared():
    known = [*library().functions.values(), *library().operators.values()]
    left = {own.name for own in known if own.effects == UNDECLARED}
    assert all("apoc.cypher." in name or "graph.project" in name for name in left), left
