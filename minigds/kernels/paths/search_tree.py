"""Breadth-first search of a product graph, at a cost that depends only on what it visits."""

from __future__ import annotations

from minigds.kernels.paths import levels
from minigds.kernels.paths.resumable import (
    DONE,
    EXPANDED,
    LENGTH,
    MATCHES,
    MEETING,
    NEEDED,
    NEVER,
    OUTPUT_FULL,
    PAUSED,
    ROW,
    TREE_FULL,
    UNLOADED,
    VISITED,
    WANTED,
    Arcs,
    Output,
    Resumable,
    Stack,
    Tree,
    is_on_trail,
    with_levels,
)
from minigds.kernels.runtime.jit import Array, hot_helper


@hot_helper
def find(tree: Tree, vertex: int) -> int:
    """The index of a vertex, or -1."""
    index = tree.index_of[vertex]
    return index if 0 <= index < tree.counts[VISITED] and tree.vertices[index] == vertex else -1


@hot_helper
def distance(tree: Tree, vertex: int) -> int:
    index = find(tree, vertex)
    return NEVER if index < 0 else tree.depths[index]


@hot_helper
def visit(tree: Tree, vertex: int, depth: int, parent: int, relationship: int) -> None:
    index = tree.counts[VISITED]
    tree.vertices[index], tree.depths[index], tree.index_of[vertex] = vertex, depth, index
    tree.parents[index], tree.relationships[index] = parent, relationship
    tree.counts[VISITED] = index + 1


@hot_helper
def _obstacle(arcs: Arcs, tree: Tree, vertex: int, cursor: Array) -> int:
    """Why a vertex cannot be expanded yet, or DONE."""
    if len(arcs.loaded) and not arcs.loaded[vertex]:
        cursor[WANTED] = vertex
        return UNLOADED
    tree.counts[NEEDED] = tree.counts[VISITED] + arcs.stops[vertex] - arcs.starts[vertex]
    return TREE_FULL if tree.counts[NEEDED] > len(tree.vertices) else DONE


@with_levels(levels.grow)
def grow(
    arcs: Arcs,
    tree: Tree,
    opposite: Tree,
    radius: int,
    within: int,
    avoided: Stack,
    avoided_count: int,
    cursor: Array,
    budget: int,
) -> tuple[int, int]:
    """Visit the vertices up to `radius` steps from the root, not by the avoided relationships.

    `opposite` is the search from the other end, or empty. The shortest way through both goes to
    `counts[MEETING]`. Unless `within` is NEVER, only vertices on ways that short are visited.
    """
    counts, steps, meets = tree.counts, 0, opposite.counts[VISITED] > 0
    while counts[EXPANDED] < counts[VISITED] and tree.depths[counts[EXPANDED]] < radius:
        if steps >= budget:
            return PAUSED, steps
        parent = counts[EXPANDED]
        vertex, depth = tree.vertices[parent], tree.depths[parent] + 1
        steps += 1
        if within == NEVER or depth - 1 + distance(opposite, vertex) <= within:
            obstacle = _obstacle(arcs, tree, vertex, cursor)
            if obstacle != DONE:
                return obstacle, steps
            for arc in range(arcs.starts[vertex], arcs.stops[vertex]):
                head, relationship = arcs.heads[arc], arcs.relationships[arc]
                if avoided_count and is_on_trail(avoided, avoided_count, relationship):
                    continue
                index = find(tree, head)
                if index < 0:
                    whole = depth + distance(opposite, head) if meets else NEVER
                    if within == NEVER or whole <= within:
                        visit(tree, head, depth, parent, relationship)
                        if whole < counts[MEETING]:
                            counts[MEETING] = whole
                elif tree.depths[index] == depth and relationship < tree.relationships[index]:
                    tree.parents[index], tree.relationships[index] = parent, relationship
            steps += arcs.stops[vertex] - arcs.starts[vertex]
        counts[EXPANDED] = parent + 1
    return DONE, steps


@with_levels(levels.reach)
def reach(
    arcs: Arcs,
    starts: Array,
    least: int,
    most: int,
    undirected: bool,
    tree: Tree,
    output: Output,
    cursor: Array,
    budget: int,
) -> tuple[int, int]:
    """List the ends of the trails from each start, each once and nearest first, as `leaves`.

    `least` is 0 or 1. With 1, the start is an end only if it lies on a cycle. Without directions,
    a cycle is where two branches meet, so each vertex keeps the first relationship of its way.
    """
    counts, steps = tree.counts, 0
    while steps < budget:
        index, match = counts[EXPANDED], cursor[MATCHES]
        is_over = index == counts[VISITED]
        if match == len(output.rows):
            return OUTPUT_FULL, steps
        steps += 1
        cycle = cursor[LENGTH]  # the shortest so far; 0 once the start needs none
        if 0 < cycle <= (most if is_over else tree.depths[index]):
            output.rows[match], output.leaves[match] = cursor[ROW], tree.vertices[0]
            cursor[MATCHES], cursor[LENGTH] = match + 1, 0
            continue
        if is_over:
            if cursor[ROW] + 1 == len(starts):
                return DONE, steps
            cursor[ROW] += 1
            counts[VISITED], counts[EXPANDED], cursor[LENGTH] = 0, 0, NEVER if least else 0
            visit(tree, starts[cursor[ROW]], 0, -1, -1)
            continue
        vertex, depth = tree.vertices[index], tree.depths[index]
        if depth < most:
            obstacle = _obstacle(arcs, tree, vertex, cursor)
            if obstacle != DONE:
                return obstacle, steps
            for arc in range(arcs.starts[vertex], arcs.stops[vertex]):
                first = tree.relationships[index] if index else arcs.relationships[arc]
                seen = find(tree, arcs.heads[arc])
                if seen < 0:
                    visit(tree, arcs.heads[arc], depth + 1, index, first)
                elif cycle > depth + 1 and (undirected or seen == 0):
                    other = tree.relationships[seen] if seen else arcs.relationships[arc]
                    if not undirected or first != other or index + seen == 0:
                        cycle = min(cycle, depth + 1 + tree.depths[seen])
            steps += arcs.stops[vertex] - arcs.starts[vertex]
        if depth >= least:
            output.rows[match], output.leaves[match] = cursor[ROW], vertex
            cursor[MATCHES] = match + 1
        counts[EXPANDED], cursor[LENGTH] = index + 1, cycle
    return PAUSED, steps


@Resumable
def find_each(tree: Tree, vertices: Array, indexes: Array) -> tuple[int, int]:
    for row in range(len(vertices)):
        indexes[row] = find(tree, vertices[row])
    return DONE, len(vertices)
