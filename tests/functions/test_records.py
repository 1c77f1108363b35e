"""Temporal values and points give the same answers in arrays as one by one."""

import dataclasses
import datetime
import random

import numpy as np
import pytest

import minigds
from minigds.store.file import segments
from minigds.store.indexes.index import build_index
from minigds.store.lsm.run import Run
from minigds.values.compare import group_key, order_key
from minigds.values.grouping import group_rows, sort_rows
from minigds.values.spatial import Point
from minigds.values.temporal import DateTime, Duration, calendar
from minigds.values.temporal.instants import INSTANT_TYPES
from minigds.values.vectors import Plain, Records
from tests.seeds import seeds

ZONES = [0, 3600, -34200, "Europe/Paris", "Australia/Lord_Howe", "Etc/GMT+1"]
CLOCK_CHANGES = [1_711_846_800, 1_729_990_800, 1_712_415_600, -1_855_958_961]
DATE_UNITS = ["millennium", "century", "decade", "year", "weekYear", "quarter", "month", "week"]
ACCESSORS = (
    "year quarter month week weekYear day ordinalDay dayOfWeek dayOfQuarter hour minute second "
    "millisecond microsecond nanosecond timezone offset offsetMinutes epochSeconds epochMillis"
)
AMOUNTS = "years weeks hours milliseconds nanoseconds monthsOfYear minutesOfHour secondsOfMinute"
EXPRESSIONS = [
    *(f"t.{name}" for name in ACCESSORS.split()),
    *(f"d.{name}" for name in AMOUNTS.split()),
    *(f"datetime.truncate('{unit}', t)" for unit in [*DATE_UNITS, "day", "hour", "millisecond"]),
    *(
        template.replace("KIND", kind.type_name.lower())
        for kind in INSTANT_TYPES
        for template in [
            "KIND(t)",
            "KIND(toString(KIND(t)))",
            "KIND(t) + d",
            "KIND(t) - d",
            "KIND.truncate('day', t)",
            "[KIND(t) < KIND(u), KIND(t) = KIND(u), KIND(t) >= KIND('1212')]",
            "duration.between(KIND(t), u)",
            "duration.inSeconds(u, KIND(t))",
        ]
    ),
    "[duration.inDays(t, u), duration.inMonths(date(t), u)]",
    "date.truncate('month', t, {day: k})",
    "date({year: 1990 + i, month: k, day: 2 * k})",
    "date({year: i, month: 2, day: 20 + k})",
    "date({year: i, week: 4 * k, dayOfWeek: k % 7 + 1})",
    "date({date: t, quarter: k % 4 + 1})",
    "date({date: t, year: i, ordinalDay: 30 * k})",
    "date(toString(2000 + k) + '-W' + toString(k) + '-3')",
    "datetime({year: 2024, month: 3, day: 31, hour: k % 4, minute: k, timezone: 'Europe/Paris'})",
    "datetime({datetime: t, timezone: u.timezone})",
    "datetime({date: t, time: u, second: k, millisecond: k})",
    "datetime({epochMillis: t.epochSeconds * k, timezone: 'Europe/Paris'})",
    "time({time: t, timezone: '+02:00'})",
    "[datetime.fromepoch(i, k), datetime.fromepochmillis(i * 1234567)]",
    "[d + e, d - e, -d, d * k, i * d, d * 1.5, d / k, d * (k / 4.0), d / -0.3, d / (k - 6.5)]",
    "d * (i * 1000000007)",
    "[d = e, d <= e, d < e, d IN [duration('P1D'), duration('PT24H')]]",
    "[duration({days: i, minutes: k, microseconds: i}), duration({months: k / 4.0, days: i})]",
    "[duration(toString(d)), duration('-P' + k + 'WT' + i + 'M')]",
    "[p.x, p.y, p.srid, p.crs, p = q, p <= q, toString(p)]",
    "p.latitude",
    "[point.distance(p, q), point.distance(p, point({latitude: 1, longitude: 2}))]",
    "[point.withinBBox(p, q, point({latitude: 80, longitude: 20})), point.withinBBox(p, p, q)]",
    "[point({x: i, y: k / 3.0, z: k}), point({longitude: k, latitude: i / 10.0})]",
    "point({longitude: i, latitude: k, crs: 'wgs-84'})",
    "[coalesce(t, u), CASE WHEN k > 5 THEN t ELSE d END, [t, u][0]]",
]


def draw_instant(rng, zones, far):
    seconds = rng.choice(CLOCK_CHANGES) + rng.choice([0, -1, 1800, -1800, -3600, -86400])
    if rng.random() < 0.5:
        seconds = rng.randint(-(10**15), 10**15) if far else rng.randint(-(10**9), 4 * 10**9)
    return DateTime.from_epoch(seconds, rng.choice([0, 0, 5 * 10**8, 123456789]), rng.choice(zones))


def draw_duration(rng):
    parts = (rng.choice([0, 0, 1, rng.randint(-most, most)]) for most in (30, 400, 10**14))
    return rng.choice([Duration.of(*parts), Duration(days=1), Duration(seconds=86400)])


def draw_point(rng, srids):
    srid = rng.choice(srids)
    sizes = (180, 90, 1000)[: 3 if srid in (9157, 4979) else 2]
    return Point.of(srid, [rng.choice([0.0, 1.0, rng.uniform(-size, size)]) for size in sizes])


def draw_rows(seed, count=48):
    rng = random.Random(seed)
    zones, srids = (
        [ZONES[(seed + 3) % 6], rng.choice(ZONES)],
        [4326, rng.choice([7203, 9157, 4979])],
    )
    draws = {
        "tu": lambda: draw_instant(rng, zones, far=seed % 3 == 2),
        "de": lambda: draw_duration(rng),
        "pq": lambda: draw_point(rng, srids[: 1 + seed % 2]),
        "i": lambda: rng.randint(-800, 800),
        "k": lambda: rng.randint(1, 12),
    }
    return [
        {
            name: None if seed % 2 and name in "tdp" and rng.random() < 0.1 else draw()
            for names, draw in draws.items()
            for name in names
        }
        for _ in range(count)
    ]


def outcome(db, query, **settings):
    try:
        with db.transaction(settings=dataclasses.replace(db.shared.settings, **settings)) as tx:
            return repr(tx.run(query).values())
    except minigds.Error as error:
        return error.code


@pytest.mark.parametrize("seed", seeds(3))
def test_arrays_agree_with_single_values(seed):
    names = ", ".join(f"n.{name} AS {name}" for name in "tudepqik")
    totals = "k % 3, min(t), max(date(u)), sum(d), avg(e), max(d), min(p), count(DISTINCT time(t))"
    with minigds.connect() as db:
        db.run("UNWIND $rows AS row CREATE (n) SET n = row", rows=draw_rows(seed))
        for expression in [*EXPRESSIONS, totals]:
            query = f"MATCH (n) WITH {names} RETURN {expression}"
            one_by_one = outcome(db, query, batch_size=8, shortcut_rows=10**9)
            assert "Syntax" not in one_by_one, expression
            assert outcome(db, query) == one_by_one, expression


@pytest.mark.parametrize("seed", seeds(2))
@pytest.mark.parametrize("name", "tdp")
def test_order_grouping_indexes_and_segments(seed, name):
    values = [row[name] for row in draw_rows(seed, 300)]
    records = Plain(values).typed()
    assert isinstance(records, Records)
    assert records.to_list() == values
    assert list(sort_rows([(records, False)])) == sorted(
        range(300), key=lambda i: order_key(values[i])
    )
    assert group_rows([records], 300).count == len(set(map(group_key, values)))

    index, others = build_index(records), [row[name] for row in draw_rows(seed + 4, 30)]
    probes = [*values[:30], *others]
    expected = [[i for i, v in enumerate(values) if v is not None and v == p] for p in probes]
    assert list(map(index.find_one, probes)) == expected
    assert index.find(Plain(probes))[1].tolist() == [i for found in expected for i in found]

    run = Run(range(300), records).without_nulls()
    present = run.values.to_list()
    assert segments._stored_texts(run.values).to_pylist() == [value.stored() for value in present]
    loaded = segments.decode(run.first, segments.encode(run)).values
    assert isinstance(loaded, Records)
    assert repr(loaded.to_list()) == repr(present)


def test_calendar_agrees_with_datetime():
    days = np.arange(-719_162, 2_932_896, 97)
    dates = [datetime.date(1970, 1, 1) + datetime.timedelta(day) for day in days.tolist()]
    year, month, day = calendar.civil(days)
    assert np.column_stack((year, month, day)).tolist() == [[d.year, d.month, d.day] for d in dates]
    assert (calendar.month_start(year, month) + day - 1 == days).all()
    assert np.column_stack(calendar.iso_week(days)).tolist() == [
        [*d.isocalendar()[:2]] for d in dates
    ]
