"""Names for the array types that kernels are compiled for. Any other type would compile again."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
UInt8s = NDArray[np.uint8]
UInt16s = NDArray[np.uint16]
UInt32s = NDArray[np.uint32]

# In a kernel, `int` keeps an array element's narrow type. This widens it, and types as an `int`.
int64 = cast(Callable[[Any], int], np.int64)
