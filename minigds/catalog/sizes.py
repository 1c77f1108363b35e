"""The memory that projections take."""

from __future__ import annotations

from minigds.catalog.projection import Projection
from minigds.values.sizes import bytes_of


def stored_bytes(projection: Projection) -> int:
    arrays = [projection.nodes.ids, *(m for m in projection.labels.values() if m is not None)]
    for stored in projection.relationships.values():
        arrays += [stored.csr.offsets, stored.csr.targets]
        arrays += [own.values for own in stored.properties.values()]
    properties = sum(bytes_of(own.values) for own in projection.node_properties.values())
    return sum(array.nbytes for array in arrays) + properties


def relationship_bytes(nodes: int, relationships: float, properties: int) -> float:
    """What building one type needs at its peak."""
    return 8 * nodes + relationships * (8 + 10 * properties)
