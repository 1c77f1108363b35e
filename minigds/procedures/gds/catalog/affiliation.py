"""Generating a projection with planted overlapping groups."""

from __future__ import annotations

import time

import numpy as np

from minigds.catalog.projection import ALL, NodeIds, NodeProperty, Projection, RelationshipSet
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.kernels.catalog.planted_groups import planted_groups
from minigds.kernels.structures.randomness import seed_key
from minigds.procedures.gds.catalog.common import millis_since
from minigds.registry.config import REQUIRED, Details, JobConfig, option
from minigds.registry.estimates import ESTIMATE_COLUMNS, Size, estimate_row
from minigds.registry.procedure import Row, catalog_of, procedure, workers_for
from minigds.values.arrays import offsets_of
from minigds.values.vectors import Lists, Primitives

_NAME = "minigds.graph.generateAffiliation"
_MOST = 2**31 - 1


class AffiliationConfig(JobConfig):
    node_count: int = option(REQUIRED, "How many nodes to make.", min=1, max=_MOST)
    community_count: int = option(REQUIRED, "How many groups to plant.", min=0, max=_MOST)
    community_size: int = option(REQUIRED, "How many nodes each group has.", min=1)
    probability: float = option(0.1, "That a group joins two of its members.", min=0, max=1)
    background_probability: float = option(0.0, "That any two nodes are joined.", min=0, max=1)
    community_property: str = option("communities", "The node property that lists its groups.")
    relationship_type: str = option("REL", "The type of the relationships.")
    random_seed: int | None = option(None, "Without it, each call gives another graph.")

    def check(self) -> None:
        super().check()
        if self.community_size > self.node_count:
            raise ProcedureError(
                f"A group of {self.community_size} does not fit in {self.node_count} nodes. "
                "Lower `communitySize`, or raise `nodeCount`."
            )

    def size(self) -> Size:
        """Counts a pair twice if two groups join it."""
        nodes, members = self.node_count, self.community_size
        inside = self.community_count * members * (members - 1) * self.probability
        return Size(
            nodes, int(min(inside + nodes * (nodes - 1) * self.background_probability, 2**62))
        )

    def memory(self) -> float:
        groups = self.community_count * (32 * self.community_size + 128)
        return 40 * self.size().relationships + 48 * self.node_count + groups


@procedure(
    _NAME,
    "graphName: String, configuration: Map = {}",
    "name: String, nodes: Integer, relationships: Integer, communityCount: Integer, "
    "generateMillis: Integer, configuration: Map",
    access="catalog",
    details=Details(AffiliationConfig),
)
def generate_affiliation(context: Context, name: str, entries: Row | None) -> list[Row]:
    """Make a projection with planted overlapping groups, and the truth as a node property.

    Each group draws its members at random from all nodes, so a node may be in several or in
    none. It then joins each pair of them with `probability`. The relationships are undirected,
    so each counts twice, with no parallel ones and no self-loops. Node ids run from 0 and are not
    the database's, so results cannot be written back.
    """
    started = time.perf_counter()
    config, catalog = AffiliationConfig.parse(entries), catalog_of(context)
    catalog.require_free(name)
    if not config.sudo:
        context.reserve(config.memory(), _NAME)
    count, size = config.node_count, config.community_size
    workers = workers_for(context, _NAME, config.job_id, 1, count + config.size().relationships)
    members, sources, targets = planted_groups(
        count,
        config.community_count,
        size,
        config.probability,
        config.background_probability,
        np.random.default_rng(int(seed_key(config.random_seed, varies=True))),
        workers,
    )
    truth = Lists(
        offsets_of(np.bincount(members.ravel(), minlength=count)),
        Primitives(members.argsort(axis=None, kind="stable") // size),
    )
    relationships = RelationshipSet.of(count, sources, targets, {}, workers, undirected=True)
    catalog.add(
        Projection(
            name,
            NodeIds(np.arange(count)),
            {ALL: None},
            {config.community_property: NodeProperty(truth, frozenset([ALL]))},
            {config.relationship_type: relationships},
            config.echo(),
            in_database=False,
        )
    )
    return [
        {
            "name": name,
            "nodes": count,
            "relationships": 2 * len(sources),
            "communityCount": config.community_count,
            "generateMillis": millis_since(started),
            "configuration": config.echo,
        }
    ]


@procedure(
    f"{_NAME}.estimate", "configuration: Map", ESTIMATE_COLUMNS, details=Details(AffiliationConfig)
)
def estimate_affiliation(context: Context, entries: Row | None) -> list[Row]:
    """The memory that `minigds.graph.generateAffiliation` needs."""
    config = AffiliationConfig.parse(entries)
    return [estimate_row(context, config.size(), {_NAME: config.memory()})]
