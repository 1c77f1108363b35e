"""Every operator, function and aggregate in the library, on values at the edges of their types."""

import functools
import itertools
import random

import pytest

from tests.differential.allowed_calls import allowed
from tests.differential.calls import by_family, calls_of, names
from tests.differential.edge_values import GRAPH
from tests.differential.harness import cases
from tests.differential.outcomes import difference

FAMILIES = by_family(names())
CALLS_IN_FORM = {"hidden": 4, "parameter": 1, "literal": 1}


@pytest.mark.parametrize("family", FAMILIES)
def test_every_function(family_twins, family):
    """A name that is declared later has no recorded answer, and fails until it is compared."""
    twins = family_twins
    twins.load(GRAPH)

    @functools.cache
    def value_of(literal):
        return twins.minigds.session.run(f"RETURN {literal}").single()[0]

    found = []
    for name, form, seed in itertools.product(FAMILIES[family], CALLS_IN_FORM, cases(1, live=2)):
        for call in calls_of(name, f"{form} {seed}", CALLS_IN_FORM[form]):
            twins.forget_history()
            theirs, ours = twins.ask(*call.written(form, value_of))
            if (how := difference(theirs, ours)) and not allowed(call, theirs, ours):
                found.append(f"{call.template.format(*call.arguments)}\n{how}")
    assert not found, "\n\n".join(found)


def test_phonetic_codes(twins):
    parts = (
        "a e i o u y ch gh sch c cc g gn gg h j l m n r s t th w z x b dg ph k mb er cz sc ti mc"
    )
    rng = random.Random(cases(1, live=1)[0])
    twins.check(
        "RETURN [w IN $words | [apoc.text.doubleMetaphone(w), apoc.text.phonetic(w)]]",
        {"words": ["".join(rng.choices(parts.split(), k=4)) + "a" for _ in range(400)]},
    )


@pytest.mark.parametrize("count", [1, 4, 10, 25, 100])
def test_the_rank_that_statistics_picks(twins, count):
    twins.check(
        "UNWIND range(1, $count) AS v RETURN apoc.agg.statistics(v, $shares) AS summary",
        {"count": count, "shares": [share / 100 for share in range(101)]},
    )
