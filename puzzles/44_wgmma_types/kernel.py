"""Puzzle 44 wgmma_types

Compute `out = a @ b.T` for whatever number formats `MMA` has. A comes from registers if
`IN_REGISTERS` is set, and from a tile if not. Declare the two local arrays, and fill the fragments,
again without `MMA.a_position`. `out` has the accumulator's type.

- The whole product comes from `wgmma`.
- If `IN_REGISTERS` is set, A is not in shared memory.

Check it with: warpwise check 44
"""

from numba import cuda, uint32

from warpwise import ptx

THREADS = 128
# The check sets these four for each case.
MMA = ptx.Wgmma(8, a="tf32", b="tf32", d="f32")
A = ptx.TileFormat(64, 16, "tf32")
B = ptx.TileFormat(8, 16, "tf32")
IN_REGISTERS = True


@cuda.jit(device=True)
def copy_in(tile, form, matrix):
    for i in range(cuda.threadIdx.x, form.size, THREADS):
        row, k = i // form.depth, i % form.depth
        tile[form.offset(row, k)] = matrix[row, k]


@cuda.jit
def wgmma_types_kernel(out, a, b):
    a_tile = cuda.shared.array(A.size, A.dtype, alignment=A.alignment)
    b_tile = cuda.shared.array(B.size, B.dtype, alignment=B.alignment)
    # Your code here (about 2 lines): declare fragments, with a row for each step, and total.
    t = cuda.threadIdx.x
    if IN_REGISTERS:
        # Your code here (about 7 lines): fill fragments from a.
        pass
    else:
        copy_in(a_tile, A, a)
    copy_in(b_tile, B, b)
    ptx.fence_proxy_async()
    cuda.syncthreads()

    ptx.wgmma_fence()
    for step in ptx.unrolled(A.steps):
        if IN_REGISTERS:
            MMA(total, fragments[step], B.descriptor(b_tile, step), accumulate=step > 0)
        else:
            MMA(total, A.descriptor(a_tile, step), B.descriptor(b_tile, step), accumulate=step > 0)
    ptx.wgmma_commit_group()
    ptx.wgmma_wait_group(0)

    for v in ptx.unrolled(MMA.d_values):
        out[MMA.d_position(t, v)] = total[v]
