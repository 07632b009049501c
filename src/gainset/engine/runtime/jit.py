"""How kernels are compiled and cached."""

import logging
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import ParamSpec, SupportsInt, TypeVar, cast

import numba
import numpy as np
from numba.core import event, types
from numba.core.base import BaseContext
from numba.core.caching import FunctionCache
from numba.core.typing import Signature
from numba.extending import overload_method
from numpy.typing import NDArray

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
    paths = sorted(engine.glob("*/*.py"))  # Looking deeper would list the whole cache.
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
