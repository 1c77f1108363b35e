"""Which names user code may take."""

from __future__ import annotations

from minigds.engine.library import Function, Library, Procedure
from minigds.errors import ArgumentError

# Cypher's own syntax is rewritten to these, or the planner reasons about what they give.
_RESERVED = """
    all any coalesce elementid endnode exists file head id keys labels last length linenumber nodes
    none normalize properties range reduce relationships reverse shortestpath allshortestpaths
    single size startnode tail tostringornull trim type point.distance point.withinbbox
    case distinct not
"""


def require_name(name: object) -> None:
    if not isinstance(name, str) or not all(part.isidentifier() for part in name.split(".")):
        raise ArgumentError(f'{name!r} is not a name. Give one as in `@db.function("my.name")`.')


def require_free(declared: Function | Procedure, built_ins: Library, override: bool) -> None:
    name = declared.name
    taken: object = built_ins.find_procedure(name)
    if isinstance(declared, Function):
        taken = own = built_ins.find_function(name)
        if name.lower() in _RESERVED.split() or (own is not None and own.aggregates):
            raise ArgumentError(
                f"`{name}` is part of Cypher itself, and cannot be replaced. Name it `my.{name}`."
            )
    if taken is not None and not override:
        raise ArgumentError(
            f"`{name}` is built in. Choose another name, or pass `override=True` to replace it "
            "in this database."
        )
