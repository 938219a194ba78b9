"""Puzzle 53 radix_sort

Write the function `radix_sort(keys)`, and kernels for it. `keys` is a uint32 NumPy array of 1 to
100,000 elements, in which any value may occur, any number of times. Return `np.sort(keys)` as a new
uint32 NumPy array.

- The keys stay on the device between passes: only the result comes to the host. Another 32 KB may
  cross, for padding and single numbers.
- No long serial loop: in a launch, a thread's loops make at most 2,048 rounds.
- At most 1,000 launches.
- The device does all the arithmetic. The host may copy, pad and slice the data, and read back
  single numbers to plan its launches, but it works out no part of the result.

Check it with: warpwise check 53
"""

import numpy as np
from numba import cuda, int32

# Your code here (about 43 lines): your scan from puzzle 52, which a notebook has already if that cell has
# run.

# Your code here (about 38 lines): your other kernels.


def radix_sort(keys):
    # Your code here (about 9 lines).
    pass
