import numpy as np
from numba import cuda

from warpwise import simulate
from warpwise.course.questions import Choice, Question


def place_in_grid():
    @cuda.jit
    def report(out):
        if cuda.blockIdx.x == 2 and cuda.threadIdx.x == 1:
            out[0] = cuda.grid(1)

    out = np.zeros(1, np.int32)
    simulate(report, 3, 5, out)
    return out[0]


def across_and_down():
    @cuda.jit
    def mark(out):
        out[cuda.threadIdx.y, cuda.threadIdx.x] = 1

    out = np.zeros((4, 4), np.int32)
    simulate(mark, 1, (4, 2), out)
    return out.sum(axis=1).tolist()


def loose_guard():
    @cuda.jit
    def clear(out):
        i = cuda.grid(1)
        if i <= out.size:
            out[i] = 0

    fits = simulate(clear, 2, 4, np.ones(8, np.float32))
    ragged = simulate(clear, 2, 4, np.ones(7, np.float32))
    return len(fits.findings), len(ragged.findings)


def share_of_a_thread():
    @cuda.jit
    def sign(owners):
        me = cuda.grid(1)
        for i in range(me, owners.size, cuda.gridsize(1)):
            owners[i] = me

    owners = np.zeros(20, np.int32)
    simulate(sign, 2, 4, owners)
    return [i for i in range(20) if owners[i] == 5]


EXERCISES = {
    "place_in_grid": Question(
        "What is the place in the grid of thread 1 of block 2?",
        place_in_grid,
        [
            Choice(
                1,
                "That is its number in its own block. Every block has a thread 1, so it cannot be a place "
                "in the whole grid.",
            ),
            Choice(
                7,
                "That counts 3 threads for each block. In a launch, which number comes first: the blocks, "
                "or the threads in each?",
            ),
            Choice(
                11,
                "Blocks 0 and 1 have 5 threads each, so block 2 begins at 10, and its thread 1 is one "
                "further on.",
            ),
            Choice(6, "That counts only one block before this one. Blocks are numbered from 0."),
        ],
        answer="c",
    ),
    "across_and_down": Question(
        "How many cells of each row does this block mark?",
        across_and_down,
        [
            Choice(
                [4, 4, 0, 0],
                "A block's shape is `(x, y)`: 4 across and 2 down. NumPy's is the other way round, so this "
                "block covers an array of shape `(2, 4)`.",
            ),
            Choice(
                [2, 2, 2, 2],
                "That reads `(4, 2)` as NumPy would, as 4 rows of 2. Which of `x` and `y` comes first in a "
                "block's shape?",
            ),
            Choice(
                [4, 4, 4, 4],
                "That would take 16 threads. The block's shape decides how many there are, and the array's "
                "has no say.",
            ),
        ],
        answer="a",
    ),
    "loose_guard": Question(
        "A *finding* is a fault that the simulator reports. How many does this kernel get for 8 elements, "
        "and how many for 7?",
        loose_guard,
        [
            Choice(
                (0, 0), "The guard lets `i == out.size` through. What is the last index that an array has?"
            ),
            Choice(
                (0, 1),
                "The guard is one too loose, but with 8 elements there is no thread 8 to slip through. With "
                "7, thread 7 writes past the end. That is why the checks try sizes that do not fit the "
                "launch, unless a task promises that they do.",
            ),
            Choice(
                (1, 1),
                "The guard is wrong, but a fault needs a thread to commit it. Which values of `i` does this "
                "launch have?",
            ),
        ],
        answer="b",
    ),
    "share_of_a_thread": Question(
        "Which elements does thread 5 of the grid take?",
        share_of_a_thread,
        [
            Choice(
                [5, 9, 13, 17],
                "That jumps by the size of one block. Element 9 would then be taken by thread 1 as well.",
            ),
            Choice(
                [15, 16, 17],
                "That gives each thread a run of neighbours. In this loop, neighbouring elements go to "
                "neighbouring threads.",
            ),
            Choice([5, 13, 21], "Are there that many elements? The `range` is a guard too."),
            Choice(
                [5, 13],
                "The grid has 8 threads, so each jumps by 8. Threads 0 to 3 get three elements, and the "
                "others two.",
            ),
        ],
        answer="d",
    ),
}
