"""One hop from many nodes: listing their neighbours, or summing a value over them."""

from __future__ import annotations

from typing import Any, NamedTuple

from minigds.kernels.runtime.jit import Array, hot_helper, in_place_kernel, nodes, prefetch, widened

_AHEAD = 8


class Lists(NamedTuple):
    """Adjacency lists of the nodes from `first` on. The last list is empty."""

    first: int
    offsets: Array
    neighbours: Array
    relationships: Array


@hot_helper
def span(lists: Lists, node: Any) -> tuple[int, int]:
    """Where a node's entries start and stop. A node outside the range, or null, has none."""
    index = node - lists.first
    if index < 0 or index >= len(lists.offsets) - 1:
        index = len(lists.offsets) - 2
    return widened(lists.offsets[index]), widened(lists.offsets[index + 1])


@hot_helper
def look_ahead(lists: Lists, sources: Array, row: int, stop: int) -> None:
    """Ask for the lists of later rows, which otherwise cost two cache misses each."""
    if row + 2 * _AHEAD < stop:
        index = sources[row + 2 * _AHEAD] - lists.first
        prefetch(lists.offsets, min(max(index, 0), len(lists.offsets) - 1))
        prefetch(lists.neighbours, span(lists, sources[row + _AHEAD])[0])


@in_place_kernel
def sum_over_neighbours(
    start: int, stop: int, sources: Array, lists: Lists, values: Array, sums: Array
) -> None:
    """The product of the sources' rows of the adjacency matrix with a vector of integers."""
    for row in range(start, stop):
        low, high = span(lists, sources[row])
        total = 0
        for entry in nodes(low, high):
            total += widened(values[lists.neighbours[entry]])
        sums[row] = total


@in_place_kernel
def list_neighbours(
    start: int, stop: int, sources: Array, lists: Lists, allowed: Array, at: Array, found: Array
) -> None:
    """Fill the lines of `found`, each row's part from `at[row]` on: rows, neighbours and, if it has
    a third line, relationships.

    Unless `allowed` is empty, it marks the neighbours to list.
    """
    for row in range(start, stop):
        look_ahead(lists, sources, row, stop)
        low, high = span(lists, sources[row])
        out = at[row]
        for entry in nodes(low, high):
            neighbour = lists.neighbours[entry]
            if len(allowed) == 0 or allowed[neighbour]:
                found[0, out] = row
                found[1, out] = neighbour
                if len(found) > 2:
                    found[2, out] = lists.relationships[entry]
                out += 1
