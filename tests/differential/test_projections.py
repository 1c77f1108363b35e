"""Every form of projection, and every catalog operation, on generated graphs."""

import math
import random

import pytest

from tests.differential.graphs import Graph, Node, Relationship, random_graph
from tests.differential.harness import cases, listed, live_only

OLDER_VERSION = listed("Keys of an older GDS") and (
    "graphProperties",
    "writeToResultStore",
    "relationshipTypes",
)
ONE_THREAD = {"concurrency": 1}
AGGREGATIONS = ["DEFAULT", "NONE", "SINGLE", "SUM", "MIN", "MAX", "COUNT"]
NODE_VALUES = (
    "CALL gds.graph.nodeProperty.stream($name, $key, [$label], {concurrency: 1}) "
    "YIELD nodeId, propertyValue AS v RETURN nodeId, "
    + (
        listed("Missing values")
        and "CASE WHEN v = -9223372036854775808 OR v <> v THEN null ELSE v END AS v"
    )
)
ROWS = "MATCH (a)-[r]->(b) WITH a, r, b ORDER BY id(r) "
NODE_DATA = (
    "sourceNodeLabels: labels(a), targetNodeLabels: labels(b), "
    "sourceNodeProperties: a {.seed, .sparse, .vector}, "
    "targetNodeProperties: b {.seed, .sparse, .vector}"
)


def gappy_graph(seed, node_count=None):
    """Some relationships lack `w`, and a few hold NaN."""
    graph, rng = random_graph(seed, node_count, parallel=True), random.Random(seed)
    for relationship in graph.relationships[2:]:
        if (draw := rng.random()) < 0.15:
            del relationship.properties["w"]
        elif draw < 0.2:
            relationship.properties["w"] = math.nan
    for node in graph.nodes[:2]:
        node.properties["sparse"] = 1
    return graph


def small_graph(seed):
    return gappy_graph(seed, 6 + seed % 25)


def check_graph(twins, name="g", ordered=True):
    """Everything that a projection holds."""
    listing = "CALL gds.graph.list($name) YIELD "
    columns = "schema, schemaWithOrientation, nodeCount, relationshipCount, density"
    twins.check(f"{listing}{columns}, databaseLocation", {"name": name}, ignore=OLDER_VERSION)
    schema = twins.database.run(f"{listing}schema", name=name).single()[0]
    if all(len(keys) < 2 for keys in schema["relationships"].values()):
        listed("Degree distribution")
        twins.check(f"{listing}degreeDistribution", {"name": name})
    for label, keys in sorted(schema["nodes"].items()):
        for key in sorted(keys):
            twins.check(NODE_VALUES, {"name": name, "key": key, "label": label}, ordered=True)
    stream = "CALL gds.graph.relationships.stream($name, ['*'], {concurrency: 1})"
    twins.check(stream, {"name": name}, ordered=ordered)
    for kind, keys in sorted(schema["relationships"].items()):
        stream = "CALL gds.graph.relationshipProperties.stream($name, $keys, [$kind], $config)"
        parameters = {"name": name, "keys": sorted(keys), "kind": kind, "config": ONE_THREAD}
        twins.check(stream, parameters, ordered=ordered)


def random_type(rng, name):
    orientation = rng.choice(["NATURAL", "REVERSE", "UNDIRECTED"])
    aggregation = rng.choice(AGGREGATIONS)
    if (orientation, aggregation) == ("UNDIRECTED", "SINGLE"):
        aggregation = listed("Undirected SINGLE") and "MAX"
    weight = rng.choice([{}, *({"defaultValue": value} for value in (42, 0.5, math.nan))])
    counted = {"n": {"property": "*", "aggregation": "COUNT"}}
    merging = aggregation not in ("DEFAULT", "NONE")
    properties = [[], "w", ["w", "cost"], {"w": weight}, {"x": "cost", "w": weight}]
    return {
        "type": name,
        "orientation": rng.choice([orientation, orientation.lower()]),
        "aggregation": aggregation,
        "properties": rng.choice(properties + [counted | {"w": weight}] * merging),
    }


def project_natively(twins, rng):
    sparse = {
        "sparse": rng.choice([{}, *({"defaultValue": value} for value in (9, 2.0, math.nan))])
    }
    nodes = rng.choice(
        [
            "*",
            "N",
            ["B", "A"],
            {"X": "A", "N": {"properties": ["tags", sparse]}},
            [{"A": {"properties": {"s": "score"}}}, {"Y": {"label": "B", "properties": "vector"}}],
        ]
    )
    types = {name: random_type(rng, own) for name, own in zip("RST", "RS*", strict=True)}
    types = rng.choice(["*", ["S", "R"], types, types, types, types])
    listed("Stricter and looser config")  # GDS has no shared properties beside several own ones
    shared = {} if isinstance(types, dict) else {"nodeProperties": "seed"}
    twins.check(
        "CALL gds.graph.project('g', $nodes, $types, $config)",
        {
            "nodes": nodes,
            "types": types,
            "config": {"readConcurrency": 1} | shared,
        },
        then=["CALL gds.graph.list('g') YIELD configuration"],
    )


@pytest.mark.parametrize("seed", cases(recorded=8, live=20))
def test_native_projection(twins, seed):
    twins.load(small_graph(seed))
    project_natively(twins, random.Random(seed))
    check_graph(twins)


@pytest.mark.parametrize("seed", cases(recorded=2, live=3))
@pytest.mark.parametrize(
    "query",
    [
        f"{ROWS}RETURN gds.graph.project('g', a, b, {{{NODE_DATA}, relationshipType: type(r), "
        "relationshipProperties: r {.w, .cost}}, {undirectedRelationshipTypes: ['R']})",
        f"{ROWS}RETURN gds.alpha.graph.project('g', a, b, {{{NODE_DATA}}}, "
        "{relationshipType: type(r), properties: r {.w}}, {readConcurrency: 1})",
        f"{ROWS}RETURN gds.graph.project('g', id(b) * 1000, CASE WHEN r.cost > 1 THEN id(a) END)",
        "CALL gds.graph.project.cypher('g', 'MATCH (n:A|B) RETURN id(n) AS id, labels(n) AS "
        f"labels, n.score AS score ORDER BY score, id', '{ROWS}RETURN id(a) AS source, id(b) AS "
        "target, type(r) AS type, r.w AS w', {validateRelationships: false, readConcurrency: 1})",
    ],
    ids=["aggregation", "older name", "integers", "two queries"],
)
def test_cypher_projection(twins, query, seed):
    twins.load(small_graph(seed))
    twins.check(query, then=["CALL gds.graph.list('g') YIELD configuration"])
    check_graph(twins)


@live_only
@pytest.mark.parametrize("seed", cases(recorded=0, live=1))
def test_order_in_a_large_projection(twins, seed):
    twins.load(random_graph(seed, 10_500, shape="sparse", parallel=True, gaps=True))
    twins.run(
        "CALL gds.graph.project('g', ['B', 'A'], {S: {}, R: {orientation: 'UNDIRECTED'}}, "
        "{readConcurrency: 1, nodeProperties: 'seed', relationshipProperties: 'w'})"
    )
    check_graph(twins)


@pytest.mark.parametrize("seed", cases(recorded=6, live=10))
def test_types_are_visited_in_the_same_order(twins, seed):
    rng = random.Random(seed)
    letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ_é"
    names = list({"".join(rng.sample(letters, 4)): 0 for _ in range(rng.randint(2, 12))})
    twins.load(Graph([Node(0, [], {})], [Relationship(0, 0, name, {}) for name in names]))
    twins.run("CALL gds.graph.project('g', '*', $names)", {"names": names})
    twins.check("CALL gds.graph.relationships.stream('g')", ordered=True)


UNDIRECTED = "graph.relationships.toUndirected('g', {mutateRelationshipType: 'X', "
COLLAPSE = "collapsePath.mutate('g', {mutateRelationshipType: 'X', concurrency: 1, pathTemplates: "
WHOLE = (
    "CALL gds.graph.project('g', ['N', 'A', 'B'], ['R', 'S'], "
    "{nodeProperties: ['seed', 'score'], relationshipProperties: 'w', readConcurrency: 1})"
)


@pytest.mark.parametrize("seed", cases(recorded=1, live=1))
@pytest.mark.parametrize(
    "change",
    [
        "graph.nodeProperties.drop('g', ['score', 'other'], {failIfMissing: false})",
        "graph.relationships.drop('g', 'S')",
        "graph.nodeLabel.mutate('g', 'X', {nodeFilter: 'n.seed > 3 AND NOT n:B'})",
        "graph.nodeLabel.mutate('g', 'A', {nodeFilter: 'n.score < 4.0'})",
        "graph.relationships.indexInverse('g', {relationshipTypes: 'R'})",
        UNDIRECTED + "relationshipType: 'R'})",
        UNDIRECTED + "relationshipType: 'R', aggregation: 'SUM'})",
        UNDIRECTED + "relationshipType: 'S', aggregation: 'MIN'})",
        COLLAPSE + "[['R', 'S'], ['R']]})",
        COLLAPSE + "[['R', 'R', 'R']], allowSelfLoops: true})",
        "degree.mutate('g', {mutateProperty: 'x', nodeLabels: ['A'], relationshipTypes: ['R']}) "
        "YIELD nodePropertiesWritten",
    ],
)
def test_changing_a_projection(twins, change, seed):
    twins.load(small_graph(seed + 5))
    twins.run(WHOLE)
    twins.check(f"CALL gds.{change}")
    check_graph(twins, ordered=not change.startswith(UNDIRECTED))


@pytest.mark.parametrize("seed", cases(recorded=1, live=4))
@pytest.mark.parametrize(
    "filters", ["'n:A OR n.seed >= 6', 'r:S OR r.w > 1.0'", "'degree(\"R\") > 0', '*'"]
)
def test_filter(twins, filters, seed):
    twins.load(random_graph(seed, 20))
    twins.run(WHOLE)
    twins.check(f"CALL gds.graph.filter('h', 'g', {filters}, {{concurrency: 1}})")
    check_graph(twins, "h")
    twins.check("CALL gds.graph.drop('h') YIELD configuration AS c RETURN c.nodeProjection")


@pytest.mark.parametrize("seed", cases(recorded=1, live=3))
def test_writing_back(twins, seed):
    twins.load(random_graph(seed, 12))
    twins.run(WHOLE)
    for write in (
        "nodeProperties.write('g', [{seed: 'x'}, 'score'], ['A'])",
        "nodeLabel.write('g', 'X', {nodeFilter: 'n.seed < 7'})",
        "relationship.write('g', 'R', 'w')",
        "relationshipProperties.write('g', 'S', ['w'])",
    ):
        twins.check(f"CALL gds.graph.{write}", ignore=OLDER_VERSION)
    twins.check("MATCH (n) RETURN n", then=["MATCH ()-[r]->() RETURN r"])


def native(nodes="'*'", types="'*'", config="{}"):
    return f"CALL gds.graph.project('h', {nodes}, {types}, {config})"


def aggregating(arguments):
    return f"{ROWS}RETURN gds.graph.project('h', {arguments})"


def two_queries(nodes):
    return f"CALL gds.graph.project.cypher('h', '{nodes}', 'RETURN 0 AS source, 1 AS target')"


REFUSALS = {
    WHOLE: "A graph with name 'g' already exists",
    native("'Nope'"): "one or more labels not found",
    native("''"): "An empty node projection was given",
    native(types="'Nope'"): "one or more relationship types not found",
    native(config="{nodeProperties: 'nope'}"): "Node properties not found",
    native(config="{nodeProperties: 'w'}"): "Cannot infer type of property",
    native(config="{nodeProperties: ['seed', 'seed']}"): "Duplicate",
    native(config="{nodeProperties: {sparse: {defaultValue: 0.5}}}"): "Cannot safely convert",
    native(config="{relationshipProperties: 'nope'}"): "Relationship properties not found",
    native(config="{relationshipProperties: {w: {defaultValue: 'x'}}}"): "String",
    native("{A: {properties: {x: 'seed'}}, B: {properties: {x: 'score'}}}"): "conflicting",
    native("'A'", config="{validateRelationships: true}"): "Failed to load a relationship because",
    native(types="{R: {orientation: 'x'}}"): "is not supported",
    native(types="{R: {orientation: 'UNDIRECTED', indexInverse: true}}"): "inverse indexed",
    native(types="{R: {properties: '*'}}"): "property key can only be used",
    native(types="{X: {type: '*', properties: {w: {aggregation: 'SUM'}, cost: {}}}}"): (
        "Multiple relationships between the same pair of nodes"
    ),
    native(types="{R: {aggregation: 'NONE', properties: {w: {aggregation: 'SUM'}, cost: {}}}}"): (
        "Conflicting relationship property aggregations"
    ),
    aggregating("'x', b"): "String",
    aggregating("-1, b"): "negative id",
    aggregating("a, b, {foo: 1}"): "Unexpected configuration key: foo",
    aggregating("a, b, {relationshipType: ''}"): "cannot be empty",
    aggregating("a, b, {sourceNodeLabels: 'A'}"): "targetNodeLabels",
    aggregating("a, b, {properties: {}}"): "is now called",
    aggregating("a, b, {sourceNodeProperties: a {.nope}, targetNodeProperties: null}"): (
        "Cannot infer type of property"
    ),
    aggregating("a, b, {}, {undirectedRelationshipTypes: ['R']}"): "undirectedRelationshipTypes",
    two_queries("MATCH (n:Nope) RETURN id(n) AS id"): "Node-Query returned no nodes",
    two_queries("RETURN 0 AS id"): "because its target-node with id 1 is not part",
    two_queries("RETURN 0 AS x"): r"required column\(s\) not found",
    two_queries("CREATE (n) RETURN id(n) AS id"): "must be read only",
    two_queries("nonsense"): "Invalid input",
    "CALL gds.graph.drop(['g', 'h'])": "Graph with name `h` does not exist on database `neo4j`",
    "CALL gds.graph.exists('')": "can not be null or blank",
    "CALL gds.graph.list('')": "can not be null or blank",
    "CALL gds.graph.nodeProperty.stream('g', 'nope')": r"property key\(s\)",
    "CALL gds.graph.relationshipProperty.stream('g', 'nope')": "nope",
    "CALL gds.graph.relationships.drop('g', 'X')": "X",
    "CALL gds.graph.filter('h', 'g', 'n:X', '*')": "Unknown label `X`",
    f"CALL gds.{UNDIRECTED}relationshipType: '*'}})": "Available",
}


def test_refusals(twins):
    twins.load(random_graph(1, 12, parallel=True))
    twins.run(WHOLE)
    found = [twins.difference(query, words=words) for query, words in REFUSALS.items()]
    assert not any(found), "\n\n".join(filter(None, found))


def test_small_things(twins):
    twins.load(random_graph(2, 5, gaps=False))
    twins.run(WHOLE)
    for query in (
        "CALL gds.graph.exists(' g') YIELD exists",
        "CALL gds.graph.list('nope')",
        "CALL gds.graph.drop('nope', false)",
        "CALL gds.graph.nodeProperties.stream('g', [])",
        "CALL gds.graph.nodeProperties.stream('g', ['seed', 'score'], 'A')",
        "CALL gds.degree.stream('g', {nodeLabels: []})",
        "RETURN gds.util.nodeProperty('g', 1.0, 'seed'), gds.util.asNodes([0, 99999])",
        "UNWIND [] AS a RETURN gds.graph.project('h', a)",
        native(
            types="{R: {properties: {seed: {defaultValue: 1}, `*`: {aggregation: 'COUNT'}}, "
            "aggregation: 'SUM'}, S: {properties: {seed: 'w'}}}"
        ),
        "CALL gds.graph.relationshipProperties.stream('h', ['seed', '*'])",
    ):
        twins.check(query)
