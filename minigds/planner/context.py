"""What the rules and the join order share while one statement is planned."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from minigds.cypher.signatures import Signatures
from minigds.planner.statistics import ASSUMED, Population, Statistics


@dataclass
class Planning:
    signatures: Signatures
    optimise: bool = True
    statistics: Statistics = ASSUMED
    noise: Callable[[], float] | None = None  # distorts every cost, to force other join orders
    explaining: bool = False  # every step is to carry its estimated rows
    # What planning has learnt so far.
    trails: set[str] = field(default_factory=set)  # the slots that variable-length patterns fill
    populations: dict[str, Population] = field(default_factory=dict)  # by slot
    tracks_rows: bool = False
    least_count: float = 1  # of any label or type
    _slot_count: int = 0

    def new_slot(self) -> str:
        self._slot_count += 1
        return f"#t{self._slot_count}"  # the binder's unnamed slots are `#` and digits
