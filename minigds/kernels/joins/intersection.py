"""Closing a cycle: the common neighbours of two nodes, for many pairs of nodes.

This is the step of a worst-case optimal join (Ngo, Porat, Ré and Rudra, 2012): a pair costs about
the shorter of its two lists, never the paths that fail to close.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from minigds.kernels.joins.expansion import Lists, look_ahead, span
from minigds.kernels.runtime.jit import Array, hot_helper, in_place_kernel, widened

_SEARCH_COST = 12  # of a binary search, in entries read in sequence


class Side(NamedTuple):
    nodes: Array  # one for each row
    lists: Lists  # each sorted by neighbour, then by relationship
    excluded: Array  # any number of lines, each with a relationship that its row must not use


class Output(NamedTuple):
    counts: Array  # of each row
    at: Array  # where each row's matches go in `found`; empty to count only
    found: Array  # lines for the row, the left relationship, the neighbour and the right one


@hot_helper
def _first_at_least(items: Array, low: Any, high: Any, wanted: Any) -> Any:
    while low < high:
        middle = (low + high) >> 1
        if items[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@hot_helper
def _is_excluded(excluded: Array, row: int, relationship: Any) -> bool:
    found = False
    for line in range(excluded.shape[0]):
        found |= excluded[line, row] == relationship
    return found


@hot_helper
def _match(
    row: int, left: Side, i: Any, right: Side, j: Any, distinct: bool, count: int, output: Output
) -> int:
    """Record that two entries have one neighbour, if the row may use both. Gives the new count."""
    ours, theirs = left.lists.relationships[i], right.lists.relationships[j]
    if distinct and ours == theirs:
        return count
    if _is_excluded(left.excluded, row, ours) or _is_excluded(right.excluded, row, theirs):
        return count
    if len(output.at):
        out = output.at[row] + count
        output.found[0, out] = row
        output.found[1, out] = ours
        output.found[2, out] = left.lists.neighbours[i]
        output.found[3, out] = theirs
    return count + 1


@in_place_kernel
def intersect(
    start: int,
    stop: int,
    left: Side,
    right: Side,
    allowed: Array,
    distinct: bool,
    marks: Array,
    output: Output,
) -> None:
    """Count, or list by neighbour, the pairs of relationships that meet at one neighbour.

    Unless `allowed` is empty, it marks the neighbours that count. With `distinct`, the two
    relationships must differ. Rows that repeat their right node are cheapest: its neighbours are
    marked once. `marks[n] - 1` is an entry of the right lists that holds `n`, and is believed only
    if it lies in the current list, so marks are never cleared.
    """
    ours, theirs = left.lists.neighbours, right.lists.neighbours
    marked = previous = -1
    probes = 0
    for row in range(start, stop):
        look_ahead(left.lists, left.nodes, row, stop)
        node = right.nodes[row]
        low, high = span(left.lists, left.nodes[row])
        first, end = span(right.lists, node)
        count = 0
        if high - low > _SEARCH_COST * (end - first):
            for j in range(first, end):
                neighbour = theirs[j]
                i = _first_at_least(ours, low, high, neighbour)
                while i < high and ours[i] == neighbour:
                    if len(allowed) == 0 or allowed[neighbour]:
                        count = _match(row, left, i, right, j, distinct, count, output)
                    i += 1
        else:
            probes = high - low + (probes if node == previous else 0)
            previous = node
            if node != marked and end - first <= _SEARCH_COST * probes:
                for j in range(end - 1, first - 1, -1):
                    marks[theirs[j]] = j + 1
                marked = node
            for i in range(low, high):
                neighbour = ours[i]
                if node != marked:
                    j = _first_at_least(theirs, first, end, neighbour)
                else:
                    j = widened(marks[neighbour]) - 1
                while first <= j < end and theirs[j] == neighbour:
                    if len(allowed) == 0 or allowed[neighbour]:
                        count = _match(row, left, i, right, j, distinct, count, output)
                    j += 1
        output.counts[row] = count
