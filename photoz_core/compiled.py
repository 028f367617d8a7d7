"""How every numba kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_ARITHMETIC = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: Function) -> Function:
    """Compile once, cache on disk, and release the GIL so that threads can share the work."""
    compiler = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=_ARITHMETIC)
    return cast(Function, compiler(function))


def inlined(function: Function) -> Function:
    """A step of a kernel. Inlining spares the call and the reference counting of its arrays."""
    compiler = numba.njit(forceinline=True, error_model="numpy", fastmath=_ARITHMETIC, _nrt=False)
    return cast(Function, compiler(function))
