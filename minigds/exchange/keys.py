"""Finding nodes by their keys. The key 7 and the key "7" are the same; "007" is another."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from minigds.exchange.table import Table
from minigds.store.graph import Graph
from minigds.store.index import build_index
from minigds.values.arrays import NO_ROWS, Array, arrow_array, arrow_strings
from minigds.values.grouping import group_rows
from minigds.values.text import identifier, literal, to_text
from minigds.values.types import Value
from minigds.values.vectors import Primitives, Strings, Vector, arrays_of

_PROBES_AT_ONCE = 1 << 16  # their scratch arrays fit the cache
_EXACT_FLOATS = 2**53


def key_vector(values: Vector) -> Primitives | Strings:
    """Values with no nulls, as integers or as text. pandas turns integers into floats readily."""
    values = arrays_of(values)
    if isinstance(values, Strings) or (isinstance(values, Primitives) and values.kind == "i"):
        return values
    keys = list(map(_whole, values.to_list()))
    if all(type(key) is int for key in keys):
        return Primitives(np.array(keys, np.int64))
    return Strings(arrow_strings(list(map(to_text, keys))))


def _whole(value: Value) -> Value:
    is_whole = type(value) is float and value.is_integer() and abs(value) <= _EXACT_FLOATS
    return int(value) if is_whole else value


def alike(*keys: Vector) -> list[Vector]:
    """All as text, if any is."""
    if not any(isinstance(vector, Strings) and len(vector) for vector in keys):
        return list(keys)
    return [
        Strings(arrow_array(v.raw).cast(pa.large_string())) if isinstance(v, Primitives) else v
        for v in keys
    ]


def table_keys(table: Table, column: str) -> Vector:
    keys = table.keys(column)
    if (missing := keys.nulls()) is not None and missing.any():
        raise table.fault(
            int(missing.argmax()),
            f"has no value in the column `{column}`, which identifies a node. Fill it in, or "
            "remove the row.",
        )
    return key_vector(keys)


def first_repeat(keys: Vector) -> tuple[int, int] | None:
    """The earliest row whose key an earlier row has, after that earlier row."""
    groups = group_rows([keys], len(keys))
    if groups.count >= len(keys):
        return None
    row = int((groups.firsts[groups.codes] != np.arange(len(keys))).argmax())
    return int(groups.firsts[groups.codes[row]]), row


def lookalike_note(keys: Vector) -> list[str]:
    """Distinct keys that may be one name typed in two ways."""
    if not isinstance(keys, Strings):
        return []
    import pyarrow.compute as pc

    plain = pc.utf8_lower(pc.utf8_normalize(keys.array, "NFKC"))
    plain = pc.replace_substring_regex(plain, r"\.0*$|\s", "")
    if (repeat := first_repeat(Strings(plain))) is None:
        return []
    first, second = (literal(keys.get(row)) for row in repeat)
    return [
        f"{first} and {second} look alike, but are two nodes. If they are one, spell it one way."
    ]


@dataclass(frozen=True, eq=False)
class KeyedNodes:
    """The nodes of a label that have some property, by its value."""

    label: str
    key: str
    ids: Array
    keys: Vector

    @classmethod
    def stored(cls, graph: Graph, label: str, key: str) -> KeyedNodes:
        ids = graph.label(label).between().ids()
        column = graph.column(("node_property", key))
        ids = ids[column.contains(ids)]
        return cls(label, key, ids, key_vector(column.gather(ids)))

    def __str__(self) -> str:
        return f"{identifier(self.label)}.{identifier(self.key)}"

    def find(self, probes: Vector, id_type: type = np.int64) -> Array:
        """The node of each key, or -1."""
        found: Array = np.full(len(probes), -1, id_type)
        if not len(self.ids) or not len(probes):
            return found if len(probes) else NO_ROWS
        keys, probes = alike(self.keys, probes)
        index = build_index(keys)

        def fill(start: int) -> None:
            rows, positions = index.find(probes.slice(start, start + _PROBES_AT_ONCE))
            found[start:][rows] = self.ids[positions]

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(fill, range(0, len(probes), _PROBES_AT_ONCE)))
        return found


def possible_keys(graph: Graph, label: str) -> list[KeyedNodes]:
    """The properties that tell all the nodes of a label apart, and hold integers or text."""
    ids, found = graph.label(label).between().ids(), []
    for key in graph.names("node_property") if len(ids) else ():
        column = graph.column(("node_property", key))
        if type(column.get(int(ids[0]))) in (int, str) and column.contains(ids).all():
            nodes = KeyedNodes(label, key, ids, key_vector(column.gather(ids)))
            if first_repeat(nodes.keys) is None:
                found.append(nodes)
    return found
