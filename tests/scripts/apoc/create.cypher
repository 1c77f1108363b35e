CALL apoc.create.nodes(['Town', 'On the coast'], [{name: 'Ayr'}, {name: 'Cork', size: 2}]);
----
| node                                         |
| (:`On the coast`:Town {name: "Ayr"})           |
| (:`On the coast`:Town {name: "Cork", size: 2}) |

CALL apoc.create.node(['Port'], {name: 'Dover', size: null}) YIELD node AS port
MATCH (town:Town)
CALL apoc.create.relationship(town, 'FERRY_' + town.name, {hours: 3}, port) YIELD rel
CALL apoc.create.setRelProperties(rel, ['hours', 'daily'], [null, true]) YIELD rel AS changed
RETURN changed;
----
| changed                     |
| [:FERRY_Ayr {daily: true}]  |
| [:FERRY_Cork {daily: true}] |

MATCH (n {name: 'Ayr'})
CALL apoc.create.addLabels(id(n), ['Small']) YIELD node AS a
CALL apoc.create.removeLabels([elementId(n)], ['On the coast']) YIELD node AS b
CALL apoc.create.setProperty(n, 'size', 1) YIELD node AS c
CALL apoc.create.removeProperties(n, ['name']) YIELD node
RETURN node;
----
| node                    |
| (:Small:Town {size: 1}) |

MATCH (n {name: 'Cork'}) CALL apoc.create.setLabels(n, ['Town']) YIELD node RETURN labels(node) AS l;
----
| l        |
| ["Town"] |

CALL apoc.meta.stats() YIELD nodeCount, relCount, labelCount, labels, relTypesCount, relTypes
RETURN nodeCount, relCount, labelCount, labels, relTypesCount, size(keys(relTypes)) AS patterns,
       relTypes['(:Small)-[:FERRY_Ayr]->()'] + relTypes['()-[:FERRY_Cork]->(:Port)'] AS two;
----
| nodeCount | relCount | labelCount | labels                       | relTypesCount                 | patterns | two |
| 3         | 2        | 3          | {Town: 2, Port: 1, Small: 1} | {FERRY_Ayr: 1, FERRY_Cork: 1} | 7        | 2   |

// Names are data, whatever they hold.
UNWIND [1, 2] AS turn
CALL apoc.merge.node(['a`) DELETE it //{}'], {`k {}`: 1}, {made: turn}, {met: turn}) YIELD node
CALL apoc.merge.relationship(node, 'is-a', {}, {made: turn}, node, {met: turn}) YIELD rel
RETURN DISTINCT labels(node) AS labels, properties(node) AS entries, rel;
----
| labels                 | entries                      | rel                         |
| ["a`) DELETE it //{}"] | {`k {}`: 1, made: 1, met: 2} | [:`is-a` {made: 1, met: 2}] |

CALL apoc.create.addLabels(99, ['Lost']);
----
EntityNotFoundError: 99

MATCH (n:Port) CALL apoc.create.relationship(n, null, {}, n) YIELD rel RETURN rel;
----
ProcedureError: `relType` is or holds null

CALL apoc.create.node([], {nested: {a: 1}});
----
ProcedureError: nested
