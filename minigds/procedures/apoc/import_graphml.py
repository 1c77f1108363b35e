"""`apoc.import.graphml`."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from minigds.engine.context import Context
from minigds.io.sources import Source, open_url
from minigds.procedures.apoc.import_graph import (
    PROGRESS_COLUMNS,
    GraphImport,
    ImportConfig,
    importing,
)
from minigds.registry.config import Details, option
from minigds.registry.procedure import Row, procedure
from minigds.values.python import from_python
from minigds.values.types import Value

_BLOCK = 1 << 20
_BYTES_PER_XML_BYTE = 8
_READERS: dict[str, Callable[[Value], Value]] = {
    "boolean": lambda text: {"true": True, "1": True, "false": False, "0": False}[
        str(text).strip().lower()
    ],
    **dict.fromkeys(("int", "long"), lambda text: from_python(int(text))),
    **dict.fromkeys(("float", "double"), float),
    "string": str,
}


class GraphmlImportConfig(ImportConfig):
    read_labels: bool = option(False, "Take labels from `labels`, and types from `label` data.")
    default_relationship_type: str = option("RELATED", "The type of an edge that names none.")
    store_node_ids: bool = option(False, "Keep each node's id in the property `id`.")
    use_types: bool = option(False, "Has no effect: the file's types always hold.")


@dataclass(frozen=True)
class _Key:
    name: str
    type: str = "string"
    is_list: bool = False
    default: str | None = None

    def value(self, text: str) -> Value:
        read = _READERS[self.type]
        try:
            if not text.strip() and (self.is_list or self.type != "string"):
                return None
            return [read(item) for item in json.loads(text)] if self.is_list else read(text)
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"{text[:60]!r} under `{self.name}` is no {self.type}") from None


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _elements(source: Source, context: Context) -> Iterator[Element]:
    """Each key, node and edge, once it is complete."""
    parser: XMLPullParser[Element] = XMLPullParser(["end"])
    size, has_graph = 0, False
    while True:
        block = source.read(_BLOCK)
        context.reserve(size := size + _BYTES_PER_XML_BYTE * len(block), "The GraphML")
        context.job.report(f"Loading {source.name}", source.progress())
        if block:
            parser.feed(block)
        else:
            parser.close()
        for *_, element in parser.read_events():
            assert isinstance(element, Element)
            has_graph |= _tag(element) == "graph"
            if _tag(element) in ("key", "node", "edge", "hyperedge"):
                yield element
                element.clear()
        if not block and not has_graph:
            raise ValueError("it has no <graph>")
        if not block:
            return


class _Reader:
    def __init__(self, into: GraphImport, config: GraphmlImportConfig) -> None:
        self._into, self._config = into, config
        self._keys: dict[str, dict[str, _Key]] = {"node": {}, "edge": {}}
        self._nodes: dict[str, tuple[list[str], Row]] = {}
        self._edges: list[tuple[str, str, str, Row]] = []

    def _declare(self, element: Element) -> None:
        name, kind = element.attrib["id"], element.get("attr.list") or element.get("attr.type")
        if (kind := (kind or "string").lower()) not in _READERS:
            raise ValueError(f"the key `{name}` has the unknown type `{kind}`")
        default = next((child.text for child in element if _tag(child) == "default"), None)
        key = _Key(element.get("attr.name", name), kind, "attr.list" in element.attrib, default)
        for owner, keys in self._keys.items():
            if element.get("for", "all") in (owner, "all"):
                keys[name] = key

    def _data(self, element: Element) -> tuple[dict[str, Value], dict[str, Value]]:
        """The defaults, and the values that it has of its own."""
        keys, own = self._keys[_tag(element)], {}
        for child in element:
            if _tag(child) == "data":
                key = keys.get(name := child.attrib["key"]) or _Key(name)
                own[key.name] = key.value(child.text or "")
        return {k.name: k.value(k.default) for k in keys.values() if k.default is not None}, own

    def read(self, element: Element) -> None:
        config, tag = self._config, _tag(element)
        if tag == "key":
            return self._declare(element)
        if tag == "hyperedge":
            raise ValueError("a relationship cannot stand for a hyperedge")
        defaults, own = self._data(element)
        if tag == "node":
            name, labels = element.attrib["id"], ""
            if config.read_labels:
                labels = f"{element.get('labels', '')}:{own.pop('labels', '')}"
            if name in self._nodes:
                raise ValueError(f"two nodes have the id {name!r}")
            stored = {"id": name} if config.store_node_ids else {}
            names = [label for label in map(str.strip, labels.split(":")) if label]
            self._nodes[name] = names, defaults | stored | own
        else:
            kind = element.get("label")
            if config.read_labels and (not kind or own.get("label") == kind):
                kind = own.pop("label", None)
            ends = element.attrib["source"], element.attrib["target"]
            self._edges.append(
                (str(kind or config.default_relationship_type), *ends, defaults | own)
            )
        self._into.counts["properties"] += len(own)
        return None

    def finish(self) -> None:
        """An edge may come before its nodes, so nothing is added until the end."""
        nodes = self._nodes.values()
        labels, maps = [node[0] for node in nodes], [node[1] for node in nodes]
        ids = dict(zip(self._nodes, self._into.add_nodes(labels, maps), strict=True))
        if self._edges:
            types, starts, ends, own = zip(*self._edges, strict=True)
            for name in {*starts, *ends} - ids.keys():
                raise ValueError(f"an edge names the node {name!r}, which is not there")
            self._into.add_relationships(
                types, [ids[n] for n in starts], [ids[n] for n in ends], own
            )


@procedure(
    "apoc.import.graphml",
    "urlOrBinaryFile: Any, config: Map",
    PROGRESS_COLUMNS,
    access="write",
    details=Details(GraphmlImportConfig),
)
def import_graphml(context: Context, url: Value, entries: Row | None) -> Iterator[Row]:
    """Add the nodes and edges of a GraphML file. Labels are read only with `readLabels: true`."""
    config = GraphmlImportConfig.parse(entries)
    with importing(context, url) as into, open_url(url, context) as source:
        reader = _Reader(into, config)
        try:
            for element in _elements(source, context):
                reader.read(element)
            reader.finish()
        except (ParseError, ValueError, LookupError) as error:
            problem = f"an element lacks {error}" if isinstance(error, KeyError) else error
            raise source.fault(f"it is not valid GraphML: {problem}. Correct it.") from None
    context.job.report(None, None)
    yield into.progress(url, "graphml")
