"""`CypherType`: the type of a parameter, a column, a config key, an `IS ::` test or a constraint.

It is read from two notations. `parse_type` reads Cypher's, as in `LIST<STRING> | INTEGER`.
`declared_type` reads that of declarations and messages, as in `Integer or List of String`.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from minigds.errors import CypherSyntaxError, did_you_mean
from minigds.values.types import Value, type_name

_SPELLINGS = {
    "Boolean": "BOOLEAN",
    "String": "STRING",
    "Integer": "INTEGER",
    "Float": "FLOAT",
    "Date": "DATE",
    "LocalTime": "LOCAL TIME",
    "Time": "ZONED TIME",
    "LocalDateTime": "LOCAL DATETIME",
    "DateTime": "ZONED DATETIME",
    "Duration": "DURATION",
    "Point": "POINT",
    "Node": "NODE",
    "Relationship": "RELATIONSHIP",
    "Map": "MAP",
    "List": "LIST",
    "Path": "PATH",
    "ByteArray": "BYTEARRAY",
    "Any": "ANY",
}
"""Cypher's spelling of each type name, in the order in which a union lists them."""

_ORDER = list(_SPELLINGS)
_STORABLE = frozenset(_ORDER[: _ORDER.index("Node")])
_SIMPLE = {word: name for name, word in _SPELLINGS.items() if name not in ("List", "ByteArray")}
_GROUPS = {"Number": "Integer or Float", "Entity": "Node or Relationship", "List": "List of Any"}
_SYNONYMS = {
    r"\bBOOL\b": "BOOLEAN",
    r"\bVARCHAR\b": "STRING",
    r"\b(SIGNED INTEGER|INT)\b": "INTEGER",
    r"\bTIME WITHOUT TIME ?ZONE\b": "LOCAL TIME",
    r"\bTIME WITH TIME ?ZONE\b": "ZONED TIME",
    r"\bTIMESTAMP WITHOUT TIME ?ZONE\b": "LOCAL DATETIME",
    r"\bTIMESTAMP WITH TIME ?ZONE\b": "ZONED DATETIME",
    r"\b(ANY )?(NODE|VERTEX)\b": "NODE",
    r"\b(ANY )?(RELATIONSHIP|EDGE)\b": "RELATIONSHIP",
    r"\bANY MAP\b": "MAP",
    r"\b(ANY )?PROPERTY VALUE\b": "PROPERTY",
    r"\bANY VALUE\b": "ANY",
    r"\bARRAY\b": "LIST",
    r"\bNOT NULL\b": "!",
}


@dataclass(frozen=True, slots=True)
class CypherType:
    """A union of simple types, of list types and of null."""

    names: frozenset[str] = frozenset()  # as `type_name` gives them, or `Any`
    lists: frozenset[CypherType] = frozenset()  # the type of the items of each
    nullable: bool = False
    declared: str = field(default="", compare=False)  # its text, if `declared_type` read it

    @property
    def sole_name(self) -> str:
        """The type name that all its values but null share, or `Any`."""
        names = self.names | {"List"} if self.lists else self.names
        return next(iter(names)) if len(names) == 1 else "Any"

    def takes(self, name: str) -> bool:
        """Whether an argument of the named type may be passed. An Integer passes for a Float."""
        return (
            name in self.names
            or "Any" in self.names
            or name in ("Any", "Null")
            or (name == "List" and bool(self.lists))
            or (name == "Integer" and "Float" in self.names)
        )

    def holds(self, value: Value) -> bool:
        if value is None:
            return self.nullable
        if "Any" in self.names:
            return True
        if isinstance(value, list | bytes):
            return any(all(map(items.holds, value)) for items in self.lists)
        return type_name(value) in self.names

    def covers(self, other: CypherType) -> bool:
        return self.nullable >= other.nullable and (
            "Any" in self.names
            or (
                self.names >= other.names
                and all(any(mine.covers(items) for mine in self.lists) for items in other.lists)
            )
        )

    @property
    def fits_property(self) -> bool:
        """Whether a constraint may require it: storable types, and lists of one without nulls."""
        return (
            self.nullable
            and bool(self.names or self.lists)
            and self.names <= _STORABLE
            and all(_PROPERTY.lists >= {items} for items in self.lists)
        )

    @staticmethod
    def _place(name: str, items: CypherType | None = None) -> list[int]:
        """Where a member stands in a union. Lists go by the types of their items."""
        inner = [*items.names, *["List"] * len(items.lists)] if items else []
        return [_ORDER.index(name), *sorted(map(_ORDER.index, inner))]

    def __str__(self) -> str:
        parts = [(self._place(name), _SPELLINGS[name]) for name in self.names]
        parts += [(self._place("List", items), f"LIST<{items}>") for items in self.lists]
        if not parts:
            return "NULL" if self.nullable else "NOTHING"
        return " | ".join(part + " NOT NULL" * (not self.nullable) for _, part in sorted(parts))


_PROPERTY = CypherType(
    _STORABLE, frozenset(CypherType(frozenset([name])) for name in _STORABLE), nullable=True
)


def _union(types: Iterable[CypherType]) -> CypherType:
    types = set(types)
    names = frozenset(name for member in types for name in member.names)
    lists = {items for member in types for items in member.lists}
    nullable = any(member.nullable for member in types)
    if "Any" in names:
        return CypherType(frozenset(["Any"]), nullable=nullable)
    widest = frozenset(a for a in lists if not any(b != a and b.covers(a) for b in lists))
    return CypherType(names, widest, nullable)


def _list_of(items: CypherType) -> CypherType:
    return CypherType(lists=frozenset([items]), nullable=True)


@functools.cache
def declared_type(text: str) -> CypherType:
    """Read a type such as `Number` or `String or List of String`. `List of` takes all the rest."""
    first, _, rest = text.partition(" or ")
    if text.startswith("List of "):
        read = _list_of(declared_type(text.removeprefix("List of ")))
    elif rest:
        read = _union([declared_type(first), declared_type(rest)])
    elif text in _GROUPS:
        read = declared_type(_GROUPS[text])
    elif text in _SPELLINGS:
        read = CypherType(frozenset([text]), nullable=True)
    else:
        raise ValueError(f"`{text}` is not a type.{did_you_mean(text, [*_ORDER, *_GROUPS])}")
    return replace(read, declared=text)


def type_of(value: Value) -> CypherType:
    """The narrowest type that holds the value."""
    if value is None:
        return CypherType(nullable=True)
    if isinstance(value, list | bytes):
        return CypherType(lists=frozenset([_union(map(type_of, value))]))
    return CypherType(frozenset([type_name(value)]))


@functools.lru_cache(maxsize=256)
def parse_type(text: str) -> CypherType:
    """Read a type in upper case, such as `LIST<INTEGER NOT NULL> | STRING`."""
    plain = text
    for pattern, usual in _SYNONYMS.items():
        plain = re.sub(pattern, usual, plain)
    words = re.findall(r"(?:LOCAL |ZONED )?\w+|\S", plain)[::-1]
    invalid = CypherSyntaxError(
        f"`{text}` is not a type. Write one such as INTEGER, ZONED DATETIME or LIST<STRING>."
    )

    def accept(word: str) -> bool:
        return bool(words and words[-1] == word and words.pop())

    def union() -> CypherType:
        members = [member()]
        while accept("|"):
            members.append(member())
        if len({each.nullable for each in members if each.names or each.lists}) > 1:
            raise CypherSyntaxError("All types in a union must be nullable, or all be NOT NULL.")
        return _union(members)

    def enclosed() -> CypherType:
        inner = union()
        if not accept(">"):
            raise invalid
        return inner

    def simple() -> CypherType:
        word = words.pop() if words else ""
        if word in ("LIST", "ANY") and accept("<"):
            return _list_of(enclosed()) if word == "LIST" else enclosed()
        if word in ("NULL", "NOTHING"):
            return CypherType(nullable=word == "NULL")
        if word == "PROPERTY":
            return _PROPERTY
        if word not in _SIMPLE:
            raise invalid
        return CypherType(frozenset([_SIMPLE[word]]), nullable=True)

    def member() -> CypherType:
        result = simple()
        while True:
            if accept("!"):
                result = CypherType(result.names, result.lists)
            if not accept("LIST"):
                return result
            result = _list_of(result)

    result = union()
    if words:
        raise invalid
    return result
