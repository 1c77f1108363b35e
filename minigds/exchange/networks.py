"""To and from networkx, and through it GraphML and GML; and a projection as a SciPy matrix."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from minigds.catalog.projection import Projection
from minigds.catalog.view import GraphView
from minigds.errors import ArgumentError, UnsupportedError
from minigds.exchange.columns import distinct_names
from minigds.exchange.files import read_text
from minigds.exchange.frames import record_table
from minigds.exchange.importer import property_values
from minigds.exchange.table import DEFAULT_KEY, DEFAULT_LABEL, DEFAULT_TYPE, networkx
from minigds.exchange.whole import WholeGraph, property_maps, rows_by_label, rows_by_name
from minigds.io.errors import cannot_load
from minigds.io.sources import open_path
from minigds.values.arrays import Array, as_array
from minigds.values.text import to_text
from minigds.values.types import Value
from minigds.values.vectors import Plain, Vector, vector_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MARK = "minigds"  # a graph attribute: the nodes are mere ids, and the edges have a `type`
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_networkx(whole: WholeGraph, for_xml: bool = False) -> Any:
    def named(properties: dict[str, Vector], reserved: str) -> dict[str, Vector]:
        spare = distinct_names([reserved], [key.casefold() for key in properties])[0]
        return {spare if key == reserved else key: values for key, values in properties.items()}

    nodes = {"labels": whole.label_lists()} | named(whole.node_properties, "labels")
    edges = {"type": whole.type_names()} | named(whole.relationship_properties, "type")
    if for_xml:
        nodes["labels"] = Plain(["".join(f":{n}" for n in ns) for ns in nodes["labels"].to_list()])
        nodes, edges = (
            {require_xml(k): _for_xml(v) for k, v in own.items()} for own in (nodes, edges)
        )
    graph = networkx().MultiDiGraph(**{_MARK: True})
    ids, count = whole.node_ids, len(whole.sources)
    graph.add_nodes_from(zip(ids.tolist(), property_maps(nodes, 0, len(ids)), strict=True))
    ends = ids[whole.sources].tolist(), ids[whole.targets].tolist()
    graph.add_edges_from(zip(*ends, range(count), property_maps(edges, 0, count), strict=True))
    return graph


def _for_xml(vector: Vector) -> Vector:
    """A GraphML attribute has one type, and that is a number, a boolean or text."""
    values = vector.to_list()
    kinds = set(map(type, values)) - {type(None)}
    if kinds in ({int}, {bool}) or (kinds == {float} and _all_finite(values)):
        return vector
    if (
        kinds <= {int, float}
        and _all_finite(values)
        and all(v is None or float(v) == v for v in values)
    ):
        return Plain([None if value is None else float(value) for value in values])
    return Plain([None if value is None else require_xml(to_text(value)) for value in values])


def _all_finite(values: list[Value]) -> bool:
    return bool(np.isfinite([value for value in values if value is not None]).all())


def require_xml(text: str) -> str:
    if _NOT_XML.search(text):
        raise UnsupportedError(
            f"XML cannot hold the control character in {text[:60]!r}. Export to another format."
        )
    return text


def write_graphml(whole: WholeGraph, path: Path) -> None:
    networkx().write_graphml(to_networkx(whole, for_xml=True), path)


def from_networkx(
    graph: Any,
    name: str = "the networkx graph",
    label: str | None = None,
    type_name: str | None = None,
    key: str | None = None,
) -> WholeGraph:
    if not isinstance(graph, networkx().Graph):
        raise ArgumentError(f"Pass a networkx graph, not a {type(graph).__name__}.")
    is_ours = bool(graph.graph.get(_MARK))
    defaults = [graph.graph.get(f"{kind}_default") or {} for kind in ("node", "edge")]
    names, pairs = list(graph), [(u, v) for u, v, _ in graph.edges(data=True)]
    nodes = [defaults[0] | data for _, data in graph.nodes(data=True)]
    edges = [defaults[1] | data for _, _, data in graph.edges(data=True)]
    labels = [[label] if label else _labels(data, is_ours) for data in nodes]
    types = [type_name or _type(data) for data in edges]
    notes = []
    if key or not is_ours:
        taken = {own for data in nodes for own in data}
        if key in taken:
            raise ArgumentError(f"The nodes have an attribute `{key}`. Choose another `key`.")
        key = key or (distinct_names(["id"], taken)[0] if DEFAULT_KEY in taken else DEFAULT_KEY)
        plain = (n if isinstance(n, str | int | float | np.generic) else str(n) for n in names)
        nodes = [{key: node} | data for node, data in zip(plain, nodes, strict=True)]
        notes.append(f"Each node's own id is in `{key}`.")
    if not graph.is_directed():
        notes.append("Each undirected edge is one relationship: project it as UNDIRECTED.")
    row_of = {node: row for row, node in enumerate(names)}
    return WholeGraph(
        np.arange(len(names)),
        rows_by_label(labels),
        _properties(name, nodes, lambda row: f"the node {names[row]!r}"),
        as_array([row_of[source] for source, _ in pairs]),
        as_array([row_of[target] for _, target in pairs]),
        rows_by_name(vector_of(types)),
        _properties(name, edges, lambda row: f"the edge {pairs[row]!r}"),
        notes=notes,
    )


def _labels(data: dict[Any, Any], is_ours: bool) -> list[str]:
    """Pop the labels from `data`: a list, or `:A:B` as in Neo4j's GraphML."""
    labels = data.get("labels")
    if isinstance(labels, str) and (is_ours or labels.startswith(":")):
        return list(filter(None, data.pop("labels").split(":")))
    if is_ours and isinstance(labels, list):
        return list(data.pop("labels"))
    return [] if is_ours else [DEFAULT_LABEL]


def _type(data: dict[Any, Any]) -> str:
    return data.pop("type") if isinstance(data.get("type"), str) and data["type"] else DEFAULT_TYPE


def _properties(
    name: str, records: list[dict[Any, Any]], row_name: Callable[[int], str]
) -> dict[str, Vector]:
    table = record_table(name, records, row_name)
    return {column: property_values(table, column) for column in table.columns}


def read_network(path: Path, kind: str) -> WholeGraph:
    nx = networkx()
    try:
        graph = _read_gml(path) if kind == "gml" else _read_graphml(path)
    except (nx.NetworkXError, SyntaxError, ValueError, LookupError, TypeError) as error:
        raise cannot_load(
            str(path), f"it is not valid {kind.upper()} ({error}). Correct it, or save it again."
        ) from None
    return from_networkx(graph, str(path))


def _read_graphml(path: Path) -> Any:
    from xml.etree import ElementTree

    with open_path(path) as source:
        data = source.read(-1)
    elements = [(e.tag.rpartition("}")[2], e) for e in ElementTree.fromstring(data).iter()]
    # networkx would pass over each of these faults.
    if sum(tag == "graph" for tag, _ in elements) != 1:
        raise source.fault("it must hold exactly one <graph>. Save each graph by itself.")
    ids = [element.get("id") for tag, element in elements if tag == "node"]
    if len(declared := set(ids)) < len(ids):
        raise source.fault("two nodes have the same id. Give each its own.")
    edges = [element for tag, element in elements if tag == "edge"]
    for edge in edges:
        for end in {edge.get("source"), edge.get("target")} - declared:
            raise source.fault(f"an edge names the node {end!r}, which is not there. Add it.")
    graph = networkx().parse_graphml(data, force_multigraph=True)
    if graph.number_of_edges() != len(edges):
        raise source.fault("two edges have the same id. Give each its own.")
    return graph


def _read_gml(path: Path) -> Any:
    # Published files repeat edges without saying so, and networkx refuses those.
    text = read_text(path)
    if not re.search(r"\bmultigraph\s+\d", text):
        text = re.sub(r"(?m)^(\s*graph\s*\[)", r"\1 multigraph 1 ", text, count=1)
    graph = networkx().parse_gml(text, label=None)
    if not any(DEFAULT_KEY in data for _, data in graph.nodes(data=True)):
        for _, data in graph.nodes(data=True):
            if "label" in data:
                data[DEFAULT_KEY] = data.pop("label")
    return graph


def to_scipy(projection: Projection, weight: str | None) -> tuple[csr_array[Any], Array]:
    view = GraphView.whole(projection)
    return view.matrix(weight), view.node_ids.copy()
