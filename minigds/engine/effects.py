"""What steps read and write, to tell when rows can be run together without affecting each other."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from minigds.cypher import plan as p
from minigds.cypher import syntax as s
from minigds.engine.batch import Batch
from minigds.engine.entities import holds_entities
from minigds.engine.library import Library

_EVERYTHING = ("property", "label", "nodes", "relationships", "node ids", "relationship ids")


class Effect(NamedTuple):
    """A read or write of a part of the graph. `nodes` and `relationships` are which exist."""

    part: str
    name: str | None = None  # the key, label or type; None for all
    subject: s.Expression | None = None  # whose properties or labels, if just one entity's

    def overlaps(self, other: Effect) -> bool:
        return self.part == other.part and (
            self.name == other.name or None in (self.name, other.name)
        )

    def touches_data_only(self, batch: Batch) -> bool:
        """Whether the subject is part of a plain map or list in this batch, not of the graph."""
        root = self.subject
        while isinstance(root, s.Property | s.Operation):
            if isinstance(root, s.Operation) and root.operator != "[]":
                return False
            root = root.subject if isinstance(root, s.Property) else root.operands[0]
        if isinstance(root, s.Variable) and root.name in batch.columns:
            return not holds_entities(batch.columns[root.name])
        return isinstance(root, s.MapOf | s.Constant)


class Effects:
    def __init__(self, root: Any, library: Library) -> None:
        nodes = list(s.walk(root))
        self.reads = list(dict.fromkeys(e for node in nodes for e in _reads(node, library)))
        self.writes = list(dict.fromkeys(e for node in nodes for e in _writes(node)))

    def reads_written_by(self, writer: Effects) -> list[Effect]:
        return _overlapping(self.reads, writer.writes)

    def conflicts_with(self, other: Effects) -> list[Effect]:
        """The effects, of either, that make the order of the two matter."""
        written_by_both = _overlapping(self.writes, other.writes) + _overlapping(
            other.writes, self.writes
        )
        return self.reads_written_by(other) + other.reads_written_by(self) + written_by_both


def matter(conflicts: Iterable[Effect], batch: Batch) -> list[Effect]:
    return [effect for effect in conflicts if not effect.touches_data_only(batch)]


def _overlapping(effects: list[Effect], others: list[Effect]) -> list[Effect]:
    return [effect for effect in effects if any(effect.overlaps(other) for other in others)]


def _reads(node: s.Tree, library: Library) -> Iterator[Effect]:
    match node:
        case s.Property(subject, key):
            yield Effect("property", key, subject)
        case s.Operation("[]", (subject, _)) | s.MapProjection(subject, _, True):
            yield Effect("property", None, subject)
        case s.SetProperties(value=value) | p.NewNode(properties=s.Expression() as value):
            yield Effect("property", None, value)
        case p.Degree(far_labels=labels) if labels.operands:
            yield Effect("label")
        case s.HasLabels(subject, labels):
            for name in labels.names("all") or labels.names("any") or (None,):
                yield Effect("label", name, subject)
        case s.Operation("has $all" | "has $any", (subject, _)):
            yield Effect("label", None, subject)
        case s.FunctionCall(name, arguments) if library.function(name).effects.reads != "nothing":
            only = arguments[0] if len(arguments) == 1 else None
            yield from (Effect(part, None, only) for part in ("property", "label"))
            if only is None:
                yield Effect("relationships")
        case p.NodeScan(label=label):
            yield Effect("nodes", label)
        case p.Seek(kind=kind, label=label, alternatives=alternatives):
            yield Effect(f"{kind.lower()}s", label)
            yield from (Effect("property", key) for keys in alternatives for key, _ in keys)
        case p.IdSeek(kind=kind):
            yield Effect(f"{kind.lower()}s")
        case p.Hop(types):
            yield from (Effect("relationships", name) for name in types or (None,))
        case p.Call():
            yield from map(Effect, _EVERYTHING)


def _writes(node: s.Tree) -> Iterator[Effect]:
    match node:
        case s.SetProperty(subject, key):
            yield Effect("property", key.value if isinstance(key, s.Constant) else None, subject)
        case s.SetProperties(subject, s.MapOf(entries), False):
            yield from (Effect("property", key, subject) for key, _ in entries)
        case s.SetProperties(subject):
            yield Effect("property", None, subject)
        case s.SetLabels(subject, labels, _, computed):
            for label in (None,) if computed else labels:
                yield from (Effect(part, label, subject) for part in ("label", "nodes"))
        case p.NewNode(labels=labels, computed=computed):
            yield Effect("node ids")
            yield from (Effect("nodes", own) for own in ((None,) if computed else labels or ("",)))
        case p.NewRelationship(type=name):
            yield Effect("relationship ids")
            yield Effect("relationships", name if isinstance(name, str) else None)
        case p.Delete() | p.Call() if p.changes_state(node):
            yield from map(Effect, _EVERYTHING)
