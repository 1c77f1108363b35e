"""What the checker needs to know of functions and procedures."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol, TypeAlias

from minigds.values.types import Value

Access: TypeAlias = Literal["read", "catalog", "write", "schema"]
"""What a procedure may change. A read-only transaction allows the first two."""


@dataclass(frozen=True, slots=True)
class DeclaredEffects:
    """What a function or procedure does besides giving a result. The defaults are the worst."""

    # `arguments` is the properties and labels of the nodes and relationships that it is given:
    # for an operator such as `n[key]`, of its first operand.
    reads: Literal["nothing", "arguments", "everything"] = "everything"
    writes: bool = True
    volatile: bool = True  # may differ from call to call, as `rand()` does


UNDECLARED = DeclaredEffects()
PURE = DeclaredEffects("nothing", writes=False, volatile=False)
VOLATILE = DeclaredEffects("nothing", writes=False)
READS_ARGUMENTS = DeclaredEffects("arguments", writes=False, volatile=False)
READS_GRAPH = DeclaredEffects(writes=False, volatile=False)

_TYPE_GROUPS = {
    "Any": [],
    "Number": ["Integer", "Float"],
    "Float": ["Integer", "Float"],
    "Entity": ["Node", "Relationship"],
}


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    declared: str  # such as `String`, `List of Float` or `Node or Integer`
    types: frozenset[str]  # the type names that it takes; empty for any
    optional: bool
    default: Value

    def takes(self, type_name: str) -> bool:
        return not self.types or type_name in self.types or type_name in ("Any", "Null")


def parse_parameters(text: str) -> tuple[Parameter, ...]:
    """Read `name: Type, other: Type or Type = default`. A default is JSON without `, `."""
    parameters = []
    for declaration in text.split(", ") if text else ():
        head, has_default, default = declaration.partition(" = ")
        name, declared = head.split(": ")
        alternatives = [part.split(" of ")[0] for part in declared.split(" or ")]
        types = frozenset(t for part in alternatives for t in _TYPE_GROUPS.get(part, [part]))
        value = json.loads(default) if has_default else None
        parameters.append(Parameter(name, declared, types, bool(has_default), value))
    return tuple(parameters)


@dataclass(frozen=True, kw_only=True)
class FunctionSignature:
    name: str
    parameters: tuple[Parameter, ...]
    returns: str = "Any"
    description: str = ""
    variadic: bool = False  # the last parameter may repeat
    aggregates: bool = False
    effects: DeclaredEffects = UNDECLARED


@dataclass(frozen=True, kw_only=True)
class ProcedureSignature:
    name: str
    parameters: tuple[Parameter, ...]
    columns: Mapping[str, str]  # with their types, in yield order
    description: str = ""
    access: Access = "read"
    effects: DeclaredEffects = UNDECLARED
    usual_columns: tuple[str, ...] | None = None  # those given without YIELD, if not all


class Signatures(Protocol):
    """Each lookup raises an error that suggests the nearest name, if the name is unknown."""

    def function(self, name: str) -> FunctionSignature: ...

    def operator(self, symbol: str) -> FunctionSignature: ...

    def procedure(self, name: str) -> ProcedureSignature: ...
