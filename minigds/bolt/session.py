"""Bolt's state machine for one client: each request becomes a call of `Database`."""

from __future__ import annotations

import contextlib
import hmac
import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar, TypeAlias

from minigds import __version__
from minigds.bolt.cursor import Cursor
from minigds.bolt.packstream import ProtocolError, Structure, pack_structure, unpack_message
from minigds.bolt.turns import Turns
from minigds.bolt.wire import ClientGoneError, Wire, framed
from minigds.cypher.syntax import walk
from minigds.database import Database
from minigds.engine.statement import Statement
from minigds.errors import Error, OutdatedError, SemanticError, UnsupportedError
from minigds.jobs import Job, Settings
from minigds.planner import plan as p
from minigds.procedures.db.server import NEO4J_VERSION
from minigds.result import Result
from minigds.transaction import Transaction
from minigds.values.types import Value

Metadata: TypeAlias = dict[str, Value]

USER = "neo4j"
_HELLO, _GOODBYE, _RESET, _LOGON = 0x01, 0x02, 0x0F, 0x6A
_SUCCESS, _IGNORED, _FAILURE = 0x70, 0x7E, 0x7F
_POLL_SECONDS = 0.02
_WRONG_PASSWORD_SECONDS = 0.1  # slows guessing
_MOST_OPEN_RESULTS = 1024
_log = logging.getLogger("minigds.bolt")


class UnauthorizedError(ProtocolError):
    code = "Neo.ClientError.Security.Unauthorized"


class DatabaseNotFoundError(Error):
    code = "Neo.ClientError.Database.DatabaseNotFound"


@dataclass
class Service:
    """What the sessions of one server share."""

    database: Database
    settings: Settings
    password: str
    turns: Turns = field(default_factory=Turns)
    # The first query of each transaction that was outdated, and so is about to be tried again.
    outdated: deque[str] = field(default_factory=lambda: deque(maxlen=1024))


class _WatchedJob(Job):
    """Looks at the socket while it runs, so that RESET or a lost client cancels it."""

    def __init__(self, wire: Wire, deadline: float | None) -> None:
        super().__init__(deadline=deadline)
        self._wire = wire
        self._thread = threading.get_ident()
        self._next_look = time.monotonic() + _POLL_SECONDS

    def check(self) -> None:
        if time.monotonic() > self._next_look and threading.get_ident() == self._thread:
            self.cancelled = self.cancelled or self._wire.interrupted()
            self._next_look = time.monotonic() + _POLL_SECONDS
        super().check()


@dataclass
class _Options:
    """What BEGIN, or an auto-commit RUN, asks for."""

    database: str = "neo4j"
    read_only: bool = False
    deadline: float | None = None

    @classmethod
    def of(cls, extra: Metadata) -> _Options:
        name, milliseconds = str(extra.get("db") or "neo4j").lower(), extra.get("tx_timeout")
        if name not in ("neo4j", "system"):
            raise DatabaseNotFoundError(
                f"Database does not exist. Database name: '{name}'. "
                "A minigds server has one, `neo4j`."
            )
        if extra.get("imp_user") not in (None, USER):
            raise UnsupportedError(f"Impersonation is not supported: the only user is `{USER}`.")
        limited = isinstance(milliseconds, int) and milliseconds > 0
        deadline = time.monotonic() + extra["tx_timeout"] / 1000 if limited else None
        return cls(name, extra.get("mode") == "r", deadline)


class Session:
    def __init__(self, wire: Wire, service: Service, name: str) -> None:
        self._wire = wire
        self._service = service
        self._name = name
        self._minor = 0
        self._greeted = self._failed = False
        self._options = _Options()
        self._transaction: Transaction | None = None
        self._turn: threading.Event | None = None
        self._cursors: dict[int, Cursor] = {}
        self._last_query = -1
        self._first_query: str | None = None  # of the transaction

    def run(self) -> None:
        """Serve the client until it leaves. What it has not committed is then rolled back."""
        try:
            self._minor = self._wire.handshake()
            try:
                while (message := self._next_message())[1:2] != bytes([_GOODBYE]):
                    self._answer(message)
            except ProtocolError as error:
                self._fail(error)
            self._wire.flush()
        except OSError:
            pass
        finally:
            self._reset()

    def _next_message(self) -> bytes:
        """A transaction that idles past its time-out must not go on keeping other writers out."""
        transaction, deadline = self._transaction, self._options.deadline
        if transaction is not None and deadline is not None and self._wire.silent_until(deadline):
            transaction.rollback()  # its next RUN or COMMIT is told why
            self._give_up_turn()
        return self._wire.next_message()

    def _answer(self, message: bytes) -> None:
        if self._failed and message[1:2] != bytes([_RESET]):
            self._wire.send(framed(pack_structure(_IGNORED)))
            return
        try:
            metadata = self._dispatch(unpack_message(message))
            self._wire.send(framed(pack_structure(_SUCCESS, metadata)))
        except (ProtocolError, ClientGoneError):
            raise
        except Exception as error:
            if not self._wire.trusted:
                raise ProtocolError("Log on first.") from None
            if not isinstance(error, Error):
                _log.exception("A request failed")
                error = Error(
                    f"minigds failed with {error!r}. That is a fault of ours: please report it."
                )
            self._fail(error)

    def _fail(self, error: Error) -> None:
        self._reset()
        self._failed = True
        failure = {"code": error.code, "message": error.message}
        self._wire.send(framed(pack_structure(_FAILURE, failure)))

    def _dispatch(self, request: Structure) -> Metadata:
        expected = _LOGON if self._greeted else _HELLO
        if (request.tag in (_HELLO, _LOGON) or not self._wire.trusted) and (
            request.tag != expected or self._wire.trusted
        ):
            raise ProtocolError("Send HELLO once, and log on before anything else.")
        handle, types = self._HANDLERS.get(request.tag, (None, None))
        if handle is None or tuple(map(type, request.fields)) != types:
            raise ProtocolError(f"The request 0x{request.tag:02X} is unknown, or has wrong fields.")
        return handle(self, *request.fields)

    def _hello(self, extra: Metadata) -> Metadata:
        self._greeted = True
        if self._minor == 0:
            self._log_on(extra)
        # The Java driver refuses a server whose name does not start this way.
        return {
            "server": f"Neo4j/{NEO4J_VERSION} (minigds/{__version__})",
            "connection_id": self._name,
        }

    def _log_on(self, token: Metadata) -> Metadata:
        given = token.get("credentials")
        right = isinstance(given, str) and hmac.compare_digest(
            given.encode(), self._service.password.encode()
        )
        if not (right and token.get("scheme") == "basic" and token.get("principal") == USER):
            time.sleep(_WRONG_PASSWORD_SECONDS)
            raise UnauthorizedError(
                f"The client is unauthorized due to authentication failure. Log on as `{USER}`, "
                "with the password that the server was given or printed."
            )
        self._wire.trust()
        return {}

    def _log_off(self) -> Metadata:
        self._wire.require_logon()
        return self._reset()

    def _reset(self) -> Metadata:
        self._failed = False
        self._cursors.clear()
        transaction, self._transaction = self._transaction, None
        if transaction is not None:
            transaction.rollback()
        self._give_up_turn()
        return {}

    def _give_up_turn(self) -> None:
        if self._turn is not None:
            self._service.turns.give_up(self._turn)
            self._turn = None

    def _route(self, context: Metadata, bookmarks: list[Value], extra: Metadata) -> Metadata:
        # The client's own name for this server is the one that is sure to reach it.
        host, port = self._wire.socket.getsockname()[:2]
        address = context.get("address") or (
            f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        )
        servers = [{"addresses": [address], "role": role} for role in ("ROUTE", "READ", "WRITE")]
        _Options.of(extra)
        return {"rt": {"ttl": 300, "db": extra.get("db") or "neo4j", "servers": servers}}

    def _begin(self, extra: Metadata) -> Metadata:
        if self._transaction is not None or self._cursors:
            raise ProtocolError("BEGIN came before the last transaction or result had ended.")
        self._options = options = _Options.of(extra)
        self._first_query = None
        if not options.read_only:
            self._turn = self._service.turns.take()
        self._transaction = self._service.database.transaction(
            read_only=options.read_only, deferred=True, settings=self._service.settings
        )
        return {}

    def _commit(self) -> Metadata:
        if self._transaction is None:
            raise ProtocolError("COMMIT came outside a transaction.")
        Job(deadline=self._options.deadline).check()
        self._transaction.commit()
        return self._reset() | self._bookmark()

    def _bookmark(self) -> Metadata:
        return {"bookmark": f"minigds:{self._service.database.shared.store.state.commit}"}

    def _run(self, query: str, parameters: Metadata, extra: Metadata) -> Metadata:
        service, transaction = self._service, self._transaction
        if len(self._cursors) >= (1 if transaction is None else _MOST_OPEN_RESULTS):
            raise ProtocolError("RUN came before earlier results had been pulled or discarded.")
        if transaction is None:
            self._options = _Options.of(extra)
        options, statement = self._options, service.database.shared.prepare(query, service.settings)
        if options.database == "system":
            _require_no_graph(statement)
        job = _WatchedJob(self._wire, options.deadline)
        job.check()
        if transaction is not None:
            result = self._run_inside(transaction, statement, parameters, job)
        else:
            if statement.writes:
                self._turn = service.turns.take()
            result = service.database.execute(
                statement,
                parameters,
                job=job,
                read_only=options.read_only,
                settings=service.settings,
            )
            self._give_up_turn()
        self._last_query += 1
        self._cursors[self._last_query] = Cursor(result)
        metadata = {"fields": result.keys(), "t_first": int(result.consume().seconds * 1000)}
        return metadata if transaction is None else metadata | {"qid": self._last_query}

    def _run_inside(
        self, transaction: Transaction, statement: Statement, parameters: Metadata, job: Job
    ) -> Result:
        """A retry takes the write lock at its start, so it cannot fail validation again."""
        outdated = self._service.outdated
        if self._first_query is None:
            self._first_query = statement.text
            if not self._options.read_only:
                with contextlib.suppress(ValueError):  # it is a first try
                    outdated.remove(statement.text)
                    transaction.take_write_lock(job)
        try:
            return transaction.run_prepared(statement, parameters, job)
        except OutdatedError:
            outdated.append(self._first_query)
            raise

    def _pull(self, extra: Metadata, discard: bool = False) -> Metadata:
        count, query = extra.get("n"), extra.get("qid", -1)
        query = self._last_query if query == -1 else query
        if type(count) is not int or type(query) is not int or query not in self._cursors:
            raise ProtocolError("PULL and DISCARD need a count, and a result that is open.")
        cursor = self._cursors[query]
        if discard:
            cursor.skip(count)
        else:
            for records in cursor.records(count):
                self._wire.send(records)
        if not cursor.exhausted:
            return {"has_more": True}
        del self._cursors[query]
        summary = cursor.summary() | {"db": self._options.database}
        return summary if self._transaction is not None else summary | self._bookmark()

    _HANDLERS: ClassVar[dict[int, tuple[Callable[..., Metadata], tuple[type, ...]]]] = {
        _HELLO: (_hello, (dict,)),
        _LOGON: (_log_on, (dict,)),
        0x6B: (_log_off, ()),
        _RESET: (_reset, ()),
        0x10: (_run, (str, dict, dict)),
        0x11: (_begin, (dict,)),
        0x12: (_commit, ()),
        0x13: (_reset, ()),  # ROLLBACK
        0x2F: (lambda self, extra: self._pull(extra, discard=True), (dict,)),
        0x3F: (_pull, (dict,)),
        0x54: (lambda self, interface: {}, (int,)),  # TELEMETRY
        0x66: (_route, (dict, list, dict)),
    }


def _require_no_graph(statement: Statement) -> None:
    searches = (p.Match, p.LoadCsv)
    if statement.plan.access != "read" or any(
        isinstance(n, searches) for n in walk(statement.plan.steps)
    ):
        raise SemanticError(
            "The `system` database holds no graph. Run this on the database `neo4j`."
        )
