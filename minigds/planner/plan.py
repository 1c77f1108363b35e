"""The physical plan: the steps that the engine has an operator for.

The steps here say how a `Match` is found. Every other step of the bound tree runs as it is, and is
re-exported, so that rules and operators see one vocabulary.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Literal, TypeAlias

from minigds.cypher.bound import *  # noqa: F403
from minigds.cypher.bound import Assignments, Hop, Nested, Step
from minigds.cypher.syntax import (
    Constant,
    Direction,
    Expression,
    Operation,
    Selector,
    Tree,
    Variable,
    tree,
)

EntityKind: TypeAlias = Literal["Node", "Relationship"]


def product(factors: Sequence[Expression]) -> Expression:
    if not factors:
        return Constant(1, "Integer")
    return functools.reduce(lambda a, b: Operation("*", (a, b)), factors)


@tree
class NodeScan(Step):
    flow = "search"
    node: str
    label: str | None
    before: Hop | None = None  # the hop that follows: nodes that have none may be left out


@tree
class Seek(Step):
    """The entities whose properties equal some alternative's. A node must have the label too."""

    flow = "lookup"
    entity: str
    kind: EntityKind
    label: str | None
    alternatives: tuple[Assignments, ...]


@tree
class HashJoin(Step):
    """Joins each row with the build rows whose keys equal its probes; with all, if there are none.

    The build side reads no outer slot, and runs once. Its first outputs are the keys.
    """

    flow = "search"
    build: Nested
    probes: tuple[Expression, ...]


@tree
class RangeSeek(Step):
    """By id, at least the entities whose property passes every bound. Filters must follow.

    A bound is `<`, `<=`, `>`, `>=` or `STARTS WITH` and its right side; or `withinBBox` and a list
    of two corners; or `distance` and a list of a centre and a radius.
    """

    flow = "search"
    entity: str
    kind: EntityKind
    label: str | None
    key: str
    bounds: Assignments


@tree
class RelationshipScan(Step):
    """The relationships of these types, or of all, by id."""

    flow = "search"
    relationship: str
    types: tuple[str, ...]


@tree
class IdSeek(Step):
    flow = "lookup"
    entity: str
    kind: EntityKind
    ids: Expression  # a list


@tree
class Ends(Step):
    """The nodes left and right of a known relationship; both ways round if it has no direction."""

    flow = "lookup"
    relationship: Variable
    left: str
    right: str
    direction: Direction


@tree
class Expand(Step):
    flow = "lookup"
    source: Variable
    hop: Hop
    relationship: str | None  # None if nothing reads it
    target: str | Variable | None  # a Variable is known already, and must be reached
    where: tuple[Expression, ...] = ()  # conditions that read only a new target

    @property
    def slots(self) -> tuple[str, ...]:
        return tuple(slot for slot in (self.relationship, self.target) if isinstance(slot, str))


@tree
class Intersect(Step):
    """An Expand to only those nodes that a second one, from another known node, also reaches."""

    flow = "lookup"
    opening: Expand
    closing: Expand  # it names no target

    @property
    def slots(self) -> tuple[str, ...]:
        return self.opening.slots + self.closing.slots


@tree
class Degree(Expression):
    """The sum, over the rows of a join that pass the conditions, of the product of the weights."""

    join: Expand | Intersect
    conditions: tuple[Expression, ...]
    weights: tuple[Expression, ...]


@tree
class LoopFree(Expression):
    """Whether these hops are known to have no self-loop or, with `any_length`, no cycle."""

    hops: tuple[Hop, ...]
    any_length: bool


@tree
class Combine(Step):
    """May merge identical rows into the first of them. `total` says how many rows each stands for.

    The weights say so for the rows that come in, and are not passed on.
    """

    flow = "map"
    weights: tuple[Variable, ...]
    total: str | None


@tree
class Condition(Tree):
    """A test of each step along a path, which it reads from these slots."""

    test: Expression
    near: str | None = None  # the node that the search leaves
    relationship: str | None = None
    far: str | None = None


@tree
class Leg(Tree):
    hop: Hop
    conditions: tuple[Condition, ...]


@tree
class Stage(Tree):
    """One relationship of a pattern or, with a length, that many repetitions of some."""

    legs: tuple[Leg, ...]
    length: tuple[int, int | None] | None
    relationships: str | None  # None if nothing reads them
    end: str | None = None  # the node between this stage and the next
    end_conditions: tuple[Condition, ...] = ()  # they read it as the next step's `near`


@tree
class PathSearch(Step):
    """The paths from a known node through some stages: all of them, or those a selector keeps.

    Only with a selector are there several stages, or conditions on the target or the whole path.
    """

    flow = "search"
    source: Variable
    stages: tuple[Stage, ...]
    target: str | Variable | None  # a Variable is known already, and must be reached
    backwards: bool  # the pattern is written from target to source, and so are the lists
    distinct: bool  # no relationship comes twice in a path
    selector: Selector | None = None
    target_conditions: tuple[Condition, ...] = ()
    whole_path: Nested | None = None  # drops the paths that the selector may not choose
    ends_only: bool = False  # each node reached is wanted once, however many paths lead to it

    @property
    def lists_paths(self) -> bool:
        return any(stage.relationships or stage.end for stage in self.stages)


@tree
class InOrder(Step):
    """Sorts what the body finds for each row into the documented order of MATCH."""

    flow = "search"
    body: Nested
    key_count: int  # it sorts by so many of the first outputs


@tree
class Drop(Step):
    flow = "map"
    slots: tuple[str, ...]
    narrowed: tuple[tuple[str, frozenset[str]], ...] = ()  # maps, and the keys that they keep
