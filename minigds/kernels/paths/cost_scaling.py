"""Minimum-cost maximum flow for whole costs and capacities, by cost scaling.

Paper: Goldberg, "An Efficient Implementation of a Scaling Minimum-Cost Flow Algorithm", 1997.
A flow is within `epsilon` of the cheapest if no arc with room has a reduced cost below `-epsilon`.
With costs multiplied by more than the node count, an epsilon of 1 leaves no negative cycle.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.paths.residual import Residual
from minigds.kernels.runtime.jit import Array, edges, helper, kernel, widened
from minigds.kernels.runtime.workers import Workers

_SHRINK = 12
_PROOF_PASSES = 8


def scale_costs(network: Residual, costs: Array, workers: Workers) -> bool:
    """Make the flow the cheapest, given each residual arc's cost. Cost: O(n^2 m log nC) at worst.

    False, with nothing changed, unless all sums are exact and the cost has a plain lower limit.
    """
    offsets, heads, mates, room, _, _ = network
    count, unlimited = len(offsets) - 1, room == np.inf
    largest = float(costs.max())
    with np.errstate(over="ignore"):
        ample = float(room[~unlimited].sum()) + 1  # more than a cheapest flow needs on any arc
    if (
        ample * (1 + int(unlimited.sum())) >= 2**53
        or largest * (count + 1) ** 2 >= 2**54
        or (costs[unlimited] < 0).any()
        or (room != np.floor(room)).any()
        or (costs != np.floor(costs)).any()
    ):
        return False
    room[unlimited] = ample
    scaled, prices = costs.astype(np.int64) * (count + 1), np.zeros(count, np.int64)
    epsilon = int(largest) * (count + 1)
    while epsilon > 1:
        epsilon = max(epsilon // _SHRINK, 1)
        workers.run(_refine, (offsets, heads, mates, room, scaled), prices, epsilon, workers.stop)
        # The flow is as a rule the cheapest soon after epsilon is below one unit of cost.
        whole_prices = prices // (count + 1) * (count + 1)
        if 1 < epsilon < count / 4 and workers.run(_is_optimal, network, scaled, whole_prices):
            break
    return True


@kernel
def _is_optimal(network: Residual, costs: Array, prices: Array) -> bool:
    """Whether a few passes of Bellman and Ford's method leave no negative reduced cost."""
    offsets, heads, _, room, _, _ = network
    due, budget, settled = np.ones(len(prices), np.bool_), _PROOF_PASSES * len(heads), False
    while not settled and budget > 0:
        settled, budget = True, budget - len(prices) // 4
        for node in range(len(prices)):
            if due[node]:
                due[node] = False
                budget -= 1 + widened(offsets[node + 1] - offsets[node])
                for arc in edges(offsets, node):
                    if prices[node] + costs[arc] < prices[heads[arc]] and room[arc] > 0:
                        prices[heads[arc]] = prices[node] + costs[arc]
                        due[heads[arc]], settled = True, False
    return settled


@helper
def _global_update(arcs: tuple[Array, ...], prices: Array, excess: Array, epsilon: int) -> None:
    """Lower each price by its distance, in epsilons, to a node that lacks flow. Dial's search."""
    offsets, heads, mates, room, costs = arcs
    count = len(prices)
    ranks, firsts = np.empty(count, np.int32), np.empty(count, np.int32)
    nodes, links = np.empty(len(heads) + count, np.uint32), np.empty(len(heads) + count, np.int32)
    size, waiting, rank = 0, 0, 0
    for node in range(count):
        ranks[node], firsts[node] = count, -1
        if excess[node] > 0:
            waiting += 1
        elif excess[node] < 0:
            ranks[node], nodes[size], links[size], firsts[0] = 0, node, firsts[0], size
            size += 1
    while waiting and rank < count:
        entry = firsts[rank]
        if entry < 0:
            rank += 1
            continue
        near, firsts[rank] = nodes[entry], links[entry]
        if ranks[near] != rank:
            continue
        if excess[near] > 0:
            waiting -= 1
        for arc in edges(offsets, near):
            far = heads[arc]
            if ranks[far] > rank:
                cost = prices[far] - prices[near] - costs[arc]
                if cost < (widened(ranks[far]) - rank - 1) * epsilon and room[mates[arc]] > 0:
                    new = rank + (cost // epsilon + 1 if cost >= 0 else 0)
                    ranks[far], nodes[size], links[size], firsts[new] = new, far, firsts[new], size
                    size += 1
    for node in range(count):
        prices[node] -= epsilon * min(widened(ranks[node]), rank)


@kernel
def _refine(arcs: tuple[Array, ...], prices: Array, epsilon: int, stop: Array) -> None:
    """Fill the arcs that are too cheap, then push the excess on until all nodes balance."""
    offsets, heads, mates, room, costs = arcs
    count = len(prices)
    excess, current = np.zeros(count), np.empty(count, np.uint32)
    for node in range(count):
        for arc in edges(offsets, node):
            if costs[arc] + prices[node] - prices[heads[arc]] < 0 and room[arc] > 0:
                excess[node] -= room[arc]
                excess[heads[arc]] += room[arc]
                room[mates[arc]] += room[arc]
                room[arc] = 0
    queue, first, last, work_left = np.empty(count + 1, np.uint32), 0, 0, -1
    for node in range(count):
        if excess[node] > 0:
            queue[last] = node
            last += 1
    while first != last and not stop[0]:
        if work_left < 0:
            _global_update(arcs, prices, excess, epsilon)
            work_left = count
            for node in range(count):
                current[node] = offsets[node]
        tail = queue[first]
        first = first + 1 if first < count else 0
        left, price, start = excess[tail], prices[tail], current[tail]
        while True:
            for index in range(start, offsets[tail + 1]):
                head = heads[index]
                if costs[index] + price < prices[head] and room[index] > 0:
                    amount = min(left, room[index])
                    room[index] -= amount
                    room[mates[index]] += amount
                    if excess[head] <= 0 < excess[head] + amount:
                        queue[last] = head
                        last = last + 1 if last < count else 0
                    excess[head] += amount
                    left -= amount
                    if left == 0:
                        current[tail] = index
                        break
            if left == 0:
                break
            highest = -(2**62)
            for arc in edges(offsets, tail):
                offer = prices[heads[arc]] - costs[arc]
                highest = max(highest, offer if room[arc] > 0 else highest)
            price, start = highest - epsilon, offsets[tail]
            prices[tail] = price
            work_left -= 1
        excess[tail] = 0
