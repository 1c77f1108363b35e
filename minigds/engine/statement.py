"""A statement, from its text to its rows."""

from __future__ import annotations

import random
from typing import NamedTuple

from minigds.cypher.bound import BoundStatement

# Importing these registers how each kind of expression and step is compiled.
from minigds.engine import expressions, iteration, operators  # noqa: F401
from minigds.engine.batch import Batch, join_batches
from minigds.engine.compiler import Compiler, Pipeline
from minigds.engine.context import Context
from minigds.engine.library import Library
from minigds.engine.memory import Buffer
from minigds.engine.profile import Profile
from minigds.engine.statistics import Assumptions, Sampled
from minigds.errors import ParameterMissingError, listing
from minigds.planner.context import Planning
from minigds.planner.explain import describe
from minigds.planner.planning import bind_text, physical_plan
from minigds.values.vectors import Plain

_MOST_PLANS = 4  # of one statement, as its parameters may call for different ones in turn


class _Compiled(NamedTuple):
    assumptions: Assumptions
    pipeline: Pipeline


class Statement:
    """A bound statement and its plans. It holds no data, so one serves every run of the text."""

    def __init__(self, text: str, library: Library, optimise: bool) -> None:
        self.text = text
        self.plan = bind_text(text, library)
        self.writes = self.plan.access in ("write", "schema") and self.plan.mode != "EXPLAIN"
        self._library, self._optimise = library, optimise
        self._compiled: tuple[_Compiled, ...] = ()

    def physical_plan(self, context: Context) -> tuple[BoundStatement, Assumptions]:
        """The best plan for this snapshot and these parameters."""
        statistics, seed = Sampled(context), context.settings.join_order_seed
        noise = None if seed is None else random.Random(seed).random
        plan = physical_plan(self.plan, Planning(self._library, self._optimise, statistics, noise))
        return plan, statistics.assumptions

    def _pipeline(self, context: Context) -> Pipeline:
        is_forced = context.settings.join_order_seed is not None
        for assumptions, pipeline in () if is_forced else self._compiled:
            if assumptions.hold(context):
                return pipeline
        plan, assumptions = self.physical_plan(context)
        pipeline = Pipeline(plan.steps, Compiler(self._library))
        if not is_forced:
            self._compiled = (_Compiled(assumptions, pipeline), *self._compiled[: _MOST_PLANS - 1])
        return pipeline

    def run_as_asked(self, context: Context) -> tuple[Batch, str | None]:
        """The rows and, for EXPLAIN or PROFILE, the plan as text."""
        if self.plan.mode == "RUN":
            return self.run(context), None
        plan, _ = self.physical_plan(context)
        if plan.mode == "EXPLAIN":
            return self._no_rows(), describe(plan)
        profile, context.row_by_row = Profile(), {}
        rows = self.run(context, Pipeline(plan.steps, Compiler(self._library, profile.watch)))
        return rows, describe(plan, profile.steps, context.row_by_row)

    def run(self, context: Context, pipeline: Pipeline | None = None) -> Batch:
        """All rows, with the columns under their names. Entities are still references."""
        if not context.parameters.keys() >= self.plan.parameters:
            missing = self.plan.parameters - context.parameters.keys()
            raise ParameterMissingError(
                f"Expected parameter(s): {listing(sorted(missing))}. Pass a value for each."
            )
        buffer = Buffer(context, "The result")
        for batch in (pipeline or self._pipeline(context)).run(Batch(1, {}), context):
            if named := self.plan.columns:
                buffer.add(Batch(batch.size, {name: batch.columns[slot] for name, slot in named}))
        return join_batches(buffer.batches) if buffer.size else self._no_rows()

    def _no_rows(self) -> Batch:
        return Batch(0, {name: Plain([]) for name, _ in self.plan.columns})
