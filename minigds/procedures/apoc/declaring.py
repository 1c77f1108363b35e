"""Declaring APOC's functions and procedures, whose failures all carry the code of a procedure."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from minigds.engine import library
from minigds.errors import (
    CypherArithmeticError,
    CypherSyntaxError,
    CypherTypeError,
    ParameterMissingError,
    ProcedureError,
    SemanticError,
)
from minigds.registry import procedure as registry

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


def procedure(name: str, parameters: str, columns: str, **options: Any) -> Callable[[F], F]:
    """As the registry's `procedure`, for one that runs Cypher or writes in its place."""

    def declare(body: F) -> F:
        @registry.procedure(name, parameters, columns, **options)
        @functools.wraps(body)
        def run(*arguments: Any) -> Iterator[Any]:
            try:
                yield from body(*arguments)
            except (*_WRAPPED, CypherTypeError, CypherArithmeticError) as error:
                raise ProcedureError(error.message) from None

        return body

    return declare
