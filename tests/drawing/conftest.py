import pytest

import minigds

AWKWARD = ["TexasA&M", "</script><img src=x onerror=document.title=1>", "$x$", "$\\bad{$", "<!--"]


@pytest.fixture
def awkward():
    return AWKWARD


@pytest.fixture
def towns(db):
    """Two triangles and a bridge. F has no position and no truth."""
    db.run(
        """
        UNWIND range(0, 5) AS i
        CREATE (:Town {
            name: ['A', 'B', 'C', 'D', 'E', 'F'][i], i: i, community: i / 3, score: i * 2.0,
            truth: ['x', 'x', 'y', 'y', 'y', null][i],
            long: [0, 10, 0, 20, 30, null][i], lat: [-5, -5, 5, 0, 0, null][i]})
        """
    )
    db.run(
        """
        UNWIND [[0, 1], [1, 2], [2, 0], [3, 4], [4, 5], [5, 3], [2, 3]] AS pair
        MATCH (a {i: pair[0]}), (b {i: pair[1]}) CREATE (a)-[:ROAD]->(b)
        """
    )
    return db


@pytest.fixture
def football(shared):
    with minigds.connect(import_dir=shared / "data") as db:
        db.run_script(
            """
            LOAD CSV WITH HEADERS FROM 'file:///football_teams.csv' AS row
            CREATE (:Team {name: row.team, conference: toInteger(row.conference)});
            LOAD CSV WITH HEADERS FROM 'file:///football_games.csv' AS row
            MATCH (a:Team {name: row.source}), (b:Team {name: row.target}) CREATE (a)-[:P]->(b);
            CALL gds.graph.project('g', 'Team', {P: {orientation: 'UNDIRECTED'}});
            CALL gds.louvain.write('g', {writeProperty: 'community'});
            """
        )
        yield db
