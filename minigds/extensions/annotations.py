"""Python annotations as Cypher types, and the check of each value that goes in or comes out."""

from __future__ import annotations

import collections.abc as abc
import datetime
import types
import typing
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from inspect import Parameter
from typing import Any, NamedTuple

import numpy as np

from minigds.errors import ArgumentError, CypherTypeError
from minigds.values.cypher_type import CypherType, declared_type
from minigds.values.entities import Node, Path, Relationship
from minigds.values.text import literal
from minigds.values.types import Structured, Value, type_name

_ENTITIES: dict[Any, str] = {Node: "Node", Relationship: "Relationship", Path: "Path"}
_SIMPLE = _ENTITIES | {bool: "Boolean", int: "Integer", float: "Float", str: "String"}
_SIMPLE |= {bytes: "ByteArray", None: "Null", type(None): "Null"}
_SIMPLE |= dict.fromkeys((Any, object, Parameter.empty), "Any")
_NUMPY = {np.integer: "Integer", np.floating: "Float", np.bool_: "Boolean"}
_TEMPORAL = {
    datetime.date: ("Date",),
    datetime.time: ("LocalTime", "Time"),
    datetime.datetime: ("LocalDateTime", "DateTime"),
    datetime.timedelta: ("Duration",),
}
_LISTS = (list, abc.Sequence, abc.Collection, abc.Iterable)


class _Member(NamedTuple):
    """One alternative of a union."""

    name: str
    items: Annotation | None = None  # of a list, or the values of a map
    to_python: Callable[[Value], object] | None = None
    choices: tuple[Value, ...] = ()  # of a `Literal`


@dataclass(frozen=True)
class Annotation:
    members: tuple[_Member, ...]

    @classmethod
    def of(cls, hint: Any, what: str) -> Annotation:
        return cls(tuple(_members(hint, what)))

    @classmethod
    def of_parameter(cls, parameter: Parameter, what: str) -> Annotation:
        """A default of None admits null, whatever the annotation says."""
        implied = (_Member("Null"),) if parameter.default is None else ()
        return cls((*_members(parameter.annotation, what), *implied))

    def admits(self, *names: str) -> bool:
        """Whether a value of one of the named types may be, or be inside, one of this type."""
        return any(
            member.name in (*names, "Any") or (member.items and member.items.admits(*names))
            for member in self.members
        )

    @property
    def nullable(self) -> bool:
        return any(member.name in ("Null", "Any") for member in self.members)

    @property
    def type(self) -> CypherType:
        names = {
            member.name: None for member in self.members if member.name not in ("Null", "List")
        }
        lists = [m.items.type.declared for m in self.members if m.items and m.name == "List"]
        parts = [
            *names,
            *([f"List of {' or '.join(lists)}"] if len(lists) == 1 else ["List"] * bool(lists)),
        ]
        return declared_type(" or ".join(parts) or "Any")

    def conform(self, value: Value, what: str, to_python: bool = False) -> Value:
        """The value, with integers as floats where those are wanted. Any other type is refused."""
        name = _ENTITIES.get(type(value)) or type_name(value)
        refusal = None
        for member in self.members:
            if member.name in (name, "Any"):
                try:
                    return _conformed(member, value, what, to_python)
                except CypherTypeError as error:  # another list type of the union may fit
                    refusal = error
        if name == "Integer" and _Member("Float") in self.members:
            return float(value)
        advice = " To allow null, add `| None` to its annotation." if value is None else ""
        raise refusal or CypherTypeError(
            f"Type mismatch: {what} must be {self.type.declared} but was {name}.{advice}"
        )


def _conformed(member: _Member, value: Value, what: str, to_python: bool) -> Value:
    if member.choices and value not in member.choices:
        choices = ", ".join(map(literal, member.choices))
        raise CypherTypeError(f"Expected one of {choices} for {what}, but got {literal(value)}.")
    if (items := member.items) is not None and member.name == "Map":
        inner = f"each value in {what}"
        value = {key: items.conform(item, inner, to_python) for key, item in value.items()}
    elif items is not None and not _are_plainly(value, items):
        inner = f"each item of {what}"
        value = [items.conform(item, inner, to_python) for item in value]
    try:
        return member.to_python(value) if to_python and member.to_python else value
    except (ValueError, OverflowError) as error:
        raise ArgumentError(
            f"Python's type for {what} cannot hold its value: {str(error).rstrip('.')}. "
            "Annotate it as Any to get the value as it is."
        ) from None


def _are_plainly(values: list[Value], items: Annotation) -> bool:
    """Whether all have an annotated type as they are, which is quick to tell for an embedding."""
    return all(_Member(_SIMPLE.get(kind, "")) in items.members for kind in set(map(type, values)))


def _members(hint: Any, what: str) -> Iterator[_Member]:
    origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        for alternative in arguments:
            yield from _members(alternative, what)
    elif origin is typing.Annotated:
        yield from _members(arguments[0], what)
    elif isinstance(hint, typing.NewType):
        yield from _members(hint.__supertype__, what)
    elif origin is typing.Literal:
        for kind in dict.fromkeys(map(type, arguments)):
            choices = tuple(choice for choice in arguments if type(choice) is kind)
            yield from (member._replace(choices=choices) for member in _members(kind, what))
    elif names := _numpy_names(hint):
        yield from map(_Member, names)
    elif origin in _LISTS:
        yield _Member("List", Annotation.of(arguments[0] if arguments else Any, what))
    elif origin in (dict, abc.Mapping) and arguments[:1] in ((), (str,)):
        yield _Member("Map", Annotation.of(arguments[1] if arguments else Any, what))
    elif origin is np.ndarray:
        yield _Member("List", _array_items(arguments), _as_array)
    elif not isinstance(hint, abc.Hashable):
        raise _unusable(hint, what)
    elif hint in _SIMPLE:
        yield _Member(_SIMPLE[hint])
    elif hint in _TEMPORAL:
        yield from (
            _Member(name, None, lambda value: value.to_native()) for name in _TEMPORAL[hint]
        )
    elif origin in Structured.by_type_name.values():
        yield _Member(origin.type_name)
    else:
        raise _unusable(hint, what)


def _numpy_names(hint: Any) -> list[str]:
    bases = getattr(hint, "__mro__", ())
    return [name for kind, name in _NUMPY.items() if kind in bases]


def _array_items(arguments: tuple[Any, ...]) -> Annotation:
    """Numbers, or rows of numbers. `NDArray[np.int64]` and its kin say which."""
    scalar = next(iter(typing.get_args(arguments[1])), None) if arguments else None
    numbers = Annotation(tuple(map(_Member, _numpy_names(scalar) or ("Integer", "Float"))))
    return Annotation((*numbers.members, _Member("List", numbers)))


def _as_array(values: list[Value]) -> object:
    try:
        return np.array(values)
    except ValueError:
        raise ArgumentError("The rows of an array argument must all have one length.") from None


def _unusable(hint: Any, what: str) -> ArgumentError:
    return ArgumentError(
        f"The annotation `{getattr(hint, '__name__', hint)}` of {what} has no Cypher type. Use "
        "bool, int, float, str, bytes, list, dict with str keys, np.ndarray, a `datetime` class, "
        "minigds.Node, Relationship or Path, a union of those, or Any."
    )
