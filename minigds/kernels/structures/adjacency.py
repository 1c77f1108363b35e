"""Building and reshaping adjacency lists."""

from __future__ import annotations

import numpy as np

from minigds.kernels.runtime.workers import COMPILE_ABOVE, Array, Workers, kernel

_FIELD_BITS = 21  # below this size, NumPy has sorted before the compiled kernels have loaded
_BUCKET_BITS = 9
_DIGIT_BITS = 11


def build_adjacency(
    node_count: int, sources: Array, targets: Array, workers: Workers
) -> tuple[Array, Array, Array]:
    """Offsets, sorted targets, and for each place the relationship that it came from."""
    origins = np.arange(len(sources), dtype=np.uint32)
    return sort_relationships(node_count, sources, targets, origins, workers)


def transpose(offsets: Array, targets: Array, workers: Workers) -> tuple[Array, Array, Array]:
    """The reversed graph, with sorted targets, and for each place the one that it came from."""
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
    Cost: O(n + m). The relationships are dealt into buckets of consecutive sources, straight into
    the result, and then each bucket is radix-sorted while it fits in the processor's cache.
    """
    sources, targets = _as_positions(sources), _as_positions(targets)
    values = _read_only(np.empty(0) if values is None else values)
    size = len(sources) * (1 + both_ways)
    small = max(size, node_count) < (COMPILE_ABOVE if _deal.compiled else 1 << _FIELD_BITS)
    if small and not workers.force_compiled:
        return _sort_at_once(node_count, sources, targets, values, both_ways)
    workers.expect(size + node_count + 1)
    bits = max(node_count - 1, 1).bit_length()
    shift = min(max(bits - _BUCKET_BITS, 0), 16)
    bucket_count = (node_count >> shift) + 1
    shares = np.linspace(0, len(sources), 2 * workers.threads + 1).astype(np.int64)
    directions = [(sources, targets), (targets, sources)][: 1 + both_ways]
    places = np.zeros((len(directions) * (len(shares) - 1), bucket_count), np.int64)
    dealings = [
        (np.arange(len(shares)), shares, starts, shift, own_places)
        for (starts, _), own_places in zip(directions, np.split(places, 1 + both_ways), strict=True)
    ]
    for dealing in dealings:
        workers.map(_count_buckets, *dealing)
    ends = places.T.cumsum().reshape(bucket_count, -1).T
    places[:] = ends - places
    bounds = np.append(places[0], size)
    low_bits, sorted_targets = np.empty(size, np.uint16), np.empty(size, np.uint32)
    sorted_values = np.empty(size if len(values) else 0, values.dtype)
    dealt = low_bits, sorted_targets, sorted_values
    for dealing, (_, far_ends) in zip(dealings, directions, strict=True):
        workers.map(_deal, *dealing, far_ends, values, *dealt)
    offsets = np.empty((bucket_count << shift) + 1, np.int64)
    passes = -(-bits // _DIGIT_BITS)
    width = -(-bits // passes)
    workers.map(_sort_buckets, bucket_count, bounds, shift, passes, width, *dealt, offsets)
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
    start: int,
    stop: int,
    shares: Array,
    sources: Array,
    shift: int,
    counts: Array,
) -> None:
    own = counts[start]
    for source in sources[shares[start] : shares[stop]]:
        own[np.uint64(np.int64(source) >> shift)] += 1


@kernel
def _deal(
    start: int,
    stop: int,
    shares: Array,
    sources: Array,
    shift: int,
    places: Array,
    targets: Array,
    values: Array,
    low_bits: Array,
    dealt_targets: Array,
    dealt_values: Array,
) -> None:
    cursors, mask, has_values = places[start], (1 << shift) - 1, len(values) > 0
    for row in range(np.uint64(shares[start]), np.uint64(shares[stop])):
        source = np.int64(sources[row])
        bucket = np.uint64(source >> shift)
        place = np.uint64(cursors[bucket])
        cursors[bucket] += 1
        low_bits[place], dealt_targets[place] = source & mask, targets[row]
        if has_values:
            dealt_values[place] = values[row]


@kernel
def _sort_buckets(
    start: int,
    stop: int,
    bounds: Array,
    shift: int,
    passes: int,
    width: int,
    low_bits: Array,
    targets: Array,
    values: Array,
    offsets: Array,
) -> None:
    most, has_values, mask = 0, len(values) > 0, (1 << width) - 1
    for bucket in range(start, stop):
        most = max(most, bounds[bucket + 1] - bounds[bucket])
    keys, spare = np.empty(most, np.int64), np.empty(most, np.int64)  # target, then old place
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
            place = np.uint64(cursors[own_bits[origin]])
            cursors[own_bits[origin]] += 1
            own_targets[place] = keys[item] >> 32
            if has_values:
                own_values[place] = old_values[origin]
