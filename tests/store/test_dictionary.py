"""The hash table behind indexes, against a plain dict, on keys with awkward patterns."""

import pytest

from minigds.store.indexes.index import build_index
from minigds.values.vectors import Plain

KEYS = {
    "high bits only": lambda i: i << 40,
    "multiples of a Fibonacci number": lambda i: i * -2971215073,
    "round floats": lambda i: i / 8,
    "short text": lambda i: f"é{i}",
    "a shared start": lambda i: f"{i:x>40}",
    "long text that differs in the middle": lambda i: f"{'a' * 600}{i}{'a' * 600}",
}


@pytest.mark.parametrize("repeats", [1, 3])
@pytest.mark.parametrize("key", KEYS.values(), ids=KEYS)
def test_an_index_finds_what_a_dict_does(key, repeats):
    values = [None if i % 50 == 0 else key(i // repeats) for i in range(9000)]
    probes = [None, *map(key, range(0, 20_000, 3))]
    expected = {}
    for position, value in enumerate(values):
        expected.setdefault(value, []).append(position)
    del expected[None]
    index = build_index(Plain([key(1), *values]).typed().slice(1, 9001))
    rows, positions = index.find(Plain(probes).typed())
    assert list(zip(rows, positions, strict=True)) == [
        (row, position) for row, probe in enumerate(probes) for position in expected.get(probe, ())
    ]
    assert list(map(index.find_one, probes)) == [expected.get(probe, []) for probe in probes]
    assert index.most == repeats
