"""A projection as one algorithm run sees it, through its label and type filters."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from minigds.catalog.csr import Csr, chain, union
from minigds.catalog.projection import Projection
from minigds.catalog.type_order import visit_order
from minigds.errors import ProcedureError, did_you_mean, listing
from minigds.kernels.runtime.workers import Workers
from minigds.values.arrays import Array, Mask, as_array
from minigds.values.text import float_text
from minigds.values.vectors import Vector

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Direction: TypeAlias = Literal["out", "in", "both"]


def selected(wanted: Sequence[str], known: Collection[str], what: str) -> list[str]:
    """The names that a filter such as `nodeLabels` picks."""
    if unknown := [name for name in wanted if name != "*" and name not in known]:
        raise ProcedureError(
            f"Could not find the specified `{what}` of {unknown}.{did_you_mean(unknown[0], known)} "
            f"Available: {listing(known)}."
        )
    return [name for name in known if "*" in wanted or name in wanted]


class GraphView:
    """Its nodes are numbered from 0 again, in the projection's order."""

    def __init__(
        self,
        projection: Projection,
        workers: Workers,
        labels: Sequence[str] = ("*",),
        types: Sequence[str] = ("*",),
    ) -> None:
        self.projection = projection
        self.workers = workers
        self.labels = selected(labels or ["*"], projection.labels, "nodeLabels")
        self.types = selected(types, visit_order(projection.relationships), "relationshipTypes")
        masks = [mask for label in self.labels if (mask := projection.labels[label]) is not None]
        self.kept: Mask | None = None  # which of the projection's nodes are here; None for all
        if len(masks) == len(self.labels) < len(projection.labels):
            self.kept = np.logical_or.reduce([np.zeros(projection.node_count, bool), *masks])
        self.node_ids = (
            projection.nodes.ids if self.kept is None else projection.nodes.ids[self.kept]
        )
        self.node_count = len(self.node_ids)
        self._induced: dict[tuple[str, str | None], Csr] = {}
        self._renumbered = (
            None if self.kept is None else np.where(self.kept, self.kept.cumsum() - 1, -1)
        )

    @classmethod
    def whole(cls, projection: Projection) -> GraphView:
        """For reading a projection outside any job."""
        return cls(projection, Workers())

    @property
    def relationship_count(self) -> int:
        return sum(len(self._of_type(name, None).targets) for name in self.types)

    @property
    def undirected(self) -> bool:
        return all(self.projection.relationships[name].undirected for name in self.types)

    def csr(
        self,
        weight: str | None = None,
        direction: Direction = "out",
        negative_weights: bool = True,
        *,
        by_type: bool = False,
    ) -> Csr:
        """The stored relationships, reversed if `in`, and both ways if `both`.

        Each node's targets ascend. With `by_type` they do so within one type after another, which
        is the order that GDS visits them in, and needs no sort.
        A NaN weight is an error, and so is a negative one unless `negative_weights`.
        """
        if weight is not None:
            self.require_relationship_property(weight)
        parts = []
        for name in self.types:
            csr = self._of_type(name, weight)
            if weight is not None:
                self._check_weights(csr, name, weight, negative_weights)
            if direction != "in":
                parts.append(csr)
            if direction != "out":
                symmetric = self.projection.relationships[name].undirected
                parts.append(csr if symmetric else csr.reversed(self.workers))
        csr = (chain if by_type else union)(parts, self.node_count, self.workers)
        return csr if parts or weight is None else Csr(csr.offsets, csr.targets, np.empty(0))

    def matrix(self, weight: str | None) -> csr_array[Any]:
        """A copy of the relationships as an adjacency matrix. Parallel entries add up."""
        from scipy.sparse import csr_array

        csr, size = self.csr(weight), self.node_count
        values = np.ones(len(csr.targets)) if csr.weights is None else csr.weights
        matrix = csr_array((values, csr.targets, csr.offsets), shape=(size, size), copy=True)
        matrix.sum_duplicates()
        return matrix

    def _of_type(self, name: str, weight: str | None) -> Csr:
        stored = self.projection.relationships[name]
        weights = None if weight is None else stored.properties[weight].values
        csr = Csr(stored.csr.offsets, stored.csr.targets, weights)
        if self.kept is None:
            return csr
        if (name, weight) not in self._induced:
            self._induced[name, weight] = csr.among(self.kept, self.workers)
        return self._induced[name, weight]

    def require_relationship_property(self, key: str) -> None:
        keys = [set(self.projection.relationships[name].properties) for name in self.types]
        if lacking := [name for name, own in zip(self.types, keys, strict=True) if key not in own]:
            common = sorted(set.intersection(*keys))
            raise ProcedureError(
                f"Relationship weight property `{key}` not found in relationship types {lacking}."
                f"{did_you_mean(key, common)} Properties of all of them: {listing(common)}."
            )

    def _check_weights(self, csr: Csr, name: str, key: str, negative_weights: bool) -> None:
        assert csr.weights is not None
        lowest = csr.weights.min(initial=0.0)
        if lowest != lowest or (lowest < 0 and not negative_weights):
            index = int(csr.weights.argmin())
            source = self.node_ids[csr.offsets.searchsorted(index, "right") - 1]
            target = self.node_ids[csr.targets[index]]
            advice = (
                "This algorithm takes no negative weight."
                if lowest < 0
                else "Project the property with a `defaultValue`."
            )
            raise ProcedureError(
                f"The `{name}` relationship from node {source} to node {target} "
                f"has the weight `{key}` = {float_text(float(lowest))}. {advice}"
            )

    def node_property(
        self, key: str, what: str = "Node property", complete: bool = False
    ) -> Vector:
        """A property that every selected label has. With `complete`, none may be missing."""
        properties = self.projection.node_properties
        common = [name for name, own in properties.items() if own.labels.issuperset(self.labels)]
        if key not in common:
            raise ProcedureError(
                f"{what} `{key}` not found in graph for labels {self.labels}."
                f"{did_you_mean(key, common)} Node properties of all of them: {listing(common)}."
            )
        values = properties[key].values
        values = values if self.kept is None else values.gather(np.flatnonzero(self.kept))
        if complete and (nulls := values.nulls()) is not None and nulls.any():
            raise ProcedureError(
                f"Node {self.node_ids[nulls.argmax()]} has no value for `{key}`. "
                "Project the property with a `defaultValue`."
            )
        return values

    def positions(self, node_ids: Sequence[int] | Array, key: str) -> Array:
        """The positions of the nodes that the config key names."""
        ids = as_array(list(node_ids))
        positions = self.projection.nodes.positions(ids)
        if self._renumbered is not None:
            positions = np.where(positions < 0, -1, self._renumbered[positions])
        if (positions < 0).any():
            raise ProcedureError(
                f"{key} nodes do not exist in the in-memory graph for the labels {self.labels}: "
                f"{ids[positions < 0].tolist()[:20]}."
            )
        return positions

    def to_projection(self, positions: Array) -> Array:
        """Positions here as positions in the whole projection."""
        return positions if self.kept is None else np.flatnonzero(self.kept)[positions]

    def spread(self, values: Vector) -> Vector:
        """A value for each node here, as one for each node of the projection."""
        return values if self._renumbered is None else values.take_or_null(self._renumbered)
