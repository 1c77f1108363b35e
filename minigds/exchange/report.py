"""What an import read and wrote."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from minigds.errors import counted
from minigds.values.types import Value, type_name
from minigds.values.vectors import Lists, Plain, Primitives, Strings, Vector


@dataclass
class Section:
    """What was imported from one table."""

    summary: str
    columns: dict[str, str]  # the type, or the role, of each
    notes: list[str] = field(default_factory=list)


@dataclass(repr=False)
class Report:
    nodes_created: int = 0
    relationships_created: int = 0
    parts: list[Section] = field(default_factory=list)

    def __repr__(self) -> str:
        lines = []
        for part in self.parts:
            width = min(max(map(len, part.columns), default=0), 40)
            lines.append(part.summary)
            lines += [f"  {name:{width}}  {kind}" for name, kind in part.columns.items()]
            lines += [f"  Note: {note}" for note in part.notes]
        nodes = counted(self.nodes_created, "node")
        lines.append(f"Imported {nodes} and {counted(self.relationships_created, 'relationship')}.")
        return "\n".join(lines)


def value_type(value: Value) -> str:
    if isinstance(value, list):
        return f"List<{type_name(value[0])}>" if value else "List"
    return type_name(value)


def describe(columns: Mapping[str, Vector]) -> dict[str, str]:
    return {name: _describe(vector) for name, vector in columns.items()}


def _describe(vector: Vector) -> str:
    present = vector.present()
    if not present.any():
        return "empty"
    if isinstance(vector, Lists) and isinstance(vector.items, Primitives | Strings):
        vector = Plain([vector.items.slice(0, 1).to_list()])
    elif isinstance(vector, Primitives | Strings):
        vector = Plain([vector.get(int(present.argmax()))])
    kinds = dict.fromkeys(value_type(value) for value in vector.to_list() if value is not None)
    empty = len(present) - int(present.sum())
    return " or ".join(kinds) + (f", {empty:,} empty" if empty else "")
