"""Finding nodes by their keys. The key 7 and the key "7" are the same; "007" is another."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from minigds.errors import Error
from minigds.exchange.table import OWN_ID, Options, Table
from minigds.store.graph import Graph
from minigds.store.indexes.index import build_index
from minigds.store.state import NODES
from minigds.values.arrays import NO_ROWS, Array, arrow_array, arrow_strings, numpy_values
from minigds.values.concat import concat
from minigds.values.grouping import group_rows
from minigds.values.text import identifier, literal, to_text
from minigds.values.types import Value
from minigds.values.vectors import Primitives, Strings, Vector, arrays_of

_PROBES_AT_ONCE = 1 << 16  # their scratch arrays fit the cache
_EXACT_FLOATS = 2**53
_SAMPLED_KEYS = 1000
_WHOLE = r"^(0|-?[1-9]\d{0,14})(\.0+)?$"
_NO_KEYS = {
    r"NA|[Nn]/[Aa]|n\.a\.|<NA>|#[A-Z/0]+[!?]|#N/A|NULL|[Nn]ull|None|NONE|NaN|nan|NaT|\\N|undefined"
    r"|none|nil|NAN|-nan|N\.A\.?|#NA"
    r"|[Uu]nknown|UNKNOWN|missing|\((blank|null)\)|[-?.\x{2013}\x{2014}]|--|\s*": (
        "which usually stands for no value. Remove such rows"
    ),
    r"-?\d([.,]\d+)?[eE]\+\d+|-?\d\.\d+E\d\d": (
        "a number that has lost its last digits, so different nodes may share it. Save the keys "
        "with all their digits"
    ),
    r"[#%](\s.*)?": "which looks like a comment. Remove the line",
}


def key_vector(values: Vector) -> Primitives | Strings:
    """Values with no nulls, as integers or as text. pandas turns integers into floats readily."""
    values = arrays_of(values)
    if isinstance(values, Strings) or (isinstance(values, Primitives) and values.kind == "i"):
        return values
    keys = list(map(_whole, values.to_list()))
    if all(type(key) is int for key in keys):
        return Primitives(np.array(keys, np.int64))
    return Strings(arrow_strings(list(map(to_text, keys))))


def _whole(value: Value) -> Value:
    is_whole = type(value) is float and value.is_integer() and abs(value) <= _EXACT_FLOATS
    return int(value) if is_whole else value


def same_type(*keys: Vector) -> list[Vector]:
    """The vectors in one type, so that they compare: text, if any of them is text."""
    if not any(isinstance(vector, Strings) and len(vector) for vector in keys):
        return list(keys)
    return [Strings(_texts(v)) if isinstance(v, Primitives) else v for v in keys]


def table_keys(table: Table, column: str) -> Vector:
    keys = table.keys(column)
    if (missing := keys.nulls()) is not None and missing.any():
        raise table.fault(
            int(missing.argmax()),
            f"has no value in the column `{column}`, which identifies a node. Fill it in, or "
            "remove the row.",
        )
    return key_vector(keys)


def whole_numbers(texts: Strings) -> Vector:
    """Integers if every text is whole. pandas writes 2 as `2.0` in a column that has a null."""
    for part in (texts.array[:_SAMPLED_KEYS], texts.array):
        if not pc.all(pc.match_substring_regex(part, _WHOLE)).as_py():
            return texts
    integers = pc.replace_substring_regex(texts.array, _WHOLE, r"\1").cast(pa.int64())
    return Primitives(numpy_values(integers), texts.nulls())


def are_numbers(keys: Vector) -> bool:
    """Whether most keys are integers. Those match unrelated nodes by chance; names seldom do."""
    sample = keys.slice(0, _SAMPLED_KEYS).to_list()
    return 2 * sum(str(key).lstrip("-").isdecimal() for key in sample) > len(sample)


def check_new_keys(
    new: Vector, old: Vector, table: Table, columns: dict[str, Vector], options: Options
) -> None:
    """Refuse to make a node of a gap, of a rounded number, or of `2.0` beside `2`."""
    doubted = {c: keys for c, keys in columns.items() if not table.is_among(c, options.text)}

    def refuse(suspects: pa.Array, problem: str) -> None:
        for column, keys in doubted.items() if len(suspects) else ():
            if (found := numpy_values(pc.is_in(_texts(keys), suspects))).any():
                raise fault(column, int(found.argmax()), problem)

    def fault(column: str, row: int, problem: str) -> Error:
        return table.fault(
            row,
            f"has {literal(columns[column].get(row))} in the column `{column}`, {problem}, or "
            f"take the keys as they are written with {options.flag('text', column)}.",
        )

    if isinstance(new, Strings):
        odd = _matching(new.array, "|".join(_NO_KEYS))
        for pattern, problem in _NO_KEYS.items():
            refuse(_matching(odd, pattern), problem)
        if are_numbers(new):
            words = _matching(new.array, r"\D+")
            refuse(words, "where the other keys are numbers. Correct or remove such rows")
    has_text = isinstance(new, Strings) or isinstance(old, Strings)
    if len(new) and has_text and len(doubted) == len(columns):
        every = _texts(concat(same_type(*filter(len, (new, old)))).typed())
        pointed = _matching(every, r"-?\d+[.,]0+")
        if len(pointed):
            bare = pc.replace_substring_regex(pointed, r"[.,]0+$", "")
            twice = pc.is_in(bare, every)
            problem = "and the same number is a key in another spelling. Write it in one way"
            for spelling in (pointed.filter(twice), bare.filter(twice)):
                refuse(spelling.filter(pc.is_in(spelling, _texts(new))), problem)


def _matching(texts: pa.Array, pattern: str) -> pa.Array:
    return texts.filter(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def _texts(keys: Vector) -> pa.Array:
    keys = key_vector(keys)
    return (
        keys.array if isinstance(keys, Strings) else arrow_array(keys.raw).cast(pa.large_string())
    )


def first_repeat(keys: Vector) -> tuple[int, int] | None:
    """The first duplicate key, as the rows of its first and second occurrence."""
    groups = group_rows([keys], len(keys))
    if groups.count >= len(keys):
        return None
    row = int((groups.firsts[groups.codes] != np.arange(len(keys))).argmax())
    return int(groups.firsts[groups.codes[row]]), row


def lookalike_note(keys: Vector) -> list[str]:
    """Distinct keys that may be one name typed in two ways."""
    if not isinstance(keys, Strings):
        return []
    plain = pc.utf8_lower(pc.utf8_normalize(keys.array, "NFKC"))
    plain = pc.replace_substring_regex(plain, r"\.$|\s", "")
    if (repeat := first_repeat(Strings(plain))) is None:
        return []
    first, second = (literal(keys.get(row)) for row in repeat)
    return [
        f"{first} and {second} look alike, but are two nodes. If they are one, spell it one way."
    ]


@dataclass(frozen=True, eq=False)
class IdSpace:
    """A lookup from key to node, for one label and one property, such as `Person.id`."""

    label: str
    key: str
    ids: Array
    keys: Vector

    @classmethod
    def stored(cls, graph: Graph, label: str, key: str) -> IdSpace:
        """With no label, all nodes."""
        ids = (graph.label(label) if label else graph.column(NODES)).between().ids()
        if key == OWN_ID:
            return cls(label, key, ids, Primitives(ids))
        column = graph.column(("node_property", key))
        ids = ids[column.contains(ids)]
        return cls(label, key, ids, key_vector(column.gather(ids)))

    def __str__(self) -> str:
        key = self.key if self.key == OWN_ID else identifier(self.key)
        return f"{identifier(self.label)}.{key}" if self.label else key

    def find(self, probes: Vector, id_type: type = np.int64) -> Array:
        """The node of each key, or -1."""
        found: Array = np.full(len(probes), -1, id_type)
        if not len(self.ids) or not len(probes):
            return found if len(probes) else NO_ROWS
        keys, probes = same_type(self.keys, probes)
        index = build_index(keys)

        def fill(start: int) -> None:
            rows, positions = index.find(probes.slice(start, start + _PROBES_AT_ONCE))
            found[start:][rows] = self.ids[positions]

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(fill, range(0, len(probes), _PROBES_AT_ONCE)))
        return found


def possible_keys(graph: Graph, label: str) -> list[IdSpace]:
    """The properties that tell all the nodes of a label apart, and hold integers or text."""
    ids, found = graph.label(label).between().ids(), []
    for key in graph.names("node_property") if len(ids) else ():
        column = graph.column(("node_property", key))
        if type(column.get(int(ids[0]))) in (int, str) and column.contains(ids).all():
            nodes = IdSpace(label, key, ids, key_vector(column.gather(ids)))
            if first_repeat(nodes.keys) is None:
                found.append(nodes)
    return found
