"""`apoc.merge.*`: MERGE with labels, types and keys that come from the data."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from minigds.engine.batch import Batch, integers, join_batches
from minigds.engine.context import Context, Counters
from minigds.errors import ProcedureError
from minigds.procedures.apoc.cypher import execute, statistics
from minigds.procedures.apoc.declaring import Outputs, procedure
from minigds.procedures.apoc.writing import (
    READS_AND_WRITES,
    each_value,
    names,
    or_empty,
    single_names,
    writer,
)
from minigds.values.arrays import offsets_of
from minigds.values.text import identifier
from minigds.values.types import Value
from minigds.values.vectors import Constant, Lists, Maps, Plain, Primitives, Vector

_MAPS = ("keys", "created", "matched")


def _merge(context: Context, pattern: str, column: str, **arguments: Vector) -> Outputs:
    """MERGE a pattern for each call. Its `{}` stands for the element, with `names` and `keys`."""
    calls = Batch(size := len(arguments["keys"]), {"number": Primitives(np.arange(size))})
    calls.columns |= {name: or_empty(v) if name in _MAPS else v for name, v in arguments.items()}
    variables = ", ".join(f"row.{name} AS {name}" for name in calls.columns)
    results, start, identities = [], 0, calls.columns["keys"].typed()
    runs = [(tuple(identities.fields), size)] if isinstance(identities, Maps) else _runs(identities)
    given, labels = calls.columns["names"], ":$(names)"
    if isinstance(given, Constant):
        own = [given.value] if isinstance(given.value, str) else given.value
        labels = "".join(f":{identifier(name)}" for name in own)
    for keys, length in runs:
        if not keys and column == "node":
            raise ProcedureError(
                "You need to supply at least one identifying property for a merge."
            )
        entries = ", ".join(f"{key}: keys.{key}" for key in map(identifier, keys))
        element = pattern.format(f"it{labels} {{{entries}}}")
        query = (
            f"UNWIND $calls AS row WITH {variables} MERGE {element} "
            "ON CREATE SET it += created ON MATCH SET it += matched RETURN number, it"
        )
        rows = Maps(calls.slice(start, start + length).columns, length)
        results.append(execute(context, query, {"calls": Lists(offsets_of([length]), rows)}))
        start += length
    merged = join_batches(results).columns
    return integers(merged["number"]), {column: merged["it"]}


def _runs(maps: Vector) -> list[tuple[tuple[str, ...], int]]:
    """The keys of each run of maps that have the same ones, and its length."""
    return [(keys, len(list(run))) for keys, run in itertools.groupby(maps.to_list(), tuple)]


def _merge_nodes(
    context: Context, labels: Vector, keys: Vector, created: Vector, matched: Vector
) -> Outputs:
    """MERGE a node on its labels and `identProps`."""
    labels = each_value(_constant(labels), lambda own: names("labels", own or []))
    return _merge(
        context, "({})", "node", names=labels, keys=keys, created=created, matched=matched
    )


def _merge_relationships(
    context: Context,
    sources: Vector,
    types: Vector,
    keys: Vector,
    created: Vector,
    targets: Vector,
    matched: Vector,
) -> Outputs:
    """MERGE a relationship on its ends, its type and `identProps`."""
    types = single_names("relType", _constant(types))
    given = {"a": sources, "b": targets, "created": created, "matched": matched}
    return _merge(context, "(a)-[{}]->(b)", "rel", names=types, keys=keys, **given)


def _constant(vector: Vector) -> Vector:
    """As a Constant if it is one: a name in the text of a MERGE is quicker than a computed one."""
    if isinstance(vector, Constant):
        return vector
    values = vector.to_list()
    return Constant(values[0], len(values)) if values.count(values[0]) == len(values) else vector


def _declare(name: str, parameters: str, column: str, merge: Callable[..., Outputs]) -> None:
    def with_statistics(context: Context, *arguments: Value) -> Iterator[Batch]:
        own = replace(context, counters=Counters())
        calls, columns = merge(own, *(Plain([value]) for value in arguments))
        context.counters.add(own.counters)
        yield Batch(len(calls), columns | {"stats": Constant(statistics(own.counters), len(calls))})

    # Every procedure that writes is eager here.
    for suffix in ("", ".eager"):
        writer(f"apoc.merge.{name}{suffix}", parameters, column, effects=READS_AND_WRITES)(merge)
        procedure(
            f"apoc.merge.{name}WithStats{suffix}",
            parameters,
            f"stats: Map, {column}",
            access="write",
            description=f"As `apoc.merge.{name}`, with the counts of what it changed.",
        )(with_statistics)


_declare(
    "node",
    "labels: List of String, identProps: Map, onCreateProps: Map = {}, onMatchProps: Map = {}",
    "node: Node",
    _merge_nodes,
)
_declare(
    "relationship",
    "startNode: Node, relType: String, identProps: Map, onCreateProps: Map, endNode: Node, "
    "onMatchProps: Map = {}",
    "rel: Relationship",
    _merge_relationships,
)
