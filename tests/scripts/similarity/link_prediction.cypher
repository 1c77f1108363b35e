// Degrees count parallel relationships and, once, a self-loop. Neighbours are distinct others.
CREATE (a:A {team: 1}), (b:B {team: 1.0}), (c), (d),
       (a)-[:R]->(c), (a)-[:R]->(c), (b)-[:R]->(c), (a)-[:S]->(a), (d)-[:S]->(a), (d)-[:S]->(b);

MATCH (a:A), (b:B)
UNWIND [{}, {direction: 'outgoing'}, {relationshipQuery: 'S'}, {relationshipQuery: 'T'}] AS config
RETURN gds.linkprediction.commonNeighbors(a, b, config) AS common,
       gds.linkprediction.totalNeighbors(a, b, config) AS total,
       gds.linkprediction.preferentialAttachment(a, b, config) AS product;
----
| common | total | product |
| 2.0    | 2.0   | 8.0     |
| 1.0    | 1.0   | 3.0     |
| 1.0    | 1.0   | 2.0     |
| 0.0    | 0.0   | 0.0     |

MATCH (a:A), (b:B)
RETURN gds.linkprediction.resourceAllocation(a, b) AS shares,
       gds.linkprediction.commonNeighbors(a, a) AS own, gds.linkprediction.adamicAdar(a, null) AS nobody,
       gds.linkprediction.sameCommunity(a, b, 'team') AS team, gds.linkprediction.sameCommunity(a, b) AS unset;
----
| shares | own | nobody | team | unset |
| ~0.833 | 0.0 | null   | 1.0  | 0.0   |

MATCH (a:A), (b:B) CREATE (a)-[:R]->()<-[:R]-(b)
RETURN gds.linkprediction.commonNeighbors(a, b) AS common;
----
| common |
| 3.0    |

MATCH (a:A), (b:B) RETURN gds.linkprediction.adamicAdar(a, b, {direction: 'UP'});
----
ProcedureError: `UP` is not supported for `direction`
