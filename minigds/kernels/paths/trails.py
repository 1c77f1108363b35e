"""Listing the paths of a product graph depth first: all of them, or the shortest to each goal."""

from __future__ import annotations

from typing import NamedTuple

from minigds.kernels.paths.resumable import (
    DEPTH,
    DONE,
    LENGTH,
    NEVER,
    OUTPUT_FULL,
    PAUSED,
    RECORDED,
    ROW,
    STACK_FULL,
    TAKEN,
    TAKEN_BEFORE,
    TOO_LONG,
    UNLOADED,
    WANTED,
    Arcs,
    Output,
    Resumable,
    Stack,
    Tree,
    emit,
    is_on_trail,
    push,
)
from minigds.kernels.paths.search_tree import distance
from minigds.kernels.runtime.jit import Array


class Rules(NamedTuple):
    least: int
    most: int
    distinct: bool  # no relationship may repeat: the paths are trails, not walks


@Resumable
def all_paths(
    arcs: Arcs,
    starts: Array,
    goals: Array,
    accepting: int,
    rules: Rules,
    stack: Stack,
    output: Output,
    cursor: Array,
    budget: int,
) -> tuple[int, int]:
    """From each start, by relationship ids: the paths that end on a vertex below `accepting`.

    Unless `goals` is empty, they must end on their row's. Each path costs O(1), however long.
    """
    row, depth, recorded = cursor[ROW], cursor[DEPTH], cursor[RECORDED]
    least, most, distinct = rules
    tried, status, steps = stack.tried, PAUSED, 0
    while steps < budget:
        steps += 1
        if depth < 0:
            if row + 1 == len(starts):
                status = DONE
                break
            row, depth, recorded = row + 1, 0, 0
            push(stack, 0, -1, starts[row])
        vertex = stack.vertices[depth]
        if tried[depth] < 0:
            if depth >= least and (vertex == goals[row] if len(goals) else vertex < accepting):
                if not emit(stack, depth, recorded, row, output, cursor):
                    status = OUTPUT_FULL
                    break
                recorded = depth + 1
            tried[depth] = 0
        if depth < most:
            if len(arcs.loaded) and not arcs.loaded[vertex]:
                status, cursor[WANTED] = UNLOADED, vertex
                break
            if depth + 1 == len(tried):
                status = STACK_FULL
                break
            arc, stop = arcs.starts[vertex] + tried[depth], arcs.stops[vertex]
            while arc < stop and distinct and is_on_trail(stack, depth, arcs.relationships[arc]):
                arc += 1
            if arc < stop:
                tried[depth] = arc + 1 - arcs.starts[vertex]
                depth += 1
                recorded = min(recorded, depth)
                push(stack, depth, arcs.relationships[arc], arcs.heads[arc])
                continue
        depth -= 1
    cursor[ROW], cursor[DEPTH], cursor[RECORDED] = row, depth, recorded
    return status, steps


@Resumable
def shortest_paths(
    reverse: Arcs,
    tree: Tree,
    known_length: int,
    goals: Array,
    count: int,
    groups: bool,
    rules: Rules,
    stack: Stack,
    output: Output,
    cursor: Array,
    budget: int,
) -> tuple[int, int]:
    """From each goal back to the tree's root: the `count` shortest paths, or groups of one length.

    This is iterative deepening with the tree's distances as lower bounds (Korf, "Depth-First
    Iterative-Deepening", 1985). The tree holds every vertex of the paths up to `known_length`.
    """
    row, depth, recorded, length = cursor[ROW], cursor[DEPTH], cursor[RECORDED], cursor[LENGTH]
    tried, next_lengths, status, steps = stack.tried, stack.next_lengths, PAUSED, 0
    while steps < budget:
        steps += 1
        if depth < 0:
            if groups and cursor[TAKEN] > cursor[TAKEN_BEFORE]:
                cursor[TAKEN] = cursor[TAKEN_BEFORE] = cursor[TAKEN_BEFORE] + 1
            if row < 0 or cursor[TAKEN] >= count or next_lengths[0] > rules.most:
                if row + 1 == len(goals):
                    status = DONE
                    break
                row, cursor[TAKEN], cursor[TAKEN_BEFORE] = row + 1, 0, 0
                next_lengths[0] = max(distance(tree, goals[row]), rules.least)
                continue
            length = next_lengths[0]
            if length > known_length:
                status = TOO_LONG
                break
            depth, recorded, next_lengths[0] = 0, 0, NEVER
            push(stack, 0, -1, goals[row])
        if depth == length:
            if not emit(stack, depth, recorded, row, output, cursor):
                status = OUTPUT_FULL
                break
            recorded, next_lengths[depth] = depth + 1, length + 1
            cursor[TAKEN] += 1
            if not groups and cursor[TAKEN] == count:
                depth = -1
                continue
        else:
            vertex = stack.vertices[depth]
            if len(reverse.loaded) and not reverse.loaded[vertex]:
                status, cursor[WANTED] = UNLOADED, vertex
                break
            if depth + 1 == len(tried):
                status = STACK_FULL
                break
            arc, stop = reverse.starts[vertex] + max(tried[depth], 0), reverse.stops[vertex]
            while arc < stop:
                steps += 1
                whole = depth + 1 + distance(tree, reverse.heads[arc])
                whole = min(whole, known_length + 1)
                if (whole <= length or whole < next_lengths[depth]) and not (
                    rules.distinct and is_on_trail(stack, depth, reverse.relationships[arc])
                ):
                    if whole <= length:
                        break
                    next_lengths[depth] = whole
                arc += 1
            if arc < stop:
                tried[depth] = arc + 1 - reverse.starts[vertex]
                depth += 1
                recorded, next_lengths[depth] = min(recorded, depth), NEVER
                push(stack, depth, reverse.relationships[arc], reverse.heads[arc])
                continue
        depth -= 1
        if depth >= 0:
            next_lengths[depth] = min(next_lengths[depth], next_lengths[depth + 1])
    cursor[ROW], cursor[DEPTH], cursor[RECORDED], cursor[LENGTH] = row, depth, recorded, length
    return status, steps
