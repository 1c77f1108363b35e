"""Runaway work ends in a clear error, and leaves the database usable."""

import dataclasses
import gzip
import threading
import time

import pytest

import minigds
from minigds.errors import (
    ExternalResourceError,
    LimitError,
    ProcedureError,
    TerminatedError,
    TimedOutError,
)
from minigds.functions.regular_expressions import matches
from minigds.jobs import Job

MEMORY, TIME = (LimitError, "memory limit"), (TimedOutError, "time-out")
LONG = "WITH reduce(s = 'a', i IN range(1, 16) | s + s) AS s "
RUNAWAYS = {
    LONG + "RETURN size(replace(left(s, 2000), 'a', s))": MEMORY,
    LONG + "RETURN size(apoc.text.replace(left(s, 2000), '.', s))": MEMORY,
    LONG + "RETURN size(apoc.text.replace(s, '(?s)^.*', apoc.text.join([i IN range(1, 2000) "
    "| '$0'], '')))": MEMORY,
    LONG + "RETURN size(apoc.text.join([i IN range(1, 2000) | 'a'], s))": MEMORY,
    LONG + "UNWIND range(1, 2000) AS i RETURN max(size(s + i))": MEMORY,
    LONG + "WITH s || s AS s " * 11 + "RETURN size(s)": MEMORY,
    "RETURN range(1, 1000000000000)": MEMORY,
    "UNWIND range(1, 1000000000000) AS i RETURN count(i)": MEMORY,
    "MATCH (a), (b), (c), (d), (e), (f), (g), (h) RETURN a, b, c, d, e, f, g, h": MEMORY,
    "MATCH (a), (b), (c), (d), (e), (f), (g), (h) RETURN count(*)": TIME,
    "MATCH (a), (b), (c), (d), (e), (f), (g), (h) RETURN collect(a)": MEMORY,
    "MATCH (a), (b), (c), (d), (e), (f), (g), (h) CREATE ()": MEMORY,
    "MATCH (a), (b), (c), (d), (e), (f), (g), (h) RETURN a ORDER BY b": MEMORY,
    "MATCH (a)-[*]-(b) RETURN count(*)": TIME,
    "MATCH (a)-[r*]-(b) RETURN r": MEMORY,
    "RETURN reduce(s = 'x', i IN range(1, 80) | s + s)": MEMORY,
    "RETURN reduce(l = [1], i IN range(1, 80) | l + l)": MEMORY,
    "RETURN [a IN range(1, 100000) | range(1, a)]": MEMORY,
    "CALL gds.fastRP.stream('g', {embeddingDimension: 2000000000})": (ProcedureError, "limit"),
    "CALL gds.fastRP.stream('g', {embeddingDimension: 1000000})": MEMORY,
    "LOAD CSV FROM 'rows.csv.gz' AS row RETURN row": MEMORY,
    "LOAD CSV FROM 'row.csv.gz' AS row RETURN count(*)": (
        (LimitError, ExternalResourceError),
        "row",
    ),
}


@pytest.fixture(scope="module")
def bombs(tmp_path_factory):
    """A gzip file may be many streams end to end, so 50 GB takes a moment to make."""
    folder = tmp_path_factory.mktemp("bombs")
    for name, text in (("rows", b"a,b\n"), ("row", b"aaaa")):
        (folder / f"{name}.csv.gz").write_bytes(gzip.compress(text * 2_500_000) * 5000)
    return folder


@pytest.mark.parametrize("query", RUNAWAYS)
def test_a_runaway_ends_in_a_clear_error(query, bombs):
    kind, words = RUNAWAYS[query]
    timeout = 0.3 if kind is TimedOutError else 60
    with minigds.connect(import_dir=bombs, memory_limit=30 << 20) as db:
        db.run("UNWIND range(1, 30) AS i CREATE (:A)")
        db.run("MATCH (a), (b) WHERE id(a) < id(b) CREATE (a)-[:R]->(b)")
        db.run("CALL gds.graph.project('g', 'A', 'R')")
        db.shared.settings = dataclasses.replace(db.shared.settings, timeout=timeout)
        with pytest.raises(kind, match=words):
            db.run(query)
        assert db.run("MATCH (n) RETURN count(n)").value() == [30]


BACKTRACKING = {"text": "a" * 80 + "!", "pattern": "(a|aa)+$"}
PAIRS = "UNWIND range(1, 1000) AS i WITH collect([j IN range(i, i + 300) | j]) AS all "
PAIRS += "UNWIND all AS a UNWIND all AS b "


@pytest.mark.parametrize(
    "query",
    [
        "RETURN $text =~ $pattern",
        "UNWIND range(1, 100) AS i RETURN ($text + i) =~ $pattern",
        "RETURN apoc.text.replace($text, $pattern, '$1')",
        "RETURN apoc.text.split($text, $pattern)",
        "RETURN apoc.text.regexGroups($text, $pattern)",
        PAIRS + "RETURN sum(gds.similarity.cosine(a, b))",
        PAIRS + "RETURN count(apoc.coll.intersection(a, b))",
    ],
)
def test_a_slow_function_stops_at_the_time_out(query):
    with minigds.connect(timeout=0.1) as db, pytest.raises(TimedOutError):
        db.run(query, BACKTRACKING)


def test_a_string_distance_that_could_not_be_stopped_is_refused(db):
    with pytest.raises(minigds.Error, match="lengths of two strings"):
        db.run(LONG + "WITH s + s AS s " * 4 + "RETURN apoc.text.distance(s, 'b' + s)")


def test_another_thread_runs_during_a_match_and_can_cancel_it():
    job = Job(deadline=time.monotonic() + 60)
    threading.Timer(0.2, job.cancel).start()
    with pytest.raises(TerminatedError, match="cancelled"):
        matches(job, **BACKTRACKING)


def test_a_pattern_that_would_fill_the_memory_is_refused(db):
    with pytest.raises(LimitError, match="repetitions"):
        db.run("RETURN 'a' =~ '((a{1000}){1000}){1000}'")


def test_the_schema_of_many_labels(db):
    db.run("UNWIND range(1, 500) AS i CREATE (:$('A' + i))-[:$('R' + i)]->(:$('B' + i))")
    query = (
        "CALL db.schema.visualization() YIELD relationships UNWIND relationships AS r "
        "RETURN startNode(r).name, type(r), endNode(r).name"
    )
    assert db.run(query).values() == [[f"A{i}", f"R{i}", f"B{i}"] for i in range(1, 501)]
