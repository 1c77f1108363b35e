"""`apoc.import.json`, which reads the JSON Lines that `apoc.export.json.*` writes."""

from __future__ import annotations

import json
from collections.abc import Iterator

from minigds.engine.context import Context
from minigds.engine.library import LIBRARY
from minigds.errors import ProcedureError
from minigds.io.sources import Source, open_url
from minigds.procedures.apoc.import_graph import (
    ONE_TRANSACTION,
    PROGRESS_COLUMNS,
    GraphImport,
    ImportConfig,
    importing,
)
from minigds.procedures.apoc.options import one_of
from minigds.registry.config import Details, option
from minigds.registry.procedure import Row, procedure
from minigds.store.schema import Rule
from minigds.values.python import from_python
from minigds.values.text import identifier
from minigds.values.types import Value
from minigds.values.vectors import Plain

_BLOCK = 1 << 22
_BYTES_PER_JSON_BYTE = 16
_CONVERSIONS = ("point", "localtime", "localdatetime", "time", "datetime", "duration", "date")


class JsonImportConfig(ImportConfig):
    import_id_name: str = option("neo4jImportId", "The property that gets each node's `id`.")
    cleanup: bool = option(False, "Leave that property out.")
    node_property_mappings: dict[str, Value] = option(
        {}, "By label and key: Point, Duration, Date, Localdatetime or another temporal type."
    )
    rel_property_mappings: dict[str, Value] = option({}, "The same, by relationship type.")
    node_prop_filter: dict[str, Value] = option({}, "By label, or `_all`: keys to leave out.")
    rel_prop_filter: dict[str, Value] = option({}, "The same, by relationship type.")
    unwind_batch_size: int = option(5000, ONE_TRANSACTION)
    tx_batch_size: int = option(5000, ONE_TRANSACTION)

    def check(self) -> None:
        for maps, kind, example in (
            ((self.node_property_mappings, self.rel_property_mappings), dict, "{born: 'Date'}"),
            ((self.node_prop_filter, self.rel_prop_filter), list, "['born']"),
        ):
            for name, value in (entry for own in maps for entry in own.items()):
                if not isinstance(value, kind):
                    raise ProcedureError(f"The entry for `{name}` must be like {example}.")


def _lines(source: Source, context: Context) -> Iterator[list[bytes]]:
    rest = b""
    while block := source.read(max(_BLOCK, len(rest))):
        context.reserve(_BYTES_PER_JSON_BYTE * (len(rest) + len(block)), "A piece of the JSON")
        *lines, rest = (rest + block).split(b"\n")
        yield lines
    yield [rest]


class _Reader:
    def __init__(self, into: GraphImport, config: JsonImportConfig) -> None:
        self._into, self._config = into, config
        self._ids: dict[str, int] = {}
        self._earlier: dict[Value, list[int]] = {}  # of earlier imports, by their import id
        graph, key = into.context.graph, config.import_id_name
        held = graph.column(("node_property", key)).between()
        for node, value in zip(held.ids().tolist(), held.values.to_list(), strict=True):
            self._earlier.setdefault(str(value), []).append(node)
        rules = [rule for rule in Rule.all_of(graph) if rule.is_unique and rule.on_nodes]
        self._constrained = {rule.label for rule in rules if rule.properties == [key]}
        self._nodes: list[tuple[str, list[str], Row]] = []
        self._relationships: list[tuple[str, tuple[Value, ...], tuple[Value, ...], Row]] = []

    def _properties(
        self, given: Row, names: list[str], mappings: Row, filters: Row
    ) -> dict[str, Value]:
        types = {key: kind for name in names for key, kind in mappings.get(name, {}).items()}
        dropped = [key for name in (*names, "_all") for key in filters.get(name, ())]
        kept = {key: value for key, value in from_python(given).items() if key not in dropped}
        for key in types.keys() & kept.keys():
            convert, value = LIBRARY.function(one_of(key, types[key], _CONVERSIONS)), kept[key]
            if isinstance(value, dict):
                value = {axis: x for axis, x in value.items() if x is not None}
            kept[key] = convert.apply(self._into.context, [Plain([value])], 1).get(0)
        self._into.counts["properties"] += len(kept) + 1
        return dict(_flattened(kept))

    def read(self, entry: Value) -> None:
        config, given = self._config, entry.get("properties") or {}
        if entry["type"] == "node":
            labels = _labels(entry)
            for label in set(labels) - self._constrained:
                raise ProcedureError(
                    "Missing constraint required for import. Execute this query: CREATE CONSTRAINT "
                    f"FOR (n:{identifier(label)}) "
                    f"REQUIRE n.{identifier(config.import_id_name)} IS UNIQUE;"
                )
            own = self._properties(
                given, labels, config.node_property_mappings, config.node_prop_filter
            )
            own |= {} if config.cleanup else {config.import_id_name: from_python(entry["id"])}
            self._nodes.append((str(entry["id"]), labels, own))
        elif entry["type"] == "relationship":
            names = [entry["label"] + ""]
            own = self._properties(
                given, names, config.rel_property_mappings, config.rel_prop_filter
            )
            start, end = (
                (str(entry[side]["id"]), _labels(entry[side])) for side in ("start", "end")
            )
            self._relationships.append((names[0], start, end, own))
        else:
            raise ValueError(f"the type is {entry['type']!r}")
        self._into.counts["rows"] += 1

    def flush(self, source: Source) -> None:
        if self._nodes:
            names, labels, maps = zip(*self._nodes, strict=True)
            known = len(self._ids)
            self._ids.update(zip(names, self._into.add_nodes(labels, maps), strict=True))
            if len(self._ids) < known + len(names):
                raise source.fault("two nodes have the same id. Give each its own.")
        if self._relationships:
            types, starts, ends, maps = zip(*self._relationships, strict=True)
            sources, targets = ([self._node(source, *end) for end in own] for own in (starts, ends))
            self._into.add_relationships(types, sources, targets, maps)
        self._nodes, self._relationships = [], []

    def _node(self, source: Source, name: str, labels: list[str]) -> int:
        if name in self._ids:
            return self._ids[name]
        columns = [self._into.context.graph.label(label) for label in labels]
        for node in self._earlier.get(name, ()):
            if all(len(column.holding([node])) for column in columns):
                return node
        raise source.fault(
            f"a relationship names the node {name}, which is not there. Import it first."
        )


def _labels(node: Value) -> list[str]:
    labels = node.get("labels") or []
    if type(labels) is not list or not all(type(label) is str for label in labels):
        raise ValueError("the labels are no list of strings")
    return labels


def _flattened(properties: Row, prefix: str = "") -> Iterator[tuple[str, Value]]:
    """A property cannot be a map, so `{a: {b: 1}}` gives the key `a.b`."""
    for key, value in properties.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, value


@procedure(
    "apoc.import.json",
    "urlOrBinaryFile: Any, config: Map = {}",
    PROGRESS_COLUMNS,
    access="write",
    details=Details(JsonImportConfig),
)
def import_json(context: Context, url: Value, entries: Row | None) -> Iterator[Row]:
    """Add the nodes and relationships of a file that `apoc.export.json.*` wrote, a line for each.

    As in APOC, each label needs a uniqueness constraint on the property `importIdName`.
    """
    config, number = JsonImportConfig.parse(entries), 0
    with importing(context, url) as into, open_url(url, context) as source:
        reader = _Reader(into, config)
        for lines in _lines(source, context):
            for line in lines:
                number += 1
                try:
                    if line.strip():
                        reader.read(json.loads(line))
                except (ValueError, LookupError, TypeError, AttributeError) as error:
                    raise source.fault(
                        f"line {number} is no node or relationship "
                        f"({type(error).__name__}: {error}). "
                        "Export with `jsonFormat: 'JSON_LINES'`, or read it with apoc.load.json."
                    ) from None
            reader.flush(source)
    yield into.progress(url, "json")
