"""A path pattern as a nondeterministic finite automaton, whose transitions follow relationships."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.errors import LimitError
from minigds.planner.plan import Hop
from minigds.values.arrays import Array, Rows

_MOST_STATES = 10_000


class Steps(NamedTuple):
    """Relationships, each with the node that the search leaves and the one that it reaches."""

    near: Array
    relationships: Array
    far: Array


Test: TypeAlias = Callable[[Steps, Batch, Context], Rows]
"""Which steps pass a condition, which may read the one row of the batch."""


class Transition(NamedTuple):
    source: int
    target: int
    hop: Hop | None  # None stays on the node
    tests: tuple[Test, ...]


class Stage(NamedTuple):
    """Hops in sequence, repeated; then a node that must pass tests."""

    legs: Sequence[tuple[Hop, tuple[Test, ...]]]
    least: int
    most: int | None
    end_tests: tuple[Test, ...]


class Automaton(NamedTuple):
    """It accepts in state 0, after `least` to `most` transitions."""

    transitions: Sequence[Transition]
    stages: Sequence[int]  # for each state, the stage that the transitions into it belong to
    start: int
    least: int
    most: int | None


def automaton_of(stages: Sequence[Stage]) -> Automaton:
    """One stage is a cycle of states, whose repetitions the length counts.

    Several are Glushkov's automaton: a state for each hop, with bounded repetitions written out.
    Its last transition stays on the node, so that there is one accepting state.
    """
    least = sum(len(stage.legs) * stage.least for stage in stages)
    bounds = [len(stage.legs) * stage.most for stage in stages if stage.most is not None]
    most = sum(bounds) if len(bounds) == len(stages) else None
    if len(stages) == 1:
        legs = stages[0].legs
        cycle = [Transition(i, (i + 1) % len(legs), *leg) for i, leg in enumerate(legs)]
        return Automaton(cycle, [0] * len(legs), 0, least, most)
    transitions: list[Transition] = []
    owners = [len(stages), -1]
    exits: list[tuple[int, tuple[Test, ...]]] = [(1, ())]  # each with the tests of its node
    varying = sum(stage.least != stage.most for stage in stages)
    for number, (legs, fewest, copies, end_tests) in enumerate(stages):
        if varying == 1 and fewest != copies:  # the whole length bounds the one that varies
            fewest, copies = min(fewest, 1), None
        entries, exits = exits, [] if fewest else exits.copy()
        for copy in range(max(fewest, 1) if copies is None else copies):
            first = len(owners)
            if first > _MOST_STATES:
                raise LimitError(
                    f"The bounds of this pattern's quantifiers add up to over {_MOST_STATES:,}. "
                    "Lower them, or leave the upper bounds out."
                )
            for hop, tests in legs:
                transitions += [Transition(s, len(owners), hop, own + tests) for s, own in entries]
                entries = [(len(owners), ())]
                owners.append(number)
            exits += entries if copy + 1 >= fewest else []
        if copies is None:
            transitions.append(Transition(len(owners) - 1, first, *legs[0]))
        exits = [(state, tests + end_tests) for state, tests in exits]
    transitions += [Transition(state, 0, None, tests) for state, tests in exits]
    return Automaton(transitions, owners, 1, least + 1, None if most is None else most + 1)
