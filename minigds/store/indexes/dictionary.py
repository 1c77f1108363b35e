"""A hash table that numbers the distinct values of a vector, and is searched many rows at a time.

Arrow's own hash tables are built anew for every search. Here a value becomes a key of a few 64-bit
words, so that all rows can take each step of open addressing together.
"""

from __future__ import annotations

import itertools
import struct

import numpy as np

from minigds.values.arrays import NO_ROWS, Array, Mask, either, string_bytes
from minigds.values.types import Value
from minigds.values.vectors import Primitives, Strings

_SCATTER = 0x9E3779B97F4A7C15  # 2**64 over the golden ratio
_WORD = 2**64 - 1
_MOST_WORDS = 5  # enough for a UUID
_PADDING = b"\xff"  # which UTF-8 never holds


class Dictionary:
    """Codes count from 0, and `count` stands for a value that is absent, null or NaN.

    Unless it is `exact`, the strings are too long to be their own keys, and two may share a code.
    """

    def __init__(self, values: Primitives | Strings) -> None:
        longest = np.diff(string_bytes(values.array)[0]).max() if isinstance(values, Strings) else 8
        self.exact = bool(longest <= 8 * _MOST_WORDS)
        self._width = max(-(-int(longest) // 8), 1) if self.exact else 1
        self._bits = len(values).bit_length() + 1
        self._table = np.full(1 << self._bits, -1, np.int32)
        self._keys: Array = NO_ROWS
        self.count = 0

    @classmethod
    def of(cls, values: Primitives | Strings) -> tuple[Dictionary, Array]:
        """The dictionary of some values, and the code of each."""
        dictionary = cls(values)
        return dictionary, dictionary._fill(values)

    def _fill(self, values: Primitives | Strings) -> Array:
        self._keys, keyless = self._keys_of(values)
        rows = self._search(self._keys, keyless, inserting=True)
        distinct = np.flatnonzero(rows == np.arange(len(rows)))
        self.count = len(distinct)
        if self.count == len(rows):
            return rows
        code_of_row = np.full(len(rows) + 1, -1, np.int32)  # the last is for a row of -1
        code_of_row[distinct] = np.arange(self.count)
        self._table, self._keys = code_of_row[self._table], self._keys[distinct]
        return self._with_absent(code_of_row[rows])

    def codes_of(self, probes: Primitives | Strings) -> Array:
        """The probes must be of the values' type."""
        if not self.count:
            return np.zeros(len(probes), np.int64)
        return self._with_absent(self._search(*self._keys_of(probes), inserting=False))

    def code_of(self, value: Value) -> int:
        if type(value) is not str:
            key = struct.pack("d" if type(value) is float else "q", value + 0)
        elif self.exact:
            key = value.encode().ljust(8 * self._width, _PADDING)
        else:
            key = struct.pack("q", hash(value))
        mixed = 0
        for (word,) in struct.iter_unpack("Q", key[: 8 * self._width]):
            mixed = (mixed ^ word) * _SCATTER & _WORD
            mixed ^= mixed >> 32
        slot, step = (mixed * _SCATTER & _WORD) >> (64 - self._bits), 0
        while (code := self._table.item(slot)) >= 0:
            if self._keys[code].tobytes() == key:
                return code
            step += 1
            slot = (slot + step) % len(self._table)
        return self.count

    def _with_absent(self, codes: Array) -> Array:
        codes[codes < 0] = self.count
        return codes

    def _keys_of(self, values: Primitives | Strings) -> tuple[Array, Mask | None]:
        """A row of words for each value, and which values can equal none here."""
        if isinstance(values, Primitives):
            numbers = values.values + 0  # turns -0.0 into 0.0
            keyless = either(values.missing, np.isnan(numbers) if values.kind == "f" else None)
            return numbers.view(np.uint64)[:, None], keyless
        if not self.exact:
            hashes = np.fromiter(map(hash, values.to_list()), np.int64, len(values))
            return hashes.view(np.uint64)[:, None], values.nulls()
        size, (offsets, data) = 8 * self._width, string_bytes(values.array)
        text = np.concatenate((data[offsets[0] : offsets[-1]], np.zeros(size, np.uint8)))
        from_each_byte: Array = np.ndarray(len(text) - size + 1, f"V{size}", text.data, strides=1)
        keys = from_each_byte[offsets[:-1] - offsets[0]].view(np.uint64).reshape(-1, self._width)
        paddings = b"".join(bytes(length).ljust(size, _PADDING) for length in range(size + 1))
        lengths = np.diff(offsets)
        keys |= (
            np.frombuffer(paddings, np.uint64).reshape(size + 1, -1).take(lengths, 0, mode="clip")
        )
        return keys, either(values.nulls(), lengths > size)

    def _search(self, keys: Array, keyless: Mask | None, inserting: bool) -> Array:
        """What the table holds for each key, or -1. `inserting` enters each new key's row."""
        mixed = np.zeros(len(keys), np.uint64)
        for words in keys.T:
            mixed ^= words
            mixed *= np.uint64(_SCATTER)
            mixed ^= mixed >> np.uint64(32)
        mixed *= np.uint64(_SCATTER)
        slots = (mixed >> np.uint64(64 - self._bits)).view(np.int64)
        found, rows = np.full(len(keys), -1), np.arange(len(keys))
        if keyless is not None and keyless.any():
            rows = np.flatnonzero(~keyless)
            keys, slots = keys.take(rows, 0), slots[rows]
        for step in itertools.count(1):  # growing steps visit every slot, and form no clusters
            if not len(rows):
                break
            if inserting:
                free = np.flatnonzero(self._table.take(slots) < 0)
                self._table[slots[free]] = rows[free]
            found[rows] = held = self._table.take(slots)
            differences = self._keys.take(held, 0) ^ keys
            for words in differences.T[1:]:
                differences[:, 0] |= words
            onward = np.flatnonzero((differences[:, 0] != 0) & (held >= 0))
            rows, keys = rows.take(onward), keys.take(onward, 0)
            slots = (slots.take(onward) + step) & (len(self._table) - 1)
        return found
