"""Building and reshaping adjacency lists."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from minigds.kernels.runtime.jit import Array, hot_helper, kernel
from minigds.kernels.runtime.workers import COMPILE_ABOVE, Workers

_FIELD_BITS = 21  # below this size, NumPy has sorted before the compiled kernels have loaded
_BUCKET_BITS = 9
_DIGIT_BITS = 11


EdgeList = tuple[Array, Array, Array]  # sources, targets and weights


class Adjacency(NamedTuple):
    """A graph in compressed sparse rows (CSR), as one argument of a kernel."""

    offsets: Array
    targets: Array
    weights: Array = np.empty(0)  # empty if all are 1, so one compiled kernel serves both cases

    @property
    def node_count(self) -> int:
        return len(self.offsets) - 1


@hot_helper
def weight_at(weights: Array, edge: int | np.uint64) -> float:
    return weights[edge] if len(weights) else 1.0


def new_edge_list(count: int) -> EdgeList:
    return np.empty(count, np.uint32), np.empty(count, np.uint32), np.empty(count)


def build_adjacency(
    node_count: int, sources: Array, targets: Array, workers: Workers
) -> tuple[Array, Array, Array]:
    """Offsets, sorted targets, and for each index the relationship that it came from."""
    origins = np.arange(len(sources), dtype=np.uint32)
    return sort_relationships(node_count, sources, targets, origins, workers)


def transpose(offsets: Array, targets: Array, workers: Workers) -> tuple[Array, Array, Array]:
    """The reversed graph, with sorted targets, and for each index the one that it came from."""
    return build_adjacency(len(offsets) - 1, targets, sources_of(offsets), workers)


def sources_of(offsets: Array) -> Array:
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.uint32), np.diff(offsets))


def sort_relationships(
    node_count: int,
    sources: Array,
    targets: Array,
    values: Array | None,
    workers: Workers,
    both_ways: bool = False,
) -> tuple[Array, Array, Array]:
    """Offsets, sorted targets, and the values beside them (none, if none were given).

    Parallel relationships keep their order. `both_ways` adds the reverse of each, after them all.
    Cost: O(n + m). The relationships are scattered into buckets of consecutive sources, straight
    into the result, and then each bucket is radix-sorted while it fits in the processor's cache.
    """
    sources, targets = _as_positions(sources), _as_positions(targets)
    values = _read_only(np.empty(0) if values is None else values)
    size = len(sources) * (1 + both_ways)
    small = max(size, node_count) < (COMPILE_ABOVE if _scatter.compiled else 1 << _FIELD_BITS)
    if small and not workers.force_compiled:
        return _sort_at_once(node_count, sources, targets, values, both_ways)
    workers.expect(size + node_count + 1)
    bits = max(node_count - 1, 1).bit_length()
    shift = min(max(bits - _BUCKET_BITS, 0), 16)
    bucket_count = (node_count >> shift) + 1
    chunks = np.linspace(0, len(sources), 2 * workers.threads + 1).astype(np.int64)
    cursors = np.zeros((1 + both_ways, len(chunks) - 1, bucket_count), np.int64)
    job = np.arange(len(chunks)), chunks, (sources, targets, values), shift, cursors
    workers.map(_count_buckets, *job)
    # Within a bucket, the given direction comes first, chunk by chunk, and then the reverse.
    counts = cursors.reshape(-1, bucket_count).T
    counts[:] = counts.cumsum().reshape(counts.shape) - counts
    bounds = np.append(cursors[0, 0], size)
    low_bits, sorted_targets = np.empty(size, np.uint16), np.empty(size, np.uint32)
    sorted_values = np.empty(size if len(values) else 0, values.dtype)
    scattered = low_bits, sorted_targets, sorted_values
    workers.map(_scatter, *job, scattered)
    offsets = np.empty((bucket_count << shift) + 1, np.int64)
    passes = -(-bits // _DIGIT_BITS)
    width = -(-bits // passes)
    workers.map(_sort_buckets, bucket_count, bounds, (shift, passes, width), scattered, offsets)
    return offsets[: node_count + 1], sorted_targets, sorted_values


def _read_only(array: Array) -> Array:
    """numba compiles a kernel anew for each mix of writable and read-only arrays."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _as_positions(array: Array) -> Array:
    return _read_only(array.view(np.uint32) if array.itemsize == 4 else array.astype(np.uint32))


def _sort_at_once(
    node_count: int, sources: Array, targets: Array, values: Array, both_ways: bool
) -> tuple[Array, Array, Array]:
    if both_ways:
        sources, targets = np.concatenate((sources, targets)), np.concatenate((targets, sources))
        values = np.tile(values, 2)
    keys = (sources.astype(np.int64) << _FIELD_BITS | targets) << _FIELD_BITS
    keys |= np.arange(len(keys))
    keys.sort()
    order = keys & (1 << _FIELD_BITS) - 1
    offsets = np.append(0, np.bincount(sources, minlength=node_count).cumsum())
    return offsets, targets[order], values[order] if len(values) else values.copy()


@kernel
def _count_buckets(
    chunk: int, _: int, chunks: Array, given: EdgeList, shift: int, counts: Array
) -> None:
    for direction in range(len(counts)):
        own, starts = counts[direction, chunk], given[1] if direction else given[0]
        for source in starts[chunks[chunk] : chunks[chunk + 1]]:
            own[np.uint64(np.int64(source) >> shift)] += 1


@kernel
def _scatter(
    chunk: int, _: int, chunks: Array, given: EdgeList, shift: int, cursors: Array, out: EdgeList
) -> None:
    """Of a source, only the bits that its bucket does not imply are written."""
    (sources, targets, values), (low_bits, out_targets, out_values) = given, out
    forward, backward, mask = cursors[0, chunk], cursors[-1, chunk], (1 << shift) - 1
    both_ways, has_values = len(cursors) > 1, len(values) > 0
    for row in range(np.uint64(chunks[chunk]), np.uint64(chunks[chunk + 1])):
        source, target = np.int64(sources[row]), np.int64(targets[row])
        index = np.uint64(forward[np.uint64(source >> shift)])
        forward[np.uint64(source >> shift)] += 1
        low_bits[index], out_targets[index] = source & mask, target
        if has_values:
            out_values[index] = values[row]
        if both_ways:
            index = np.uint64(backward[np.uint64(target >> shift)])
            backward[np.uint64(target >> shift)] += 1
            low_bits[index], out_targets[index] = target & mask, source
            if has_values:
                out_values[index] = values[row]


@kernel
def _sort_buckets(
    start: int,
    stop: int,
    bounds: Array,
    bits: tuple[int, int, int],
    scattered: EdgeList,
    offsets: Array,
) -> None:
    shift, passes, width = bits
    low_bits, targets, values = scattered
    most, has_values, mask = 0, len(values) > 0, (1 << width) - 1
    for bucket in range(start, stop):
        most = max(most, bounds[bucket + 1] - bounds[bucket])
    keys, spare = np.empty(most, np.int64), np.empty(most, np.int64)  # target, then old index
    old_values = np.empty(most if has_values else 0, values.dtype)
    digits = np.empty(mask + 1, np.int64)
    for bucket in range(start, stop):
        first, last = bounds[bucket], bounds[bucket + 1]
        size = np.uint64(last - first)
        own_bits, own_targets = low_bits[first:last], targets[first:last]
        own_values = values[first:last]
        cursors = np.zeros(1 << shift, np.int64)
        for item in range(size):
            keys[item] = np.int64(own_targets[item]) << 32 | np.int64(item)
            cursors[own_bits[item]] += 1
            if has_values:
                old_values[item] = own_values[item]
        for low in range(32, 32 + passes * width, width):
            digits[:] = 0
            for item in range(size):
                digits[np.uint64(keys[item] >> low & mask)] += 1
            total = 0
            for digit in range(mask + 1):
                digits[digit], total = total, total + digits[digit]
            for item in range(size):
                slot = np.uint64(keys[item] >> low & mask)
                spare[np.uint64(digits[slot])] = keys[item]
                digits[slot] += 1
            keys, spare = spare, keys
        total = 0
        for node in range(1 << shift):
            offsets[(bucket << shift) + node] = first + total
            cursors[node], total = total, total + cursors[node]
        for item in range(size):
            origin = np.uint64(keys[item] & 0xFFFFFFFF)
            index = np.uint64(cursors[own_bits[origin]])
            cursors[own_bits[origin]] += 1
            own_targets[index] = keys[item] >> 32
            if has_values:
                own_values[index] = old_values[origin]
