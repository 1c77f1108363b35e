"""The procedures of `apoc.refactor`, `nodes`, `lock` and `periodic` that are a line of Cypher."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.procedures.apoc.cypher import execute
from minigds.procedures.apoc.declaring import procedure
from minigds.procedures.apoc.options import ApocConfig
from minigds.procedures.apoc.periodic import ITERATION_COLUMNS, iterate
from minigds.procedures.apoc.writing import ids_in, names
from minigds.registry.config import Details, option
from minigds.registry.procedure import Row
from minigds.store.schema import Rule
from minigds.values.text import identifier
from minigds.values.types import Value
from minigds.values.vectors import Nodes

_writing = functools.partial(procedure, access="write")


def _quoted(*given: Value) -> list[str]:
    return list(map(identifier, names("A name", list(given))))


def _declare_renaming(what: str, noun: str, pattern: str, action: str) -> None:
    column, kind = ("nodes", "Node") if pattern.startswith("(x") else ("rels", "Relationship")
    parameters = f"old{noun}: String, new{noun}: String, {column}: List of {kind} = []"

    @_writing(
        f"apoc.refactor.rename.{what}",
        parameters + ", config: Map = {}" * (what != "label"),
        f"{ITERATION_COLUMNS}, constraints: List of String, indexes: List of String",
        description=f"Rename on these {column}, or on all. Names the schema rules left behind.",
    )
    def rename(context: Context, old: str, new: str, some: Value, config: Value = None) -> Any:
        quoted = _quoted(old, new)
        source = "UNWIND $some AS x WITH DISTINCT x " * bool(some) + f"MATCH {pattern} RETURN x"
        options = {"batchSize": 100_000, **(config or {}), "params": {"some": some}}
        (row,) = iterate(context, source.format(*quoted), action.format(*quoted), options)
        rules = [
            rule
            for rule in Rule.all_of(context.graph)
            if rule.on_nodes == (kind == "Node")
            and old in (rule.properties if noun == "Name" else [rule.label])
        ]
        constraints = [rule.name for rule in rules if rule.is_constraint]
        indexes = [rule.name for rule in rules if rule.is_unique or not rule.is_constraint]
        yield {**row, "constraints": constraints, "indexes": indexes}


_MOVE = "WITH x, x.{0} AS value REMOVE x.{0} SET x.{1} = value"
_RETYPE = (
    "WITH x, startNode(x) AS a, endNode(x) AS b CREATE (a)-[y:{1}]->(b) SET y = properties(x) "
    "DELETE x"
)
_declare_renaming("label", "Label", "(x:{0})", "REMOVE x:{0} SET x:{1}")
_declare_renaming("type", "Type", "()-[x:{0}]->()", _RETYPE)
_declare_renaming("nodeProperty", "Name", "(x) WHERE x.{0} IS NOT NULL", _MOVE)
_declare_renaming("typeProperty", "Name", "()-[x]->() WHERE x.{0} IS NOT NULL", _MOVE)


@_writing(
    "apoc.refactor.categorize",
    "sourceKey: String, type: String, outgoing: Boolean, label: String, targetKey: String, "
    "copiedKeys: List of String, batchSize: Integer",
    "",
)
def categorize(context: Context, *arguments: Value) -> Iterator[Row]:
    """Turn a property into a relationship to a node for each of its values."""
    key, kind, outgoing, label, target_key, copied, _ = arguments
    unique = [(r.label, r.properties) for r in Rule.all_of(context.graph) if r.is_unique]
    is_unique = (label, [target_key]) in unique
    key, kind, label, target_key = _quoted(key, kind, label, target_key)
    if not is_unique:
        raise ProcedureError(
            "You must define an unique constraint first: "
            f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.{target_key} IS UNIQUE"
        )
    moves = "".join(
        f" SET c.{own} = coalesce(c.{own}, n.{own})"
        f" SET n.{own} = CASE WHEN c.{own} = n.{own} THEN null ELSE n.{own} END"
        for own in _quoted(*copied or ())
    )
    link = f"(n)-[:{kind}]->(c)" if outgoing else f"(c)-[:{kind}]->(n)"
    merge = f"MATCH (n) WHERE n.{key} IS NOT NULL MERGE (c:{label} {{{target_key}: n.{key}}})"
    execute(context, f"{merge} CREATE {link}{moves} REMOVE n.{key}", {})
    yield from ()


@_writing(
    "apoc.refactor.normalizeAsBoolean",
    "entity: Any, propertyKey: String, trueValues: List, falseValues: List",
    "",
)
def normalize(context: Context, entity: Value, key: str, true: Value, false: Value) -> Any:
    """Make a property true or false by the list that its value is in, and else remove it."""
    value = f"x.{_quoted(key)[0]}"
    cases = "".join(
        f"WHEN any(v IN ${truth} WHERE v = {value} AND valueType(v) = valueType({value})) "
        f"THEN {truth} "
        for truth in ("true", "false")
    )
    given = {"x": entity, "true": true, "false": false}
    execute(context, f"WITH $x AS x SET {value} = CASE {cases} END", given)
    yield from ()


class LinkConfig(ApocConfig):
    avoid_duplicates: bool = option(False, "Skip a pair that has such a relationship, either way.")


@_writing(
    "apoc.nodes.link",
    "nodes: List of Node, type: String, config: Map = {}",
    "",
    details=Details(LinkConfig),
)
def link(context: Context, nodes: Value, kind: str, config: Value) -> Iterator[Row]:
    """Connect each node to the next."""
    merges = LinkConfig.parse(config).avoid_duplicates
    write = "MERGE (a)-[:{}]-(b)" if merges else "CREATE (a)-[:{}]->(b)"
    pairs = "UNWIND range(1, size($nodes) - 1) AS i WITH $nodes[i - 1] AS a, $nodes[i] AS b "
    execute(context, pairs + write.format(*_quoted(kind)), {"nodes": nodes or []})
    yield from ()


@_writing("apoc.nodes.delete", "nodes: Any, batchSize: Integer", "value: Integer")
def delete(context: Context, nodes: Value, batch_size: int) -> Iterator[Row]:
    """Delete nodes and their relationships, all at once."""
    given = Nodes.of(ids_in(context, Nodes, nodes)).to_list()
    execute(context, "UNWIND $nodes AS n DETACH DELETE n", {"nodes": given})
    yield {"value": len(given)}


class TruncateConfig(ApocConfig):
    drop_schema: bool = option(True, "Drop the indexes and constraints too.")
    batch_size: int = option(10_000, "Has no effect: all goes at once.")
    parallel: bool = option(False, "Has no effect.")


@_writing("apoc.periodic.truncate", "config: Map = {}", "", details=Details(TruncateConfig))
def truncate(context: Context, config: Value) -> Iterator[Row]:
    """Delete all nodes and relationships."""
    drops_schema = TruncateConfig.parse(config).drop_schema
    execute(context, "MATCH (n) DETACH DELETE n", {})
    if drops_schema:
        execute(context, "CALL apoc.schema.assert({}, {})", {})
    yield from ()


_NODES, _RELATIONSHIPS = "nodes: List of Node", "rels: List of Relationship"
for _name, _parameters in {
    "all": f"{_NODES}, {_RELATIONSHIPS}",
    "nodes": _NODES,
    "rels": _RELATIONSHIPS,
    "read.nodes": _NODES,
    "read.rels": _RELATIONSHIPS,
}.items():

    @_writing(f"apoc.lock.{_name}", _parameters, "")
    def lock(context: Context, *entities: Value) -> Iterator[Row]:
        """Take the write lock, which covers the whole database, until the transaction ends."""
        yield from ()  # a statement that may write has taken it already
