"""`apoc.cypher.*` and `apoc.when`: Cypher that is given as a string."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict

from minigds.cypher.signatures import Access
from minigds.engine.batch import Batch
from minigds.engine.context import Context, Counters
from minigds.errors import Error, ProcedureError
from minigds.procedures.apoc.declaring import function, procedure
from minigds.values.text import identifier
from minigds.values.types import Value
from minigds.values.vectors import Maps


def execute(
    context: Context, query: str | None, parameters: Mapping[str, Value], read_only: bool = False
) -> Batch:
    if query is None:
        raise ProcedureError("The statement is null. Give Cypher as a string.")
    try:
        return context.host.execute(query, parameters, context, read_only)
    except Error as error:
        if error.position is None:
            raise
        # Its caret points into the inner statement, and must not be moved to the outer one.
        raise type(error)(f"In the inner statement: {error.message}") from None


def statistics(counters: Counters) -> dict[str, int]:
    """The counters under APOC's names."""
    return {re.sub("_(.)", lambda m: m[1].upper(), k): n for k, n in asdict(counters).items()}


def with_variables(values: Mapping[str, str], query: str) -> str:
    """The query, after a line that binds each variable to an expression."""
    items = ", ".join(f"{value} AS {identifier(name)}" for name, value in values.items())
    return f"WITH {items}\n{query}" if items else query


def _run(context: Context, query: str | None, params: Value, read_only: bool) -> Batch:
    names = {name: f"${identifier(name)}" for name in params or {}}
    return execute(context, query and with_variables(names, query), params or {}, read_only)


def _as_maps(rows: Batch) -> Iterator[Batch]:
    if rows.size:
        yield Batch(rows.size, {"value": Maps(rows.columns, rows.size)})


def _declare_run(name: str, access: Access, does: str) -> None:
    @procedure(
        f"apoc.cypher.{name}",
        "statement: String, params: Map",
        "value: Map",
        access=access,
        description=f"The rows of a statement that {does}. Each parameter is a variable too.",
    )
    def run(context: Context, statement: str | None, params: Value) -> Iterator[Batch]:
        return _as_maps(_run(context, statement, params, access == "read"))


def _declare_when(name: str, default: str, access: Access, does: str) -> None:
    @procedure(
        name,
        f"condition: Boolean, ifQuery: String, elseQuery: String{default}, params: Map = {{}}",
        "value: Map",
        access=access,
        description=f"The rows of one of two statements that {does}. An empty one gives one row.",
    )
    def when(
        context: Context, condition: bool | None, if_query: str, else_query: str, params: Value
    ) -> Iterator[Batch]:
        query = if_query if condition else else_query
        return _as_maps(_run(context, query, params, access == "read") if query else Batch(1, {}))


_declare_run("run", "read", "only reads")
_declare_run("doIt", "write", "may write")
_declare_run("runWrite", "write", "may write")
_declare_when("apoc.when", ' = ""', "read", "only read")
_declare_when("apoc.do.when", ' = ""', "write", "may write")

_RUNS_CYPHER = {"uses_context": True, "takes_null": True}


@function(
    "apoc.cypher.runFirstColumnMany", "statement: String, params: Map", "List", **_RUNS_CYPHER
)
def first_column(context: Context, statement: str | None, params: Value) -> list[Value]:
    """The first column of a statement that only reads."""
    columns = list(_run(context, statement, params, read_only=True).columns.values())
    return columns[0].to_list() if columns else []


@function(
    "apoc.cypher.runFirstColumnSingle", "statement: String, params: Map", "Any", **_RUNS_CYPHER
)
def first_value(context: Context, statement: str | None, params: Value) -> Value:
    """The first value of a statement that only reads, or null if it has no rows."""
    return next(iter(first_column(context, statement, params)), None)
