"""PROFILE: measuring each step of a plan as it runs."""

from __future__ import annotations

import time
from collections import defaultdict

from minigds.engine.batch import Stream
from minigds.engine.compiler import Operator
from minigds.engine.context import Context
from minigds.planner import plan as p
from minigds.planner.explain import Measured


class Profile:
    """Wraps operators to count their rows, and the time in them but not in their inputs."""

    def __init__(self) -> None:
        self.steps: dict[int, Measured] = defaultdict(Measured)

    def watch(self, step: p.Step, operator: Operator) -> Operator:
        cost = self.steps[id(step)]

        def timed(stream: Stream, sign: int) -> Stream:
            while True:
                started = time.perf_counter()
                batch = next(stream, None)
                cost.seconds += sign * (time.perf_counter() - started)
                if batch is None:
                    return
                cost.rows += batch.size if sign > 0 else 0
                yield batch

        def run(stream: Stream, context: Context) -> Stream:
            started = time.perf_counter()
            output = operator(timed(stream, -1), context)
            cost.seconds += time.perf_counter() - started
            return timed(output, 1)

        return run
