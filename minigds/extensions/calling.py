"""What every kind of user code shares: reading its signature, calling it, and its failures."""

from __future__ import annotations

import contextlib
import inspect
import os
import traceback
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from minigds.engine.context import Context
from minigds.engine.materialise import materialise
from minigds.errors import (
    ArgumentError,
    Error,
    OutdatedError,
    ProcedureError,
    StorageError,
    TerminatedError,
    TransactionError,
)
from minigds.result import Result, Summary
from minigds.transaction import all_parameters
from minigds.values.python import from_python
from minigds.values.types import Value

_PACKAGE = os.path.dirname(os.path.dirname(__file__))


class Caller:
    """The statement that called a function or procedure, as its first parameter may ask for."""

    def __init__(self, context: Context, writes: bool) -> None:
        self._context: Context | None = context
        self._writes = writes
        self._failure: Error | None = None

    def run(
        self, query: str, parameters: Mapping[str, object] | None = None, **named: object
    ) -> Result:
        """Run Cypher as part of that statement: it sees its changes, and is undone with it."""
        if (context := self._context) is None:
            raise TransactionError("The call has ended, so its `Caller` runs no more queries.")
        host = context.host
        values = from_python(all_parameters(parameters, named), host.origin)
        try:
            rows = host.execute(query, values, context, read_only=not self._writes)
        except Error as error:
            if self._writes:
                self._failure = error
            raise
        for name, vector in rows.columns.items():
            rows.columns[name] = materialise(host.graph, vector, host.origin)
        return Result(
            rows, Summary(query, context.counters, "write" if self._writes else "read", 0)
        )

    def close(self) -> None:
        """A query that failed may have written in part, so catching its error does not mend it."""
        self._context = None
        if self._failure is not None:
            raise self._failure


def signature_of(code: Callable[..., Any], name: str) -> inspect.Signature:
    if inspect.iscoroutinefunction(code) or inspect.isasyncgenfunction(code):
        raise ArgumentError(f"`{name}` is `async`. Declare a plain function.")
    try:
        signature = inspect.signature(code, eval_str=True)
    except (NameError, TypeError, ValueError, AttributeError, SyntaxError) as error:
        raise ArgumentError(
            f"The signature of `{name}` cannot be read: {error}. Declare a Python function whose "
            "annotations name types at the top level of its module."
        ) from error
    for parameter in signature.parameters.values():
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise ArgumentError(f"`{name}` cannot take `{parameter}`. Take a list or a dict.")
    return signature


def cypher_value(value: object, context: Context | None, what: str) -> Value:
    try:
        return from_python(value, context.host.origin if context else None)
    except Error as error:
        error.reason = (
            f"{what[0].upper()}{what[1:]} is refused, as it would be as a parameter: {error.reason}"
        )
        raise


@contextlib.contextmanager
def user_code(kind: str, name: str) -> Iterator[None]:
    """Turn what user code raises into a ProcedureError, unless it is not about that code."""
    try:
        yield
    except (TerminatedError, OutdatedError, StorageError):
        raise
    except (Exception, SystemExit) as error:
        failed = f"Failed to invoke {kind} `{name}`: Caused by: "
        if isinstance(error, ProcedureError) and failed in error.reason:
            raise  # it called itself, and its name is said once
        raise ProcedureError(failed + described(error)) from error


def described(error: BaseException, file: str | None = None) -> str:
    """The error and its line in user code, or in `file`, as the shell shows no traceback."""
    frames = traceback.extract_tb(error.__traceback__)
    frames_there = [frame for frame in reversed(frames) if frame.filename == file]
    ours = (_PACKAGE + os.sep, contextlib.__file__)
    found = frames_there or [frame for frame in frames if not frame.filename.startswith(ours)]
    where = f" ({os.path.basename(found[0].filename)}, line {found[0].lineno})" if found else ""
    return f"{type(error).__name__}: {error}{where}"
