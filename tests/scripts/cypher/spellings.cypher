// Keywords are legal names, and brackets are told apart by what follows them.
WITH 3 AS end, {limit: 1, `a b`: 2} AS match, [1, 2] AS count
RETURN (end) - 1 AS a, match.limit AS order, [end IN count, 2] AS test, [x IN count | -x] AS each;
----
| a | order | test       | each     |
| 2 | 1     | [false, 2] | [-1, -2] |

CYPHER 5 runtime=slotted CREATE (n:A) RETURN [x IN [n] WHERE x:A|B | 1] AS ones, (n:B) AS b;
----
| ones | b     |
| [1]  | false |

CREATE ((:Stop {k: 1})-[:TO]->(:Stop {k: 2})-[:TO]->(:Stop {k: 3}));

MATCH p = ((x)-[:TO*]->(y WHERE y.k > 2) WHERE x.k < 2), ((z:Stop {k: 2}))
RETURN length(p) AS hops, COUNT { (((z)--())) } AS degree, COUNT { ((z) (()-->())+ ()) } AS on;
----
| hops | degree | on |
| 2    | 2      | 1  |

UNWIND [2, 1] AS inf
RETURN min(inf) AS shadowed, -Infinity < count(*) AS below, isNaN(NaN) AS nan;
----
| shadowed | below | nan  |
| 1        | true  | true |

// What Neo4j 5 has removed fails with today's spelling.
CREATE CONSTRAINT ON (n:A) ASSERT n.k IS UNIQUE;
----
CypherSyntaxError: REQUIRE n.key IS UNIQUE

CREATE CONSTRAINT keys IF NOT EXISTS ON (n:A) ASSERT n.k IS UNIQUE;
----
CypherSyntaxError: REQUIRE n.key IS UNIQUE

CREATE INDEX ON :A(k);
----
CypherSyntaxError: CREATE INDEX FOR (n:Label) ON (n.key)

MATCH (n) WHERE exists(n.k) RETURN n;
----
CypherSyntaxError: `n.property IS NOT NULL`

MATCH (n) RETURN size((n)--());
----
CypherSyntaxError: `COUNT { pattern }`

USING PERIODIC COMMIT 500 LOAD CSV FROM 'a.csv' AS row CREATE ();
----
CypherSyntaxError: IN TRANSACTIONS

RETURN extract(x IN [1] | x);
----
CypherSyntaxError: `[x IN list WHERE condition | result]`

MATCH (n {k: {value}}) RETURN n;
----
CypherSyntaxError: Write `$name`

// What is missing fails by name.
CREATE DATABASE movies;
----
UnsupportedError: Administration

CREATE OR REPLACE DATABASE movies;
----
UnsupportedError: Administration

USE movies RETURN 1;
----
DatabaseNotFoundError: Graph not found: movies

// Mistakes name their cause.
MATCH (n RETURN n;
----
CypherSyntaxError: Invalid input `RETURN`: expected `)`

MATCH (n) WHERE n.k IS NUL RETURN n;
----
CypherSyntaxError: Did you mean `NULL`?

RETURN “text”;
----
CypherSyntaxError: typographic quote

MATCH (person) RETURN persn;
----
CypherSyntaxError: Did you mean `person`?

CALL gds.wcc.strem('g');
----
ProcedureNotFoundError: Did you mean `gds.wcc.stream`?

CALL gds.wcc.stream('g') YIELD componentID;
----
CypherSyntaxError: Did you mean `componentId`?
