"""Arrays in, arrays out. Nothing here knows of names, units or robots."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

AnyArray = TypeVar("AnyArray", bound=NDArray[Any])


def frozen(array: AnyArray) -> AnyArray:
    """The same array, made read-only."""
    array.flags.writeable = False
    return array


def writable(array: Array) -> Array:
    """The array, or a copy in the one type that kernels take, so that each is compiled once."""
    return array if array.flags.carray else np.array(array, order="C")
