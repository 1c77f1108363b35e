// Changing a projection, writing it back, and the older names.
CREATE (a:N {x: 1}), (b:N {x: 2}), (c:N), (a)-[:R {w: 2}]->(b), (b)-[:R]->(a), (b)-[:R {w: 1}]->(c);
CALL gds.graph.project('g', {N: {properties: 'x'}}, {R: {properties: 'w'}});

// A missing value is not written.
CALL gds.graph.writeNodeProperties('g', {x: 'y'}) YIELD nodeProperties, propertiesWritten;
----
| nodeProperties | propertiesWritten |
| ["y"]          | 2                 |

CALL gds.graph.nodeLabel.mutate('g', 'Big', {nodeFilter: 'degree("R") > 1 XOR n.x = 1'}) YIELD nodeLabelsWritten;
----
| nodeLabelsWritten |
| 2                 |

CALL gds.graph.nodeLabel.write('g', 'Small', {nodeFilter: 'NOT n:Big'}) YIELD nodeLabelsWritten;
MATCH (n:Small) RETURN id(n);
----
| id(n) |
| 2     |

CALL gds.graph.nodeProperty.stream('g', 'x', 'Big') YIELD propertyValue;
----
| propertyValue |
| 1             |
| 2             |

CALL gds.graph.filter('h', 'g', 'n.xx > 1', '*');
----
ProcedureError: Unknown property `xx`. Did you mean `x`?

CALL gds.graph.filter('h', 'g', 'm.x > 1', '*');
----
ProcedureError: Invalid variable `m`

CALL gds.graph.filter('h', 'g', 'n.x', '*');
----
ProcedureError: not a condition

CALL gds.graph.filter('h', 'g', '*', 'true RETURN 1');
----
ProcedureError: must be one condition

CALL gds.beta.graph.project.subgraph('h', 'g', 'n.x >', '*');
----
ProcedureError: `gds.beta.graph.project.subgraph`: Caused by: Invalid filter

CALL gds.alpha.scc.write('g', {writeProperty: 'part'}) YIELD nodes, setCount, minSetSize, p100, writeProperty;
----
| nodes | setCount | minSetSize | p100 | writeProperty |
| 3     | 2        | 1          | 2    | "part"        |

CALL gds.graph.relationships.indexInverse('g', {relationshipTypes: 'R'}) YIELD inputRelationships;
----
| inputRelationships |
| 3                  |

CALL gds.graph.relationships.indexInverse('g', {relationshipTypes: 'R'});
----
ProcedureError: already exists

CALL gds.graph.relationshipProperties.write('g', 'R', ['w']) YIELD relationshipsWritten, propertiesWritten;
----
| relationshipsWritten | propertiesWritten |
| 3                    | 2                 |

CALL gds.graph.deleteRelationships('g', 'R') YIELD deletedRelationships, deletedProperties;
----
| deletedRelationships | deletedProperties |
| 3                    | {w: 3}            |

CALL gds.alpha.scaleProperties.stream('g', {nodeLabels: ['Big'], nodeProperties: 'x', scaler: 'L1Norm'})
YIELD scaledProperty;
----
| scaledProperty |
| [~0.333]       |
| [~0.667]       |

CALL gds.graph.nodeProperties.drop('g', ['x', 'z']);
----
ProcedureError: `z`

CALL gds.graph.graphProperty.stream('g', 'x');
----
ProcedureError: does not exist

CALL gds.graph.generate('r', 2, 5, {aggregation: 'SUM', relationshipProperty: {name: 'w', type: 'FIXED', value: 2}});
CALL gds.graph.relationshipProperty.stream('r', 'w');
----
| sourceNodeId | targetNodeId | relationshipType | propertyValue |
| 0            | 1            | "REL"            | 10.0          |
| 1            | 0            | "REL"            | 10.0          |
