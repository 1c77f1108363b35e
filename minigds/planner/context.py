"""What the rules and the join order share while one statement is planned."""

from __future__ import annotations

from dataclasses import dataclass, field

from minigds.cypher.signatures import Signatures


@dataclass
class Planning:
    signatures: Signatures
    optimise: bool
    trails: set[str] = field(default_factory=set)  # the slots that variable-length patterns fill
    _slot_count: int = 0

    def new_slot(self) -> str:
        self._slot_count += 1
        return f"#t{self._slot_count}"  # the binder's unnamed slots are `#` and digits
