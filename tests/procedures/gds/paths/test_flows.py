"""Flows against networkx, which is given whole numbers: ours are those times 0.1, or 1."""

import math
import random
from collections import Counter

import networkx as nx
import pytest

from minigds import errors
from tests.procedures.gds.paths.networks import project


def expected(count, arcs, limits, supplies, demands):
    graph = nx.DiGraph()
    for node in range(count):
        passing = limits[node] is not None and node not in supplies | demands
        graph.add_edge(node, ("out", node), **({"capacity": limits[node]} if passing else {}))
    for place, (tail, head, capacity, cost) in enumerate(arcs):
        if tail != head:
            graph.add_edge(("out", tail), ("arc", place), capacity=capacity, weight=cost)
            graph.add_edge(("arc", place), head)
    for node, amount in (supplies | demands).items():
        known = [limit for limit in (amount, limits[node]) if limit is not None]
        ends = ("S", node) if node in supplies else (node, "T")
        graph.add_edge(*ends, **({"capacity": min(known)} if known else {}))
    flow = nx.max_flow_min_cost(graph, "S", "T")
    return sum(flow["S"].values()), nx.cost_of_flow(graph, flow)


@pytest.mark.parametrize("seed", range(40))
def test_flows_match_networkx(db, both_ways, seed):
    draw = random.Random(seed)
    count, unit, lowest = draw.randint(4, 25), draw.choice([1, 0.1]), draw.choice([0, 0, -4])
    arcs = [
        (*draw.choices(range(count), k=2), draw.randint(0, 9), draw.randint(lowest, 9))
        for _ in range(draw.randint(count, 6 * count))
    ]
    limits = [draw.choice([None, draw.randint(0, 15)]) for _ in range(count - 1)] + [12]
    ends = [(n, draw.choice([None, draw.randint(0, 20)])) for n in draw.sample(range(count), 4)]
    cut = draw.randint(1, 3)
    supplies, demands = dict(ends[:cut]), dict(ends[cut:])
    project(
        db,
        [None if x is None else x * unit for x in limits],
        [(u, v, c * unit, k * unit) for u, v, c, k in arcs],
    )
    items = [node if amount is None else [node, amount * unit] for node, amount in ends]
    config = {"sourceNodes": items[:cut], "targetNodes": items[cut:], "capacityProperty": "w"}
    config |= {"nodeCapacityProperty": "p", "concurrency": 1 + seed % 4}
    value, cost = expected(count, arcs, limits, supplies, demands)
    for name, more in (("maxFlow", {}), ("maxFlow.minCost", {"costProperty": "cost"})):
        stats = db.run(f"CALL gds.{name}.stats('g', $c)", c=config | more).single()
        assert stats["totalFlow"] == pytest.approx(value * unit)
        if more:
            assert stats["totalCost"] == pytest.approx(cost * unit**2)
        room, net, arriving = Counter(), Counter(), Counter()
        for tail, head, capacity, _ in arcs:
            room[tail, head] += capacity * unit
        for tail, head, flow in db.run(f"CALL gds.{name}.stream('g', $c)", c=config | more):
            room[tail, head] -= flow
            assert flow > 1e-9 and room[tail, head] > -1e-9
            net[tail] -= flow
            net[head] += flow
            arriving[head] += flow
        assert sum(net[node] for node in demands) == pytest.approx(value * unit)
        for node, limit in enumerate(limits):
            used = net[node] if node in demands else -net[node]
            if node not in supplies | demands:
                assert used == pytest.approx(0, abs=1e-9)
                used = arriving[node]
            for bound in (limit, (supplies | demands).get(node)):
                assert -1e-9 < used < (math.inf if bound is None else bound * unit + 1e-9)


BASE = {"sourceNodes": 0, "targetNodes": 3, "capacityProperty": "w"}


@pytest.mark.parametrize("name", ["maxFlow", "maxFlow.minCost"])
@pytest.mark.parametrize("huge", [1e300, math.inf])
def test_a_huge_capacity_leaves_small_ones_exact(db, name, huge):
    project(db, [1] * 4, [(0, 1, huge, 1), (1, 2, 0.1, 1), (2, 3, huge, 1)])
    rows = db.run(f"CALL gds.{name}.stream('g', $c)", c=BASE)
    assert [tuple(row) for row in rows] == [(0, 1, 0.1), (1, 2, 0.1), (2, 3, 0.1)]


@pytest.mark.parametrize(
    ("arcs", "config", "words"),
    [
        ([(0, 3, math.inf, 1)], {}, "flow has no limit"),
        ([(1, 2, math.inf, -2), (2, 1, math.inf, 1)], {}, "no lower limit"),
        ([(0, 3, -1, 1)], {}, "no negative"),
        ([(0, 3, 1, math.inf)], {}, "finite sum"),
        ([(0, 3, 1, 1)], {"targetNodes": [3, 0]}, "in both"),
        ([(0, 3, 1, 1)], {"targetNodes": []}, "one or more"),
        ([(0, 3, 1, 1)], {"targetNodes": [[3, -1]]}, "range"),
        ([(0, 3, 1, 1)], {"sourceNodes": 99}, "do not exist"),
        ([(0, 3, 1, 1)], {"nodeCapacityProperty": "p"}, "at least 0"),
    ],
)
def test_refusals(db, arcs, config, words):
    project(db, [1, 1, -1, 1], arcs)
    with pytest.raises(errors.Error, match=words):
        db.run(
            "CALL gds.maxFlow.minCost.stats('g', $c)", c=BASE | {"costProperty": "cost"} | config
        )


@pytest.mark.parametrize("unit", [1, 10**9, 2**50, 0.5])
def test_the_cheapest_flow_on_a_grid_at_any_size_of_cost(db, both_ways, unit):
    draw, side = random.Random(1), 7
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(side, side)).to_directed()
    arcs = [(u, v, draw.randint(1, 99), draw.randint(0, 99)) for u, v in grid.edges]
    supplies, demands = dict.fromkeys(range(3)), dict.fromkeys(range(side**2 - 3, side**2))
    value, cost = expected(side**2, arcs, [None] * side**2, supplies, demands)
    project(db, [1] * side**2, [(u, v, c, k * unit) for u, v, c, k in arcs])
    config = {"sourceNodes": [*supplies], "targetNodes": [*demands], "costProperty": "cost"}
    stats = db.run("CALL gds.maxFlow.minCost.stats('g', $c)", c=BASE | config).single()
    assert (stats["totalFlow"], stats["totalCost"]) == (value, cost * unit)


@pytest.mark.parametrize("seed", range(12))
def test_no_flow_goes_round_a_cycle_that_costs_nothing(db, both_ways, seed):
    draw = random.Random(seed)
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(5, 5))
    arcs = [(u, v, draw.choice([2, 9, math.inf]), draw.choice([0, 0, 7])) for u, v in grid.edges]
    project(db, [1] * 25, arcs, "UNDIRECTED")
    config = {"sourceNodes": [[0, 5]], "targetNodes": 24, "costProperty": "cost"}
    rows = db.run("CALL gds.maxFlow.minCost.stream('g', $c)", c=BASE | config).values()
    assert rows and nx.is_directed_acyclic_graph(nx.DiGraph(row[:2] for row in rows))


@pytest.mark.parametrize("seed", range(24))
def test_flows_along_long_paths_match_networkx(db, both_ways, seed):
    """A ring, with one-way streets, loops and dead ends, so that excess must go back."""
    draw, count = random.Random(seed), 160
    unit, huge = [1, 0.1, math.pi / 1e7][seed % 3], [9, 9, 10**9, 10**18][seed % 4]
    arcs = [
        (tail, (tail + draw.randint(-3, 4)) % count, draw.choice([*range(10), huge]), 1)
        for tail in list(range(count)) * 6
    ]
    supplies, demands = {0: None, 1: 3, 70: draw.choice([0, 2])}, {80: None, 82: 4}
    value, cost = expected(count, arcs, [None] * count, supplies, demands)
    project(db, [1] * count, [(u, v, c * unit, k) for u, v, c, k in arcs])
    config = {"capacityProperty": "w", "targetNodes": [80, [82, 4 * unit]]}
    config["sourceNodes"] = [0, [1, 3 * unit], [70, supplies[70] * unit]]
    room, net = Counter(), Counter()
    for tail, head, capacity, _ in arcs:
        room[tail, head] += capacity
    for tail, head, flow in db.run("CALL gds.maxFlow.stream('g', $c)", c=config):
        room[tail, head] -= flow / unit
        assert flow / unit > 1e-3 and room[tail, head] > -1e-9
        net.update({tail: -flow / unit, head: flow / unit})
    assert net[80] + net[82] == pytest.approx(value, rel=1e-11)
    assert all(abs(net[node]) < 1e-9 for node in net.keys() - (supplies | demands))
    assert -net[1] < 3 + 1e-9 and net[82] < 4 + 1e-9
    cheapest = db.run("CALL gds.maxFlow.minCost.stats('g', $c)", c=config).single()
    assert cheapest["totalCost"] == pytest.approx(cost * unit)


@pytest.mark.parametrize("huge", [1e9, 1e300, math.inf])
def test_a_huge_capacity_leaves_small_ones_exact_on_a_long_path(db, huge):
    project(db, [1] * 41, [(n, n + 1, 0.1 if n == 30 else huge, 1) for n in range(40)])
    rows = db.run("CALL gds.maxFlow.stream('g', $c)", c=BASE | {"targetNodes": 40})
    assert rows.value("flow") == [0.1] * 40
