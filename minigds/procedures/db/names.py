"""The labels, relationship types and property keys of the graph."""

from __future__ import annotations

from collections.abc import Iterator

from minigds.engine.context import Context
from minigds.registry.procedure import Row, procedure
from minigds.store.graph import Graph
from minigds.store.state import TYPES
from minigds.values.grouping import group_rows


def labels_in_use(graph: Graph) -> list[str]:
    return [name for name in graph.names("label") if not graph.label(name).is_empty()]


def types_in_use(graph: Graph) -> list[str]:
    types = graph.column(TYPES)
    unseen = dict(enumerate(graph.type_names()))
    for ids in types.scan(1 << 16):
        codes = types.gather(ids)
        for code in codes.gather(group_rows([codes], len(codes)).firsts).to_list():
            unseen.pop(code, None)
        if not unseen:
            break
    return [name for code, name in enumerate(graph.type_names()) if code not in unseen]


@procedure("db.labels", "", "label: String")
def labels(context: Context) -> Iterator[Row]:
    """The labels that some node has, in order of first use."""
    return ({"label": name} for name in labels_in_use(context.graph))


@procedure("db.relationshipTypes", "", "relationshipType: String")
def relationship_types(context: Context) -> Iterator[Row]:
    """The types that some relationship has, in order of first use."""
    return ({"relationshipType": name} for name in types_in_use(context.graph))


@procedure("db.propertyKeys", "", "propertyKey: String")
def property_keys(context: Context) -> Iterator[Row]:
    """The property keys that were ever set, in order of first use."""
    keys = (name for kind, name in context.graph.state.versions if kind.endswith("_property"))
    return ({"propertyKey": key} for key in dict.fromkeys(keys))
