"""What `apoc.import.*` shares: adding nodes and relationships in bulk, and reporting them."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Iterator, Mapping, Sequence

from minigds.engine.context import Context
from minigds.errors import (
    ArgumentError,
    CypherSyntaxError,
    CypherTypeError,
    ExternalResourceError,
    ProcedureError,
)
from minigds.exchange.importer import set_present
from minigds.exchange.table import require_name
from minigds.exchange.whole import rows_by_label
from minigds.procedures.apoc.options import ApocConfig
from minigds.registry.config import option
from minigds.registry.procedure import Row
from minigds.store.state import Kind
from minigds.values.arrays import Array, as_array, as_list
from minigds.values.types import Value
from minigds.values.vectors import Vector, vector_of

COUNT_COLUMNS = (
    "source: String, format: String, nodes: Integer, relationships: Integer, properties: Integer, "
    "time: Integer, rows: Integer, batchSize: Integer"
)
PROGRESS_COLUMNS = f"file: String, {COUNT_COLUMNS}, batches: Integer, done: Boolean, data: Any"
ONE_TRANSACTION = "Has no effect: an import is all or nothing."
Properties = Mapping[str, Vector] | Sequence[Mapping[str, Value]]
"""A vector for each key, or a map for each entity."""


class ImportConfig(ApocConfig):
    batch_size: int = option(2000, ONE_TRANSACTION)
    compression: str = option("NONE", "Has no effect: gzip is recognised.", values=["NONE", "GZIP"])


class GraphImport:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.counts = dict.fromkeys(("nodes", "relationships", "properties", "rows"), 0)
        self._started = time.monotonic()

    def add_nodes(self, labels: Sequence[Sequence[str]], properties: Properties) -> list[int]:
        graph = self.context.graph
        ids = as_array(graph.create_nodes(len(labels)))
        for label, rows in rows_by_label([dict.fromkeys(own) for own in labels]).items():
            graph.set_label(require_name(label, "label"), ids[rows])
        self._set("node_property", ids, properties)
        self.counts["nodes"] += len(ids)
        return as_list(ids)

    def add_relationships(
        self, types: Sequence[str], sources: list[int], targets: list[int], properties: Properties
    ) -> None:
        graph, ends = self.context.graph, (as_array(sources), as_array(targets))
        ids = as_array(graph.reserve_relationships(len(types)))
        for name, rows in rows_by_label([(own,) for own in types]).items():
            graph.create_relationships(
                ids[rows], require_name(name, "type"), ends[0][rows], ends[1][rows]
            )
        self._set("relationship_property", ids, properties)
        self.counts["relationships"] += len(ids)

    def _set(self, kind: Kind, ids: Array, properties: Properties) -> None:
        self.context.job.check()
        if isinstance(properties, Mapping):
            columns = [(key, ids, values) for key, values in properties.items()]
        else:
            columns = [
                (key, ids[rows], vector_of([properties[row][key] for row in rows.tolist()]))
                for key, rows in rows_by_label(properties).items()
            ]
        for key, own, values in columns:
            set_present(self.context.graph, kind, require_name(key, "property key"), own, values)

    def progress(self, file: str, format_name: str) -> Row:
        return {
            "file": file,
            "source": "file",
            "format": format_name,
            **self.counts,
            "time": int((time.monotonic() - self._started) * 1000),
            "batchSize": -1,
            "batches": 0,
            "done": True,
        }


@contextlib.contextmanager
def importing(context: Context, *files: Value) -> Iterator[GraphImport]:
    """Whatever is wrong with a file fails with the code of a procedure, as in APOC."""
    if not all(isinstance(file, str) for file in files):
        raise ProcedureError("Name the file to import with a String. Binary data is not supported.")
    try:
        yield GraphImport(context)
    except (ArgumentError, CypherSyntaxError, CypherTypeError, ExternalResourceError) as error:
        raise ProcedureError(error.reason) from None
