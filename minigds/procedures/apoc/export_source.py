"""What `apoc.export.*` writes out: some nodes and relationships, or a query's rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias

from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.engine.entities import properties_of
from minigds.engine.materialise import materialise
from minigds.errors import ProcedureError
from minigds.procedures.apoc.options import ApocConfig
from minigds.procedures.apoc.subgraphs import subgraph_in
from minigds.registry.config import option
from minigds.store.state import NODES, TYPES
from minigds.values.entities import Node, Relationship
from minigds.values.types import Value, type_name
from minigds.values.vectors import Nodes, Plain, Relationships, Vector

_AT_ONCE = 8192

Pieces: TypeAlias = Iterator[tuple[str, str]]
"""Text in order, each piece with the name of its part: empty, unless there are several files."""


class ExportConfig(ApocConfig):
    stream: bool = option(False, "With no file: give the text as a column.")
    stream_statements: bool = option(False, "The same as `stream`.")
    batch_size: int = option(
        20_000, "Rows in each piece of streamed CSV, or in each transaction of a script.", min=1
    )
    params: dict[str, Value] = option({}, "The parameters of the statement.")
    nodes_of_relationships: bool = option(False, "Also export the ends of returned relationships.")
    timeout_seconds: int = option(100, "Has no effect: the statement's time-out holds.")


@dataclass
class Source:
    """It counts what is read from it, for the procedure's columns."""

    context: Context
    kind: str  # database, data, graph or statement
    node_refs: Vector = field(default_factory=lambda: Plain([]))
    relationship_refs: Vector = field(default_factory=lambda: Plain([]))
    table: Batch | None = None
    counts: dict[str, int] = field(
        default_factory=lambda: dict.fromkeys(("nodes", "relationships", "properties", "rows"), 0)
    )

    @classmethod
    def of_database(cls, context: Context) -> Source:
        nodes, relationships = (context.graph.column(key).between().ids() for key in (NODES, TYPES))
        return cls(context, "database", Nodes(nodes), Relationships(relationships))

    @classmethod
    def of_lists(cls, context: Context, kind: str, nodes: Value, relationships: Value) -> Source:
        vectors = []
        for given, wanted in ((nodes, "Node"), (relationships, "Relationship")):
            if not isinstance(given, list) or any(type_name(item) != wanted for item in given):
                raise ProcedureError(f"The {wanted.lower()}s to export must be a List of {wanted}.")
            vectors.append(Plain(list({item.id: item for item in given}.values())))
        return cls(context, kind, vectors[0], vectors[1])

    @classmethod
    def of_entities_in(cls, context: Context, rows: Batch, with_ends: bool) -> Source:
        found = subgraph_in(context, [own.to_list() for own in rows.columns.values()], with_ends)
        nodes, relationships = (sorted(own, key=lambda entity: entity.id) for own in found.values())
        return cls.of_lists(context, "statement", nodes, relationships)

    def __str__(self) -> str:
        if self.table is not None:
            return f"statement: cols({len(self.table.columns)})"
        return f"{self.kind}: nodes({len(self.node_refs)}), rels({len(self.relationship_refs)})"

    def _pieces(self, vector: Vector) -> Iterator[Vector]:
        starts = self.context.job.watch(range(0, len(vector), _AT_ONCE))
        return (vector.slice(start, min(start + _AT_ONCE, len(vector))) for start in starts)

    def values(self, vector: Vector) -> Iterator[Value]:
        """With whole nodes and relationships, of which only a few are in memory at once."""
        for piece in self._pieces(vector):
            yield from materialise(self.context.graph, piece, self.context.host.origin).to_list()

    def count(self, entity: Node | Relationship) -> None:
        self.counts["nodes" if type(entity) is Node else "relationships"] += 1
        self.counts["properties"] += len(entity)
        self.counts["rows"] += 1

    def nodes(self) -> Iterator[Node]:
        return self._counted(self.node_refs)

    def relationships(self) -> Iterator[Relationship]:
        return self._counted(self.relationship_refs)

    def _counted(self, vector: Vector) -> Iterator[Value]:
        for entity in self.values(vector):
            self.count(entity)
            yield entity

    def rows(self) -> Iterator[tuple[Value, ...]]:
        assert self.table is not None
        for row in zip(*map(self.values, self.table.columns.values()), strict=True):
            self.counts["rows"] += 1
            yield row

    def property_types(self, entities: Vector) -> dict[str, set[str]]:
        """The types that each key has, by sorted key. A list's is its first item's, and `[]`."""
        found: set[tuple[str, type]] = set()
        lists: set[tuple[str, type]] = set()
        for piece in self._pieces(entities):
            for own in properties_of(self.context.graph, piece, "the export").to_list():
                for key, value in own.items():
                    if type(value) is not list:
                        found.add((key, type(value)))
                    else:
                        lists.add((key, type(value[0]) if value else list))
        types: dict[str, set[str]] = {key: set() for key, _ in found | lists}
        for pairs, suffix in ((found, ""), (lists, "[]")):
            for key, kind in pairs:
                if kind is not list:
                    types[key].add(_JAVA_TYPES.get(kind, kind.__name__.lower()) + suffix)
        return dict(sorted(types.items()))


_JAVA_TYPES: dict[type, str] = {bool: "boolean", int: "long", float: "double", str: "string"}
