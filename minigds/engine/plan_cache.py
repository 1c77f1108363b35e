"""The plan cache: compiled statements by their text."""

from __future__ import annotations

import functools

from minigds.engine.library import Library
from minigds.engine.statement import Statement
from minigds.values.python import from_python

_LONGEST_CACHED_QUERY = 20_000


class PlanCache:
    """Serves one version of a library. A new version gets a new cache, so no plan goes stale."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self._compile = functools.lru_cache(maxsize=512)(
            lambda text, optimise: Statement(from_python(text), library, optimise)
        )

    def statement(self, text: str, optimise: bool) -> Statement:
        is_cached = len(text) < _LONGEST_CACHED_QUERY
        return (self._compile if is_cached else self._compile.__wrapped__)(text, optimise)

    def clear(self) -> int:
        """Forget every plan, and give their number."""
        count = self._compile.cache_info().currsize
        self._compile.cache_clear()
        return count
