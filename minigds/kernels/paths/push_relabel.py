"""Maximum flow by push-relabel, which is quick where augmenting paths are long.

Paper: Cherkassky and Goldberg, "On Implementing the Push-Relabel Method for the Maximum Flow
Problem", 1997: the first-in first-out order, global relabelling, and the second stage.
"""

from __future__ import annotations

import math

import numpy as np

from minigds.kernels.paths.residual import Residual, measure_hops
from minigds.kernels.runtime.jit import Array, edges, kernel, widened
from minigds.kernels.runtime.workers import Workers

# In quanta. A quantum is at most 2**-51 of the total supply.
_NEGLIGIBLE, _LEAST_ROOM, _LEAST_FLOW = 2.0**8, 2.0**16, 2.0**36
_NEW, _OPEN, _DONE = range(3)


def push_flow(network: Residual, may_round: bool, workers: Workers) -> bool:
    """Make the flow the greatest. False, with nothing changed, if rounding could spoil it.

    A node may hold all that the sources offer. So capacities are rounded to a quantum at which such
    sums are exact, which as a rule leaves whole numbers as they are. Cost: O(n^3) at worst.
    """
    offsets, heads, mates, given, _, _ = network
    supplies, excess = slice(offsets[-3], offsets[-2]), np.zeros(len(offsets) - 1)
    with np.errstate(over="ignore"):
        onward = np.add.reduceat(given[: offsets[-2]], offsets[:-2])[heads[supplies]]
        offers = np.minimum(given[supplies], onward)
        if not 2.0**-900 < (offered := float(offers.sum())) < 2.0**900:
            return False
    ceiling = 2.0 ** math.ceil(math.log2(2 * offered))
    quantum, room, offers = ceiling * 2.0**-52, given + ceiling, offers + ceiling - ceiling
    room -= ceiling
    exact = np.array_equal(room, given)
    if not exact and (not may_round or ((given > 0) & (given < _LEAST_ROOM * quantum)).any()):
        return False
    unused = (room[supplies] - offers).clip(0)
    room[supplies], excess[heads[supplies]] = 0, offers
    room[mates[supplies]] += offers
    rounded = network._replace(room=room)
    workers.run(_push, rounded, excess, workers.stop)
    if not exact and room[offsets[-2] :].sum() < _LEAST_FLOW * quantum:
        return False
    workers.run(return_excess, rounded, excess, workers.stop)
    room[supplies] += unused
    np.multiply(room, exact or room >= _NEGLIGIBLE * quantum, out=given)
    return True


@kernel
def _push(network: Residual, excess: Array, stop: Array) -> None:
    """Until no excess can reach the sink."""
    offsets, heads, mates, room, _, _ = network
    count = len(excess)
    labels, current = np.empty(count, np.int32), np.empty(count, np.uint32)
    searched, queue = np.empty(count, np.uint32), np.empty(count + 1, np.uint32)
    first, last, work_left = 0, 0, -1
    for node in range(count):
        if excess[node] > 0:
            queue[last] = node
            last += 1
    excess[count - 1] = np.inf  # so the sink is never queued
    while first != last and not stop[0]:
        if work_left < 0:
            work_left = count + measure_hops(network, labels, current, searched)
        tail = queue[first]
        first = first + 1 if first < count else 0
        left, label, start = excess[tail], widened(labels[tail]), current[tail]
        while label < count:
            for arc in range(start, offsets[tail + 1]):
                head = heads[arc]
                if labels[head] < label and room[arc] > 0:
                    amount = min(left, room[arc])
                    room[arc] -= amount
                    room[mates[arc]] += amount
                    if excess[head] == 0:
                        queue[last] = head
                        last = last + 1 if last < count else 0
                    excess[head] += amount
                    left -= amount
                    if left == 0:
                        current[tail] = arc
                        break
            if left == 0:
                break
            lowest = count - 1
            for other in edges(offsets, tail):
                lowest = min(lowest, widened(labels[heads[other]]) if room[other] > 0 else lowest)
                work_left -= 3
            label, start = lowest + 1, offsets[tail]
            labels[tail] = label
            work_left -= 12
        excess[tail] = left
    excess[count - 1] = 0


@kernel
def return_excess(network: Residual, excess: Array, stop: Array) -> None:
    """Search upstream, cancelling cycles of flow. Then each node hands back, downstream first."""
    offsets, heads, mates, room, _, middles = network
    count = len(excess)
    states, current = np.zeros(count, np.uint8), np.empty(count, np.uint32)
    path, finished, done = np.empty(count, np.uint32), np.empty(count, np.uint32), 0
    for node in range(count):
        current[node] = offsets[node]
    for root in range(count):
        path[0], depth = root, 0 if states[root] == _NEW else -1
        while depth >= 0 and not stop[0]:
            near = path[depth]
            states[near], arc = _OPEN, current[near]
            while arc < middles[near] and (room[arc] == 0 or states[heads[arc]] == _DONE):
                arc = np.uint32(arc + 1)
            current[near] = arc
            if arc == middles[near]:
                states[near], finished[done] = _DONE, near
                done, depth = done + 1, depth - 1
            elif states[heads[arc]] == _NEW:
                depth += 1
                path[depth] = heads[arc]
            else:
                start, amount, end = depth, room[arc], depth
                while path[start] != heads[arc]:
                    start -= 1
                    amount = min(amount, room[current[path[start]]])
                for step in range(end, start - 1, -1):
                    used = current[path[step]]
                    room[used] -= amount
                    room[mates[used]] += amount
                    depth = step if room[used] == 0 else depth
                for step in range(depth + 1, end + 1):
                    states[path[step]] = _NEW
    for index in range(done - 1, -1, -1):
        near = finished[index]
        for back in range(offsets[near], middles[near] if excess[near] > 0 else offsets[near]):
            amount = min(excess[near], room[back])
            room[back] -= amount
            room[mates[back]] += amount
            excess[near] -= amount
            excess[heads[back]] += amount
