CREATE INDEX names FOR (p:Person) ON (p.name);
CREATE TEXT INDEX texts FOR (p:Person) ON (p.name);
CREATE INDEX roads FOR ()-[r:ROAD]-() ON (r.a, r.b);
CALL db.awaitIndexes();
CALL db.awaitIndex('names');
SHOW INDEXES YIELD name, state, type, entityType, properties WHERE name <> 'texts';
----
| name    | state    | type    | entityType     | properties |
| "names" | "ONLINE" | "RANGE" | "NODE"         | ["name"]   |
| "roads" | "ONLINE" | "RANGE" | "RELATIONSHIP" | ["a", "b"] |

SHOW TEXT INDEXES YIELD name RETURN collect(name) AS names;
----
| names     |
| ["texts"] |

CREATE INDEX names FOR (p:Person) ON (p.age);
----
SchemaError: There already exists an index called 'names'

CREATE CONSTRAINT FOR (p:Person) REQUIRE p.name IS UNIQUE;
----
SchemaError: A constraint cannot be created until the index has been dropped

CREATE FULLTEXT INDEX words FOR (p:Person|Film) ON EACH [p.name];
----
UnsupportedError: FULLTEXT indexes

CREATE VECTOR INDEX near FOR (p:Person) ON p.embedding OPTIONS {indexConfig: {`vector.dimensions`: 2}};
----
UnsupportedError: VECTOR indexes

CALL apoc.schema.assert({Person: ['name'], City: [['x', 'y']]}, {City: ['id']});
----
| label    | key    | keys       | unique | action    |
| "Person" | "name" | ["name"]   | false  | "KEPT"    |
| "Person" | "name" | ["name"]   | false  | "DROPPED" |
| "ROAD"   | null   | ["a", "b"] | false  | "DROPPED" |
| "City"   | null   | ["x", "y"] | false  | "CREATED" |
| "City"   | "id"   | ["id"]     | true   | "CREATED" |

DROP INDEX name;
----
SchemaError: There is no such index. Did you mean `names`?

CALL db.indexes();
----
ProcedureNotFoundError: write `SHOW INDEXES`

SHOW INDEXES VERBOSE;
----
CypherSyntaxError: `YIELD *`

SHOW USERS;
----
UnsupportedError: `SHOW USERS`

SHOW PROCEDURES YIELD name, signature WHERE name = 'db.awaitIndexes' OR name CONTAINS ' ';
----
| name              | signature                                          |
| "db.awaitIndexes" | "db.awaitIndexes(timeOutSeconds = 300 :: INTEGER)" |

SHOW BUILT IN FUNCTIONS YIELD name, category WHERE name IN ['toLower', 'sum', 'gds.version'];
----
| name      | category      |
| "sum"     | "Aggregating" |
| "toLower" | "String"      |

SHOW DEFAULT DATABASE YIELD name, access;
----
| name    | access       |
| "neo4j" | "read-write" |

CALL `CREATE INDEX`({});
----
CypherSyntaxError: Write commands without CALL
