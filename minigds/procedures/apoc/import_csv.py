"""`apoc.import.csv`, which reads files with the headers of `neo4j-admin import`."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from minigds.engine.context import Context
from minigds.engine.library import LIBRARY
from minigds.errors import ProcedureError
from minigds.io.fields import Fields
from minigds.io.quoting import Dialect
from minigds.io.reader import CsvReader
from minigds.io.sources import Source, open_url
from minigds.procedures.apoc.import_graph import (
    PROGRESS_COLUMNS,
    GraphImport,
    ImportConfig,
    importing,
)
from minigds.procedures.apoc.load_csv import CHARACTER_NAMES, CONVERSIONS, Column
from minigds.procedures.apoc.options import ApocConfig
from minigds.registry.config import REQUIRED, Details, option
from minigds.registry.procedure import Row, procedure
from minigds.values.types import Value
from minigds.values.vectors import Plain, Vector

_HEADING = re.compile(r"(?P<name>[^:]*)(:(?P<type>\w+)(?P<list>\[\])?(\((?P<space>[^)]*)\))?)?")
_ROLES = ("id", "start_id", "end_id", "label", "type", "ignore")
_CONVERSIONS = {name.lower(): own for name, own in CONVERSIONS.items()} | {"char": "toString"}


class CsvImportConfig(ImportConfig):
    delimiter: str = option(",", "The character between fields.")
    array_delimiter: str = option(";", "What separates labels, and the items of a list.")
    quotation_character: str = option('"', "The character that quotes a field.")
    string_ids: bool = option(True, "Keep ids as strings. Otherwise they are integers.")
    skip_lines: int = option(1, "The lines before the first row, the header among them.", min=1)
    ignore_duplicate_nodes: bool = option(False, "Keep the first of the nodes that share an id.")
    ignore_blank_string: bool = option(False, "Set no property for a blank field.")
    ignore_empty_cell_array: bool = option(False, "Set no list of strings for an empty field.")


class _NodeFile(ApocConfig):
    file_name: str = option(REQUIRED, "")
    labels: list[str] = option([], "")


class _RelationshipFile(ApocConfig):
    file_name: str = option(REQUIRED, "")
    type: str | None = option(None, "")


@dataclass
class _Rows:
    size: int
    roles: dict[str, list[Value]]  # the columns such as `:ID`
    spaces: dict[str, str]  # the id space of each of those
    properties: dict[str, Vector]
    source: Source

    def column(self, role: str) -> list[Value]:
        if role not in self.roles:
            raise self.source.fault(f"the header has no `:{role.upper()}` column. Add one.")
        return self.roles[role]


def _read(context: Context, file: str, config: CsvImportConfig) -> Iterator[_Rows]:
    separator, quote = (
        CHARACTER_NAMES.get(config.delimiter, config.delimiter),
        config.quotation_character,
    )
    if len(separator) != 1 or len(quote.encode()) != 1 or not config.array_delimiter:
        raise ProcedureError("Each delimiter, and the quotation character, must be one character.")
    with open_url(file, context) as source:
        reader = CsvReader(source, Dialect(separator, quote, ""), True, context.job)
        headings = [_HEADING.fullmatch(text) for text in reader.header]
        kinds = [heading and (heading["type"] or "string").lower() for heading in headings]
        for text, kind in zip(reader.header, kinds, strict=True):
            if kind not in (*_ROLES, *_CONVERSIONS, "point"):
                raise source.fault(f"the heading `{text}` is not like `name`, `age:int` or `:ID`.")
        skipped = config.skip_lines - 1
        for block in reader.read(Fields.keeping_empty):
            fields, skipped = block.slice(skipped, len(block)), max(skipped - len(block), 0)
            if (fields.lengths > len(kinds)).any():
                raise source.fault("a row has more fields than the header. Check the `delimiter`.")
            rows = _Rows(len(fields), {}, {}, {}, source)
            for index, (heading, kind) in enumerate(zip(headings, kinds, strict=True)):
                if heading and kind and kind != "ignore" and rows.size:
                    _add_column(context, rows, heading, kind, fields.column(index), config)
            if rows.size:
                yield rows


def _add_column(
    context: Context,
    rows: _Rows,
    heading: re.Match[str],
    kind: str,
    texts: Vector,
    config: CsvImportConfig,
) -> None:
    name = heading["name"] or f"__csv_{kind}"
    conversion = _CONVERSIONS.get(kind, "toString")
    if kind.endswith("id") and not config.string_ids:
        conversion = "toInteger"
    if (config.ignore_blank_string and not heading["list"]) or kind == "point":
        texts = Plain([text if text and text.strip() else None for text in texts.to_list()])
    if heading["list"]:
        blank = None if config.ignore_empty_cell_array or conversion != "toString" else [""]
        column = Column(0, name, [], conversion, config.array_delimiter)
        values: Vector = Plain(
            [
                own or (None if own is None else blank)
                for own in column.values(texts, context, rows.source).to_list()
            ]
        )
    else:
        values = Column(0, name, [], conversion).values(texts, context, rows.source)
    if kind == "point":
        values = Plain([_points(context, value, rows.source) for value in values.to_list()])
    if kind in _ROLES:
        if kind in rows.roles:
            raise rows.source.fault(f"the header has two `:{kind.upper()}` columns. Keep one.")
        rows.roles[kind], rows.spaces[kind] = values.to_list(), heading["space"] or ""
    if kind not in ("start_id", "end_id", "label"):
        rows.properties[name] = values


def _points(context: Context, text: Value, source: Source) -> Value:
    """From a map such as `{x: 1, y: 2}`, whose keys need no quotes."""
    if not isinstance(text, str):
        return text and [_points(context, item, source) for item in text]
    try:
        given = json.loads(
            re.sub(r"""["']?([A-Za-z][\w-]*)["']?(?=\s*:)|'([^']*)'""", r'"\1\2"', text)
        )
        entries = {key: value for key, value in given.items() if value is not None}
    except (ValueError, AttributeError):
        raise source.fault(f"{text!r} is no point. Write one as {{x: 1, y: 2}}.") from None
    return LIBRARY.function("point").apply(context, [Plain([entries])], 1).get(0)


class _Reader:
    def __init__(self, into: GraphImport, config: CsvImportConfig) -> None:
        self._into, self._config = into, config
        self._spaces: dict[str, dict[Value, int]] = {}

    def _count(self, properties: dict[str, Vector]) -> None:
        self._into.counts["properties"] += sum(int(v.present().sum()) for v in properties.values())

    def add_nodes(self, rows: _Rows, labels: list[str]) -> None:
        ids = self._spaces.setdefault(rows.spaces.get("id", ""), {})
        first_rows: dict[Value, int] = {}
        for row, name in enumerate(rows.roles.get("id", ())):
            if name not in ids and name not in first_rows:
                first_rows[name] = row
            elif not self._config.ignore_duplicate_nodes:
                raise rows.source.fault(
                    f"Duplicate node with id {name}. Correct it, or set `ignoreDuplicateNodes`."
                )
        kept = list(first_rows.values() if "id" in rows.roles else range(rows.size))
        own = rows.roles.get("label") or [None] * rows.size
        split = {
            text: [*labels, *filter(None, (text or "").split(self._config.array_delimiter))]
            for text in set(own)
        }
        properties = {
            key: values.gather(np.array(kept, np.int64)) for key, values in rows.properties.items()
        }
        made = self._into.add_nodes([split[own[row]] for row in kept], properties)
        ids.update(zip(first_rows, made, strict=False))
        self._count(properties)

    def add_relationships(self, rows: _Rows, usual_type: str | None) -> None:
        def ends(role: str) -> list[int]:
            names, ids = rows.column(role), self._spaces.get(rows.spaces[role], {})
            try:
                return [ids[name] for name in names]
            except KeyError as error:
                raise rows.source.fault(
                    f"no node has the id {error} that `:{role.upper()}` names. List its file in "
                    "the same call, and check the id space in both headers."
                ) from None

        types = [own or usual_type for own in rows.roles.get("type") or [None] * rows.size]
        if not all(types):
            raise rows.source.fault(
                "a relationship has no type. Give a `type`, or a `:TYPE` column."
            )
        self._into.add_relationships(
            list(map(str, types)), ends("start_id"), ends("end_id"), rows.properties
        )
        self._count(rows.properties)


@procedure(
    "apoc.import.csv",
    "nodes: List of Map, rels: List of Map, config: Map",
    PROGRESS_COLUMNS,
    access="write",
    details=Details(CsvImportConfig),
)
def import_csv(context: Context, nodes: Value, rels: Value, entries: Row | None) -> Iterator[Row]:
    """Add nodes from `{fileName, labels}` and relationships from `{fileName, type}`.

    A header names properties with their types, as in `age:int` and `tags:string[]`, and the
    columns `:ID`, `:LABEL`, `:START_ID`, `:END_ID` and `:TYPE`.
    """
    config = CsvImportConfig.parse(entries)
    if nodes is None or rels is None or not all(isinstance(own, dict) for own in nodes + rels):
        raise ProcedureError("`nodes` and `rels` must be lists of maps, each with a `fileName`.")
    with importing(context) as into:
        reader = _Reader(into, config)
        for file in map(_NodeFile.parse, nodes):
            for rows in _read(context, file.file_name, config):
                reader.add_nodes(rows, file.labels)
        for other in map(_RelationshipFile.parse, rels):
            for rows in _read(context, other.file_name, config):
                reader.add_relationships(rows, other.type)
    yield into.progress("progress.csv", "csv")
