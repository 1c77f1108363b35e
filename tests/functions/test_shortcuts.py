"""Every array shortcut in the library gives what its definition gives, errors included."""

import contextlib
import dataclasses
import math
import random
from types import SimpleNamespace

import hypothesis
import numpy as np
import pytest

import minigds.functions
from minigds.engine.library import Aggregator
from minigds.jobs import Job, Settings
from minigds.procedures import library
from minigds.values.arrays import narrowed
from minigds.values.grouping import group_rows
from minigds.values.paths import Paths
from minigds.values.spatial import Point
from minigds.values.temporal import Duration
from minigds.values.temporal.instants import INSTANT_TYPES
from minigds.values.types import NodeRef, PathRef, RelationshipRef, type_name
from minigds.values.vectors import Constant, Plain, Primitives

FLOATS = [0.0, -0.0, 1.0, -1.5, 2.5, 0.125, 2.675, 1.005, -0.3, 0.49999999999999994, 1e-9, 3.0]
TEXTS = ["", "a", "b", ",", "a,b,,c", " Ab\t", "aaa", "aa", "\x1fx\x00"]
MOMENTS = [
    (0, 0),
    (0, 3600),
    (0, "UTC"),
    (1_711_846_799 * 10**9 + 1, "Europe/Paris"),
    (-(10**25), 0),
]
POOLS = [
    [0, 1, 2, 3],
    [-128, -7, -1, 1, 2, 5, 127],
    [0, 1, -1, 2**63 - 1, -(2**63), 2**53 + 1, 2**53, 2**31, 2**62],
    FLOATS,
    [*FLOATS[:4], math.nan, math.inf, -math.inf, 1e308, 5e-324, 2.0**53, 2.0**63, -(2.0**63)],
    [True, False],
    TEXTS,
    [*TEXTS[:3], "Straße", "ΟΔΟΣ", "İ", "é,😀", "\u00a0x\u2003", "\uffff"],
    ["1", "-2", "007", "9223372036854775807"],
    ["1", "1.5", "-0", "1e3", ".5", "2.", "+1"],
    ["1", " 1", "0x1F", "nan", "inf", "NaN", "1_0", "", "1e999", "9223372036854775808"],
    ["2015-07-21", "2015-W30-2", "2016"],
    ["12", "2140", "21:40:32.142"],
    ["P1D", "PT0.5S", "P-1.5MT-7,25S"],
    ["a*", "(?i).*B.*|a", "[^a-z]+\\w?", "a,.+|", "(?i)[^A-Z]*"],
    [[], [1], [1, 2, 3], [2, None], [2**53 + 1]],
    [[1.0, 0.5], [2.0, -1e-3], [0.1, 1e30]],
    [[0.0, 1.0], [math.nan, -0.0], [2.0**53, 3.0]],
    [["a"], ["a", "b", ""], [None]],
    [[1, "a", True], [[1], [None]], [1.0, 2], [NodeRef(0)], [NodeRef(1), None], [True]],
    [{"a": 1, "b": "x"}, {"a": None, "b": "y"}],
    [NodeRef(0), NodeRef(1), NodeRef(2)],
    [RelationshipRef(0), RelationshipRef(1)],
    [PathRef((NodeRef(2),), ()), PathRef((NodeRef(0), NodeRef(1)), (RelationshipRef(0),))],
    *([kind.from_epoch_nanos(at, zone) for at, zone in MOMENTS] for kind in INSTANT_TYPES),
    [Point(7203, (0.0, 1.5)), Point(7203, (-0.0, 1.5)), Point(9157, (0.0, 1.5, 2.0))],
    ["year", "month", "day", "hour"],
    [{"x": 1, "y": 2.5}, {"x": 3, "y": None}],
    [{"days": 1}, {"days": -4}],
    [Duration(days=1), Duration(seconds=5), Duration(1, -30, -1, 5), Duration(seconds=2**62)],
    [1, 1.0, "a", True, [1], {"a": 1}],
]
DECLARED = [*library().operators.values(), *library().functions.values()]
# The others read a projected graph or a file, and have tests of their own.
SHORTCUTS = [f for f in DECLARED if f.shortcut and not f.name.startswith(("gds.", "minigds."))]


def draw_vector(rng, pool, size):
    """Values of the pool in any class of vector that can hold them, nulls hiding other values."""
    form = rng.choice(["constant", "plain", "typed", "sliced", "masked", "narrow"])
    if form == "constant" or rng.random() < 0.15:
        return Constant(rng.choice([*pool, *pool, None]), size)
    choices = rng.sample(pool, rng.randint(1, len(pool))) + [None] * (rng.random() < 0.3)
    if form == "sliced":
        return Plain(rng.choices(choices, k=size + 5)).typed().slice(3, 3 + size)
    vector = Plain(rng.choices(choices, k=size))
    if form == "typed" and isinstance(pool[0], PathRef):
        parts = ([p and list(getattr(p, part)) for p in vector.values] for part in Paths.__slots__)
        return Paths(*(Plain(part).typed() for part in parts))
    if form == "masked":
        return vector.typed().masked(np.array([rng.random() < 0.4 for _ in range(size)]))
    if form == "narrow" and isinstance(typed := vector.typed(), Primitives):
        with np.errstate(over="ignore"):
            raw = typed.raw.astype(np.float32) if typed.kind == "f" else narrowed(typed.raw)
        return Primitives(raw, typed.missing)
    return vector if form == "plain" else vector.typed()


def draw_arguments(rng, function, size):
    parameters = list(function.parameters)
    if function.variadic:
        parameters += [parameters[-1] if parameters else None] * rng.randint(0, 2)
    while parameters and parameters[-1] and parameters[-1].optional and rng.random() < 0.4:
        parameters.pop()
    vectors, pool = [], None
    for parameter in parameters:
        fitting = [p for p in POOLS if not parameter or parameter.takes(type_name(p[0]))]
        if pool not in fitting or rng.random() < 0.6:
            pool = rng.choice(fitting if fitting and rng.random() < 0.9 else POOLS)
        vectors.append(draw_vector(rng, pool, size))
    return vectors


def outcome(function, context, groups, vectors, size):
    """As text, so that 1 differs from 1.0 and 0.0 from -0.0, while NaN equals NaN."""
    with contextlib.suppress(minigds.Error):
        if isinstance(function, Aggregator):
            return repr(function.summarise(context, groups, vectors).to_list())
        return repr(function.apply(context, vectors, size).to_list())
    return "an error"


@pytest.fixture(scope="module")
def context():
    with minigds.connect() as db:
        db.run("CREATE (:A {a: 1})-[:R {b: 2.5}]->(:B {a: 'x'})-[:S]->()")
        with db.transaction() as transaction:
            settings = Settings(import_dir=None, memory_limit=2**30, shortcut_rows=1)
            yield SimpleNamespace(
                graph=transaction.graph,
                settings=settings,
                started_ns=0,
                job=Job(),
                reserve=lambda *_: None,
            )


@pytest.mark.parametrize("function", SHORTCUTS, ids=lambda function: function.name)
def test_shortcut_agrees_with_definition(function, context):
    rng, taken = random.Random(function.name), []

    def watched(*arguments):
        taken.append(result := function.shortcut(*arguments))
        return result

    fast, slow = (dataclasses.replace(function, shortcut=s) for s in (watched, None))
    for _ in range(hypothesis.settings().max_examples * 5 * max(len(function.parameters), 1) ** 2):
        size = rng.choice([1, 2, 5, 30])
        vectors = draw_arguments(rng, function, size)
        groups = group_rows([Plain(rng.choices([0, 1, 2], k=size))] * rng.randint(0, 1), size)
        plain = [Plain(vector.to_list()) for vector in vectors]
        expected = outcome(slow, context, groups, plain, size)
        actual = outcome(fast, context, groups, vectors, size)
        assert actual == expected, [(type(v).__name__, v.to_list()) for v in vectors]
    assert any(result is not None for result in taken), "no input reached the shortcut"
