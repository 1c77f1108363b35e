"""A `minigds serve` process, and whichever GDS client this environment holds."""

import contextlib
import os
import re
import subprocess
from importlib.metadata import version
from pathlib import Path

import neo4j
import pytest
from graphdatascience import GraphDataScience

ROOT = Path(__file__).parents[2]
CLIENT = int(version("graphdatascience").partition(".")[0])
AUTH = ("neo4j", "for-these-tests")

collect_ignore = ["test_client_2.py" if CLIENT == 1 else "test_client_1.py"]

# Two triangles, joined by Cy and Di.
PEOPLE = """
UNWIND range(0, 5) AS i
CREATE (:Person {name: ['Al', 'Bo', 'Cy', 'Di', 'Ed', 'Flo'][i], team: i / 3, age: 20.0 + i,
                 place: [1.0 + i / 3 * 9, 1.0 + i], flags: [i % 2, i / 3, 1]})
WITH collect(i) AS made
UNWIND [['Al', 'Bo'], ['Al', 'Cy'], ['Bo', 'Cy'], ['Cy', 'Di'], ['Di', 'Ed'], ['Di', 'Flo'],
        ['Ed', 'Flo']] AS pair
MATCH (a:Person {name: pair[0]}), (b:Person {name: pair[1]})
CREATE (a)-[:KNOWS {weight: b.age - a.age}]->(b)
"""


@contextlib.contextmanager
def serving(*arguments):
    python = os.environ.get("MINIGDS_PYTHON", ROOT / ".venv" / "bin" / "python")
    command = [python, "-m", "minigds", "serve", "--port", "0", *arguments]
    environment = {**os.environ, "MINIGDS_PASSWORD": AUTH[1]}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.search(r"bolt://\S+", process.stdout.readline())[0]
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def uri():
    with serving() as address:
        yield address


@pytest.fixture(scope="session")
def driver(uri):
    with neo4j.GraphDatabase.driver(uri, auth=AUTH) as connected:
        yield connected


@pytest.fixture(scope="session")
def client(uri):
    with GraphDataScience(uri, auth=AUTH) as connected:
        yield connected


@pytest.fixture
def gds(client, driver):
    """The client, on a database that holds PEOPLE and no projection."""
    driver.execute_query(
        "CALL gds.graph.list() YIELD graphName AS name "
        "CALL gds.graph.drop(name) YIELD graphName RETURN graphName"
    )
    driver.execute_query("MATCH (n) DETACH DELETE n")
    driver.execute_query(PEOPLE)
    return client


@pytest.fixture
def ids(gds, driver):
    return dict(map(tuple, driver.execute_query("MATCH (p) RETURN p.name, id(p)").records))


@pytest.fixture
def project(gds):
    """Projects PEOPLE, with all their numbers."""

    def native(name="people", orientation="NATURAL"):
        call = gds.graph.project if CLIENT == 1 else gds.graph.project.native
        nodes = {"Person": {"properties": ["team", "age", "place", "flags"]}}
        links = {"KNOWS": {"properties": "weight", "orientation": orientation}}
        graph, _ = call(name, nodes, links)
        return graph

    return native
