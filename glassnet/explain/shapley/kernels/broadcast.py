"""Broadcast addition without NumPy's buffering."""

import numpy as np

from glassnet.utils.arrays import FloatArray

UNBUFFERED_SIZE = 16  # with the default buffer size, a ufunc copies both broadcast operands


@np.errstate()  # restores the buffer size
def add_unbuffered(first: FloatArray, second: FloatArray, out: FloatArray) -> None:
    """Equivalent to `np.add(first, second, out=out)`."""
    np.setbufsize(UNBUFFERED_SIZE)
    np.add(first, second, out=out)
