"""The older names that GDS still registers, each a second name for one of today's."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from minigds.cypher.bound import Use
from minigds.cypher.signatures import parse_columns, parse_parameters
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.engine.library import Library, Procedure
from minigds.errors import ProcedureError
from minigds.registry.procedure import Row, Wanted
from minigds.values.types import Value
from minigds.values.vectors import Plain

_ALL = "stream stats mutate write"

# Old name, today's, the modes under both, and whether their estimates come too. `*` in an old
# name stands for today's. Everything is under `gds.`.
_OLDER: tuple[tuple[str, str, str, bool], ...] = (
    ("alpha.*", "allShortestPaths", "stream", False),
    ("alpha.*", "closeness.harmonic", "stream write", False),
    ("alpha.*", "conductance", "stream", False),
    ("alpha.*", "graph.graphProperty", "stream drop", False),
    ("alpha.*", "graph.nodeLabel", "mutate write", False),
    ("alpha.*", "graph.project", "", False),
    ("alpha.*", "graph.sample.rwr", "", False),
    ("alpha.*", "hits", _ALL, True),
    ("alpha.*", "kSpanningTree", "write", False),
    ("alpha.*", "knn.filtered", _ALL, False),
    ("alpha.*", "linkprediction", "adamicAdar commonNeighbors preferentialAttachment", False),
    ("alpha.*", "linkprediction", "resourceAllocation sameCommunity totalNeighbors", False),
    ("alpha.*", "maxkcut", "stream mutate", True),
    ("alpha.*", "modularity", "stream stats", False),
    ("alpha.*", "nodeSimilarity.filtered", _ALL, True),
    ("alpha.*", "scaleProperties", "stream mutate", False),
    ("alpha.*", "scc", "stream write", False),
    ("alpha.*", "sllpa", _ALL, True),
    ("alpha.*", "triangles", "", False),
    ("alpha.*", "userLog", "", False),
    ("alpha.ml.*", "splitRelationships", "mutate", True),
    ("alpha.ml.oneHotEncoding", "util.oneHotEncoding", "", False),
    ("beta.*", "closeness", _ALL, False),
    ("beta.*", "collapsePath", "mutate", False),
    ("beta.*", "graph.export.csv", "", True),
    ("beta.*", "graph.generate", "", False),
    ("beta.*", "graph.relationships", "stream", False),
    ("beta.*", "graph.relationships.toUndirected", "", True),
    ("beta.*", "hashgnn", "stream mutate", True),
    ("beta.*", "influenceMaximization.celf", _ALL, True),
    ("beta.*", "k1coloring", _ALL, True),
    ("beta.*", "kmeans", _ALL, True),
    ("beta.*", "leiden", _ALL, True),
    ("beta.*", "listProgress", "", False),
    ("beta.*", "modularityOptimization", "stream mutate write", True),
    ("beta.*", "node2vec", "stream mutate write", True),
    ("beta.*", "spanningTree", _ALL, True),
    ("beta.*", "steinerTree", _ALL, False),
    ("beta.graph.project.subgraph", "graph.filter", "", False),
    ("graph.deleteRelationships", "graph.relationships.drop", "", False),
    ("graph.removeNodeProperties", "graph.nodeProperties.drop", "", False),
    ("graph.streamNodeProperties", "graph.nodeProperties.stream", "", False),
    ("graph.streamNodeProperty", "graph.nodeProperty.stream", "", False),
    ("graph.streamRelationshipProperties", "graph.relationshipProperties.stream", "", False),
    ("graph.streamRelationshipProperty", "graph.relationshipProperty.stream", "", False),
    ("graph.writeNodeProperties", "graph.nodeProperties.write", "", False),
    ("graph.writeRelationship", "graph.relationship.write", "", False),
)

OLDER_NAMES: dict[str, str] = {
    f"gds.{old.replace('*', new)}{ending}": f"gds.{new}{ending}"
    for old, new, modes, estimates in _OLDER
    for mode in [f".{mode}" for mode in modes.split()] or [""]
    for ending in ([mode, f"{mode}.estimate"] if estimates else [mode])
}
"""Today's name, by older name."""


@dataclass(frozen=True)
class _Difference:
    """How an older procedure's signature differs. Arguments that it lacks take their defaults."""

    parameters: str = ""
    columns: str = ""
    renamed: Mapping[str, str] = field(default_factory=dict)  # today's column, by the older
    derive: Callable[[Row], Row] | None = None  # more columns, from today's one row


def _from_config(row: Row) -> dict[str, Value]:
    keys = ("writeProperty", "mutateProperty")
    return {"nodes": row["nodePropertiesWritten"]} | {k: row["configuration"].get(k) for k in keys}


_PERCENTILES = ("p1", "p5", "p10", "p25", "p50", "p75", "p90", "p95", "p99")


def _component_sizes(row: Row) -> Row:
    keys = {"minSetSize": "min", "maxSetSize": "max", "p100": "max"} | {p: p for p in _PERCENTILES}
    sizes = {column: row["componentDistribution"].get(key, 0) for column, key in keys.items()}
    counts = dict.fromkeys(("communityCount", "setCount"), row["componentCount"])
    return _from_config(row) | sizes | counts


_COMPUTING = "preProcessingMillis: Integer, computeMillis: Integer"
_TYPES = 'relationshipTypes: List of String = ["*"], configuration: Map = {}'
_DIFFERENCES = {
    "gds.alpha.closeness.harmonic.stream": _Difference(
        columns="nodeId: Integer, centrality: Float", renamed={"centrality": "score"}
    ),
    "gds.alpha.closeness.harmonic.write": _Difference(
        columns=f"nodes: Integer, {_COMPUTING}, writeMillis: Integer, writeProperty: String, "
        "centralityDistribution: Map",
        derive=_from_config,
    ),
    "gds.alpha.scc.write": _Difference(
        columns=f"{_COMPUTING}, writeMillis: Integer, postProcessingMillis: Integer, "
        "nodes: Integer, communityCount: Integer, setCount: Integer, minSetSize: Integer, "
        f"maxSetSize: Integer, {', '.join(f'{p}: Integer' for p in _PERCENTILES)}, "
        "p100: Integer, writeProperty: String",
        derive=_component_sizes,
    ),
    **{
        f"gds.beta.closeness.{mode}": _Difference(
            columns=f"nodePropertiesWritten: Integer, {_COMPUTING}, postProcessingMillis: Integer, "
            f"{mode}Millis: Integer, {mode}Property: String, centralityDistribution: Map, "
            "configuration: Map",
            derive=_from_config,
        )
        for mode in ("mutate", "write")
    },
    "gds.beta.graph.relationships.stream": _Difference(f"graphName: String, {_TYPES}"),
    "gds.beta.listProgress": _Difference('jobId: String = ""'),
    "gds.graph.streamRelationshipProperties": _Difference(
        f"graphName: String, relationshipProperties: List of String, {_TYPES}"
    ),
    "gds.graph.streamRelationshipProperty": _Difference(
        f"graphName: String, relationshipProperties: String, {_TYPES}"
    ),
}

# Estimates that GDS declares with other arguments than all the rest.
_ESTIMATE_PARAMETERS = {
    f"gds.{name}.estimate": f"graphName: Any, configuration: Map{default}"
    for names, default in (
        ("bfs.stream dfs.stream hits.stream hits.stats hits.write", " = {}"),
        ("shortestPath.yens.stream shortestPath.yens.write", ""),
    )
    for name in names.split()
}


def register_older_names(library: Library) -> None:
    """Add each older name whose successor is there, unless it has a declaration of its own."""
    for name, parameters in _ESTIMATE_PARAMETERS.items():
        own = library.own_procedures[name]
        library.own_procedures[name] = replace(own, parameters=parse_parameters(parameters))
    for old, new in OLDER_NAMES.items():
        if old.lower() in library.own_functions:
            continue
        if new in library.own_procedures:
            older = library.own_procedures.get(old) or _older(old, library.own_procedures[new])
            library.own_procedures[old] = replace(older, deprecated_by=new)
        elif (function := library.own_functions.get(new.lower())) is not None:
            library.own_functions.setdefault(old.lower(), replace(function, name=old))


def _older(name: str, current: Procedure) -> Procedure:
    difference = _DIFFERENCES.get(name, _Difference())
    columns = parse_columns(difference.columns)

    def run(context: Context, arguments: list[Value], wanted: Wanted) -> Iterator[Batch]:
        defaults = [parameter.default for parameter in current.parameters[len(arguments) :]]
        sources = {column: difference.renamed.get(column, column) for column in wanted}
        asked = {sources[column]: use for column, use in wanted.items()}
        if difference.derive:
            asked = dict.fromkeys(current.columns, Use())
        try:
            for batch in current.run(context, arguments + defaults, asked):
                found = batch.columns
                if difference.derive:
                    row = difference.derive({key: vector.get(0) for key, vector in found.items()})
                    found = found | {key: Plain([value]) for key, value in row.items()}
                yield Batch(batch.size, {key: found[source] for key, source in sources.items()})
        except ProcedureError as error:
            error.reason = error.reason.replace(f"`{current.name}`", f"`{name}`", 1)
            raise

    return replace(
        current,
        name=name,
        parameters=parse_parameters(difference.parameters) or current.parameters,
        columns=columns or current.columns,
        run=run,
    )
