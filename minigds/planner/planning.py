"""From the text of a statement to its physical plan: parse, bind, optimise."""

from __future__ import annotations

from dataclasses import replace

from minigds.cypher import syntax as s
from minigds.cypher.binder.statement import bind_statement
from minigds.cypher.parser.parsing import parse
from minigds.cypher.signatures import Signatures
from minigds.errors import Error
from minigds.planner import optimiser
from minigds.planner import plan as p
from minigds.planner.context import Planning


def bind_text(text: str, signatures: Signatures) -> p.BoundStatement:
    try:
        return bind_statement(parse(text), signatures)
    except Error as error:
        error.point_into(text)
        raise


def physical_plan(bound: p.BoundStatement, planning: Planning) -> p.BoundStatement:
    """Without `planning.optimise`, no rule runs: the plan is the definition of the statement."""
    planning.trails, planning.explaining = _trails(bound.steps), bound.mode != "RUN"
    outputs = tuple(s.Variable(slot) for _, slot in bound.columns)
    root = p.Nested(bound.steps, planning.new_slot(), outputs)
    return replace(bound, steps=optimiser.optimise(root, planning).steps)


def _trails(steps: p.Steps) -> set[str]:
    slots: set[str] = set()
    for pattern in s.find(steps, p.PathPattern):
        if lists := [edge.slot for edge in pattern.edges if edge.length]:
            slots.update(lists, dict(pattern.lists), filter(None, [pattern.path]))
    return slots
