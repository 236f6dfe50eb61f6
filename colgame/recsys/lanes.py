"""SIMD vectors for Numba, so that one pass over the ratings trains several models.

A vector holds one float32 for each model (its *lane*), or K such groups for K factors. In
arithmetic the shorter operand is repeated, so ``error * factors`` scales each model's factors
by that model's error. Sums run in an order that does not depend on the number of lanes: a
model comes out the same, bit for bit, whichever others it is trained beside.

A plain loop over lanes would be simpler, but LLVM does not vectorise it. Lengths must be powers
of two: LLVM breaks other vectors into single numbers.
"""

import math
import operator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
    typeof_impl,
    unbox,
)
from numpy.typing import ArrayLike, NDArray

CACHE_LINE = 64
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)


@cache
def native_lanes() -> int:
    """Sixteen lanes fill an AVX-512 register; eight suit every other processor."""
    try:
        return 16 if binding.get_host_cpu_features().get("avx512f") else 8
    except RuntimeError:
        return 8


def aligned_zeros(*shape: int) -> NDArray[np.float32]:
    """Zeros that start on a cache line, so that no vector straddles two."""
    size = 4 * int(np.prod(shape))
    raw = np.zeros(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(np.float32).reshape(shape)


def aligned(values: ArrayLike) -> NDArray[np.float32]:
    copy = aligned_zeros(*np.shape(values))
    copy[:] = values
    return copy


@dataclass(frozen=True)
class Size:
    """A vector length that is fixed at compile time: each value has its own cached code."""

    count: int


class _Counted(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"{type(self).__name__}{count}")


class _SizeType(_Counted):
    pass


class _Vector(_Counted):
    pass


register_model(_SizeType)(models.OpaqueModel)
typeof_impl.register(Size)(lambda size, _: _SizeType(size.count))
unbox(_SizeType)(lambda _type, _size, unboxer: NativeValue(unboxer.context.get_dummy_value()))


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.count))


def _row(
    context: Any, builder: Any, signature: Any, arguments: Any, vector: Any, *, fits: bool = True
) -> Any:
    """A pointer to row ``arguments[1]`` of the C-ordered matrix ``arguments[0]``.

    Where a row ``fits`` the vector exactly, the stride is a constant and needs no register.
    """
    matrix = context.make_array(signature.args[0])(context, builder, arguments[0])
    row = context.cast(builder, arguments[1], signature.args[1], types.intp)
    stride = row.type(vector.count) if fits else builder.extract_value(matrix.shape, 1)
    start = builder.gep(matrix.data, [builder.mul(row, stride)])
    return builder.bitcast(start, vector.as_pointer())


def _select(builder: Any, vector: Any, positions: Any) -> Any:
    mask = ir.Constant(ir.VectorType(_INT, len(positions)), list(positions))
    return builder.shuffle_vector(vector, vector, mask)


def _repeated(context: Any, builder: Any, value: Any, kind: Any, count: int) -> Any:
    if not isinstance(kind, _Vector):
        scalar = context.cast(builder, value, kind, types.float32)
        value = builder.insert_element(ir.VectorType(_FLOAT, 1)(ir.Undefined), scalar, _INT(0))
    return _select(builder, value, [n % value.type.count for n in range(count)])


def _elementwise(emit: Any, *kinds: Any) -> Any:
    count = max(kind.count for kind in kinds if isinstance(kind, _Vector))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        return emit(builder, *(_repeated(context, builder, *pair, count) for pair in pairs))

    return _Vector(count)(*kinds), generate


def _define_operator(symbol: Any, instruction: str) -> None:
    """In place: as an ``overload``, each pair of types would be compiled as a function."""
    elementwise = partial(_elementwise, getattr(ir.IRBuilder, instruction))

    def result(left: Any, right: Any) -> Any:
        has_vector = isinstance(left, _Vector) or isinstance(right, _Vector)
        return elementwise(left, right)[0].return_type if has_vector else None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return elementwise(*signature.args)[1](context, builder, signature, arguments)

    type_callable(symbol)(lambda _: result)
    for kinds in ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)):
        lower_builtin(symbol, *kinds)(generate)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    """One of LLVM's own functions on vectors."""
    vector = vectors[0].type
    name, shape = (
        f"llvm.{name}.v{vector.count}f32",
        ir.FunctionType(vector, [vector] * len(vectors)),
    )
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), vectors)


@intrinsic
def multiply_add(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """``left * right + addend``, in one instruction where the processor has it."""
    return _elementwise(lambda builder, *abc: _call(builder, "fmuladd", *abc), left, right, addend)


@intrinsic
def square_root(_: Any, values: Any) -> Any:
    return _elementwise(lambda builder, vector: _call(builder, "sqrt", vector), values)


@intrinsic
def count_of(_: Any, size: Any) -> Any:
    """``size`` as a number, which the compiler can fold into addresses."""
    return types.intp(size), lambda context, *_: context.get_constant(types.intp, size.count)


@intrinsic
def zero_where_nan(_: Any, values: Any, marks: Any) -> Any:
    """``values``, with 0 in the lanes where ``marks`` is NaN."""

    def emit(builder: Any, values: Any, marks: Any) -> Any:
        return builder.select(builder.fcmp_ordered("ord", marks, marks), values, values.type(None))

    return _elementwise(emit, values, marks)


@intrinsic
def at_least_zero(_: Any, values: Any) -> Any:
    def emit(builder: Any, values: Any) -> Any:
        zero = values.type(None)
        return builder.select(builder.fcmp_ordered(">", values, zero), values, zero)

    return _elementwise(emit, values)


def _halves(builder: Any, vector: Any) -> list[Any]:
    half = vector.type.count // 2
    return [_select(builder, vector, range(at, at + half)) for at in (0, half)]


@intrinsic
def dot(_: Any, left: Any, right: Any, lanes: Any) -> Any:
    """Each lane's sum of products over the factors, added pairwise."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if left.count == lanes.count:
            return builder.fmul(*arguments[:2])
        low, high = zip(*(_halves(builder, vector) for vector in arguments[:2]), strict=True)
        rest = _call(builder, "fmuladd", *low, builder.fmul(*high))
        while rest.type.count > lanes.count:
            rest = builder.fadd(*_halves(builder, rest))
        return rest

    return _Vector(lanes.count)(left, right, lanes), generate


@intrinsic
def load(_: Any, matrix: Any, row: Any, size: Any) -> Any:
    """One row of a matrix that is ``size`` wide."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(_FLOAT, size.count)
        return builder.load(_row(context, builder, signature, arguments, vector), align=4)

    return _Vector(size.count)(matrix, row, size), generate


def _hint(builder: Any, start: Any, size: int, *, to_write: bool) -> None:
    """Ask for ``size`` bytes in every cache.

    That goes for what is read only once, too: Intel's processors keep such a line in the first
    cache alone, where the factors push it out before its turn.
    """
    start = builder.bitcast(start, cgutils.voidptr_t)
    shape = ir.FunctionType(ir.VoidType(), [start.type, _INT, _INT, _INT])
    hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
    for_writing, locality, as_data = _INT(int(to_write)), _INT(3), _INT(1)
    for offset in range(0, size, CACHE_LINE):
        builder.call(hint, [builder.gep(start, [_INT(offset)]), for_writing, locality, as_data])


def _unpacked(context: Any, builder: Any, kinds: Any, arrays: Any) -> list[Any]:
    pairs = zip(kinds, cgutils.unpack_tuple(builder, arrays), strict=True)
    return [context.make_array(kind)(context, builder, array) for kind, array in pairs]


@intrinsic
def prefetch(_: Any, matrices: Any, row: Any, sizes: Any) -> Any:
    """Start to bring one row of each matrix into the cache, for a later ``load``."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        unpacked = _unpacked(context, builder, matrices, arguments[0])
        for matrix, size in zip(unpacked, sizes, strict=True):
            offset = builder.mul(arguments[1], arguments[1].type(size.count))
            _hint(builder, builder.gep(matrix.data, [offset]), 4 * size.count, to_write=True)

    return types.void(matrices, types.intp, sizes), generate


@intrinsic
def read_ahead(_: Any, arrays: Any, row: Any) -> Any:
    """Start to fetch one row of arrays that are read once, in order. It may lie past their end."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        for array in _unpacked(context, builder, arrays, arguments[0]):
            offset = builder.mul(arguments[1], builder.extract_value(array.strides, 0))
            _hint(builder, cgutils.pointer_add(builder, array.data, offset), 1, to_write=False)

    return types.void(arrays, types.uintp), generate


@intrinsic
def store(_: Any, matrix: Any, row: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        place = _row(context, builder, signature, arguments, arguments[2].type)
        builder.store(arguments[2], place, align=4)

    return types.void(matrix, row, vector), generate


@intrinsic
def pick(_: Any, matrix: Any, row: Any, columns: Any) -> Any:
    """``matrix[row, columns]``, for whole numbers ``columns`` below the number of lanes.

    It reads one full vector and permutes it, so the matrix needs spare rows at its end.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[2].type
        start = _row(context, builder, signature, arguments, vector, fits=False)
        window = builder.load(start, align=4)
        positions = builder.fptosi(arguments[2], ir.VectorType(_INT, vector.count))
        picked = vector(ir.Undefined)
        for lane in map(_INT, range(vector.count)):
            value = builder.extract_element(window, builder.extract_element(positions, lane))
            picked = builder.insert_element(picked, value, lane)
        return picked

    return columns(matrix, row, columns), generate


def _turns(count: int) -> list[tuple[int, int]]:
    """For each distance up to half of ``count``, two rotations that far apart. Few are used."""
    near = round(math.sqrt(count / 2))
    marks = [*range(near), *range(2 * near - 1, count // 2, near), count // 2]
    apart = {b - a: (a, b) for a in marks for b in marks}
    return [apart[distance] for distance in range(count // 2 + 1)]


def product_places(size: Size) -> NDArray[np.uint32]:
    """[i, j]: where ``add_products`` keeps v_i v_j, counting through all its vectors."""
    count, places = size.count, np.empty((size.count, size.count), np.uint32)
    for vector, turns in enumerate(_turns(count)):
        i, j = ((np.arange(count) + turn) % count for turn in turns)
        places[i, j] = places[j, i] = vector * count + np.arange(count)
    return places


@intrinsic
def no_products(_: Any, size: Any) -> Any:
    """Zeros for ``add_products`` to add to."""
    sums = types.UniTuple(_Vector(size.count), size.count // 2 + 1)
    return sums(size), lambda context, *_: context.get_constant_null(sums)


@intrinsic
def add_products(_: Any, sums: Any, vector: Any) -> Any:
    """``sums`` plus the outer product of ``vector`` with itself, each pair taken once.

    The product of two rotations of a vector is a diagonal of that matrix, wrapped around. So 16
    numbers take 9 multiplications and 4 rotations, and the sums stay in registers.
    """
    count = vector.count

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        turned = {
            turn: _select(builder, arguments[1], [(n + turn) % count for n in range(count)])
            for turn in sorted({turn for pair in _turns(count) for turn in pair})
        }
        pairs = zip(_turns(count), cgutils.unpack_tuple(builder, arguments[0]), strict=True)
        added = [_call(builder, "fmuladd", turned[a], turned[b], old) for (a, b), old in pairs]
        return context.make_tuple(builder, sums, added)

    return sums(sums, vector), generate


@intrinsic
def store_all(_: Any, matrix: Any, vectors: Any) -> Any:
    """Each of ``vectors`` to its row of ``matrix``."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        data = context.make_array(matrix)(context, builder, arguments[0]).data
        for row, vector in enumerate(cgutils.unpack_tuple(builder, arguments[1])):
            rows = builder.bitcast(data, vector.type.as_pointer())
            builder.store(vector, builder.gep(rows, [_INT(row)]), align=4)

    return types.void(matrix, vectors), generate


@intrinsic
def first_lane(_: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.extract_element(arguments[0], _INT(0))

    return types.float32(vector), generate
