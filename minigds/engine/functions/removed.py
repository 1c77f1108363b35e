"""The functions and procedures that Neo4j has removed, each with what to write today."""

from minigds.engine.library import LIBRARY

LIBRARY.removed |= {
    "distance()": "point.distance(a, b)",
    "rels()": "relationships(path)",
    "str()": "toString(value)",
    "toint()": "toInteger(value)",
    "has()": "n.key IS NOT NULL",
    "db.indexes": "SHOW INDEXES",
    "db.indexDetails": "SHOW INDEXES YIELD *",
    "db.constraints": "SHOW CONSTRAINTS",
    "db.schema": "CALL db.schema.visualization()",
    "db.schemaStatements": "SHOW CONSTRAINTS YIELD createStatement",
    "db.createIndex": "CREATE INDEX FOR (n:Label) ON (n.key)",
    "db.createNodeKey": "CREATE CONSTRAINT FOR (n:Label) REQUIRE n.key IS NODE KEY",
    "db.createUniquePropertyConstraint": "CREATE CONSTRAINT FOR (n:Label) REQUIRE n.key IS UNIQUE",
    "dbms.functions": "SHOW FUNCTIONS",
    "dbms.procedures": "SHOW PROCEDURES",
}
