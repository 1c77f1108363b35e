"""Matching the keys that a query reads to a file's header.

Where Neo4j would give a column of nulls for what is surely a mistake, this names the mistake.
"""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Collection, Sequence

from minigds.cypher.bound import Use
from minigds.errors import listing
from minigds.io.blocks import USUAL_SEPARATORS, separator_advice
from minigds.io.errors import cannot_load

_ALIKE = 0.8
_MOST_SHOWN = 30


def places_read(header: Sequence[str], use: Use) -> dict[str, int]:
    """The index of each column that is read. Of two with one name, the later counts."""
    return {name: index for index, name in enumerate(header) if use.whole or name in use.keys}


def check_header(file: str, header: Sequence[str], keys: Collection[str], separator: str) -> None:
    """Refuse a key that the header lacks if that looks like a typo or a wrong separator."""
    for key in sorted(set(keys).difference(header)):
        if advice := _advice(key, header, keys, separator):
            shown = listing(name[:200] for name in header[:_MOST_SHOWN])
            more = ", ..." if len(header) > _MOST_SHOWN else ""
            raise cannot_load(
                file,
                f"the query reads the column `{key}`, but the header has {shown}{more}. {advice}",
            )


def _advice(key: str, header: Sequence[str], keys: Collection[str], separator: str) -> str | None:
    names = "".join(header)
    other = max(USUAL_SEPARATORS.replace(separator, ""), key=names.count)
    near = _near_match(key, header, keys)
    if other in names and (near is None or other in near):
        return f"It seems to be separated by {other!r}: {separator_advice(other)}"
    if near is not None:
        return f"Did you mean `{near}`? Spell it so, in backticks, or correct the header."
    if not any(name in keys for name in header):
        return (
            "It has none of the columns that the query reads. If the first line is a title, "
            "remove it. If the file has no header, read it without one, as row[0], row[1]."
        )
    return None


def _near_match(key: str, header: Sequence[str], keys: Collection[str]) -> str | None:
    """A name that differs in case, spaces or punctuation; or, if it is unread, by a typo."""
    wanted = _letters(key)
    if same := [name for name in header if _letters(name) == wanted]:
        return same[0]
    digits = re.findall(r"\d+", key)  # `phone2` is no typo for `phone1`
    unread = {_letters(n): n for n in header if n not in keys and re.findall(r"\d+", n) == digits}
    alike = difflib.get_close_matches(wanted, unread, 1, _ALIKE)
    return unread[alike[0]] if alike else None


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold())) or name
