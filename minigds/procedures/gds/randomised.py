"""What algorithms that try many random starts or simulations share."""

from __future__ import annotations

from minigds.errors import LimitError
from minigds.registry.config import AlgorithmConfig, option

MAX_REPEATS = 1_000_000


class Randomised(AlgorithmConfig):
    random_seed: int | None = option(None, "Seeds the random choices. Unset, it is fixed.")

    def require_sane(self, *names: str) -> None:
        """Refuse absurd counts in these fields."""
        for name in names:
            if (count := getattr(self, name)) > MAX_REPEATS:
                raise LimitError(
                    f"`{self.options[name].key}` is {count}, over the limit of {MAX_REPEATS}. "
                    "Ask for fewer."
                )
