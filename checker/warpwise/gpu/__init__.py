"""Compiles, launches and times kernels. The only code that touches numba-cuda's internals."""

import numpy as np

# NumPy 2.5 dropped this alias, which numba-cuda 0.30 looks up when it first compiles.
if not hasattr(np, "row_stack"):
    vars(np)["row_stack"] = np.vstack
