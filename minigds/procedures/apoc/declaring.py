"""Declaring APOC's functions and procedures, whose failures all carry the code of a procedure."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, TypeVar

from minigds.cypher.signatures import PURE
from minigds.engine import library
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.errors import (
    ArgumentError,
    CypherArithmeticError,
    CypherSyntaxError,
    CypherTypeError,
    ParameterMissingError,
    ProcedureError,
    SemanticError,
)
from minigds.registry import procedure as registry
from minigds.values.arrays import Array
from minigds.values.types import Value
from minigds.values.vectors import Constant, Vector

Outputs: TypeAlias = tuple[Array, dict[str, Vector]]
"""The rows of a batch of calls: the call that each belongs to, ascending, and the columns."""

F = TypeVar("F", bound=Callable[..., Any])
_WRAPPED = (ProcedureError, SemanticError, CypherSyntaxError, ParameterMissingError)


def _blaming(name: str, body: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(body)
    def call(*arguments: Any) -> Any:
        try:
            return body(*arguments)
        except _WRAPPED as error:
            raise ProcedureError(
                f"Failed to invoke function `{name}`: Caused by: {error.message}"
            ) from None

    return call


def function(name: str, parameters: str, returns: str, **options: Any) -> Callable[[F], F]:
    """As the library's `function`, with the code and the words that Neo4j's clients look for."""
    if "result_bytes" in options:
        options["result_bytes"] = _blaming(name, options["result_bytes"])

    def declare(definition: F) -> F:
        library.function(name, parameters, returns, **options)(_blaming(name, definition))
        return definition

    return declare


def namespace(prefix: str, usual_result: str, **shared: Any) -> Callable[..., Callable[[F], F]]:
    """A `function` for the names under `apoc.<prefix>`. They are pure unless they say otherwise.

    A null argument gives null, but for the parameters that `nullable` names.
    """

    def declarer(
        name: str, parameters: str, returns: str = usual_result, **own: Any
    ) -> Callable[[F], F]:
        options = {"effects": PURE, **shared, **own}
        if nullable := options.pop("nullable", ""):
            options["takes_null"] = True
        names = ["context"] * options.get("uses_context", 0) + re.findall(r"(\w+): ", parameters)
        strict = [index for index, each in enumerate(names) if each not in nullable.split()]

        def declare(definition: F) -> F:
            @functools.wraps(definition)
            def call(*arguments: Any) -> Any:
                if nullable and any(i < len(arguments) and arguments[i] is None for i in strict):
                    return None
                try:
                    return definition(*arguments)
                except ArgumentError as error:
                    raise ProcedureError(error.message) from None

            function(f"apoc.{prefix}.{name}", parameters, returns, **options)(call)
            return definition

        return declare

    return declarer


def procedure(name: str, parameters: str, columns: str, **options: Any) -> Callable[[F], F]:
    """As the registry's `procedure`, for one that runs Cypher or writes in its place."""

    def declare(body: F) -> F:
        @registry.procedure(name, parameters, columns, **options)
        @functools.wraps(body)
        def run(*arguments: Any) -> Iterator[Any]:
            with _as_procedure_error():
                yield from body(*arguments)

        return body

    return declare


def batch_procedure(name: str, parameters: str, columns: str, **options: Any) -> Callable[[F], F]:
    """Declare a procedure by its batch form alone: `body(context, *vectors) -> Outputs`."""

    def declare(body: F) -> F:
        def run_batch(context: Context, size: int, vectors: list[Vector], wanted: Any) -> Any:
            with registry.blamed_on("procedure", name), _as_procedure_error():
                calls, outputs = body(context, *vectors)
            return [(calls, Batch(len(calls), outputs))]

        @registry.procedure(name, parameters, columns, run_batch=run_batch, **options)
        @functools.wraps(body)
        def run(context: Context, *arguments: Value) -> list[Batch]:
            return [run_batch(context, 1, [Constant(value, 1) for value in arguments], None)[0][1]]

        return body

    return declare


@contextlib.contextmanager
def _as_procedure_error() -> Iterator[None]:
    try:
        yield
    except (*_WRAPPED, CypherTypeError, CypherArithmeticError) as error:
        raise ProcedureError(error.message) from None
