"""The registry of operators, functions and procedures by name, and how each kind is called."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from minigds.cypher.bound import Use
from minigds.cypher.signatures import (
    PURE,
    FunctionSignature,
    ProcedureSignature,
    parse_parameters,
)
from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.errors import (
    CypherSyntaxError,
    Error,
    ProcedureNotFoundError,
    did_you_mean,
)
from minigds.values.arrays import Array
from minigds.values.cypher_type import declared_type
from minigds.values.grouping import Groups
from minigds.values.types import Value, type_mismatch, type_name
from minigds.values.vectors import Constant, Lists, Vector, rows_of, vector_of

_ITEMS_PER_ROW = 100  # list items that count as one row in choosing a shortcut

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True, kw_only=True)
class Function(FunctionSignature):
    """An operator or function, defined once on plain values.

    Null in gives null out, unless `takes_null`. With `uses_context`, the definition and the
    shortcut get the Context first. A shortcut gets one vector for each argument, and gives None
    where it does not apply. With `on_vectors`, the definition itself takes vectors.
    """

    definition: Callable[..., Any]
    shortcut: Callable[..., Vector | None] | None = None
    takes_null: bool = False
    uses_context: bool = False
    on_vectors: bool = False
    result_bytes: Callable[..., int] | None = None  # from the vectors, if it can outgrow them
    mismatch: Callable[[str, str, Value], Error] = type_mismatch  # refuses a wrong type

    def apply(self, context: Context, arguments: Sequence[Vector], size: int) -> Vector:
        if size > 1 and all(type(a) is Constant for a in arguments) and self._folds(context):
            once = self.apply(context, [argument.slice(0, 1) for argument in arguments], 1)
            return Constant(once.get(0), size)
        context.job.check()
        leading = (context,) if self.uses_context else ()
        if self.result_bytes is not None:
            context.reserve(self.result_bytes(*leading, *arguments), f"The result of `{self.name}`")
        if self.on_vectors:
            return self.definition(*leading, *arguments)  # type: ignore[no-any-return]
        if self.shortcut is not None and _is_bulky(arguments, size, context.settings.shortcut_rows):
            result = self.shortcut(*leading, *[argument.typed() for argument in arguments])
            if result is not None:
                return result
        lists = [argument.to_list() for argument in arguments]
        self.check_types(lists)
        definition = self.definition
        rows: Iterable[Any] = zip(*lists, strict=True) if lists else rows_of((), size)
        rows = context.job.watch(rows) if size > 1 else rows
        if self.takes_null:
            return vector_of([definition(*leading, *row) for row in rows])
        return vector_of([None if None in row else definition(*leading, *row) for row in rows])

    def _folds(self, context: Context) -> bool:
        """Whether one call may stand for many with the same arguments."""
        return context.settings.optimise and not (self.effects.volatile or self.effects.writes)

    def check_types(self, arguments: Sequence[list[Value]]) -> None:
        for parameter, values in zip(self.parameters, arguments, strict=False):
            if "Any" not in parameter.type.names:
                for value in dict(zip(map(type, values), values, strict=True)).values():
                    if not parameter.takes(type_name(value)):
                        raise self.mismatch(f"`{self.name}`", parameter.declared, value)


def _is_bulky(arguments: Sequence[Vector], size: int, rows: int) -> bool:
    """Whether there are many rows, or a few that hold long lists, as after `collect`."""
    return size >= rows or any(
        isinstance(argument, Lists) and argument.lengths().sum() >= rows * _ITEMS_PER_ROW
        for argument in arguments
    )


@dataclass(frozen=True, kw_only=True)
class Aggregator(Function):
    """An aggregating function, defined on the list of a group's non-null values.

    Further arguments come from the group's first row. A shortcut gets the Groups and the vector.
    With `on_vectors`, the definition gets the Context, the Groups and every argument, nulls too.
    """

    aggregates: bool = True
    folds: bool = False  # f([f(a), *b]) is f(a + b), so earlier rows need not be kept

    def summarise(self, context: Context, groups: Groups, arguments: Sequence[Vector]) -> Vector:
        if self.on_vectors:
            return self.definition(context, groups, *arguments)  # type: ignore[no-any-return]
        if (nulls := arguments[0].nulls()) is not None:
            rows = (~nulls).nonzero()[0]
            groups, arguments = groups.keep(rows), [a.gather(rows) for a in arguments]
        if self.shortcut is not None and len(groups.codes) >= max(
            context.settings.shortcut_rows, 1
        ):
            result = self.shortcut(groups, *[argument.typed() for argument in arguments])
            if result is not None:
                return result
        grouped = [groups.collect(argument).to_list() for argument in arguments]
        results = []
        for values, *others in context.job.watch(zip(*grouped, strict=True)):
            extra = [other[0] if other else None for other in others]
            self.check_types([values, *([value] for value in extra)])
            results.append(self.definition(values, *extra))
        return vector_of(results)


@dataclass(frozen=True, kw_only=True)
class Procedure(ProcedureSignature):
    """`run` gets all arguments, defaults filled in, and how the query reads each wanted column.

    It gives batches with at least the wanted columns, under their own names. `run_batch` does the
    work of many calls: it gets their number and a vector for each argument, and gives with each
    batch the call that each of its rows belongs to. It gives None where it does not apply.
    """

    run: Callable[[Context, list[Value], Mapping[str, Use]], Iterable[Batch]]
    definition: Callable[..., Any]  # the Python function that was declared
    run_batch: Callable[..., Iterable[tuple[Array, Batch]] | None] | None = None
    deprecated_by: str | None = None
    details: Any = None  # for help and reference pages


class Library:
    """The registry that queries look names up in. Functions match in any case.

    `LIBRARY` holds the built-in names, and loads their modules on first use. `extended` layers a
    database's own names over it. A layer never changes, so the object stands for its version.
    """

    def __init__(self, base: Library | None = None) -> None:
        self.base = base
        self.operators: dict[str, Function] = base.operators if base else {}
        self.own_functions: dict[str, Function] = {}  # by lower-case name
        self.own_procedures: dict[str, Procedure] = {}
        # Imports the modules that declare a name; given None, all modules.
        self.load: Callable[[str | None], None] = lambda name: None
        # For a name that is missing here but known to Neo4j or GDS, an error that says so.
        self.explain_missing: Callable[[str, str], Error | None] = (
            base.explain_missing if base else lambda kind, name: None
        )

    def extended(self, *added: Function | Procedure) -> Library:
        layer = Library(self.base or self)
        if self.base:
            layer.own_functions, layer.own_procedures = (
                {**self.own_functions},
                {**self.own_procedures},
            )
        for declared in added:
            layer.add(declared, replace=True)
        return layer

    def add(self, declared: Function | Procedure, replace: bool = False) -> None:
        is_function = isinstance(declared, Function)
        table: dict[str, Any] = self.own_functions if is_function else self.own_procedures
        key = declared.name.lower() if is_function else declared.name
        if key in table and not replace:
            raise ValueError(f"`{declared.name}` is declared twice.")
        table[key] = declared

    @property
    def functions(self) -> Mapping[str, Function]:
        self.load(None)
        return {**self.base.functions, **self.own_functions} if self.base else self.own_functions

    @property
    def procedures(self) -> Mapping[str, Procedure]:
        self.load(None)
        return {**self.base.procedures, **self.own_procedures} if self.base else self.own_procedures

    def find_function(self, name: str) -> Function | None:
        if (key := name.lower()) not in self.own_functions:
            self.load(name)
        return self.own_functions.get(key) or (self.base.find_function(name) if self.base else None)

    def find_procedure(self, name: str) -> Procedure | None:
        self.load(name)
        found = self.own_procedures.get(name)
        return found or (self.base.find_procedure(name) if self.base else None)

    def operator(self, symbol: str) -> Function:
        return self.operators[symbol]

    def function(self, name: str) -> Function:
        if (function := self.find_function(name)) is not None:
            return function
        hint = did_you_mean(name, (known.name for known in self.functions.values()))
        if name in self.procedures:
            hint = " It is a procedure: run it with CALL."
        unknown = CypherSyntaxError(f"Unknown function '{name}'.{hint}")
        raise self.explain_missing("function", name) or unknown

    def procedure(self, name: str) -> Procedure:
        if (procedure := self.find_procedure(name)) is not None:
            return procedure
        hint = did_you_mean(name, (known for known in self.procedures if " " not in known))
        if name.lower() in self.functions:
            hint = f" It is a function: write `RETURN {name}(...)`."
        raise self.explain_missing("procedure", name) or ProcedureNotFoundError(
            f"There is no procedure with the name `{name}` registered for this database instance."
            + hint
        )


LIBRARY = Library()
"""Filled by the declarations in `functions` and `procedures`, as those are imported."""


def _declarer(kind: type[Function], add: Callable[[Function], None]) -> _Declarer:
    def declarer(name: str, parameters: str, returns: str, **options: Any) -> Callable[[F], F]:
        def declare(definition: F) -> F:
            add(
                kind(
                    name=name,
                    parameters=parse_parameters(parameters),
                    returns=declared_type(returns),
                    definition=definition,
                    **{"description": inspect.cleandoc(definition.__doc__ or ""), **options},
                )
            )
            return definition

        return declare

    return declarer


class _Declarer(Protocol):
    def __call__(
        self, name: str, parameters: str, returns: str, **options: Any
    ) -> Callable[[F], F]:
        """Declare a function; the options are its fields. Only given arguments are passed."""


function = _declarer(Function, LIBRARY.add)
aggregator = _declarer(Aggregator, LIBRARY.add)
operator = _declarer(Function, lambda declared: LIBRARY.operators.update({declared.name: declared}))


def _pure(declarer: _Declarer) -> _Declarer:
    def declare(name: str, parameters: str, returns: str, **options: Any) -> Any:
        if not options.get("uses_context"):
            options.setdefault("effects", PURE)
        return declarer(name, parameters, returns, **options)

    return declare


# For modules of plain computation. One that is given the Context must still state its `effects`.
pure_function = _pure(function)
pure_operator = _pure(operator)
pure_aggregator = _pure(aggregator)
