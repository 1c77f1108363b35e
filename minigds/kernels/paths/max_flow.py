"""Maximum flow between two nodes, by shortest augmenting paths with distance labels.

Paper: Ahuja and Orlin, "Distance-Directed Augmenting Path Algorithms for Maximum Flow and
Parametric Maximum Flow Problems", 1991. It is the quicker while paths are short. Unlike
push-relabel, which takes over from there if it can, it never holds more than it can deliver, so a
huge or infinite capacity does not round the small ones away.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.paths.push_relabel import push_flow
from minigds.kernels.paths.residual import Residual, measure_hops, reduced
from minigds.kernels.runtime.jit import Array, edges, kernel, widened
from minigds.kernels.runtime.workers import Workers

_SHORT_PATH = 16  # hops; past that, pushing is several times quicker
_FULL, _UNLIMITED, _LONG_PATHS = range(3)


def max_flow(network: Residual, may_round: bool, workers: Workers) -> bool:
    """Fill a network from its source to its sink. False if there is no limit.

    With `may_round`, the room that is left may be off in its last digits.
    Cost: O(n^2 m) at worst, and a few searches of the graph as a rule.
    """
    state = workers.run(_augment, network, _SHORT_PATH, workers.stop)
    if state == _LONG_PATHS and not push_flow(network, may_round, workers):
        state = workers.run(_augment, network, len(network.offsets), workers.stop)
    return state != _UNLIMITED


@kernel
def _augment(network: Residual, longest: int, stop: Array) -> int:
    offsets, heads, mates, room, _, _ = network
    count = len(offsets) - 1
    source, sink = np.uint32(count - 2), np.uint32(count - 1)
    labels, current = np.empty(count, np.int32), np.empty(count, np.uint32)
    queue, path = np.empty(count, np.uint32), np.empty(count, np.uint32)
    node, length, work_left = source, 0, -1
    while not stop[0]:
        if work_left < 0:
            work_left = count + measure_hops(network, labels, current, queue)
            node, length = source, 0
        if labels[source] >= count:
            break
        if labels[source] > longest:
            return _LONG_PATHS
        if node == sink:
            amount = np.inf
            for step in range(length):
                amount = min(amount, room[path[step]])
            if amount == np.inf:
                return _UNLIMITED
            for step in range(length - 1, -1, -1):
                used = path[step]
                room[used] = reduced(room[used], amount)
                room[mates[used]] += amount
                if room[used] == 0:
                    length = step
        else:
            arc, end, wanted = current[node], offsets[node + 1], labels[node] - 1
            while arc < end and not (labels[heads[arc]] == wanted and room[arc] > 0):
                arc = np.uint32(arc + 1)
            if arc < end:
                current[node], path[length] = arc, arc
                length += 1
            else:
                lowest = count - 1
                for other in edges(offsets, node):
                    if labels[heads[other]] < lowest and room[other] > 0:
                        lowest, current[node] = widened(labels[heads[other]]), other
                labels[node] = lowest + 1
                work_left -= 4 * (4 + widened(end - offsets[node]))
                length = max(length - 1, 0)
        node = heads[path[length - 1]] if length else source
    return _FULL
