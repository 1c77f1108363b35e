// ORDER BY, SKIP and LIMIT as clauses of their own.
UNWIND [3, 1, 4, 2] AS k CREATE (:N {k: k});

MATCH (n:N) ORDER BY n.k DESC SKIP 1 LIMIT 2 RETURN collect(n.k) AS ks;
----
| ks     |
| [3, 2] |

MATCH (n:N) WITH n.k AS k WHERE k > 1 LIMIT 2 ORDER BY k DESC RETURN collect(k) AS ks;
----
| ks     |
| [4, 3] |

MATCH (n:N) SET n.seen = true OFFSET 3 RETURN n.k AS k, COUNT { (:N {seen: true}) } AS seen;
----
| k | seen |
| 2 | 4    |

MATCH (n:N) ORDER BY n.k;
----
CypherSyntaxError: Add RETURN

MATCH (n:N) RETURN n LIMIT 1 ORDER BY n.k;
----
CypherSyntaxError: write ORDER BY, then SKIP, then LIMIT
