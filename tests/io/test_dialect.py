"""The reader, held to a character-by-character statement of Neo4j's rules and to Python's csv."""

import csv
import io
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from minigds.errors import ExternalResourceError
from minigds.io import blocks, fields
from minigds.io.quoting import Dialect, quoting_by_pairs, quoting_by_rule
from minigds.io.reader import CsvReader
from minigds.io.sources import Source

PIECES = ["a", "é", "¦", "§", " ", ",", ",", "\n", "\r\n", "\r", '"', '""', "\\", ',"a",', '"\n"']
INSIDE = ["a", ",", "\n", '""', '\\"', "\\\\", "\\a"]
QUOTED = st.lists(st.sampled_from(INSIDE), max_size=5).map(lambda parts: f'"{"".join(parts)}"')
FIELDS = st.tuples(QUOTED | st.text("a\\", max_size=3), st.sampled_from(",\n")).map("".join)
TEXTS = (st.lists(st.sampled_from(PIECES), max_size=60) | st.lists(FIELDS, max_size=9)).map("".join)
SEEDED = settings(max_examples=300, derandomize=True, deadline=None)


def read(text, separator, block_bytes, build=lambda rows: rows.lists()):
    source = Source("test", "test", io.BytesIO(text.encode()).read)
    few = mock.patch.multiple(fields, _FEW_FIELDS=block_bytes % 2 * 1000, FEW_ROWS=0)
    with mock.patch.object(blocks, "BLOCK_BYTES", block_bytes), few:
        reader = CsvReader(source, Dialect(separator), headers=False)
        return [row for vector in reader.read(build) for row in vector.to_list()]


def by_hand(text, separator):
    """The rows, or the line of the quote that is broken."""
    text, rows, row, at = text + "\n", [], [], 0
    while at < len(text):
        value, start = "", at
        if text[at] == '"':
            at += 1
            while at < len(text) and (text[at] != '"' or text[at + 1] == '"'):
                at += text[at : at + 2] in ('""', '\\"', "\\\\")
                value, at = value + text[at], at + 1
            at += 1
            if at >= len(text) or text[at] not in separator + "\r\n":
                return len((text[:start] + "x").splitlines())
        while text[at] not in separator + "\r\n":
            value, at = value + text[at], at + 1
        row.append(value if at > start else None)
        if text[at] != separator:
            rows, row = rows + ([row] if row != [None] else []), []
        at += 1
    return rows


@SEEDED
@given(TEXTS, st.sampled_from(",§"), st.sampled_from([1, 2, 7, 16, 1000, 1001]))
def test_any_text_reads_by_the_rules(text, separator, block_bytes):
    expected = by_hand(text, separator)
    if isinstance(expected, int):
        with pytest.raises(ExternalResourceError, match=f"line {expected} "):
            read(text, separator, block_bytes)
    else:
        assert read(text, separator, block_bytes) == expected
        second = read(text, separator, block_bytes, lambda rows: rows.column(1))
        assert second == [[*row, None][1] for row in expected]


@SEEDED
@given(TEXTS)
def test_the_shortcut_for_quotes_agrees_with_the_rule(text):
    text = text.encode() + b"\n"
    if (quick := quoting_by_pairs(text, Dialect())) is not None:
        slow = quoting_by_rule(text, Dialect())
        assert quick.bounds.tolist() == slow.bounds.tolist()
        assert quick.escapes.tolist() == slow.escapes.tolist()
        assert (quick.unclosed, quick.trailing) == (slow.unclosed, slow.trailing)


@SEEDED
@given(
    st.lists(st.lists(st.text('ab,"\n\ré', min_size=1), min_size=1, max_size=4), max_size=8),
    st.sampled_from([csv.QUOTE_ALL, csv.QUOTE_MINIMAL]),
    st.sampled_from([3, 16, 1000]),
)
def test_what_python_writes_reads_back(rows, quoting, block_bytes):
    text = io.StringIO()
    csv.writer(text, quoting=quoting).writerows(rows)
    assert read(text.getvalue(), ",", block_bytes) == rows
