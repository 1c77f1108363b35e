"""An input table, whatever its file format, and the options of an import."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import TypeAlias

from minigds.errors import ArgumentError, Error, UnsupportedError, did_you_mean, listing
from minigds.io.errors import cannot_load
from minigds.values.vectors import Vector

DEFAULT_LABEL = "Node"
DEFAULT_TYPE = "LINK"
DEFAULT_KEY = "name"
OWN_ID = "@id"  # in place of a property: the id of the node itself
NODE_ID = "nodeId"  # the column in which GDS gives it

Choice: TypeAlias = str | Mapping[str, str] | None
"""One value for every table, or a value by label or type, with "" standing for the rest."""


@dataclass(frozen=True, kw_only=True)
class Options:
    key: Choice = None
    key_property: Choice = None  # where the nodes have the key, if under another name
    source: Choice = None
    target: Choice = None
    source_label: Choice = None  # LABEL, or LABEL.PROPERTY
    target_label: Choice = None
    create_missing: bool = False
    update: bool = False
    append: bool = False
    text: tuple[str, ...] = ()  # columns to take as they are written
    # For delimited text only:
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip: int | None = None
    on_command_line: bool = False

    def named_columns(self) -> list[str]:
        choices = (self.key, self.source, self.target)
        by_table = (c.values() if isinstance(c, Mapping) else [c] for c in choices if c)
        return [*self.text, *(str(name) for names in by_table for name in names)]

    def flag(self, name: str, value: str | None = None) -> str:
        """An option as the user must type it."""
        if self.on_command_line:
            return f"`--{name.replace('_', '-')}{'' if value is None else ' ' + value}`"
        return f"`{name}={True if value is None else repr(value)}`"


def chosen(choice: Choice, name: str) -> str | None:
    value = choice.get(name, choice.get("")) if isinstance(choice, Mapping) else choice
    return None if value is None else str(value)


def normalised(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, name.casefold())) or name


@dataclass
class Table:
    name: str  # for messages
    columns: dict[str, Vector]
    size: int
    row_name: Callable[[int], str] = lambda row: f"row {row + 1}"
    primary_key: str | None = None
    notes: list[str] = field(default_factory=list)
    has_header: bool = True

    def keys(self, column: str) -> Vector:
        """A column that identifies nodes."""
        return self.columns[column]

    def values(self, column: str) -> Vector:
        """A column that becomes a property."""
        return self.columns[column]

    def fault(self, row: int, problem: str) -> Error:
        return cannot_load(self.name, f"{self.row_name(row)} {problem}")

    def find(self, name: str) -> str | None:
        """The column of this name, give or take case, spaces and punctuation."""
        if name in self.columns:
            return name
        return next((own for own in self.columns if normalised(own) == normalised(name)), None)

    def is_among(self, column: str, names: Iterable[str]) -> bool:
        return any(self.find(name) == column for name in names)

    def column_named(self, name: str) -> str:
        """Like `find`, but a number counts columns from 1, and no match is an error."""
        if (found := self.find(name)) is not None:
            return found
        if name.isdecimal() and 1 <= int(name) <= len(self.columns):
            return list(self.columns)[int(name) - 1]
        raise cannot_load(
            self.name,
            f"it has no column `{name}`.{did_you_mean(name, self.columns)} "
            f"Its columns are {listing(self.columns)}.",
        )


def require_distinct(table: str, names: Iterable[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise cannot_load(table, f"two columns are named `{name}`. Rename one.")
        seen.add(name)


def require_name(name: object, what: str) -> str:
    if not isinstance(name, str) or not name or "\0" in name:
        raise ArgumentError(f"{name!r} cannot be a {what}. Use text that is not empty.")
    return name


def networkx() -> ModuleType:
    try:
        return importlib.import_module("networkx")
    except ImportError:
        raise UnsupportedError("This needs networkx. Run `pip install networkx`.") from None
