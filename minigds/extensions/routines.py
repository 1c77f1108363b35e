"""Users' functions and procedures as entries of a library."""

from __future__ import annotations

import collections.abc as abc
import contextlib
import dataclasses
import inspect
import itertools
import typing
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal

from minigds.cypher.signatures import DeclaredEffects, Parameter
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.engine.library import Function, Procedure
from minigds.engine.materialise import materialise
from minigds.errors import ArgumentError, CypherTypeError, listing
from minigds.extensions.annotations import Annotation
from minigds.extensions.calling import Caller, cypher_value, signature_of, user_code
from minigds.registry.procedure import Wanted
from minigds.values.types import Value
from minigds.values.vectors import Constant, Plain, Vector, vector_of

_MOST_ROWS = 4096  # that a generator runs ahead of its reader
_ITERABLES = (abc.Iterator, abc.Iterable, abc.Generator, abc.Sequence, list)


class _Routine:
    """A Python function, with its parameters in Cypher's terms."""

    def __init__(self, name: str, code: Callable[..., Any]) -> None:
        signature = signature_of(code, name)
        own = list(signature.parameters.values())
        self.code, self.returns = code, signature.return_annotation
        self.description = inspect.getdoc(code) or ""
        self.takes_caller = bool(own) and own[0].annotation is Caller
        self.annotations: list[tuple[Annotation, str]] = []  # each with its name in messages
        parameters = []
        for parameter in own[self.takes_caller :]:
            what = f"the argument `{parameter.name}` of `{name}`"
            optional = parameter.default is not parameter.empty
            if parameter.kind is parameter.KEYWORD_ONLY:
                if optional:
                    continue
                raise ArgumentError(
                    f"Cypher passes arguments by position, so {what} needs a default."
                )
            annotation = Annotation.of_parameter(parameter, what)
            default = None
            if optional:
                default = annotation.conform(cypher_value(parameter.default, None, what), what)
            self.annotations.append((annotation, what))
            parameters.append(Parameter(parameter.name, annotation.type, optional, default))
        self.parameters = tuple(parameters)

    def arguments(self, values: Sequence[Value]) -> list[object]:
        pairs = zip(self.annotations, values, strict=False)
        return [annotation.conform(value, what, True) for (annotation, what), value in pairs]


def _copies(context: Context, vector: Vector) -> list[Value]:
    """The values with whole nodes, and no list or map that the engine or another row shares."""
    return materialise(context.graph, Plain(vector.to_list()), context.host.origin).to_list()


def user_function(name: str, code: Callable[..., Any], volatile: bool) -> Function:
    if inspect.isgeneratorfunction(code):
        raise ArgumentError(f"`{name}` yields rows, so declare it with `procedure`.")
    routine, what = _Routine(name, code), f"the result of `{name}`"
    returns = Annotation.of(routine.returns, what)
    strict = [index for index, (own, _) in enumerate(routine.annotations) if not own.nullable]

    def definition(context: Context, *vectors: Vector) -> Iterator[Value]:
        leading = [Caller(context, writes=False)] * routine.takes_caller
        lists = [_copies(context, vector) for vector in vectors]
        needed = [index for index in strict if index < len(lists)]
        try:
            for row in context.job.watch(zip(*lists, strict=True) if lists else [()]):
                if any(row[index] is None for index in needed):
                    yield None
                    continue
                arguments = routine.arguments(row)
                with user_code("function", name):
                    result = code(*leading, *arguments)
                yield returns.conform(cypher_value(result, context, what), what)
        finally:
            for caller in leading:
                caller.close()

    reads_graph = routine.takes_caller or any(
        annotation.admits("Node", "Relationship", "Path") for annotation, _ in routine.annotations
    )
    reads: Literal["everything", "nothing"] = "everything" if reads_graph else "nothing"
    return _UserFunction(
        name=name,
        parameters=routine.parameters,
        returns=returns.type,
        description=routine.description,
        effects=DeclaredEffects(reads, writes=False, volatile=volatile, external=volatile),
        definition=definition,
    )


class _UserFunction(Function):
    """Its definition takes vectors and gives each row's value. With no arguments, it gives one."""

    def apply(self, context: Context, arguments: Sequence[Vector], size: int) -> Vector:
        if size > 1 and all(type(a) is Constant for a in arguments) and self._folds(context):
            return super().apply(context, arguments, size)  # which calls this for one row
        runs = range(1 if arguments else size)
        return vector_of([value for _ in runs for value in self.definition(context, *arguments)])


def user_procedure(
    name: str, code: Callable[..., Any], columns: Mapping[str, Any] | None, writes: bool
) -> Procedure:
    routine = _Routine(name, code)
    hints = _column_hints(name, routine) if columns is None else columns
    if not isinstance(hints, Mapping) or not all(isinstance(key, str) and key for key in hints):
        raise ArgumentError("`columns` must be a dict of names and types, such as {'name': str}.")
    if writes and not routine.takes_caller:
        raise ArgumentError(f"To write, `{name}` needs a first parameter of type minigds.Caller.")
    whats = {key: f"the column `{key}` of `{name}`" for key in hints}
    annotations = {key: Annotation.of(hint, whats[key]) for key, hint in hints.items()}

    def rows(context: Context, values: list[Value]) -> Iterator[dict[str, Value]]:
        leading = [Caller(context, writes)] * routine.takes_caller
        arguments = routine.arguments(_copies(context, Plain(values)))
        with contextlib.closing(_yielded(name, code, leading, arguments)) as yielded:
            for row in context.job.watch(yielded):
                cells = _cells(name, row, list(annotations))
                yield {
                    key: own.conform(cypher_value(cell, context, whats[key]), whats[key])
                    for (key, own), cell in zip(annotations.items(), cells, strict=True)
                }

    def run(context: Context, values: list[Value], wanted: Wanted) -> Iterator[Batch]:
        pending, size = rows(context, values), 1
        # Batches grow from one row, so that LIMIT stops a slow or endless generator early.
        while batch := list(itertools.islice(pending, size)):
            yield Batch(len(batch), {key: vector_of([row[key] for row in batch]) for key in wanted})
            size = min(2 * size, _MOST_ROWS)

    return Procedure(
        name=name,
        parameters=routine.parameters,
        columns={key: annotation.type for key, annotation in annotations.items()},
        description=routine.description,
        access="write" if writes else "read",
        run=run,
        definition=code,
    )


def _yielded(
    name: str, code: Callable[..., Any], callers: list[Caller], arguments: list[object]
) -> abc.Generator[object]:
    with user_code("procedure", name), contextlib.ExitStack() as stack:
        for caller in callers:
            stack.callback(caller.close)
        result = code(*callers, *arguments)
        if isinstance(result, str | Mapping):
            raise TypeError(f"it returned a {type(result).__name__}, and should yield its rows")
        yield from () if result is None else result


def _column_hints(name: str, routine: _Routine) -> Mapping[str, Any]:
    returns = routine.returns
    if returns in (None, inspect.Signature.empty) and not inspect.isgeneratorfunction(routine.code):
        return {}
    row = next(iter(typing.get_args(returns)), None)
    is_record = typing.is_typeddict(row) or dataclasses.is_dataclass(row) or hasattr(row, "_fields")
    if typing.get_origin(returns) not in _ITERABLES or not is_record:
        raise ArgumentError(
            f"The columns of `{name}` are not known. Annotate it `-> Iterator[Row]`, where Row is "
            "a NamedTuple, TypedDict or dataclass, or pass `columns={'name': str}`."
        )
    try:
        hints = typing.get_type_hints(row) or dict.fromkeys(getattr(row, "_fields", ()), Any)
    except NameError as error:
        raise ArgumentError(f"The columns of `{name}` cannot be read: {error}.") from error
    if dataclasses.is_dataclass(row):  # its hints include class variables
        return {field.name: hints[field.name] for field in dataclasses.fields(row)}
    return hints


def _cells(name: str, row: object, columns: list[str]) -> Sequence[object]:
    """A row's values in the order of the columns."""
    if dataclasses.is_dataclass(row):
        row = {field.name: getattr(row, field.name) for field in dataclasses.fields(row)}
    elif isinstance(row, tuple) and hasattr(row, "_fields"):
        row = dict(zip(row._fields, row, strict=True))
    if isinstance(row, dict):
        if row.keys() <= set(columns):
            return [row.get(key) for key in columns]
        found = f"the keys {listing(map(str, row))}"
    elif isinstance(row, tuple):
        if len(row) == len(columns):
            return row
        found = f"the length {len(row)}"
    else:
        found = f"the type {type(row).__name__}"
    raise CypherTypeError(
        f"A row of `{name}` has {found}, but its columns are {listing(columns)}. "
        "Yield a tuple or a dict of those."
    )
