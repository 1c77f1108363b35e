"""`apoc.map.*`. Wherever these take a map, a node or relationship stands for its properties."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TypeAlias

from minigds.cypher.signatures import READS_ARGUMENTS, READS_GRAPH
from minigds.engine.context import Context
from minigds.engine.entities import properties_of, property_value
from minigds.errors import ProcedureError, did_you_mean, listing
from minigds.procedures.apoc.declaring import namespace
from minigds.procedures.apoc.java_text import java_key, java_text
from minigds.procedures.apoc.options import ApocConfig, names_in, strings_in
from minigds.registry.config import option
from minigds.values.arrays import as_list
from minigds.values.text import to_text
from minigds.values.types import NodeRef, RelationshipRef, Value, type_mismatch
from minigds.values.vectors import Plain

Items: TypeAlias = list[Value] | None
Map: TypeAlias = dict[str, Value]
_MAP = "map: Map or Entity"
_LOOKUP = f"{_MAP}, keys: List of String, values: List = [], fail: Boolean = true"
_pure = namespace("map", "Map", takes_null=True)
_map = namespace("map", "Map", takes_null=True, uses_context=True, effects=READS_ARGUMENTS)
_nested = namespace("map", "Map", uses_context=True, effects=READS_GRAPH)  # entities in lists


def entries_of(context: Context, value: Value) -> Map:
    if type(value) is not dict:
        value = properties_of(context.graph, Plain([value]), "a map function").get(0)
    return value or {}


@_map("clean", f"{_MAP}, keys: List of String, values: List")
def clean(context: Context, given: Value, keys: Items, values: Items) -> Map:
    """The map without these keys, and without nulls and these values, or their text."""
    unwanted = {None, *map(java_key, values or ())}
    return {
        key: value
        for key, value in remove_keys(context, given, keys).items()
        if java_key(value) not in unwanted
        and not (type(value) in (int, float, bool) and to_text(value) in unwanted)
    }


class _RemovalConfig(ApocConfig):
    recursive: bool = option(False, "Also look in inner maps, and drop those that end up empty.")


def _pruned(value: Value, unwanted: set[str | None]) -> Value:
    if type(value) is dict:
        kept = {key: _pruned(item, unwanted) for key, item in value.items() if key not in unwanted}
        return {key: item for key, item in kept.items() if item not in ({}, [])}
    if type(value) is list:
        items = (_pruned(item, unwanted) if type(item) is dict else item for item in value)
        return [item for item in items if item != {}]
    return value


@_map("removeKeys", f"{_MAP}, keys: List of String, config: Map = {{}}")
def remove_keys(context: Context, given: Value, keys: Items, config: Value = None) -> Value:
    """The map without these keys."""
    unwanted, entries = set(strings_in("`keys`", keys or [])), entries_of(context, given)
    if config and _RemovalConfig.parse(config).recursive:
        return _pruned(entries, unwanted)
    return {key: value for key, value in entries.items() if key not in unwanted}


@_map("removeKey", f"{_MAP}, key: String, config: Map = {{}}")
def remove_key(context: Context, given: Value, key: str | None, config: Value = None) -> Value:
    """The map without this key. A map that lacks it is left as it is."""
    entries = entries_of(context, given)
    return remove_keys(context, entries, [key], config) if key in entries else entries


@_map("merge", "map1: Map or Entity, map2: Map or Entity")
def merge(context: Context, first: Value, second: Value) -> Map:
    """The entries of both maps. Where both have a key, the second counts."""
    return entries_of(context, first) | entries_of(context, second)


@_nested("mergeList", "maps: List of Map")
def merge_list(context: Context, maps: list[Value]) -> Map:
    """The entries of all the maps. Where several have a key, the last counts."""
    return {key: value for each in maps for key, value in entries_of(context, each).items()}


@_map("setEntry", f"{_MAP}, key: String, value: Any")
@_map("setKey", f"{_MAP}, key: String, value: Any")
def set_key(context: Context, given: Value, key: str | None, value: Value) -> Map:
    """The map with this entry."""
    return entries_of(context, given) | ({} if key is None else {key: value})


@_pure("fromLists", "keys: List of String, values: List")
def from_lists(keys: Items, values: Items) -> Map:
    """A map of each key to the value at its index."""
    strings_in("`keys`", keys or [])
    if keys is None or values is None or len(keys) != len(values):
        raise ProcedureError(
            "`keys` and `values` must be lists of one length. Give a value for each key."
        )
    return dict(zip(names_in("keys", keys), values, strict=True))


@_pure("fromPairs", "pairs: List of List", takes_null=False)
def from_pairs(pairs: list[Value]) -> Map:
    """A map of `[key, value]` pairs. A key alone gets null."""
    for pair in pairs:
        if type(pair) is not list:
            raise type_mismatch("`pairs`", "a List of List", pair)
    return {java_text(pair[0]): (*pair, None)[1] for pair in pairs if pair and pair[0] is not None}


@_pure("fromValues", "values: List")
def from_values(items: Items) -> Map:
    """A map of `[key, value, key, value, ...]`. A null key is left out."""
    if len(items := items or []) % 2:
        raise ProcedureError("The last key has no value. Give a value after each key.")
    pairs = zip(items[::2], items[1::2], strict=True)
    return {java_text(key): value for key, value in pairs if key is not None}


@_map("setLists", f"{_MAP}, keys: List of String, values: List")
def set_lists(context: Context, given: Value, keys: Items, values: Items) -> Map:
    """The map with each key set to the value at its index."""
    return entries_of(context, given) | from_lists(keys, values)


@_map("setPairs", f"{_MAP}, pairs: List of List")
def set_pairs(context: Context, given: Value, pairs: Items) -> Map:
    """The map with these `[key, value]` pairs."""
    return entries_of(context, given) | from_pairs(pairs or [])


@_map("setValues", f"{_MAP}, pairs: List")
def set_values(context: Context, given: Value, items: Items) -> Map:
    """The map with the entries of `[key, value, key, value, ...]`."""
    return entries_of(context, given) | from_values(items)


@_map("get", f"{_MAP}, key: String, value: Any = null, fail: Boolean = true", "Any")
def get(
    context: Context, given: Value, key: str, default: Value = None, fail: bool = True
) -> Value:
    """The value of a key, or else the default. Having neither is an error if `fail`."""
    entries = entries_of(context, given)
    if fail and default is None and key not in entries:
        raise ProcedureError(
            f"Key {key} is not of one of the existing keys [{listing(entries)}]."
            + did_you_mean(key or "", entries)
        )
    return entries.get(key, default)


@_map("mget", _LOOKUP, "List")
def get_many(
    context: Context, given: Value, keys: Items, defaults: Items = None, fail: bool = True
) -> Items:
    """The value of each key, or else its default. Having neither is an error if `fail`."""
    if given is None or keys is None:
        return None
    entries, padded = entries_of(context, given), [*(defaults or ()), *[None] * len(keys)]
    pairs = zip(strings_in("`keys`", keys), padded, strict=False)
    return [get(context, entries, key or "", default, fail) for key, default in pairs]


@_map("submap", _LOOKUP)
def submap(context: Context, given: Value, keys: Items, *others: Value) -> Map | None:
    """A map of only these keys, with the values that `apoc.map.mget` gives."""
    values = get_many(context, given, keys, *others)
    return None if values is None else from_lists(keys, values)


@_map("values", f"{_MAP}, keys: List of String = [], addNullsForMissing: Boolean = false", "List")
def values_of(context: Context, given: Value, keys: Items = None, padded: bool = False) -> Items:
    """The values of these keys."""
    entries = entries_of(context, given)
    return [
        entries.get(key or "")
        for key in strings_in("`keys`", keys or [])
        if padded or key in entries
    ]


@_map("sortedProperties", f"{_MAP}, ignoreCase: Boolean = true", "List")
def sorted_entries(context: Context, given: Value, ignore_case: bool = True) -> list[Value]:
    """The `[key, value]` pairs in the order of the keys."""
    entries = entries_of(context, given)
    keys = sorted(sorted(entries), key=str.lower) if ignore_case else sorted(entries)
    return [[key, entries[key]] for key in keys]


@_map("flatten", f'{_MAP}, delimiter: String = "."')
def flatten(context: Context, given: Value, delimiter: str | None = ".") -> Map:
    """`{a: {b: 1}}` as a map of `a.b` to 1."""
    flat: Map = {}
    for key, value in entries_of(context, given).items():
        if type(value) is dict:
            inner = flatten(context, value, delimiter).items()
            flat |= {f"{key}{'.' if delimiter is None else delimiter}{k}": v for k, v in inner}
        else:
            flat[key] = value
    return flat


@_map("unflatten", f'{_MAP}, delimiter: String = "."')
def unflatten(context: Context, given: Value, delimiter: str | None = ".") -> Map:
    """A map of `a.b` to 1 as `{a: {b: 1}}`."""
    root: Map = {}
    own: dict[int, Map] = {}  # the maps made here, which may be changed
    for path, value in entries_of(context, given).items():
        *parents, last = path.split(delimiter if delimiter and delimiter.strip() else ".")
        branch = root
        for key in parents:
            if type(inner := branch.get(key, {})) is not dict:
                raise ProcedureError(f"`{path}` needs `{key}` to be a map, but it has a value.")
            branch[key] = inner if id(inner) in own else dict(inner)
            branch = own.setdefault(id(branch[key]), branch[key])
        branch[last] = value
    return root


def _groups(context: Context, items: Iterable[Value], key: str) -> dict[str, list[Value]]:
    groups: dict[str, list[Value]] = {}
    for item in items:
        has_keys = isinstance(item, dict | NodeRef | RelationshipRef)
        if has_keys and key and (value := property_value(context.graph, item, key)) is not None:
            groups.setdefault(java_text(value), []).append(item)
    return groups


@_nested("groupByMulti", "values: List, key: String", nullable="key")
def group_by_multi(context: Context, items: list[Value], key: str) -> Map:
    """For the text of each value of a key, the maps, nodes or relationships that have it."""
    return dict(_groups(context, items, key))


@_nested("groupBy", "values: List, key: String", nullable="key")
def group_by(context: Context, items: list[Value], key: str) -> Map:
    """For the text of each value of a key, the last map, node or relationship that has it."""
    return {text: group[-1] for text, group in _groups(context, items, key).items()}


@_nested("fromNodes", "label: String, prop: String", nullable="prop")
def from_nodes(context: Context, label: str, key: str) -> Map:
    """The nodes with a label, by the text of a property."""
    blocks = context.job.watch(context.graph.label(label).scan(context.settings.batch_size))
    return group_by(context, [NodeRef(node) for ids in blocks for node in as_list(ids)], key)


@_nested("updateTree", "tree: Map or Entity, key: String, data: List of List", nullable="key")
def update_tree(context: Context, tree: Value, key: str, data: list[Value]) -> Value:
    """For each `[value, map]`, add the map's entries to every inner map whose key has the value."""
    for pair in data:
        if type(pair) is not list:
            raise type_mismatch("`data`", "a List of List", pair)
    updates = {java_key(pair[0]): pair[1] for pair in data if len(pair) > 1 and pair[0] is not None}

    def updated(value: Value) -> Value:
        if type(value) is not dict:
            return list(map(updated, value)) if type(value) is list else value
        added = entries_of(context, updates.get(java_key(value.get(key))))
        return {name: updated(item) for name, item in value.items()} | added

    return updated(entries_of(context, tree))
