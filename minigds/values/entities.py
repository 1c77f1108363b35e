"""Nodes, relationships and paths as users get them, shaped like the official driver's."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass

from minigds.values.types import Value


def node_element_id(node_id: int) -> str:
    return f"4:minigds:{node_id}"


def relationship_element_id(relationship_id: int) -> str:
    return f"5:minigds:{relationship_id}"


@dataclass(slots=True)
class Origin:
    """The transaction that returned an entity. An id means nothing in another database, and the
    id of something that was never committed may be given to something else."""

    database: Hashable
    first_new_node: int
    first_new_relationship: int
    committed: bool = False

    def knows(self, entity: Entity) -> bool:
        """Whether the entity's id names that same entity in this transaction."""
        origin = entity.origin
        if origin is None or origin.database != self.database:
            return False
        is_node = isinstance(entity, Node)
        first_new = origin.first_new_node if is_node else origin.first_new_relationship
        return origin is self or origin.committed or entity.id < first_new


class Entity(Mapping[str, Value]):
    """A read-only map of properties with an id. A missing property reads as None."""

    __slots__ = ("_properties", "id", "origin")
    id: int
    origin: Origin | None
    _properties: dict[str, Value]

    def __getitem__(self, key: str) -> Value:
        return self._properties.get(key)

    def get(self, key: str, default: Value = None) -> Value:
        return self._properties.get(key, default)

    def __contains__(self, key: object) -> bool:
        return key in self._properties

    def __iter__(self) -> Iterator[str]:
        return iter(self._properties)

    def __len__(self) -> int:
        return len(self._properties)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and other.id == self.id

    def __hash__(self) -> int:
        return hash(self.id)


class Node(Entity):
    __slots__ = ("labels",)

    def __init__(
        self,
        id: int,
        labels: frozenset[str],
        properties: dict[str, Value],
        origin: Origin | None = None,
    ) -> None:
        self.id = id
        self.origin = origin
        self.labels = labels
        self._properties = properties

    @property
    def element_id(self) -> str:
        return node_element_id(self.id)

    def __repr__(self) -> str:
        return f"<Node id={self.id} labels={sorted(self.labels)} properties={self._properties}>"


class Relationship(Entity):
    __slots__ = ("end_node", "start_node", "type")

    def __init__(
        self,
        id: int,
        type: str,
        start_node: Node,
        end_node: Node,
        properties: dict[str, Value],
        origin: Origin | None = None,
    ) -> None:
        self.id = id
        self.origin = origin
        self._properties = properties
        self.type = type
        self.start_node = start_node
        self.end_node = end_node

    @property
    def element_id(self) -> str:
        return relationship_element_id(self.id)

    @property
    def nodes(self) -> tuple[Node, Node]:
        return self.start_node, self.end_node

    def __repr__(self) -> str:
        return (
            f"<Relationship id={self.id} type={self.type!r} start={self.start_node.id} "
            f"end={self.end_node.id} properties={self._properties}>"
        )


@dataclass(frozen=True, slots=True)
class Path:
    nodes: tuple[Node, ...]
    relationships: tuple[Relationship, ...]

    @property
    def start_node(self) -> Node:
        return self.nodes[0]

    @property
    def end_node(self) -> Node:
        return self.nodes[-1]

    def __len__(self) -> int:
        return len(self.relationships)

    def __iter__(self) -> Iterator[Relationship]:
        return iter(self.relationships)
