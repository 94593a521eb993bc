"""Compile kernels on first use, keep them on disk, and say so when the user has to wait.

Kernels allocate nothing and check nothing: their Python callers do both. Kernels that call each
other share a file, because numba's cache misses an edit to a callee elsewhere.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import config, event
from numba.cpython.unsafe.numbers import trailing_zeros

from triage import progress

Function = TypeVar("Function", bound=Callable[..., Any])

# Without numba's runtime (_nrt), passing or slicing an array needs no atomic reference count.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_PRIVATE: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the GIL."""
    try:
        return cast(Function, numba.njit(function, nogil=True, cache=True, **_OPTIONS))
    except RuntimeError:  # Neither the install nor the user's cache folder can be written to.
        _warn_of_no_cache()
        return cast(Function, numba.njit(function, nogil=True, **_OPTIONS))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call.

    Forced into a long kernel, a hot loop competes for registers and can take twice as long; and
    unless told otherwise, numba forces in whatever an `inlined` function calls.
    """
    return cast(Function, numba.njit(function, forceinline=False, **_PRIVATE))


def inlined(function: Function) -> Function:
    """Compile a function into the kernels that call it, where a call costs more than its work."""
    return cast(Function, numba.njit(function, forceinline=True, **_PRIVATE))


def _interpreted_lowest_bit(mask: int) -> int:
    return (int(mask) & -int(mask)).bit_length() - 1


# The position of the lowest set bit: one instruction, which only compiled code can call.
_COMPILES = not config.DISABLE_JIT  # type: ignore[attr-defined]
lowest_bit = cast(Callable[[int], int], trailing_zeros if _COMPILES else _interpreted_lowest_bit)


@functools.cache
def _warn_of_no_cache() -> None:
    progress.warn(
        "No cache folder can be written to, so every run compiles again. "
        "Set NUMBA_CACHE_DIR to a writable folder."
    )


@functools.cache
def _announce_compilation() -> None:
    progress.step("Compiling for this machine (about ten seconds, on the first run only)")


class _CacheMissListener(event.Listener):
    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith("triage."):
            _announce_compilation()

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CacheMissListener())
