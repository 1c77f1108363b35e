"""The operators behind computed labels and types, `$(...)`."""

from __future__ import annotations

from typing import Literal

from minigds.cypher.signatures import READS_LABELS
from minigds.cypher.syntax import Labels
from minigds.engine.context import Context
from minigds.engine.entities import has_labels, rows_by_names
from minigds.engine.library import pure_operator as operator
from minigds.errors import ArgumentError
from minigds.values.concat import scatter
from minigds.values.text import literal
from minigds.values.types import Value
from minigds.values.vectors import Vector


@operator("label names", "sources: List of Any", "List of String")
def label_names(sources: list[Value]) -> list[str]:
    """The distinct names in some strings and lists of strings."""
    names = [name for group in sources for name in (group if type(group) is list else [group])]
    for name in names:
        if type(name) is not str or not name or "\0" in name:
            raise ArgumentError(
                f"`$(...)` gave {literal(name)}, but a label or type must be a string that is not "
                "empty. Leave such rows out with WHERE, or give a default with coalesce()."
            )
    return list(dict.fromkeys(names))


@operator("type name", "source: Any", "String", takes_null=True)
def type_name(source: Value) -> str:
    if len(names := label_names([source])) != 1:
        raise ArgumentError(f"A relationship needs exactly one type, but got {literal(names)}.")
    return names[0]


def _declare_test(joined_by: Literal["all", "any"]) -> None:
    @operator(
        f"has ${joined_by}",
        "entity: Entity, names: List of String",
        "Boolean",
        on_vectors=True,
        uses_context=True,
        effects=READS_LABELS,
    )
    def test(context: Context, entities: Vector, names: Vector) -> Vector:
        pieces = []
        for group, rows in rows_by_names(names):
            wanted = Labels(joined_by, tuple(Labels("name", name=name) for name in group))
            if not group and joined_by == "any":
                wanted = Labels("not", (Labels("all"),))
            pieces.append((rows, has_labels(context.graph, entities.take(rows), wanted)))
        return scatter(len(entities), pieces)


_declare_test("all")
_declare_test("any")
