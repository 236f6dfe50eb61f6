"""Looking at a row of float32 scores one stretch at a time, in the processor's vector unit.

Numba's disk cache does not notice edits here: touch the kernels that use it after making one.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

STRETCH = 32
_LOWEST = float(np.finfo(np.float32).min)
_FLOAT, _INT, _BITS = ir.FloatType(), ir.IntType(32), ir.IntType(STRETCH)
_VECTOR = ir.VectorType(_FLOAT, STRETCH)


@intrinsic
def reaching(_: Any, row: Any, start: Any, floor: Any) -> Any:
    """A bit for each score of the stretch at ``start``: whether it reaches ``floor`` or is NaN."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data = context.make_array(row)(context, builder, arguments[0]).data
        marks = _reaching(builder, _load(builder, data, arguments[1]), arguments[2])
        return builder.zext(marks, ir.IntType(64))

    return types.uint64(row, types.intp, types.float32), generate


@intrinsic
def sure_floor(_: Any, row: Any, count: Any) -> Any:
    """A finite score that the ``count`` best reach, and few others.

    Each position within a stretch has a highest score. The ``count``-th highest of those will do.
    """

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        array = context.make_array(row)(context, builder, arguments[0])
        highest = cgutils.alloca_once_value(builder, _VECTOR([_LOWEST] * STRETCH))
        width = array.nitems.type(STRETCH)
        with cgutils.for_range(builder, builder.udiv(array.nitems, width)) as loop:
            stretch = _load(builder, array.data, builder.mul(loop.index, width))
            builder.store(_higher(builder, stretch, builder.load(highest)), highest)
        maxima, floor = builder.load(highest), _FLOAT(_LOWEST)
        for position in range(STRETCH):
            one = builder.extract_element(maxima, _INT(position))
            reached = builder.ctpop(_reaching(builder, maxima, one))
            is_sure = builder.icmp_unsigned(">=", reached, arguments[1])
            floor = _higher(builder, builder.select(is_sure, one, _FLOAT(_LOWEST)), floor)
        return floor

    return types.float32(row, types.uint32), generate


def _load(builder: Any, data: Any, start: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(data, [start]), _VECTOR.as_pointer()), align=4)


def _higher(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


def _reaching(builder: Any, stretch: Any, floor: Any) -> Any:
    first = builder.insert_element(_VECTOR(None), floor, _INT(0))
    floors = builder.shuffle_vector(first, first, ir.VectorType(_INT, STRETCH)(None))
    return builder.bitcast(builder.fcmp_unordered(">=", stretch, floors), _BITS)
