"""Cheapest paths from one node, with nodes waiting in buckets of width `delta`.

Paper: Meyer and Sanders, "Delta-stepping: a Parallelizable Shortest Path Algorithm", 2003. The
lowest bucket goes first, and each is first in, first out, as in GDS on one thread.
Cost: near O(m) if `delta` is about a typical weight, and that of Bellman-Ford if it is far more.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.paths.dijkstra import NO_NODES, prefetch_edges
from minigds.kernels.runtime.jit import Array, edges, hot_helper, in_place_kernel, prefetch
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.adjacency import Adjacency
from minigds.kernels.structures.heap import heap_pop, heap_push
from minigds.kernels.structures.indexed_heap import Heap, new_heap, remove_least, sift_up

_SLOTS = 4096
_ENTRY_BITS = 31
_LAST_BUCKET = 2.0**62
_SIZE, _USED, _FREE, _AGE, _CURRENT, _MARGIN = range(6)
_REACHED, _MISSING = range(2)


class Tree(NamedTuple):
    """By node. `steps` and `joined` serve only a search for terminals."""

    costs: Array
    parents: Array
    steps: Array  # the weight from the parent
    joined: Array
    changed: Array  # since its relationships were last followed


class _Terminals(NamedTuple):
    wanted: Array
    nearest: Heap
    counts: Array


class _Queue(NamedTuple):
    """A bucket is one or more linked lists, which a heap orders by bucket and then by age.

    A small table remembers the tails of recent lists, so most entries never touch the heap.
    """

    nodes: Array  # by entry
    links: Array  # by entry: the next in its list, or in the list of free ones
    buckets: Array  # the heap's keys
    heads: Array  # the heap's items: a list's age, and in the low bits its first entry
    tail_buckets: Array
    tails: Array
    state: Array


@hot_helper
def _enqueue(queue: _Queue, node: Any, bucket: Any) -> None:
    nodes, links, buckets, heads, tail_buckets, tails, state = queue
    entry = state[_FREE]
    if entry >= 0:
        state[_FREE] = links[entry]
    else:
        entry = state[_USED]
        state[_USED] += 1
    nodes[entry], links[entry], slot = node, -1, bucket & (_SLOTS - 1)
    if tail_buckets[slot] == bucket:
        links[tails[slot]] = entry
    else:
        state[_AGE] += 1
        head = state[_AGE] << _ENTRY_BITS | entry
        state[_SIZE] = heap_push(buckets, heads, state[_SIZE], bucket, head)
    tail_buckets[slot], tails[slot] = bucket, entry


@hot_helper
def _dequeue(queue: _Queue) -> Any:
    nodes, links, buckets, heads, tail_buckets, tails, state = queue
    entry, slot = heads[0] & ((1 << _ENTRY_BITS) - 1), buckets[0] & (_SLOTS - 1)
    if links[entry] >= 0:
        heads[0] += links[entry] - entry
    else:
        if tails[slot] == entry:
            tail_buckets[slot] = -1
        state[_SIZE] = heap_pop(buckets, heads, state[_SIZE])
    links[entry], state[_FREE] = state[_FREE], entry
    return nodes[entry]


@in_place_kernel
def _search(
    graph: Adjacency, delta: float, tree: Tree, terminals: _Terminals, queue: _Queue, stop: Array
) -> bool:
    """Whether it has finished. If not, the queue needs more room."""
    offsets, targets, weights = graph
    costs, parents, steps, joined, changed = tree
    wanted, nearest, counts = terminals
    state, room = queue.state, len(queue.nodes)
    while not stop[0]:
        if state[_USED] + state[_MARGIN] > room:
            return False
        bucket = queue.buckets[0] if state[_SIZE] else -1
        is_final = bucket < 0 or nearest.keys[0] < bucket * delta
        if counts[_REACHED] and bucket != state[_CURRENT] and is_final:
            end = np.int64(nearest.nodes[0])
            counts[_REACHED] = remove_least(nearest, counts[_REACHED])
            counts[_MISSING] -= 1
            wanted[end], state[_CURRENT] = False, 0
            while not joined[end]:
                costs[end], joined[end], changed[end] = 0.0, True, True
                _enqueue(queue, end, 0)
                end = np.int64(parents[end])
            if not counts[_MISSING]:
                break
            continue
        if bucket < 0:
            break
        node, state[_CURRENT] = _dequeue(queue), bucket
        if state[_SIZE]:
            ahead = queue.heads[0] & ((1 << _ENTRY_BITS) - 1)
            prefetch_edges(graph, queue.nodes[ahead])
            prefetch(offsets, queue.nodes[max(queue.links[ahead], 0)])
        if not changed[node]:
            continue
        changed[node], reached = False, costs[node]
        for edge in edges(offsets, node):
            target, cost = targets[edge], reached + weights[edge]
            if cost < costs[target]:
                if len(wanted) and wanted[target]:
                    is_new = costs[target] == np.inf
                    index = counts[_REACHED] if is_new else np.int64(nearest.indexes[target])
                    counts[_REACHED] += int(is_new)
                    sift_up(nearest, index, cost, target)
                costs[target], parents[target], changed[target] = cost, node, True
                if len(wanted):
                    steps[target] = weights[edge]
                _enqueue(queue, target, np.int64(min(cost / delta, _LAST_BUCKET)))
    return True


def delta_stepping(
    graph: Adjacency, source: int, delta: float, workers: Workers, terminals: Array = NO_NODES
) -> Tree:
    """Search from the source. The terminals, if any, are distinct and do not include it.

    Whenever the nearest terminal is certain, the path to it is joined: its nodes are queued again
    at cost 0. The search then ends with the last terminal.
    """
    count = len(graph.offsets) - 1
    joined, changed = np.zeros((2, count), np.bool_)
    tree = Tree(
        np.full(count, np.inf), np.full(count, -1, np.int32), np.zeros(count), joined, changed
    )
    tree.costs[source], joined[source], changed[source] = 0.0, True, True
    wanted = np.zeros(count if len(terminals) else 0, np.bool_)
    wanted[terminals] = True
    goals = _Terminals(wanted, new_heap(len(wanted)), np.array([0, len(terminals)], np.int64))
    margin = max(count, int(np.diff(graph.offsets).max()))  # the most that one step adds
    kinds = np.uint32, np.int32, np.int64, np.int64
    entries = [np.zeros(4 * margin, kind) for kind in kinds]
    entries[0][0], entries[1][0] = source, -1
    table = np.full(_SLOTS, -1, np.int64), np.full(_SLOTS, -1, np.int64)
    state = np.array([1, 1, -1, 0, 0, margin], np.int64)
    while not workers.run(
        _search, graph, delta, tree, goals, _Queue._make((*entries, *table, state)), workers.stop
    ):
        entries = [np.concatenate((array, array)) for array in entries]
    return tree
