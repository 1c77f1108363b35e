CREATE CONSTRAINT isbn FOR (b:Book) REQUIRE b.isbn IS UNIQUE;
CREATE (:Book {isbn: '1'}), (:Book {isbn: 2}), (:Book), (:Book), (:Film {isbn: '1'});

CREATE (:Book {isbn: 'new'}), (:Book {isbn: '1'});
----
ConstraintError: Node(0) already exists with label `Book` and property `isbn` = '1'

CREATE (:Book {isbn: 2.0});
----
ConstraintError: Node(1) already exists

MATCH (f:Film) SET f:Book;
----
ConstraintError: Node(0) already exists

MATCH (b:Book {isbn: '1'}) SET b.isbn = 2;
----
ConstraintError: Node(1) already exists

MATCH (a:Book {isbn: '1'}), (b:Book {isbn: 2}) SET a.isbn = 2, b.isbn = '1';
MATCH (b:Book) RETURN collect(b.isbn) AS swapped;
----
| swapped  |
| [2, "1"] |

CREATE CONSTRAINT isbn FOR (b:Book) REQUIRE b.isbn IS UNIQUE;
----
SchemaError: An equivalent constraint already exists

CREATE CONSTRAINT other FOR (b:Book) REQUIRE b.isbn IS UNIQUE;
----
SchemaError: Constraint already exists

CREATE CONSTRAINT other IF NOT EXISTS FOR (b:Book) REQUIRE b.isbn IS UNIQUE;
CREATE INDEX IF NOT EXISTS FOR (b:Book) ON (b.isbn);
CREATE INDEX FOR (b:Book) ON (b.isbn);
----
SchemaError: There is a uniqueness constraint on (:Book {isbn})

CREATE CONSTRAINT FOR (b:Book) REQUIRE b.isbn IS NOT NULL;
----
SchemaError: Node(2) with label `Book` must have the property `isbn`

CREATE CONSTRAINT person FOR (p:Person) REQUIRE (p.first, p.last) IS NODE KEY;
CREATE (:Person {first: 'a', last: 'b'}), (:Person {first: 'a', last: 'c'});
MATCH (p:Person) REMOVE p.last;
----
ConstraintError: must have the properties (`first`, `last`)

MERGE (:Person {first: 'a', last: 'b', age: 3});
----
ConstraintError: label `Person` and properties `first` = 'a', `last` = 'b'

CREATE CONSTRAINT since FOR ()-[r:KNOWS]-() REQUIRE r.since IS :: INT | DATE;
CREATE ()-[:KNOWS {since: 1}]->()-[:KNOWS]->()-[:LIKES {since: 'x'}]->();
CREATE ()-[:KNOWS {since: 'x'}]->();
----
ConstraintError: required the property `since` to be of type `INTEGER | DATE`, but was of type `STRING`

CREATE CONSTRAINT FOR (n:A) REQUIRE n.p IS :: LIST<INTEGER>;
----
CypherSyntaxError: Invalid property type `LIST<INTEGER>`

CREATE CONSTRAINT FOR ()-[r:A]-() REQUIRE r.p IS NODE KEY;
----
CypherSyntaxError: `NODE` does not fit the pattern

SHOW CONSTRAINTS;
----
| id | name     | type                         | entityType     | labelsOrTypes | properties        | ownedIndex | propertyType |
| 2  | "isbn"   | "UNIQUENESS"                 | "NODE"         | ["Book"]      | ["isbn"]          | "isbn"     | null         |
| 4  | "person" | "NODE_KEY"                   | "NODE"         | ["Person"]    | ["first", "last"] | "person"   | null         |
| 5  | "since"  | "RELATIONSHIP_PROPERTY_TYPE" | "RELATIONSHIP" | ["KNOWS"]     | ["since"]         | null       | _            |

SHOW NODE UNIQUENESS CONSTRAINTS YIELD createStatement;
----
| createStatement                                                        |
| "CREATE CONSTRAINT `isbn` FOR (n:`Book`) REQUIRE (n.`isbn`) IS UNIQUE" |

DROP INDEX isbn;
----
SchemaError: Index belongs to constraint: `isbn`

DROP CONSTRAINT isbn;
DROP CONSTRAINT isbn IF EXISTS;
CREATE (:Book {isbn: '1'});
CREATE CONSTRAINT FOR (b:Book) REQUIRE b.isbn IS UNIQUE;
----
SchemaError: have the label `Book` and property `isbn` = '1'

DROP CONSTRAINT isbn;
----
SchemaError: No such constraint isbn
