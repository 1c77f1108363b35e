"""The examples of the GDS manual that pass through the API pass over Bolt too."""

import importlib.util

import neo4j
import pytest

import minigds
from tests.test_conformance import LEFT_OUT


def difference_over_bolt(runner, case):
    with (
        minigds.connect() as db,
        minigds.serve(db) as server,
        neo4j.GraphDatabase.driver(server.uri, auth=server.auth) as driver,
        driver.session() as session,
    ):
        try:
            for statement in case["setup"]:
                session.run(statement).consume()
            result = session.run(case["query"])
            columns, rows = result.keys(), result.values()
        except neo4j.exceptions.Neo4jError as error:
            return error.message
    return runner.compare(case, list(columns), runner.plain(rows))


@pytest.mark.filterwarnings("ignore:`id` is deprecated")  # the cases name nodes by it
def test_the_manual(shared):
    folder = shared / "conformance"
    spec = importlib.util.spec_from_file_location("run_gds_manual", folder / "run_gds_manual.py")
    spec.loader.exec_module(runner := importlib.util.module_from_spec(spec))
    pages = runner.load_pages(folder / "gds-manual", [])
    cases = [
        case for page in pages if not any(word in page for word in LEFT_OUT) for case in pages[page]
    ]
    failures = [(case, reason) for case in cases if (reason := difference_over_bolt(runner, case))]
    assert len(cases) - len(failures) > 350
    only_over_bolt = [
        f"{case['id']}: {reason}" for case, reason in failures if not runner.run_case(minigds, case)
    ]
    assert not only_over_bolt, "\n".join(only_over_bolt)
