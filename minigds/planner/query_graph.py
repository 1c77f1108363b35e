"""The query graph of a MATCH, as the join order sees it. A set of its slots is a bit mask."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.planner.access_paths import seeks
from minigds.planner.conjuncts import Pending

_LOOPS = (s.Comprehension, s.Quantifier, s.Reduce)


class Edge(NamedTuple):
    pattern: p.QueryEdge
    left: str
    right: str
    is_known: bool  # an earlier clause has bound the relationship


class Conjunct(NamedTuple):
    condition: s.Expression
    needs: int
    is_correlated: bool  # it reads slots from outside the graph too


class Checkpoint(NamedTuple):
    """What the written order binds next: a node to start from, or an edge from one of its ends."""

    binds: int
    slot: str
    backwards: bool = False


def label_of(condition: s.Expression) -> tuple[str, str] | None:
    """The slot and the name, if this is the test of one label."""
    match condition:
        case s.HasLabels(s.Variable(slot), s.Labels("name", _, label)):
            return slot, label
    return None


class QueryGraph:
    """Nodes, edges and conjuncts, and the order in which the definition of MATCH binds them.

    That order is the documented one: pattern by pattern, from its first known relationship or
    node, or else its first node, to the right and then to the left, each by ascending id.
    """

    def __init__(self, patterns: Sequence[p.PathPattern], pending: Pending) -> None:
        unknown = pending.unknown
        self.nodes = list(dict.fromkeys(node for pattern in patterns for node in pattern.nodes))
        self.edges = {
            edge.slot: Edge(edge, left, right, edge.slot not in unknown)
            for pattern in patterns
            for edge, left, right in zip(
                pattern.edges, pattern.nodes, pattern.nodes[1:], strict=False
            )
        }
        self.bit = {slot: 1 << index for index, slot in enumerate([*self.nodes, *self.edges])}
        self.everything = (1 << len(self.bit)) - 1
        self.known = self.mask(node for node in self.nodes if node not in unknown)
        self._readable = self.bit.keys() - {k for k, edge in self.edges.items() if edge.is_known}
        self.conjuncts = [
            Conjunct(condition, *self.needs(condition))
            for condition in pending.conditions
            if pending.waits_for(condition) <= self._readable
        ]
        self.labels: dict[str, list[s.Expression]] = {}  # the tests of one label, by node
        about: dict[str, list[s.Expression]] = {slot: [] for slot in self.bit}
        for condition, needs, _ in self.conjuncts:
            if (test := label_of(condition)) and test[0] in self.nodes:
                self.labels.setdefault(test[0], []).append(condition)
            elif not isinstance(condition, p.Different):
                for slot in self.slots(needs):
                    about[slot].append(condition)
        self.seeks = {slot: seeks(slot, own, self.needs) for slot, own in about.items()}
        self.checkpoints: dict[int, Checkpoint] = {}  # by what is bound before each
        bound = self.known
        for pattern in patterns:
            for checkpoint in self._as_written(pattern, bound):
                self.checkpoints[bound] = checkpoint
                bound |= checkpoint.binds

    def mask(self, slots: Iterable[str]) -> int:
        mask = 0
        for slot in slots:
            mask |= self.bit[slot]
        return mask

    def slots(self, mask: int) -> list[str]:
        return [slot for slot, bit in self.bit.items() if bit & mask]

    def with_ends(self, slot: str) -> int:
        edge = self.edges[slot]
        return self.bit[slot] | self.bit[edge.left] | self.bit[edge.right]

    def needs(self, expression: s.Expression) -> tuple[int, bool]:
        """The slots of the graph that an expression reads, and whether it reads any others."""
        if not (read := s.variables(expression)):
            return 0, s.holds(expression, p.Nested)
        others = read - self._readable
        for loop in s.find(expression, _LOOPS) if others else ():
            others -= {getattr(loop, name, "") for name in ("variable", "accumulator")}
        has_subquery = s.holds(expression, p.Nested)
        return self.mask(read & self._readable), bool(others) or has_subquery

    def _as_written(self, pattern: p.PathPattern, bound: int) -> Iterator[Checkpoint]:
        slots = [edge.slot for edge in pattern.edges]
        known_edges = [i for i, slot in enumerate(slots) if self.edges[slot].is_known]
        known_nodes = [i for i, node in enumerate(pattern.nodes) if self.bit[node] & bound]
        first = (known_edges or known_nodes or [0])[0]
        if not known_edges and not known_nodes:
            yield Checkpoint(self.bit[pattern.nodes[0]], pattern.nodes[0])
        for index in [*range(first, len(slots)), *reversed(range(first))]:
            yield Checkpoint(self.with_ends(slots[index]), slots[index], index < first)
