import numpy as np
from numba import cuda

from warpwise import simulate
from warpwise.course.questions import Choice, Question


def one_in_four():
    @cuda.jit
    def sparse(out):
        t = cuda.threadIdx.x
        if t % 4 == 0:
            out[t // 4] = 1

    run = simulate(sparse, 1, 128, np.zeros(32, np.float32))
    return run.counts.global_store_requests  # the store instructions that were issued


def shuffle_at_the_edge():
    @cuda.jit
    def pass_down(out):
        t = cuda.threadIdx.x
        out[t] = cuda.shfl_down_sync(0xFFFFFFFF, t, 8)

    out = np.zeros(64, np.int32)
    simulate(pass_down, 1, 64, out)
    return out[28]


def votes_below():
    @cuda.jit
    def rank(out):
        votes = cuda.ballot_sync(0xFFFFFFFF, cuda.laneid % 3 == 0)
        out[cuda.laneid] = cuda.popc(votes & cuda.lanemask_lt())

    out = np.zeros(32, np.int32)
    simulate(rank, 1, 32, out)
    return out[9]


def count_then_read():
    @cuda.jit
    def census(out, count):
        cuda.atomic.add(count, 0, 1)
        cuda.syncthreads()
        out[cuda.grid(1)] = count[0]

    run = simulate(census, 2, 32, np.zeros(64, np.int32), np.zeros(1, np.int32))
    return [finding.kind for finding in run.findings]


EXERCISES = {
    "one_in_four": Question(
        "Of 128 threads, 32 store a value. How many times is the store instruction issued?",
        one_in_four,
        [
            Choice(
                1,
                "The 32 would fit in one warp, but the hardware never regroups threads. Which warps are "
                "they in?",
            ),
            Choice(
                4,
                "Each of the 4 warps has 8 active lanes, and pays in full. With `if t < 32`, one warp would "
                "do it all.",
            ),
            Choice(
                32,
                "That is one for each thread. But an instruction is issued to a warp, for all its active "
                "lanes at once.",
            ),
        ],
        answer="b",
    ),
    "shuffle_at_the_edge": Question(
        "The block has two warps. What does thread 28 get?",
        shuffle_at_the_edge,
        [
            Choice(
                36,
                "Thread 36 exists, but which warp is it in? A shuffle reaches only the registers of its own.",
            ),
            Choice(4, "That would be lane 36 counted round the warp. A shuffle down does not wrap round."),
            Choice(
                20,
                "That is a shuffle up. Down means that values move to lower lanes, so they come from higher "
                "ones.",
            ),
            Choice(
                28,
                "There is no lane 36, so it gets its own value back. A sum or a scan has to allow for that, "
                "or it counts the value twice.",
            ),
        ],
        answer="d",
    ),
    "votes_below": Question(
        "Every third lane votes yes. What does lane 9 count?",
        votes_below,
        [
            Choice(
                3,
                "Lanes 0, 3 and 6 are below it. Its own vote is left out, which makes the count the place "
                "where its element goes.",
            ),
            Choice(4, "That counts its own vote too. The `lt` of the mask stands for *less than*."),
            Choice(11, "That is all the votes of the warp. What does the `&` take away?"),
        ],
        answer="a",
    ),
    "count_then_read": Question(
        "Two blocks count their threads, and then each thread reads the count. What does the simulator find?",
        count_then_read,
        [
            Choice(
                [],
                "The additions are safe among themselves. But the read is an ordinary one. Whom has the "
                "barrier waited for?",
                "Nothing: every thread reads 64",
            ),
            Choice(
                ["deadlock"],
                "A barrier waits only for its own block, and all of that block's threads reach it.",
                "A deadlock",
            ),
            Choice(
                ["race"],
                "One block may read while the other is still adding, or before it has started. The whole "
                "count can safely be read only after the launch has ended, as by a second kernel.",
                "A race",
            ),
        ],
        answer="c",
    ),
}
