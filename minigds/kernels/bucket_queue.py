"""A priority queue of nodes: a ring of unsorted buckets, which feeds a small binary heap.

Equal keys leave first in, first out. A key outside the ring goes straight to the heap, so the
width of the buckets changes the speed and never the order.
"""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from minigds.kernels.bits import bit, lowest_bit
from minigds.kernels.heap import heap_pop, heap_push
from minigds.kernels.runtime import Array, helper, prefetch

Queue: TypeAlias = tuple[Array, Array, Array, Array, Array, Array, Array, Array]
Lists: TypeAlias = tuple[Array, Array, Array]  # offsets, targets and weights, to prefetch from
BUCKETS = 4096
_SMALL_HEAP = 4
_HEAP_SIZE, _ENTRIES, _WAITING, _BASE, _LOWEST = range(5)
_FAR = 2.0**50


def new_queue(capacity: int, first_bucket: float = 0.0) -> Queue:
    """With room for this many pushes. Only the memory that they use is ever touched."""
    heap = np.empty(capacity), np.empty(capacity, np.uint32)
    entries = np.empty(capacity), np.empty(capacity, np.uint32), np.empty(capacity, np.uint32)
    filled = np.zeros(BUCKETS // 64, np.uint64)
    state = np.zeros(5, np.int64)
    state[_BASE] = min(max(first_bucket - BUCKETS // 16, -_FAR), _FAR)
    return *heap, *entries, np.zeros(BUCKETS, np.uint32), filled, state


def bucket_scale(weights: Array) -> float:
    """Buckets per unit of weight, so that nearly every weight spans less than the ring."""
    sample = np.sort(np.abs(weights[:: len(weights) // 256 + 1]))
    high = float(sample[len(sample) * 63 // 64]) if len(sample) else 0.0
    return 0.9 * BUCKETS / high if high > 1e-300 else 0.0


@helper
def clear(queue: Queue) -> None:
    filled, state = queue[6], queue[7]
    if state[_WAITING]:
        for word in range(len(filled)):
            filled[word] = 0
    for place in range(len(state)):
        state[place] = 0


@helper
def advance(queue: Queue, scale: float, key: Any) -> None:
    """Turn the ring, given that no lower key is waiting."""
    state = queue[7]
    state[_BASE] = max(state[_BASE], np.int64(min(_FAR, key * scale)))


@helper
def push(queue: Queue, scale: float, key: Any, node: Any, lists: Lists) -> None:
    heap_keys, heap_items, keys, nodes, links, heads, filled, state = queue
    entry = np.uint32(state[_ENTRIES])
    state[_ENTRIES] += 1
    keys[entry], nodes[entry] = key, node
    if state[_WAITING] < BUCKETS:  # it may be alone in its bucket, and be needed at once
        _prefetch_edges(lists, node)
    place = key * scale
    crowded = state[_WAITING] + state[_HEAP_SIZE] >= _SMALL_HEAP
    if crowded & (place >= state[_BASE]) & (place < state[_BASE] + BUCKETS):
        bucket = np.int64(np.floor(place))
        slot, mark = np.uint32(bucket & (BUCKETS - 1)), bit(bucket & 63)
        word = np.uint32(slot >> 6)
        links[entry] = heads[slot] if filled[word] & mark else entry  # the last links to itself
        heads[slot] = entry
        filled[word] |= mark
        state[_LOWEST] = min(state[_LOWEST], bucket) if state[_WAITING] else bucket
        state[_WAITING] += 1
    else:
        state[_HEAP_SIZE] = heap_push(heap_keys, heap_items, state[_HEAP_SIZE], key, entry)


@helper
def pop(queue: Queue, scale: float, settled: Array, lists: Lists, by_node: Array) -> Any:
    """The node of the least key, which may be settled already, or -1 if there is none.

    `by_node` is an array that the caller will look the node up in.
    """
    heap_keys, heap_items, keys, nodes, links, heads, filled, state = queue
    size, waiting, bucket = state[_HEAP_SIZE], state[_WAITING], state[_LOWEST]
    while waiting > 0 and (size == 0 or not heap_keys[0] * scale < bucket):
        entry = heads[bucket & (BUCKETS - 1)]
        filled[(bucket >> 6) & 63] &= ~bit(bucket & 63)
        while True:
            waiting -= 1
            if not settled[nodes[entry]]:
                prefetch(by_node, nodes[entry])
                _prefetch_edges(lists, nodes[entry])
                size = heap_push(heap_keys, heap_items, size, keys[entry], entry)
            if links[entry] == entry:
                break
            entry = links[entry]
        if waiting > 0:
            word = filled[(bucket >> 6) & 63] >> np.uint64(bucket & 63)
            while not word:
                bucket = (bucket | 63) + 1
                word = filled[(bucket >> 6) & 63]
            bucket += lowest_bit(word)
    node = np.int64(-1)
    if size > 0:
        node = np.int64(nodes[heap_items[0]])
        size = heap_pop(heap_keys, heap_items, size)
    state[_HEAP_SIZE], state[_WAITING], state[_LOWEST] = size, waiting, bucket
    return node


@helper
def _prefetch_edges(lists: Lists, node: Any) -> None:
    offsets, targets, weights = lists
    first, last = offsets[node], offsets[np.uint64(node) + np.uint64(1)] - 1
    prefetch(targets, first)
    prefetch(targets, min(first + 16, last))
    prefetch(weights, first)
    prefetch(weights, min(first + 8, last))
    prefetch(weights, min(first + 16, last))
