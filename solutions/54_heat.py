"""
A step reads one buffer and writes the other, and the end of a launch is the only barrier that all
blocks share, so the loop over the steps is the host's. Swapping the two names costs nothing. Each block
loads its 16×16 cells and the ring around them, which is 1.27 reads for each cell instead of 5.

The usual mistakes are to write into the array that is being read, which is a race between blocks, to
leave the edge of the second buffer unwritten, and to copy back the buffer that is one step old.
"""

from numba import cuda, float32

RATE = float32(0.2)

# gap: your kernel
SIDE = 16
WITH_HALO = SIDE + 2


@cuda.jit
def heat_step(new, old):
    tile = cuda.shared.array((WITH_HALO, WITH_HALO), float32)
    rows, columns = old.shape
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    col, row = cuda.grid(2)
    top, left = row - y - 1, col - x - 1  # the place of `tile[0, 0]` in the plate
    for r in range(y, WITH_HALO, SIDE):
        for c in range(x, WITH_HALO, SIDE):
            if 0 <= top + r < rows and 0 <= left + c < columns:
                tile[r, c] = old[top + r, left + c]
    cuda.syncthreads()
    if row < rows and col < columns:
        value = tile[y + 1, x + 1]
        if 0 < row < rows - 1 and 0 < col < columns - 1:
            around = tile[y, x + 1] + tile[y + 2, x + 1] + tile[y + 1, x] + tile[y + 1, x + 2]
            value += RATE * (around - float32(4) * value)
        new[row, col] = value


# end gap


def heat(plate, steps):
    # gap
    old, new = cuda.to_device(plate), cuda.device_array_like(plate)
    rows, columns = plate.shape
    grid = (columns + SIDE - 1) // SIDE, (rows + SIDE - 1) // SIDE
    for _ in range(steps):
        heat_step[grid, (SIDE, SIDE)](new, old)
        old, new = new, old
    return old.copy_to_host()
    # end gap
