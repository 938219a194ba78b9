import numpy as np
from numba import cuda

from warpwise import simulate
from warpwise.course.questions import Choice, Question


def three_kernels():
    @cuda.jit
    def add(out, x, y):
        t = cuda.threadIdx.x
        out[t] = x[t] + y[t]

    @cuda.jit
    def add_four(out, a, b, c, d):
        t = cuda.threadIdx.x
        out[t] = a[t] + b[t] + c[t] + d[t]

    def trips(kernel, *arrays):
        counts = simulate(kernel, 1, 32, *arrays).counts
        return (counts.global_load_sectors + counts.global_store_sectors) // 4  # an array is 4 sectors

    a, b, c, d, ab, abc, out = (np.ones(32, np.float32) for _ in range(7))
    separate = trips(add, ab, a, b) + trips(add, abc, ab, c) + trips(add, out, abc, d)
    return separate, trips(add_four, out, a, b, c, d)


def best_band():
    def rows_needed(band):
        wave = [(number % band, number // band) for number in range(32)]  # (tiles down, tiles across)
        return 64 * len({down for down, _ in wave}) + 512 * len({across for _, across in wave})

    return min([1, 4, 16, 32], key=rows_needed)


def third_tile():
    stages, turns = 3, 5
    ring = [(stage, lap % 2) for lap in range(10) for stage in range(stages)]
    work = [(tile, turn) for tile in range(4) for turn in range(turns)]
    return ring[work.index((2, 0))]


def forgotten_shrink():
    top, total, mixed = -np.inf, 0, 0
    for score, value in [(0, 10), (2, 10)]:  # two tiles, of one key each
        new = max(top, score)
        shrink, weight, top = 2 ** (top - new), 2 ** (score - new), new
        total = total * shrink + weight
        mixed = mixed + weight * value
    return mixed / total


EXERCISES = {
    "three_kernels": Question(
        "Four arrays are added up by three launches, and then by one fused kernel. How many trips does a "
        "whole array make, to or from global memory, each way of doing it?",
        three_kernels,
        [
            Choice((5, 5), "Where do `ab` and `abc` wait, between one kernel and the next?"),
            Choice(
                (9, 5),
                "Each `add` reads two arrays and writes one. Fusing saves the write and the read of both "
                "partial sums. The four inputs and the result must still travel.",
            ),
            Choice((9, 2), "Layer normalisation came down to two trips because it has one large input."),
            Choice((6, 4), "Those are only the reads."),
        ],
        answer="b",
    ),
    "best_band": Question(
        "A card runs 32 blocks at once, and a tile of `out` is 64 rows by 512 columns. With which height of "
        "band does the first wave need the fewest rows of `a` and `b`?",
        best_band,
        [
            Choice(1, "Those tiles all share their rows of `a`. But how many rows of `b` does each bring?"),
            Choice(4, "That is nearly a square when counted in tiles. But these tiles are far from square."),
            Choice(
                16,
                "16 tiles down and 2 across are 1,024 rows by 1,024 columns: a square of elements, which "
                "needs 2,048 rows in all.",
            ),
            Choice(32, "That needs the least of `b`, but then no two tiles share any of `a`."),
        ],
        answer="c",
    ),
    "third_tile": Question(
        "A persistent block has 3 stages, and each tile of `out` takes 5 turns. Which stage does the first "
        "turn of its third tile use, and with which parity does the consumer wait for it?",
        third_tile,
        [
            Choice(
                (1, 1),
                "Ten turns have gone before. That is three whole laps and one stage more, so this is stage "
                "1, on lap 3.",
            ),
            Choice((0, 0), "That starts the ring afresh for each tile. But nobody resets the mbarriers."),
            Choice((1, 0), "The parity is that of the lap, and not of the turn or the tile."),
            Choice((0, 1), "That is where the fourth tile starts. How many tiles come before the third?"),
        ],
        answer="a",
    ),
    "forgotten_shrink": Question(
        "Both values are 10, so any average of them is 10. But this loop forgets to shrink `mixed`. What "
        "does it give?",
        forgotten_shrink,
        [
            Choice(10.0, "It would, if the larger score came first. Here `top` rises."),
            Choice(6.25, "That shrinks `mixed` and not `total`. This loop does the opposite."),
            Choice(20.0, "That is `mixed` itself. The total of the weights is not 1."),
            Choice(
                16.0,
                "When `top` rises by 2, the first weight shrinks to 0.25 in `total`, which ends as 1.25. In "
                "`mixed` it stays 1, which makes 20. A test whose first tile has the largest score would "
                "miss this.",
            ),
        ],
        answer="d",
    ),
}
