"""The same numbers, stored in different types and layouts."""

import numpy as np
from numba import cuda

from benchmarks.timed.case import family
from benchmarks.timed.data import ints, rand, side, zeros


@cuda.jit
def difference_in_place(a, b):
    i = cuda.grid(1)
    if i < a.size:
        a[i] -= b[i]


@family(subtract_int8=np.int8, subtract_int16=np.int16, subtract_int64=np.int64, subtract_float16=np.float16)
def subtract_types(scale, dtype):
    n = 2**24 // scale
    a, b = (ints(100, n, seed=seed, dtype=np.int8).astype(dtype) for seed in (0, 1))
    return difference_in_place, n // 256, 256, (a, b)


ORDER = np.dtype(
    [("id", np.int64), ("price", np.float32), ("count", np.int32), ("time", np.float64), ("shop", np.int16)],
    align=True,
)


@cuda.jit
def bill_records(out, orders):
    i = cuda.grid(1)
    order = orders[i]
    out[i] = order.price * order.count


@cuda.jit
def bill_columns(out, prices, counts):
    i = cuda.grid(1)
    out[i] = prices[i] * counts[i]


@family(bill_from_records=bill_records, bill_from_columns=bill_columns)
def bill(scale, kernel):
    n = 2**23 // scale
    prices, counts = rand(n), ints(10, n)
    if kernel is bill_columns:
        return kernel, n // 256, 256, (zeros(n), prices, counts)
    orders = zeros(n, dtype=ORDER)
    orders["price"], orders["count"] = prices, counts
    return kernel, n // 256, 256, (zeros(n), orders)


@cuda.jit
def subtract_means(out, a, means):
    column, row = cuda.grid(2)
    out[row, column] = a[row, column] - means[column]


@family(fortran_by_rows=((32, 8),), fortran_by_columns=((2, 128),), fortran_by_patches=((8, 32),))
def fortran_order(scale, block):
    """In Fortran's order it is a column's elements that lie side by side."""
    n = side(5120, scale, 128)
    return subtract_means, (n // block[0], n // block[1]), block, (zeros(n, n).T, rand(n, n).T, rand(n))
