"""Random path patterns, as Cypher and as a brute-force enumerator of their matches.

Nodes and relationships have their number in `id`. A node's `k` is that modulo 3, and it has the
label `A` if it is even. A relationship has a type, `R` or `S`, and a weight `w`.
"""

import itertools
from typing import NamedTuple

ARROWS = {"out": "-[{}]->", "in": "<-[{}]-", "both": "-[{}]-"}
BOUNDS = [(0, None), (1, None), (1, None), (2, None), (0, 1), (0, 2), (1, 3), (2, 2), (2, 3)]
SELECTORS = {
    "ANY SHORTEST": (1, False),
    "ANY": (1, False),
    "SHORTEST 2": (2, False),
    "ANY 3": (3, False),
    "ALL SHORTEST": (1, True),
    "SHORTEST 2 GROUPS": (2, True),
}


class Edge(NamedTuple):
    source: int
    target: int
    type: str
    w: int


class Hop(NamedTuple):
    direction: str
    type: str
    heavy: bool  # only `w > 0`
    even: bool  # only onto an `A`


class Part(NamedTuple):
    hops: list
    bounds: tuple | None
    rising: bool  # `k` is no lower at the end of each repetition than at its start
    even: bool  # the node after it is an `A`


def random_edges(rng, node_count):
    def node():
        return rng.randrange(node_count)

    count = rng.randint(node_count - 1, node_count + 2)
    return [Edge(node(), node(), rng.choice("RRS"), rng.randrange(3)) for _ in range(count)]


class Pattern:
    def __init__(self, rng, modes=True):
        self.repeatable = modes and rng.random() < 0.15
        self.selector = rng.choice([*SELECTORS, "", "", ""])
        self.parts = [self._part(rng) for _ in range(rng.choice([1, 1, 2, 3]))]
        varies = any(part.bounds and len(set(part.bounds)) > 1 for part in self.parts)
        self.odd = rng.random() < 0.2 and varies and bool(self.selector)  # only odd lengths
        self.first, self.last = (rng.choice([None, None, 0, 1]) for _ in range(2))
        self.known = rng.sample(["a", "b"], rng.choice([0, 0, 1, 2]))

    def _part(self, rng):
        bounds = rng.choice([*BOUNDS, None, None])
        if bounds and self.repeatable:
            bounds = bounds[0], max(bounds[0], 1) + (bounds[0] < 2)
        hops = [
            Hop(
                rng.choice(list(ARROWS)),
                rng.choice(["", "", "", ":R"]),
                rng.random() < 0.15,
                bool(bounds) and rng.random() < 0.1,
            )
            for _ in range(rng.choice([1, 1, 2]) if bounds and not self.repeatable else 1)
        ]
        return Part(hops, bounds, bool(bounds) and rng.random() < 0.25, rng.random() < 0.15)

    def query(self):
        """It returns the ends, the path's relationships, and each part's variables."""
        text, returned = "(a)" if self.first is None else f"(a {{k: {self.first}}})", []
        for i, (hops, bounds, rising, even) in enumerate(self.parts):
            inside = ""
            for j, hop in enumerate(hops):
                inside += ARROWS[hop.direction].format(
                    f"r{i}{j}{hop.type}" + f" WHERE r{i}{j}.w > 0" * hop.heavy
                )
                inside += f"(y{i}{j}{':A' * hop.even})" if bounds else ""
            if bounds:
                test = f" WHERE x{i}.k <= y{i}{len(hops) - 1}.k" * rising
                inside = f" ((x{i}){inside}{test}){{{bounds[0]},{bounds[1] or ''}}} "
                returned += [f"[e IN {name} | e.id]" for name in (f"x{i}", f"r{i}{len(hops) - 1}")]
            else:
                returned.append(f"r{i}0.id")
            is_last = i + 1 == len(self.parts)
            key = f" {{k: {self.last}}}" if is_last and self.last is not None else ""
            text += f"{inside}({'b' if is_last else f'n{i}'}{':A' * even}{key})"
            returned += [] if is_last else [f"n{i}.id"]
        if self.odd:
            text = f"(q = {text} WHERE length(q) % 2 = 1)"
        before = "".join(f"MATCH ({name}) WITH * " for name in self.known)
        mode = "REPEATABLE ELEMENTS " * self.repeatable
        return (
            f"{'CYPHER 25 ' * self.repeatable}{before}MATCH {mode}p = {self.selector} {text} "
            f"RETURN a.id, b.id, [e IN relationships(p) | e.id], {', '.join(returned)}"
        )

    def matches(self, node_count, edges):
        """Every row, before the selector."""
        for start in range(node_count):
            for end, trail, values in self._from(edges, start, [], self.parts):
                ends = zip((start, end), (self.first, self.last), strict=True)
                if all(k in (None, node % 3) for node, k in ends) and len(trail) % 2 >= self.odd:
                    yield [start, end, trail, *values[:-1]]

    def _from(self, edges, node, trail, parts):
        if not parts:
            yield node, trail, []
            return
        for end, longer, firsts, lasts in self._repeated(edges, node, trail, parts[0], [], []):
            if not (parts[0].even and end % 2):
                own = [firsts, lasts, end] if parts[0].bounds else [lasts[0], end]
                for last, whole, values in self._from(edges, end, longer, parts[1:]):
                    yield last, whole, own + values

    def _repeated(self, edges, node, trail, part, firsts, lasts):
        least, most = part.bounds or (1, 1)
        if len(firsts) >= least:
            yield node, trail, firsts, lasts
        for end, longer in self._once(edges, node, trail, part.hops) if len(firsts) != most else ():
            if not part.rising or node % 3 <= end % 3:
                yield from self._repeated(
                    edges, end, longer, part, [*firsts, node], [*lasts, longer[-1]]
                )

    def _once(self, edges, node, trail, hops):
        if not hops:
            yield node, trail
            return
        hop = hops[0]
        for number, edge in enumerate(edges):
            nears = {"out": edge[:1], "in": edge[1:2], "both": edge[:2]}[hop.direction]
            far = edge.source + edge.target - node
            if (
                node in nears
                and (self.repeatable or number not in trail)
                and hop.type in ("", f":{edge.type}")
                and edge.w >= hop.heavy
                and not (hop.even and far % 2)
            ):
                yield from self._once(edges, far, [*trail, number], hops[1:])

    def lengths_selected(self, rows):
        """For each pair of ends, the lengths of the paths that the selector keeps of these."""
        count, groups = SELECTORS[self.selector]
        kept = []
        for _, own in itertools.groupby(lengths(rows), key=lambda row: row[:2]):
            own = list(own)
            kept += (
                [row for row in own if row in sorted(set(own))[:count]] if groups else own[:count]
            )
        return kept


def lengths(rows):
    return sorted((row[0], row[1], len(row[2])) for row in rows)
