"""`apoc.load.csv`."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.errors import ProcedureError, did_you_mean, listing
from minigds.io.fields import Fields
from minigds.io.header import check_header, places_read
from minigds.io.quoting import Dialect
from minigds.io.reader import CsvReader
from minigds.io.sources import Source, UnavailableError, open_url
from minigds.procedures.apoc.options import names_in, one_of, read_options
from minigds.registry.procedure import Wanted, procedure
from minigds.values.types import Value, type_name
from minigds.values.vectors import (
    Constant,
    Lists,
    Maps,
    Plain,
    Primitives,
    Vector,
    rows_of,
    vector_of,
)

_DEFAULTS: dict[str, Value] = {
    "skip": 0,
    "limit": sys.maxsize,
    "header": True,
    "sep": ",",
    "quoteChar": '"',
    "escapeChar": "\\",
    "ignoreQuotations": False,
    "arraySep": ";",
    "ignore": [],
    "nullValues": [],
    "mapping": {},
    "results": ["map", "list"],
    "failOnError": True,
    "compression": "NONE",
}
_RESULTS: dict[str, Value] = {"list": [], "strings": [], "map": {}, "stringMap": {}}
_CHARACTER_NAMES = {"TAB": "\t", "\\t": "\t", "NONE": "", "\0": ""}
_CONVERSIONS = {
    "string": "toString",
    **dict.fromkeys(("int", "integer", "long", "short", "byte"), "toInteger"),
    **dict.fromkeys(("float", "double"), "toFloat"),
    **dict.fromkeys(("boolean", "bool"), "toBoolean"),
    **{name: name for name in ("date", "time", "localTime", "dateTime", "localDateTime")},
    "duration": "duration",
}


@dataclass(frozen=True)
class _Column:
    index: int
    name: str
    null_values: list[str]
    conversion: str = "toString"
    array_separator: str | None = None

    def values(self, texts: Vector, context: Context, source: Source) -> Vector:
        texts = _without(texts, self.null_values)
        if self.array_separator is None:
            return self._converted(texts, context, source)
        strings: list[str | None] = texts.to_list()
        lists = [text.split(self.array_separator) if text else [] for text in strings]
        items = _without(vector_of([item for own in lists for item in own]), self.null_values)
        offsets = np.cumsum([0, *map(len, lists)])
        return Lists(offsets, self._converted(items, context, source), texts.nulls())

    def _converted(self, texts: Vector, context: Context, source: Source) -> Vector:
        if self.conversion == "toString":
            return texts
        texts = _without(texts, [""])
        values = context.library.function(self.conversion).apply(context, [texts], len(texts))
        if (failed := texts.present() & ~values.present()).any():
            raise source.fault(
                f"{self.conversion}() cannot read '{texts.get(int(failed.argmax()))}' in the "
                f"column `{self.name}`. Correct it, or list it in `nullValues`."
            )
        return values


def _without(texts: Vector, null_values: list[str]) -> Vector:
    if not null_values:
        return texts
    nulls = np.fromiter(map(set(null_values).__contains__, texts.to_list()), bool, len(texts))
    return texts.masked(nulls) if nulls.any() else texts


@procedure(
    "apoc.load.csv",
    "urlOrBinary: String, config: Map = {}",
    "lineNo: Integer, list: List, strings: List of String, map: Map, stringMap: Map",
    lazy=True,
)
def load_csv(
    context: Context, url: str | None, config: dict[str, Value] | None, wanted: Wanted
) -> Iterator[Batch]:
    """The rows of a CSV file, each as a list and as a map. An empty field is an empty string."""
    options = read_options(config, _DEFAULTS)
    one_of("compression", options["compression"], ("NONE", "GZIP"))
    if url is None:
        raise ProcedureError("The URL is null. Name a file.")
    if min(options["skip"], options["limit"]) < 0:
        raise ProcedureError("`skip` and `limit` must not be negative.")
    with contextlib.ExitStack() as stack:
        try:
            source = stack.enter_context(open_url(url, context))
        except UnavailableError:
            if options["failOnError"]:
                raise
            yield Batch(1, {name: Plain([_RESULTS.get(name, 0)]) for name in wanted})
        else:
            yield from _load(context, source, options, wanted)


def _load(
    context: Context, source: Source, options: dict[str, Value], wanted: Wanted
) -> Iterator[Batch]:
    reader = CsvReader(source, dialect := _dialect(options), options["header"], context.job)
    results = {one_of("results", name, _RESULTS) for name in options["results"]} & wanted.keys()
    columns = _columns(reader.header, options, source)
    names = [column.name for column in columns]
    for name in results & {"map", "stringMap"} if reader.header else ():
        check_header(
            source.name, names, wanted[name].keys - set(options["ignore"]), dialect.separator
        )

    def result(name: str, rows: Fields) -> Vector:
        def values(column: _Column) -> Vector:
            texts = rows.column(column.index)
            if name in ("list", "map"):
                return column.values(texts, context, source)
            return _without(texts, options["nullValues"])

        if name in ("map", "stringMap"):
            indexes = places_read(names, wanted[name])
            return Maps({key: values(columns[index]) for key, index in indexes.items()}, len(rows))
        if not options["header"] or (
            not (options["mapping"] or options["ignore"]) and (rows.lengths == len(names)).all()
        ):
            lists = rows.lists()
            return Lists(lists.offsets, _without(lists.items, options["nullValues"]))
        return Plain(list(map(list, rows_of(list(map(values, columns)), len(rows)))))

    line, first, stop = 0, options["skip"], options["skip"] + options["limit"]
    for block in reader.read(Fields.keeping_empty):
        rows, start = block.slice(max(first - line, 0), stop - line), max(first, line)
        if size := len(rows):
            batch = Batch(size, {name: Constant(empty, size) for name, empty in _RESULTS.items()})
            batch.columns["lineNo"] = Primitives(np.arange(start, start + size))
            batch.columns.update({name: result(name, rows) for name in results})
            yield batch
        if (line := line + len(block)) >= stop:
            return


def _dialect(options: dict[str, Value]) -> Dialect:
    separator, quote, escape = (
        _CHARACTER_NAMES.get(options[key], str(options[key]))
        for key in ("sep", "quoteChar", "escapeChar")
    )
    if len(separator) != 1:
        raise ProcedureError("`sep` must be one character, or 'TAB'.")
    if max(len(quote.encode()), len(escape.encode())) > 1:
        raise ProcedureError("`quoteChar` and `escapeChar` must be one ASCII character, or 'NONE'.")
    return Dialect(
        separator, "" if options["ignoreQuotations"] else quote, "" if escape == quote else escape
    )


def _columns(header: list[str], options: dict[str, Value], source: Source) -> list[_Column]:
    """Those that are not ignored, under the names and types that the mapping gives them."""
    if not options["header"] and (options["mapping"] or options["ignore"]):
        raise ProcedureError("`mapping` and `ignore` name columns, so they need `header: true`.")
    for name in options["mapping"].keys() - set(header) if header else ():
        raise source.fault(
            f"`mapping` names the column `{name}`, but the header has {listing(header)}."
            + did_you_mean(name, header)
        )
    ignored, columns = names_in("ignore", options["ignore"]), []
    everywhere = names_in("nullValues", options["nullValues"])
    for index, name in enumerate(header):
        if not isinstance(given := options["mapping"].get(name, {}), dict):
            raise ProcedureError(f"The mapping of `{name}` must be a Map, not {type_name(given)}.")
        defaults = {"name": name, "type": "string", "array": False, "ignore": False}
        own = read_options(given, {**defaults, "arraySep": options["arraySep"], "nullValues": []})
        separator = _CHARACTER_NAMES.get(own["arraySep"], own["arraySep"])
        if not separator:
            raise ProcedureError("`arraySep` must not be empty.")
        if name not in ignored and not own["ignore"]:
            nulls = everywhere + names_in("nullValues", own["nullValues"])
            conversion = _CONVERSIONS[one_of("type", own["type"], _CONVERSIONS)]
            columns.append(
                _Column(index, own["name"], nulls, conversion, separator if own["array"] else None)
            )
    return columns
