// a profile
MATCH (p:Person {id: 1234})-[:LIVES_IN]->(c:City)-[:PART_OF]->(k:Country) RETURN p.name, p.age, c.name, k.name;
// mutual friends
MATCH (a:Person {id: 410})-[:KNOWS]-(f:Person)-[:KNOWS]-(b:Person {id: 455}) RETURN f.id AS id ORDER BY id;
// topics that friends follow
MATCH (p:Person {id: 3000})-[:KNOWS]-(f:Person)-[:FOLLOWS]->(t:Topic) WHERE NOT EXISTS { MATCH (p)-[:FOLLOWS]->(t) }
RETURN t.name AS name, count(*) AS n ORDER BY n DESC, name LIMIT 10;
// authors by likes received
MATCH (w:Person)-[:WROTE]->(:Post)<-[:LIKES]-(:Person) RETURN w.name AS name, count(*) AS n ORDER BY n DESC, name LIMIT 10;
// topics of the last month
MATCH (m:Post)-[:ABOUT]->(t:Topic) WHERE m.day >= 3620 RETURN t.name AS name, count(*) AS n ORDER BY n DESC, name LIMIT 10;
// words written by country
MATCH (m:Post)<-[:WROTE]-(:Person)-[:LIVES_IN]->(:City)-[:PART_OF]->(k:Country)
RETURN k.name AS name, sum(m.words) AS words ORDER BY words DESC, name LIMIT 10;
// replies to oneself
MATCH (p:Person)-[:WROTE]->(r:Post)-[:REPLY_TO]->(m:Post)<-[:WROTE]-(p) RETURN count(*);
// replies on the same topic
MATCH (r:Post)-[:REPLY_TO]->(m:Post)-[:ABOUT]->(t:Topic)<-[:ABOUT]-(r) RETURN count(*);
// people who never wrote
MATCH (p:Person) WHERE p.age > 60 AND NOT EXISTS { MATCH (p)-[:WROTE]->(:Post) } RETURN count(*);
// old friendships of one age
MATCH (a:Person)-[k:KNOWS]->(b:Person) WHERE k.since = 2000 AND a.age = b.age RETURN a.age AS age, count(*) AS n ORDER BY n DESC, age LIMIT 5;
// a list of people
MATCH (p:Person)-[:WROTE]->(m:Post) WHERE p.id IN [5, 50, 500, 5000] RETURN p.id AS id, count(*) AS n, max(m.day) AS last ORDER BY id;
// the audience of a topic by age
MATCH (t:Topic {name: 'topic42'})<-[:ABOUT]-(:Post)<-[:LIKES]-(p:Person) RETURN p.age / 10 AS decade, count(DISTINCT p.id) AS n ORDER BY decade;
// likes of long posts by the young
MATCH (p:Person)-[:LIKES]->(m:Post) WHERE p.age < 25 AND m.words > 400 RETURN count(*);
// replies three deep
MATCH (a:Post)-[:REPLY_TO]->(:Post)-[:REPLY_TO]->(:Post)-[:REPLY_TO]->(d:Post) WHERE d.words < 100 RETURN count(*);
// cities with the widest interests
MATCH (c:City)<-[:LIVES_IN]-(:Person)-[:FOLLOWS]->(t:Topic) RETURN c.name AS name, count(DISTINCT t.id) AS n ORDER BY n DESC, name LIMIT 10;
// people with the same taste
MATCH (p:Person {id: 2024})-[:LIKES]->(:Post)<-[:LIKES]-(o:Person) WHERE o.id <> p.id
RETURN o.id AS id, count(*) AS n ORDER BY n DESC, id LIMIT 10;
// friendships between two countries
MATCH (:Country {name: 'country1'})<-[:PART_OF]-(:City)<-[:LIVES_IN]-(a:Person)-[:KNOWS]-(b:Person)-[:LIVES_IN]->(:City)-[:PART_OF]->(:Country {name: 'country2'})
RETURN count(*);
// the best scores with their cities
MATCH (p:Person)-[:LIVES_IN]->(c:City) RETURN p.name AS name, c.name AS city, p.score AS score ORDER BY score DESC, name LIMIT 10;
// busy threads and their authors
MATCH (m:Post)<-[:REPLY_TO]-(r:Post) WITH m, count(r) AS replies WHERE replies >= 6
MATCH (m)<-[:WROTE]-(w:Person) RETURN w.name AS name, m.id AS id, replies ORDER BY replies DESC, id LIMIT 10;
// either of two words
MATCH (w:Person)-[:WROTE]->(m:Post) WHERE (m.text STARTS WITH 'graph data' OR m.text STARTS WITH 'data graph') AND w.age >= 70
RETURN count(DISTINCT w.id);
