"""Transactions: running statements against one snapshot, and committing store and catalog."""

from __future__ import annotations

import functools
import math
import threading
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from types import TracebackType
from typing import Self

from minigds.catalog.catalog import Catalog, CatalogTransaction
from minigds.engine.batch import Batch
from minigds.engine.context import Context, Counters, Job, Settings
from minigds.engine.materialise import materialise
from minigds.engine.statement import Statement
from minigds.errors import (
    AccessModeError,
    ArgumentError,
    LimitError,
    OutdatedError,
    TransactionError,
)
from minigds.procedures import library
from minigds.result import Result, Summary
from minigds.store.graph import Graph
from minigds.store.store import Store, StoreTransaction
from minigds.values.python import from_python
from minigds.values.types import Value

_LONGEST_CACHED_QUERY = 20_000


@dataclass
class Shared:
    """What all the transactions of one database share."""

    store: Store
    settings: Settings
    read_only: bool
    catalog: Catalog = field(default_factory=Catalog)
    jobs: set[Job] = field(default_factory=set)
    ended_jobs: deque[Job] = field(default_factory=lambda: deque(maxlen=100))
    closed: bool = False


@functools.lru_cache(maxsize=512)
def _cached_statement(text: str, optimise: bool) -> Statement:
    return Statement(from_python(text), library(), optimise)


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


def prepare(query: str, settings: Settings) -> Statement:
    require_text(query)
    compile_text = (
        _cached_statement if len(query) < _LONGEST_CACHED_QUERY else _cached_statement.__wrapped__
    )
    try:
        return compile_text(query, settings.optimise)
    except RecursionError:
        raise _too_deep() from None


def _too_deep() -> LimitError:
    return LimitError("The query, or a value in it, is nested too deeply. Split it up with WITH.")


class Transaction:
    """Commits at the end of a `with` block, or rolls back if the block raises.

    A statement that fails undoes its own changes, and leaves the transaction open.

    One that is `deferred` takes the write lock only at its first write, and fails then if what it
    has read has since changed.
    """

    def __init__(
        self,
        shared: Shared,
        writable: bool,
        settings: Settings | None = None,
        auto_commit: bool = False,
        deferred: bool = False,
        job: Job | None = None,
    ) -> None:
        self._store: StoreTransaction | None = None
        if shared.closed:
            raise TransactionError("The database is closed. Call connect() again.")
        self._shared = shared
        self._settings = settings or shared.settings
        self._writable = writable and not shared.read_only
        self._busy = threading.RLock()
        self._aborted = False
        self.auto_commit = auto_commit
        self.read_only = shared.read_only
        self.jobs = shared.jobs
        self.ended_jobs = shared.ended_jobs
        self.started_ns = time.time_ns()
        self._check_job = (job or Job()).check
        self._begin(self._writable and not deferred)

    def _begin(self, locked: bool) -> None:
        try:
            self._store = StoreTransaction(self._shared.store, self._check_job)
            self.graph: Graph = self._store.begin(locked)
            self.catalog = CatalogTransaction(self._shared.catalog)
        except BaseException:
            self.rollback()
            raise

    def _take_write_lock(self, reading: StoreTransaction, job: Job) -> None:
        writing = StoreTransaction(self._shared.store, job.check)
        try:
            if not (graph := writing.begin(writable=True)).agrees_with(self.graph):
                raise OutdatedError("Another transaction changed what this one read. Run it again.")
        except BaseException:
            writing.close()
            raise
        self._store, self.graph = writing, graph
        reading.close()

    def run(
        self, query: str, parameters: Mapping[str, object] | None = None, **named: object
    ) -> Result:
        return self.run_prepared(prepare(query, self._settings), all_parameters(parameters, named))

    def run_prepared(
        self, statement: Statement, parameters: Mapping[str, object], job: Job | None = None
    ) -> Result:
        """Run a statement under a job, through which another thread can watch or cancel it."""
        started, job, settings = time.perf_counter(), job or Job(), self._settings
        if settings.timeout is not None:
            job.deadline = min(time.monotonic() + settings.timeout, job.deadline or math.inf)
        with self._busy:
            store = self._require_open()
            self._check_access(statement, self._writable, self.auto_commit)
            if statement.writes and not self.graph.writable:
                self._take_write_lock(store, job)
            self.jobs.add(job)
            try:
                values = {name: from_python(value) for name, value in parameters.items()}
                context = Context(
                    self,
                    library(),
                    settings,
                    statement.text,
                    values,
                    job,
                    Counters(),
                    time.time_ns(),
                )
                rows, plan = statement.run_as_asked(context)
                for name, vector in rows.columns.items():
                    rows.columns[name] = materialise(self.graph, vector)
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
                self.jobs.discard(job)
                if job.id is not None:
                    self.ended_jobs.append(job.as_ended())
        access, profiled = statement.plan.access, statement.plan.mode == "PROFILE"
        seconds = time.perf_counter() - started
        return Result(
            rows, Summary(statement.text, context.counters, access, seconds, plan, profiled)
        )

    def _check_access(self, statement: Statement, writable: bool, may_commit: bool) -> None:
        if statement.writes and not writable:
            where = (
                "The database is open read-only."
                if self._shared.read_only
                else "Use a transaction that may write."
            )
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
            finally:
                self.rollback()

    def rollback(self) -> None:
        with self._busy:
            if self._store is not None:
                self._store.close()
                self._store = None

    close = rollback

    def abort(self) -> None:
        """Roll back behind the owner's back, who must not then take it for committed."""
        with self._busy:
            self._aborted |= self._store is not None and self._writable
            self.rollback()

    def closed(self) -> bool:
        return self._store is None

    def _require_open(self) -> StoreTransaction:
        if self._shared.closed:
            self.abort()
        if self._aborted:
            raise TransactionError("The database was closed, so the transaction was rolled back.")
        if self._store is None:
            raise TransactionError("The transaction has ended. Start a new one.")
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
            if kind is None and (self._store is not None or self._aborted):
                self.commit()
        finally:
            self.rollback()

    def __del__(self) -> None:
        if self._store is not None:  # abandoned: it must not keep other writers out
            self._store.close()

    # What a running statement may ask of its transaction

    def commit_batch(self) -> None:
        self._finish_statement()
        self.commit()
        self._begin(self._writable)

    def undo_batch(self) -> None:
        self.graph.undo_statement()
        self.catalog.undo_statement()

    def execute(
        self, query: str, parameters: Mapping[str, Value], parent: Context, read_only: bool
    ) -> Batch:
        statement = prepare(query, parent.settings)
        self._check_access(statement, self._writable and not read_only, may_commit=False)
        return statement.run_as_asked(replace(parent, query=query, parameters=parameters))[0]
