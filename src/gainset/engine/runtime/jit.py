"""How kernels are compiled and cached, and the bit operations that Numba lacks."""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, overload_method

P = ParamSpec("P")
R = TypeVar("R")
Class = TypeVar("Class", bound=type)

# Numba checks only a kernel's own file for changes, but ours call across files.
_ENGINE = Path(__file__).parents[1]
_FILES = [*sorted(_ENGINE.rglob("*.py")), _ENGINE.parent / "model" / "ragged.py"]
_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in _FILES))

# No kernel allocates, so reference counting is off: it costs more than a small node's work.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# An unsigned index spares Numba its check for a negative one. Arithmetic stays signed.
unsigned = cast(Callable[[Any], int], np.uint64)
signed = cast(Callable[[Any], int], np.int64)


class _LeanCache(FunctionCache):  # type: ignore[misc]
    """Whatever is wrong with the cache, the kernel is compiled again.

    This and `_nrt` are private to Numba, so pyproject.toml has a ceiling on its version.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Without first importing all that Numba can compile, which halves our start-up."""
        load: Any = getattr(self, "_load_overload", super().load_overload)
        try:
            return load(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile an entry point that Python calls. It is cached and releases the GIL."""
    function.__qualname__ += f"_{_SOURCES:08x}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    with suppress(RuntimeError):  # No folder for the cache can be written.
        compiled._cache = _LeanCache(function)
    return cast(Callable[P, R], compiled)


def step(function: Callable[P, R]) -> Callable[P, R]:
    """Compile a function that only kernels call, into its callers."""
    compiled = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
    return cast(Callable[P, R], compiled)


def slicer(function: Callable[P, R]) -> Callable[P, R]:
    """A step that returns part of an array, which Numba allows only if it is pasted in."""
    return cast(Callable[P, R], numba.njit(inline="always", **_OPTIONS)(function))


def hooks(protocol: Class) -> Class:
    """Let kernels call the protocol's methods on any named tuple that has them, as steps."""

    def register(name: str) -> None:
        options = _OPTIONS | {"forceinline": True}

        @wraps(getattr(protocol, name))  # Numba takes the parameters from this.
        def method(owner: Any, *arguments: Any) -> Any:
            return getattr(owner.instance_class, name)

        overload_method(numba.types.BaseNamedTuple, name, jit_options=options, strict=False)(method)

    for name in vars(protocol):
        if not name.startswith("_"):
            register(name)
    return protocol


@step
def scrambled(key: int) -> int:
    """A hash whose low 32 bits depend on the whole key."""
    return ((key ^ (key >> 29)) * 0x1E3779B97F4A7C15) >> 32


def _eight_bytes(context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(64).as_pointer())
        return builder.load(address, align=1)

    return numba.int64(array, numba.int64), generate


def _lowest_bit(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, False))

    return numba.int64(numba.int64), generate


def _bit_count(context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.int64), generate


def _prefetch(context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        flags = [cgutils.int32_t(flag) for flag in (0, 3, 1)]  # To read, to keep, data.
        shape = ir.FunctionType(ir.VoidType(), [address.type] + [cgutils.int32_t] * 3)
        builder.call(
            cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0"),
            [address, *flags],
        )
        return context.get_dummy_value()

    return numba.void(array, numba.int64), generate


# Starts to load an element into the cache. An index past the end does no harm.
prefetch: Callable[[Any, int], None] = intrinsic(_prefetch)
# The bytes from an index on, as one word. All eight must be in the array.
eight_bytes: Callable[[Any, int], int] = intrinsic(_eight_bytes)
# Bit sets are signed words, because Numba turns a mix of uint64 and int64 into floats.
lowest_bit: Callable[[int], int] = intrinsic(_lowest_bit)
bit_count: Callable[[int], int] = intrinsic(_bit_count)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once a process."""

    told = False

    def on_start(self, event: Any) -> None:
        if not self.told and event.data["dispatcher"].py_func.__module__.startswith("gainset."):
            self.told = True
            logging.getLogger("gainset").warning(
                "Compiling for this machine. It takes some seconds, and is kept for later runs."
            )

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
