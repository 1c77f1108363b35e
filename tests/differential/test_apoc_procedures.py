"""APOC's procedures, on seeded arguments: their rows, their errors and the graph afterwards."""

import itertools
import random
import re
from pathlib import Path

import pytest

from tests.differential.allowed_calls import allowed
from tests.differential.calls import LIBRARY, by_family
from tests.differential.edge_values import ENTITIES, GRAPH, Call, own_pool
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
WRITTEN = "".join(file.read_text("utf-8") for file in Path(__file__).parent.glob("test_*.py"))
SEEDED = by_family(
    name
    for name in sorted(LIBRARY.procedures)
    if re.match(r"apoc\.(case|coll|convert|create|cypher|do|merge|text|util|when)\b", name)
    # The server runs these in transactions of their own, which a rollback does not undo.
    and not re.match(r"apoc\.cypher\.run(Many|Schema|Timeboxed)", name)
    and all(
        own_pool(name, each) or each.name in BY_NAME or each.declared in BY_TYPE
        for each in LIBRARY.procedures[name].parameters
    )
)


@pytest.mark.parametrize("family", SEEDED)
def test_seeded_calls(family_twins, family):
    twins = family_twins
    twins.load(GRAPH)
    found = []
    for name, seed in itertools.product(SEEDED[family], cases(recorded=4, live=12)):
        rng, procedure = random.Random(f"{name} {seed}"), LIBRARY.procedures[name]
        arguments = [
            rng.choice(own_pool(name, each) or BY_NAME.get(each.name) or BY_TYPE[each.declared])
            for each in procedure.parameters
        ]
        columns = ", ".join(procedure.columns)
        end = f"YIELD {columns} RETURN {columns}" if columns else "RETURN 1"
        statement = f"{ENTITIES} CALL {name}({', '.join(arguments)}) {end}"
        twins.forget_history()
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


def test_help(twins):
    twins.check("CALL apoc.help('coll.zip') YIELD type, name, core, writes RETURN *")


@pytest.mark.parametrize(
    "options", ["", ", false, {nodes: {A: ['-k'], B: ['x']}, rels: {R: ['*']}}"]
)
@pytest.mark.parametrize("pattern", ["(:A {k: 1})-[:R]->()", "(:B)<-[:R*0..1]-()", "(:Absent)"])
def test_trees(twins, pattern, options):
    twins.load(GRAPH)
    twins.check(
        f"MATCH p = {pattern} WITH collect(p) AS paths CALL apoc.convert.toTree(paths{options}) "
        "YIELD value RETURN value",
        ignore=["_elementId", *(f"{kind}.{key}" for kind in "rR" for key in ("_id", "_elementId"))],
    )


def test_no_procedure_is_left_out():
    """The server may read no files, and the other three tell of its own history."""
    exempt = r"apoc\.load\.|db\.(info|propertyKeys|awaitIndex)$"
    seeded = set(itertools.chain(*SEEDED.values()))
    assert [
        name
        for name in LIBRARY.procedures
        if name.startswith(("apoc.", "db.")) and name not in seeded
        if not re.match(exempt, name) and not re.search(rf"{name}\b", WRITTEN)
        if re.sub(r"export\.\w+", "export.{}", name) not in WRITTEN  # written as templates
        if f'"{name.removeprefix("apoc.meta.")}(' not in WRITTEN
    ] == []
