"""Numba kernels. Importing one loads Numba, so the statistics do that on first use."""

import numpy as np
from numpy.typing import NDArray

from shic import kernel

Counts = NDArray[np.int64]
Floats = NDArray[np.float64]

step = kernel(inline="always")
"""For a part of a kernel, which is compiled into it."""
