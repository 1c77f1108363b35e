"""`apoc.periodic.iterate` and `commit`."""

from __future__ import annotations

import contextlib
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from minigds import errors
from minigds.cypher import syntax as s
from minigds.cypher.bound import Use
from minigds.cypher.parser.parsing import parse
from minigds.cypher.parser.tokens import unquote_name, words
from minigds.engine.batch import Batch
from minigds.engine.context import Context, Counters
from minigds.io.header import check_header
from minigds.planner.rules.columns import slot_uses
from minigds.procedures.apoc.cypher import execute, statistics, with_variables
from minigds.procedures.apoc.options import ApocConfig
from minigds.registry.config import Details, option
from minigds.registry.procedure import Row, procedure
from minigds.values.arrays import offsets_of
from minigds.values.text import identifier
from minigds.values.types import Value
from minigds.values.vectors import Lists, Maps

ITERATION_COLUMNS = (
    "batches: Integer, total: Integer, timeTaken: Integer, committedOperations: Integer, "
    "failedOperations: Integer, failedBatches: Integer, retries: Integer, errorMessages: Map, "
    "batch: Map, operations: Map"
)
_IN_TURN = "Has no effect: batches run in turn."
_SCHEMA = ("indexes", "constraints")
_NOT_THE_ROWS_FAULT = (
    errors.AccessModeError,
    errors.CypherSyntaxError,
    errors.ParameterMissingError,
    errors.ProcedureNotFoundError,
    errors.StorageError,
    errors.TerminatedError,
    errors.TransactionError,
    errors.UnsupportedError,
)


@dataclass
class _Tally:
    """Of batches, or of rows."""

    total: int = 0
    failed: int = 0
    messages: Counter[str] = field(default_factory=Counter)

    def add(self, count: int, error: errors.Error | None) -> None:
        self.total += count
        if error is not None:
            self.failed += count
            self.messages[error.message] += 1

    def as_map(self) -> dict[str, Value]:
        counts = {"total": self.total, "committed": self.total - self.failed, "failed": self.failed}
        return {**counts, "errors": dict(self.messages)}


class IterateConfig(ApocConfig):
    batch_size: int = option(10_000, "The rows in each transaction.")
    batch_mode: str | None = option(
        None, "How the rows are passed.", values=["BATCH", "SINGLE", "BATCH_SINGLE"]
    )
    iterate_list: bool = option(True, "False stands for `batchMode: 'SINGLE'`.")
    params: dict[str, Value] = option({}, "Parameters for both statements.")
    retries: int = option(0, "How often a batch that fails is tried again.")
    failed_params: int = option(-1, "How many rows of each failed batch to report.")
    parallel: bool = option(False, _IN_TURN)
    concurrency: int = option(1, _IN_TURN)
    planner: str = option("DEFAULT", "Has no effect: there is one planner.")


@procedure(
    "apoc.periodic.iterate",
    "cypherIterate: String, cypherAction: String, config: Map",
    f"{ITERATION_COLUMNS}, wasTerminated: Boolean, failedParams: Map, updateStatistics: Map",
    access="write",
    details=Details(IterateConfig),
)
def iterate(context: Context, source: str, action: str | None, config: Value) -> Iterator[Row]:
    """Run the second statement for the rows of the first, and commit after each batch of them.

    A batch that fails is undone and counted in `errorMessages`, and the rest still run. In an
    explicit transaction nothing is committed before its end, and a failure stops the call.
    """
    started, options = time.monotonic(), IterateConfig.parse(config)
    if options.batch_size < 1:
        raise errors.ProcedureError("batchSize parameter must be > 0.")
    if action is None:
        raise errors.ProcedureError("The second statement is null. Give Cypher as a string.")
    rows = execute(context, source, options.params)
    query, per_row = _statement(action, list(rows.columns), options)
    _check_headers(source, action, rows)
    if context.host.auto_commit:
        context.host.commit_batch()  # so that undoing a batch undoes nothing else
    batches, operations, changes, retries = _Tally(), _Tally(), Counters(), 0
    failed_params: dict[str, Value] = {}
    for batch in rows.pieces(options.batch_size):
        context.job.report("apoc.periodic.iterate", operations.total / rows.size)
        for attempt in range(max(options.retries, 0) + 1):
            retries += attempt > 0
            own = replace(context, counters=Counters())
            runs = _parameters(batch, per_row, operations.total, options.params)
            if (error := _attempt(own, (execute(own, query, run) for run in runs))) is None:
                changes.add(own.counters)
                break
        if error is not None and options.failed_params >= 0:
            kept = batch.slice(0, options.failed_params)
            failed_params[str(batches.total)] = Maps(kept.columns, kept.size).to_list()
        if error is not None:
            context.job.failed_batches.append(error.reason)
        batches.add(1, error)
        operations.add(batch.size, error)
    batches.add(int(not rows.size), None)  # APOC counts one batch where there are no rows
    context.job.report(None, None)
    context.counters.add(changes)
    yield {
        "batches": batches.total,
        "total": operations.total,
        "timeTaken": int(time.monotonic() - started),
        "committedOperations": operations.total - operations.failed,
        "failedOperations": operations.failed,
        "failedBatches": batches.failed,
        "retries": retries,
        "errorMessages": dict(operations.messages),
        "batch": batches.as_map(),
        "operations": operations.as_map(),
        "wasTerminated": False,
        "failedParams": failed_params,
        "updateStatistics": {
            k: n for k, n in statistics(changes).items() if not k.startswith(_SCHEMA)
        },
    }


def _check_headers(source: str, action: str, rows: Batch) -> None:
    """The keys that the action reads from a row of LOAD CSV get its check of the header too."""
    for clause in s.walk(parse(source)) if rows.size else ():
        if isinstance(clause, s.LoadCsv) and clause.headers and clause.variable in rows.columns:
            with contextlib.suppress(errors.CypherSyntaxError):  # running the action reports it
                use = slot_uses(parse(action)).get(clause.variable, Use())
                if isinstance(row := rows.columns[clause.variable].get(0), dict):
                    name = clause.url.value if isinstance(clause.url, s.Constant) else "the file"
                    check_header(name, list(row), use.keys, clause.separator)


def _statement(action: str, columns: list[str], options: IterateConfig) -> tuple[str, bool]:
    """What to run, and whether for each row. An action may bind its own variables."""
    mode = options.batch_mode or ("BATCH" if options.iterate_list else "SINGLE")
    used = {
        unquote_name(word.text[1:]) for word in words(action) if word.kind == "parameter"
    } - options.params.keys()
    if mode == "SINGLE" or not used.isdisjoint(columns):
        return with_variables({name: f"${identifier(name)}" for name in columns}, action), True
    if mode == "BATCH_SINGLE" or "_batch" in used:
        return action, False
    variables = {name: f"_batch.{identifier(name)}" for name in columns}
    return f"UNWIND $_batch AS _batch {with_variables(variables, action)}", False


def _parameters(batch: Batch, per_row: bool, done: int, given: Row) -> Iterator[Row]:
    """For each run of the statement on a batch."""
    rows = Maps(batch.columns, batch.size)
    together = Lists(offsets_of([batch.size]), rows)
    for number, row in enumerate(rows.to_list() if per_row else [{}]):
        yield {**given, **row, "_batch": together, "_count": done + number}


def _attempt(context: Context, work: Iterator[object]) -> errors.Error | None:
    """Do the work of a batch and commit it, or undo it and give the reason."""
    host = context.host
    try:
        for _ in work:
            context.job.check()
        if host.auto_commit:
            host.commit_batch()
    except errors.Error as error:
        if isinstance(error, _NOT_THE_ROWS_FAULT) or not host.auto_commit:
            raise
        host.undo_batch()
        return error
    return None


@procedure(
    "apoc.periodic.commit",
    "statement: String, params: Map = {}",
    "updates: Integer, executions: Integer, runtime: Integer, batches: Integer, "
    "failedBatches: Integer, batchErrors: Map, failedCommits: Integer, commitErrors: Map, "
    "wasTerminated: Boolean",
    access="write",
)
def commit(context: Context, statement: str | None, params: Value) -> Iterator[Row]:
    """Run a statement, which has a LIMIT, and commit it, until the count that it returns is 0."""
    if "limit" not in (statement or "").lower():
        raise errors.ProcedureError("The statement must contain a `limit`.")
    started, counts, updates, batches = time.monotonic(), [0], 0, _Tally()

    def run(own: Context) -> Iterator[None]:
        given = {**(params or {}), "_count": counts[-1], "_total": updates}
        columns = list(execute(own, statement, given).columns.values())
        if len(columns) != 1 or any(type(value) is not int for value in columns[0].to_list()):
            raise errors.ProcedureError("The statement must return one column, of integers.")
        counts.append(sum(columns[0].to_list()))
        yield

    if context.host.auto_commit:
        context.host.commit_batch()  # so that undoing a batch undoes nothing else
    while True:
        own = replace(context, counters=Counters())
        batches.add(1, error := _attempt(own, run(own)))
        if error is not None:
            context.job.failed_batches.append(error.reason)
            break
        context.counters.add(own.counters)
        if counts[-1] <= 0:
            break
        updates += counts[-1]
    yield {
        "updates": updates,
        "executions": batches.total - 1,
        "runtime": int(time.monotonic() - started),
        "batches": batches.total,
        "failedBatches": batches.failed,
        "batchErrors": dict(batches.messages),
        "failedCommits": 0,
        "commitErrors": {},
        "wasTerminated": False,
    }
