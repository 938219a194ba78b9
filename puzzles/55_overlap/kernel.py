"""Puzzle 55 overlap

Write the function `overlap(a)`, and a kernel for it. `a` is a float32 NumPy array of any length
from 1 up. Return the differences of its neighbours as a float32 NumPy array, which may be a pinned
one: `result[0] = a[0]`, and `result[i] = a[i] - a[i - 1]`. From 200,000 elements up, work in
chunks, so that some are copied while another's kernel runs.

- Copies overlap kernels: each way, at least 40% of the bytes are in copies of pinned memory that
  can run while a kernel does, and 40% of the kernels' work can run beside such a copy.
- `a` goes to the device once, and the result comes back once. Another 32 KB may cross, for padding
  and single numbers.
- No long serial loop: in a launch, a thread's loops make at most 1,024 rounds.
- The device does all the arithmetic. The host may copy, pad and slice the data, and read back
  single numbers to plan its launches, but it works out no part of the result.

Check it with: warpwise check 55
"""

import numpy as np
from numba import cuda, float32

# Your code here (about 7 lines): your kernel.


def overlap(a):
    # Your code here (about 18 lines).
    pass
