"""The processor's instructions that Numba lacks, for kernels. LLVM finds them on any machine."""

from collections.abc import Callable, Sequence

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic
from numpy.typing import NDArray

from gainset.engine.runtime.jit import WORD_BITS
from gainset.model.arrays import Array

LANES = 16  # The 32-bit numbers that one vector instruction takes.
Singles = NDArray[np.float32]

# An intrinsic gets its arguments' types, and returns its signature and a function that writes LLVM.
_Values = Sequence[ir.Value]
_Intrinsic = tuple[Signature, Callable[[BaseContext, ir.IRBuilder, Signature, _Values], ir.Value]]


def _element_address(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values
) -> ir.Value:
    """The address of `array[index]`, where those are the first two arguments."""
    array, index = arguments[:2]
    fields = context.make_array(signature.args[0])(context, builder, array)
    return builder.gep(fields.data, [index])


def _eight_bytes(typing_context: object, array: types.Array, index: types.Integer) -> _Intrinsic:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values
    ) -> ir.Value:
        address = _element_address(context, builder, signature, arguments)
        word_address = builder.bitcast(address, ir.IntType(WORD_BITS).as_pointer())
        return builder.load(word_address, align=1)

    return types.int64(array, types.int64), generate


def _put_eight_bytes(
    typing_context: object, array: types.Array, index: types.Integer, word: types.Integer
) -> _Intrinsic:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values
    ) -> ir.Value:
        address = _element_address(context, builder, signature, arguments)
        word_address = builder.bitcast(address, ir.IntType(WORD_BITS).as_pointer())
        builder.store(arguments[2], word_address, align=1)
        return context.get_dummy_value()

    return types.void(array, types.int64, types.int64), generate


def _lanes_below(
    typing_context: object, array: types.Array, index: types.Integer, limit: types.Integer
) -> _Intrinsic:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values
    ) -> ir.Value:
        vector = ir.VectorType(cgutils.int32_t, LANES)
        address = _element_address(context, builder, signature, arguments)
        numbers = builder.load(builder.bitcast(address, vector.as_pointer()), align=4)
        are_below = builder.icmp_signed("<", numbers, _in_all_lanes(builder, arguments[2]))
        bits = builder.bitcast(are_below, ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(WORD_BITS))

    return types.int64(array, types.int64, types.int32), generate


def _add_lanes(
    typing_context: object,
    array: types.Array,
    index: types.Integer,
    factor: types.Float,
    sums: types.Array,
) -> _Intrinsic:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values
    ) -> ir.Value:
        vector = ir.VectorType(ir.FloatType(), LANES)
        address = _element_address(context, builder, signature, arguments)
        numbers = builder.load(builder.bitcast(address, vector.as_pointer()), align=4)
        products = builder.fmul(numbers, _in_all_lanes(builder, arguments[2]))
        sum_fields = context.make_array(signature.args[3])(context, builder, arguments[3])
        sum_address = builder.bitcast(sum_fields.data, vector.as_pointer())
        new_sums = builder.fadd(builder.load(sum_address, align=4), products)
        builder.store(new_sums, sum_address, align=4)
        return context.get_dummy_value()

    return types.void(array, types.int64, types.float32, sums), generate


def _in_all_lanes(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    zeros = ir.VectorType(number.type, LANES)(None)
    in_first_lane = builder.insert_element(zeros, number, cgutils.int32_t(0))
    return builder.shuffle_vector(in_first_lane, zeros, ir.VectorType(cgutils.int32_t, LANES)(None))


def _lowest_bit(typing_context: object, word: types.Integer) -> _Intrinsic:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values
    ) -> ir.Value:
        zero_is_undefined = cgutils.false_bit
        return builder.cttz(arguments[0], zero_is_undefined)

    return types.int64(types.int64), generate


def _bit_count(typing_context: object, word: types.Integer) -> _Intrinsic:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values
    ) -> ir.Value:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


def _prefetch(typing_context: object, array: types.Array, index: types.Integer) -> _Intrinsic:
    def generate(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: _Values
    ) -> ir.Value:
        address = _element_address(context, builder, signature, arguments)
        for_reading = cgutils.int32_t(0)
        in_all_caches = cgutils.int32_t(3)
        as_data = cgutils.int32_t(1)
        operands = [
            builder.bitcast(address, cgutils.voidptr_t),
            for_reading,
            in_all_caches,
            as_data,
        ]
        function_type = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        builder.call(function, operands)
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


# Starts to load an element into the cache. An index past the end does no harm.
prefetch: Callable[[Array, int], None] = intrinsic(_prefetch)
# The bytes from an index on, as one word. All eight must be in the array.
eight_bytes: Callable[[NDArray[np.uint8], int], int] = intrinsic(_eight_bytes)
put_eight_bytes: Callable[[NDArray[np.uint8], int, int], None] = intrinsic(_put_eight_bytes)
# A bit for each of the `LANES` numbers from an index on, set if it is below a limit. All must be
# in the array.
lanes_below: Callable[[NDArray[np.int32], int, int], int] = intrinsic(_lanes_below)
# Adds the `LANES` numbers from an index on, each times a factor, to as many sums.
add_lanes: Callable[[Singles, int, float, Singles], None] = intrinsic(_add_lanes)
# The position of the lowest set bit, or 64 if none is set.
lowest_bit: Callable[[int], int] = intrinsic(_lowest_bit)
# The number of set bits.
bit_count: Callable[[int], int] = intrinsic(_bit_count)
