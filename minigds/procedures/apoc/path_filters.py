"""The filters of `apoc.path.*`: `KNOWS>|<LIKES` for relationships, `+A|-B|/C` for labels."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from minigds.cypher.bound import Hop
from minigds.cypher.syntax import Direction
from minigds.store.graph import Graph
from minigds.values.arrays import Array, Mask

_SIGNS = "+-/>"  # allow, deny, terminate, end
_NOT_IN_A_TYPE = str.maketrans("", "", "<>:`")


def hops_of(relationship_filter: str | None) -> list[Hop]:
    """One hop for each direction that the filter follows. An empty name means every type."""
    types: dict[Direction, list[str]] = defaultdict(list)
    for part in (relationship_filter or "").strip().rstrip("|").split("|"):
        direction: Direction = "in" if "<" in part else "out" if ">" in part else "both"
        types[direction].append(part.translate(_NOT_IN_A_TYPE))
    return [
        Hop(tuple(dict.fromkeys(names)) if all(names) else (), direction)
        for direction, names in types.items()
    ]


class LabelFilter:
    """Alternatives are `|` apart, and each is a sign and labels that a node must all have."""

    def __init__(self, text: str) -> None:
        self._labels: dict[str, list[list[str]]] = {sign: [] for sign in _SIGNS}
        for part in filter(None, text.split("|")):
            sign, names = (part[0], part[1:]) if part[0] in _SIGNS else ("+", part)
            self._labels[sign].append(names.removeprefix(":").split(":"))
        if ["*"] in self._labels["+"]:
            self._labels["+"] = []

    def has(self, signs: str) -> bool:
        return any(self._labels[sign] for sign in signs)

    def matches(self, sign: str, graph: Graph, nodes: Array) -> Mask:
        found = np.zeros(len(nodes), bool)
        for names in self._labels[sign]:
            found |= _with_labels(graph, nodes, names)
        return found


def _with_labels(graph: Graph, nodes: Array, names: Sequence[str]) -> Mask:
    counts = np.zeros(len(nodes), np.int64)
    for name in names:
        counts[graph.label(name).holding(nodes)] += 1
    has_all: Mask = counts == len(names)
    return has_all
