"""A column against a plain dict, through random writes that exercise every layer."""

import math
import random

import numpy as np
import pytest

from minigds.store.lsm import column as column_module
from minigds.store.lsm.column import Column
from minigds.values.compare import equals
from minigds.values.text import literal
from minigds.values.vectors import Constant, Plain, vector_of
from tests.seeds import seeds

LONG = "x" * 600
POOLS = [
    list(range(40)),
    [-(2**63), 2**63 - 1, 2**53 + 1, 2**53, 0, -1, 127, 128, *range(10**9, 10**12, 10**10)],
    [0.0, -0.0, 1.0, 2.5, math.nan, math.inf, 2.0**53, 0.1],
    ["", "a", "ab", "é", "12345678", "123456789", LONG + "a" + LONG, LONG + "b" + LONG, "a\0"],
    ["", "a", "a\0", "ÿ", "12345678", "123456789", "1234567812345678", *map(str, range(99))],
    ["x" * 40, "x" * 39, "x" * 39 + "y", "x" * 8],
    [True, False],
    [[], [1, 2], [1.0, 2.0], ["a"], [math.nan]],
]
EVERYTHING = [value for pool in POOLS for value in pool]


def same(left, right):
    return literal(left) == literal(right)


def check(column, model, rng, span):
    ids = sorted(model)
    assert column.between().ids().tolist() == ids
    assert same(column.between().values.to_list(), [model[i] for i in ids])
    assert [i for batch in column.scan(rng.choice([1, 7, 64])) for i in batch.tolist()] == ids
    assert column.count() == len(ids)
    asked = [rng.randrange(-1, span) for _ in range(rng.choice([3, 60]))]
    for form in (asked, np.array(asked)):
        assert same(column.gather(form).to_list(), [model.get(i) for i in asked])
        assert list(column.holding(form)) == [r for r, i in enumerate(asked) if i in model]
    probes = rng.choices([*rng.choice([*POOLS, EVERYTHING]), None], k=30)
    wanted = [[i for i in ids if equals(model[i], probe)] for probe in probes]
    assert [column.find_one(probe) for probe in probes] == wanted
    rows, found = column.find(vector_of(probes))
    assert list(zip(rows, found, strict=True)) == [(r, i) for r, w in enumerate(wanted) for i in w]
    assert (column.bounds(vector_of(probes)) >= list(map(len, wanted))).all()
    assert column.most() >= max(map(len, wanted))


@pytest.mark.parametrize("seed", seeds(36))
def test_column_behaves_like_a_dict(seed, monkeypatch):
    monkeypatch.setattr(column_module, "_MEMTABLE_LIMIT", 12)
    monkeypatch.setattr(column_module, "_LARGE_RUN", 100)
    rng = random.Random(seed)
    usual, span = [*POOLS, EVERYTHING][seed % (len(POOLS) + 1)], rng.choice([300, 3000, 10**9])
    column, model, versions = Column(), {}, []
    for _ in range(16):
        size, start = rng.choice([1, 2, 5, 30, 200]), rng.randrange(span)
        ids = rng.choice(
            [
                list(range(start, start + size)),
                rng.choices(range(span), k=size),
                rng.choices([*model, 0], k=size),
            ]
        )
        pool = rng.choice([usual, usual, usual, [*usual, None], [None], usual[:1]])
        values = rng.choices(pool, k=size)
        vector = (
            Constant(pool[0], size) if len(pool) == 1 else rng.choice([Plain, vector_of])(values)
        )
        column.put(rng.choice([list, np.array])(ids), vector)
        model = {
            i: v for i, v in (model | dict(zip(ids, values, strict=True))).items() if v is not None
        }
        assert same(column.get(ids[0]), model.get(ids[0]))
        if rng.random() < 0.3:
            continue  # so that large writes pile up unmerged
        column.compact(rng.choice([0, 0, 300]))
        check(column, model, rng, span)
        versions.append((column, model))
        column = column.fork()
    check(*rng.choice(versions), rng, span)  # later writes left the older versions alone
