WITH [3, 1, 1.0, 2] AS a, [2, 4, 3] AS b
RETURN apoc.coll.intersection(a, b) AS both, apoc.coll.union(a, b) AS either,
       apoc.coll.removeAll(a, b) AS rest, apoc.coll.subtract(a, b) AS only,
       apoc.coll.disjunction(a, b) AS one, apoc.coll.duplicates(a) AS twice;
----
| both   | either       | rest     | only | one    | twice |
| [3, 2] | [3, 1, 2, 4] | [1, 1.0] | [1]  | [1, 4] | [1]   |

WITH [4, 1, 2, 1] AS a
RETURN apoc.coll.sum(a) AS sum, apoc.coll.avg(a) AS avg, apoc.coll.max(a + [null]) AS max,
       apoc.coll.min(a) AS min, apoc.coll.sort(a) AS sorted, apoc.coll.sum([]) AS none,
       apoc.coll.containsAll(a, [1, 4]) AS yes, apoc.coll.containsAll(a, [1, 5]) AS no,
       apoc.coll.indexOf(a, 2) AS place, apoc.coll.occurrences(a, 1) AS ones;
----
| sum | avg | max | min | sorted       | none | yes  | no    | place | ones |
| 8.0 | 2.0 | 4   | 1   | [1, 1, 2, 4] | null | true | false | 2     | 2    |

CALL apoc.coll.partition([1, [2, [3]], 4], 2) YIELD value
RETURN apoc.coll.flatten(value) AS once, apoc.coll.flatten(value, true) AS fully,
       apoc.coll.pairs(value) AS pairs;
----
| once        | fully     | pairs                             |
| [1, 2, [3]] | [1, 2, 3] | [[1, [2, [3]]], [[2, [3]], null]] |
| [4]         | [4]       | []                       |

CREATE (n {a: 1, b: '', c: 'x', d: 0})
RETURN apoc.map.clean(n, ['c'], ['', '0']) AS clean, apoc.map.clean({a: null}, [], []) AS nulls,
       apoc.map.merge({a: 1, b: 1}, apoc.map.fromPairs([['b', 2]])) AS merged;
----
| clean  | nulls | merged       |
| {a: 1} | {}    | {a: 1, b: 2} |

UNWIND [2, 4, 4, 4, 5, 5, 7, 9, null] AS x RETURN apoc.agg.statistics(x, [0.5, 0.75, 1]) AS s;
----
| s |
| {total: 8, min: 2, minNonZero: 2.0, max: 9, mean: 5.0, stdev: 2.0, `0.5`: 4, `0.75`: 5, `1.0`: 9} |

UNWIND range(1, 100) AS x WITH apoc.agg.statistics(x / 2.0) AS s RETURN s['0.9'] AS a, s['0.99'] AS b;
----
| a    | b    |
| 45.0 | 49.5 |

// Winkler's own examples have the similarities 0.961, 0.840 and 0.813.
UNWIND [['MARTHA', 'MARHTA'], ['DWAYNE', 'DUANE'], ['DIXON', 'DICKSONX'], ['kitten', 'sitting'], ['', 'ab']] AS p
RETURN 1 - apoc.text.jaroWinklerDistance(p[0], p[1]) AS alike, apoc.text.distance(p[0], p[1]) AS edits;
----
| alike  | edits |
| ~0.961 | 2     |
| ~0.840 | 2     |
| ~0.813 | 4     |
| ~0.746 | 3     |
| 0.0    | 2     |

RETURN apoc.text.join(['a', null, 'b'], '-') AS joined, apoc.text.urlencode('a b&é~*') AS url,
       apoc.text.split('a, b,,', ', *') AS parts, apoc.text.split('a,b,c', ',', 2) AS two,
       apoc.text.replace('2024-05', '(\\d+)-(\\d+)', '$2/$1') AS swapped,
       apoc.text.clean('Über, café!') AS clean, apoc.text.capitalizeAll('new york') AS title;
----
| joined     | url                 | parts      | two          | swapped   | clean       | title      |
| "a-null-b" | "a+b%26%C3%A9%7E*" | ["a", "b"] | ["a", "b,c"] | "05/2024" | "uebercafe" | "New York" |

RETURN apoc.math.round(2.675, 2) AS up, apoc.math.round(-2.5) AS away, apoc.math.round(2.5, 0, 'HALF_EVEN') AS even;
----
| up   | away | even |
| 2.68 | -3.0 | 2.0  |
