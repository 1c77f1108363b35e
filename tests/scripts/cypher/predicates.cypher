UNWIND [null, -1, 0, 5, 'ab', 'xb', 'q', 2.5] AS x
RETURN collect(CASE x WHEN IS NULL THEN 0 WHEN < 0, 0 THEN 1 WHEN IS :: FLOAT THEN 2
  WHEN >= 5 THEN 3 WHEN STARTS WITH 'a' THEN 4 WHEN =~ 'x.' THEN 5 ELSE 6 END) AS kinds;
----
| kinds |
| [0, 1, 1, 3, 4, 5, 6, 2] |

UNWIND range(1, 40) AS x RETURN sum(CASE x WHEN > 30, = 1 THEN 1 ELSE 0 END) AS n;
----
| n |
| 11 |

WITH 1 AS starts, 2 AS is RETURN CASE WHEN starts IS NULL THEN 0 WHEN is + 1 = 3 THEN 1 END AS n;
----
| n |
| 1 |

RETURN CASE WHEN IS NULL THEN 1 END;
----
CypherSyntaxError: nothing to compare

RETURN ['\u212B' IS NORMALIZED, '\u00C5' IS NORMALIZED, '\u00C5' IS NOT NFD NORMALIZED,
  1 IS NORMALIZED, null IS NOT NORMALIZED] AS tests;
----
| tests |
| [false, true, true, null, null] |

UNWIND [] AS x RETURN x IS :: LOCAL INTEGER;
----
CypherSyntaxError: LOCAL INTEGER

MATCH (n) RETURN n.name, count(*) GROUP BY n.name;
----
CypherSyntaxError: no GROUP BY

MATCH (n) WHERE n.id NOT IN [1] RETURN n;
----
CypherSyntaxError: `NOT x IN list`

MATCH (n) WHERE n.id == 1 RETURN n;
----
CypherSyntaxError: single `=`

MATCH (n) WHERE n.name LIKE 'a%' RETURN n;
----
CypherSyntaxError: no LIKE

SELECT * FROM people;
----
CypherSyntaxError: This is SQL

// One row that holds a long list takes the shortcuts, as many rows do.
UNWIND range(1, 5000) AS i WITH collect(i) AS l
RETURN [size(l), l[-1], l[9999], 7 IN l, 0 IN l, null IN l, size(l + l), l = l, l[1..3]] AS facts;
----
| facts |
| [5000, 5000, null, true, false, null, 10000, true, [2, 3]] |

// The subject is drawn once for all tests, so one of these two always holds.
UNWIND range(1, 200) AS i
WITH CASE rand() WHEN < 0.5 THEN 1 WHEN >= 0.5 THEN 2 END AS half RETURN count(half) AS decided;
----
| decided |
| 200     |

// A fallback that is not needed cannot fail.
UNWIND [2, 40] AS size UNWIND range(0, size) AS i
WITH size, CASE WHEN i % 2 = 0 THEN 1 END AS known, i
RETURN size, sum(coalesce(known, null + i, 3 / (i % 2), 1 / 0)) AS total;
----
| size | total |
| 2    | 5     |
| 40   | 81    |
