"""Range seeks, substring search and top-k, each against plain Python."""

import random

import pytest

import minigds
from minigds.store.indexes.sorted_index import SortedIndex, intervals
from minigds.values.compare import compare
from minigds.values.grouping import sort_rows
from minigds.values.spatial import Point
from minigds.values.substrings import containing
from minigds.values.vectors import Plain
from tests.seeds import seeds

TESTS = {
    "<": lambda order: order < 0,
    "<=": lambda order: order <= 0,
    ">": lambda order: order > 0,
    ">=": lambda order: order >= 0,
}


def word(rng):
    return "".join(rng.choices("abcé😀", k=rng.randrange(6)))


def sorted_index(values):
    index = SortedIndex(Plain(values).typed())
    while len(index.find(intervals("<", None))):  # its first searches give every position
        pass
    return index


@pytest.mark.parametrize("seed", seeds(5))
def test_a_range_finds_what_compares(seed):
    rng = random.Random(seed)
    kinds = [
        lambda: rng.choice([rng.randrange(-5, 5), 2**62 + rng.randrange(3)]),
        lambda: rng.choice([rng.uniform(-5, 5), -0.0, 2.0, 2.0**62, float("nan"), float("inf")]),
        lambda: word(rng),
        lambda: rng.choice([None, True, False, [1, 2], [1]]),
    ]
    values = [rng.choice(kinds[seed % 5 :][:1] or kinds)() for _ in range(60)]
    index = sorted_index(values)
    for _ in range(60):
        bound, operator = rng.choice(kinds)(), rng.choice(list(TESTS))
        orders = [None if bound is None else compare(value, bound) for value in values]
        expected = [i for i, o in enumerate(orders) if o is not None and TESTS[operator](o)]
        found = index.find(intervals(operator, bound)).tolist()
        assert found == expected if bound == bound else set(found) >= set(expected)
        prefix = word(rng)[:2]
        expected = [i for i, v in enumerate(values) if type(v) is str and v.startswith(prefix)]
        assert index.find(intervals("STARTS WITH", prefix)).tolist() == expected


@pytest.mark.parametrize(("srid", "radius"), [(7203, 30), (4326, 3e6)])
def test_a_box_or_circle_loses_no_point(srid, radius):
    rng = random.Random(srid)
    points = [Point.of(srid, (rng.uniform(-180, 180), rng.uniform(-90, 90))) for _ in range(300)]
    index, sizes = sorted_index(points), []
    for a, b in zip(points[:30], points[30:], strict=False):
        found = index.find(intervals("distance", [a, radius]))
        assert {i for i, point in enumerate(points) if point.distance(a) <= radius} <= set(found)
        sizes.append(len(found))
        found = index.find(intervals("withinBBox", [a, b]))
        assert {i for i, point in enumerate(points) if point.within(a, b)} <= set(found)
    assert min(sizes) < len(points) / 3


def test_a_range_seek_sees_writes_and_deletes():
    db, rng = minigds.connect(), random.Random(1)
    db.run("UNWIND range(0, 2999) AS k CREATE (:A {k: k})-[:R]->(:B {k: k})")
    query = "MATCH (b)<-[:R]-(a:A) WHERE a.k >= 100 AND a.k < 110 RETURN a.k, b.k"
    assert "RangeSeek" in db.run(f"EXPLAIN {query}").consume().plan
    model = {k: k for k in range(3000)}
    with db.transaction() as transaction:
        for _ in range(8):
            moved, to, gone = rng.randrange(95, 120), rng.randrange(95, 115), rng.randrange(95, 115)
            transaction.run("MATCH (a:A)-->(:B {k: $k}) SET a.k = $to", k=moved, to=to)
            transaction.run("MATCH (a:A)-->(:B {k: $k}) DETACH DELETE a", k=gone)
            model = {b: to if b == moved else a for b, a in model.items() if b != gone}
            expected = [[a, b] for b, a in model.items() if 100 <= a < 110]
            assert transaction.run(query).values() == expected


@pytest.mark.parametrize("seed", seeds(3))
def test_strings_are_searched_and_ranked_as_python_does(seed):
    rng = random.Random(seed)
    texts = [word(rng) for _ in range(400)][7:]
    vector = Plain(["cut off"] * 7 + texts).typed().slice(7, 400)
    searched = 0
    for part in (word(rng) for _ in range(40)):
        if (found := containing(vector, part)) is not None:
            assert found.tolist() == [part in text for text in texts]
            searched += 1
    assert searched > 20
    for descending in (False, True):
        expected = sorted(range(len(texts)), key=texts.__getitem__, reverse=descending)[:9]
        assert list(sort_rows([(vector, descending)], 9)) == expected
