"""EXPLAIN and PROFILE: a plan as text, with each step's estimated rows, and real ones if it ran."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from minigds.cypher import syntax as s
from minigds.planner import plan as p
from minigds.values.text import literal

_JOINERS = {"all": "&", "any": "|"}


@dataclass
class Measured:
    """What PROFILE saw a step do."""

    rows: int = 0
    seconds: float = 0.0


def describe(
    plan: p.BoundStatement,
    profile: Mapping[int, Measured] | None = None,
    row_by_row: Mapping[int, Mapping[str, int]] | None = None,
) -> str:
    """One line for each step, in the order that rows pass them. Nested steps are indented."""
    lines, margin, rows = [], 46 if profile else 20, 1.0
    for step, depth in _outline(plan.steps, 0):
        rows = rows if step.estimate is None else step.estimate
        figures = f"~{rows:,.0f}" if rows < 1e9 else f"~{rows:.0e}"
        figures = f"{figures:>13}" + ("" if profile else " rows")
        if measured := profile and profile.get(id(step)):
            figures += f" {measured.rows:>11,} rows {measured.seconds * 1000:>9.1f} ms"
        text = f"{'  ' * depth}{type(step).__name__} {_details(step)}".rstrip()
        strategy = _strategy(step)
        lines.append(f"{figures:<{margin}}{text}" + (f"  [{strategy}]" if strategy else ""))
        for tree in (step, *_bodies(step)) if row_by_row else ():
            for why, count in (row_by_row or {}).get(id(tree), {}).items():
                lines.append(f"{'':<{margin + 2 * depth}}! {count:,} ran row by row: {why}")
    if plan.columns:
        lines.append(f"{'':<{margin}}Return {', '.join(name for name, _ in plan.columns)}")
    return "\n".join(lines)


def _outline(steps: p.Steps, depth: int) -> Iterator[tuple[p.Step, int]]:
    for step in steps:
        if not isinstance(step, p.Drop):
            yield step, depth
            for body in _bodies(step):
                yield from _outline(body.steps, depth + 1)


def _bodies(step: p.Step) -> list[p.Nested]:
    """The pipelines that are nested directly in a step."""
    bodies = list(s.find(step, p.Nested))
    deeper = {id(node) for body in bodies for node in s.find(body.steps, p.Nested)}
    return [body for body in bodies if id(body) not in deeper]


def _strategy(step: p.Step) -> str | None:
    """The field's name for how a step works, where its own name does not tell."""
    match step:
        case p.Expand(target=s.Variable()):
            return "expand into"
        case p.InOrder():
            return "restores the order of MATCH"
        case p.Sort(counts=counts) if counts:
            return "top-k"
        case p.Filter(s.Operation("NOT", (test,))) if s.holds(test, p.Degree):
            return "anti-join"
        case p.Filter() if s.holds(step, p.Degree):
            return "semi-join"
        case p.Project() if s.holds(step, p.Degree):
            return "aggregate push-down"
        case p.Combine():
            return "eager aggregation"
    return None


def _details(step: p.Step) -> str:
    match step:
        case p.NodeScan(node, label):
            return f"({node}{':' + label if label else ''})"
        case p.Seek(entity, _, label, alternatives):
            wanted = " OR ".join(_text(s.MapOf(keys)) for keys in alternatives)
            return f"({entity}{':' + label if label else ''} {wanted})"
        case p.Expand(source, hop, relationship, target):
            where = _clause(" WHERE", step.where, " AND ")
            return f"({_text(source)}){_arrow(hop, relationship)}({_text(target)}{where})"
        case p.RelationshipScan(relationship, types):
            return f"(){_arrow(p.Hop(types, 'out'), relationship)}()"
        case p.Ends(relationship, left, right, direction):
            return f"({left}){_arrow(p.Hop((), direction), relationship.name)}({right})"
        case p.PathSearch():
            return _path_search(step)
        case p.Intersect(opening, closing):
            return f"{_details(opening)} with {_details(closing)}"
        case p.RangeSeek(entity, _, label, key, bounds):
            wanted = " AND ".join(f"{key} {name} {_text(value)}" for name, value in bounds)
            return f"({entity}{':' + label if label else ''} WHERE {wanted})"
        case p.Project(assignments):
            return ", ".join(f"{_text(value)} AS {slot}" for slot, value in assignments)
        case p.Unwind(source, item) | p.LoadCsv(url=source, row=item):
            return f"{_text(source)} AS {item}"
        case p.Aggregate(keys, aggregations, weights, late_keys):
            shown = tuple(dict(late_keys).get(key.name, key) for key in keys)
            return _text(aggregations) + _clause(" by", shown) + _clause(", weight", weights, " * ")
        case p.Sort(keys, counts):
            order = ", ".join(_text(key) + " DESC" * descending for key, descending in keys)
            return order + (f", first {' + '.join(map(_text, counts))}" if counts else "")
        case p.Call(name, arguments, yields):
            return f"{name}({_text(arguments)}) {', '.join(column for column, _, _ in yields)}"
        case p.Apply(_, rows, batching):
            return rows + (f", in transactions of {_text(batching.size)} rows" if batching else "")
        case p.HashJoin(_, probes):
            return f"on {_text(probes)}" if probes else "of every pair"
        case p.InOrder(body, key_count):
            return f"by {_text(body.outputs[:key_count])}"
        case p.Merge(create=create):
            return _text(create.elements)
    return _text(tuple(s.parts(step)))


def _clause(word: str, items: tuple[s.Expression, ...], separator: str = ", ") -> str:
    return f"{word} {separator.join(map(_text, items))}" if items else ""


def _arrow(hop: p.Hop, name: str | None, suffix: str = "") -> str:
    inside = (name or "") + (":" + "|".join(hop.types) if hop.types else "") + suffix
    return {"out": "-[{}]->", "in": "<-[{}]-", "both": "-[{}]-"}[hop.direction].format(inside)


def _path_search(step: p.PathSearch) -> str:
    """The pattern in the direction of the search, and how it is searched."""
    text = f"({_text(step.source)})"
    for stage in step.stages:
        low, high = stage.length or (None, None)
        length = "" if low is None else f"*{low}..{'' if high is None else high}"
        if len(stage.legs) == 1:
            text += _arrow(stage.legs[0].hop, stage.relationships, length)
        else:
            text += f"((){'()'.join(_arrow(leg.hop, None) for leg in stage.legs)}()){length}"
        text += f"({_text(step.target if stage is step.stages[-1] else stage.end)})"
    pushed = s.find((step.stages, step.target_conditions), p.Condition)
    text += _clause(" WHERE", tuple(dict.fromkeys(own.test for own in pushed)), " AND ")
    if selector := step.selector:
        return f"{text}, shortest {_text(selector.count)}" + " groups" * selector.groups
    return text + (", each end once" if step.ends_only else "")


def _text(node: Any) -> str:
    match node:
        case s.Constant(value):
            return literal(value)
        case s.Parameter(name):
            return f"${name}"
        case s.Variable(name) | s.Labels("name", _, name) | str(name):
            return name
        case s.Property(subject, key):
            return f"{_text(subject)}.{key}"
        case s.Operation("as list", (operand,)):
            return _text(operand)
        case s.Operation("[]" | "[..]", (subject, *bounds)):
            return f"{_text(subject)}[{'..'.join(map(_text, bounds))}]"
        case s.Operation(symbol, (operand,)):
            return (
                f"{_text(operand)} {symbol}"
                if symbol.startswith("IS")
                else f"{symbol.removeprefix('unary ')} {_text(operand)}"
            )
        case s.Operation(symbol, operands) | s.Logical(symbol, operands):
            nested = (
                f"({_text(o)})" if isinstance(o, s.Operation | s.Logical) else _text(o)
                for o in operands
            )
            return f" {symbol} ".join(nested)
        case s.FunctionCall(name, arguments):
            return f"{name}({_text(arguments)})"
        case p.Aggregation(slot, name, arguments, distinct):
            return f"{name}({'DISTINCT ' * distinct}{_text(arguments)}) AS {slot}"
        case s.Quantifier(kind, item, source, test):
            return f"{kind}({item} IN {_text(source)} WHERE {_text(test)})"
        case s.ListOf(items):
            return f"[{_text(items)}]"
        case s.MapOf(entries):
            return "{" + ", ".join(f"{key}: {_text(value)}" for key, value in entries) + "}"
        case s.HasLabels(subject, labels):
            return f"{_text(subject)}:{_text(labels)}"
        case s.Labels(operator, operands):
            return "!" * (operator == "not") + (
                _JOINERS.get(operator, "").join(map(_text, operands)) or "%"
            )
        case p.NewNode(slot, labels, properties, computed):
            labels = (f"$({_text(computed)})",) if computed else labels
            return f"({':'.join((slot, *labels))} {_text(properties)}".rstrip() + ")"
        case p.NewRelationship(slot, kind, source, target):
            return f"({_text(source)})-[{slot}:{_text(kind)}]->({_text(target)})"
        case s.SetProperty(subject, key, value):
            return f"{_text(subject)}[{_text(key)}] = {_text(value)}"
        case p.Degree(join, conditions, weights):
            rest = _clause(" WHERE", conditions, " AND ") + _clause(" |", weights, " * ")
            return f"degree({_details(join)}{rest})"
        case s.Case(None, ((p.LoopFree(), without_loops),)):
            return _text(without_loops)
        case p.NestedValue(kind):
            return f"{kind} {{...}}"
        case tuple():
            return ", ".join(filter(None, map(_text, node)))
        case s.Tree() if not isinstance(node, p.Nested):
            return f"{type(node).__name__}({_text(tuple(s.parts(node)))})"
    return ""
