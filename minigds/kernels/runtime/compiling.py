"""Compiling kernels with numba, which is imported only when the first one is to be compiled."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, overload, register_jitable

from minigds.kernels.runtime import jit
from minigds.kernels.runtime.caching import KernelCache
from minigds.kernels.runtime.compiling_simd import register_row_functions

_INLINE = {"forceinline": True, "_nrt": False}
_registering = threading.Lock()


def compile_kernel(function: Callable[..., Any], allocates: bool = True) -> Callable[..., Any]:
    """A function that compiles at its first call, or loads what an earlier process compiled."""
    with _registering:
        while jit.unregistered_helpers:
            helper, owns_arrays = jit.unregistered_helpers.pop()
            # Left unset, a helper counts references only if its kernel does.
            options = {} if owns_arrays else {"_nrt": False}
            register_jitable(error_model="numpy", forceinline=True, **options)(helper)
    compiled = numba.njit(nogil=True, error_model="numpy", _nrt=allocates)(function)
    with contextlib.suppress(RuntimeError, OSError):  # no folder to write to, or no source to read
        compiled._cache = KernelCache(function)
    return compiled  # type: ignore[no-any-return]


def _compiled_edges(offsets: Any, node: Any) -> Any:
    def edges(offsets: Any, node: Any) -> range:
        index = np.uint64(node)
        return range(np.uint64(offsets[index]), np.uint64(offsets[index + np.uint64(1)]))

    return edges


def _prefetch_instruction(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        at = context.cast(builder, arguments[1], signature.args[1], types.intp)
        address = builder.bitcast(builder.gep(data, [at]), cgutils.voidptr_t)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        instruction = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(instruction, [address, word(0), word(3), word(1)])  # read, keep, data
        return context.get_dummy_value()

    return types.void(array, index), generate


def _counter_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [arguments[1]])


def _atomic_add(typing_context: Any, counters: Any, index: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _counter_address(context, builder, signature, arguments)
        return builder.atomic_rmw("add", address, arguments[2], "acq_rel")

    return types.int64(counters, types.intp, types.int64), generate


def _atomic_load(typing_context: Any, counters: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _counter_address(context, builder, signature, arguments)
        return builder.load_atomic(address, "acquire", 8)

    return types.int64(counters, types.intp), generate


_fetch_add, _observe = intrinsic(_atomic_add), intrinsic(_atomic_load)
overload(jit.fetch_add, jit_options=_INLINE)(
    lambda counters, index, amount: (
        lambda counters, index, amount: _fetch_add(counters, index, amount)
    )
)
overload(jit.observe, jit_options=_INLINE)(
    lambda counters, index: lambda counters, index: _observe(counters, index)
)
_prefetch = intrinsic(_prefetch_instruction)
overload(jit.edges, jit_options=_INLINE)(_compiled_edges)
overload(jit.nodes, jit_options=_INLINE)(
    lambda start, stop: lambda start, stop: range(np.uint64(start), np.uint64(stop))
)
overload(jit.prefetch, jit_options=_INLINE)(
    lambda array, index: lambda array, index: _prefetch(array, index)
)
register_row_functions()
