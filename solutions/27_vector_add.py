"""
Neighbouring threads take neighbouring vectors, so each load of a warp covers 512 contiguous bytes.
The unrolled loop has eight loads on their way before the first result is needed. The second loop
takes the last few rounds, and the tail the last 0 to 3 elements.

The usual mistakes are to pass the vector's number where the element's index belongs, which is
misaligned, and to forget the tail, which a length such as 10⁸ never shows.
"""

from numba import cuda

from warpwise.ptx import ld_global_v4, st_global_v4


@cuda.jit(device=True)
def sum_at(a, b, v):
    """Vector number `v` of `a + b`, as a tuple of four."""
    # gap
    x = ld_global_v4(a, 4 * v)
    y = ld_global_v4(b, 4 * v)
    return x[0] + y[0], x[1] + y[1], x[2] + y[2], x[3] + y[3]
    # end gap


@cuda.jit
def vector_add_kernel(out, a, b):
    vectors = a.size // 4
    stride = cuda.gridsize(1)
    v = cuda.grid(1)
    # gap
    while v + 3 * stride < vectors:
        first = sum_at(a, b, v)
        second = sum_at(a, b, v + stride)
        third = sum_at(a, b, v + 2 * stride)
        fourth = sum_at(a, b, v + 3 * stride)
        st_global_v4(out, 4 * v, first)
        st_global_v4(out, 4 * (v + stride), second)
        st_global_v4(out, 4 * (v + 2 * stride), third)
        st_global_v4(out, 4 * (v + 3 * stride), fourth)
        v += 4 * stride
    while v < vectors:
        st_global_v4(out, 4 * v, sum_at(a, b, v))
        v += stride
    i = 4 * vectors + cuda.grid(1)
    if i < a.size:
        out[i] = a[i] + b[i]
    # end gap
