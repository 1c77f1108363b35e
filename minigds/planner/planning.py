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


def plan_statement(text: str, signatures: Signatures, optimise: bool = True) -> p.BoundStatement:
    """Without `optimise`, no rule runs: the plan is the definition of the statement."""
    try:
        bound = bind_statement(parse(text), signatures)
    except Error as error:
        error.point_into(text)
        raise
    planning = Planning(signatures, optimise, _trails(bound.steps))
    outputs = tuple(s.Variable(slot) for _, slot in bound.columns)
    root = p.Nested(bound.steps, planning.new_slot(), outputs)
    return replace(bound, steps=optimiser.optimise(root, planning).steps)


def _trails(steps: p.Steps) -> set[str]:
    slots: set[str] = set()
    for node in s.walk(steps):
        if isinstance(node, p.PathPattern) and not node.shortest:  # noqa: SIM102
            if lists := [edge.slot for edge in node.edges if edge.length]:
                slots.update(lists, dict(node.lists), filter(None, [node.path]))
    return slots
