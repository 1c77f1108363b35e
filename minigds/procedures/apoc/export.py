"""`apoc.export.*`: each format, from each kind of source, to files or as a column."""

from __future__ import annotations

import contextlib
import functools
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any

from minigds.engine.context import Context
from minigds.errors import ArgumentError, ProcedureError
from minigds.exchange.destination import export_path, staged
from minigds.procedures.apoc.export_csv import CsvConfig, write_csv
from minigds.procedures.apoc.export_cypher import CypherConfig, write_cypher, write_schema
from minigds.procedures.apoc.export_graphml import GraphmlConfig, write_graphml
from minigds.procedures.apoc.export_json import JsonConfig, write_json
from minigds.procedures.apoc.export_source import ExportConfig, Pieces, Source
from minigds.procedures.apoc.import_graph import COUNT_COLUMNS, PROGRESS_COLUMNS
from minigds.registry.config import Details
from minigds.registry.procedure import Row, procedure
from minigds.values.types import Value

_SCRIPT_PARTS = {
    "": "cypherStatements",
    "nodes": "nodeStatements",
    "relationships": "relationshipStatements",
    "schema": "schemaStatements",
    "cleanup": "cleanupStatements",
}
_SCRIPT_COLUMNS = f"file: String, batches: Integer, {COUNT_COLUMNS}, " + ", ".join(
    f"{name}: Any" for name in _SCRIPT_PARTS.values()
)
_SOURCES = {
    "all": ("", "the whole graph"),
    "data": ("nodes: List of Node, rels: List of Relationship, ", "some nodes and relationships"),
    "graph": ("graph: Map, ", "the `nodes` and `relationships` of a map"),
    "query": ("statement: String, ", "what a statement returns"),
    "schema": ("", "the indexes and constraints"),
}
_BYTES_PER_CHARACTER = 4  # while the pieces of a text are joined


@dataclass(frozen=True)
class _Format:
    name: str
    title: str
    config: type[ExportConfig]
    write: Callable[[Source, Any], Pieces]

    @property
    def has_batches(self) -> bool:
        return self.name in ("csv", "cypher")

    def source(
        self, context: Context, kind: str, given: list[Value], config: ExportConfig
    ) -> Source:
        if kind in ("all", "schema"):
            return Source.of_database(context)
        if None in given:
            raise ProcedureError("What to export is null. Give a value.")
        if kind == "graph":
            given = [given[0].get("nodes"), given[0].get("relationships")]
        if kind != "query":
            return Source.of_lists(context, kind, *given)
        rows = context.host.execute(given[0], config.params, context, read_only=True)
        if self.name in ("csv", "json"):
            return Source(context, "statement", table=rows)
        return Source.of_entities_in(context, rows, config.nodes_of_relationships)

    def export(self, kind: str, context: Context, *arguments: Value) -> Iterator[Row]:
        *given, file, entries = arguments
        started, config = time.monotonic(), self.config.parse(entries)
        if file:
            export_path(file, context.settings.export_dir)  # to refuse before the work
        elif getattr(config, "bulk_import", False):
            raise ProcedureError("`bulkImport` writes several files. Name a file.")
        elif not (config.stream or config.stream_statements or self.name == "cypher"):
            raise ProcedureError(
                "There is nowhere to export to. Name a file, or add `stream: true`."
            )
        source = self.source(context, kind, given, config)
        write: Callable[[Source, Any], Pieces] = write_schema if kind == "schema" else self.write
        pieces = write(source, config)

        def progress(done: bool) -> Row:
            batches = -(-source.counts["rows"] // config.batch_size)
            return {
                "file": file or None,
                "source": str(source),
                "format": self.name,
                **source.counts,
                "time": int((time.monotonic() - started) * 1000),
                "batchSize": config.batch_size if self.has_batches else -1,
                "batches": max(batches, 1) if self.has_batches else int(not batches),
                "done": done,
            }

        if file:
            _write_files(context, file, pieces)
            yield progress(done=True)
            return
        texts: dict[str, list[str]] = {}
        size, full = 0, None
        for count, (part, text) in enumerate(pieces):
            if full is not None:
                yield {**full, "data": "".join(texts.pop(""))}
            texts.setdefault(part, []).append(text)
            context.reserve(size := size + _BYTES_PER_CHARACTER * len(text), "The streamed export")
            is_full = self.name == "csv" and count and not count % config.batch_size
            full = progress(done=False) if is_full else None
        columns = _SCRIPT_PARTS if self.name == "cypher" else {"": "data"}
        whole = {columns[part]: "".join(own) for part, own in (texts or {"": []}).items()}
        yield {**progress(done=True), **whole}


def _write_files(context: Context, file: str, pieces: Pieces) -> None:
    """A part's name goes before the extension. No file appears until all are written."""
    stem, extension = os.path.splitext(file)
    try:
        with contextlib.ExitStack() as drafts, contextlib.ExitStack() as opened:

            def begin(part: str) -> IO[str]:
                opened.close()
                name = f"{stem}.{part}{extension}" if part else file
                path = export_path(name, context.settings.export_dir)
                draft = drafts.enter_context(staged(path, False, True, context.host.path))
                return opened.enter_context(draft.open("w", encoding="utf-8", newline=""))

            current, stream = None, None
            for part, text in pieces:
                if stream is None or part != current:
                    current, stream = part, begin(part)
                stream.write(text)
            if stream is None:
                begin("")
    except OSError as error:
        raise ProcedureError(f"Cannot write {file}: {error.strerror or error}.") from None
    except ArgumentError as error:
        raise ProcedureError(error.reason) from None


def _declare(form: _Format, kind: str) -> None:
    leading, what = _SOURCES[kind]
    if (form.name, kind) == ("csv", "query"):
        leading = "query: String, "
    is_script = form.name == "cypher"
    file = "file: String" + ' = ""' * (is_script and kind != "graph")
    config = "config: Map" + " = {}" * (is_script or form.name == "json")
    procedure(
        f"apoc.export.{form.name}.{kind}",
        f"{leading}{file}, {config}",
        _SCRIPT_COLUMNS if is_script else PROGRESS_COLUMNS,
        description=f"Write {what} as {form.title}: to a file inside `export_dir`, or as a column.",
        details=Details(form.config),
    )(functools.partial(form.export, kind))


for _form in (
    _Format("csv", "CSV", CsvConfig, write_csv),
    _Format("json", "JSON", JsonConfig, write_json),
    _Format("graphml", "GraphML", GraphmlConfig, write_graphml),
    _Format("cypher", "a Cypher script", CypherConfig, write_cypher),
):
    for _kind in _SOURCES:
        if _kind != "schema" or _form.name == "cypher":
            _declare(_form, _kind)
