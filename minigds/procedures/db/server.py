"""The procedures that Neo4j's clients call by themselves, to learn of the server."""

from __future__ import annotations

from minigds.engine.context import Context
from minigds.registry.procedure import Row, procedure

NEO4J_VERSION = "5.26.0"


@procedure("dbms.components", "", "name: String, versions: List of String, edition: String")
def components(context: Context) -> list[Row]:
    """The version of Neo4j that minigds stands in for."""
    return [{"name": "Neo4j Kernel", "versions": [NEO4J_VERSION], "edition": "community"}]


@procedure("db.ping", "", "success: Boolean")
def ping(context: Context) -> list[Row]:
    """Whether the database answers."""
    return [{"success": True}]


@procedure(
    "dbms.showCurrentUser", "", "username: String, roles: List of String, flags: List of String"
)
def current_user(context: Context) -> list[Row]:
    """The one user. As in Neo4j's Community edition, it has no roles."""
    return [{"username": "neo4j", "roles": None, "flags": []}]


@procedure("db.clearQueryCaches", "", "value: String")
def clear_query_caches(context: Context) -> list[Row]:
    """Forget the cached plans."""
    others = context.host.clear_plans() - 1  # this call's own does not count
    cleared = f"Query caches successfully cleared of {others} queries."
    return [{"value": cleared if others > 0 else "Query cache already empty."}]
