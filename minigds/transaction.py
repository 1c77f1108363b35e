"""Transactions: running statements against one snapshot, and committing store and catalog."""

from __future__ import annotations

import functools
import itertools
import math
import threading
import time
import weakref
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from types import TracebackType
from typing import Self, TypeAlias

from minigds.catalog.catalog import Catalog, CatalogTransaction
from minigds.engine.batch import Batch
from minigds.engine.context import Context, Counters
from minigds.engine.plan_cache import PlanCache
from minigds.engine.read_validation import Execution, ReadLog
from minigds.engine.result_size import Allowance, admit
from minigds.engine.statement import Statement
from minigds.errors import (
    AccessModeError,
    ArgumentError,
    EntityNotFoundError,
    LimitError,
    OutdatedError,
    TerminatedError,
    TransactionError,
)
from minigds.jobs import Job, Settings
from minigds.procedures import library
from minigds.result import Result, Summary
from minigds.store.file.database_file import closed_error
from minigds.store.graph import Graph, Reads
from minigds.store.store import Store, StoreTransaction
from minigds.values.entities import Origin
from minigds.values.python import from_python
from minigds.values.types import Value

_Answer: TypeAlias = "tuple[Batch, str | None, Allowance]"  # the rows, and the plan if asked for


_BUILT_IN_PLANS = PlanCache(library())  # serves every database that has no names of its own


@dataclass
class Shared:
    """What all the transactions of one database share."""

    store: Store
    settings: Settings
    read_only: bool
    import_dir_named: bool = False  # else it is merely the working directory
    catalog: Catalog = field(default_factory=Catalog)
    jobs: set[Job] = field(default_factory=set)
    ended_jobs: deque[Job] = field(default_factory=lambda: deque(maxlen=100))
    transactions: dict[int, weakref.ref[Transaction]] = field(default_factory=dict)  # the open ones
    numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))
    closed: bool = False
    plans: PlanCache = _BUILT_IN_PLANS

    def prepare(self, query: str, settings: Settings | None = None) -> Statement:
        require_text(query)
        try:
            return self.plans.statement(query, (settings or self.settings).optimise)
        except RecursionError:
            raise _too_deep() from None


def require_text(query: object) -> None:
    if not isinstance(query, str):
        raise ArgumentError(f"A query must be a string, not {type(query).__name__}.")


def all_parameters(
    parameters: Mapping[str, object] | None, named: Mapping[str, object]
) -> Mapping[str, object]:
    if parameters is None:
        return named
    if not isinstance(parameters, (dict, Mapping)):
        raise ArgumentError(f"The parameters must be a dict, not {type(parameters).__name__}.")
    return {**parameters, **named} if named else parameters


def _too_deep() -> LimitError:
    return LimitError("The query, or a value in it, is nested too deeply. Split it up with WITH.")


class Transaction:
    """Commits at the end of a `with` block, or rolls back if the block raises.

    A statement that fails undoes its own changes, and leaves the transaction open.

    One that is `deferred` uses optimistic concurrency control: it takes the write lock only at its
    first write, and validates then that each earlier statement would still give the same answer.
    """

    def __init__(
        self,
        shared: Shared,
        writable: bool,
        settings: Settings | None = None,
        auto_commit: bool = False,
        deferred: bool = False,
        job: Job | None = None,
        restartable: bool = False,
    ) -> None:
        self._store: StoreTransaction | None = None
        if shared.closed:
            raise closed_error()
        self._shared = shared
        self._settings = settings or shared.settings
        self._writable = writable and not shared.read_only
        self._busy = threading.RLock()
        self._aborted = self._showed_new_ids = self.committed_batches = False
        self._read_log = ReadLog() if deferred and self._writable else None
        self.number, self.terminated = next(shared.numbers), False
        self.running: Context | None = None
        self.auto_commit = auto_commit
        self.read_only = shared.read_only
        self.jobs = shared.jobs
        self.ended_jobs = shared.ended_jobs
        self.started_ns = time.time_ns()
        self._check_job = (job or Job()).check
        self._begin(self._writable and not deferred, restartable)

    @property
    def path(self) -> Path | None:
        """Of the database's file."""
        file = self._shared.store.file
        return file.path if file else None

    def _begin(self, locked: bool, restartable: bool = False) -> None:
        try:
            self._store = StoreTransaction(self._shared.store, self._check_job)
            self._use(self._store.begin(locked, restartable=restartable))
            self.catalog = CatalogTransaction(self._shared.catalog)
            self._shared.transactions[self.number] = weakref.ref(self)
        except BaseException:
            self.rollback()
            raise

    def _use(self, graph: Graph) -> None:
        self.graph, state = graph, graph.base
        identity = self._shared.store.identity
        self.origin = Origin(identity, state.next_node_id, state.next_relationship_id)

    def take_write_lock(self, job: Job) -> None:
        """Take the write lock, move to the latest snapshot, and validate what was read so far."""
        with self._busy:
            reading, earlier, catalog = self._require_open(), self.graph, self.catalog
            if self._read_log is None:
                return

            def run_again(execution: Execution) -> Batch:
                return self._answer(execution[0], self._context(execution, job))[0]

            writing = StoreTransaction(self._shared.store, job.check)
            try:
                self._use(writing.begin(writable=True))
                self.catalog = CatalogTransaction(self._shared.catalog)  # to be thrown away
                if not self._read_log.validate(earlier, self.graph, run_again):
                    raise OutdatedError(
                        "Another transaction changed what this one read. Run it again."
                    )
            except BaseException:
                self._use(earlier)
                writing.close()
                raise
            finally:
                self.catalog = catalog
            self._store, self._read_log = writing, None
            reading.close()

    def run(
        self, query: str, parameters: Mapping[str, object] | None = None, **named: object
    ) -> Result:
        statement = self._shared.prepare(query, self._settings)
        return self.run_prepared(statement, all_parameters(parameters, named))

    def run_prepared(
        self, statement: Statement, parameters: Mapping[str, object], job: Job | None = None
    ) -> Result:
        """Run a statement under a job, through which another thread can watch or cancel it."""
        started, job, settings = time.perf_counter(), job or Job(), self._settings
        if settings.timeout is not None:
            job.deadline = min(time.monotonic() + settings.timeout, job.deadline or math.inf)
        with self._busy:
            self._require_open()
            self._check_access(statement, self._writable, self.auto_commit)
            if statement.writes and self._read_log is not None:
                self.take_write_lock(job)
            execution = (statement, self._values(statement, parameters), time.time_ns())
            context = self._context(execution, job)
            self.jobs.add(job)
            self.running = context
            try:
                if self._read_log is None:
                    rows, plan, allowance = self._answer(statement, context)
                else:
                    rows, plan, allowance = self._logged_answer(statement, context, execution)
                self._showed_new_ids |= statement.writes and bool(rows.columns)
                self._finish_statement()
                job.status = "FINISHED"
            except BaseException as error:
                self.undo_batch()
                job.status = "CANCELED" if job.cancelled else "FAILED"
                if isinstance(error, RecursionError):
                    raise _too_deep() from None
                if isinstance(error, MemoryError):
                    raise LimitError(
                        "The machine ran out of memory. Ask for less at once."
                    ) from None
                raise
            finally:
                self.running = None
                self.jobs.discard(job)
                if self.terminated:
                    self.rollback()
                if job.id is not None:
                    self.ended_jobs.append(job.as_ended())
        access, profiled = statement.plan.access, statement.plan.mode == "PROFILE"
        seconds = time.perf_counter() - started
        summary = Summary(statement.text, context.counters, access, seconds, plan, profiled)
        return Result(rows, summary, allowance)

    def _values(self, statement: Statement, parameters: Mapping[str, object]) -> dict[str, Value]:
        values = {}
        for name, value in parameters.items():
            try:
                values[name] = from_python(value, self.origin)
            except EntityNotFoundError:
                if name in statement.plan.parameters:  # a shell passes all that it has
                    raise
            except RecursionError:
                raise _too_deep() from None
        return values

    def _answer(self, statement: Statement, context: Context) -> _Answer:
        rows, plan = statement.run_as_asked(context)
        return rows, plan, admit(context, rows, self.origin)

    def _logged_answer(
        self, statement: Statement, context: Context, execution: Execution
    ) -> _Answer:
        assert self._read_log is not None
        reads = self.graph.reads = Reads()
        projections, rows = self.catalog.graphs, None
        try:
            answer = self._answer(statement, context)
            if self.catalog.graphs is projections:  # else it has read more than its rows show
                rows = answer[0]
            return answer
        finally:
            self._read_log.record(execution, reads, rows)

    def _context(self, execution: Execution, job: Job) -> Context:
        statement, values, time_ns = execution
        known = self._shared.plans.library
        return Context(
            self._settings, job, self, known, statement.text, values, Counters(), time_ns
        )

    def _check_access(self, statement: Statement, writable: bool, may_commit: bool) -> None:
        if statement.writes and not writable:
            file, where = self._shared.store.file, "Use a transaction that may write."
            if file is not None and not file.may_write:
                where = f"{file.path} or its folder cannot be written, so it is open read-only."
            elif self._shared.read_only:
                where = "The database is open read-only."
            raise AccessModeError(f"Writing in read access mode not allowed. {where}")
        if statement.plan.in_transactions and not may_commit:
            raise TransactionError(
                "`CALL { ... } IN TRANSACTIONS` can only be executed in an implicit transaction. "
                "Run it outside this one, with `run`."
            )

    def _finish_statement(self) -> None:
        self.graph.finish_statement()
        self.catalog.finish_statement()

    def commit(self) -> None:
        with self._busy:
            store = self._require_open()
            try:
                self.catalog.commit(functools.partial(store.commit, self.graph))
                self.origin.committed = True
            finally:
                self.rollback()

    def rollback(self) -> None:
        with self._busy:
            if self._store is not None:
                self._release(self._store)
                self._store = None

    close = rollback

    def _release(self, store: StoreTransaction) -> None:
        self._shared.transactions.pop(self.number, None)
        if self._showed_new_ids and not self.auto_commit:
            # A caller may still hold the rolled-back ids, so they must not be given out again.
            self._showed_new_ids = False
            if not self.origin.committed:
                state = self.graph.state
                self._shared.store.ids_shown = (state.next_node_id, state.next_relationship_id)
        store.close()

    def abort(self) -> None:
        """Roll back because the database is closing. The owner's `commit` will then raise."""
        with self._busy:
            self._aborted |= self._store is not None and self._writable
            self.rollback()

    def terminate(self) -> None:
        self.terminated = True
        if (running := self.running) is not None:
            running.job.cancel()
        elif self._busy.acquire(blocking=False):  # else its owner is about to notice
            try:
                self.rollback()
            finally:
                self._busy.release()

    def closed(self) -> bool:
        return self._store is None

    def _require_open(self) -> StoreTransaction:
        if self._shared.closed:
            self.abort()
        if self.terminated:
            self.rollback()
            raise TerminatedError("The transaction has been terminated, and was rolled back.")
        if self._aborted:
            raise TransactionError("The database was closed, so the transaction was rolled back.")
        if self._store is None:
            raise TransactionError("The transaction has ended. Start a new one.")
        self._shared.store.require_open()
        return self._store

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        try:
            if kind is None and (self._store is not None or self._aborted or self.terminated):
                self.commit()
        finally:
            self.rollback()

    def __del__(self) -> None:
        if self._store is not None:  # abandoned: it must not keep other writers out
            self._release(self._store)

    # What a running statement may ask of its transaction

    def open_transactions(self) -> list[Transaction]:
        found = (reference() for reference in self._shared.transactions.copy().values())
        return [transaction for transaction in found if transaction is not None]

    def clear_plans(self) -> int:
        return self._shared.plans.clear()

    def commit_batch(self) -> None:
        self._finish_statement()
        self.commit()
        self.committed_batches = True
        self._begin(self._writable)

    def undo_batch(self) -> None:
        self.graph.undo_statement()
        self.catalog.undo_statement()

    def execute(
        self, query: str, parameters: Mapping[str, Value], parent: Context, read_only: bool
    ) -> Batch:
        statement = self._shared.prepare(query, parent.settings)
        self._check_access(statement, self._writable and not read_only, may_commit=False)
        return statement.run_as_asked(replace(parent, query=query, parameters=parameters))[0]
