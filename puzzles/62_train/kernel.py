"""Puzzle 62 train

Write the function `train(points, labels, w1, b1, w2, b2, rate, steps)`, and all its kernels. It
takes `steps` steps of gradient descent, at least 1, exactly as the lesson's `numpy_train` does, and
returns five new float32 NumPy arrays: `w1, b1, w2, b2, losses`. There are 1 to 2,000 points, each
with 2 coordinates and an int32 label, 1 to 64 hidden units and 2 to 8 classes. A point's scores may
be over 100 apart.

- The weights stay on the device: they come to the host once, at the end. Another 1 KB may cross,
  for padding and single numbers.
- No long serial loop: in a launch, a thread's loops make at most 200 + 8 × classes × (points +
  units) rounds.
- The device does all the arithmetic. The host may copy, pad and slice the data, and read back
  single numbers to plan its launches, but it works out no part of the result.

Check it with: warpwise check 62
"""

import math

import numpy as np
from numba import cuda, float32

# Your code here (about 49 lines): your kernels.


def train(points, labels, w1, b1, w2, b2, rate, steps):
    # Your code here (about 14 lines).
    pass
