"""The rule that finds where nobody can see the order of rows, so that no Match need restore it."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, TypeAlias

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.planner.context import Planning
from minigds.planner.effects import Effects, is_repeatable

Ties: TypeAlias = frozenset[s.Expression] | None
"""Order can be seen only among the rows that agree in all of these; None if not at all."""

_SEEN: Ties = frozenset()


def ignore_unobservable_order(root: p.Nested, planning: Planning) -> p.Nested:
    """`MATCH (a)-->(b) RETURN count(*)` may find its matches in any order.

    So may one whose groups or rows are later sorted by all that is read of them. Returned rows,
    `collect`, LIMIT, new ids and whatever is volatile or undeclared can see the order.
    """
    return _marked(root, bool(root.outputs), planning)


def _marked(pipeline: p.Nested, is_seen: bool, planning: Planning) -> p.Nested:
    if not s.holds(pipeline, p.Match):
        return pipeline
    ties = _ties_before_each(pipeline.steps, pipeline.outputs, is_seen, planning)
    steps = (
        _marked_step(step, after is not None, planning)
        for step, after in zip(pipeline.steps, ties[1:], strict=True)
    )
    return replace(pipeline, steps=tuple(steps))


def _marked_step(step: p.Step, is_seen: bool, planning: Planning) -> p.Step:
    def mark(node: Any) -> s.Tree:
        if isinstance(node, p.NestedValue):
            return replace(node, body=_marked(node.body, node.kind == "COLLECT", planning))
        passes_rows_on = isinstance(step, p.Apply | p.Union)
        return _marked(node, is_seen or not passes_rows_on, planning)

    step = s.rewrite_outermost(step, (p.NestedValue, p.Nested), mark)
    if isinstance(step, p.Match) and not is_seen and is_repeatable(step, planning.signatures):
        return replace(step, ordered=False)
    return step


def _ties_before_each(
    steps: p.Steps, outputs: tuple[s.Variable, ...], is_seen: bool, planning: Planning
) -> list[Ties]:
    """One for each step's input, and one for the output."""
    definitions = {
        s.Variable(slot): value
        for step in steps
        if isinstance(step, p.Project)
        for slot, value in step.assignments
        if is_repeatable(value, planning.signatures)
    }
    has_writes = any(map(p.changes_state, s.find(steps, p.Step)))

    def is_fixed_by(value: s.Expression, keys: frozenset[s.Expression]) -> bool:
        """Whether rows that agree in the keys agree in the value."""
        if value in keys or not s.variables(value):
            return True
        if isinstance(value, s.Variable):
            return value in definitions and is_fixed_by(definitions[value], keys)
        return all(is_fixed_by(s.Variable(slot), keys) for slot in s.variables(value))

    found: list[Ties] = [_SEEN if is_seen else None]
    for index in reversed(range(len(steps))):
        step, ties = steps[index], found[-1]
        if not is_repeatable(step, planning.signatures):
            ties = ties and _SEEN if _commutes(step, planning) else _SEEN
        elif isinstance(step, p.Aggregate | p.Distinct):
            if any(_sees_order(a, planning) for a in getattr(step, "aggregations", ())):
                ties = _SEEN
            elif ties is not None:
                ties = None if all(is_fixed_by(key, ties) for key in step.keys) else _SEEN
        elif isinstance(step, p.Sort) and ties is not None:
            keys = [key for key, _ in step.keys]
            same = [] if has_writes else [definitions[key] for key in keys if key in definitions]
            ties = frozenset([*keys, *same])
            read = map(s.Variable, s.variables((steps[index + 1 :], outputs)))
            ties = None if all(is_fixed_by(slot, ties) for slot in read) else ties
        elif step.flow == "table" and not isinstance(step, p.Sort | p.Restore):
            ties = _SEEN
        found.append(ties)
    return found[::-1]


def _sees_order(aggregation: p.Aggregation, planning: Planning) -> bool:
    return not planning.signatures.function(aggregation.function).is_commutative


def _commutes(step: p.Step, planning: Planning) -> bool:
    """Whether a writing step leaves the same graph in whatever order its rows come."""
    match step:
        case p.Delete(subjects):
            return all(isinstance(subject, s.Variable) for subject in subjects)
        case p.Update((item,)) if isinstance(item.subject, s.Variable):
            values = tuple(s.parts(item)[1:])
            reads = Effects(item, planning.signatures).reads
            return (
                is_repeatable(values, planning.signatures)
                and s.variables(values) <= {item.subject.name}
                and all(effect.subject == item.subject for effect in reads)
            )
    return False
