"""The common part of JSONPath: keys, indexes, slices, `*`, `..`, simple filters and `length()`."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterator

from minigds.errors import ProcedureError, UnsupportedError, listing
from minigds.procedures.apoc.json_reader import documents
from minigds.procedures.apoc.options import strings_in
from minigds.values.compare import compare, equals
from minigds.values.types import Value

_STEP = re.compile(
    r"""(?P<deep>\.(?=\.))?
    (?: \.?\[\s* (?: (?P<indexes>-?\d{1,18}(?:\s*,\s*-?\d{1,18})*)
                   | (?P<slice>(?:-?\d{1,18})?:(?:-?\d{1,18})?)
                   | (?P<quote>['"])(?P<quoted>(?:(?!(?P=quote)).)*)(?P=quote) | \*
                   | \?\(\s*@(?P<tested>[\w.]*)\s*
                     (?:(?P<sign>[=!<>]=|[<>])\s*(?P<bound>[\w.+-]+|'[^']*'|"[^"]*")\s*)?\) ) \s*\]
      | \.\* | (?P<length>\.(?:length|size)\(\)$) | \.(?P<key>[^.\[\]()\s]+)(?=[.\[]|$) )""",
    re.VERBOSE,
)
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_USUAL = ("SUPPRESS_EXCEPTIONS", "DEFAULT_PATH_LEAF_TO_NULL")
_OPTIONS = (*_USUAL, "ALWAYS_RETURN_LIST")


def select(document: Value, path: str | None, options: list[Value] | None = None) -> Value:
    """The value at a path, or null. A path that can match many values gives a list of them."""
    options = list(_USUAL) if options is None else options
    strings_in("`pathOptions`", options)
    if path and (unknown := [name for name in options if name not in _OPTIONS]):
        kind = (
            UnsupportedError
            if unknown[0] in ("AS_PATH_LIST", "REQUIRE_PROPERTIES")
            else ProcedureError
        )
        raise kind(f"The path option `{unknown[0]}` is not supported. Use {listing(_OPTIONS)}.")
    if not (path := (path or "").strip()):
        return document
    rest = path[1:] if path[0] in "$@" else f".{path}"
    found, many = [document], False
    while rest:
        if (step := _STEP.match(rest)) is None:
            raise (UnsupportedError if re.search(r"[(,]", rest) else ProcedureError)(
                f"`{rest}` in a JSON path is not supported. Use keys, indexes, slices, `*`, `..` "
                "and one comparison such as `[?(@.age > 3)]`, and filter further with WHERE."
            )
        if step["deep"]:
            found = [inner for value in found for inner in _descendants(value)]
        rest = rest[step.end() :]
        fills = not rest and "DEFAULT_PATH_LEAF_TO_NULL" in options
        found = [child for value in found for child in _matches(value, step, fills)]
        is_single = (
            step["key"] or step["quote"] or step["length"] or "," not in (step["indexes"] or ",")
        )
        many |= bool(step["deep"]) or not is_single
    if not (found or many or "SUPPRESS_EXCEPTIONS" in options):
        raise ProcedureError(f"No results for path: {path}")
    return found if many or "ALWAYS_RETURN_LIST" in options else next(iter(found), None)


def _matches(value: Value, step: re.Match[str], fills: bool) -> list[Value]:
    if (key := step["key"] or step["quoted"]) is not None:
        return [value.get(key)] if isinstance(value, dict) and (fills or key in value) else []
    if step["length"]:
        return [len(value) if isinstance(value, list | dict) else None]
    items = value if isinstance(value, list) else []
    if step["indexes"]:
        return [
            items[i] for i in map(int, step["indexes"].split(",")) if -len(items) <= i < len(items)
        ]
    if step["slice"]:
        return items[slice(*(int(end) if end else None for end in step["slice"].split(":")))]
    if step["tested"] is not None:
        return [item for item in ([value] if type(value) is dict else items) if _passes(item, step)]
    return _children(value)


def _passes(item: Value, step: re.Match[str]) -> bool:
    value = select(item, f"${step['tested']}")
    if not (sign := step["sign"]):
        return value is not None
    try:
        bound = next(documents(step["bound"]))
    except ValueError:
        raise ProcedureError(f"Put `{step['bound']}` in the JSON path in quotes.") from None
    if sign in _ORDERS:
        return (order := compare(value, bound)) is not None and _ORDERS[sign](order, 0)
    return bool(value is bound or equals(value, bound)) == (sign == "==")


def _children(value: Value) -> list[Value]:
    return list(value.values()) if isinstance(value, dict) else value if type(value) is list else []


def _descendants(value: Value) -> Iterator[Value]:
    yield value
    for child in _children(value):
        yield from _descendants(child)
