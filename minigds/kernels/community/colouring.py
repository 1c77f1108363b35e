"""Greedy colouring, and a parallel schedule from it: nodes of one colour are not adjacent."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from minigds.kernels.community.partitions import members_of
from minigds.kernels.runtime.jit import Array, Kernel, edges, fetch_add, hot_helper, kernel, observe
from minigds.kernels.runtime.workers import Workers

TASK_SIZE = 4096  # nodes plus relationships, beside those of its first node
_LISTED = np.uint32(1 << 31)  # marks a colour, so that it equals no other
_SCHEDULE_ROUNDS = 5
_TAKEN, _FINISHED, _OPEN = 0, 16, 32  # counters of tasks, each in a cache line of its own


def greedy_colours(
    offsets: Array, targets: Array, symmetric: bool, max_rounds: int, workers: Workers
) -> tuple[Array, int]:
    """Colours that differ from those of each node's targets, and the rounds that were run.

    Conflicts may be left after `max_rounds`. A symmetric graph has none after the first round.
    Cost: O(n + m) for each round.
    Paper: Catalyurek et al., "Graph Coloring Algorithms for Multi-core and Massively
    Multithreaded Architectures", 2012.
    """
    colours = np.zeros(len(offsets) - 1, np.uint32)  # plus 1, while they are chosen
    pending, rounds = np.arange(len(colours), dtype=np.uint32), 0
    while len(pending) and rounds < max_rounds:
        rounds += 1
        workers.run(_colour, offsets, targets, pending, colours, rounds == 1)
        if symmetric:
            break
        pending = workers.run(_conflicts, offsets, targets, pending, colours)
    return colours - np.uint32(1), rounds


@kernel
def _colour(offsets: Array, targets: Array, pending: Array, colours: Array, first: bool) -> None:
    """Give each of these nodes in turn the lowest colour that none of its targets has now."""
    taken_at = np.zeros(len(colours) + 2, np.uint32)
    for node in pending:
        # In round 1 later nodes are uncoloured, so read this node's 0 instead: it is cached.
        last, colours[node] = node if first else np.uint32(len(colours)), 0
        for edge in edges(offsets, node):
            taken_at[colours[min(targets[edge], last)]] = node + 1
        colour = 1
        while taken_at[colour] == node + 1:
            colour += 1
        colours[node] = colour


@kernel
def _conflicts(offsets: Array, targets: Array, pending: Array, colours: Array) -> Array:
    """Those of these nodes that share a colour with a target, unless that one is listed already."""
    listed, count = np.empty_like(pending), 0
    for node in pending:
        own, colours[node], clashes = colours[node], 0, False
        for edge in edges(offsets, node):
            clashes |= colours[targets[edge]] == own
        listed[count], colours[node] = node, own | _LISTED if clashes else own
        count += clashes
    for node in listed[:count]:
        colours[node] ^= _LISTED
    return listed[:count]


@kernel
def _cuts(offsets: Array, order: Array) -> Array:
    """The indexes of an order at which the cost so far passes a multiple of a task's."""
    cuts, count, cost = np.empty((len(order) + offsets[-1]) // TASK_SIZE + 1, np.int64), 0, 0
    for index in range(len(order)):
        cost += offsets[np.int64(order[index]) + 1] - offsets[order[index]] + 1
        if cost >= TASK_SIZE:
            cuts[count], cost = index, cost % TASK_SIZE
            count += 1
    return cuts[:count]


class Schedule(NamedTuple):
    """Tasks that threads take in turn, each a range of `order` within one colour.

    The threads stay inside one kernel for a whole pass, as a graph can have thousands of colours,
    and waking a thread takes longer than most of them.
    """

    order: Array  # the nodes by colour, then position
    bounds: Array  # task t has the indexes from bounds[t] to before bounds[t + 1]
    firsts: Array  # by task: the first task of its colour
    lasts: Array  # by task: the last one
    counters: Array

    @classmethod
    def by_colour(
        cls, offsets: Array, targets: Array, symmetric: bool, workers: Workers
    ) -> Schedule:
        colours, _ = greedy_colours(offsets, targets, symmetric, _SCHEDULE_ROUNDS, workers)
        order, starts, _ = workers.run(members_of, colours, int(colours.max()) + 1, offsets)
        cuts = workers.run(_cuts, offsets, order)
        bounds = np.union1d(starts, cuts)
        colour_of, first_tasks = colours[order[bounds[:-1]]], bounds.searchsorted(starts)
        firsts, lasts = first_tasks[colour_of], first_tasks[1:][colour_of] - 1
        return cls(order, bounds, firsts, lasts, np.zeros(_OPEN + 1, np.int64))

    def run(self, body: Kernel[..., None], workers: Workers, *arguments: Any) -> Array:
        """One pass of `body(_, _, schedule, results, *arguments)`; gives each task's result."""
        self.counters[:] = 0
        results = np.zeros(len(self.firsts))
        threads = min(workers.threads, int((self.lasts - self.firsts).max()) + 1)
        workers.map(body, threads, self, results, *arguments)
        return results


@hot_helper
def next_task(schedule: Schedule) -> int:
    """Take a task, and wait until the colours before its own are done. -1 if none is left."""
    counters, firsts = schedule.counters, schedule.firsts
    # Spin before taking a task, so that a thread descheduled while it waits blocks no other.
    task = observe(counters, _TAKEN)
    while task < len(firsts) and observe(counters, _OPEN) < firsts[task]:
        task = observe(counters, _TAKEN)
    task = fetch_add(counters, _TAKEN, 1)
    if task >= len(firsts):
        return -1
    while observe(counters, _OPEN) < firsts[task]:
        pass  # another thread was quicker to the last task of that colour
    return task


@hot_helper
def finish_task(schedule: Schedule, task: int) -> bool:
    """Whether that ends its colour, in which case the caller must `open_next_colour`."""
    return bool(fetch_add(schedule.counters, _FINISHED, 1) == schedule.lasts[task])


@hot_helper
def open_next_colour(schedule: Schedule, task: int) -> None:
    fetch_add(schedule.counters, _OPEN, schedule.lasts[task] + 1 - schedule.firsts[task])
