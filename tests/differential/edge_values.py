"""Values at the edges of each Cypher type, as literals, and calls that are made of them."""

import functools
import random
import re
from pathlib import Path
from typing import NamedTuple

from tests.differential.graphs import Graph, Node, Relationship

GRAPH = Graph(
    [
        Node(0, ["A"], {"k": 1, "community": 1}),
        Node(1, ["B"], {"x": 1.5, "community": 1.0}),
        Node(2, [], {"community": 1}),
        Node(3, ["A"], {}),
    ],
    [
        Relationship(0, 1, "R", {"w": 2}),
        *(Relationship(a, b, "S", {}) for a, b in [(0, 2), (1, 2), (1, 2), (2, 2), (3, 0), (3, 1)]),
    ],
)
ENTITIES = "MATCH p = (n)-[r:R]->(m) MATCH (o) WHERE id(o) = 2 "


def _each(text):
    return [item.strip() for line in text.strip().splitlines() for item in line.split(" ; ")]


_NUMBER_LISTS = _each("""
    [] ; [1] ; [1, 2, 3] ; [3, 1, 2] ; [1, 1, 2] ; [0, 0, 0] ; [1.0, 2.5, -3.0] ; [1, 1.0, 2]
    [1, null, 3] ; [null] ; [0.0, -0.0, 1.0] ; [0.0/0.0, 1.0, 2.0] ; [1.0/0.0, 1.0, 2.0] ; [0.5]
    [9223372036854775807, 1, 9007199254740993] ; [2, 2, 2] ; [0.1, 0.9]
""")
_STRING_LISTS = _each("[] ; ['a'] ; ['b', 'a', 'b'] ; ['a', null] ; ['k', 'a b'] ; [',', '']")
BY_TYPE = {
    "Null": ["null"],
    "Boolean": ["true", "false"],
    "Integer": _each("""
        0 ; 1 ; -1 ; 2 ; 3 ; -7 ; 10 ; 2147483648 ; 9007199254740993 ; 9223372036854775807
        -9223372036854775808
    """),
    "Float": _each("""
        0.0 ; -0.0 ; 1.0 ; 0.5 ; -0.5 ; 2.5 ; -1.5 ; 0.1 ; 1.005 ; 1e7 ; 1e-4 ; 1e19 ; -1e300
        4.9e-324 ; 9007199254740992.0 ; 9223372036854775807.0 ; (0.0/0.0) ; (1.0/0.0) ; (-1.0/0.0)
    """),
    "String": _each(r"""
        '' ; ' ' ; 'a' ; 'A' ; 'k' ; 'abc' ; 'a,b,,c,' ; ',' ; ' two  Words\t' ; 'a\nb' ; 'true'
        '1' ; ' 1 ' ; '-1.9' ; '1e3' ; '0x1F' ; '1d' ; 'NaN' ; '9223372036854775808' ; '%41+%'
        'Straße Ünï' ; 'İıǆΣ' ; 'e\u0301' ; '😀' ; 'a😀b' ; '\uFFFD' ; '\u00A0x\u2003' ; '١٢'
    """),
    "List": _NUMBER_LISTS[:13]
    + _STRING_LISTS
    + _each("""
        [1, 'a', true, null, 2.5] ; [[1], [2, [3]], []] ; [['a', 1], ['b', null]] ; [[null], [1]]
        [{a: 1}, {a: 1.0}] ; [true, false] ; ['1', '2.5', 'true'] ; [date('2020-02-29'), 1]
    """),
    "Map": _each("""
        {} ; {a: 1} ; {a: 2} ; {a: null} ; {k: 'a', b: [1]} ; {a: 1.0, b: ''} ; {a: {b: 1}}
    """),
    "Date": _each("date('2020-02-29') ; date('1969-12-31') ; date('2021-01-03')"),
    "LocalTime": _each("""
        localtime('00:00') ; localtime('23:59:59.999999999') ; localtime('12:30:01.5')
    """),
    "Time": _each("time('12:00Z') ; time('13:00+01:00') ; time('00:30:15.001-09:30')"),
    "LocalDateTime": _each("""
        localdatetime('2020-01-31T00:00') ; localdatetime('1999-12-31T23:59:59.12')
    """),
    "DateTime": _each("""
        datetime('2020-01-01T00:00Z') ; datetime('2020-01-01T01:00+01:00')
        datetime('2021-03-28T01:30[Europe/Berlin]')
        datetime('2021-11-06T01:30:00.25[America/New_York]')
    """),
    "Duration": _each("""
        duration('PT0S') ; duration('P1D') ; duration('PT24H') ; duration('P1M')
        duration('PT-0.5S')
        duration('P1Y2M-3DT4H5M6.007S')
    """),
    "Point": _each("""
        point({x: 0, y: 0}) ; point({x: 3, y: -4.5}) ; point({x: 1, y: 2, z: 3})
        point({longitude: 179, latitude: 10}) ; point({longitude: -179, latitude: 60})
        point({longitude: 12, latitude: 55, height: 100})
    """),
    "Node": ["n", "m", "o"],
    "Relationship": ["r"],
    "Path": ["p"],
}  # fmt: skip
ENTITY_NAMES = {*BY_TYPE["Node"], "r", "p"}

TEMPORAL = ("date", "time", "localtime", "datetime", "localdatetime")
_CORNERS = ("point", "lowerLeft", "upperRight")
_MOMENTS = _each("""
    '2020-02-29' ; '2021-02-29' ; '2020-W53-7' ; '2020366' ; '2020-Q2-60' ; '2020-1-5' ; '2020'
    '12:30' ; '24:00' ; '123001,5' ; '12:30+0130' ; 'T12' ; '2020-01-01T12' ; '2020-01-01 12:00'
    '2021-03-28T02:30[Europe/Berlin]' ; '2021-10-31T02:30+01:00[Europe/Berlin]'
    '2020-01-01T00:00+05:00[Europe/Berlin]' ; '2020-01-01T00:00[Nowhere]' ; '2020-01-01T00:00+19:00'
    {year: 2020} ; {year: 2020, month: 13} ; {year: 2020, day: 2} ; {year: 2020, week: 53}
    {year: 2020.0} ; {year: '2020'} ; {year: 2020, month: null} ; {hour: 25}
    {hour: 1, second: 2} ; {hour: 1, timezone: '+01:00'} ; {year: 2020, timezone: 'Asia/Tokyo'}
    {year: 2020, month: 1, day: 1, hour: 1, minute: 2, second: 3, millisecond: 4, nanosecond: 5}
    {epochMillis: -1} ; {epochSeconds: 1, nanosecond: 2} ; {date: date('2020-01-31'), month: 2}
    {datetime: datetime('2020-01-01T00:00Z'), timezone: '-05:00'} ; {time: time('12:00+01:00')}
    {year: 2020, timezone: 'Nowhere'} ; {year: 2020, timezone: 1} ; {date: 1}
""")
_PATTERNS = _each(r"""
    'a' ; '.' ; '.*' ; '' ; ',' ; '\\s+' ; '(a)|(b)' ; '(?i)A.*' ; '\\w+' ; '\\b' ; '(' ; '[a' ; '$'
    '\\p{L}+' ; '(?<x>.)' ; 'b*'
""")
_BY_PARAMETER = {
    "regex": _PATTERNS,
    "=~ right": _PATTERNS,
    "replacement": _each(r"'' ; 'x' ; '$0$0' ; '<$1>' ; '$' ; '\\$' ; '\\' ; '${x}' ; '$10'"),
    "mode": _each("""
        'UP' ; 'DOWN' ; 'CEILING' ; 'FLOOR' ; 'HALF_UP' ; 'HALF_DOWN' ; 'HALF_EVEN'
        'UNNECESSARY' ; 'up'
    """),
    "unit": _each("""
        'millennium' ; 'decade' ; 'year' ; 'weekYear' ; 'quarter' ; 'month' ; 'week' ; 'day'
        'DAY' ; 'hour' ; 'second' ; 'millisecond' ; 'x'
    """),
    "fields": _each("""
        {} ; {day: 2} ; {nanosecond: 2} ; {timezone: '+02:00'} ; {dayOfWeek: 3} ; {a: 1}
    """),
    "timezone": _each("'Z' ; 'Europe/Berlin' ; '+25:00' ; 'x' ; {timezone: '+01:00'} ; {}"),
    "percentile": _each("0 ; 1 ; 0.0 ; 0.25 ; 0.5 ; 0.9 ; 1.0 ; 1.5 ; -0.1"),
    "percentiles": _each("[] ; [0.5] ; [0.0, 0.25, 1.0] ; [0.1, 0.34, 0.9]"),
    "statement": _each("""
        'RETURN 1' ; 'RETURN $a' ; 'RETURN a' ; 'UNWIND [1, 2] AS x RETURN x' ; 'CREATE ()' ; 'x'
    """),
    "config": _each("""
        {} ; {direction: 'OUTGOING'} ; {direction: 'incoming'} ; {direction: 'x'}
        {relationshipQuery: 'S'} ; {relationshipQuery: 'Absent'}
        {direction: 'BOTH', relationshipQuery: 'R'}
    """),
    "duration input": _each("""
        'P1.5Y' ; 'P1W' ; 'PT1.5H' ; '-P1D' ; 'P' ; 'PT' ; 'p1d' ; 'P2012-02-02T14:37:21.545'
        'P1.5DT1H'
        {days: 1.5} ; {months: -0.75} ; {weeks: 1, nanoseconds: -1} ; {day: 1} ; {days: null}
        {days: '1'}
        {seconds: 9223372036854775807, minutes: 1} ; {years: 1e19} ; {quarters: 1} ; {}
        {days: 0.0/0.0}
    """),
    "point input": _each("""
        {x: 1, y: 2} ; {x: 1} ; {x: 1, y: null} ; {x: '1', y: 2} ; {x: 1, y: 2, srid: 4326}
        {X: 1, Y: 2}
        {x: 1, y: 2, crs: 'cartesian-3d'} ; {x: 1, y: 2, crs: 'x'} ; {x: 1, y: 2, srid: 1}
        {x: 1, y: 2, a: 3}
        {longitude: 190, latitude: 0} ; {longitude: 0, latitude: 91} ; {x: 0.0/0.0, y: 1}
        {x: 1, latitude: 2}
        {longitude: 1, latitude: 2, z: 3} ; {longitude: 1, latitude: 2, crs: 'cartesian'}
    """),
    **{f"{kind} input": _MOMENTS for kind in TEMPORAL},
    **{f"point.distance {name}": BY_TYPE["Point"] for name in ("from", "to")},
    **{f"point.withinBBox {name}": BY_TYPE["Point"] for name in _CORNERS},
}  # fmt: skip
_BY_DECLARATION = {
    "List of Number": _NUMBER_LISTS,
    "List of Float": _NUMBER_LISTS,
    "List of String": _STRING_LISTS,
}


@functools.cache
def _pools():
    pools = {}
    for file in Path(__file__).with_name("arguments").glob("*.txt"):
        text = re.sub(r"(?m)^#.*", "", file.read_text("utf-8"))
        for keys, literals in re.findall(r"(?m)^(\S.*):\n((?: .*\n)+)", text):
            pools |= dict.fromkeys(keys.split(", "), _each(literals))
    return pools


def own_pool(name, parameter):
    """The literals that `arguments/*.txt` give for a parameter of a name, or of its namespace.

    A line `apoc.text.lpad count, apoc.coll index:` is followed by indented literals, ` ; ` apart.
    """
    while name and f"{name} {parameter.name}" not in _pools():
        name = name.rpartition(".")[0]
    return _pools().get(f"{name} {parameter.name}")


def draw(rng: random.Random, name, parameter, like=None):
    """A literal for a parameter, mostly of a type that it takes, and often that of `like`."""
    chance = rng.random()
    if chance < 0.07:
        return "null"
    if chance < 0.17:
        return rng.choice(rng.choice(list(BY_TYPE.values())))
    fitting = (
        own_pool(name, parameter)
        or _BY_PARAMETER.get(f"{name} {parameter.name}")
        or _BY_PARAMETER.get(parameter.name)
        or _BY_DECLARATION.get(parameter.declared)
    )
    if fitting and (chance < 0.9 or own_pool(name, parameter)):
        return rng.choice(fitting)
    pools = [pool for kind, pool in BY_TYPE.items() if kind != "Null" and parameter.takes(kind)]
    alike = [pool for pool in pools if like in pool]
    if alike and rng.random() < 0.6:
        return rng.choice(alike[0])
    return rng.choice(rng.choices(pools, [len(pool) + 3 for pool in pools])[0])


class Call(NamedTuple):
    """A statement with a `{}` for each argument."""

    name: str
    template: str
    arguments: tuple
    prefix: str = ""

    def written(self, form, value_of):
        """The statement and its parameters. Only in the form `hidden` is no type known early."""
        texts, values = [], {}
        for key, literal in zip("abcdefgh", self.arguments, strict=False):
            if form == "literal" or literal in ENTITY_NAMES:
                texts.append(f"[{literal}, 0][0]" if form == "hidden" else f"({literal})")
            else:
                values[key] = value_of(literal)
                texts.append(f"$all.{key}" if form == "hidden" else f"${key}")
        start = self.prefix + ENTITIES * bool(ENTITY_NAMES.intersection(self.arguments))
        return start + self.template.format(*texts), {"all": values} if form == "hidden" else values
