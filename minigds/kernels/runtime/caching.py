"""Compiled kernels on disk. A file that is stale, damaged or out of reach costs a compilation."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import inspect
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

_KERNEL_IMPORT = re.compile(r"^from (minigds\.kernels[\w.]*) import", re.MULTILINE)
_COMPILER = f"{__package__}.compiling"
_CHECKSUM_BYTES = 32


class KernelCache(FunctionCache):  # type: ignore[misc]
    """numba's cache, which picks the folder and packs the code, on files that have a checksum.

    numba's own files have none, so a flipped bit would run as machine code.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        base = Path(self.cache_path, self._impl.filename_base)
        self._cache_file = _CheckedFiles(base, _source_digest(function.__module__))

    def _guard_against_spurious_io_errors(self) -> contextlib.suppress:
        return contextlib.suppress(OSError)


class _CheckedFiles:
    """One file for each signature. The checksum covers the source, so a stale file fails too."""

    def __init__(self, base: Path, source_digest: bytes) -> None:
        self._base = base
        self._source_digest = source_digest

    def _path(self, key: Any) -> Path:
        signature, processor, _ = key
        variant = repr((signature, processor, numba.config.BOUNDSCHECK)).encode()
        return Path(f"{self._base}.{hashlib.sha256(variant).hexdigest()[:16]}.nbc")

    def _checksum(self, code: bytes) -> bytes:
        return hashlib.sha256(self._source_digest + code).digest()

    def load(self, key: Any) -> Any:
        content = self._path(key).read_bytes()
        checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        return pickle.loads(code) if checksum == self._checksum(code) else None

    def save(self, key: Any, compiled: Any) -> None:
        code, draft = dumps(compiled), self._base.with_name(f"{uuid.uuid4().hex}.tmp")
        try:
            draft.write_bytes(self._checksum(code) + code)
            draft.replace(self._path(key))
        finally:
            draft.unlink(missing_ok=True)


@functools.cache
def _source_digest(module: str) -> bytes:
    """Covers a module, the kernel modules that it imports, and the compiler's version."""
    sources: dict[str, str] = {}
    pending = [module, _COMPILER]
    while pending:
        if (name := pending.pop()) not in sources:
            sources[name] = inspect.getsource(sys.modules[name])
            pending += _KERNEL_IMPORT.findall(sources[name])
    return hashlib.sha256("".join([numba.__version__, *sources.values()]).encode()).digest()
