"""`apoc.atomic.*`. One transaction writes at a time, so every update is atomic, with no retry."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator

from minigds.engine.context import Context
from minigds.engine.entities import property_value
from minigds.errors import ProcedureError
from minigds.procedures.apoc.cypher import execute
from minigds.procedures.apoc.declaring import procedure
from minigds.procedures.apoc.java_text import java_text
from minigds.registry.procedure import Row
from minigds.values.types import NodeRef, RelationshipRef, Value


def _atomic(name: str, parameters: str) -> Callable[[Callable[..., str]], None]:
    """Declare an update by the Cypher for its new value, of `old`, `n` and the parameters."""

    def declare(new_value: Callable[..., str]) -> None:
        @procedure(
            f"apoc.atomic.{name}",
            f"container: Any, propertyName: String, {parameters}, retryAttempts: Integer = 5",
            "container: Any, property: String, oldValue: Any, newValue: Any",
            access="write",
            description=inspect.getdoc(new_value),
        )
        def update(context: Context, entity: Value, key: str, *given: Value) -> Iterator[Row]:
            if type(entity) not in (NodeRef, RelationshipRef):
                raise ProcedureError("`container` must be a node or a relationship.")
            if (old := property_value(context.graph, entity, key)) is None:
                raise ProcedureError(f"No such property, '{key}'. Set it first.")
            if None in given[:-1]:
                raise ProcedureError("An argument is null. Leave such rows out with WHERE.")
            old = java_text(old) if name == "concat" else old
            query = f"WITH $n AS n, $old AS old SET n[$key] = {new_value(old, *given[:-1])}"
            execute(context, query, {"n": entity, "old": old, "key": key, "given": given[-2]})
            new = property_value(context.graph, entity, key)
            yield {"container": entity, "property": key, "oldValue": old, "newValue": new}

    return declare


def _number(old: Value) -> str:
    """The given number, in the type of the old one."""
    if type(old) not in (int, float):
        raise ProcedureError("The property must be a number.")
    return "toInteger($given)" if type(old) is int else "$given"


@_atomic("add", "number: Number")
def add(old: Value, number: float) -> str:
    """Add to a property, which keeps its type."""
    return f"old + {_number(old)}"


@_atomic("subtract", "number: Number")
def subtract(old: Value, number: float) -> str:
    """Subtract from a property, which keeps its type."""
    return f"old - {_number(old)}"


@_atomic("concat", "string: String")
def concat(old: Value, text: str) -> str:
    """Append text to a property."""
    return "old + $given"


@_atomic("insert", "position: Integer, value: Any")
def insert(old: Value, position: int, value: Value) -> str:
    """Insert a value into a list property, or past its end append it."""
    if position < 0:
        raise ProcedureError("`position` cannot be negative.")
    items = "old" if isinstance(old, list) else "[old]"
    return f"{items}[..{position}] + [$given] + {items}[{position}..]"


@_atomic("remove", "position: Integer")
def remove(old: Value, position: int) -> str:
    """Remove an item from a list property."""
    if not isinstance(old, list) or not 0 <= position < len(old):
        raise ProcedureError(f"The property is no list with an item at position {position}.")
    return f"old[..{position}] + old[{position + 1}..]"


@_atomic("update", "operation: String")
def update(old: Value, operation: str) -> str:
    """Set a property to a Cypher expression, in which `n` is the node or relationship."""
    return operation
