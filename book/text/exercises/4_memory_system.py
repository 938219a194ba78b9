import numpy as np
from numba import cuda

from warpwise import simulate
from warpwise.course.questions import Choice, Question


def every_other_float():
    @cuda.jit
    def gather(out, a):
        t = cuda.threadIdx.x
        out[t] = a[2 * t]

    run = simulate(gather, 1, 32, np.zeros(32, np.float32), np.ones(64, np.float32))
    return run.counts.global_load_sectors


EXERCISES = {
    "every_other_float": Question(
        "One warp reads every other float. How many sectors does that load move?",
        every_other_float,
        [
            Choice(
                4,
                "Four sectors would hold the 32 floats that are wanted, if those were neighbours. But the "
                "floats between them come too.",
            ),
            Choice(
                8,
                "The lanes span 64 floats, or 256 bytes, and touch every sector of that. Half of what is "
                "moved is thrown away.",
            ),
            Choice(
                32,
                "That takes a sector for each lane. But a sector holds 8 floats, so several of these "
                "lanes still share one.",
            ),
        ],
        answer="b",
    ),
}
