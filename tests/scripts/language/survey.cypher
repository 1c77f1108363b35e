CALL db.schema.visualization();
----
| nodes | relationships |
| []    | []            |

CREATE (:Gone {old: 1})-[:WAS]->(:Gone);
MATCH (n) DETACH DELETE n;
CREATE (:Town {name: 'Ayr', size: 1})-[:IN {since: [1.5]}]->(:Land), (:Town {name: 2}), (:Town:Port);
CALL db.labels() YIELD label RETURN collect(label) AS labels;
----
| labels                   |
| ["Town", "Land", "Port"] |

CALL db.relationshipTypes();
----
| relationshipType |
| "IN"             |

CALL db.propertyKeys() YIELD propertyKey RETURN collect(propertyKey) AS keys;
----
| keys                             |
| ["old", "name", "size", "since"] |

CALL db.schema.visualization() YIELD nodes, relationships
RETURN [n IN nodes | n.name] AS names,
       [r IN relationships | [startNode(r).name, type(r), endNode(r).name]] AS joins;
----
| names                    | joins                    |
| ["Town", "Land", "Port"] | [["Town", "IN", "Land"]] |

CALL db.schema.nodeTypeProperties();
----
| nodeType         | nodeLabels       | propertyName | propertyTypes      | mandatory |
| ":`Town`"        | ["Town"]         | "name"       | ["String", "Long"] | true      |
| ":`Town`"        | ["Town"]         | "size"       | ["Long"]           | false     |
| ":`Land`"        | ["Land"]         | null         | null               | false     |
| ":`Port`:`Town`" | ["Port", "Town"] | null         | null               | false     |

CALL db.schema.relTypeProperties();
----
| relType | propertyName | propertyTypes   | mandatory |
| ":`IN`" | "since"      | ["DoubleArray"] | true      |
