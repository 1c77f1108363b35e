"""What each part of a plan reads and writes, and whether it is volatile.

Operators, functions and procedures declare that in their signatures, and the kinds of step and
expression do so here. Whatever is not declared reads and writes everything, and is volatile.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from minigds.cypher import syntax as s
from minigds.cypher.signatures import PURE, UNDECLARED, DeclaredEffects, Signatures
from minigds.planner import plan as p


class Effect(NamedTuple):
    """A read or write of a part of the graph. `nodes` and `relationships` are which exist."""

    part: str
    name: str | None = None  # the key, label or type; None for all
    subject: s.Expression | None = None  # the one entity that it concerns in each row, if known
    direction: str | None = None  # of the subject's relationships
    label: str | None = None  # of the nodes among which a search looks; empty for all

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
    p.PathSearch, p.Stage, p.Leg, p.Condition, s.Selector, p.GroupVariable, p.EachRepetition,
    # Others
    p.HashJoin, p.InOrder, p.Drop,
})  # fmt: skip


class Effects:
    """The effects of all the trees in `root`."""

    def __init__(self, root: Any, signatures: Signatures) -> None:
        trees = [(node, _declared(node, signatures)) for node in s.walk(root)]
        sources = _sources(node for node, _ in trees)
        reads = (_traced(effect, sources) for effect in _all_reads(trees))
        self.reads = list(dict.fromkeys(reads))
        self.writes = list(dict.fromkeys(effect for tree in trees for effect in _writes(*tree)))

    def reads_written_by(self, writer: Effects) -> list[Effect]:
        return overlapping(self.reads, writer.writes)

    def conflicts_with(self, other: Effects) -> list[Effect]:
        """The effects, of either, that make the order of the two matter."""
        written_by_both = overlapping(self.writes, other.writes) + overlapping(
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
    return answer


def is_undeclared(root: Any, signatures: Signatures) -> bool:
    """Whether `root` runs code that may do anything."""
    declared = (_declared(node, signatures) for node in s.walk(root))
    return any(own.writes and own.volatile for own in declared)


def is_irreversible(root: Any, signatures: Signatures) -> bool:
    """Whether `root` runs code that no rollback could undo, so that it must not be tried twice."""
    declared = (_declared(node, signatures) for node in s.walk(root))
    return any(own.external for own in declared) or is_undeclared(root, signatures)


def overlapping(effects: list[Effect], others: list[Effect]) -> list[Effect]:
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


def _sources(trees: Iterable[s.Tree]) -> dict[str, s.Expression | None]:
    """For each slot that the trees fill from an expression: that one, if there is just one."""
    sources: dict[str, s.Expression | None] = {}
    for node in trees:
        filled: p.Assignments = ()
        if isinstance(node, p.Project):
            filled = node.assignments
        elif isinstance(node, p.Unwind | s.Comprehension | s.Quantifier | s.Reduce):
            slot = node.item if isinstance(node, p.Unwind) else node.variable
            filled = ((slot, s.ListOf((node.source,))),)  # holds what the list holds
        for slot, source in filled:
            sources[slot] = None if slot in sources else source
    return sources


def _traced(effect: Effect, sources: Mapping[str, s.Expression | None]) -> Effect:
    """With its subject in terms of the slots that come from outside."""

    def trace(subject: s.Expression) -> s.Expression:
        match subject:
            case s.Variable(slot) if source := sources.get(slot):
                return trace(source)
            case s.Property(inner, key):
                return s.Property(trace(inner), key)
            case s.ListOf((inner,)):
                return s.ListOf((trace(inner),))
        return subject

    if effect.part == "nodes" or effect.subject is None or not sources:
        return effect
    return effect._replace(subject=trace(effect.subject))


def _all_reads(trees: list[tuple[s.Tree, DeclaredEffects]]) -> Iterator[Effect]:
    source = None  # of the hop that comes next, if that is a single one
    found: set[str] = set()  # the nodes that the trees search for
    for node, declared in trees:
        if isinstance(node, p.NodeScan | p.Seek) and getattr(node, "kind", "Node") == "Node":
            found.add(node.node if isinstance(node, p.NodeScan) else node.entity)
        elif isinstance(node, p.Expand):
            source = node.source
            found |= {node.target} if isinstance(node.target, str) else set()
        elif isinstance(node, p.Hop):
            for name in node.types or (None,):
                yield Effect("relationships", name, source, source and node.direction)
            source = None
        for effect in _reads(node, declared):
            is_found = isinstance(effect.subject, s.Variable) and effect.subject.name in found
            yield effect._replace(label="") if is_found and effect.part != "nodes" else effect


def _reads(node: s.Tree, declared: DeclaredEffects) -> Iterator[Effect]:
    if declared.reads == "everything":
        yield from _EVERYTHING
    match node:
        case (
            s.Operation(_, given)
            | s.FunctionCall(_, given)
            | p.Call(_, given)
            | p.Aggregation(arguments=given)
        ) if declared.reads in ("arguments", "labels"):
            parts = ("label",) if declared.reads == "labels" else ("property", "label")
            for argument in given[:1] if isinstance(node, s.Operation) else given:
                yield from (Effect(part, None, argument) for part in parts)
        case s.Property(subject, key):
            yield Effect("property", key, subject)
        case (
            s.MapProjection(source, _, True)
            | s.SetProperties(value=source)
            | p.NewNode(properties=s.Expression() as source)
            | p.NewRelationship(properties=s.Expression() as source)
        ) if not _is_map(source):
            yield Effect("property", None, source)
        case s.HasLabels(subject, labels):
            for name in labels.names("all") or labels.names("any") or (None,):
                yield Effect("label", name, subject)
        case p.Match():
            yield Effect("nodes")
        case p.NodeScan(slot, label):
            yield Effect("nodes", label, s.Variable(slot))
        case p.Seek(slot, kind, label, alternatives):
            yield _found(slot, kind, label)
            among = (label or "") if kind == "Node" else None
            yield from (
                Effect("property", k, label=among) for keys in alternatives for k, _ in keys
            )
        case p.RangeSeek(entity=slot, kind=kind, label=label, key=key):
            yield from (_found(slot, kind, label), Effect("property", key))
        case p.RelationshipScan(types=types):
            yield from (Effect("relationships", name) for name in types or (None,))
        case p.IdSeek(slot, kind):
            yield _found(slot, kind, None)
        case p.Delete(subjects, True):
            yield from (Effect("relationships", None, subject) for subject in subjects)


def _is_map(value: s.Expression) -> bool:
    is_copy = isinstance(value, s.FunctionCall) and value.name == "properties"
    return is_copy or isinstance(value, s.MapOf | s.MapProjection)


def _found(slot: str, kind: p.EntityKind, label: str | None) -> Effect:
    return Effect("nodes", label, s.Variable(slot)) if kind == "Node" else Effect("relationships")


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
