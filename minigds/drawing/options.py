"""What a picture is asked to show."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from minigds.errors import ArgumentError, did_you_mean, listing

KINDS = ("auto", "network", "dendrogram")
SCALES = ("auto", "categories", "continuous")
MOST_NODES = 50_000


@dataclass(frozen=True, kw_only=True)
class Options:
    color: str | None = None
    outline: str | None = None
    size: str | None = None
    label: str | None = None
    position: str | Sequence[str] | None = None
    graph: str | None = None
    query: str | None = None
    kind: str = "auto"
    scale: str = "auto"
    title: str | None = None
    seed: int = 0
    max_nodes: int = 3000

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Options:
        known = [field.name for field in dataclasses.fields(cls)]
        for name in given.keys() - known:
            raise ArgumentError(
                f"A picture has no option `{name}`.{did_you_mean(name, known)} "
                f"It has {listing(known)}."
            )
        return cls(**given)

    def __post_init__(self) -> None:
        for name in ("color", "outline", "size", "label", "graph", "query", "title"):
            if not isinstance(value := getattr(self, name), str | None):
                raise ArgumentError(f"`{name}` must be a string, not {type(value).__name__}.")
        for name, allowed in (("kind", KINDS), ("scale", SCALES)):
            if getattr(self, name) not in allowed:
                raise ArgumentError(f"`{name}` must be one of {listing(allowed)}.")
        if not isinstance(self.seed, int) or self.seed < 0:
            raise ArgumentError("`seed` must be a whole number, 0 or more.")
        if not isinstance(self.max_nodes, int) or not 1 <= self.max_nodes <= MOST_NODES:
            raise ArgumentError(f"The most nodes to draw must be from 1 to {MOST_NODES:,}.")
        if len(self.axes) > 2:
            raise ArgumentError("`position` takes two properties, as in `long,lat`, or one point.")

    @property
    def axes(self) -> list[str]:
        """The properties in `position`."""
        if isinstance(self.position, str):
            return [key.strip() for key in self.position.split(",")]
        return list(self.position or ())
