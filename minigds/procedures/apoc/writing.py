"""What APOC's writing procedures share. Each takes a batch of calls, as a vector for each argument.

They write through the engine's operators, which count and log the writes. The log's outer row is
the number of the call.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Container, Sequence
from typing import Any

import numpy as np

from minigds.cypher.signatures import DeclaredEffects
from minigds.engine.batch import compact
from minigds.engine.context import Context
from minigds.engine.entities import require_alive
from minigds.engine.operators.write.create import connect, label_new_nodes
from minigds.errors import ProcedureError
from minigds.procedures.apoc.declaring import F, batch_procedure
from minigds.procedures.apoc.options import names_in
from minigds.store.state import Kind
from minigds.values.arrays import Array, Rows, as_array, owners, sorted_unique
from minigds.values.entities import node_element_id, relationship_element_id
from minigds.values.types import Value, type_name
from minigds.values.vectors import (
    Constant,
    Entities,
    Lists,
    Maps,
    Nodes,
    Plain,
    Vector,
    arrays_of,
    vector_of,
)

WRITES = DeclaredEffects("nothing", volatile=False)
READS_AND_WRITES = DeclaredEffects(volatile=False)

writer = functools.partial(batch_procedure, access="write", effects=WRITES)


def names(what: str, given: Value) -> list[str]:
    """Labels, types or keys."""
    if given is None or not all(given):
        raise ProcedureError(
            f"`{what}` is or holds null, or an empty name. Leave such rows out with WHERE."
        )
    return names_in(what, given)


def each_value(vector: Vector, convert: Callable[[Value], Value]) -> Vector:
    if isinstance(vector, Constant):
        return Constant(convert(vector.value), vector.size)
    return Plain(list(map(convert, vector.to_list())))


def label_lists(labels: Vector) -> Vector:
    """Without repeats and nulls, which APOC passes over."""

    def clean(given: Value) -> list[str]:
        return list(dict.fromkeys(names("labels", [own for own in given or () if own is not None])))

    return each_value(labels, clean)


def single_names(what: str, vector: Vector) -> Vector:
    names(what, [vector.value] if isinstance(vector, Constant) else list(set(vector.to_list())))
    return vector


def or_empty(maps: Vector) -> Vector:
    return maps if maps.nulls() is None else each_value(maps, lambda entries: entries or {})


def flattened(lists: Vector) -> tuple[Array, Vector]:
    """The call of each item, and the items. Any other value is a list of one, and null of none."""
    if isinstance(lists, Lists) and lists.missing is None:
        return owners(lists.lengths()), lists.items
    own = [v if isinstance(v, list) else [] if v is None else [v] for v in lists.to_list()]
    return owners(as_array(list(map(len, own)))), vector_of([v for items in own for v in items])


def entities(context: Context, kind: type[Entities], given: Vector) -> tuple[Array, Rows]:
    """The call and the id of each. APOC takes an entity, an id or an element id, or lists."""
    calls, items = np.arange(len(given)), given
    if not isinstance(given, kind):
        calls, items = flattened(given)
    ids = (
        items.ids if isinstance(items, kind) else as_array([_id(kind, v) for v in items.to_list()])
    )
    calls, ids = calls[ids >= 0], ids[ids >= 0]
    require_alive(context.graph, kind.reference, rows := compact(ids))
    return calls, rows


def _id(kind: type[Entities], value: Value) -> int:
    if isinstance(value, str) and (digits := value.rpartition(":")[2][:18]).isdecimal():
        element_id = node_element_id if kind is Nodes else relationship_element_id
        value = int(digits) if element_id(int(digits)) == value else value
    if type(value) is kind.reference:
        return int(value.id)
    if value is None or (type(value) is int and 0 <= value < 2**63):
        return -1 if value is None else value
    raise ProcedureError(
        f"Expected {kind.__name__.lower()} or their ids, not this {type_name(value)}."
    )


def one_each(context: Context, kind: type[Entities], given: Vector, what: str) -> Rows:
    if len(given) and given.nulls() is not None:
        raise ProcedureError(f"{what} is null. Leave such rows out with WHERE.")
    return entities(context, kind, arrays_of(given) if len(given) > 1 else given)[1]


def new_nodes(context: Context, labels: Sequence[str] | Vector, calls: Array) -> Rows:
    ids = context.graph.create_nodes(len(calls))
    label_new_nodes(ids, labels, calls, context)
    return ids


def new_relationships(
    context: Context, types: Sequence[str] | Vector, sources: Rows, targets: Rows, calls: Array
) -> Rows:
    ids = context.graph.reserve_relationships(len(calls))
    connect(ids, types, compact(sources), compact(targets), calls, context)
    return ids


def refactoring(name: str, parameters: str, columns: str, **options: Any) -> Callable[[F], F]:
    """Declare an `apoc.refactor.*` that takes a batch of calls, and does not log its writes."""
    return batch_procedure(f"apoc.refactor.{name}", parameters, columns, access="write", **options)


def stored(context: Context, kind: Kind, ids: Rows, skipped: Container[str] = ()) -> Maps:
    """The properties of entities, with null for a key that only others of them have."""
    graph = context.graph
    held = graph.holders(kind, compact(sorted_unique(as_array(ids))))
    keys = [key for key, _ in held if key not in skipped]
    return Maps({key: graph.column((kind, key)).gather(ids) for key in keys}, len(ids))


def ids_in(context: Context, kind: type[Entities], given: Value) -> Rows:
    """As `entities`, for one call."""
    return entities(context, kind, Constant(given, 1))[1]
