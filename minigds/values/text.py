"""Values as text: what `toString` gives, and Cypher literals."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Mapping

from minigds.values.entities import Node, Path, Relationship
from minigds.values.types import NodeRef, PathRef, RelationshipRef, Structured, Value

_STRING_ESCAPES = str.maketrans(
    {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "\t": "\\t"}
    | {chr(code): f"\\u{code:04X}" for code in [*range(9), 11, 12, *range(14, 32), 127]}
)
_TINIEST = {5e-324: "4.9E-324", 1e-323: "9.9E-324"}  # Java picks the nearest two digits


def float_text(value: float) -> str:
    """A float as Neo4j prints it: plain from 0.001 up to 10 million, with an exponent beyond."""
    if not math.isfinite(value):
        return "NaN" if value != value else "Infinity" if value > 0 else "-Infinity"
    if abs(value) in _TINIEST:
        return "-" * (value < 0) + _TINIEST[abs(value)]
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    number, _, exponent = repr(value).partition("e")
    if exponent:
        return f"{number if '.' in number else number + '.0'}E{int(exponent)}"
    whole, _, fraction = number.lstrip("-").partition(".")
    digits = (whole + fraction).lstrip("0")
    power = len(digits) - len(fraction) - 1
    return f"{'-' * (value < 0)}{digits[0]}.{digits[1:].rstrip('0') or 0}E{power}"


def to_text(value: Value) -> str:
    """What `toString` gives. Anything that it does not take is written as its literal."""
    if isinstance(value, str):
        return value
    return value.to_text() if isinstance(value, Structured) else literal(value)


def identifier(name: str) -> str:
    """A name as it must be typed in a query."""
    return name if name.isidentifier() else "`" + name.replace("`", "``") + "`"


def literal(value: Value) -> str:
    """A value as it is typed in a query or, for those that cannot be typed, shown in a shell."""
    match value:
        case None:
            return "null"
        case bool():
            return "true" if value else "false"
        case float():
            return float_text(value)
        case str():
            return f'"{value.translate(_STRING_ESCAPES)}"'
        case list() | bytes():
            return f"[{', '.join(map(literal, value))}]"
        case dict():
            return _map_literal(value)
        case Node():
            return f"({_entity_literal(sorted(value.labels), value)})"
        case Relationship():
            return f"[{_entity_literal([value.type], value)}]"
        case Path():
            return _path_literal(value)
        case NodeRef():
            return f"Node({value.id})"
        case RelationshipRef():
            return f"Relationship({value.id})"
        case PathRef():
            return f"Path({', '.join(str(node.id) for node in value.nodes)})"
    return str(value)


def _map_literal(entries: Mapping[str, Value]) -> str:
    return "{" + ", ".join(f"{identifier(k)}: {literal(v)}" for k, v in entries.items()) + "}"


def _entity_literal(names: Iterable[str], properties: Mapping[str, Value]) -> str:
    prefix = "".join(f":{identifier(name)}" for name in names)
    return f"{prefix} {_map_literal(properties)}".lstrip() if properties else prefix


def _path_literal(path: Path) -> str:
    parts = [literal(path.nodes[0])]
    for left, step, right in zip(path.nodes, path.relationships, path.nodes[1:], strict=False):
        arrow = "-{}->" if step.start_node.id == left.id else "<-{}-"
        parts += [arrow.format(literal(step)), literal(right)]
    return "".join(parts)


_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_SIGNED_NUMBER = re.compile(r"[-+]\d+(\.\d+)?([eE][-+]?\d+)?")


def escape_formula(cell: str) -> str:
    """With `'` in front, if a spreadsheet would run the text of a CSV cell as a formula."""
    return "'" + cell if _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell) else cell
