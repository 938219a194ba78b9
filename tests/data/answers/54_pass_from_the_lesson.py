from numba import cuda, float32

RATE = float32(0.2)
SIDE = 16
WIDE = SIDE + 2


@cuda.jit
def heat_step(new, old):
    tile = cuda.shared.array((WIDE, WIDE), float32)
    tx, ty = cuda.threadIdx.x, cuda.threadIdx.y
    top, left = cuda.blockIdx.y * SIDE, cuda.blockIdx.x * SIDE
    rows, cols = old.shape
    for y in range(ty, WIDE, SIDE):
        for x in range(tx, WIDE, SIDE):
            r, c = top + y - 1, left + x - 1
            if 0 <= r < rows and 0 <= c < cols:
                tile[y, x] = old[r, c]
    cuda.syncthreads()
    r, c = top + ty, left + tx
    if r < rows and c < cols:
        v = tile[ty + 1, tx + 1]
        if 0 < r < rows - 1 and 0 < c < cols - 1:
            v += RATE * (
                tile[ty, tx + 1]
                + tile[ty + 2, tx + 1]
                + tile[ty + 1, tx]
                + tile[ty + 1, tx + 2]
                - float32(4) * v
            )
        new[r, c] = v


def heat(plate, steps):
    old, new = cuda.to_device(plate), cuda.device_array_like(plate)
    grid = ((plate.shape[1] + SIDE - 1) // SIDE, (plate.shape[0] + SIDE - 1) // SIDE)
    for _ in range(steps):
        heat_step[grid, (SIDE, SIDE)](new, old)
        old, new = new, old
    return old.copy_to_host()
