"""What all algorithms share, for each that is declared: columns, config keys, and refusals."""

import math
import re

import pytest

from minigds.registry.config import REQUIRED
from tests.differential.graphs import random_graph
from tests.differential.harness import listed, live_only
from tests.procedures.gds.test_every_algorithm import (
    ALGORITHMS,
    DIRECTED_ONLY,
    NEEDED,
    OWN,
    options,
)

NAMES = sorted(name for name in ALGORITHMS if name.startswith("gds."))
VALUES = NEEDED | {
    "communityProperty": "seed",
    "nodeProperties": ["score"],
    "nodeProperty": "vector",
    "prizeProperty": "score",
    "latitudeProperty": "latitude",
    "longitudeProperty": "longitude",
}
WEIGHTS = {"capacityProperty": "capacity", "costProperty": "cost"}
NOT_COMPARED = (
    listed("Keys of an older GDS") and "writeToResultStore",
    *(listed("Echoed Java objects") and ("nodeProperties", "sourceNodeFilter", "targetNodeFilter")),
)


def project(twins, name="gds.wcc"):
    twins.run(
        "CALL gds.graph.project('g', ['N', 'A'], {R: {orientation: $way}}, {readConcurrency: 1, "
        "relationshipProperties: ['capacity', 'cost'], "
        "nodeProperties: ['seed', 'score', 'vector', 'latitude', 'longitude']})",
        {"way": "NATURAL" if name in DIRECTED_ONLY else "UNDIRECTED"},
    )


@pytest.fixture
def loaded(twins):
    twins.load(random_graph(3, 14, shape="acyclic", gaps=False, loops=False, parallel=False))
    return twins


def least_config(name, mode):
    own = options(name, mode)
    config = {o.key: VALUES[o.key] for o in own if o.default is REQUIRED}
    config |= {o.key: WEIGHTS[o.key] for o in own if o.key in WEIGHTS}
    if name == "gds.sllpa" and mode == "write":
        config["writeProperty"] = "written"  # the server fails on its own default
    if any(o.key == "relationshipTypes" for o in own):
        config["relationshipTypes"] = ["R"]
    return config | OWN.get(name, {})


def modes(name):
    return [mode for mode in ALGORITHMS[name].modes if f"{name}.{mode}" != "gds.dfs.stats"]


def shape(outcome):
    """The columns, the type or keys of each, and the whole of the `configuration`."""
    if "error" in outcome:
        return outcome["error"], outcome["message"]
    row = dict(zip(outcome["columns"], next(iter(outcome["rows"]), ()), strict=False))
    config = row.pop("configuration", {})
    kinds = {k: sorted(v) if isinstance(v, dict) else type(v) for k, v in row.items()}
    return outcome["columns"], kinds, repr(sorted_keys(config)), outcome["counters"]


def sorted_keys(value):
    return sorted((k, sorted_keys(v)) for k, v in value.items()) if type(value) is dict else value


@pytest.mark.parametrize("name", NAMES)
def test_every_mode_has_the_same_columns_and_configuration(loaded, name):
    project(loaded, name)
    for mode in sorted(modes(name), key="mutate".__eq__):
        parameters = {"config": least_config(name, mode)}
        call = f"CALL {f'{name}.{mode}'.rstrip('.')}('g', $config)"
        theirs, ours = loaded.ask(call, parameters, ignore=NOT_COMPARED)
        assert shape(ours) == shape(theirs), mode
        if mode == "mutate":
            loaded.check(call, parameters, words="already exist")


def test_signatures(twins):
    query = "CALL gds.list() YIELD name, signature, type WHERE type = 'procedure' RETURN *"
    # The server shows a default string without its quotes, and checks some types later.
    theirs, ours = (
        {name: text.replace('"', "").replace("STRING | MAP", "ANY") for name, text, _ in rows}
        for rows in (outcome["rows"] for outcome in twins.ask(query))
    )
    own_defaults_or_types = {"gds.graph.list", "gds.listProgress"}
    shared = (theirs.keys() & ours.keys()) - own_defaults_or_types
    assert len(shared) > 350
    assert {name: ours[name] for name in shared} == {name: theirs[name] for name in shared}


REFUSALS = {
    "wcc.stream('x')": "Graph with name `x` does not exist on database `neo4j`",
    "wcc.stream('g', {treshold: 1})": "Unexpected configuration key: treshold.*threshold",
    "wcc.stream('g', {foo: 1, bar: 2})": "Unexpected configuration keys: bar, foo",
    "wcc.stream('g', {writeProperty: 'x'})": "Unexpected configuration key: writeProperty",
    "wcc.stream('g', {nodeLabels: ['X']})": r"Could not find the specified `nodeLabels` of \['X'\]",
    "wcc.stream('g', {nodeLabels: 'A'})": "must be of type `List` but was `String`",
    "wcc.stream('g', {relationshipTypes: ['X']})": "Could not find the specified `relationshipT",
    "wcc.stream('g', {relationshipWeightProperty: 'x'})": "`x` not found in relationship types",
    "wcc.stream('g', {seedProperty: 'x'})": "Seed property `x` not found in graph",
    "wcc.stream('g', {concurrency: 0})": "`0`",
    "wcc.mutate('g', {})": "No value specified for the mandatory configuration parameter",
    "wcc.write('g', {writeProperty: ''})": "No value specified for the mandatory configuration",
    "wcc.write('g', {writeProperty: 'x '})": "must not end or begin with whitespace",
    "wcc.mutate('g', {mutateProperty: 'seed'})": "`seed` already exists in the in-memory graph",
    "pageRank.stream('g', {dampingFactor: 1.0})": "must be within the range",
    "pageRank.stream('g', {maxIterations: 2.5})": "must be of type `Integer`",
    "bfs.stream('g', {sourceNode: 99})": "sourceNode nodes do not exist in the in-memory graph",
    "bfs.stream.estimate('g', {sourceNode: 99})": "sourceNode nodes do not exist",
    "wcc.stream.estimate('g', {seedProperty: 'x'})": "not found",
    "wcc.stream.estimate(1, {})": "to be of type String or Map",
    "wcc.stream('g') YIELD x": "Unknown procedure output: `x`",
    "nope('g')": "There is no procedure with the name `gds.nope` registered for this database",
}


def test_refusals(loaded):
    project(loaded)
    found = [loaded.difference(f"CALL gds.{call}", words=w) for call, w in REFUSALS.items()]
    assert not any(found), "\n\n".join(filter(None, found))


def test_estimates(loaded):
    project(loaded)
    for graph in "'g'", "{nodeProjection: '*', relationshipProjection: 'R'}":
        loaded.check(
            f"CALL gds.wcc.stream.estimate({graph}, {{}}) YIELD nodeCount, relationshipCount, "
            "mapView RETURN nodeCount, relationshipCount, [part IN mapView.components | part.name]"
        )


def test_a_whole_float_names_a_node(loaded):
    project(loaded)
    loaded.check("CALL gds.bfs.stream('g', {sourceNode: 1.0, maxDepth: 0}) YIELD sourceNode")


EDGE_VALUES = (0, -1, 2, 0.5, 1.0, math.inf, "x")
# We refuse values that would make a run do nothing or give nonsense, and take any thread count.
ALLOWED = listed("Stricter and looser config") and re.compile(
    "must be (at least 1|finite|positive)|at least one iteration|was `Infinity`, but must be within"
    "|'concurrency' is equal to 1|override the username"
)


@live_only
@pytest.mark.parametrize("name", [name for name in NAMES if ALGORITHMS[name].estimates])
def test_numeric_keys_take_the_same_values(loaded, name):
    """Estimates check a config without running it."""
    project(loaded, name)
    mode, found = modes(name)[0], []
    call = f"CALL {name}.{mode}.estimate('g', $config) YIELD nodeCount"
    for option in options(name, mode):
        if option.type in ("Integer", "Float", "Number") and option.key != "concurrency":
            for value in EDGE_VALUES:
                config = least_config(name, mode) | {option.key: value}
                difference = loaded.difference(call, {"config": config})
                if difference and not ALLOWED.search(difference):
                    found.append(difference)
    assert not found, "\n\n".join(found)
