"""Users' functions and procedures."""

import datetime
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, NewType, TypedDict

import neo4j
import numpy as np
import pytest

import minigds
from minigds import errors


def one(db, query, **parameters):
    return db.run(query, parameters).single()[0]


def echo(db, takes, gives=None):
    def code(value):
        seen.append(value)
        return value

    seen = []
    code.__annotations__ = {"value": takes, "return": gives or takes}
    db.function("my.echo")(code)
    return seen


@pytest.mark.parametrize(
    ("hint", "written", "python"),
    [
        (float, "2", 2.0),
        (int | float, "2", 2),
        (list[float], "[1, 2.5]", [1.0, 2.5]),
        (list[int] | list[str], "['a']", ["a"]),
        (list[int | None], "[1, null]", [1, None]),
        (dict[str, float], "{a: 1}", {"a": 1.0}),
        (str | None, "null", None),
        (Literal["a", 1, None], "1", 1),
        (NewType("Id", int), "1", 1),
        (np.float32, "1", 1.0),
        (datetime.date, "date('2020-02-29')", datetime.date(2020, 2, 29)),
        (list[datetime.timedelta], "[duration('PT2S')]", [datetime.timedelta(seconds=2)]),
        (np.ndarray, "[[1, 2], [3, 4]]", np.array([[1, 2], [3, 4]])),
    ],
)
def test_values_go_in_and_come_out_as_annotated(db, hint, written, python):
    seen = echo(db, hint)
    assert one(db, f"RETURN coalesce(my.echo({written}) = {written}, true)")
    assert repr(seen) == repr([python])


@pytest.mark.parametrize(
    ("hint", "value"),
    [
        (int, 1.5),
        (int, True),
        (str, 1),
        (Literal["a"], "b"),
        (Literal[1], True),
        (list[int], [1, "a"]),
        (list[int], [None]),
        (dict[str, int], {"a": ""}),
    ],
)
def test_a_wrong_type_is_refused_both_ways(db, hint, value):
    seen = echo(db, hint, object)
    with pytest.raises(errors.CypherTypeError, match=r"argument `value` of `my\.echo`"):
        db.run("RETURN my.echo($v)", v=value)
    assert not seen
    echo(db, object, hint)
    with pytest.raises(errors.CypherTypeError, match=r"result of `my\.echo`"):
        db.run("RETURN my.echo($v)", v=value)


@pytest.mark.parametrize(
    ("hint", "written"),
    [
        (datetime.timedelta, "duration('P1M')"),
        (datetime.timedelta, "duration({days: 2000000000})"),
        (list[datetime.date], "[date('+20000-01-01')]"),
    ],
)
def test_a_value_that_python_cannot_hold_is_refused(db, hint, written):
    echo(db, hint)
    with pytest.raises(errors.ArgumentError, match=r"`value` of `my\.echo` cannot hold"):
        db.run(f"RETURN my.echo({written})")


def test_a_class_variable_is_no_column(db):
    @dataclass
    class Measure:
        unit: ClassVar[str] = "km"
        length: int

    @db.procedure("my.measures")
    def measures() -> Iterator[Measure]:
        yield Measure(3)

    assert db.run("CALL my.measures()").data() == [{"length": 3}]


def test_a_failure_deep_in_a_recursion_is_told_once(db):
    @db.function("my.down")
    def down(caller: minigds.Caller, n: int) -> int:
        return 1 // n + caller.run("RETURN my.down($n)", n=n - 1).single()[0]

    with pytest.raises(errors.ProcedureError) as raised:
        db.run("RETURN my.down(5)")
    assert str(raised.value).count("my.down") == 1
    assert isinstance(raised.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize("name", ["point.distance", "point.withinBBox", "not"])
def test_what_the_parser_or_an_index_answers_cannot_be_replaced(db, name):
    with pytest.raises(errors.ArgumentError, match="part of Cypher"):
        db.function(name, override=True)(lambda one, other: 0)


def test_null_gives_null_without_a_call(db):
    seen = echo(db, str)
    assert db.run("UNWIND ['a', null] AS x RETURN my.echo(x)").value() == ["a", None]
    assert seen == ["a"]


def test_entities_arrive_whole_and_current(db):
    @db.function("my.end", volatile=False)
    def end(path: minigds.Path) -> minigds.Node:
        assert path.relationships[0]["w"] == 2
        return path.end_node

    assert one(db, "CREATE p = ()-[r:R {w: 1}]->({k: 7}) SET r.w = 2 RETURN my.end(p).k") == 7


@pytest.mark.parametrize("rows", [2, 100])
def test_changing_an_argument_changes_nothing_else(db, rows):
    @db.function("my.grow")
    def grow(items):
        items.append(0)
        return len(items)

    db.run("CREATE ({k: [1]})")
    query = "MATCH (n) UNWIND range(1, $rows) AS i RETURN DISTINCT my.grow(n.k), my.grow([1]), n.k"
    assert [tuple(row) for row in db.run(query, rows=rows)] == [(2, 2, [1])]


@pytest.mark.parametrize(("volatile", "expected"), [(True, 200), (False, 1)])
@pytest.mark.parametrize("call", ["my.tick()", "my.tick(1)"])
def test_a_function_is_volatile_unless_declared_otherwise(db, volatile, expected, call):
    counter = itertools.count()
    db.function("my.tick", volatile=volatile)(lambda ignored=0: next(counter))
    assert one(db, f"UNWIND range(1, 200) AS i RETURN count(DISTINCT {call})") == expected


@pytest.mark.parametrize(
    "clauses",
    [
        "CALL (i) { MERGE (z:Z) SET z.total = coalesce(z.total, 0) + my.next() }",
        "CALL (i) { MATCH (z:Z) WITH max(z.k) AS k CREATE (:Z {k: my.next()}) }",
        "MERGE (z:Z {k: i % 7}) ON CREATE SET z.k = my.next() ON MATCH SET z.k = my.next()",
        "FOREACH (j IN [i] | MERGE (z:Z {k: j % 3}) SET z.k = my.next())",
        "CALL (i) { UNWIND range(i, 999) AS j WITH j WHERE j % 2 = 0 WITH j LIMIT 1 "
        "RETURN my.next() AS n }",
    ],
)
def test_no_attempt_that_is_rolled_back_calls_a_volatile_function(db, clauses):
    counter = itertools.count(1)
    db.function("my.next")(lambda: next(counter))
    db.run(f"UNWIND range(1, 200) AS i {clauses} RETURN count(*)")
    assert next(counter) == 201


def test_a_name_belongs_to_one_database_and_can_be_defined_again(db):
    with db.transaction() as transaction:
        for number in range(3):
            db.function("my.number", volatile=False)(lambda *, number=number: number)
            assert transaction.run("RETURN my.number()").value() == [number]
            assert one(db, "RETURN MY.NUMBER()") == number
    with minigds.connect() as other, pytest.raises(errors.CypherSyntaxError, match="Unknown"):
        other.run("RETURN my.number()")


def test_a_built_in_is_replaced_only_when_asked(db):
    assert one(db, "RETURN toUpper('a')") == "A"
    for declare, name in [
        (db.function, "TOUPPER"),
        (db.procedure, "db.labels"),
        (db.algorithm, "gds.wcc"),
    ]:
        with pytest.raises(errors.ArgumentError, match="override=True"):
            declare(name)(lambda value: None)
    db.function("toUpper", override=True)(lambda text: "mine")
    assert one(db, "RETURN toUpper('a')") == "mine"
    assert one(minigds.connect(), "RETURN toUpper('a')") == "A"
    with pytest.raises(errors.ArgumentError, match="cannot be replaced"):
        db.function("size", override=True)(lambda value: 0)
    db.function("genai.vector.encode")(lambda text: [0.5])
    assert one(db, "RETURN genai.vector.encode('a')") == [0.5]


@pytest.mark.parametrize("raised", [KeyError("k"), StopIteration(), SystemExit(1)])
@pytest.mark.parametrize("use", ["RETURN my.fail()", "CALL my.fail() RETURN 1"])
def test_an_exception_keeps_its_cause_and_rolls_back(db, raised, use):
    @db.function("my.fail")
    @db.procedure("my.fail")
    def fail():
        raise raised

    with pytest.raises(minigds.Error, match=r"`my\.fail`.*test_routines\.py, line") as caught:
        db.run(f"CREATE (n) WITH n {use}")
    assert caught.value.__cause__ is raised
    assert one(db, "MATCH (n) RETURN count(n)") == 0


def test_faulty_declarations_are_refused(db):
    def strange(value: complex): ...
    def rows() -> Iterator[int]:
        yield 1

    async def later(): ...

    for declare, words in [
        (lambda: db.function(strange), "not a name"),
        (lambda: db.function("my name"), "not a name"),
        (lambda: db.function("my.f")(strange), "`complex`"),
        (lambda: db.function("my.f")(rows), "procedure"),
        (lambda: db.function("my.f")(later), "async"),
        (lambda: db.function("my.f")(lambda *values: 1), "Take a list"),
        (lambda: db.procedure("my.f")(rows), "columns"),
        (lambda: db.procedure("my.f", writes=True)(lambda: None), "Caller"),
    ]:
        with pytest.raises(errors.ArgumentError, match=words):
            declare()


class AsTuple(NamedTuple):
    number: int
    half: float


class AsDict(TypedDict):
    number: int
    half: float


@dataclass
class AsClass:
    number: int
    half: float


@pytest.mark.parametrize("row", [AsTuple, AsDict, AsClass])
def test_a_procedure_yields_rows_until_the_limit(db, row):
    @db.procedure("my.count")
    def count(start: int = 1) -> Iterator[row]:
        for number in itertools.count(start):
            yield row(number=number, half=number // 2)

    found = db.run("CALL my.count() YIELD number, half RETURN half, number LIMIT 3")
    assert repr([tuple(record) for record in found]) == "[(0.0, 1), (1.0, 2), (1.0, 3)]"


@pytest.mark.parametrize("row", [(1, 2), {"b": 1}, {}, ("x",), 1])
def test_a_row_must_fit_the_columns(db, row):
    db.procedure("my.rows", columns={"a": int})(lambda: [row])
    with pytest.raises(errors.CypherTypeError, match="`a`"):
        db.run("CALL my.rows()")


def test_an_endless_procedure_stops_at_the_time_out():
    with minigds.connect(timeout=0.05) as db:
        db.procedure("my.endless", columns={"a": int})(lambda: itertools.repeat((1,)))
        with pytest.raises(errors.TimedOutError):
            db.run("CALL my.endless() YIELD a RETURN count(*)")


def test_a_caller_runs_queries_inside_the_statement(db):
    kept = []

    def add(caller: minigds.Caller, query: str) -> None:
        kept.append(caller)
        try:
            caller.run(query)
        except errors.CypherArithmeticError:
            return

    db.procedure("my.write", writes=True)(add)
    db.procedure("my.read")(add)
    assert db.run("CALL my.write('CREATE ()')").consume().counters.nodes_created == 1
    with pytest.raises(errors.TransactionError):
        kept[0].run("RETURN 1")
    for query in (
        "CALL my.read('CREATE ()')",
        "CALL my.write('CREATE ()') RETURN 1 / 0",
        "CALL my.write('CREATE (n {k: 0}) WITH n CREATE ({k: 1 / n.k})')",
    ):
        with pytest.raises(minigds.Error):
            db.run(query)
    with pytest.raises(errors.AccessModeError), db.transaction(read_only=True) as transaction:
        transaction.run("CALL my.write('CREATE ()')")

    @db.function("my.nodes")
    def nodes(caller: minigds.Caller) -> int:
        return caller.run("MATCH (n) RETURN count(n)").single()[0]

    assert one(db, "CREATE () RETURN my.nodes()") == 2


def test_they_are_listed_and_served(db):
    @db.function("my.twice")
    def twice(number: int, times: list[int] = (1, 2)) -> float:
        """Doubles it."""
        return 2 * number + 0 // number

    db.procedure("my.rows", columns={"a": int})(lambda: [(1,)])
    listed = (
        "SHOW USER DEFINED FUNCTIONS YIELD * WHERE name = 'my.twice' RETURN signature, description"
    )
    with (
        minigds.serve(db) as server,
        neo4j.GraphDatabase.driver(server.uri, auth=server.auth) as driver,
    ):

        def run(query):
            return driver.execute_query(query).records[0].values()

        signature = "my.twice(number :: INTEGER, times = [1, 2] :: LIST<INTEGER>) :: FLOAT"
        assert run(listed) == [signature, "Doubles it."]
        assert run("SHOW PROCEDURES YIELD name WHERE name STARTS WITH 'my.'") == ["my.rows"]
        assert run("CALL my.rows() YIELD a RETURN my.twice(a)") == [2.0]
        with pytest.raises(neo4j.exceptions.ClientError, match="ZeroDivisionError"):
            run("RETURN my.twice(0)")
