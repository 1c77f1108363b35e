"""Pieces for kernels that divide a graph into groups: modularity, renumbering and condensing."""

from __future__ import annotations

import numpy as np

from minigds.kernels.catalog.subgraph import induce
from minigds.kernels.runtime.jit import Array, edges, hot_helper, kernel, prefetch
from minigds.kernels.runtime.workers import PerThread, Workers, balanced_ranges
from minigds.kernels.structures.adjacency import Adjacency, sources_of, weight_at


@hot_helper
def look_ahead(network: Adjacency, order: Array, index: int) -> None:
    """Start to load the relationships of the nodes that come soon after this index of `order`."""
    offsets, targets, weights = network
    if index + 20 < len(order):
        prefetch(offsets, order[index + 20])
        first = offsets[order[index + 10]]
        for line in range(4):
            prefetch(targets, first + 16 * line)
        if len(weights):
            for line in range(4):
                prefetch(weights, first + 8 * line)


def without_loops(network: Adjacency, workers: Workers) -> tuple[Adjacency, float]:
    """The graph without its self-loops, and their weight."""
    ranges = balanced_ranges(network.offsets, 8)
    if not (weight := float(np.sum(workers.map(_loop_weight, ranges, network)))):
        return network, 0.0
    everyone, others = (
        np.ones(network.node_count, bool),
        sources_of(network.offsets) != network.targets,
    )
    return induce(network, everyone, others, workers), weight


@kernel
def _loop_weight(start: int, stop: int, network: Adjacency) -> float:
    offsets, targets, weights = network
    total = 0.0
    for node in range(start, stop):
        for edge in edges(offsets, node):
            if targets[edge] == node:
                total += weight_at(weights, edge)
    return total


def volumes_of(network: Adjacency, workers: Workers) -> Array:
    """The weight that leaves each node, added up in the order of its relationships."""
    if not len(network.weights):
        return np.diff(network.offsets).astype(np.float64)
    return inward_weights(network, np.zeros(network.node_count, np.uint32), workers)


def inward_weights(network: Adjacency, labels: Array, workers: Workers) -> Array:
    """Each node's weight to the nodes that have its label."""
    inward = np.empty(network.node_count)
    workers.map(_inward_weights, balanced_ranges(network.offsets, 16), network, labels, inward)
    return inward


@kernel
def _inward_weights(
    start: int, stop: int, network: Adjacency, labels: Array, inward: Array
) -> None:
    offsets, targets, weights = network
    for node in range(start, stop):
        own, inside = labels[node], 0.0
        for edge in edges(offsets, node):
            inside += weight_at(weights, edge) * (labels[targets[edge]] == own)
        inward[node] = inside


def modularity(inner: float, group_volumes: Array, total: float, gamma: float = 1.0) -> float:
    if not total:
        return 0.0
    return inner / total - gamma * float(np.square(group_volumes).sum()) / (total * total)


@kernel
def renumber(labels: Array) -> tuple[Array, Array]:
    """Labels below their count, numbered by first appearance, and the old label of each number."""
    numbers = np.zeros(len(labels), np.uint32)  # plus 1, by old label
    renumbered, old = np.empty(len(labels), np.uint32), np.empty(len(labels), np.uint32)
    count = 0
    for node in range(len(labels)):
        if not numbers[labels[node]]:
            old[count] = labels[node]
            count += 1
            numbers[labels[node]] = count
        renumbered[node] = numbers[labels[node]] - 1
    return renumbered, old[:count]


@kernel
def members_of(labels: Array, count: int, offsets: Array) -> tuple[Array, Array, Array]:
    """The nodes by label, then position; and where each label's nodes and relationships start."""
    starts, costs = np.zeros(count + 2, np.int64), np.zeros(count + 1, np.int64)
    for node in range(len(labels)):
        starts[np.int64(labels[node]) + 2] += 1
        costs[np.int64(labels[node]) + 1] += offsets[node + 1] - offsets[node]
    for label in range(count):
        starts[label + 2] += starts[label + 1]
        costs[label + 1] += costs[label]
    members, cursor = np.empty(len(labels), np.uint32), starts[1:]
    for node in range(len(labels)):
        members[cursor[labels[node]]] = node
        cursor[labels[node]] += 1
    return members, starts[:-1], costs


def sorted_rows(network: Adjacency, workers: Workers) -> Adjacency:
    """A symmetric, weighted graph with each node's targets ascending."""
    return Adjacency(network.offsets, *workers.run(_transposed, network))


@kernel
def _transposed(network: Adjacency) -> tuple[Array, Array]:
    offsets, targets, weights = network
    ends, new_targets, new_weights = offsets.copy(), np.empty_like(targets), np.empty_like(weights)
    for node in range(len(offsets) - 1):
        for edge in edges(offsets, node):
            index = np.uint64(ends[targets[edge]])
            new_targets[index], new_weights[index] = node, weights[edge]
            ends[targets[edge]] += 1
    return new_targets, new_weights


def condense(
    network: Adjacency, labels: Array, count: int, workers: Workers
) -> tuple[Adjacency, float]:
    """The graph of groups 0 to count - 1, where weights add up, and the weight inside groups."""
    members, starts, costs = workers.run(members_of, labels, count, network.offsets)
    degrees, sums = np.empty(count, np.int64), PerThread(lambda: np.zeros(count))
    seen = PerThread(lambda: np.zeros(count, np.uint32))
    arguments = network, labels, members, starts, costs, degrees, sums, seen
    pieces = workers.map(_condense, balanced_ranges(costs, 16), *arguments)
    targets, weights, inner = zip(*pieces, strict=True)
    offsets = np.append(0, degrees.cumsum())
    return Adjacency(offsets, np.concatenate(targets), np.concatenate(weights)), float(
        np.sum(inner)
    )


@kernel
def _condense(
    start: int,
    stop: int,
    network: Adjacency,
    labels: Array,
    members: Array,
    starts: Array,
    costs: Array,
    degrees: Array,
    sums: Array,
    seen: Array,
) -> tuple[Array, Array, float]:
    offsets, targets, weights = network
    room = min(costs[stop] - costs[start], (stop - start) * len(sums)) + 1
    new_targets, new_weights = np.empty(room, np.uint32), np.empty(room)
    count, inner = 0, 0.0
    for group in range(start, stop):
        first = count
        seen[group] = group + 1  # so that no self-loop is listed
        for index in range(starts[group], starts[group + 1]):
            look_ahead(network, members, index)
            for edge in edges(offsets, members[min(index + 1, len(members) - 1)]):
                prefetch(labels, targets[edge])
            for edge in edges(offsets, members[index]):
                label = labels[targets[edge]]
                new_targets[count] = label
                count += seen[label] != group + 1
                seen[label] = group + 1
                sums[label] += weight_at(weights, edge)
        for index in range(first, count):
            new_weights[index] = sums[new_targets[index]]
            sums[new_targets[index]] = 0
        inner += sums[group]
        degrees[group], sums[group] = count - first, 0
    return new_targets[:count].copy(), new_weights[:count].copy(), inner
