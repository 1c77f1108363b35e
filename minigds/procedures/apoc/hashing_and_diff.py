"""`apoc.hashing.*` and `apoc.diff.nodes`: telling whether, and how, data has changed."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator

from minigds.cypher.signatures import READS_GRAPH
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.procedures.apoc.convert import read_entity
from minigds.procedures.apoc.cypher import execute
from minigds.procedures.apoc.declaring import namespace
from minigds.procedures.apoc.java_text import java_key, java_text
from minigds.procedures.apoc.options import ApocConfig, key_lists, one_of, strings_in
from minigds.registry.config import option
from minigds.values.types import NodeRef, PathRef, RelationshipRef, Value

_hashing = namespace("hashing", "String", uses_context=True, effects=READS_GRAPH, takes_null=True)


class _Config(ApocConfig):
    digest_algorithm: str = option("MD5", "MD5, SHA-1, SHA-256, SHA-384 or SHA-512.")
    strategy: str = option("LAZY", "LAZY counts a node or relationship only if a list names it.")
    node_allow_map: dict[str, Value] = option({}, "By label, the only keys that count.")
    node_disallow_map: dict[str, Value] = option({}, "By label, the keys that do not count.")
    rel_allow_map: dict[str, Value] = option({}, "By type, the only keys that count.")
    rel_disallow_map: dict[str, Value] = option({}, "By type, the keys that do not count.")
    map_allow_list: list[str] = option([], "The only keys of maps that count.")
    map_disallow_list: list[str] = option([], "The keys of maps that do not count.")
    all_nodes_allow_list: list[str] = option([], "The only keys of any node that count.")
    all_nodes_disallow_list: list[str] = option([], "The keys of any node that do not count.")
    all_rels_allow_list: list[str] = option([], "The only keys of any relationship that count.")
    all_rels_disallow_list: list[str] = option(
        [], "The keys of any relationship that do not count."
    )


class _Fingerprinter:
    def __init__(self, context: Context, config: _Config) -> None:
        self.context, self.config = context, config
        names = ("MD5", "SHA-1", "SHA-256", "SHA-384", "SHA-512")
        self.algorithm = one_of("digestAlgorithm", config.digest_algorithm, names).replace("-", "")
        self.is_eager = one_of("strategy", config.strategy, ("LAZY", "EAGER")) == "EAGER"
        for kind in ("node", "rel"):
            if getattr(config, f"{kind}_allow_map") and getattr(config, f"{kind}_disallow_map"):
                raise ProcedureError(f"Give either `{kind}AllowMap` or `{kind}DisallowMap`.")
        if config.map_allow_list and config.map_disallow_list:
            raise ProcedureError("Give either `mapAllowList` or `mapDisallowList`.")

    def of(self, value: Value) -> str:
        text = "".join(self._parts(value))
        return hashlib.new(self.algorithm, text.encode(), usedforsecurity=False).hexdigest().upper()

    def _parts(self, value: Value) -> Iterator[str]:
        self.context.job.check()
        match value:
            case NodeRef() | RelationshipRef():
                yield from self._entity_parts(value)
            case PathRef():
                yield from self._parts([*value.nodes, *value.relationships])
            case dict():
                allowed, refused = self.config.map_allow_list, self.config.map_disallow_list
                yield from self._entries(value, allowed, refused)
            case list():
                for item in value:
                    yield from self._parts(item)
            case _ if value is not None:
                yield java_text(value)

    def _entries(self, entries: Value, allowed: list[str], refused: list[str]) -> Iterator[str]:
        for key in sorted(entries):
            if key not in refused and (not allowed or key in allowed):
                yield key + self.of(entries[key])

    def _entity_parts(self, entity: Value) -> Iterator[str]:
        def read(name: str) -> Value:
            return read_entity(self.context, name, entity)

        kind = "node" if isinstance(entity, NodeRef) else "rel"
        names = sorted(read("labels")) if kind == "node" else [read("type")]
        lists = []
        for verb in ("allow", "disallow"):
            by_name = key_lists("config", getattr(self.config, f"{kind}_{verb}_map"))
            common = getattr(self.config, f"all_{kind}s_{verb}_list")
            lists.append([*common, *(key for name in names for key in by_name.get(name) or ())])
        if self.is_eager or any(lists):
            yield from names
            if kind == "rel":
                yield self.of(read("startNode")) + self.of(read("endNode"))
            yield from self._entries(read("properties"), *lists)


@_hashing("fingerprinting", "object: Any, config: Map = {}")
def fingerprinting(context: Context, value: Value, config: Value = None) -> str:
    """A checksum of a value, over the keys that the config picks."""
    return _Fingerprinter(context, _Config.parse(config)).of(value)


def _excluding(context: Context, keys: Value) -> _Fingerprinter:
    keys = [key for key in strings_in("the excluded keys", keys or []) if key is not None]
    lists = dict.fromkeys(("mapDisallowList", "allNodesDisallowList", "allRelsDisallowList"), keys)
    return _Fingerprinter(context, _Config.parse({"strategy": "EAGER", **lists}))


@_hashing("fingerprint", "object: Any, excludedPropertyKeys: List of String = []")
def fingerprint(context: Context, value: Value, keys: Value = None) -> str:
    """An MD5 checksum of a value. Nodes and relationships count by content, not by id."""
    return _excluding(context, keys).of(value)


@_hashing("fingerprintGraph", "propertyExcludes: List of String = []")
def fingerprint_graph(context: Context, keys: Value = None) -> str:
    """An MD5 checksum of the whole graph's content, whatever its ids."""
    checksum = _excluding(context, keys).of
    columns = execute(context, "MATCH (n) RETURN n, [(n)-[r]->(m) | [m, r]] AS steps", {}).columns
    texts = (
        checksum(node) + "".join(sorted("".join(map(checksum, step)) for step in steps))
        for node, steps in zip(columns["n"].to_list(), columns["steps"].to_list(), strict=True)
    )
    return checksum(sorted(texts))


@namespace("diff", "Map")(
    "nodes", "leftNode: Node, rightNode: Node", uses_context=True, effects=READS_GRAPH
)
def diff_nodes(context: Context, *nodes: NodeRef) -> dict[str, Value]:
    """The properties that are `leftOnly`, `rightOnly`, `inCommon` and `different`."""
    left, right = (read_entity(context, "properties", node) for node in nodes)
    is_same = {key: java_key(left[key]) == java_key(right[key]) for key in left if key in right}
    return {
        "leftOnly": {key: value for key, value in left.items() if key not in right},
        "rightOnly": {key: value for key, value in right.items() if key not in left},
        "inCommon": {key: left[key] for key, same in is_same.items() if same},
        "different": {
            key: {"left": left[key], "right": right[key]} for key in is_same if not is_same[key]
        },
    }
