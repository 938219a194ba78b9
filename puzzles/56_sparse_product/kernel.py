"""Puzzle 56 sparse_product

Write the function `sparse_product(values, columns, starts, x)`, and a kernel for it. The first
three are a matrix in CSR form, with at least one value: `values` is float32, and `columns` and
`starts` are int32. Return the matrix times the float32 vector `x`, as a float32 NumPy array with an
element for each row. A row may be empty, or have tens of thousands of values.

- The work is shared evenly: in a launch, no thread reads more of one array than 100 + longest row ÷
  8.
- The reads of `values` are coalesced: they move at most values ÷ 3 + 2 × rows sectors.
- Only the result comes to the host. Another 32 KB may cross, for padding and single numbers.
- The device does all the arithmetic. The host may copy, pad and slice the data, and read back
  single numbers to plan its launches, but it works out no part of the result.

Check it with: warpwise check 56
"""

import numpy as np
from numba import cuda, float32

# Your code here (about 13 lines): your kernel.


def sparse_product(values, columns, starts, x):
    # Your code here (about 5 lines).
    pass
