"""Every rewrite of a plan, in order. Each may change speed or memory, and never the answer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, TypeAlias

from minigds.cypher import plan as p
from minigds.cypher import syntax as s
from minigds.cypher.binder.scope import Planning
from minigds.planner.effects import is_repeatable
from minigds.planner.rules.counting import count_last_hop_as_degree, count_subquery_as_degree
from minigds.planner.rules.pushdown import push_filters_into_matches, split_path_conditions
from minigds.planner.rules.reachability import drop_unread_trails, reach_each_node_once

Rule: TypeAlias = Callable[[p.Nested, Planning], p.Nested]


def sort_only_leading_rows(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """A Sort before a Limit keeps only the rows that can still be among the first."""

    def is_fixed(*counts: s.Expression) -> bool:
        return is_repeatable(counts, planning.signatures)

    steps = list(pipeline.steps)
    for place in range(len(steps)):
        match steps[place : place + 3]:
            case [p.Sort(keys), p.Limit(count), *_] if is_fixed(count):
                steps[place] = p.Sort(keys, (count,))
            case [p.Sort(keys), p.Skip(skipped), p.Limit(count)] if is_fixed(skipped, count):
                steps[place] = p.Sort(keys, (skipped, count))
    return replace(pipeline, steps=tuple(steps))


def fuse_updates_of_one_row(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """Until a step adds rows, consecutive SET items can be one step.

    In `CALL (row) { CREATE (n) SET n = row, n.k = 1 }` the outer rows can then run together.
    """
    steps: list[p.Step] = []
    one_row = True
    for step in pipeline.steps:
        one_row = one_row and step.flow == "map"
        match steps[-1:], step:
            case [p.Update(earlier)], p.Update(items) if one_row:
                steps[-1] = p.Update(earlier + items)
            case _:
                steps.append(step)
    return replace(pipeline, steps=tuple(steps))


def drop_unread_slots(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """Drop each slot after its last reader, so that no later step copies or buffers it."""
    last_read: dict[str, int] = {}
    for place, step in enumerate(pipeline.steps):
        for slot in (*_filled(step), *s.variables(step)):
            last_read[slot] = place
    for output in pipeline.outputs:
        last_read.pop(output.name, None)
    dying = defaultdict(list)
    for slot, place in last_read.items():
        dying[place].append(slot)
    steps: list[p.Step] = []
    for place, step in enumerate(pipeline.steps):
        steps.append(step)
        is_final_projection = isinstance(step, p.Project) and place == len(pipeline.steps) - 1
        if dying[place] and not is_final_projection:
            steps.append(p.Drop(tuple(sorted(dying[place]))))
    return replace(pipeline, steps=tuple(steps))


def _filled(step: p.Step) -> Iterator[str]:
    match step:
        case p.NodeScan(slot) | p.Seek(slot) | p.IdSeek(slot) | p.Unwind(_, slot):
            yield slot
        case p.LoadCsv():
            yield step.row
        case p.Project(assignments):
            yield from (slot for slot, _ in assignments)
        case p.Create(elements) | p.Merge(create=p.Create(elements)):
            yield from (element.slot for element in elements)


def narrow_maps_before_buffering(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """Before a writing step buffers its input, cut each loaded row down to the keys still read."""
    rows = {step.row for step in pipeline.steps if isinstance(step, p.LoadCsv) and step.headers}
    if not rows:
        return pipeline
    steps: list[p.Step] = []
    later = slot_uses(pipeline.outputs)
    for step in reversed(pipeline.steps):
        steps.append(step)
        slot_uses(step, later)
        if p.changes_state(step) or isinstance(step, p.Apply | p.Sort):
            narrowed = [
                (row, later[row].keys) for row in rows & later.keys() if not later[row].whole
            ]
            steps += [p.Drop((), tuple(sorted(narrowed)))] if narrowed else []
    return replace(pipeline, steps=tuple(reversed(steps)))


def slot_uses(root: Any, uses: dict[str, p.Use] | None = None) -> dict[str, p.Use]:
    """How `root` reads each slot, added to `uses`."""
    uses = {} if uses is None else uses
    keyed: dict[int, str] = {}
    for node in s.walk(root):
        match node:
            case s.Variable(slot):
                use, key = uses.get(slot, p.Use(whole=False)), keyed.pop(id(node), None)
                if key is not None:
                    uses[slot] = p.Use(use.keys | {key}, use.whole)
                elif not use.whole:
                    uses[slot] = p.Use(use.keys, True)
            case s.Property(s.Variable() as subject, key):
                keyed[id(subject)] = key
            case s.Operation("[]", (s.Variable() as subject, s.Constant(str(key)))):
                keyed[id(subject)] = key
    return uses


def skip_unread_outputs(root: p.Nested, planning: Planning) -> p.Nested:
    """Tell each step that fills slots how they are read, so that it can skip the unread ones."""
    uses = slot_uses(root)
    return s.rewrite(root, lambda step: _with_uses(step, uses))  # type: ignore[no-any-return]


def _with_uses(step: s.Tree, uses: dict[str, p.Use]) -> s.Tree:
    def if_read(slot: Any) -> Any:
        return slot if not isinstance(slot, str) or slot in uses else None

    match step:
        case p.Call(yields=yields):
            read = tuple((column, slot, uses[slot]) for column, slot, _ in yields if slot in uses)
            return replace(step, yields=read)
        case p.LoadCsv(row=row, line_number=line, file=file):
            use = uses.get(row, p.Use(whole=False))
            return replace(step, use=use, line_number=if_read(line), file=if_read(file))
        case p.Expand(relationship=relationship, target=target):
            return replace(step, relationship=if_read(relationship), target=if_read(target))
        case p.VariableExpand(relationships=relationships, target=target):
            return replace(step, relationships=if_read(relationships), target=if_read(target))
    return step


def at_each(kind: type[s.Tree], *rules: Callable[[Any, Planning], s.Tree]) -> Rule:
    """Apply rules, one after the other, to each tree of one kind, innermost first."""

    def everywhere(root: p.Nested, planning: Planning) -> p.Nested:
        def apply(node: s.Tree) -> s.Tree:
            for rule in rules if isinstance(node, kind) else ():
                node = rule(node, planning)
            return node

        return s.rewrite(root, apply)  # type: ignore[no-any-return]

    return everywhere


# Before each Match is planned, and after.
LOGICAL_RULES: tuple[Rule, ...] = (
    at_each(p.Nested, push_filters_into_matches, split_path_conditions, fuse_updates_of_one_row),
)
PHYSICAL_RULES: tuple[Rule, ...] = (
    drop_unread_trails,
    skip_unread_outputs,
    reach_each_node_once,
    at_each(p.NestedValue, count_subquery_as_degree),
    at_each(
        p.Nested,
        count_last_hop_as_degree,
        sort_only_leading_rows,
        narrow_maps_before_buffering,
        drop_unread_slots,
    ),
)
