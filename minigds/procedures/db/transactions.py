"""`SHOW TRANSACTIONS` and `TERMINATE TRANSACTIONS`, over those of this `Database`."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator

from minigds.engine.context import Context, Host
from minigds.engine.entities import holds_entities
from minigds.errors import InvalidIdError, SemanticError
from minigds.procedures.db.show import names_given, show
from minigds.registry.procedure import Row, procedure
from minigds.values.temporal import DateTime, Duration
from minigds.values.text import literal
from minigds.values.types import Value
from minigds.values.vectors import Plain

_USER = "neo4j"
_TERMINATED = "Terminated with reason: Status.Code[Neo.ClientError.Transaction.Terminated]"


def _id(transaction: Host) -> str:
    return f"neo4j-transaction-{transaction.number}"


def _time_text(nanoseconds: int) -> str:
    return DateTime.from_epoch_nanos(nanoseconds - nanoseconds % 10**6).to_text()


@show(
    "TRANSACTIONS",
    "",
    "database: String, transactionId: String, currentQueryId: String, +outerTransactionId: String, "
    "connectionId: String, clientAddress: String, username: String, +metaData: Map, "
    "currentQuery: String, +parameters: Map, +planner: String, +runtime: String, +indexes: List, "
    "startTime: String, +currentQueryStartTime: String, +protocol: String, +requestUri: String, "
    "status: String, +currentQueryStatus: String, +statusDetails: String, "
    "+resourceInformation: Map, +activeLockCount: Integer, +currentQueryActiveLockCount: Integer, "
    "elapsedTime: Duration, +cpuTime: Duration, +waitTime: Duration, +idleTime: Duration, "
    "+currentQueryElapsedTime: Duration, +currentQueryCpuTime: Duration, "
    "+currentQueryWaitTime: Duration, +currentQueryIdleTime: Duration, "
    "+currentQueryAllocatedBytes: Integer, +allocatedDirectBytes: Integer, "
    "+estimatedUsedHeapMemory: Integer, +pageHits: Integer, +pageFaults: Integer, "
    "+currentQueryPageHits: Integer, +currentQueryPageFaults: Integer, "
    "+initializationStackTrace: String",
    key="transactionId",
)
def _transactions(context: Context, said: str) -> Iterator[Row]:
    for transaction in context.host.open_transactions():
        row: dict[str, Value] = {
            "database": "neo4j",
            "transactionId": _id(transaction),
            "currentQueryId": "",
            "currentQuery": "",
            "username": _USER,
            "startTime": _time_text(transaction.started_ns),
            "status": _TERMINATED if transaction.terminated else "Running",
            "elapsedTime": Duration.of(nanos=time.time_ns() - transaction.started_ns),
        }
        if (running := transaction.running) is not None:
            row |= {
                "currentQueryId": f"query-{running.started_ns}",
                "currentQuery": running.query,
                "parameters": {  # a node of another transaction may not exist in this one
                    name: literal(value) if holds_entities(Plain([value])) else value
                    for name, value in running.parameters.items()
                },
                "currentQueryStartTime": _time_text(running.started_ns),
                "currentQueryStatus": "running",
                "currentQueryElapsedTime": Duration.of(nanos=time.time_ns() - running.started_ns),
            }
        yield row


@procedure(
    "TERMINATE TRANSACTIONS",
    "ids: List",
    "transactionId: String, username: String, message: String",
)
def _terminate(context: Context, given: list[Value]) -> list[Row]:
    if not (ids := names_given(given)):
        raise SemanticError("Missing transaction id to terminate. SHOW TRANSACTIONS lists them.")
    for text in ids:
        if not re.fullmatch(r".+-transaction-\d+", text):
            raise InvalidIdError(f"Could not parse id `{text}`. Write it as `neo4j-transaction-7`.")
    known = {_id(transaction): transaction for transaction in context.host.open_transactions()}
    rows: list[Row] = []
    for text in ids:
        if (transaction := known.get(text.lower())) is None:
            rows.append({"transactionId": text, "message": "Transaction not found."})
        else:
            transaction.terminate()
            rows.append(
                {"transactionId": text, "username": _USER, "message": "Transaction terminated."}
            )
    return rows
