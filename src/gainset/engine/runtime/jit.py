"""How kernels are compiled and cached, and the bit operations that Numba lacks."""

import logging
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import ParamSpec, SupportsInt, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event, types
from numba.core.base import BaseContext
from numba.core.caching import FunctionCache
from numba.core.typing import Signature
from numba.extending import intrinsic, overload_method
from numpy.typing import NDArray

from gainset.model.arrays import Array
from gainset.model.progress import WORK_CLOCK

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")
Class = TypeVar("Class", bound=type)

# Bit sets are signed words, because Numba turns a mix of uint64 and int64 into floats.
Words = NDArray[np.int64]
WORD_BITS = 64
WORD_SHIFT = 6  # Member n of a bit set is in word `n >> WORD_SHIFT`,
BIT_IN_WORD = 63  # at bit `n & BIT_IN_WORD`.
ALL_BITS = -1
LANES = 16  # The 32-bit numbers that one vector instruction takes.

# An unsigned index spares Numba its check for a negative one. Arithmetic stays signed. A constant
# that reaches a step is written `signed(0)`, or Numba compiles that step again for the bare 0.
# To a kernel both are integers like any other, which is what the casts tell mypy.
unsigned = cast(Callable[[SupportsInt], int], np.uint64)
signed = cast(Callable[[SupportsInt], int], np.int64)

_OPTIONS = {
    "_nrt": False,  # No kernel allocates, and counting references costs more than a small node.
    "error_model": "numpy",  # No test for a division by zero.
    "no_cfunc_wrapper": True,
}
_HASH_MULTIPLIER = 0x1E3779B97F4A7C15  # 2**64 over the golden ratio, less its sign bit.
_HASH_FOLD = 29  # Brings high bits of a key down, where multiplying spreads them.
_HALF_WORD = 32


def _sources_checksum() -> int:
    """Numba checks only a kernel's own file for changes, but ours call across files."""
    engine = Path(__file__).parents[1]
    paths = sorted(engine.rglob("*.py"))
    # Kernels also take types and constants from these.
    paths += [
        engine.parent / "model" / f"{name}.py" for name in ("ragged", "amounts", "transactions")
    ]
    return zlib.crc32(b"".join(path.read_bytes() for path in paths))


_SOURCES_CHECKSUM = _sources_checksum()


class _LeanCache(FunctionCache):  # type: ignore[misc]
    """A cache that loads quickly. Whatever is wrong with it, the kernel is compiled again.

    This and `_nrt` are private to Numba, so pyproject.toml has a ceiling on its version.
    """

    def load_overload(self, signature: Signature, context: BaseContext) -> object:
        """Load a kernel without importing all that Numba can compile, which halves our start-up."""
        load = self._load_overload if hasattr(self, "_load_overload") else super().load_overload
        try:
            return load(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Signature, compiled: object) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def kernel(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Compile an entry point that Python calls. It is cached and releases the GIL."""
    function.__qualname__ += f"_{_SOURCES_CHECKSUM:08x}"  # Numba names the cache's files by this.
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder for the cache can be written.
        dispatcher._cache = _LeanCache(function)
    compiled: Callable[Parameters, Returned] = dispatcher
    return compiled


def step(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Compile a function that only kernels call. LLVM inlines it into them."""
    decorate = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    compiled: Callable[Parameters, Returned] = decorate(function)
    return compiled


def slicer(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Compile a step that returns part of an array, which Numba allows only if it inlines it."""
    compiled: Callable[Parameters, Returned] = numba.njit(inline="always", **_OPTIONS)(function)
    return compiled


def hooks(protocol: Class) -> Class:
    """Let kernels call the protocol's methods on any named tuple that has them, as steps."""
    for name, declaration in vars(protocol).items():
        if not name.startswith("_"):
            _register_hook(name, declaration)
    return protocol


def _register_hook(name: str, declaration: Callable[..., object]) -> None:
    """Tell Numba to compile a named tuple's own method, wherever one of this name is called."""

    @wraps(declaration)  # Numba takes the parameters from this.
    def find_method(owner: types.BaseNamedTuple, *arguments: object, **keywords: object) -> object:
        return getattr(owner.instance_class, name)

    options = _OPTIONS | {"forceinline": True}
    overload_method(types.BaseNamedTuple, name, jit_options=options, strict=False)(find_method)


@step
def scrambled(key: int) -> int:
    """A hash whose low 32 bits depend on the whole key."""
    folded = key ^ (key >> _HASH_FOLD)
    return (folded * _HASH_MULTIPLIER) >> _HALF_WORD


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
        in_first_lane = builder.insert_element(vector(None), arguments[2], cgutils.int32_t(0))
        in_all_lanes = builder.shuffle_vector(in_first_lane, vector(None), vector(None))
        are_below = builder.icmp_signed("<", numbers, in_all_lanes)
        bits = builder.bitcast(are_below, ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(WORD_BITS))

    return types.int64(array, types.int64, types.int32), generate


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
# The position of the lowest set bit, or 64 if none is set.
lowest_bit: Callable[[int], int] = intrinsic(_lowest_bit)
# The number of set bits.
bit_count: Callable[[int], int] = intrinsic(_bit_count)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause for compiling, once a process, and stops the clock of work."""

    has_told = False

    def on_start(self, event: event.Event) -> None:
        WORK_CLOCK.stop()
        if self.has_told:
            return
        module = event.data["dispatcher"].py_func.__module__
        if module.startswith("gainset."):
            self.has_told = True
            logging.getLogger("gainset").warning(
                "Compiling for this machine. It takes some seconds, and is kept for later runs."
            )

    def on_end(self, event: event.Event) -> None:
        WORK_CLOCK.resume()


event.register("numba:compile", _CompileNotice())
