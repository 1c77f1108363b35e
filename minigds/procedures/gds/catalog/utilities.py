"""`gds.util.*`, and the procedures that describe the library itself."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from minigds.catalog.from_rows import node_ids
from minigds.catalog.projection import NodeProperty, Projection
from minigds.catalog.properties import value_type
from minigds.cypher.signatures import READS_GRAPH
from minigds.engine.context import Context
from minigds.engine.library import pure_function as function
from minigds.errors import ProcedureError
from minigds.procedures.gds.older_names import OLDER_NAMES
from minigds.registry.config import require_known
from minigds.registry.procedure import Row, blamed_on, catalog_of, procedure
from minigds.store.state import NODES
from minigds.values.arrays import Array, offsets_of
from minigds.values.types import NodeRef, Value, is_number, type_mismatch
from minigds.values.vectors import Constant, Lists, Nodes, Primitives, Vector

VERSION = "2026.03.0-minigds"


def _as_nodes(context: Context, ids: Vector) -> Nodes | None:
    if not isinstance(ids, Primitives) or ids.kind != "i":
        return None
    found = context.graph.column(NODES).contains(ids.values) & ids.present()
    return Nodes(ids.values if found.all() else np.where(found, ids.values, -1))


@function(
    "gds.util.asNode",
    "nodeId: Number",
    "Node",
    uses_context=True,
    effects=READS_GRAPH,
    shortcut=_as_nodes,
)
def as_node(context: Context, node_id: float) -> NodeRef | None:
    """The node with this id, or null if there is none."""
    if not 0 <= node_id < 2**63 or context.graph.column(NODES).get(int(node_id)) is None:
        return None
    return NodeRef(int(node_id))


def _as_node_lists(context: Context, lists: Vector) -> Vector | None:
    if not isinstance(lists, Lists) or (nodes := _as_nodes(context, lists.items)) is None:
        return None
    found = nodes.present()
    return Lists(offsets_of(found)[lists.offsets], Nodes(nodes.ids[found]), lists.missing)


@function(
    "gds.util.asNodes",
    "nodeIds: List of Number",
    "List of Node",
    uses_context=True,
    effects=READS_GRAPH,
    shortcut=_as_node_lists,
)
def as_nodes(context: Context, ids: list[Value]) -> list[NodeRef]:
    """The nodes with these ids. An id that no node has is left out."""
    for node_id in ids:
        if node_id is not None and not is_number(node_id):
            raise type_mismatch("`gds.util.asNodes`", "a List of Number", node_id)
    return [node for i in ids if i is not None and (node := as_node(context, i)) is not None]


@function("gds.util.NaN", "", "Float")
def not_a_number() -> float:
    """The float that is not a number."""
    return math.nan


@function("gds.util.infinity", "", "Float")
def infinity() -> float:
    """Positive infinity."""
    return math.inf


def _are_finite(values: Vector) -> Primitives | None:
    if not isinstance(values, Primitives) or values.kind == "b":
        return None
    return Primitives(np.isfinite(values.raw) & values.present())


def _are_infinite(values: Vector) -> Vector | None:
    return None if (finite := _are_finite(values)) is None else Primitives(~finite.raw)


@function("gds.util.isFinite", "value: Number", "Boolean", takes_null=True, shortcut=_are_finite)
def is_finite(value: float | None) -> bool:
    """Whether a value is a number other than NaN and the infinities."""
    return value is not None and math.isfinite(value)


@function(
    "gds.util.isInfinite", "value: Number", "Boolean", takes_null=True, shortcut=_are_infinite
)
def is_infinite(value: float | None) -> bool:
    """The opposite of `gds.util.isFinite`, so true for NaN and null too."""
    return not is_finite(value)


def _locate(
    projection: Projection, nodes: Vector, key: str, label: str
) -> tuple[NodeProperty, Array]:
    """A property, and the position of each node: -1 for one that lacks the label."""
    properties = projection.node_properties
    if label != "*":
        require_known([label], projection.labels, "Node label not found in the graph")
        properties = {name: own for name, own in properties.items() if label in own.labels}
    require_known([key], properties, f"No node projection for `{label}` has the property key")
    ids = node_ids(nodes, "node")[0]
    positions = projection.nodes.positions(ids)
    if positions.min() < 0:
        raise ProcedureError(
            f"Node id {ids[positions.argmin()]} does not exist in graph `{projection.name}`."
        )
    mask = None if label == "*" else projection.labels[label]
    return properties[key], positions if mask is None else np.where(mask[positions], positions, -1)


def _node_properties(context: Context, name: Vector, nodes: Vector, *keys: Vector) -> Vector | None:
    if isinstance(nodes, Primitives) and nodes.kind == "f":
        return None
    fixed: list[Value] = [v.value if isinstance(v, Constant) else None for v in (name, *keys)]
    if not all(isinstance(value, str) for value in fixed) or nodes.nulls() is not None:
        return None
    with blamed_on("function", "gds.util.nodeProperty"):
        graph_name, key, label, *_ = (*fixed, "*")
        stored, positions = _locate(catalog_of(context).get(graph_name), nodes, key, label)
    values = stored.values.take_or_null(positions)
    if isinstance(values, Lists):
        return values
    return (
        Primitives(values.raw.astype(float), values.missing) if type(values) is Primitives else None
    )


@function(
    "gds.util.nodeProperty",
    'graphName: String, nodeId: Any, propertyKey: String, nodeLabel: String = "*"',
    "Any",
    uses_context=True,
    effects=READS_GRAPH,
    shortcut=_node_properties,
)
def node_property(context: Context, name: str, node: Value, key: str, label: str = "*") -> Value:
    """A node's property in a projection: a float, even for an integer, or a list.

    It is null if the node has no value, or lacks `nodeLabel`.
    """
    if type(node) is float and node.is_integer() and abs(node) < 2**63:
        node = int(node)
    with blamed_on("function", "gds.util.nodeProperty"):
        stored, positions = _locate(catalog_of(context).get(name), Constant(node, 1), key, label)
    value = stored.values.take_or_null(positions).get(0)
    return float(value) if value is not None and value_type(stored.values) == "Integer" else value


@function("gds.version", "", "String")
def version() -> str:
    """The GDS release that minigds follows."""
    return VERSION


@procedure("gds.version", "", "gdsVersion: String", description=version.__doc__)
def version_row(context: Context) -> Iterator[Row]:
    yield {"gdsVersion": VERSION}


@procedure(
    "gds.list",
    'name: String = ""',
    "name: String, description: String, signature: String, type: String",
)
def list_library(context: Context, part: str | None) -> Iterator[Row]:
    """The `gds.*` procedures and functions whose names contain the text, less older names."""
    entries = []
    for kind in ("procedure", "function"):
        query = f"SHOW {kind}s YIELD name, description, signature WHERE name STARTS WITH 'gds.'"
        columns = context.host.execute(query, {}, context, read_only=True).columns
        rows = zip(*(values.to_list() for values in columns.values()), strict=True)
        entries += [dict(zip(columns, row, strict=True), type=kind) for row in rows]
    for entry in sorted(entries, key=lambda entry: entry["name"]):
        name = entry["name"]
        if name != "gds.list" and name not in OLDER_NAMES and (part or "") in name:
            yield entry
