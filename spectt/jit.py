"""Compiling hot loops."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile a loop on first use, and keep it on disk if any cache folder is writable.

    Sums may be reordered for speed, but NaN and infinity keep their meaning.
    """
    compiled = numba.njit(
        nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "arcp", "nsz"}
    )(function)
    with suppress(RuntimeError):  # A read-only install with no home compiles at each start.
        compiled.enable_caching()
    return cast(Function, compiled)
