"""Force-directed layout. Each community is laid out in a disc, near those it links to most."""

from __future__ import annotations

import numpy as np
import rustworkx
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial import KDTree

from minigds.values.arrays import Array

_PIVOTS = 20
_SPRING_WORK = 6e7  # pairs of nodes, over all the steps of one spring layout
_PULL = 12
_GAP = 0.6  # between discs. A node's own disc has a radius of 1.
_WIDE = np.array([1.15, 1 / 1.15])


def lay_out(pairs: Array, weights: Array, groups: Array, room: Array, seed: int) -> Array:
    """A position for each node, with a free radius of about `room` around it."""
    count = len(groups)
    one_way = sparse.csr_array((weights.astype(float), tuple(pairs.T)), shape=(count, count))
    adjacency = sparse.csr_array(one_way + one_way.T)
    return _arrange(adjacency, groups, room, np.random.default_rng(seed), _GAP)


def _arrange(
    adjacency: sparse.csr_array, groups: Array, room: Array, random: np.random.Generator, gap: float
) -> Array:
    if not np.ptp(groups):
        parts, groups = csgraph.connected_components(adjacency, directed=False)
        if parts == 1:
            return _connected(adjacency, room, random)
    groups = np.unique(groups, return_inverse=True)[1]
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
    points = np.zeros((len(groups), 2))
    for own in members:
        if len(own) > 1:
            inner = adjacency[own][:, own]
            points[own] = _arrange(inner, np.zeros(len(own), int), room[own], random, 0.0)
    radii = np.array([(np.hypot(*points[own].T) + room[own]).max() for own in members])
    radii = radii * (1 + gap / 8) + gap / 2
    belongs = sparse.csr_array((np.ones(len(groups)), (np.arange(len(groups)), groups)))
    between = sparse.csr_array(belongs.T @ adjacency @ belongs)
    centres = _pack_circles(_force_directed(between, random), radii)[groups]
    pulls = adjacency @ centres - adjacency.sum(axis=1)[:, None] * centres
    for own in members:
        if len(own) > 1 and pulls[own].any():  # turn it, so that nodes face their outside links
            left, _, right = np.linalg.svd(points[own].T @ pulls[own])
            points[own] = points[own] @ left @ right
    return _centred(points + centres)


def _connected(adjacency: sparse.csr_array, room: Array, random: np.random.Generator) -> Array:
    count = len(room)
    if count <= 3:
        angles = np.arange(count) * 2 * np.pi / count
        radius = 1.1 * float(room.max()) * (count > 1)
        return np.column_stack((radius * np.cos(angles), radius * np.sin(angles)))
    points = _force_directed(adjacency, random)
    distances = np.hypot(*points.T)
    # A few stragglers would make the whole disc large and empty.
    points /= np.hypot(1, distances / (2.5 * distances.mean()))[:, None]
    spread = np.sqrt((points**2).sum(axis=1).mean())
    points *= 0.85 * np.sqrt((room**2).sum()) / spread
    return _centred(_remove_overlaps(points, room))


def _force_directed(adjacency: sparse.csr_array, random: np.random.Generator) -> Array:
    """Fruchterman and Reingold's forces, from a start that already has the overall shape."""
    count = adjacency.shape[0]
    upper = sparse.triu(adjacency, 1, format="coo")
    points = random.uniform(-0.05, 0.05, (count, 2))
    if not upper.nnz:
        return points * 20
    points += _pivot_mds(adjacency, random)
    if (steps := min(100, int(_SPRING_WORK / count**2))) >= 5:
        graph: rustworkx.PyGraph[int, float] = rustworkx.PyGraph()
        graph.add_nodes_from(range(count))
        # The same pull for each node, or dense graphs would shrink to a knot.
        weights = upper.data * _PULL * count / upper.data.sum()
        graph.add_edges_from(
            list(zip(upper.row.tolist(), upper.col.tolist(), weights.tolist(), strict=True))
        )
        start = {node: (x, y) for node, (x, y) in enumerate(points.tolist())}
        placed = rustworkx.spring_layout(graph, start, num_iter=steps, weight_fn=float, seed=0)
        points = np.array([placed[node] for node in range(count)])
    points -= points.mean(axis=0)
    widest_first = np.linalg.svd(points, full_matrices=False)[2]
    return np.asarray(points @ widest_first.T)


def _pivot_mds(adjacency: sparse.csr_array, random: np.random.Generator) -> Array:
    """Brandes and Pich's pivot MDS: two axes that best keep the hops to a few nodes."""
    pivots = random.permutation(adjacency.shape[0])[:_PIVOTS]
    hops = csgraph.dijkstra(adjacency, indices=pivots, unweighted=True).T
    squares = np.minimum(hops, hops[np.isfinite(hops)].max() + 1) ** 2
    squares -= squares.mean(axis=0)
    squares -= squares.mean(axis=1, keepdims=True)
    axes, strengths, _ = np.linalg.svd(squares, full_matrices=False)
    points = axes[:, :2] * strengths[:2]
    return np.asarray(points / (np.abs(points).max() or 1))


def _remove_overlaps(points: Array, room: Array) -> Array:
    """Push apart the nodes that are too close."""
    for _ in range(60):
        near = np.asarray(KDTree(points).query(points, k=min(7, len(points)))[1])
        away = points[:, None] - points[near[:, 1:]]
        distances = np.maximum(np.hypot(away[..., 0], away[..., 1]), 1e-9)
        overlaps = np.maximum(0.9 * (room[:, None] + room[near[:, 1:]]) - distances, 0)
        if overlaps.max() < 0.05:
            break
        points = points + 0.5 * (away * (overlaps / distances)[..., None]).sum(axis=1)
    return points


def _pack_circles(wanted: Array, radii: Array) -> Array:
    """Largest first, put each disc on the free spot nearest to where it is wanted."""
    extent = np.sqrt((radii**2).sum())
    distances = np.hypot(*wanted.T)
    outwards = np.argsort(distances, kind="stable")
    even = np.empty(len(radii))  # as far out as the discs nearer the middle take room
    even[outwards] = np.sqrt(np.cumsum(radii[outwards] ** 2) - radii[outwards] ** 2 * 0.75)
    wanted = wanted * (even / np.maximum(distances, 1e-9))[:, None] * _WIDE
    steps = np.arange(max(6000, 40 * len(radii)))
    angles = steps * np.pi * (3 - np.sqrt(5))  # a sunflower's seeds cover a disc evenly
    reach = 2.4 * extent * np.sqrt(steps / len(steps))
    spots = np.column_stack((reach * np.cos(angles), reach * np.sin(angles)))
    tree, clearance = KDTree(spots), np.full(len(spots), np.inf)
    centres = np.empty((len(radii), 2))
    for disc in np.argsort(-radii, kind="stable"):
        radius, search = radii[disc], 2 * radii[disc]
        free = np.empty(0, int)
        while not len(free) and search < 16 * extent:
            near = np.array(tree.query_ball_point(wanted[disc], search, return_sorted=True), int)
            free, search = near[clearance[near] >= radius], search * 2
        free = free if len(free) else np.array([clearance.argmax()])
        centres[disc] = spots[free[np.hypot(*(spots[free] - wanted[disc]).T).argmin()]]
        near = np.array(tree.query_ball_point(centres[disc], 2 * radius), int)
        gaps = np.hypot(*(spots[near] - centres[disc]).T) - radius
        clearance[near] = np.minimum(clearance[near], gaps)
    return centres


def _centred(points: Array) -> Array:
    return np.asarray(points - (points.min(axis=0) + points.max(axis=0)) / 2)
