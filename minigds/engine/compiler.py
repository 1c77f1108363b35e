"""Compiling a plan into closures: an evaluator for each expression, an operator for each step."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from minigds.cypher import syntax as s
from minigds.engine.batch import Batch, Stream
from minigds.engine.context import Context
from minigds.engine.library import Library
from minigds.planner import plan as p
from minigds.values.vectors import Constant, Vector

Evaluator: TypeAlias = Callable[[Batch, Context], Vector]
Operator: TypeAlias = Callable[[Stream, Context], Stream]
"""One that writes does all its work when it is called; one that reads is a generator."""

F = TypeVar("F", bound=Callable[..., Any])
_COMPILERS: dict[type[s.Tree], Callable[[Any, Compiler], Any]] = {}
_LONGEST_CHAIN = 100  # of generators, each of which takes a frame of Python's stack


def compiles(kind: type[s.Tree]) -> Callable[[F], F]:
    """Register how to compile one kind of expression or step."""

    def register(compile_tree: F) -> F:
        _COMPILERS[kind] = compile_tree
        return compile_tree

    return register


class Compiler:
    def __init__(
        self, library: Library, watch: Callable[[p.Step, Operator], Operator] | None = None
    ) -> None:
        self.library = library
        self.unread: frozenset[str] = frozenset()  # slots dropped right after the current step
        self.watch = watch

    def expression(self, expression: s.Expression) -> Evaluator:
        return _COMPILERS[type(expression)](expression, self)  # type: ignore[no-any-return]

    def assignments(self, assignments: p.Assignments) -> list[tuple[str, Evaluator]]:
        return [(name, self.expression(value)) for name, value in assignments]

    def operator(self, step: p.Step, unread: frozenset[str]) -> Operator:
        outer, self.unread = self.unread, unread
        operator: Operator = _COMPILERS[type(step)](step, self)
        self.unread = outer
        return operator if self.watch is None else self.watch(step, operator)


class Pipeline:
    def __init__(self, steps: p.Steps, compiler: Compiler) -> None:
        self._stages: list[Operator | tuple[str, ...]] = []
        for place, step in enumerate(steps):
            if isinstance(step, p.Restore):
                self._stages.append(tuple(slot.name for slot in step.slots))
                continue
            following = steps[place + 1] if place + 1 < len(steps) else None
            unread = frozenset(following.slots if isinstance(following, p.Drop) else ())
            self._stages.append(compiler.operator(step, unread))
            if place % _LONGEST_CHAIN == _LONGEST_CHAIN - 1:
                self._stages.append(lambda stream, context: iter(list(stream)))

    def run(self, argument: Batch, context: Context) -> Stream:
        stream: Stream = iter((Batch(argument.size, argument.columns.copy()),))
        for stage in self._stages:
            if isinstance(stage, tuple):
                stream = _restore(stream, argument.select(stage))
            else:
                stream = stage(stream, context)
        return stream


def _restore(stream: Stream, outer_row: Batch) -> Stream:
    for batch in stream:
        for slot, vector in outer_row.columns.items():
            batch.columns[slot] = Constant(vector.get(0), batch.size)
        yield batch
