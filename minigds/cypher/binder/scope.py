"""What the binder knows at a point in a statement: the variables in scope and their types."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from minigds.cypher import bound as b
from minigds.cypher import syntax as s
from minigds.cypher.signatures import Signatures
from minigds.errors import CypherSyntaxError, did_you_mean

ANY = "Any"


class Typed(NamedTuple):
    expression: s.Expression
    type: str  # a Cypher type name, or ANY when only the data will tell


class Symbol(NamedTuple):
    slot: str
    type: str

    @property
    def variable(self) -> s.Variable:
        return s.Variable(self.slot)


@dataclass
class Binding:
    """What all the scopes of one statement share."""

    signatures: Signatures
    bind_subquery: Callable[[s.SubqueryExpression, Scope], b.Nested]
    version: int = 5
    parameters: set[str] = field(default_factory=set)
    slots: set[str] = field(default_factory=set)

    def new_slot(self, name: str | None = None) -> str:
        slot = name or "#"
        while slot in self.slots or slot == "#":
            slot += f"#{len(self.slots)}" if name else str(len(self.slots))
        self.slots.add(slot)
        return slot


@dataclass
class Scope:
    binding: Binding
    symbols: dict[str, Symbol] = field(default_factory=dict)
    imported: dict[str, Symbol] = field(default_factory=dict)  # stay in scope across WITH
    redefinable: frozenset[str] = frozenset()  # of those, the ones that RETURN may shadow
    projected: dict[s.Expression, Symbol] = field(default_factory=dict)  # computed already
    hidden: dict[str, str] = field(default_factory=dict)  # names just out of reach, and why
    aggregate: Callable[[s.FunctionCall], Typed] | None = None  # where aggregating is allowed
    csv: b.LoadCsv | None = None  # what `linenumber()` and `file()` speak of

    def lookup(self, variable: s.Variable) -> Symbol:
        name = variable.name
        if name not in self.symbols:
            reason = self.hidden.get(name) or did_you_mean(name, self.symbols)
            raise CypherSyntaxError(f"Variable `{name}` not defined.{reason}", variable.position)
        return self.symbols[name]

    def declare(self, name: str | None, kind: str, position: int = 0) -> Symbol:
        """A slot for a new variable, or for an unnamed part of a pattern."""
        symbol = Symbol(self.binding.new_slot(name), kind)
        if name is not None:
            self.bind(name, symbol, position)
        return symbol

    def bind(self, name: str, symbol: Symbol, position: int) -> None:
        if name in self.symbols:
            raise CypherSyntaxError(f"Variable `{name}` already declared.", position)
        self.symbols[name] = symbol

    def inside(self, shadowed: Sequence[str] = ()) -> Scope:
        """The scope inside a comprehension, quantifier or FOREACH that binds these names."""
        return replace(
            self,
            symbols={name: sym for name, sym in self.symbols.items() if name not in shadowed},
            projected={e: v for e, v in self.projected.items() if not s.variables(e) & {*shadowed}},
            aggregate=None,
        )


def expect_type(typed: Typed, allowed: Sequence[str], what: str, position: int) -> s.Expression:
    if typed.type not in (*allowed, ANY, "Null"):
        raise CypherSyntaxError(
            f"Type mismatch: {what} expected {' or '.join(allowed)} but was {typed.type}.", position
        )
    return typed.expression
