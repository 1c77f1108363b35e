"""APOC's path expander, as an automaton for the path operator's searches.

A state is a depth: the first few stand alone, and the rest cycle with the filters' sequences. The
filters give two verdicts on a node at a depth: if its path is a result, and if that goes on.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections import deque
from collections.abc import Iterator

import numpy as np

from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.engine.operators.paths.automaton import Automaton, Steps, Transition
from minigds.engine.operators.paths.matches import Forest, Matches
from minigds.engine.operators.paths.product_graph import ProductGraph
from minigds.engine.operators.paths.search import BreadthFirst, Runner, every_path
from minigds.errors import EntityNotFoundError, ProcedureError
from minigds.procedures.apoc.options import ApocConfig
from minigds.procedures.apoc.path_filters import LabelFilter, hops_of
from minigds.procedures.apoc.writing import entities
from minigds.registry.config import option
from minigds.values.arrays import NO_ROWS, Array, Mask, as_array, sorted_unique
from minigds.values.types import Value
from minigds.values.vectors import Nodes, Plain

_UNIQUENESS = ["NONE"] + [
    f"{entity}_{scope}"
    for entity in ("NODE", "RELATIONSHIP")
    for scope in ("GLOBAL", "LEVEL", "PATH", "RECENT")
]
_RECORD_BYTES = 200
_UNGUIDED_RECORDS = 500  # a search this small does not repay finding the distances to its goals


class ExpandConfig(ApocConfig):
    min_level: int = option(-1, "The fewest relationships in a path; -1 for no bound.")
    max_level: int = option(-1, "The most relationships in a path; -1 for no bound.")
    relationship_filter: str = option("", "Such as `KNOWS>|<LIKES`. Commas make a sequence.")
    label_filter: str = option("", "`+Allow|-Deny|/Terminate|>End`. Commas make a sequence.")
    sequence: str = option("", "Label and relationship filters in turn, with commas between.")
    begin_sequence_at_start: bool = option(True, "If false, the first hop precedes the sequence.")
    uniqueness: str = option("RELATIONSHIP_PATH", "What may not repeat.", values=_UNIQUENESS)
    bfs: bool = option(True, "Search breadth first, and not depth first.")
    filter_start_node: bool = option(False, "Apply the filters to the start node too.")
    limit: int = option(-1, "The most results; -1 for all.", min=-1)
    optional: bool = option(False, "Give a null if there is no result.")
    end_nodes: Value = option(None, "Only paths to these nodes are results.")
    terminator_nodes: Value = option(None, "As `endNodes`, and no path goes on from them.")
    allowlist_nodes: Value = option(None, "The only nodes that a path may visit.")
    denylist_nodes: Value = option(None, "Nodes that no path may visit.")
    whitelist_nodes: Value = option(None, "The older name of `allowlistNodes`.")
    blacklist_nodes: Value = option(None, "The older name of `denylistNodes`.")


def node_ids(context: Context, given: Value) -> Array:
    """Of a node, an id or an element id, or of a list of those."""
    try:
        return NO_ROWS if given is None else as_array(entities(context, Nodes, Plain([given]))[1])
    except EntityNotFoundError as error:
        raise ProcedureError(error.message) from None


class Expansion:
    def __init__(self, context: Context, starts: Value, config: ExpandConfig) -> None:
        ids = functools.partial(node_ids, context)
        self._context, self._config, self._starts = context, config, ids(starts)
        self._ends, self._terminators = ids(config.end_nodes), ids(config.terminator_nodes)
        self._allowed = ids(config.allowlist_nodes or config.whitelist_nodes)
        self._denied = ids(config.denylist_nodes or config.blacklist_nodes)
        self._lead = int(not config.begin_sequence_at_start)  # hops before the sequences begin
        labels, hops = config.label_filter.split(","), config.relationship_filter.split(",")
        if config.sequence.strip():
            parts = config.sequence.split(",")
            labels, hops = parts[self._lead :: 2], parts[1 - self._lead :: 2]
        elif not config.relationship_filter.strip():
            hops *= 1 + self._lead
        if len(hops) <= self._lead or not labels:
            raise ProcedureError(
                "The sequence has no relationship filter to repeat. Add one, or leave "
                "`beginSequenceAtStart` true."
            )
        self._labels = [LabelFilter(text.strip()) for text in labels]
        self._hops = [hops_of(text) for text in hops]
        self._only_ends = any(own.has("/>") for own in self._labels)
        stops = len(self._terminators) or any(own.has("/") for own in self._labels)
        self._prunes = bool(stops or len(self._allowed) or len(self._denied)) or any(
            own.has("+-") for own in self._labels
        )
        self._period = math.lcm(len(labels), len(hops) - self._lead)
        self._prefix = max(config.min_level if stops else 0, 1)  # the depths that are special
        # A search that visits each node once knows a start by its id, and needs no state for that.
        is_uniform = self._prefix == self._period == 1 and not self._lead
        self._by_nodes = is_uniform and config.bfs and config.uniqueness == "NODE_GLOBAL"
        if is_uniform and (self._by_nodes or not self._prunes):
            self._prefix = 0
        self._runner = Runner(ProductGraph(self._automaton(), Batch(1, {}), context), False)
        self.node_count = self._runner.graph.node_count

    def _automaton(self) -> Automaton:
        count, lead, transitions = self._prefix + self._period, self._lead, []
        self._context.reserve(count * _RECORD_BYTES, "The path search")
        for depth in range(count):
            hops = self._hops[
                0 if depth < lead else lead + (depth - lead) % (len(self._hops) - lead)
            ]
            tests = (functools.partial(self._goes_on, depth),) if self._prunes else ()
            following = depth + 1 if depth + 1 < count else self._prefix
            transitions += [Transition(depth, following, hop, tests) for hop in hops]
        most = None if self._config.max_level == -1 else self._config.max_level
        return Automaton(transitions, [0] * count, 0, max(self._config.min_level, 0), most)

    def _goes_on(self, depth: int, steps: Steps, row: Batch, context: Context) -> Array:
        if not self._by_nodes:
            return np.flatnonzero(self._verdicts(steps.near, depth)[1])
        at_start, later = (self._verdicts(steps.near, own)[1] for own in (0, 1))
        return np.flatnonzero(np.where(np.isin(steps.near, self._starts), at_start, later))

    def _verdicts(self, nodes: Array, depth: int) -> tuple[Mask, Mask]:
        """Whether a path that reaches each node at this depth is a result, and if it goes on."""
        config, graph = self._config, self._context.graph
        is_result, goes_on = np.ones((2, len(nodes)), bool)
        may_stop = depth >= config.min_level
        has_end_nodes = len(self._ends) + len(self._terminators) > 0
        if depth == 0 and (self._lead or not config.filter_start_node):
            is_result &= not self._only_ends
        elif (labels := self._labels[(depth - self._lead) % len(self._labels)]).has("+-/>"):
            allowed, denied, terminates, ends = (labels.matches(s, graph, nodes) for s in "+-/>")
            goes_on = ~denied & (terminates | ends | allowed | (not labels.has("+")))
            is_result = goes_on & (terminates | ends | (not self._only_ends))
            goes_on &= ~(terminates & may_stop)
        else:
            is_result &= not self._only_ends
        if depth == 0 and not config.filter_start_node:
            return is_result & (not has_end_nodes), goes_on
        if has_end_nodes or len(self._allowed) or len(self._denied):
            terminates = np.isin(nodes, self._terminators)
            ends, passes = terminates | np.isin(nodes, self._ends), ~np.isin(nodes, self._denied)
            if len(self._allowed):
                passes &= ends | np.isin(nodes, self._allowed)
            is_result &= passes & (ends | (not has_end_nodes))
            goes_on &= passes & ~(terminates & may_stop)
        return is_result, goes_on

    def results(self) -> Iterator[Matches]:
        config, rules = self._config, self._runner.rules
        left = config.limit if config.limit >= 0 else math.inf
        if not (left and len(self._starts) and rules.least <= rules.most):
            return
        for found in self._search():
            kept, first = found.lengths >= rules.least, max(self._prefix, 1)
            cycled = first + (found.lengths - first) % self._period
            depths = np.where(found.lengths < first, found.lengths, cycled)
            for depth in np.flatnonzero(np.bincount(depths)).tolist():
                own = np.flatnonzero(depths == depth)
                kept[own] &= self._verdicts(found.ends[own], depth)[0]
            if len(rows := np.flatnonzero(kept)[: min(left, len(kept))]):
                yield found.take(rows)
                if not (left := left - len(rows)):
                    return

    def _search(self) -> Iterator[Matches]:
        if self._by_nodes:
            return self._nearest_first()
        if self._config.uniqueness != "RELATIONSHIP_PATH":
            goals = sorted_unique(np.concatenate([self._ends, self._terminators]))
            return _Traversal(self._runner, self._config.uniqueness, goals).run(
                self._starts, self._config.bfs
            )
        rules = self._runner.rules._replace(distinct=True)
        if self._config.bfs:
            return self._trails_by_length()
        return every_path(self._runner, self._starts, None, rules, any_state=True)

    def _nearest_first(self) -> Iterator[Matches]:
        search, done = BreadthFirst(self._runner, self._runner.graph), 0
        search.start_at(self._starts.tolist())
        while True:
            # Doubling the size between results lets a limit end the search early, at no cost.
            while search.frontier and search.size <= 2 * done:
                search.grow(search.radius + 1 + search.radius // 8)
            indexes, done = np.arange(done, search.size), search.size
            yield search.paths_to(indexes, indexes)
            if not search.frontier:
                return

    def _trails_by_length(self) -> Iterator[Matches]:
        """Iterative deepening gives breadth-first order without holding a whole level."""
        rules = self._runner.rules
        for length in range(rules.least, rules.most + 1):
            own, is_last = rules._replace(least=length, most=length, distinct=True), True
            for found in every_path(self._runner, self._starts, None, own, any_state=True):
                is_last = False
                yield found
            if is_last:
                return


class _Traversal:
    """One path at a time, for the kinds of uniqueness that the kernels do not keep."""

    def __init__(self, runner: Runner, uniqueness: str, goals: Array) -> None:
        self._runner, self._graph, self._most = runner, runner.graph, runner.rules.most
        entity, _, self._scope = uniqueness.partition("_")
        self._of_nodes = entity == "NODE"
        self._records: list[tuple[int, int, int, int]] = []  # parent, relationship, vertex, depth
        self._seen: set[tuple[int, int]] = set()
        # With the other scopes, a path that leads to no goal still bars the way of others.
        self._goals = goals if self._scope in ("", "PATH") else NO_ROWS

    @functools.cached_property
    def _from_goals(self) -> BreadthFirst:
        graph = self._graph
        reverse = ProductGraph(graph.automaton, graph.row, graph.context, reverse=True)
        states = np.arange(0, graph.vertex_count, graph.node_count)
        search = BreadthFirst(self._runner, reverse)
        search.start_at(np.add.outer(states, self._goals).ravel().tolist())
        return search

    def _may_reach_goal(self, vertex: int, depth: int) -> bool:
        """False only if no goal is near enough. The search from the goals keeps pace with this."""
        if not len(self._goals) or len(self._records) < _UNGUIDED_RECORDS:
            return True
        search, left = self._from_goals, self._most - depth
        while search.radius < left and 0 < search.frontier < 16 * len(self._records):
            search.grow(search.radius + 1 + search.radius // 8)
        return search.distance(vertex) <= left or (search.radius < left and search.frontier > 0)

    def run(self, starts: Array, breadth_first: bool) -> Iterator[Matches]:
        done, context = 0, self._graph.context
        self._graph.expect(starts)
        pending = deque([iter([(-1, -1, start, 0) for start in starts.tolist()])])
        while pending:
            context.job.check()
            for record in pending[0]:
                if self._may_reach_goal(*record[2:]) and self._is_new(*record):
                    self._records.append(record)
                    if record[3] < self._most:
                        steps = self._steps_from(len(self._records) - 1)
                        (pending.append if breadth_first else pending.appendleft)(steps)
                    break
            else:
                pending.popleft()
            if len(self._records) > (2 * done + 64 if pending else done):
                context.reserve(2 * _RECORD_BYTES * len(self._records), "The path search")
                parents, ids, vertices, depths = np.array(self._records, np.int64).T.copy()
                new, done = np.arange(done, len(depths)), len(depths)
                forest = Forest(parents, ids, vertices, False)
                yield Matches(new, vertices[new] % self._graph.node_count, depths[new], new, forest)

    def _steps_from(self, parent: int) -> Iterator[tuple[int, int, int, int]]:
        _, arrival, vertex, depth = self._records[parent]
        if len(self._graph.arcs.loaded) and not self._graph.arcs.loaded[vertex]:
            self._graph.load(vertex)
        arcs = self._graph.arcs
        own = slice(arcs.starts[vertex], arcs.stops[vertex])
        steps = zip(
            itertools.repeat(parent),
            arcs.relationships[own].tolist(),
            arcs.heads[own].tolist(),
            itertools.repeat(depth + 1),
        )
        yield from (step for step in steps if step[1] != arrival)  # APOC never turns straight back

    def _key(self, relationship: int, vertex: int) -> int:
        return vertex % self._graph.node_count if self._of_nodes else relationship

    def _is_new(self, parent: int, relationship: int, vertex: int, depth: int) -> bool:
        key = self._key(relationship, vertex)
        if self._scope == "PATH":
            while parent >= 0 and self._key(*self._records[parent][1:3]) != key:
                parent = self._records[parent][0]
            return parent < 0
        mark = key, depth if self._scope == "LEVEL" else 0
        is_new = not self._scope or depth == 0 or mark not in self._seen
        self._seen.add(mark)
        return is_new
