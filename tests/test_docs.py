"""Every example in the README and the docs runs, each page in a folder of its own."""

import re
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from IPython.core.interactiveshell import InteractiveShell

import minigds

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(sh|python|cypher)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# `make clients` runs testing.md, whose examples need the GDS client. The blocks of procedures.md
# are signatures.
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))
    if page.name not in ("testing.md", "procedures.md") and BLOCK.search(page.read_text("utf-8"))
]
FILES = {
    "games.csv": "source,target\nA,B\nB,C\nC,A\nC,D\n",
    "people.csv": "id,name\n1,Ann\n2,Bo\n",
    "knows.csv": "source;target;weight\n1;2;0.5\n",
    "communities.cypher": "MATCH (c:city {name: $city}) RETURN c.name",
}
GRAPH = """
CREATE (:Town {size: 1})-[:ROAD {km: 9}]->(:Town {size: 2}),
       (:city {name: 'Goa'})-[:flight]->(:city);
CALL gds.graph.project('airline', 'city', {flight: {orientation: 'UNDIRECTED'}});
CALL gds.graph.project('my-projection', 'Town', {ROAD: {properties: {weight: {property: 'km'}}}});
"""
# CI runs make and pip itself, and has no Neo4j.
SHELL = """set -e
minigds() { "$0" -m minigds "$@"; }
make() { :; }; pip() { :; }; cypher-shell() { :; }
"""


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """An IPython that has the variables, and a folder that has the files, which pages assume."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / ".ipython"))
    for name, text in FILES.items():
        Path(name).write_text(text)
    emails = pd.DataFrame({"source": ["a@example.org"], "target": ["b@example.org"]})
    people = pd.DataFrame({"email": ["a@example.org", "b@example.org"]})
    with minigds.connect("flights.db") as db:
        db.run_script(GRAPH)
        names = {"people": people, "knows": emails, "edges": emails, "graph": nx.path_graph(3)}
        yield InteractiveShell.instance(user_ns={"db": db, **names})
    InteractiveShell.clear_instance()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, notebook):
    db = notebook.user_ns["db"]
    if page.name == "moving-on.md":
        minigds.connect("social.db").close()
    for language, code in BLOCK.findall(page.read_text("utf-8")):
        if language == "sh":
            command = ["bash", "-c", SHELL + code, sys.executable]
            done = subprocess.run(command, capture_output=True, text=True, input="")
            assert done.returncode == 0, code + done.stderr
        elif language == "cypher" and not code.startswith("%%"):
            assert db.run_script(code)
        elif "graphframes" not in code:  # which needs Spark
            notebook.run_cell(code).raise_error()


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *(ROOT / "docs").glob("*.md")], ids=lambda page: page.name
)
def test_links_and_module_names_lead_somewhere(page):
    text = page.read_text("utf-8")
    targets = re.findall(r"\]\(([\w./-]+\.\w+)[#)]", text)
    assert [target for target in targets if not (page.parent / target).exists()] == []
    modules = [
        f"/{path.relative_to(ROOT).as_posix()}"
        for folder in ("minigds", "tests", "benchmarks")
        for path in (ROOT / folder).rglob("*.py")
    ]
    for name in re.findall(r"`([\w/]+\.py)`", text):
        assert any(module.endswith(f"/{name}") for module in modules), name
