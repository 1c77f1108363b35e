"""Reading a property as communities: one for each node, several, or one at each level."""

from __future__ import annotations

import itertools
from dataclasses import dataclass

import numpy as np

from minigds.values.arrays import Array, owners
from minigds.values.grouping import group_rows, sort_ranks
from minigds.values.text import to_text
from minigds.values.vectors import Lists, Plain, Primitives, Vector, arrays_of


@dataclass(frozen=True, eq=False)
class Membership:
    """Communities are numbered from the largest. `nodes[i]` is in `communities[i]`."""

    nodes: Array
    communities: Array
    sizes: Array
    values: Vector  # by community
    main: Array  # by node: its first community, or -1

    @classmethod
    def of(cls, values: Vector) -> Membership:
        count = len(values)
        if isinstance(values, Plain) and any(isinstance(value, list) for value in values.values):
            listed = [value if isinstance(value, list) else [value] for value in values.values]
            values = Plain(listed).typed()
        nodes, present = np.arange(count), values.present()
        if isinstance(values, Lists):
            nodes, values = owners(values.lengths()), values.items
            once = group_rows([Primitives(nodes), values], len(nodes)).firsts
            nodes, values = nodes[once], values.gather(once)
            present = present[nodes] & values.present()
        if isinstance(values, Primitives) and values.kind == "f":
            present = present & ~np.isnan(values.raw)
        nodes, values = nodes[present], values.gather(np.flatnonzero(present))
        main = np.full(count, -1, np.int32)
        if not len(nodes):
            return cls(nodes, nodes, nodes, values, main)
        groups = group_rows([values], len(nodes))
        sizes, distinct = groups.sizes(), values.gather(groups.firsts)
        order = np.lexsort((sort_ranks(distinct), -sizes))
        communities = np.argsort(order)[groups.codes]
        firsts = np.flatnonzero(np.diff(nodes, prepend=-1))
        main[nodes[firsts]] = communities[firsts]
        return cls(nodes, communities, sizes[order], distinct.gather(order), main)

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def missing(self) -> int:
        return int((self.main < 0).sum())

    @property
    def overlaps(self) -> bool:
        return len(self.nodes) > len(self.main) - self.missing

    def name(self, community: int) -> str:
        return to_text(self.values.get(community))

    def of_nodes(self, rows: Array) -> list[list[int]]:
        starts, stops = self.nodes.searchsorted(rows), self.nodes.searchsorted(rows, "right")
        return [sorted(self.communities[a:b].tolist()) for a, b in zip(starts, stops, strict=True)]


def levels_of(values: Vector) -> list[Membership] | None:
    """A membership for each list index, if the lists form a hierarchy in either order."""
    if not isinstance(values, Lists):
        return None
    present = values.present()
    lengths = values.lengths()[present]
    if not len(lengths) or not lengths[0] or (lengths != lengths[0]).any():
        return None
    if isinstance(values.items, Primitives) and values.items.kind == "f":
        return None
    levels = [
        Membership.of(
            arrays_of(values.items.take_or_null(np.where(present, values.offsets[:-1] + at, -1)))
        )
        for at in range(lengths[0])
    ]
    for ordered in (levels, levels[::-1]):
        if all(itertools.starmap(_nests, itertools.pairwise(ordered))):
            return levels
    return None


def parents(finer: Membership, coarser: Membership) -> Array:
    """For each finer community, the coarser community that one of its members is in."""
    above = np.full(len(finer), -1)
    above[finer.communities] = coarser.main[finer.nodes]
    return above


def _nests(finer: Membership, coarser: Membership) -> bool:
    above = parents(finer, coarser)[finer.communities]
    return finer.missing == coarser.missing and np.array_equal(above, coarser.communities)
