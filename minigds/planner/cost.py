"""The cost model: each way to bind more of a query graph, and what it costs.

The unit is one row passing through one array operator, about 10 ns.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.planner.access_paths import SCAN, AccessPath
from minigds.planner.cardinality import Cardinalities
from minigds.planner.query_graph import label_of

STEP = 20.0
SORT, SORT_ROW = 200.0, 10.0
HASH_JOIN, BUILD_ROW, PROBE_ROW = 2000.0, 6.0, 4.0
_EXPAND_ROW = 1.0
_EXPAND_INTO_ROW = 2.0
_PATH_ROW = 3.0
_SCAN_ROW = 0.3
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
    label: s.Expression | None = None  # the test that a start takes care of


def moves_of(cardinalities: Cardinalities) -> Iterator[Move]:
    graph = cardinalities.graph
    tests = dict.fromkeys(graph.bit.values(), 0.0)  # the cost of each slot's own filters
    for condition, needs, _ in graph.conjuncts:
        if needs in tests:
            tests[needs] += _test_cost(condition)
    for slot, bit in graph.bit.items():
        edge = graph.edges.get(slot)
        binds = graph.with_ends(slot) if edge else bit
        ways = 2 if edge and edge.pattern.hop.direction == "both" else 1
        if edge and edge.is_known:
            yield Move("ends", slot, 0, bit, binds, ways, 2.0)
            continue
        ends = (
            ways * (4 + tests[graph.bit[edge.left]] + tests[graph.bit[edge.right]]) if edge else 0
        )
        for access in [*graph.seeks[slot], SCAN] if not edge or not edge[0].length else ():
            rows = cardinalities.found_by(slot, access)
            cost = _SEEK[access.kind] + rows * (_SEEK_ROW.get(access.kind, 1) + tests[bit] + ends)
            label = cardinalities.labels.get(slot)
            yield Move(
                "start", slot, access.needs, bit, binds, rows * ways, cost, access, label=label
            )
        for backwards in (False, True) if edge else ():
            assert edge is not None
            near, far = graph.bit[edge.left], graph.bit[edge.right]
            near, far = (far, near) if backwards else (near, far)
            degree = cardinalities.degree(edge, backwards)
            work = _EXPAND_ROW + degree * (_PATH_ROW if edge.pattern.length else 1)
            cost = work + degree * (tests[bit] + tests[far])
            yield Move("expand", slot, near, bit | far, binds, degree, cost, SCAN, backwards)
            cost, rows = work if edge[0].length else _EXPAND_INTO_ROW, cardinalities.between(edge)
            yield Move("expand", slot, near | far, bit, binds, rows, cost, SCAN, backwards)


def _test_cost(condition: s.Expression) -> float:
    if label_of(condition):
        return 0.2
    return 20 if s.holds(condition, p.Nested) else 3 if s.holds(condition, s.FunctionCall) else 0.7
