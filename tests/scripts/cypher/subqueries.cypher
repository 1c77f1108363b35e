CREATE (a:P {name: 'a'})-[:R]->(b:P:Q {name: 'b'})-[:R]->(c:P {name: 'c'}), (a)-[:S]->(c);

MATCH (p:P)
CALL { WITH p MATCH (p)-->(o) RETURN count(o) AS out }
CALL (p) { MATCH (p)<--(o) WITH count(o) AS n RETURN p.name + n AS tagged }
RETURN out, tagged;
----
| out | tagged |
| 2   | "a0"   |
| 1   | "b1"   |
| 0   | "c2"   |

MATCH (p:P) OPTIONAL CALL (p) { MATCH (p)-->(o) RETURN o ORDER BY o.name DESC LIMIT 1 }
RETURN p.name, o.name;
----
| p.name | o.name |
| "a"    | "c"    |
| "b"    | "c"    |
| "c"    | null   |

MATCH (p:P)
RETURN EXISTS { (p)-[:S]->() } AS s, COUNT { (p)--() } AS degree,
       COLLECT { MATCH (p)-->(o) RETURN o.name AS n UNION RETURN 'c' AS n } AS names;
----
| s     | degree | names      |
| true  | 2      | ["b", "c"] |
| false | 2      | ["c"]      |
| false | 2      | ["c"]      |

MATCH (p:P) CALL { MATCH (p) RETURN count(p) AS everyone } RETURN DISTINCT everyone;
----
| everyone |
| 3        |

MATCH (p:P) CALL { RETURN p.name AS name } RETURN name;
----
CypherSyntaxError: To use it in the subquery, write `CALL (name) {`

// A subquery runs once for each row, and sees what it did for the rows before.
UNWIND range(1, 30) AS i CALL () { MATCH (n:T) WITH count(n) AS seen CREATE (:T) RETURN seen }
RETURN sum(seen) AS total;
----
| total |
| 435   |

// Its nodes are numbered row by row.
UNWIND range(0, 29) AS i
CALL (i) { MERGE (a:K {k: i}) MERGE (b:K {k: i + 100}) CREATE (a)-[:R]->(b) };
MATCH (n:K) RETURN collect(n.k)[..4] AS keys;
----
| keys             |
| [0, 100, 1, 101] |

// A failure in IN TRANSACTIONS keeps the earlier batches, and says how many.
UNWIND [5, 4, 3, 2, 1, 0] AS d CALL (d) { CREATE (:Part {v: 60 / d}) } IN TRANSACTIONS OF 2 ROWS;
----
CypherArithmeticError: (Transactions committed: 2)

MATCH (n:Part) RETURN collect(n.v) AS kept;
----
| kept             |
| [12, 15, 20, 30] |

UNWIND [1, 0, 2] AS d
CALL (d) { CREATE (n:Rest {v: 2 / d}) RETURN n.v AS v }
IN TRANSACTIONS OF 1 ROW ON ERROR CONTINUE REPORT STATUS AS status
RETURN v, status.committed AS committed;
----
| v    | committed |
| 2    | true      |
| null | false     |
| 1    | true      |

UNWIND [1, 0, 2] AS d
CALL (d) { CREATE (:Rest {v: 2 / d}) } IN TRANSACTIONS OF 1 ROW ON ERROR BREAK REPORT STATUS AS s
RETURN collect(s.started) AS started, COUNT { (:Rest) } AS nodes;
----
| started             | nodes |
| [true, true, false] | 3     |

MATCH path = (:P {name: 'a'})-[:R]->+(:P {name: 'c'})
FOREACH (n IN nodes(path) | SET n.seen = reduce(total = 0, x IN [1, 2, 3] | total + x));
MATCH (n:P&!Q) USING INDEX n:P(seen) WHERE n.seen = 6 RETURN n {.name, kind: 'plain'};
----
| n                          |
| {name: "a", kind: "plain"} |
| {name: "c", kind: "plain"} |
