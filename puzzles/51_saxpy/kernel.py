"""Puzzle 51 saxpy

Write the function `saxpy(alpha, x, y)`, and a kernel for it to launch. `alpha` is a number, and `x`
and `y` are float32 NumPy arrays of one length, from 1 up. Return `alpha * x + y` as a new float32
NumPy array, and leave `x` and `y` as they are.

- Each array crosses once: `x` and `y` to the device, and the result to the host. Another 32 KB may
  cross, for padding and single numbers.
- No thread has more than 8 elements: that is the most that it may write.
- At most 16 launches.
- The device does all the arithmetic. The host may copy, pad and slice the data, and read back
  single numbers to plan its launches, but it works out no part of the result.

Check it with: warpwise check 51
"""

import numpy as np
from numba import cuda

# Your code here (about 6 lines): your kernel.


def saxpy(alpha, x, y):
    # Your code here (about 5 lines).
    pass
