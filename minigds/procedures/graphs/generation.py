"""Random graphs, made straight in the catalog."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator

import numpy as np

from minigds.catalog.parallel import merged, merges
from minigds.catalog.projection import (
    ALL,
    NodeIds,
    Projection,
    RelationshipProperty,
    RelationshipSet,
)
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.kernels.randomness import random_below, random_fraction, seed_key
from minigds.procedures.config import REQUIRED, Config, Details, option
from minigds.procedures.graphs.common import LoadingConfig, millis_since, require_known
from minigds.procedures.graphs.mappings import ORIENTATIONS
from minigds.procedures.graphs.reshaping import read_aggregation
from minigds.procedures.registry import Row, catalog_of, procedure, workers_for
from minigds.values.arrays import Array, owners
from minigds.values.types import Value

_NAME = "gds.graph.generate"
_TYPE = "REL"
_MOST = 2**31 - 1  # nodes or relationships
_BYTES_PER_DRAW = 64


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
    count: int, degree: int, seed: int, config: GenerateConfig
) -> tuple[Array, Array]:
    degrees = np.full(count, degree)
    if config.relationship_distribution != "UNIFORM":
        radius, angle = (random_fraction(seed_key(seed, n), np.arange(count)) for n in (1, 2))
        normal = np.sqrt(-2 * np.log1p(-radius)) * np.cos(2 * np.pi * angle)  # Box and Muller
        degrees = np.rint(degree * (1 + normal / 2)).clip(0, 2 * degree).astype(np.int64)
    sources = owners(degrees)
    draws = np.arange(len(sources))
    if config.relationship_distribution == "POWER_LAW":
        ranks = (count + 1.0) ** random_fraction(seed_key(seed, 3), draws)
        targets = np.minimum(ranks.astype(np.int64), count) - 1
    else:
        targets = random_below(seed_key(seed, 3), draws, count)
    if not config.allow_self_loops:
        loops = np.flatnonzero(sources == targets)
        steps = 1 + random_below(seed_key(seed, 4), loops, max(count - 1, 1))
        targets[loops] = (targets[loops] + steps) % count
    return (targets, sources) if config.orientation == "REVERSE" else (sources, targets)


def _properties(count: int, seed: int, config: GenerateConfig) -> dict[str, RelationshipProperty]:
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
        values = own.min + (own.max - own.min) * random_fraction(
            seed_key(seed, 5), np.arange(count)
        )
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
    each degree from a normal distribution, with a deviation of half the mean. POWER_LAW does too,
    and draws the k-th node as a target with a chance of about 1 / k.
    """
    started, config = time.perf_counter(), GenerateConfig.parse(entries)
    catalog_of(context).require_free(name)
    if count is None or degree is None or count < 1 or degree < 0:
        raise ProcedureError("`nodeCount` must be at least 1, and `averageDegree` at least 0.")
    if count * max(degree, 1) > _MOST:
        raise ProcedureError(f"A graph holds at most {_MOST} nodes or relationships. Ask for less.")
    if count == 1 and degree and not config.allow_self_loops:
        raise ProcedureError("A single node can have only self-loops. Set `allowSelfLoops`.")
    if not config.sudo:
        context.reserve(_BYTES_PER_DRAW * count * max(degree, 1), _NAME)
    seed = int(seed_key(config.relationship_seed, varies=True))
    sources, targets = _relationships(count, degree, seed, config)
    properties = _properties(len(sources), seed, config)
    overall = config.aggregation if isinstance(config.aggregation, str) else "NONE"
    merging = merges(_TYPE, overall, [own.aggregation for own in properties.values()])
    workers = workers_for(context, _NAME, config.job_id, config.read_concurrency, 0)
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
    yield config.echo() | {
        "name": name,
        "nodes": count,
        "relationships": projection.relationship_count,
        "generateMillis": millis_since(started),
        "averageDegree": float(degree),
    }
