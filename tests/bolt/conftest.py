import neo4j
import pytest

import minigds


@pytest.fixture
def server(db):
    with minigds.serve(db) as running:
        yield running


@pytest.fixture
def driver(server):
    with neo4j.GraphDatabase.driver(server.uri, auth=server.auth) as connected:
        yield connected
