"""The compiled forms of the functions in `simd`."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, overload

from minigds.kernels.runtime.simd import LANES, add_row, dot_rows

_VECTOR = ir.VectorType(ir.FloatType(), LANES)


@contextlib.contextmanager
def _each_vector(context: Any, builder: Any, signature: Any, arguments: Any) -> Iterator[list[Any]]:
    """A loop along two rows, which gives a pointer into each."""
    starts = []
    kinds = [ir.VectorType(context.get_data_type(m.dtype), LANES) for m in signature.args[:3:2]]
    for index in (0, 2):
        matrix = context.make_array(signature.args[index])(context, builder, arguments[index])
        width = builder.extract_value(matrix.shape, 1)
        row = context.cast(builder, arguments[index + 1], signature.args[index + 1], types.intp)
        starts.append(builder.gep(matrix.data, [builder.mul(row, width)]))
    with cgutils.for_range_slice(builder, width.type(0), width, width.type(LANES)) as (column, _):
        yield [
            builder.bitcast(builder.gep(start, [column]), kind.as_pointer())
            for start, kind in zip(starts, kinds, strict=True)
        ]


def _pick(builder: Any, vector: Any, lanes: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(vector, vector, mask)


def _dot(typing_context: Any, left: Any, row: Any, right: Any, other_row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total = cgutils.alloca_once_value(builder, _VECTOR([0.0] * LANES))
        with _each_vector(context, builder, signature, arguments) as pointers:
            product = builder.fmul(*(builder.load(pointer, align=4) for pointer in pointers))
            builder.store(builder.fadd(builder.load(total), product), total)
        sums = builder.load(total)
        while (half := sums.type.count // 2) > 0:
            halves = (_pick(builder, sums, list(range(low, low + half))) for low in (0, half))
            sums = builder.fadd(*halves)
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(left, row, right, other_row), generate


def _add(typing_context: Any, changed: Any, row: Any, added: Any, other: Any, factor: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[4], ir.IntType(32)(0))
        factors = _pick(builder, first, [0] * LANES)
        with _each_vector(context, builder, signature, arguments) as (target, source):
            values = builder.load(source, align=1)
            term = builder.fmul(
                factors, builder.sitofp(values, _VECTOR) if added.dtype == types.int8 else values
            )
            builder.store(builder.fadd(builder.load(target, align=4), term), target, align=4)
        return context.get_dummy_value()

    return types.void(changed, row, added, other, types.float32), generate


def register_row_functions() -> None:
    dot, add = intrinsic(_dot), intrinsic(_add)
    inlined = {"forceinline": True}
    overload(dot_rows, jit_options=inlined, strict=False)(
        lambda *_: lambda a, i, b, j: dot(a, i, b, j)
    )
    overload(add_row, jit_options=inlined, strict=False)(
        lambda *_: lambda a, i, b, j, factor: add(a, i, b, j, factor)
    )
