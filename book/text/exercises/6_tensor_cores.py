import numpy as np
from numba import cuda, float32
from numba.types import float16

from warpwise import ptx, simulate
from warpwise.course.questions import Choice, Question


def one_value_of_a():
    mma = ptx.Mma("f16")

    @cuda.jit
    def multiply(out):
        a_part, b_part = cuda.local.array(8, float16), cuda.local.array(4, float16)
        total = cuda.local.array(4, float32)
        for v in ptx.unrolled(4):
            a_part[v], a_part[v + 4], b_part[v], total[v] = 0, 0, 1, 0
        if cuda.laneid == 0:
            a_part[0] = 1
        mma(total, a_part, b_part)
        out[cuda.laneid] = total[0] + total[1] + total[2] + total[3]

    out = np.zeros(32, np.float32)
    simulate(multiply, 1, 32, out)
    return np.flatnonzero(out).tolist()


def who_receives():
    @cuda.jit
    def one_row(out):
        tile = cuda.shared.array((2, 8), float16, alignment=16)
        fragment = cuda.local.array(8, float16)
        lane = cuda.laneid
        if lane < 8:
            tile[0, lane], tile[1, lane] = 0, 1
        cuda.syncwarp()
        ptx.ldmatrix(fragment, tile, (1 if lane == 9 else 0, 0))
        for v in ptx.unrolled(8):
            out[lane, v] = fragment[v]

    out = np.zeros((32, 8), np.float16)
    simulate(one_row, 1, 32, out)
    return np.flatnonzero(out.any(axis=1)).tolist()


def shorter_rows():
    @cuda.jit
    def four_squares():
        tile = cuda.shared.array((8, 32), float16, alignment=128)
        fragment = cuda.local.array(8, float16)
        lane = cuda.laneid
        for row in range(8):
            tile[row, lane] = 0
        cuda.syncwarp()
        ptx.ldmatrix(fragment, tile, (lane % 8, lane // 8 * 8))

    return simulate(four_squares, 1, 32).counts.shared_load_wavefronts


def larger_tiles():
    def values_fetched(side, m=1024, n=1024, k=1024):
        blocks = (m // side) * (n // side)
        return blocks * (side * k + side * k)  # its rows of a, and its rows of b

    return values_fetched(32) // values_fetched(128)


def an_empty_group():
    @cuda.jit
    def last_tile(out, a):
        tile = cuda.shared.array(8, float16, alignment=16)
        ptx.cp_async(tile, 0, a, 0)
        ptx.cp_async_commit_group()
        ptx.cp_async_commit_group()  # with nothing in it
        ptx.cp_async_wait_group(1)
        out[0] = tile[0]

    run = simulate(last_tile, 1, 1, np.zeros(1, np.float16), np.ones(8, np.float16))
    return run.findings[0].kind if run.findings else "no findings"


EXERCISES = {
    "one_value_of_a": Question(
        "B is all ones. A is all zeros, but for its top left cell, which lane 0 holds. Which lanes get a "
        "result that is not zero?",
        one_value_of_a,
        [
            Choice(
                [0], "That would be so if each lane multiplied its own fragments. The warp has one product."
            ),
            Choice(
                [0, 1, 2, 3],
                "A[0, 0] goes into every cell of row 0 of C, and four lanes hold that row, two cells each.",
            ),
            Choice(
                [0, 4, 8, 12, 16, 20, 24, 28],
                "Those lanes hold column 0 of C. Which cells of `A @ B` does one cell of A go into?",
            ),
            Choice(list(range(32)), "All 32 take part, but most rows of A are zeros.", text="all 32"),
        ],
        answer="b",
    ),
    "who_receives": Question(
        "Lane 9 points at a row of ones, and all the others at a row of zeros. Which lanes receive ones?",
        who_receives,
        [
            Choice([9], "A lane does not receive the row that it points at. A row is dealt out in pairs."),
            Choice(
                [1, 5, 9, 13, 17, 21, 25, 29],
                "Those lanes receive columns 2 and 3 of every row. But the ones fill one row.",
            ),
            Choice(
                [8, 9, 10, 11],
                "Those lanes receive row 2 of each square. Which row of its square does lane 9 point at?",
            ),
            Choice(
                [4, 5, 6, 7],
                "Lane 9 points at row 1 of the second square, and every square's row 1 goes to lanes 4–7.",
            ),
        ],
        answer="d",
    ),
    "shorter_rows": Question(
        "This tile has rows of 32 values, and no swizzle. How many wavefronts do four squares take?",
        shorter_rows,
        [
            Choice(4, "That is one for each square, which needs its eight rows in eight different places."),
            Choice(8, "That would be so if 32 values were 32 bytes. How long is a row of float16?"),
            Choice(
                16,
                "A row is 64 bytes, half way round the banks. So a square's eight rows start in just two "
                "places, four in each. That is 4 wavefronts for each square.",
            ),
            Choice(32, "That is for rows of 128 bytes, which all start in one bank. These are shorter."),
        ],
        answer="c",
    ),
    "larger_tiles": Question(
        "A block's tile of `out` grows from 32×32 to 128×128. How many times fewer values does the grid "
        "fetch?",
        larger_tiles,
        [
            Choice(4, "There are 16 times fewer blocks, and each fetches 4 times as much."),
            Choice(16, "That is how many times fewer blocks there are. But each of them needs more rows."),
            Choice(
                1,
                "The matrices are the same size, but each value is fetched by every block that needs it.",
                text="1: just as many",
            ),
        ],
        answer="a",
    ),
    "an_empty_group": Question(
        "There is no tile left to fetch, but the thread commits all the same. What does the simulator find?",
        an_empty_group,
        [
            Choice(
                "async-hazard", "That would be so if the copy's group were the latest. Count the commits."
            ),
            Choice(
                "no findings",
                "An empty group counts. It is the latest, so the wait covers the one before it. That is how "
                "one number can serve a pipeline to its last tile.",
            ),
            Choice(
                "deadlock", "A wait asks for few enough groups in flight. It never waits for more to come."
            ),
        ],
        answer="b",
    ),
}
