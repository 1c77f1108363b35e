"""The conjuncts of a MATCH that no step tests yet, and the slots that they wait for."""

from __future__ import annotations

from collections.abc import Iterable

from minigds.cypher import syntax as s


class Pending:
    def __init__(self, conditions: Iterable[s.Expression], unknown: Iterable[str]) -> None:
        self.unknown = set(unknown)
        self.conditions = list(conditions)

    def waits_for(self, expression: s.Expression) -> set[str]:
        return s.variables(expression) & self.unknown

    def settle(self, *conditions: s.Expression) -> None:
        """A step takes care of these conditions."""
        settled = set(map(id, conditions))
        self.conditions = [c for c in self.conditions if id(c) not in settled]

    def take_ready(self) -> list[s.Expression]:
        ready = [c for c in self.conditions if s.variables(c).isdisjoint(self.unknown)]
        if ready:
            self.settle(*ready)
        return ready
