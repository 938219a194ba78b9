import numpy as np
from numba import cuda, float32

from warpwise import simulate
from warpwise.course.questions import Choice, Question


def own_cell():
    @cuda.jit
    def keep(out):
        box = cuda.shared.array(4, float32)
        t = cuda.threadIdx.x
        box[t] = t
        out[t] = box[t]

    run = simulate(keep, 1, 4, np.zeros(4, np.float32))
    return [finding.kind for finding in run.findings]


def pass_twice():
    @cuda.jit
    def rotate(out):
        box = cuda.shared.array(4, float32)
        t = cuda.threadIdx.x
        value = float32(t)
        for _ in range(2):
            box[t] = value
            cuda.syncthreads()
            value = box[(t + 1) % 4]
        out[t] = value

    run = simulate(rotate, 1, 4, np.zeros(4, np.float32))
    return [finding.kind for finding in run.findings]


def between_blocks():
    @cuda.jit
    def hand_over(out):
        box = cuda.shared.array(1, float32)
        if cuda.blockIdx.x == 0:
            box[0] = 7
        cuda.syncthreads()
        if cuda.blockIdx.x == 1:
            out[0] = box[0]

    run = simulate(hand_over, 2, 1, np.zeros(1, np.float32))
    return [finding.kind for finding in run.findings]


def reads_of_a_window():
    @cuda.jit
    def blur(out, a):
        window = cuda.shared.array(10, float32)
        t, first = cuda.threadIdx.x, 8 * cuda.blockIdx.x
        for j in range(t, 10, 8):
            window[j] = a[first + j]
        cuda.syncthreads()
        out[first + t] = window[t] + window[t + 1] + window[t + 2]

    run = simulate(blur, 4, 8, np.zeros(32, np.float32), np.ones(34, np.float32))
    return run.counts.global_load_bytes // 4  # a float32 has 4 bytes


EXERCISES = {
    "own_cell": Question(
        "This kernel uses shared memory with no barrier. What does the simulator find?",
        own_cell,
        [
            Choice(["race"], "A race takes two threads and one cell. Which threads use `box[2]`?", "A race"),
            Choice(
                [],
                "Each cell is used by one thread only, and a thread's own lines happen in order. A barrier "
                "is needed only where a value passes between threads.",
                "Nothing",
            ),
            Choice(
                ["uninitialized-read"],
                "The array does start as garbage. But is any cell read before it has been written?",
                "That garbage is used",
            ),
        ],
        answer="b",
    ),
    "pass_twice": Question(
        "Each thread passes a value to its left, twice. What does the simulator find?",
        pass_twice,
        [
            Choice(
                [],
                "No read can come too early. Now follow a quick thread into the second round, while its "
                "neighbour has only just left the barrier.",
                "Nothing: there is a barrier between each write and its read",
            ),
            Choice(
                ["barrier-divergence"],
                "A barrier may stand in a loop, as long as every thread goes round it equally often.",
                "A misused barrier",
            ),
            Choice(
                ["race"],
                "A quick thread can write its second value before its neighbour has read the first, so that "
                "read comes too late. A cell that is used again needs a second barrier, after the reads.",
                "A race",
            ),
        ],
        answer="c",
    ),
    "between_blocks": Question(
        "Block 0 leaves a value for block 1. What does the simulator find?",
        between_blocks,
        [
            Choice(
                ["uninitialized-read"],
                "Each block has a `box` of its own, perhaps on another SM, and nobody has written block "
                "1's. Nor does the barrier join the two: it holds only one block.",
                "That garbage is used",
            ),
            Choice(
                ["race"],
                "It is true that nothing orders two blocks. But a race needs both to use the same cell. How "
                "many arrays called `box` are there?",
                "A race",
            ),
            Choice(
                [],
                "Whom does a barrier wait for, and who can see a block's shared memory?",
                "Nothing: `out[0]` is 7",
            ),
        ],
        answer="a",
    ),
    "reads_of_a_window": Question(
        "Four blocks make 32 sums of three neighbours. How many floats do they read from global memory in "
        "all?",
        reads_of_a_window,
        [
            Choice(
                32, "That is one for each output. But a block's last two sums reach past its own 8 elements."
            ),
            Choice(34, "That is the size of `a`. But a block cannot use what another has loaded."),
            Choice(
                40,
                "Each block loads its 8 elements and a halo of 2, so the halos are loaded twice. The larger "
                "the block, the less that matters.",
            ),
            Choice(
                96,
                "That is three for each output, as it would be without shared memory. Which of the kernel's "
                "reads are of `a`?",
            ),
        ],
        answer="c",
    ),
}
