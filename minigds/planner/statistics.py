"""What the planner may ask about the data, and the answers that it assumes without any."""

from __future__ import annotations

from typing import NamedTuple

from minigds.cypher import syntax as s
from minigds.planner import plan as p


class Population(NamedTuple):
    """The nodes with a label, or the relationships of some types. No name means all."""

    kind: p.EntityKind
    names: tuple[str, ...] = ()


NODES = Population("Node")


class Statistics:
    """Figures for a large, sparse graph. `engine/statistics.py` measures a snapshot instead."""

    is_tiny = True  # so small that measuring it and searching for a plan would not pay

    def count(self, population: Population) -> float:
        return 100_000 if population.kind == "Node" else 500_000

    def share_between(self, types: Population, source: Population, target: Population) -> float:
        """The share of these relationships that lead from one kind of node to the other."""
        return 1.0

    def usual_end(self, types: Population, at_source: bool) -> Population:
        """The smallest population that holds this end of all these relationships."""
        return NODES

    def key_selectivity(self, population: Population, key: str) -> float:
        """The share that has one value of a property, for a value taken from a random member."""
        return 1e-4

    def selectivity(
        self, population: Population, slot: str, conditions: tuple[s.Expression, ...]
    ) -> float | None:
        """The share that passes conditions which read only `slot`; None if that is not known."""
        return None

    def fails(self, condition: s.Expression) -> bool:
        """Whether `selectivity` saw the condition raise an error."""
        return False

    def parameter_length(self, name: str) -> float:
        return 100


ASSUMED = Statistics()
