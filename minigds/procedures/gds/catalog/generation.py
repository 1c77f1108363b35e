"""Random graphs, made straight in the catalog."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator

import numpy as np

from minigds.catalog.aggregation import merged, merges
from minigds.catalog.projection import (
    ALL,
    NodeIds,
    Projection,
    RelationshipProperty,
    RelationshipSet,
)
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.kernels.catalog.random_graphs import draw_fractions, draw_partners
from minigds.kernels.runtime.workers import Workers
from minigds.kernels.structures.randomness import seed_or_default
from minigds.procedures.gds.catalog.common import LoadingConfig, millis_since
from minigds.procedures.gds.catalog.orientation import read_aggregation
from minigds.procedures.gds.catalog.projection_config import ORIENTATIONS
from minigds.registry.config import REQUIRED, Config, Details, option, require_known
from minigds.registry.procedure import Row, catalog_of, procedure, workers_for
from minigds.values.arrays import Array, owners
from minigds.values.types import Value

_NAME = "gds.graph.generate"
_TYPE = "REL"
_MOST = 2**31 - 1  # nodes or relationships
_BYTES_PER_DRAW = 64
_STEPS_PER_DRAW = 10


class GenerateConfig(LoadingConfig):
    relationship_distribution: str = option(
        "UNIFORM", "How degrees vary.", values=("UNIFORM", "RANDOM", "POWER_LAW")
    )
    relationship_seed: int | None = option(None, "Makes the graph repeatable.")
    relationship_property: dict[str, Value] = option(
        {}, "`{name, type: 'FIXED', value}` or `{name, type: 'RANDOM', min, max}`."
    )
    orientation: str = option("NATURAL", "The direction to store.", values=ORIENTATIONS)
    aggregation: Value = option(
        "NONE", "How parallel relationships merge.", type="String or Map", parse=read_aggregation
    )
    allow_self_loops: bool = option(False, "Let a relationship end where it starts.")


class PropertyConfig(Config):
    name: str = option(REQUIRED, "The property's key.")
    type: str = option(REQUIRED, "How values are drawn.", values=("FIXED", "RANDOM"))
    value: float | None = option(None, "The value, if FIXED.")
    min: float = option(0.0, "The least value, if RANDOM.")
    max: float = option(1.0, "The bound above the values, if RANDOM.")

    def check(self) -> None:
        if (self.type == "FIXED") != (self.value is not None):
            raise ProcedureError("`relationshipProperty` takes a `value` if, and only if, FIXED.")
        if not 0 <= self.max - self.min < math.inf:
            raise ProcedureError(
                "`relationshipProperty` needs a finite `min` up to a finite `max`."
            )


def _relationships(
    count: int, degree: int, seed: int, config: GenerateConfig, workers: Workers
) -> tuple[Array, Array]:
    skewed = config.relationship_distribution == "POWER_LAW"
    if skewed and count < (2 if config.allow_self_loops else 3):
        raise ProcedureError("POWER_LAW needs at least 3 nodes, or 2 with `allowSelfLoops`.")
    exponent = 1 - (1 + 1 / degree) if skewed else 0.0
    varies = config.relationship_distribution != "UNIFORM"
    degrees, partners = workers.run(
        draw_partners, count, degree, degree // 2, exponent, config.allow_self_loops, seed, varies
    )
    backwards = skewed != (config.orientation == "REVERSE")
    return (partners, owners(degrees)) if backwards else (owners(degrees), partners)


def _properties(
    count: int, seed: int, config: GenerateConfig, workers: Workers
) -> dict[str, RelationshipProperty]:
    own = (
        PropertyConfig.parse(config.relationship_property) if config.relationship_property else None
    )
    way = config.aggregation
    if isinstance(way, dict):
        require_known(way, [own.name] if own else [], "`aggregation` names unknown properties")
        way = next(iter(way.values()), "NONE")
    if own is None:
        return {}
    if way == "COUNT" or own.value is not None:
        values = np.full(count, 1.0 if way == "COUNT" else own.value)
    else:
        values = own.min + (own.max - own.min) * workers.run(draw_fractions, count, seed)
    return {own.name: RelationshipProperty(values, aggregation=way.replace("DEFAULT", "NONE"))}


@procedure(
    _NAME,
    "graphName: String, nodeCount: Integer, averageDegree: Integer, configuration: Map = {}",
    "name: String, nodes: Integer, relationships: Integer, generateMillis: Integer, "
    "relationshipSeed: Integer, averageDegree: Float, relationshipDistribution: String, "
    "relationshipProperty: Map",
    access="catalog",
    details=Details(GenerateConfig),
)
def generate(
    context: Context, name: str, count: int | None, degree: int | None, entries: Row | None
) -> Iterator[Row]:
    """Make a random graph with the one type `REL`. It is not in the database.

    UNIFORM gives each node `averageDegree` relationships to targets drawn evenly. RANDOM draws
    each degree from a normal distribution, with a deviation of half the mean, rounded down.
    POWER_LAW draws in-degrees like that, and the k-th node as a source with a chance of about
    1 / k^(1 + 1 / `averageDegree`). A `relationshipSeed` gives GDS's graph.
    """
    started, config = time.perf_counter(), GenerateConfig.parse(entries)
    catalog_of(context).require_free(name)
    if count is None or degree is None or count < 1 or degree < 1:
        raise ProcedureError("`nodeCount` and `averageDegree` must be positive.")
    if count * degree > _MOST:
        raise ProcedureError(f"A graph holds at most {_MOST} nodes or relationships. Ask for less.")
    if count == 1 and not config.allow_self_loops:
        raise ProcedureError("A single node can have only self-loops. Set `allowSelfLoops`.")
    if not config.sudo:
        context.reserve(_BYTES_PER_DRAW * count * degree, _NAME)
    seed = seed_or_default(config.relationship_seed, varies=True)
    workers = workers_for(context, _NAME, config.job_id, config.read_concurrency, 0)
    workers.expect(_STEPS_PER_DRAW * count * degree)
    sources, targets = _relationships(count, degree, seed, config, workers)
    properties = _properties(len(sources), seed, config, workers)
    overall = config.aggregation if isinstance(config.aggregation, str) else "NONE"
    merging = merges(_TYPE, overall, [own.aggregation for own in properties.values()])
    undirected = config.orientation == "UNDIRECTED"
    made = RelationshipSet.described(count, sources, targets, properties, workers, undirected)
    projection = Projection(
        name,
        NodeIds(np.arange(count)),
        {ALL: None},
        {},
        {_TYPE: merged(made) if merging else made},
        config.echo() | {"nodeCount": count, "averageDegree": degree},
        in_database=False,
    )
    catalog_of(context).add(projection)
    yield config.entries() | {
        "name": name,
        "nodes": count,
        "relationships": projection.relationship_count,
        "generateMillis": millis_since(started),
        "averageDegree": float(degree),
    }
