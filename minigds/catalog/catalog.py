"""The catalog of named projections, whose changes commit or roll back with their transaction."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TypeAlias

from minigds.catalog.projection import Projection
from minigds.errors import ProcedureError, did_you_mean

Graphs: TypeAlias = dict[str, Projection]


class Catalog:
    def __init__(self) -> None:
        self.graphs: Graphs = {}  # replaced, never changed
        self.committing = threading.Lock()


class CatalogTransaction:
    """Keeps its changes as functions, and applies them again to the latest catalog on commit.

    So two transactions that each add a property to one graph both keep it.
    """

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._changes: list[Callable[[Graphs], None]] = []
        self._own: Graphs | None = None
        self._saved: tuple[int, Graphs | None] = (0, None)

    @property
    def graphs(self) -> Graphs:
        return self._catalog.graphs if self._own is None else self._own

    def get(self, name: str) -> Projection:
        return _lookup(self.graphs, name)

    def require_free(self, name: str) -> None:
        _require_free(self.graphs, name)

    def add(self, projection: Projection) -> None:
        def add(graphs: Graphs) -> None:
            _require_free(graphs, projection.name)
            graphs[projection.name] = projection

        self._apply(add)

    def update(self, projection: Projection, change: Callable[[Projection], Projection]) -> None:
        def update(graphs: Graphs) -> None:
            current = _lookup(graphs, projection.name)
            if current.nodes is not projection.nodes:
                raise ProcedureError(f"Graph `{current.name}` was replaced meanwhile. Try again.")
            graphs[current.name] = change(current)

        self._apply(update)

    def drop(self, projection: Projection) -> None:
        def drop(graphs: Graphs) -> None:
            if (current := graphs.get(projection.name)) and current.nodes is projection.nodes:
                del graphs[projection.name]

        self._apply(drop)

    def _apply(self, change: Callable[[Graphs], None]) -> None:
        graphs = dict(self.graphs)
        change(graphs)
        self._own = graphs
        self._changes.append(change)

    def finish_statement(self) -> None:
        self._saved = len(self._changes), self._own

    def undo_statement(self) -> None:
        count, self._own = self._saved
        del self._changes[count:]

    def commit(self, commit_store: Callable[[Callable[[], None]], None]) -> None:
        """Commit both the store and the catalog, or neither. The store calls back if it does."""
        if not self._changes:
            commit_store(lambda: None)
            return
        with self._catalog.committing:
            graphs = dict(self._catalog.graphs)
            for change in self._changes:
                change(graphs)
            commit_store(lambda: setattr(self._catalog, "graphs", graphs))


def trimmed(name: str | None) -> str:
    """The name to look a graph up by."""
    if not name or name.isspace():
        raise ProcedureError("`graphName` can not be null or blank. Give the name of a graph.")
    return name.strip()


def _lookup(graphs: Graphs, name: str) -> Projection:
    if (name := trimmed(name)) not in graphs:
        hint = did_you_mean(name, graphs) or (
            " Project it first: projections live in memory, and end when the database is closed."
        )
        raise ProcedureError(f"Graph with name `{name}` does not exist on database `neo4j`.{hint}")
    return graphs[name]


def _require_free(graphs: Graphs, name: str) -> None:
    if name != trimmed(name):
        raise ProcedureError(
            f"`graphName` must not end or begin with whitespace characters, but got `{name}`."
        )
    if name in graphs:
        raise ProcedureError(
            f"A graph with name '{name}' already exists. Choose another name, "
            "or drop it with gds.graph.drop."
        )
