"""A network with its properties mapped to colours, outlines and sizes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from minigds.drawing import styles
from minigds.drawing.membership import Membership, levels_of
from minigds.drawing.network import Network, as_numbers
from minigds.drawing.options import Options
from minigds.drawing.scene import Dot, Legend
from minigds.errors import ArgumentError
from minigds.values.arrays import Array
from minigds.values.vectors import Lists, Plain, Primitives, Vector


@dataclass(frozen=True, eq=False)
class StyledNetwork:
    network: Network
    options: Options
    communities: Membership | None = None  # of the colour; the last, if there are levels
    levels: list[Membership] | None = None
    shades: Array | None = None  # the colour, if it is continuous

    @classmethod
    def of(cls, network: Network, options: Options) -> StyledNetwork:
        for key in (options.color, options.outline, options.size, options.label, *options.axes):
            if key is not None and not network.values(key).present().any():
                raise ArgumentError(
                    f"None of the nodes to draw has `{key}`. Choose another property."
                )
        if options.color is None:
            return cls(network, options)
        values = network.values(options.color)
        if options.scale == "continuous" or (options.scale == "auto" and _has_floats(values)):
            return cls(network, options, shades=as_numbers(values, options.color))
        levels = levels_of(values)
        return cls(network, options, levels[-1] if levels else Membership.of(values), levels)

    def dots(self, rows: Array, radius: float) -> tuple[list[Dot], list[Legend]]:
        """A dot for each of these nodes, with name, colour, outline and size; and the legend."""
        network, options, legend = self.network, self.options, []
        names = network.names(options.label, rows)
        dots = [Dot(radius=radius, fill=[styles.PLAIN], name=name) for name in names]
        if self.shades is not None:
            legend.append(styles.paint_numbers(dots, self.shades[rows], options.color or ""))
        if (found := self.communities) is not None:
            held = found.of_nodes(rows)
            legend.append(styles.paint_communities(dots, held, found, options.color or ""))
        if options.outline is not None:
            outline = self.outline(options.outline)
            legend.append(self.paint_outline(dots, outline.of_nodes(rows), outline))
        if options.size is not None:
            sizes = network.numbers(options.size)[rows]
            legend.append(styles.size_dots(dots, sizes, options.size, 1.7 * radius))
        return dots, legend

    def outline(self, key: str) -> Membership:
        levels = levels_of(values := self.network.values(key))
        return levels[-1] if levels else Membership.of(values)

    def paint_outline(self, dots: list[Dot], held: list[list[int]], outline: Membership) -> Legend:
        found, key = self.communities, self.options.outline or ""
        paints = styles.PAINTS if found is None else styles.matching_paints(outline, found)
        part = styles.paint_communities(dots, held, outline, key, paints, ring=True)
        return part._replace(title=f"{part.title} (outline)")

    def group_dots(
        self, groups: Membership, count: int, radius: float, key: str
    ) -> tuple[list[Dot], list[Legend]]:
        """A dot for each of the `count` largest groups, showing what most of its nodes have."""
        options, legend = self.options, []
        dots = [Dot(fill=[styles.PLAIN], name=groups.name(group)) for group in range(count)]
        if self.shades is not None:
            means = group_totals(groups, self.shades, count, mean=True)
            legend.append(styles.paint_numbers(dots, means, f"mean {options.color}"))
        if (found := self.communities) is not None:
            held = (
                [[g] for g in range(count)] if found is groups else _majority(groups, found, count)
            )
            legend.append(styles.paint_communities(dots, held, found, key))
        if options.outline is not None:
            outline = self.outline(options.outline)
            legend.append(self.paint_outline(dots, _majority(groups, outline, count), outline))
        sizes, name = groups.sizes[:count].astype(float), "nodes"
        if options.size is not None:
            sizes = group_totals(groups, self.network.numbers(options.size), count)
            name = f"total {options.size}"
        legend.append(styles.size_dots(dots, sizes, name, radius))
        return dots, legend


def _has_floats(values: Vector) -> bool:
    if isinstance(values, Lists):
        return _has_floats(values.items)
    if isinstance(values, Plain):
        return {float} <= set(map(type, values.values)) <= {float, int, type(None)}
    return isinstance(values, Primitives) and values.kind == "f"


def group_totals(groups: Membership, numbers: Array, count: int, mean: bool = False) -> Array:
    """The sum or mean of the known numbers in each of the largest groups; NaN if there is none."""
    own = numbers[groups.nodes]
    known = np.bincount(groups.communities, ~np.isnan(own))[:count]
    totals = np.bincount(groups.communities, np.nan_to_num(own))[:count]
    return np.where(known > 0, totals / (np.maximum(known, 1) if mean else 1), np.nan)


def _majority(groups: Membership, other: Membership, count: int) -> list[list[int]]:
    """For each of the largest groups, the community of `other` that most of its nodes are in."""
    theirs = other.main[groups.nodes]
    kept = (theirs >= 0) & (groups.communities < count)
    pairs, tally = np.unique(
        groups.communities[kept] * len(other) + theirs[kept], return_counts=True
    )
    rising = pairs[np.lexsort((-pairs, tally))].tolist()
    winners = dict(divmod(pair, len(other)) for pair in rising)
    return [[winners[group]] if group in winners else [] for group in range(count)]
