"""Temporal and spatial values: against `datetime`, as parameters, and in the database file."""

import datetime as dt
import zoneinfo
from decimal import Decimal

import neo4j.spatial
import neo4j.time
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import minigds
from minigds.values.python import from_python
from minigds.values.temporal import Date, DateTime, LocalDateTime, zones
from minigds.values.temporal.between import between
from minigds.values.temporal.fields import instant_from
from minigds.values.temporal.parsing import parse_duration, parse_instant

ZONES = st.sampled_from(["Europe/Paris", "America/Sao_Paulo", "Australia/Lord_Howe", "UTC"])
MOMENTS = st.datetimes(dt.datetime(2, 1, 1), dt.datetime(9998, 1, 1))
STORABLE = [
    *(
        "1",
        "1.5",
        "0.0 / 0",
        "true",
        "''",
        "'é'",
        "date('-999999999-01-01')",
        "time('12:30+01:30')",
    ),
    *(
        "localtime('00:00:00.000000001')",
        "localdatetime('2020-02-29T01:02')",
        "duration('P1M-2DT-0.5S')",
    ),
    *("datetime('2021-10-31T02:30+01:00[Europe/Paris]')", "datetime('1960-01-01T00:00-03:00')"),
    *("point({x: 0.1, y: -2})", "point({longitude: 1, latitude: 2, height: 3})"),
]


@given(st.dates())
def test_calendar_agrees_with_datetime(native):
    date = from_python(native)
    assert (date.weekYear, date.week, date.dayOfWeek) == tuple(native.isocalendar())
    assert (str(date), date.ordinalDay) == (native.isoformat(), native.timetuple().tm_yday)
    assert date.to_native() == native
    for form in ("%G-W%V-%u", "%Y-%j"):
        year, _, rest = native.strftime(form).partition("-")
        assert parse_instant(Date, f"{year:0>4}-{rest}") == date
    by_quarter = {"year": date.year, "quarter": date.quarter, "dayOfQuarter": date.dayOfQuarter}
    assert instant_from(Date, by_quarter, 0) == date


@given(MOMENTS, ZONES, st.integers(0, 1))
def test_zoned_times_agree_with_datetime(moment, zone, fold):
    native = moment.replace(tzinfo=zones.rules(zone), fold=fold).astimezone(dt.UTC)
    native = native.astimezone(zones.rules(zone))
    value = from_python(native)
    assert value.to_native().isoformat() == native.isoformat()
    assert parse_instant(DateTime, str(value)) == value


@given(MOMENTS, MOMENTS)
def test_adding_the_duration_between_gives_the_end(a, b):
    start, end = from_python(a), from_python(b)
    duration = between(start, end)
    assert type(start) is LocalDateTime
    assert start + duration == end
    assert parse_duration(str(duration)) == duration


@pytest.mark.parametrize(
    ("given_value", "cypher"),
    [
        (dt.date(2020, 2, 29), "date('2020-02-29')"),
        (dt.time(1, 2, 3, 4), "localtime('01:02:03.000004')"),
        (dt.time(1, tzinfo=dt.timezone(-dt.timedelta(hours=3))), "time('01:00-03:00')"),
        (
            dt.datetime(2021, 10, 31, 2, 30, fold=1, tzinfo=zoneinfo.ZoneInfo("Europe/Paris")),
            "datetime('2021-10-31T02:30+01:00[Europe/Paris]')",
        ),
        (dt.timedelta(days=1, microseconds=5), "duration('P1DT0.000005S')"),
        (Decimal("1.25"), "1.25"),
        (pd.Timestamp("2020-01-01 00:00:00.000001002"), "localdatetime('2020T00:00:00.000001002')"),
        (pd.Timestamp("2020-01-01", tz="Asia/Tokyo"), "datetime('2020T00[Asia/Tokyo]')"),
        (pd.Timedelta(1001, "ns"), "duration({nanoseconds: 1001})"),
        ([pd.NaT, pd.NA, np.datetime64("NaT", "s")], "[null, null, null]"),
        (np.array(["1969-12", "2020-03"], "datetime64[M]"), "[date('1969-12'), date('2020-03')]"),
        (np.datetime64("1969-12-31T23:59:59.5", "ns"), "localdatetime('1969-12-31T23:59:59.5')"),
        (np.timedelta64(90, "m"), "duration('PT1H30M')"),
        (
            pd.DataFrame({"n": [1, 2], "x": [0.5, None], "s": [None, "a"]}),
            "[{n: 1, x: 0.5, s: null}, {n: 2, x: null, s: 'a'}]",
        ),
        (pd.Series([1, None], dtype="Int64"), "[1, null]"),
        (neo4j.time.Date(2020, 1, 2), "date('2020-01-02')"),
        (neo4j.time.Time(1, 2, 3, 4), "localtime('01:02:03.000000004')"),
        (neo4j.time.DateTime(2020, 1, 2, 3, tzinfo=dt.UTC), "datetime('2020-01-02T03Z')"),
        (neo4j.time.Duration(months=1, seconds=-1.5), "duration('P1MT-1.5S')"),
        (neo4j.spatial.WGS84Point((1, 2)), "point({longitude: 1, latitude: 2})"),
    ],
)
def test_parameter(db, given_value, cypher):
    [[actual, expected]] = db.run(f"RETURN $value AS a, {cypher} AS b", value=given_value).values()
    assert repr(actual) == repr(expected)


@pytest.mark.parametrize("copies", [1, 40])
def test_every_storable_value_survives_the_file(tmp_path, copies):
    values = [*STORABLE, *(f"[{value}, {value}]" for value in STORABLE), "[]", "$bytes", "$empty"]
    own_columns = ", ".join(f"p{i}: {value}" for i, value in enumerate(values))
    parameters = {"bytes": b"\0\xff", "empty": b"", "copies": copies}
    read = "MATCH (n) RETURN properties(n)"
    with minigds.connect(tmp_path / "g.db") as db:
        db.run(f"UNWIND range(1, $copies) AS i CREATE ({{{own_columns}}})", parameters)
        db.run(f"UNWIND [{', '.join(values)}] AS v CREATE ({{mixed: v}})", parameters)
        [[expected]] = db.run(f"RETURN [{', '.join(values)}]", parameters).values()
    with minigds.connect(tmp_path / "g.db") as db:
        rows = [row[0] for row in db.run(read).values()]
        found = db.run("MATCH (n {mixed: time('12:30+01:30')}) RETURN count(*)").values()
    assert [repr(list(row.values())) for row in rows[:copies]] == [repr(expected)] * copies
    assert repr([row["mixed"] for row in rows[copies:]]) == repr(expected)
    assert found == [[1]]
