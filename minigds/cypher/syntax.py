"""The syntax tree. Bound expressions use the same classes, with variables renamed to slots."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, TypeVar, dataclass_transform

from minigds.values.types import Value, type_name

T = TypeVar("T")
Direction: TypeAlias = Literal["out", "in", "both"]


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def tree(cls: type[T]) -> type[T]:
    return dataclass(frozen=True, repr=False)(cls)


@tree
class Tree:
    position: int = field(default=0, compare=False, kw_only=True)

    def __bool__(self) -> Literal[True]:
        return True  # tells the type checker that `tree and f(tree)` is never the tree

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, parts(self)))})"


def parts(node: Tree) -> list[Any]:
    return [getattr(node, name) for name in node.__match_args__]  # type: ignore[var-annotated]


def walk(root: Tree | tuple[Any, ...] | None) -> Iterator[Tree]:
    """Every tree in `root`, parents first."""
    pending: list[Any] = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, Tree):
            yield node
            pending += reversed(parts(node))
        elif isinstance(node, tuple):
            pending += reversed(node)


def rewrite(node: Any, rule: Callable[[Tree], Tree]) -> Any:
    """Apply a rule to every tree in `node`, children first."""
    if type(node) is tuple:
        items = [rewrite(item, rule) if isinstance(item, _NESTING) else item for item in node]
        return node if all(map(operator.is_, items, node)) else tuple(items)
    if isinstance(node, _LEAVES):
        return node
    own = tuple(parts(node))
    rewritten = rewrite(own, rule)
    return rule(node if rewritten is own else type(node)(*rewritten))


def variables(root: Tree | tuple[Any, ...] | None) -> set[str]:
    """The names that `root` reads."""
    return {node.name for node in walk(root) if isinstance(node, Variable)}


# Expressions


class Expression(Tree):
    pass


@tree
class Constant(Expression):
    value: Value
    type: str  # part of equality, as Python takes 1, 1.0 and True for equal


def constant(value: Value, position: int = 0) -> Constant:
    return Constant(value, type_name(value), position=position)


@tree
class Parameter(Expression):
    name: str


@tree
class Variable(Expression):
    name: str


_NESTING, _LEAVES = (Tree, tuple), (Variable, Constant)


@tree
class Property(Expression):
    subject: Expression
    key: str


@tree
class Operation(Expression):
    """An operator that evaluates all its operands, such as `+`, `IN` or `[]`."""

    operator: str
    operands: tuple[Expression, ...]


@tree
class Logical(Expression):
    operator: Literal["AND", "OR"]
    operands: tuple[Expression, ...]


@tree
class ListOf(Expression):
    items: tuple[Expression, ...]


@tree
class MapOf(Expression):
    entries: tuple[tuple[str, Expression], ...]


@tree
class MapProjection(Expression):
    subject: Expression
    entries: tuple[tuple[str, Expression], ...]
    all_properties: bool


@tree
class Labels(Tree):
    """A label expression. `all` of no operands holds for every node or relationship."""

    operator: Literal["name", "all", "any", "not", "wildcard", "$all", "$any"]
    operands: tuple[Labels, ...] = ()
    name: str = ""
    source: Expression | None = None  # for `$all` and `$any`: gives a name or a list of them
    colons: bool = field(default=False, compare=False, kw_only=True)  # `:A:B`, not `:A&B`

    def factors(self) -> tuple[Labels, ...]:
        """The parts that must all hold."""
        if self.operator != "all":
            return (self,)
        return tuple(factor for operand in self.operands for factor in operand.factors())

    def is_computed(self) -> bool:
        return self.source is not None or any(part.is_computed() for part in self.operands)

    def names(self, joined_by: str) -> tuple[str, ...] | None:
        """The names, if this is nothing but names joined by the one operator."""
        if self.operator == "name":
            return (self.name,)
        if self.operator != joined_by:
            return None
        nested = [operand.names(joined_by) for operand in self.operands]
        return None if None in nested else tuple(name for names in nested for name in names or ())


@tree
class HasLabels(Expression):
    subject: Expression
    labels: Labels


@tree
class Case(Expression):
    """With a subject, each condition is a value to compare it with."""

    subject: Expression | None
    branches: tuple[tuple[Expression, Expression], ...]
    otherwise: Expression | None


@tree
class FunctionCall(Expression):
    name: str
    arguments: tuple[Expression, ...]
    distinct: bool = False
    star: bool = False


@tree
class Comprehension(Expression):
    variable: str
    source: Expression
    where: Expression | None
    result: Expression | None


@tree
class Quantifier(Expression):
    kind: str
    variable: str
    source: Expression
    where: Expression


@tree
class Reduce(Expression):
    accumulator: str
    initial: Expression
    variable: str
    source: Expression
    step: Expression


@tree
class PatternExpression(Expression):
    pattern: Pattern


@tree
class SubqueryExpression(Expression):
    """EXISTS, COUNT or COLLECT of a query. A pattern comprehension is a COLLECT."""

    kind: str
    query: Query


# Patterns


@tree
class NodePattern(Tree):
    variable: str | None
    labels: Labels | None
    properties: Expression | None
    where: Expression | None


@tree
class Group(Tree):
    """What surrounds the relationship in a quantified path pattern, `((a)-->(b) WHERE ...)+`."""

    ends: tuple[NodePattern, NodePattern]
    where: Expression | None


@tree
class RelationshipPattern(Tree):
    variable: str | None
    labels: Labels | None
    properties: Expression | None
    where: Expression | None
    direction: Direction
    length: tuple[int, int | None] | None  # None for exactly one relationship, not in a list
    group: Group | None = None


@tree
class Pattern(Tree):
    variable: str | None
    nodes: tuple[NodePattern, ...]
    relationships: tuple[RelationshipPattern, ...]
    shortest: Literal["one", "all"] | None = None

    def elements(self) -> tuple[NodePattern | RelationshipPattern, ...]:
        return (*self.nodes, *self.relationships)


# Clauses


class Clause(Tree):
    pass


@tree
class Match(Clause):
    patterns: tuple[Pattern, ...]
    where: Expression | None
    optional: bool = False


@tree
class Unwind(Clause):
    source: Expression
    variable: str


@tree
class LoadCsv(Clause):
    url: Expression
    variable: str
    headers: bool
    separator: str


@tree
class Item(Tree):
    expression: Expression
    alias: str | None
    text: str


@tree
class Projection(Clause):
    """WITH or RETURN."""

    items: tuple[Item, ...]
    star: bool = False
    distinct: bool = False
    order: tuple[tuple[Expression, bool], ...] = ()  # the flag is for descending
    skip: Expression | None = None
    limit: Expression | None = None
    where: Expression | None = None
    returns: bool = False


@tree
class Yield(Tree):
    column: str
    alias: str


@tree
class Call(Clause):
    name: str
    arguments: tuple[Expression, ...] | None  # None takes them from the parameters
    yields: tuple[Yield, ...] | None  # empty for `YIELD *`
    where: Expression | None = None
    optional: bool = False


@tree
class Transactions(Tree):
    size: Expression | None = None
    on_error: str = "FAIL"
    status: str | None = None


@tree
class Subquery(Clause):
    query: Query
    imports: tuple[Variable, ...] | Literal["*"] | None  # None leaves it to a leading WITH
    transactions: Transactions | None
    optional: bool


@tree
class Finish(Clause):
    pass


@tree
class Create(Clause):
    patterns: tuple[Pattern, ...]


@tree
class SetProperty(Tree):
    subject: Expression
    key: Expression  # a constant, except in `SET n[key] = value`
    value: Expression


@tree
class SetProperties(Tree):
    subject: Expression
    value: Expression
    replace: bool


@tree
class SetLabels(Tree):
    subject: Expression
    labels: tuple[str, ...]
    remove: bool
    computed: Expression | None = None  # the list of all the labels, if some are `$(...)`


SetItem: TypeAlias = SetProperty | SetProperties | SetLabels


@tree
class Update(Clause):
    """SET or REMOVE."""

    items: tuple[SetItem, ...]


@tree
class Merge(Clause):
    pattern: Pattern
    on_create: tuple[SetItem, ...]
    on_match: tuple[SetItem, ...]


@tree
class Delete(Clause):
    subjects: tuple[Expression, ...]
    detach: bool


@tree
class Foreach(Clause):
    variable: str
    source: Expression
    body: tuple[Clause, ...]


@tree
class Query(Tree):
    branches: tuple[tuple[Clause, ...], ...]  # more than one for a UNION
    distinct: bool = False


@tree
class Statement(Tree):
    query: Query
    mode: Literal["RUN", "EXPLAIN", "PROFILE"]
