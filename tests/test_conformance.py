"""Runs the openCypher TCK, both manuals' examples and GDS's test cases, through their runners."""

import importlib.util
import re
import subprocess
import sys

import pytest

import minigds

# Pipelines, GraphSAGE and the model catalog are unsupported, and a procedure here sees its own
# transaction's writes.
LEFT_OUT = ("pipeline", "model-catalog", "graph-sage", "transaction-handling")

# These examples print a result that their own projection cannot give. Each is paired with the
# change to its set-up that does give it.
AT_ODDS = {
    # The result lists Eve and Trumpet, whom the MATCH does not find.
    "node2vec/1": (
        "MATCH (source:Person)-[r:LIKES]->(target:Instrument)",
        "MATCH (source) OPTIONAL MATCH (source)-[r:LIKES]->(target)",
    ),
    # Its labels need Bridget before Alice, as those printed for label-propagation/2 do.
    "label-propagation/8": (
        "RETURN gds.graph.project",
        "WITH * ORDER BY source.name <> 'Bridget' RETURN gds.graph.project",
    ),
}


# The manual prints these column names in quotes, which no result has.
QUOTED_HEADERS = ["clauses/call/2", "clauses/call/3", "clauses/call/4"]
# These expect the iterations of GDS's approximate search, or a node that lacks a property.
APPROXIMATE_KNN = ["knn/6", "knn/7", "knn/9"]


def run(shared, runner, *arguments):
    command = [sys.executable, shared / "conformance" / runner, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def test_tck(shared):
    output = run(shared, "run_tck.py", "--timeout", "120")
    assert output.splitlines()[-1] == "3121 passed, 0 failed", output


def test_cypher_manual(shared):
    """Vector and full-text indexes are not supported."""
    pages = [path.stem for path in (shared / "conformance" / "cypher-manual").glob("*.json")]
    wanted = [page for page in pages if "semantic-indexes" not in page]
    output = run(shared, "run_cypher_manual.py", *wanted)
    failed = re.findall(r"^(?:DIFFERS|ERROR|MISSING|ACCEPTED|SETUP) \S+", output, re.MULTILINE)
    assert failed == [f"DIFFERS {name}" for name in QUOTED_HEADERS], output
    assert re.match(rf"\d{{3}} passed, {len(failed)} failed", output.splitlines()[-1]), output


def test_gds_tests(shared):
    output = run(shared, "run_gds_tests.py")
    assert re.findall(r"^FAIL (\S+):", output, re.MULTILINE) == APPROXIMATE_KNN, output
    assert output.splitlines()[-1] == "251 passed, 3 failed"


def test_gds_manual(shared):
    pages = [path.stem for path in (shared / "conformance" / "gds-manual").glob("*.json")]
    wanted = [page for page in pages if not any(word in page for word in LEFT_OUT)]
    output = run(shared, "run_gds_manual.py", "--timeout", "120", *wanted)
    assert set(re.findall(r"^FAIL (\S+):", output, re.MULTILINE)) == set(AT_ODDS), output
    assert output.splitlines()[-1] == "446 passed, 2 failed"


@pytest.mark.parametrize("name", AT_ODDS)
def test_an_example_at_odds_with_its_set_up_passes_once_that_is_mended(shared, name):
    folder = shared / "conformance"
    spec = importlib.util.spec_from_file_location("run_gds_manual", folder / "run_gds_manual.py")
    spec.loader.exec_module(runner := importlib.util.module_from_spec(spec))
    page = name.partition("/")[0]
    (case,) = (c for c in runner.load_pages(folder / "gds-manual", [page])[page] if c["id"] == name)
    case["setup"][-1] = case["setup"][-1].replace(*AT_ODDS[name])
    assert runner.run_case(minigds, case) is None
