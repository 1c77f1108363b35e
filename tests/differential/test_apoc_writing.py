"""APOC's refactorings, and its procedures that run Cypher: their rows and the graph afterwards.

The server reuses ids, so nodes are told apart by their property `id`.
"""

# ruff: noqa: E501
import random

import pytest

from tests.differential.graphs import Graph
from tests.differential.harness import cases

SETUP = """
CREATE (a:A {id: 'a', k: 1, l: [1, 2], s: 'x', same: 1}), (d:D {id: 'd', f: 1.5}),
(b:B {id: 'b', k: 2, l: [2, 3], t: 'y', same: 1}), (c:C {id: 'c', k: 'z', l: 1}), (e:E {id: 'e'}),
(a)-[:R {w: 1}]->(b), (b)-[:Q {w: 2}]->(a), (a)-[:R {x: 3}]->(d), (b)-[:R {y: 4}]->(d),
(d)-[:S {w: 5}]->(c), (b)-[:L {w: 6}]->(b), (a)-[:M {w: 7}]->(a), (c)-[:T {w: 8, z: 1}]->(e)
"""
BIND = "MATCH (a:A)-[r:R]->(b:B), p = (d:D)-[s]->(c:C)-->(e:E) "
AFTERWARDS = [
    "MATCH (x) RETURN apoc.coll.sort(labels(x)), properties(x)",
    "MATCH (x)-[r]->(y) RETURN x.id, type(r), properties(r), y.id",
]
MERGED = "YIELD node RETURN properties(node)"
CHANGED = "YIELD output, error RETURN properties(output), error"
UPDATED = "YIELD property, oldValue, newValue RETURN *"
RENAMED = "YIELD batches, total, committedOperations, failedOperations, constraints, indexes"
CALLS = (
    f"""
apoc.refactor.mergeNodes([a, b]) {MERGED}
apoc.refactor.mergeNodes([c, b, a, b], {{properties: 'discard'}}) {MERGED}
apoc.refactor.mergeNodes([a, b], {{mergeRels: true}}) {MERGED}
apoc.refactor.mergeNodes([a, b], {{mergeRels: true, produceSelfRel: false}}) {MERGED}
apoc.refactor.mergeNodes([a, b], {{mergeRels: true, produceSelfRel: false, preserveExistingSelfRels: false}}) {MERGED}
apoc.refactor.mergeNodes([a, b, c], {{properties: {{id: 'discard', `.*`: 'combine'}}}}) {MERGED}
apoc.refactor.mergeNodes([a, b], {{properties: {{same: 'combine'}}, singleElementAsArray: true}}) {MERGED}
apoc.refactor.mergeNodes([a], {{mergeRels: true}}) {MERGED}
apoc.refactor.mergeNodes([]) {MERGED}
apoc.refactor.mergeNodes([a, null]) {MERGED}
apoc.refactor.mergeRelationships([r, s]) YIELD rel RETURN 1
apoc.create.relationship(a, 'N', {{w: 9, z: 1}}, b) YIELD rel AS new CALL apoc.refactor.mergeRelationships([r, new]) YIELD rel RETURN properties(rel)
apoc.refactor.cloneNodes([a, b], true, ['l', 'w']) {CHANGED}
apoc.refactor.cloneNodes([]) {CHANGED}
apoc.refactor.cloneSubgraph([a, b]) {CHANGED}
apoc.refactor.cloneSubgraph([a, b, d], [r, s], {{standinNodes: [[a, c]], skipProperties: ['w']}}) {CHANGED}
apoc.refactor.cloneSubgraphFromPaths([p, p]) YIELD output RETURN count(*)
apoc.create.relationship(a, 'N', {{w: 9}}, e) YIELD rel CALL apoc.refactor.extractNode([rel], ['X'], 'OUT', 'IN') {CHANGED}
apoc.refactor.collapseNode([c], 'N') {CHANGED}
apoc.refactor.collapseNode(d, 'N') YIELD output, error RETURN output, error IS NULL
apoc.refactor.invert(r) {CHANGED}
apoc.refactor.to(r, e) {CHANGED}
apoc.refactor.to(r, null) {CHANGED}
apoc.refactor.from(r, e) {CHANGED}
apoc.refactor.setType(r, 'a b') {CHANGED}
apoc.refactor.setType(null, 'N') {CHANGED}
apoc.refactor.normalizeAsBoolean(a, 'k', [1], [0]) CALL apoc.refactor.normalizeAsBoolean(r, 'w', [2], [1.0]) RETURN 1
apoc.refactor.categorize('k', 'HAS', true, 'K', 'name', [], 10) RETURN 1
apoc.refactor.deleteAndReconnect(p, [c]) YIELD nodes, relationships RETURN size(nodes), size(relationships)
apoc.refactor.deleteAndReconnect(p, [c], {{relationshipSelectionStrategy: 'outgoing'}}) YIELD nodes RETURN 1
apoc.refactor.deleteAndReconnect(p, [c], {{relationshipSelectionStrategy: 'merge'}}) YIELD nodes RETURN 1
apoc.refactor.deleteAndReconnect(p, [e]) YIELD nodes RETURN size(nodes)
apoc.nodes.link([a, b, a, c], 'R', {{avoidDuplicates: true}}) CALL apoc.nodes.link([c, d, c, d], 'X') RETURN 1
apoc.nodes.link([], 'X') RETURN 1
apoc.atomic.add(a, 'k', 2.7) {UPDATED}
apoc.atomic.add(a, 'absent', 2) {UPDATED}
apoc.atomic.add({{k: 1}}, 'k', 2) {UPDATED}
apoc.atomic.subtract(d, 'f', 2) {UPDATED}
apoc.atomic.concat(r, 'w', 'y') {UPDATED}
apoc.atomic.insert(a, 'l', 9, 5) {UPDATED}
apoc.atomic.insert(a, 'k', 0, 5) {UPDATED}
apoc.atomic.remove(a, 'l', 0) {UPDATED}
apoc.atomic.remove(a, 'l', 2) {UPDATED}
apoc.atomic.update(a, 'k', 'n.k * 3 + n.same') {UPDATED}
apoc.lock.all([a], [r]) CALL apoc.lock.nodes([a]) CALL apoc.lock.rels([]) RETURN 1
apoc.lock.read.nodes([a]) CALL apoc.lock.read.rels([r]) RETURN 1
apoc.create.node(['X', null], {{a: [], b: null}}) {MERGED}
apoc.create.vNode(['X', 'X'], {{a: null, b: {{c: 1}}}}) YIELD node RETURN labels(node), node.b, id(node) < 0
apoc.create.vNodes(['X'], [{{a: 1}}, {{}}]) YIELD node RETURN node.a
apoc.create.vRelationship(a, 'V', {{w: 1}}, b) YIELD rel RETURN type(rel), id(rel) < 0
apoc.create.virtualPath(['X'], {{a: 1}}, 'V', {{}}, [], {{}}) YIELD from, rel, to RETURN from.a, type(rel), labels(to)
apoc.create.clonePathToVirtual(p) YIELD path RETURN [n IN nodes(path) | id(n) < 0], length(path)
apoc.create.clonePathsToVirtual([p, p]) YIELD path RETURN [x IN relationships(path) | type(x)]
apoc.case([false, 'RETURN 1 AS x', true, 'RETURN k AS y'], 'RETURN 3', {{k: 2}}) YIELD value RETURN value
apoc.case([false, 'RETURN 1 AS x']) YIELD value RETURN value
apoc.case([null, 'RETURN 1 AS x']) YIELD value RETURN value
apoc.case([false]) YIELD value RETURN value
apoc.do.case([false, ''], 'SET n.k = 5 RETURN n.k AS k', {{n: a}}) YIELD value RETURN value
""".strip()
    .replace("RETURN *", "RETURN property, oldValue, newValue")
    .splitlines()
)
STATEMENTS = f"""
CALL apoc.refactor.rename.label('A', 'a b') {RENAMED}
CALL apoc.refactor.rename.type('R', 'Z', [], {{batchSize: 2}}) {RENAMED}
CALL apoc.refactor.rename.nodeProperty('s', 'k') {RENAMED}
CALL apoc.refactor.rename.typeProperty('absent', 'k') {RENAMED}
MATCH (n:A|D) WITH collect(n) AS l CALL apoc.refactor.rename.nodeProperty('k', 'z', l) YIELD total RETURN total
MATCH (n:A|B) WITH collect(n) AS l CALL apoc.nodes.delete(l, 1) YIELD value RETURN value
CALL apoc.periodic.commit('MATCH (n) WITH n LIMIT $l DETACH DELETE n RETURN count(*)', {{l: 3}})
CALL apoc.periodic.commit('MATCH (n) DETACH DELETE n RETURN count(*)')
CALL apoc.periodic.commit('MATCH (n) WITH n LIMIT 1 SET n.x = 1 RETURN 1 / 0') YIELD updates, failedBatches
CALL apoc.periodic.truncate()
CALL apoc.cypher.runMany('CREATE (n:X {{k: $k}}) RETURN n.k AS k;\\nUNWIND [1, 2] AS i RETURN i;', {{k: 1}})
CALL apoc.cypher.runManyReadOnly('RETURN 1 AS a;\\nRETURN 2 AS b', {{}}, {{statistics: false}})
CALL apoc.cypher.runTimeboxed('UNWIND [1, $k] AS i RETURN i', {{k: 3}}, 20000)
CALL apoc.cypher.runSchema('RETURN k', {{k: 3}})
UNWIND [1, 0, 2] AS i CALL (i) {{ CREATE (:X {{k: 2 / i}}) }} IN TRANSACTIONS OF 1 ROW ON ERROR RETRY FOR 1 SECONDS THEN CONTINUE REPORT STATUS AS s RETURN s.committed
UNWIND [1, 0, 2] AS i CALL (i) {{ CREATE (:X {{k: 2 / i}}) }} IN TRANSACTIONS OF 1 ROW ON ERROR RETRY 2.5 SEC THEN BREAK
UNWIND [1, 0, 2] AS i CALL (i) {{ CREATE (:X {{k: 2 / i}}) }} IN TRANSACTIONS OF 1 ROW ON ERROR RETRY RETURN i
CALL () {{ CREATE () }} IN TRANSACTIONS ON ERROR RETRY -1 SECOND
CALL () {{ CREATE () }} IN TRANSACTIONS ON ERROR RETRY REPORT STATUS AS s RETURN s
WITH 1 AS x CALL () {{ CREATE () }} IN TRANSACTIONS ON ERROR RETRY x SECONDS
""".strip().splitlines()


def check(twins, statement, setup=SETUP):
    twins.load(Graph([], []))
    twins.check(setup)
    ignore = ["runtime", "time"]
    twins.check(statement, then=AFTERWARDS, ignore=ignore, counters=False, may_fail=True)


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[:60])
def test_a_call(twins, call):
    check(twins, f"{BIND}CALL {call}")


@pytest.mark.parametrize("statement", STATEMENTS, ids=lambda statement: statement[:60])
def test_a_statement(twins, statement):
    check(twins, statement)


@pytest.mark.parametrize("seed", cases(recorded=3, live=8))
def test_merging_many_groups(twins, seed):
    """Which of several parallel relationships comes first is not promised, so all agree."""
    rng = random.Random(seed)
    links = [[rng.randrange(40), rng.randrange(40)] for _ in range(120)]
    setup = f"""UNWIND range(0, 39) AS i CREATE (n:N:$('L' + i % 3) {{id: i, g: i * i % 13}})
        SET n['k' + i % 4] = i WITH count(*) AS made UNWIND {links} AS l
        MATCH (a:N {{id: l[0]}}), (b:N {{id: l[1]}}) CREATE (a)-[:$('T' + l[0] % 2) {{w: 1}}]->(b)"""
    policy = rng.choice(["'discard'", "'overwrite'", "{id: 'discard', `k.`: 'combine'}"])
    flags = "".join(f", {key}: {rng.random() < 0.6}" for key in ("mergeRels", "produceSelfRel"))
    statement = f"""MATCH (n:N) WITH n ORDER BY n.id WITH n.g AS g, collect(n) AS nodes
        CALL apoc.refactor.mergeNodes(nodes, {{properties: {policy}{flags}}}) {MERGED}"""
    check(twins, statement, setup)


def test_categorising(twins):
    check(twins, "CREATE CONSTRAINT names FOR (k:K) REQUIRE k.name IS UNIQUE")
    categorize = "CALL apoc.refactor.categorize('same', 'HAS', false, 'K', 'name', ['s'], 10)"
    twins.check(categorize, then=AFTERWARDS, counters=False)
    twins.check("DROP CONSTRAINT names")
