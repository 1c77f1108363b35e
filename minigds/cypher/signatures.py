"""What the binder and the planner need to know of functions and procedures."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias

from minigds.values.cypher_type import CypherType, declared_type
from minigds.values.types import Value

Access: TypeAlias = Literal["read", "catalog", "write", "schema"]
"""What a procedure may change. A read-only transaction allows the first two."""


@dataclass(frozen=True, slots=True)
class DeclaredEffects:
    """What a function or procedure does besides giving a result. The defaults are the worst."""

    # `arguments` is the properties and labels of the nodes and relationships that it is given:
    # for an operator such as `n[key]`, of its first operand. `labels` is only their labels.
    reads: Literal["nothing", "labels", "arguments", "everything"] = "everything"
    writes: bool = True
    volatile: bool = True  # may differ from call to call, as `rand()` does
    external: bool = False  # may act outside the database, as a user's function may


# One that writes, yet is not volatile, promises to write only through the engine's operators.
UNDECLARED = DeclaredEffects()
PURE = DeclaredEffects("nothing", writes=False, volatile=False)
VOLATILE = DeclaredEffects("nothing", writes=False)
READS_ARGUMENTS = DeclaredEffects("arguments", writes=False, volatile=False)
READS_LABELS = DeclaredEffects("labels", writes=False, volatile=False)
READS_GRAPH = DeclaredEffects(writes=False, volatile=False)

_DECLARATION = re.compile(r"(?P<name>[^\s:,]+): (?P<type>\w+( \w+)*)(?P<optional> = )?")


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    type: CypherType
    optional: bool = False
    default: Value = None

    @property
    def declared(self) -> str:
        return self.type.declared

    def takes(self, type_name: str) -> bool:
        return self.type.takes(type_name)


@functools.cache
def parse_parameters(text: str) -> tuple[Parameter, ...]:
    """Read `name: Type, other: Type or Type = default`. A default is JSON."""
    if not text:
        return ()
    if not (found := _DECLARATION.match(text)):
        raise ValueError(f"Expected `name: Type` at `{text}`.")
    default, end = None, found.end()
    if found["optional"]:
        default, end = json.JSONDecoder().raw_decode(text, end)
    first = Parameter(found["name"], declared_type(found["type"]), bool(found["optional"]), default)
    return first, *parse_parameters(text[end:].removeprefix(", "))


def parse_columns(text: str) -> dict[str, CypherType]:
    return {column.name: column.type for column in parse_parameters(text)}


@dataclass(frozen=True, kw_only=True)
class FunctionSignature:
    name: str
    parameters: tuple[Parameter, ...]
    returns: CypherType
    description: str = ""
    variadic: bool = False  # the last parameter may repeat
    aggregates: bool = False
    is_commutative: bool = False  # it aggregates rows to an equal result in any order
    effects: DeclaredEffects = UNDECLARED


@dataclass(frozen=True, kw_only=True)
class ProcedureSignature:
    name: str
    parameters: tuple[Parameter, ...]
    columns: Mapping[str, CypherType]  # in yield order
    description: str = ""
    access: Access = "read"
    effects: DeclaredEffects = UNDECLARED
    usual_columns: tuple[str, ...] | None = None  # those given without YIELD, if not all


class Signatures(Protocol):
    """Each lookup raises an error that suggests the nearest name, if the name is unknown."""

    def function(self, name: str) -> FunctionSignature: ...

    def operator(self, symbol: str) -> FunctionSignature: ...

    def procedure(self, name: str) -> ProcedureSignature: ...
