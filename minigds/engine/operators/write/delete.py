"""DELETE and DETACH DELETE."""

from __future__ import annotations

import numpy as np

from minigds.engine.batch import Batch, compact
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import split_entities
from minigds.engine.operators.write.create import log_relationships
from minigds.engine.operators.write.eager import eagerly
from minigds.engine.write_log import Access, WriteLog, entity_keys
from minigds.planner import plan as p
from minigds.planner.effects import Effect
from minigds.store.graph import Graph
from minigds.store.state import SOURCES, TARGETS, TYPES
from minigds.values.arrays import Array, Rows, as_array
from minigds.values.paths import Paths
from minigds.values.types import NodeRef, PathRef
from minigds.values.vectors import Constant, Plain, Vector


@compiles(p.Delete)
def _delete(step: p.Delete, compiler: Compiler) -> Operator:
    subjects = [compiler.expression(subject) for subject in step.subjects]

    def write(batch: Batch, context: Context) -> list[Batch]:
        log = context.write_log
        for vector in [subject(batch, context) for subject in subjects]:
            entities, lengths = _without_paths(vector)
            outer_rows = log.outer_rows(batch).repeat(lengths) if log else None
            for reference, rows, ids in split_entities(entities, "DELETE"):
                own = None if outer_rows is None else outer_rows[rows]
                if reference is NodeRef:
                    delete_nodes(ids, step.detach, own, context)
                else:
                    delete_relationships(ids, own, context)
        return [batch]

    return eagerly(write, compiler)


def _without_paths(vector: Vector) -> tuple[Vector, list[int] | int]:
    """The relationships and nodes of each path in its place, and how many items each row gives."""
    if not isinstance(vector, Plain | Constant | Paths):
        return vector, 1
    parts = [
        v.relationships + v.nodes if isinstance(v, PathRef) else (v,) for v in vector.to_list()
    ]
    return Plain([entity for part in parts for entity in part]), list(map(len, parts))


def delete_nodes(ids: Rows, detach: bool, outer_rows: Array | None, context: Context) -> None:
    """`outer_rows` is for the write log, if there is one."""
    graph, log = context.graph, context.write_log
    attached = compact(graph.relationships_of(ids)) if detach or log else []
    if log and outer_rows is not None:
        log.writes.append(Access(Effect("deleted"), entity_keys(ids, True), outer_rows))
        if len(attached):  # each belongs to the first row that deletes either end
            nodes, firsts = np.unique(ids, return_index=True)
            ends = np.array([graph.ends(key, attached) for key in (SOURCES, TARGETS)])
            at = nodes.searchsorted(ends).clip(max=len(nodes) - 1)
            rows = np.where(nodes[at] == ends, firsts[at], len(ids)).min(axis=0)
            _log_deleted_relationships(attached, outer_rows[rows], graph, log)
    if detach:
        context.counters.relationships_deleted += graph.delete_relationships(attached)
    context.counters.nodes_deleted += graph.delete_nodes(ids)


def delete_relationships(ids: Rows, outer_rows: Array | None, context: Context) -> None:
    if context.write_log and outer_rows is not None:
        _log_deleted_relationships(ids, outer_rows, context.graph, context.write_log)
    context.counters.relationships_deleted += context.graph.delete_relationships(ids)


def _log_deleted_relationships(ids: Rows, outer_rows: Array, graph: Graph, log: WriteLog) -> None:
    log.writes.append(Access(Effect("deleted"), entity_keys(ids, False), outer_rows))
    codes, sources, targets = (as_array(graph.ends(key, ids)) for key in (TYPES, SOURCES, TARGETS))
    for code in np.unique(codes[codes >= 0]).tolist():
        own = codes == code
        name = graph.type_names()[code]
        log_relationships(name, sources[own], targets[own], outer_rows[own], log)
