"""The operator for `LOAD CSV`."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from minigds.engine.batch import Batch, Stream
from minigds.engine.compiler import Compiler, Operator, compiles
from minigds.engine.context import Context
from minigds.io.fields import Fields
from minigds.io.header import check_header, places_read
from minigds.io.quoting import Dialect
from minigds.io.reader import CsvReader
from minigds.io.sources import open_url
from minigds.planner import plan as p
from minigds.values.types import type_mismatch
from minigds.values.vectors import Constant, Primitives


@compiles(p.LoadCsv)
def _load_csv(step: p.LoadCsv, compiler: Compiler) -> Operator:
    url_of, unread = compiler.expression(step.url), compiler.unread

    def run(stream: Stream, context: Context) -> Stream:
        for batch in stream:
            for row in batch.single_rows():
                if not isinstance(url := url_of(row, context).get(0), str):
                    raise type_mismatch("LOAD CSV", "a String", url)
                for loaded in _load(step, url, context):
                    for piece in loaded.pieces(context.settings.batch_size):
                        result = row.take(np.broadcast_to(0, piece.size), unread)
                        result.columns.update(piece.columns)
                        yield result

    return run


def _load(step: p.LoadCsv, url: str, context: Context) -> Iterator[Batch]:
    with open_url(url, context) as source:
        reader = CsvReader(source, Dialect(step.separator), step.headers, context.job)
        if reader.header:
            check_header(source.name, reader.header, step.use.keys, step.separator)
        indexes = places_read(reader.header, step.use)
        as_lists = not step.headers and (step.use.whole or bool(step.use.keys))

        def build(rows: Fields) -> Batch:
            return Batch(len(rows), {step.row: rows.lists() if as_lists else rows.maps(indexes)})

        line = 2 if step.headers else 1
        for batch in reader.read(build):
            if step.line_number:
                batch.columns[step.line_number] = Primitives(np.arange(line, line + batch.size))
            if step.file:
                batch.columns[step.file] = Constant(source.location, batch.size)
            line += batch.size
            yield batch
