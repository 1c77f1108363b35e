"""Following relationships from many rows at once, in chunks of bounded size.

NumPy does the work until there has been enough of it to repay loading numba. From then on the
kernels of `kernels/joins` do it, on threads.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from minigds.engine.context import Context
from minigds.kernels.joins.expansion import Lists, list_neighbours, sum_over_neighbours
from minigds.kernels.runtime.jit import Kernel
from minigds.kernels.runtime.workers import COMPILE_ABOVE, Workers, core_count
from minigds.store.adjacency import Adjacency
from minigds.store.indexes.adjacency_lists import AdjacencyLists, Edges
from minigds.values.arrays import Array, Rows, as_array, chunks_by_weight, offsets_of

EVERY_NODE = np.empty(0, bool)
"""For a kernel's mask of allowed nodes."""

CHUNK_BATCHES = 2
"""A hop gives about this many times the batch size at once."""

_WORK_BEFORE_NUMBA = 4_000_000  # relationships; NumPy reads them in less time than numba loads
_LEAST_KERNEL_WORK = 8192  # below this, calling a kernel costs more than it saves
_LEAST_THREAD_WORK = 400_000


class KernelCall:
    """Runs kernels over rows, for one piece of work."""

    _work_without = 0  # in this process

    def __init__(self, context: Context, work: int) -> None:
        self.work = work
        threads = core_count() if work > _LEAST_THREAD_WORK else 1
        self._workers = Workers(threads, work, lambda note, progress: context.job.check())

    @classmethod
    def if_repaid(cls, context: Context, kernel: Kernel[..., None], work: int) -> KernelCall | None:
        """None if NumPy should do this work. Tests that force one kind of kernel always get it."""
        if Workers.force_compiled is None:
            if kernel.compiled is None and work > COMPILE_ABOVE:
                cls._work_without += work
                if cls._work_without < _WORK_BEFORE_NUMBA:
                    return None
            elif kernel.compiled is None or work < _LEAST_KERNEL_WORK:
                return None
        return cls(context, work)

    def map(self, kernel: Kernel[..., None], rows: int, *arguments: Any) -> None:
        self._workers.expect(COMPILE_ABOVE + 1)
        ranges = rows if self._workers.threads > 1 else np.array([0, rows])
        self._workers.map(kernel, ranges, *arguments)


def whole_lists(adjacency: Adjacency, work: int, context: Context) -> AdjacencyLists | None:
    """The snapshot's adjacency lists, if it has them or this much work repays building them."""
    if context.settings.shortcut_rows <= 1:
        return adjacency.whole()
    return adjacency.whole_if_repaid(work)


def for_kernel(lists: AdjacencyLists) -> Lists:
    return Lists(lists.first, lists.offsets, lists.neighbours, lists.relationships)


def kernel_rows(nodes: Rows) -> Array:
    """One layout of array, so that a kernel is compiled once."""
    return np.require(nodes, np.int64, ["C", "W"])


def chunks(weights: Array, context: Context) -> Iterator[tuple[int, int]]:
    return context.job.watch(chunks_by_weight(weights, CHUNK_BATCHES * context.settings.batch_size))


def follow(
    context: Context,
    adjacency: Adjacency,
    nodes: Array,
    degrees: Array,
    allowed: Array = EVERY_NODE,
    with_relationships: bool = True,
) -> Iterator[Edges]:
    """The relationships of each row's node, by row and then by id. No chunk is empty.

    A mask of `allowed` nodes needs the adjacency to have its lists. Unless `with_relationships`,
    the relationships given mean nothing.
    """
    work = int(degrees.sum())
    lists = whole_lists(adjacency, work, context) if adjacency.lists is None else adjacency.lists
    call = lists and KernelCall.if_repaid(context, list_neighbours, work)
    if lists and call:
        nodes = kernel_rows(nodes)
        if len(allowed):
            degrees = neighbour_sums(call, nodes, lists, allowed)
        elif len(degrees) and adjacency.has_newer_layers:
            degrees = lists.degrees(nodes)  # they were upper bounds
    is_one_chunk = work <= CHUNK_BATCHES * context.settings.batch_size
    for start, stop in [(0, len(nodes))] if is_one_chunk else chunks(degrees, context):
        if lists and call:
            at = offsets_of(degrees[start:stop])
            lines = np.empty((2 + with_relationships, at[-1]), np.int64)
            arguments = nodes[start:stop], for_kernel(lists), allowed, at, lines
            KernelCall(context, int(at[-1])).map(list_neighbours, stop - start, *arguments)
            found = Edges(lines[0], lines[-1], lines[1])
        else:
            found = adjacency.expand(nodes[start:stop])
            if len(allowed):
                found = found.keep(np.flatnonzero(allowed.take(found.neighbours)))
        if len(found.rows):
            yield found._replace(rows=as_array(found.rows) + start) if start else found


def neighbour_sums(call: KernelCall, nodes: Rows, lists: AdjacencyLists, values: Array) -> Array:
    sums = np.empty(len(nodes), np.int64)
    call.map(sum_over_neighbours, len(nodes), kernel_rows(nodes), for_kernel(lists), values, sums)
    return sums
