"""The scripts of `apoc.export.cypher.*`.

Relationships find their nodes by a uniqueness constraint's key. A node that has none gets a
temporary label and id, which the script removes at its end.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from minigds.errors import ProcedureError
from minigds.exchange.cypher_dump import property_literal, require_writable_name
from minigds.procedures.apoc.export_source import ExportConfig, Pieces, Source
from minigds.procedures.apoc.options import ApocConfig
from minigds.registry.config import option
from minigds.store.schema import Rule
from minigds.store.schema_text import create_statement
from minigds.values.entities import Node, Relationship
from minigds.values.spatial import Point
from minigds.values.text import identifier
from minigds.values.types import Value

_MARK, _MARK_ID = "`UNIQUE IMPORT LABEL`", "`UNIQUE IMPORT ID`"
_MARK_RULE = "CONSTRAINT UNIQUE_IMPORT_NAME"
_TRANSACTION = {
    "cypher-shell": (":begin\n", ":commit\n"),
    "neo4j-shell": ("BEGIN\n", "COMMIT\n"),
    "plain": ("", ""),
}


class _Optimizations(ApocConfig):
    type: str = option("UNWIND_BATCH", "", values=["NONE", "UNWIND_BATCH", "UNWIND_BATCH_PARAMS"])
    unwind_batch_size: int = option(20, "", min=1)


class CypherConfig(ExportConfig):
    format: str = option("cypher-shell", "How transactions are marked.", values=_TRANSACTION)
    cypher_format: str = option(
        "create",
        "What is created, and what is merged.",
        values=["create", "updateAll", "addStructure", "updateStructure"],
    )
    use_optimizations: dict[str, Value] = option(
        {},
        "`type`: NONE, UNWIND_BATCH (the default) or UNWIND_BATCH_PARAMS; `unwindBatchSize`: 20.",
    )
    separate_files: bool = option(False, "Keep schema, nodes, relationships and clean-up apart.")
    if_not_exists: bool = option(False, "Create indexes and constraints IF NOT EXISTS.")
    save_index_names: bool = option(False, "Keep the names of indexes.")
    save_constraint_names: bool = option(True, "Has no effect: constraints keep their names.")
    await_for_indexes: int = option(300, "The seconds that the script waits for its indexes.")


class _Key(NamedTuple):
    """How a script finds a node. The label and names are as they are typed."""

    label: str
    names: tuple[str, ...]

    def pattern(self, variable: str, values: Iterable[str], gap: str = "") -> str:
        entries = ", ".join(f"{n}:{gap}{v}" for n, v in zip(self.names, values, strict=True))
        return f"({variable}:{self.label}{{{entries}}})"

    @property
    def fields(self) -> tuple[str, ...]:
        """The names of its values in a row of UNWIND."""
        return ("_id",) if self.label == _MARK else self.names


@functools.lru_cache(maxsize=4096)
def _name(name: str) -> str:
    require_writable_name(name)
    return identifier(name)


def _literal(value: Value) -> str:
    if isinstance(value, Point):
        axes = [
            f"{a}: {property_literal(x)}" for a, x in zip("xyz", value.coordinates, strict=False)
        ]
        return f"point({{{', '.join(axes)}, crs: '{value.crs}'}})"
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    return property_literal(value)


def _typed(properties: Mapping[str, Value]) -> dict[str, str]:
    return {_name(key): _literal(properties[key]) for key in sorted(properties)}


def _map(entries: Iterable[tuple[str, str]]) -> str:
    return f"{{{', '.join([f'{key}:{value}' for key, value in entries])}}}"


class _Script:
    def __init__(self, source: Source, config: CypherConfig) -> None:
        self._source, self._config = source, config
        self._batching = _Optimizations.parse(config.use_optimizations)
        self._begin, self._commit = _TRANSACTION[config.format]
        if self._batching.type == "UNWIND_BATCH_PARAMS" and config.format != "cypher-shell":
            raise ProcedureError("UNWIND_BATCH_PARAMS needs `format: 'cypher-shell'`.")
        self._rules = [rule for rule in Rule.all_of(source.context.graph) if rule.type != "LOOKUP"]
        self._unique = [rule for rule in self._rules if rule.is_unique and rule.on_nodes]
        self._marked, labels = 0, set[str]()
        for node in source.values(source.node_refs):
            self._marked += self._key(node)[0].label == _MARK
            labels |= node.labels
        if source.kind != "database":
            types = {one.type for one in source.values(source.relationship_refs)}
            self._rules = [r for r in self._rules if r.label in (labels if r.on_nodes else types)]

    def _key(self, node: Node) -> tuple[_Key, list[str]]:
        for rule in self._unique:
            if rule.label in node.labels and all(key in node for key in rule.properties):
                values = [_literal(node[key]) for key in rule.properties]
                key = _Key(_name(rule.label), tuple(map(_name, rule.properties)))
                if "properties" not in rule.properties:  # which the rows of UNWIND have already
                    return key, values
        return _Key(_MARK, (_MARK_ID,)), [str(node.id)]

    def schema(self) -> Iterator[str]:
        config, rules = self._config, sorted(self._rules, key=lambda rule: rule.is_constraint)
        if_new = " IF NOT EXISTS" * config.if_not_exists
        lines = [self._creation(rule, if_new) for rule in rules]
        if self._marked:
            lines += [
                f"CREATE {_MARK_RULE}{if_new} FOR (node:{_MARK}) "
                f"REQUIRE (node.{_MARK_ID}) IS UNIQUE"
            ]
        if lines:
            yield self._begin + "".join(f"{line};\n" for line in lines) + self._commit
            if config.format == "neo4j-shell":
                yield "SCHEMA AWAIT\n"
            elif config.format == "cypher-shell" and (rules or self._source.kind == "database"):
                yield f"CALL db.awaitIndexes({config.await_for_indexes});\n"

    def _creation(self, rule: Rule, if_new: str) -> str:
        variable = "rel" if not rule.on_nodes else "node" if rule.is_constraint else "n"
        named = rule.is_constraint or self._config.save_index_names
        head = f" {_name(rule.name)}" * named + if_new
        return create_statement(rule, head, variable, _name)

    def nodes(self) -> Iterator[str]:
        form = self._config.cypher_format
        verb = "CREATE" if form == "create" else "MERGE"
        setting = "ON CREATE SET" if form == "addStructure" else "SET"

        def statement(node: Node) -> tuple[str, str]:
            (key, values), entries = self._key(node), _typed(node)
            labels = [_name(label) for label in sorted(node.labels)]
            others = "".join(f":{label}" for label in labels if label != key.label)
            if self._batching.type == "NONE" and form == "create":
                if key.label == _MARK:
                    labels, entries = [*labels, _MARK], entries | {_MARK_ID: values[0]}
                return "", f"CREATE (:{':'.join(labels)} {_map(entries.items())});\n"
            rest = [(name, value) for name, value in entries.items() if name not in key.names]
            if self._batching.type == "NONE":
                items = [f"n.{name}={value}" for name, value in rest] + [
                    f"n:{label}" for label in labels if label != key.label
                ]
                tail = f" {setting} {', '.join(items)}" * bool(items)
                return "", f"MERGE {key.pattern('n', values)}{tail};\n"
            pattern = key.pattern("n", (f"row.{field}" for field in key.fields), " ")
            tail = f" SET n{others}" * bool(others)
            row = _map([*zip(key.fields, values, strict=True), ("properties", _map(rest))])
            return (
                f"{verb} {pattern} {setting} n += row.properties{tail};\n",
                row,
            )

        return self._batches(map(statement, self._source.nodes()))

    def relationships(self) -> Iterator[str]:
        form = self._config.cypher_format
        verb = "CREATE" if form in ("create", "addStructure") else "MERGE"
        setting = "ON CREATE SET" if form == "updateStructure" else "SET"

        def statement(one: Relationship) -> tuple[str, str]:
            ends, entries, kind = list(map(self._key, one.nodes)), _typed(one), _name(one.type)
            if self._batching.type == "NONE":
                found = ", ".join(key.pattern(f"n{n}", own) for n, (key, own) in enumerate(ends, 1))
                inner = tail = ""
                if entries and verb == "CREATE":
                    inner = f" {_map(entries.items())}"
                elif entries:
                    tail = f" {setting} {', '.join(f'r.{k}={v}' for k, v in entries.items())}"
                return "", f"MATCH {found} {verb} (n1)-[r:{kind}{inner}]->(n2){tail};\n"
            start, end = (_map(zip(key.fields, own, strict=True)) for key, own in ends)
            row = f"{{start: {start}, end: {end}, properties:{_map(entries.items())}}}"
            return body(ends[0][0], ends[1][0], kind), row

        @functools.cache
        def body(start: _Key, end: _Key, kind: str) -> str:
            matches = (
                f"MATCH {key.pattern(side, (f'row.{side}.{field}' for field in key.fields), ' ')}\n"
                for side, key in (("start", start), ("end", end))
            )
            making = f"{verb} (start)-[r:{kind}]->(end) SET r += row.properties;\n"
            return "".join(matches) + making

        return self._batches(map(statement, self._source.relationships()))

    def _batches(self, statements: Iterator[tuple[str, str]]) -> Iterator[str]:
        """Each is a whole statement after an empty text, or the body of an UNWIND and one row."""
        size = self._batching.unwind_batch_size
        while batch := list(itertools.islice(statements, self._config.batch_size)):
            groups: dict[str, list[str]] = {}
            for body, row in batch:
                groups.setdefault(body, []).append(row)
            yield self._begin + "".join(groups.pop("", ()))
            for body, rows in groups.items():
                for start in range(0, len(rows), size):
                    listed = f"[{', '.join(rows[start : start + size])}]"
                    if self._batching.type == "UNWIND_BATCH":
                        yield f"UNWIND {listed} AS row\n{body}"
                    else:
                        yield f":param rows => {listed}\nUNWIND $rows AS row\n{body}"
            yield self._commit

    def cleanup(self) -> Iterator[str]:
        size = self._config.batch_size
        removal = f"MATCH (n:{_MARK})  WITH n LIMIT {size} REMOVE n:{_MARK} REMOVE n.{_MARK_ID}"
        for _ in range(0, self._marked, size):
            yield f"{self._begin}{removal};\n{self._commit}"
        if self._marked:
            yield f"{self._begin}DROP {_MARK_RULE};\n{self._commit}"

    def parts(self) -> dict[str, Iterator[str]]:
        form = self._config.cypher_format
        parts = {
            "schema": self.schema(),
            "nodes": self.nodes(),
            "relationships": self.relationships(),
            "cleanup": self.cleanup(),
        }
        order = list(parts)
        if form in ("addStructure", "updateStructure"):
            order = ["nodes", "relationships"] if form == "addStructure" else ["relationships"]
        elif self._batching.type == "NONE":
            order = ["nodes", "schema", "relationships", "cleanup"]
        return {name: parts[name] for name in order}


def write_cypher(source: Source, config: CypherConfig) -> Pieces:
    for name, texts in _Script(source, config).parts().items():
        part = name if config.separate_files else ""
        yield part, ""
        yield from ((part, text) for text in texts)


def write_schema(source: Source, config: CypherConfig) -> Pieces:
    return (("", text) for text in _Script(Source(source.context, "database"), config).schema())
