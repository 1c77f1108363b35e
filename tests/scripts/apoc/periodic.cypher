CALL apoc.periodic.iterate(
  'UNWIND range(1, $last) AS i RETURN i', 'CREATE (:N {i: i})',
  {batchSize: 4, parallel: true, params: {last: 10}})
YIELD batches, total, committedOperations, updateStatistics
RETURN batches, total, committedOperations, updateStatistics.nodesCreated AS created;
----
| batches | total | committedOperations | created |
| 3       | 10    | 10                  | 10      |

// The second batch divides by zero. It alone is undone, and what came before the call stays.
CREATE (:Before) WITH 1 AS one
CALL apoc.periodic.iterate(
  'MATCH (n:N) RETURN n', 'SET n.seen = true SET n.share = 1 / (n.i - 6)',
  {batchSize: 4, retries: 2, failedParams: 1})
YIELD failedBatches, failedOperations, retries, errorMessages, failedParams, batch
RETURN failedBatches, failedOperations, retries, size(keys(errorMessages)) AS messages,
       failedParams['1'][0].n.i AS first, batch.committed AS committed;
----
| failedBatches | failedOperations | retries | messages | first | committed |
| 1             | 4                | 2       | 1        | 5     | 2         |

MATCH (n:N {seen: true}) RETURN collect(n.i) AS seen, COUNT { (:Before) } AS before;
----
| seen                | before |
| [1, 2, 3, 4, 9, 10] | 1      |

CALL apoc.periodic.iterate('UNWIND [1, 2, 3] AS i RETURN i', 'CREATE (:B {size: size($_batch)})',
  {batchSize: 2, batchMode: 'BATCH_SINGLE'});
CALL apoc.periodic.iterate('RETURN 7 AS i', 'UNWIND $_batch AS row CREATE (:B {size: row.i})', {});
CALL apoc.periodic.iterate('RETURN 8 AS i', 'WITH $i AS j CREATE (:B {size: j})', {});
CALL apoc.periodic.iterate('RETURN 9 AS i', 'CREATE (:B {size: i})', {iterateList: false});
MATCH (b:B) RETURN collect(b.size) AS sizes;
----
| sizes           |
| [2, 1, 7, 8, 9] |

CALL apoc.periodic.iterate('MATCH (n) RETURN n', 'DETACH DELETE m', {});
----
CypherSyntaxError: In the inner statement

CALL apoc.periodic.iterate('MATCH (n) RETURN n', 'DETACH DELETE n', {batchsize: 3});
----
UnsupportedError: Did you mean `batchSize`?

CALL apoc.periodic.iterate('MATCH (n) RETURN n', 'DETACH DELETE n', {batchSize: 3});
CALL apoc.cypher.run('EXPLAIN CREATE ()', {});
CALL apoc.cypher.run('MATCH (n) RETURN count(n) + $extra AS n', {extra: 2});
----
| value  |
| {n: 2} |

CALL apoc.cypher.run('CREATE ()', {});
----
AccessModeError: Writing in read access mode

UNWIND [1, 2] AS i
CALL apoc.do.when(i = 1, 'CREATE (n {i: i}) RETURN n.i AS made', '', {i: i}) YIELD value
RETURN value, apoc.cypher.runFirstColumnSingle('RETURN i * 2', {i: i}) AS twice;
----
| value     | twice |
| {made: 1} | 2     |
| {}        | 4     |

CALL apoc.periodic.iterate("LOAD CSV WITH HEADERS FROM 'people.csv' AS row RETURN row",
  'CREATE (:Person {name: row.Name, age: row.age})', {});
----
ExternalResourceError: Did you mean `name`?
