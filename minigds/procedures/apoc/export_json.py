"""The JSON of `apoc.export.json.*`."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

from minigds.procedures.apoc.export_source import ExportConfig, Pieces, Source
from minigds.procedures.apoc.json_writer import json_text, quoted
from minigds.registry.config import option
from minigds.values.entities import Node, Path, Relationship
from minigds.values.types import Value

_MOST_REMEMBERED = 100_000


class JsonConfig(ExportConfig):
    json_format: str = option(
        "JSON_LINES",
        "How the objects are put together.",
        values=["JSON_LINES", "ARRAY_JSON", "JSON", "JSON_ID_AS_KEYS"],
    )
    write_node_properties: bool = option(True, "Include the properties of nodes.")
    write_relationship_properties: bool = option(
        None, "Include those of relationships.", default_from="write_node_properties"
    )
    use_types: bool = option(False, "Has no effect: JSON has types of its own.")


class _Writer:
    def __init__(self, source: Source, config: JsonConfig) -> None:
        self._source, self._config = source, config
        self._nodes: dict[int, str] = {}  # as each relationship repeats both its ends

    def _node_fields(self, node: Node) -> str:
        if (text := self._nodes.get(node.id)) is None:
            text = f'"id":"{node.id}"'
            if node.labels:
                text += f',"labels":{json_text(sorted(node.labels))}'
            if len(node) and self._config.write_node_properties:
                text += f',"properties":{json_text(dict(node.items()))}'
            if len(self._nodes) > _MOST_REMEMBERED:
                self._nodes.clear()
            self._nodes[node.id] = text
        return text

    def entity(self, entity: Node | Relationship) -> str:
        if isinstance(entity, Node):
            return f'{{"type":"node",{self._node_fields(entity)}}}'
        text = f'{{"type":"relationship","id":"{entity.id}","label":{quoted(entity.type)}'
        if len(entity) and self._config.write_relationship_properties:
            text += f',"properties":{json_text(dict(entity.items()))}'
        start, end = self._node_fields(entity.start_node), self._node_fields(entity.end_node)
        return f'{text},"start":{{{start}}},"end":{{{end}}}}}'

    def _in_row(self, value: Node | Relationship | Path) -> str:
        if isinstance(value, Path):
            parts = {"rels": list(value.relationships), "nodes": list(value.nodes)}
            return json_text({"length": len(value), **parts}, self._in_row)
        self._source.count(value)
        return self.entity(value)

    def rows(self, columns: list[str]) -> Iterator[str]:
        for row in self._source.rows():
            self._source.counts["properties"] += _plain_values(list(row))
            yield json_text(dict(zip(columns, row, strict=True)), self._in_row)


def _plain_values(value: Value) -> int:
    if type(value) is list or type(value) is dict:
        return sum(map(_plain_values, value.values() if type(value) is dict else value))
    return not isinstance(value, Node | Relationship | Path)


def _joined(opening: str, texts: Iterable[str], separator: str, closing: str) -> Pieces:
    yield "", opening
    for index, text in enumerate(texts):
        yield "", separator + text if index else text
    yield "", closing


def write_json(source: Source, config: JsonConfig) -> Pieces:
    writer, form = _Writer(source, config), config.json_format
    entities: list[Iterator[Node | Relationship]] = [source.nodes(), source.relationships()]
    if source.table is None and form in ("JSON", "JSON_ID_AS_KEYS"):
        opening, closing = "[]" if form == "JSON" else "{}"
        for head, own, tail in zip(('{"nodes":', ',"rels":'), entities, ("", "}"), strict=True):
            texts = (f'"{one.id}":' * (form != "JSON") + writer.entity(one) for one in own)
            yield from _joined(head + opening, texts, ",", closing + tail)
        return
    objects: Iterator[str] = map(writer.entity, itertools.chain(*entities))
    if source.table is not None:
        objects = writer.rows(list(source.table.columns))
    if form == "ARRAY_JSON":
        yield from _joined("[", objects, ",", "]")
    else:
        yield from _joined("", objects, "\n", "")
