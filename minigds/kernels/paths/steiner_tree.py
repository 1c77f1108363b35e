"""A light tree from a root to some terminals, which joins the nearest one again and again.

Paper: Takahashi and Matsuyama, "An Approximate Solution for the Steiner Problem in Graphs", 1980.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.paths.delta_stepping import delta_stepping
from minigds.kernels.runtime.jit import Array, edges, kernel, widened
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import Adjacency

_REROUTING_PASSES = 16
_CLEARLY_LESS = 1 - 2.0**-40


def join_terminals(
    graph: Adjacency, root: int, terminals: Array, delta: float, workers: Workers
) -> tuple[Array, Array]:
    """Each node's parent, or -1 outside the tree, and the weight from it.

    One search serves all t terminals. It costs t searches at worst, and log t as a rule.
    """
    tree = delta_stepping(graph, root, delta, workers, terminals[terminals != root])
    tree.parents[root] = root
    return np.where(tree.joined, tree.parents, np.int32(-1)), np.where(tree.joined, tree.steps, 0.0)


@kernel
def reroute(
    graph: Adjacency, terminals: Array, parents: Array, own: Array, whole_paths: bool, stop: Array
) -> None:
    """Give nodes other parents in the tree where that is lighter, and drop what then leads nowhere.

    With `whole_paths`, the new relationship need only beat all that would be dropped.
    """
    offsets, targets, weights = graph
    count = len(parents)
    children = np.zeros(count, np.int32)  # the root is one of its own, so it is never dropped
    for node in range(count):
        if parents[node] >= 0:
            children[parents[node]] += 1
    for _ in range(_REROUTING_PASSES):
        changed = False
        for node in range(count):
            if parents[node] < 0 or stop[0]:
                continue
            for edge in edges(offsets, node):
                target = widened(targets[edge])
                old, saved = widened(parents[target]), own[target]
                if old < 0 or old == target:
                    continue
                if whole_paths and (terminals[target] or children[target] > 1):
                    above = old
                    while above != node and children[above] == 1 and not terminals[above]:
                        saved += own[above]
                        above = widened(parents[above])
                if not weights[edge] < saved * _CLEARLY_LESS:
                    continue
                above = node
                while above != target and above != parents[above]:
                    above = widened(parents[above])
                if above == target:
                    continue
                parents[target], own[target], changed = node, weights[edge], True
                children[node] += 1
                children[old] -= 1
                while children[old] == 0 and not terminals[old]:
                    above = widened(parents[old])
                    parents[old], own[old] = -1, 0.0
                    children[above] -= 1
                    old = above
        if not changed:
            break
