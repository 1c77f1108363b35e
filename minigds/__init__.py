"""Neo4j Graph Data Science without Neo4j: GDS's Cypher on a graph in one SQLite file."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from minigds.bolt.server import Server as Server
    from minigds.bolt.server import serve as serve
    from minigds.database import Database as Database
    from minigds.database import connect as connect
    from minigds.database import restore as restore
    from minigds.errors import Error as Error
    from minigds.extensions.algorithms import Graph as Graph
    from minigds.extensions.calling import Caller as Caller
    from minigds.result import Record as Record
    from minigds.result import Result as Result
    from minigds.transaction import Transaction as Transaction
    from minigds.values.entities import Node as Node
    from minigds.values.entities import Path as Path
    from minigds.values.entities import Relationship as Relationship

__version__ = "0.1.0"

# Loaded on first use, so that importing minigds costs nothing.
_MODULES = {
    "Caller": "extensions.calling",
    "Database": "database",
    "Error": "errors",
    "Graph": "extensions.algorithms",
    "Node": "values.entities",
    "Path": "values.entities",
    "Record": "result",
    "Relationship": "values.entities",
    "Result": "result",
    "Server": "bolt.server",
    "Transaction": "transaction",
    "connect": "database",
    "restore": "database",
    "serve": "bolt.server",
}
__all__ = list(_MODULES)
_MODULES["load_ipython_extension"] = "notebook"  # what `%load_ext minigds` looks for


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'minigds' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"minigds.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
