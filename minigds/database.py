"""`connect` and `Database`: the one way in, which every front end uses."""

from __future__ import annotations

import functools
import numbers
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from minigds.cypher.parser.tokens import split_script
from minigds.engine.library import Function, Procedure
from minigds.engine.plan_cache import PlanCache
from minigds.engine.statement import Statement
from minigds.errors import ArgumentError, Error
from minigds.jobs import Job, Settings
from minigds.procedures import library
from minigds.result import Result
from minigds.store import backup
from minigds.store.checking import Checked, check
from minigds.store.store import SnapshotMissed, Store
from minigds.transaction import Shared, Transaction, all_parameters, require_text

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from minigds.drawing.picture import Picture
    from minigds.exchange.report import Report
    from minigds.values.arrays import Array

F = TypeVar("F", bound=Callable[..., Any])

_MEMORY_SHARE = 0.75


def connect(
    path: str | os.PathLike[str] | None = None,
    *,
    import_dir: str | os.PathLike[str] | None = None,
    export_dir: str | os.PathLike[str] | None = None,
    read_only: bool = False,
    memory_limit: int | None = None,
    timeout: float | None = None,
    lock_timeout: float = 10.0,
) -> Database:
    """Open the database in a file, creating it if need be. With no path it lives in memory.

    Queries read files only inside `import_dir`, by default the working directory, and write
    them only inside `export_dir`, by default nowhere. A statement may hold `memory_limit` bytes and
    run for `timeout` seconds. A writer waits `lock_timeout` seconds for another to finish.
    """
    if memory_limit is not None:
        _require_amount("memory_limit", memory_limit, "bytes")
    if timeout is not None:
        _require_amount("timeout", timeout, "seconds")
    if lock_timeout != 0:
        _require_amount("lock_timeout", lock_timeout, "seconds")
    if read_only not in (True, False):
        raise ArgumentError(f"`read_only` must be True or False, not {read_only!r}.")
    settings = Settings(
        import_dir=_folder("import", import_dir or "."),
        export_dir=None if export_dir is None else _folder("export", export_dir),
        memory_limit=memory_limit or _default_memory_limit(),
        timeout=timeout,
    )
    file = None if path in (None, ":memory:") else _path("path", path)
    store = Store(file, read_only, lock_timeout)
    unwritable = store.file is not None and not store.file.may_write
    return Database(Shared(store, settings, read_only or unwritable, import_dir is not None))


def restore(copy: str | os.PathLike[str], path: str | os.PathLike[str]) -> backup.Restored:
    """Check a backup, and put its contents at `path`, which nobody may have open.

    What was there is kept beside it, under the name that the result gives as `replaced`.
    """
    return backup.restore(_path("copy", copy), _path("path", path))


def _require_amount(name: str, value: object, unit: str) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not float(value) > 0:
        raise ArgumentError(f"`{name}` must be a number of {unit} above 0, not {value!r}.")


def _folder(purpose: str, value: object) -> Path:
    if not os.path.isdir(folder := _path(f"{purpose}_dir", value).resolve()):
        raise ArgumentError(
            f"The {purpose} folder {folder} does not exist. Name an existing folder."
        )
    return folder


def _path(name: str, value: object) -> Path:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(text, str) or not text or "\0" in text or "://" in text:
        raise ArgumentError(f"`{name}` must be a path on this machine, not {value!r}.")
    return Path(os.path.expanduser(text))


@functools.cache
def _default_memory_limit() -> int:
    import psutil

    sizes = [psutil.virtual_memory().total]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):  # a container's, cgroup 2 and 1
        file = Path("/sys/fs/cgroup", name)
        if file.is_file() and (text := file.read_text().strip()).isdigit():
            sizes.append(int(text))
    return int(min(sizes) * _MEMORY_SHARE)


class Database:
    """A graph and its catalog of projections. Threads may share it."""

    def __init__(self, shared: Shared) -> None:
        self.shared = shared
        self._explicit: weakref.WeakSet[Transaction] = weakref.WeakSet()
        self._listing = threading.Lock()

    @property
    def path(self) -> Path | None:
        file = self.shared.store.file
        return file.path if file else None

    def run(
        self, query: str, parameters: Mapping[str, object] | None = None, **named: object
    ) -> Result:
        """Run one statement. When this returns, its writes are committed."""
        return self.execute(query, all_parameters(parameters, named))

    def execute(
        self,
        query: str | Statement,
        parameters: Mapping[str, object],
        *,
        job: Job | None = None,
        read_only: bool = False,
        settings: Settings | None = None,
    ) -> Result:
        """`run` for front ends, which watch or cancel the job, and may have their own settings."""
        statement = query if isinstance(query, Statement) else self.shared.prepare(query, settings)
        writable, job = statement.writes and not read_only, job or Job()
        if not (statement.writes or statement.plan.in_transactions):
            try:
                return self._execute(statement, parameters, job, settings, restartable=True)
            except SnapshotMissed:
                job.status = "RUNNING"
        return self._execute(statement, parameters, job, settings, writable)

    def _execute(
        self,
        statement: Statement,
        parameters: Mapping[str, object],
        job: Job,
        settings: Settings | None,
        writable: bool = False,
        restartable: bool = False,
    ) -> Result:
        transaction = Transaction(
            self.shared, writable, settings, auto_commit=True, job=job, restartable=restartable
        )
        try:
            result = transaction.run_prepared(statement, parameters, job)
            transaction.commit()
        except BaseException as error:
            transaction.rollback()
            if transaction.committed_batches:
                kept = "Batches that the statement had already committed stay in the database."
                if isinstance(error, Error):
                    error.reason += f" {kept}"
                else:
                    error.add_note(kept)
            raise
        return result

    def run_script(
        self, text: str, parameters: Mapping[str, object] | None = None, **named: object
    ) -> list[Result]:
        """Run statements separated by `;`, each as its own transaction, up to the first error."""
        require_text(text)
        return list(self._run_each(text, all_parameters(parameters, named)))

    def _run_each(self, text: str, parameters: Mapping[str, object]) -> Iterator[Result]:
        for statement in split_script(text):
            try:
                yield self.execute(statement.text, parameters)
            except Error as error:
                error.point_into(text, statement.start)
                raise

    def transaction(
        self, *, read_only: bool = False, deferred: bool = False, settings: Settings | None = None
    ) -> Transaction:
        """Begin a transaction. Unless it is `read_only`, other writers wait until it ends.

        If it is `deferred`, they wait only from its first write on, and that write fails with a
        transient error if they have changed the answer to one of its statements.
        """
        transaction = Transaction(self.shared, not read_only, settings, deferred=deferred)
        with self._listing:
            self._explicit.add(transaction)
        return transaction

    def function(
        self, name: str, *, volatile: bool = True, override: bool = False
    ) -> Callable[[F], F]:
        """Declare a Python function for this database's queries. Its annotations give the types.

        It is called for every row. With `volatile=False`, one call may stand for many with the same
        arguments. `override` lets it take the name of a built-in function.
        """
        from minigds.extensions.routines import user_function

        return self._declaring(name, override, lambda code: [user_function(name, code, volatile)])

    def procedure(
        self,
        name: str,
        *,
        columns: Mapping[str, Any] | None = None,
        writes: bool = False,
        override: bool = False,
    ) -> Callable[[F], F]:
        """Declare a generator of rows, for CALL.

        Its columns are `columns`, or the fields of `Row` in its annotation `-> Iterator[Row]`. A
        first parameter of type `Caller` runs queries, which may write only if it `writes`.
        """
        from minigds.extensions.routines import user_procedure

        return self._declaring(
            name, override, lambda code: [user_procedure(name, code, columns, writes)]
        )

    def algorithm(
        self, name: str, *, column: str = "value", override: bool = False
    ) -> Callable[[F], F]:
        """Declare a function from a `Graph` to a value for each node, in all four modes.

        Its other parameters are config keys. Stream mode yields `nodeId` and the `column`.
        """
        from minigds.extensions.algorithms import user_algorithm

        return self._declaring(name, override, lambda code: user_algorithm(name, code, column))

    def _declaring(
        self, name: str, override: bool, entries_of: Callable[[F], Iterable[Function | Procedure]]
    ) -> Callable[[F], F]:
        from minigds.extensions.names import require_free, require_name

        require_name(name)

        def declare(code: F) -> F:
            entries = list(entries_of(code))
            for entry in entries:
                require_free(entry, library(), override)
            with self._listing:
                self.shared.plans = PlanCache(self.shared.plans.library.extended(*entries))
            return code

        return declare

    def load_plugin(self, path: str | os.PathLike[str]) -> None:
        """Run a Python file in which `db` is this database, as `--plugin` does."""
        from minigds.extensions.plugins import run_plugin

        run_plugin(_path("path", path), self)

    def check(self) -> Checked:
        """Verify the whole file, and count its nodes and relationships. Damage is an error."""
        return check(self.shared.store)

    def backup(self, path: str | os.PathLike[str]) -> Checked:
        """Copy the last commit to a new file, and check the copy. Others may go on writing."""
        return backup.back_up(self.shared.store, _path("path", path))

    def draw(
        self,
        output: str | os.PathLike[str] | None = None,
        *,
        parameters: Mapping[str, object] | None = None,
        **options: object,
    ) -> Picture:
        """A picture, which a notebook shows, and which is saved if `output` names a file.

        `color`, `outline`, `size`, `label` and `position` name properties. `graph` draws a
        projection, and `query` what it returns. The others are `kind`, `scale`, `title`, `seed`
        and `max_nodes`, as for `minigds draw`.
        """
        from minigds.drawing.draw import draw

        transaction = self.transaction(read_only=True)
        try:
            return draw(transaction, output, parameters or {}, options)
        finally:
            transaction.rollback()  # drops what the query projected

    def import_frames(
        self, nodes: object = None, relationships: object = None, **options: Any
    ) -> Report:
        """Load pandas, Polars or Arrow tables, or dicts of them by label or type, all or nothing.

        The options are those of `minigds import`: `key`, `source`, `target`, `source_label` and
        `target_label` (each a name, or a dict of names), `create_missing`, `update` and `append`.
        """
        from minigds.exchange.importer import Importer, frame_options, named_frames

        tables = named_frames(nodes, relationships)
        with self.transaction() as transaction:
            return Importer(transaction.graph, frame_options(options)).add(*tables)

    def import_networkx(
        self,
        graph: Any,
        *,
        label: str | None = None,
        type: str | None = None,
        key: str | None = None,
        append: bool = False,
    ) -> Report:
        """Load a networkx graph, with each node's own id in the property `key`."""
        from minigds.exchange.networks import from_networkx
        from minigds.exchange.table import Options

        whole = from_networkx(graph, label=label, type_name=type, key=key)
        with self.transaction() as tx:
            return whole.add_to(tx.graph, tx.run, "the networkx graph", Options(append=append))

    def to_networkx(self) -> Any:
        """A `MultiDiGraph` of node ids, with the properties, `labels` and `type` as attributes."""
        from minigds.exchange.networks import to_networkx
        from minigds.exchange.whole import WholeGraph

        with self.transaction(read_only=True) as transaction:
            return to_networkx(WholeGraph.of(transaction.graph))

    def to_scipy(self, projection: str, weight: str | None = None) -> tuple[csr_array[Any], Array]:
        """A projection's adjacency matrix, and the node id of each row. Parallel entries add up."""
        from minigds.exchange.networks import to_scipy

        with self.transaction(read_only=True) as transaction:
            return to_scipy(transaction.catalog.get(projection), weight)

    def close(self) -> None:
        """Cancel what is running, roll back what is open, and drop all projections."""
        self.shared.closed = True
        if (file := self.shared.store.file) is not None and file.inherited:
            return  # all of that is the parent process's
        for job in list(self.shared.jobs):
            job.cancel()
        with self._listing:
            transactions = list(self._explicit)
        for transaction in transactions:
            transaction.abort()
        self.shared.store.close()
        self.shared.catalog.graphs = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Database {self.path or 'in memory'}>"
