// MERGE after UNWIND keeps one row for each input row, also when keys repeat inside a batch.
UNWIND range(1, 100) AS i
MERGE (n:Bucket {key: i % 3})
ON CREATE SET n.rows = 1
ON MATCH SET n.rows = n.rows + 1
RETURN count(*) AS rows, count(DISTINCT n) AS nodes;
----
| rows | nodes |
| 100  | 3     |

MATCH (n:Bucket) RETURN id(n) AS id, n.key AS key, n.rows AS rows;
----
| id | key | rows |
| 0  | 1   | 34   |
| 1  | 2   | 33   |
| 2  | 0   | 33   |

// A variable from UNWIND is usable inside a property map.
UNWIND [2, 7, 0] AS wanted MATCH (n:Bucket {key: wanted}) RETURN wanted, id(n) AS id;
----
| wanted | id |
| 2      | 1  |
| 0      | 2  |

// The counting MERGE counts every row on a relationship too.
UNWIND range(1, 90) AS i
MATCH (a:Bucket {key: 0}), (b:Bucket {key: i % 2 + 1})
MERGE (a)-[r:FEEDS]->(b) ON CREATE SET r.n = 1 ON MATCH SET r.n = r.n + 1;
MATCH ()-[r:FEEDS]->(b) RETURN b.key AS key, r.n AS n;
----
| key | n  |
| 2   | 45 |
| 1   | 45 |

// 1 and 1.0 are one key, and true is another.
UNWIND [1, 1.0, true, 1] AS key MERGE (n:Key {key: key}) RETURN DISTINCT n.key AS key;
----
| key  |
| 1    |
| true |

// A null key is an error, and a failure in the last row undoes the statement.
UNWIND range(1, 100) + [null] AS key MERGE (:Late {key: key});
----
SemanticError: Cannot MERGE with a null value for property `key`

MATCH (n:Late) RETURN count(n) AS nodes;
----
| nodes |
| 0     |
