"""Finding the nodes and relationships inside paths, lists and maps."""

from __future__ import annotations

from minigds.engine.context import Context
from minigds.values.types import NodeRef, PathRef, RelationshipRef, Value
from minigds.values.vectors import Plain


def subgraph_in(context: Context, value: Value, with_ends: bool = False) -> dict[str, list[Value]]:
    """The distinct `nodes` and `relationships` anywhere in a value, in the order first met."""
    nodes: dict[int, Value] = {}
    relationships: dict[int, Value] = {}

    def search(value: Value) -> None:
        if isinstance(value, NodeRef | RelationshipRef):
            (nodes if isinstance(value, NodeRef) else relationships).setdefault(value.id, value)
        elif isinstance(value, PathRef):
            search([*value.nodes, *value.relationships])
        elif isinstance(value, list | dict):
            for item in context.job.watch(value.values() if isinstance(value, dict) else value):
                search(item)

    search(value)
    found = list(relationships.values())
    for end in ("startNode", "endNode") if with_ends and found else ():
        search(context.library.function(end).apply(context, [Plain(found)], len(found)).to_list())
    return {"nodes": list(nodes.values()), "relationships": found}
