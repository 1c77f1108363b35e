"""Searching the store for many rows at once: an index nested-loop join on property values.

Results come in chunks of bounded size, ordered by row and then by id.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from minigds.engine.context import Context
from minigds.engine.truth import rows_that_are
from minigds.store.indexes.index import build_index
from minigds.store.lsm.column import Column, by_row_and_id
from minigds.values.arrays import Rows, as_array, chunks_by_weight, pick, sorted_unique
from minigds.values.concat import concat
from minigds.values.grouping import group_rows
from minigds.values.vectors import FEW_ROWS, Primitives, Vector

Key: TypeAlias = tuple[Column, Vector]
"""A column, and the value that each row wants in it."""


@dataclass(slots=True)
class Found:
    rows: Rows
    ids: Rows

    def keep(self, indexes: Rows) -> Found:
        if len(indexes) == len(self.rows):
            return self
        return Found(pick(self.rows, indexes), pick(self.ids, indexes))


def find(context: Context, alternatives: Sequence[Sequence[Key]]) -> Iterable[Found]:
    """The ids that match every key of some alternative."""
    if (size := len(alternatives[0][0][1])) >= FEW_ROWS:
        return _find_in_chunks(context, alternatives, size)
    if len(alternatives) == 1:
        return (_find_few(context, alternatives[0], size),)
    return (_union([_find_few(context, keys, size) for keys in alternatives]),)


def _find_in_chunks(
    context: Context, alternatives: Sequence[Sequence[Key]], size: int
) -> Iterator[Found]:
    most = context.settings.batch_size
    if size * sum(min(column.most() for column, _ in keys) for keys in alternatives) <= 8 * most:
        yield _union([_find_many(context, keys) for keys in alternatives])
        return
    weights = np.sum(
        [np.min([c.bounds(v) for c, v in keys], axis=0) for keys in alternatives], axis=0
    )
    if len(alternatives) == 1 and len(alternatives[0]) > 1 and weights.sum() > 256 * size:
        yield _find_by_composite_key(context, alternatives[0])
        return
    for start, stop in chunks_by_weight(weights, 4 * most):
        context.job.check()
        sliced = [[(c, v.slice(start, stop)) for c, v in keys] for keys in alternatives]
        found = _union([_find_many(context, keys) for keys in sliced])
        yield Found(as_array(found.rows) + start, found.ids)


def _find_few(context: Context, keys: Sequence[Key], size: int) -> Found:
    rows: list[int] = []
    ids: list[int] = []
    column, values = keys[0]
    for row in range(size):
        if len(keys) > 1:
            column, values = min(keys, key=lambda key: key[0].bound_one(key[1].get(row)))
        found = column.find_one(values.get(row))
        rows += [row] * len(found)
        ids += found
    everything = Found(rows, ids) if len(ids) < FEW_ROWS else Found(as_array(rows), as_array(ids))
    return everything if len(keys) == 1 else _verified(context, keys, everything)


def _find_many(context: Context, keys: Sequence[Key]) -> Found:
    """Each row probes the index that is most selective for it, then tests the other keys."""
    if len(keys) == 1:
        return Found(*keys[0][0].find(keys[0][1]))
    rarest = np.argmin([column.bounds(values) for column, values in keys], axis=0)
    parts = []
    for index, (column, values) in enumerate(keys):
        if len(own := np.flatnonzero(rarest == index)):
            rows, ids = column.find(values.gather(own))
            parts.append(_verified(context, keys, Found(own[rows], ids)))
    return _union(parts)


def _verified(context: Context, keys: Sequence[Key], found: Found) -> Found:
    equal = context.library.operator("=")
    for column, values in keys:
        if len(found.ids):
            pair = [column.gather(found.ids), values.take(found.rows)]
            found = found.keep(rows_that_are(equal.apply(context, pair, len(found.ids)), True))
    return found


def _find_by_composite_key(context: Context, keys: Sequence[Key]) -> Found:
    """A hash join, for keys that are selective only together, such as the x and y of a grid."""
    column, values = keys[0]
    distinct = values.gather(group_rows([values], len(values)).firsts)
    candidates = sorted_unique(column.find(distinct)[1])
    both = [concat([column.gather(candidates), values]) for column, values in keys]
    codes = group_rows(both, len(both[0])).codes
    index = build_index(Primitives(codes[: len(candidates)]))
    rows, indexes = index.find(Primitives(codes[len(candidates) :]))
    return _verified(context, keys, Found(rows, candidates[indexes]))


def _union(parts: Sequence[Found]) -> Found:
    parts = [part for part in parts if len(part.ids)] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    if all(isinstance(part.ids, list) for part in parts):
        pairs = sorted({pair for part in parts for pair in zip(part.rows, part.ids, strict=True)})
        return Found([row for row, _ in pairs], [found for _, found in pairs])
    rows = np.concatenate([part.rows for part in parts])
    rows, ids = by_row_and_id(rows, np.concatenate([part.ids for part in parts]))
    fresh = np.append(True, (ids[1:] != ids[:-1]) | (rows[1:] != rows[:-1]))
    return Found(rows, ids) if fresh.all() else Found(rows[fresh], ids[fresh])
