"""The node-link diagram: a dot for each node, or for each community if nodes are too many."""

from __future__ import annotations

import numpy as np

from minigds.drawing.labels import place_labels
from minigds.drawing.layout import lay_out
from minigds.drawing.membership import Membership
from minigds.drawing.network import Network, as_numbers
from minigds.drawing.scene import Dot, Lines, Scene, Text, shortened
from minigds.drawing.styled_network import StyledNetwork, group_totals
from minigds.errors import ArgumentError, counted
from minigds.values.arrays import Array
from minigds.values.spatial import Point
from minigds.values.vectors import Plain

_MOST_LINES = 30_000
_MOST_COMMUNITIES = 1000
_LINKS_PER_COMMUNITY = 3
_MARGIN = 48
_LINE_COLOUR = "#66707A"


def node_scene(subject: StyledNetwork) -> Scene:
    network, options, found = subject.network, subject.options, subject.communities
    count = len(network)
    width = _width(count)
    radius = float(np.clip(width / 10 / np.sqrt(count), 2.5, 11))
    dots, legend = subject.dots(np.arange(count), radius)
    scene = Scene(width, 0, dots, legend=legend)
    pairs, _ = _distinct_pairs(network.sources, network.targets, count)
    degrees = np.bincount(pairs.ravel(), minlength=count)
    for dot, degree in zip(dots, degrees.tolist(), strict=True):
        dot.details.append(counted(degree, "neighbour"))
    if len(pairs) > _MOST_LINES:
        scene.notes.append(f"A sample of {_MOST_LINES:,} of the {len(pairs):,} lines is drawn.")
        random = np.random.default_rng(options.seed)
        pairs = pairs[np.sort(random.choice(len(pairs), _MOST_LINES, replace=False))]
    groups = np.zeros(count, int) if found is None else found.main
    if found is not None and found.overlaps:
        scene.notes.append("A node in several communities has a slice for each.")
        # Nodes with the same communities stay together, which puts them between those.
        held = [tuple(own) for own in found.of_nodes(np.arange(count))]
        numbers = {own: number for number, own in enumerate(sorted(set(held)))}
        groups = np.array([numbers[own] for own in held])
    inside = groups[pairs[:, 0]] == groups[pairs[:, 1]]
    if options.axes:
        points = _coordinates(network, options.axes)
        _place_on_map(scene, points, options.axes, "node")
        inside &= ~np.isnan(points[pairs, 0]).any(axis=1)
    else:
        _fit_to_scene(scene, lay_out(pairs, np.ones(len(pairs)), groups, _room(dots), options.seed))
    scene.links = pairs.tolist()
    for own, ink in ((pairs[~inside], 3), (pairs[inside], 12)):
        opacity = float(np.clip(ink / np.sqrt(len(own) + 1), 0.03, 0.55))
        scene.lines.append(Lines(_segments(dots, own), _LINE_COLOUR, 1.0, opacity))
    radii = np.array([dot.radius for dot in dots])
    _label(scene, radii if options.size else degrees, "name")
    return scene


def community_scene(subject: StyledNetwork, found: Membership, key: str) -> Scene:
    network, options = subject.network, subject.options
    if not (count := min(len(found), _MOST_COMMUNITIES)):
        raise ArgumentError(f"No node is in a community of `{key}`. Choose another property.")
    width = _width(count)
    radius = float(np.clip(width / 4.5 / np.sqrt(count), 6, 30))
    dots, legend = subject.group_dots(found, count, radius, key)
    scene = Scene(width, 0, dots, legend=legend)
    scene.notes.append(
        f"Each dot is a community, as the nodes are more than max-nodes ({options.max_nodes:,}). "
        "Thicker lines stand for more relationships."
    )
    if count < len(found):
        scene.notes.append(
            f"The {count:,} largest are drawn, and {len(found) - count:,} more are not. "
            f"None of those has more than {counted(found.sizes[count], 'node')}."
        )
    if found.missing:
        scene.notes.append(f"Not drawn, for lack of a community: {counted(found.missing, 'node')}.")
    if found.overlaps:
        scene.notes.append("A node counts in all its communities, and its links in the first.")
    if options.outline:
        scene.notes.append("An outline is the value that most of the community's nodes have.")
    indexes = np.where((found.main < 0) | (found.main >= count), count, found.main).astype(np.int16)
    pairs, tally = _distinct_pairs(indexes[network.sources], indexes[network.targets], count + 1)
    drawn = pairs[:, 1] < count
    pairs, tally = pairs[drawn], tally[drawn]
    if len(kept := _strongest_links(pairs, tally)) < len(pairs):
        scene.notes.append(
            f"Of {len(pairs):,} links, the {_LINKS_PER_COMMUNITY} strongest of each are drawn."
        )
        pairs, tally = pairs[kept], tally[kept]
    if options.axes:
        axes = _coordinates(network, options.axes).T
        centres = [group_totals(found, axis, count, mean=True) for axis in axes]
        _place_on_map(scene, np.column_stack(centres), options.axes, "dot")
    else:
        _fit_to_scene(scene, lay_out(pairs, tally, np.zeros(count, int), _room(dots), options.seed))
    scene.links = pairs.tolist()
    widths = np.ceil(5 * tally / tally.max(initial=1)) * min(1.0, radius / 25)
    for own in np.unique(widths).tolist():
        segments = _segments(dots, pairs[widths == own])
        scene.lines.append(Lines(segments, _LINE_COLOUR, own, min(0.3, 6 / len(pairs) ** 0.5)))
    _label(scene, found.sizes[:count], "label")
    return scene


def _width(count: int) -> float:
    return float(np.clip(480 + 62 * np.sqrt(count), 560, 1400).round())


def _room(dots: list[Dot]) -> Array:
    reach = np.array([dot.reach for dot in dots])
    return np.asarray(np.maximum(reach / reach.mean() * 0.8, 1.0))


def _distinct_pairs(sources: Array, targets: Array, count: int) -> tuple[Array, Array]:
    """The pairs of different nodes that are joined either way, and by how many relationships."""
    keys = np.minimum(sources, targets).astype(np.int64)
    keys *= count
    keys += np.maximum(sources, targets)
    if count**2 < len(keys):  # counting beats sorting
        tally = np.bincount(keys)
        keys = np.flatnonzero(tally)
        tally = tally[keys]
    else:
        keys, tally = np.unique(keys, return_counts=True)
    pairs = np.column_stack(np.divmod(keys, count))
    proper = pairs[:, 0] != pairs[:, 1]
    return pairs[proper], tally[proper]


def _strongest_links(pairs: Array, tally: Array) -> Array:
    """The links that are among the strongest of either end."""
    order = np.lexsort((-tally.repeat(2), pairs.ravel()))
    ends = pairs.ravel()[order]
    ranks = np.arange(len(ends)) - ends.searchsorted(ends)
    return np.unique(order[ranks < _LINKS_PER_COMMUNITY] // 2)


def _coordinates(network: Network, axes: list[str]) -> Array:
    """NaN where they are unknown. A degree of longitude shrinks to its length on the ground."""
    if len(axes) == 2:
        points = np.column_stack([network.numbers(axis) for axis in axes])
        if axes[0].lower().startswith("lat") and axes[1].lower().startswith(("lon", "lng")):
            points = points[:, ::-1]
        on_earth = any(axis.lower().startswith("lat") for axis in axes)
    else:
        values = network.values(axes[0]).to_list()
        pairs = [value.coordinates if isinstance(value, Point) else value for value in values]
        if not all(
            own is None or (isinstance(own, tuple | list) and len(own) > 1) for own in pairs
        ):
            raise ArgumentError(f"`{axes[0]}` holds no points. Name two properties: `long,lat`.")
        flat = [number for own in pairs for number in (own or (None, None))[:2]]
        points = as_numbers(Plain(flat), axes[0]).reshape(-1, 2)
        on_earth = any(isinstance(own, Point) and own.srid in (4326, 4979) for own in values)
    points[np.isnan(points).any(axis=1)] = np.nan
    if on_earth and len(latitudes := points[~np.isnan(points[:, 1]), 1]):
        middle = (latitudes.min() + latitudes.max()) / 2
        points[:, 0] *= np.cos(np.radians(middle)) if np.abs(latitudes).max() <= 90 else 1
    return points


def _fit_to_scene(scene: Scene, points: Array, dots: list[Dot] | None = None) -> None:
    """Fit the points into the scene, with y upwards, and give the scene the height they need."""
    points = points / (np.abs(points).max() or 1)
    low, span = points.min(axis=0), np.ptp(points, axis=0)
    space = np.array([scene.width, scene.width * 0.85]) - 2 * _MARGIN
    scale = 1 / ((span / space).max() or 1)
    scene.height = float(np.ceil(span[1] * scale)) + 2 * _MARGIN
    placed = (points - low - span / 2) * scale * [1, -1] + [scene.width / 2, scene.height / 2]
    for dot, (x, y) in zip(dots or scene.dots, placed.round(2).tolist(), strict=True):
        dot.x, dot.y = x, y


def _place_on_map(scene: Scene, points: Array, axes: list[str], noun: str) -> None:
    """Dots that have no position go in rows underneath."""
    known = ~np.isnan(points[:, 0])
    if not known.any():
        raise ArgumentError(f"No node has a position in `{','.join(axes)}`. Name other properties.")
    _fit_to_scene(scene, points[known], [scene.dots[index] for index in np.flatnonzero(known)])
    if not (lost := [scene.dots[index] for index in np.flatnonzero(~known)]):
        return
    names = ", ".join(shortened(dot.name) for dot in lost[:3]) + ", …" * (len(lost) > 3)
    scene.notes.append(
        f"Without a position, and so drawn below the line: {counted(len(lost), noun)} ({names})."
    )
    top, inner = scene.height, scene.width - 2 * _MARGIN
    scene.lines.append(Lines([[16, top, scene.width - 16, top]], _LINE_COLOUR, 1, 0.8))
    scene.texts.append(Text("no position", 16, top, 0, 12, "left"))
    step = max(min(70.0, np.sqrt(inner * 200 / len(lost))), 4.0)
    across = min(int(inner / step), len(lost))
    lost.sort(key=lambda dot: dot.fill)
    for index, dot in enumerate(lost):
        row, column = divmod(index, across)
        dot.x = round(_MARGIN + (column + 0.5) * inner / across, 2)
        dot.y = round(top + _MARGIN + row * step, 2)
    scene.height = lost[-1].y + _MARGIN


def _segments(dots: list[Dot], pairs: Array) -> list[list[float]]:
    points = np.array([(dot.x, dot.y) for dot in dots])
    segments: list[list[float]] = points[pairs].reshape(-1, 4).tolist()
    return segments


def _label(scene: Scene, importance: Array, noun: str) -> None:
    labels = place_labels(scene.dots, importance, scene.width)
    scene.texts += labels
    if hidden := len(scene.dots) - sum(not label.zoom for label in labels):
        scene.notes.append(f"No room for {counted(hidden, noun)}: zoom or hover in the HTML.")
