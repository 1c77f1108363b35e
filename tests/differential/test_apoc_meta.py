"""APOC's procedures that describe a graph: `meta`, `schema`, `nodes` and `math.regr`."""

import json
import random

import pytest

from tests.differential.graphs import Graph, Node, Relationship
from tests.differential.harness import cases, listed
from tests.differential.outcomes import difference

VALUES = {"k": [1, 2, 3], "x": [0.5, 2.0], "s": ["a", "b"], "l": [[1], [2, 3]], "b": [True]}
RULES = [
    "CREATE INDEX one FOR (n:A) ON (n.k)",
    "CREATE INDEX two FOR (n:B) ON (n.x, n.s)",
    "CREATE TEXT INDEX three FOR (n:C) ON (n.s)",
    "CREATE INDEX four FOR ()-[r:R]-() ON (r.k)",
    "CREATE CONSTRAINT five FOR (n:A) REQUIRE n.id IS UNIQUE",
    "CREATE CONSTRAINT six FOR ()-[r:S]-() REQUIRE r.id IS UNIQUE",
    "CREATE CONSTRAINT seven FOR ()-[r:S]-() REQUIRE (r.id, r.k) IS UNIQUE",
    "CALL db.awaitIndexes()",
]
FILTERS = [
    "{}",
    "{includeLabels: ['A', 'C']}",
    "{excludeLabels: ['B'], includeRels: ['R']}",
    "{excludeRels: ['R']}",
    "{labels: ['A', 'B'], rels: ['S'], sample: -1}",
    "{excludes: ['A']}",
]
IGNORED_BY_APOC = listed("Faults inside APOC") and "{excludeRels: ['R']}"
SOME = "MATCH (n) WHERE n.id % 3 = 0 WITH n ORDER BY n.id WITH collect(n) AS some "
PART = "'MATCH (n:A)-[r:R]->(m) RETURN n, r, m'"
AGGREGATIONS = "[{`*`: 'count', k: ['min', 'max', 'sum', 'collect'], x: 'avg'}, {k: 'count'}]"
ENDS = "RETURN node, type(relationship), properties(relationship), endNode(relationship)"
STATEMENTS = [
    "CALL apoc.meta.data()",
    "CALL apoc.meta.data({sample: -1, maxRels: -1})",
    f"CALL apoc.meta.data.of({PART})",
    "CALL apoc.meta.schema()",
    "CALL apoc.meta.stats() YIELD labels, relTypes, relTypesCount, nodeCount, relCount",
    *(
        f"CALL {call} YIELD nodes, relationships "
        "RETURN nodes, [r IN relationships | {start: startNode(r), r: r, end: endNode(r)}] AS hops"
        for call in [
            "apoc.meta.graph()",
            "apoc.meta.graphSample()",
            f"apoc.meta.graph.of({PART})",
            *(f"apoc.meta.subGraph({config})" for config in FILTERS if config != IGNORED_BY_APOC),
        ]
    ),
    *(f"CALL apoc.meta.nodeTypeProperties({config})" for config in FILTERS),
    *(f"CALL apoc.meta.relTypeProperties({config})" for config in FILTERS),
    "CALL apoc.schema.nodes() YIELD name, label, properties, status, type, populationProgress "
    "WHERE type <> 'LOOKUP'",
    "CALL apoc.schema.nodes({labels: ['B', 'C']}) YIELD name, failure",
    *(
        f"CALL apoc.schema.relationships({config}) YIELD name, type, properties, status, "
        "relationshipType WHERE type <> 'LOOKUP'"
        for config in ["", "{excludeRelationships: ['S']}"]
    ),
    *(f"CALL apoc.schema.properties.distinct({a})" for a in ["'A', 'k'", "'B', 'k'", "'', 's'"]),
    "CALL apoc.schema.properties.distinctCount()",
    "CALL apoc.schema.properties.distinctCount('B', 'x')",
    "UNWIND [['k'], ['id'], ['x', 's'], ['s', 'x']] AS keys UNWIND ['A', 'B', 'R', 'S'] AS name "
    "RETURN keys, name, apoc.schema.node.indexExists(name, keys), "
    "apoc.schema.node.constraintExists(name, keys), "
    "apoc.schema.relationship.indexExists(name, keys), "
    "apoc.schema.relationship.constraintExists(name, keys)",
    "MATCH (n) RETURN n.id, apoc.node.degree(n), apoc.node.degree(n, 'R>|<S'), "
    "apoc.node.degree.in(n, 'R'), apoc.node.degree.out(n), apoc.node.relationship.exists(n, 'A'), "
    "apoc.any.property(n, 'k'), apoc.node.labels(n), apoc.meta.nodes.count()",
    "CALL apoc.math.regr('A', 'x', 'k')",
    "CALL apoc.math.regr('C', 'k', 'id')",
    f"{SOME} CALL apoc.nodes.get([n IN some | id(n)] + elementId(some[0])) YIELD node RETURN node",
    "MATCH ()-[r]->() CALL apoc.nodes.rels([id(r), elementId(r)]) YIELD rel RETURN rel = r",
    *(
        f"{SOME} CALL apoc.nodes.cycles(some, {config}) YIELD path "
        "RETURN nodes(path)[0].id, nodes(path)[1].id, length(path)"
        for config in ["{}", "{maxDepth: 2}", "{relTypes: ['R', 'A']}", "{maxDepth: 0}"]
    ),
    *(
        f"{SOME} CALL apoc.nodes.collapse(some, {config}) YIELD from, rel, to "
        "RETURN from, type(rel), rel.count, to"
        for config in [
            "{}",
            "{properties: 'combine', selfRel: true, collapsedLabel: true}",
            "{properties: {k: 'discard', `.*`: 'overwrite'}, countMerge: false}",
        ]
    ),
    *(
        f"CALL apoc.nodes.group({arguments}) YIELD node, relationship {ENDS}"
        for arguments in [
            "['*'], ['s']",
            f"['A', 'B'], ['k', 'b'], {AGGREGATIONS}, {{selfRels: false}}",
            "['*'], ['k'], [], {orphans: false, excludeRels: 'S', filter: {`R.count_*.min`: 2}}",
        ]
    ),
]


def draw_graph(seed):
    """A key has one type: APOC reports that of whichever value it happens to meet first."""
    rng = random.Random(seed)

    def properties(number):
        return {"id": number} | {k: rng.choice(v) for k, v in VALUES.items() if rng.random() < 0.6}

    count = rng.choice([6, 30])
    nodes = [
        Node(i, rng.sample("ABC", rng.choice([0, 1, 1, 2])), properties(i)) for i in range(count)
    ]
    ends = [rng.choices(range(count), k=2) for _ in range(count * 3 // 2)]
    edges = [Relationship(*pair, rng.choice("RRSSA"), properties(i)) for i, pair in enumerate(ends)]
    return Graph(nodes, edges)


def comparable(value):
    listed("Order of sets")
    if isinstance(value, dict):
        is_incoming = value.get("direction") == "in" and len(value["labels"]) > 1
        ignored = listed("The whole schema") and "count" if is_incoming else None
        kept = {key: item for key, item in value.items() if item is not None and key != ignored}
        return {key: comparable(item) for key, item in kept.items()}
    if isinstance(value, list):
        return sorted(map(comparable, value), key=lambda item: json.dumps(item, sort_keys=True))
    return value


@pytest.mark.parametrize("seed", cases(recorded=2, live=6))
def test_descriptions_of_a_random_graph(twins, seed):
    twins.load(draw_graph(seed))
    for rule in RULES:
        twins.run(rule)
    found = []
    for statement in STATEMENTS:
        statement += " RETURN *" * ("YIELD" in statement and "RETURN" not in statement)
        sides = twins.ask(statement)
        assert "error" not in sides[0], sides[0]
        sides = [s | {"rows": [list(map(comparable, r)) for r in s.get("rows", ())]} for s in sides]
        if how := difference(*sides):
            found.append(f"{statement}\n{how}")
    assert not found, "\n\n".join(found)


@pytest.mark.parametrize(
    "call",
    [
        "apoc.meta.data.of(1)",
        "apoc.meta.graph.of()",
        "apoc.schema.nodes({labels: ['A'], excludeLabels: ['B']})",
        "apoc.nodes.get(99999)",
        "apoc.nodes.rels('x')",
        "apoc.math.regr('A', 's', 'id')",
    ],
)
def test_refusals(twins, call):
    twins.load(Graph([Node(0, ["A"], {"s": "text", "id": 1})]))
    twins.check(f"CALL {call}", words="Failed to invoke")
