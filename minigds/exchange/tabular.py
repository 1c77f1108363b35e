"""A whole graph as a table of nodes and one of relationships, in SQLite or Parquet, and back."""

from __future__ import annotations

import contextlib
import json
import math
import os
import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from minigds.errors import LimitError, StorageError
from minigds.exchange.columns import FORMAT_VERSION, PlainColumn, plain_columns, properties_of
from minigds.exchange.files import format_of, locate, open_sqlite, read_parquet, sqlite_columns
from minigds.exchange.frames import arrow_vector
from minigds.exchange.keys import IdSpace, first_repeat, table_keys
from minigds.exchange.networks import read_network
from minigds.exchange.table import Table
from minigds.exchange.whole import WholeGraph, rows_by_label, rows_by_name
from minigds.io.errors import cannot_load
from minigds.store.schema import Rule
from minigds.values.arrays import offsets_of, ranges
from minigds.values.arrow import to_arrow
from minigds.values.cypher_type import parse_type
from minigds.values.text import float_text
from minigds.values.types import Value
from minigds.values.vectors import Lists, Primitives, Vector, vector_of

_ROWS_AT_ONCE = 1 << 16
_DESCRIPTION = "minigds_export"  # a table in SQLite, and a metadata key in Parquet
_STRUCTURE = {"nodes": ("id", "labels"), "relationships": ("src", "dst", "type")}
_RULE_TYPES = ("RANGE", "TEXT", "POINT", "UNIQUE", "KEY", "NOT NULL", "TYPED")
_SQLITE_TYPES = {"Integer": int, "Boolean": int, "Float": float, "ByteArray": bytes}
_EMPTY_TYPES = {"Integer": pa.int64(), "String": pa.string(), "ByteArray": pa.binary()}


def _tables(whole: WholeGraph) -> dict[str, list[PlainColumn]]:
    def structure(name: str, kind: str, values: Vector) -> PlainColumn:
        return PlainColumn(name, "", kind, values)

    return {
        "nodes": [
            structure("id", "Integer", Primitives(whole.node_ids)),
            structure("labels", "List<String>", whole.label_lists()),
            *plain_columns(whole.node_properties, [*_STRUCTURE["nodes"], "rowid"]),
        ],
        "relationships": [
            structure("src", "Integer", Primitives(whole.node_ids[whole.sources])),
            structure("dst", "Integer", Primitives(whole.node_ids[whole.targets])),
            structure("type", "String", whole.type_names()),
            *plain_columns(whole.relationship_properties, [*_STRUCTURE["relationships"], "rowid"]),
        ],
    }


def _description(whole: WholeGraph, tables: dict[str, list[PlainColumn]]) -> str:
    columns = {
        name: {c.name: {"property": c.key, "type": c.type} for c in own[len(_STRUCTURE[name]) :]}
        for name, own in tables.items()
    }
    rules = list(map(asdict, whole.rules))
    return json.dumps({"version": FORMAT_VERSION, "columns": columns, "schema": rules})


def write_parquet(whole: WholeGraph, folder: Path) -> None:
    from pyarrow import parquet

    tables = _tables(whole)
    metadata = {_DESCRIPTION: _description(whole, tables)}
    for name, columns in tables.items():
        table = pa.table({column.name: _arrow(column) for column in columns}, metadata=metadata)
        parquet.write_table(table, folder / f"{name}.parquet")


def _arrow(column: PlainColumn) -> pa.Array:
    values = column.values
    if isinstance(values, Primitives):
        values = Primitives(values.values, values.missing)
    if isinstance(values, Lists) and values.missing is not None:
        # Before pyarrow 25, Parquet's writer refuses a null list that still has items.
        lengths = np.where(values.missing, 0, values.lengths())
        items = values.items.gather(ranges(values.offsets[:-1], lengths))
        values = Lists(offsets_of(lengths), items, values.missing)
    array = to_arrow(values)
    if array is None or "null" in str(array.type):  # Spark has no use for Arrow's null type
        return pa.array(values.to_list(), _EMPTY_TYPES.get(column.type, pa.list_(pa.string())))
    return array


def write_sqlite(whole: WholeGraph, path: Path) -> None:
    import sqlite_utils

    tables = _tables(whole)
    try:
        with contextlib.closing(sqlite3.connect(path)) as connection:
            database = sqlite_utils.Database(connection)
            for name, columns in tables.items():
                if len(columns) > (most := connection.getlimit(sqlite3.SQLITE_LIMIT_COLUMN)):
                    raise LimitError(f"A SQLite table holds {most} columns. Export to Parquet.")
                kinds = {c.name: _SQLITE_TYPES.get(c.type, str) for c in columns}
                links = [(end, "nodes", "id") for end in ("src", "dst") if name != "nodes"]
                database.create_table(name, kinds, pk=None if links else "id", foreign_keys=links)
                with connection:
                    marks = ", ".join("?" * len(columns))
                    connection.executemany(f"INSERT INTO {name} VALUES ({marks})", _rows(columns))
            for end in ("src", "dst"):
                database.table("relationships").create_index([end])
            database.table(_DESCRIPTION).insert({"description": _description(whole, tables)})
    except sqlite3.Error as error:
        raise StorageError(f"SQLite cannot write the export: {error}. Check the disk.") from None


def _rows(columns: list[PlainColumn]) -> Iterator[tuple[Value, ...]]:
    for start in range(0, len(columns[0].values), _ROWS_AT_ONCE):
        cells = [_cells(c.type, c.values.slice(start, start + _ROWS_AT_ONCE)) for c in columns]
        yield from zip(*cells, strict=True)


def _cells(kind: str, vector: Vector) -> list[Value]:
    values = vector.to_list()
    if kind == "List<Float>":  # JSON has no NaN and no infinity
        values = [v and [x if math.isfinite(x) else float_text(x) for x in v] for v in values]
    if kind.startswith("List"):
        encode = json.JSONEncoder(ensure_ascii=False).encode
        return [None if value is None else encode(value) for value in values]
    if kind == "Float":  # SQLite would store NaN as null, and -0.0 as 0
        return [v if v is None or (v and v == v) else _odd_float(v) for v in values]
    return values


def _odd_float(value: float) -> float | str:
    return "NaN" if value != value else "-0.0 (signed)" if math.copysign(1, value) < 0 else value


def _from_cells(kind: str, cells: list[Value]) -> Vector:
    def restored(cell: Value) -> Value:
        if kind.startswith("List"):
            return list(map(float, json.loads(cell))) if "Float" in kind else json.loads(cell)
        if kind == "Float" and isinstance(cell, str):
            return float(cell.removesuffix(" (signed)"))
        return bool(cell) if kind == "Boolean" else cell

    if kind in ("Integer", "String"):
        return vector_of(cells)
    return vector_of([None if cell is None else restored(cell) for cell in cells])


def read_whole(text: str) -> WholeGraph | None:
    """The graph in an export, a GraphML or a GML file. None if the text names a table."""
    if not os.path.exists(text):
        return None
    path, _ = locate(text)
    if (kind := format_of(path)) in ("graphml", "gml"):
        return read_network(path, kind)
    return _read_export(path, kind) if kind in ("sqlite", "parquet") else None


def _read_export(path: Path, kind: str) -> WholeGraph | None:
    """None if the file or folder is not an export."""
    try:
        return _read_sqlite(path) if kind == "sqlite" else _read_parquet(path)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise cannot_load(
            str(path), f"the export was changed or damaged ({error!r}). Export it again."
        ) from None


def _read_sqlite(path: Path) -> WholeGraph | None:
    with open_sqlite(path) as database:
        if _DESCRIPTION not in database.table_names():
            return None
        description = json.loads(sqlite_columns(database, _DESCRIPTION)["description"][0])
        tables = {}
        for name in _STRUCTURE:
            kinds = {c: own["type"] for c, own in description["columns"][name].items()}
            kinds |= {"labels": "List"} if name == "nodes" else {}
            cells = sqlite_columns(database, name).items()
            tables[name] = {c: _from_cells(kinds.get(c, "String"), own) for c, own in cells}
    return _whole(path, description, tables)


def _read_parquet(folder: Path) -> WholeGraph | None:
    files = {name: folder / f"{name}.parquet" for name in _STRUCTURE}
    if not any(file.exists() for file in files.values()):
        return None
    arrow = {name: read_parquet(file) for name, file in files.items()}
    texts = [(table.schema.metadata or {}).get(_DESCRIPTION.encode()) for table in arrow.values()]
    if texts[0] != texts[1]:
        raise cannot_load(str(folder), "its two files are from different exports. Export again.")
    bare = {"version": FORMAT_VERSION, "columns": {name: {} for name in files}, "schema": []}
    tables = {
        name: {column: arrow_vector(table[column]) for column in table.column_names}
        for name, table in arrow.items()
    }
    return _whole(folder, json.loads(texts[0]) if texts[0] else bare, tables)


def _whole(
    path: Path, description: Mapping[str, Any], tables: dict[str, dict[str, Vector]]
) -> WholeGraph:
    """A column that was added since the export becomes a property of its own name."""
    if description["version"] > FORMAT_VERSION:
        raise cannot_load(str(path), "a newer minigds wrote it. Upgrade minigds.")

    def properties(name: str) -> dict[str, Vector]:
        known = description["columns"][name]
        return properties_of(
            PlainColumn(c, known.get(c, {}).get("property", c), known.get(c, {}).get("type", ""), v)
            for c, v in tables[name].items()
            if c not in _STRUCTURE[name]
        )

    nodes, links = (
        Table(f"{path}:{name}", tables[name], len(tables[name][own[0]]))
        for name, own in _STRUCTURE.items()
    )
    keyed = IdSpace("", "id", np.arange(nodes.size), table_keys(nodes, "id"))
    if repeat := first_repeat(keyed.keys):
        raise nodes.fault(repeat[1], "repeats an `id`. Give it one of its own.")
    ends = [keyed.find(table_keys(links, end)) for end in ("src", "dst")]
    if (unknown := np.minimum(*ends) < 0).any():
        raise links.fault(int(unknown.argmax()), "names a node that is not in `nodes`. Remove it.")
    return WholeGraph(
        keyed.ids,
        rows_by_label([labels or () for labels in nodes.columns["labels"].to_list()]),
        properties("nodes"),
        ends[0],
        ends[1],
        rows_by_name(links.columns["type"]),
        properties("relationships"),
        list(map(_rule, description["schema"])),
    )


def _rule(fields: Mapping[str, Any]) -> Rule:
    """An index or constraint from an export. Fields that reach Cypher unquoted are validated."""
    rule = Rule(**fields)
    if rule.type not in _RULE_TYPES or rule.entity not in ("NODE", "RELATIONSHIP"):
        raise ValueError(rule.name)
    declared = rule.property_type and str(parse_type(rule.property_type))
    return Rule(**{**fields, "property_type": declared})
