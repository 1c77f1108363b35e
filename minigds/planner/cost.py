"""The cost model: each way to bind more of a query graph, and what it costs.

The unit is one row passing through one array operator, about 10 ns.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.planner.access_paths import SCAN, AccessPath
from minigds.planner.cardinality import Cardinalities
from minigds.planner.query_graph import Edge, QueryGraph, label_of

STEP = 20.0
SORT, SORT_ROW = 200.0, 10.0
HASH_JOIN, BUILD_ROW, PROBE_ROW = 2000.0, 6.0, 4.0
_EXPAND_ROW = 1.0
_EXPAND_INTO_ROW = 2.0
_PATH_ROW = 3.0
_SCAN_ROW = 0.3
_ENDS_ROW = 4.0
_LABEL_TEST = 0.2
GROUP_ROW = 1.5
_SUMMED_EDGE, SUMMED_ROW = 0.15, 0.3
_SEEK = {"scan": 20.0, "id": 2.0, "key": 3.0, "choice": 8.0, "list": 10.0, "range": 100.0}
_SEEK_ROW = {"scan": _SCAN_ROW, "range": 3.0}


class Move(NamedTuple):
    """`start` finds a node, or an edge and its ends, by an access path. `expand` follows an edge
    from a bound node, `ends` reads those of a known relationship, and `join` is a hash join.
    """

    kind: Literal["start", "expand", "ends", "join"]
    slot: str
    needs: int  # these must be bound,
    fresh: int  # and these must not be
    binds: int
    fan_out: float  # the rows that it gives for each row, before any filter
    row_cost: float  # for each row that it takes
    access: AccessPath = SCAN
    backwards: bool = False
    build: tuple[Move, ...] = ()  # how a hash join finds its other side
    fixed_cost: float = STEP
    summed: float = math.inf  # its cost for all nodes at once, if an aggregate can sum it out
    label: s.Expression | None = None  # the test that a start takes care of


def moves_of(cardinalities: Cardinalities, grouped: int | None) -> Iterator[Move]:
    """`grouped` is the slots that an aggregate after the Match reads, if there is one."""
    graph = cardinalities.graph
    tests = dict.fromkeys(graph.bit.values(), 0.0)  # the cost of each slot's own filters
    for condition, needs, _ in graph.conjuncts:
        if needs in tests:
            tests[needs] += _test_cost(condition)
    for node in graph.nodes:
        yield from _starts(node, 1, tests[graph.bit[node]], cardinalities)
    for slot, edge in graph.edges.items():
        bit, ways = graph.bit[slot], 2 if edge.pattern.hop.direction == "both" else 1
        if edge.is_known:
            yield Move("ends", slot, 0, bit, graph.with_ends(slot), ways, _ENDS_ROW)
            continue
        if not edge.pattern.length:
            ends = _ENDS_ROW + tests[graph.bit[edge.left]] + tests[graph.bit[edge.right]]
            yield from _starts(slot, ways, tests[bit] + ways * ends, cardinalities)
        for backwards in (False, True):
            yield from _expansions(edge, backwards, tests, grouped, cardinalities)


def _starts(slot: str, ways: int, then: float, cardinalities: Cardinalities) -> Iterator[Move]:
    graph, label = cardinalities.graph, cardinalities.labels.get(slot)
    bit = graph.bit[slot]
    binds = graph.with_ends(slot) if slot in graph.edges else bit
    for access in (*graph.seeks[slot], SCAN):
        rows = cardinalities.found_by(slot, access)
        cost = _SEEK[access.kind] + rows * (_SEEK_ROW.get(access.kind, 1) + then)
        yield Move("start", slot, access.needs, bit, binds, rows * ways, cost, access, label=label)


def _expansions(
    edge: Edge,
    backwards: bool,
    tests: dict[int, float],
    grouped: int | None,
    cardinalities: Cardinalities,
) -> Iterator[Move]:
    """To a new node, and to one that is bound already."""
    graph, slot, length = cardinalities.graph, edge.pattern.slot, edge.pattern.length
    bit, near, far = graph.bit[slot], graph.bit[edge.left], graph.bit[edge.right]
    near, far = (far, near) if backwards else (near, far)
    binds, degree = bit | near | far, cardinalities.degree(edge, backwards)
    search = _EXPAND_ROW + degree * (_PATH_ROW if length else 1)
    cost, summed = search + degree * (tests[bit] + tests[far]), math.inf
    if grouped is not None and grouped & (bit | far):
        cost += degree * GROUP_ROW
    elif grouped is not None and (branch := _unread_branch(bit, far, near | grouped, graph)):
        is_leaf = branch == bit | far and tests[bit] + tests[far] <= _LABEL_TEST
        summed = 0 if is_leaf else cardinalities.sizes[slot] * (_SUMMED_EDGE + tests[bit])
    yield Move("expand", slot, near, bit | far, binds, degree, cost, SCAN, backwards, summed=summed)
    cost, rows = search if length else _EXPAND_INTO_ROW, cardinalities.between(edge)
    yield Move("expand", slot, near | far, bit, binds, rows, cost, SCAN, backwards)


def _unread_branch(edge: int, far: int, others: int, graph: QueryGraph) -> int:
    """The slots beyond an edge, if they are a tree of plain hops that nothing else reads."""
    branch, ends = edge | far, [far]
    while ends:
        node = ends.pop()
        for slot in graph.edges:
            if (hop := graph.with_ends(slot)) & node and not graph.bit[slot] & branch:
                if (beyond := hop & ~node & ~graph.bit[slot]) & branch or not beyond:
                    return 0
                branch |= hop
                ends.append(beyond)
    paths = graph.mask(slot for slot, own in graph.edges.items() if own.pattern.length)
    is_tied = any(needs & branch and needs & (needs - 1) for _, needs, _ in graph.conjuncts)
    return 0 if is_tied or branch & (others | paths | graph.known) else branch


def _test_cost(condition: s.Expression) -> float:
    if label_of(condition):
        return _LABEL_TEST
    return 20 if s.holds(condition, p.Nested) else 3 if s.holds(condition, s.FunctionCall) else 0.7
