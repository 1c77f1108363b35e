"""`apoc.graph.*`: nodes and relationships gathered in a map, as `apoc.export.*.graph` takes."""

from __future__ import annotations

from collections.abc import Iterator

from minigds.cypher.signatures import READS_GRAPH
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.procedures.apoc.cypher import run_with_variables
from minigds.procedures.apoc.declaring import procedure
from minigds.procedures.apoc.subgraphs import subgraph_in
from minigds.registry.procedure import Row
from minigds.values.types import Value

_NAMED = "name: String, props: Map"
_EVERYTHING = (
    "RETURN COLLECT { MATCH (n) RETURN n } AS n, COLLECT { MATCH ()-[r]->() RETURN r } AS r"
)


@procedure("apoc.graph.from", f"data: Any, {_NAMED}", "graph: Map", effects=READS_GRAPH)
def from_value(context: Context, data: Value, name: Value, properties: Value) -> Iterator[Row]:
    """A graph of the nodes and relationships anywhere in a value."""
    yield {"graph": {"name": name, "properties": properties, **subgraph_in(context, data)}}


@procedure("apoc.graph.fromCypher", f"statement: String, params: Map, {_NAMED}", "graph: Map")
def from_cypher(context: Context, statement: Value, params: Value, *named: Value) -> Iterator[Row]:
    """A graph of the nodes and relationships that a statement returns."""
    rows = run_with_variables(context, statement, params, read_only=True)
    return from_value(context, [column.to_list() for column in rows.columns.values()], *named)


@procedure("apoc.graph.fromDB", _NAMED, "graph: Map")
def from_database(context: Context, *named: Value) -> Iterator[Row]:
    """A graph of every node and relationship."""
    return from_cypher(context, _EVERYTHING, {}, *named)


def _declare_from(name: str, parameters: str, what: str) -> None:
    @procedure(
        f"apoc.graph.{name}",
        f"{parameters}, {_NAMED}",
        "graph: Map",
        effects=READS_GRAPH,
        description=f"A graph of {what}.",
    )
    def from_parts(context: Context, *arguments: Value) -> Iterator[Row]:
        *parts, graph_name, properties = arguments
        if None in parts:
            raise ProcedureError("A part of the graph is null. Leave such rows out with WHERE.")
        return from_value(context, parts, graph_name, properties)


_declare_from("fromData", "nodes: List of Node, rels: List of Relationship", "these entities")
_declare_from("fromPath", "path: Path", "what lies on a path")
_declare_from("fromPaths", "paths: List of Path", "what lies on some paths")
