"""Every operator, function and aggregate in the library, on values at the edges of their types."""

import functools

import pytest

from tests.differential.allowed_calls import allowed
from tests.differential.calls import calls_of, names
from tests.differential.edge_values import GRAPH
from tests.differential.harness import EXPLORING, cases
from tests.differential.outcomes import difference


@pytest.mark.parametrize("seed", cases(recorded=1, live=1))
@pytest.mark.parametrize(("form", "count"), [("hidden", 4), ("parameter", 1), ("literal", 1)])
def test_every_function(twins, form, count, seed):
    """A name that is declared later has no recorded answer, and fails until it is compared."""
    twins.load(GRAPH)

    @functools.cache
    def value_of(literal):
        return twins.minigds.session.run(f"RETURN {literal}").single()[0]

    found = []
    for name in names():
        for call in calls_of(name, f"{form} {seed}", count * (2 if EXPLORING else 1)):
            theirs, ours = twins.ask(*call.written(form, value_of))
            if (how := difference(theirs, ours)) and not allowed(call, theirs, ours):
                found.append(f"{call.template.format(*call.arguments)}\n{how}")
    assert not found, "\n\n".join(found)


@pytest.mark.parametrize("count", [1, 4, 10, 25, 100])
def test_the_rank_that_statistics_picks(twins, count):
    twins.check(
        "UNWIND range(1, $count) AS v RETURN apoc.agg.statistics(v, $shares) AS summary",
        {"count": count, "shares": [share / 100 for share in range(101)]},
    )
