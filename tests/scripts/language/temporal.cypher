// Clocks in Paris skipped 02:00 to 03:00 on 28 March 2021, and repeated that hour on 31 October.
WITH datetime('2021-03-27T12:00[Europe/Paris]') AS before
RETURN before + duration('P1D') AS day, before + duration('PT24H') AS hours,
       datetime('2021-03-28T02:30[Europe/Paris]') AS skipped;
----
| day                                  | hours                                | skipped                              |
| 2021-03-28T12:00+02:00[Europe/Paris] | 2021-03-28T13:00+02:00[Europe/Paris] | 2021-03-28T03:30+02:00[Europe/Paris] |

RETURN duration.between(datetime('2021-10-31T02:30[Europe/Paris]'),
                        datetime('2021-10-31T02:30+01:00[Europe/Paris]')) AS repeated;
----
| repeated |
| PT1H     |

RETURN duration.between(date('-999999999-01-01'), date('+999999999-12-31')) AS all,
       date('2020-01-31') + duration({months: 1}) AS leap, duration({months: 0.75}) AS spilled;
----
| all                | leap       | spilled           |
| P1999999998Y11M30D | 2020-02-29 | P22DT19H51M49.5S |

RETURN datetime('+999999999-07-01T12:00[Europe/Paris]').offset AS summer;
----
| summer   |
| "+02:00" |

RETURN date('+999999999-12-31') + duration('P1D');
----
CypherArithmeticError: The year is outside

RETURN date('2021-02-30');
----
CypherSyntaxError: valid values 1 - 28

RETURN datetime('2021-02-03 04:05');
----
CypherSyntaxError: Text cannot be parsed to a DateTime

RETURN date({year: 2021, day: 3});
----
ArgumentError: `month` must be specified

RETURN date({year: 2021, month: 1, week: 3});
----
ArgumentError: cannot be combined

RETURN datetime({timezone: '../../etc/passwd'});
----
CypherSyntaxError: Unknown time zone

RETURN date('2021-01-01').hour;
----
CypherTypeError: No such field: hour

UNWIND range(1, 100) AS i
RETURN count(DISTINCT datetime()) AS instants, timestamp() = datetime.statement().epochMillis AS same;
----
| instants | same |
| 1        | true |

UNWIND [duration('PT1H'), duration('PT2H'), null] AS d RETURN sum(d) AS total, avg(d) AS mean;
----
| total | mean    |
| PT3H  | PT1H30M |

RETURN datetime({epochSeconds: 0, timezone: 'GMT+1'}) AS shifted,
       date({date: date('2020-01-31'), quarter: 2}) AS shortened;
----
| shifted                | shortened  |
| 1970-01-01T01:00+01:00 | 2020-04-30 |

RETURN date('2020') - date('2019');
----
CypherTypeError: use duration.between()

RETURN toString(localtime('12:00')) AS whole, toString(datetime('2020-01-10T00:00:10.50Z')) AS part;
----
| whole      | part                     |
| "12:00:00" | "2020-01-10T00:00:10.5Z" |
