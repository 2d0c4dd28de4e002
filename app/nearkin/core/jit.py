"""Decorators that compile array kernels with numba, and conversions for their arguments."""

import hashlib
import inspect
from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import Enum
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numpy.typing import ArrayLike, DTypeLike, NDArray

COMPILER_OPTIONS = {
    "nogil": True,
    # Reordered sums can be vectorized. Infinity and NaN keep their IEEE semantics.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,  # no kernel is called from C, and the wrapper costs compile time
}


def jit[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on first use, for the host CPU, and cache it on disk. Python and kernels can call it."""
    dispatcher = numba.njit(**COMPILER_OPTIONS)(function)
    with suppress(RuntimeError):  # no cache directory is writable
        dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


def jitable[Function: Callable[..., Any]](function: Function) -> Function:
    """Let kernels call `function`. It is compiled and cached as a part of each caller."""
    return cast(Function, numba.extending.register_jitable(**COMPILER_OPTIONS)(function))


def jit_inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Inline `function` into the kernels that call it.

    numba optimizes a callee's code again at each level of calls, so a short function that only combines large
    kernels compiles several seconds faster this way.
    """
    return cast(Function, numba.njit(inline="always", **COMPILER_OPTIONS)(function))


def as_readonly_array(array: ArrayLike, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """Return a read-only, C-contiguous view or copy. numba compiles a kernel anew for each layout and mutability."""
    view = np.ascontiguousarray(array, dtype).view()
    view.setflags(write=False)
    return view


def as_writable_array(array: NDArray[Any], dtype: DTypeLike = np.uint8) -> NDArray[Any]:
    """Return `array` or a copy, writable and C-contiguous: the type of the arrays that kernels pass each other."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.writeable else array.copy()


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """A disk cache that tracks dependencies in other files, and treats an I/O error or corruption as a miss.

    numba's own cache tracks only the file that defines the kernel, although it stores the callees' code too.
    """

    def _index_key(self, signature: object, codegen: object) -> object:
        digest = hashlib.sha256(repr(sorted(COMPILER_OPTIONS["fastmath"])).encode())  # type: ignore[call-overload]
        for dependency in _iter_dependencies(self._py_func, set()):
            digest.update(dependency)
        return super()._index_key(signature, codegen), digest.hexdigest()

    def load_overload(self, signature: object, context: object) -> object:
        # The base method first imports the whole compiler and SciPy, although cached code needs only the runtime.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:  # a corrupt pickle can raise any exception
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


def _iter_dependencies(function: FunctionType, visited: set[FunctionType]) -> Iterator[bytes]:
    """Yield the source file of `function`, the global constants that it reads, and the same for its callees."""
    visited.add(function)
    yield Path(function.__code__.co_filename).read_bytes()
    for name in _iter_global_names(function.__code__):
        value = function.__globals__.get(name)
        value = getattr(value, "py_func", value)
        if isinstance(value, FunctionType):
            if value not in visited:
                yield from _iter_dependencies(value, visited)
        elif isinstance(value, np.ndarray):
            yield value.tobytes()
        elif isinstance(value, int | float | tuple | np.generic):
            yield repr(value).encode()
        elif isinstance(value, type) and issubclass(value, tuple | Enum):
            yield Path(inspect.getfile(value)).read_bytes()


def _iter_global_names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_global_names(constant)
