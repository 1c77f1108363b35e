"""A statement, from its text to its rows."""

from __future__ import annotations

# Importing these registers how each kind of expression and step is compiled.
from minigds.engine import expressions, iteration, operators  # noqa: F401
from minigds.engine.batch import Batch, join_batches
from minigds.engine.compiler import Compiler, Pipeline
from minigds.engine.context import Context
from minigds.engine.library import Library
from minigds.engine.memory import Buffer
from minigds.engine.profile import Profile
from minigds.errors import ParameterMissingError, listing
from minigds.planner.explain import describe
from minigds.planner.planning import plan_statement
from minigds.values.vectors import Plain


class Statement:
    """A compiled statement. It holds no data, so one serves every run of the same text."""

    def __init__(self, text: str, library: Library, optimise: bool) -> None:
        self.text = text
        self.plan = plan_statement(text, library, optimise)
        self._pipeline = Pipeline(self.plan.steps, Compiler(library))
        self.writes = self.plan.access in ("write", "schema") and self.plan.mode != "EXPLAIN"

    def run_as_asked(self, context: Context) -> tuple[Batch, str | None]:
        """The rows and, for EXPLAIN or PROFILE, the plan as text."""
        if self.plan.mode == "RUN":
            return self.run(context), None
        if self.plan.mode == "EXPLAIN":
            return self._no_rows(), describe(self.plan)
        profile = Profile()
        rows = self.run(
            context, Pipeline(self.plan.steps, Compiler(context.library, profile.watch))
        )
        return rows, describe(self.plan, profile.steps)

    def run(self, context: Context, pipeline: Pipeline | None = None) -> Batch:
        """All rows, with the columns under their names. Entities are still references."""
        if not context.parameters.keys() >= self.plan.parameters:
            missing = self.plan.parameters - context.parameters.keys()
            raise ParameterMissingError(
                f"Expected parameter(s): {listing(sorted(missing))}. Pass a value for each."
            )
        buffer = Buffer(context, "The result")
        for batch in (pipeline or self._pipeline).run(Batch(1, {}), context):
            if named := self.plan.columns:
                buffer.add(Batch(batch.size, {name: batch.columns[slot] for name, slot in named}))
        return join_batches(buffer.batches) if buffer.size else self._no_rows()

    def _no_rows(self) -> Batch:
        return Batch(0, {name: Plain([]) for name, _ in self.plan.columns})
