"""`apoc.meta.stats`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from minigds.engine.batch import integers
from minigds.engine.context import Context
from minigds.registry.procedure import Row, procedure
from minigds.store.state import NODES, SOURCES, TARGETS, TYPES
from minigds.values.arrays import Array, as_array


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
