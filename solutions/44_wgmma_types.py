"""
The hardware deals out 32-bit words, and does not care what is in them. So a register's row and word are
those of puzzle 43 for every format, and a thread that loads whole words need not know how many elements
each has. The kernel never converts anything: it moves bits, and `MMA` says what they mean.

The usual mistake is to keep a 2, an 8 or a 16 from the float16 kernel. Counted in elements, each of those
changes with the format.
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
    # gap: declare fragments, with a row for each step, and total
    fragments = cuda.local.array((A.steps, 4), uint32)
    total = cuda.local.array(MMA.d_values, MMA.d_dtype)
    # end gap
    t = cuda.threadIdx.x
    if IN_REGISTERS:
        # gap: fill fragments from a
        warp, lane = t // 32, t % 32
        words = a.view(uint32)
        for step in ptx.unrolled(A.steps):
            for register in ptx.unrolled(4):
                row = 16 * warp + lane // 4 + 8 * (register % 2)
                word = lane % 4 + 4 * (register // 2)
                fragments[step, register] = words[row, 8 * step + word]
        # end gap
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
