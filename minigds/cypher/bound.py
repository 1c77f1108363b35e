"""The bound tree: a statement as a pipeline of steps, each a function from a table to a table.

It is the logical plan too: it says what to find, and never how. Every variable has a slot, a name
that is unique in the statement, so scopes need no work at run time. A step reads slots only through
`Variable` expressions, and names those that it fills in plain strings.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import ClassVar, Literal, TypeAlias

from minigds.cypher.signatures import Access
from minigds.cypher.syntax import (
    Direction,
    Expression,
    FunctionCall,
    Operation,
    Selector,
    SetItem,
    Tree,
    Variable,
    tree,
)

Assignments: TypeAlias = tuple[tuple[str, Expression], ...]


Flow: TypeAlias = Literal["map", "lookup", "search", "table"]
"""What a step gives for a row: one row at most, the few that it leads to, or any number. Or else
the step needs the whole table, and one row's result depends on the other rows."""


@tree
class Step(Tree):
    flow: ClassVar[Flow] = "table"
    estimate: float | None = field(default=None, compare=False, kw_only=True)  # rows, for EXPLAIN


Steps: TypeAlias = tuple[Step, ...]


@tree
class Use(Tree):
    """How the rest of a plan reads a slot: which of its keys, and whether as a whole too."""

    keys: frozenset[str] = frozenset()
    whole: bool = True


@tree
class Nested(Tree):
    """Steps that run for each row of an outer table. Slot `row` says which one."""

    steps: Steps
    row: str
    outputs: tuple[Variable, ...] = ()


# Expressions that only the binder makes


@tree
class PathOf(Expression):
    """A path from its first node, then a relationship, or a list of them, for each hop."""

    start: Expression
    hops: tuple[Expression, ...]


@tree
class GroupVariable(Expression):
    """One element of each repetition of a quantified path pattern, as a list."""

    path: PathOf  # all the repetitions
    period: int  # the relationships in each
    element: int  # 0 is a repetition's first node, 1 its first relationship, and so on


@tree
class EachRepetition(Expression):
    """Whether a test holds in every repetition, with these slots holding its elements."""

    path: PathOf
    period: int
    elements: tuple[tuple[str, int], ...]
    test: Expression


@tree
class NestedValue(Expression):
    kind: str  # EXISTS, COUNT or COLLECT
    body: Nested


@tree
class Different(Operation):
    """`<>` of two relationships of one pattern, neither of which can be null."""


# The query graph of a MATCH


@tree
class Hop(Tree):
    """One relationship of a pattern. No types means any type."""

    types: tuple[str, ...]
    direction: Direction

    def reversed(self) -> Hop:
        """The same relationships, from their other end."""
        opposite: dict[Direction, Direction] = {"out": "in", "in": "out", "both": "both"}
        return Hop(self.types, opposite[self.direction])


@tree
class QueryEdge(Tree):
    """A relationship of a pattern or, with a length, a list of them."""

    slot: str
    hop: Hop
    length: tuple[int, int | None] | None
    further_hops: tuple[Hop, ...] = ()  # of each repetition, which is what `length` counts
    distinct: bool = True  # no relationship comes twice in the list

    @property
    def hops(self) -> tuple[Hop, ...]:
        return (self.hop, *self.further_hops)


@tree
class PathPattern(Tree):
    """One of the comma-separated patterns of a MATCH."""

    shortest: Selector | None
    nodes: tuple[str, ...]
    edges: tuple[QueryEdge, ...]
    path: str | None
    lists: Assignments  # the group variables, and a name inside the brackets
    conditions: tuple[Expression, ...] = ()  # on the paths that its selector chooses among


@tree
class Match(Step):
    """A query graph: the patterns to find, and the conjuncts that each match must satisfy.

    Labels, property maps and relationship uniqueness are among the conjuncts.
    """

    flow = "search"
    patterns: tuple[PathPattern, ...]
    conditions: tuple[Expression, ...]
    known: tuple[Variable, ...]  # the parts of the patterns that earlier clauses have bound
    new_slots: tuple[str, ...]
    ordered: bool = True  # False if nobody can see the order of the matches


# Reshaping rows


@tree
class Filter(Step):
    flow = "map"
    condition: Expression


@tree
class Project(Step):
    flow = "map"
    assignments: Assignments


@tree
class Unwind(Step):
    flow = "lookup"
    source: Expression
    item: str


@tree
class Aggregation(Tree):
    slot: str
    function: str
    arguments: tuple[Expression, ...]
    distinct: bool


@tree
class Aggregate(Step):
    """One row for each group. Only the keys and the aggregations are left."""

    keys: tuple[Variable, ...]
    aggregations: tuple[Aggregation, ...]
    # Rules fill these in.
    weights: tuple[Variable, ...] = ()  # a row stands for their product, in count, sum and avg
    late_keys: Assignments = ()  # keys that are computed once for each node that they read


@tree
class Restore(Step):
    """Brings back, after an Aggregate, the slots that a subquery took from its outer row."""

    slots: tuple[Variable, ...]


@tree
class Distinct(Step):
    keys: tuple[Variable, ...]


@tree
class Sort(Step):
    keys: tuple[tuple[Variable, bool], ...]  # the flag is for descending
    counts: tuple[Expression, ...] = ()  # if any, only their sum of leading rows is needed


@tree
class Skip(Step):
    count: Expression


@tree
class Limit(Step):
    count: Expression


@tree
class Batching(Tree):
    """IN TRANSACTIONS."""

    size: Expression
    on_error: str
    status: str | None


@tree
class Apply(Step):
    """Joins each row with what the body gives for it. OPTIONAL MATCH and CALL {} are this."""

    flow = "search"
    body: Nested
    rows: Literal["join", "optional", "keep"]  # `keep` passes each row on once, as it came
    batching: Batching | None = None


@tree
class Union(Step):
    """The rows of each branch in turn. Every branch fills the same output slots."""

    flow = "search"
    branches: tuple[Nested, ...]


@tree
class Call(Step):
    flow = "search"
    procedure: str
    arguments: tuple[Expression, ...]
    yields: tuple[tuple[str, str, Use], ...]  # column, slot, and how that is read
    access: Access
    void: bool  # it has no columns, and each row passes on once


@tree
class LoadCsv(Step):
    flow = "search"
    url: Expression
    headers: bool
    separator: str
    row: str
    use: Use
    line_number: str | None  # slots for `linenumber()` and `file()`; None if nothing reads them
    file: str | None


# Writing


@tree
class NewNode(Tree):
    slot: str
    labels: tuple[str, ...]
    properties: Expression | None
    computed: Expression | None = None  # the list of all the labels, if some are `$(...)`


@tree
class NewRelationship(Tree):
    slot: str
    type: str | Expression
    source: Variable
    target: Variable
    properties: Expression | None


@tree
class Create(Step):
    flow = "map"
    elements: tuple[NewNode | NewRelationship, ...]


@tree
class Update(Step):
    flow = "map"
    items: tuple[SetItem, ...]


@tree
class Merge(Step):
    flow = "search"
    keys: Assignments  # the property values that depend only on the incoming row
    match: Nested
    create: Create
    paths: Assignments
    on_create: Update
    on_match: Update
    undirected: bool
    candidates: Nested | None = None  # `match` without its keys, for a hash join
    join_keys: tuple[tuple[str, str], ...] = ()  # a key's slot, and the output that must equal it


@tree
class Delete(Step):
    flow = "map"
    subjects: tuple[Expression, ...]
    detach: bool


@dataclass(frozen=True)
class BoundStatement:
    steps: Steps
    columns: tuple[tuple[str, str], ...]  # the name and the slot of each
    parameters: frozenset[str]
    access: Access
    mode: Literal["RUN", "EXPLAIN", "PROFILE"]
    in_transactions: bool  # it commits as it goes, so no explicit transaction can hold it


def stored_ends(slot: str) -> tuple[Expression, ...]:
    return tuple(FunctionCall(name, (Variable(slot),)) for name in ("startNode", "endNode"))


def changes_state(node: Tree) -> bool:
    """Whether this step itself, leaving aside those nested in it, needs permission to write."""
    if isinstance(node, Call):
        return node.access != "read"
    return isinstance(node, Create | Update | Merge | Delete)
