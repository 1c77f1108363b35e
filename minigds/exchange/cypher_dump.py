"""A whole graph as a Cypher script that Neo4j 5 and minigds both load in linear time."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from pathlib import Path

from minigds.errors import UnsupportedError
from minigds.exchange.columns import distinct_names
from minigds.exchange.whole import WholeGraph, property_maps
from minigds.store.schema_text import create_statement, quoted
from minigds.values.spatial import Point
from minigds.values.text import literal
from minigds.values.types import Structured, Value

_ROWS_AT_ONCE = 1000
_IDS_AT_ONCE = 10_000
_OTHER_FORMATS = "Export to SQLite or Parquet."


def write_cypher(whole: WholeGraph, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(f"{statement};\n" for statement in _statements(whole))


def _statements(whole: WholeGraph) -> Iterator[str]:
    """Nodes get a temporary label and indexed key, by which the relationships find them."""
    used = [*whole.labels, *whole.node_properties]
    used += [name for rule in whole.rules for name in (rule.name, rule.label, *rule.properties)]
    for name in (*used, *whole.types, *whole.relationship_properties):
        require_writable_name(name)
    mark, key = distinct_names(["_Dumped", "_dumped_id"], [name.casefold() for name in used])
    count = len(whole.node_ids)

    def node(variable: str, number: str) -> str:
        return f"({variable}:{mark} {{{key}: {number}}})"

    yield f"CREATE CONSTRAINT {key} FOR (n:{mark}) REQUIRE n.{key} IS UNIQUE"
    for start in range(0, count, _ROWS_AT_ONCE):
        maps = property_maps(whole.node_properties, start, min(start + _ROWS_AT_ONCE, count))
        rows = ",\n".join(f"[{row}, {_map(own)}]" for row, own in enumerate(maps, start))
        yield f"UNWIND [\n{rows}\n] AS row\nCREATE {node('n', 'row[0]')} SET n += row[1]"
    for label, members in whole.labels.items():
        for start in range(0, len(members), _IDS_AT_ONCE):
            numbers = members[start : start + _IDS_AT_ONCE].tolist()
            yield f"UNWIND {numbers} AS id\nMATCH {node('n', 'id')} SET n:{quoted(label)}"
    for type_name, members in whole.types.items():
        for start in range(0, len(members), _ROWS_AT_ONCE):
            some = members[start : start + _ROWS_AT_ONCE]
            columns = {k: v.gather(some) for k, v in whole.relationship_properties.items()}
            ends = whole.sources[some].tolist(), whole.targets[some].tolist()
            triples = zip(*ends, property_maps(columns, 0, len(some)), strict=True)
            rows = ",\n".join(f"[{a}, {b}, {_map(own)}]" for a, b, own in triples)
            yield (
                f"UNWIND [\n{rows}\n] AS row\nMATCH {node('a', 'row[0]')}\n"
                f"MATCH {node('b', 'row[1]')}\nCREATE (a)-[r:{quoted(type_name)}]->(b) "
                "SET r += row[2]"
            )
    for start in range(0, count, _IDS_AT_ONCE):
        numbers_text = f"range({start}, {min(start + _IDS_AT_ONCE, count) - 1})"
        yield f"UNWIND {numbers_text} AS id\nMATCH {node('n', 'id')} REMOVE n:{mark}, n.{key}"
    yield f"DROP CONSTRAINT {key}"
    yield from map(create_statement, whole.rules)


def require_writable_name(name: str) -> None:
    # Neo4j reads \u0060 as a backtick even inside backticks, which would end the name.
    if not name or re.search(r"\\u|[\r\0]", name):
        raise UnsupportedError(f"A script cannot hold the name {name!r}. {_OTHER_FORMATS}")


def _map(entries: dict[str, object]) -> str:
    return "{" + ", ".join(f"{quoted(k)}: {property_literal(v)}" for k, v in entries.items()) + "}"


def property_literal(value: Value) -> str:
    if type(value) is int:
        return str(value)
    if type(value) is float and not math.isfinite(value):
        return "0.0/0.0" if value != value else "1.0/0.0" if value > 0 else "-1.0/0.0"
    if isinstance(value, list):
        return f"[{', '.join(map(property_literal, value))}]"
    if isinstance(value, bytes):
        raise UnsupportedError(f"Cypher has no way to write a byte array. {_OTHER_FORMATS}")
    if isinstance(value, Point):
        axes = (
            f"{axis}: {property_literal(x)}"
            for axis, x in zip("xyz", value.coordinates, strict=False)
        )
        return f"point({{{', '.join(axes)}, srid: {value.srid}}})"
    return repr(value) if isinstance(value, Structured) else literal(value)
