"""Projection push-down: rules that keep a plan from computing or carrying what nothing reads."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.planner.context import Planning


def drop_unread_slots(pipeline: p.Nested, planning: Planning) -> p.Nested:
    """Drop each slot after its last reader, so that no later step copies or buffers it."""
    last_read: dict[str, int] = {}
    for index, step in enumerate(pipeline.steps):
        for slot in (*_filled(step), *s.variables(step)):
            last_read[slot] = index
    for output in pipeline.outputs:
        last_read.pop(output.name, None)
    dying = defaultdict(list)
    for slot, index in last_read.items():
        dying[index].append(slot)
    steps: list[p.Step] = []
    for index, step in enumerate(pipeline.steps):
        steps.append(step)
        is_final_projection = isinstance(step, p.Project) and index == len(pipeline.steps) - 1
        if dying[index] and not is_final_projection:
            steps.append(p.Drop(tuple(sorted(dying[index]))))
    return replace(pipeline, steps=tuple(steps))


def _filled(step: p.Step) -> Iterator[str]:
    match step:
        case (
            p.NodeScan(slot) | p.Seek(slot) | p.IdSeek(slot) | p.RangeSeek(slot) | p.Unwind(_, slot)
        ):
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
    if s.holds(root, (p.Call, p.LoadCsv)):
        uses = slot_uses(root)
    else:
        uses = dict.fromkeys(s.variables(root), p.Use())
    return s.rewrite(root, lambda step: _with_uses(step, uses), (p.Step, p.Stage))  # type: ignore[no-any-return]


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
        case p.PathSearch(target=target):
            return replace(step, target=if_read(target))
        case p.Stage(relationships=relationships, end=end):
            return replace(step, relationships=if_read(relationships), end=if_read(end))
    return step
