"""`apoc.load.json`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.errors import ProcedureError
from minigds.io.sources import Source, UnavailableError, open_url
from minigds.procedures.apoc.json_path import select
from minigds.procedures.apoc.json_reader import documents
from minigds.procedures.apoc.options import SourceConfig
from minigds.registry.config import Details
from minigds.registry.procedure import procedure
from minigds.values.text import to_text
from minigds.values.types import Value
from minigds.values.vectors import vector_of

_BYTES_PER_JSON_BYTE = 16  # as Python objects, while they are checked and copied
_PATH_AND_CONFIG = 'path: String = "", config: Map = {}'


@procedure(
    "apoc.load.json",
    f"urlOrKeyOrBinary: String, {_PATH_AND_CONFIG}",
    "value: Map",
    details=Details(SourceConfig),
)
def load_json(context: Context, url: Value, path: Value, config: Value) -> Iterator[Batch]:
    """The objects in a file of JSON or JSON Lines, or those at a JSON path in it.

    A list of objects gives a row for each. Any other list gives one row, `{result: list}`.
    """
    return load_json_params(context, url, None, None, path, config)


@procedure(
    "apoc.load.jsonParams",
    f"urlOrKeyOrBinary: String, headers: Map, payload: String, {_PATH_AND_CONFIG}",
    "value: Map",
    details=Details(SourceConfig),
)
def load_json_params(
    context: Context, url: Value, headers: Value, payload: Value, path: Value, config: Value
) -> Iterator[Batch]:
    """`apoc.load.json` with HTTP headers, of which `method` names the method, and a body."""
    options = SourceConfig.parse(config)
    if url is None:
        raise ProcedureError("The URL is null. Name a file.")
    sent = {name: to_text(value) for name, value in (headers or {}).items() if value is not None}
    maps: list[Value] = []
    with (
        contextlib.suppress(*() if options.fail_on_error else (UnavailableError,)),
        open_url(url, context, sent, payload) as source,
    ):
        maps = [row for whole in _documents(source, context) for row in _rows(select(whole, path))]
    yield Batch(len(maps), {"value": vector_of(maps)})


def _documents(source: Source, context: Context) -> Iterator[Value]:
    data = bytearray()
    while more := source.read(1 << 20):
        data += more
        context.reserve(_BYTES_PER_JSON_BYTE * len(data), f"Loading '{source.name}'")
        context.job.check()
    try:
        yield from context.job.watch(documents(data.decode("utf-8-sig")))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise source.fault(f"line {line} is not UTF-8 text. Save the file as UTF-8.") from None
    except ValueError as error:
        raise source.fault(f"it is not valid JSON. {error}. Correct it there.") from None


def _rows(value: Value) -> list[Value]:
    if isinstance(value, list):
        return value if all(isinstance(item, dict) for item in value) else [{"result": value}]
    return [] if value is None else [value if isinstance(value, dict) else {"result": value}]
