"""Right kernels on tensors, to be edited as those of `tests.ptx.programs` are."""

import numpy as np

from tests.ptx.programs import Program
from tests.support import counting, zeros


def matrices(*shape):
    return lambda: [zeros(shape), counting(shape), None]


TILED_COPY = Program(
    """
    SOURCE = Layout((8, 64), (64, 1))
    TARGET = Layout((8, 64), stride=(64, 1))
    COPY = make_tiled_copy(universal_copy(128, float32), Layout((4, 8), (8, 1)), Layout((1, 4)))
    """,
    """
    mine = COPY.get_slice(t)
    source = mine.partition_S(make_tensor(a, SOURCE))
    target = mine.partition_D(make_tensor(out, TARGET))
    fragment = make_fragment_like(target)
    copy(COPY, source, fragment)
    copy(COPY, fragment, target)
    """,
    matrices(8, 64),
    lambda a, b: a,
)

TRANSPOSE = Program(
    """
    MATRIX, LANES = Layout((32, 32), (32, 1)), Layout((8, 4), (4, 1))
    TILE = Layout((16, 16), (16, 1))
    """,
    """
    row, column = cuda.blockIdx.x // 2, cuda.blockIdx.x % 2
    tile = make_tensor(cuda.shared.array(256, float32, alignment=16), TILE)
    source = make_tensor(a, MATRIX).tile((16, 16), (row, column))
    target = make_tensor(out, MATRIX).tile(TILE.shape, (column, row))
    share = source.vectorize((1, 4)).distribute(LANES, t)
    copy_async(share, tile.vectorize((1, 4)).distribute(LANES, cuda.laneid))
    cp_async_commit_group()
    cp_async_wait_group(0)
    cuda.syncthreads()
    for i in range(t, 256, 32):
        target[i // 16, i % 16] = tile[i % 16, i // 16]
    """,
    matrices(32, 32),
    lambda a, b: np.transpose(a),
    grid=4,
)
