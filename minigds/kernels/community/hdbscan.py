"""HDBSCAN: the most stable clusters in the hierarchy of a mutual reachability tree.

Edges of equal length are cut together, so neither the order of the points nor the choice among
equally short trees changes the clusters.
Paper: Campello, Moulavi and Sander, "Density-Based Clustering Based on Hierarchical Density
Estimates", 2013.
"""

from __future__ import annotations

import numpy as np

from minigds.kernels.community.mutual_reachability import reachability_tree
from minigds.kernels.community.weak_components import find_root, unite
from minigds.kernels.runtime.jit import Array, kernel
from minigds.kernels.runtime.workers import Workers

NOISE = -1


def density_clusters(points: Array, samples: int, min_size: int, workers: Workers) -> Array:
    """A label for each point, or NOISE."""
    workers.expect(points.size * min(len(points), 200 + samples))
    ends, lengths, cores = reachability_tree(points, samples, workers)
    order = np.argsort(lengths)
    merge_of, sizes = workers.run(_dendrogram, ends[order].astype(np.uint32))
    with np.errstate(divide="ignore"):
        densities = 1 / np.sqrt(np.concatenate((cores, lengths[order])))
    return workers.run(_select, merge_of, sizes, densities, min_size)


@kernel
def _dendrogram(ends: Array) -> tuple[Array, Array]:
    """The merge above each point or merge, and their sizes. Merges are numbered after points."""
    count = len(ends) + 1
    parent, latest = np.arange(count, dtype=np.uint32), np.arange(count)
    merge_of, sizes = np.full(2 * count - 1, -1), np.full(2 * count - 1, 1)
    for edge in range(count - 1):
        left, right = find_root(parent, ends[edge, 0]), find_root(parent, ends[edge, 1])
        merge_of[latest[left]] = merge_of[latest[right]] = count + edge
        sizes[count + edge] = sizes[latest[left]] + sizes[latest[right]]
        latest[unite(parent, left, right)] = count + edge
    return merge_of, sizes


@kernel
def _select(merge_of: Array, sizes: Array, densities: Array, min_size: int) -> Array:
    """Condense the dendrogram, and choose clusters by excess of mass. Cluster 0 is the root.

    A part's density is that at which it splits.
    """
    root, count = len(merge_of) - 1, (len(merge_of) + 1) // 2
    child_counts, viable = np.full(root + 1, 0), np.full(root + 1, 0)
    for part in range(root - 1, -1, -1):
        merge = merge_of[part]
        if merge != root and densities[merge] == densities[merge_of[merge]]:
            merge = merge_of[part] = merge_of[merge]
        viable[part] = sizes[part] >= min_size and densities[part] > densities[merge]
        child_counts[merge] += viable[part]

    cluster_of, parents, clusters = np.full(root + 1, 0), np.full(root + 1, 0), 1
    births, stabilities = np.zeros(root + 1), np.zeros(root + 1)
    viable[root] = 1
    for part in range(root - 1, -1, -1):
        merge = merge_of[part]
        cluster = cluster_of[part] = cluster_of[merge]
        if not viable[merge] or (part >= count and densities[part] == densities[merge]):
            continue
        if not viable[part] or child_counts[merge] > 1:
            stabilities[cluster] += sizes[part] * (densities[merge] - births[cluster])
            if viable[part]:
                parents[clusters], births[clusters] = cluster, densities[merge]
                cluster = cluster_of[part] = clusters
                clusters += 1
        if viable[part] and part < count:  # a cluster of one lasts until its core distance
            stabilities[cluster] += densities[part] - births[cluster]

    below, chosen = np.zeros(clusters), np.full(clusters, NOISE)
    for cluster in range(clusters - 1, 0, -1):
        below[parents[cluster]] += max(stabilities[cluster], below[cluster])
    for cluster in range(clusters):
        chosen[cluster] = chosen[parents[cluster]]
        if chosen[cluster] == NOISE and stabilities[cluster] >= below[cluster] * (1 - 1e-12):
            chosen[cluster] = cluster
    for point in range(count):
        cluster_of[point] = chosen[cluster_of[point]]
    return cluster_of[:count]
