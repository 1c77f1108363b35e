"""The common part of JSONPath: keys, indexes, slices, `*` and `..`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from minigds.errors import UnsupportedError
from minigds.values.types import Value

_STEP = re.compile(
    r"""(?P<deep>\.(?=\.))?
    (?: \.?\[\s* (?: (?P<index>-?\d{1,18}) | (?P<slice>(?:-?\d{1,18})?:(?:-?\d{1,18})?)
                   | (?P<quote>['"])(?P<quoted>(?:(?!(?P=quote)).)*)(?P=quote) | \* ) \s*\]
      | \.\* | \.(?P<key>[^.\[\]()]+)(?=[.\[]|$) )""",
    re.VERBOSE,
)


def select(document: Value, path: str | None) -> Value:
    """The value at a path, or null. A path that can match many values gives a list of them."""
    if not path:
        return document
    rest = path[1:] if path.startswith("$") else f".{path}"
    found, many = [document], False
    while rest:
        if (step := _STEP.match(rest)) is None:
            raise UnsupportedError(
                f"`{rest}` in a JSON path is not supported. Use keys, indexes, slices, `*` and "
                "`..`, and filter with WHERE."
            )
        if step["deep"]:
            found = [inner for value in found for inner in _descendants(value)]
        found = [child for value in found for child in _matches(value, step)]
        many |= bool(step["deep"]) or not (step["key"] or step["quote"] or step["index"])
        rest = rest[step.end() :]
    return found if many else next(iter(found), None)


def _matches(value: Value, step: re.Match[str]) -> list[Value]:
    if (key := step["key"] or step["quoted"]) is not None:
        return [value[key]] if isinstance(value, dict) and key in value else []
    items = value if isinstance(value, list) else []
    if step["index"]:
        return [items[index]] if -len(items) <= (index := int(step["index"])) < len(items) else []
    if step["slice"]:
        return items[slice(*(int(end) if end else None for end in step["slice"].split(":")))]
    return _children(value)


def _children(value: Value) -> list[Value]:
    return list(value.values()) if isinstance(value, dict) else value if type(value) is list else []


def _descendants(value: Value) -> Iterator[Value]:
    yield value
    for child in _children(value):
        yield from _descendants(child)
