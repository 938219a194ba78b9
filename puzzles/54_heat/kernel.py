"""Puzzle 54 heat

Write the function `heat(plate, steps)`, and a kernel for it. `plate` is a 2D float32 NumPy array of
any shape from 1×1 up. In each step, all at once, every inner cell gains `RATE * (up + down + left +
right - 4 * itself)`, and the cells on the edge keep their values. Return the plate after `steps`
steps, which may be 0, as a new float32 NumPy array.

- One copy each way: the plate goes to the device once, and the result comes back once. Another 32
  KB may cross, for padding and single numbers.
- The kernels make at most 2.5 reads of global memory for each cell and step.
- No long serial loop: in a launch, a thread's loops make at most 1,024 rounds.
- The device does all the arithmetic. The host may copy, pad and slice the data, and read back
  single numbers to plan its launches, but it works out no part of the result.

Check it with: warpwise check 54
"""

from numba import cuda, float32

RATE = float32(0.2)

# Your code here (about 20 lines): your kernel.


def heat(plate, steps):
    # Your code here (about 7 lines).
    pass
