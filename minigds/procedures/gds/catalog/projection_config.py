"""Reading the node and relationship projections of `gds.graph.project`, in all their spellings."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeVar

from minigds.catalog.aggregation import AGGREGATIONS, merges
from minigds.catalog.from_rows import check_inverse_index
from minigds.catalog.projection import ALL
from minigds.errors import ProcedureError
from minigds.registry.config import Config, option
from minigds.values.types import Value, is_number, type_name

ORIENTATIONS = ("NATURAL", "REVERSE", "UNDIRECTED")


class NodeKey(Config):
    property: str = option(None, "The key in the database.")
    default_value: Value = option(None, "The value of a node that lacks the property.")


class RelationshipKey(Config):
    property: str = option(None, "The key in the database, or `*` to count relationships.")
    default_value: Value = option(None, "The number for a relationship that lacks it.")
    aggregation: str = option("DEFAULT", "How parallel ones merge.", values=AGGREGATIONS)

    def check(self) -> None:
        if self.default_value is not None and not is_number(self.default_value):
            raise ProcedureError(
                "The `defaultValue` of a relationship property must be a number, "
                f"but was `{type_name(self.default_value)}`."
            )


class Label(Config):
    label: str = option(None, "The label in the database.")
    properties: Value = option([], "The properties to project.")
    keys: dict[str, NodeKey]


class Type(Config):
    type: str = option(None, "The type in the database.")
    orientation: str = option("NATURAL", "The direction to store.", values=ORIENTATIONS)
    aggregation: str = option("DEFAULT", "How parallel ones merge.", values=AGGREGATIONS)
    index_inverse: bool = option(False, "Has no effect: any type can be followed backwards.")
    properties: Value = option([], "The properties to project.")
    keys: dict[str, RelationshipKey]
    merging: bool

    @property
    def copies(self) -> int:
        """How often each relationship is stored."""
        return 2 if self.orientation == "UNDIRECTED" else 1


C = TypeVar("C", bound=Config)


def read_labels(projection: Value, shared: Value) -> dict[str, Label]:
    labels = _read(Label, "label", projection, "node projection")
    if not labels:
        raise ProcedureError("An empty node projection was given. Name a label, or '*' for all.")
    first_mentions: dict[str, NodeKey] = {}
    for label in labels.values():
        label.keys = _read(NodeKey, "property", [label.properties, shared], "node properties")
        for name, key in label.keys.items():
            if not _same(first_mentions.setdefault(name, key), key):
                raise ProcedureError(
                    f"The labels give the node property `{name}` conflicting keys or default "
                    "values. Give it the same details for all, or a name for each."
                )
    return labels


def read_types(projection: Value, shared: Value) -> dict[str, Type]:
    types = _read(Type, "type", projection, "relationship projection")
    if not types:
        raise ProcedureError(
            "An empty relationship projection was given. Name a type, or '*' for all."
        )
    for name, own in types.items():
        own.keys = _read(
            RelationshipKey, "property", [own.properties, shared], "relationship properties"
        )
        for key in own.keys.values():
            key.aggregation = own.aggregation if key.aggregation == "DEFAULT" else key.aggregation
            if key.property == "*" and key.aggregation != "COUNT":
                raise ProcedureError("A '*' property key can only be used with COUNT aggregation.")
        own.merging = merges(name, own.aggregation, [key.aggregation for key in own.keys.values()])
        if own.index_inverse:
            check_inverse_index(name, own.orientation == "UNDIRECTED")
    return types


def echo(projection: dict[str, Label] | dict[str, Type]) -> dict[str, Value]:
    """A projection with every default spelled out."""
    return {
        name: own.echo() | {"properties": {key: k.entries() for key, k in own.keys.items()}}
        for name, own in projection.items()
    }


def _read(kind: type[C], source: str, value: Value, what: str) -> dict[str, C]:
    """Details by new name. `source` is the field with the old name, by default the same."""
    found: dict[str, C] = {}
    for name, details in _entries(value, what):
        if not isinstance(details, str | dict):
            raise ProcedureError(
                f"Cannot read `{name}` in the {what}: expected a String or a Map, "
                f"but found {type_name(details)}."
            )
        entry = kind.parse({source: details} if isinstance(details, str) else details)
        if getattr(entry, source) is None:
            setattr(entry, source, name)
        is_property = source == "property"
        name = ALL if name == "*" and not is_property else name
        if name in found and (is_property or not _same(found[name], entry)):
            raise ProcedureError(f"Duplicate key `{name}` in the {what}. Name it only once.")
        found[name] = entry
    return found


def _same(first: Config, second: Config) -> bool:
    return repr(first.echo()) == repr(second.echo())  # as text, so that NaN equals NaN


def _entries(value: Value, what: str) -> Iterator[tuple[str, Value]]:
    if isinstance(value, str):
        yield from [(value, {})] if value else []
    elif isinstance(value, dict):
        yield from value.items()
    elif isinstance(value, list):
        for item in value:
            yield from _entries(item, what)
    elif value is not None:
        raise ProcedureError(
            f"Cannot read the {what}: expected a String, a List or a Map, "
            f"but found {type_name(value)}."
        )
