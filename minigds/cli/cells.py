"""Columns of values as the text of their cells, in each format. A column at a time is quick."""

from __future__ import annotations

import itertools
import json
import math
import re
from collections.abc import Callable

import numpy as np

from minigds.cli.terminal import escaped
from minigds.result import entity_fields
from minigds.values.entities import Node, Path, Relationship
from minigds.values.text import escape_formula, float_text, literal, to_text
from minigds.values.types import Value, is_number
from minigds.values.vectors import Lists, Primitives, Strings, Vector

_CSV_SPECIAL = re.compile(r'[",;\t\r\n]')


def table_cells(vector: Vector) -> list[str]:
    """Cypher literals, so that `"1"`, `1` and `null` look different."""
    vector = vector.typed()
    if isinstance(vector, Lists):
        return _lists(vector, table_cells)
    if (numbers := _numbers(vector, "null")) is not None:
        return numbers
    return _quoted(vector) or [escaped(literal(value)) for value in vector.to_list()]


def csv_cells(vector: Vector) -> list[str]:
    vector = vector.typed()
    if isinstance(vector, Lists) and isinstance(vector.items, Primitives):
        lists = [f'"{cell}"' if "," in cell else cell for cell in table_cells(vector)]
        return _with_nulls(lists, vector, "")
    if (numbers := _numbers(vector, "")) is not None:
        return numbers
    return list(map(csv_cell, vector.to_list()))


def csv_cell(value: Value) -> str:
    """Null is an empty cell, and empty text is `""`, which is how LOAD CSV reads them."""
    if type(value) is str and value.isalnum():
        return value
    if value is None:
        return ""
    text = to_text(value) if is_number(value) else escape_formula(to_text(value))
    return '"' + text.replace('"', '""') + '"' if not text or _CSV_SPECIAL.search(text) else text


def json_cells(vector: Vector) -> list[str]:
    vector = vector.typed()
    if isinstance(vector, Lists):
        return _lists(vector, json_cells)
    if isinstance(vector, Primitives) and np.isfinite(vector.raw).all():
        return json.dumps(vector.to_list())[1:-1].split(", ")
    return _quoted(vector) or list(map(json_cell, vector.to_list()))


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def json_cell(value: Value) -> str:
    return escaped(_encode(_for_json(value)))  # whose escapes are JSON's too


def _for_json(value: Value) -> Value:
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else float_text(value)
        case list() | tuple() | bytes():
            return list(map(_for_json, value))
        case dict():
            return {key: _for_json(item) for key, item in value.items()}
        case Node() | Relationship() | Path():
            return _for_json(entity_fields(value))
    return str(value)


def _numbers(vector: Vector, null: str) -> list[str] | None:
    if not isinstance(vector, Primitives) or vector.kind == "b":
        return None
    text: Callable[[Value], str] = repr
    if vector.kind == "f":
        size = np.abs(vector.values)
        if not (((size >= 1e-3) & (size < 1e7)) | (size == 0)).all():
            text = float_text  # elsewhere Python's form is Cypher's
    return _with_nulls(list(map(text, vector.raw.tolist())), vector, null)


def _lists(vector: Lists, cells: Callable[[Vector], list[str]]) -> list[str]:
    items = cells(vector.items) if len(vector.items) else []
    bounds = itertools.pairwise(vector.offsets.tolist())
    return _with_nulls([f"[{', '.join(items[a:b])}]" for a, b in bounds], vector, "null")


def _with_nulls(cells: list[str], vector: Vector, null: str) -> list[str]:
    if (missing := vector.nulls()) is not None:
        for row in np.flatnonzero(missing).tolist():
            cells[row] = null
    return cells


def _quoted(vector: Vector) -> list[str] | None:
    """Strings in quotes, if none needs an escape."""
    if not isinstance(vector, Strings):
        return None
    values = vector.to_list()
    joined = "".join(filter(None, values))
    if not joined.isprintable() or '"' in joined or "\\" in joined:
        return None
    return ["null" if value is None else f'"{value}"' for value in values]
