"""Choosing the source and target columns of an edge list."""

from __future__ import annotations

import itertools
import re

import numpy as np

from minigds.errors import listing
from minigds.exchange.column_names import entity_of, is_common, is_identifier, is_measure, pairing
from minigds.exchange.table import Options, Table, chosen, normalised
from minigds.io.errors import cannot_load
from minigds.values.text import to_text

_SAMPLED_ROWS = 1000
_MOST_COLUMNS = 200  # in which a pair of names is looked for
_WHOLE = re.compile(r"-?\d+(\.0+)?")
_DIGITS = re.compile(r"\d{1,19}")
_QUANTITY = re.compile(
    r"[-+]?\d*[.,]\d+([eE]-\d+)?|true|false|\d\d?:\d\d(:.*)?"
    r"|(\d{4}-\d\d(-\d\d)?|\d{1,4}/\d\d?/\d{2,4}|\d\d?[-.](\d\d?|[a-z]{3})[-.]\d{4})([ t].*)?"
    r"|([a-z]{3,9},? )?(\d\d? [a-z]{3,9}|[a-z]{3,9}\.? \d\d?),? (19|20)\d\d( .*)?",
    re.IGNORECASE,
)
# Unix time from 1989 to 2033, in seconds down to nanoseconds; or a date such as 20241231.
_TIMESTAMP = re.compile(r"(1\d|[6-9])\d{8}(\d{3}){0,3}|(19|20)\d\d[01]\d[0-3]\d(\d{6})?")
_YEAR = re.compile(r"(1[89]|20)\d\d")
_SCALE = 3  # keys of one kind seldom differ by more than this factor in their largest


def endpoint_columns(table: Table, type_name: str, options: Options) -> tuple[str, str]:
    given = [chosen(choice, type_name) for choice in (options.source, options.target)]
    source, target = (None if name is None else table.column_named(name) for name in given)
    flags = f"{options.flag('source', 'COLUMN')} and {options.flag('target', 'COLUMN')}"
    names = list(table.columns)
    if len(names) < 2 or (source is not None and source == target):
        raise cannot_load(
            table.name,
            f"a relationship needs two columns, and it has {listing(names)}. Check the separator, "
            f"and {flags}. A list of nodes goes after {options.flag('nodes', 'TABLE')}.",
        )
    if source is not None and target is not None:
        return source, target
    columns = _Columns(table)
    pair = columns.named_pair() or columns.leading_pair()
    if (known := source or target) is not None:
        among = pair if pair and known in pair else list(filter(columns.may_be_end, names))
        others = [name for name in among if name != known]
        pair = (source or others[0], target or others[0]) if len(others) == 1 else None
    if pair is None:
        raise cannot_load(
            table.name,
            f"which of {listing(names)} are the two nodes? Say so with {flags}. A list of nodes "
            f"goes after {options.flag('nodes', 'TABLE')}.",
        )
    return pair


class _Columns:
    """Judges columns by their names and by a sample of their values."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._names = list(table.columns)[:_MOST_COLUMNS]
        are_numbered = all(name == str(index) for index, name in enumerate(self._names))
        self._has_header = table.has_header and not are_numbered  # as pandas numbers its columns
        rows = np.arange(0, table.size, table.size // _SAMPLED_ROWS + 1)
        self._samples = {
            name: {to_text(v) for v in vector.gather(rows).to_list() if v is not None}
            for name, vector in table.columns.items()
        }

    def _mostly(self, name: str, form: re.Pattern[str]) -> bool:
        sample = self._samples[name]
        return 2 * sum(1 for text in sample if form.fullmatch(text)) > len(sample)

    def _is_text(self, name: str) -> bool:
        return bool(self._samples[name]) and not self._mostly(name, _WHOLE)

    def _is_row_id(self, name: str) -> bool:
        return normalised(name) in ("id", "index") or name == self._table.primary_key

    def may_be_end(self, name: str) -> bool:
        """Dates, fractions and amounts are no nodes, unless the user says so."""
        is_quantity = self._is_text(name) and self._mostly(name, _QUANTITY)
        return not is_quantity and not is_measure(name) and not self._is_timestamp(name)

    def _all(self, name: str, form: re.Pattern[str]) -> bool:
        return bool(self._samples[name]) and all(map(form.fullmatch, self._samples[name]))

    def _is_timestamp(self, name: str) -> bool:
        """Long ids look like timestamps too, but then another column has some as long."""
        if is_common(name) or not self._all(name, _TIMESTAMP):
            return False
        digits = max(map(len, self._samples[name]))
        others = (text for own in self._names if own != name for text in self._samples[own])
        return not any(text.isdecimal() and len(text) >= digits for text in others)

    def _is_period(self, a: str, b: str) -> bool:
        are_times = all(self._all(n, _YEAR) or self._all(n, _TIMESTAMP) for n in (a, b))
        return are_times and pairing(a, b) == "period" and not is_identifier(a)

    def _integers(self, name: str) -> set[int]:
        return set(map(int, self._samples[name])) if self._all(name, _DIGITS) else set()

    def _has_leading_extra(self) -> bool:
        """Whether columns 2 and 3 look like the ends, after a time or a row number."""
        first, second, third = map(self._integers, self._names[:3])
        if not (first and second and third):
            return False
        low, high = sorted((max(second), max(third)))
        are_peers = max(min(second), min(third)) <= low and high <= _SCALE * low
        is_counter = len(first) > 2 and first == set(range(min(first), min(first) + len(first)))
        return are_peers and (
            max(first) > _SCALE * high or (is_counter and first.isdisjoint(second | third))
        )

    def _is_adjacency_matrix(self) -> bool:
        columns = self._table.columns.values()
        return self._table.size == len(columns) and (
            all(column.get(row) == 0 for row, column in enumerate(columns))
            or all(sample <= {"0", "1"} for sample in self._samples.values())
        )

    def _overlap(self, one: str, other: str) -> bool:
        return self._is_text(one) and not self._samples[one].isdisjoint(self._samples[other])

    def named_pair(self) -> tuple[str, str] | None:
        """Two columns whose names form a pair: `sender` and `receiver`, `team1` and `team2`."""
        possible = list(filter(self.may_be_end, self._names))
        leading = set([name for name in possible if not self._is_row_id(name)][:2])
        plain, others = [], []
        for a, b in itertools.permutations(self._names if self._has_header else (), 2):
            sort = pairing(a, b)
            if sort == "directed" and not entity_of(a):
                plain.append((a, b))
            elif len(possible) > 3 and self._is_period(a, b):
                continue
            elif sort and ({a, b} <= set(possible) or len(self._names) == 2):
                in_file_order = sorted((a, b), key=self._names.index)
                others.append((a, b) if sort != "unordered" else (*in_file_order,))
        if plain and leading in map(set, others):  # such as from,to,source,target
            plain, others = [], []
        if len(plain) > 1:
            plain = [pair for pair in plain if set(pair) == leading]
        if plain:
            return plain[0]
        for a, b in others:
            # Further along, `from` and `to` may be years, and `score1` and `score2` are no teams.
            is_first = {a, b} == (set(possible[:2]) if pairing(a, b) != "period" else leading)
            is_sure = pairing(a, b) == "directed" or (
                pairing(a, b) == "period" and (is_identifier(a) or self._overlap(a, b))
            )
            outranked = not self._is_text(a) and any(self._is_text(own[0]) for own in others)
            if (
                (is_first and not outranked)
                or len(self._names) == 2
                or (is_sure and len(others) == 1)
            ):
                return a, b
        return None

    def leading_pair(self) -> tuple[str, str] | None:
        """The first two columns, unless a later one could as well be an endpoint."""
        a, b, *rest = self._names
        if not (self.may_be_end(a) and self.may_be_end(b)):
            return None
        if any(pairing(*pair) == "directed" for pair in itertools.permutations(rest, 2)):
            return None
        if self._is_row_id(a) and (rest or not is_identifier(b)):
            return None
        if self._overlap(a, b):
            return a, b
        is_bare = rest and not self._has_header
        if is_bare and (self._has_leading_extra() or self._is_adjacency_matrix()):
            return None
        for name in filter(self.may_be_end, rest):
            if is_identifier(a) and is_identifier(b):
                is_rival = is_identifier(name)
            elif self._is_text(name) or is_identifier(name):
                is_rival = self._has_header or self._is_text(a) or self._is_text(b)
            else:
                is_rival = self._is_text(a) != self._is_text(b) or (
                    self._has_header and not self._is_text(a)
                )
            if is_rival and self._samples[name]:
                return None
        return a, b
