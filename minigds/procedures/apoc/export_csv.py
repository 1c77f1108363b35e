"""The CSV of `apoc.export.csv.*`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from minigds.errors import ProcedureError
from minigds.procedures.apoc.export_source import ExportConfig, Pieces, Source
from minigds.procedures.apoc.json_writer import cell_text, json_text
from minigds.registry.config import option
from minigds.values.entities import Node, Path, Relationship
from minigds.values.text import escape_formula
from minigds.values.types import NodeRef, RelationshipRef, Value, is_number
from minigds.values.vectors import Plain

_SHORT_TYPES = {"long": ":int", "double": ":float"}


class CsvConfig(ExportConfig):
    delim: str = option(",", "The character between fields.")
    quotes: str = option(
        "always", "Which fields are quoted.", values=["always", "ifNeeded", "none"]
    )
    differentiate_nulls: bool = option(False, "Leave null unquoted, and quote an empty string.")
    use_types: bool = option(False, "Add to the header the types of ids, labels and numbers.")
    bulk_import: bool = option(
        False, "Write a file for each set of labels and each type, for `apoc.import.csv`."
    )
    escape_formulas: bool = option(
        True, "Put `'` before text that a spreadsheet would run. Never done with `bulkImport`."
    )
    array_delim: str = option(";", "What separates the labels, with `bulkImport`.")

    @classmethod
    def read(cls, option: Value, value: Value) -> Value:
        if option.key == "quotes" and isinstance(value, bool):
            value = "always" if value else "none"
        return super().read(option, value)

    def check(self) -> None:
        if len(self.delim) != 1 or self.delim in '"\r\n':
            raise ProcedureError("`delim` must be one character, and no quote or line break.")


class _Lines:
    def __init__(self, config: CsvConfig) -> None:
        self._config = config
        self._needs_quotes = re.compile(f'["\r\n{re.escape(config.delim)}]').search
        self._null = '""' * (config.quotes == "always" and not config.differentiate_nulls)

    def _field(self, value: Value) -> str:
        if value is None:
            return self._null
        text, config = cell_text(value, _entity_text), self._config
        if config.escape_formulas and not config.bulk_import and not is_number(value):
            text = escape_formula(text)
        if config.quotes == "always" or (
            config.quotes == "ifNeeded"
            and (self._needs_quotes(text) or (not text and config.differentiate_nulls))
        ):
            return '"' + text.replace('"', '""') + '"'
        return text

    def of(self, values: Iterable[Value], before: int = 0, after: int = 0) -> str:
        """A line, with so many fields before and after it that belong to the other kind of row."""
        delimiter = self._config.delim
        return (
            f"{delimiter * before}{delimiter.join(map(self._field, values))}{delimiter * after}\n"
        )


def _entity_text(value: Node | Relationship | Path) -> str:
    if isinstance(value, Path):
        steps = zip(value.relationships, value.nodes[1:], strict=True)
        return json_text([value.nodes[0], *(one for step in steps for one in step)], _entity_text)
    if isinstance(value, Node):
        fields: dict[str, Value] = {"labels": sorted(value.labels)}
    else:
        fields = {"type": value.type, "start": value.start_node.id, "end": value.end_node.id}
    return json_text({"id": value.id, **fields, "properties": dict(value.items())})


def write_csv(source: Source, config: CsvConfig) -> Pieces:
    lines = _Lines(config)
    if source.table is not None:
        if config.bulk_import:
            raise ProcedureError("`bulkImport` takes nodes and relationships, not a query's rows.")
        yield "", lines.of(source.table.columns)
        for row in source.rows():
            for value in row:
                if isinstance(value, Node | Relationship):
                    source.count(value)
                    source.counts["properties"] -= len(value)
                else:
                    source.counts["properties"] += 1
            yield "", lines.of(row)
    else:
        yield from (_separate_tables if config.bulk_import else _one_table)(source, config, lines)


def _one_table(source: Source, config: CsvConfig, lines: _Lines) -> Pieces:
    node_keys, keys = map(source.property_types, (source.node_refs, source.relationship_refs))

    def header(own: Sequence[str], types: dict[str, set[str]]) -> list[str]:
        if not config.use_types:
            return [*(name.partition(":")[0] for name in own), *types]
        return [*own, *(key + _SHORT_TYPES.get("".join(kinds), "") for key, kinds in types.items())]

    left = header(["_id:id", "_labels:label"], node_keys)
    right = header(["_start:id", "_end:id", "_type:label"], keys)
    yield "", lines.of(left + right)
    for node in source.nodes():
        labels = "".join(f":{label}" for label in sorted(node.labels))
        yield "", lines.of([node.id, labels, *map(node.get, node_keys)], after=len(right))
    for one in source.relationships():
        ends = one.start_node.id, one.end_node.id
        yield "", lines.of([*ends, one.type, *map(one.get, keys)], before=len(left))


def _separate_tables(source: Source, config: CsvConfig, lines: _Lines) -> Pieces:
    """With the headers of `neo4j-admin import`."""
    groups: dict[tuple[str, ...], list[Value]] = {}
    for node in source.nodes():
        groups.setdefault(("nodes", *sorted(node.labels)), []).append(NodeRef(node.id))
    for one in source.relationships():
        groups.setdefault(("relationships", one.type), []).append(RelationshipRef(one.id))
    parts = {f"{kind}.{'.'.join(names)}": (kind, names) for kind, *names in groups}
    if len({part.casefold() for part in parts}) < len(groups):
        raise ProcedureError("Two labels or types would share a file. Export without `bulkImport`.")
    for part, (kind, names) in parts.items():
        members = Plain(groups[(kind, *names)])
        types = source.property_types(members)
        keys = [_typed(key, kinds) for key, kinds in types.items()]
        if kind == "nodes":
            yield part, lines.of([":ID", *keys, ":LABEL"])
            for node in source.values(members):
                yield (
                    part,
                    lines.of([node.id, *map(node.get, types), config.array_delim.join(names)]),
                )
        else:
            yield part, lines.of([":START_ID", ":END_ID", ":TYPE", *keys])
            for one in source.values(members):
                ends = one.start_node.id, one.end_node.id
                yield part, lines.of([*ends, one.type, *map(one.get, types)])


def _typed(key: str, kinds: set[str]) -> str:
    kind = "".join(kinds) if len(kinds) == 1 else "string"
    return key if kind in ("string", "bytes") or kind.endswith("[]") else f"{key}:{kind}"
