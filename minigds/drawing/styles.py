"""Giving dots their colours, outlines and sizes, each with its part of the legend."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np

from minigds.drawing.membership import Membership
from minigds.drawing.scene import Dot, Entry, Legend, Paint, number_text, shortened
from minigds.errors import counted
from minigds.values.arrays import Array, sorted_unique

# Paul Tol's "muted" scheme, made to stay distinct under the common kinds of colour blindness.
COLOURS = (
    *("#332288", "#CC6677", "#44AA99", "#DDCC77", "#882255"),
    *("#88CCEE", "#117733", "#AA4499", "#999933"),
)
PAINTS = [Paint(colour, pattern) for pattern in range(3) for colour in COLOURS]
PLAIN = Paint("#4477AA")
REST = Paint("#9A9FA4")
_STEPS = 5  # of a continuous legend


def paint_communities(
    dots: Sequence[Dot],
    held: Sequence[Sequence[int]],
    membership: Membership,
    key: str,
    paints: Sequence[Paint] = PAINTS,
    ring: bool = False,
) -> Legend:
    """Dot `i` is in the communities `held[i]`. The largest have a paint each, and the rest grey."""
    painted = min(len(membership), len(paints))
    members: list[list[int]] = [[] for _ in range(painted + 2)]  # then the rest, then no value
    for index, (dot, own) in enumerate(zip(dots, held, strict=True)):
        shown = sorted({min(community, painted) for community in own})
        setattr(
            dot, "ring" if ring else "fill", [paints[c] if c < painted else REST for c in shown]
        )
        if own:
            dot.details.append(f"{key}: {', '.join(map(membership.name, own))}")
        for slot in shown or [-1]:
            members[slot].append(index)

    def entry(slot: int, sample: list[Paint], text: str, count: int) -> Entry:
        dot = Dot(radius=3.2, ring=sample) if ring else Dot(fill=sample)
        return Entry(dot, shortened(text), counted(count, "node"), tuple(members[slot]))

    entries = [
        entry(c, [paints[c]], membership.name(c), membership.sizes[c]) for c in range(painted)
    ]
    if rest := len(membership) - painted:
        count = len(sorted_unique(membership.nodes[membership.communities >= painted]))
        entries.append(entry(painted, [REST], f"{rest:,} more", count))
    if missing := membership.missing:
        entries.append(entry(-1, [], "no value", missing))
    return Legend(shortened(key), entries)


def matching_paints(outline: Membership, fill: Membership) -> list[Paint]:
    """Each outline takes the paint of the fill it shares most nodes with, so that misfits show."""
    found = fill.main[outline.nodes]
    both = (outline.communities < len(PAINTS)) & (found >= 0) & (found < len(PAINTS))
    shared = Counter(zip(outline.communities[both].tolist(), found[both].tolist(), strict=True))
    chosen: dict[int, int] = {}
    for (community, paint), _ in shared.most_common():
        if community not in chosen and paint not in chosen.values():
            chosen[community] = paint
    unused = [paint for paint in range(len(PAINTS)) if paint not in chosen.values()]
    unused.sort(key=lambda paint: (paint < len(fill), PAINTS[paint].pattern, _lightness(paint)))
    for community in sorted(set(range(len(PAINTS))) - chosen.keys()):
        # An unmatched outline must differ from the fills inside it, or it would look matched.
        around = {PAINTS[paint].colour for own, paint in shared if own == community}
        chosen[community] = min(unused, key=lambda paint: PAINTS[paint].colour in around)
        unused.remove(chosen[community])
    return [PAINTS[chosen[community]] for community in range(len(PAINTS))]


def _lightness(paint: int) -> int:
    return sum(bytes.fromhex(PAINTS[paint].colour[1:]))


def paint_numbers(dots: Sequence[Dot], numbers: Array, key: str) -> Legend:
    from matplotlib import colormaps, colors

    def paint(share: float) -> list[Paint]:
        return [Paint(colors.to_hex(colormaps["viridis"](float(share))))]

    known = ~np.isnan(numbers)
    low, high = (numbers[known].min(), numbers[known].max()) if known.any() else (0.0, 0.0)
    for dot, number in zip(dots, numbers.tolist(), strict=True):
        dot.fill = [] if number != number else paint(_share(number, low, high))
    _describe(dots, key, numbers)
    shares = np.linspace(1, 0, _STEPS) if high > low else np.zeros(int(known.any()))
    entries = [Entry(Dot(fill=paint(s)), number_text(low * (1 - s) + high * s)) for s in shares]
    if missing := tuple(np.flatnonzero(~known).tolist()):
        entries.append(Entry(Dot(), "no value", counted(len(missing), "dot"), missing))
    return Legend(shortened(key), entries)


def _share(number: float, low: float, high: float) -> float:
    return (number / 2 - low / 2) / (high / 2 - low / 2) if high > low else 0.0  # cannot overflow


def size_dots(dots: Sequence[Dot], numbers: Array, key: str, largest: float) -> Legend:
    """Area is in proportion to the value, counted from 0 or from the lowest if that is negative."""
    known = numbers[~np.isnan(numbers)]
    low, high = known.min(initial=0.0), known.max(initial=0.0)
    smallest = min(2.5, largest / 2)

    def radius(number: float) -> float:
        return max(smallest, float(largest * np.sqrt(_share(number, low, high))))

    for dot, number in zip(dots, numbers.tolist(), strict=True):
        dot.radius = smallest if number != number else radius(number)
    _describe(dots, key, numbers)
    steps = np.unique(np.quantile(known, [0, 0.5, 1], method="lower")) if len(known) else known
    entries = [Entry(Dot(radius=radius(n), fill=[REST]), number_text(n)) for n in steps[::-1]]
    if missing := tuple(np.flatnonzero(np.isnan(numbers)).tolist()):
        dot = Dot(radius=smallest, fill=[REST])
        entries.append(Entry(dot, "no value", counted(len(missing), "dot"), missing))
    return Legend(f"{shortened(key)} (size)", entries)


def _describe(dots: Sequence[Dot], key: str, numbers: Array) -> None:
    for dot, number in zip(dots, numbers.tolist(), strict=True):
        if number == number and (line := f"{key}: {number_text(number)}") not in dot.details:
            dot.details.append(line)
