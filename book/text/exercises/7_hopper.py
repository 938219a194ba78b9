import numpy as np
from numba import cuda, float32, uint64
from numba.types import float16

from warpwise import ptx, simulate
from warpwise.course.questions import Choice, Question


def two_offsets():
    form = ptx.TileFormat(40, 16, atoms_along="MN")  # float16, K-major, no swizzle
    return form.leading, form.stride


def one_group_left():
    MMA, TILE = ptx.Wgmma(64), ptx.TileFormat(64, 16)

    @cuda.jit
    def square(out):
        tile = cuda.shared.array(TILE.size, float16, alignment=TILE.alignment)
        total = cuda.local.array(MMA.d_values, float32)
        for i in range(cuda.threadIdx.x, TILE.size, 128):
            tile[i] = 1
        ptx.fence_proxy_async()
        cuda.syncthreads()
        ptx.wgmma_fence()
        MMA(total, TILE.descriptor(tile, 0), TILE.descriptor(tile, 0), accumulate=False)
        ptx.wgmma_commit_group()
        ptx.wgmma_wait_group(1)
        out[cuda.threadIdx.x] = total[0]

    run = simulate(square, 1, 128, np.zeros(128, np.float32))
    return run.findings[0].kind if run.findings else "nothing"


def box_bytes():
    @cuda.jit
    def fetch(a, announced):
        tile = cuda.shared.array((8, 16), float16, alignment=128)
        full = cuda.shared.array(1, uint64)
        ptx.mbarrier_init(full, 0, 1)
        cuda.syncthreads()
        ptx.mbarrier_arrive_expect_tx(full, 0, announced)
        ptx.tma_load(tile, (0, 0), a, (8, 16), full, 0)
        ptx.mbarrier_wait(full, 0, 0)

    a = ptx.TensorMap(np.ones((10, 24), np.float16), box=(8, 16))
    return [n for n in (32, 128, 256, 512) if not simulate(fetch, 1, 1, a, n).findings]


def who_arrives():
    @cuda.jit
    def meet():
        ready = cuda.shared.array(1, uint64)
        t = cuda.threadIdx.x
        if t == 0:
            ptx.mbarrier_init(ready, 0, 32)
        cuda.syncthreads()
        if t == 0:
            ptx.mbarrier_arrive(ready, 0)
        ptx.mbarrier_wait(ready, 0, 0)

    run = simulate(meet, 1, 32)
    return run.findings[0].kind if run.findings else "nothing"


def which_parity():
    @cuda.jit
    def count_to_six(parity):
        barrier = cuda.shared.array(1, uint64)
        ptx.mbarrier_init(barrier, 0, 2)
        cuda.syncthreads()
        for phase in range(3):
            ptx.mbarrier_arrive(barrier, 0)
            ptx.mbarrier_arrive(barrier, 0)
            ptx.mbarrier_wait(barrier, 0, phase % 2)
        ptx.mbarrier_wait(barrier, 0, parity)

    return [parity for parity in (0, 1) if not simulate(count_to_six, 1, 1, parity).findings]


EXERCISES = {
    "two_offsets": Question(
        "A tile has 40 rows and one step. In memory come all the atoms of k 0–7, from the top down, and then "
        "those of k 8–15. What are its leading and its stride offset?",
        two_offsets,
        [
            Choice((128, 640), "Which of the two offsets leads along K, and which down the rows?"),
            Choice((320, 64), "Those count elements. A descriptor knows nothing of their type."),
            Choice(
                (640, 128),
                "The next 8 rows are the very next atom, 128 bytes on. The next atom along K comes after all "
                "five of the first column.",
            ),
            Choice(
                (16, 256),
                "That would be a plain row-major matrix. But an atom's 8 rows lie together, before anything "
                "of another atom.",
            ),
        ],
        answer="c",
    ),
    "one_group_left": Question(
        "A warpgroup multiplies a tile by itself. What does the simulator find?",
        one_group_left,
        [
            Choice("nothing", "The number in a wait is not how many groups to wait for."),
            Choice(
                "async-hazard",
                "The wait lets one group stay in flight, and there is only one. So it returns at once, and "
                "`total` is read while the tensor cores may be writing it.",
            ),
            Choice("deadlock", "The number does not name a group, so the wait needs no second one to come."),
            Choice("uninitialized-read", "With `accumulate=False`, what `total` held before is never used."),
        ],
        answer="b",
    ),
    "box_bytes": Question(
        "One thread loads a box that hangs over the corner of a 10×24 matrix. Which number of bytes must it "
        "announce?",
        box_bytes,
        [
            Choice(
                [32], "Those are the bytes that lie inside the matrix. What does the rest of the tile get?"
            ),
            Choice([128], "That is a count of elements, and an mbarrier does not know their type."),
            Choice(
                [256],
                "The box is 8 × 16 elements of 2 bytes. The zeros from past the edge land, and are counted, "
                "like any others.",
            ),
            Choice(
                [512], "That many never come, so the wait would hang. How large is one of these elements?"
            ),
        ],
        answer="c",
    ),
    "who_arrives": Question(
        "All 32 threads of a block come to an mbarrier. What does the simulator find?",
        who_arrives,
        [
            Choice(
                "deadlock",
                "Waiting is not arriving. The phase needs 32 arrivals and gets one, so it never ends.",
            ),
            Choice("nothing", "At `cuda.syncthreads()`, a thread that waits is counted. Is it here?"),
            Choice(
                "barrier-divergence",
                "That is a fault of `cuda.syncthreads()`, which all these threads reach. Arriving at an "
                "mbarrier inside an `if` is allowed.",
            ),
        ],
        answer="a",
    ),
    "which_parity": Question(
        "One thread arrives six times at an mbarrier that needs two arrivals. With which parities does its "
        "last wait pass?",
        which_parity,
        [
            Choice([0, 1], "Phases of both parities have ended, but an mbarrier remembers only one bit."),
            Choice(
                [1],
                "Count the phases from 0. Does a wait name the one that is under way, or one that is over?",
            ),
            Choice([], "A wait uses nothing up. It passes again for as long as the phase stays the same."),
            Choice(
                [0],
                "Phases 0, 1 and 2 have ended, and 3 is under way. So parity 0 passes, for phase 2. Parity 1 "
                "now means phase 3, which never ends.",
            ),
        ],
        answer="d",
    ),
}
