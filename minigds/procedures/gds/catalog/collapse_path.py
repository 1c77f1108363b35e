"""`gds.collapsePath`: one relationship in place of each walk that follows a template."""

from __future__ import annotations

import time
from collections.abc import Iterator

import numpy as np

from minigds.catalog.csr import Csr, chain
from minigds.catalog.view import GraphView
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.kernels.catalog.sparse_product import masked_product
from minigds.procedures.gds.catalog.common import require_name
from minigds.procedures.gds.catalog.orientation import MILLIS, NEW_TYPE, PARAMETERS, report
from minigds.registry.config import REQUIRED, AlgorithmConfig, Details, option, require_known
from minigds.registry.outcomes import add_relationships
from minigds.registry.procedure import Row, job_view, procedure
from minigds.values.arrays import NO_ROWS, offsets_of

_TASK = "gds.collapsePath"
_BYTES_PER_PAIR = 32


class CollapseConfig(AlgorithmConfig):
    path_templates: list[list[str]] = option(REQUIRED, "Sequences of types to follow.")
    mutate_relationship_type: str = option(REQUIRED, NEW_TYPE)
    allow_self_loops: bool = option(False, "Keep the paths that end where they began.")

    def check(self) -> None:
        super().check()
        if not self.path_templates or not all(self.path_templates):
            raise ProcedureError("`pathTemplates` needs lists of types, as in [['A', 'B']].")


@procedure(
    "gds.collapsePath.mutate",
    PARAMETERS,
    f"{MILLIS}, relationshipsWritten: Integer, configuration: Map",
    access="catalog",
    details=Details(CollapseConfig),
)
def collapse_path(context: Context, name: str, entries: Row | None) -> Iterator[Row]:
    """Join each node to those that a breadth-first search along a sequence of types ends on.

    A node that an earlier step reached is not reached again, nor is the start unless
    `allowSelfLoops`. Each template adds one directed relationship for each such pair.
    """
    started, config = time.perf_counter(), CollapseConfig.parse(entries)
    graph = job_view(context, _TASK, name, config)
    projection, workers = graph.projection, graph.workers
    require_name(config.mutate_relationship_type, "mutateRelationshipType")
    projection.require_new_type(config.mutate_relationship_type)
    steps = {}
    for own in {own for template in config.path_templates for own in template}:
        require_known([own], graph.types, "`pathTemplates` names a type that is not selected")
        steps[own] = GraphView(projection, workers, config.node_labels, [own]).csr()
    sources, targets, held = [], [], 0

    def follow(reached: Csr, step: Csr, seen: Csr) -> Csr:
        """The product in pieces, so that one too large is refused before it is all made."""
        pieces, size = [(NO_ROWS, reached.targets[:0])], held + len(seen.targets)
        for piece in masked_product(reached.adjacency, step.adjacency, seen.adjacency, workers):
            pieces.append(piece)
            size += len(piece[1])
            if not config.sudo:
                context.reserve(size * _BYTES_PER_PAIR, _TASK)
        lengths, nodes = map(np.concatenate, zip(*pieces, strict=True))
        return Csr(offsets_of(lengths), nodes)

    count = graph.node_count
    for template in config.path_templates:
        reached = Csr(np.arange(count + 1), np.arange(count, dtype=np.uint32))
        levels = [] if config.allow_self_loops else [reached]
        for own in template:
            reached = follow(reached, steps[own], chain(levels, count, workers))
            levels.append(reached)
        sources.append(reached.sources())
        targets.append(reached.targets)
        held += len(sources[-1])
    ends = np.concatenate(sources), np.concatenate(targets)
    add_relationships(context, graph, config.mutate_relationship_type, *ends, {})
    yield report(started, config, relationshipsWritten=held)
