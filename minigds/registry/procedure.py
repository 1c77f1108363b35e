"""Declaring procedures, and what they all get from the statement that calls them."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias, TypeVar

from minigds.catalog.catalog import CatalogTransaction
from minigds.catalog.view import GraphView
from minigds.cypher.bound import Use
from minigds.cypher.signatures import parse_columns, parse_parameters
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.engine.library import LIBRARY, Procedure
from minigds.errors import ProcedureError
from minigds.kernels.runtime.workers import Workers
from minigds.registry.config import AlgorithmConfig
from minigds.values.arrays import Array
from minigds.values.types import Value
from minigds.values.vectors import Plain

Row: TypeAlias = Mapping[str, Value]
Wanted: TypeAlias = Mapping[str, Use]
B = TypeVar("B", bound=Callable[..., Iterable[tuple[Array, Batch]] | None])
F = TypeVar("F", bound=Callable[..., Iterable[Row | Batch]])


def procedure(
    name: str, parameters: str, columns: str, *, lazy: bool = False, **options: Any
) -> Callable[[F], F]:
    """Declare a procedure. Parameters and columns are written `name: Type, other: Type`.

    It is called with the Context and all its arguments, and gives rows or batches. A value in a
    row may be a function, which is called only if the query reads that column; one that is absent
    is null. With `lazy`, it also gets the columns that are read, as `wanted`. The options are
    `Procedure`'s fields.
    """

    def declare(body: F) -> F:
        LIBRARY.add(procedure_of(name, parameters, columns, body, lazy=lazy, **options))
        return body

    return declare


def procedure_of(
    name: str,
    parameters: str,
    columns: str,
    body: Callable[..., Iterable[Row | Batch]],
    lazy: bool = False,
    **options: Any,
) -> Procedure:
    def run(context: Context, arguments: list[Value], wanted: Wanted) -> Iterator[Batch]:
        with blamed_on("procedure", name):
            for output in body(context, *arguments, **({"wanted": wanted} if lazy else {})):
                yield output if isinstance(output, Batch) else _batch_of(output, wanted)

    return Procedure(
        name=name,
        parameters=parse_parameters(parameters),
        columns=parse_columns(columns),
        run=run,
        definition=body,
        **{"description": inspect.cleandoc(body.__doc__ or ""), **options},
    )


def batch_form(name: str) -> Callable[[B], B]:
    """Give a declared procedure its `run_batch`, which does the work of many calls at once."""

    def declare(run_batch: B) -> B:
        LIBRARY.add(replace(LIBRARY.own_procedures[name], run_batch=run_batch), replace=True)
        return run_batch

    return declare


def _batch_of(row: Row, wanted: Wanted) -> Batch:
    values = {key: row.get(key) for key in wanted}
    return Batch(1, {key: Plain([v() if callable(v) else v]) for key, v in values.items()})


@contextlib.contextmanager
def blamed_on(kind: str, name: str) -> Iterator[None]:
    """Start a refusal with the words that Neo4j's clients look for."""
    try:
        yield
    except ProcedureError as error:
        if not error.reason.startswith("Failed to invoke"):
            error.reason = f"Failed to invoke {kind} `{name}`: Caused by: {error.reason}"
        raise


def catalog_of(context: Context) -> CatalogTransaction:
    return context.host.catalog


def workers_for(
    context: Context, task: str, job_id: str | None, concurrency: int, work: float
) -> Workers:
    """Threads for a job of about `work` steps, which report to the statement and stop with it."""
    job = context.job
    job.id = job_id
    return Workers(
        concurrency, work, lambda note, done: job.report(f"{task} ({note})" if note else task, done)
    )


def job_view(context: Context, task: str, name: str, config: AlgorithmConfig) -> GraphView:
    projection = context.host.catalog.get(name)
    work = projection.node_count + projection.relationship_count
    workers = workers_for(context, task, config.job_id, config.concurrency, work)
    return GraphView(projection, workers, config.node_labels, config.relationship_types)
