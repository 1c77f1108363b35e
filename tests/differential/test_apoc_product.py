"""Whether `apoc.agg.product` gives an integer or a float."""

import itertools


def test_the_type_of_a_product(twins):
    factors = [0, 1, -1, 2, 0.0, 1.0, -1.0, 2.0, 0.5, 1e7]
    lists = [own for n in (1, 2, 3) for own in itertools.combinations_with_replacement(factors, n)]
    twins.check(
        "UNWIND range(0, size($lists) - 1) AS i UNWIND $lists[i] AS v "
        "WITH i, apoc.agg.product(v) AS product RETURN $lists[i] AS factors, product ORDER BY i",
        {"lists": lists},
        ordered=True,
    )
