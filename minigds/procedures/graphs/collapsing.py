"""`gds.collapsePath`: one relationship in place of each walk that follows a template."""

from __future__ import annotations

import time
from collections.abc import Iterator

import numpy as np

from minigds.catalog.view import GraphView
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.kernels.adjacency import sources_of
from minigds.kernels.composition import step_on
from minigds.procedures.config import REQUIRED, AlgorithmConfig, Details, option
from minigds.procedures.graphs.common import job_view, require_known, require_name
from minigds.procedures.graphs.reshaping import MILLIS, NEW_TYPE, PARAMETERS, report
from minigds.procedures.outcomes import add_relationships
from minigds.procedures.registry import Row, procedure
from minigds.values.arrays import NO_ROWS, Array, offsets_of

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
    """Join the two ends of every walk that follows a sequence of types.

    Each template adds one directed relationship for each pair of nodes, however many walks it has.
    """
    started, config = time.perf_counter(), CollapseConfig.parse(entries)
    graph = job_view(context, _TASK, name, config)
    projection, workers = graph.projection, graph.workers
    require_name(config.mutate_relationship_type, "mutateRelationshipType")
    projection.require_new_type(config.mutate_relationship_type)
    steps = {}
    for own in {own for template in config.path_templates for own in template}:
        require_known([own], graph.types, "`pathTemplates` names a type that is not selected")
        csr = GraphView(projection, workers, config.node_labels, [own]).csr()
        steps[own] = csr.offsets, csr.targets
    sources, targets, held = [], [], 0

    def follow(reached: tuple[Array, Array], step: tuple[Array, Array]) -> tuple[Array, Array]:
        """The product in pieces, so that one too large is refused before it is all made."""
        pieces, size = [(NO_ROWS, reached[1][:0])], held
        for piece in step_on(reached, step, workers):
            pieces.append(piece)
            size += len(piece[1])
            if not config.sudo:
                context.reserve(size * _BYTES_PER_PAIR, _TASK)
        lengths, nodes = map(np.concatenate, zip(*pieces, strict=True))
        return offsets_of(lengths), nodes

    for template in config.path_templates:
        reached = np.arange(graph.node_count + 1), np.arange(graph.node_count, dtype=np.uint32)
        for own in template:
            reached = follow(reached, steps[own])
        starts = sources_of(reached[0])
        kept = np.s_[:] if config.allow_self_loops else starts != reached[1]
        sources.append(starts[kept])
        targets.append(reached[1][kept])
        held += len(sources[-1])
    ends = np.concatenate(sources), np.concatenate(targets)
    add_relationships(context, graph, config.mutate_relationship_type, *ends, {})
    yield report(started, config, relationshipsWritten=held)
