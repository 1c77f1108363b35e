// all friendships
MATCH (:Person)-[k:KNOWS]->(:Person) RETURN count(k);
// all relationships
MATCH ()-[r]->() RETURN count(r);
// all likes, unlabelled
MATCH ()-[r:LIKES]->() RETURN count(*);
// all posts
MATCH (m:Post) RETURN count(m);
// friendships by year
MATCH (:Person)-[k:KNOWS]->(:Person) RETURN k.since AS year, count(*) AS n ORDER BY year;
// posts by person
MATCH (p:Person)-[:WROTE]->(m:Post) RETURN p.id AS id, count(m.id) AS n ORDER BY n DESC, id LIMIT 10;
// mean age of friends
MATCH (p:Person)-[:KNOWS]-(f:Person) RETURN p.id AS id, avg(f.age) AS age ORDER BY age DESC, id LIMIT 10;
// words liked by city
MATCH (c:City)<-[:LIVES_IN]-(:Person)-[:LIKES]->(m:Post) RETURN c.name AS name, sum(m.words) AS n ORDER BY n DESC, name LIMIT 10;
// words by friends
MATCH (p:Person)-[:KNOWS]->(:Person)-[:WROTE]->(m:Post) RETURN p.id AS id, sum(m.words) AS n ORDER BY n DESC, id LIMIT 10;
// post statistics
MATCH (m:Post) RETURN min(m.day), max(m.day), avg(m.words), sum(m.words);
// posts by year
MATCH (m:Post) RETURN m.day / 365 AS year, count(*) AS n, avg(m.words) AS words ORDER BY year;
// distinct days
MATCH (m:Post) RETURN count(DISTINCT m.day);
// the longest posts
MATCH (m:Post) RETURN m.id AS id, m.text, m.words AS words ORDER BY words DESC, id LIMIT 10;
// posts in text order
MATCH (m:Post) RETURN m.text AS text ORDER BY text SKIP 100 LIMIT 10;
// a suffix
MATCH (m:Post) WHERE m.text ENDS WITH '777' RETURN count(*);
// a regular expression
MATCH (p:Person) WHERE p.name =~ 'person1.*7' RETURN count(*);
// upper-case search
MATCH (m:Post) WHERE upper(m.text) CONTAINS 'RIVER STONE' RETURN count(*);
// age classes
MATCH (p:Person)-[:LIKES]->(m:Post) RETURN CASE WHEN p.age < 30 THEN 'young' ELSE 'old' END AS class, avg(m.words) AS words ORDER BY class;
// a conditional sum
MATCH (m:Post)-[:ABOUT]->(t:Topic) RETURN t.id AS id, sum(CASE WHEN m.words > 250 THEN 1 ELSE 0 END) AS n ORDER BY n DESC, id LIMIT 10;
// a degree distribution
MATCH (p:Person)-[:KNOWS]-(f:Person) WITH p, count(f) AS degree RETURN degree, count(*) AS n ORDER BY degree LIMIT 20;
// counted in a subquery
MATCH (p:Person) WHERE COUNT { MATCH (p)-[:FOLLOWS]->(:Topic) } > 10 RETURN count(*);
// people within three hops
MATCH (a:Person {id: 17})-[:KNOWS*1..3]-(b:Person) RETURN count(DISTINCT b.id);
// walks to the root
MATCH (m:Post)-[:REPLY_TO*1..3]->(r:Post) WHERE m.day < 100 RETURN count(*), max(r.words);
// recent friendships twice
MATCH (a:Person)-[j:KNOWS]->(b:Person)-[k:KNOWS]->(c:Person) WHERE j.since > 2020 AND k.since > 2020 RETURN count(*);
// friendships in time order
MATCH (a:Person)-[j:KNOWS]->(b:Person)-[k:KNOWS]->(c:Person) WHERE j.since < k.since AND a.age = 30 RETURN count(*);
// friends in other cities
MATCH (a:Person)-[:KNOWS]->(b:Person), (a)-[:LIVES_IN]->(c:City), (b)-[:LIVES_IN]->(d:City) WHERE c.id <> d.id RETURN count(*);
// older friends
MATCH (a:Person)-[:KNOWS]->(b:Person) WHERE a.age > b.age + 20 RETURN count(*);
// either end
MATCH (a:Person)-[:KNOWS]->(b:Person) WHERE a.id = 5 OR b.id = 5 RETURN count(*);
// two types
MATCH (p:Person)-[:LIKES|WROTE]->(m:Post) WHERE p.age = 40 RETURN count(DISTINCT m.id);
// distinct pairs
MATCH (c:City)<-[:LIVES_IN]-(:Person)-[:FOLLOWS]->(t:Topic) WITH DISTINCT c.id AS c, t.id AS t RETURN count(*);
// collected topics
MATCH (p:Person)-[:FOLLOWS]->(t:Topic) WITH p, collect(t.name) AS topics RETURN p.id AS id, size(topics) AS n ORDER BY n DESC, id LIMIT 10;
// an optional count
MATCH (m:Post) OPTIONAL MATCH (m)<-[:REPLY_TO]-(r:Post) RETURN m.id AS id, count(r.id) AS n ORDER BY n DESC, id LIMIT 10;
// missing by optional match
MATCH (p:Person) OPTIONAL MATCH (p)-[:FOLLOWS]->(t:Topic) WITH p, t WHERE t.id IS NULL RETURN count(*);
// the newest friendships
MATCH (a:Person)-[k:KNOWS]->(b:Person) RETURN a.id AS x, b.id AS y, k.since AS since ORDER BY since DESC, x, y LIMIT 10;
// the last post of each topic
MATCH (m:Post)-[:ABOUT]->(t:Topic) RETURN t.name AS name, max(m.day) AS day, min(m.words) AS words ORDER BY name LIMIT 10;
// above the mean
MATCH (p:Person) WITH avg(p.score) AS mean MATCH (q:Person)-[:WROTE]->(m:Post) WHERE q.score > mean RETURN count(*);
// the top people's topics
MATCH (p:Person) WITH p ORDER BY p.score DESC LIMIT 100 MATCH (p)-[:LIKES]->(:Post)-[:ABOUT]->(t:Topic) RETURN t.id AS id, count(*) AS n ORDER BY n DESC, id LIMIT 5;
// open triangles
MATCH (a:Person)-[:KNOWS]->(b:Person)-[:KNOWS]->(c:Person) WHERE a.age = 20 AND NOT EXISTS { MATCH (a)-[:KNOWS]->(c) } RETURN count(*);
// three hops, counted
MATCH (a:Person)-[:KNOWS]->(:Person)-[:KNOWS]->(:Person)-[:KNOWS]->(d:Person) WHERE a.age = 20 RETURN count(*);
// pairs of countries
MATCH (x:Country)<-[:PART_OF]-(:City)<-[:LIVES_IN]-(:Person)-[:KNOWS]->(b:Person)
MATCH (b)-[:LIVES_IN]->(:City)-[:PART_OF]->(y:Country)
RETURN x.name AS here, y.name AS there, count(*) AS n ORDER BY n DESC, here, there LIMIT 10;
// distinct likers
MATCH (p:Person)-[:LIKES]->(m:Post) RETURN count(DISTINCT p.id), count(DISTINCT m.id);
// a sum over relationships
MATCH (a:Person)-[k:KNOWS]->(:Person) RETURN a.age AS age, avg(k.since) AS since ORDER BY age LIMIT 5;
