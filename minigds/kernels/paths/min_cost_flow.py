"""Minimum-cost maximum flow: network simplex on the residual network of a maximum flow.

Papers: Cunningham, "A Network Simplex Method", 1976, for the leaving arc that rules out cycling;
Grigoriadis, "An Efficient Implementation of the Network Simplex Method", 1986, for block pricing.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.paths.cost_scaling import scale_costs
from minigds.kernels.paths.push_relabel import return_excess
from minigds.kernels.paths.residual import Residual, reduced
from minigds.kernels.runtime.jit import Array, hot_helper, in_place_kernel, widened
from minigds.kernels.runtime.workers import Workers

_EPSILON = 2.0**-52


class _Tree(NamedTuple):
    """The basis, by node. All start as children of an artificial root, on arcs without flow."""

    parents: Array
    arcs: Array  # the residual arc to the parent, or -1 for the root's children
    depths: Array
    children: Array  # the first one
    following: Array  # sibling
    preceding: Array
    steps: Array  # the cost of the arc to the parent
    potentials: Array  # the cost of the path to the root
    errors: Array  # a bound on the potential's rounding error


def minimise_cost(network: Residual, costs: Array, workers: Workers) -> bool:
    """Send flow round cycles until none has a negative cost. False if one has no limit."""
    offsets, heads, mates, _, reverses, _ = network
    count = len(offsets) - 1
    own = np.empty(len(heads))
    own[reverses], own[mates[reverses]] = -costs, costs
    if scale_costs(network, own, workers):  # quicker, but exact only for whole numbers
        if costs.min() >= 0:  # then any cycle of flow is idle, and this cancels it
            workers.run(return_excess, network, np.zeros(count), workers.stop)
        return True
    links = [np.full(count + 1, start, np.int64) for start in (count, -1, 1, -1, -1, -1)]
    tree = _Tree._make([*links, *np.zeros((3, count + 1))])
    tree.depths[count] = 0
    block = max(int(len(heads) ** 0.5) // 2, 16)
    return workers.run(_pivot, network, own, tree, block, workers.stop)


@hot_helper
def _send(room: Array, mates: Array, arc: int, amount: float) -> None:
    room[arc] = reduced(room[arc], amount)
    room[mates[arc]] += amount


@hot_helper
def _set_parent(tree: _Tree, node: Any, parent: Any) -> None:
    before, after = tree.preceding[node], tree.following[node]
    if before >= 0:
        tree.following[before] = after
    else:
        tree.children[tree.parents[node]] = after
    if after >= 0:
        tree.preceding[after] = before
    first = tree.children[parent]
    tree.parents[node], tree.preceding[node], tree.following[node] = parent, -1, first
    tree.children[parent] = node
    if first >= 0:
        tree.preceding[first] = node


@hot_helper
def _update_potentials(tree: _Tree, top: Any) -> None:
    """Work out a subtree's potentials from its parent's, so that errors never build up."""
    parents, _, depths, children, following, _, steps, potentials, errors = tree
    node = top
    while True:
        parent = parents[node]
        depths[node], potentials[node] = depths[parent] + 1, potentials[parent] + steps[node]
        errors[node] = errors[parent] + _EPSILON * abs(potentials[node])
        if children[node] >= 0:
            node = children[node]
            continue
        while node != top and following[node] < 0:
            node = parents[node]
        if node == top:
            return
        node = following[node]


@in_place_kernel
def _pivot(network: Residual, costs: Array, tree: _Tree, block: int, stop: Array) -> bool:
    """An arc outside the tree may have room both ways, and then may enter either way."""
    offsets, heads, mates, room, _, _ = network
    parents, arcs, depths, _, _, _, steps, potentials, errors = tree
    count, priced = len(offsets) - 1, 0
    while not stop[0]:
        entering, tail, best, seen = -1, 0, 0.0, 0
        for _node in range(count):
            priced = priced + 1 if priced + 1 < count else 0
            for arc in range(offsets[priced], offsets[priced + 1]):
                if room[arc] > 0:
                    cost = costs[arc] + potentials[heads[arc]] - potentials[priced]
                    if cost < best and -cost > 2 * (errors[priced] + errors[heads[arc]]):
                        entering, tail, best = widened(arc), priced, cost
            seen += 1 + widened(offsets[priced + 1] - offsets[priced])
            if seen >= block and entering >= 0:
                break
        if entering < 0:
            break
        # The cycle runs down from the apex to the tail, across, and up from the head.
        # Of the arcs with least room, the last in that order leaves.
        head = widened(heads[entering])
        down, up = widened(tail), head
        down_room, up_room, down_node, up_node = room[entering], np.inf, widened(-1), widened(-1)
        while down != up:
            if depths[down] >= depths[up]:
                free = room[mates[arcs[down]]] if arcs[down] >= 0 else 0.0
                if free < down_room:
                    down_room, down_node = free, down
                down = widened(parents[down])
            else:
                if arcs[up] >= 0 and room[arcs[up]] <= up_room:
                    up_room, up_node = room[arcs[up]], up
                up = widened(parents[up])
        apex, amount = up, min(down_room, up_room)
        if amount == np.inf:
            return False
        if amount > 0:
            # What rounding empties along with the least counts as a tie.
            down, up, down_node, up_node = widened(tail), head, widened(-1), widened(-1)
            _send(room, mates, entering, amount)
            full, up_room = room[entering] == 0, np.inf
            while down != apex:
                _send(room, mates, mates[arcs[down]], amount)
                if not full and room[mates[arcs[down]]] == 0:
                    down_node, full = down, True
                down = widened(parents[down])
            while up != apex:
                _send(room, mates, arcs[up], amount)
                if room[arcs[up]] == 0:
                    up_node, up_room = up, 0.0
                up = widened(parents[up])
        if up_room <= down_room:
            top, parent, link, leaving = head, widened(tail), widened(mates[entering]), up_node
        else:
            top, parent, link, leaving = widened(tail), head, widened(entering), down_node
        if leaving >= 0:
            node = top
            while True:
                above, old = widened(parents[node]), arcs[node]
                _set_parent(tree, node, parent)
                arcs[node], steps[node] = link, costs[link]
                if node == leaving:
                    break
                node, parent, link = above, node, widened(mates[old])
            _update_potentials(tree, top)
    return True
