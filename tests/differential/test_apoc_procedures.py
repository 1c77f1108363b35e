"""APOC's procedures, on seeded arguments: their rows, their errors and the graph afterwards."""

import random
import re
from pathlib import Path

import pytest

from tests.differential.allowed_calls import allowed
from tests.differential.calls import LIBRARY
from tests.differential.edge_values import ENTITIES, GRAPH, Call
from tests.differential.harness import cases
from tests.differential.outcomes import difference

_ENTITIES = ["n", "[n, m]", "0", "[1, 1]", "[]", "null", "elementId(n)"]
_STATEMENTS = ["'RETURN $k AS a'", "'RETURN k'", "'CREATE (x:New) RETURN x'", "'x'", "''"]
_STATEMENTS += ["'RETURN 1 / $k AS a'", "'RETURN 1 / 0'", "'CREATE (:New)'"]
_KEYS = ["['k']", "['k', 'a b']", "[]", "['x']"]
BY_NAME = {
    "nodes": _ENTITIES,
    "rels": ["r", "[r]", "id(r)", "[]", "null"],
    "labels": ["['A']", "['C', 'a b', 'C']", "['A', 'B']", "[]", "null"],
    "keys": _KEYS,
    "values": ["[1]", "[null, 'a']", "[]", "[[1, 2]]", "[{}]"],
    "key": ["'k'", "'w'", "'a b'"],
    "relType": ["'R'", "'a b'", "null"],
    "statement": _STATEMENTS,
    "ifQuery": _STATEMENTS,
    "elseQuery": _STATEMENTS,
}
BY_TYPE = {
    "Node": ["n", "m", "o"],
    "Map": ["{k: 1}", "{k: 1}", "{w: 2}", "{k: 2.5, `a b`: ['x']}", "{k: null}", "{}", "null"],
    "List of Map": ["[{k: 1}, {}]", "[]"],
    "List": ["[1, 2, 3]", "[]", "null"],
    "Integer": ["1", "2", "5"],
    "Boolean": ["true", "false", "null"],
    "Any": ["1", "'a'", "null", "[1.5]", "date('2020-01-01')", "{a: 1}", "[1, null]"],
}
AFTERWARDS = ["MATCH (x) RETURN x", "MATCH ()-[x]->() RETURN x"]
SEEDED = [
    name
    for name in sorted(LIBRARY.procedures)
    if name.startswith("apoc.") and not re.match(r"apoc\.(load|periodic|schema|meta)\.", name)
]


@pytest.mark.parametrize("seed", cases(recorded=1, live=3))
def test_seeded_calls(twins, seed):
    twins.load(GRAPH)
    found = []
    for turn, name in enumerate(SEEDED * 4):
        rng, procedure = random.Random(f"{name} {seed} {turn}"), LIBRARY.procedures[name]
        arguments = [
            rng.choice(BY_NAME.get(each.name) or BY_TYPE[each.declared])
            for each in procedure.parameters
        ]
        (column,) = procedure.columns
        statement = f"{ENTITIES} CALL {name}({', '.join(arguments)}) YIELD {column} RETURN {column}"
        both = twins.ask_all([statement, *AFTERWARDS], roll_back=True)
        for theirs, ours in zip(*both, strict=False):
            how = difference(theirs, ours, counters=False)
            if how and not allowed(Call(name, "", arguments), theirs, ours):
                found.append(f"{statement.removeprefix(ENTITIES)}\n{how}")
                break
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    "arguments",
    [
        "'UNWIND range(1, 5) AS i RETURN i', 'CREATE (:X {i: i})', {batchSize: 2}",
        "'UNWIND range(0, 4) AS i RETURN i', 'CREATE (:X {i: 6 / i})', {batchSize: 2}",
        "'MATCH (a:A) RETURN a', 'SET a.k = $k', {params: {k: 7}, batchMode: 'SINGLE'}",
        "'UNWIND [] AS i RETURN i', 'CREATE ()', {}",
        "'MATCH (a) RETURN a', 'DETACH DELETE a', {batchSize: 3}",
        "'RETURN 1 AS i', 'CREATE ()', {batchSize: 0}",
    ],
)
def test_iterating(twins, arguments):
    twins.load(GRAPH)
    twins.check(
        f"CALL apoc.periodic.iterate({arguments})",
        then=AFTERWARDS,
        ignore=["timeTaken", "errorMessages", "errors"],
        counters=False,
        may_fail=True,
    )


def test_no_procedure_is_left_out():
    """The server may read no files, and the other three tell of its own history."""
    exempt = r"apoc\.load\.|db\.(info|propertyKeys|awaitIndex)$"
    written = "".join(file.read_text("utf-8") for file in Path(__file__).parent.glob("test_*.py"))
    assert [
        name
        for name in LIBRARY.procedures
        if name.startswith(("apoc.", "db.")) and name not in SEEDED
        if not re.match(exempt, name) and f"CALL {name}(" not in written
    ] == []
