"""The operator of a `PathSearch` step: `(a)-[*1..3]->(b)`, `((x)-->(y))+`, `SHORTEST 2 ...`."""

from __future__ import annotations

import functools
from collections.abc import Iterator

import numpy as np

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, Stream, compact, integers
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.engine.entities import ids_of
from minigds.engine.operators.paths.automaton import Stage, Steps, Test, automaton_of
from minigds.engine.operators.paths.matches import Matches, coalesced
from minigds.engine.operators.paths.product_graph import ProductGraph
from minigds.engine.operators.paths.search import Runner, every_end, every_path
from minigds.engine.operators.paths.shortest import ANY_PATH, Selection, ShortestSearch
from minigds.engine.operators.read.match import joined
from minigds.engine.operators.subquery.apply import Body
from minigds.engine.truth import rows_that_are
from minigds.errors import ArgumentError
from minigds.kernels.paths.resumable import NEVER
from minigds.planner import plan as p
from minigds.values.arrays import NO_ROWS, Array, Rows, as_array, offsets_of, owners
from minigds.values.vectors import Constant, Lists, Nodes, Relationships, Vector


def _test(condition: p.Condition, compiler: Compiler) -> Test:
    evaluate, read = compiler.expression(condition.test), s.variables(condition.test)
    slots = condition.near, condition.relationship, condition.far

    def passing(steps: Steps, row: Batch, context: Context) -> Rows:
        size, outer = len(steps.near), row.select(read).columns
        columns: dict[str, Vector] = {slot: Constant(v.get(0), size) for slot, v in outer.items()}
        for slot, kind, ids in zip(slots, (Nodes, Relationships, Nodes), steps, strict=True):
            if slot is not None and slot in read:
                columns[slot] = kind.of(compact(ids))
        return rows_that_are(evaluate(Batch(size, columns), context), True)

    return passing


class _Searches:
    """What the rows that see the same product graph share."""

    def __init__(self, graph: ProductGraph, distinct: bool) -> None:
        self.runner = Runner(graph, distinct)

    @functools.cached_property
    def shortest(self) -> ShortestSearch:
        return ShortestSearch(self.runner)


class _PathSearch:
    def __init__(self, step: p.PathSearch, compiler: Compiler) -> None:
        def tests(conditions: tuple[p.Condition, ...]) -> tuple[Test, ...]:
            return tuple(_test(condition, compiler) for condition in conditions)

        stages = []
        for stage in step.stages:
            legs = [(leg.hop, tests(leg.conditions)) for leg in stage.legs]
            stages.append(Stage(legs, *(stage.length or (1, 1)), tests(stage.end_conditions)))
        self._step, self._unread = step, compiler.unread
        self._automaton = automaton_of(stages)
        self._is_possible = all(own.most is None or own.least <= own.most for own in stages)
        self._reads = {
            slot
            for own in s.walk(step.stages)
            if isinstance(own, p.Condition)
            for slot in s.variables(own.test) - {own.near, own.relationship, own.far}
        }
        self._target_tests = tests(step.target_conditions)
        self._whole_path = step.whole_path and Body(step.whole_path, compiler)
        self._count = step.selector and compiler.expression(step.selector.count)

    def run(self, stream: Stream, context: Context) -> Stream:
        most, is_listed = context.settings.batch_size, self._step.lists_paths
        shared: list[_Searches] = []
        for batch in stream if self._is_possible else ():
            for found in coalesced(self._matches(batch, context, shared), most):
                for matches in found.pieces(most) if is_listed else (found,):
                    new = self._columns(matches, context)
                    yield from joined(batch, compact(matches.rows), self._unread, new, context)

    def _matches(
        self, batch: Batch, context: Context, shared: list[_Searches]
    ) -> Iterator[Matches]:
        step = self._step
        ends = [
            as_array(ids_of(batch.columns[end.name], Nodes, "a pattern"))
            for end in (step.source, step.target)
            if isinstance(end, s.Variable)
        ]
        # A null is -1, and a parameter may name a node of another database.
        is_valid = (ends[0] >= 0) & (ends[0] < context.graph.state.next_node_id)
        if len(ends) > 1:
            is_valid &= (ends[1] >= 0) & (ends[1] < context.graph.state.next_node_id)
            if self._excludes_source:
                is_valid &= ends[0] != ends[1]
        if not len(rows := np.flatnonzero(is_valid)):
            return
        # Rows share a search unless its conditions read values in which they may differ.
        read = batch.select(self._reads)
        is_correlated = not all(isinstance(own, Constant) for own in read.columns.values())
        for group in rows[:, None] if is_correlated else [rows]:
            if read.columns or not shared:
                graph = ProductGraph(self._automaton, read.take([group.item(0)]), context)
                shared[:] = [_Searches(graph, step.distinct)]
            yield from self._search(shared[0], batch, group, *(end[group] for end in ends))

    @property
    def _excludes_source(self) -> bool:
        """`shortestPath` finds no way from a node to itself but the empty one, as in Neo4j."""
        selector = self._step.selector
        return selector is not None and selector.is_function and self._automaton.least > 0

    def _search(
        self,
        searches: _Searches,
        batch: Batch,
        rows: Array,
        starts: Array,
        goals: Array | None = None,
    ) -> Iterator[Matches]:
        step, runner = self._step, searches.runner
        if step.selector is None and not (step.ends_only and goals is not None):
            if step.ends_only:
                found = every_end(runner, starts)
            else:
                found = every_path(runner, starts, goals, runner.rules)
            yield from (matches._replace(rows=rows[matches.rows]) for matches in found)
            return
        context = runner.graph.context
        selection = self._selection(batch, context)
        if goals is not None:
            yield from searches.shortest.between(rows, starts, goals, selection)
            return
        for row, source in zip(rows.tolist(), starts.tolist(), strict=True):
            wanted = functools.partial(self._targets, batch, row, source, context)
            yield from searches.shortest.from_source(row, source, wanted, selection)

    def _selection(self, batch: Batch, context: Context) -> Selection:
        if self._step.selector is None or self._count is None:
            return ANY_PATH
        count = self._count(Batch(1, {}), context).get(0)
        if type(count) is not int or count < 1:
            raise ArgumentError(f"The number of paths must be a positive integer, not {count!r}.")
        passing = functools.partial(self._passing, batch, context) if self._whole_path else None
        return Selection(min(count, NEVER - 1), self._step.selector.groups, passing)

    def _targets(
        self, batch: Batch, row: int, source: int, context: Context, nodes: Array
    ) -> Array:
        if self._excludes_source:
            nodes = nodes[nodes != source]
        for test in self._target_tests:
            if len(nodes):
                steps = Steps(nodes, NO_ROWS, nodes)
                nodes = nodes[as_array(test(steps, batch.slice(row, row + 1), context))]
        return nodes

    def _passing(self, batch: Batch, context: Context, matches: Matches) -> Array:
        assert self._whole_path
        candidates = batch.take(matches.rows)
        candidates.columns |= self._columns(matches, context)
        passed = self._whole_path.run(candidates, context)
        return np.concatenate(
            [NO_ROWS, *(integers(b.columns[self._whole_path.row]) for b in passed)]
        )

    def _columns(self, matches: Matches, context: Context) -> dict[str, Vector]:
        step, node_count = self._step, max(context.graph.state.next_node_id, 1)
        new = {step.target: Nodes.of(compact(matches.ends))} if isinstance(step.target, str) else {}
        if not step.lists_paths:
            return new
        if len(step.stages) == 1:
            (stage,), trails = step.stages, matches.trails(node_count, step.backwards)
            return new | {stage.relationships or "": trails if stage.length else trails.items}
        # The states along each path tell which stage took each relationship.
        states, nodes = np.divmod(matches.vertices(), node_count)
        ends, paths = offsets_of(matches.lengths + 1)[:-1], owners(matches.lengths)
        takers = as_array(list(self._automaton.stages))[np.delete(states, ends)]
        ids = matches.trails(node_count, backwards=False).items
        for number, stage in enumerate(step.stages):
            own = np.flatnonzero(takers == number)
            lengths = np.bincount(paths[own], minlength=len(ends))
            ends, offsets = ends + lengths, offsets_of(lengths)
            if stage.end is not None:
                new[stage.end] = Nodes.of(compact(nodes[ends]))
            if stage.relationships is not None:
                if step.backwards:
                    own = own[
                        (offsets[:-1] + offsets[1:] - 1).repeat(lengths) - np.arange(len(own))
                    ]
                taken = ids.gather(own)
                new[stage.relationships] = Lists(offsets, taken) if stage.length else taken
        return new


@compiles(p.PathSearch)
def _path_search(step: p.PathSearch, compiler: Compiler) -> Operator:
    return _PathSearch(step, compiler).run
