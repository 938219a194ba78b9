"""Rows of 32 elements: sorting them, and handing each to a thread through shared memory."""

from numba import cuda, float32, int32

from benchmarks.timed.case import family
from benchmarks.timed.data import ALL_LANES, blocks, ints, rand, shrunk, zeros


@cuda.jit
def insertion_in_place(a):
    row = cuda.grid(1)
    if row >= a.shape[0]:
        return
    for k in range(1, 32):
        value, j = a[row, k], k
        while j > 0 and a[row, j - 1] > value:
            a[row, j] = a[row, j - 1]
            j -= 1
        a[row, j] = value


@cuda.jit
def odd_even_in_shared(a):
    s = cuda.shared.array(128, int32)
    t = cuda.threadIdx.x
    row, column = cuda.grid(1) // 32, t % 32
    s[t] = a[row, column]
    for phase in range(32):
        cuda.syncthreads()
        if column % 2 == phase % 2 and column < 31 and s[t] > s[t + 1]:
            s[t], s[t + 1] = s[t + 1], s[t]
    cuda.syncthreads()
    a[row, column] = s[t]


@cuda.jit
def bitonic_by_shuffles(a):
    row, lane = cuda.grid(1) // 32, cuda.laneid
    value = a[row, lane]
    for stage in range(1, 6):
        for bit in range(stage - 1, -1, -1):
            other = cuda.shfl_xor_sync(ALL_LANES, value, 1 << bit)
            value = min(value, other) if (lane >> stage) & 1 == (lane >> bit) & 1 else max(value, other)
    a[row, lane] = value


@family(
    sort_rows_insertion=(insertion_in_place, 128),
    sort_rows_odd_even=(odd_even_in_shared, 4),
    sort_rows_shuffles=(bitonic_by_shuffles, 4),
)
def sort_rows(scale, kernel, rows_per_block):
    rows = shrunk(2**18, scale, 4)
    return kernel, blocks(rows, rows_per_block), 128, (ints(10**6, rows, 32),)


def correlation_with_pitch(pitch):
    @cuda.jit
    def correlate(out, a):
        rows = cuda.shared.array((64, pitch), float32)
        t, first = cuda.threadIdx.x, 64 * cuda.blockIdx.x
        for row in range(t // 32, 64, 2):
            rows[row, t % 32] = a[first + row, t % 32]
        cuda.syncthreads()
        for lag in range(out.shape[0]):
            total = float32(0)
            for k in range(32 - lag):
                total += rows[t, k] * rows[t, k + lag]
            out[lag, first + t] = total

    return correlate


@family(
    lags_pitch_32=correlation_with_pitch(32),
    lags_pitch_36=correlation_with_pitch(36),
    lags_pitch_33=correlation_with_pitch(33),
)
def lags(scale, kernel):
    rows = shrunk(2**19, scale, 64)
    return kernel, rows // 64, 64, (zeros(8, rows), rand(rows, 32))
