"""`apoc.meta.stats`, `apoc.agg.statistics` and `apoc.math.round`."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from minigds.cypher.signatures import PURE
from minigds.engine.batch import integers
from minigds.engine.context import Context
from minigds.engine.library import pure_aggregator as aggregator
from minigds.engine.library import pure_function as function
from minigds.errors import ProcedureError
from minigds.registry.procedure import Row, procedure
from minigds.store.state import NODES, SOURCES, TARGETS, TYPES
from minigds.values.arrays import Array, as_array
from minigds.values.text import to_text
from minigds.values.types import Value, is_number


@procedure(
    "apoc.meta.stats",
    "",
    "labelCount: Integer, relTypeCount: Integer, propertyKeyCount: Integer, nodeCount: Integer, "
    "relCount: Integer, labels: Map, relTypes: Map, relTypesCount: Map, stats: Map",
)
def meta_stats(context: Context) -> Iterator[Row]:
    """Count the nodes by label, and the relationships by type and by the label at either end."""
    graph = context.graph
    labels = {name: count for name in graph.names("label") if (count := graph.label(name).count())}
    names, types, patterns = graph.type_names(), Counter[str](), Counter[str]()

    def by_type(codes: Array) -> dict[str, int]:
        return {names[code]: n for code, n in enumerate(np.bincount(codes).tolist()) if n}

    for ids in context.job.watch(graph.column(TYPES).scan(16 * context.settings.batch_size)):
        codes = integers(graph.column(TYPES).gather(ids))
        types.update(by_type(codes))
        for end, shape in ((SOURCES, "(:{0})-[:{1}]->()"), (TARGETS, "()-[:{1}]->(:{0})")):
            nodes = as_array(graph.ends(end, ids))
            for label in labels:
                context.job.check()
                counts = by_type(codes[graph.label(label).contains(nodes)])
                patterns.update({shape.format(label, name): n for name, n in counts.items()})
    stats = {
        "labelCount": len(labels),
        "relTypeCount": len(types),
        "propertyKeyCount": len(
            {*graph.names("node_property"), *graph.names("relationship_property")}
        ),
        "nodeCount": graph.column(NODES).count(),
        "relCount": types.total(),
        "labels": labels,
        "relTypes": {**{f"()-[:{name}]->()": n for name, n in types.items()}, **patterns},
    }
    yield {**stats, "relTypesCount": dict(types), "stats": stats}


@aggregator(
    "apoc.agg.statistics",
    "value: Number, percentiles: List of Float = [0.5,0.75,0.9,0.95,0.99]",
    "Map",
)
def statistics(values: list[Value], percentiles: Value = (0.5, 0.75, 0.9, 0.95, 0.99)) -> Row:
    """The count (`total`), extremes, mean, population deviation and percentiles.

    A percentile is the least value that at least that share of the values do not exceed.
    """
    if not all(is_number(share) and 0 <= share <= 1 for share in percentiles or ()):
        raise ProcedureError("Each percentile must be a number from 0 to 1.")
    if not values:
        return {"total": 0, "min": None, "minNonZero": None, "max": None, "mean": 0.0, "stdev": 0.0}
    ordered = np.sort(values)
    shares = list(map(float, percentiles or ()))
    ranks = (math.ceil(Fraction(repr(share)) * len(values)) for share in shares)  # 7% of 100 is 7
    quantiles = [ordered.item(max(rank, 1) - 1) for rank in ranks]
    with np.errstate(all="ignore"):
        mean, deviation = float(ordered.mean()), float(ordered.std())
    return {
        "total": len(values),
        "min": min(values),
        "minNonZero": next(map(float, ordered[ordered != 0]), None),
        "max": max(values),
        "mean": mean,
        "stdev": deviation,
        **dict(zip(map(to_text, shares), quantiles, strict=True)),
    }


@function(
    "apoc.math.round",
    'value: Float, precision: Integer = 0, mode: String = "HALF_UP"',
    "Float",
    uses_context=True,
    effects=PURE,
)
def math_round(context: Context, value: float, precision: int = 0, mode: str = "HALF_UP") -> Value:
    """`round`, with a precision of 0 and the mode HALF_UP unless they are given."""
    return context.library.function("round").definition(float(value), precision, mode)
