// Labels and types from `$(...)`, in every clause that takes them.
UNWIND [['Cat', 1], ['Dog', 1], ['Cat', 1], ['Cat', 2]] AS row
MERGE (n:Pet:$(row[0]) {k: row[1]}) ON MATCH SET n:$(['Seen', 'Twice'])
RETURN id(n) AS id, labels(n) AS labels;
----
| id | labels                          |
| 0  | ["Pet", "Cat", "Seen", "Twice"] |
| 1  | ["Pet", "Dog"]                  |
| 0  | ["Pet", "Cat", "Seen", "Twice"] |
| 2  | ["Pet", "Cat"]                  |

// A later row matches a node that has its labels and more.
UNWIND [['A', 'B'], 'A', ['B', 'A'], 'C'] AS labels MERGE (n:$(labels)) RETURN collect(id(n)) AS ids;
----
| ids          |
| [3, 3, 3, 4] |

UNWIND [['D', 'E'], ['E', 'D']] AS labels MERGE (n:$(labels)) RETURN collect(id(n)) AS ids;
----
| ids    |
| [5, 5] |

MATCH (a:Dog), (b:Cat {k: 2}) UNWIND ['CHASES', 'LIKES', ['CHASES']] AS type
MERGE (a)-[r:$(type)]->(b) CREATE (b)-[back:$(type)]->(a)
RETURN id(r) AS id, type(r) AS type, type(back) AS back;
----
| id | type     | back     |
| 0  | "CHASES" | "CHASES" |
| 1  | "LIKES"  | "LIKES"  |
| 0  | "CHASES" | "CHASES" |

UNWIND ['Cat', ['Cat', 'Seen'], ['Cat', 'Dog'], []] AS names
RETURN COUNT { (:$(names)) } AS all, COUNT { (:$any(names)) } AS any,
       COUNT { (n:Pet&!$all(names)) } AS others;
----
| all | any | others |
| 2   | 2   | 1      |
| 1   | 2   | 2      |
| 0   | 3   | 3      |
| 6   | 0   | 0      |

MATCH (:Dog)-[rs:$any(['LIKES', 'BITES'])*]->(n) WHERE n:$('Pet') AND n IS Cat|Dog
RETURN size(rs) AS hops, n.k AS k;
----
| hops | k |
| 1    | 2 |
| 2    | 1 |

MATCH (n IS Cat) REMOVE n:$(labels(n)[1..]) SET n:$('K' + n.k) RETURN labels(n) AS labels;
----
| labels        |
| ["Pet", "K1"] |
| ["Pet", "K2"] |

// Each row sees the labels that the rows before it have set.
UNWIND ['X', 'X'] AS label
CALL (label) { MATCH (n:Dog) WHERE NOT n:$(label) SET n:$(label) RETURN n }
RETURN count(n) AS rows;
----
| rows |
| 1    |

UNWIND ['Fine', null] AS label CREATE (:$(label));
----
ArgumentError: `$(...)` gave null

MATCH (n:Dog) CREATE (n)-[:$(['A', 'B'])]->(n);
----
ArgumentError: exactly one type

CREATE (:$any(['A']));
----
CypherSyntaxError: only plain labels

MATCH (n:Dog) OPTIONAL MATCH (none:Absent) RETURN DISTINCT n:$any([]) AS n, none:$any([]) AS none;
----
| n     | none |
| false | null |
