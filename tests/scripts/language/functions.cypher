RETURN [round(2.5), round(-1.5), round(-1.5, 0, 'HALF_UP'), round(-1.55, 1), round(2.675, 2),
        round(2.5, 0, 'HALF_EVEN'), round(1.21, 1, 'CEILING'), round(7), round(-0.2)] AS rounded;
----
| rounded                                           |
| [3.0, -1.0, -2.0, -1.6, 2.68, 2.0, 1.3, 7.0, 0.0] |

RETURN round(1.5, -1);
----
ArgumentError: cannot be negative

RETURN [log(0), sqrt(-1), exp(1000), acos(2), cot(0), ceil(-0.5), sign(-0.1), abs(-2)] AS edges;
----
| edges                                                  |
| [-Infinity, NaN, Infinity, NaN, Infinity, -0.0, -1, 2] |

RETURN abs(-9223372036854775808);
----
CypherArithmeticError: overflow

RETURN split('a,b;c', [',', ';']) AS several, split('ab', '') AS letters, split('', ',') AS none;
----
| several         | letters    | none |
| ["a", "b", "c"] | ["a", "b"] | [""] |

RETURN [btrim('xyaxy', 'yx'), ltrim('  a '), right('abc', 0), right('abc', 9), left(null, null),
        substring('a😀b', 1, 1), toUpper('ß'), replace('ab', '', '-')] AS texts;
----
| texts                                            |
| ["a", "a ", "", "abc", null, "😀", "SS", "-a-b-"] |

RETURN left('abc', -1);
----
ArgumentError: from 0 to

RETURN normalize('\u212B') = '\u00C5' AS composed, size(normalize('\u00C5', NFD)) AS parts;
----
| composed | parts |
| true     | 2     |

UNWIND range(1, 100) AS i WITH rand() AS r, randomUUID() AS id
RETURN count(DISTINCT r) AS numbers, count(DISTINCT id) AS ids, min(r) >= 0 AND max(r) < 1 AS fit;
----
| numbers | ids | fit  |
| 100     | 100 | true |

RETURN vector.similarity.cosine([1, 0], [0, 2]) AS right, vector.similarity.euclidean([1, 2], [2, 4]) AS far;
----
| right | far       |
| 0.5   | ~0.166667 |

UNWIND [null, 1.0, [], [1, null], [[1], []], time('12:00')] AS value RETURN valueType(value) AS type;
----
| type                                             |
| "NULL"                                           |
| "FLOAT NOT NULL"                                 |
| "LIST<NOTHING> NOT NULL"                         |
| "LIST<INTEGER> NOT NULL"                         |
| "LIST<LIST<INTEGER NOT NULL> NOT NULL> NOT NULL" |
| "ZONED TIME NOT NULL"                            |

RETURN [(null IS :: INTEGER), (null IS :: INT!), ([1, null] IS :: LIST<INTEGER NOT NULL>),
        ([1, 'a'] IS :: ANY<INTEGER | STRING> LIST), (1 IS NOT :: FLOAT), ([[1]] IS :: PROPERTY VALUE),
        (datetime() IS :: TIMESTAMP WITH TIMEZONE), (localtime() IS :: LOCAL TIME)] AS answers;
----
| answers                                             |
| [true, false, false, true, true, false, true, true] |

RETURN 1 IS :: DATETIME;
----
CypherSyntaxError: `DATETIME` is not a type

// A degree of the equator is a 360th of 2 pi times 6,378,140 m.
RETURN point.distance(point({longitude: 179.5, latitude: 0}), point({longitude: 180.5, latitude: 0})) AS metres,
       point.distance(point({x: 0, y: 0, z: 0}), point({x: 2, y: 3, z: 6})) AS straight,
       point.distance(point({x: 0, y: 0}), point({longitude: 0, latitude: 0})) AS mixed,
       point({x: null, y: 1}) AS unknown;
----
| metres     | straight | mixed | unknown |
| ~111319.54 | 7.0      | null  | null    |

RETURN point.withinBBox(point({longitude: 180, latitude: 55}),
       point({longitude: 179, latitude: 54}), point({longitude: -179, latitude: 56})) AS inside;
----
| inside |
| true   |

RETURN point({longitude: 10, latitude: 100});
----
ArgumentError: Are latitude and longitude swapped?

RETURN distance(1, 2);
----
CypherSyntaxError: write `point.distance`

RETURN ['É' =~ '(?i)é', 'É' =~ '(?iu)é', 'a.b' =~ '\\Qa.\\E\\w', 'axb' =~ '\\Qa.\\E\\w'] AS found;
----
| found                      |
| [false, true, true, false] |

RETURN 'a' =~ '\\p{IsNothing}';
----
SemanticError: Invalid Regex

WITH ' xax ' AS from, {from: ' b '} AS row
RETURN [trim(from), trim(row.from), trim(FROM from), trim(LEADING FROM from),
        trim('x' FROM trim(from)), trim(TRAILING 'x' FROM 'xax'), trim(BOTH null FROM 'a')] AS texts;
----
| texts                                          |
| ["xax", "b", "xax", "xax ", "a", "xa", null] |

RETURN trim(BOTH 'ab' FROM 'aba');
----
ArgumentError: takes one character
