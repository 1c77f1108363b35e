"""The harness sees differences, and every difference that the tests allow is documented."""

import re
from pathlib import Path

import pytest

from tests.differential.graphs import random_graph, shrink
from tests.differential.harness import cases
from tests.differential.outcomes import difference

HERE = Path(__file__).parent


@pytest.mark.parametrize("seed", cases(recorded=2, live=12))
def test_both_hold_the_same_graph(twins, seed):
    twins.load(random_graph(seed))
    twins.check("MATCH (n) RETURN id(n), n")
    twins.check("MATCH ()-[r]->() RETURN r ORDER BY id(r)", ordered=True)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [(1, 1.0), (True, 1), ([1, 2], [2, 1]), ({"a": None}, {}), (1.0, 1.000001), (None, "None")],
)
def test_unequal_values_differ(theirs, ours):
    theirs, ours = ({"columns": ["x"], "rows": [[v]], "counters": {}} for v in (theirs, ours))
    assert difference(theirs, ours) and not difference(ours, ours)


def test_a_graph_shrinks_to_what_shows_the_difference():
    def has_loop(graph):
        return any(r.source == r.target for r in graph.relationships)

    small = shrink(random_graph(1, 60, loops=True), has_loop)
    assert (len(small.nodes), len(small.relationships)) == (1, 1)


def test_each_allowed_difference_is_listed():
    page = " ".join((HERE.parents[1] / "docs/compatibility.md").read_text("utf-8").split())
    code = "".join(file.read_text("utf-8") for file in HERE.rglob("*.py"))
    names = set(re.findall(r'\blisted\(\s*"([^"]+)"', code))
    assert [name for name in sorted(names) if f"**{name}" not in page] == []
