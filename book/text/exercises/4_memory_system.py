import numpy as np
from numba import cuda, float32

from warpwise import profile, simulate
from warpwise.course.questions import Choice, Question


def off_by_one():
    @cuda.jit
    def shift(out, a):
        t = cuda.threadIdx.x
        out[t] = a[32 - t]

    run = simulate(shift, 1, 32, np.zeros(32, np.float32), np.ones(64, np.float32))
    return run.counts.global_load_sectors


def column_of_24():
    @cuda.jit
    def fill_column():
        tile = cuda.shared.array((32, 24), float32)
        tile[cuda.threadIdx.x, 0] = 1

    return simulate(fill_column, 1, 32).counts.shared_store_wavefronts


def more_warps():
    @cuda.jit
    def add_one(out, a):
        for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
            out[i] = a[i] + float32(1)

    a = np.zeros(2**24, np.float32)
    one_warp = profile(add_one, 132, 32, np.empty_like(a), a)
    four_warps = profile(add_one, 132, 128, np.empty_like(a), a)
    return round(one_warp.seconds / four_warps.seconds)


def more_arithmetic():
    @cuda.jit
    def simple(out, a):
        i = cuda.grid(1)
        out[i] = a[i] * a[i]

    @cuda.jit
    def fancy(out, a):
        i = cuda.grid(1)
        x = a[i]
        out[i] = ((x * x + x) * x + x) * x

    a = np.zeros(2**24, np.float32)
    first, second = (profile(each, a.size // 256, 256, np.empty_like(a), a) for each in (simple, fancy))
    return round(second.seconds / first.seconds)


def blocks_that_fit():
    @cuda.jit
    def roomy(out):
        cache = cuda.shared.array(10_000, float32)
        cache[cuda.threadIdx.x] = 1
        cuda.syncthreads()
        out[cuda.grid(1)] = cache[0]

    return profile(roomy, 4096, 128, np.zeros(4096 * 128, np.float32)).occupancy.blocks_per_sm


EXERCISES = {
    "off_by_one": Question(
        "One warp reads `a[32]` down to `a[1]`. An array starts at the start of a sector. How many sectors "
        "does the load move?",
        off_by_one,
        [
            Choice(
                4,
                "That many could hold 32 floats. But sectors start at fixed places: `a[0]`, `a[8]`, `a[16]` "
                "and so on. Which do these floats lie in?",
            ),
            Choice(
                5,
                "`a[1]` to `a[31]` lie in four sectors, and `a[32]` begins a fifth. The lanes' order makes "
                "no difference: only the set of sectors counts.",
            ),
            Choice(
                32,
                "The lanes do run backwards. But the hardware looks at all 32 addresses together, and "
                "fetches no sector twice.",
            ),
        ],
        answer="b",
    ),
    "column_of_24": Question(
        "One warp stores a column of a tile whose rows have 24 words. How many wavefronts does that take?",
        column_of_24,
        [
            Choice(
                1,
                "The words all differ, but their banks may not. Work out `24 * lane % 32` for lanes 0 to 4.",
            ),
            Choice(4, "The lanes do use just 4 banks. But the wavefronts are the queue at each of those."),
            Choice(
                8,
                "The banks go 0, 24, 16, 8 and then repeat, so 8 lanes queue at each. In general it is the "
                "greatest common divisor of the stride and 32.",
            ),
            Choice(
                32,
                "That is so for rows of 32 words, which put a whole column in one bank. These rows are "
                "shorter.",
            ),
        ],
        answer="c",
    ),
    "more_warps": Question(
        "Each of the 132 SMs gets one warp, and then four. The work is the same. How many times faster are "
        "four?",
        more_warps,
        [
            Choice(
                4,
                "With so few warps, memory is nearly idle, and the time is one latency after another. Four "
                "warps wait side by side. That goes on until enough bytes are in flight.",
                "About 4",
            ),
            Choice(
                1,
                "The bytes are the same, so that would be right if bandwidth were the limit. How many bytes "
                "does one warp have in flight, and how many does an SM need?",
                "No faster",
            ),
            Choice(
                16,
                "Each warp still waits as long for each load as it did. How many fewer loads does each have "
                "to make?",
                "About 16",
            ),
        ],
        answer="a",
    ),
    "more_arithmetic": Question(
        "`fancy` does five operations on each element, and `simple` does one. How many times longer does "
        "`fancy` take?",
        more_arithmetic,
        [
            Choice(
                5,
                "That would be so if arithmetic were the limit. Work out the operations for each byte, and "
                "find that on the roofline.",
                "About 5",
            ),
            Choice(
                3,
                "A product and a sum do fuse into one instruction. But is it instructions that this kernel "
                "is waiting for?",
                "About 3",
            ),
            Choice(
                1,
                "Both move 8 bytes for each element, and 5 operations for 8 bytes is still far to the left "
                "of the ridge. The arithmetic is done while other warps wait for memory, so it is free.",
                "No longer",
            ),
        ],
        answer="c",
    ),
    "blocks_that_fit": Question(
        "An H100's SM has 64 places for warps, and 233,472 bytes of shared memory. This kernel needs few "
        "registers. How many of its blocks does one SM hold at once?",
        blocks_that_fit,
        [
            Choice(1, "An SM is not limited to one block. It takes more until something runs out."),
            Choice(
                5,
                "A block takes about 41,000 bytes, so five fit. That is 20 warps, or an occupancy of 31%, "
                "although each thread uses only a word or two.",
            ),
            Choice(
                16, "There are places for that many blocks of 4 warps. But something else runs out first."
            ),
            Choice(23, "That counts the array's elements. How many bytes does each have?"),
        ],
        answer="b",
    ),
}
