"""Other ways to write a query's first MATCH, which give the same rows and should cost the same."""

import itertools
import re

_PARTS = re.compile(
    r"MATCH (\(.*?\))(?:\s+WHERE (.*?))?(?<!STARTS)(?<!ENDS)\s+((?:OPTIONAL|WITH|RETURN)\b.*)", re.S
)
_ELEMENT = re.compile(r"\([^()]*\)|<?-\[[^\]]*\]->?")


def forms(query):
    """By name: each path reversed, the hops as patterns in reverse order, and two MATCH clauses."""
    patterns, where, rest = _PARTS.fullmatch(query).groups()
    paths = [_ELEMENT.findall(path) for path in re.split(r"(?<=\)),\s+", patterns)]
    numbers = itertools.count()
    named = [[_named(element, numbers) for element in path] for path in paths]
    hops = [path[i : i + 3] for path in named for i in range(0, max(len(path) - 1, 1), 2)]

    def written(clauses, conditions=()):
        matches = " ".join("MATCH " + ", ".join(map("".join, clause)) for clause in clauses)
        tests = " AND ".join([*conditions, *([f"({where})"] if where else [])])
        return f"{matches}{' WHERE ' * bool(tests)}{tests} {rest}"

    found = {"reversed": written([[list(map(_turned, path[::-1])) for path in paths]])}
    if half := len(hops) // 2:
        found["permuted"] = written([hops[::-1]])
        # Relationships are unique within one MATCH only.
        pairs = itertools.product(
            *([_slot(hop) for hop in own] for own in (hops[:half], hops[half:]))
        )
        unique = [f"{a} <> {b}" for (a, kind), (b, other) in pairs if kind == other]
        found["split"] = written([hops[:half], hops[half:]], unique)
    return found


def _named(element, numbers):
    return re.sub(r"(?<=[(\[])(?=[:)\]])", f"x{next(numbers)}", element, count=1)


def _slot(hop):
    """The name and the type of a hop's relationship."""
    return re.search(r"\[(\w+):?(\w*)", hop[1]).groups() if len(hop) > 1 else (hop[0], hop[0])


def _turned(element):
    if element.startswith("<"):
        return element[1:] + ">"
    return "<" + element[:-1] if element.endswith(">") else element
