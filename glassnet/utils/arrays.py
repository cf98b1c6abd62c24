"""Names for the array types that pass between packages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]
BoolArray = NDArray[np.bool_]
DatetimeArray = NDArray[np.datetime64]
# Numbers in the target's own units, or class codes.
TargetArray = NDArray[Any]
