"""The Python form of each Cypher type inside the engine.

Null, booleans, integers, floats, strings, lists and maps are the Python built-ins. Nodes and
relationships are references that hold an id; `entities` has the full objects that users get.
"""

from __future__ import annotations

import operator
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeAlias

from minigds.errors import CypherArithmeticError, CypherTypeError

Value: TypeAlias = Any

MIN_INTEGER = -(2**63)
MAX_INTEGER = 2**63 - 1


@dataclass(slots=True, unsafe_hash=True)
class NodeRef:
    id: int


@dataclass(slots=True, unsafe_hash=True)
class RelationshipRef:
    id: int


@dataclass(slots=True, eq=False)
class VirtualNode(NodeRef):
    """A node that a procedure made up, and that the store does not hold."""

    labels: tuple[str, ...]
    properties: dict[str, Value]


@dataclass(slots=True, eq=False)
class VirtualRelationship(RelationshipRef):
    """A relationship that a procedure made up, such as a step of a GDS path."""

    type: str
    start: NodeRef
    end: NodeRef
    properties: dict[str, Value]


@dataclass(slots=True, unsafe_hash=True)
class PathRef:
    nodes: tuple[NodeRef, ...]
    relationships: tuple[RelationshipRef, ...]


class Structured(ABC):
    """An immutable, hashable value with named components: a temporal value or a point.

    Arithmetic goes through Python's operator methods, which return NotImplemented for operands
    that they do not take.
    """

    __slots__ = ()
    type_name: ClassVar[str]
    comparable: ClassVar[bool] = True  # whether `<` gives an answer; ORDER BY always does
    part_types: ClassVar[tuple[type, ...]]
    tag_part: ClassVar[int | None] = None  # the part that says how to read the others
    by_type_name: ClassVar[dict[str, type[Structured]]] = {}

    def __init_subclass__(cls) -> None:
        if "type_name" in vars(cls):
            Structured.by_type_name[cls.type_name] = cls

    def to_text(self) -> str:
        """What Cypher's `toString` gives."""
        return str(self)

    @abstractmethod
    def parts(self) -> tuple[Any, ...]:
        """The numbers and names that make up the value. The last may be None."""

    @classmethod
    def from_parts(cls, *parts: Any) -> Self:
        return cls(*parts)

    @staticmethod
    @abstractmethod
    def order_of(*parts: Any) -> tuple[Any, ...]:
        """The sort key of a value, or of arrays of parts. Only equal values share one."""

    def order_key(self) -> tuple[Any, ...]:
        *parts, last = self.parts()
        return self.order_of(*parts, self.part_types[-1]() if last is None else last)

    @abstractmethod
    def component(self, name: str) -> Value:
        """The value of `value.name`."""

    def stored(self) -> str:
        """The text that the database file holds, from which `from_stored` restores the value."""
        return " ".join([str(part) for part in self.parts() if part is not None])

    @classmethod
    def from_stored(cls, text: str) -> Self:
        return cls.from_parts(*map(operator.call, cls.part_types, text.split()))


_TYPE_NAMES: dict[type, str] = {
    type(None): "Null",
    bool: "Boolean",
    int: "Integer",
    float: "Float",
    str: "String",
    bytes: "ByteArray",
    list: "List",
    dict: "Map",
    NodeRef: "Node",
    VirtualNode: "Node",
    RelationshipRef: "Relationship",
    VirtualRelationship: "Relationship",
    PathRef: "Path",
}


def type_name(value: Value) -> str:
    """Cypher's name for the type of a value."""
    return _TYPE_NAMES.get(type(value)) or value.type_name


def is_number(value: Value) -> bool:
    return type(value) is int or type(value) is float


def checked_integer(value: int) -> int:
    if not MIN_INTEGER <= value <= MAX_INTEGER:
        raise CypherArithmeticError(
            "Integer overflow: the result does not fit in 64 bits. Use toFloat() on an operand."
        )
    return value


def type_mismatch(what: str, expected: str, value: Value) -> CypherTypeError:
    return CypherTypeError(f"Type mismatch: {what} expected {expected} but was {type_name(value)}.")
