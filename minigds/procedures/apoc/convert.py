"""`apoc.convert.*` and `apoc.json.path`: values to and from JSON, lists, maps and trees."""

from __future__ import annotations

from collections.abc import Iterator

from minigds.cypher.signatures import READS_GRAPH
from minigds.engine.context import Context
from minigds.engine.entities import property_value
from minigds.errors import ArgumentError, ProcedureError
from minigds.procedures.apoc.cypher import execute
from minigds.procedures.apoc.declaring import namespace, procedure
from minigds.procedures.apoc.java_text import java_key
from minigds.procedures.apoc.json_path import select
from minigds.procedures.apoc.json_reader import documents
from minigds.procedures.apoc.json_writer import json_text
from minigds.procedures.apoc.options import ApocConfig, key_lists
from minigds.registry.config import option
from minigds.registry.procedure import Row
from minigds.values.text import identifier
from minigds.values.types import NodeRef, PathRef, RelationshipRef, Value, type_mismatch, type_name
from minigds.values.vectors import Plain

_convert = namespace("convert", "List")
_reading = namespace("convert", "Map", uses_context=True, effects=READS_GRAPH)
_PATH = 'path: String = "", pathOptions: List of String = null'


def read_entity(context: Context, function: str, entity: Value) -> Value:
    """What one of Cypher's functions, such as `labels`, gives for a node or relationship."""
    return context.library.function(function).apply(context, [Plain([entity])], 1).get(0)


def steps_of(path: PathRef) -> list[Value]:
    """The nodes, with the relationships between them."""
    hops = zip(path.relationships, path.nodes[1:], strict=True)
    return [path.nodes[0], *(part for hop in hops for part in hop)]


@namespace("json", "Any")(
    "path",
    'json: String, path: String = "$", pathOptions: List of String = null',
    nullable="path pathOptions",
)
def json_path(text: str, path: str | None = "$", options: Value = None) -> Value:
    """The value at a JSON path in some JSON text, which may have single quotes and bare keys."""
    try:
        return select(next(documents(text)), path, options) if text else None
    except (ValueError, ArgumentError, StopIteration) as error:
        raise ProcedureError(f"{text[:80]!r} is not valid JSON. {error}.") from None


def _of_type(kind: type, value: Value) -> Value:
    if value is not None and not isinstance(value, kind):
        raise ProcedureError(f"The JSON holds a {type_name(value)}, not a {type_name(kind())}.")
    return value


@_convert("fromJsonList", f"list: String, {_PATH}", nullable="path pathOptions")
def from_json_list(*arguments: Value) -> Value:
    """The list that some JSON text holds, or that is at a JSON path in it."""
    return _of_type(list, json_path(*arguments))


@_convert("fromJsonMap", f"map: String, {_PATH}", "Map", nullable="path pathOptions")
def from_json_map(*arguments: Value) -> Value:
    """The map that some JSON text holds, or that is at a JSON path in it."""
    return _of_type(dict, json_path(*arguments))


@_reading(
    "getJsonProperty", f"node: Node, key: String, {_PATH}", "Any", nullable="path pathOptions"
)
def json_property(context: Context, node: NodeRef, key: str, *others: Value) -> Value:
    """The value of a property that holds JSON text, or that is at a JSON path in it."""
    if type(text := property_value(context.graph, node, key)) not in (str, type(None)):
        raise ProcedureError(f"The property `{key}` holds a {type_name(text)}, not JSON text.")
    return json_path(text, *others) if text else None


@_reading("getJsonPropertyMap", f"node: Node, key: String, {_PATH}", nullable="path pathOptions")
def json_property_map(context: Context, *arguments: Value) -> Value:
    """The map in a property that holds JSON text, or that is at a JSON path in it."""
    return _of_type(dict, json_property(context, *arguments))


@procedure(
    "apoc.convert.setJsonProperty", "node: Node, key: String, value: Any", "", access="write"
)
def set_json_property(context: Context, node: Value, key: Value, value: Value) -> Iterator[Row]:
    """Set a property to a value's JSON text."""
    if node is None or not key:
        raise ProcedureError("The node or the key is missing. Leave such rows out with WHERE.")
    given = {"node": node, "text": to_json(context, value)}
    execute(context, f"WITH $node AS n SET n.{identifier(key)} = $text", given)
    return iter(())


def _entity_map(context: Context, entity: NodeRef | RelationshipRef) -> dict[str, Value]:
    def read(name: str) -> Value:
        return read_entity(context, name, entity)

    if isinstance(entity, NodeRef):
        fields = {"type": "node", "labels": sorted(read("labels"))}
    else:
        ends = {"start": read("startNode"), "end": read("endNode")}
        fields = {"type": "relationship", "label": read("type"), **ends}
    fields |= {"properties": read("properties")}
    return {"id": str(entity.id)} | {key: item for key, item in fields.items() if item}


@_reading("toJson", "value: Any", "String", takes_null=True)
def to_json(context: Context, value: Value) -> str:
    """A value as JSON text. Temporal values become strings, and entities and points maps."""

    def entity_text(entity: Value) -> str:
        context.job.check()
        is_path = isinstance(entity, PathRef)
        return to_json(context, steps_of(entity) if is_path else _entity_map(context, entity))

    return json_text(value, entity_text)


@_reading("toSortedJsonMap", "value: Any, ignoreCase: Boolean = true", "String", nullable="value")
def to_sorted_json(context: Context, value: Value, ignore_case: bool = True) -> str:
    """A map, or a node's properties, as JSON text with the keys in order at every depth."""

    def ordered(value: Value) -> Value:
        if type(value) is not dict:
            return list(map(ordered, value)) if type(value) is list else value
        keys = sorted(sorted(value), key=str.lower if ignore_case else None)
        return {key: ordered(value[key]) for key in keys}

    if not isinstance(value, dict | NodeRef):
        raise ProcedureError(f"The value must be a Node or a Map, not {type_name(value)}.")
    return to_json(context, ordered(to_map(context, value)))


@_reading("toMap", "map: Any")
def to_map(context: Context, value: Value) -> Value:
    """A map as it is, the properties of a node or relationship, and otherwise null."""
    is_map = isinstance(value, dict | NodeRef | RelationshipRef)
    return read_entity(context, "properties", value) if is_map else None


@_convert("toList", "value: Any")
def to_list(value: Value) -> list[Value]:
    """A list as it is, the nodes and relationships along a path, or a list of the one value."""
    if isinstance(value, PathRef):
        return steps_of(value)
    return list(value) if isinstance(value, list | bytes) else [value]


@_convert("toSet", "list: Any")
def to_set(value: Value) -> list[Value]:
    """`apoc.convert.toList`, with each item once."""
    return list({java_key(item): item for item in to_list(value)}.values())


def _declare_casts(kind: type, name: str, one: str, many: str) -> None:
    @_convert(f"to{name}", f"{one}: Any", name, description=f"A {name} as it is, or else null.")
    def cast(value: Value) -> Value:
        return value if isinstance(value, kind) else None

    @_convert(
        f"to{name}List", f"{many}: Any", description=f"A list, with null for all but a {name}."
    )
    def cast_each(value: Value) -> list[Value]:
        return list(map(cast, to_list(value)))


_declare_casts(NodeRef, "Node", "node", "list")
_declare_casts(RelationshipRef, "Relationship", "rel", "relList")


class _TreeConfig(ApocConfig):
    nodes: dict[str, Value] = option({}, "By label, the keys to keep, or with `-` those to drop.")
    rels: dict[str, Value] = option({}, "By type, the keys to keep, or with `-` those to drop.")
    sort_paths: bool = option(True, "Take the longest paths first.")


def _tree_entries(context: Context, entity: Value, names: list[str], filters: Value) -> Row:
    keys = next((filters[name] for name in names if name in key_lists("config", filters)), ())
    dropped = {key[1:] for key in keys if key.startswith("-")}
    if dropped and len(dropped) < len(set(keys)):
        raise ProcedureError("Name either keys to keep or keys to drop, not both.")
    entries = read_entity(context, "properties", entity).items()
    return {
        "_id": entity.id,
        "_elementId": read_entity(context, "elementId", entity),
        **{k: v for k, v in entries if (k not in dropped if dropped else not keys or k in keys)},
    }


_TREE = "paths: List of Path, lowerCaseRels: Boolean = true, config: Map = {}"


@procedure("apoc.paths.toJsonTree", _TREE, "value: Map", effects=READS_GRAPH)
@procedure("apoc.convert.toTree", _TREE, "value: Map", effects=READS_GRAPH)
def to_tree(context: Context, paths: Value, lower_case: bool, given: Value) -> Iterator[Row]:
    """For each start node, a map with a list of its children under each relationship type."""
    config, children_of = _TreeConfig.parse(given), dict[tuple[int, Value], Value]()
    for path in paths or ():
        if not isinstance(path, PathRef):
            raise type_mismatch("`paths`", "a List of Path", path)

    def new_map(node: NodeRef) -> dict[str, Value]:
        labels = sorted(read_entity(context, "labels", node))
        return {"_type": ":".join(labels), **_tree_entries(context, node, labels, config.nodes)}

    roots = {path.nodes[0]: new_map(path.nodes[0]) for path in paths or ()}
    for path in sorted(paths or (), key=lambda path: -len(path.nodes) * config.sort_paths):
        parent = roots[path.nodes[0]]
        for step, node in zip(path.relationships, path.nodes[1:], strict=True):
            if (branch := (id(parent), step)) not in children_of:
                kind = read_entity(context, "type", step)
                key = kind.lower() if lower_case else kind
                entries = _tree_entries(context, step, [kind], config.rels).items()
                children_of[branch] = new_map(node) | {
                    f"{key}.{name}": value for name, value in entries
                }
                if type(children := parent.setdefault(key, [])) is not list:
                    raise ProcedureError(f"`{key}` is both a property and a relationship type.")
                children.append(children_of[branch])
            parent = children_of[branch]
    return ({"value": tree} for tree in roots.values() or [{}])
