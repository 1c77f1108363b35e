"""`apoc.cypher.*`, `apoc.when` and `apoc.case`: Cypher that is given as a string."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace

from minigds.cypher.parser.tokens import split_script
from minigds.cypher.signatures import Access
from minigds.engine.batch import Batch
from minigds.engine.context import Context, Counters
from minigds.errors import Error, ProcedureError, TimedOutError
from minigds.procedures.apoc.declaring import function, procedure
from minigds.procedures.apoc.options import ApocConfig
from minigds.registry.config import Details, option
from minigds.registry.procedure import Row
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


def run_with_variables(
    context: Context, query: str | None, params: Value, read_only: bool
) -> Batch:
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
        return _as_maps(run_with_variables(context, statement, params, access == "read"))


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
        return _as_maps(
            run_with_variables(context, query, params, access == "read") if query else Batch(1, {})
        )


def _declare_case(name: str, access: Access, does: str) -> None:
    @procedure(
        name,
        'conditionals: List, elseQuery: String = "", params: Map = {}',
        "value: Map",
        access=access,
        description=f"The rows of the statement after the first true condition. They {does}.",
    )
    def case(context: Context, pairs: Value, otherwise: str, params: Value) -> Iterator[Batch]:
        if pairs is None or len(pairs) % 2:
            raise ProcedureError("Conditionals must be an even-sized list: condition, statement.")
        for condition, query in zip(pairs[::2], pairs[1::2], strict=True):
            if not isinstance(condition, bool) or not isinstance(query, str):
                raise ProcedureError("Each condition must be a boolean, and each statement text.")
            if condition:
                return _as_maps(run_with_variables(context, query, params, access == "read"))
        rows = (
            run_with_variables(context, otherwise, params, access == "read")
            if otherwise
            else Batch(1, {})
        )
        return _as_maps(rows)


class ScriptConfig(ApocConfig):
    statistics: bool = option(True, "After each statement, give its counters in row -1.")


def _declare_script(name: str, access: Access, does: str) -> None:
    @procedure(
        f"apoc.cypher.{name}",
        "statement: String, params: Map, config: Map = {}",
        "row: Integer, result: Map",
        access=access,
        details=Details(ScriptConfig),
        description=f"The rows of several statements that {does}, with `;` between them.",
    )
    def run(context: Context, script: str | None, params: Value, config: Value) -> Iterator[Row]:
        options = ScriptConfig.parse(config)
        if script is None:
            raise ProcedureError("The statement is null. Give Cypher as a string.")
        for statement in split_script(script):
            own, started = replace(context, counters=Counters()), time.monotonic()
            rows = execute(own, statement.text, params or {}, access == "read")
            context.counters.add(own.counters)
            maps = Maps(rows.columns, rows.size).to_list()
            yield from ({"row": number, "result": row} for number, row in enumerate(maps))
            if options.statistics:
                more = {"rows": rows.size, "time": int(1000 * (time.monotonic() - started))}
                yield {"row": -1, "result": statistics(own.counters) | more}


@procedure(
    "apoc.cypher.runTimeboxed", "statement: String, params: Map, timeout: Integer", "value: Map"
)
def run_timeboxed(context: Context, statement: str, params: Value, timeout: int) -> Iterator[Batch]:
    """The rows of a statement that only reads, or none if it takes more milliseconds than given."""
    if timeout is None:
        raise ProcedureError("`timeout` is null. Give a number of milliseconds.")
    job, outer = context.job, context.job.deadline
    job.deadline = min(time.monotonic() + timeout / 1000, outer or math.inf)
    try:
        rows = execute(context, statement, params or {}, read_only=True)
    except TimedOutError:
        rows = Batch(0, {})
    finally:
        job.deadline = outer
    job.check()
    return _as_maps(rows)


_declare_script("runMany", "write", "may write")
_declare_script("runManyReadOnly", "read", "only read")
_declare_case("apoc.case", "read", "only read")
_declare_case("apoc.do.case", "write", "may write")
_declare_run("runSchema", "schema", "may change the schema")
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
    columns = list(run_with_variables(context, statement, params, read_only=True).columns.values())
    return columns[0].to_list() if columns else []


@function(
    "apoc.cypher.runFirstColumnSingle", "statement: String, params: Map", "Any", **_RUNS_CYPHER
)
def first_value(context: Context, statement: str | None, params: Value) -> Value:
    """The first value of a statement that only reads, or null if it has no rows."""
    return next(iter(first_column(context, statement, params)), None)
