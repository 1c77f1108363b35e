"""`apoc.load.csv`."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from minigds.engine.batch import Batch
from minigds.engine.context import Context
from minigds.engine.library import LIBRARY
from minigds.errors import ProcedureError, did_you_mean, listing
from minigds.io.fields import Fields
from minigds.io.header import check_header, places_read
from minigds.io.quoting import Dialect
from minigds.io.reader import CsvReader
from minigds.io.sources import Source, UnavailableError, open_url
from minigds.procedures.apoc.options import ApocConfig, SourceConfig, one_of
from minigds.registry.config import Details, option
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

_RESULTS: dict[str, Value] = {"list": [], "strings": [], "map": {}, "stringMap": {}}
CHARACTER_NAMES = {"TAB": "\t", "\\t": "\t", "NONE": "", "\0": ""}
CONVERSIONS = {
    "string": "toString",
    **dict.fromkeys(("int", "integer", "long", "short", "byte"), "toInteger"),
    **dict.fromkeys(("float", "double"), "toFloat"),
    **dict.fromkeys(("boolean", "bool"), "toBoolean"),
    **{name: name for name in ("date", "time", "localTime", "dateTime", "localDateTime")},
    "duration": "duration",
}


class CsvConfig(SourceConfig):
    skip: int = option(0, "How many rows to leave out.", min=0)
    limit: int = option(sys.maxsize, "The most rows to give.", min=0)
    header: bool = option(True, "Whether the first line names the columns.")
    sep: str = option(",", "The character between fields, or 'TAB'.")
    quote_char: str = option('"', "The character that quotes a field, or 'NONE'.")
    escape_char: str = option("\\", "The character that escapes a quote, or 'NONE'.")
    ignore_quotations: bool = option(False, "Read quotes as ordinary characters.")
    array_sep: str = option(";", "What separates the items of a list in a field.")
    ignore: list[str] = option([], "Columns to leave out.")
    null_values: list[str] = option([], "Texts that stand for null.")
    mapping: dict[str, Value] = option({}, "By column: its `name`, `type`, `array` and so on.")
    results: list[str] = option(["map", "list"], "The columns to fill.")


class _Mapping(ApocConfig):
    name: str | None = option(None, "")
    type: str = option("string", "", values=CONVERSIONS)
    array: bool = option(False, "")
    ignore: bool = option(False, "")
    array_sep: str | None = option(None, "")
    null_values: list[str] = option([], "")


@dataclass(frozen=True)
class Column:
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
        values = LIBRARY.function(self.conversion).apply(context, [texts], len(texts))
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
    details=Details(CsvConfig),
)
def load_csv(
    context: Context, url: str | None, config: dict[str, Value] | None, wanted: Wanted
) -> Iterator[Batch]:
    """The rows of a CSV file, each as a list and as a map. An empty field is an empty string."""
    options = CsvConfig.parse(config)
    if url is None:
        raise ProcedureError("The URL is null. Name a file.")
    with contextlib.ExitStack() as stack:
        try:
            source = stack.enter_context(open_url(url, context))
        except UnavailableError:
            if options.fail_on_error:
                raise
            yield Batch(1, {name: Plain([_RESULTS.get(name, 0)]) for name in wanted})
        else:
            yield from _load(context, source, options, wanted)


def _load(context: Context, source: Source, options: CsvConfig, wanted: Wanted) -> Iterator[Batch]:
    reader = CsvReader(source, dialect := _dialect(options), options.header, context.job)
    results = {one_of("results", name, _RESULTS) for name in options.results} & wanted.keys()
    columns = _columns(reader.header, options, source)
    names = [column.name for column in columns]
    for name in results & {"map", "stringMap"} if reader.header else ():
        check_header(source.name, names, wanted[name].keys - set(options.ignore), dialect.separator)

    def result(name: str, rows: Fields) -> Vector:
        def values(column: Column) -> Vector:
            texts = rows.column(column.index)
            if name in ("list", "map"):
                return column.values(texts, context, source)
            return _without(texts, options.null_values)

        if name in ("map", "stringMap"):
            indexes = places_read(names, wanted[name])
            return Maps({key: values(columns[index]) for key, index in indexes.items()}, len(rows))
        if not options.header or (
            not (options.mapping or options.ignore) and (rows.lengths == len(names)).all()
        ):
            lists = rows.lists()
            return Lists(lists.offsets, _without(lists.items, options.null_values))
        return Plain(list(map(list, rows_of(list(map(values, columns)), len(rows)))))

    line, first, stop = 0, options.skip, options.skip + options.limit
    for block in reader.read(Fields.keeping_empty):
        rows, start = block.slice(max(first - line, 0), stop - line), max(first, line)
        if size := len(rows):
            batch = Batch(size, {name: Constant(empty, size) for name, empty in _RESULTS.items()})
            batch.columns["lineNo"] = Primitives(np.arange(start, start + size))
            batch.columns.update({name: result(name, rows) for name in results})
            yield batch
        if (line := line + len(block)) >= stop:
            return


def _dialect(options: CsvConfig) -> Dialect:
    separator, quote, escape = (
        CHARACTER_NAMES.get(text, text)
        for text in (options.sep, options.quote_char, options.escape_char)
    )
    if len(separator) != 1:
        raise ProcedureError("`sep` must be one character, or 'TAB'.")
    if max(len(quote.encode()), len(escape.encode())) > 1:
        raise ProcedureError("`quoteChar` and `escapeChar` must be one ASCII character, or 'NONE'.")
    return Dialect(
        separator, "" if options.ignore_quotations else quote, "" if escape == quote else escape
    )


def _columns(header: list[str], options: CsvConfig, source: Source) -> list[Column]:
    """Those that are not ignored, under the names and types that the mapping gives them."""
    if not options.header and (options.mapping or options.ignore):
        raise ProcedureError("`mapping` and `ignore` name columns, so they need `header: true`.")
    for name in options.mapping.keys() - set(header) if header else ():
        raise source.fault(
            f"`mapping` names the column `{name}`, but the header has {listing(header)}."
            + did_you_mean(name, header)
        )
    columns = []
    for index, name in enumerate(header):
        if not isinstance(given := options.mapping.get(name, {}), dict):
            raise ProcedureError(f"The mapping of `{name}` must be a Map, not {type_name(given)}.")
        own = _Mapping.parse(given)
        separator = options.array_sep if own.array_sep is None else own.array_sep
        separator = CHARACTER_NAMES.get(separator, separator)
        if not separator:
            raise ProcedureError("`arraySep` must not be empty.")
        if name not in options.ignore and not own.ignore:
            nulls = options.null_values + own.null_values
            conversion = CONVERSIONS[own.type]
            columns.append(
                Column(
                    index,
                    name if own.name is None else own.name,
                    nulls,
                    conversion,
                    separator if own.array else None,
                )
            )
    return columns
