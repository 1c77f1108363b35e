"""How good given communities are: modularity, conductance, and the classic scores together."""

from __future__ import annotations

import functools

import numpy as np

from minigds.catalog.view import GraphView
from minigds.procedures.gds.community.memberships import Memberships, partition_of
from minigds.procedures.gds.community.undirected import undirected_bytes, undirected_csr
from minigds.procedures.gds.weights import ratio_csr, require_summable
from minigds.registry.algorithm import algorithm
from minigds.registry.config import REQUIRED, Weighted, option
from minigds.registry.estimates import Size
from minigds.registry.outcomes import Lazy, Table
from minigds.values.arrays import Array
from minigds.values.vectors import Primitives


class ScoreConfig(Weighted):
    community_property: str = option(REQUIRED, "The node property that holds the communities.")


def _memory(size: Size, config: ScoreConfig) -> float:
    return 64 * size.nodes


@algorithm(
    "gds.modularity",
    ScoreConfig,
    stream="communityId: Integer, modularity: Float",
    summary="nodeCount: Integer, relationshipCount: Integer, communityCount: Integer, "
    "modularity: Float, pre, compute, post, configuration",
    modes=("stream", "stats"),
    memory=_memory,
)
def modularity(graph: GraphView, config: ScoreConfig) -> Table:
    """Score each community by how much more weight it holds than chance would give it.

    With W the total stored weight, I the weight inside a community and K all the weight that
    starts at its nodes, it scores I/W - (K/W)^2, or 0 if W is 0. The graph scores the sum.
    """
    members = partition_of(graph, config.community_property, complete=True)
    csr = ratio_csr(graph, config.relationship_weight_property)
    scores = members.weigh(csr, graph).modularities()
    summary = {
        "nodeCount": graph.node_count,
        "relationshipCount": len(csr.targets),
        "communityCount": len(scores),
        "modularity": float(scores.sum()),
    }
    columns = {"communityId": members.labels, "modularity": scores}
    return Table([(len(scores), columns)], summary=summary)


@algorithm(
    "gds.conductance",
    ScoreConfig,
    stream="community: Integer, conductance: Float",
    modes=("stream",),
    estimates=False,
    memory=_memory,
)
def conductance(graph: GraphView, config: ScoreConfig) -> Table:
    """Give the share of each community's outgoing weight that leaves it. Lower is better.

    A negative or missing label is no community. A community with no outgoing weight gets no row.
    """
    members = partition_of(graph, config.community_property, complete=False)
    csr = ratio_csr(graph, config.relationship_weight_property)
    weights = members.weigh(csr, graph)
    rows = np.flatnonzero((members.labels >= 0) & (weights.volumes > 0))
    shares = _ratio(weights.leaving[rows], weights.volumes[rows])
    return Table([(len(rows), {"community": members.labels[rows], "conductance": shares})])


@algorithm(
    "minigds.communityQuality",
    ScoreConfig,
    stream="communityId: Integer, nodeCount: Integer, internalEdges: Integer, cutEdges: Integer, "
    "internalDensity: Float, averageInternalDegree: Float, expansion: Float, cutRatio: Float, "
    "conductance: Float, normalizedCut: Float, modularity: Float",
    summary="communityCount: Integer, coverage: Float, modularity: Float, pre, compute, post, "
    "configuration",
    modes=("stream", "stats"),
    memory=lambda size, config: _memory(size, config) + undirected_bytes(size),
)
def community_quality(graph: GraphView, config: ScoreConfig) -> Table:
    """Score each community in the classic ways.

    In a graph of n nodes and m edges, take a community with n_s nodes, m_s edges inside it
    (`internalEdges`) and o_s edges that leave it (`cutEdges`):

    - `internalDensity` is m_s / (n_s (n_s - 1) / 2), and `averageInternalDegree` 2 m_s / n_s.
    - `expansion` is o_s / n_s, and `cutRatio` o_s / (n_s (n - n_s)).
    - `conductance` is o_s / (2 m_s + o_s); `normalizedCut` adds o_s / (2 (m - m_s) + o_s).
    - `modularity` is m_s / m - ((2 m_s + o_s) / 2m)^2.

    A score is null where a divisor is 0. Stats mode gives `coverage`, the share of edges inside
    a community, and the sum of `modularity`, which is null if communities overlap.

    The property holds an integer or a list of them; a node without one is in no community. Each
    relationship is one edge whatever its direction, parallel ones and self-loops too. With
    weights, the scores use sums of weights for m, m_s and o_s; the two edge columns still count.
    """
    key, weight = config.community_property, config.relationship_weight_property
    members = Memberships.of(graph.node_property(key, "Community property"), key)
    csr = undirected_csr(graph, weight)
    require_summable(graph, csr, weight)
    weights = members.weigh(csr, graph)
    counts = functools.cache(
        lambda: weights if weight is None else members.weigh(undirected_csr(graph), graph)
    )
    sizes, inner, cut, total = members.sizes, weights.inner, weights.leaving, weights.total
    own_share = _ratio(cut, weights.volumes)
    # The rest holds at least the cut, so a divisor is 0 only without one; rounding may hide that.
    rest = np.where((cut == 0) & np.isclose(inner, total, 1e-12, 0), 0, total - inner + cut)
    other_share = _ratio(cut, rest)
    scores = weights.modularities()
    columns: dict[str, Lazy] = {
        "communityId": members.labels,
        "nodeCount": sizes,
        "internalEdges": lambda: counts().inner.astype(np.int64) // 2,
        "cutEdges": lambda: counts().leaving.astype(np.int64),
        "internalDensity": _ratio(inner, sizes * (sizes - 1)),
        "averageInternalDegree": inner / sizes,
        "expansion": cut / sizes,
        "cutRatio": _ratio(cut, sizes * (graph.node_count - sizes)),
        "conductance": own_share,
        "normalizedCut": Primitives(
            own_share.raw + other_share.raw, (weights.volumes == 0) | (rest == 0)
        ),
        "modularity": Primitives(scores, np.full(len(scores), not total)),
    }
    summary = {
        "communityCount": len(sizes),
        "coverage": min(weights.covered / total, 1.0) if total else None,
        "modularity": float(scores.sum()) if total and members.counts.max() <= 1 else None,
    }
    return Table([(len(sizes), columns)], summary=summary)


def _ratio(above: Array, below: Array) -> Primitives:
    with np.errstate(invalid="ignore"):
        return Primitives(above / np.where(below == 0, 1, below), below == 0)
