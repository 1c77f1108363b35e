"""What each part of a plan reads and writes, and whether it is volatile.

Operators, functions and procedures declare that in their signatures, and the kinds of step and
expression do so here. Whatever is not declared reads and writes everything, and is volatile.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from minigds.cypher import syntax as s
from minigds.cypher.signatures import PURE, UNDECLARED, DeclaredEffects, Signatures
from minigds.planner import plan as p


class Effect(NamedTuple):
    """A read or write of a part of the graph. `nodes` and `relationships` are which exist."""

    part: str
    name: str | None = None  # the key, label or type; None for all
    subject: s.Expression | None = None  # whose properties or labels, if just one entity's

    def overlaps(self, other: Effect) -> bool:
        return self.part == other.part and (
            self.name == other.name or None in (self.name, other.name)
        )


_EVERYTHING = tuple(
    map(Effect, ("property", "label", "nodes", "relationships", "node ids", "relationship ids"))
)

# These do no more than the trees inside them, and what `_reads` and `_writes` say.
_DECLARED = frozenset({
    s.Constant, s.Parameter, s.Variable, s.Property, s.Logical, s.ListOf, s.MapOf, s.MapProjection,
    s.Labels, s.HasLabels, s.Case, s.Comprehension, s.Quantifier, s.Reduce, s.SetProperty,
    s.SetProperties, s.SetLabels,
    # The bound tree
    p.Use, p.Nested, p.PathOf, p.NestedValue, p.Hop, p.QueryEdge, p.PathPattern, p.Match, p.Filter,
    p.Project, p.Unwind, p.Aggregate, p.Restore, p.Distinct, p.Sort, p.Skip, p.Limit, p.Apply,
    p.Union, p.NewNode, p.NewRelationship, p.Create, p.Update, p.Merge, p.Delete,
    # Scans, seeks and joins
    p.NodeScan, p.Seek, p.IdSeek, p.Ends, p.Expand, p.Degree, p.Intersect, p.LoopFree, p.Combine,
    p.RangeSeek, p.RelationshipScan,
    # Paths
    p.Condition, p.VariableExpand, p.ShortestPath,
    # Others
    p.HashJoin, p.InOrder, p.Drop,
})  # fmt: skip


class Effects:
    """The effects of all the trees in `root`."""

    def __init__(self, root: Any, signatures: Signatures) -> None:
        trees = [(node, _declared(node, signatures)) for node in s.walk(root)]
        self.reads = list(dict.fromkeys(effect for tree in trees for effect in _reads(*tree)))
        self.writes = list(dict.fromkeys(effect for tree in trees for effect in _writes(*tree)))

    def reads_written_by(self, writer: Effects) -> list[Effect]:
        return _overlapping(self.reads, writer.writes)

    def conflicts_with(self, other: Effects) -> list[Effect]:
        """The effects, of either, that make the order of the two matter."""
        written_by_both = _overlapping(self.writes, other.writes) + _overlapping(
            other.writes, self.writes
        )
        return self.reads_written_by(other) + other.reads_written_by(self) + written_by_both


def is_repeatable(root: Any, signatures: Signatures) -> bool:
    """Whether running `root` more often, less often or earlier goes unnoticed."""
    if not isinstance(root, s.Tree):
        return all(is_repeatable(item, signatures) for item in s.children(root))
    known = vars(root)  # a tree is only ever planned with the signatures that it was bound with
    if (answer := known.get("_is_repeatable")) is None:
        declared = _declared(root, signatures)
        answer = known["_is_repeatable"] = not (
            declared.volatile or declared.writes or p.changes_state(root)
        ) and all(is_repeatable(child, signatures) for child in s.children(root))
    return answer  # type: ignore[no-any-return]


def _overlapping(effects: list[Effect], others: list[Effect]) -> list[Effect]:
    return [effect for effect in effects if any(effect.overlaps(other) for other in others)]


def _declared(node: s.Tree, signatures: Signatures) -> DeclaredEffects:
    if type(node) in _DECLARED:
        return PURE
    match node:
        case s.Operation(symbol):
            return signatures.operator(symbol).effects
        case s.FunctionCall(name) | p.Aggregation(function=name):
            return signatures.function(name).effects
        case p.Call(name):
            return signatures.procedure(name).effects
    return UNDECLARED


def _reads(node: s.Tree, declared: DeclaredEffects) -> Iterator[Effect]:
    if declared.reads == "everything":
        yield from _EVERYTHING
    match node:
        case (
            s.Operation(_, given)
            | s.FunctionCall(_, given)
            | p.Call(_, given)
            | p.Aggregation(arguments=given)
        ) if declared.reads == "arguments":
            for argument in given[:1] if isinstance(node, s.Operation) else given:
                yield from (Effect(part, None, argument) for part in ("property", "label"))
        case s.Property(subject, key):
            yield Effect("property", key, subject)
        case (
            s.MapProjection(source, _, True)
            | s.SetProperties(value=source)
            | p.NewNode(properties=s.Expression() as source)
            | p.NewRelationship(properties=s.Expression() as source)
        ) if not isinstance(source, s.MapOf):
            yield Effect("property", None, source)
        case s.HasLabels(subject, labels):
            for name in labels.names("all") or labels.names("any") or (None,):
                yield Effect("label", name, subject)
        case p.Match():
            yield Effect("nodes")
        case p.NodeScan(label=label):
            yield Effect("nodes", label)
        case p.Seek(kind=kind, label=label, alternatives=alternatives):
            yield Effect(f"{kind.lower()}s", label)
            yield from (Effect("property", key) for keys in alternatives for key, _ in keys)
        case p.RangeSeek(kind=kind, label=label, key=key):
            yield from (Effect(f"{kind.lower()}s", label), Effect("property", key))
        case p.RelationshipScan(types=types):
            yield from (Effect("relationships", name) for name in types or (None,))
        case p.IdSeek(kind=kind):
            yield Effect(f"{kind.lower()}s")
        case p.Hop(types):
            yield from (Effect("relationships", name) for name in types or (None,))


def _writes(node: s.Tree, declared: DeclaredEffects) -> Iterator[Effect]:
    if declared.writes or (isinstance(node, p.Delete | p.Call) and p.changes_state(node)):
        yield from _EVERYTHING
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
