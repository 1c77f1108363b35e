// Spellings, defaults and refusals of the three ways to project.
CREATE (a:Town {size: 3, name: 'Ayr', at: [1.0, 2.0]}), (b:Town {size: 5.0}), (c:Port {depth: 2.5}),
       (a)-[:ROAD {km: 4}]->(b), (a)-[:ROAD]->(b), (b)-[:FERRY {km: 9, open: true}]->(c);

CALL gds.graph.project('g',
  {Place: {label: 'Town', properties: {size: {defaultValue: 1}, at: {defaultValue: [0, 0]}}},
   Port: {properties: {size: {defaultValue: 1}}}},
  {ALL: {type: '*', orientation: 'undirected', properties: {n: {property: '*', aggregation: 'count'}}}})
YIELD nodeCount, relationshipCount;
----
| nodeCount | relationshipCount |
| 3         | 4                 |

CALL gds.graph.nodeProperty.stream('g', 'size') YIELD propertyValue RETURN collect(propertyValue) AS all;
----
| all       |
| [3, 5, 1] |

CALL gds.graph.nodeProperties.stream('g', ['size', 'at']) YIELD nodeId, nodeProperty, propertyValue;
----
| nodeId | nodeProperty | propertyValue |
| 0      | "size"       | 3             |
| 0      | "at"         | [1.0, 2.0]    |
| 1      | "size"       | 5             |
| 1      | "at"         | [0.0, 0.0]    |

RETURN gds.util.nodeProperty('g', 0, 'size') AS a, gds.util.nodeProperty('g', 2, 'at') AS b,
       gds.util.asNode(9) AS c, size(gds.util.asNodes([0, 9, 1])) AS d, gds.version() AS e;
----
| a   | b    | c    | d | e                   |
| 3.0 | null | null | 2 | "2026.03.0-minigds" |

UNWIND range(0, 59) AS i
RETURN sum(gds.util.nodeProperty('g', i % 3, 'size')) AS total, count(gds.util.asNode(i)) AS found,
       sum(size(gds.util.asNodes([i, 1]))) AS listed;
----
| total | found | listed |
| 180.0 | 3     | 63     |

CALL gds.graph.list('g') YIELD density, creationTime, schemaWithOrientation AS s
RETURN density, creationTime.year > 2000 AS dated, s.relationships.ALL.direction AS way, s.nodes.Place.at AS at;
----
| density | dated | way          | at                                                     |
| ~0.667  | true  | "UNDIRECTED" | "List of Float (DefaultValue([0, 0]), PERSISTENT)" |

CALL gds.graph.project('g', '*', '*');
----
ProcedureError: already exists

CALL gds.graph.project('h', 'Twon', '*');
----
ProcedureError: labels not found: `Twon`. Did you mean `Town`?

CALL gds.graph.project('h', '*', 'road');
----
ProcedureError: Did you mean `ROAD`?

CALL gds.graph.project('h', '*', {ROAD: {orientaton: 'REVERSE'}});
----
ProcedureError: Did you mean `orientation`?

CALL gds.graph.project('h', '*', '*', {nodeProperties: 'name'});
----
ProcedureError: the node property `name` holds the String "Ayr"

CALL gds.graph.project('h', '*', '*', {relationshipProperties: 'open'});
----
ProcedureError: holds the Boolean true

CALL gds.graph.project('h', '*', '*', {nodeProperties: {size: {defaultValue: 0.5}}});
----
ProcedureError: Cannot safely convert 0.5

CALL gds.graph.project('h', '*', {ROAD: {properties: {km: {aggregation: 'MIN'}, each: 'km'}}});
----
ProcedureError: `each` has no aggregation

CALL gds.graph.project('h', 'Town', '*', {validateRelationships: true});
----
ProcedureError: target-node with id 2

CALL gds.graph.project.estimate('*', {ROAD: {orientation: 'UNDIRECTED'}}) YIELD nodeCount, relationshipCount;
----
| nodeCount | relationshipCount |
| 3         | 4                 |

CALL gds.wcc.stream.estimate({nodeCount: 1000, relationshipCount: 5000}, {})
YIELD nodeCount, relationshipCount, bytesMin RETURN nodeCount, relationshipCount, bytesMin > 20000 AS enough;
----
| nodeCount | relationshipCount | enough |
| 1000      | 5000              | true   |

// As the Python client's `construct` sends it: node rows first, with ids that no database has.
UNWIND [[7000000000, null, 'P', [1, 0]], [5, null, 'Q', [0, 1]], [7000000000, 5, null, null]] AS row
WITH gds.graph.project('made', row[0], row[1], {
  sourceNodeLabels: row[2], targetNodeLabels: NULL,
  sourceNodeProperties: CASE WHEN row[3] IS NOT NULL THEN {f: row[3]} END, targetNodeProperties: NULL,
  relationshipType: CASE WHEN row[1] IS NOT NULL THEN 'CITES' END, relationshipProperties: NULL
}, {readConcurrency: null, undirectedRelationshipTypes: ['*'], inverseIndexedRelationshipTypes: null}) AS g
RETURN g.nodeCount, g.relationshipCount;
----
| g.nodeCount | g.relationshipCount |
| 2           | 2                   |

CALL gds.graph.streamNodeProperty('made', 'f', '*', {listNodeLabels: true});
----
| nodeId     | propertyValue | nodeLabels |
| 7000000000 | [1, 0]        | ["P"]      |
| 5          | [0, 1]        | ["Q"]      |

CALL gds.graph.nodeProperties.write('made', 'f');
----
ProcedureError: cannot be written back

MATCH (a)-[r]->(b) WITH type(r) AS name, gds.graph.project(type(r), a, b) AS g RETURN name, g.relationshipCount;
----
| name    | g.relationshipCount |
| "ROAD"  | 2                   |
| "FERRY" | 1                   |

MATCH (a:Nothing) WITH gds.graph.project('h', a) AS g RETURN g, gds.graph.exists('h') AS found;
----
| g    | found |
| null | false |

MATCH (a)-->(b) RETURN gds.graph.project('h', a, b, {undirectedRelationshipTypes: ['*']});
----
ProcedureError: belongs in the last argument

MATCH (a)-->(b) RETURN gds.graph.project('h', a, b, {sourceNodeLabels: labels(a)});
----
ProcedureError: must be given together

MATCH (a)-->(b) RETURN gds.graph.project('h', a, b, {sourceNodeLabels: true, targetNodeLabels: true});
----
ProcedureError: must be of type `String` but was `Boolean`

UNWIND [-1] AS a RETURN gds.graph.project('h', a);
----
ProcedureError: negative id

CALL gds.graph.project.cypher('h', 'CREATE (n) RETURN id(n) AS id', 'RETURN 0 AS source, 0 AS target');
----
ProcedureError: must be read only

CALL gds.graph.project.cypher('h', 'MATCH (n) RETURN id(n)', 'RETURN 0 AS source, 0 AS target');
----
ProcedureError: Did you specify `AS id`

// The graph is made even if nothing reads the result.
MATCH (a)-->(b) WITH gds.graph.project('unread', a, b) AS g RETURN 1;
CALL gds.graph.drop('unread');

CALL gds.graph.drop(['g', 'mad']);
----
ProcedureError: Did you mean `made`?

CALL gds.graph.drop(['g', 'mad'], false) YIELD graphName;
----
| graphName |
| "g"       |

CALL gds.list('gds.version') YIELD signature, type;
----
| signature                                 | type        |
| "gds.version() :: (gdsVersion :: STRING)" | "procedure" |
| "gds.version() :: STRING"                 | "function"  |
