"""Every way to run a join gives the rows of the definition, in its order.

Patterns are random trees and cycles over graphs with hubs, self-loops and parallel relationships.
"""

import dataclasses
import random

import pytest

import minigds
from minigds.kernels.runtime.workers import Workers
from tests.seeds import seeds

NODES = 40
DEFINITION = {"optimise": False, "shortcut_rows": 10**9}
WAYS = [  # settings, and whether kernels are compiled; None leaves the work to NumPy
    ({}, None),
    ({"shortcut_rows": 1, "batch_size": 16}, None),
    ({"shortcut_rows": 1}, False),
    ({"shortcut_rows": 1, "batch_size": 64}, True),
]
LINK = "UNWIND $rows AS r MATCH (a {k: r[0]}), (b {k: r[1]}) CREATE (a)-[:$(r[2]) {w: r[3]}]->(b)"


def links(rng, count, loops):
    ends = [(int(rng.random() ** 2 * NODES), rng.randrange(NODES)) for _ in range(count)]
    return [[a, b, rng.choice("RRST"), rng.randrange(4)] for a, b in ends if loops or a != b]


@pytest.fixture(scope="module")
def databases():
    made = []
    for seed in range(3):
        rng, db = random.Random(seed), minigds.connect()
        values = [0, 1, 2, 3, None, 4] if seed else [0, 1, 1.0, 2.5, None, 4]
        rows = [[k, rng.choice("AAB"), rng.choice(values)] for k in range(NODES)]
        db.run("UNWIND $rows AS r CREATE (:N:$(r[1]) {k: r[0], v: r[2]})", rows=rows)
        rows = links(rng, 130, loops=seed == 1)
        if seed == 2:  # no cycles
            rows = [[*sorted(row[:2]), *row[2:]] for row in rows]
        db.run(LINK, rows=rows)
        made.append(db)
    return made


def pattern(rng, names, hops, prefix):
    """Hops from the named nodes to new ones, which are added to the names, or to one another."""
    parts, conditions = [], []
    for hop in range(hops):
        near = rng.choice(names[-2:] if rng.random() < 0.7 else names)
        if len(names) > 1 and rng.random() < 0.3:
            far = rng.choice(names)
        else:
            names.append(f"{prefix}{len(names)}")
            far = names[-1] + rng.choice(["", ":N", ":N", ":A"])
        inside = f"[{prefix}r{hop}{rng.choice([':R', ':R', ':S', ':T', ':S|T', ':T|Unused'])}]"
        parts.append(f"({near}){rng.choice(['-{}->', '-{}->', '<-{}-', '-{}-'])}({far})")
        parts[-1] = parts[-1].format(inside)
        if rng.random() < 0.4:
            one, other = names[-1], rng.choice(names)
            tests = [f"{one}.v > 0", f"{one}.k % 3 > 0", f"{prefix}r{hop}.w < 3"]
            pairs = [f"{one}.k >= {other}.k", f"{one}.v <> {other}.v"]
            pairs += [f"{one} <> {other}", f"{other}.k <> {one}.k", f"{one}.k <> {other}.v"]
            conditions.append(rng.choice([*tests, *pairs]))
    return ", ".join(parts) + (" WHERE " + " AND ".join(conditions) if conditions else "")


def query(rng):
    names = ["a"]
    text = f"MATCH (a{rng.choice(['', ':A', ':N', ' {k: 1}'])}), "
    text += pattern(rng, names, rng.choice([1, 2, 2, 3, 3, 4]), "n")
    inner = pattern(rng, [rng.choice(names), rng.choice(names)], rng.choice([1, 1, 2, 3]), "m")
    x, y = rng.choice(names), rng.choice(names)
    endings = [
        "count(*)",
        f"{x}.k, count(*)",
        f"{x}.v, count({y}), count({y}.v)",
        f"{x}.v, sum({y}.v), avg({y}.v), max({y}.k)",
        f"sum({x}.k), count(DISTINCT {y}.v)",
        f"{x}.v, count(DISTINCT {y}), collect(DISTINCT {y}.k)",
        f"DISTINCT {x}.k AS x, {y}.v AS y",
        f"id({x}) AS x, id({y}) AS y, id(nr0)",
    ]
    middles = [
        "",
        "",
        "",
        f"WITH * WHERE {rng.choice(['', 'NOT'])} EXISTS {{ MATCH {inner} }}",
        f"WITH * WHERE COUNT {{ MATCH {inner} }} % 3 = 1",
        f"OPTIONAL MATCH {inner}",
        f"MATCH ({x})-[e:R]->()-[f:R]->()-[:R]->() WHERE e <> nr0 AND f <> nr0",
    ]
    if (middle := rng.choice(middles)).startswith("OPTIONAL"):
        endings = [*endings[:4], *[f"{x}.k, count(mr0), count(*)"] * 3]
    return f"{text} {middle} RETURN {rng.choice(endings)}"


def rows_of(db, text, edits, settings):
    transaction = db.transaction(settings=dataclasses.replace(db.shared.settings, **settings))
    try:
        for edit, parameters in edits:
            transaction.run(edit, parameters)
        return transaction.run(text).values()
    finally:
        transaction.rollback()


@pytest.mark.parametrize("group", seeds(4))
def test_every_way_gives_the_rows_of_the_definition(databases, group, monkeypatch):
    for seed in range(20 * group, 20 * group + 20):
        rng = random.Random(seed)
        db, text = databases[seed % 3], query(rng)
        edits = [
            (LINK, {"rows": links(rng, rng.choice([3, 26]), loops=True)}),
            ("MATCH ({k: $k})-[r]->() WHERE r.w > 1 DELETE r", {"k": rng.randrange(5)}),
            ("MATCH (n {k: $k}) DETACH DELETE n", {"k": rng.randrange(NODES)}),
            ("MATCH (n {k: $k}) REMOVE n:N", {"k": rng.randrange(NODES)}),
        ]
        edits = rng.sample(edits, rng.choice([0, 0, 1, 4]))
        if "id(nr0)" in text:  # a rollback does not give its ids back
            edits = [edit for edit in edits if edit[0] != LINK]
        monkeypatch.setattr(Workers, "force_compiled", None)
        expected = rows_of(db, text, edits, DEFINITION)
        for settings, compiled in WAYS:
            monkeypatch.setattr(Workers, "force_compiled", compiled)
            assert rows_of(db, text, edits, settings) == expected, (seed, settings, compiled, text)
