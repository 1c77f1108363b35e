"""The syntax tree. Bound expressions use the same classes, with variables renamed to slots."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, TypeAlias, TypeVar, dataclass_transform

from minigds.values.types import Value, type_name

T = TypeVar("T")
Direction: TypeAlias = Literal["out", "in", "both"]


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def tree(cls: type[T]) -> type[T]:
    """Only the type checker holds a tree frozen, as a frozen dataclass is slow to make."""
    return dataclass(unsafe_hash=True, repr=False)(cls)


_KINDS = itertools.count()


@tree
class Tree:
    position: int = field(default=0, compare=False, kw_only=True)
    kind_bits: ClassVar[int] = 0  # a bit for this class, and one for each of its bases
    own_bit: ClassVar[int] = 0
    _summary: ClassVar[_Summary | None] = None  # each tree sets its own

    def __init_subclass__(cls) -> None:
        cls.own_bit = 1 << next(_KINDS)
        cls.kind_bits |= cls.own_bit

    def __bool__(self) -> Literal[True]:
        return True  # tells the type checker that `tree and f(tree)` is never the tree

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, parts(self)))})"


Trees: TypeAlias = Tree | tuple[Any, ...] | None
Kinds: TypeAlias = type[T] | tuple[type[T], ...]


_Summary: TypeAlias = tuple[Sequence[Tree], int, frozenset[str]]
"""A tree's children, the kinds in it and the names that it reads. It is computed once, so that a
search can skip whatever holds no match."""

_NO_NAMES = frozenset[str]()


def _summary(node: Tree) -> _Summary:
    if node._summary is None:
        own = node.__dict__
        if type(node) is Variable:
            own["_summary"] = (), node.kind_bits, frozenset((node.name,))
        else:
            own["_summary"] = _summarised(map(own.get, node.__match_args__), node.kind_bits)
    return node._summary  # type: ignore[return-value]


def _summarised(items: Iterable[Any], bits: int) -> _Summary:
    children, read = _trees_in(items, []), []
    for child in children:
        _, more, names = child._summary or _summary(child)
        bits |= more
        if names:
            read.append(names)
    return children, bits, read[0] if len(read) == 1 else _NO_NAMES.union(*read)


def _summary_of(root: Trees) -> _Summary:
    if isinstance(root, Tree):
        return root._summary or _summary(root)
    return _summarised(root or (), 0)


def _trees_in(items: Iterable[Any], found: list[Tree]) -> list[Tree]:
    for item in items:
        if type(item) is tuple:
            _trees_in(item, found)
        elif isinstance(item, Tree):
            found.append(item)
    return found


@functools.cache
def _union_of_bits(kinds: tuple[type[Tree], ...]) -> int:
    return sum(kind.own_bit for kind in kinds)


def _bits(kinds: Any) -> int:
    return _union_of_bits(kinds) if type(kinds) is tuple else kinds.own_bit


def parts(node: Tree) -> list[Any]:
    return [getattr(node, name) for name in node.__match_args__]  # type: ignore[var-annotated]


def children(root: Trees) -> Sequence[Tree]:
    return _summary(root)[0] if isinstance(root, Tree) else _trees_in(root or (), [])


def variables(root: Trees) -> set[str]:
    """The names that `root` reads."""
    return set(_summary_of(root)[2])


def holds(root: Trees, kinds: Kinds[Any]) -> bool:
    """Whether some tree in `root` is of one of these classes."""
    return _summary_of(root)[1] & _bits(kinds) != 0


def walk(root: Trees) -> Iterator[Tree]:
    """Every tree in `root`, parents first."""
    pending = _trees_in((root,), [])[::-1]
    while pending:
        yield (node := pending.pop())
        pending += (node._summary or _summary(node))[0][::-1]


def find(root: Trees, kinds: Kinds[T]) -> Iterator[T]:
    """Every tree of these classes in `root`, parents first."""
    pending, bits = _trees_in((root,), [])[::-1], _bits(kinds)
    while pending:
        node = pending.pop()
        inside, held, _ = node._summary or _summary(node)
        if held & bits:
            if isinstance(node, kinds):
                yield node
            pending += inside[::-1]


def rewrite(root: Any, rule: Callable[[Any], Tree], kinds: Kinds[Any] | None = None) -> Any:
    """Apply a rule to every tree in `root`, or to those of some classes, children first."""
    bits = -1 if kinds is None else _bits(kinds)

    def visit(node: Tree) -> Tree:
        if isinstance(node, _LEAVES):
            return node
        node = _with_children(node, visit, bits)
        return rule(node) if node.kind_bits & bits else node

    return _each(root, visit, bits)


def rewrite_outermost(root: T, kinds: Kinds[Any], rule: Callable[[Any], Tree]) -> T:
    """Apply a rule to the trees of some classes below `root`, but not to those inside them."""
    bits = _bits(kinds)

    def visit(node: Any) -> Any:
        return rule(node) if node.kind_bits & bits else _with_children(node, visit, bits)

    return _with_children(root, visit, bits)  # type: ignore[no-any-return]


def _with_children(node: Any, visit: Callable[[Tree], Tree], bits: int) -> Any:
    for child in _summary(node)[0]:
        if child._summary[1] & bits:  # type: ignore[index]
            break
    else:
        return node
    own, changes = node.__dict__, {}
    for name in node.__match_args__:
        if isinstance(old := own[name], _NESTING) and (new := _each(old, visit, bits)) is not old:
            changes[name] = new
    return replace(node, **changes) if changes else node


def _each(part: Any, visit: Callable[[Tree], Tree], bits: int) -> Any:
    if isinstance(part, Tree):
        return visit(part) if (part._summary or _summary(part))[1] & bits else part
    if type(part) is not tuple:
        return part
    items = [_each(item, visit, bits) for item in part]
    return part if all(map(operator.is_, items, part)) else tuple(items)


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
    """What a quantified path pattern repeats: the inside of `((a)-->(b) WHERE ...)+`."""

    nodes: tuple[NodePattern, ...]
    relationships: tuple[RelationshipPattern, ...]
    where: Expression | None


@tree
class RelationshipPattern(Tree):
    variable: str | None
    labels: Labels | None
    properties: Expression | None
    where: Expression | None
    direction: Direction
    length: tuple[int, int | None] | None  # None for exactly one relationship, not in a list
    group: Group | None = None  # if given, `length` counts its repetitions


@tree
class Selector(Tree):
    """Keeps the `count` shortest paths between each two nodes, or all of the shortest lengths."""

    count: Expression
    groups: bool
    is_function: bool = False  # `shortestPath` or `allShortestPaths`


@tree
class Pattern(Tree):
    variable: str | None
    nodes: tuple[NodePattern, ...]
    relationships: tuple[RelationshipPattern, ...]
    shortest: Selector | None = None
    subpath: str | None = None  # the name inside its brackets: `ANY (q = (a)-->+(b) WHERE ...)`
    repeatable: bool = False  # the match mode lets relationships repeat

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
class Let(Clause):
    items: tuple[Item, ...]


@tree
class Filter(Clause):
    condition: Expression


@tree
class Block(Clause):
    """A query in braces, or on one side of NEXT. It takes the whole table that comes before it."""

    query: Query
    braced: bool


@tree
class Conditional(Clause):
    """WHEN ... THEN: each row runs the first branch whose condition holds. ELSE's is `true`."""

    branches: tuple[tuple[Expression, tuple[Clause, ...]], ...]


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
    retry_seconds: Expression | None = None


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
    version: int = 5  # of Cypher: both languages are accepted, and this settles their conflicts
