"""The decorator that compiles this package's inner loops, and caches them on disk."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered, which lets loops vectorise. Infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
    "nogil": True,
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """Compile `function` on its first call.

    Keep kernels to plain loops: `@`, `np.linalg` and slice assignment each add seconds of
    compiling. Read-only and writable arrays are different types, and each mix is compiled anew.
    """
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # No folder for the cache is writable.
        return cast(Function, numba.njit(**_OPTIONS)(function))


@cache
def _announce() -> None:
    logging.getLogger(__name__).info("Compiling for this machine; later runs start at once.")


class _CompileListener(event.Listener):
    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].__module__.startswith("handhold."):
            _announce()

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileListener())
