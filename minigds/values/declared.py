"""Types as queries declare them, in `IS ::` and in constraints, and as `valueType` gives them."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from dataclasses import dataclass

from minigds.errors import CypherSyntaxError
from minigds.values.types import Value, type_name

SPELLINGS = {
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
    "Any": "ANY",
}
"""Cypher's spelling of each type name, in the order in which a union lists them."""

_ORDER = list(SPELLINGS.values())
_STORABLE = frozenset(_ORDER[: _ORDER.index("NODE")])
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
class DeclaredType:
    """A union of simple types, of list types and of null."""

    names: frozenset[str] = frozenset()
    lists: frozenset[DeclaredType] = frozenset()  # the type of the items of each
    nullable: bool = False

    def holds(self, value: Value) -> bool:
        if value is None:
            return self.nullable
        if "ANY" in self.names:
            return True
        if isinstance(value, list | bytes):
            return any(all(map(items.holds, value)) for items in self.lists)
        return SPELLINGS[type_name(value)] in self.names

    def covers(self, other: DeclaredType) -> bool:
        return self.nullable >= other.nullable and (
            "ANY" in self.names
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
    def _place(name: str, items: DeclaredType | None = None) -> list[int]:
        """Where a member stands in a union. Lists go by the types of their items."""
        inner = [*items.names, *["LIST"] * len(items.lists)] if items else []
        return [_ORDER.index(name), *sorted(map(_ORDER.index, inner))]

    def __str__(self) -> str:
        parts = [(self._place(name), name) for name in self.names]
        parts += [(self._place("LIST", items), f"LIST<{items}>") for items in self.lists]
        if not parts:
            return "NULL" if self.nullable else "NOTHING"
        return " | ".join(part + " NOT NULL" * (not self.nullable) for _, part in sorted(parts))


_PROPERTY = DeclaredType(
    _STORABLE, frozenset(DeclaredType(frozenset([name])) for name in _STORABLE), nullable=True
)


def _union(types: Iterable[DeclaredType]) -> DeclaredType:
    types = set(types)
    names = frozenset(name for member in types for name in member.names)
    lists = {items for member in types for items in member.lists}
    nullable = any(member.nullable for member in types)
    if "ANY" in names:
        return DeclaredType(frozenset(["ANY"]), nullable=nullable)
    widest = frozenset(a for a in lists if not any(b != a and b.covers(a) for b in lists))
    return DeclaredType(names, widest, nullable)


def type_of(value: Value) -> DeclaredType:
    """The narrowest type that holds the value."""
    if value is None:
        return DeclaredType(nullable=True)
    if isinstance(value, list | bytes):
        return DeclaredType(lists=frozenset([_union(map(type_of, value))]))
    return DeclaredType(frozenset([SPELLINGS[type_name(value)]]))


@functools.lru_cache(maxsize=256)
def parse_type(text: str) -> DeclaredType:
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

    def union() -> DeclaredType:
        members = [member()]
        while accept("|"):
            members.append(member())
        if len({each.nullable for each in members if each.names or each.lists}) > 1:
            raise CypherSyntaxError("All types in a union must be nullable, or all be NOT NULL.")
        return _union(members)

    def enclosed() -> DeclaredType:
        inner = union()
        if not accept(">"):
            raise invalid
        return inner

    def simple() -> DeclaredType:
        word = words.pop() if words else ""
        if word in ("LIST", "ANY") and accept("<"):
            return list_of(enclosed()) if word == "LIST" else enclosed()
        if word in ("NULL", "NOTHING"):
            return DeclaredType(nullable=word == "NULL")
        if word == "PROPERTY":
            return _PROPERTY
        if word == "LIST" or word not in _ORDER:
            raise invalid
        return DeclaredType(frozenset([word]), nullable=True)

    def list_of(items: DeclaredType) -> DeclaredType:
        return DeclaredType(lists=frozenset([items]), nullable=True)

    def member() -> DeclaredType:
        result = simple()
        while True:
            if accept("!"):
                result = DeclaredType(result.names, result.lists)
            if not accept("LIST"):
                return result
            result = list_of(result)

    result = union()
    if words:
        raise invalid
    return result
