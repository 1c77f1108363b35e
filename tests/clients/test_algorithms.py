"""Every algorithm that the server lists, in every mode, through the client.

The 2.x client spells out its own defaults and checks each result against a model. Both clients
must give what the same call gives in plain Cypher.
"""

import functools
import inspect
import re

import neo4j
import pandas as pd
import pytest
from conftest import AUTH, CLIENT, serving

MODES = ("stream", "stats", "mutate", "write")
UNDIRECTED = """
    articulationPoints bridges cliqueCounting kSpanningTree kcore leiden localClusteringCoefficient
    prizeSteinerTree spanningTree splitRelationships triangleCount triangles
"""
# Where 2.x's name is not the procedure's own in snake case. None: it has no such endpoint.
ENDPOINTS = {
    "influenceMaximization.celf": "influence_maximization_celf",
    "splitRelationships": None,
}


def required_config(ids):
    source, target = {"sourceNode": ids["Al"]}, {"targetNode": ids["Flo"]}
    weights, targets = {"relationshipWeightProperty": "weight"}, {"targetNodes": [ids["Flo"]]}
    flow = {"sourceNodes": [ids["Al"]], "capacityProperty": "weight"} | targets
    filters = {"sourceNodeFilter": "Person", "targetNodeFilter": "Person"}
    place = {"latitudeProperty": "age", "longitudeProperty": "age"}
    return {
        "allShortestPaths.delta": source,
        "allShortestPaths.dijkstra": source,
        "bellmanFord": source,
        "bfs": source,
        "collapsePath": {"pathTemplates": [["KNOWS", "KNOWS"]]},
        "conductance": {"communityProperty": "team"},
        "dfs": source,
        "fastRP": {"embeddingDimension": 4},
        "hashgnn": {"iterations": 1, "embeddingDensity": 2, "featureProperties": ["flags"]},
        "hdbscan": {"nodeProperty": "place", "samples": 2, "minClusterSize": 2},
        "influenceMaximization.celf": {"seedSetSize": 2},
        "kSpanningTree": source | {"k": 3},
        "kmeans": {"nodeProperty": "place", "k": 2},
        "knn": {"nodeProperties": ["place"]},
        "knn.filtered": {"nodeProperties": ["place"]} | filters,
        "maxFlow": flow,
        "maxFlow.minCost": flow | {"costProperty": "weight"},
        "modularity": {"communityProperty": "team"},
        "node2vec": {"embeddingDimension": 2, "walkLength": 3, "walksPerNode": 1},
        "nodeSimilarity.filtered": filters,
        "prizeSteinerTree": {"prizeProperty": "age"} | weights,
        "randomWalk": {"randomSeed": 1},
        "scaleProperties": {"nodeProperties": ["age"], "scaler": "MinMax"},
        "shortestPath.astar": source | target | place,
        "shortestPath.dijkstra": source | targets,
        "shortestPath.yens": source | target | {"k": 2},
        "sllpa": {"maxIterations": 3},
        "spanningTree": source | weights,
        "splitRelationships": {
            "holdoutFraction": 0.3,
            "negativeSamplingRatio": 1.0,
            "holdoutRelationshipType": "HELD",
            "remainingRelationshipType": "LEFT",
        },
        "steinerTree": source | targets | weights,
    }


def output_config(algorithm, mode):
    if mode not in ("mutate", "write") or algorithm == "splitRelationships":
        return {}
    new_type, new_property = {f"{mode}RelationshipType": "NEW"}, {f"{mode}Property": "new"}
    if re.match(r"(allS|s)hortestPath|bellmanFord|[bd]fs|collapsePath", algorithm):
        return new_type
    if re.match(r"knn|nodeSimilarity|maxFlow|spanningTree|(prizeS|s)teinerTree", algorithm):
        return new_type | new_property
    return new_property


@functools.cache
def listed_procedures():
    with serving() as uri, neo4j.GraphDatabase.driver(uri, auth=AUTH) as driver:
        rows = driver.execute_query("CALL gds.list() YIELD name, type").records
    return [name.removeprefix("gds.") for name, kind in rows if kind == "procedure"]


def algorithm_procedures():
    names = [
        name
        for name in listed_procedures()
        if (name.endswith(MODES) or name == "triangles")
        and not name.startswith(("alpha.", "beta.", "graph."))
    ]
    assert len(names) > 140
    return names


pytestmark = pytest.mark.parametrize("procedure", algorithm_procedures())


def squashed(name):
    return name.replace("_", "").lower()


def member(owner, name):
    """The attribute that has this name, but for case and underscores."""
    found = [own for own in dir(owner) if squashed(own) == squashed(name) and own[0] != "_"]
    return getattr(owner, found[0]) if found else None


def method_of(gds, procedure):
    """The 2.x client's method for a procedure."""
    for name, endpoint in ENDPOINTS.items():
        if procedure.startswith(name):
            if endpoint is None:
                pytest.skip("the client has no such endpoint")
            procedure = procedure.replace(name, endpoint)
    path = re.sub(r"\.\w+\.estimate", ".estimate", procedure).split(".")
    return functools.reduce(member, path, gds)


def call(gds, procedure, graph, config):
    if CLIENT == 1:
        return functools.reduce(getattr, procedure.split("."), gds)(graph, **config)
    method, estimating = method_of(gds, procedure), procedure.endswith(".estimate")
    if method is None and estimating:
        return None
    names = {squashed(name): name for name in inspect.signature(method).parameters}
    given = {key: value for key, value in config.items() if not estimating or key.lower() in names}
    return method(graph, **{names[key.lower()]: value for key, value in given.items()})


def comparable(row):
    """Without times and the echoed configuration, and with a path as its nodes."""
    return {
        squashed(key): [node.element_id for node in value.nodes]
        if hasattr(value, "relationships")
        else value
        for key, value in row.items()
        if not re.search("millis|configuration", key, re.IGNORECASE)
    }


@pytest.fixture
def setting(procedure, project, ids):
    algorithm, _, mode = procedure.rpartition(".") if "." in procedure else (procedure, "", "")
    orientation = "UNDIRECTED" if algorithm in UNDIRECTED.split() else "NATURAL"
    config = required_config(ids).get(algorithm, {}) | output_config(algorithm, mode)
    return project("people", orientation), config


def test_the_client_gives_what_cypher_gives(gds, driver, procedure, setting):
    graph, config = setting
    with driver.session() as session, session.begin_transaction() as transaction:
        result = transaction.run(f"CALL gds.{procedure}('people', $config)", config=config)
        expected = [comparable(record) for record in result]
        transaction.rollback()
    result = call(gds, procedure, graph, config)
    if isinstance(result, pd.DataFrame):
        rows = result.to_dict("records")
    else:
        rows = [result.to_dict() if CLIENT == 1 else result.model_dump()]
    rows = list(map(comparable, rows))
    assert len(rows) == len(expected) > 0
    for row, wanted in zip(rows, expected, strict=True):
        assert row == {key: wanted[key] for key in row}


def test_estimate(gds, procedure, setting):
    if f"{procedure}.estimate" not in listed_procedures():
        pytest.skip("GDS has no such estimate")
    if (estimate := call(gds, f"{procedure}.estimate", *setting)) is None:
        pytest.skip("the client has no such estimate")
    row = comparable(estimate.to_dict() if CLIENT == 1 else estimate.model_dump())
    assert row["nodecount"] == 6
    assert 0 <= row["bytesmin"] <= row["bytesmax"]


if CLIENT == 2:  # 1.x passes on whatever it is given

    def test_the_server_knows_every_optional_parameter(gds, procedure, setting):
        graph, config = setting
        unknown = []
        for name, parameter in inspect.signature(method_of(gds, procedure)).parameters.items():
            if parameter.default is None and squashed(name) not in map(squashed, config):
                with pytest.raises(neo4j.exceptions.ClientError) as raised:
                    call(gds, procedure, graph, config | {squashed(name): b"fits no key"})
                if "Unexpected configuration key" in raised.value.message:
                    unknown.append(name)
        assert not unknown
