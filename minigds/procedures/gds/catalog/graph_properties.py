"""Properties of a whole graph. Only GDS's Arrow server can set one, so here there are none."""

from __future__ import annotations

from collections.abc import Iterator

from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.procedures.gds.catalog.common import BasicConfig
from minigds.registry.procedure import Row, catalog_of, procedure

_PARAMETERS = "graphName: String, graphProperty: String, configuration: Map = {}"


@procedure("gds.graph.graphProperty.stream", _PARAMETERS, "propertyValue: Any")
@procedure(
    "gds.graph.graphProperty.drop",
    _PARAMETERS,
    "graphName: String, graphProperty: String, propertiesRemoved: Integer",
    access="catalog",
)
def graph_property(context: Context, name: str, key: str, entries: Row | None) -> Iterator[Row]:
    """Fails, as in the open edition of GDS, where no procedure makes a graph property."""
    catalog_of(context).get(name)
    BasicConfig.parse(entries)
    raise ProcedureError(
        f"The specified graph property '{key}' does not exist: no procedure makes one. "
        "For a property of the nodes, use gds.graph.nodeProperty.stream."
    )
