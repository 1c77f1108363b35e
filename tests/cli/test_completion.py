import pytest
from hypothesis import given
from hypothesis import strategies as st
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

import minigds
from minigds.cli.completion import CypherCompleter
from minigds.cli.highlighting import spans
from minigds.cli.printer import Printer
from minigds.cli.session import Session
from minigds.cli.shell import is_complete
from minigds.cli.watching import describe
from minigds.jobs import Job


@pytest.fixture(scope="module")
def complete():
    with minigds.connect() as db:
        db.run("CREATE (:City {name: 'a'})-[:FLIGHT {miles: 1}]->(:`Old Town`)")
        db.run("CALL gds.graph.project('airline', '*', '*')")
        session = Session(db, Printer())
        session.parameters["limit"] = 1
        completer = CypherCompleter(session)
        yield lambda text: [
            text[: len(text) + found.start_position] + found.text
            for found in completer.get_completions(Document(text), CompleteEvent())
        ]


@pytest.mark.parametrize(
    ("before", "typed", "offered"),
    [
        ("RETURN 1; ", "unwi", ["UNWIND"]),
        ("MATCH (c:", "", ["City", "`Old Town`"]),
        ("MATCH (c:City|", "`Old T", ["`Old Town`"]),
        ("MATCH ()-[r:", "", ["FLIGHT"]),
        ("MATCH (c {", "n", ["name"]),
        ("MATCH (c) RETURN c.", "m", ["miles"]),
        ("RETURN gds.util.asNode(nodeId).", "n", ["name"]),
        ("MATCH (town) RETURN ", "tow", ["town"]),
        ("RETURN ", "gds.util.asNodes", ["gds.util.asNodes"]),
        ("RETURN $", "", ["limit"]),
        ("CALL ", "gds.wcc.str", ["gds.wcc.stream", "gds.wcc.stream.estimate"]),
        ("CALL gds.wcc.stream('", "", ["airline"]),
        ("CALL gds.wcc.write('g', {\n", "wri", ["writeConcurrency", "writeProperty"]),
        ("CALL gds.wcc.write('g', {writeProperty: 'x', ", "wri", ["writeConcurrency"]),
        ("CALL gds.wcc.stream('g', {", "wri", []),
        ("CALL gds.wcc.stream('g', {nodeLabels: ['", "C", ["City"]),
        ("CALL gds.wcc.stream('g') YIELD ", "", ["nodeId", "componentId"]),
        ("CALL gds.wcc.stream('g', {a: 1}) YIELD nodeId AS n, ", "", ["componentId"]),
        ("RETURN '", "RET", []),
        ("RETURN 1 // ", "RET", []),
        (":", "rol", ["rollback"]),
        (":format ", "j", ["json"]),
        (":help ", "gds.wc", ["gds.wcc"]),
    ],
)
def test_offers(complete, before, typed, offered):
    assert complete(before + typed) == [before + name for name in offered]


PIECES = [*"()[]{}:;,.'`$| \n", "CALL ", "gds.wcc.stream", " YIELD ", "n", "//", ":param ", ":auto"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_half_typed_input_breaks_nothing(complete, text):
    assert "".join(piece for _, piece in spans(text)) == text
    assert is_complete(text) in (True, False)
    assert all(complete(text))


def test_when_enter_runs_the_input():
    for text in ["", "RETURN 1; // x", ":help", ":param a => 1", "// x", ":auto RETURN 1;"]:
        assert is_complete(text), text
    for text in ["RETURN ';", "RETURN 1 // ;", "RETURN 1; RETURN 2", ":param {", ":auto RETURN 1"]:
        assert not is_complete(text), text


def test_the_progress_bar_explains_compiling():
    assert "first use" in describe(Job(task="gds.louvain (compiling)"))
