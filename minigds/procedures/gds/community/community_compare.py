"""How well two sets of communities agree."""

from __future__ import annotations

import numpy as np

from minigds.catalog.view import GraphView
from minigds.errors import ProcedureError
from minigds.procedures.gds.community.memberships import Memberships
from minigds.registry.algorithm import algorithm
from minigds.registry.config import REQUIRED, AlgorithmConfig, option
from minigds.registry.outcomes import Lazy, Table
from minigds.values.arrays import Array, offsets_of, ranges
from minigds.values.vectors import Primitives


class CompareConfig(AlgorithmConfig):
    community_property: str = option(REQUIRED, "The node property with the found communities.")
    reference_property: str = option(REQUIRED, "The node property to compare them with.")


@algorithm(
    "minigds.communityCompare",
    CompareConfig,
    stream="communityId: Integer, nodeCount: Integer, referenceId: Integer, "
    "sharedNodes: Integer, f1: Float",
    summary="nmi: Float, adjustedRand: Float, averageF1: Float, nodeCount: Integer, "
    "communityCount: Integer, referenceCount: Integer, pre, compute, post, configuration",
    modes=("stream", "stats"),
    memory=lambda size, config: 128 * size.nodes,
)
def community_compare(graph: GraphView, config: CompareConfig) -> Table:
    """Compare two node properties as communities. Each holds an integer or a list of them.

    Stats mode gives three scores, each 1 for full agreement. `nmi` is the mutual information over
    the mean of the two entropies. `adjustedRand` is the agreement on pairs of nodes, where chance
    scores 0. Both are null unless every node is in exactly one community on each side.
    `averageF1` matches each community with its best one on the other side, takes the mean F1 of
    each direction, and averages the two. Stream mode gives each community's best match.

    A node that lacks either property is left out; `nodeCount` counts the rest. An empty list
    means that the node is in no community. Relationships play no part.
    """
    keys = config.community_property, config.reference_property
    values = [graph.node_property(key, "Community property") for key in keys]
    known = np.flatnonzero(values[0].present() & values[1].present())
    if not len(known):
        raise ProcedureError(
            f"No node has both `{keys[0]}` and `{keys[1]}`. Name two properties of the same nodes."
        )
    found, reference = (
        Memberships.of(v.gather(known), k) for v, k in zip(values, keys, strict=True)
    )
    rows, columns, shared = _overlaps(found, reference)
    f1 = 2 * shared / (found.sizes[rows] + reference.sizes[columns])
    best, best_back = np.zeros(len(found.labels)), np.zeros(len(reference.labels))
    np.maximum.at(best, rows, f1)
    np.maximum.at(best_back, columns, f1)

    def of_best_match(by_pair: Array) -> Array:
        winners = np.flatnonzero(f1 == best[rows])
        matched, firsts = np.unique(rows[winners], return_index=True)
        by_community = np.zeros(len(best), np.int64)
        by_community[matched] = by_pair[winners[firsts]]
        return by_community

    partitions = bool((found.counts == 1).all() and (reference.counts == 1).all())
    sizes = found.sizes, reference.sizes, shared
    table: dict[str, Lazy] = {
        "communityId": found.labels,
        "nodeCount": found.sizes,
        "referenceId": lambda: Primitives(of_best_match(reference.labels[columns]), best == 0),
        "sharedNodes": lambda: of_best_match(shared),
        "f1": best,
    }
    summary = {
        "nmi": _normalised_mutual_information(*sizes) if partitions else None,
        "adjustedRand": _adjusted_rand(*sizes) if partitions else None,
        "averageF1": float(best.mean() + best_back.mean()) / 2 if len(shared) else 0.0,
        "nodeCount": len(known),
        "communityCount": len(best),
        "referenceCount": len(best_back),
    }
    return Table([(len(best), table)], summary=summary)


def _overlaps(left: Memberships, right: Memberships) -> tuple[Array, Array, Array]:
    """The pairs of communities that share nodes, in ascending order, and how many they share."""
    repeats, width = right.counts[left.nodes], max(len(right.labels), 1)
    partners = right.communities[ranges(offsets_of(right.counts)[left.nodes], repeats)]
    keys = np.repeat(left.communities, repeats) * width + partners
    pairs, shared = np.unique(keys, return_counts=True)
    return pairs // width, pairs % width, shared


def _normalised_mutual_information(left: Array, right: Array, shared: Array) -> float:
    def entropy(sizes: Array) -> float:
        shares = sizes / sizes.sum()
        return float(-(shares * np.log(shares)).sum())

    if len(left) == len(right) == len(shared):
        return 1.0
    return max(2 - 2 * entropy(shared) / (entropy(left) + entropy(right)), 0.0)


def _adjusted_rand(left: Array, right: Array, shared: Array) -> float:
    # Python's integers, as the products pass 64 bits from about 80,000 nodes.
    a, b, both = (int((sizes * (sizes - 1) // 2).sum()) for sizes in (left, right, shared))
    if a == b == both:
        return 1.0
    node_count = int(left.sum())
    pairs = node_count * (node_count - 1) // 2
    return 2 * (both * pairs - a * b) / ((a + b) * pairs - 2 * a * b)
