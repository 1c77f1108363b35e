"""Which two columns of a table are the ends of its relationships."""

from __future__ import annotations

import itertools
import re

import numpy as np

from minigds.engine.loading.sources import cannot_load
from minigds.errors import listing
from minigds.exchange.names import is_identifier, is_measure, kind_of, pairing
from minigds.exchange.table import Options, Table, chosen, folded
from minigds.values.text import to_text

_SAMPLED_ROWS = 1000
_MOST_COLUMNS = 200  # in which a pair of names is looked for
_WHOLE = re.compile(r"-?\d+(\.0+)?")
_QUANTITY = re.compile(
    r"[-+]?\d*[.,]\d+([eE]-\d+)?|true|false|\d\d?:\d\d(:.*)?"
    r"|(\d{4}-\d\d(-\d\d)?|\d{1,4}/\d\d?/\d{2,4}|\d\d?[-.](\d\d?|[a-z]{3})[-.]\d{4})([ t].*)?",
    re.IGNORECASE,
)


def end_columns(table: Table, type_name: str, options: Options) -> tuple[str, str]:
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
        return folded(name) in ("id", "index") or name == self._table.primary_key

    def may_be_end(self, name: str) -> bool:
        """Dates, fractions and amounts are no nodes, unless the user says so."""
        is_quantity = self._is_text(name) and self._mostly(name, _QUANTITY)
        return not is_quantity and not is_measure(name)

    def _overlap(self, one: str, other: str) -> bool:
        return self._is_text(one) and not self._samples[one].isdisjoint(self._samples[other])

    def named_pair(self) -> tuple[str, str] | None:
        """Such as `sender` and `receiver`, or `team1` and `team2`."""
        possible = list(filter(self.may_be_end, self._names))
        leading = set([name for name in possible if not self._is_row_id(name)][:2])
        plain, others = [], []
        for a, b in itertools.permutations(self._names if self._table.has_header else (), 2):
            sort = pairing(a, b)
            if sort == "directed" and not kind_of(a):
                plain.append((a, b))
            elif sort and ({a, b} <= set(possible) or len(self._names) == 2):
                in_file_order = sorted((a, b), key=self._names.index)
                others.append((a, b) if sort != "unordered" else (*in_file_order,))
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
        """The first two columns, unless another has as good a claim."""
        a, b, *rest = self._names
        if not (self.may_be_end(a) and self.may_be_end(b)):
            return None
        if self._is_row_id(a) and (rest or not is_identifier(b)):
            return None
        if self._overlap(a, b):
            return a, b
        for name in filter(self.may_be_end, rest):
            if is_identifier(a) and is_identifier(b):
                is_rival = is_identifier(name)
            elif self._is_text(name) or is_identifier(name):
                is_rival = self._table.has_header or self._is_text(a) or self._is_text(b)
            else:
                is_rival = self._is_text(a) != self._is_text(b) or (
                    self._table.has_header and not self._is_text(a)
                )
            if is_rival and self._samples[name]:
                return None
        return a, b
