"""Puzzle 52 device_scan

Write the function `device_scan(a)`, and kernels for it. `a` is an int32 NumPy array of 1 to
1,000,000 elements. Return its inclusive sums, `np.cumsum(a)`, as a new int32 NumPy array. They all
fit in an int32.

- `a` crosses once each way: only the result comes to the host, and at most twice its bytes go to
  the device, which leaves room for scratch arrays of zeros. Another 32 KB may cross, for padding
  and single numbers.
- No long serial loop: in a launch, a thread's loops make at most 800 rounds.
- At most 64 launches.
- The device does all the arithmetic. The host may copy, pad and slice the data, and read back
  single numbers to plan its launches, but it works out no part of the result.

Check it with: warpwise check 52
"""

import numpy as np
from numba import cuda, int32

# Your code here (about 43 lines): your kernels, and any helpers.


def device_scan(a):
    # Your code here (about 3 lines).
    pass
