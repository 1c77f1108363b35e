import pytest

import minigds
from minigds.planner import optimiser

NETWORK = """
UNWIND range(0, 19) AS i CREATE (:City {id: i, name: 'city' + i});
UNWIND range(0, 1999) AS i
CREATE (:Person {id: i, name: 'person' + i, age: i * 7 % 60, active: i % 50 > 0});
UNWIND range(0, 3999) AS i CREATE (:Post {id: i, day: i * 13 % 1000});
MATCH (p:Person), (c:City {id: p.id % 20}) CREATE (p)-[:LIVES_IN]->(c);
MATCH (m:Post), (p:Person {id: m.id * 31 % 2000}) CREATE (p)-[:WROTE]->(m);
MATCH (a:Person) UNWIND range(1, 10) AS i
MATCH (b:Person {id: (a.id * 17 + i * i * 37) % 2000}) WHERE a <> b CREATE (a)-[:KNOWS]->(b);
MATCH (a:Person), (b:Person {id: a.id + 1}) WHERE a.id < 5 CREATE (a)-[:MARRIED]->(b)
"""


@pytest.fixture(scope="session")
def network():
    """Large enough to be planned from statistics. Tests must leave it as it is."""
    with minigds.connect() as db:
        db.run_script(NETWORK)
        yield db


@pytest.fixture
def fired(monkeypatch):
    """The names of the rules that have changed a plan during the test."""
    names, apply = set(), optimiser._apply

    def watched(rule, root, planning):
        if (result := apply(rule, root, planning)) != root:
            names.add(rule.rewrite.__name__)
        return result

    monkeypatch.setattr(optimiser, "_apply", watched)
    return names
