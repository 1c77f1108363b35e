// Two triangles, a-b-c and d-e-f, joined by c-d; g is alone.
CREATE (a:P {name: 'a', seed: 7, x: 0.5}), (b:P {name: 'b', seed: 7}), (c:P:Q {name: 'c'}),
       (d:P {name: 'd'}), (e:P {name: 'e'}), (f:P {name: 'f', big: 9223372036854775807}),
       (g:P {name: 'g', minus: -1}),
       (a)-[:R {w: -1}]->(b), (b)-[:R]->(c), (c)-[:R]->(a), (c)-[:R]->(d),
       (d)-[:R]->(e), (e)-[:R]->(f), (f)-[:R]->(d);
CALL gds.graph.project('g', ['P', 'Q'],
  {R: {orientation: 'UNDIRECTED', properties: {w: {defaultValue: 1}}}},
  {nodeProperties: ['seed', 'x', 'big', 'minus']});

CALL gds.louvain.stream('g', {consecutiveIds: true, minCommunitySize: 2})
YIELD communityId, intermediateCommunityIds RETURN collect(communityId) AS ids, count(intermediateCommunityIds) AS lists;
----
| ids                | lists |
| [0, 0, 0, 1, 1, 1] | 0     |

CALL gds.wcc.stream('g', {seedProperty: 'seed'}) YIELD componentId RETURN collect(componentId) AS ids;
----
| ids                    |
| [7, 7, 7, 7, 7, 7, 12] |

CALL gds.leiden.stream('g', {seedProperty: 'seed'}) YIELD communityId RETURN collect(communityId) AS ids;
----
| ids                       |
| [7, 7, 7, 11, 11, 11, 12] |

// Only changes are written, and they are judged by the database, not by the projection.
MATCH (n {name: 'b'}) SET n.seed = 99;
CALL gds.wcc.write('g', {seedProperty: 'seed', writeProperty: 'seed', minComponentSize: 2})
YIELD nodePropertiesWritten, componentCount;
----
| nodePropertiesWritten | componentCount |
| 5                     | 2              |

CALL gds.triangleCount.stream('g', {labelFilter: ['Q', 'P']}) YIELD triangleCount
RETURN collect(triangleCount) AS counts;
----
| counts                |
| [1, 1, 1, 0, 0, 0, 0] |

CALL gds.triangleCount.stats('g', {labelFilter: ['Q', 'Q']}) YIELD globalTriangleCount;
----
| globalTriangleCount |
| 0                   |

CALL gds.triangleCount.mutate('g', {maxDegree: 2, mutateProperty: 't'});
CALL gds.localClusteringCoefficient.stream('g', {triangleCountProperty: 't'})
YIELD localClusteringCoefficient AS c RETURN collect(c) AS scores;
----
| scores                              |
| [0.0, 0.0, NaN, NaN, 0.0, 0.0, 0.0] |

CALL gds.louvain.stats('g', {seedProperty: 'seed', consecutiveIds: true});
----
ProcedureError: cannot be used at the same time

CALL gds.louvain.stats('g', {seedProperty: 'minus'});
----
ProcedureError: node 6 has `minus` = -1

CALL gds.wcc.stats('g', {seedProperty: 'x'});
----
ProcedureError: must hold integers

CALL gds.labelPropagation.stats('g', {seedProperty: 'big'});
----
ProcedureError: leaves no labels above it

CALL gds.labelPropagation.stats('g', {nodeWeightProperty: 'x'});
----
ProcedureError: Node 1 has no value for `x`

CALL gds.leiden.stats('g', {relationshipWeightProperty: 'w'});
----
ProcedureError: takes no negative weight

CALL gds.leiden.stats('g', {theta: 0});
----
ProcedureError: `theta` must be positive

CALL gds.triangles('g', {labelFilter: ['Z']});
----
ProcedureError: Could not find the specified `labelFilter`
