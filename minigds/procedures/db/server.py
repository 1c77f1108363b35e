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
