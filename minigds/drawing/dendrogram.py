"""Hierarchies as trees: from a community at each level, or from a list of merges."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from minigds.drawing.labels import text_width
from minigds.drawing.membership import Membership, parents
from minigds.drawing.network import as_numbers, node_id_column
from minigds.drawing.scene import Dot, Legend, Lines, Scene, Text, number_text, shortened
from minigds.drawing.styled_network import StyledNetwork
from minigds.errors import ArgumentError, counted
from minigds.values.arrays import Array
from minigds.values.vectors import Primitives, Vector

MERGE_COLUMNS = {"leftId", "rightId", "distance"}

_MOST_LEAVES = 200
_RADIUS = 4.5
_TREE_WIDTH, _LEFT, _TOP = 520, 40, 56


class _Merge(NamedTuple):
    """An inner node of the tree. Children are numbered leaves first, then earlier merges."""

    height: float
    children: list[int]


def level_scene(subject: StyledNetwork, levels: list[Membership]) -> Scene:
    notes, most = [], min(_MOST_LEAVES, subject.options.max_nodes)
    levels = levels if len(levels[0]) >= len(levels[-1]) else levels[::-1]  # the finest first
    above = [parents(*pair) for pair in itertools.pairwise(levels)]
    if len(rows := levels[0].nodes) <= most:
        first, links = 0, [levels[0].communities, *above]
        dots, legend = subject.dots(rows, _RADIUS)
    else:
        first = next((n for n, own in enumerate(levels, 1) if len(own) <= most), len(levels))
        groups, links = levels[first - 1], above[first - 1 :]
        count = min(len(groups), most)
        dots, legend = subject.group_dots(groups, count, 1.5 * _RADIUS, subject.options.color or "")
        for dot, size in zip(dots, groups.sizes.tolist(), strict=False):
            dot.name += f" ({counted(size, 'node')})"
        notes.append(
            f"Each leaf is a community of level {first}, as the nodes are more than {most}."
        )
        if count < len(groups):
            notes.append(
                f"The {count} largest are drawn, and {len(groups) - count:,} more are not."
            )
    if missing := levels[0].missing:
        notes.append(f"Not drawn, for lack of a community: {counted(missing, 'node')}.")
    joins: list[_Merge] = []
    branches = dict(enumerate(range(len(dots))))  # by community of the level reached
    for level, link in enumerate(links, first + 1):
        children = defaultdict(list)
        for community, branch in branches.items():
            children[int(link[community])].append(branch)
        branches = {}
        for community in sorted(children):
            branches[community] = len(dots) + len(joins)
            joins.append(_Merge(level - first, children[community]))
    step = len(links) // 12 + 1
    ticks = {float(n): str(n + first) for n in range(1, len(links) + 1, step)}
    return _scene(dots, legend, joins, ticks, "level", notes)


def merged_ids(columns: Mapping[str, Vector]) -> tuple[Array, Array]:
    return node_id_column(columns, "leftId"), node_id_column(columns, "rightId")


def merge_scene(subject: StyledNetwork, columns: Mapping[str, Vector]) -> Scene:
    """The merged cluster keeps the id of the left one."""
    network, notes = subject.network, []
    heights = as_numbers(columns["distance"], "distance")
    steps = as_numbers(columns["step"], "step") if "step" in columns else np.zeros(len(heights))
    order = np.argsort(steps, kind="stable")
    lefts, rights = (network.nodes.positions(ids)[order].tolist() for ids in merged_ids(columns))
    heights, gone = heights[order], set()
    for left, right, height in zip(lefts, rights, heights, strict=True):
        if left == right or left in gone or right in gone or not height >= 0:
            raise ArgumentError(
                "These rows are not the merges of a hierarchy. Return `step`, `leftId`, `rightId` "
                "and `distance` as minigds.hierarchicalClustering.dendrogram gives them."
            )
        gone.add(right)
    most = min(_MOST_LEAVES, subject.options.max_nodes)
    early = min(max(len(network) - most, 0), len(lefts))
    cluster = np.arange(len(network))
    for left, right in reversed(list(zip(lefts[:early], rights[:early], strict=True))):
        cluster[right] = cluster[left]
    if early:
        groups = Membership.of(Primitives(cluster))
        rows = np.array(groups.values.to_list()[:most])
        dots, legend = subject.group_dots(
            groups, len(rows), 1.5 * _RADIUS, subject.options.color or ""
        )
        names = network.names(subject.options.label, rows)
        for dot, name, size in zip(dots, names, groups.sizes.tolist(), strict=False):
            dot.name = name + f" + {size - 1:,}" * (size > 1)
        notes.append(f"The first {counted(early, 'merge')} are folded into the leaves.")
        if len(groups) > most:
            notes.append(f"The {most} largest are drawn, and {len(groups) - most:,} more are not.")
    else:
        rows = cluster
        dots, legend = subject.dots(rows, _RADIUS)
    branches, joins = {row: leaf for leaf, row in enumerate(rows.tolist())}, list[_Merge]()
    for left, right, height in list(zip(lefts, rights, heights.tolist(), strict=True))[early:]:
        joins.append(_Merge(height, [branches[left], branches[right]]))
        branches[left] = len(dots) + len(joins) - 1
    from matplotlib.ticker import MaxNLocator

    highest = heights.max() or 1.0
    marks = [float(n) for n in MaxNLocator(6).tick_values(0, highest) if 0 <= n <= highest]
    return _scene(dots, legend, joins, {n: number_text(n) for n in marks}, "distance", notes)


def _scene(
    dots: list[Dot],
    legend: list[Legend],
    joins: list[_Merge],
    ticks: dict[float, str],
    axis: str,
    notes: list[str],
) -> Scene:
    """Leaves run down the right, and the roots are on the left."""
    count, reach = len(dots), max(dot.reach for dot in dots)
    row_height, right = max(14.0, 2 * reach + 1), _LEFT + _TREE_WIDTH
    scale = _TREE_WIDTH / (max((join.height for join in joins), default=0) or 1)
    joined = {child for join in joins for child in join.children}
    stack = [branch for branch in reversed(range(count + len(joins))) if branch not in joined]
    bottom = float(_TOP)
    while stack:
        if (branch := stack.pop()) >= count:
            stack += reversed(joins[branch - count].children)
        else:
            dots[branch].x, dots[branch].y = right, bottom
            bottom += row_height
    points, segments = [(dot.x, dot.y) for dot in dots], []
    for join in joins:
        x, ends = right - join.height * scale, [points[child] for child in join.children]
        top, low = min(y for _, y in ends), max(y for _, y in ends)
        segments += [[x, top, x, low], *([x, y, end, y] for end, y in ends)]
        points.append((x, (top + low) / 2))
    names = [shortened(dot.name, 40) for dot in dots]
    texts = [Text(n, d.x, d.y, reach + 5, 0, "left") for n, d in zip(names, dots, strict=True)]
    texts.append(Text(axis, _LEFT + _TREE_WIDTH / 2, _TOP, 0, -42))
    guides = []
    for height, text in ticks.items():
        x = right - height * scale
        texts.append(Text(text, x, _TOP, 0, -24))
        guides.append([x, _TOP - 14, x, bottom])
    lines = [Lines(guides, "#E4E7EA", 1, 1), Lines(segments, "#4A525A", 1.1, 1)]
    width = right + reach + 24 + max(map(text_width, names))
    return Scene(width, bottom + 12, dots, lines=lines, texts=texts, legend=legend, notes=notes)
